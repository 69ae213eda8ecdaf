"""What a rule takes from the Python around it.

Each such thing has a path: the text of an expression that leads to it from the rule's function `f`. A value that the
code uses is read through its path before each step. Whatever else the translation has assumed, such as a type or a
name, is a guard: an expression that is true for as long as the translation holds.
"""

import struct
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._c import Array, hint, text
from .._core import Core
from .._native import ffi, lib
from ..errors import InvalidError
from .primitives import wrapped

# Gives the values, or None if a guard is false. It appends to the list what their addresses point into.
Reader: TypeAlias = Callable[[Any, Core, list[Any]], bytes | None]


def symbol_of(word: str) -> int:
    return wrapped(lib.tw_symbol_of(text(word)).id)


def code_of(word: str, names: Sequence[str], field: str) -> int:
    if word not in names:
        raise InvalidError(f'{field} has no name "{word}"{hint(word, names) or "; it has " + ", ".join(names)}')
    return names.index(word)


def as_array(value: Any) -> Array:
    """In the machine's byte order, with no gaps."""
    array = np.asarray(value)
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])


def _address(kept: list[Any], value: Any) -> int:
    kept.append(buffer := ffi.new("char[]", text(value)) if isinstance(value, str) else ffi.from_buffer(value))
    return int(ffi.cast("intptr_t", buffer))


def _default_of(core: Core, table: int, column: int) -> int:
    """An address, which lasts as long as the world."""
    if (table, column) not in core.defaults:
        with core as w:
            core.defaults[table, column] = int(
                ffi.cast("intptr_t", lib.tw_column_at(w, (table,), column).default_value)
            )
    return core.defaults[table, column]


_HELPERS = {
    "address": _address,
    "as_array": as_array,
    "code_of": code_of,
    "default_of": _default_of,
    "symbol_of": symbol_of,
    "wrapped": wrapped,
}


class Captures:
    def __init__(self, function: Any, core: Core) -> None:
        self._known: dict[str, Any] = dict(_HELPERS)
        self._now = {"f": function, "core": core, "kept": []}
        self._guards: dict[str, None] = {}
        self._paths: dict[str, int] = {}
        self.values: dict[str, tuple[str, str]] = {}  # by variable: a path, and "i" or "f"
        self.wheres: dict[str, str] = {}  # by variable: the line that first used it

    def look(self, path: str) -> Any:
        return eval(path, self._known, self._now)

    def constant(self, value: Any) -> str:
        """Its name in paths and guards."""
        name = f"k{id(value)}"
        self._known[name] = value
        return name

    def guard(self, condition: str) -> None:
        self._guards[condition] = None

    def shorten(self, path: str) -> str:
        """A name for what the path gives, so that it is worked out once."""
        name = f"v{self._paths.setdefault(path, len(self._paths))}"
        self._now[name] = self.look(path)
        self.guard(f"(({name} := {path}) is not f or True)")
        return name

    def value(self, path: str, sort: str, where: str) -> str:
        """The variable that holds it in the translated code."""
        name = f"_{sort}_captured{self._paths.setdefault(path, len(self._paths))}"
        self.values[name] = path, sort
        self.wheres.setdefault(name, where)
        return name

    def reader(self, names: list[str], rule: str) -> Reader:
        guards = " and ".join(self._guards) or "True"
        layout = struct.Struct("=" + "".join("q" if self.values[name][1] == "i" else "d" for name in names))
        values = "".join(f"lambda: {self.values[name][0]}, " for name in names)
        known, wheres = dict(self._known), [self.wheres[name] for name in names]
        quick = eval(f"lambda f, core, kept: {guards} and [{values.replace('lambda: ', '')}]", known)
        slow = eval(f"lambda f, core, kept: {guards} and [{values}]", known)

        def refuse(parts: list[Callable[[], Any]]) -> None:
            for where, name, part in zip(wheres, names, parts, strict=True):
                try:
                    struct.pack("q" if name.startswith("_i") else "d", part())
                except (struct.error, OverflowError):
                    raise InvalidError(f'{where}: rule "{rule}": a captured number does not fit 64 bits') from None
                except InvalidError as error:
                    raise InvalidError(f'{where}: rule "{rule}": {error}') from None

        def read(function: Any, core: Core, kept: list[Any]) -> bytes | None:
            try:
                found = quick(function, core, kept)
                return None if found is False else layout.pack(*found)
            except (struct.error, OverflowError, InvalidError):
                refuse(slow(function, core, kept))
                raise
            except (LookupError, AttributeError, TypeError, ValueError):
                return None  # a path leads nowhere now, and translating again will say which

        return read

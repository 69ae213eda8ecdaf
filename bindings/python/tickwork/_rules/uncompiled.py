"""Runs translated code in Python. It has the lines of the rule's own file, so a debugger steps through the rule."""

from collections.abc import Callable
from contextlib import suppress
from types import FunctionType, SimpleNamespace
from typing import TYPE_CHECKING, Any

from .._c import CData, string
from .._native import ffi, lib
from . import prelude, primitives
from .compiled import function_of
from .storage import stored_as
from .symbols import python_form

if TYPE_CHECKING:
    from .program import Program


def _formatted(frame: CData, value_type: int, bits: int) -> str:
    buffer = ffi.new("char[]", 1024)
    lib.tw_format_value(lib.tw_rule_world(frame.batch), value_type, ffi.new("int64_t *", bits), buffer, len(buffer))
    return string(buffer)


class Seen:
    """An entity as a debugger and `print` show it, with the present values of the fields that the rule uses."""

    def __init__(self, shown: "Shown", handle: int) -> None:
        self._shown, self._handle = shown, handle

    def __getattr__(self, component: str) -> SimpleNamespace:
        return self._shown.component(self._handle, component)

    def __repr__(self) -> str:
        values = "".join(f" {name}={value!r}" for name, value in self._shown.fields(self._handle).items())
        return f"<{_formatted(self._shown.frame, lib.TW_ENTITY, self._handle)}{values}>"


class Shown:
    def __init__(self, program: "Program", frame: CData) -> None:
        self.program, self.frame = program, frame

    def entity(self, handle: int) -> Seen | None:
        return Seen(self, handle) if handle else None

    def own(self) -> Seen:
        return Seen(self, primitives.wrapped(lib.tw_entities(self.frame.batch)[self.frame.row].bits))

    def component(self, handle: int, name: str) -> SimpleNamespace:
        fields = self.fields(handle).items()
        return SimpleNamespace(**{key.partition(".")[2]: value for key, value in fields if key.startswith(f"{name}.")})

    def characters(self, address: int) -> str:
        return string(ffi.cast("char *", address))

    def symbol(self, bits: int) -> str:
        return _formatted(self.frame, lib.TW_SYMBOL, bits)

    def fields(self, handle: int) -> dict[str, Any]:
        frame, row, values = self.frame, ffi.new("tw_row *"), {}
        table = lib.tw_current_table(lib.tw_rule_world(frame.batch), (handle % 2**64,), row).id
        is_own = not self.program.c.in_turn and handle == self.own()._handle
        for (where, name, own), variable in self.program.fields.items():
            column = self.program.facts.tables[where].by_name[name]
            if where == table and own == is_own and column.length == 1:
                base = int(ffi.cast("intptr_t", frame.addresses[int(variable.removeprefix("_need"))]))
                raw = primitives.loader(stored_as(column))(base, frame.row if own else row[0])
                text = (
                    column.names[raw]
                    if column.names
                    else _formatted(frame, column.type, raw)
                    if not column.is_number
                    else raw
                )
                values[name] = text
        return values


def runner_of(program: "Program") -> Callable[[Any, CData], int]:
    """It takes the rule's function, whose captured variables a debugger then sees too, and a tw_py_frame."""
    names = {**vars(primitives), **vars(prelude)}
    code = function_of(program.function, program.file, {}).__code__
    for name in code.co_names:
        if name.startswith("tw_"):
            names[name] = python_form(name)
        elif name.startswith(("load_", "store_")):
            verb, stored = name.split("_")[:2]
            names[name] = (primitives.loader if verb == "load" else primitives.storer)(stored)

    def run(function: Any, frame: CData) -> int:
        around = dict(getattr(function, "__globals__", ()))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                around[name] = cell.cell_contents
        own = {"shown": Shown(program, frame), "print": print, "format": format, "min": min}
        named = code.replace(co_name=function.__code__.co_name)
        site: int = FunctionType(named, {**around, **names, **own})(int(ffi.cast("intptr_t", frame)))
        return site

    return run

"""The settings of a Python model. The shape and the types of its defaults say what may be set."""

import functools
import math
import sys
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ._c import CData, hint, string, text
from ._native import ffi, lib
from ._settings import MAX_DEPTH, MAX_VALUES
from .errors import InvalidError, NoAttributeError, NotFoundError, ReadOnlyError, WrongTypeError

if TYPE_CHECKING:
    from ._core import Core

_HOST_KEYS = ("model", "mods", "seed", "ticks", "hz")
_LEAST, _MOST = -(2**63), 2**63 - 1


@dataclass(frozen=True, slots=True)
class Setting:
    """A number's default and its bounds, as `setting` makes them."""

    default: float
    min: float
    max: float
    is_integer: bool = field(repr=False)
    live: bool = field(default=False, repr=False)


def setting(default: float, *, min: float | None = None, max: float | None = None, live: bool = False) -> Setting:
    """A default with bounds, for a model's `settings`. If the default is an int, so must each value be.

    A `live` one, which may also be a bool, can be changed during the run, so read it inside a system or a rule.
    """
    if live and isinstance(default, bool) and min is None and max is None:
        return Setting(default, 0, 1, is_integer=True, live=True)
    for number in (default, 0 if min is None else min, 0 if max is None else max):
        if not isinstance(number, Real) or isinstance(number, bool):
            raise WrongTypeError(f"a setting's default and bounds are numbers, not {type(number).__name__}")
    low, high = -math.inf if min is None else min, math.inf if max is None else max
    if not low <= default <= high:
        raise InvalidError(f"the default {default} is out of its range, from {low} to {high}")
    if isinstance(default, Integral):
        if not _LEAST <= int(default) <= _MOST:
            raise InvalidError(f"the default {default} does not fit in a 64-bit integer")
        least, most = _LEAST if low < _LEAST else math.ceil(low), _MOST if high > _MOST else math.floor(high)
        return Setting(int(default), least, most, is_integer=True, live=bool(live))
    # An infinity is accepted only where the default or a bound is one.
    if min is None and default != low:
        low = -sys.float_info.max
    if max is None and default != high:
        high = sys.float_info.max
    return Setting(float(default), float(low), float(high), is_integer=False, live=bool(live))


class Settings:
    """The values that a model's `set_up` gets: `s.side`, `s.sheep.count` or `s["sheep"]`. A list is a tuple."""

    __slots__ = ("__dict__", "__key")

    def __init__(self, values: Mapping[str, Any], key: str = "") -> None:
        vars(self).update(values)
        object.__setattr__(self, "_Settings__key", key)

    def __lacks(self, name: str) -> str:
        return f'settings{"." if self.__key else ""}{self.__key} has no "{name}"{hint(name, list(self))}'

    def __getattr__(self, name: str) -> Any:
        raise NoAttributeError(self.__lacks(name))

    def __getitem__(self, name: str) -> Any:
        if name not in vars(self):
            raise NotFoundError(self.__lacks(name))
        return vars(self)[name]

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise ReadOnlyError(f"the setting {name} cannot change; keep what changes in a resource")

    __setitem__ = __delattr__ = __setattr__

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and _present(self) == _present(other)

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Settings, (_present(self), self.__key)

    def __repr__(self) -> str:
        return f"Settings({_present(self)})"


def _present(settings: Settings) -> dict[str, Any]:
    return {name: settings[name] for name in settings}


class Live:
    """Where the world keeps a live setting's present value. Once that is closed, it is the last that was read."""

    def __init__(self, tree: CData, key: bytes, default: Setting) -> None:
        self.is_bool = isinstance(default.default, bool)
        member = "integer" if default.is_integer else "number"
        kind = lib.TW_SETTING_INTEGER if default.is_integer else lib.TW_SETTING_NUMBER
        own_key = ffi.new("char[]", key)
        members = {"key": own_key, "kind": lib.TW_SETTING_BOOL if self.is_bool else kind, member: default.default}
        fallback = ffi.new("tw_setting *", members)
        lib.tw_note_default(tree, fallback)
        place = ffi.addressof(lib.tw_live_setting(tree, fallback, default.min, default.max), member)
        self.cell = np.frombuffer(ffi.buffer(place), np.int64 if default.is_integer else np.float64)
        self.core: weakref.ref[Core] | None = None
        self._last = self.cell.item()

    def read(self) -> Any:
        core = self.core and self.core()
        if core and core.world is not None:
            self._last = self.cell.item()
        return bool(self._last) if self.is_bool else self._last


class LiveSettings(Settings):
    """A group with live members. It is a type of its own so that rules can tell, and others pay nothing."""

    __slots__ = ("__live", "__names")

    def __init__(self, values: Mapping[str, Any], key: str) -> None:
        live = {name: value for name, value in values.items() if isinstance(value, Live)}
        super().__init__({name: value for name, value in values.items() if name not in live}, key)
        object.__setattr__(self, "_LiveSettings__live", live)
        object.__setattr__(self, "_LiveSettings__names", tuple(values))

    def __getattr__(self, name: str) -> Any:
        return self.__live[name].read() if name in self.__live else super().__getattr__(name)

    def __getitem__(self, name: str) -> Any:
        return self.__live[name].read() if name in self.__live else super().__getitem__(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.__names)


def follow_world(settings: object, core: "Core") -> None:
    """Tells the live settings whose world they are in."""
    if isinstance(settings, LiveSettings):
        for live in settings._LiveSettings__live.values():
            live.core = weakref.ref(core)
    if isinstance(settings, (Settings, tuple)):
        for each in settings if isinstance(settings, tuple) else vars(settings).values():
            follow_world(each, core)


@functools.lru_cache(maxsize=4096)
def _key_of(parent: bytes, name: object) -> bytes:
    if not isinstance(name, str) or not name or name.isdecimal() or not name.isprintable() or set(name) & set(".[]"):
        owner = parent.decode() or "settings"
        raise InvalidError(f"{owner} has the key {name!r}; a key is a name without dots or brackets")
    if not parent and name in _HOST_KEYS:
        raise InvalidError(f'settings cannot have "{name}", which is a key of every scenario')
    return parent + b"." + text(name) if parent else text(name)


@functools.lru_cache(maxsize=4096, typed=True)
def _bounds_of(default: float) -> tuple[float, float, bool]:
    unbounded = setting(default)
    return unbounded.min, unbounded.max, unbounded.is_integer


def _read_members(tree: CData, key: bytes, defaults: Mapping[str, Any], depth: int) -> Settings:
    values = {name: _read(tree, _key_of(key, name), default, depth) for name, default in defaults.items()}
    return (LiveSettings if Live in map(type, values.values()) else Settings)(values, key.decode())


def _read_list(tree: CData, key: bytes, defaults: list[Any] | tuple[Any, ...], depth: int) -> tuple[Any, ...]:
    """The items of a list that was set whole take after the first default."""
    if any(isinstance(default, Setting) and default.live for default in defaults):
        raise InvalidError(f"an item of the list {key.decode()} cannot be live; name it")
    if lib.tw_is_set(tree, key):
        defaults = [defaults[0]] * lib.tw_list_length(tree, key, 0, MAX_VALUES)
    return tuple(_read(tree, b"%s.%d" % (key, place), default, depth) for place, default in enumerate(defaults, 1))


def _read(tree: CData, key: bytes, default: Any, depth: int) -> Any:
    if isinstance(default, Setting):
        if default.live:
            return Live(tree, key, default)
        ask = lib.tw_py_ask_integer if default.is_integer else lib.tw_py_ask_number
        return ask(tree, key, default.default, default.min, default.max)
    if isinstance(default, bool):
        return lib.tw_py_ask_bool(tree, key, default)
    if isinstance(default, (int, float)):
        if default != default:
            raise InvalidError(f"the default of {key.decode()} is NaN")
        low, high, is_integer = _bounds_of(default)
        return (lib.tw_py_ask_integer if is_integer else lib.tw_py_ask_number)(tree, key, default, low, high)
    if isinstance(default, str):
        fallback = text(default)  # which the answer may point into
        return string(lib.tw_py_ask_string(tree, key, fallback))
    if isinstance(default, (np.generic, np.ndarray)) and default.dtype.kind in "biufU" and default.dtype.char != "g":
        return _read(tree, key, default.tolist(), depth)
    if not isinstance(default, (dict, list, tuple, Mapping)):
        raise InvalidError(
            f"the default of {key.decode()} must be a number, a bool, a string, a list or a dict, "
            f"not {type(default).__name__}"
        )
    if depth >= MAX_DEPTH:
        raise InvalidError(f"the default of {key.decode():.40}... is nested deeper than the limit of {MAX_DEPTH}")
    if not default:
        raise InvalidError(f"the default of {key.decode()} is empty; give it an item or a key, to show its type")
    if isinstance(default, (list, tuple)):
        return _read_list(tree, key, default, depth + 1)
    return _read_members(tree, key, default, depth + 1)


def read_settings(tree: CData, defaults: object, path: str) -> Settings:
    """Each value from the tw_settings, or its default. A bad value is left as a set-up error of the world."""
    if defaults is not None and not isinstance(defaults, (dict, Mapping)):
        raise InvalidError(f"{path}: settings must be a dict of defaults, not {type(defaults).__name__}")
    try:
        return _read_members(tree, b"", defaults or {}, 1)
    except InvalidError as error:
        raise InvalidError(f"{path}: {error}") from None

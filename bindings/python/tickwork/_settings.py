"""A model's settings: from nested dicts and lists to the flat list of dotted keys that the engine takes."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._c import CData, text
from ._native import ffi, lib
from .errors import InvalidError, LimitError, WrongTypeError

# The limits of a scenario file.
MAX_DEPTH = 32
MAX_VALUES = 250_000


def _key_under(parent: str, name: object) -> str:
    if not isinstance(name, str | int | np.integer) or isinstance(name, bool):
        raise WrongTypeError(f"{parent or 'settings'} has the key {name!r}; a key is a name, or a place in a list")
    key = f"{parent}.{name}" if parent else str(name)
    if "\0" in key:
        raise InvalidError(f"the key {key!r} has a NUL in it")
    return key


def _members_of(key: str, value: object) -> dict[str, Any]:
    """A single value, as the members of a tw_setting."""
    if isinstance(value, bool | np.bool_):
        return {"kind": lib.TW_SETTING_BOOL, "integer": int(value)}
    if isinstance(value, int | np.integer):
        if not -(2**63) <= int(value) < 2**63:
            raise InvalidError(f"{key} does not fit in a 64-bit integer")
        return {"kind": lib.TW_SETTING_INTEGER, "integer": int(value)}
    if isinstance(value, float | np.floating):
        return {"kind": lib.TW_SETTING_NUMBER, "number": float(value)}
    if isinstance(value, str):
        if "\0" in value:
            raise InvalidError(f"{key} has a NUL in its text")
        return {"kind": lib.TW_SETTING_STRING, "string": ffi.new("char[]", text(value))}
    raise WrongTypeError(f"{key} must be a number, a bool, a string, a list or a dict, not {type(value).__name__}")


def _flatten(key: str, value: object, depth: int, *, in_list: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(value, np.ndarray):
        value = value.tolist() if value.size <= MAX_VALUES else range(value.size)
    if not isinstance(value, Mapping | list | tuple | range):
        yield key, _members_of(key, value)
        return
    if depth > MAX_DEPTH:
        raise LimitError(f"{key[:80]} is nested deeper than the limit of {MAX_DEPTH}, or contains itself")
    in_list = in_list or not isinstance(value, Mapping)
    if in_list:
        # This clears all that was under the key; a dict outside a list leaves the keys that it does not name.
        yield key, {"kind": lib.TW_SETTING_TABLE}
    for name, item in value.items() if isinstance(value, Mapping) else enumerate(value, 1):
        yield from _flatten(_key_under(key, name), item, depth + 1, in_list=in_list)


def flat_settings(layers: list[Mapping[str, Any]], source: CData) -> list[dict[str, Any]]:
    """The members of each tw_setting, which own its strings. A later layer wins; `source` starts messages."""
    flat: list[dict[str, Any]] = []
    for layer in layers:
        if not isinstance(layer, Mapping):
            raise WrongTypeError(f"settings must be a dict, not {type(layer).__name__}")
        for key, members in _flatten("", layer, 1, in_list=False):
            if len(flat) == MAX_VALUES:
                raise LimitError(f"settings has more than the limit of {MAX_VALUES} values, at {key}")
            flat.append({**members, "key": ffi.new("char[]", text(key)), "source": source})
    return flat

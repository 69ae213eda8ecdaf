"""A model's settings: from nested dicts and lists to the flat list of dotted keys that the engine takes."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._c import CData, c_text, text
from ._native import ffi, lib
from .errors import InvalidError, LimitError, WrongTypeError

# The limits of a scenario file.
MAX_DEPTH = 32
MAX_VALUES = 250_000
_MAPPINGS = (dict, Mapping)  # the first is quicker to test for


def _key_under(parent: str, name: object) -> str:
    if not isinstance(name, (str, int, np.integer)) or isinstance(name, bool):
        raise WrongTypeError(f"{parent or 'settings'} has the key {name!r}; a key is a name, or a place in a list")
    key = f"{parent}.{name}" if parent else str(name)
    if "\0" in key:
        raise InvalidError(f"the key {key!r} has a NUL in it")
    return key


def _value_of(key: str, value: object) -> tuple[int, float, int, CData]:
    """A single value, as the kind, number, integer and string of a tw_setting."""
    if isinstance(value, (bool, np.bool_)):
        return lib.TW_SETTING_BOOL, 0, int(value), ffi.NULL
    if isinstance(value, (int, np.integer)):
        if not -(2**63) <= int(value) < 2**63:
            raise InvalidError(f"{key} does not fit in a 64-bit integer")
        return lib.TW_SETTING_INTEGER, 0, int(value), ffi.NULL
    if isinstance(value, (float, np.floating)):
        return lib.TW_SETTING_NUMBER, float(value), 0, ffi.NULL
    if isinstance(value, str):
        if "\0" in value:
            raise InvalidError(f"{key} has a NUL in its text")
        return lib.TW_SETTING_STRING, 0, 0, ffi.new("char[]", text(value))
    raise WrongTypeError(f"{key} must be a number, a bool, a string, a list or a dict, not {type(value).__name__}")


def _flatten(key: str, value: object, depth: int, *, in_list: bool) -> Iterator[tuple[str, tuple[Any, ...]]]:
    if isinstance(value, np.ndarray):
        value = value.tolist() if value.size <= MAX_VALUES else range(value.size)
    if isinstance(value, (int, float)) or not isinstance(value, (*_MAPPINGS, list, tuple, range)):
        yield key, _value_of(key, value)
        return
    if depth > MAX_DEPTH:
        raise LimitError(f"{key[:80]} is nested deeper than the limit of {MAX_DEPTH}, or contains itself")
    in_list = in_list or not isinstance(value, _MAPPINGS)
    if in_list and key:
        # This clears all that was under the key; a dict outside a list leaves the keys that it does not name.
        yield key, (lib.TW_SETTING_TABLE, 0, 0, ffi.NULL)
    for name, item in value.items() if isinstance(value, _MAPPINGS) else enumerate(value, 1):
        yield from _flatten(_key_under(key, name), item, depth + 1, in_list=in_list)


def flat_settings(
    layers: list[Mapping[str, Any]], source: CData, *, with_tables: bool = False
) -> list[tuple[Any, ...]]:
    """The members of each tw_setting, which own its strings. A later layer wins; `source` starts messages.

    `with_tables` gives each dict a setting of its own, so that an empty one shows.
    """
    flat: list[tuple[Any, ...]] = []
    for layer in layers:
        if not isinstance(layer, _MAPPINGS):
            raise WrongTypeError(f"settings must be a dict, not {type(layer).__name__}")
        for key, value in _flatten("", layer, 1, in_list=with_tables):
            if len(flat) == MAX_VALUES:
                raise LimitError(f"settings has more than the limit of {MAX_VALUES} values, at {key}")
            flat.append((c_text(key), *value, source))
    return flat

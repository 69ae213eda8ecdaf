"""Numbers as a column's type, where nothing but rounding may change them."""

import functools
from typing import Any

import numpy as np

from ._c import Array
from ._inputs import as_array
from ._native import lib
from .errors import InvalidError, WrongTypeError
from .handles import Handles

_KINDS = {"b": "booleans", "i": "integers", "u": "integers", "f": "floats", "U": "strings", "c": "complex numbers"}
_TAKES = {"b": "b", "f": "biuf", "i": "biu", "u": "biu"}
_LONG = 4096


def _as_array(label: str, value: Any) -> Array:
    if isinstance(value, Handles):
        raise WrongTypeError(f"{label} cannot hold entities")
    array = as_array(label, value)
    # NumPy makes floats or objects of integers that no one type holds.
    if array.dtype.kind == "f" and isinstance(value, (list, tuple)) and all(type(item) is int for item in value):
        return np.array(value, object)
    return array


@functools.cache
def _limits_of(dtype: np.dtype[Any]) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _extremes_of(array: Array) -> tuple[int, int]:
    """NumPy takes longer to start on `min` and `max` than to finish them, unless the array is long."""
    if array.size == 1:
        return array.item(), array.item()
    if array.size < _LONG:
        return array.item(array.argmin()), array.item(array.argmax())
    return int(array.min()), int(array.max())


def _check_range(label: str, dtype: np.dtype[Any], array: Array) -> None:
    low, high = _limits_of(dtype)
    for extreme in _extremes_of(array):
        if not low <= extreme <= high:
            raise InvalidError(f"{label} is {dtype}, from {low} to {high}, so it cannot hold {extreme}")


@functools.cache
def _always_fits(given: np.dtype[Any], dtype: np.dtype[Any]) -> bool:
    return bool(np.can_cast(given, dtype)) or (given.kind in "iu" and dtype.kind == "f" and dtype.itemsize >= 4)


def cast(label: str, dtype: np.dtype[Any], value: Any) -> Array:
    """Numbers or booleans of any shape as `dtype`. Floats may be rounded; nothing else may change."""
    array = _as_array(label, value)
    kind = array.dtype.kind
    if kind == "b" and array.size and _extremes_of(raw := array.view(np.uint8))[1] > 1:
        array = np.asarray(raw != 0)  # Pillow, for one, stores True as 255
    if array.dtype == dtype or not array.size:
        return array.astype(dtype, copy=False)
    if kind == "O" and all(type(item) is int for item in array.flat):
        kind = "i"
    if kind not in _TAKES[dtype.kind]:
        given = _KINDS.get(kind) or (type(array.flat[0]).__name__ if kind == "O" else str(array.dtype))
        way_out = "; round them and use astype" if kind == "f" and dtype.kind != "b" else ""
        if kind == "f" and np.isnan(array).any():
            way_out = "; some are missing, so fill those first"
        raise WrongTypeError(f"{label} is {dtype}, so it cannot hold {given}{way_out}")
    if dtype.kind != "f":
        if not _always_fits(array.dtype, dtype):
            _check_range(label, dtype, array)
        return array.astype(dtype)
    mode = lib.tw_float_mode_enter()  # a library built with -ffast-math changes how the whole process rounds
    try:
        if kind != "f" and _always_fits(array.dtype, dtype):
            return array.astype(dtype)
        with np.errstate(all="ignore", over="raise"):
            return array.astype(dtype)
    except (FloatingPointError, OverflowError):
        raise InvalidError(f"{label} is {dtype}, so it cannot hold a number above {np.finfo(dtype).max:g}") from None
    finally:
        lib.tw_float_mode_leave(mode)

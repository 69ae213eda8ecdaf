"""Numbers as a column's type, where nothing but rounding may change them."""

from typing import Any

import numpy as np

from ._c import Array
from ._inputs import as_array
from ._native import lib
from .errors import InvalidError, WrongTypeError
from .handles import Handles

_KINDS = {"b": "booleans", "i": "integers", "u": "integers", "f": "floats", "U": "strings", "c": "complex numbers"}


def _as_array(label: str, value: Any) -> Array:
    if isinstance(value, Handles):
        raise WrongTypeError(f"{label} cannot hold entities")
    array = as_array(label, value)
    # NumPy makes floats or objects of integers that no one type holds.
    if array.dtype.kind == "f" and isinstance(value, list | tuple) and all(type(item) is int for item in value):
        return np.array(value, object)
    return array


def _check_range(label: str, dtype: np.dtype[Any], array: Array) -> None:
    limits = np.iinfo(dtype)
    for extreme in (int(array.min()), int(array.max())):
        if not limits.min <= extreme <= limits.max:
            raise InvalidError(f"{label} is {dtype}, from {limits.min} to {limits.max}, so it cannot hold {extreme}")


def cast(label: str, dtype: np.dtype[Any], value: Any) -> Array:
    """Numbers or booleans of any shape as `dtype`. Floats may be rounded; nothing else may change."""
    array = _as_array(label, value)
    if array.dtype == bool and array.size and (raw := array.view(np.uint8)).max() > 1:
        array = np.asarray(raw != 0)  # Pillow, for one, stores True as 255
    if array.dtype == dtype or not array.size:
        return array.astype(dtype, copy=False)
    kind = array.dtype.kind
    if kind == "O" and all(type(item) is int for item in array.flat):
        kind = "i"
    if kind not in {"b": "b", "f": "biuf"}.get(dtype.kind, "biu"):
        given = _KINDS.get(kind) or (type(array.flat[0]).__name__ if kind == "O" else str(array.dtype))
        way_out = "; round them and use astype" if kind == "f" and dtype.kind != "b" else ""
        if kind == "f" and np.isnan(array).any():
            way_out = "; some are missing, so fill those first"
        raise WrongTypeError(f"{label} is {dtype}, so it cannot hold {given}{way_out}")
    if dtype.kind != "f":
        if not np.can_cast(array.dtype, dtype):
            _check_range(label, dtype, array)
        return array.astype(dtype)
    mode = lib.tw_float_mode_enter()  # a library built with -ffast-math changes how the whole process rounds
    try:
        with np.errstate(all="ignore", over="raise"):
            return array.astype(dtype)
    except (FloatingPointError, OverflowError):
        raise InvalidError(f"{label} is {dtype}, so it cannot hold a number above {np.finfo(dtype).max:g}") from None
    finally:
        lib.tw_float_mode_leave(mode)

"""Maths over arrays that gives the same bits on every platform, which NumPy's does not.

A result is float32 if every array that went in is, and float64 otherwise. Numbers alone give an array of no dimensions.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._c import pointer
from ._inputs import as_array
from ._native import lib
from ._partial import entry_by_entry
from .errors import InvalidError, WrongTypeError

Floats = NDArray[np.floating[Any]]


def _operands(name: str, *values: ArrayLike) -> list[Floats]:
    """The values as packed arrays of one shape and one float type."""
    arrays = [as_array(f"the argument of {name}", value) for value in values]
    for array in arrays:
        if array.dtype.kind not in "fiu":
            raise WrongTypeError(f"{name} takes real numbers, not {array.dtype}")
    # As in NumPy, a plain Python number takes the type of the array beside it.
    types = {array.dtype for array, value in zip(arrays, values, strict=True) if type(value) not in (int, float)}
    dtype = np.float32 if types == {np.dtype(np.float32)} else np.float64
    try:
        shaped = np.broadcast_arrays(*arrays)
    except ValueError:
        raise InvalidError(f"{name} got the shapes {arrays[0].shape} and {arrays[1].shape}, which differ") from None
    return [np.require(array, dtype, ["C", "A"]) for array in shaped]


def _spelling(array: Floats) -> tuple[str, str]:
    return ("f32", "float *") if array.dtype == np.float32 else ("f64", "double *")


def _apply(name: str, *values: ArrayLike) -> Floats:
    result: Floats = entry_by_entry(partial(_compute, name), *values)
    return result


def _compute(name: str, *values: ArrayLike) -> Floats:
    arrays = _operands(name, *values)
    out = np.empty(arrays[0].shape, arrays[0].dtype)
    suffix, ctype = _spelling(out)
    function = getattr(lib, f"tw_{name}_many_{suffix}")
    function(lib.TW_ISA_AUTO, out.size, *(pointer(array, ctype) for array in (*arrays, out)))
    return out


def _on_torus(name: str, values: ArrayLike, width: float) -> Floats:
    result: Floats = entry_by_entry(partial(_compute_on_torus, name), values, width)
    return result


def _compute_on_torus(name: str, values: ArrayLike, width: float) -> Floats:
    (array,), (widths,) = _operands(name, values), _operands(name, width)
    limits = np.finfo(array.dtype)
    if widths.ndim or not float(limits.tiny) <= float(widths) <= float(limits.max):
        raise InvalidError(f"the width of {name} is {width!r}; give one number above 0 that fits {array.dtype}")
    out = np.empty(array.shape, array.dtype)
    suffix, ctype = _spelling(out)
    if (name, suffix) == ("wrap", "f64") and np.asarray(values).dtype.kind == "f":
        name = "wrap_for_f32"
    getattr(lib, f"tw_py_{name}_{suffix}")(out.size, pointer(array, ctype), float(widths), pointer(out, ctype))
    return out


def sin(x: ArrayLike) -> Floats:
    """The sine of an angle in radians."""
    return _apply("sin", x)


def cos(x: ArrayLike) -> Floats:
    """The cosine of an angle in radians."""
    return _apply("cos", x)


def atan2(y: ArrayLike, x: ArrayLike) -> Floats:
    """The angle of the point (x, y), from -pi to pi."""
    return _apply("atan2", y, x)


def exp(x: ArrayLike) -> Floats:
    """e to the power x."""
    return _apply("exp", x)


def log(x: ArrayLike) -> Floats:
    """The natural logarithm."""
    return _apply("log", x)


def pow(x: ArrayLike, y: ArrayLike) -> Floats:
    """x to the power y."""
    return _apply("pow", x, y)


def wrap(values: ArrayLike, width: float) -> Floats:
    """Each value less a whole number of widths, in [0, width). Unlike `%`, it never rounds up to `width`.

    Nor does it once stored as float32: a float64 so close to `width` becomes 0, its neighbour on the torus.
    """
    return _on_torus("wrap", values, width)


def short_way(differences: ArrayLike, width: float) -> Floats:
    """Differences of wrapped coordinates, taken the short way round: at most width / 2 in magnitude."""
    return _on_torus("short_way", differences, width)

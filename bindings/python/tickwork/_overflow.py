"""Finding the integer results that NumPy has wrapped."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._c import Array

# Each has its extremes where its operands have theirs.
_MONOTONIC = {np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul}
MAY_WRAP = frozenset({*_MONOTONIC, np.negative, np.absolute, np.square, np.power})
# The functions of NumPy that sum products in their operands' own type, out of the sight of `__array_ufunc__`.
PRODUCTS = frozenset(
    {np.dot, np.vdot, np.inner, np.outer, np.tensordot, np.einsum, np.kron, np.cross, np.convolve, np.correlate}
)


def does_not_fit(label: str, operation: str, dtype: np.dtype[Any]) -> str:
    return (
        f"`{operation}` on {label} gives a number that does not fit {dtype}. Widen it first with astype, or mask "
        "those rows; or for arithmetic that wraps, use np.asarray(column)"
    )


def _extremes(values: Any) -> tuple[int, int]:
    array = np.asarray(values)
    return int(array.min()), int(array.max())


def _holds(dtype: np.dtype[Any], numbers: Sequence[int]) -> bool:
    limits = np.iinfo(dtype)
    return limits.min <= min(numbers) and max(numbers) <= limits.max


def far_from(result: Array, estimate: Array) -> Array:
    """Where integers have wrapped, given the same sum in floats. Wrapping is a far greater error than rounding."""
    return np.asarray(~(np.abs(estimate - result) < 2.0 ** (8 * result.dtype.itemsize - 1)))


def wrapped(ufunc: Any, operands: Sequence[Any], result: Array) -> Any:
    """A mask of the entries of an integer result that did not fit; or a single False."""
    if not result.size:
        return np.False_
    if ufunc in _MONOTONIC:
        first, second = map(_extremes, operands)
        if _holds(result.dtype, [_MONOTONIC[ufunc](a, b) for a in first for b in second]):
            return np.False_
    with np.errstate(all="ignore"):
        return far_from(result, ufunc(*(np.asarray(each, np.float64) for each in operands)))


def wrapped_in(function: Callable[..., Any], arguments: Any, options: dict[str, Any], result: Any) -> Array:
    """As `wrapped`, for any function of arrays, which it calls again with floats."""

    def widened(value: Any) -> Any:
        return np.asarray(value, np.float64) if isinstance(value, np.ndarray) else value

    options = {name: widened(value) for name, value in options.items() if name not in ("out", "dtype", "where")}
    with np.errstate(all="ignore"):
        return far_from(result, function(*map(widened, arguments), **options))


def would_wrap_at(ufunc: Any, target: Array, index: Any, *values: Array) -> bool:
    """Whether `ufunc.at` would leave a number that does not fit. Most calls need only look at the rows they touch."""
    touched = np.asarray(target[index])
    if not touched.size:
        return False
    if ufunc in (np.add, np.subtract):
        totals = [0, *(touched.size * part for part in _extremes(*values))]
        if _holds(target.dtype, [_MONOTONIC[ufunc](a, b) for a in _extremes(touched) for b in totals]):
            return False
    result, estimate = target.copy(), target.astype(np.float64)
    with np.errstate(all="ignore"):
        ufunc.at(result, index, *values)
        ufunc.at(estimate, index, *(each.astype(np.float64) for each in values))
        return bool(far_from(result, estimate).any())

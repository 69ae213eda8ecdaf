"""Arrays in which some entries have no right value: what a column holds at row -1, or a sum that wrapped.

A program often works such entries out and then masks them, as in `np.where(rows >= 0, hp[rows], 0)`. So the gaps are
carried through arithmetic, and only a use of them is refused. This is no ndarray, so no use can go round that.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ._c import Array
from .errors import InvalidError

# The value of one operand that settles the result, whatever the other is.
_SETTLED_BY: dict[object, bool] = {
    np.multiply: False,
    np.bitwise_and: False,
    np.logical_and: False,
    np.logical_or: True,
}


class Partial(NDArrayOperatorsMixin):
    """`values` has placeholders where `gaps` is true. `why` is the message for a use of one."""

    __slots__ = ("gaps", "values", "why")

    def __init__(self, values: Array, gaps: Array, why: str) -> None:
        self.values, self.gaps, self.why = values, gaps, why

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self.gaps.any():
            raise InvalidError(self.why)
        return np.array(self.values, dtype, copy=copy)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(self.values if name in ("dtype", "ndim", "shape", "size") else np.asarray(self), name)

    def __len__(self) -> int:
        return len(self.values)

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __getitem__(self, index: Any) -> Any:
        return with_gaps(self.values[index], self.gaps[index], self.why)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.values[index], self.gaps[index] = _values(value), _gaps(value)

    def astype(self, dtype: Any) -> Any:
        return with_gaps(self.values.astype(dtype), self.gaps.copy(), self.why)

    def copy(self) -> Any:
        return self.astype(self.values.dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or ufunc.signature or ufunc.nout > 1:
            return _without_gaps(getattr(ufunc, method), inputs, options)
        gaps, where = _gaps_of_result(ufunc, inputs), np.asarray(options.get("where", True))
        (out,) = options.get("out", (None,))
        if out is not None:
            if not isinstance(out, Partial) and np.any(gaps & where):
                raise InvalidError(self.why)
            options["out"] = _values(out)
        if "where" in options:
            options["where"] = where
        result = ufunc(*map(_values, inputs), **options)
        if isinstance(out, Partial):
            np.copyto(out.gaps, gaps, where=where)
        return _adding_gaps(result, gaps, self.why) if out is None else out

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function is np.where and len(arguments) == 3:
            condition, *choices = arguments
            gaps = _gaps(condition) | np.where(_values(condition), *map(_gaps, choices))
            return _adding_gaps(function(*map(_values, arguments)), gaps, self.why)
        if function in (np.shape, np.ndim, np.size):
            return function(*map(_values, arguments), **options)
        if function is np.clip and not options:
            return entry_by_entry(function, *arguments)
        return _without_gaps(function, arguments, options)

    def __repr__(self) -> str:
        return f"Partial({np.ma.array(self.values, mask=self.gaps)})"


def with_gaps(values: Any, gaps: Any, why: str) -> Any:
    """The values themselves if there is no gap. A single value cannot be masked later, so its gap is refused now."""
    if not gaps.any():
        return values
    if not np.ndim(values):
        raise InvalidError(why)
    return Partial(values, gaps, why)


def entry_by_entry(function: Callable[..., Any], *operands: Any) -> Any:
    """Calls a function each of whose results depends only on the same entry of its operands."""
    result = function(*map(_values, operands))
    for each in operands:
        if isinstance(each, Partial):
            result = _adding_gaps(result, each.gaps, each.why)
    return result


def _values(operand: Any) -> Any:
    return operand.values if isinstance(operand, Partial) else operand


def _gaps(operand: Any) -> Any:
    return operand.gaps if isinstance(operand, Partial) else np.False_


def _adding_gaps(result: Any, gaps: Any, why: str) -> Any:
    if isinstance(result, Partial) and (result.gaps & ~gaps).any():
        why = result.why
    return with_gaps(_values(result), np.broadcast_to(gaps, np.shape(result)) | _gaps(result), why)


def _gaps_of_result(ufunc: np.ufunc, inputs: Sequence[Any]) -> Any:
    gaps: Any = np.False_
    for each in inputs:
        gaps = gaps | _gaps(each)
    if ufunc is np.bitwise_or and all(np.asarray(_values(each)).dtype == bool for each in inputs):
        ufunc = np.logical_or
    if ufunc in _SETTLED_BY:
        for each in inputs:
            gaps = gaps & (_gaps(each) | (np.asarray(_values(each), bool) != _SETTLED_BY[ufunc]))
    return gaps


def _without_gaps(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> Any:
    def whole(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(whole, value))
        return np.asarray(value) if isinstance(value, Partial) else value

    return function(*whole(arguments), **{name: whole(value) for name, value in options.items()})

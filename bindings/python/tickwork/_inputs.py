"""Arrays from what users give: lists, and the columns of other libraries, whose nulls NumPy would turn into values."""

import sys
from typing import Any

import numpy as np

from ._c import Array
from ._partial import Partial
from .errors import InvalidError

NO_ROW = -1
_NEVER_NULL = frozenset({np.ndarray, int, float, bool})


def _is_masked(kind: type) -> bool:
    return issubclass(kind, np.ndarray) and hasattr(kind, "mask")


def _decoded(value: Any) -> Any:
    """pyarrow's `is_null` does not see the nulls among the values of a dictionary, or of runs."""
    encoding = getattr(value, "type", None) if hasattr(type(value), "is_null") else None
    if encoding is not None and hasattr(encoding, "index_type"):
        return value.cast(encoding.value_type)
    return sys.modules["pyarrow"].array(value.to_pylist()) if hasattr(encoding, "run_end_type") else value


def _has_nulls(value: Any) -> bool:
    """A NaN among plain floats is a number, and no null."""
    kind = type(value)
    if _is_masked(kind):
        return bool(np.any(value.mask))
    if isinstance(value, np.ndarray | np.generic | int | float | str):
        return False
    if isinstance(value, list | tuple):
        nested = any(not issubclass(each, np.generic | int | float | str) for each in set(map(type, value)))
        return nested and any(map(_has_nulls, value))
    if hasattr(kind, "is_null"):  # pyarrow and Polars
        return bool(np.any(np.asarray(value.is_null())))
    if hasattr(kind, "isna") and not isinstance(getattr(value, "dtype", None), np.dtype):  # pandas' own types
        return bool(np.any(np.asarray(value.isna())))
    return False


def as_array(label: str, value: Any, dtype: Any = None) -> Array:
    """In whatever shape it has."""
    if type(value) in _NEVER_NULL:
        return np.asarray(value, dtype)
    if isinstance(value, Partial) and value.gaps.any():
        raise InvalidError(f"{label}: {value.why}")
    value = _decoded(value)
    if _has_nulls(value):
        raise InvalidError(f"{label} cannot hold missing values, such as null, NA or masked ones; fill them first")
    try:
        return np.asarray(value, dtype)
    except InvalidError:
        raise
    except ValueError:
        raise InvalidError(f"{label} was given rows of unequal lengths") from None


def picked(value: Any, rows: Array) -> Any:
    """Those rows of a value for each row, with their nulls and without those of the others."""
    if isinstance(value, list | tuple):
        return [value[row] for row in rows.tolist()] or (np.asarray(value)[:0] if np.ndim(value) > 1 else [])
    if hasattr(type(value), "take"):
        return value.take(rows, axis=0) if isinstance(value, np.ndarray) else value.take(rows)
    return np.asarray(value)[rows] if isinstance(value, range) or not hasattr(value, "shape") else value[rows]


def names_no_row(index: Any) -> bool:
    """Whether an index has -1 among its rows, as from a search. A plain -1 is Python's way to say "the last"."""
    first = index[0] if isinstance(index, tuple) and index else index
    if isinstance(first, int | slice):
        return False
    rows = np.asarray(first)
    return bool(rows.dtype.kind == "i" and rows.size and rows.min() < 0 and (rows == NO_ROW).any())


def refuse_no_row(label: str, index: Any) -> None:
    """Before a write."""
    if names_no_row(index):
        raise InvalidError(
            f"{label}: row -1 is no row, so nothing can be assigned to it; pick the others with `rows[rows >= 0]`"
        )


def repeats_a_row(values: Array, index: Any) -> bool:
    """Whether an index names some entry of `values` twice."""
    parts = index if isinstance(index, tuple) else (index,)
    arrays = [np.asarray(each) for each in parts if np.ndim(each)]
    if not arrays or any(each.dtype.kind not in "iu" for each in arrays):
        return False
    if values.ndim == 1 and arrays[0].size * 64 < len(values):
        return len(np.unique(arrays[0])) < arrays[0].size
    named = np.zeros(values.shape, bool)
    named[index] = True
    return bool(np.count_nonzero(named) < named[index].size)


def pick_with_no_row(values: Array, index: Any) -> tuple[Array, Array]:
    """A copy of `values[index]`, and a mask of what came from row -1."""
    rest = values.shape[1:]
    past_the_end = np.zeros((len(values) + 1, *(1 for _ in rest)), bool)
    past_the_end[-1] = True
    source = values if len(values) else np.zeros((1, *rest), values.dtype)
    return np.array(source[index], values.dtype), np.array(
        np.broadcast_to(past_the_end, (len(values) + 1, *rest))[index]
    )

"""Entities from the numbers that stand for them in a data frame, where nothing says which world they are of."""

from typing import Any

import numpy as np

from ._c import Array
from ._casts import cast
from ._core import Core
from .errors import WrongTypeError
from .handles import Handles
from .lists import is_sequence, offsets_for


def _cells(value: Any) -> Any:
    """As Python's own values: NumPy would make floats of integers with nulls."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    return value


def _is_null(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and np.isnan(cell)) or type(cell).__name__ == "NAType"


def _bits(label: str, cells: Any) -> Array:
    numbers = [0 if _is_null(cell) else cell for cell in cells]
    if any(isinstance(each, float | np.floating) for each in numbers):
        raise WrongTypeError(f"{label} came as floats, which cannot hold a handle; export with to_pandas()")
    return cast(label, np.dtype(np.uint64), [int(each) if isinstance(each, np.integer) else each for each in numbers])


def from_numbers(core: Core, label: str, value: Any) -> Any:
    """Handles; or for a column of lists, Handles for each row. A null is the null handle, or an empty list."""
    if (type(value) is np.ndarray and value.dtype.kind in "iu") or isinstance(value, Handles):
        return Handles(core, np.array(cast(label, np.dtype(np.uint64), np.asarray(value)), ndmin=1))
    cells = _cells(value)
    cells = cells if is_sequence(cells) else [cells]
    if not any(map(is_sequence, cells)):
        return Handles(core, _bits(label, cells))
    rows = [[] if _is_null(row) else _cells(row) for row in cells]
    if not all(map(is_sequence, rows)):
        raise WrongTypeError(f"{label} needs a list of entities in each row")
    handles = Handles(core, _bits(label, (each for row in rows for each in row)))
    offsets = offsets_for(list(map(len, rows))).tolist()
    return [handles[offsets[row] : offsets[row + 1]] for row in range(len(rows))]

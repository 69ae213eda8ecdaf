"""Entities from the numbers that stand for them in a data frame, where nothing says which world they are of."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ._arrow import ORIGIN
from ._c import Array
from ._casts import cast
from ._core import Core
from ._native import lib
from ._schema import Column
from .errors import InvalidError, WrongTypeError
from .handles import Handles
from .lists import is_sequence, offsets_for

_OTHER_WORLD = "drop its entity columns, or carry the rows by write_csv and read_csv, which keep their links"


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns")


def columns_of(frame: Any) -> Iterator[tuple[str, Any]]:
    """Of pandas, Polars or pyarrow."""
    return ((name, frame[name]) for name in getattr(frame, "column_names", frame.columns))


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


def from_numbers(core: Core, label: str, value: Any, length: int = 1) -> Any:
    """Handles; or for a column of lists, Handles for each row. A null is the null handle, or a row of `length`."""
    if (type(value) is np.ndarray and value.dtype.kind in "iu") or isinstance(value, Handles):
        return Handles(core, np.array(cast(label, np.dtype(np.uint64), np.asarray(value)), ndmin=1))
    cells = _cells(value)
    cells = cells if is_sequence(cells) else [cells]
    if length == 1 and not any(map(is_sequence, cells)):
        return Handles(core, _bits(label, cells))
    rows = [[0] * (length if length > 1 else 0) if _is_null(row) else _cells(row) for row in cells]
    if not all(map(is_sequence, rows)):
        raise WrongTypeError(f"{label} needs a list of entities in each row")
    handles = Handles(core, _bits(label, (each for row in rows for each in row)))
    if length > 1 and all(len(row) == length for row in rows):
        return Handles(core, handles.bits.reshape(-1, length))
    offsets = offsets_for(list(map(len, rows))).tolist()
    return [handles[offsets[row] : offsets[row + 1]] for row in range(len(rows))]


def _length(column: Column) -> int:
    return 0 if column.is_list else column.length


def with_entities(core: Core, frame: Any) -> dict[str, Any]:
    """A frame's columns as values for new rows, with Handles in those of entity fields."""
    if getattr(frame, "attrs", {}).get(ORIGIN, core.identity) != core.identity:
        raise InvalidError(
            f"this frame is from another world, so its handles would reach the wrong entities here; {_OTHER_WORLD}"
        )
    known = {column.name: column for table in core.schema.tables() for column in table.columns}
    values = {name: value for name, value in columns_of(frame) if name in known or name not in ("handle", "row")}
    for name, value in values.items():
        if name in known and known[name].type == lib.TW_ENTITY:
            values[name] = from_numbers(core, name, value, _length(known[name]))
        elif name in known:
            values[name] = _rows(known[name], value)
    return values


def _without_numbers(column: Column, value: Any) -> Any:
    """A frame's entity column that nobody has vouched for. Only the null handle means the same in every world."""

    def checked(cell: Any) -> Any:
        if hasattr(type(cell), "_bits"):
            return cell
        if is_sequence(cell):
            return [checked(each) for each in _cells(cell)]
        if _is_null(cell) or cell == 0:
            return None
        raise WrongTypeError(
            f"{column.label} holds entities, and the frame has plain numbers for them. If it is from this world, give "
            f"w.handles(frame) in place of the frame; if from another, {_OTHER_WORLD}"
        )

    rows, length = checked(value), _length(column)
    return rows if length == 1 else [[None] * length if row is None else row for row in rows]


def _rows(column: Column, value: Any) -> Any:
    """An array field comes as an array in each cell."""
    return [_cells(row) for row in _cells(value)] if _length(column) > 1 else value


def from_frame(column: Column, value: Any) -> Any:
    """A frame's column, in a form that its field takes."""
    if column.type == lib.TW_ENTITY:
        return _without_numbers(column, value)
    return _rows(column, value)

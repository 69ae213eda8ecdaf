"""A table's rows as `tickwork export` names them, copied out of a world or a file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ._c import Array, CData, pointer, string
from ._native import ffi, lib
from ._schema import dtype_of, names_of
from ._texts import texts_of

# Given a column's index (or TW_HANDLES_COLUMN), a first row and a count, fills the memory of an array. The last
# argument is NULL, or for a list column gets the offsets; the array may then be NULL.
Reader: TypeAlias = Callable[[int, int, int, CData, CData], None]


@dataclass
class Cells:
    """One column. Handles are uint64, symbols are str, enums are codes, and an array field has a second axis."""

    name: str
    type: int
    values: Array
    present: Array | None = None  # for a field of an optional component
    names: tuple[str, ...] = ()  # of an enum
    offsets: Array | None = None  # of lists, whose elements are the values

    def __len__(self) -> int:
        return len(self.values) if self.offsets is None else len(self.offsets) - 1

    def row(self, index: int) -> Any:
        """A value, or the array of an array field or a list."""
        return self.values[index if self.offsets is None else slice(*self.offsets[index : index + 2])]


def format_value(w: CData, kind: int, value: Any) -> str:
    """One number, handle or symbol's id, as the engine writes it."""
    cell = ffi.from_buffer(np.array([value], dtype_of(kind)))
    out = ffi.new("char[]", lib.tw_format_value(w, kind, cell, ffi.NULL, 0) + 1)
    lib.tw_format_value(w, kind, cell, out, len(out))
    return string(out)


def _has_handles(w: CData, table: CData) -> bool:
    return bool(lib.tw_table_about(w, table).policy == lib.TW_RECYCLE)


def headings(w: CData, table: CData) -> list[str]:
    """The name of what labels a row, and then of each column. A tag with the label's name gives way."""
    label = "handle" if _has_handles(w, table) else "row"
    names = [string(lib.tw_column_at(w, table, index).name) for index in range(lib.tw_table_about(w, table).columns)]
    return [label, *(f"has({name})" if name == label else name for name in names)]


def read_lists(index: int, dtype: np.dtype[Any], rows: range, read: Reader) -> tuple[Array, Array]:
    """The offsets, and the elements as they are stored."""
    offsets = np.zeros(len(rows) + 1, np.int64)
    if rows:
        read(index, rows.start, len(rows), ffi.NULL, pointer(offsets, "int64_t *"))
    elements = np.empty(offsets[-1], dtype)
    if len(elements):
        read(index, rows.start, len(rows), pointer(elements), pointer(offsets, "int64_t *"))
    return offsets, elements


def read_column(w: CData, table: CData, index: int, name: str, rows: range, read: Reader) -> Cells:
    """`w` has the table's definition and the symbols' texts. TW_HANDLES_COLUMN is the label."""
    info = lib.tw_column_at(w, table, index)
    if not info and not _has_handles(w, table):
        return Cells(name, lib.TW_I64, np.arange(rows.start, rows.stop, dtype=np.int64))
    kind, length, names = (info.type, info.length, names_of(info)) if info else (lib.TW_ENTITY, 1, ())
    if info and info.list:
        offsets, values = read_lists(index, dtype_of(kind), rows, read)
    else:
        offsets, values = None, np.empty((len(rows), length) if length > 1 else len(rows), dtype_of(kind))
        if rows:
            read(index, rows.start, len(rows), pointer(values), ffi.NULL)
    return Cells(name, kind, texts_of(w, values) if kind == lib.TW_SYMBOL else values, None, names, offsets)


def read_cells(w: CData, table: CData, rows: range, read: Reader) -> list[Cells]:
    label, *names = headings(w, table)
    columns = [read_column(w, table, lib.TW_HANDLES_COLUMN, label, rows, read)]
    present = None
    for index, name in enumerate(names):
        info, cells = lib.tw_column_at(w, table, index), read_column(w, table, index, name, rows, read)
        if not info.field:  # a presence comes just before its fields
            present = cells.values
        elif info.optional:
            cells.present = present
        columns.append(cells)
    return columns

"""A table's rows as `tickwork export` names them, copied out of a world or a file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ._c import Array, CData, pointer, string
from ._native import ffi, lib
from ._schema import dtype_of

# Given a column's index (or TW_HANDLES_COLUMN), a first row and a count, fills the memory of an array.
Reader: TypeAlias = Callable[[int, int, int, CData], None]


@dataclass
class Cells:
    """One column. Handles are uint64, symbols are str, and an array field has a second axis."""

    name: str
    type: int
    values: Array
    present: Array | None = None  # for a field of an optional component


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


def read_column(w: CData, table: CData, index: int, rows: range, read: Reader) -> Array:
    """`w` has the table's definition and the symbols' texts. TW_HANDLES_COLUMN is the label."""
    info = lib.tw_column_at(w, table, index)
    if not info and not _has_handles(w, table):
        return np.arange(rows.start, rows.stop, dtype=np.int64)
    kind, length = (info.type, info.length) if info else (lib.TW_ENTITY, 1)
    values = np.empty((len(rows), length) if length > 1 else len(rows), dtype_of(kind))
    if rows:
        read(index, rows.start, len(rows), pointer(values))
    if kind != lib.TW_SYMBOL:
        return values
    ids, places = np.unique(values, return_inverse=True)
    texts = [string(lib.tw_symbol_text(w, (each,))) or format_value(w, kind, each) for each in ids.tolist()]
    return np.array(texts, object)[places].reshape(values.shape)


def read_cells(w: CData, table: CData, rows: range, read: Reader) -> list[Cells]:
    label, *names = headings(w, table)
    kind = lib.TW_ENTITY if _has_handles(w, table) else lib.TW_I64
    cells = [Cells(label, kind, read_column(w, table, lib.TW_HANDLES_COLUMN, rows, read))]
    present = None
    for index, name in enumerate(names):
        info, values = lib.tw_column_at(w, table, index), read_column(w, table, index, rows, read)
        cells.append(Cells(name, info.type, values, present if info.field and info.optional else None))
        if not info.field:  # a presence comes just before its fields
            present = values
    return cells

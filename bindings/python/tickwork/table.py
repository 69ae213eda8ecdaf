"""Tables and resources between ticks. Values travel by copy."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, NoReturn

import numpy as np

from ._arrow import ORIGIN, Exported
from ._c import CData, pointer
from ._cells import Cells, read_cells, read_lists
from ._copies import copied
from ._core import Core
from ._display import Sheet, Shown, table_sheet
from ._fields import Dotted
from ._native import ffi, lib
from ._reach import Reach
from ._schema import POLICIES, Column, TableSchema
from ._values import first_of, from_column, from_lists, to_cells
from .errors import WrongTypeError
from .handles import Handles
from .lists import Packed
from .live_list import List, assign_field, assigning

_NO_LISTS = nullcontext()


def column_pointers(table: TableSchema, columns: Mapping[Column, Any]) -> CData:
    """For tw_add_rows and tw_write_rows."""
    pointers = ffi.new("void *[]", len(table.columns))
    for column, values in columns.items():
        pointers[column.index] = values.lists if column.is_list else ffi.from_buffer(values)
    return pointers


class Table(Dotted, Exported, Shown):
    """`sheep.pos.x` and `sheep["pos.x"]` give a read-only copy of a column, and assigning to either stores all of it.

    Of a log, these are the rows that memory holds. Of a resource, `clock.t` is one value.
    """

    def __init__(self, core: Core, schema: TableSchema) -> None:
        vars(self).update(_core=core, _as_first_read=schema)

    _as_first_read: TableSchema

    @property
    def _schema(self) -> TableSchema:
        """As it is now, since a table can be extended."""
        core, first = self._core, self._as_first_read
        return first if core.world is None else core.schema.table(first.name)

    @property
    def name(self) -> str:
        return self._schema.name

    @property
    def policy(self) -> str:
        return next(word for word, policy in POLICIES.items() if policy == self._schema.policy)

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self._schema.columns]

    def _range(self) -> tuple[int, int]:
        """The first row that memory holds, and how many."""
        with self._core.between_ticks() as w:
            info = lib.tw_table_about(w, self._schema.handle)
            return info.first_row, info.rows - info.first_row

    def __len__(self) -> int:
        return self._range()[1]

    def entities(self) -> Handles:
        with self._core as w:
            first, count = self._range()
            bits = np.empty(count, np.uint64)
            self._core.check(lib.tw_copy_entities(w, self._schema.handle, first, count, pointer(bits, "tw_entity *")))
            return Handles(self._core, bits)

    def clear(self) -> None:
        with self._core.between_ticks() as w:
            self._core.check(lib.tw_clear(w, self._schema.handle))

    def sort(self) -> None:
        """By its `sort_by`."""
        with self._core.between_ticks() as w:
            self._core.check(lib.tw_sort(w, self._schema.handle))

    def __getitem__(self, name: str) -> Any:
        column = self._schema.column(name)
        if column.is_list and self._schema.policy == lib.TW_RESOURCE:
            return List(Reach(self._core), column, None)
        with self._core as w:
            first, count = self._range()
            if column.is_list:
                lists = read_lists(column.index, column.dtype, range(first, first + count), self._read)
                return from_lists(self._core, column, Packed(*lists))
            raw = np.empty(column.shape(count), column.dtype)
            self._core.check(lib.tw_copy_column(w, self._schema.handle, column.index, first, count, pointer(raw)))
            values = from_column(self._core, column, raw)
        if self._schema.policy == lib.TW_RESOURCE:
            values = first_of(values)
        return copied(column, values)

    def __setitem__(self, name: str, value: Any) -> None:
        column = self._schema.column(name)
        if column.is_list and self._schema.policy == lib.TW_RESOURCE:
            assign_field(Reach(self._core), column, None, value)
            return
        with self._core as w:
            first, count = self._range()
            columns = {column: to_cells(self._core, column, value, count)}
            pointers = column_pointers(self._schema, columns)
            with assigning(Reach(self._core), column, self._schema) if column.is_list else _NO_LISTS:
                self._core.check(lib.tw_write_rows(w, self._schema.handle, first, count, pointers))

    __iter__ = None

    def _read(self, column: int, first: int, count: int, out: CData, offsets: CData) -> None:
        with self._core as w:
            if offsets:
                self._core.check(lib.tw_copy_lists(w, self._schema.handle, column, first, count, offsets, out))
            elif column == lib.TW_HANDLES_COLUMN:
                self._core.check(lib.tw_copy_entities(w, self._schema.handle, first, count, out))
            else:
                self._core.check(lib.tw_copy_column(w, self._schema.handle, column, first, count, out))

    def _cells(self, *, empty: bool = False) -> list[Cells]:
        with self._core as w:
            first, count = (0, 0) if empty else self._range()
            if not empty:
                self._core.check(lib.tw_check_whole(w, b"export a table"))
            return read_cells(w, self._schema.handle, range(first, first + count), self._read)

    def to_pandas(self) -> Any:
        """A copy as a DataFrame. Columns that can have nulls get pandas' nullable types, so handles stay exact."""
        frame = super().to_pandas()
        frame.attrs[ORIGIN] = self._core.identity
        return frame

    def _sheet(self) -> Sheet:
        with self._core as w:
            first, count = self._range()
            return table_sheet(w, self._schema.handle, range(first, first + count), self._read)

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError("a table belongs to one world and cannot be pickled; pickle a snapshot, or to_pandas()")


class Resource(Table):
    """A table of one row, whose fields are its attributes: `clock.t`."""

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattr__(name if name.startswith("_") else self._schema.name), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or hasattr(type(self), name):
            super().__setattr__(name, value)
        else:
            self[f"{self._schema.name}.{name}"] = value


def table_for(core: Core, schema: TableSchema) -> Table:
    return (Resource if schema.policy == lib.TW_RESOURCE else Table)(core, schema)


def name_of(table: "Table | str") -> str:
    return table._schema.name if isinstance(table, Table) else table

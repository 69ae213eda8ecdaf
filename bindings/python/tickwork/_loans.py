"""Lending a column to a system as a NumPy array, and taking it back.

A column that is one block is lent in place. If an array over it outlives the call, the engine moves the column and
the array keeps the old block, so it can never reach the world again. Anything else is lent as a copy.
"""

import gc
import weakref
from typing import Any

import numpy as np

from ._arrays import ColumnArray, Memory
from ._c import Array, CData
from ._core import Core
from ._native import ffi, lib
from ._schema import Column, TableSchema
from ._values import convert, texts_of
from .handles import Handles


def array_at(address: CData, column: Column, count: int) -> Array:
    """Over the engine's memory, for use at once."""
    shape = column.shape(count)
    size = count * column.length * column.dtype.itemsize
    return np.ndarray(shape, column.dtype, ffi.buffer(address, size)) if count else np.empty(shape, column.dtype)


class Loan:
    """One column, for one call. `value` is what the system gets."""

    def __init__(self, core: Core, system: str, table: TableSchema, column: Column, address: CData, count: int) -> None:
        self._core, self._system, self._table, self.column = core, system, table, column
        self._address = address
        self.count = count
        self.in_place = column.type != lib.TW_SYMBOL and lib.tw_batch_in_place(
            core.batch, table.handle, column.index, address
        )
        self.writeable = False
        self.raw: Array | None = None
        self.value: Any = None

    def open(self, writeable: bool) -> None:
        self.writeable = writeable
        column, shape = self.column, self.column.shape(self.count)
        if column.type == lib.TW_SYMBOL:
            words = texts_of(self._core, array_at(self._address, column, self.count))
            words.flags.writeable = writeable
            self._root: weakref.ref[Any] = weakref.ref(words)
            self.value = words.view()
            return
        copy = None if self.in_place else array_at(self._address, column, self.count).copy()
        address = int(ffi.cast("uintptr_t", self._address if copy is None else ffi.from_buffer(copy)))
        memory = Memory(self._system, column, address, shape, writeable)
        memory.owner = self._core.world if copy is None else copy
        self._root = weakref.ref(memory)
        self.raw = np.asarray(memory)
        lent = self.raw.view(ColumnArray)
        self.value = Handles(self._core, lent) if column.type == lib.TW_ENTITY else lent

    def flush(self, checked: bool = False) -> None:
        """Gives the engine what was written to a copy. Checked mode is shown the read-only ones too."""
        if not self.in_place and (self.writeable or checked):
            values = convert(self._core, self.column, self.value) if self.raw is None else self.raw
            array_at(self._address, self.column, self.count)[...] = values

    def close(self) -> None:
        self.raw = self.value = None

    def is_kept(self) -> bool:
        return self._root() is not None

    def abandon(self) -> None:
        """Leaves the block to whatever still holds it."""
        memory, core = self._root(), self._core
        if memory is None or not self.in_place:
            return
        size = lib.tw_batch_give_up(core.batch, self._table.handle, self.column.index)
        if size:
            freeing: Any = weakref.finalize(memory, lib.tw_world_resize, core.world, self._address, size, 0)
            freeing.atexit = False  # another exit handler may still use the array
        else:
            core.world = None  # no memory for a copy, so the array keeps the whole world


def kept_among(loans: list[Loan]) -> list[Loan]:
    """Those that are still held by anything but garbage."""
    kept = [loan for loan in loans if loan.is_kept()]
    for generation in range(3):
        if kept:
            gc.collect(generation)
            kept = [loan for loan in kept if loan.is_kept()]
    return kept

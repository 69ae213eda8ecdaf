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


class Grant:
    """What a name stands for in the calls of one system on one table."""

    def __init__(self, system: str, table: TableSchema, column: Column, access: int, name: tuple[CData, CData]) -> None:
        self.system, self.table, self.column, self._name = system, table, column, name
        self.key = (table.id, column.name)
        self.writeable: bool = access == lib.TW_WRITES
        self.looked_up: bool = access == lib.TW_LOOKS_UP
        self.of_resource: bool = table.policy == lib.TW_RESOURCE
        self.of_symbols: bool = column.type == lib.TW_SYMBOL
        self.of_entities: bool = column.type == lib.TW_ENTITY
        self.terms = ffi.new("tw_py_loan *", (name[0], access, column.type, table.handle, column.index))


class Loan:
    """One column, for one call, once tw_py_lend has filled in the grant's terms. `value` is what the system gets."""

    __slots__ = ("_core", "_grant", "_in_place", "_root", "column", "count", "raw", "value")

    def __init__(self, core: Core, grant: Grant, count: int) -> None:
        self._core, self._grant, self.count = core, grant, count
        self.column = column = grant.column
        self._in_place = address = grant.terms.in_place
        self.raw: Array | None = None
        if grant.of_symbols:
            words = texts_of(core, self._lent())
            words.flags.writeable = grant.writeable
            self._root: weakref.ref[Any] = weakref.ref(words)
            self.value: Any = words.view()
            return
        owner = core.world
        if not address:
            owner = self._lent().copy()
            address = int(ffi.cast("uintptr_t", ffi.from_buffer(owner)))
        memory = Memory(grant.system, column, owner, address, count, grant.writeable)
        self._root = weakref.ref(memory)
        self.raw = np.asarray(memory)
        lent = self.raw.view(ColumnArray)
        self.value = Handles(core, lent) if grant.of_entities else lent

    def _lent(self) -> Array:
        return array_at(self._grant.terms.values, self.column, self.count)

    def flush(self, checked: bool = False) -> None:
        """Gives the engine what was written to a copy. Checked mode is shown the read-only ones too."""
        if not self._in_place and (self._grant.writeable or checked):
            self._lent()[...] = convert(self._core, self.column, self.value) if self.raw is None else self.raw

    def close(self) -> bool:
        """Whether something still holds the array."""
        self.raw = self.value = None
        return self._root() is not None

    def abandon(self) -> None:
        """Leaves the block to whatever still holds it."""
        memory, core, terms = self._root(), self._core, self._grant.terms
        if memory is None or not self._in_place:
            return
        size = lib.tw_batch_give_up(core.batch, terms.table, terms.index)
        if size:
            freeing: Any = weakref.finalize(memory, lib.tw_world_resize, core.world, terms.values, size, 0)
            freeing.atexit = False  # another exit handler may still use the array
        else:
            core.world = None  # no memory for a copy, so the array keeps the whole world


def kept_among(loans: list[Loan]) -> list[Loan]:
    """Of closed loans, those that are still held by anything but garbage."""
    for generation in range(3):
        if loans:
            gc.collect(generation)
            loans = [loan for loan in loans if loan.close()]
    return loans

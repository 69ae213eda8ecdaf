"""Lending a column to a system as a NumPy array, and taking it back.

A column that is one block is lent in place. If an array over it outlives the call, or the system assigns the column
while it holds one, the engine moves the column and the array keeps the old block, so it can never reach the world
again. Anything else is lent as a copy.
"""

import gc
import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._arrays import Memory, over
from ._c import Array, CData
from ._core import Core
from ._native import ffi, lib
from ._schema import Column, TableSchema
from ._values import convert, from_column
from .errors import OutOfMemoryError
from .symbols import Symbols

# Compiled code can ignore the read-only flag, so a checksum guards a column too. That costs about as much as the work
# of a simple system, so a large column has it only on its first loans and then on a sample. The period is a prime, so
# that it falls in step with no model's own.
ALWAYS_SEALED_BYTES = 16_384
FIRST_SEALED_LOANS = 4
SEAL_PERIOD = 127


def array_at(address: CData, column: Column, count: int) -> Array:
    """Over the engine's memory, for use at once."""
    shape = column.shape(count)
    size = count * column.length * column.dtype.itemsize
    return np.ndarray(shape, column.dtype, ffi.buffer(address, size)) if count else np.empty(shape, column.dtype)


@dataclass
class Borrower:
    """What lasts from one call of a system to the next."""

    name: str
    checked: bool  # the world is, so every loan is sealed
    is_query: bool  # it has no tick to fail, so it gets copies, and a stray write cannot reach the world
    is_inspector: bool  # it declares nothing, and may read anything
    grants: dict[tuple[int, str], "Grant"] = field(default_factory=dict)
    extensions: int = 0  # of the world, for which those hold


class Grant:
    """What a name stands for in the calls of one system on one table."""

    def __init__(self, table: TableSchema, column: Column, access: int, name: tuple[CData, CData]) -> None:
        self.table, self.column, self._name = table, column, name
        self.key = (table.id, column.name)
        self.writeable: bool = access == lib.TW_WRITES
        self.looked_up: bool = access == lib.TW_LOOKS_UP
        self.of_resource: bool = table.policy == lib.TW_RESOURCE
        self.terms = ffi.new("tw_py_loan *", (name[0], access, column.type, table.handle, column.index))
        self.seals_asked = 0
        # In a region, a lookup of a column that the call also has for its own rows. One block cannot be lent twice.
        self.overlaps = False


class Seal:
    """The checksum of memory that must not change."""

    __slots__ = ("_checksum", "_memory", "_span")

    def __init__(self, memory: Memory, size: int) -> None:
        self._memory, self._span = memory, (memory.__array_interface__["data"][0], size)
        self._checksum = lib.tw_py_checksum(*self._span)

    def check(self) -> None:
        if lib.tw_py_checksum(*self._span) != self._checksum:
            raise self._memory.refusal()


class Loan:
    """One column, for one call, once tw_py_lend has filled in the grant's terms. `value` is what the system gets."""

    __slots__ = ("_core", "_grant", "_in_place", "_root", "_system", "column", "count", "seal", "value")

    def __init__(self, core: Core, system: Borrower, grant: Grant, count: int) -> None:
        self._core, self._system, self._grant, self.count = core, system, grant, count
        self.column = column = grant.column
        self._in_place = address = 0 if system.is_query or grant.overlaps else grant.terms.in_place
        owner = core.world
        if not address:
            owner = self._lent().copy()
            address = owner.__array_interface__["data"][0]
        memory = Memory(system.name, column, owner, address, column.shape(count), grant.writeable)
        self._root = weakref.ref(memory)
        self.seal = None if grant.writeable else self._seal(memory)
        self._open(memory)

    def _open(self, memory: Memory) -> None:
        self.value: Any
        if self.column.type == lib.TW_SYMBOL:
            self.value = Symbols(self.column, over(memory), {}, self._core)
        else:
            self.value = over(memory) if self.column.is_number else from_column(self._core, self.column, over(memory))

    def _lent(self) -> Array:
        return array_at(self._grant.terms.values, self.column, self.count)

    def _seal(self, memory: Memory) -> Seal | None:
        size, asked = self.count * self.column.length * self.column.dtype.itemsize, self._grant.seals_asked
        if size > ALWAYS_SEALED_BYTES and not self._system.checked:
            self._grant.seals_asked += 1
            if asked >= FIRST_SEALED_LOANS and asked % SEAL_PERIOD:
                return None
        return Seal(memory, size)

    def flush(self) -> None:
        """Gives the engine what was written to a copy."""
        if self._grant.writeable and not self._in_place:
            self._lent()[...] = convert(self._core, self.column, self.value)

    def give_way(self) -> bool:
        """Before a ref reaches the column. Gives whether this loan has ended, as a copy that nothing holds does."""
        if self._in_place:
            return False
        sealed = self.seal is not None
        if self.seal:
            self.seal.check()
        self.flush()
        self.close()
        memory = self._root()
        if memory is not None:
            self._open(memory)
            self.seal = Seal(memory, memory.owner.nbytes) if sealed else None
        return memory is None

    def refresh(self) -> None:
        """After a ref has written the column, so that a copy shows the write and does not undo it."""
        memory = self._root()
        if memory is not None and not self._in_place:
            lib.tw_py_lend(self._core.batch, self._grant.terms)
            memory.owner[...] = self._lent()
            self.seal = self.seal and Seal(memory, memory.owner.nbytes)

    def close(self) -> bool:
        """Whether something still holds the array."""
        self.value = self.seal = None
        return self._root() is not None

    def end_before_assignment(self) -> Seal | None:
        """Arrays that the system still holds keep the old values, as both sides of a swap must."""
        self.close()
        memory = self._root()
        if memory is None:
            return None
        if not self._leave_block_to(memory):
            self._open(memory)
            raise OutOfMemoryError(f"out of memory keeping the old values of {self.column.label}")
        memory.replaced = True
        return self._seal(memory)

    def abandon(self) -> None:
        """Leaves the block to whatever still holds it."""
        memory = self._root()
        if memory is not None and not self._leave_block_to(memory):
            self._core.world = None  # no memory for a copy, so the array keeps the whole world

    def _leave_block_to(self, memory: Memory) -> bool:
        if not self._in_place:
            return True
        core, terms = self._core, self._grant.terms
        size = lib.tw_batch_give_up(core.batch, terms.table, terms.index)
        if size:
            freeing: Any = weakref.finalize(memory, lib.tw_world_resize, core.world, terms.values, size, 0)
            freeing.atexit = False  # another exit handler may still use the array
        return bool(size)


def kept_among(loans: list[Loan]) -> list[Loan]:
    """Of closed loans, those that are still held by anything but garbage."""
    for generation in range(3):
        if loans:
            gc.collect(generation)
            loans = [loan for loan in loans if loan.close()]
    return loans

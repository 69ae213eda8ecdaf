"""Lending a column to a system as a NumPy array, and taking it back.

A column that is one block is lent in place. If an array over it outlives the call, the engine moves the column and
the array keeps the old block, so it can never reach the world again. Anything else is lent as a copy.
"""

import gc
import weakref
from typing import Any

import numpy as np

from ._c import Array, CData
from ._core import Core
from ._native import ffi, lib
from ._schema import Column, TableSchema
from ._values import cast, convert, texts_of
from .errors import Error, InvalidError, ReadOnlyError, WrongTypeError
from .handles import Handles


class Memory:
    """The base of every array over a loan. It has no buffer, so NumPy cannot make a read-only array writeable."""

    __slots__ = ("__array_interface__", "__weakref__", "column", "owner", "system")

    def __init__(self, system: str, column: Column, address: int, shape: tuple[int, ...], writeable: bool) -> None:
        self.system, self.column = system, column
        self.owner: object = None  # of the bytes
        self.__array_interface__ = {
            "version": 3,
            "data": (address, not writeable),
            "shape": shape,
            "typestr": column.dtype.str,
        }


def array_at(address: CData, column: Column, count: int) -> Array:
    """Over the engine's memory, for use at once."""
    shape = column.shape(count)
    size = count * column.length * column.dtype.itemsize
    return np.ndarray(shape, column.dtype, ffi.buffer(address, size)) if count else np.empty(shape, column.dtype)


def _memory_behind(array: object) -> Memory | None:
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, Memory) else None


def read_only(system: str, column: Column) -> ReadOnlyError:
    return ReadOnlyError(
        f'system "{system}" wrote to {column.label}, which is read-only there. A slice is no copy: use .copy(), '
        f"or list {column.name} in `writes`"
    )


def _written(array: Any) -> Column | None:
    """The column that a write to this array reaches, if that is allowed."""
    memory = _memory_behind(array)
    if memory and not array.flags.writeable:
        raise read_only(memory.system, memory.column)
    return memory.column if memory else None


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, ColumnArray) else value


def _naming(column: Column, error: Exception) -> Error:
    return (WrongTypeError if isinstance(error, TypeError) else InvalidError)(f"{column.label}: {error}")


class ColumnArray(np.ndarray[Any, np.dtype[Any]]):
    """A column in a system. What is worked out from it is a plain array.

    NumPy alone would let `ufunc.at` write to a read-only array, and would cut off a value that does not fit.
    """

    __slots__ = ()

    def __setitem__(self, index: Any, value: Any) -> None:
        column = _written(self)
        checked = cast(column.label, self.dtype, value) if column else value
        try:
            super().__setitem__(index, checked)
        except ValueError as error:
            raise _naming(column, error) if column else error from None

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        outputs = options.get("out", ())
        column = None
        for target in inputs[:1] if method == "at" else outputs:
            column = _written(target) or column
        operands = [_plain(each) for each in inputs]
        if "where" in options:
            options["where"] = _plain(options["where"])
        if outputs:
            options["out"] = tuple(map(_plain, outputs))
        try:
            if column and column.dtype.kind != "f" and _widens(method, operands, options):
                outputs[0][...] = ufunc(*operands)
                return outputs[0]
            if column and method == "at" and len(operands) == 3:
                operands[2] = cast(column.label, operands[0].dtype, operands[2])
            result = getattr(ufunc, method)(*operands, **options)
        except (TypeError, ValueError, OverflowError) as error:
            if not column or isinstance(error, Error):
                raise
            raise _naming(column, error) from None
        return outputs[0] if len(outputs) == 1 else result

    def __repr__(self) -> str:
        return repr(_plain(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce_ex__(protocol)


def _widens(method: str, operands: list[Any], options: dict[str, Any]) -> bool:
    """Whether this is like `small += large`, whose result NumPy would wrap to fit."""
    if method != "__call__" or len(options) != 1 or len(options["out"]) != 1:
        return False
    dtype = options["out"][0].dtype
    return any(not np.can_cast(getattr(each, "dtype", dtype), dtype) or isinstance(each, list) for each in operands)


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

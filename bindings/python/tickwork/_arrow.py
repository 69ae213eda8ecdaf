"""Rows for other libraries: the Arrow PyCapsule interface, and pandas. Neither needs pyarrow."""

import ctypes
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from ._c import Array
from ._cells import Cells
from ._native import ffi, lib
from .errors import InvalidError

ORIGIN = "tickwork.world"  # among the `attrs` of a frame that `to_pandas` made; None for a file's

FORMATS = dict(zip(("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"), "csilCSILfg", strict=True))

# cffi drops the GIL around a call and cannot return an object; ctypes does what a capsule needs.
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_int)(
    int(ffi.cast("uintptr_t", ffi.addressof(lib, "tw_py_arrow_capsule")))
)
_fields_in = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(
    int(ffi.cast("uintptr_t", ffi.addressof(lib, "tw_py_arrow_fields")))
)


def new_array(parent: Any, code: str, name: str, length: int, nulls: int = 0) -> Any:
    array = lib.tw_py_arrow_new(parent, code.encode(), name.encode(), length, nulls)
    if array == ffi.NULL:
        raise MemoryError
    return array


def add_buffer(array: Any, data: Array | None) -> None:
    address, size = (0, 0) if data is None else (data.ctypes.data, data.nbytes)
    if not lib.tw_py_arrow_add_buffer(array, ffi.cast("void *", address), size):
        raise MemoryError


def packed_bits(flags: Array) -> Array:
    return np.packbits(flags, bitorder="little")


def text_buffers(texts: list[str]) -> list[Array]:
    encoded = list(map({each: each.encode() for each in set(texts)}.__getitem__, texts))
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(texts)), out=offsets[1:])
    return [offsets, np.frombuffer(b"".join(encoded), np.uint8)]


def _valid(cells: Cells) -> Array | None:
    """The rows that are not null, for a column that can have nulls."""
    if cells.type != lib.TW_ENTITY or cells.values.ndim > 1 or cells.offsets is not None:
        return cells.present
    valid: Array = cells.values != 0
    return valid if cells.present is None else valid & cells.present


def _add_column(parent: Any, cells: Cells) -> Any:
    values, valid = cells.values, _valid(cells)
    buffers: list[Array]
    if cells.offsets is not None:
        code, buffers = "+L", [cells.offsets]
    elif values.ndim > 1:
        code, buffers = f"+w:{values.shape[1]}", []
    elif cells.names:  # Arrow asks for signed indices
        code, buffers = ("c", [values]) if len(cells.names) <= 128 else ("s", [values.astype(np.int16)])
    elif cells.type == lib.TW_SYMBOL:
        code, buffers = "U", text_buffers(values.tolist())
    elif cells.type == lib.TW_BOOL:
        code, buffers = "b", [packed_bits(values)]
    else:
        code, buffers = FORMATS[values.dtype.str[1:]], [values]
    nulls = 0 if valid is None else len(valid) - int(np.count_nonzero(valid))
    array = new_array(parent, code, cells.name, len(cells), nulls)
    try:
        add_buffer(array, packed_bits(valid) if nulls and valid is not None else None)
        for buffer in buffers:
            add_buffer(array, buffer)
        if code.startswith("+"):
            _add_column(array, Cells("item", cells.type, values.reshape(-1), names=cells.names))
        elif cells.names:
            _add_column(array, Cells("", lib.TW_SYMBOL, np.array(cells.names, object)))
            lib.tw_py_arrow_as_dictionary(array)
    except BaseException:
        if parent == ffi.NULL:
            lib.tw_py_arrow_release(array)
        raise
    return array


def array_capsules(cells: Cells) -> tuple[object, object]:
    """One column, as `__arrow_c_array__` gives it."""
    array = _add_column(ffi.NULL, cells)
    try:
        address = int(ffi.cast("uintptr_t", array))
        return new_capsule(address, lib.TW_PY_SCHEMA), new_capsule(address, lib.TW_PY_ARRAY)
    finally:
        lib.tw_py_arrow_release(array)


@contextmanager
def _record_batch(columns: list[Cells]) -> Iterator[int]:
    batch = new_array(ffi.NULL, "+s", "", len(columns[0]))
    try:
        add_buffer(batch, None)
        while columns:  # so that only one column is held twice
            _add_column(batch, columns.pop(0))
        yield int(ffi.cast("uintptr_t", batch))
    finally:
        lib.tw_py_arrow_release(batch)


def _pandas_column(pandas: Any, cells: Cells) -> Any:
    values, valid = cells.values, _valid(cells)
    if cells.names and values.ndim == 1 and cells.offsets is None:
        codes = values.astype(np.int16)
        return pandas.Categorical.from_codes(codes if valid is None else np.where(valid, codes, -1), cells.names)
    if cells.names:
        values = np.array(cells.names, object)[values]
    if cells.offsets is not None:
        values = np.fromiter((values[start:end] for start, end in pairwise(cells.offsets.tolist())), object, len(cells))
    elif values.ndim > 1:
        values = np.fromiter(values, object, len(values))
    if valid is None or cells.name == "handle":
        return values
    if values.dtype == object:
        return np.where(valid, values, np.array(None))
    arrays = pandas.arrays
    masked = {"b": arrays.BooleanArray, "f": arrays.FloatingArray}.get(values.dtype.kind, arrays.IntegerArray)
    return masked(values, ~valid)


def need_pandas(call: str) -> Any:
    try:
        return importlib.import_module("pandas")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{call} needs pandas: pip install pandas", name="pandas") from error


class Exported:
    """What pyarrow, Polars and DuckDB can read. Each export is a copy.

    A requested schema must have the same fields. Casting to its types is left to the consumer, as the protocol allows.
    """

    __slots__ = ()

    def _cells(self, *, empty: bool = False) -> list[Cells]:
        """Every column, with all of the rows or none."""
        raise NotImplementedError

    def _requested_cells(self, schema: object) -> list[Cells]:
        if schema is not None:
            wanted, own = _fields_in(schema), [cells.name for cells in self._cells(empty=True)]
            if wanted != own:
                raise InvalidError(
                    f"the requested schema has the fields {wanted}, but the table has {own}; "
                    "export all of them, and select or rename afterwards"
                )
        return self._cells()

    def __arrow_c_schema__(self) -> object:
        with _record_batch(self._cells(empty=True)) as batch:
            return new_capsule(batch, lib.TW_PY_SCHEMA)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        with _record_batch(self._requested_cells(requested_schema)) as batch:
            return new_capsule(batch, lib.TW_PY_SCHEMA), new_capsule(batch, lib.TW_PY_ARRAY)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        with _record_batch(self._requested_cells(requested_schema)) as batch:
            return new_capsule(batch, lib.TW_PY_STREAM)

    def to_pandas(self) -> Any:
        """A copy as a DataFrame. Columns that can have nulls get pandas' nullable types, so handles stay exact."""
        pandas = need_pandas("to_pandas()")
        frame = pandas.DataFrame({cells.name: _pandas_column(pandas, cells) for cells in self._cells()}, copy=False)
        frame.attrs[ORIGIN] = None
        return frame

"""A pandas frame as an Arrow stream. pandas' own export needs pyarrow, and fails on columns that nobody asked for."""

import importlib
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from ._arrow import FORMATS, ORIGIN, add_buffer, new_array, new_capsule, packed_bits, text_buffers
from ._c import Array, CData
from ._native import ffi, lib
from .lists import offsets_for


def _add(parent: CData, name: str, code: str, missing: Array, *buffers: Array) -> CData:
    nulls = int(np.count_nonzero(missing))
    array = new_array(parent, code, name, len(missing), nulls)
    add_buffer(array, packed_bits(~missing) if nulls else None)
    for buffer in buffers:
        add_buffer(array, np.ascontiguousarray(buffer))
    return array


def _add_numbers(parent: CData, name: str, values: Array, missing: Array) -> CData:
    if values.dtype.kind == "b":
        return _add(parent, name, "b", missing, packed_bits(values))
    plain = values.dtype.str[1:] if values.dtype.str[1:] in FORMATS else "f8"
    return _add(parent, name, FORMATS[plain], missing, values.astype(plain, copy=False))


class _Writer:
    def __init__(self, *, keeps_nan: bool) -> None:
        self.pandas, self.keeps_nan = importlib.import_module("pandas"), keeps_nan

    def add(self, parent: CData, name: str, column: Any) -> None:
        dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
        if isinstance(column.dtype, self.pandas.CategoricalDtype):
            self._add_codes(parent, name, column.cat.codes.to_numpy(), column.cat.categories)
        elif isinstance(column.dtype, np.dtype) and dtype.kind in "biuf":
            values = column.to_numpy()
            gaps = dtype.kind == "f" and not self.keeps_nan
            _add_numbers(parent, name, values, np.isnan(values) if gaps else np.zeros(len(values), bool))
        elif isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            _add_numbers(parent, name, column.to_numpy(dtype, na_value=dtype.type(0)), column.isna().to_numpy())
        elif dtype.kind in "mM":
            new_array(parent, "tsn:", name, len(column))  # which is refused before any value is read
        else:
            self._add_objects(parent, name, column)

    def _add_codes(self, parent: CData, name: str, codes: Array, values: Any) -> None:
        """What is not a number is read from its text, as in a CSV."""
        array = _add_numbers(parent, name, codes, codes < 0)
        if values.dtype.kind in "biuf":
            self.add(array, "", self.pandas.Series(values))
        else:
            _add(array, "", "U", np.zeros(len(values), bool), *text_buffers(list(map(str, values.tolist()))))
        lib.tw_py_arrow_as_dictionary(array)

    def _add_objects(self, parent: CData, name: str, column: Any) -> None:
        missing = column.isna().to_numpy()
        if missing.all():
            new_array(parent, "n", name, len(column), len(column))
            return
        cells = [] if isinstance(column.dtype, self.pandas.StringDtype) else column[~missing].tolist()
        kinds = set(map(type, cells))
        if not kinds or not all(issubclass(kind, list | tuple | np.ndarray) for kind in kinds):
            plain = column if kinds <= {str} else column.astype(object).map(str, na_action="ignore")
            self._add_codes(parent, name, *self.pandas.factorize(plain))
            return
        lengths = np.zeros(len(column), np.int64)
        lengths[~missing] = list(map(len, cells))
        if kinds == {np.ndarray} and len({(cell.dtype, cell.ndim) for cell in cells}) == 1 and cells[0].ndim == 1:
            elements = self.pandas.Series(np.concatenate(cells))
        else:
            elements = self.pandas.Series(list(chain.from_iterable(cells)), dtype=object)
        self.add(_add(parent, name, "+L", missing, offsets_for(lengths)), "item", elements)


def columns_of(frame: Any) -> Iterator[tuple[Any, Any]]:
    """An index that has a name was a column once."""
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            yield name, frame.index.get_level_values(level).to_series()
    yield from frame.items()


def stream_of(frame: Any, is_read: Callable[[str], bool]) -> object:
    """A capsule. NaN is pandas' missing value, except in a frame that `to_pandas` made."""
    writer = _Writer(keeps_nan=ORIGIN in frame.attrs)
    batch = new_array(ffi.NULL, "+s", "", len(frame))
    try:
        add_buffer(batch, None)
        for name, column in columns_of(frame):
            if is_read(str(name)):
                writer.add(batch, str(name), column)
            else:
                new_array(batch, "n", str(name), len(frame), len(frame))
        return new_capsule(int(ffi.cast("uintptr_t", batch)), lib.TW_PY_STREAM)
    finally:
        lib.tw_py_arrow_release(batch)

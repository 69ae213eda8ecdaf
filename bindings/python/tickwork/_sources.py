"""Frames and Parquet files, and the choice of their columns, in the form that tw_read_csv takes."""

import ctypes
import importlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeAlias

from ._arrow import ORIGIN
from ._c import CData, text
from ._from_pandas import stream_of
from ._native import ffi, lib
from .errors import InvalidError, WrongTypeError

ColumnNames: TypeAlias = str | Iterable[str] | None

_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def listed(names: ColumnNames) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else [str(name) for name in names]


class Choice:
    """Which of a source's columns are read, and as what."""

    def __init__(
        self, columns: ColumnNames, ignore: ColumnNames, rename: Mapping[str, str] | None, *, existing: bool
    ) -> None:
        if isinstance(columns, Mapping) or not isinstance(rename, Mapping | None):
            raise WrongTypeError("columns is a list of names, and rename is a dict from a name to the table's")
        self.columns, self.ignore = None if columns is None else listed(columns), listed(ignore)
        self.rename, self.existing = {str(old): new for old, new in (rename or {}).items()}, bool(existing)
        self._texts: list[CData] = []

    def is_read(self, name: str) -> bool:
        return name not in self.ignore and (self.columns is None or name in self.columns or name in self.rename)

    def _c_list(self, names: Iterable[str]) -> CData:
        texts = [ffi.new("char[]", text(name)) for name in names]
        self._texts += texts
        return ffi.new("char *[]", [*texts, ffi.NULL])

    def members(self) -> dict[str, Any]:
        """Of a tw_csv. They need this object to stay."""
        return {
            "columns": ffi.NULL if self.columns is None else self._c_list(self.columns),
            "ignore": self._c_list(self.ignore),
            "rename": self._c_list(chain.from_iterable(self.rename.items())),
            "existing": self.existing,
        }


def _read_stream(capsule: object, out: CData) -> None:
    failure = lib.tw_py_read_stream(ffi.cast("void *", _pointer_in(capsule, b"arrow_array_stream")), out)
    if failure:
        raise InvalidError(f"the frame could not be read: {ffi.string(failure).decode(errors='backslashreplace')}")


def _advice_for(frame: object) -> str:
    if isinstance(frame, Mapping):
        return "; give a dict of arrays to spawn_many"
    if isinstance(frame, str | os.PathLike):
        return "; read the file first, as with pandas.read_parquet, or give a CSV to read_csv"
    makers = [name for name in ("collect", "to_table", "read", "df") if callable(getattr(type(frame), name, None))]
    return f"; call its {makers[0]}() first" if makers else ""


def _capsule_of(frame: Any, choice: Choice, world: object) -> object:
    if (pandas := sys.modules.get("pandas")) and isinstance(frame, pandas.DataFrame):
        if choice.existing and frame.attrs.get(ORIGIN) not in (None, world):
            raise InvalidError("this frame is from another world, so its handles would reach the wrong entities here")
        return stream_of(frame, choice.is_read)
    if not hasattr(type(frame), "__arrow_c_stream__"):
        raise WrongTypeError(
            "a frame must be of pandas, Polars, DuckDB or pyarrow, or have __arrow_c_stream__, "
            f"and {type(frame).__name__} does not{_advice_for(frame)}"
        )
    return frame.__arrow_c_stream__()


@contextmanager
def batches_of(frame: Any, choice: Choice, world: object) -> Iterator[CData]:
    """A tw_arrow. `world` is the identity of the one that it is for."""
    batches = ffi.new("tw_arrow *")
    try:
        capsule = _capsule_of(frame, choice, world)
        _read_stream(capsule, batches)
        yield batches[0]
    finally:
        lib.tw_py_free_batches(batches)


def read_parquet(path: bytes) -> Any:
    try:
        arrow, parquet = map(importlib.import_module, ("pyarrow", "pyarrow.parquet"))
    except ModuleNotFoundError:
        raise InvalidError("reading Parquet needs pyarrow: pip install pyarrow") from None
    # Opened here, so that no path is taken for a URL. If the file were Python's, one of Arrow's threads could still
    # be letting go of it as Python ends, which aborts the process.
    with arrow.OSFile(path) as file:
        return parquet.ParquetFile(file).read()


@ffi.def_extern()  # type: ignore[untyped-decorator]
def tw_py_read_parquet(path: CData, out: CData, error: CData, size: int) -> bool:
    try:
        _read_stream(read_parquet(ffi.string(path)).__arrow_c_stream__(), out)
    except BaseException as failure:  # noqa: BLE001 - C reports it
        message = os.strerror(failure.errno) if isinstance(failure, OSError) and failure.errno else str(failure)
        cut = (message or type(failure).__name__).encode(errors="backslashreplace")[: size - 1]
        ffi.memmove(error, cut + b"\0", len(cut) + 1)
        return False
    return True

"""A sweep's two tables. The command makes them as CSV, with a letter of record.h's `cell_type` for each column."""

import csv
import importlib
import io
from typing import Any, NamedTuple

from .._native import ffi, lib

_TEXT, _TEXT_OR_NONE = "t", "n"


def _unguarded(cell: str) -> str:
    """Without the ' that keeps a spreadsheet from running it."""
    if not cell.startswith("'"):
        return cell
    rest = cell[1:].encode()
    spelt = ffi.new("char[]", 2 * len(rest) + 4)
    lib.tw_format_csv_text(rest, spelt, len(spelt))
    return cell[1:] if ffi.string(spelt).count(b"'") > rest.count(b"'") else cell


class Table(NamedTuple):
    text: bytes
    types: str

    def _valid_text(self) -> bytes:
        """An error may quote any bytes."""
        return self.text if self.text.isascii() else self.text.decode(errors="backslashreplace").encode()

    def _columns(self, text: bytes) -> list[tuple[str, str]]:
        header = next(csv.reader(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")))
        return list(zip(map(_unguarded, header), self.types, strict=True))

    def to_pandas(self) -> Any:
        pandas, text = importlib.import_module("pandas"), self._valid_text()
        names, kinds = zip(*self._columns(text), strict=True)
        types = {"i": "Int64", "u": "UInt64", "b": "boolean", "f": "float64", _TEXT: str, _TEXT_OR_NONE: str}
        if b",," not in text:  # no cell is empty, and plain types are read several times as fast
            types |= {"i": "int64", "u": "uint64", "b": "bool"}
        frame = pandas.read_csv(
            io.BytesIO(text),
            header=0,
            names=range(len(kinds)),
            dtype={at: types[kind] for at, kind in enumerate(kinds) if kind in types},
            keep_default_na=False,
            na_values={
                at: ["", "nan", "-nan"] if kind in "f?" else [""] for at, kind in enumerate(kinds) if kind != _TEXT
            },
            float_precision="round_trip",
        )
        for at, kind in enumerate(kinds):
            column = frame[at]
            if kind in "iub" and not column.hasnans:
                frame[at] = column.astype(getattr(column.dtype, "numpy_dtype", column.dtype))
            elif kind in (_TEXT, _TEXT_OR_NONE) and b"'" in text:
                frame[at] = column.map(_unguarded, na_action="ignore").astype(column.dtype)
        frame.columns = list(names)
        return frame

    def to_parquet(self) -> bytes:
        arrow, reader, parquet = map(importlib.import_module, ("pyarrow", "pyarrow.csv", "pyarrow.parquet"))
        text = self._valid_text()
        names, kinds = zip(*self._columns(text), strict=True)
        types = {"i": "int64", "u": "uint64", "b": "bool", "f": "float64", _TEXT: "string", _TEXT_OR_NONE: "string"}
        places = [str(at) for at in range(len(kinds))]
        copy = arrow.BufferOutputStream()  # so that none of Arrow's threads holds Python's bytes as Python ends
        copy.write(text)
        table = reader.read_csv(
            arrow.BufferReader(copy.getvalue()),
            reader.ReadOptions(column_names=places, skip_rows_after_names=1, block_size=min(len(text) + 1, 1 << 30)),
            reader.ParseOptions(newlines_in_values=True),
            reader.ConvertOptions(
                column_types={at: types[kind] for at, kind in zip(places, kinds, strict=True) if kind in types},
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        columns = []
        for column, kind in zip(table.columns, kinds, strict=True):
            cells = column.fill_null("") if kind == _TEXT else column
            if kind in (_TEXT, _TEXT_OR_NONE) and b"'" in text:
                cells = arrow.array([cell and _unguarded(cell) for cell in cells.to_pylist()], "string")
            columns.append(cells)
        written = io.BytesIO()
        parquet.write_table(arrow.table(columns, names=list(names)), written, compression="zstd")
        return written.getvalue()

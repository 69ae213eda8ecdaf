"""Worlds and tables as text for a terminal and as HTML for a notebook. Only the rows that are shown are read."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from ._c import CData, string
from ._cells import Cells, Reader, format_value, headings, read_cells
from ._native import lib
from ._schema import POLICIES
from .errors import Error

ROWS_AT_EACH_END = 5
MAX_COLUMNS = 24
MAX_ELEMENTS = 4
MAX_TEXT = 40
GAP = "..."
POLICY_NAMES = {policy: name for name, policy in POLICIES.items()}


@dataclass
class Sheet:
    title: str
    lines: list[list[str]]  # the first is the header
    align: Callable[[str, int], str] = str.rjust

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.lines, strict=True)]
        return "\n".join([self.title, *("  ".join(map(self.align, line, widths)).rstrip() for line in self.lines)])

    def html(self) -> str:
        def row(tag: str, line: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in line) + "</tr>"

        head = "".join(row("th", line) for line in self.lines[:1])
        body = "".join(row("td", line) for line in self.lines[1:])
        # The classes keep a notebook from typesetting the text between two dollar signs.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(self.title)}</caption>'
            f"<thead>{head}</thead><tbody>{body}</tbody></table>"
        )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _listed(items: list[str], most: int) -> list[str]:
    return [*items[:most], GAP] if len(items) > most else items


def _cell(w: CData, cells: Cells, value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"[{', '.join(_listed([_cell(w, cells, each) for each in value[: MAX_ELEMENTS + 1]], MAX_ELEMENTS))}]"
    if cells.names:
        return cells.names[int(value)]
    if cells.type != lib.TW_SYMBOL:
        return format_value(w, cells.type, value)
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in value[:MAX_TEXT])
    return shown + GAP if len(value) > MAX_TEXT else shown


def table_sheet(w: CData, table: CData, rows: range, read: Reader) -> Sheet:
    info = lib.tw_table_about(w, table)
    title = f"{string(info.name)}: {POLICY_NAMES[info.policy]}, {_counted(len(rows), 'row')}"
    parts = [rows] if len(rows) <= 2 * ROWS_AT_EACH_END else [rows[:ROWS_AT_EACH_END], rows[-ROWS_AT_EACH_END:]]
    lines: list[list[str]] = []
    for part in parts:
        columns = read_cells(w, table, part, read)[: MAX_COLUMNS + 1]
        lines.append([GAP if lines else cells.name for cells in columns])
        lines += [
            [_cell(w, c, c.row(row)) if c.present is None or c.present[row] else "" for c in columns]
            for row in range(len(part))
        ]
    return Sheet(title, [_listed(line, MAX_COLUMNS) for line in lines])


def world_sheet(w: CData) -> Sheet:
    lines = [["table", "policy", "rows", "columns"]]
    while info := lib.tw_table_at(w, len(lines) - 1):
        columns = _listed(headings(w, info.table)[1:], MAX_COLUMNS)
        lines.append(
            [string(info.name), POLICY_NAMES[info.policy], f"{info.rows - info.first_row:,}", " ".join(columns)]
        )
    return Sheet(f"World at tick {lib.tw_tick(w):,}: {_counted(len(lines) - 1, 'table')}", lines, str.ljust)


class Shown:
    __slots__ = ()

    def _sheet(self) -> Sheet:
        raise NotImplementedError

    def _sheet_or_reason(self) -> Sheet:
        """Debuggers and tracebacks ask at any moment: inside a system, or after a close."""
        try:
            return self._sheet()
        except Error as error:
            return Sheet(f"<{type(self).__name__}: {error}>", [])

    def __repr__(self) -> str:
        return self._sheet_or_reason().text()

    def _repr_html_(self) -> str:
        return self._sheet_or_reason().html()

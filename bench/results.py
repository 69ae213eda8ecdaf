"""Turns measurements into a verdict for each row, and those into a table and JSON."""

import json
import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from measure import Outputs
from rows import COLUMN_OF, TICKWORK, Row, Run

PEER_COLUMNS = [name for name in dict.fromkeys(COLUMN_OF.values()) if name != COLUMN_OF[TICKWORK]]


@dataclass(frozen=True)
class Figure:
    run: Run
    median: float
    spread: float  # half the range, as a share of the median


@dataclass(frozen=True)
class Result:
    row: Row
    ours: Figure
    rival: Figure | None
    columns: dict[str, Figure | None]

    @property
    def rival_name(self) -> str | None:
        return (self.row.rival_name or COLUMN_OF[self.rival.run.program]) if self.rival else None

    @property
    def limit(self) -> float | None:
        target = self.row.target
        if target and target.factor and self.rival:
            return target.factor * self.rival.median
        return target.most if target else None

    @property
    def verdict(self) -> str:
        if self.limit is None:
            return "no peer" if self.row.target else ""
        return "met" if self.ours.median <= self.limit else "MISSED"

    @property
    def lead(self) -> float | None:
        """How many times better than the rival; below 1, Tickwork loses."""
        return self.rival.median / self.ours.median if self.rival and self.rival.median and self.ours.median else None


def figure_of(run: Run, member: str, outputs: Outputs) -> Figure:
    values = [output.numbers[member] for output in outputs[run]]
    median = statistics.median(values)
    return Figure(run, median, (max(values) - min(values)) / 2 / median if median else 0)


def best_of(runs: Iterable[Run], member: str, outputs: Outputs) -> Figure | None:
    figures = (figure_of(run, member, outputs) for run in runs if run in outputs)
    return min(figures, key=lambda figure: figure.median, default=None)


def judge(row: Row, outputs: Outputs) -> Result:
    columns = {
        name: best_of((run for run in row.runs if COLUMN_OF[run.program] == name), row.rival_member, outputs)
        for name in PEER_COLUMNS
    }
    rival = best_of(row.rivals, row.rival_member, outputs)
    return Result(row, figure_of(row.ours, row.member, outputs), rival, columns)


def as_json(results: Sequence[Result]) -> str:
    records = [
        {
            "workload": result.row.name,
            "tickwork": result.ours.median,
            "best_peer": result.rival.median if result.rival else None,
            "peer_name": result.rival_name,
            "limit": result.limit,
        }
        for result in results
    ]
    return json.dumps(records, indent=1) + "\n"


def number(value: float | None) -> str:
    """Three digits, or a whole number."""
    if value is None:
        return ""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value))) if value > 0 else 0}f}"


def cell(figure: Figure | None, with_idiom: bool = True) -> str:
    if not figure:
        return ""
    idiom = figure.run.workload.partition(":")[2] if with_idiom else ""
    spread = f" ±{figure.spread:.0%}" if figure.spread else ""
    return f"{number(figure.median)}{spread} {idiom}".rstrip()


def as_table(results: Sequence[Result]) -> str:
    """Markdown, padded so that it also reads in a terminal."""
    lines = [["workload", "unit", "Tickwork", "yardstick", *PEER_COLUMNS, "lead", "target", "limit", ""]]
    lines += [
        [
            result.row.name,
            result.row.unit,
            cell(result.ours, with_idiom=False),
            cell(result.rival, with_idiom=False) if result.row.rival_name else "",
            *(cell(figure) for figure in result.columns.values()),
            f"{result.lead:.2f}x" if result.lead else "",
            result.row.target.text if result.row.target else "",
            number(result.limit),
            result.verdict,
        ]
        for result in results
    ]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)

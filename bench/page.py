"""Puts the table and the chart into the manual's page."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from chart import as_svg
from measure import BenchError
from results import Result, as_table

BEGIN, END = "<!-- figures: begin -->\n", "<!-- figures: end -->\n"


def around_figures(page: Path) -> tuple[str, str]:
    before, begin, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise BenchError(f"{page} has no place for the figures; add the lines {BEGIN.strip()} and {END.strip()}")
    return before + begin, end + after


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.+)$", info.read_text(), re.MULTILINE) if info.exists() else None
    return f"{os.cpu_count()} processors ({model[1] if model else platform.machine()}) under {platform.system()}"


def write_page(page: Path, results: Sequence[Result], versions: str) -> None:
    before, after = around_figures(page)
    chart = page.with_suffix(".svg")
    chart.write_text(as_svg(results), encoding="utf-8")
    figures = f"Measured on {machine()}, with {versions}.\n\n![The lead in each row]({chart.name})\n\n"
    page.write_text(f"{before}\n{figures}{as_table(results)}\n{after}", encoding="utf-8")

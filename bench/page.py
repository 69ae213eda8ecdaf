"""Writes results as Markdown: a summary, the full table, and both into the manual's page with the chart."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from chart import as_svg
from measure import BenchError
from results import MET, MISSED, NO_PEER, UNDECIDED, Result
from rows import ROWS

BEGIN, END = "<!-- figures: begin -->\n", "<!-- figures: end -->\n"
HEADLINES = {row.name: row.headline for row in ROWS if row.headline}
PREFIXES = {"ns": ("ns", "µs", "ms", "s"), "ms": ("ms", "s"), "bytes": ("bytes", "kB", "MB", "GB")}


def number(value: float) -> str:
    """Three digits, or a whole number; never more than three decimals."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(max(value, 0.1)))) if value > 0 else 0}f}"


def scaled_unit(result: Result) -> tuple[int, str]:
    """What to divide a row's figures by so that they are short, and their unit then."""
    base, space, rest = result.unit.partition(" ")
    units = PREFIXES.get(base, (base,))
    power = sum(result.tickwork >= 10 * 1000**n for n in range(1, len(units)))
    return 1000**power, units[power] + space + rest


def lead_of(result: Result) -> str:
    if result.lead is None:
        return ""
    if result.lead_low is None or result.lead_high is None:
        return f"{number(result.lead)}x"
    return f"{number(result.lead)}x ({number(result.lead_low)} to {number(result.lead_high)})"


def target_of(result: Result) -> str:
    return f"{result.target}: {result.verdict}" if result.target else ""


def markdown(lines: list[list[str]]) -> str:
    """Padded, so that it also reads in a terminal."""
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    ruled = [lines[0], ["-" * width for width in widths], *lines[1:]]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in ruled)


def full_table(results: Sequence[Result]) -> str:
    lines = [["row", "Tickwork", "rival", "lead", "target", "others"]]
    for result in results:
        scale, unit = scaled_unit(result)
        name = (result.peer_name or "").removeprefix("Tickwork, ")
        rival = "" if result.best_peer is None else f"{number(result.best_peer / scale)} {name}"
        others = ", ".join(f"{number(value / scale)} {peer}" for peer, value in result.peers.items() if peer != name)
        ours = f"{number(result.tickwork / scale)} {unit}"
        lines.append([result.workload, ours, rival, lead_of(result), target_of(result), others])
    return markdown(lines)


def headline_table(results: Sequence[Result]) -> str:
    lines = [["work", "row", "against", "lead (95% interval)", "target"]]
    lines += [
        [HEADLINES[result.workload], result.workload, result.peer_name or "", lead_of(result), target_of(result)]
        for result in results
        if result.workload in HEADLINES
    ]
    return markdown(lines)


def bullet(title: str, items: Iterable[str]) -> str:
    text = f"- **{title}:** {', '.join(items) or 'none'}."
    return textwrap.fill(text, 120, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False) + "\n"


def losses(results: Sequence[Result]) -> str:
    """Every row in which a peer has the better figure, and every target that is not met."""

    def named(verdict: str) -> list[str]:
        return [f"`{result.workload}`" for result in results if result.verdict == verdict]

    clear: list[str] = []
    unclear: list[str] = []
    beside: list[str] = []
    for result in results:
        if result.against_peer and result.lead and result.lead < 1:
            item = f"`{result.workload}` ({result.lead:.2f}x of {result.peer_name})"
            (clear if result.lead_high and result.lead_high < 1 else unclear).append(item)
            continue
        rival = result.peer_name if result.lead else None
        if ahead := [peer for peer, value in result.peers.items() if value < result.tickwork and peer != rival]:
            beside.append(f"`{result.workload}` ({ahead[0]})")
    targets = sum(result.target is not None for result in results)
    text = bullet("We lose", clear) + bullet("Behind, but within the noise", unclear)
    text += bullet("Behind a program that does not set the row's target", beside)
    text += bullet(f"Of {targets} targets, {len(named(MET))} met. Missed", named(MISSED))
    text += bullet("Undecided", named(UNDECIDED))
    return text + (bullet("Not judged, for want of the peer", named(NO_PEER)) if named(NO_PEER) else "")


def around_figures(page: Path) -> tuple[str, str]:
    before, begin, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise BenchError(f"{page} has no place for the figures; add the lines {BEGIN.strip()} and {END.strip()}")
    return before + begin, end + after


def write_page(page: Path, results: Sequence[Result], setting: str) -> None:
    before, after = around_figures(page)
    chart = page.with_suffix(".svg")
    chart.write_text(as_svg(results), encoding="utf-8")
    parts = [
        headline_table(results),
        losses(results),
        "## Every row\n",
        f"Measured on {setting}.\nLower figures are better. [A chart]({chart.name}) shows each lead over a peer.\n",
        full_table(results),
    ]
    page.write_text("\n".join([before, *parts, after]), encoding="utf-8")

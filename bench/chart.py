"""Draws each lead over a peer as a bar with its interval, on a logarithmic scale."""

import math
from collections.abc import Sequence
from html import escape

from results import MET, MISSED, UNDECIDED, Result

WIDTH, TOP, ROW_HEIGHT = 860, 74, 20
LEFT, RIGHT = 190, 620  # of the bars
LEAST, MOST = -3, 4  # the ends of the scale, as powers of two
COLOURS = {MET: "#2a7ab0", MISSED: "#d9731a", UNDECIDED: "#b79fd4"}
NO_TARGET = "#9aa0a6"


def x_of(lead: float) -> float:
    power = min(max(math.log2(lead), LEAST), MOST)
    return LEFT + (RIGHT - LEFT) * (power - LEAST) / (MOST - LEAST)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def bar(result: Result, lead: float, y: int) -> list[str]:
    start, end = sorted((x_of(1), x_of(lead)))
    shapes = [
        text(LEFT - 10, y + 14, result.workload, "end"),
        box(start, y + 4, end - start, 12, COLOURS.get(result.verdict or "", NO_TARGET)),
        text(RIGHT + 54, y + 14, f"{lead:.2f}x", "end"),
        text(RIGHT + 62, y + 14, result.peer_name or ""),
    ]
    if result.lead_low and result.lead_high:
        low, high = x_of(result.lead_low), x_of(result.lead_high)
        shapes.append(box(low, y + 9, high - low, 2, "#444"))
    if result.best_peer and result.limit:
        shapes.append(box(x_of(result.best_peer / result.limit) - 1, y + 1, 2, 18, "black"))
    return shapes


def as_svg(results: Sequence[Result]) -> str:
    leads = [(result, result.lead) for result in results if result.lead and result.against_peer]
    bottom = TOP + ROW_HEIGHT * len(leads)
    shapes = [
        box(0, 0, WIDTH, bottom + 10, "white"),
        text(
            10, 20, "Tickwork's lead over the peer named on the right, and its interval. A bar to the left is a loss."
        ),
        text(10, 38, "Blue met its target, the black mark; orange missed it; violet is undecided; grey has none."),
    ]
    for power in range(LEAST, MOST + 1):
        x, label = x_of(2.0**power), f"{2**power}x" if power >= 0 else f"1/{2**-power}"
        shapes += [box(x - 0.5, TOP, 1, bottom - TOP, "#ddd" if power else "#555"), text(x, TOP - 8, label, "middle")]
    for index, (result, lead) in enumerate(leads):
        shapes += bar(result, lead, TOP + ROW_HEIGHT * index)
    size = f'width="{WIDTH}" height="{bottom + 10}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *shapes, "</svg>\n"])

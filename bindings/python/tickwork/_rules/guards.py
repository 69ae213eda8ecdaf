"""Finds the test with which a rule leaves most rows alone, as `if person.ill.stage == "I":` around all of it does.

The test is made for a whole batch first, in vector instructions. The rows that pass are then known ahead, so what they
will look up can be fetched while the earlier ones run.
"""

import re
from dataclasses import replace
from typing import NamedTuple

from .branchless import is_cheap
from .listing import Line
from .values import negated

_OWN_FIELD = re.compile(r"\bload_\w+\(_need\d+, _row\)")


class Guard(NamedTuple):
    lines: list[Line]  # which work out the condition
    condition: str


def _only_looks(line: Line) -> bool:
    """At the row's own fields, which no other row's turn can change."""
    text = line.text if line.body is None else line.text.replace("if ", "_ = ", 1)
    inner = [*(line.body or []), *line.otherwise]
    return is_cheap(replace(line, text=_OWN_FIELD.sub("0", text), body=None)) and all(map(_only_looks, inner))


def guard_of(turn: list[Line]) -> Guard | None:
    """A row that fails it has a turn with no effect."""
    can_return = len(turn) == 1 and turn[0].text == "while True"
    lines = (turn[0].body or []) if can_return else turn
    at = next((at for at, line in enumerate(lines) if not _only_looks(line)), None)
    if at is None or not lines[at].text.startswith("if ") or lines[at].otherwise:
        return None
    test = lines[at]
    condition = test.text.removeprefix("if ")
    if not _only_looks(replace(test, body=[])):
        return None
    if can_return and [line.text for line in test.body or []] == ["break"]:
        return Guard(lines[:at], negated(condition))
    rest = [line.text for line in lines[at + 1 :]]
    return Guard(lines[:at], condition) if rest == (["break"] if can_return else []) else None

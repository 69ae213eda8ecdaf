"""Turns the short branches of a straight rule into selects: both ways are worked out, and one result is kept.

Agents in every state lie side by side, so a branch on a state is often mispredicted. LLVM does not count that cost, and
without AVX-512 it would keep the branches and leave the loop scalar.
"""

import re
from collections.abc import Iterator

from .listing import Line, Listing

MOST_STEPS = 100  # of an `if` with all that it holds; past this, skipping is likely to save more than it costs

_ASSIGNMENT = re.compile(r"(\w+) = (.*)")
# These cannot trap or loop on any input, and touch no memory.
_CHEAP_CALLS = {
    *("add", "subtract", "multiply", "high_bits", "select", "to_float", "narrowed", "divide", "magnitude"),
    *("with_sign", "rounded_down", "rounded_to_even", "square_root", "random_bits", "bits_below", "unit_interval"),
}
_BRANCHES_OR_DIVIDES = re.compile(r"\b(and|or|if)\b|(//|%) (?![1-9]\d*\b)")


def is_cheap(line: Line) -> bool:
    assignment = _ASSIGNMENT.fullmatch(line.text)
    if line.body is not None or not assignment or _BRANCHES_OR_DIVIDES.search(assignment[2]):
        return False
    return _CHEAP_CALLS.issuperset(re.findall(r"(\w+)\(", assignment[2]))


def _all(lines: list[Line]) -> Iterator[Line]:
    for line in lines:
        yield line
        yield from _all([*(line.body or []), *line.otherwise])


def _targets(lines: list[Line]) -> set[str]:
    return {found[1] for line in _all(lines) if (found := _ASSIGNMENT.fullmatch(line.text))}


def _selected(t: Listing, branch: Line, yes: list[Line], no: list[Line], known: set[str]) -> list[Line]:
    """A variable that only one way gives its first value keeps that, since nothing reads it after the other."""
    condition = t.name()
    changed = sorted(known & _targets(yes + no) | _targets(yes) & _targets(no))
    before = {name: t.name() for name in changed if name in known}
    if_so = {name: t.name() for name in changed}

    def lines(*texts: str) -> list[Line]:
        return [Line(text, branch.number) for text in texts]

    return [
        *lines(f"{condition} = {branch.text.removeprefix('if ')}"),
        *lines(*(f"{old} = {name}" for name, old in before.items())),
        *yes,
        *lines(*(f"{new} = {name}" for name, new in if_so.items())),
        *lines(*(f"{name} = {old}" for name, old in before.items())),
        *no,
        *lines(*(f"{name} = select({condition}, {new}, {name})" for name, new in if_so.items())),
    ]


def without_branches(t: Listing, lines: list[Line], known: set[str]) -> list[Line]:
    """`known` has the variables that may have a value before the lines, and gains those that they give one."""
    result: list[Line] = []
    for line in lines:
        if line.body is None or not line.text.startswith("if "):
            made = [line]
        else:
            yes, no = (without_branches(t, way, set(known)) for way in (line.body, line.otherwise))
            if len([*_all([line])]) <= MOST_STEPS and all(map(is_cheap, yes + no)):
                made = _selected(t, line, yes, no, known)
            else:
                made = [Line(line.text, line.number, yes, no)]
        known.update(_targets(made))
        result += made
    return result

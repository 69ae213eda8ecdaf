"""Decides what runs when: the first rounds of every row, and then more for those that are undecided."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from measure import Output
from results import Round, rounds_to_decide, rounds_with, runs_to_decide
from rows import FIRST_ROUNDS, Row, Run

SLOW_SECONDS = 0.5  # a run that takes longer is not repeated just to be shown


@dataclass
class Group:
    """Rows that share runs. They are measured together, so that a shared run takes place once in a round."""

    rows: list[Row]
    rounds: list[Round] = field(default_factory=list)
    seconds: float = 0
    cost: dict[Run, float] = field(default_factory=dict)  # the seconds that each took last

    def first_runs(self) -> list[Run]:
        done = len(self.rounds)
        due = [row for row in self.rows if done < row.rounds]
        shown = [run for row in due for run in row.beside if self.cost.get(run, 0) <= SLOW_SECONDS]
        return [*(run for row in due for run in (row.ours, *row.rivals)), *(shown if done < FIRST_ROUNDS else ())]

    def seconds_to_decide(self, row: Row, most_rounds: int) -> float | None:
        """An estimate. None if the row gets no more rounds."""
        more = rounds_to_decide(row, self.rounds, most_rounds)
        return more * sum(self.cost[run] for run in set(runs_to_decide(row, self.rounds))) if more else None


def groups_of(rows: Sequence[Row]) -> list[Group]:
    groups: list[Group] = []
    for row in rows:
        sharing = [group for group in groups if any(set(row.runs) & set(other.runs) for other in group.rows)]
        groups = [group for group in groups if group not in sharing]
        groups.append(Group([*(other for group in sharing for other in group.rows), row]))
    return groups


def play(
    rows: Sequence[Row],
    measure: Callable[[Run], Output],
    most_rounds: int,
    seconds: float,
    clock: Callable[[], float] = time.monotonic,
) -> Iterator[Group]:
    """Yields a group when it has had its first rounds, and after each further set. None starts after `seconds`."""
    deadline, shuffler = clock() + seconds, random.Random(1)

    def add_round(group: Group, runs: Iterable[Run]) -> None:
        order, outputs = list(dict.fromkeys(runs)), {}
        shuffler.shuffle(order)
        for run in order:
            start = clock()
            outputs[run] = measure(run)
            group.cost[run] = clock() - start
            group.seconds += group.cost[run]
        group.rounds.append(outputs)

    groups = groups_of(rows)
    for group in groups:
        while runs := group.first_runs():
            add_round(group, runs)
        yield group

    # The row that looks quickest to decide goes next. What it has had counts against it, so that one which keeps
    # looking close cannot use up the time. Its runs go by themselves, since the nearer they are the more noise cancels.
    group_of = {row: group for group in groups for row in group.rows}
    needs = {row: group.seconds_to_decide(row, most_rounds) for row, group in group_of.items()}
    had = dict.fromkeys(needs, 0.0)
    while clock() < deadline and (bids := {row: need + had[row] for row, need in needs.items() if need is not None}):
        row = min(bids, key=bids.__getitem__)
        group, start = group_of[row], clock()
        runs = runs_to_decide(row, group.rounds)
        count = rounds_with(runs, group.rounds)
        # Each look at the verdict is a chance to be fooled, so they grow rarer.
        for _ in range(min(max(count // 4, 1), most_rounds - count)):
            if clock() < deadline:
                add_round(group, runs)
        had[row] += clock() - start
        needs |= {each: group.seconds_to_decide(each, most_rounds) for each in group.rows}
        yield group

"""Decides what runs when: the first rounds of every row, and then more for those that are undecided."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from measure import Output
from results import Round, runs_to_decide
from rows import FIRST_ROUNDS, Row, Run


@dataclass
class Group:
    """Rows that share runs. They are measured together, so that a shared run takes place once in a round."""

    rows: list[Row]
    rounds: list[Round] = field(default_factory=list)
    seconds: float = 0

    def first_runs(self) -> list[Run]:
        """What is only shown beside a row never gets more than the usual rounds."""
        done = len(self.rounds)
        due = [row for row in self.rows if done < row.rounds]
        return [run for row in due for run in (row.runs if done < FIRST_ROUNDS else (row.ours, *row.rivals))]

    def further_runs(self) -> list[Run]:
        return [run for row in self.rows for run in runs_to_decide(row, self.rounds)]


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
    """Yields a group when it has had its first rounds, and after each further one. None starts after `seconds`."""
    deadline, shuffler = clock() + seconds, random.Random(1)

    def add_round(group: Group, runs: Iterable[Run]) -> float:
        order, start = list(dict.fromkeys(runs)), clock()
        shuffler.shuffle(order)
        group.rounds.append({run: measure(run) for run in order})
        taken = clock() - start
        group.seconds += taken
        return taken

    groups = groups_of(rows)
    for group in groups:
        while runs := group.first_runs():
            add_round(group, runs)
        yield group

    # The time that is left is shared evenly, so that a slow row cannot use up what would decide ten quick ones.
    further_seconds = dict.fromkeys(range(len(groups)), 0.0)
    while further_seconds and clock() < deadline:
        index = min(further_seconds, key=further_seconds.__getitem__)
        group = groups[index]
        if len(group.rounds) < most_rounds and (runs := group.further_runs()):
            further_seconds[index] += add_round(group, runs)
            yield group
        else:
            del further_seconds[index]

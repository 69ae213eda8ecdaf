"""The contestant that is written for Numba by hand: the epidemic of models/python/seir.py, on one thread."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from python_data import SEED, Array
from python_epidemic import (
    ANYWHERE,
    AT_HOME,
    BY_CONTACT,
    EXPOSED,
    HOUSEHOLD,
    INFECTIOUS,
    ONSET,
    RECOVERY,
    SUSCEPTIBLE,
    mean_day,
    new_people,
)
from python_harness import Report, run_contestant

Function = TypeVar("Function", bound=Callable[..., Any])
NO_STRANGER = math.exp(-ANYWHERE)


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


@compiled
def draw(state: np.uint64) -> tuple[np.uint64, float]:
    """The next state of SplitMix64, which is faster than Numba's own generator, and a number in [0, 1)."""
    state += np.uint64(0x9E3779B97F4A7C15)
    z = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state, float(np.int64(z >> np.uint64(11))) * 2.0**-53


@compiled
def spread(
    state: np.uint64, infectious: Array, starts: Array, contacts: Array, reached: Array
) -> tuple[np.uint64, int]:
    """Lists whom they expose, without a branch on a draw. Loads that miss the cache have loops of their own."""
    first, end, found = starts[infectious], starts[1:][infectious], 0
    for i in range(len(infectious)):
        for edge in range(first[i], end[i]):
            state, chance = draw(state)
            reached[found] = edge
            found += chance < BY_CONTACT
    for i in range(found):
        reached[i] = contacts[reached[i]]
    for person in infectious:
        for place in range(HOUSEHOLD):
            state, chance = draw(state)
            reached[found] = person // HOUSEHOLD * HOUSEHOLD + place
            found += chance < AT_HOME
        state, product = draw(state)
        while product > NO_STRANGER:
            state, chance = draw(state)
            reached[found] = int(chance * (len(starts) - 1))
            found += 1
            state, chance = draw(state)
            product *= chance
    return state, found


@compiled
def run(stage: Array, starts: Array, contacts: Array, days: int) -> None:
    """Keeps lists of the exposed and the infectious, so that a day visits nobody else."""
    exposed, infectious = np.empty(len(stage) + 1, np.int32), np.empty(len(stage) + 1, np.int32)
    reached = np.empty(len(contacts) + 2 * HOUSEHOLD * len(stage), np.int32)
    cases = np.flatnonzero(stage == INFECTIOUS)
    infectious[: len(cases)] = cases
    state, exposed_count, infectious_count = np.uint64(SEED), 0, len(cases)
    for _ in range(days):
        state, found = spread(state, infectious[:infectious_count], starts, contacts, reached)
        yesterday, infectious_count = infectious[:infectious_count], 0
        for person in yesterday:
            state, chance = draw(state)
            stage[person] = INFECTIOUS + (chance < RECOVERY)
            infectious[infectious_count] = person
            infectious_count += chance >= RECOVERY
        yesterday, exposed_count = exposed[:exposed_count], 0
        for person in yesterday:
            state, chance = draw(state)
            stage[person] = EXPOSED + (chance < ONSET)
            infectious[infectious_count] = exposed[exposed_count] = person
            infectious_count += chance < ONSET
            exposed_count += chance >= ONSET
        for person in reached[:found]:
            exposed[exposed_count] = person
            exposed_count += stage[person] == SUSCEPTIBLE
            stage[person] = max(stage[person], EXPOSED)


def seir(count: int, days: int) -> Report:
    people = new_people(count)
    run(people.stage, people.starts, people.contacts, 0)  # compiles it
    ms = mean_day(lambda: run(people.stage, people.starts, people.contacts, days), 1) / days
    return {"figure": ms, "infected": int(np.count_nonzero(people.stage != SUSCEPTIBLE))}


if __name__ == "__main__":
    run_contestant({"abm-seir": seir})

"""The epidemic of models/python/seir.py without Tickwork: its settings and its people, and its day in bare NumPy."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from python_data import SEED, Array
from python_harness import Report

SUSCEPTIBLE, EXPOSED, INFECTIOUS, RECOVERED = range(4)
HOUSEHOLD, CONTACTS = 4, 8
BY_CONTACT, AT_HOME, ANYWHERE = 0.04, 0.1, 0.05
ONSET, RECOVERY = 0.25, 0.2

Successes = Callable[[np.random.Generator, int, float], Array]  # which of so many trials succeed, in rising order


@dataclass(frozen=True)
class People:
    stage: Array
    starts: Array  # the contacts of person i are contacts[starts[i]:starts[i + 1]]
    contacts: Array


def first_cases(people: int) -> int:
    """Enough that a small epidemic is not left to chance."""
    return min(1000, people // 10)


def new_people(count: int) -> People:
    if count % HOUSEHOLD:
        raise SystemExit(f"{count} people do not fill households of {HOUSEHOLD}")
    random = np.random.default_rng(SEED)
    ends = random.integers(count, size=(2, count * CONTACTS // 2))
    edges = np.sort((ends << 32 | ends[::-1]).ravel())
    starts = np.concatenate(([0], np.bincount(ends.ravel(), minlength=count).cumsum()))
    stage = np.full(count, SUSCEPTIBLE, np.uint8)
    stage[random.choice(count, first_cases(count), replace=False)] = INFECTIOUS
    return People(stage, starts.astype(np.int32), edges.astype(np.int32))


def mean_day(step: Callable[[], object], days: int) -> float:
    """In milliseconds."""
    start = time.perf_counter()
    for _ in range(days):
        step()
    return 1000 * (time.perf_counter() - start) / days


def by_draws(random: np.random.Generator, trials: int, chance: float) -> Array:
    """A draw for each trial, as the model is stated."""
    return np.flatnonzero(random.random(trials, np.float32) < chance)


def by_gaps(random: np.random.Generator, trials: int, chance: float) -> Array:
    """A draw for each success: the gaps between them are geometric. Eight standard deviations more are drawn."""
    expected = trials * chance
    gaps = random.standard_exponential(int(expected + 8 * expected**0.5) + 16) / -np.log1p(-chance)
    places: Array = (gaps.astype(np.int64) + 1).cumsum() - 1
    return places[: places.searchsorted(trials)]


def numpy_seir(count: int, days: int, successes: Successes) -> Report:
    """Pushes from the infectious, and looks up only the contacts that are exposed."""
    people, random = new_people(count), np.random.default_rng(SEED + 1)
    stage, degrees = people.stage, np.diff(people.starts).astype(np.uint8)

    def day() -> None:
        exposed, infectious = np.flatnonzero(stage == EXPOSED), np.flatnonzero(stage == INFECTIOUS)
        ends = degrees.take(infectious).cumsum(dtype=np.int64)
        met = successes(random, int(ends[-1]) if len(ends) else 0, BY_CONTACT)
        by = ends.searchsorted(met, side="right")
        contacts = people.contacts.take(people.starts.take(infectious.take(by) + 1) + (met - ends.take(by)))
        # One's own place in the household is tried too, which is harmless: one is not susceptible.
        met = successes(random, HOUSEHOLD * len(infectious), AT_HOME)
        housemates = infectious.take(met // HOUSEHOLD) // HOUSEHOLD * HOUSEHOLD + met % HOUSEHOLD
        strangers = random.integers(count, size=random.poisson(ANYWHERE * len(infectious)))
        reached = np.concatenate((contacts, housemates, strangers))
        stage[reached[stage.take(reached) == SUSCEPTIBLE]] = EXPOSED
        stage[exposed.take(successes(random, len(exposed), ONSET))] = INFECTIOUS
        stage[infectious.take(successes(random, len(infectious), RECOVERY))] = RECOVERED

    return {"figure": mean_day(day, days), "infected": int(np.count_nonzero(stage))}

"""The sizes of the ABM framework comparison's three models, and the statistics by which contestants are compared.

A size fixes the rates and the density, so a run with more agents than the size has is on a larger area.
"""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np
from python_data import Array
from python_harness import Report, Workload

Settings = dict[str, Any]  # those of models/python, by their dotted keys
Statistics = dict[str, float]
Model = TypeVar("Model")
WATCHED_BIRDS = 2000


def side_for(agents: int, usual_agents: int, usual_side: int) -> int:
    return round(usual_side * math.sqrt(agents / usual_agents))


def wolf_sheep_settings(agents: int, large: bool) -> Settings:
    wolves = agents // 3 if large else agents * 2 // 5
    return {
        "side": side_for(agents, 1500, 100) if large else side_for(agents, 100, 25),
        "regrowth": 10 if large else 20,
        "sheep.count": agents - wolves,
        "sheep.fertility": 0.4 if large else 0.2,
        "wolves.count": wolves,
        "wolves.fertility": 0.2 if large else 0.1,
    }


def flocking_settings(agents: int, large: bool) -> Settings:
    side = side_for(agents, 400, 150) if large else side_for(agents, 200, 100)
    return {"birds": agents, "side": float(side), "sight": 15.0 if large else 5.0}


def schelling_settings(agents: int, large: bool) -> Settings:
    side = side_for(agents, 8000, 100) if large else side_for(agents, 1000, 40)
    return {"agents": agents, "side": side, "radius": 2 if large else 1, "wanted": 8 if large else 3}


SETTINGS = {"wolf-sheep": wolf_sheep_settings, "flocking": flocking_settings, "schelling": schelling_settings}


def flock_statistics(positions: Array, headings: Array, settings: Settings) -> Statistics:
    """How many birds one sees, and the share of those that fly within a right angle of its own heading."""
    watched, seen, alike = min(len(positions), WATCHED_BIRDS), 0, 0
    x, y = np.ascontiguousarray(positions.T)
    side, sight = settings["side"], settings["sight"]
    for bird in range(watched):
        dx, dy = np.abs(x - x[bird]), np.abs(y - y[bird])
        near = np.minimum(dx, side - dx) ** 2 + np.minimum(dy, side - dy) ** 2 <= sight**2
        near[bird] = False
        seen += int(np.count_nonzero(near))
        alike += int(np.count_nonzero(headings[near] @ headings[bird] > 0))
    return {"neighbours": seen / watched, "aligned": alike / max(seen, 1)}


def town_statistics(x: Array, y: Array, groups: Array, settings: Settings) -> Statistics:
    """Of the pairs of agents that live side by side in a row, the share that are of one group."""
    town = np.full((settings["side"],) * 2, -1)
    town[y, x] = groups
    left, right = town[:, :-1], town[:, 1:]
    return {"alike": float(np.mean((left == right)[(left >= 0) & (right >= 0)]))}


def median_run(
    run: Callable[[Settings, int], Model],
    describe: Callable[[Model, Settings], Statistics],
    given: Settings,
    seeds: int,
) -> Report:
    """The median milliseconds of a run, and the means of the statistics at its end."""
    times, found = [], []
    for seed in range(1, seeds + 1):
        start = time.perf_counter()
        model = run(given, seed)
        times.append(1000 * (time.perf_counter() - start))
        found.append(describe(model, given))
        del model  # or the next run would be timed while it frees this one
    means = {name: statistics.fmean(each[name] for each in found) for name in found[0]}
    return {"figure": statistics.median_high(times), **means}


def at_both_sizes(models: Mapping[str, Callable[[Settings, int], Report]]) -> dict[str, Workload]:
    """The workloads of a contestant that measures each model, given its settings and the number of seeds."""

    def workload(name: str, large: bool, agents: int, seeds: int) -> Report:
        return models[name](SETTINGS[name](agents, large), seeds)

    sizes = ("small", "large")
    return {f"abm-{name}-{size}": partial(workload, name, size == "large") for name in models for size in sizes}

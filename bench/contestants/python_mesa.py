"""The Mesa contestant: the model files of the ABM framework comparison.

The environment's ABM_COMPARISON names the checkout.
"""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from python_classic import Settings, Statistics, at_both_sizes, flock_statistics, median_run, town_statistics
from python_harness import Report, run_contestant


def model_class(folder: str, name: str) -> Any:
    sys.path.insert(0, str(Path(os.environ["ABM_COMPARISON"], folder, "Mesa")))
    return getattr(importlib.import_module(folder), name)


def stepped(model: Any, steps: int) -> Any:
    for _ in range(steps):
        model.step()
    return model


def wolf_sheep(settings: Settings, seeds: int) -> Report:
    meadow = model_class("WolfSheep", "WolfSheep")
    keys = ("side", "side", "sheep.count", "wolves.count", "sheep.fertility", "wolves.fertility", "regrowth")

    def run(given: Settings, seed: int) -> Any:
        model = meadow(seed, *(given[key] for key in keys))
        model.simulator.run_for(100)  # the comparison's script calls `step`, under which no grass grows and all starve
        return model

    def describe(model: Any, given: Settings) -> Statistics:
        return {"animals": len(model.agents) - given["side"] ** 2}  # the rest are grass

    return median_run(run, describe, settings, seeds)


def flocking(settings: Settings, seeds: int) -> Report:
    flock = model_class("Flocking", "BoidFlockers")

    def run(given: Settings, seed: int) -> Any:
        return stepped(flock(seed, given["birds"], given["side"], given["side"], given["sight"]), 100)

    def describe(model: Any, given: Settings) -> Statistics:
        positions, headings = np.array([(bird.position, bird.direction) for bird in model.agents]).swapaxes(0, 1)
        return flock_statistics(positions, headings, given)

    return median_run(run, describe, settings, seeds)


def schelling(settings: Settings, seeds: int) -> Report:
    town = model_class("Schelling", "SchellingModel")

    def run(given: Settings, seed: int) -> Any:
        side = given["side"]
        return stepped(town(seed, side, side, given["wanted"], given["radius"], given["agents"] / side**2), 20)

    def describe(model: Any, given: Settings) -> Statistics:
        x, y, groups = np.array([(*agent.cell.coordinate, agent.type) for agent in model.agents]).T
        return town_statistics(x, y, groups, given)

    return median_run(run, describe, settings, seeds)


if __name__ == "__main__":
    run_contestant(at_both_sizes({"wolf-sheep": wolf_sheep, "flocking": flocking, "schelling": schelling}))

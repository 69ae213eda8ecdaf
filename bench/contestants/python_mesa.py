"""The Mesa contestant: the example models of its own package, at their default densities."""

import numpy as np
from mesa.examples import BoidFlockers, WolfSheep
from mesa.experimental.devs import ABMSimulator
from python_harness import Report, median_ns, run_contestant
from python_rules import SEED, SIGHT, flock_statistics, meadow_for, sky_for


def wolf_sheep(count: int, rounds: int) -> Report:
    side, sheep, wolves = meadow_for(count)
    simulator = ABMSimulator()
    model = WolfSheep(side, side, initial_sheep=sheep, initial_wolves=wolves, seed=SEED, simulator=simulator)
    ns = median_ns(lambda: simulator.run_for(1), rounds)
    census = model.datacollector.model_vars  # it starts with the state before the first step
    means = {name.lower(): float(np.mean(census[name][1:])) for name in ("Sheep", "Wolves", "Grass")}
    return {"figure": ns / count, **means}


def flocking(count: int, rounds: int) -> Report:
    side = sky_for(count)
    model = BoidFlockers(count, side, side, vision=SIGHT, seed=SEED)
    ns = median_ns(model.step, rounds)
    positions, headings = np.array([(bird.position, bird.direction) for bird in model.agents]).swapaxes(0, 1)
    return {"figure": ns / count, **flock_statistics(positions, headings, side)}


if __name__ == "__main__":
    run_contestant({"python-wolf-sheep": wolf_sheep, "python-flocking": flocking})

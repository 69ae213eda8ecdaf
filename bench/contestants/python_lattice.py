"""The workloads on a lattice's cells, for Tickwork's Python package."""

from functools import partial

import numpy as np
import tickwork as tw
from python_data import answer_of
from python_harness import Report, median_ns
from python_life import answer_of_life, first_generation


def life(count: int, rounds: int, by_sums: bool) -> Report:
    first = first_generation(count)
    w = tw.World(threads=1)
    w.component("life", "alive:bool")
    grid = w.lattice("grid", width=len(first), height=len(first), wrap="x y", components="life")
    grid.life.alive = first

    @w.system(tables="grid", writes="life")
    def live(c: tw.Batch) -> None:
        if by_sums:
            n = grid.neighbour_sums(c.life.alive)
            c.life.alive = (n == 3) | (c.life.alive & (n == 2))
        else:
            grid.evolve("life.alive", born=3, survives=(2, 3))

    return {"figure": median_ns(w.step, rounds) / first.size, "answer": answer_of_life(grid.life.alive)}


def distances(count: int, rounds: int) -> Report:
    """From every cell to a corner, over random costs, with a wall in a tenth of the cells."""
    side = len(first_generation(count))
    grid = tw.World(threads=1).lattice("grid", width=side, height=side)
    costs = np.random.default_rng(1).integers(10, size=grid.shape, dtype=np.uint8)
    costs[0, 0] = 1
    walls = costs == 0
    find = partial(grid.distances, 0, costs=costs, walls=walls)
    return {"figure": median_ns(find, rounds) / grid.cells, "answer": answer_of([find().next.ravel()])}

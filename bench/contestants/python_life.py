"""Conway's Life on a torus: the start and the answer that the contestants share, and its forms in bare NumPy."""

import math
from collections.abc import Callable

import numpy as np
from python_data import SEED, Array, answer_of
from python_harness import Report, median_ns


def first_generation(count: int) -> Array:
    side = max(math.isqrt(count), 3)
    return np.asarray(np.random.default_rng(SEED).integers(3, size=(side, side), dtype=np.uint8) == 0)


def answer_of_life(alive: Array) -> str:
    return answer_of([np.flatnonzero(alive).astype(np.uint32)])


def by_slices(cells: Array) -> Array:
    """Sums the rows and then the columns, which takes four additions in place of seven."""
    padded = np.pad(cells, 1, "wrap")
    rows = padded[:-2] + padded[1:-1]
    rows += padded[2:]
    block: Array = rows[:, :-2] + rows[:, 1:-1]
    block += rows[:, 2:]
    return block


def by_rolls(cells: Array) -> Array:
    rows = cells + np.roll(cells, 1, 0) + np.roll(cells, -1, 0)
    block: Array = rows + np.roll(rows, 1, 1) + np.roll(rows, -1, 1)
    return block


def numpy_life(count: int, rounds: int, block_sums: Callable[[Array], Array]) -> Report:
    """`block_sums` counts the living in each block of 3 by 3, with its middle."""
    alive = first_generation(count)

    def step() -> None:
        nonlocal alive
        n = block_sums(alive.view(np.uint8))
        alive = (n == 3) | (alive & (n == 4))

    return {"figure": median_ns(step, rounds) / alive.size, "answer": answer_of_life(alive)}

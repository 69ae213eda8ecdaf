"""The seeded data, the sizes and the answers that the contestants in Python share."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]
HZ = 64
SEED = 1
CHURNED = 0.1  # the chance of dying in a round
SIGHT = 10.0  # of a bird


def motions(count: int) -> Columns:
    random = np.random.default_rng(SEED)
    return {name: random.random(count, np.float32) * 16 for name in ("pos.x", "pos.y", "vel.x", "vel.y")}


def mortals(count: int) -> Columns:
    """`life.end` is the round of death, for one that is there in round 0. A random tenth die in each."""
    return {**motions(count), "life.end": (np.random.default_rng(SEED + 1).geometric(CHURNED, count) - 1).astype("i4")}


def heirs(stock: Columns, count: int, now: int) -> Columns:
    born = {name: column[:count] for name, column in stock.items()}
    return {**born, "life.end": born["life.end"] + (now + 1)}


def answer_of(columns: Iterable[Array]) -> str:
    """A checksum of 32-bit columns that ignores the order of the rows, but not which values share one."""
    mixed: Array = np.zeros(1, np.uint64)
    for column in columns:
        mixed = (mixed ^ column.view(np.uint32)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return f"{int(mixed.sum()):016x}"


def meadow_for(animals: int) -> tuple[int, int, int]:
    """Side, sheep and wolves, at Mesa's default of 100 sheep and 50 wolves in 400 cells."""
    return max(3, round(math.sqrt(animals * 400 / 150))), animals - animals // 3, animals // 3


def sky_for(birds: int) -> int:
    """The side, at Mesa's default of 100 birds in 100 by 100."""
    return round(math.sqrt(birds * 100))


def flock_statistics(positions: Array, headings: Array, side: float) -> dict[str, float]:
    """How many birds each sees, and the share of those that fly within a right angle of its own heading."""
    seen = alike = 0
    x, y = np.ascontiguousarray(positions.T)
    for bird, heading in enumerate(headings):
        dx, dy = np.abs(x - x[bird]), np.abs(y - y[bird])
        near = np.minimum(dx, side - dx) ** 2 + np.minimum(dy, side - dy) ** 2 <= SIGHT**2
        near[bird] = False
        seen += int(np.count_nonzero(near))
        alike += int(np.count_nonzero(headings[near] @ heading > 0))
    return {"neighbours": seen / len(headings), "aligned": alike / max(seen, 1)}

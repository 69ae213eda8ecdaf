"""The seeded data and the answers that the contestants in Python share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]
HZ = 64
SEED = 1
CHURNED = 0.1  # the chance of dying in a round


def scrambled(count: int, draw: int) -> Array:
    """`scramble` of rules.h, for each key below `count`."""
    z = (np.arange(count, dtype=np.uint32) + np.uint32(draw * 0x9E3779B9 % 2**32)) * np.uint32(0x85EBCA6B)
    z = (z ^ z >> 15) * np.uint32(0xC2B2AE35)
    mixed: Array = z ^ z >> 16
    return mixed


def motions(count: int) -> Columns:
    random = np.random.default_rng(SEED)
    return {name: random.random(count, np.float32) * 16 for name in ("pos.x", "pos.y", "vel.x", "vel.y")}


def mortals(count: int) -> Columns:
    """`life.end` is the round of death, for one that is there in round 0. A random tenth die in each."""
    return {**motions(count), "life.end": (np.random.default_rng(SEED + 1).geometric(CHURNED, count) - 1).astype("i4")}


def heirs(stock: Columns, count: int, now: int) -> Columns:
    born = {name: column[:count] for name, column in stock.items()}
    return {**born, "life.end": born["life.end"] + (now + 1)}


def colonists(count: int) -> Columns:
    random = np.random.default_rng(SEED)
    return {
        "hungry": random.random(count) < 0.5,
        "faction.id": random.integers(0, 4, count, np.int32),
        "cargo.kind": random.integers(0, 3, count, np.uint8),
        "life.health": random.random(count, np.float32),
    }


def answer_of(columns: Iterable[Array]) -> str:
    """The checksum of harness.c, of 32-bit columns: it ignores the order of the rows, not which values share one."""
    columns = list(columns)
    mixed: Array = np.full(1, 4 * len(columns), np.uint64)
    for column in columns:
        mixed = (mixed ^ column.view(np.uint32)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return f"{int(mixed.sum()):016x}"

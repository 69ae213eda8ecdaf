"""Wolves eat sheep, and sheep eat grass, on a torus of cells. Each tick the sheep act, then the wolves.

These are the rules and the defaults of Mesa's example. There the animals take turns in a random order. Here all of a
kind choose a cell at once; where several want the same food they draw lots, and the losers choose again.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tickwork as tw
from numpy.typing import NDArray

Array = NDArray[Any]
STAY = -1  # the ways to a neighbour are 0 to 3


@dataclass(frozen=True)
class Settings:
    side: int = 20
    sheep: int = 100
    wolves: int = 50
    regrowth: int = 30  # ticks for which eaten grass is gone
    sheep_gain: float = 4  # energy from a meal
    wolf_gain: float = 20
    sheep_fertility: float = 0.04  # the chance of a birth in a tick
    wolf_fertility: float = 0.05


def choice_table() -> Array:
    """At 12 * bits + throw, the way that a twelve-sided die picks from the open ones, which are the bits."""
    ways = [[way for way in range(4) if bits >> way & 1] or [STAY] for bits in range(16)]
    return np.concatenate([np.resize(each, 12) for each in ways])


def ways_into(mask: Array, neighbours: Array) -> Array:
    """For each row of four cells, a bit for each that is in the mask. The product gathers four bytes into one."""
    bits: Array = mask.take(neighbours).view("<u4").ravel() * np.uint32(0x01020408) >> 24
    return bits


class Meadow:
    """The torus. A cell is a number, and a set of cells is a mask."""

    def __init__(self, side: int) -> None:
        self.area = side * side
        cells = np.arange(self.area).reshape(side, side)
        self.around = np.column_stack([np.roll(cells, step, axis).ravel() for axis in (0, 1) for step in (-1, 1)])
        self.choices = choice_table()

    def mask_of(self, cells: Array) -> Array:
        mask = np.zeros(self.area, bool)
        mask[cells] = True
        return mask

    def forage(self, c: tw.Batch, food: Array, allowed: Array) -> tuple[Array, Array]:
        """Moves each animal to an allowed cell next to it, one with food if it can, and there takes one from `food`.

        Returns the cells, and who has eaten. An animal with nowhere to go stays.
        """
        rows, start = np.arange(c.count), np.array(c.place.cell)
        cells, fed = start.copy(), np.zeros(c.count, bool)
        lots = (c.randoms() * 2**30).astype(np.int64) << 32 | rows  # no two are equal
        lowest = np.empty(self.area, np.int64)
        while True:
            neighbours = self.around.take(start, axis=0)
            safe = ways_into(allowed, neighbours)
            tasty = safe & ways_into(food > 0, neighbours)
            throw = (c.randoms(keys=lots) * 12).astype(np.intp)
            way = self.choices[(tasty + safe * (tasty == 0)) * 12 + throw]
            cells[rows] = chosen = np.where(way == STAY, start, self.around.take(start * 4 + way))

            lowest[chosen] = np.iinfo(np.int64).max
            np.minimum.at(lowest, chosen, lots)
            found, first = food[chosen] > 0, lowest[chosen] == lots
            won, lost = np.flatnonzero(found & first), np.flatnonzero(found & ~first)
            food[chosen[won]] -= 1
            fed[rows[won]] = True
            if not len(lost):
                break
            rows, start, lots = rows[lost], start[lost], lots[lost]
        return cells, fed


def live(c: tw.Batch, kind: str, cells: Array, gains: Array, fertility: float) -> None:
    """Pays for the step; then each animal starves, or perhaps shares its energy with a child."""
    energy = c.life.energy - 1 + gains
    starved = energy < 0
    breeding = ~starved & (c.randoms() < fertility)
    energy[breeding] /= 2
    c.place.cell, c.life.energy = cells, energy
    c.spawn_where(kind, breeding, {"place.cell": cells, "life.energy": energy})
    c.destroy_where(starved)


def build(settings: Settings, seed: int = 1) -> tw.World:
    """The world at tick 0. Its log "census" gains a row each tick."""
    w = tw.World(seed=seed, hz=1)
    meadow = Meadow(settings.side)
    area = meadow.area

    w.component("place", "cell:i64")  # a row of "cells", where none ever moves
    w.component("life", "energy:f64")
    w.component("grass", "grown_at:i64")
    w.component("tally", "tick:i64 sheep:i64 wolves:i64 grass:i64")
    w.table("sheep", components="place life")
    w.table("wolves", components="place life")
    w.table("cells", components="grass")
    w.table("census", components="tally", policy="append")

    def scatter(kind: str, count: int, gain: float) -> None:
        cells = (w.randoms(count) * area).astype(np.int64)
        w.spawn_many(kind, count, {"place.cell": cells, "life.energy": w.randoms(count) * 2 * gain})

    waits = (w.randoms(area) * settings.regrowth).astype(np.int64)
    w.spawn_many("cells", area, {"grass.grown_at": np.where(w.randoms(area) < 0.5, 0, waits)})
    scatter("sheep", settings.sheep, settings.sheep_gain)
    scatter("wolves", settings.wolves, settings.wolf_gain)

    @w.system(tables="sheep", reads="wolves:place", writes="place life cells:grass", spawns="sheep", destroys="sheep")
    def graze(c: tw.Batch) -> None:
        grown_at = c["cells:grass.grown_at"]
        safe = ~meadow.mask_of(c["wolves:place.cell"])
        cells, fed = meadow.forage(c, (grown_at <= c.tick).astype(np.int8), safe)
        grown_at[cells[fed]] = c.tick + settings.regrowth + 1
        live(c, "sheep", cells, fed * settings.sheep_gain, settings.sheep_fertility)

    w.commit_point("lambs")  # so that the wolves meet the newborn, and not the starved

    @w.system(tables="wolves", reads="sheep:place", writes="place life", spawns="wolves", destroys="wolves sheep")
    def hunt(c: tw.Batch) -> None:
        sheep, sheep_cells = c.entities("sheep"), c["sheep:place.cell"]
        spared = np.bincount(sheep_cells, minlength=area)
        cells, fed = meadow.forage(c, spared, np.ones(area, bool))
        live(c, "wolves", cells, fed * settings.wolf_gain, settings.wolf_fertility)

        # Line up the sheep of each raided cell in a random order: those past the number spared are eaten.
        raided = np.flatnonzero(meadow.mask_of(cells[fed])[sheep_cells])
        raided = raided[np.argsort(sheep_cells[raided] + c.randoms(keys=sheep[raided]), kind="stable")]
        line = sheep_cells[raided]
        place_in_line = np.arange(len(line)) - np.searchsorted(line, line)
        c.destroy_many(sheep[raided[place_in_line >= spared[line]]])

    w.commit_point("cubs")

    @w.system(tables="cells", reads="grass sheep:place wolves:place", emits="census")
    def count(c: tw.Batch) -> None:
        sheep, wolves, grass = c.rows("sheep"), c.rows("wolves"), np.count_nonzero(c.grass.grown_at <= c.tick)
        c.emit("census", {"tally": {"tick": c.tick, "sheep": sheep, "wolves": wolves, "grass": grass}})

    return w


if __name__ == "__main__":
    with build(Settings()) as world:
        world.step(100)
        tally = world["census"].tally
        for tick in range(0, world.tick, 10):
            print(f"tick {tick}: {tally.sheep[tick]} sheep, {tally.wolves[tick]} wolves, {tally.grass[tick]} grass")

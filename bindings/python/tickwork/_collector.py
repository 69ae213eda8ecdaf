"""Telling Python's collector what worlds weigh.

A world whose systems refer to it is part of a cycle. Python looks for cycles after so many new objects, however large,
so a loop over replicates could fill the memory with dead worlds first.
"""

import gc
import weakref
from typing import Protocol

# Dead worlds may hold this much, and as much again as the living held at the last collection.
SLACK_BYTES = 32 << 20
# Weighing looks at every world, so where there are many, it is done only after this share of them has been made.
SHARE_BETWEEN_WEIGHINGS = 1 / 16


class Weighed(Protocol):
    def weight(self) -> int: ...


class Collector:
    def __init__(self) -> None:
        self._worlds: list[weakref.ref[Weighed]] = []
        self._made = 0  # since the last weighing
        self._living_bytes = 0

    def _weigh(self) -> int:
        worlds = [world for each in self._worlds if (world := each()) is not None]
        self._worlds = list(map(weakref.ref, worlds))
        return sum([world.weight() for world in worlds])

    def add(self, world: Weighed) -> None:
        """Call it for each new world."""
        self._made += 1
        if self._made >= len(self._worlds) * SHARE_BETWEEN_WEIGHINGS and gc.isenabled():
            self._collect_if_heavy()
        self._worlds.append(weakref.ref(world))

    def _collect_if_heavy(self) -> None:
        self._made, held = 0, self._weigh()
        self._living_bytes = min(self._living_bytes, held)
        if held > 2 * self._living_bytes + SLACK_BYTES:
            gc.collect()
            self._living_bytes = self._weigh()

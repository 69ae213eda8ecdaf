"""Birds on a torus fly towards their neighbours, keep clear of the closest, and match their heading.

These are the rules and the defaults of Mesa's example. There the birds take turns in a random order, in 64-bit floats.
Here all turn at once and then fly, in the 32-bit floats that the grid needs.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tickwork as tw
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Settings:
    birds: int = 100
    side: float = 100
    speed: float = 1
    sight: float = 10
    separation: float = 2  # nearer than this, a neighbour is too close
    cohere: float = 0.03
    separate: float = 0.015
    match: float = 0.05


def build(settings: Settings, seed: int = 1) -> tw.World:
    """The world at tick 0. `flock.alignment` is near 0 if the birds fly every way, and 1 if all fly one way."""
    w = tw.World(seed=seed, hz=1)
    count, side = settings.birds, settings.side

    w.component("pos", "x:f32 y:f32")
    w.component("vel", "x:f32 y:f32")  # of length 1, once the bird has seen another
    w.resource("flock", "alignment:f64")
    w.table("birds", components="pos vel")
    w.grid("sky", table="birds", wrap=True, extent=(side, side))

    pos = {"x": w.randoms(count) * side, "y": w.randoms(count) * side}
    vel = {"x": w.randoms(count) * 2 - 1, "y": w.randoms(count) * 2 - 1}
    w.spawn_many("birds", count, {"pos": pos, "vel": vel})

    @w.system(reads="pos sky", writes="vel")
    def turn(c: tw.Batch) -> None:
        near = c.within("sky", settings.sight, skip_self=True)
        too_close = near.distance2 < settings.separation**2
        pull = settings.cohere - settings.separate * too_close

        def steered(velocity: Array, offset: Array) -> Array:
            """Along one axis: each neighbour pulls, less if it is too close, and lends its own velocity."""
            turned: Array = velocity + near.mean(offset * pull + velocity[near.row] * settings.match)
            return turned

        x, y = steered(c.vel.x, near.dx), steered(c.vel.y, near.dy)
        length = np.sqrt(x * x + y * y)
        length[(near.count() == 0) | (length == 0)] = 1
        c.vel.x, c.vel.y = x / length, y / length

    @w.system(reads="vel", writes="pos")
    def fly(c: tw.Batch) -> None:
        c.pos.x = tw.wrap(c.pos.x + c.vel.x * settings.speed, side)
        c.pos.y = tw.wrap(c.pos.y + c.vel.y * settings.speed, side)

    @w.system(reads="vel", writes="flock")
    def measure(c: tw.Batch) -> None:
        x, y = c.vel.x.sum(dtype=np.float64), c.vel.y.sum(dtype=np.float64)
        c.flock.alignment = np.sqrt(x * x + y * y) / max(c.count, 1)

    return w


if __name__ == "__main__":
    with build(Settings()) as world:
        world.step(500)
        print(f"alignment after {world.tick} ticks: {world['flock'].alignment:.2f}")

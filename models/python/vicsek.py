"""Vicsek's flocking: particles on a torus, all at one speed.

In each tick, all at once, each takes the mean heading of those within a radius, itself included, and turns from that by
a random angle. With little noise they come to fly one way. The world can be split, as by `--set regions.y=8`.
"""

import math

import tickwork as tw

ticks, hz = 100, 1
settings = {
    "particles": tw.setting(100_000, min=0),
    "side": tw.setting(200.0, min=1, max=1e6),
    "speed": tw.setting(0.3, min=0, max=1e6),  # distance a tick
    "radius": tw.setting(1.0, min=0),
    "noise": tw.setting(1.0, min=0, max=math.tau),  # the width of the random turn, in radians
    "regions": {"x": tw.setting(1, min=1), "y": tw.setting(1, min=1)},
}
BLOCK = 100_000  # particles in one spawn, so that no rank ever holds all


def set_up(w: tw.World, s: tw.Settings) -> None:
    w.component("pos", "x:f64 y:f64")
    w.component("vel", "x:f64 y:f64")  # of length 1
    w.table("particles", components="pos vel")
    w.look("particles", shape="arrow", colour="yellow")
    space = w.grid("space", table="particles", wrap=True, extent=s.side)
    w.regions(along=(s.regions.x, s.regions.y), wrap=True, extent=s.side, reach=s.radius + s.speed)
    for first in range(0, s.particles, BLOCK):
        count = min(BLOCK, s.particles - first)
        pos, angle = {axis: w.randoms(count) * s.side for axis in "xy"}, w.randoms(count) * math.tau
        w.spawn_many("particles", count, {"pos": pos, "vel": {"x": tw.cos(angle), "y": tw.sin(angle)}})
    for axis in "xy":  # the length of the mean heading is the order, from 0 to 1
        w.measure(f"heading_{axis}", mean=f"vel.{axis}")

    @w.rule(tables="particles")
    def align(particle: tw.Agent, c: tw.Context) -> None:
        x, y = particle.vel.x, particle.vel.y
        neighbours: list[tw.Agent] = space.neighbours(particle, s.radius)
        for other in neighbours:
            x, y = x + other.vel.x, y + other.vel.y
        angle = math.atan2(y, x) + (particle.random() - 0.5) * s.noise
        particle.vel.x, particle.vel.y = math.cos(angle), math.sin(angle)

    @w.rule(tables="particles")
    def fly(particle: tw.Agent, c: tw.Context) -> None:
        particle.pos.x = tw.wrap(particle.pos.x + particle.vel.x * s.speed, s.side)
        particle.pos.y = tw.wrap(particle.pos.y + particle.vel.y * s.speed, s.side)

"""Flocking, as the ABM framework comparison declares it, at its small size.

Birds on a torus, one by one in a new random order each tick, fly towards their neighbours, keep clear of the closest,
and match their heading. The way to a neighbour is the short one, also across an edge.
"""

import math

import tickwork as tw

ticks, hz = 100, 1
settings = {
    "birds": tw.setting(200, min=0),
    "side": tw.setting(100.0, min=1, max=1e6),
    "speed": tw.setting(1.0, min=0, max=1e6),  # distance a tick
    "sight": tw.setting(5.0, min=0),
    "separation": tw.setting(1.0, min=0),
    "cohere": 0.03,
    "separate": 0.015,
    "match": 0.05,
}
TRAITS = ("speed", "sight", "separation", "cohere", "separate", "match")


def set_up(w: tw.World, s: tw.Settings) -> None:
    w.component("pos", "x:f64 y:f64")
    w.component("vel", "x:f64 y:f64")  # of length 1
    w.component("traits", [f"{name}:f64={s[name]}" for name in TRAITS])
    w.table("birds", components="pos vel traits")
    w.look("birds", shape="arrow", colour="yellow", width=2.5)
    sky = w.grid("sky", table="birds", wrap=True, extent=(s.side, s.side))
    pos, angle = {axis: w.randoms(s.birds) * s.side for axis in "xy"}, w.randoms(s.birds) * math.tau
    w.spawn_many("birds", s.birds, {"pos": pos, "vel": {"x": tw.cos(angle), "y": tw.sin(angle)}})
    for axis in "xy":  # the length of the mean heading is the flock's alignment, from 0 to 1
        w.measure(f"heading_{axis}", mean=f"vel.{axis}")

    @w.rule(tables="birds", order="shuffled")
    def fly(bird: tw.Agent, c: tw.Context) -> None:
        own, x, y = bird.traits, 0.0, 0.0
        neighbours: list[tw.Agent] = sky.neighbours(bird, own.sight)
        for other in neighbours:
            pull = own.cohere - own.separate if other.distance2 < own.separation**2 else own.cohere
            x += other.dx * pull + other.vel.x * own.match
            y += other.dy * pull + other.vel.y * own.match
        x, y = bird.vel.x + x / max(len(neighbours), 1), bird.vel.y + y / max(len(neighbours), 1)
        bird.vel.x, bird.vel.y = x / math.hypot(x, y), y / math.hypot(x, y)
        sky.move(bird, (bird.pos.x + bird.vel.x * own.speed, bird.pos.y + bird.vel.y * own.speed))

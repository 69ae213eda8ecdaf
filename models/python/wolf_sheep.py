"""Wolves, sheep and grass, as the ABM framework comparison declares them, at its small size.

Each tick the sheep act one by one in a new random order, and then the wolves. Grass keeps the tick when it is grown, in
place of a countdown.
"""

import numpy as np
import tickwork as tw

ticks, hz = 100, 1
settings = {
    "side": tw.setting(25, min=2, max=10_000),
    "regrowth": tw.setting(20, min=1),  # ticks
    "sheep": {"count": tw.setting(60, min=0), "gain": tw.setting(5, min=1), "fertility": tw.setting(0.2, min=0, max=1)},
    "wolves": {
        "count": tw.setting(40, min=0),
        "gain": tw.setting(13, min=1),
        "fertility": tw.setting(0.1, min=0, max=1),
    },
}


def starve_or_breed(animal: tw.Agent, least_energy: float) -> None:
    if animal.life.energy < least_energy:
        animal.destroy()
    elif animal.random() < animal.life.fertility:
        animal.life.energy /= 2
        animal.clone()


def set_up(w: tw.World, s: tw.Settings) -> None:
    w.component("pos", "x:i32=-1 y:i32=-1")
    w.component("life", "energy:f64 gain:f64 fertility:f64")
    w.component("grass", "grown_at:i32")
    w.table("sheep", components="pos life")
    w.table("wolves", components="pos life")
    meadow = w.lattice(
        "meadow", width=s.side, height=s.side, tables="sheep wolves", components="grass", cell_table="cells"
    )
    w.look("sheep", shape="sheep", colour="white")
    w.look("wolves", shape="wolf", colour="black")
    w.look("cells", by="grass.grown_at <= tick", colour="brown green")

    countdown = w.random_integer(1, s.regrowth, meadow.cells)
    w["cells"].grass.grown_at = np.where(w.randoms(meadow.cells) < 0.5, 0, countdown)
    for name, kind in (("sheep", s.sheep), ("wolves", s.wolves)):
        life = {
            "energy": w.random_integer(1, 2 * kind.gain, kind.count),
            "gain": kind.gain,
            "fertility": kind.fertility,
        }
        meadow.scatter(w.spawn_many(name, kind.count, {"life": life}))
        w.measure(name, count=name)

    @w.rule(tables="sheep", order="shuffled")
    def graze(sheep: tw.Agent, c: tw.Context) -> None:
        meadow.step_randomly(sheep)
        sheep.life.energy -= 1
        grass = meadow.cell_of(sheep).grass
        if grass.grown_at <= c.tick:
            grass.grown_at = c.tick + s.regrowth
            sheep.life.energy += sheep.life.gain
        starve_or_breed(sheep, 1)

    @w.rule(tables="wolves", order="shuffled", takes_over="graze")
    def hunt(wolf: tw.Agent, c: tw.Context) -> None:
        meadow.step_randomly(wolf)
        wolf.life.energy -= 1
        if prey := meadow.pick("sheep", at=wolf):
            prey.destroy()
            wolf.life.energy += wolf.life.gain
        starve_or_breed(wolf, 0)

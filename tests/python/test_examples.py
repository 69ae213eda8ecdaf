"""The models in models/python: each rule by itself, and their populations beside Mesa's."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from mesa import examples
from mesa.experimental.devs import ABMSimulator

MODELS = Path(__file__).resolve().parents[2] / "models" / "python"
sys.path.insert(0, str(MODELS))

import flocking  # noqa: E402
import wolf_sheep  # noqa: E402

SIDE = 5
CENTRE, AROUND = 12, [7, 11, 13, 17]
NEVER = 10**6


def meadow(sheep=(), wolves=(), grass=(), energy=10, seed=1, **settings):
    """Animals and grown grass in the given cells, and no births unless asked for."""
    settings = {"sheep_fertility": 0, "wolf_fertility": 0, **settings}
    w = wolf_sheep.build(wolf_sheep.Settings(side=SIDE, sheep=0, wolves=0, **settings), seed)
    w["cells"].grass.grown_at = np.where(np.isin(np.arange(SIDE * SIDE), grass), 0, NEVER)
    for kind, cells in (("sheep", sheep), ("wolves", wolves)):
        w.spawn_many(
            kind, len(cells), {"place.cell": np.array(cells, np.int64), "life.energy": np.resize(energy, len(cells))}
        )
    return w


@pytest.mark.parametrize("seed", range(5))
def test_sheep_that_lose_a_patch_take_another(seed):
    w = meadow(sheep=[CENTRE] * 5, grass=AROUND, seed=seed)
    w.step(1)
    energy = w["sheep"].life.energy
    assert sorted(energy) == [9, 13, 13, 13, 13]
    assert sorted(w["sheep"].place.cell[energy == 13]) == AROUND
    assert np.all(w["cells"].grass.grown_at[AROUND] == 31)


@pytest.mark.parametrize(("wolves", "refuge"), [(AROUND[:3], AROUND[3]), (AROUND, CENTRE)])
def test_sheep_shun_wolves_even_on_grass(wolves, refuge):
    w = meadow(sheep=[CENTRE] * 20, wolves=wolves, grass=AROUND[:3])
    w.step(1)
    assert set(w["sheep"].place.cell) == {refuge}


@pytest.mark.parametrize(("sheep", "meals"), [(2, 2), (9, 4)])
def test_each_meal_of_a_wolf_is_one_sheep(sheep, meals):
    w = meadow(sheep=[CENTRE] * sheep, wolves=AROUND)
    w.step(1)
    assert len(w["sheep"]) == sheep - meals
    assert sorted(w["wolves"].life.energy) == [9] * (4 - meals) + [29] * meals


def test_a_birth_halves_the_energy_and_the_starved_do_not_breed():
    w = meadow(sheep=[0, CENTRE], energy=np.array([0.5, 9]), sheep_fertility=1)
    w.step(1)
    assert list(w["sheep"].life.energy) == [4, 4]
    assert len(set(w["sheep"].place.cell)) == 1


def test_the_census_goes_on_after_all_have_died():
    w = meadow(sheep=[0], wolves=[CENTRE], energy=1)
    w.step(4)
    assert list(w["census"].tally.wolves) == [1, 0, 0, 0]


def test_the_populations_follow_mesas():
    simulator, ticks = ABMSimulator(), 8
    theirs = examples.WolfSheep(70, 70, initial_sheep=1200, initial_wolves=600, seed=1, simulator=simulator)
    simulator.run_for(ticks)

    def differing(**changes):
        w = wolf_sheep.build(wolf_sheep.Settings(side=70, sheep=1200, wolves=600, **changes))
        w.step(ticks)
        return [
            name
            for name, wanted in theirs.datacollector.model_vars.items()
            if w["census"][f"tally.{name.lower()}"].tolist() != pytest.approx(wanted[1:], rel=0.1, abs=30)
        ]

    assert differing() == []
    # The tolerance is tight enough to tell other rules apart.
    assert "Sheep" in differing(sheep_fertility=0.12)
    assert "Wolves" in differing(wolf_fertility=0.1)
    assert "Grass" in differing(regrowth=15)


def test_a_bird_turns_as_the_rules_say():
    w = flocking.build(flocking.Settings(birds=0))
    # The first sees one that is too close, across the edge, and one that is not. The last sees none.
    pos, vel = {"x": [0.5, 99.5, 0.5, 50], "y": [5, 5, 9, 50]}, {"x": [1, 0, 0, 0.5], "y": [0, 1, 1, 0]}
    w.spawn_many("birds", 4, {"pos": pos, "vel": vel})
    w.step(1)
    heading = np.array([1 + (-0.03 + 0.015) / 2, (4 * 0.03 + 2 * 0.05) / 2])
    heading /= np.linalg.norm(heading)
    birds = w["birds"]
    assert [birds.vel.x[0], birds.vel.y[0]] == pytest.approx(heading)
    assert [birds.pos.x[0], birds.pos.y[0]] == pytest.approx(np.array([0.5, 5]) + heading)
    assert [birds.vel.x[3], birds.pos.x[3]] == [0.5, 50.5]


def test_a_flock_forms():
    w = flocking.build(flocking.Settings(side=40))
    w.step(1)
    assert w["flock"].alignment < 0.3
    w.step(400)
    assert w["flock"].alignment > 0.8


def test_flocks_form_as_fast_as_mesas():
    def order_nearby(pos, vel):
        """The mean cosine between the headings of birds that see each other."""
        apart = np.abs(pos[:, None] - pos)
        near = (np.minimum(apart, 140 - apart) ** 2).sum(axis=2) <= 100
        return (vel @ vel.T)[near & ~np.eye(len(pos), dtype=bool)].mean()

    def ours(**changes):
        orders = []
        for seed in range(4):
            w = flocking.build(flocking.Settings(birds=200, side=140, **changes), seed)
            w.step(60)
            pos, vel = (np.column_stack([w["birds"][f"{name}.{axis}"] for axis in "xy"]) for name in ("pos", "vel"))
            orders.append(order_nearby(pos, vel))
        return np.mean(orders)

    theirs = examples.BoidFlockers(200, 140, 140, seed=1)
    for _ in range(60):
        theirs.step()
    order = order_nearby(*np.array([(bird.position, bird.direction) for bird in theirs.agents]).swapaxes(0, 1))
    wanted = pytest.approx(order, abs=0.1)
    assert ours() == wanted
    assert ours(match=0) != wanted and ours(match=0.2) != wanted


@pytest.mark.parametrize("model", [wolf_sheep, flocking])
def test_the_seed_alone_decides_a_run(model):
    def hash_of(seed):
        with model.build(model.Settings(), seed) as w:
            w.step(10)
            return w.hash()

    assert hash_of(1) == hash_of(1) != hash_of(2)


@pytest.mark.parametrize(("script", "word"), [("wolf_sheep.py", "wolves"), ("flocking.py", "alignment")])
def test_a_model_runs_as_a_script(script, word):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-B", MODELS / script], capture_output=True, text=True, env=environment, check=True
    )
    assert word in done.stdout

"""The models in models/python: each rule by itself, and their outcomes beside Mesa's, their Lua twins' and theory."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
import tickwork as tw
from mesa import examples

MODELS = Path(__file__).resolve().parents[2] / "models"
SMALL = {
    "wolf_sheep": {},
    "flocking": {"birds": 60, "side": 30},
    "schelling": {"side": 15, "agents": 170},
    "boltzmann": {},
    "seir": {"people": 5000, "first_cases": 200},
}


def load(name, settings=None, **options):
    return tw.load_model(MODELS / "python" / f"{name}.py", settings, **options)


def run(w, ticks):
    w.step(ticks)
    return w


def instruction_sets():
    for isa in ("scalar", "avx2", "avx512", "neon"):
        try:
            tw.World(isa=isa)
        except tw.UnsupportedError:
            continue
        yield isa


@pytest.mark.parametrize("name", SMALL)
def test_one_hash_compiled_or_not_on_any_threads_and_instruction_set(name, monkeypatch):
    def hash_of(seed=1, **options):
        return run(load(name, SMALL[name], seed=seed, **options), 6).hash()

    hashes = {hash_of(isa=isa) for isa in instruction_sets()} | {hash_of(threads=3), hash_of(checked=True)}
    assert hash_of(seed=2) not in hashes
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert hashes == {hash_of()}


def test_an_epidemic_that_is_split_over_threads_has_the_same_hash():
    settings = {"people": 200_000, "contacts": 2, "first_cases": 20_000}
    assert run(load("seir", settings), 8).hash() == run(load("seir", settings, threads=2), 8).hash()


@pytest.mark.parametrize("name", SMALL)
def test_a_run_goes_on_from_a_save_and_a_rollback(name, tmp_path):
    w = run(load(name, SMALL[name]), 3)
    w.save(tmp_path / "three.tw")
    w.keep_ticks(4)
    ended = run(w, 4).hash()
    w.rollback(4)
    assert run(w, 3).hash() == ended
    other = load(name, SMALL[name])
    other.load(tmp_path / "three.tw")
    assert run(other, 4).hash() == ended


@pytest.mark.parametrize(("name", "mesas"), [("wolf_sheep", 118), ("flocking", 94), ("schelling", 33)])
def test_a_model_has_no_more_lines_than_mesas_in_the_comparison(name, mesas):
    code = re.sub(r'""".*?"""', "", (MODELS / "python" / f"{name}.py").read_text(), flags=re.S)
    assert len(re.findall(r"^ *[^\s#]", code, re.M)) <= mesas


def meadow(sheep=(), wolves=(), grown=False, fertility=0):
    """Animals of these energies, on a meadow so small that every cell is next to every other."""
    w = load("wolf_sheep", {"side": 2, "sheep.count": 0, "wolves.count": 0})
    w["cells"].grass.grown_at = 0 if grown else 10**6
    for table, energies, gain in (("sheep", sheep, 5), ("wolves", wolves, 13)):
        life = {"energy": np.array(energies, float), "gain": gain, "fertility": fertility}
        w.spawn_many(table, len(energies), {"pos": {"x": 0, "y": 0}, "life": life})
    return run(w, 1)


def test_the_first_sheep_in_a_cell_gets_its_grass():
    w = meadow(sheep=[10] * 40, grown=True)
    assert sorted(w["sheep"].life.energy) == [9] * 37 + [14] * 3
    assert list(w["cells"].grass.grown_at) == [0, 20, 20, 20]


@pytest.mark.parametrize(("sheep", "wolves", "meals"), [(60, 3, 3), (3, 60, 3)])
def test_each_meal_of_a_wolf_is_one_sheep(sheep, wolves, meals):
    w = meadow(sheep=[10] * sheep, wolves=[10] * wolves)
    assert len(w["sheep"]) == sheep - meals
    assert sorted(w["wolves"].life.energy) == [9] * (wolves - meals) + [22] * meals


def test_a_birth_halves_the_energy_and_the_starved_do_not_breed():
    lambs, cubs = meadow(sheep=[1.5, 9], fertility=1)["sheep"], meadow(wolves=[0.5, 1.5], fertility=1)["wolves"]
    assert list(lambs.life.energy) == [4, 4]
    assert len({*zip(lambs.pos.x, lambs.pos.y, strict=True)}) == 1
    assert list(cubs.life.energy) == [0.25, 0.25]


def test_wolves_eat_the_lambs_of_the_same_tick():
    assert len(meadow(sheep=[9], wolves=[10] * 60, fertility=1)["sheep"]) == 0


def test_the_populations_follow_the_lua_models():
    large = {"side": 100, "regrowth": 10, "sheep": {"count": 4000, "fertility": 0.4}, "wolves": {"count": 2000}}

    def populations(w):
        return [len(run(w, 8)[table]) for table in ("sheep", "wolves")]

    wanted = pytest.approx(populations(tw.load_model(MODELS / "lua" / "wolf_sheep.lua", large)), rel=0.1)
    assert populations(load("wolf_sheep", large)) == wanted
    assert populations(load("wolf_sheep", {**large, "regrowth": 20})) != wanted


def test_a_bird_turns_as_the_rules_say():
    w = load("flocking", {"birds": 0})
    # The first sees one that is too close, across the edge, and one that is not. Those are blind, and stay.
    pos, vel = {"x": [0.5, 99.75, 0.5], "y": [5, 5, 9]}, {"x": [1, 0, 0], "y": [0, 1, 1]}
    w.spawn_many("birds", 3, {"pos": pos, "vel": vel, "traits": {"speed": [1, 0, 0], "sight": [5, 0, 0]}})
    birds = run(w, 1)["birds"]
    heading = np.array([1 + 0.75 * (-0.03 + 0.015) / 2, (4 * 0.03 + 2 * 0.05) / 2])
    heading /= np.linalg.norm(heading)
    assert [birds.vel.x[0], birds.vel.y[0]] == pytest.approx(heading)
    assert [birds.pos.x[0], birds.pos.y[0]] == pytest.approx(np.array([0.5, 5]) + heading)


def test_flocks_form_as_fast_as_mesas():
    def order_nearby(pos, vel):
        """The mean cosine between the headings of birds that see each other."""
        apart = np.abs(pos[:, None] - pos)
        near = (np.minimum(apart, 140 - apart) ** 2).sum(axis=2) <= 100
        return (vel @ vel.T)[near & ~np.eye(len(pos), dtype=bool)].mean()

    def ours(**changes):
        orders = []
        for seed in range(4):
            w = run(load("flocking", {"side": 140, "sight": 10, "separation": 2, **changes}, seed=seed), 60)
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


def test_a_town_segregates_as_the_lua_models_does():
    def alike_nearby(w):
        town = np.zeros((42, 42), int)
        agents = run(w, 20)["agents"]
        town[agents.pos.y + 1, agents.pos.x + 1] = agents.group.id
        assert np.count_nonzero(town) == 1000
        near = [np.roll(town, (dy, dx), (0, 1)) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]
        return np.mean(sum(each == town for each in near)[town > 0])

    wanted = pytest.approx(alike_nearby(tw.load_model(MODELS / "lua" / "schelling.lua")), abs=0.4)
    assert alike_nearby(load("schelling")) == wanted
    assert alike_nearby(load("schelling", {"wanted": 1})) != wanted


def gini(coins):
    coins, count = np.sort(coins), len(coins)
    return 2 * np.arange(1, count + 1) @ coins / (count * coins.sum()) - 1 - 1 / count


def test_wealth_is_as_unequal_as_in_mesa():
    theirs, ours = examples.BoltzmannWealth(400, 20, 20, seed=1), load("boltzmann", {"agents": 400, "side": 20})
    for _ in range(200):
        theirs.step()
    run(ours, 100)
    mean = np.mean([gini(run(ours, 10)["agents"].wealth.coins) for _ in range(100)])
    assert mean == pytest.approx(np.mean(theirs.datacollector.model_vars["Gini"][100:]), abs=0.015)
    assert ours["agents"].wealth.coins.sum() == 400


@pytest.mark.parametrize("r0", [1.5, 3])
def test_a_well_mixed_epidemic_has_the_analytic_final_size(r0):
    people, first = 100_000, 1000
    spread = {"home": 0, "contact": 0, "anywhere": r0 * 0.2}
    stages = run(load("seir", {"people": people, "contacts": 0, "spread": spread}), 350)["people"].ill.stage
    size = 1.0
    for _ in range(200):
        size = 1 - (1 - first / people) * math.exp(-r0 * size)
    assert not np.isin(stages, ["E", "I"]).any()
    assert np.mean(stages == "R") == pytest.approx(size, abs=0.01)


def test_an_epidemic_at_home_stays_in_the_households_of_its_first_cases():
    w = load("seir", {"people": 4000, "first_cases": 50, "spread": {"home": 1, "contact": 0, "anywhere": 0}})
    people = w["people"]
    houses = np.isin(people.home.house, people.home.house[people.ill.stage == "I"])
    run(w, 1)
    assert np.array_equal(people.ill.stage != "S", houses)

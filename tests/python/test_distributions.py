import copy
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tickwork as tw
from tickwork._native import ffi, lib


def people(function, count=5, seed=9, **table):
    w = tw.World(seed=seed)
    w.component("kin", "family:i32 key:u64")
    w.component("luck", "value:f64")
    w.table("people", "kin luck", **table)
    w.spawn_many("people", count, {"kin.family": np.arange(count)})
    w.system(reads="kin", writes="luck", spawns="people", destroys="people")(function)
    return w


def test_the_bits_are_those_of_c():
    def roll(c):
        keys = lib.tw_random_keys(c._batch)
        bits = [lib.tw_random_u64(c._batch.random, keys[i], 4) for i in range(5)]
        shapes = np.arange(1, 6) / 2
        wanted = [lib.tw_random_gamma(ffi.NULL, each, shape, 3) for each, shape in zip(bits, shapes, strict=True)]
        assert c.random_gamma(shapes, 3, draw=4).tolist() == wanted
        assert c.random_gamma(shapes[2], 3, c.entities()[2], draw=4) == wanted[2]
        wanted = [lib.tw_random_poisson(ffi.NULL, each, 50) for each in bits]
        assert c.random_poisson(50, c.entities(), draw=4).tolist() == wanted
        c.luck.value = 1

    w = people(roll)
    w.step()
    assert w["people"].luck.value.sum() == 5


CALLS = [
    "random_integer(-3, 900",
    "random_normal(1, 2",
    "random_lognormal(1, 2",
    "random_exponential(3",
    "random_gamma(0.5, 2",
    "random_beta(0.5, 2",
    "random_poisson(77",
    "random_binomial(900, 0.3",
]
LUA = """
local w = require "tickwork".world { seed = 9 }
w:component("luck", "value:f64")
w:table { name = "people", components = "luck" }
w:spawn_many("people", 5)
local function show(values)
  values = type(values) == "number" and { values } or values:list()
  for _, value in ipairs(values) do print(("%%.17g"):format(value)) end
end
%s
show(w:random_shuffle(9) - 1)
w:system { name = "roll", writes = "luck", run = function(b)
  local e = b:entities():list()[2]
  %s
  show(b:random_choice { 1, 2, 3 } - 1)
  show(b:random_sample(1000, 4, e) - 1)
  show(b:random_normal(0, 1, b:child_keys()))
end }
w:step()
"""


def test_the_bits_are_those_of_lua():
    at_set_up = [f"{call}{who})" for call in CALLS for who in (", 3", "", ", 2, draw=7")]
    in_system = [f"{call}{who})" for call in CALLS for who in ("", ", e", ", e", ", 12, draw=7")]
    script = LUA % (" ".join(f"show(w:{c})" for c in at_set_up), " ".join(f"show(b:{c})" for c in in_system))
    path = {"LUA_CPATH_5_4": str(Path(os.environ["TICKWORK_BUILD"]) / "lua/?.so")}
    lua = subprocess.run(
        ["lua5.4", "-"],
        input=script.replace("draw=", ""),
        check=False,
        env=os.environ | path,
        text=True,
        capture_output=True,
    )
    assert not lua.stderr

    def roll(c):
        e = c.entities()[1]
        results.extend(eval(f"c.{call}", {"c": c, "e": e}) for call in in_system)
        results.extend(
            [c.random_choice([1, 2, 3]), c.random_sample(1000, 4, key=e), c.random_normal(0, 1, c.child_keys())]
        )

    w = people(roll)
    results = [*(eval(f"w.{call}", {"w": w}) for call in at_set_up), w.random_shuffle(9)]
    w.step()
    assert np.hstack(results).tolist() == [float(line) for line in lua.stdout.split()]


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("normal", (0, [1, -1], 2), "random_normal: sd is -1"),
        ("normal", (np.nan, 1), "mean is nan"),
        ("normal", ([1, 2], 1, 3), "mean has the shape"),
        ("lognormal", (0, np.inf), "sigma is inf"),
        ("exponential", (-1,), "mean is -1"),
        ("gamma", (0, 1), "shape is 0"),
        ("beta", (1, 0), "beta is 0"),
        ("poisson", (2e15,), "from 0 to 10"),
        ("binomial", (2.5, 0.5), "trials is 2.5"),
        ("binomial", (2, 1.5), "chance is 1.5"),
        ("integer", (3, 2), "low is 3"),
        ("integer", (0, 2**53 + 1), "high is"),
        ("choice", ([1, -1],), "a weight is -1"),
        ("choice", ([[1, 1], [0, 0]], 2), "add up to 0"),
        ("choice", ([],), "add up to 0"),
        ("sample", (3, 4), "the count of the sample"),
    ],
)
def test_impossible_parameters_are_refused(name, arguments, words):
    with pytest.raises(tw.InvalidError, match=words):
        getattr(tw.World(), f"random_{name}")(*arguments)


def test_a_count_given_to_randoms_cannot_repeat_numbers():
    def roll(c):
        assert c.randoms(c.count).tolist() == c.randoms(draw=c.count).tolist()
        assert len(set(c.random_normal(0, 1, c.count)) | set(c.random_normal(0, 1, c.count))) == 100
        c.randoms(c.count)

    with pytest.raises(tw.InvalidError, match=r"randoms\(50\) came twice.*draw=50"):
        people(roll, 50).step()


def test_populations_keep_their_kind():
    w = tw.World()
    w.component("luck", "value:f64")
    w.table("people", "luck")
    everyone = w.spawn_many("people", 30)
    assert len(set(w.random_sample(everyone, 7)) & set(everyone)) == 7
    letters = list("abcdefghijk")
    shuffled = w.random_shuffle(letters)
    assert shuffled != letters == sorted(shuffled)
    assert len(set(w.random_sample(10**18, 1000).tolist())) == 1000
    assert len(set(w.random_sample(17000, 1000).tolist())) == 1000
    assert w.random_choice(np.eye(4)[::-1], 4).tolist() == [3, 2, 1, 0]
    assert w.random_normal(0, 1, 0).shape == (0,)


def test_rng_follows_seed_tick_and_system_through_rollback():
    def roll(c):
        seen.append((c.rng.random(), c.rng.random()))

    seen = []
    w = people(roll)
    w.keep_ticks(4)
    w.step(3)
    w.rollback(1)
    w.step(2)
    assert seen[3:] == seen[1:3]
    people(roll, seed=10).step()
    assert len({number for pair in seen for number in pair}) == 8


def test_a_kept_rng_of_a_system_raises():
    def roll(c):
        kept.extend([c.rng, c.rng.normal])
        with pytest.raises(tw.StateError, match="between ticks"):
            of_world.random()

    kept = []
    w = people(roll)
    of_world = w.rng
    w.step()
    for use in (kept[0].random, kept[1], lambda: kept[0].bit_generator):
        with pytest.raises(tw.StateError, match="kept past its call"):
            use()
    for escape in (copy.deepcopy, lambda rng: rng.spawn(1)):
        with pytest.raises(tw.StateError):
            escape(of_world)


def test_a_kept_rng_of_a_world_goes_back_with_it(tmp_path):
    w = tw.World(seed=4)
    rng = w.rng
    first = rng.random()
    snapshot = w.snapshot()
    w.save(tmp_path / "saved")
    second = rng.random()
    w.restore(snapshot)
    assert rng.random() == second != first
    w.load(tmp_path / "saved")
    assert rng.random() == second


@pytest.mark.parametrize("random_key", ["kin.key", None])
def test_an_averted_death_leaves_other_families_alone(random_key):
    def others(treats):
        def live(c):
            c.luck.value += c.random_normal(0, 1)
            c.spawn_where("people", c.randoms() < 0.25, {"kin.family": c.kin.family, "kin.key": c.child_keys()})
            c.destroy_where(np.where(c.kin.family == 0, not treats, c.randoms() < 0.15))

        w = people(live, 40, random_key=random_key)
        w.step(15)
        table = w["people"]
        return sorted(table.luck.value[table.kin.family != 0].tolist())

    assert (others(treats=True) == others(treats=False)) == (random_key is not None)

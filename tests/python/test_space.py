"""Searches against comparing every probe with every point."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tickwork as tw
from tickwork import _native

SIDE = np.float32(20)


def scatter(dimensions=2, count=200, wrap=False, **options):
    axes = "xyz"[:dimensions]
    w = tw.World(seed=3, **options)
    w.component("pos", " ".join(f"{axis}:f32" for axis in axes))
    w.table("dots", components="pos")
    w.grid("near", table="dots", wrap=wrap, extent=[SIDE] * dimensions)
    # Halves make ties, and points exactly at the radius.
    points = np.random.default_rng(count).integers(0, 40, (count, dimensions)).astype(np.float32) / 2
    w.spawn_many("dots", count, {f"pos.{axis}": points[:, i] for i, axis in enumerate(axes)})
    return w, points


def in_system(w, function, reads="pos near"):
    results = []

    @w.system(reads=reads, tables="dots")
    def search(c):
        results.append(function(c))

    w.step()
    return results[0]


def offsets(probes, points, wrap, skip_self=False):
    d = points[None] - probes[:, None]
    if wrap:
        d = np.where(d > SIDE / 2, d - SIDE, np.where(d < -SIDE / 2, d + SIDE, d))
    distance2 = (d * d).sum(axis=2)
    if skip_self:
        np.fill_diagonal(distance2, np.inf)
    return d, distance2


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("skip_self", [False, True])
def test_searches_from_the_rows(dimensions, wrap, skip_self):
    w, points = scatter(dimensions, wrap=wrap)
    near, (rows, least) = in_system(
        w, lambda c: (c.within("near", 2.5, skip_self=skip_self), c.nearest("near", 1, skip_self=skip_self))
    )
    w.close()  # the results are the caller's own
    d, distance2 = offsets(points, points, wrap, skip_self)
    probe, row = np.nonzero(distance2 <= 6.25)
    assert len(near) == len(row) > 0
    assert np.array_equal(near.probe, probe) and np.array_equal(near.row, row)
    assert np.array_equal(near.distance2, distance2[probe, row])
    assert np.array_equal(np.stack([near.dx, near.dy, near.dz][:dimensions], axis=1), d[probe, row])
    assert (near.dz is None) == (dimensions == 2)
    found = distance2.min(axis=1) <= 1
    assert np.array_equal(rows, np.where(found, distance2.argmin(axis=1), -1))
    assert np.array_equal(least, np.where(found, distance2.min(axis=1), np.inf))


def test_probes_may_be_strided_arrays_numbers_or_none():
    w, points = scatter()
    x = np.arange(40.0)[::4] / 2
    many, one, none, empty = in_system(
        w,
        lambda c: (
            c.nearest("near", np.inf, x=x, y=3),
            c.nearest("near", np.inf, x=x[1], y=3),
            c.nearest("near", 1, x=[], y=[]),
            c.within("near", 1, x=[], y=[]),
        ),
        reads="near",
    )
    expected = offsets(np.stack([x, np.full(10, 3)], axis=1), points, False)[1].argmin(axis=1)
    assert np.array_equal(many[0], expected) and list(one[0]) == [expected[1]]
    assert len(none[0]) == len(empty) == len(empty.count()) == len(empty.mean(empty.dx)) == 0


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16, np.int64])
def test_reductions(dtype):
    w, _ = scatter()
    near = in_system(w, lambda c: c.within("near", 1.5, skip_self=True))
    entries = np.random.default_rng(1).integers(-99, 99, 2 * len(near)).astype(dtype)[::2]
    groups = [entries[near.probe == probe] for probe in range(200)]
    assert min(map(len, groups)) == 0
    assert list(near.count()) == [len(group) for group in groups]
    assert list(near.count(entries > 0)) == [np.sum(group > 0) for group in groups]
    assert list(near.sum(entries)) == [group.sum() for group in groups]
    assert list(near.min(entries, 500)) == [min(group, default=500) for group in groups]
    assert list(near.max(entries, -np.inf)) == [max(group, default=-np.inf) for group in groups]
    assert np.allclose(near.mean(entries, 7), [group.mean() if len(group) else 7 for group in groups])
    assert near.sum(entries).dtype == near.min(entries).dtype == (np.int64 if dtype == np.int16 else dtype)


def test_a_nan_wins_wherever_it_is():
    w, _ = scatter()
    near = in_system(w, lambda c: c.within("near", 3))
    entries = np.where(near.row % 50 == 0, np.nan, near.dx)
    for fold in (near.sum, near.mean, near.min, near.max):
        assert np.array_equal(np.isnan(fold(entries)), near.count(near.row % 50 == 0) > 0)


def test_reductions_refuse_what_is_not_one_value_for_each_pair():
    w, _ = scatter()
    near = in_system(w, lambda c: c.within("near", 3))
    with pytest.raises(tw.InvalidError, match=r"near\.row"):
        near.sum(np.zeros(200))
    with pytest.raises(tw.InvalidError, match="shape"):
        near.count(np.zeros((len(near), 1), bool))
    with pytest.raises(tw.WrongTypeError, match="bool"):
        near.count(near.dx)
    with pytest.raises(tw.WrongTypeError, match="numbers"):
        near.max(near.dx.astype(complex))
    with pytest.raises(tw.Error, match="default"):
        near.min(near.row, "none")


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (lambda c: c.within("near", -1), "radius"),
        (lambda c: c.within("near", [1, 2]), "radius"),
        (lambda c: c.nearest("far", 1), "far"),
        (lambda c: c.nearest("near", 1, x=[1, 2], y=[1, 2, 3]), "y"),
        (lambda c: c.nearest("near", 1, x=[1, 2]), "x and y"),
        (lambda c: c.nearest("near", 1, x=1, y=1, z=1), "2D"),
        (lambda c: c.nearest("near", 1, x=["a"], y=1), "x"),
        (lambda c: c.within("near", 1, x=np.nan, y=1), "NaN"),
        (lambda c: c.within("near", 1, x=1, y=1, skip_self=True), "skip_self"),
    ],
)
def test_bad_searches(search, message):
    with pytest.raises(tw.Error, match=message):
        in_system(scatter()[0], search)


def test_a_bad_grid_leaves_the_world_usable():
    w, _ = scatter()
    with pytest.raises(tw.InvalidError, match="extent"):
        w.grid("other", table="dots", extent=[1, 2, 3, 4])
    with pytest.raises(tw.InvalidError, match="torus"):
        w.grid("other", table="dots", wrap=True)
    w.grid("other", table="dots", wrap=True, extent=20)
    assert len(in_system(w, lambda c: c.within("other", 0), "pos other")) >= 200


def test_locality_keys_number_blocks():
    w, points = scatter()
    keys = in_system(w, lambda c: c.locality_keys(c.pos.x, c.pos.y, side=4))
    blocks = points // 4
    assert np.array_equal(keys[:, None] == keys, (blocks[:, None] == blocks).all(axis=2))


LUA_TWIN = """
local tw = require "tickwork"
local w = tw.world { seed = 4 }
w:component("pos", "x:f32 y:f32")
w:component("mood", "pull:f32 luck:f64")
w:table { name = "dots", components = "pos mood" }
w:grid { name = "near", table = "dots" }
w:spawn_many("dots", 300, { pos = { x = w:randoms(300, 0), y = w:randoms(300) - w:randoms(300) } })
w:system { name = "feel", reads = "pos near", writes = "mood", run = function(b)
  local near = b:within("near", 0.06, { skip_self = true })
  b.mood.pull, b.mood.luck = near:mean(near.dx, 3), tw.wrap((b:randoms(2) - b:randoms() * b:randoms()) * 1e-5, 100)
end }
w:step(3)
print(("%x"):format(w:hash()))
"""


def test_means_and_random_columns_have_the_bits_of_lua():
    lua, module = shutil.which("lua5.4"), Path(_native.__file__).parents[2] / "lua" / "tickwork.so"
    if not lua or not module.exists():
        pytest.skip("needs lua5.4, and the Lua module in the same build")
    w = tw.World(seed=4)
    w.component("pos", "x:f32 y:f32")
    w.component("mood", "pull:f32 luck:f64")
    w.grid("near", table=w.table("dots", components="pos mood"))
    w.spawn_many("dots", 300, {"pos.x": w.randoms(300, 0), "pos.y": w.randoms(300) - w.randoms(300)})

    @w.system(reads="pos near", writes="mood")
    def feel(c):
        near = c.within("near", 0.06, skip_self=True)
        c.mood.pull, c.mood.luck = (
            near.mean(near.dx, 3),
            tw.wrap((c.randoms(2) - c.randoms() * c.randoms()) * 1e-5, 100),
        )

    w.step(3)
    printed = subprocess.check_output([lua, "-e", LUA_TWIN], env={"LUA_CPATH_5_4": str(module.with_name("?.so"))})
    assert int(printed, 16) == w.hash()

"""Order, sums, observers and failed ticks: the engine's rules as Python reaches them."""

import numpy as np
import pyarrow as pa
import pytest
import tickwork as tw
from worlds import pasture, run_once


def test_an_add_after_the_last_reader_is_refused_until_it_comes_before():
    def world(**order):
        w = tw.World()
        w.component("life", "hp:i32=100 damage:i32@reset")
        w.table("units", "life")
        w.spawn("units")

        @w.system(reads="life.damage", writes="life.hp")
        def suffer(c):
            c.life.hp -= c.life.damage

        @w.system(tables="units", adds="life.damage", **order)
        def poison(c):
            c.add_many("life.damage", c.entities(), 5)

        w.step(2)
        return w

    with pytest.raises(tw.Error, match=r"poison.*before"):
        world()
    assert world(before="suffer")["units"].life.hp[0] == 90


def test_an_inspector_may_come_before():
    w, order = pasture(), []
    w.system("act")(lambda c: order.append("act"))
    w.inspector("look", before="act")(lambda c: order.append("look"))
    w.step()
    assert order == ["look", "act"]


def total_of(parts, adds="life.age"):
    w = pasture(1)
    w["sheep"].life.age = 200
    run_once(w, lambda c: c.add_many("life.age", c.entities()[[0] * len(parts)], parts), tables="sheep", adds=adds)
    return w["sheep"].life.age[0]


def test_a_total_fits_or_fails_unless_it_is_to_wrap():
    assert total_of([100, -90]) == 210
    assert total_of([100], "wrap(life.age)") == 44
    for parts in ([100], [-201], [256], [300, -300], [0.5]):
        with pytest.raises(tw.Error, match=r"life\.age"):
            total_of(parts)


def test_a_sum_over_neighbours_fits_or_is_refused():
    def sums(entry):
        def body(c):
            near = c.within("grid", 1.5)
            return near.sum(np.full(len(near), entry)).tolist()

        w = pasture(2)
        w.grid("grid", table="sheep")
        return run_once(w, body, reads="pos grid")

    assert sums(2**62 - 1) == [2**63 - 2] * 2
    with pytest.raises(tw.InvalidError, match="does not fit"):
        sums(2**62)


@pytest.mark.parametrize(("options", "ticks"), [({}, 4), ({"keep": "all"}, 4), ({"keep": 0}, 4), ({"keep": 2}, 2)])
def test_an_observer_keeps_all_unless_told(options, ticks):
    w = pasture()
    deaths = w.observer("deaths", table="sheep", event="died", stamp=True, **options)
    w.system("cull", tables="sheep", destroys="sheep")(lambda c: c.destroy_where(np.arange(c.count) == 0))
    w.step(4)
    assert deaths.stamp.tick.tolist() == [0, 1, 2, 3][-ticks:]


def test_a_log_may_be_told_to_keep_all():
    w = pasture()
    log = w.table("log", "pos", policy="append", keep="all")
    w.emit(log)
    w.step(3)
    assert len(log) == 1
    with pytest.raises(tw.InvalidError, match="'all'"):
        w.table("other", "pos", policy="append", keep="every")


def test_half_a_tick_can_only_be_looked_at(tmp_path):
    w = pasture()
    sheep, start = w["sheep"], w.snapshot()
    w.save(tmp_path / "start.tws")
    w.system("move", writes="pos")(lambda c: setattr(c.pos, "y", 1))
    w.system("fail")(lambda c: 1 / 0)
    for revive in (lambda: w.restore(start), lambda: w.load(tmp_path / "start.tws")):
        with pytest.raises(ZeroDivisionError):
            w.step()
        for call in (
            w.hash,
            w.snapshot,
            sheep.to_pandas,
            lambda: pa.table(sheep),
            lambda: pa.record_batch(sheep),
            lambda: w.write_csv(sheep, tmp_path / "sheep.csv"),
            lambda: w.save(tmp_path / "half.tws"),
            lambda: w.diff(pasture()),
            lambda: w.spawn(sheep),
            lambda: w.reseed(2),
            lambda: setattr(sheep.pos, "x", 0),
        ):
            with pytest.raises(tw.StateError):
                call()
        assert sheep.pos.y[0] == sheep.entities()[0].pos.y == w.query(lambda c: c.pos.y[0]) == 1
        assert "pos.y" in repr(sheep) and [each.name for each in tmp_path.iterdir()] == ["start.tws"]
        with pytest.raises(tw.FileError, match="nothing"):
            w.load(tmp_path / "nothing.tws")
        revive()
        assert sheep.to_pandas()["pos.y"].max() == 0

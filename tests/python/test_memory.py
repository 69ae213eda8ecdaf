"""Memory follows what is in use."""

import gc
import weakref

import pytest
import tickwork as tw
from tickwork._native import lib
from worlds import pasture


def bytes_of(w):
    return lib.tw_world_about(w._core.world).bytes


def test_a_dropped_world_ends_at_once():
    w = pasture()
    w.system("move", writes="pos")(lambda c: setattr(c.pos, "x", c.pos.x + 1))
    w.step()
    w.query(lambda c: c.entities("sheep"))
    w.restore(w.snapshot())
    ended = weakref.ref(w._core.world)
    gc.disable()
    try:
        del w
        assert ended() is None
    finally:
        gc.enable()


def test_worlds_that_their_systems_refer_to_do_not_pile_up():
    def replicate():
        w = tw.World()
        w.component("cell", "values:f64[128]")
        w.table("cells", "cell")
        w.spawn_many("cells", 16_000)
        w.system("look")(lambda c: w)
        return weakref.ref(w._core.world)

    thresholds, made = gc.get_threshold(), []
    gc.set_threshold(10**9)
    try:
        for _ in range(12):
            made.append(replicate())
            assert sum(each() is not None for each in made) <= 5
    finally:
        gc.set_threshold(*thresholds)


def test_a_world_keeps_to_its_limit():
    w = pasture(memory_limit=4 << 20)
    before = w.hash()
    with pytest.raises(tw.OutOfMemoryError, match="limit"):
        w.spawn_many("sheep", 1_000_000)
    assert (w.hash(), w.memory_limit) == (before, 4 << 20)
    assert tw.World().memory_limit > 4 << 20
    with pytest.raises(tw.InvalidError, match="memory_limit"):
        tw.World(memory_limit=0)
    with pytest.raises(tw.Error, match="limit"):
        tw.load_model(tw.sample_scenario("meadow"), {"creature.count": 1_000_000}, memory_limit=4 << 20)


@pytest.mark.parametrize("in_system", [False, True])
def test_names_that_were_replaced_are_forgotten(in_system):
    def rename(owner):
        owner.life.kind = [f"sheep {row} of tick {w.tick}" for row in range(500)]

    w, sizes = pasture(500), []
    if in_system:
        w.system(writes="life.kind")(rename)
    for _ in range(100):
        if not in_system:
            rename(w["sheep"])
        w.step()
        sizes.append(bytes_of(w))
    assert max(sizes) < 1.5 * max(sizes[:25])
    assert w["sheep"].life.kind[7] == "sheep 7 of tick 99"

"""Entities that move to another table, and clones."""

import pytest
import tickwork as tw
from worlds import run_once


def battle():
    w = tw.World()
    w.component("pos", "x:f32 trail:i32[] foe:entity")
    w.component("hp", "value:i32=5")
    w.component("rot", "left:u8=9")
    w.table("units", "pos", optional="hp")
    w.table("corpses", "pos rot")
    w.tree("squad", table="units")
    return w, w.spawn_many("units", 3, {"pos.x": [1, 2, 3], "pos.trail": [[1], [2, 2], []], "hp": True})


@pytest.mark.parametrize("in_system", [False, True])
def test_everything_follows_a_move(in_system):
    w, units = battle()
    left = w.observer("left", table="units", event="moved_out", copy=None)
    came = w.observer("came", table="corpses", event="moved_in", copy="rot")
    a, b, last = units
    a.pos.foe, trail = b, b.pos.trail

    def move(c):
        c.move(b, "corpses")
        c.move_many(units[2:], w["corpses"])

    run_once(w, move, moves="units corpses") if in_system else move(w)
    assert [e.table for e in units] == ["units", "corpses", "corpses"] and units.alive().all()
    assert a.pos.foe == b and trail == [2, 2] and b.rot.left == 9 and not b["has(hp)"]
    b.rot.left = 1
    assert w.gather("rot.left", units, 0).tolist() == [0, 1, 9] and w.gather("pos.x", units).tolist() == [1, 2, 3]
    assert w["corpses"].to_pandas()["handle"].tolist() == [b.bits, last.bits]
    assert list(left.event.entity) == list(came.event.entity) == [b, last]
    assert "in corpses" in repr(b) and repr(units).count("in corpses") == 2
    with pytest.raises(tw.NotFoundError, match="corpses"):
        b.hp.value = 1


def test_a_refused_move_changes_nothing():
    w, units = battle()
    dead = units[2]
    dead.destroy()
    before = w.hash()
    for call in (lambda: w.move(dead, "corpses"), lambda: w.move_many(units, "corpses"), lambda: w.clone(dead)):
        with pytest.raises(tw.StaleError):
            call()
    with pytest.raises(tw.NotFoundError, match='did you mean "corpses"'):
        w.move(units[0], "corpse")
    assert w.hash() == before
    with pytest.raises(tw.AccessError, match="moves"):
        run_once(w, lambda c: c.move(units[0], "corpses"), reads="pos")


@pytest.mark.parametrize("in_system", [False, True])
def test_clones(in_system):
    w, (a, b, _) = battle()
    w.set_parent("squad", b, a)
    a.pos.foe = b

    def clone(c):
        return c.clone(b), c.clone(a, subtree="squad")

    twin, top = run_once(w, clone, clones="units", writes="squad") if in_system else clone(w)
    (child,) = w.children_of("squad", top)
    twin.pos.trail.push(3)
    assert (twin.pos.trail, b.pos.trail, child.pos.trail) == ([2, 2, 3], [2, 2], [2, 2])
    assert top.pos.foe == child != b and len(w["units"]) == 6


def test_a_clone_has_what_the_system_has_written():
    w, units = battle()

    def system(c):
        c.pos.x += 1
        c.hp.value += 1
        twin = c.clone(units[0])
        assert twin.table == "units"
        return twin

    twin = run_once(w, system, writes="pos hp", clones="units")
    assert (twin.pos.x, twin.hp.value) == (2, 6)

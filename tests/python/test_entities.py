"""Entities and arrays of them never reach another object."""

import random

import numpy as np
import pytest
import tickwork as tw
from worlds import pasture, run_once


def test_an_entity_follows_its_row_and_raises_once_dead():
    w = pasture()
    first, *_, last = w["sheep"].entities()
    first.destroy()
    heir = w.spawn("sheep", {"pos": {"x": 9}})
    assert (last.pos.x, last.table, heir.pos.x) == (4, "sheep", 9)
    for use in (lambda: first.pos.x, lambda: setattr(first.pos, "x", 1), first.destroy, lambda: first.hungry):
        with pytest.raises(tw.StaleError, match="sheep:0:1 is dead"):
            use()
    assert not first.alive() and first != heir and heir.pos.x == 9


def test_fields_and_optional_components_of_one_entity():
    w = pasture()
    a, b = w["sheep"].entities()[:2]
    a.life = {"friend": b, "kind": "ram", "bag": [1, 2, 3]}
    a.hungry = True
    a.shield = {}
    assert (a.life.friend, a.life.kind, a.life.bag.tolist(), b.life.friend) == (b, "ram", [1, 2, 3], None)
    assert a.hungry and not b.hungry and a.shield.hp == 3 and {a: 1}[w["sheep"].entities()[0]] == 1
    with pytest.raises(ValueError, match="read-only"):
        a.life.bag[0] = 5
    a.shield = None
    with pytest.raises(tw.WrongTypeError, match=r"shield\.hp"):
        a.shield = {"hp": 0.5}
    assert not a["has(shield)"]
    with pytest.raises(tw.NotFoundError, match="shield"):
        _ = a.shield.hp


def test_handles_check_and_gather_together():
    w = pasture()
    herd = w["sheep"].entities()
    w.destroy_where("sheep", w["sheep"].pos.x % 2 == 1)
    w.spawn_many("sheep", 2, {"pos.x": 100, "shield.hp": [5, 6], "has(shield)": [True, False]})
    assert herd.alive().tolist() == [True, False, True, False, True]
    assert w.gather("pos.x", herd, default=-1).tolist() == [0, -1, 2, -1, 4]
    assert w.gather("pos.x", herd[herd.alive()]).tolist() == [0, 2, 4]
    assert w.gather("has(shield)", w["sheep"].entities()).tolist() == [False, False, False, True, False]
    with pytest.raises(tw.StaleError, match=r"pos\.x: entity 1"):
        w.gather("pos.x", herd)
    with pytest.raises(tw.StaleError):
        w.destroy_many(herd)
    assert len(w["sheep"]) == 5

    def body(c):
        return c.gather("pos.x", herd, default=-1), c.rows_of("sheep", herd), herd.alive(), c.entities()

    x, rows, alive, entities = run_once(w, body, tables="sheep", looks_up="pos.x")
    assert x.tolist() == [0, -1, 2, -1, 4]
    assert (rows[~alive] == -1).all() and (entities[rows[alive]] == herd[alive]).all()


def test_entities_of_another_world_are_refused():
    w, other = pasture(), pasture()
    with pytest.raises(tw.InvalidError, match="another world"):
        w.destroy_many(other["sheep"].entities())
    assert w.gather("pos.x", w.handles(other["sheep"].entities().bits)).tolist() == [0, 1, 2, 3, 4]


def test_the_abandoned_future_stays_dead_after_a_rollback():
    w = pasture()
    w.keep_ticks(4)
    old = w["sheep"].entities()
    w.step()
    old[0].destroy()
    lamb, lambs = w.spawn("sheep"), w.spawn_many("sheep", 2)
    issued = lambs.bits
    w.step()
    w.rollback(1)
    assert old.alive().all()
    old[0].destroy()
    w.spawn("sheep")
    assert (w.spawn_many("sheep", 2).bits == issued).all()
    assert not lamb.alive() and not lambs.alive().any() and list(lambs) == [None, None]
    with pytest.raises(tw.StaleError, match="abandoned"):
        _ = lamb.pos.x


@pytest.mark.parametrize("seed", range(20))
def test_no_jump_in_time_lets_a_handle_reach_another_entity(seed):
    """Every entity has a number of its own, so a handle that lives must still show the number that it was made with."""
    pick, w = random.Random(seed), pasture(0)
    snapshots, serial = [w.snapshot()], 1
    founders = w.spawn_many("sheep", 1, {"pos.x": 0})
    snapshots[0] = w.snapshot()
    held = [(founders.copy(), np.zeros(1))]
    for _ in range(60):
        action = pick.choice(["spawn", "spawn", "destroy", "snapshot", "restore", "assign"])
        if action == "spawn":
            numbers = np.arange(serial, serial + 3.0)
            serial += 3
            held.append((w.spawn_many("sheep", 3, {"pos.x": numbers}), numbers))
        elif action == "destroy":
            w.destroy_where("sheep", (w["sheep"].pos.x % 4 == pick.randrange(4)) & (w["sheep"].pos.x > 0))
        elif action == "snapshot":
            snapshots.append(w.snapshot())
        elif action == "restore":
            w.restore(pick.choice(snapshots))
        else:
            handles, numbers = pick.choice(held)
            handles[0], numbers[0] = w["sheep"].entities()[-1], w["sheep"].pos.x[-1]
        for handles, numbers in held:
            alive = handles.alive()
            assert (w.gather("pos.x", handles[alive]) == numbers[alive]).all()
        assert founders.alive().all()


def test_no_row_picks_no_entity():
    herd = pasture()["sheep"].entities()
    assert list(herd[np.array([-1, 1])]) == [None, herd[1]]
    assert list(herd[:0][[-1]]) == [None]
    with pytest.raises(tw.InvalidError, match="no row"):
        herd[[-1]] = herd[0]

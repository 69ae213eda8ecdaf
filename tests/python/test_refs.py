"""Refs, between ticks and inside systems."""

import numpy as np
import pytest
import tickwork as tw
from worlds import pasture, run_once

ALL = "pos life shield has(shield) hungry"


@pytest.mark.parametrize("in_system", [False, True])
def test_every_call(in_system):
    w = pasture(3)
    herd = w["sheep"].entities()
    a, b, last = herd

    def use(c):
        x, life, shield, hungry = map(c.ref, ["pos.x", "life", "shield", "hungry"])
        x.set(a, x.get(last) + 5)
        x.set_many(herd[1:], [8, 9])
        life.set(b, {"friend": a, "age": 3, "kind": "ram", "bag": [1, 2, 3]})
        shield.attach(a)
        shield.attach_many(herd[1:], {"hp": [4, 5]})
        shield.detach(b)
        hungry.attach_many(herd)
        hungry.detach_many(herd[:2])
        x.set_many([], 0)
        assert x.get_many(herd).tolist() == [7, 8, 9] and shield.get(last) == {"hp": 5}
        assert [life.get(b)[field] for field in ("friend", "age", "hp", "kind")] == [a, 3, 10, "ram"]
        assert shield.has(a) and shield.has_many([a, b, None]).tolist() == [True, False, False]
        assert shield.get_many(herd, -1)["hp"].tolist() == [3, -1, 5] and hungry.get(last) and not hungry.get(a)
        with pytest.raises(tw.NotFoundError, match="shield"):
            shield.get(b)
        with pytest.raises(tw.StaleError, match="default"):
            c.ref("shield.hp").get_many(herd)

    run_once(w, use, writes=ALL) if in_system else use(w)
    assert (a.pos.x, b.life.bag.tolist(), last.shield.hp, last.hungry) == (7, [1, 2, 3], 5, True)


def test_what_is_refused_changes_nothing():
    w = pasture(3)
    herd = w["sheep"].entities()
    herd[0].shield = True
    before = w.hash()
    for error, call in [
        (tw.NotFoundError, lambda: w.ref("pos.z")),
        (tw.InvalidError, lambda: w.ref("clock.t")),
        (tw.NotFoundError, lambda: w.ref("shield.hp").set_many(herd, 1)),
        (tw.StaleError, lambda: w.ref("pos.x").set_many([herd[0], None], 1)),
        (tw.NotFoundError, lambda: w.ref("pos").set(herd[0], {"x": 1, "z": 2})),
        (tw.InvalidError, lambda: w.ref("life").set(herd[0], {"age": 1, "hp": 10**6})),
        (tw.InvalidError, lambda: w.ref("pos").detach(herd[0])),
        (tw.InvalidError, lambda: w.ref("pos.x").set(pasture()["sheep"].entities()[0], 1)),
        (tw.WrongTypeError, lambda: w.ref("pos.x").get(herd)),
        (tw.WrongTypeError, lambda: w.ref("hungry").set(herd[0], True)),
    ]:
        with pytest.raises(error):
            call()
    assert w.hash() == before


@pytest.mark.parametrize("checked", [False, True])
@pytest.mark.parametrize("held", [False, True])
@pytest.mark.parametrize("name", ["life.hp", "shield.hp"])
def test_refs_and_arrays_see_each_others_writes(name, held, checked):
    w = pasture(3, checked=checked)
    herd = w["sheep"].entities()
    w.ref("shield").attach_many(herd)

    def system(c):
        ref, old = c.ref(name), c[name]
        ref.get(herd[0])
        c[name] = old * 0
        array = c[name] if held else None
        c[name][0] = 1
        ref.set(herd[1], ref.get(herd[0]) + 1)
        (array if held else c[name])[2] = c[name][1] + 1

    run_once(w, system, writes=name)
    assert w["sheep"][name].tolist() == [1, 2, 3]


def test_a_presence_changed_by_a_ref_is_seen_and_kept():
    w = pasture(3)
    herd = w["sheep"].entities()

    def system(c):
        has, hp = c["has(shield)"], c.shield.hp
        c.ref("shield").attach(herd[1], {"hp": 7})
        assert has.tolist() == [False, True, False]
        hp[has] += 1

    run_once(w, system, writes="shield has(shield)")
    assert w.gather("shield.hp", herd, 0).tolist() == [0, 8, 0]


def test_a_system_goes_as_far_as_it_declares():
    w = pasture(3)
    herd = w["sheep"].entities()
    run_once(w, lambda c: c.ref("shield").attach_many(herd[:2], {"hp": np.array([1, 2])}), adds="has(shield)")
    assert w.gather("shield.hp", herd, 0).tolist() == [1, 2, 0]
    kept = run_once(w, lambda c: (ref := c.ref("sheep:pos.x"), ref.get(herd[2])), looks_up="pos.x")
    assert kept[1] == 2
    with pytest.raises(tw.StateError, match="kept"):
        kept[0].get(herd[0])
    with pytest.raises(tw.AccessError, match="pos"):
        run_once(w, lambda c: c.ref("pos.x").set(herd[0], 1), reads="pos")

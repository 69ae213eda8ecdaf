"""Assigning a column changes no array that was taken from it before."""

import numpy as np
import pytest
import tickwork as tw
from worlds import pasture, run_once

pytestmark = pytest.mark.parametrize("checked", [False, True])


def test_a_swap(checked):
    def body(c):
        c.pos.x, c.pos.y, c.vel.x = c.vel.x, c.pos.x[::-1], c.pos.y
        c.life.hp, c.shield.hp = c.shield.hp, c.life.hp
        c.pos.y += 10

    w = pasture(checked=checked)
    sheep = w["sheep"]
    sheep["has(shield)"] = True
    run_once(w, body, writes="pos vel life shield")
    assert [sheep[name].tolist() for name in ("pos.x", "pos.y", "vel.x")] == [[1] * 5, [14, 13, 12, 11, 10], [0] * 5]
    assert (sheep.entities()[0].life.hp, sheep.entities()[0].shield.hp) == (3, 10)


@pytest.mark.parametrize("kind", ["symbol", "entity", "bool", "f32[2]"])
def test_a_swap_of_any_type(kind, checked):
    w = tw.World(checked=checked)
    w.component("v", f"a:{kind} b:{kind}")
    table = w.table("t", "v")
    entities = w.spawn_many(table, 3)
    table.v.a = {"symbol": "ram", "entity": entities}.get(kind, True)
    before = table.v.a, table.v.b

    @w.system(writes="v")
    def swap(c):
        c.v.a, c.v.b = c.v.b, c.v.a

    for ticks in range(3):
        w.step()
        assert np.all(table.v.b == before[ticks % 2]) and np.all(table.v.a == before[1 - ticks % 2])


def test_the_old_values_stay_and_the_engine_sees_the_new(checked):
    def body(c):
        old = c.pos.x
        c.pos.x = old + 1
        c.vel.y = c.pos.x - old
        c.pos.x *= 2
        return old, c.nearest("grid", 0.1)[0], c.gather("sheep:pos.x", c.entities())

    w = pasture(checked=checked)
    w.table("stones", "pos")
    w.spawn("stones", {"pos.x": 4})
    w.grid("grid", table="stones")
    old, rows, gathered = run_once(w, body, tables="sheep", reads="grid", writes="pos vel", looks_up="sheep:pos.x")
    assert (old.tolist(), gathered.tolist(), rows.tolist()) == ([0, 1, 2, 3, 4], [2, 4, 6, 8, 10], [-1, 0, -1, -1, -1])
    assert w["sheep"].vel.y.tolist() == [1] * 5


@pytest.mark.parametrize("view", [lambda x: x, lambda x: x[1:], np.asarray])
def test_a_write_to_the_old_values_is_refused(view, checked):
    def body(c):
        old = view(c.pos.x)
        c.pos.x = 1
        old[0] = 7

    with pytest.raises(tw.ReadOnlyError, match=r"sheep:pos\.x before it assigned"):
        run_once(pasture(checked=checked), body, writes="pos")


def test_swapping_at_every_tick_takes_no_more_memory(checked):
    w = pasture(50_000, checked=checked, memory_limit=200 << 20 if checked else 12 << 20)

    @w.system(writes="pos")
    def swap(c):
        c.pos.x, c.pos.y = c.pos.y, c.pos.x

    w.step(100)
    assert w["sheep"].pos.x[-1] == 49_999


def test_a_value_for_a_row_without_the_component_is_refused(checked):
    sheep = pasture(2, checked=checked)["sheep"]
    sheep.entities()[0].shield = True
    with pytest.raises(tw.NotFoundError, match=r'row 1 .* has no "shield".*attach it'):
        sheep.shield.hp = 9
    sheep.shield.hp = [9, 3]
    assert sheep.shield.hp.tolist() == [9, 3]

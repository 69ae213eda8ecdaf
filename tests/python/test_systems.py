"""What systems do to rows, and how a step ends."""

import signal
import threading
import traceback

import numpy as np
import pytest
import tickwork as tw
from worlds import pasture, run_once


@pytest.mark.parametrize("checked", [False, True])
def test_spawns_deaths_and_logs(checked):
    w = pasture(checked=checked)
    w.component("event", "who:entity x:f32")
    w.template("ram", table="sheep", values="life.kind=ram hungry")
    log = w.table("born", "event", policy="append")
    seen = []

    @w.system(reads="pos", spawns="sheep", destroys="sheep", emits="born")
    def breed(c):
        lambs = c.spawn_where("ram", c.pos.x > 2, {"pos": {"x": c.pos.x - 10}, "life.friend": c.entities()})
        c.emit_many("born", len(lambs), {"event.who": lambs})
        c.destroy_where(c.pos.x == 0)

    w.system(name="read", tables="born", reads="event")(lambda c: seen.append((c.count, len(c.event.x))))
    w.step(2)
    assert seen == [(2, 2), (2, 2)]
    assert sorted(w["sheep"].pos.x) == [-7, -7, -6, -6, 1, 2, 3, 4]
    assert w.gather("pos.x", w.gather("life.friend", log.event.who[:2])).tolist() == [3, 4]
    assert set(w.gather("life.kind", log.event.who)) == {"ram"} and w.gather("hungry", log.event.who).all()


def test_a_template_between_ticks():
    w = pasture(0)
    w.template("ram", table="sheep", values="life.kind=ram")
    w.spawn_many("ram", 2, {"life.age": [1, 2], "pos.y": 3, "life.bag": [4, 5, 6], "hungry": True, "shield.hp": 8})
    e = w["sheep"].entities()[1]
    assert (e.life.kind, e.life.age, e.pos.y, e.life.bag[2], e.hungry, e.shield.hp) == ("ram", 2, 3, 6, True, 8)
    assert w.spawn("ram").life.kind == "ram"


def test_a_full_table_gives_fewer_entities():
    w = pasture()
    pen = w.table("pen", "pos", capacity=3, when_full="refuse")
    made = run_once(w, lambda c: (c.spawn_many(pen, 5, {"pos.x": range(5)}), c.spawn(pen)), spawns="pen")
    assert (len(made[0]), made[1], pen.pos.x.tolist()) == (3, None, [0, 1, 2])
    with pytest.raises(tw.LimitError):
        w.spawn(pen)


def test_adding_to_what_another_owns():
    w = pasture()
    w.system(name="heal", writes="life.hp clock.t")(lambda c: None)

    @w.system(tables="sheep", adds="life.hp clock.t has(shield)")
    def bite(c):
        c.add_many("life.hp", c.entities()[[0, 0, 3]], [-1, -2, -4])
        c.add("clock.t", [1, 2.5])
        c.attach("shield", c.entities()[1:3])
        c.detach("shield", c.entities()[2])

    w.step()
    assert w["sheep"].life.hp.tolist() == [7, 10, 10, 6, 10]
    assert w["clock"].t == 3.5
    assert w["sheep"]["has(shield)"].tolist() == [False, True, False, False, False]


@pytest.mark.parametrize("by_rows", [False, True])
def test_the_lowest_claim_wins(by_rows):
    w = pasture()
    w.component("bid", "by:entity key:f32")
    food = w.table("food", "bid")
    pieces = w.spawn_many(food, 2)

    def body(c):
        if by_rows:
            c.claim_rows("bid", [0, 0, 1, 1, -1], [5, 4, 2, 2, 0])
        else:
            c.claim_many("bid", pieces[[0, 0, 1, 1]], c.entities()[:4], [5, 4, 2, 2])

    run_once(w, body, tables="sheep", claims="bid")
    assert w.gather("pos.x", food.bid.by).tolist() == [1, 2]


def test_other_tables_and_empty_ones():
    w = pasture()
    w.table("stones", "pos")
    w.table("trees", "pos")
    w.spawn_many("trees", 2, {"pos.x": [7, 8]})
    seen = {}

    @w.system(reads="pos.x", looks_up="trees:pos.x")
    def look(c):
        seen[c.table] = (c.pos.x.tolist(), c["trees:pos.x"].tolist(), c.rows("trees"))

    w.step()
    assert seen["stones"] == ([], [7, 8], 2) and seen["sheep"][0] == [0, 1, 2, 3, 4]
    assert w.query(lambda c: float(c["trees:pos.x"].sum() + c.vel.x.sum())) == 20


def test_an_inspector_reads_anything_and_writes_nothing():
    w = pasture()
    totals = []

    @w.inspector(tables="sheep", every=2)
    def audit(c):
        totals.append((c.tick, c.dt, int(c.life.hp.sum()), c.clock.t))
        with pytest.raises(tw.ReadOnlyError):
            c.pos.x = 0

    w.step(3)
    assert totals == [(0, 0.5, 50, 0), (2, 0.5, 50, 0)]


def test_an_exception_comes_out_with_its_traceback():
    w = pasture()
    start = w.snapshot()

    @w.system(writes="pos")
    def divide(c):
        x = c.pos.x
        x += 1 // (1 - c.tick)

    with pytest.raises(ZeroDivisionError) as caught:
        w.step(5)
    assert traceback.extract_tb(caught.tb)[-1].name == "divide"
    assert w.tick == 1
    with pytest.raises(tw.FailedError, match=r'"divide" failed: ZeroDivisionError'):
        w.step()
    w.restore(start)
    w.step()
    assert w["sheep"].pos.x[0] == 1


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_stops_at_the_end_of_the_tick_and_a_second_at_once(presses):
    w = pasture()

    @w.system(writes="pos.y")
    def interrupted(c):
        for _ in range(presses if c.tick == 2 else 0):
            signal.raise_signal(signal.SIGINT)
        c.pos.y += 1

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        w.step(100)
    assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler
    assert w.tick == w["sheep"].pos.y[0] == (3 if presses == 1 else 2)
    if presses == 1:
        w.step()
        assert w.tick == 4


def test_a_progress_bar(capsys):
    pasture().step(7, progress=True)
    assert "7/7" in capsys.readouterr().err


def test_threads_take_turns_at_one_world():
    w = pasture(1000)
    w.system(name="age", writes="pos.y")(lambda c: c.pos.y.__iadd__(1))

    def work():
        for _ in range(50):
            w.spawn_many("sheep", 20)
            w.step()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (w.tick, len(w["sheep"]), w["sheep"].pos.y[0]) == (200, 5000, 200)


def test_what_is_no_plain_function_and_a_closed_world_are_refused():
    with pasture() as w:
        sheep = w["sheep"]

        def lazy(c):
            yield

        with pytest.raises(tw.WrongTypeError, match="plain function"):
            w.system()(lazy)
    for use in (w.step, lambda: sheep.pos.x, lambda: np.asarray(sheep.entities())):
        with pytest.raises(tw.StateError, match="closed"):
            use()


def test_a_cell_that_is_run_again_replaces_its_system_only_when_asked():
    w = pasture()
    w.system("push", writes="pos.y")(lambda c: c.pos.y.__iadd__(1))
    with pytest.raises(tw.InvalidError, match="replace=True"):
        w.system("push", writes="pos.y")(print)
    with pytest.raises(tw.WrongTypeError, match="parentheses"):
        w.system(print)
    w.system("push", writes="pos.y", replace=True)(lambda c: c.pos.y.__iadd__(10))
    w.step()
    assert w["sheep"].pos.y[0] == 10


def test_the_calls_for_one_entity():
    w = pasture()
    first, second, third = w["sheep"].entities()[:3]
    kills = []

    @w.system(tables="sheep", adds="life.hp", destroys="sheep")
    def strike(c):
        c.add("life.hp", first, -3)
        kills.extend([c.destroy(second), c.destroy(second), w.alive(second), w.alive(first)])

    assert first.bits == w["sheep"].entities().bits[0]
    w.step()
    assert (first.life.hp, kills, w.rows("sheep")) == (7, [True, False, False, True], 4)
    assert [w.destroy(third), w.destroy(third), w.alive(third)] == [True, False, False]
    with pytest.raises(tw.StaleError):
        _ = third.bits
    with pytest.raises(tw.WrongTypeError, match="one Entity"):
        w.destroy(w["sheep"].entities())
    with pytest.raises(tw.InvalidError, match="sort_by"):
        w.sort("sheep")
    w.clear("sheep")
    assert w.rows("sheep") == 0

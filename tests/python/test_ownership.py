"""One writer for each column, and no array that outlives its loan."""

import ctypes
import gc
import pickle
import threading

import numpy as np
import pytest
import tickwork as tw
from worlds import pasture, run_once

both_modes = pytest.mark.parametrize("checked", [False, True])


@both_modes
def test_assignment_stores_into_the_column(checked):
    w = pasture(checked=checked)

    @w.system(reads="vel", writes="pos clock hungry life.kind")
    def move(c):
        c.pos.x = c.pos.x + c.vel.x * c.dt
        c.pos.y += 2
        c.pos.y[::2] = -1
        c.clock.t += c.dt
        c.clock.sums[1] += 7
        c.hungry = c.pos.x > 2
        c.life.kind[c.hungry] = "ram"

    w.step(2)
    sheep = w["sheep"]
    assert sheep.pos.x.tolist() == [0.5, 1.5, 2.5, 3.5, 4.5]
    assert sheep.pos.y.tolist() == [-1, 4, -1, 4, -1]
    assert sheep.hungry.tolist() == [False, False, True, True, True]
    assert sheep.life.kind.tolist() == ["ewe", "ewe", "ram", "ram", "ram"]
    assert (w["clock"].t, w["clock"].sums.tolist()) == (0.5, [0, 14])


def test_columns_are_not_copied():
    w = pasture(100_000)
    addresses = []
    w.system(name="writer", writes="pos.x")(lambda c: addresses.append(c.pos.x.ctypes.data))

    @w.system(reads="pos.x")
    def reader(c):
        addresses.append(c.pos.x.ctypes.data)
        assert c.pos.x.base.base.owner is w._core.world

    w.step(2)
    assert len(addresses) == 4 and len(set(addresses)) == 1


def switch_base_back(array):
    while isinstance(array.base, np.ndarray):
        array = array.base
    array.flags.writeable = True


WRITES = {
    "assignment": lambda c: setattr(c.vel, "x", 0),
    "item": lambda c: c.vel.x.__setitem__(0, 5),
    "slice": lambda c: c.vel.x[1:3].__imul__(2),
    "out": lambda c: np.add(c.pos.x, 1, out=c.vel.x),
    "at": lambda c: np.add.at(c.vel.x, [0], 1),
    "at on a slice": lambda c: np.add.at(c.vel.x[1:], [0], 1),
    "fill": lambda c: c.vel.x.fill(0),
    "sort": lambda c: c.vel.x.sort(),
    "copyto": lambda c: np.copyto(c.vel.x, 0),
    "plain view": lambda c: np.asarray(c.vel.x).__setitem__(0, 5),
    "flag": lambda c: c.vel.x.setflags(write=True),
    "flag of a slice": lambda c: c.vel.x[1:].setflags(write=True),
    "flag of the base": lambda c: switch_base_back(c.vel.x),
    "tag": lambda c: c.hungry.__setitem__(0, True),
    "symbol": lambda c: c.life.kind.__setitem__(0, "ram"),
    "flag of symbols": lambda c: c.life.kind.setflags(write=True),
    "entity": lambda c: c.life.friend.__setitem__(0, None),
    "resource": lambda c: setattr(c.clock, "t", 1),
}


@both_modes
@pytest.mark.parametrize("write", WRITES)
def test_what_is_only_read_cannot_be_written(write, checked):
    w = pasture(checked=checked)
    with pytest.raises(ValueError, match=r"read-only|WRITEABLE"):
        run_once(w, WRITES[write], writes="pos", reads="vel hungry life clock")
    assert w["sheep"].vel.x.tolist() == [1] * 5


def test_a_write_to_a_slice_names_the_system_and_the_column():
    with pytest.raises(tw.ReadOnlyError, match=r'"once0" wrote to sheep:vel\.x'):
        run_once(pasture(), WRITES["slice"], reads="vel")


def write_past_the_flag(column):
    """As compiled code can."""
    ctypes.c_uint8.from_address(column.ctypes.data).value += 1


@both_modes
@pytest.mark.parametrize("count", [5, 10_000])
@pytest.mark.parametrize("column", ["vel.x", "life.bag", "hungry"])
def test_a_write_that_ignores_the_flag_is_caught(column, count, checked):
    with pytest.raises(tw.ReadOnlyError, match=f'"once0" wrote to sheep:{column}'):
        run_once(pasture(count, checked=checked), lambda c: write_past_the_flag(c[column]), reads="vel life hungry")


@pytest.mark.parametrize(("count", "checked", "caught_at"), [(5, False, 20), (10_000, True, 20), (10_000, False, 127)])
def test_such_a_write_is_caught_if_it_starts_late(count, checked, caught_at):
    w = pasture(count, checked=checked)

    @w.system(reads="vel")
    def scribble(c):
        column = c.vel.x
        if c.tick >= 20:
            write_past_the_flag(column)

    with pytest.raises(tw.ReadOnlyError, match=r"vel\.x"):
        w.step(200)
    assert w.tick == caught_at


def test_such_a_write_in_a_query_does_not_reach_the_world():
    w = pasture()
    before = w.hash()
    with pytest.raises(tw.ReadOnlyError, match=r"vel\.x"):
        w.query(lambda c: write_past_the_flag(c.vel.x))
    assert w.hash() == before


def test_what_is_worked_out_from_a_column_is_free():
    def body(c):
        picked, copied = c.vel.x[[0, 1]], c.vel.x.copy()
        picked[0] = copied[0] = 7
        picked += 1
        return picked, copied, c.vel.x * 2, pickle.loads(pickle.dumps(c.vel.x)), c.vel.x.sum()

    picked, copied, doubled, pickled, total = run_once(pasture(), body, reads="vel")
    assert (picked.tolist(), copied[0], total) == ([8, 2], 7, 5)
    assert type(doubled) is type(pickled) is np.ndarray


def test_a_second_writer_is_refused_by_name():
    w = pasture()
    w.system(name="move", writes="pos")(lambda c: None)
    w.system(name="wind", writes="pos.x")(lambda c: None)
    with pytest.raises(tw.OwnershipError) as refusal:
        w.step()
    assert all(word in str(refusal.value) for word in ("move", "wind", "pos.x"))
    assert w.tick == 0
    w.step()


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        (lambda c: c.life.hp, tw.AccessError, r"life\.hp, which is not in"),
        (lambda c: setattr(c, "pos", 1), tw.WrongTypeError, r"such as pos\.x"),
        (lambda c: setattr(c.pos, "z", 1), AttributeError, 'no field "z"'),
        (lambda c: setattr(c, "poss", 1), AttributeError, 'did you mean "pos"'),
        (lambda c: setattr(c, "dt", 1), AttributeError, "cannot be assigned"),
        (lambda c: c.destroy_where(c.pos.x > 1), tw.AccessError, "destroys"),
        (lambda c: c.spawn("sheep"), tw.AccessError, "`spawns`"),
    ],
)
def test_nothing_is_silently_rebound_or_undeclared(body, error, words):
    with pytest.raises(error, match=words):
        run_once(pasture(), body, writes="pos")


KEEPS = {
    "pos.x": lambda c: c.pos.x,
    "pos.y": lambda c: c.pos.y[1:][::2],
    "vel.x": lambda c: np.asarray(c.vel.x).view(np.uint8),
    "vel.y": lambda c: memoryview(c.vel.y),
    "hungry": lambda c: c.hungry[1:],
    "life.kind": lambda c: c.life.kind[1:],
    "life.friend": lambda c: c.life.friend[1:],
    "life.bag": lambda c: c.life.bag[0],
}


@both_modes
@pytest.mark.parametrize("column", KEEPS)
def test_a_kept_array_is_reported(column, checked):
    with pytest.raises(tw.KeptArrayError, match=f'"once0" kept sheep:{column} past'):
        run_once(pasture(checked=checked), KEEPS[column], writes="pos hungry", reads="vel life")


@pytest.mark.parametrize("count", [5, 400_000])
@pytest.mark.parametrize("raises", [False, True])
def test_a_kept_array_never_reaches_the_world_again(count, raises):
    w = pasture(count)
    start, before, kept = w.snapshot(), w.hash(), []

    @w.system(writes="pos.x")
    def hoard(c):
        if not kept:
            kept.append(c.pos.x[1:])
            assert not raises

    with pytest.raises(AssertionError if raises else tw.KeptArrayError):
        w.step()
    assert w["sheep"].pos.x[-1] == count - 1
    w.restore(start)
    assert kept[0][-1] == count - 1
    kept[0][:] = -1
    assert w.hash() == before
    w.spawn_many("sheep", 3 * count)
    w.step()
    assert w["sheep"].pos.x.min() == 0
    w.close()
    del w, start
    gc.collect()
    assert kept[0].sum() == 1 - count


def test_an_array_that_only_garbage_holds_is_not_kept():
    def body(c):
        cycle = [c.pos.x]
        cycle.append(cycle)
        return True

    assert run_once(pasture(), body, reads="pos")


def test_the_argument_works_only_in_its_call_and_on_its_thread():
    def body(c):
        def elsewhere():
            with pytest.raises(tw.StateError, match="thread"):
                _ = c.pos.x
            refused.append(True)

        thread = threading.Thread(target=elsewhere)
        thread.start()
        thread.join()
        return c, c.pos

    refused = []
    c, pos = run_once(pasture(), body, writes="pos")
    assert refused
    for use in (lambda: c.pos.x, lambda: pos.x, lambda: setattr(pos, "x", 1), c.entities, lambda: c.dt):
        with pytest.raises(tw.StateError, match='"once0" was kept past its call'):
            use()


@pytest.mark.parametrize(
    "line",
    [
        "sheep.pos.x[0] = 9",
        "x = sheep.pos.x; x[0] = 9",
        "sheep.pos.x[2:] *= 2",
        "tail = sheep.pos.x[2:]; tail *= 2",
        "sheep.pos.x[sheep.pos.x > 1] += 1",
        "sheep.pos.x[1:][0] = 9",
        "sheep.pos.x.fill(9)",
        "sheep.pos.x.sort()",
        "np.putmask(sheep.pos.x, np.arange(5) > 1, 9)",
        "np.copyto(dst=sheep.pos.x, src=9)",
        "np.add(1, 2, out=sheep.pos.x)",
        "np.add.at(sheep.pos.x, [0], 1)",
        "sheep.life.bag[:, 0] = 9",
        "sheep.life.kind[0] = 'ram'",
        "sheep.hungry[0] = True",
        "sheep.life.friend[:] = sheep.entities()",
        "sheep.life.friend[1:][0] = sheep.entities()[0]",
        "sheep.entities()[0].life.bag[0] = 9",
        "clock.sums[0] += 1",
    ],
)
def test_between_ticks_a_write_into_a_column_is_refused(line):
    w = pasture()
    with pytest.raises(tw.InvalidError, match=r"is a read-only copy.*\.copy\(\)"):
        exec(line, {"sheep": w["sheep"], "clock": w["clock"], "np": np})


def test_between_ticks_a_whole_column_is_assigned():
    w = pasture()
    sheep, before = w["sheep"], w.hash()
    x = same = sheep.pos.x
    same += 1
    x = x.copy()
    x[0] = 7
    friends = sheep.life.friend.copy()
    friends[0] = sheep.entities()[1]
    assert (w.hash(), same[0]) == (before, 1)

    sheep.pos.x, sheep.life.friend = x, friends
    sheep.pos.x *= 2
    sheep.life.kind += "s"
    sheep.hungry |= sheep.pos.x > 9
    w["clock"].sums += 3
    sheep.entities()[0].life.bag += 1
    assert sheep.pos.x.tolist() == [14, 4, 6, 8, 10]
    assert sheep.hungry.tolist() == [True, False, False, False, True]
    assert (sheep.life.kind[0], sheep.life.friend[0]) == ("ewes", sheep.entities()[1])
    assert (w["clock"].sums.tolist(), sheep.life.bag.sum()) == ([3, 3], 3)
    with pytest.raises(tw.InvalidError, match=r"sheep:life\.age"):
        sheep.life.age -= 1


@pytest.mark.parametrize(
    "use",
    [
        lambda w: w.step(),
        lambda w: w.spawn("sheep"),
        lambda w: w["sheep"].pos.x,
        lambda w: w.close(),
        lambda w: w.snapshot(),
        lambda w: w.component("late"),
    ],
)
def test_a_system_cannot_go_round_its_declarations(use):
    w = pasture()
    with pytest.raises(tw.StateError, match="between ticks"):
        run_once(w, lambda c: use(w), reads="pos")

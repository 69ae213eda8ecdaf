"""Snapshots that go to other worlds and processes."""

import copy
import gc
import multiprocessing
import pickle
import threading
from pathlib import Path

import dask
import numpy as np
import pytest
import tickwork as tw

SCENARIOS = Path(__file__).parents[2] / "scenarios"
PATIENCE = 60  # seconds, after which a child has hung


def model(threads=1, rows=50):
    w = tw.World(seed=3, threads=threads)
    w.component("pos", "x:f64 name:symbol")
    w.table("units", components="pos")
    w.spawn_many("units", rows, {"pos.x": np.arange(rows)})

    @w.system(writes="pos.x")
    def move(c):
        c.pos.x = c.pos.x * 1.5 + c.tick

    return w


def carry_on(snapshot, ticks=3):
    with model(threads=2) as w:
        w.restore(snapshot)
        w.step(ticks)
        return w.hash(), w.snapshot()


def hash_of(snapshot):
    return carry_on(snapshot, 0)[0]


def test_an_earlier_snapshot_pickles_without_disturbing_its_world(tmp_path):
    w = model()
    w.spawn("units", {"pos": {"name": "early"}})
    w.step(2)
    snapshot, then = w.snapshot(), w.hash()
    w.keep_ticks(5)
    w.record(tmp_path / "run.twr")
    late = w.spawn("units")
    w.step(3)
    now = w.hash()
    back = pickle.loads(pickle.dumps(snapshot))
    assert (w.hash(), late.alive(), back.tick) == (now, True, 2)
    w.rollback(3)
    w.step(4)
    w.stop_recording()
    with tw.open_file(tmp_path / "run.twr") as file:
        assert (file.ticks, file.hash(5)) == (range(2, 8), now)
    other = model()
    other.restore(back)
    assert (other.hash(), other["units"].pos.name[-1]) == (then, "early")
    assert hash_of(pickle.loads(pickle.dumps(back))) == hash_of(copy.deepcopy(snapshot)) == hash_of(snapshot) == then


@pytest.mark.parametrize("fate", ["closed", "dropped", "extended", "failed"])
def test_a_snapshot_outlasts_what_happens_to_its_world(fate):
    w = model()
    snapshot, then = w.snapshot(), w.hash()
    w.step()
    if fate == "closed":
        w.close()
    elif fate == "dropped":
        del w
        gc.collect()
    elif fate == "extended":
        w.table("more", components="pos")
    else:
        w.inspector(tables="units")(divide_by_zero)
        with pytest.raises(ZeroDivisionError):
            w.step()
    assert hash_of(pickle.loads(pickle.dumps(snapshot))) == then


def divide_by_zero(c):
    raise ZeroDivisionError


@pytest.mark.parametrize("name", ["meadow", "factory"])
def test_modules_and_log_readers_come_along(name, tmp_path):
    a, b = (tw.load_model(SCENARIOS / f"{name}.lua") for _ in range(2))
    a.step(5)
    snapshot, then = a.snapshot(), a.hash()
    a.step(5)
    (tmp_path / "a.tws").write_bytes(snapshot._as_save())
    with tw.open_file(tmp_path / "a.tws") as file:
        assert file.hash() == then
    b.restore(pickle.loads(pickle.dumps(snapshot)))
    b.step(5)
    assert a.hash() == b.hash()


def test_a_world_with_other_tables_refuses_and_is_unchanged():
    other = tw.World(seed=3)
    before = other.hash()
    with pytest.raises(tw.Error, match=r"the snapshot.*units"):
        other.restore(model().snapshot())
    assert other.hash() == before


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_multiprocessing(method):
    w = model(threads=2)
    snapshot = w.snapshot()
    w.step(3)
    with multiprocessing.get_context(method).Pool(1) as pool:
        reached, returned = pool.apply_async(carry_on, [snapshot]).get(PATIENCE)
    assert reached == hash_of(returned) == w.hash()


def test_dask():
    w = model()
    runs = [dask.delayed(carry_on)(w.snapshot(), ticks) for ticks in (1, 2)]
    for reached, _ in dask.compute(*runs, scheduler="processes", num_workers=1):
        w.step()
        assert reached == w.hash()


def in_fork(function):
    """What the function returns, or the text of its error, in a child that inherits everything."""

    def report():
        try:
            sender.send(function())
        except tw.Error as error:
            sender.send(str(error))

    receiver, sender = multiprocessing.Pipe(False)
    child = multiprocessing.get_context("fork").Process(target=report)
    child.start()
    try:
        assert receiver.poll(PATIENCE)
        return receiver.recv()
    finally:
        child.kill()
        child.join()


def test_a_forked_child_can_use_and_close_a_world_with_threads():
    w = model(threads=2, rows=300_000)
    snapshot, then = w.snapshot(), w.hash()

    def child():
        w.step(2)
        hashes = w.hash(), hash_of(snapshot)
        w.close()
        return hashes

    got = in_fork(child)
    w.step(2)
    assert got == (w.hash(), then)


def test_a_forked_child_leaves_a_recording_alone(tmp_path):
    w = model()
    w.record(tmp_path / "run.twr")
    w.step()
    assert "recording" in in_fork(w.step)
    assert in_fork(w.close) is None
    with tw.open_file(tmp_path / "run.twr") as file:
        assert (file.ticks, file.about.finished) == (range(2), False)


def test_a_forked_child_refuses_a_world_that_another_thread_was_using():
    w, inside, forked = model(), threading.Event(), threading.Event()

    @w.inspector(tables="units")
    def wait(c):
        inside.set()
        forked.wait(PATIENCE)

    thread = threading.Thread(target=w.step)
    thread.start()
    inside.wait(PATIENCE)
    try:
        assert "in use" in in_fork(w.hash)
    finally:
        forked.set()
        thread.join()


def test_what_belongs_to_a_world_refuses_to_pickle():
    w = model()
    handles = w["units"].entities()
    for thing in [w, w["units"], handles, handles[0]]:
        with pytest.raises(TypeError, match="snapshot"):
            pickle.dumps(thing)

"""List fields: one entity's live list, and whole columns."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tickwork as tw
from worlds import run_once

STEPS = [[1, 2], [], [3]]


def walkers(count=3):
    w = tw.World()
    w.component("path", "steps:i16[] speed:f32")
    w.component("bag", "items:entity[] words:symbol[] moods:enum(calm,angry)[] flags:bool[]")
    w.resource("queue", "jobs:i32[]")
    w.table("units", "path", optional="bag")
    w.template("runner", table="units", values="path.speed=9")
    w.spawn_many("units", count, {"path.steps": STEPS[:count]})
    return w


def test_a_live_list():
    w = walkers()
    e = w["units"].entities()[0]
    steps = e.path.steps
    steps.push(5)
    steps.insert(0, 9)
    e.path.steps += [6, 7]
    steps[-1] += 1
    assert steps == e.path.steps == [9, 1, 2, 5, 6, 8] and steps[1:3] == [1, 2] and steps[::-2] == [8, 5, 1]
    assert (steps.pop(), steps.remove(index=1), len(steps), 5 in steps, steps.index(5)) == (8, 1, 4, True, 2)
    steps[1:3] = np.array([0])
    del steps[0]
    assert list(steps) == [0, 6] and repr(steps) == "[0, 6]"
    e.path.steps = w["units"].entities()[2].path.steps
    assert w["units"].path.steps.tolist() == [[3], [], [3]]
    steps = e.path.steps
    e.destroy()
    with pytest.raises(tw.StaleError):
        steps.push(1)


@pytest.mark.parametrize(
    ("use", "error"),
    [
        ("e.path.steps.push(1.5)", TypeError),
        ("e.path.steps.extend([1, 70000])", ValueError),
        ("e.path.steps.push([1])", ValueError),
        ("e.path.steps[2]", IndexError),
        ("e.path.steps.insert(3, 0)", IndexError),
        ("e.path.steps.remove(index=-3)", IndexError),
        ("e.path.steps.remove(0)", ValueError),
        ("e.path.steps.remove([1, 2])", ValueError),
        ("e.path.steps.remove()", TypeError),
        ("e.path.steps.remove(1, index=0)", TypeError),
        ("units.entities()[1].path.steps.pop()", IndexError),
        ("e.path.steps = 3", TypeError),
        ("e.bag.words", LookupError),
        ("e.bag = {'moods': ['sad']}", ValueError),
        ("e.bag = {'words': 'abc'}", TypeError),
        ("np.asarray(e.path.steps)[0] = 1", ValueError),
        ("units.path.steps = [[1], [2]]", ValueError),
        ("units.path.steps = [[1], None, [2]]", ValueError),
        ("units.path.steps = [[1], 5, [2]]", TypeError),
        ("units.path.steps = pa.array([[1], None, [2]])", ValueError),
        ("units.path.steps = pa.array([[1], [None], [2]])", ValueError),
        ("units.path.steps = (np.array([0, 2, 1, 2]), [1, 2])", ValueError),
        ("units.path.steps = (np.array([0, 1, 1, 1]), [1, 2])", ValueError),
        ("w.spawn_many('units', 2, {'path.steps': ([0, 1, 2], [5, 6])})", ValueError),
        ("units.path.steps[0] = [1]", ValueError),
        ("units.path.steps[0][0] = 1", ValueError),
        ("units.path.steps[1:].values[0] = 1", ValueError),
        ("units.path.steps.values += 1", ValueError),
        ("units.path.steps.offsets[1] = 1", ValueError),
        ("units.path.steps.lengths[1] = 1", ValueError),
        ("units.path.steps[np.array([0, -1])]", ValueError),
        ("units.bag.words = [['lost'], [], []]", tw.Error),
    ],
)
def test_what_is_refused_changes_nothing(use, error):
    w = walkers()
    before = w.hash()
    with pytest.raises(error):
        exec(use, {"np": np, "pa": pa, "w": w, "units": w["units"], "e": w["units"].entities()[0]})
    assert w.hash() == before


def test_remove_takes_a_value_as_python_does():
    steps = walkers()["units"].entities()[1].path.steps
    for value in (2, 0, 1, 2):
        steps.append(value)
    steps.remove(2)
    assert steps == [0, 1, 2]


@pytest.mark.parametrize(
    "assign",
    [
        "a.path.steps, b.path.steps = b.path.steps, a.path.steps",
        "x, y = ref.get(a), ref.get(b); ref.set(a, y); ref.set(b, x)",
        "x, y = w.ref('path').get(a), w.ref('path').get(b); a.path = y; b.path = x",
        "ref.set_many([a, b], [b.path.steps, a.path.steps])",
        "w['units'].path.steps = [[3], [], [1, 2]]",
    ],
)
def test_a_held_list_keeps_its_elements_when_its_field_is_assigned(assign):
    w = walkers()
    w.table("others", "path")
    a, _, b = w["units"].entities()
    old, elsewhere = a.path.steps, w.spawn("others").path.steps
    with pytest.raises(tw.InvalidError):
        a.path.steps = [70000]
    old[0] = 1  # a refused assignment leaves it live
    exec(assign, {"w": w, "a": a, "b": b, "ref": w.ref("path.steps")})
    assert (a.path.steps, b.path.steps, old, old[-1], len(old)) == ([3], [1, 2], [1, 2], 2, 2)
    with pytest.raises(tw.InvalidError, match="take the list again"):
        old.push(1)
    elsewhere.push(4)
    assert w["others"].path.steps.tolist() == [[4]]


def test_held_lists_in_a_system_and_of_a_resource():
    w = walkers()
    a, _, b = w["units"].entities()
    w["queue"].jobs = [1]
    jobs, watched = w["queue"].jobs, a.path.steps
    w["queue"].jobs = [2]

    def system(c):
        ref, queued = c.ref("path.steps"), c.queue.jobs
        x, y = ref.get(a), ref.get(b)
        ref.set(a, y)
        ref.set(b, x)
        swapped = ref.get(b)
        c.path.steps = c.queue.jobs = [9]
        return swapped.tolist(), queued.tolist()

    assert run_once(w, system, writes="path queue") == ([1, 2], [2])
    assert jobs == [1] and watched == [9]


def test_a_whole_column():
    steps = walkers()["units"].path.steps
    assert (steps.offsets.tolist(), steps.values.tolist(), steps.lengths.tolist()) == (
        [0, 2, 2, 3],
        [1, 2, 3],
        [2, 0, 1],
    )
    assert steps.values.dtype == np.int16 and steps[-1].tolist() == [3] and [len(each) for each in steps] == [2, 0, 1]
    assert steps[steps.lengths > 0].tolist() == [[1, 2], [3]] and steps[[2, 0]].tolist() == [[3], [1, 2]]
    assert pa.array(steps).to_pylist() == pl.Series(steps).to_list() == STEPS and repr(steps) == f"Lists({STEPS})"


NEW = [[7], [8, 9], []]
FORMS = {
    "lists": (NEW, NEW),
    "arrays": ([np.array(each, np.int64) for each in NEW], NEW),
    "mixed": ([range(7, 8), np.array([8, 9]), ()], NEW),
    "pair": ((np.array([0, 1, 3, 3]), np.array([7, 8, 9])), NEW),
    "arrow": (pa.array([[0], *NEW])[1:], NEW),
    "chunks": (pa.chunked_array([NEW[:1], NEW[1:]]), NEW),
    "pandas": (pd.Series(NEW, index=[5, 1, 0]), NEW),
    "polars": (pl.Series(NEW), NEW),
    "matrix": (np.arange(6).reshape(3, 2), [[0, 1], [2, 3], [4, 5]]),
    "one for all": ([4, 5], [[4, 5]] * 3),
    "empty": ([], [[]] * 3),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_taken_everywhere(form):
    given, wanted = FORMS[form]
    w = walkers()
    w["units"].path.steps = given
    w.spawn_many("units", 3, {"path.steps": given})
    w.spawn_many("runner", 3, {"path.steps": given})
    w.ref("path.steps").set_many(w.spawn_many("units", 3), given)
    assert w["units"].path.steps.tolist() == wanted * 4

    def system(c):
        assert c.path.steps.tolist() == STEPS
        c.path.steps = given
        assert c.path.steps.tolist() == wanted
        c.spawn_many("runner", 3, {"path.steps": given})
        c.spawn_where("units", np.array([False, True, True]), {"path.steps": given})

    w = walkers()
    run_once(w, system, writes="path", spawns="units")
    assert w["units"].path.steps.tolist() == wanted * 2 + wanted[1:]


def test_lists_in_a_system():
    w = walkers()
    units = w["units"].entities()

    def system(c):
        before = c.path.steps
        c.path.steps = before.offsets, before.values * 2
        live = c.ref("path.steps").get(units[1])
        live.push(c.path.steps[0][1])
        c.queue.jobs.push(5)
        c.queue.jobs += [6]
        assert before.tolist() == STEPS and c.path.steps.tolist() == [[2, 4], [4], [6]]
        with pytest.raises(tw.InvalidError, match=r"c\.ref"):
            c.path.steps.values[0] = 0
        return live

    live = run_once(w, system, writes="path queue")
    assert units[1].path.steps == [4] and w["queue"].jobs == [5, 6]
    with pytest.raises(tw.StateError, match="kept"):
        live.push(1)
    gathered = run_once(w, lambda c: c.gather("path.steps", [units[2], None], [0]), looks_up="path")
    assert gathered.tolist() == [[6], [0]]
    with pytest.raises(tw.AccessError):
        run_once(w, lambda c: c.ref("path.steps").get(units[0]).push(1), reads="path")


def packed():
    w = walkers()
    a, b, _ = w["units"].entities()
    b.bag = {"items": [a, None], "words": ["żółw", ""], "moods": ["angry"], "flags": [True, False]}
    return w, a, b


def test_elements_of_every_kind():
    w, a, b = packed()
    b.bag.items.push(b)
    b.bag.moods.insert(0, "calm")
    assert b.bag.items == [a, None, b] and b.bag.words.pop(0) == "żółw" and b in b.bag.items
    bag = w["units"].bag
    assert bag.items.values.alive().tolist() == [True, False, True] and bag.words.tolist() == [[], [""], []]
    assert (bag.moods.values == "angry").tolist() == [False, True]
    with pytest.raises(tw.InvalidError, match="calm, angry"):
        _ = "sad" in b.bag.moods
    b.bag.items.remove(a)
    assert b.bag.items == [None, b]
    for write in (lambda: bag.items.values.__setitem__(0, None), lambda: bag.moods[1].fill("calm")):
        with pytest.raises(tw.InvalidError, match="read-only copy"):
            write()


def test_entities_of_an_abandoned_future_leave_a_kept_column():
    w, a, b = packed()
    before = w.snapshot()
    b.bag.items.push(w.spawn("units"))
    items = w["units"].bag.items
    w.restore(before)
    w.spawn("units")
    assert items[1].tolist() == [a, None, None] and b.bag.items == [a, None]
    with pytest.raises(ValueError, match="read-only"):
        items.values[0] = None


@pytest.mark.parametrize("source", ["world", "file"])
def test_exports_have_arrow_lists_and_load_back(source, tmp_path):
    w, a, b = packed()
    w.save(tmp_path / "units.tw")
    with tw.open_file(tmp_path / "units.tw") as file:
        table = (w if source == "world" else file)["units"]
        frame, arrow, polars = table.to_pandas(), pa.table(table), pl.DataFrame(table)
        assert table["path.steps"].tolist() == STEPS and table["bag.moods"].tolist() == [[], ["angry"], []]
        assert "[1, 2]" in repr(table) and "[angry]" in repr(table)
    arrow.validate(full=True)
    assert [each.tolist() for each in frame["path.steps"]] == polars["path.steps"].to_list() == STEPS
    assert arrow["bag.items"].to_pylist() == [None, [a.bits, None], None]
    assert arrow["bag.words"].to_pylist() == polars["bag.words"].to_list() == [None, ["żółw", ""], None]
    b.bag.items.clear()
    for values in (frame.drop(columns="bag.items"), arrow.drop_columns("bag.items"), polars.drop("bag.items")):
        again = walkers(0)
        again.spawn_frame("units", values)
        assert again.diff(w) is None
    b.path.steps.push(4)
    assert "path.steps" in again.diff(w)

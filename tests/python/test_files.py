"""Saves, recordings and CSV."""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tickwork as tw
from worlds import pasture


def model(table="units", fields="x:f32", speed=1):
    w = tw.World(seed=7, hz=30)
    w.component("pos", fields)
    w.component("note", "text:symbol")
    w.table(table, components="pos")
    w.table("events", components="note", policy="append", keep=1)
    w.spawn_many(table, 3, {"pos.x": [0, 10, 20]})

    @w.system(writes="pos", emits="events", tables=table)
    def move(c):
        c.pos.x += speed
        c.emit("events", {"note": {"text": f"t{c.tick}"}})

    return w


@pytest.fixture
def run(tmp_path):
    """A recording of ten ticks, with input after the fifth, and the hash of each tick."""
    with model() as w:
        w.record(tmp_path / "run.twr", keyframe_every=4)
        hashes = [w.hash()]
        for tick in range(10):
            if tick == 5:
                w.spawn("units")
            w.step()
            hashes.append(w.hash())
        w.stop_recording()
    return tmp_path / "run.twr", hashes


def test_a_recording_is_read_without_its_model(run):
    path, hashes = run
    with tw.open_file(path) as file:
        assert (file.about.recording, file.about.finished, file.about.seed, file.about.hz) == (True, True, 7, 30)
        assert [file.hash(tick) for tick in file.ticks] == hashes
        assert file.hash() == hashes[-1]
        assert file.tables == ["units", "events"]
        assert file["units"]["pos.x"].tolist() == [10, 20, 30, 5]
        assert file.table("units", 4)["pos.x"].tolist() == [4, 14, 24]
        assert file["units"].columns == ["handle", "pos.x"]
        assert file["units"]["handle"].dtype == np.uint64
        assert file["events"]["note.text"].tolist() == [f"t{tick}" for tick in range(10)]
        assert file.table("events", 3)["row"].tolist() == [0, 1, 2]
        assert len(file["events"]) == 10
        assert "t9" in repr(file["events"])


def test_what_a_file_lacks_is_named(run):
    with tw.open_file(run[0]) as file:
        with pytest.raises(tw.NotFoundError, match=r"not a keyframe.*tick=4.*replay\(file, start=4, to=6\)"):
            file.table("units", 6)
        with pytest.raises(tw.NotFoundError, match="has ticks 0 to 10, not tick 11"):
            file.table("units", 11)
        with pytest.raises(tw.InvalidError, match="tick"):
            file.hash(-1)
        with pytest.raises(tw.NotFoundError, match='no table "unit"; it has units, events'):
            file["unit"]
        units = file["units"]
        with pytest.raises(tw.NotFoundError, match=r'no column "pos.z"; it has handle, pos.x'):
            units["pos.z"]
    with pytest.raises(tw.StateError, match=r"run\.twr is closed"):
        units["pos.x"]


def test_bad_files_change_nothing(run, tmp_path):
    (tmp_path / "text").write_text("not a save, though long enough to have the header of one")
    w = model()
    before = w.hash()
    for path in [tmp_path / "text", tmp_path / "missing"]:
        for call in [tw.open_file, w.load, w.replay]:
            with pytest.raises(tw.FileError, match=path.name):
                call(path)
    with pytest.raises(tw.FileError, match="cannot write"):
        w.save(tmp_path / "missing" / "a.tws")
    with pytest.raises(ValueError, match="NUL"):
        w.save("a\0b")
    assert w.hash() == before


def test_replay_gives_any_tick(run):
    path, hashes = run
    w = model()
    with tw.open_file(path) as file:
        for tick in [6, 0, 3]:
            w.replay(file, start=tick, to=tick)
            assert (w.tick, w.hash()) == (tick, hashes[tick])
    w.replay(path)
    assert w.hash() == hashes[-1]
    with pytest.raises(tw.Error, match="tick 1"):
        model(speed=2).replay(path)


def test_an_exception_comes_out_of_a_replay(run):
    with pytest.raises(TypeError):
        model(speed=None).replay(run[0], to=2)


@pytest.mark.parametrize("tick", [0, 7, 8, 9])
def test_load_gives_the_tick_asked_for(run, tick):
    path, hashes = run
    w = model()
    unit = w["units"].entities()[0]
    w.load(path, tick=tick)
    assert (w.tick, w.hash(), unit.alive()) == (tick, hashes[tick], False)


def test_a_load_that_cannot_reach_its_tick_is_refused(run, tmp_path):
    with pytest.raises(tw.Error, match="11"):
        model().load(run[0], tick=11)
    with pytest.raises(TypeError):
        model(speed=None).load(run[0], tick=9)
    w = model()
    w.step(2)
    w.save(tmp_path / "a.tws")
    with pytest.raises(tw.Error, match="tick 0"):
        w.load(tmp_path / "a.tws", tick=0)


def test_a_renamed_reader_of_a_log_goes_on_once_that_is_declared(tmp_path):
    def world(reader):
        w = tw.World()
        w.component("note", "n:i32")
        w.table("events", "note", policy="append")
        w.system(reader, tables="events", reads="note")(lambda c: seen.extend(c.note.n))
        return w

    seen = []
    old, new = world("tally"), world("census")
    old.emit("events", {"note.n": 1})
    old.step()
    old.emit("events", {"note.n": 2})
    old.save(tmp_path / "a.tws")
    with pytest.raises(tw.FileError, match="tally"):
        new.load(tmp_path / "a.tws")
    new.load(tmp_path / "a.tws", renames={"tally": "census"})
    new.step()
    assert seen == [1, 2]


def test_load_renames_and_loses_only_when_told(tmp_path):
    old, path = model(fields="x:f32 z:f32"), tmp_path / "é.tws"
    old.step(2)
    old.save(path)
    new = model("mobs")
    with pytest.raises(tw.Error, match=r"pos\.z"):
        new.load(path, renames={"units": "mobs"})
    new.load(path, renames="units=mobs", allow_loss=["pos.z"])
    assert new["mobs"].pos.x.tolist() == [2, 12, 22]


def test_notes_name_the_model(tmp_path):
    w = model()
    w.set_note("author", "Ada")
    w.save(tmp_path / "a.tws")
    with tw.open_file(tmp_path / "a.tws") as file:
        assert file.notes == {"author": "Ada"}


def test_csv_and_diff(tmp_path):
    a, b, path = model(), model(), tmp_path / "units.csv"
    assert a.diff(b) is None
    a["units"].pos.x = [0, 0.1, 20]
    assert "pos.x: 0.1 against 10" in a.diff(b)
    a.write_csv("units", path)
    b.read_csv(b["units"], path)
    assert b["units"].pos.x[3:].tolist() == a["units"].pos.x.tolist()
    path.write_text("pos.x\n1\nfour\n")
    with pytest.raises(tw.InvalidError, match=r"units\.csv: line 3"):
        b.read_csv("units", path)
    with pytest.raises(tw.NotFoundError):
        b.write_csv("nothing", path)
    assert (len(b["units"]), path.read_text()) == (6, "pos.x\n1\nfour\n")


def test_a_csv_that_cannot_be_written_whole_leaves_the_old_file(tmp_path):
    w, path = pasture(10_000), tmp_path / "sheep.csv"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(tw.FileError, match="too large"):
            w.write_csv("sheep", path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_csv_follows_a_link_and_spares_a_read_only_file(tmp_path):
    w, path, link = model(), tmp_path / ("n" * 250), tmp_path / "link.csv"
    link.symlink_to(path)
    w.write_csv("units", link)
    assert link.is_symlink() and path.read_text().startswith("handle,pos.x")
    path.chmod(0o444)
    with pytest.raises(tw.FileError, match="read-only"):
        w.write_csv("events", path)


def test_a_csv_on_standard_output_comes_after_what_was_printed(tmp_path):
    script = "from test_files import model; print('first'); model().write_csv('units', '/dev/stdout'); print('last')"
    with (tmp_path / "log").open("w") as log:
        subprocess.run([sys.executable, "-B", "-c", script], stdout=log, cwd=Path(__file__).parent, check=True)
    lines = (tmp_path / "log").read_text().splitlines()
    assert (lines[:2], lines[5:]) == (["first", "handle,pos.x"], ["last"])


def test_files_that_refer_to_each_other_are_read_together(tmp_path):
    def fleet():
        w = tw.World()
        w.component("hull", "n:i32")
        w.component("gun", "target:entity")
        w.table("ships", "hull")
        w.table("guns", "gun")
        return w

    old, new, paths = fleet(), fleet(), {name: tmp_path / f"{name}.csv" for name in ("ships", "guns")}
    old.spawn("guns", {"gun.target": old.spawn("ships", {"hull.n": 7})})
    for name, path in paths.items():
        old.write_csv(name, path)
    new.spawn("ships")
    new.read_csv(paths)
    assert new["guns"].gun.target[0].hull.n == 7
    with pytest.raises(tw.WrongTypeError, match="a table and a path"):
        new.read_csv("ships")

"""tw.sweep. tests/cli has the rest of what a sweep does."""

import importlib
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import types
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tickwork as tw

HERD = """
import os, signal, time
import pace

ticks = 4
settings = {"a": 1.0, "b": 0.0, "label": "x", "fate": "live", "gates": [1, 2]}
seen = []

def set_up(w, s):
    seen.append(1)
    pace.seen.append(1)
    w.component("pos", "x:f64 side:enum(left,right)")
    w.resource("sum", f"x:f64 seen:i64={len(seen) + len(pace.seen)} gates:i64={sum(s.gates)} word:symbol")
    w["sum"].word = s.label
    w.spawn_many(w.table("herd", "pos"), 3, {"pos.side": ["left", "right", "right"]})
    w.measure("far", sum="pos.x", by="pos.side")
    w.measure("ticks", lambda c: 7, every=3)

    @w.system(writes="pos sum", tables="herd")
    def walk(c):
        c.pos.x += pace.STEP * c.randoms()
        c.sum.x = 3 * s.a + s.b
        if c.tick == 0:
            with open("ran", "a") as log:
                print(os.getpid(), file=log)
        if s.fate == "crash":
            os.kill(os.getpid(), signal.SIGUSR1)
        while s.fate == "hang" or (s.fate == "wait" and os.path.exists("hold")):
            time.sleep(0.01)
        if s.fate == "stop" and c.tick == 1:
            c.stop()
        if s.fate == "raise":
            print("about to")
            1 / 0
"""
FATES = {"vary": {"fate": ["live", "crash", "raise", "stop"]}, "seeds": 2}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("herd.py").write_text(HERD)
    Path("pace.py").write_text("STEP, seen = 1, []")
    Path("ran").touch()
    return tmp_path


def processes():
    return Path("ran").read_text().split()


def files_of(name, **arguments):
    with pytest.warns(RuntimeWarning, match="4 of 8 runs failed"):
        tw.sweep("herd.py", out=f"{name}.csv", **FATES, **arguments)
    return Path(f"{name}.csv").read_bytes(), Path(f"{name}.series.csv").read_bytes()


def test_the_frames_hold_what_each_world_would(folder):
    before = set(folder.iterdir())
    study = tw.sweep("herd.py", vary={"a": np.array([0.1, 2]), "fate": ["live", "stop"]}, seeds=2, seed=5, jobs=1)
    assert set(folder.iterdir()) == before
    assert len(set(processes())) == 1
    assert list(study.runs["sum.seen"]) == [2] * 8
    assert list(study.runs.ticks) == [4, 4, 2, 2] * 2
    assert study.runs.error.isna().all()
    for run, row in study.runs.iterrows():
        w = tw.load_model("herd.py", {"a": row.a, "fate": row.fate}, seed=row.seed)
        w.step(4)
        assert (row.hash, row["sum.x"], row["measure(ticks)"]) == (f"#{w.hash():016x}", 3 * row.a, 7)
        measures, own = w.measures(), study.series[study.series.run == run]
        assert own[list(measures)].to_numpy().tolist() == measures.to_numpy().tolist()
        assert (own[["a", "fate", "seed"]] == [row.a, row.fate, row.seed]).all(axis=None)
        assert row["far[right]"] == measures[measures.group == "right"].value.iloc[-1]


def test_values_keep_their_types_in_frames_and_in_parquet():
    labels = ["007", "true", "NA", "", "=1+1", "'=x", "'q", 'a,"b"\n\\', "1..3", "é"]
    study = tw.sweep("herd.py", vary={"label": labels}, settings={"gates": (3, 4, 5)}, ticks=0, out="x.parquet")
    runs, series = pd.read_parquet("x.parquet"), pd.read_parquet("x.series.parquet")
    for frame in (study.runs, runs):
        assert list(frame.label) == list(frame["sum.word"].fillna("")) == labels
        assert list(frame["sum.gates"]) == [12] * len(labels)
        assert (frame.seed.dtype, frame["sum.x"].dtype) == (np.int64, np.float64)
    pd.testing.assert_frame_equal(series, study.series, check_dtype=False)
    command = [sys.executable, "-m", "tickwork", "sweep", "herd.py", "--vary", "a=1..2", "--out", "y.parquet"]
    subprocess.run(command, check=True)
    assert list(pd.read_parquet("y.parquet")["sum.x"]) == [3, 6]


def test_the_same_bytes_on_any_workers(capsys):
    expected = files_of("one", jobs=1)
    assert capsys.readouterr().err.count("about to\n") == 2
    errors = pd.read_csv("one.csv").error.fillna("")
    assert ["crashed" in error for error in errors] == [False] * 2 + [True] * 2 + [False] * 4
    assert files_of("three", jobs=3) == expected
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert files_of("pool", executor=pool) == expected


def test_the_same_bytes_on_dask(folder):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(folder)}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, cluster.get_client() as dask:
        assert files_of("dask", executor=dask.get_executor()) == files_of("here")


def test_a_time_limit_holds_on_threads_too():
    with ThreadPoolExecutor(1) as threads, pytest.warns(RuntimeWarning, match="time limit of 1 s"):
        study = tw.sweep("herd.py", vary={"fate": ["hang", "live"]}, time_limit=1, executor=threads)
    assert list(study.runs.error.isna()) == [False, True]
    assert study.failed == 1


def test_an_executors_error_is_raised_and_loses_nothing():
    class Failing(ThreadPoolExecutor):
        left = 2

        def submit(self, *task):
            self.left -= 1
            return super().submit(*(task if self.left >= 0 else (int, "no number")))

    with Failing(1) as executor, pytest.raises(ValueError, match="no number"):
        tw.sweep("herd.py", seeds=5, out="x.csv", executor=executor, jobs=1)
    assert len(tw.sweep("herd.py", seeds=5, out="x.csv").runs) == len(processes()) == 5


def test_an_interrupt_loses_nothing_and_an_edit_is_noticed():
    def interrupt():
        deadline = time.monotonic() + 60
        while len(processes()) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    arguments = {"vary": {"fate": ["live", "wait"]}, "jobs": 1, "out": "x.csv"}
    Path("hold").touch()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        tw.sweep("herd.py", **arguments)
    signal.signal(signal.SIGINT, handler)
    Path("hold").unlink()
    assert len(tw.sweep("herd.py", **arguments).runs) == 2
    assert len(processes()) == 3
    Path("pace.py").write_text("STEP, seen = 2, []")
    with pytest.raises(tw.InvalidError, match=r"pace.py has changed.*`out`"):
        tw.sweep("herd.py", **arguments)


def test_a_design_from_salib():
    sample, analyze = (pytest.importorskip(f"SALib.{part}.morris") for part in ("sample", "analyze"))
    problem = {"num_vars": 2, "names": ["a", "b"], "bounds": [[0, 1], [0, 1]]}
    points = sample.sample(problem, 8, seed=1)
    design = pd.DataFrame(points, columns=problem["names"])
    assert design.duplicated().any()
    runs = tw.sweep("herd.py", design=design, ticks=1, series=False).runs
    assert (runs[["a", "b"]].to_numpy() == points).all()
    assert analyze.analyze(problem, points, runs["sum.x"].to_numpy())["mu_star"].tolist() == pytest.approx([3, 1])


def test_branching_from_a_world():
    w = tw.load_model("herd.py", seed=3)
    w.step(2)
    arguments = {"vary": {"a": [1, 2]}, "seeds": 2, "ticks": 3, "out": "x.csv"}
    study = tw.sweep("herd.py", start=w, **arguments)
    assert list(study.series[study.series.run == 0].tick.unique()) == [0, 1, 2, 3, 4, 5]
    for _, row in study.runs.iterrows():
        branch = tw.load_model("herd.py", {"a": row.a})
        branch.restore(w.snapshot(), seed=row.seed)
        branch.step(3)
        assert row.hash == f"#{branch.hash():016x}"
    count = len(processes())
    tw.sweep("herd.py", start=w.snapshot(), **arguments)
    assert len(processes()) == count
    w.step()
    with pytest.raises(tw.InvalidError, match=r"^`start` has changed"):
        tw.sweep("herd.py", start=w, **arguments)
    with pytest.raises(tw.InvalidError, match="Tickwork: `start` `vary`"):
        tw.sweep("herd.py", start=w, **arguments | {"ticks": 1})


def test_a_start_that_the_runs_cannot_follow():
    w = tw.load_model("herd.py", {"fate": "stop"})
    w.measure("late", count="herd")
    w.system(name="tax", tables="herd", reads="pos")(lambda c: None)
    w.step(4)
    with pytest.warns(RuntimeWarning) as caught:
        assert list(tw.sweep("herd.py", start=w).runs.ticks) == [0]
    added, stopped = (str(warning.message) for warning in caught)
    assert added.startswith("`start` got late, tax after it was loaded")
    assert stopped == "the model had stopped in `start`, so no run has a tick"


def test_a_design_keeps_its_named_index_and_may_be_any_frame():
    pytest.importorskip("pyarrow")
    duckdb = pytest.importorskip("duckdb")
    design = pd.DataFrame({"a": [2.0, 5.0], "b": [1.0, 0.5]}).set_index("a")
    design.to_parquet("design.parquet")
    for each in (design, "design.parquet", duckdb.sql("select a, b from 'design.parquet'")):
        assert list(tw.sweep("herd.py", design=each, ticks=1, out="x.csv").runs["sum.x"]) == [7, 15.5]


def test_loading_without_some_columns():
    Path("herd.csv").write_text('id,x,"notes, old"\n1,2,a\n')
    study = tw.sweep("herd.py", load={"herd": "herd.csv"}, ignore={"herd": ["id", "notes, old"]}, ticks=0)
    assert list(study.runs["far[left]"]) == [2]


def test_a_module_of_a_package_shares_no_state_through_it(folder, monkeypatch):
    package = folder / "elsewhere/flock"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "model.py").write_text(HERD.replace("import pace", "from . import pace"))
    Path("pace.py").rename(package / "pace.py")
    monkeypatch.syspath_prepend(package.parent)
    model = importlib.import_module("flock.model")
    assert list(tw.sweep(model, seeds=3, jobs=1, out="x.csv").runs["sum.seen"]) == [2, 2, 2]
    (package / "pace.py").write_text("STEP, seen = 20, []")
    with pytest.raises(tw.InvalidError, match=r"pace\.py has changed"):
        tw.sweep(model, seeds=3, out="x.csv")


def test_rules_are_compiled_once_and_off_the_clock(folder, monkeypatch):
    pytest.importorskip("numba")
    monkeypatch.setenv("TICKWORK_CACHE", str(folder / "cache"))
    Path("ruled.py").write_text(
        "import sys\n"
        "def set_up(w, s):\n"
        "    w.component('pos', 'x:f64')\n"
        "    w.spawn(w.table('herd', 'pos'))\n"
        "    had_numba = 'numba' in sys.modules\n"
        "    @w.rule(tables='herd')\n"
        "    def walk(one, c):\n"
        "        one.pos.x += 1\n"
        "    if not had_numba and 'numba' in sys.modules:\n"
        "        with open('ran', 'a') as log: print('compiled', file=log)\n"
    )
    assert tw.sweep("ruled.py", seeds=6, jobs=3, ticks=1, time_limit=1).failed == 0
    assert processes() == ["compiled"]


def test_a_built_in_model():
    pond = {
        "world": {"width": 40, "height": 40},
        "creature": {"speed": 8, "turn": 0.3, "burn": 10, "reach": 0.5, "split_at": 10, "hungry_below": 2},
        "food": {"count": 200, "value": 5},
    }
    runs = tw.sweep("ecosystem", settings=pond, vary={"creature": {"count": "10..20:10"}}, ticks=0).runs
    assert list(runs["rows(creatures)"]) == [10, 20]


@pytest.mark.parametrize(
    ("model", "arguments", "kind", "words"),
    [
        ("herd.py", {"vary": {"lable": ["a"]}}, tw.InvalidError, 'with `vary`.*did you mean "label"'),
        ("herd.py", {"vary": {"a": 3}}, tw.WrongTypeError, "needs a list for a"),
        ("herd.py", {"vary": {"label": "abc"}}, tw.WrongTypeError, "needs a list"),
        ("herd.py", {"vary": {"a": []}}, tw.InvalidError, "no values"),
        ("herd.py", {"vary": {"a=1,b": [1]}}, tw.InvalidError, "cannot be a setting's"),
        ("herd.py", {"design": np.ones((2, 2))}, tw.WrongTypeError, "give SALib's samples their names"),
        ("herd.py", {"design": {"a": [1, np.nan]}}, tw.InvalidError, "a in row 1 of design"),
        ("herd.py", {"design": {"a": [1], "b": [1, 2]}}, tw.InvalidError, "differ in length"),
        ("herd.py", {"design": "none.parquet"}, tw.FileError, "cannot read none.parquet"),
        ("herd.py", {"start": 3}, tw.WrongTypeError, "start must be a path"),
        ("herd.py", {"executor": 3}, tw.WrongTypeError, "Executor"),
        ("none.py", {}, tw.FileError, "no such file"),
        ("ecosytem", {}, tw.Error, 'did you mean "ecosystem"'),
        (types.ModuleType("typed"), {}, tw.InvalidError, "a .py file of its own"),
    ],
)
def test_mistakes_are_exceptions(model, arguments, kind, words):
    with pytest.raises(kind, match=words):
        tw.sweep(model, **arguments)

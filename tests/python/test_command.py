"""The command that pip installs, which runs Python models too. tests/cli has the rest of what it does."""

import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import polars as pl
import pytest
import tickwork as tw

BUILD = Path(os.environ["TICKWORK_BUILD"])
COMMAND = [sys.executable, "-m", "tickwork"]
HERD = """
import tickwork as tw
import pace

ticks, plot = 6, "sum.x"
settings = {"count": tw.setting(3, min=0), "fails_at": -1}

def set_up(w, s):
    print("setting up")
    w.component("pos", "x:f64")
    w.resource("sum", "x:f64")
    w.spawn_many(w.table("herd", "pos"), s.count)

    @w.system(writes="pos sum", tables="herd")
    def walk(c):
        1 / (c.tick - s.fails_at)
        c.pos.x += pace.STEP * c.randoms()
        c.sum.x = c.pos.x.sum()
"""
SWEEP = ["sweep", "herd.py", "--vary", "count=2,5", "--vary", "fails_at=-1,2", "--seeds", "2", "--out"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("herd.py").write_text(HERD)
    Path("pace.py").write_text("STEP = 1")
    return tmp_path


def tickwork(*words, status=0, command=COMMAND, **options):
    result = subprocess.run([*command, *words], capture_output=True, text=True, timeout=120, check=False, **options)
    assert result.returncode == status, result.stderr
    return result


def hash_of(*words, **options):
    return int(json.loads(tickwork("run", *words, "--json", **options).stdout)["hash"], 16)


def started(*words):
    return subprocess.Popen([*COMMAND, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def test_a_run_is_that_of_load_model_and_goes_on_from_a_save():
    Path("big.lua").write_text('return { model = "herd.py", count = 9 }')
    w = tw.load_model("herd.py", {"count": 9}, seed=4)
    w.step(6)
    assert hash_of("herd.py", "--set", "count=9", "--seed", "4", "--threads", "2") == w.hash()
    first = tickwork("run", "big.lua", "--seed", "4", "--ticks", "2", "--save", "half.tw", "--plot", "plot.svg")
    assert "setting up" in first.stderr
    assert "warning" not in first.stderr
    assert hash_of("big.lua", "--from", "half.tw", "--ticks", "4") == w.hash()
    assert "walk" in tickwork("explain", "herd.py").stdout


def test_a_recording_replays_exports_and_differs(folder):
    (folder / "fast").mkdir()
    shutil.copy("herd.py", "fast")
    Path("fast/pace.py").write_text("STEP = 2")
    tickwork("run", "herd.py", "--record", "a.twr")
    tickwork("run", "fast/herd.py", "--record", "b.twr")
    tickwork("replay", "a.twr", "--model", "herd.py")
    tickwork("replay", "b.twr", "--model", "herd.py", status=1)
    w = tw.load_model("herd.py")
    w.step(3)
    exported = tickwork("export", "a.twr", "sum", "--tick", "3", "--model", "herd.py").stdout
    assert float(exported.split()[-1].split(",")[-1]) == w["sum"].x
    found = tickwork("diff", "a.twr", "b.twr", "--model", "herd.py", "--model", "fast/herd.py", status=1)
    assert "at tick 1, and not before" in found.stdout


@pytest.mark.skipif(not (BUILD / "libtickwork_inspector.a").exists(), reason="the build has no inspector")
def test_view_shows_the_systems():
    tickwork("run", "herd.py", "--record", "a.twr")
    with started("view", "a.twr", "--model", "herd.py") as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "inspector is at" in line)
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(f"{address}api/systems", timeout=60) as page:
                assert b"walk" in page.read()
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("source", "words", "status", "phrases"),
    [
        (HERD, ["--set", "fails_at=2"], 1, ['tick 2: system "walk"', 'herd.py", line 16, in walk', "ZeroDivision"]),
        (HERD, ["--set", "cuont=2"], 2, ['did you mean "count"']),
        (HERD, ["--save", "pace.py"], 2, ["would replace the model's file pace.py"]),
        ("def set_up(w, s):\n    w['herd']", [], 2, ["tickwork: herd.py:2: NotFoundError", "line 2, in set_up"]),
        ("def set_up(w, s)", [], 2, ["SyntaxError", "line 1"]),
        ("raise SystemExit(0)", [], 2, ["herd.py:1: SystemExit"]),
        ("", [], 2, ["herd.py: a model needs"]),
    ],
    ids=range(7),
)
def test_a_failure_has_its_status_and_its_line(source, words, status, phrases):
    Path("herd.py").write_text(source)
    result = tickwork("run", "herd.py", *words, status=status)
    assert (result.stdout, [phrase for phrase in phrases if phrase not in result.stderr]) == ("", []), result.stderr


@pytest.mark.parametrize(
    ("change", "name"),
    [("nonlocal n; n += 1", "n"), ("seen.append(c.tick)", "seen"), ("pace.STEP += 1", "pace.STEP"), ("roll()", "dice")],
)
def test_state_in_a_variable_is_named(change, name):
    Path("herd.py").write_text(
        "import random, pace\nseen, dice = [], random.Random(1)\ndef roll(): return dice.random()\n"
        f"def set_up(w, s):\n    n = 0\n    @w.system()\n    def count(c): {change}"
    )
    assert f"warning: {name}, which" in tickwork("run", "herd.py", "--ticks", "2", "--save", "a.tw").stderr


def test_a_sweep_has_the_same_bytes_on_any_workers_and_notices_an_edit():
    for jobs in "13":
        tickwork(*SWEEP, f"{jobs}.csv", "--jobs", jobs, status=1)
    results = Path("1.csv").read_text()
    assert results == Path("3.csv").read_text()
    assert results.count("ZeroDivisionError") == 4
    assert f"#{hash_of('herd.py', '--set', 'count=5', '--seed', '1'):016x}" in results
    Path("pace.py").write_text("STEP = 2")
    assert "pace.py" in tickwork(*SWEEP, "1.csv", status=2).stderr


needs_mpi = pytest.mark.skipif(not (BUILD / "tickwork-mpi").exists() or not shutil.which("mpirun"), reason="no MPI")


def mpi_environment(folder):
    local = runpy.run_path(Path(__file__).parents[1] / "cli/local_mpi.py")["environment_in"](folder)
    return local | {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}


@needs_mpi
def test_ranks_share_a_split_model(folder):
    Path("drift.py").write_text(
        "def set_up(w, s):\n"
        "    w.component('pos', 'x:f32')\n"
        "    w.table('boats', 'pos')\n"
        "    w.regions(along=(4,), wrap=True, extent=40, reach=1)\n"
        "    w.spawn_many('boats', 30, {'pos': {'x': list(range(30))}})\n"
        "    print('set up')\n"
        "    @w.system(tables='boats', writes='pos')\n"
        "    def sail(c):\n"
        "        c.pos.x = (c.pos.x + 1) % 40\n"
    )
    words = ["drift.py", "--ticks", "15"]
    done = tickwork("run", *words, "--json", command=["mpirun", "-np", "3", *COMMAND], env=mpi_environment(folder))
    result = json.loads(done.stdout)
    assert (result["ranks"], int(result["hash"], 16), done.stderr) == (3, hash_of(*words), "set up\n")


@needs_mpi
def test_ranks_run_rules_and_set_up_in_blocks(folder):
    source = (Path(__file__).parents[2] / "models/python/vicsek.py").read_text()
    Path("vicsek.py").write_text(source.replace("BLOCK = 100_000", "BLOCK = 700"))
    settings = ["particles=2000", "side=30", "regions.x=2", "regions.y=3"]
    words = ["vicsek.py", "--ticks", "20", *(word for each in settings for word in ("--set", each))]
    alone = hash_of(*words)
    done = tickwork("run", *words, "--json", command=["mpirun", "-np", "2", *COMMAND], env=mpi_environment(folder))
    result = json.loads(done.stdout)
    assert (result["ranks"], int(result["hash"], 16), done.stderr) == (2, alone, "")


@needs_mpi
def test_ranks_warn_once_of_a_variable_that_regions_change(folder):
    Path("tally.py").write_text(
        "calls, ticks_seen = [], []\n"
        "def set_up(w, s):\n"
        "    w.component('pos', 'x:f32')\n"
        "    w.regions(along=(4,), extent=40, reach=1)\n"
        "    w.system('whole')(lambda c: ticks_seen.append(c.tick))\n"
        "    w.system('tally', in_regions=True)(lambda c: calls.append(c.region.index))\n"
    )
    words = ["run", "tally.py", "--ticks", "5"]
    assert tickwork(*words).stderr == ""
    said = tickwork(*words, command=["mpirun", "-np", "2", *COMMAND], env=mpi_environment(folder)).stderr
    assert re.findall(r'(\w+), which .* was changed by system "(\w+)"', said) == [("calls", "tally")]


@needs_mpi
def test_a_sweep_has_the_same_bytes_under_mpi(folder):
    environment = mpi_environment(folder)
    sweep = ["sweep", "herd.py", "--seeds", "6", "--out"]
    tickwork(*sweep, "alone.csv")
    tickwork(*sweep, "ranks.csv", command=["mpirun", "-np", "2", *COMMAND], env=environment)
    assert Path("ranks.csv").read_text() == Path("alone.csv").read_text()


def test_a_second_interrupt_names_the_line_of_a_loop():
    Path("herd.py").write_text(
        "def set_up(w, s):\n    @w.system()\n    def spin(c):\n        print('in')\n        while True: abs(1)"
    )
    with started("run", "herd.py") as process:
        try:
            assert process.stderr.readline() == "in\n"
            process.send_signal(signal.SIGINT)
            assert "interrupt again" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 1
            assert "line 5, in spin" in process.stderr.read()
        finally:
            process.kill()


def test_a_shared_library_runs_as_in_the_c_command():
    Path("probe.lua").write_text(f'return {{ model = "{BUILD}/tests/cli/probe.so", ticks = 5 }}')
    assert hash_of("probe.lua") == hash_of("probe.lua", command=[BUILD / "tickwork"])


def test_the_c_command_says_how_to_get_this_one():
    assert "pip install" in tickwork("run", "herd.py", command=[BUILD / "tickwork"], status=2).stderr


def test_parquet_is_loaded_as_a_csv_is():
    frame = pl.DataFrame({"name": ["a", "b"], "x": [1.5, 4]})
    frame.write_parquet("herd.parquet")
    frame.write_csv("herd.csv")
    load = ["herd.py", "--ignore", "herd=name", "--load"]
    assert hash_of(*load, "herd=herd.parquet") == hash_of(*load, "herd=herd.csv") != hash_of("herd.py")
    Path("text.parquet").write_text("x\n1\n")
    for name, cause in [("herd", 'no column "name"'), ("none", "No such file"), ("text", "cannot read text.parquet")]:
        assert cause in tickwork("run", "herd.py", "--load", f"herd={name}.parquet", status=2).stderr


def test_a_sweep_notices_another_parquet_file():
    pl.DataFrame({"name": ["a", "b"], "x": [1000, 4000]}).write_parquet("herd.parquet")
    sweep = ["sweep", "herd.py", "--seeds", "3", "--jobs", "2", "--load", "herd=herd.parquet", "--out", "runs.csv"]
    tickwork(*sweep, "--ignore", "herd=name")
    assert pl.read_csv("runs.csv")["sum.x"].is_between(5000, 5012).to_list() == [True] * 3
    assert "--ignore" in tickwork(*sweep, "--ignore", "herd=name,x", status=2).stderr
    pl.DataFrame({"name": ["a"], "x": [1]}).write_parquet("herd.parquet")
    assert "herd.parquet" in tickwork(*sweep, "--ignore", "herd=name", status=2).stderr


def test_rules_are_shown_with_their_access(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    model = str(Path(__file__).parents[2] / "models/python/wolf_sheep.py")
    explain, profile = ["explain", model], ["run", model, "--ticks", "2", "--profile"]
    for words, mark in [(explain, "hunt +rule; in turn on wolves"), (profile, r"hunt \(rule\)")]:
        text = tickwork(*words).stdout
        assert re.search(mark, text)
        grazing, _, hunting = text.partition("\nrules: ")[2].partition("hunt")
        assert re.search("writes .*cells:grass.grown_at", grazing) and "grass" not in hunting
        assert re.search("destroys .*sheep", hunting)
    for words, member in [(explain, "systems"), (profile, "profile")]:
        systems = json.loads(tickwork(*words, "--json").stdout)[member]
        rules = {system["name"]: system["access"] for system in systems if system.get("rule")}
        assert list(rules) == ["graze", "hunt"]
        assert {"kind": "writes", "table": "cells", "column": "grass.grown_at", "module": None} in rules["graze"]
        assert {"kind": "destroys", "table": "sheep", "column": None, "module": None} in rules["hunt"]

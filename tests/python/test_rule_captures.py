"""What a rule takes from the Python around it, its source, and its cache."""

import io
import linecache
import os
import pdb
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
import tickwork as tw
from rule_oracle import load, row, stepped, world_of
from test_pickling import in_fork
from tickwork._rules import compiled


def result(w):
    w.step()
    return w["things"].v.f64[0]


def with_rule(function, **how):
    w = world_of([row(i8=1)])
    w.rule(tables="things", **{"compiled": False, **how})(function)
    return w


@pytest.mark.parametrize(
    ("start", "expression", "changes"),
    [
        ("X = 1", "X * 2", ["X = 7", "X = 2.5", "X = True", "X = np.float32(3)"]),
        ("X = None", "X or 9", ["X = 4", "X = None"]),
        ("class X: a = 1", "X.a", ["X.a = 2", "class X: a = 0.5"]),
        ("X = {'a': 1}", "X['a'] + len(X)", ["X['a'] = 2", "X['b'] = 3"]),
        ("X = {1: 5}", "X.get(n, 0) + sum(X.values())", ["X[1] = 6", "X = {2: 6}", "X[1] = 0.5"]),
        (
            "X = np.arange(3)",
            "X[n] + len(X)",
            ["X[1] = 8", "X.resize(5000, refcheck=False)", "X = np.arange(9.0)[::2]"],
        ),
        ("X = np.ones((2, 3))", "X[n, -n]", ["X[1, 2] = 4", "X = X.T.astype('>f4')"]),
        ("X = []", "sum((3, 4)[i] for i in X)", ["X.append(1)", "X += [0, 1]", "X.clear()"]),
        ("X = (1, 0.5)", "sum((3, 4)[a] * b for a, b in [X])", ["X = (0, 2)"]),
        ("X = []", "mood in X", ["X.append('cross')", "X.append('calm')"]),
        ("X = 'calm'", "mood == X", ["X = 'cross'"]),
        ("def X(a, b=1): return a + b\ndef Y(a): return -a", "X(n)", ["X.__defaults__ = (5,)", "X = Y"]),
        ("def Y(a): return 7", "abs(n)", ["abs = Y", "del abs"]),
    ],
)
def test_a_change_is_never_missed(tmp_path, start, expression, changes):
    names = load(tmp_path, f"{start}\ndef act(e, c):\n    n, mood = e.v.i8, e.v.mood\n    e.v.f64 = {expression}\n")
    w = with_rule(names["act"])
    for change in ["", *changes]:
        exec(change, names)
        assert result(w) == eval(expression, {**names, "n": 1, "mood": "calm"}), change


def test_a_system_changes_a_closure_in_the_middle_of_a_step():
    rate, w = 0, world_of([row()])

    @w.system(writes="v.i8")
    def speed_up(c):
        nonlocal rate
        rate = (1, 20, 0.5)[c.tick]

    @w.rule(tables="things", after="speed_up", compiled=False)
    def grow(e, c):
        e.v.f64 += rate

    w.step(3)
    assert w["things"].v.f64[0] == 21.5


def test_a_value_that_a_rule_cannot_take_is_refused_until_it_is_mended(tmp_path):
    names = load(tmp_path, "X = 1\ndef act(e, c):\n    e.v.i64 = X\n")
    w = with_rule(names["act"])
    for value, kind in [(2**70, tw.InvalidError), (0.5, tw.WrongTypeError), ("a", tw.WrongTypeError)]:
        names["X"] = value
        with pytest.raises(kind, match=r"model\.py:3: "):
            w.step()
    names["X"] = 3
    w.step()
    assert (w.tick, w["things"].v.i64[0]) == (1, 3)


def test_new_worlds_and_settings_compile_nothing():
    def world(settings):
        def act(e, c):
            e.v.f64 = e.v.f64 + settings.rate if e.v.mood == settings.mood else -1.0

        return with_rule(act, compiled=True)

    assert result(world(SimpleNamespace(rate=5, mood="calm"))) == 5
    loaded = set(compiled._LOADED)
    for rate, mood, expected in [(6, "calm", 6), (5.5, "calm", 5.5), (5.5, "cross", -1)]:
        assert result(world(SimpleNamespace(rate=rate, mood=mood))) == expected
    assert set(compiled._LOADED) == loaded


def test_a_rule_before_its_helper_and_before_another_table():
    def act(e, c):
        e.v.f64 += later()

    w = with_rule(act)

    def later():
        return 2

    w.table("others", components="v")
    assert result(w) == 2


def cell(number, text):
    """As IPython runs one."""
    name, names = f"<cell-{number}>", {}
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    exec(compile(text, name, "exec"), names)
    return names["act"]


def test_a_notebook_cell_is_run_again():
    w, second = with_rule(cell(1, "def act(e, c): e.v.f64 += 1\n")), cell(2, "def act(e, c): e.v.f64 += e.v.i8 * 10\n")
    assert result(w) == 1
    with pytest.raises(tw.InvalidError, match="replace=True"):
        w.rule(tables="things")(second)
    w.rule(tables="things", replace=True, compiled=False)(second)
    assert result(w) == 11
    with pytest.raises(tw.UnsupportedError, match="<cell-3>:1"):
        w.rule(tables="things", replace=True)(cell(3, "def act(e, c): import os\n"))
    assert result(w) == 21


def test_a_function_without_source():
    with pytest.raises(tw.UnsupportedError, match="has not kept the source"):
        with_rule(eval(compile("lambda e, c: None", "<nowhere>", "eval")))


@pytest.mark.parametrize(
    ("old", "new"), [("= 1", "= 2"), ("+=", "-="), ("> 0", "< 0"), ("        e.v.u8", "    e.v.u8")]
)
def test_a_file_that_was_edited_after_import(tmp_path, old, new):
    source = "def act(e, c):\n    if e.v.i8 > 0:\n        e.v.f64 = 1\n        e.v.u8 += 3\n    e.v.u16 = 4\n"
    act = load(tmp_path, source)["act"]
    (tmp_path / "model.py").write_text(source.replace(old, new))
    with pytest.raises(tw.UnsupportedError, match="has changed since act was defined"):
        with_rule(act)


def test_asserts_that_pytest_has_rewritten_are_no_edit():
    def act(e, c):
        n = e.v.i8
        assert -1 < n < 1 + 2
        assert n not in (4, 5) or not e.v.flag
        e.v.f64 = n

    assert result(with_rule(act)) == 1


def test_print(capsys):
    def act(e, c):
        print("load_factor", e.v.i8, [0.5], (1, None), f"{e.v.mood!r} {e.v.f64:.1f}", sep="|")

    result(with_rule(act))
    assert capsys.readouterr().out == "load_factor|1|[0.5]|(1, None)|'calm' 0.0\n"


def test_a_debugger_steps_through_the_rules_lines(tmp_path, monkeypatch):
    source = "def act(e, c):\n    n = e.v.i8 + 40\n    breakpoint()\n    n += 1\n    e.v.f64 = n\n"
    said = io.StringIO()
    debugger = pdb.Pdb(stdin=io.StringIO("p n\nuntil 5\np n, e.v.i8\nc\n"), stdout=said, nosigint=True, readrc=False)
    monkeypatch.setattr(sys, "breakpointhook", lambda: debugger.set_trace(sys._getframe(1)))
    assert result(with_rule(load(tmp_path, source)["act"])) == 42
    for words in ["(Pdb) 41", "model.py(5)act()", "(42, 1)"]:
        assert words in said.getvalue()


def wander(e, c):
    e.v.f64 += e.random()


def test_saves_rollback_replay_forks_and_pickles(tmp_path):
    def fresh():
        w = world_of([row()], 50)
        w.rule(tables="things")(wander)
        return w

    w = fresh()
    w.keep_ticks(4)
    w.record(tmp_path / "run.twr")
    w.step(2)
    w.save(tmp_path / "run.tws")
    snapshot = pickle.dumps(w.snapshot())
    w.step(2)
    w.stop_recording()
    end, loaded, restored, replayed = w.hash(), fresh(), fresh(), fresh()
    w.rollback(2)
    loaded.load(tmp_path / "run.tws")
    restored.restore(pickle.loads(snapshot))
    assert in_fork(lambda: (w.step(2), w.hash())[1]) == end
    for each in (w, loaded, restored):
        each.step(2)
    replayed.replay(tmp_path / "run.twr")
    assert {each.hash() for each in (w, loaded, restored, replayed)} == {end}
    assert stepped(wander, [row()] * 9).hash() == stepped(wander, [row()] * 9, compiled=True).hash()
    assert np.ptp(w["things"].v.f64) > 0


SCRIPT = """
import signal, sys
if "no numba" in sys.argv:
    sys.modules["numba"] = None
import tickwork as tw
signal.signal(signal.SIGINT, signal.default_int_handler)
w = tw.World(seed=1)
w.component("v", "x:i32")
things = w.table("things", components="v")
w.spawn("things")
forever = "forever" in sys.argv

@w.rule(tables="things")
def act(e, c):
    e.v.x = 7
    while forever:
        pass

if forever:
    print("running", flush=True)
w.step()
print(things.v.x[0], bool(sys.modules.get("numba")))
"""


def test_the_cache_and_a_second_ctrl_c(tmp_path):
    script, cache = tmp_path / "script.py", tmp_path / "cache"
    script.write_text(SCRIPT)
    command, environment = [sys.executable, script], {**os.environ, "TICKWORK_CACHE": str(cache)}

    def run(*arguments):
        done = subprocess.run([*command, *arguments], env=environment, capture_output=True, text=True, check=True)
        return done.stdout.strip(), "install numba" in done.stderr

    assert run("no numba") == ("7 False", True)
    assert run() == ("7 True", False)
    assert run() == ("7 False", False)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "forever"], env=environment, **pipes) as process:
        try:
            assert process.stdout.readline() == "running\n"
            for _ in range(150):
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
                    break
                process.send_signal(signal.SIGINT)
            assert process.poll() is not None
            assert "KeyboardInterrupt" in process.stderr.read()
        finally:
            process.kill()


def test_a_damaged_or_unwritable_cache_costs_only_time(tmp_path, monkeypatch):
    engines = []

    def run(folder):
        monkeypatch.setenv("TICKWORK_CACHE", str(folder))
        monkeypatch.setattr(compiled, "_LOADED", {})
        engines.append(compiled._LOADED)
        assert result(with_rule(cell(f"cache-{len(engines)}", "def act(e, c): e.v.f64 = 3\n"), compiled=True)) == 3

    run(tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_bytes(damaged := file.read_bytes()[:-9])
    run(tmp_path)
    assert len(file.read_bytes()) > len(damaged)
    run(file / "under a file")

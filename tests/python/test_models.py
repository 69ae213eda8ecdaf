"""tw.load_model: the same worlds as the command makes, and what Python can then do with them."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tickwork as tw

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("TICKWORK_BUILD", ROOT / "build/gcc")) / "tickwork"
MEADOW = ROOT / "scenarios/meadow.lua"
WOLF_SHEEP = ROOT / "models/lua/wolf_sheep.lua"
SMALL = {"creature": {"count": 300}, "food.count": 200, "spawners.1.rate": np.float32(900)}
SMALL_FLAGS = ["--set", "creature.count=300", "--set", "food.count=200", "--set", "spawners.1.rate=900"]
POND = {
    "world": {"width": 40, "height": 40},
    "creature": {"count": 50, "speed": 8, "turn": 0.3, "burn": 10, "reach": 0.5, "split_at": 10, "hungry_below": 2},
    "food": {"count": np.int64(200), "value": 5},
    "spawners": [{"x": 0, "y": 0, "width": 40, "height": 40, "rate": 400}],
}
POND_LUA = """return { model = "ecosystem", world = { width = 40, height = 40 }, food = { count = 200, value = 5 },
  creature = { count = 50, speed = 8, turn = 0.3, burn = 10, reach = 0.5, split_at = 10, hungry_below = 2 },
  spawners = { { x = 0, y = 0, width = 40, height = 40, rate = 400 } } }"""


def hash_by_command(file, *flags):
    output = subprocess.check_output([COMMAND, "run", file, "--ticks", "12", "--json", *flags])
    return int(json.loads(output)["hash"], 16)


def hash_by_python(model, settings=None, **options):
    with tw.load_model(model, settings, **options) as w:
        w.step(12)
        return w.hash()


@pytest.fixture
def write(tmp_path):
    def write(source, name="file.lua"):
        (tmp_path / name).write_text(source, encoding="utf-8")
        return tmp_path / name

    return write


def model_with(body):
    system = f"w:system {{ name = 'busy', run = function(b) {body} end }}"
    return f"return {{ name = 'm', set_up = function(w) {system} end }}"


@pytest.mark.parametrize(
    ("file", "settings", "options", "flags"),
    [
        (MEADOW, SMALL, {}, SMALL_FLAGS),
        (MEADOW, SMALL, {"seed": 7, "hz": 20, "threads": 3}, [*SMALL_FLAGS, "--seed", "7", "--set", "hz=20"]),
        (MEADOW, {**SMALL, "spawners": []}, {"checked": True}, [*SMALL_FLAGS, "--set", "spawners={}"]),
        (ROOT / "scenarios/factory.lua", None, {"isa": "scalar"}, []),
        (WOLF_SHEEP, None, {}, []),
        (str(WOLF_SHEEP), {"sheep": {"count": 9}}, {"seed": 0}, ["--set", "sheep.count=9", "--seed", "0"]),
    ],
)
def test_the_hash_is_the_commands(file, settings, options, flags):
    assert hash_by_python(file, settings, **options) == hash_by_command(file, *flags)


def test_a_built_in_model_by_name(write):
    assert hash_by_python("ecosystem", POND, seed=3) == hash_by_command(write(POND_LUA), "--seed", "3")


def test_a_scenario_finds_the_lua_model_beside_it(write):
    write(WOLF_SHEEP.read_text(encoding="utf-8"), "herd.lua")
    w = tw.load_model(write('return { model = "herd.lua", seed = 5, hz = 4, sheep = { count = 11 } }'))
    assert (len(w["sheep"]), w.seed, w.hz) == (11, 5, 4)


@pytest.mark.parametrize(("model", "settings", "table"), [("ecosystem", POND, "creatures"), (WOLF_SHEEP, {}, "sheep")])
def test_python_systems_join_a_model_but_cannot_take_its_columns(model, settings, table):
    w = tw.load_model(model, settings)
    seen = []

    @w.inspector(tables=table)
    def onlooker(c):
        seen.append(c.count)

    w.component("age", "ticks:i32")
    w.table("stones", components="age")
    w.spawn_many("stones", 2, {})

    @w.system(writes="age")
    def weather(c):
        c.age.ticks += 1

    w.step(3)
    assert len(seen) == 3
    assert min(seen) > 0
    assert w["stones"].age.ticks.tolist() == [3, 3]

    with pytest.raises(tw.OwnershipError, match=r"drift.*pos\.x"):
        w.system(writes="pos", tables=table, name="drift")(lambda c: None)
        w.build()


def cycle():
    loop = {}
    loop["again"] = loop
    return loop


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"creature": {"sped": 1}}, tw.InvalidError, r"creature\.sped.*speed"),
        ({"creature.speed": "fast"}, tw.InvalidError, r"creature\.speed"),
        ({"creature.count": -1}, tw.InvalidError, r"creature\.count"),
        ({"creature.count": 2**70}, tw.InvalidError, r"creature\.count"),
        ({"creature.speed": float("nan")}, tw.InvalidError, r"creature\.speed"),
        ({"creature": {"speed": None}}, tw.WrongTypeError, r"creature\.speed.*NoneType"),
        ({"spawners": [{"x": 0}]}, tw.InvalidError, r"spawners.1"),
        ({"food": {1.5: 1}}, tw.WrongTypeError, r"food has the key 1\.5"),
        ({"food.value": "a\0b"}, tw.InvalidError, r"food\.value.*NUL"),
        ({"food": cycle()}, tw.LimitError, r"food\.again.*limit of 32"),
        ({"seed": -1}, tw.InvalidError, "seed"),
    ],
)
def test_a_bad_setting_is_named(settings, error, words):
    with pytest.raises(error, match=words):
        tw.load_model(MEADOW, SMALL | settings)


def test_a_bad_model_is_named_and_nothing_is_printed(write, capfd):
    library = write("", "herd.so")
    for model, error, words in [
        ("ecosystm", tw.InvalidError, 'did you mean "ecosystem"'),
        ("ecosystem", tw.InvalidError, r"world\.width"),
        ("absent.lua", tw.FileError, r"absent\.lua"),
        (3, tw.WrongTypeError, "a path or a module"),
        (write("\nreturn {", "cut.lua"), tw.InvalidError, r"cut\.lua:2:"),
        (write("return { name = 'm', set_up = function() error 'no' end }"), tw.InvalidError, r"file\.lua:1: no"),
        (write(f"return {{ model = '{library.name}' }}", "native.lua"), tw.InvalidError, "only the tickwork command"),
    ]:
        with pytest.raises(error, match=words):
            tw.load_model(model)
    assert capfd.readouterr() == ("", "")


def test_a_scenario_that_cannot_be_stopped_does_not_end_the_process(write):
    program = (
        "import sys, tickwork as tw\ntry: tw.load_model(sys.argv[1])\nexcept tw.InvalidError as error: print(error)"
    )
    stuck = write('("a"):rep(60):find(("a*"):rep(30) .. "b")')
    assert "time limit" in subprocess.check_output([sys.executable, "-c", program, stuck], text=True, timeout=120)


def test_several_threads_load_at_once_and_each_gets_its_own_error():
    def attempt(number):
        with pytest.raises(tw.InvalidError, match=f"key_{number}"):
            tw.load_model(MEADOW, SMALL | {f"key_{number}": 1})
        return hash_by_python(MEADOW, SMALL)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(attempt, range(8))) == {hash_by_python(MEADOW, SMALL)}


def test_print_goes_to_sys_stderr(write, capsys):
    write(model_with(r"print('tick', b.tick, '\255')"), "m.lua")
    tw.load_model(write("print 'reading' return { model = 'm.lua' }")).step(2)
    assert capsys.readouterr() == ("", "reading\ntick 0 \\xff\ntick 1 \\xff\n")


def test_c_systems_run_without_the_gil():
    w = tw.load_model(MEADOW, {"creature.count": 20_000, "food.count": 20_000})
    w.step()
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    usual = sys.getswitchinterval()
    # Python then never takes the GIL from this thread: the other runs only if a call lets go of it.
    sys.setswitchinterval(1000)
    try:
        other.start()
        with w._core as pointer:
            go.set()
            for _ in range(2000):
                assert tw._native.lib.tw_py_step(pointer, 1, w._core.scripts, tw._native.ffi.NULL, False) == 0
                if ran.is_set():
                    break
            assert ran.is_set()
    finally:
        sys.setswitchinterval(usual)
        go.set()
        other.join()


INTERRUPTED = """
import signal, sys, tickwork as tw
signal.signal(signal.SIGINT, signal.default_int_handler)
w = tw.load_model(sys.argv[1])
try:
    w.step(10**15)
except KeyboardInterrupt as interrupt:
    stopped_at = w.tick
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        w.step()
        print("went on", w.tick - stopped_at)
    except tw.FailedError as error:
        print(error)
"""


def interrupted(model, *, again):
    command = [sys.executable, "-c", INTERRUPTED, model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            for _ in range(60):
                try:
                    return process.communicate(timeout=0.5)[0]
                except subprocess.TimeoutExpired:
                    if again:
                        process.send_signal(signal.SIGINT)
            return "did not stop"
        finally:
            process.kill()


def test_ctrl_c_stops_a_lua_model_at_the_end_of_a_tick(write):
    model = write(model_with("if b.tick == 3 then print 'running' end for _ = 1, 1e5 do end"))
    assert interrupted(model, again=False) == "went on 1\n"


def test_a_second_ctrl_c_ends_a_lua_loop_with_no_end(write):
    output = interrupted(write(model_with("print 'running' while true do end")), again=True)
    assert "file.lua:1: interrupted" in output

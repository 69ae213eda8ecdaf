"""w.serve(): the page of a world that Python steps, or leaves idle."""

import gc
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tickwork as tw

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 60
FOR_EVER = 2**60
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ask(address, route, method="GET"):
    with OPENER.open(urllib.request.Request(f"{address}api/{route}", method=method), timeout=PATIENCE_SECONDS) as got:
        return json.load(got)


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def walkers():
    w = tw.World(seed=3, hz=1)
    w.component("pos", "x:f32 y:f32")
    w.table("walkers", components="pos")
    w.spawn_many("walkers", 50)

    @w.system(writes="pos")
    def walk(c):
        c["pos.x"] += c.randoms()

    return w


def rows(address):
    return ask(address, "schema")["tables"][0]["rows"]


@pytest.fixture
def pool():
    with ThreadPoolExecutor() as threads:
        yield threads


def test_an_idle_world_answers_and_shows_edits_and_rollbacks():
    with walkers() as w:
        address = w.serve().address
        assert rows(address) == 50
        w.keep_ticks(10)
        w.step(5)
        assert ask(address, "status")["tick"] == 5
        until(lambda: ask(address, "status")["idle"])
        edits = ask(address, "status")["edits"]
        w.spawn_many("walkers", 2)
        until(lambda: ask(address, "status")["edits"] > edits)
        assert rows(address) == 52
        w.rollback(2)
        assert (ask(address, "schema")["tick"], rows(address), ask(address, "status")["rewinds"]) == (2, 50, 1)


def test_a_watched_run_answers_and_ends_on_the_same_hash(pool):
    def look():
        return {ask(address, route)["tick"] for _ in range(5) for route in ("schema", "systems", "rows?table=walkers")}

    with walkers() as w, walkers() as unwatched:
        address = w.serve().address
        looking = pool.submit(look)
        while not looking.done():
            w.step(7)
        assert len(looking.result()) > 1
        unwatched.step(w.tick)
        assert w.hash() == unwatched.hash()


def test_the_page_pauses_steps_and_resumes_one_call_of_step(pool):
    with walkers() as w:
        address = w.serve(paused=True).address
        stepping = pool.submit(w.step, 20)
        ask(address, "step?ticks=3", "POST")
        until(lambda: w.tick == 3)
        assert (ask(address, "schema")["tick"], ask(address, "status")["paused"], stepping.done()) == (3, True, False)
        ask(address, "resume", "POST")
        stepping.result(PATIENCE_SECONDS)
        assert w.tick == 20


def test_the_page_runs_no_tick_of_an_idle_world():
    with walkers() as w:
        address = w.serve().address
        ask(address, "step?ticks=2", "POST")
        assert (ask(address, "schema")["tick"], w.tick) == (0, 0)
        w.step(2)  # the steps that the page allowed are still there
        assert w.tick == 2


def test_closing_lets_a_paused_step_go_on(pool):
    with walkers() as w:
        inspector = w.serve(paused=True)
        stepping = pool.submit(w.step, 20)
        ask(inspector.address, "step", "POST")
        inspector.close()
        stepping.result(PATIENCE_SECONDS)
        assert (w.tick, inspector.closed, is_listening(inspector.port)) == (20, True, False)
        assert (repr(inspector), inspector._repr_html_()) == ("<Inspector, closed>", None)


@pytest.mark.parametrize("control", ["pause", "resume"])
def test_ctrl_c_stops_a_watched_step(pool, control):
    def interrupt():
        until(lambda: ask(address, "schema")["tick"] > 0)
        ask(address, control, "POST")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with walkers() as w:
        address = w.serve().address
        pool.submit(interrupt)
        with pytest.raises(KeyboardInterrupt):
            w.step(FOR_EVER)
        assert w.hash()


def test_ctrl_c_finishes_a_tick_that_is_held_after_a_system(pool):
    def interrupt():
        ask(address, "step-system", "POST")
        until(lambda: ask(address, "status")["held_after"] == "walk")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with walkers() as w, walkers() as twin:
        address = w.serve(paused=True).address
        pool.submit(interrupt)
        with pytest.raises(KeyboardInterrupt):
            w.step(FOR_EVER)
        twin.step()
        assert w.hash() == twin.hash()


def test_a_step_that_the_page_holds_says_so(pool, capsys, monkeypatch):
    monkeypatch.setattr("tickwork._server.QUIET_PAUSE_SECONDS", 0)
    with walkers() as w:
        with w.serve(paused=True) as inspector:
            stepping = pool.submit(w.step)
            until(lambda: f"127.0.0.1:{inspector.port}/ has paused" in capsys.readouterr().err)
        stepping.result(PATIENCE_SECONDS)


def test_a_failed_world_is_shown_and_does_not_hold_a_step():
    with walkers() as w:
        w.inspector("check")(lambda c: 1 / 0)
        address = w.serve().address
        with pytest.raises(ZeroDivisionError):
            w.step()
        assert "ZeroDivisionError" in ask(address, "status")["failure"]
        with pytest.raises(tw.FailedError):
            w.step()


def test_looking_at_half_made_definitions_leaves_no_error():
    with walkers() as w:
        address = w.serve().address
        w.system("late", reads="pos", after="early")(lambda c: None)
        with pytest.raises(urllib.error.HTTPError) as refusal:
            ask(address, "systems")
        assert "early" in json.load(refusal.value)["error"]
        w.system("early", reads="pos")(lambda c: None)
        w.step()
        assert [system["name"] for system in ask(address, "systems")["systems"]][:3] == ["walk", "early", "late"]


def test_a_world_has_one_inspector_and_keeps_it_if_another_cannot_open():
    with walkers() as w, walkers() as other:
        first = w.serve()
        assert w.serve().address == first.address
        with pytest.raises(tw.FileError, match="another program is using it"):
            w.serve(other.serve().port)
        assert rows(first.address) == 50
        assert (w.serve(paused=True).port, first.closed, ask(first.address, "status")["paused"]) == (
            first.port,
            True,
            True,
        )
        with pytest.raises(tw.InvalidError, match="port"):
            w.serve(65536)
    assert not is_listening(first.port)
    with pytest.raises(tw.StateError, match="closed"):
        w.serve()


def test_it_lasts_as_long_as_the_world_or_its_own_object():
    inspector = walkers().serve()
    gc.collect()
    assert rows(inspector.address) == 50
    port = inspector.port
    del inspector
    until(lambda: gc.collect() is not None and not is_listening(port))


def test_a_model_is_served_once_it_is_loaded(tmp_path):
    (tmp_path / "eager.py").write_text("def set_up(w, s):\n    w.serve()\n")
    with pytest.raises(tw.StateError, match="--serve"):
        tw.load_model(tmp_path / "eager.py")
    (tmp_path / "plain.py").write_text("def set_up(w, s):\n    pass\n")
    with tw.load_model(tmp_path / "plain.py") as w:
        assert ask(w.serve().address, "status")["title"] == "plain"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_the_world_but_not_the_inspector(pool):
    def look():
        while not enough.is_set():
            rows(inspector.address)

    with walkers() as w:
        inspector, enough, children = w.serve(), threading.Event(), []
        looking = pool.submit(look)
        reader, writer = os.pipe()
        for _ in range(10):
            if (child := os.fork()) == 0:
                try:
                    os.close(writer)
                    w.step(3)
                    os.read(reader, 1)
                    w.close()
                    os._exit(0 if inspector.closed else 1)
                finally:
                    os._exit(2)
            children.append(child)
            rows(inspector.address)
        enough.set()
        looking.result()
        inspector.close()
        is_taken = is_listening(inspector.port)
        os.close(writer)
        os.close(reader)
        assert [os.waitpid(child, 0)[1] for child in children] == [0] * 10
        assert not is_taken


def test_a_program_ends_while_it_serves():
    program = "import tickwork as tw; w = tw.World(); w.serve(); w.step(3)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=PATIENCE_SECONDS, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_only_pages_of_this_machine_may_frame_it():
    with walkers() as w, OPENER.open(w.serve().address) as page:
        ancestors = page.headers["Content-Security-Policy"].partition("frame-ancestors ")[2]
        assert (ancestors, page.headers["X-Frame-Options"]) == ("http://localhost:* http://127.0.0.1:*", None)


def test_a_build_without_the_inspector_says_what_is_missing(tmp_path):
    (tmp_path / "main.c").write_text("""
        #include "serving.h"
        #include <stdio.h>
        int main(void) {
            tw_world *w = tw_world_new(NULL);
            return tw_py_serve(w, 0, false, false) || tw_error_status(w) != TW_ERR_UNSUPPORTED || puts(tw_error(w)) < 0;
        }""")
    native, build = ROOT / "bindings/python/native", os.environ["TICKWORK_BUILD"]
    flags = [f"-I{ROOT / 'include'}", f"-I{native}", '-DINSPECTOR_LACKS="uPlot"', f"-L{build}", f"-Wl,-rpath,{build}"]
    subprocess.run([os.environ["CC"], "main.c", native / "serving.c", *flags, "-ltickwork"], cwd=tmp_path, check=True)
    assert "which was not built; install uPlot" in subprocess.check_output([tmp_path / "a.out"], text=True)


RULE_CELL = """
@w.rule(tables="walkers", replace=True)
def walk(walker, c):
    walker.pos.x += {}
"""


def test_in_a_notebook(tmp_path, monkeypatch):
    manager = pytest.importorskip("jupyter_client.manager")
    pytest.importorskip("ipykernel")
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    kernel, client = manager.start_new_kernel(startup_timeout=PATIENCE_SECONDS)

    def cell(code):
        """What it shows, by type."""
        said = []
        reply = client.execute_interactive(code, timeout=PATIENCE_SECONDS, output_hook=said.append)["content"]
        assert reply["status"] == "ok", reply
        return next((each["content"]["data"] for each in said if each["msg_type"] == "execute_result"), None)

    def first_x():
        return ask(address, "rows?table=walkers&columns=pos.x")["columns"]["pos.x"][0]

    try:
        cell("import tickwork as tw\nw = tw.World()\nw.component('pos', 'x:f32 y:f32')")
        cell("w.table('walkers', components='pos')\nw.spawn_many('walkers', 5)")
        shown = cell("w.serve()")
        address = shown["text/plain"].removeprefix("<Inspector at ").removesuffix(">")
        assert shown["text/html"].startswith(f'<iframe src="{address}"')
        assert rows(address) == 5

        cell(RULE_CELL.format(1))
        cell("w.step(3)")
        assert first_x() == 3
        cell(RULE_CELL.format(10))
        cell("w.step(2)")
        assert first_x() == 23

        running = client.execute(f"w.step({FOR_EVER})", stop_on_error=False)
        until(lambda: ask(address, "schema")["tick"] > 5)
        ask(address, "pause", "POST")
        kernel.interrupt_kernel()
        reply = client.get_shell_msg(timeout=PATIENCE_SECONDS)
        assert (reply["parent_header"]["msg_id"], reply["content"]["ename"]) == (running, "KeyboardInterrupt")
        assert int(cell("w.tick")["text/plain"]) == ask(address, "schema")["tick"]
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)

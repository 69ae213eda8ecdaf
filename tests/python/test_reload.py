"""w.reload(), and --watch on a model in Python. tests/cli has the rest of that."""

import gc
import json
import re
import runpy
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path
from types import ModuleType

import pytest
import tickwork as tw

HERD = """
import pace

settings, hz = {"bonus": 0}, 1000

def set_up(w, s):
    w.component("pos", "x:i64")
    herd = w.table("herd", "pos")
    if not w.reloading:
        w.spawn_many(herd, 3)

    @w.system(writes="pos", tables="herd")
    def walk(c):
        c.pos.x += pace.STEP + s.bonus
"""
LUA = """\
return { name = "herd", set_up = function(w)
  w:component("pos", "x:i64")
  w:table { name = "herd", components = "pos" }
  w:system { name = "walk", writes = "pos", run = function(b) b.pos.x = b.pos.x + 1 end }
  w:spawn_many("herd", 3)
end }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("herd.py").write_text(HERD)
    Path("pace.py").write_text("STEP = 1")
    Path("herd.lua").write_text(LUA)


def places(w):
    return list(w["herd"].pos.x)


def test_the_world_takes_new_code_imports_and_settings(monkeypatch):
    w = tw.load_model("herd.py", {"bonus": 10}, seed=4)
    w.keep_ticks(2)
    w.step(2)
    before = w.hash()
    Path("pace.py").write_text("STEP = 5")
    monkeypatch.chdir("/")
    w.reload()
    assert (w.tick, w.hash(), w.seed, w.reloading) == (2, before, 4, False)
    w.step()
    assert places(w) == [37] * 3
    w.reload({"bonus": 100})
    w.reload()
    w.step()
    assert places(w) == [142] * 3
    w.rollback(3)
    assert places(w) == [37] * 3


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("def walk(c):", "def walk(c)", SyntaxError),
        ("herd = w.table", "herd = w.tabel", AttributeError),
        ("x:i64", "x:i8", tw.FileError),
        ("s.bonus", "1 // 0", ZeroDivisionError),
    ],
)
def test_a_broken_edit_raises_and_changes_nothing(old, new, error):
    w = tw.load_model("herd.py")
    table = w["herd"]
    w.step()
    Path("herd.py").write_text(HERD.replace(old, new))
    with pytest.raises(error):
        w.reload()
    w.step()
    assert list(table.pos.x) == [2] * 3


def test_entities_follow_a_table_to_its_new_place():
    w = tw.load_model("herd.lua")
    table, all_, snapshot = w["herd"], w["herd"].entities(), w.snapshot()
    second, dead = all_[1], all_[2]
    names = {second: "Dolly"}
    second.pos.x = 7
    dead.destroy()
    moved = LUA.replace("  w:component(", '  w:table { name = "pets" }\n  w:spawn_many("pets", 5)\n  w:component(')
    Path("herd.lua").write_text(moved.replace('"herd"', '"flock"'))
    w.reload(renames={"herd": "flock"})
    assert (second.table, second.pos.x, dead.alive()) == ("flock", 7, False)
    assert list(all_.alive()) == [True, True, False]
    assert names[w["flock"].entities()[1]] == "Dolly"
    with pytest.raises(tw.StateError, match="before the world was reloaded"):
        len(table)
    assert snapshot.tick == 0
    Path("herd.lua").write_text(moved.replace('"herd"', '"others"'))
    w.reload(allow_loss=["flock"])
    assert not second.alive()
    assert all_.tolist() == [None] * 3


def test_mods_come_and_go():
    Path("tax.lua").write_text('return { name = "tax", set_up = function(w) w:resource("till", "n:i64=3") end }')
    w = tw.load_model("herd.py")
    w.reload(mods=["tax.lua"])
    w.reload()
    assert w["till"].n == 3
    with pytest.raises(tw.FileError, match='allow the loss of "till"'):
        w.reload(mods=[])
    w.reload(mods=[], allow_loss="till")
    w.save("plain.tws")
    with tw.open_file("plain.tws") as file:
        assert (file.tables, "mods" in file.notes) == (["herd"], False)


def test_a_module_without_a_file_is_set_up_as_it_is_now():
    module = ModuleType("cell")
    Path("cell.py").write_text(HERD.replace("import pace", "").replace("pace.STEP", "9"))
    module.set_up = lambda w, _: w.spawn(w.table("herd"))
    w = tw.load_model(module)
    module.set_up, module.settings = runpy.run_path("cell.py")["set_up"], {"bonus": 0}
    w.reload()
    w.step()
    assert places(w) == [9]


def test_what_cannot_be_reloaded_is_refused():
    with pytest.raises(tw.StateError, match="load_model"):
        tw.World().reload()
    w = tw.load_model("herd.lua")
    w.system("look", reads="pos")(lambda _: None)
    with pytest.raises(tw.StateError, match='allow the loss of "look"'):
        w.reload()
    w.reload(allow_loss="look")
    w.measure("heads", count="herd")
    with pytest.raises(tw.StateError, match='allow the loss of "heads"'):
        w.reload()
    w = tw.load_model("herd.lua")
    w.record("run.twr")
    with pytest.raises(tw.StateError, match="stop recording"):
        w.reload()
    w.close()


def test_measures_and_lattices_go_on_as_if_nothing_had_happened():
    folder = Path(__file__).parents[2] / "models/lua"
    for name in ("wolf_sheep", "schelling"):
        steady, w = (tw.load_model(folder / f"{name}.lua") for _ in range(2))
        for _ in range(3):
            steady.step()
            w.reload()
            w.step()
        assert w.hash() == steady.hash()


def test_the_inspector_stays_on_its_port():
    w = tw.load_model("herd.lua")
    with w.serve() as page:
        Path("herd.lua").write_text(LUA.replace("x:i64", "x:i64 y:i64"))
        w.reload()
        with urllib.request.urlopen(page.address + "api/schema") as answer:
            assert [column["name"] for column in json.load(answer)["tables"][0]["columns"]] == ["pos.x", "pos.y"]
        w.step()
    assert page.closed


@pytest.mark.parametrize("model", ["herd.py", "herd.lua"])
def test_reloads_leave_no_objects_behind(model):
    w = tw.load_model(model)
    first, counts = w["herd"].entities(), []
    for _ in range(2):
        for _ in range(50):
            w.reload()
            w.step()
        gc.collect()
        counts.append(len(gc.get_objects()))
    assert counts[1] - counts[0] < 50
    assert first[0].pos.x == 100


def test_the_command_watches_a_model_and_its_imports():
    words = [sys.executable, "-m", "tickwork", "run", "herd.py", "--watch", "--save", "end.tws"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "watching 2 files" in process.stderr.readline()
            edits = [
                ("pace.py", "STEP = ", "not reloaded.*SyntaxError"),
                ("pace.py", "STEP = None", "not reloaded.*first tick.*TypeError"),
                ("pace.py", "STEP = 0", "reloaded pace.py"),
                ("herd.py", HERD.replace("x:i64", "x:i64 y:i64=8"), "reloaded herd.py"),
            ]
            for name, text, verdict in edits:
                Path("draft").write_text(text)
                Path("draft").replace(name)
                assert re.search(verdict, process.stderr.readline())
        finally:
            process.send_signal(signal.SIGINT)
        assert process.stderr.read() == "Wrote end.tws\n"
    assert process.returncode == 0
    with tw.open_file("end.tws") as file:
        assert list(file["herd"]["pos.y"]) == [8] * 3


@pytest.mark.parametrize("model", ["herd.py", "herd.lua"])
def test_what_the_host_disabled_or_removed_stays_so(model):
    w = tw.load_model(model)
    for change, place in ((w.disable_system, 0), (w.enable_system, 1), (w.remove_system, 1)):
        change("walk")
        w.reload()
        w.reload()
        w.step()
        assert places(w) == [place] * 3


def test_what_a_mod_disabled_goes_with_the_mod():
    Path("rest.lua").write_text('return { name = "rest", set_up = function(w) w:disable_system "walk" end }')
    w = tw.load_model("herd.lua", mods=["rest.lua"])
    w.step()
    w.reload(mods=[])
    w.step()
    assert places(w) == [1] * 3


RULED = """
def set_up(w, s):
    w.component("pos", "x:i64")
    w.component("load", "kg:i64")
    w.spawn_many(w.table("herd", "pos", optional="load"), 3)

    @w.rule(tables="herd")
    def walk(e, c):
        e.pos.x += 1
"""


def test_a_rule_that_a_reload_or_a_mod_removed_is_forgotten():
    Path("ruled.py").write_text(RULED)
    Path("rest.lua").write_text('return { name = "rest", set_up = function(w) w:remove_system "walk" end }')
    reloaded = tw.load_model("ruled.py")
    reloaded.remove_system("walk")
    reloaded.reload()
    for w in (reloaded, tw.load_model("ruled.py", mods=["rest.lua"])):
        w.step()
        assert places(w) == [0] * 3
        assert not w._core.rules


def test_a_template_that_the_host_added_is_not_lost_silently():
    w = tw.load_model("herd.lua")
    w.template("Old Ram", table="herd")
    w.templates({"ewe": {"table": "herd"}})
    with pytest.raises(tw.NotFoundError, match='nor such a template; did you mean "Old Ram"'):
        w.spawn("Old Rma")
    for name, other in (("Old Ram", "ewe"), ("ewe", "Old Ram")):
        with pytest.raises(tw.StateError, match=f'"{name}" was defined after'):
            w.reload(allow_loss=[other])
    w.reload(allow_loss=["Old Ram", "ewe"])
    with pytest.raises(tw.NotFoundError):
        w.spawn("ewe")


def test_a_list_of_members_can_be_read_and_added_to():
    w = tw.World()
    with pytest.raises(tw.NotFoundError, match="no list of members"):
        w.members("items")
    w.members("items", ["wood"])
    assert w.members("items", [*w.members("items"), "tea"]) == ["wood", "tea"]


def test_only_what_the_host_still_has_refuses_a_reload():
    w = tw.load_model("herd.lua")
    w.system(name="clash", writes="pos")(lambda c: None)
    with pytest.raises(tw.OwnershipError):
        w.step()
    w.system(name="peek", reads="pos")(lambda c: None)
    w.remove_system("peek")
    w.reload()
    w.members("breeds", ["merino"])
    with pytest.raises(tw.StateError, match='"breeds" was defined after'):
        w.reload()


def test_the_words_of_a_template_allow_no_other_loss():
    w = tw.load_model("herd.lua")
    w.template("head of herd", table="herd")
    Path("herd.lua").write_text(LUA.replace('"herd"', '"flock"'))
    with pytest.raises(tw.FileError, match="herd"):
        w.reload(allow_loss=["head of herd"])


def test_new_code_that_needs_a_removed_system_is_refused():
    w = tw.load_model("herd.lua")
    w.remove_system("walk")
    Path("trot.lua").write_text(
        'return { name = "trot", set_up = function(w) w:system { name = "trot", after = "walk", run = type } end }'
    )
    with pytest.raises(tw.NotFoundError, match=r'a system that the host has removed.*"walk"'):
        w.reload(mods=["trot.lua"])
    w.step()
    assert places(w) == [0] * 3

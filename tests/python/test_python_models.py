"""A Python file, or an imported module, as a model."""

import gc
import importlib.util
import inspect
import os
import pickle
import sys
import traceback
import weakref
from types import ModuleType

import pytest
import tickwork as tw

HERD = """
import tickwork as tw

ticks, hz, seed, plot = 7, 2, 5, "herd"
settings = {
    "count": tw.setting(3, min=0, max=100),
    "speed": 0.5,
    "wild": False,
    "field": {"kind": "grass", "gates": [{"at": 1, "width": tw.setting(2.0, min=0)}, {"at": 9, "width": 3.0}]},
}

def set_up(w, s):
    w.settings = s
    w.component("pos", "x:f64")
    w.spawn_many(w.table("herd", "pos"), s.count)

    @w.system(writes="pos")
    def walk(c):
        c.pos.x += s.speed
"""
LUA_HERD = """
return { name = "herd", hz = 2, seed = 5, set_up = function() end, settings = {
  count = { 3, min = 0, max = 100 }, speed = 0.5, wild = false,
  field = { kind = "grass", gates = { { at = 1, width = { 2.0, min = 0 } }, { at = 9, width = 3.0 } } } } }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "herd.py").write_text(HERD)
    (tmp_path / "herd.lua").write_text(LUA_HERD)
    return tmp_path


def imported(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def module_with(**members):
    module = ModuleType("cell")
    vars(module).update({"set_up": lambda w, s: None, **members})
    return module


def test_a_file_a_module_and_a_scenario_give_the_same_world(folder):
    (folder / "big.lua").write_text('return { model = "herd.py", count = 9 }')
    worlds = [tw.load_model(model, {"count": 9}) for model in ("herd.py", imported(folder / "herd.py"))]
    worlds.append(tw.load_model("big.lua"))
    for w in worlds:
        w.step(4)
        assert (w.seed, w.hz, list(w["herd"]["pos.x"])) == (5, 2, [2.0] * 9)
    assert len({w.hash() for w in worlds}) == 1
    assert tw.load_model("herd.py", seed=8, hz=4).seed == 8


def test_settings_are_plain_and_read_only():
    s = tw.load_model("herd.py", {"speed": 2, "count": 4.0, "field.gates.2.at": 7}).settings
    assert [(value, type(value)) for value in (s.speed, s.count, s.wild)] == [(2, float), (4, int), (False, bool)]
    assert (s["field"].kind, [gate.at for gate in s.field.gates], type(s.field.gates)) == ("grass", [1, 7], tuple)
    assert list(s) == ["count", "speed", "wild", "field"]
    assert pickle.loads(pickle.dumps(s)) == s
    with pytest.raises(tw.ReadOnlyError):
        s.count = 5
    with pytest.raises(AttributeError, match=r'settings\.field has no "knid"; did you mean "kind"'):
        _ = s.field.knid
    whole = tw.load_model("herd.py", {"field": {"gates": [{"at": 4}, {"width": 1}, {}]}}).settings
    assert [(gate.at, gate.width) for gate in whole.field.gates] == [(4, 2), (1, 1), (1, 2)]


@pytest.mark.parametrize(
    "settings",
    [{"count": 101}, {"count": 1.5}, {"cuont": 1}, {"speed": "x"}, {"speed": float("inf")}, {"wild": 1}, {"field": 3}],
)
def test_a_bad_setting_is_refused_as_for_lua(settings):
    messages = []
    for model in ("herd.py", "herd.lua"):
        with pytest.raises(tw.InvalidError) as caught:
            tw.load_model(model, settings)
        messages.append(str(caught.value).replace(model, ""))
    assert messages[0] == messages[1]


def test_a_save_has_the_notes_of_a_lua_model(folder):
    notes = []
    for model in ("herd.py", "herd.lua"):
        tw.load_model(model, {"speed": 4}).save("saved.tw")
        with tw.open_file("saved.tw") as file:
            assert file.notes["model_file"] == str((folder / model).resolve())
            notes.append((file.notes["model"], sorted(file.notes["settings"].splitlines())))
    assert notes[0] == notes[1]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"set_up": None}, "a model needs"),
        ({"set_up": lambda w, s: (yield)}, "a model needs"),
        ({"ticks": -1}, "ticks must be an integer of at least 0"),
        ({"hz": 0}, "hz must be a number from"),
        ({"plot": 3}, "plot must be a string"),
        ({"settings": [1]}, "settings must be a dict"),
        ({"settings": {"seed": 1}}, "a key of every scenario"),
        ({"settings": {"a.b": 1}}, "without dots"),
        ({"settings": {"a": {"b": []}}}, r"a\.b is empty"),
        ({"settings": {"a": None}}, "not NoneType"),
        ({"settings": {"a": float("nan")}}, "is NaN"),
    ],
)
def test_a_malformed_model_is_refused(members, message):
    with pytest.raises(tw.InvalidError, match=f"^cell: .*{message}"):
        tw.load_model(module_with(**members))


def test_bounds_are_checked_where_they_are_written():
    with pytest.raises(tw.InvalidError, match="out of its range"):
        tw.setting(1, min=2)
    with pytest.raises(tw.WrongTypeError):
        tw.setting("one")


@pytest.mark.parametrize("source", ["\n1 / 0", "def set_up(w, s):\n    1 / 0"])
@pytest.mark.parametrize("model", ["bad.py", "names_bad.lua"])
def test_an_exception_keeps_its_traceback(folder, source, model):
    (folder / "bad.py").write_text(source)
    (folder / "names_bad.lua").write_text('return { model = "bad.py" }')
    with pytest.raises(ZeroDivisionError) as caught:
        tw.load_model(model)
    last = traceback.extract_tb(caught.tb)[-1]
    assert (last.filename, last.lineno, last.line) == (str(folder / "bad.py"), 2, "1 / 0")


def test_a_set_up_that_closes_its_world_or_has_two_writers_is_refused():
    def two_writers(w, s):
        w.resource("clock", "t:i64")
        w.system("one", writes="clock")(print)
        w.system("two", writes="clock")(print)

    with pytest.raises(tw.OwnershipError):
        tw.load_model(module_with(set_up=two_writers))
    with pytest.raises(tw.StateError, match="closed"):
        tw.load_model(module_with(set_up=lambda w, s: w.close()))


def test_files_are_read_anew_and_imports_stay_with_their_model(folder):
    def load(home, number):
        for name, source in {
            "m.py": f"import part\ndef set_up(w, s):\n    from lib import deep\n    w.seen = {number}, part.n, deep.n\n"
            "    w.function = set_up",
            "part.py": f"n = {number}",
            "lib/deep.py": f"n = {number}",
        }.items():
            path = folder / home / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(source)
            os.utime(path, (1, 1))
        w = tw.load_model(f"{home}/m.py")
        assert f"w.seen = {number}" in inspect.getsource(w.function)
        return w.seen

    assert [load("a", 1), load("a", 2), load("b", 3)] == [(1, 1, 1), (2, 2, 2), (3, 3, 3)]
    assert not {"part", "lib", "lib.deep", "__model__"} & set(sys.modules)


def test_a_world_ends_as_soon_as_it_is_dropped():
    gc.disable()
    try:
        world = weakref.ref(tw.load_model("herd.py")._core.world)
        assert world() is None
    finally:
        gc.enable()


def fingerprint(fields="x:i32=-1 y:i32=-1", tags="", side=4, mood="calm,angry", nodes="people", seed=0, **lattice):
    w = tw.World(seed=seed)
    w.component("pos", fields)
    w.component("mind", f"mood:enum({mood})")
    w.component("tag")
    w.table("people", f"pos mind {tags}")
    w.table("others", "pos")
    w.lattice("town", width=side, height=side, **{"tables": "people", **lattice})
    w.network("friends", table=nodes)
    before = w._core.schema.fingerprint()
    w.template("child", table="people")
    assert w._core.schema.fingerprint() != before
    return before


def test_the_fingerprint_follows_the_schema_and_nothing_else():
    assert fingerprint() == fingerprint(side=9, seed=3, fields="x:i32=0 y:i32=0")
    changes = [{}, {"tags": "tag"}, {"mood": "angry,calm"}, {"single": True}, {"tables": "others"}, {"nodes": "others"}]
    assert len({fingerprint(**change) for change in changes}) == len(changes)


def test_a_set_up_that_makes_its_own_world():
    model = ModuleType("own")
    model.set_up = lambda w, s: tw.World()
    with pytest.raises(tw.InvalidError, match="fill the one that it is given"):
        tw.load_model(model)
    model.set_up = lambda w, s: w
    assert tw.load_model(model).tick == 0

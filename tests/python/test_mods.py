"""Lua mods on a model in Python."""

import pytest
import tickwork as tw

MODEL = """\
settings = {"count": 2}
ticks = 3


def set_up(w, settings):
    w.component("good", "price:i32")
    w.table("goods", "good")
    w.spawn_many("goods", settings.count)

    @w.system(writes="good")
    def inflate(b):
        b.good.price += 1
"""

MOD = """\
return {
  name = "tax",
  settings = { rate = 2 },
  patch = function(data) data.count = 5 end,
  set_up = function(w, settings)
    local till = w:resource("till", "taken:i64")
    w:system { name = "collect", reads = "good", writes = "till", run = function(b)
      till.taken = till.taken + b.good.price:sum() * settings.rate
    end }
    w:measure { name = "taken", sum = "till.taken" }
  end,
}
"""


@pytest.fixture
def files(tmp_path):
    (tmp_path / "shop.py").write_text(MODEL)
    (tmp_path / "tax.lua").write_text(MOD)
    return tmp_path / "shop.py", tmp_path / "tax.lua"


def test_python_sees_what_a_mod_defines(files):
    model, mod = files
    w = tw.load_model(model, {"tax": {"rate": 3}}, mods=[mod])
    w.step(2)
    assert w["till"].taken == 3 * 5 * (1 + 2)


def test_a_sweep_takes_mods(files):
    model, mod = files
    study = tw.sweep(model, mods=[mod], vary={"tax.rate": [1, 2]}, jobs=1)
    assert list(study.runs["taken"]) == [30, 60]


def test_mods_are_a_list_of_files(files):
    model, mod = files
    with pytest.raises(tw.WrongTypeError, match="list of paths"):
        tw.load_model(model, mods=str(mod))
    with pytest.raises(tw.FileError, match="cannot read the mod"):
        tw.load_model(model, mods=["none.lua"])

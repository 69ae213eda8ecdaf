"""Member fields, templates, and saves across patches of the content."""

import pytest
import tickwork as tw


def camp(items):
    w = tw.World()
    w.members("items", items)
    w.component("stack", "kind:member(items) inside:member(items)[]")
    w.table("stacks", "stack")
    return w


def test_a_save_survives_a_patch(tmp_path):
    old = camp({"Iron Ore": 3, 'a "gem"': 9, "wood": 1})
    old.spawn("stacks", {"stack.kind": "Iron Ore", "stack.inside": ['a "gem"', "wood"]})
    old.save(tmp_path / "camp.tws")

    new = camp(["wood", "Pig Iron", *(f"item {i}" for i in range(1000))])
    with pytest.raises(tw.Error, match=r'"Iron Ore".*no member of items'):
        new.load(tmp_path / "camp.tws")
    new.load(tmp_path / "camp.tws", renames={"items:Iron Ore": "Pig Iron"}, allow_loss=['items:a "gem"'])
    assert list(new["stacks"]["stack.kind"]) == ["Pig Iron"]
    assert list(new["stacks"]["stack.inside"][0]) == ["wood"]


def test_only_a_member_can_be_written():
    w = camp(["wood"])
    with pytest.raises(tw.NotFoundError, match='did you mean "wood"'):
        w.spawn_many("stacks", 2, {"stack.kind": ["wood", "wod"]})
    with pytest.raises(tw.WrongTypeError, match="a list of names"):
        w.members("items", "wood stone")
    w.spawn("stacks")

    @w.system(writes="stack.kind")
    def spoil(b):
        b["stack.kind"] = "plum"

    with pytest.raises(tw.Error, match='"plum", which is no member of items'):
        w.step()


def army():
    w = tw.World()
    w.component("unit", "title:symbol health:i32=100 spells:symbol[] tint:f32[2]")
    w.component("held", "by:entity@destroy")
    w.component("shield", "left:i32=4")
    w.table("units", "unit", optional="shield")
    w.table("gear", "held")
    w.template("torch", table="gear")
    w.template("mage", table="units", values={"unit": {"health": 60, "spells": ["spark"]}, "shield": {}})
    w.template(
        "Mad Pyro",
        base="mage",
        values={"unit.title": 'The "Mad" Pyro', "unit.tint": (0.1, 2), "shield": False},
        children=[{"name": "torch", "link": "held.by", "count": 2}],
    )
    return w


def test_a_template_has_a_base_lists_and_children():
    w = army()
    pyro, mage = w.spawn("Mad Pyro"), w.spawn("mage", {"unit.spells": ["ice"]})
    assert (pyro.unit.title, pyro.unit.health, list(pyro.unit.spells)) == ('The "Mad" Pyro', 60, ["spark"])
    assert list(w["units"]["has(shield)"]) == [False, True] and list(mage.unit.spells) == ["ice"]
    assert list(w["gear"]["held.by"]) == [pyro, pyro]
    w.templates({"mage": {"table": "units", "values": {"unit.spells": []}}})
    assert list(w.spawn("Mad Pyro").unit.spells) == [] and list(pyro.unit.spells) == ["spark"]


def test_mistakes_in_a_template_are_named():
    w = army()
    with pytest.raises(tw.Error, match=r'did you mean "imp\.values"'):
        w.templates({"imp": {"table": "units", "valeus": {}}})
    with pytest.raises(tw.InvalidError, match=r"unit\.health: it takes an integer"):
        w.template("imp", table="units", values={"unit.health": 1.5})
    with pytest.raises(tw.WrongTypeError, match="a child is a dict"):
        w.template("imp", table="units", children=["torch"])
    w.step()


def test_a_rule_with_an_order_spawns_children():
    w = army()
    w.spawn_many("gear", 50)

    @w.rule(tables="gear", order="shuffled")
    def summon(item, c):
        c.spawn("Mad Pyro", {"unit.health": 7})
        item.destroy()

    w.step()
    assert len(w["units"]) == 50 and len(w["gear"]) == 100
    assert set(w["gear"]["held.by"]) == set(w["units"].entities())


@pytest.mark.parametrize("of_newborn", [False, True])
def test_a_rule_writes_only_members(of_newborn):
    w = camp(["wood"])
    w.spawn("stacks")

    @w.rule(tables="stacks", order="shuffled")
    def spoil(e, c):
        if of_newborn:
            c.spawn("stacks").stack.kind = "plum"
        else:
            e.stack.kind = "plum"

    with pytest.raises(tw.Error, match="no member of items"):
        w.step()

"""Member fields, and saves across patches of the content."""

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
    with pytest.raises(tw.Error, match='"Iron Ore".*no member of items'):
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

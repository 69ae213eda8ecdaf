"""Looks from Python. tests/looks has the engine's refusals."""

import pytest
import tickwork as tw


def herd():
    w = tw.World()
    w.component("life", "age:i32")
    return w, w.table("herd", components="life")


def test_a_look_goes_into_a_file_and_changes_no_hash(tmp_path):
    w, table = herd()
    before = w.hash()
    w.look(table, shape="wolf", by="life.age > tick", colour="black white", width=2)
    w.save(tmp_path / "a.tws")
    with tw.open_file(tmp_path / "a.tws") as file:
        assert (w.hash(), file.notes) == (before, {"map.look.herd": "wolf;#141414 #ffffff;2;life.age > tick"})


def test_a_mistake_leaves_the_world_usable():
    w, _ = herd()
    with pytest.raises(tw.InvalidError, match='the look of "herd": "gren" is no colour'):
        w.look("herd", colour="gren")
    with pytest.raises(tw.WrongTypeError, match="colour is a string, and not list"):
        w.look("herd", colour=["red"])
    w.step(1)
    assert w.tick == 1

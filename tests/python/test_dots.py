"""`x.component.field` reaches the column or raises, whatever the names."""

import copy

import pytest
import tickwork as tw
from worlds import run_once


def odd_world():
    w = tw.World()
    w.component("p", "_owner:i32=1 _column:i32=2 count:i32=3 __x:i32=4")
    w.component("_tag")
    w.resource("clock", "_t:i32")
    w.table("things", "p", optional="_tag")
    return w, w.spawn("things")


def with_each_holder(check):
    w, entity = odd_world()
    before = w.hash()
    check(entity)
    check(w["things"])
    assert w.hash() == before
    run_once(w, check, writes="p _tag")


def test_no_field_is_hidden_by_the_package_s_own_names():
    def check(holder):
        assert (holder.p._owner, holder.p._column, holder.p.count, holder["p.__x"]) == (1, 2, 3, 4)

    with_each_holder(check)


@pytest.mark.parametrize(
    "use", [lambda x: x._tag, lambda x: setattr(x, "_tag", True), lambda x: x.p.__x, lambda x: setattr(x.p, "__x", 0)]
)
def test_what_dots_cannot_reach_is_refused_with_the_way_that_can(use):
    def check(holder):
        with pytest.raises(AttributeError, match="brackets"):
            use(holder)

    with_each_holder(check)
    with pytest.raises(AttributeError, match="brackets"):
        odd_world()[0]["clock"]._t = 1


def test_a_component_cannot_be_copied():
    def check(holder):
        with pytest.raises(tw.WrongTypeError, match="copy its fields"):
            copy.copy(holder.p)

    with_each_holder(check)

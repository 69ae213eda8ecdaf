"""Tables that gain components, status effects that are refreshed and observed, and errors that name a killer."""

import numpy as np
import pytest
import tickwork as tw
from rule_worlds import both_kinds, by_n, cattery, checked_or_not, rule


def test_tables_templates_and_entities_follow_an_extension():
    w, cats = cattery()
    table, first = w["cats"], cats[0]
    w.template("tom", table="cats", values="life.energy=3")
    w.component("fur", "length:f32=2 knots:i32[]")
    w.component("wet")
    w.spawn("tom")
    assert w.extend(table, "fur", optional=["wet"]).columns[-3:] == ["fur.length", "fur.knots", "wet"]
    table.fur.length = np.arange(5)
    first.wet = True
    first.fur.knots.append(4)
    assert w.spawn("tom", {"fur.length": 9}).life.energy == 3
    assert table.fur.length.tolist() == [0, 1, 2, 3, 4, 9]
    assert table.to_pandas()["wet"].sum() == 1
    assert "fur.length" not in cattery()[0]["cats"].columns


def test_a_refused_extension_changes_nothing():
    w, _ = cattery()
    w.component("fur", "length:f32")
    w.table("rugs", "fur life")
    w.system("groom", reads="fur", writes="life.energy")(lambda c: None)
    w.system("eat", tables="cats", writes="life.energy")(lambda c: None)
    before, columns = w.hash(), w["cats"].columns
    with pytest.raises(tw.OwnershipError, match='extending "cats": system "eat"'):
        w.extend("cats", "fur")
    with pytest.raises(tw.NotFoundError, match="furr"):
        w.extend("cats", optional="furr")
    assert (w.hash(), w["cats"].columns) == (before, columns)
    w.step()


def test_a_name_that_a_system_looks_up_is_resolved_again():
    w, _ = cattery()
    w.component("fur", "length:i32=2")
    w.table("rugs", "fur")
    w.spawn_many("rugs", 9)
    sizes = []
    w.system("count", tables="cats", looks_up="fur")(lambda c: sizes.append(len(c["fur.length"])))
    w.step()
    w.extend("cats", "fur")
    w.step()
    assert sizes == [9, 4]


@both_kinds
def test_a_rule_reaches_the_new_columns(order):
    w, cats = cattery()
    ghost = w.spawn("ghosts")
    cats[0].life.friend = ghost

    @rule(w, order=order)
    def admire(cat, c):
        friend = cat.life.friend
        cat.life.energy = friend.shield.hp if friend.shield else -1

    w.step()
    assert cats[0].life.energy == -1
    w.extend("ghosts", optional="shield")
    ghost.shield = {"hp": 8}
    w.step()
    assert by_n(w, "life.energy") == [8, -1, -1, -1]


def burning_cattery(**options):
    w, cats = cattery(**options)
    w.component("burning", "left:i32=2 heat:f32[2]=1 by:entity")
    w.extend("cats", optional="burning")
    return w, cats


def test_a_system_refreshes_a_timer():
    w, cats = burning_cattery()
    cats[0].burning = cats[1].burning = {"left": 1}

    @w.system(tables="cats", adds="replace(burning)")
    def ignite(c):
        c.attach("burning", cats[:1])
        c.ref("burning.left").attach_many(cats[[1, 2, 1]], [5, 6, 7])

    w.step()
    assert [cat.burning.left for cat in cats[:3]] == [2, 7, 6]


@pytest.mark.parametrize(("order", "compiled"), [(None, False), ("row", False), (None, True)])
def test_a_rule_refreshes_a_timer(order, compiled):
    w, cats = burning_cattery()
    cats[1].burning = cats[2].burning = {"left": 1, "heat": [4, 4]}

    @rule(w, order=order, compiled=compiled)
    def ignite(cat, c):
        if cat.life.n == 1:
            c.detach("burning", cat.life.friend)
        else:
            c.attach("replace(burning)", cat.life.friend, {"left": 10 + cat.life.n, "by": cat})

    w.step()
    assert by_n(w, "has(burning)") == [True, True, False, True]
    assert (cats[1].burning.left, cats[1].burning.heat.tolist(), cats[1].burning.by) == (10, [1, 1], cats[0])


@both_kinds
@checked_or_not
def test_an_observer_copies_what_a_rule_left_in_a_component(order, checked):
    w, cats = burning_cattery(checked=checked)
    cats[0].burning = cats[1].burning = {"left": 9}
    fires = w.observer("fires", table="cats", event="changed", column="burning", copy="burning")

    @rule(w, order=order)
    def burn(cat, c):
        if cat.life.n == 2:
            cat.burning = {"left": 5}
        if cat.burning:
            cat.burning.left -= 1
            cat.burning = None
        if cat.life.n == 1:
            cat.burning = True

    w.step()
    assert (fires.burning.left.tolist(), fires.has_burning.value.tolist()) == ([8], [False])
    assert by_n(w, "has(burning)") == [False, True, False, False]
    assert cats[1].burning.left == 2


def test_a_stale_error_names_the_killer():
    w, cats = cattery()
    first = cats[0]

    @rule(w)
    def hunt(cat, c):
        if cat.life.n == 0:
            cat.destroy()

    w.step(2)
    cause = r'\(system "hunt" destroyed it at tick 0\)'
    with pytest.raises(tw.StaleError, match=cause):
        first.life.n  # noqa: B018
    with pytest.raises(tw.StaleError, match=cause):
        w.gather("life.n", cats)

    @rule(w)
    def visit(cat, c):
        cat.life.energy = cat.life.friend.life.n

    with pytest.raises(tw.StaleError, match=cause):
        w.step()

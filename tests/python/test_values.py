"""A value either fits its column or changes nothing."""

import itertools
import operator

import numpy as np
import pytest
import tickwork as tw
from worlds import pasture, run_once

REFUSED = [
    ("life.hp", np.ones(5), TypeError),
    ("life.hp", 1.5, TypeError),
    ("life.hp", "7", TypeError),
    ("life.hp", None, TypeError),
    ("life.hp", [1, 2, 3, 4, 40000], ValueError),
    ("life.hp", 2**70, ValueError),
    ("life.age", -1, ValueError),
    ("life.age", np.array([0, 1, 2, 3, 256]), ValueError),
    ("pos.y", 1e39, ValueError),
    ("pos.y", 10**400, ValueError),
    ("pos.y", np.ones(5, complex), TypeError),
    ("pos.y", np.ones(4), ValueError),
    ("pos.y", np.ones(1), ValueError),
    ("pos.y", np.ones((5, 1)), ValueError),
    ("pos.y", [[1], [1, 2]], ValueError),
    ("pos.y", np.ma.masked_less(np.arange(5.0), 1), ValueError),
    ("life.bag", np.ones(5, int), ValueError),
    ("life.bag", np.ones((5, 2), int), ValueError),
    ("life.kind", 3, TypeError),
    ("life.kind", "a\0b", ValueError),
    ("life.friend", np.ones(5, np.uint64), TypeError),
    ("hungry", np.ones(5, int), TypeError),
]


@pytest.mark.parametrize(("column", "value", "kind"), REFUSED)
def test_a_bad_value_names_its_column_and_changes_nothing(column, value, kind):
    def refuse(action):
        with pytest.raises(kind, match=f"sheep:{column}") as refusal:
            action()
        assert isinstance(refusal.value, tw.Error)

    def body(c):
        refuse(lambda: c.__setitem__(column, value))
        refuse(lambda: c.spawn_many("sheep", 5, {"pos.x": 1, column: value}))
        refuse(lambda: c.spawn_where("sheep", np.ones(5, bool), {"pos.x": 1, column: value}))

    w, untouched = pasture(), pasture()
    refuse(lambda: w["sheep"].__setitem__(column, value))
    refuse(lambda: w.spawn_many("sheep", 5, {"pos.x": 1, column: value}))
    access = {"writes": "pos life hungry", "spawns": "sheep"}
    run_once(w, body, **access)
    run_once(untouched, lambda c: None, **access)
    assert w.hash() == untouched.hash()


@pytest.mark.parametrize(
    "change",
    [
        lambda hp: hp.__setitem__(0, 1.5),
        lambda hp: hp[1:].__setitem__(slice(None), np.array([1, 2, 3, 70000])),
        lambda hp: hp.__setitem__(slice(None), [1, 2]),
        lambda hp: hp.__iadd__(0.5),
        lambda hp: hp.fill(2.5),
        lambda hp: np.put(hp, [0], 2.5),
        lambda hp: np.putmask(hp, hp > 0, 2.5),
        lambda hp: np.copyto(hp, np.full(5, 70000)),
        lambda hp: hp.__iadd__(np.array([1, 2, 3, 4, 70000])),
        lambda hp: hp.__iadd__(np.ones(4, np.int16)),
        lambda hp: np.add.at(hp, [0], 1.5),
        lambda hp: np.add.at(hp, [0, 0], 20000),
        lambda hp: np.multiply.at(hp, [0, 0], 200),
        lambda hp: np.copyto(hp, src=np.full(5, 70000)),
        lambda hp: np.copyto(dst=hp, src=np.full(5, 70000)),
        lambda hp: np.place(hp, hp > 0, vals=[70000]),
        lambda hp: np.putmask(hp, mask=hp > 0, values=np.full(5, 70000)),
        lambda hp: np.add(np.full(5, 70000), 1, out=hp, where=np.arange(5) > 1),
        lambda hp: np.add(hp, 70000, out=hp, dtype=np.int64),
        lambda hp: np.clip(np.full(5, 70000), 0, 10**6, out=hp),
        lambda hp: np.cumsum(np.full(5, 20000), out=hp),
        lambda hp: np.cumsum(np.full(5, 20000), 0, None, hp),
        lambda hp: np.take(np.full(5, 70000), np.arange(5), out=hp),
        lambda hp: np.concatenate([[1, 2], [3, 4, 70000]], out=hp),
        lambda hp: np.concatenate([[1, 2], [3, 4, 70000]], 0, hp),
        lambda hp: np.matmul(np.full((5, 2), 300), [300, 300], out=hp),
        lambda hp: np.divmod(np.full(5, 70000), 1, out=(hp, np.empty(5, int))),
        lambda hp: hp.__iadd__(32760),
        lambda hp: hp.__imul__(np.full(5, 4000, np.int16)),
        lambda hp: hp.__ipow__(5),
        lambda hp: hp[hp > 0].__iadd__(32760),
        lambda hp: hp.__setitem__(slice(None), hp + 32760),
    ],
)
def test_changes_in_place_are_checked_too(change):
    def body(c):
        with pytest.raises(tw.Error, match=r"sheep:life\.hp"):
            change(c.life.hp)

    w = pasture()
    run_once(w, body, writes="life")
    assert w["sheep"].life.hp.tolist() == [10] * 5


@pytest.mark.parametrize("count", [5, 1000])
def test_adds_to_one_row_are_not_dropped(count):
    def body(c):
        twice, once = np.array([1, 3, 1]), np.array([1, 3])
        with pytest.raises(tw.InvalidError, match=r"sheep:pos\.y: a row comes twice"):
            c.pos.y[twice] -= 1
        with pytest.raises(tw.InvalidError, match=r"np\.add\.at"):
            c.life.bag[twice, 0] += 1
        c.pos.y[once] += 1
        c.life.bag[twice, [0, 0, 1]] += 1
        c.hungry[twice] |= True

    w = pasture(count)
    run_once(w, body, writes="pos life hungry")
    assert (w["sheep"].pos.y.sum(), w["sheep"].life.bag.sum(), w["sheep"].hungry.sum()) == (2, 3, 2)


def test_a_reduction_into_a_column_is_checked():
    w = pasture()
    with pytest.raises(tw.InvalidError, match=r"sheep:life\.hp"):
        run_once(w, lambda c: np.full((2, 5), 20000, np.int16).sum(axis=0, out=c.life.hp), writes="life")
    assert w["sheep"].life.hp.tolist() == [10] * 5


def test_wider_integers_that_fit_are_taken():
    def body(c):
        c.life.age += np.arange(5)
        np.add.at(c.life.hp, [0, 0], 2)
        np.add.at(c.life.hp, [1, 1], [32760, -32760])
        np.cumsum(np.arange(5), out=c.life.bag[:, 0])
        np.add(np.array([1, 10**6, 10**6, 10**6, 10**6]), 1, out=c.life.bag[:, 1], where=np.arange(5) == 0)

    w = pasture()
    run_once(w, body, writes="life")
    assert w["sheep"].life.age.tolist() == [0, 1, 2, 3, 4]
    assert w["sheep"].life.hp[:2].tolist() == [14, 10]
    assert w["sheep"].life.bag.T[:2].tolist() == [[0, 1, 3, 6, 10], [2, 0, 0, 0, 0]]


@pytest.mark.parametrize("name", ["i8", "i32", "i64", "u8", "u32", "u64"])
def test_arithmetic_on_a_column_is_exact_or_refused(name):
    limits = np.iinfo(f"{name[0]}{int(name[1:]) // 8}")
    edges = [limits.min, limits.min + 1, 0, 1, 2, limits.max // 2, limits.max // 2 + 1, limits.max - 1, limits.max]
    w = tw.World()
    w.component("v", f"a:{name} b:{name}")
    table, pairs = w.table("t", "v"), list(itertools.product(edges, edges))
    w.spawn_many(table, len(pairs), {"v.a": [a for a, _ in pairs], "v.b": [b for _, b in pairs]})
    for operation in (operator.add, operator.sub, operator.mul):
        results = operation(table.v.a, table.v.b)
        for row, pair in enumerate(pairs):
            if limits.min <= operation(*pair) <= limits.max:
                assert results[row] == operation(*pair)
            else:
                with pytest.raises(tw.InvalidError, match=r"t:v\.a .* does not fit"):
                    results[row]


def test_a_result_that_does_not_fit_may_be_masked_or_asked_to_wrap():
    def body(c):
        c.life.age = np.arange(5)
        c.life.age = np.where(c.life.age > 0, c.life.age - 1, 9)
        c.life.bag = np.asarray(c.life.bag) - 1

    w = pasture()
    run_once(w, body, writes="life")
    assert (w["sheep"].life.age.tolist(), w["sheep"].life.bag.min()) == ([9, 0, 1, 2, 3], 65535)


@pytest.mark.parametrize("name", ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"])
def test_integers_are_exact_up_to_their_limits(name):
    limits = np.iinfo(f"{name[0]}{int(name[1:]) // 8}")
    w = tw.World()
    w.component("v", f"n:{name}")
    table = w.table("t", "v")
    w.spawn_many(table, 3, {"v.n": [limits.min, 1, limits.max]})
    assert table.v.n.tolist() == [limits.min, 1, limits.max]
    for beyond in (limits.min - 1, limits.max + 1):
        with pytest.raises(tw.InvalidError, match=f"t:v.n .* cannot hold {beyond}"):
            table.v.n = [0, 1, beyond]


def test_floats_may_be_rounded_infinite_or_strided():
    sheep = pasture()["sheep"]
    sheep.pos.x = np.array([0.1, 0, np.inf, 0, np.nan, 0, 1e-60, 0, 2, 0], ">f8")[::2]
    np.testing.assert_array_equal(sheep.pos.x, np.float32([0.1, np.inf, np.nan, 0, 2]))


def test_names_and_options_are_explained():
    w = pasture()
    with pytest.raises(tw.NotFoundError, match='did you mean "sheep"'):
        w.spawn("sheap")
    with pytest.raises(tw.NotFoundError, match=r'did you mean "pos\.'):
        w.spawn("sheep", {"pso.x": 1})
    with pytest.raises(tw.InvalidError, match="given twice"):
        w.spawn("sheep", {"pos.x": 1, "pos": {"x": 2}})
    with pytest.raises(tw.InvalidError, match="policy must be one of"):
        w.table("t", "pos", policy="log")
    with pytest.raises(tw.Error, match="f33"):
        w.component("c", "x:f33")
    with pytest.raises(tw.InvalidError, match="count"):
        w.spawn_many("sheep", -1)
    w.step()
    assert w.tick == 1


def test_a_data_frame_goes_back_in():
    w = pasture(0)
    w.table("stones", "pos")
    w.spawn_many("stones", 2, {"pos.x": [1, 2]})
    w.spawn_many("sheep", 2, w["stones"].to_pandas())
    assert w["sheep"].pos.x.tolist() == [1, 2]


@pytest.mark.parametrize("rows", [1, 4, 63, 64, 65, 5000])
@pytest.mark.parametrize("true", [2, 255])
def test_any_byte_but_zero_is_true(rows, true):
    def outcome(mask):
        w = tw.World()
        w.component("flag", "host:bool system:bool slice:bool born:bool")
        table = w.table("flags", "flag")
        w.spawn_many("flags", rows, {"flag.born": mask})
        table.flag.host = mask

        @w.system(writes="flag", destroys="flags")
        def use(c):
            c.flag.system = mask
            c.flag.slice[:] = mask
            if c.tick:
                c.destroy_where(mask)

        w.step()
        stored = w.hash()
        w.step()
        return stored, w.hash(), len(table)

    plain = np.arange(rows) % 2 == 0
    assert outcome((plain * true).astype(np.uint8).view(bool)) == outcome(plain)
    assert outcome(plain)[2] == rows // 2

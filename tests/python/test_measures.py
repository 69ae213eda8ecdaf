"""Measures against pandas, and stopping early."""

import pickle

import numpy as np
import pandas as pd
import pytest
import tickwork as tw

ROWS = 5003
NUMBERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"]
STAGES = ["S", "E", "I", "R"]
# A condition, and the same for pandas.
WHERES = {
    None: "index >= 0",
    "n.f32 > 0.25 and not tired": "f32 > 0.25 and not tired",
    "ill.stage>=E and n.i8 != -3 and ill.seen == true": "stage != 'S' and i8 != -3 and seen",
    "ill.town == 'New York' and has(shield)": "town == 'New York' and shielded",
    "shield.power <= 2 and n.u64 < 40": "shielded and power <= 2 and u64 < 40",
    "not (tired or n.i8 + n.u8 > 20)": "not (tired or i8 + u8 > 20)",
    "n.i64 > 1000": "i64 > 1000",
}
GROUPS = {None: None, "ill.stage": "stage", "ill.seen": "seen", "tired": "tired", "ill.town": "town"}
GROUPS |= {"n.i8": "i8", "n.i64": "i64", "n.u16": "u16", "shield.power": "power"}


def crowd():
    rng = np.random.default_rng(1)
    rows = {name: rng.integers(-50 * (name[0] == "i"), 50, ROWS) for name in NUMBERS[:-2]}
    rows |= {"f32": rng.normal(size=ROWS).astype(np.float32), "f64": rng.normal(size=ROWS) * 1e6}
    rows |= {"stage": rng.choice(STAGES[:3], ROWS), "town": rng.choice(["York", "New York", "Ayr"], ROWS)}
    rows |= {name: rng.random(ROWS) < 0.3 for name in ("seen", "tired", "shielded")}
    rows |= {"power": rng.integers(0, 5, ROWS)}
    w = tw.World()
    w.component("n", [f"{name}:{name}" for name in NUMBERS])
    w.component("ill", "stage:enum(S,E,I,R) town:symbol seen:bool")
    w.component("shield", "power:i32")
    w.component("tired")
    w.table("people", components="n ill", optional="shield tired")
    values = {f"n.{name}": rows[name] for name in NUMBERS}
    values |= {f"ill.{name}": rows[name].tolist() for name in ("stage", "town", "seen")}
    people = w.spawn_many("people", ROWS, values)
    w.ref("tired").attach_many(people[rows["tired"]])
    w.ref("shield").attach_many(people[rows["shielded"]])
    w.ref("shield.power").set_many(people[rows["shielded"]], rows["power"][rows["shielded"]])
    return w, pd.DataFrame(rows)


def groups_of(rows, key):
    if key is None:
        return {"": rows}
    if key == "power":
        rows = rows[rows.shielded]
    if rows[key].dtype == bool:
        return {"false": rows[~rows[key]], "true": rows[rows[key]]}
    return {str(each): rows[rows[key] == each] for each in (STAGES if key == "stage" else sorted(set(rows[key])))}


@pytest.mark.parametrize("where", WHERES)
def test_each_kind_agrees_with_pandas(where):
    w, rows = crowd()
    rows, rng, wanted = rows.query(WHERES[where]), np.random.default_rng(2), []
    for i, (by, key) in enumerate(GROUPS.items()):
        groups = groups_of(rows, key)
        fields, q = rng.choice(NUMBERS, 3), rng.choice([0, 0.1, 0.5, 0.937, 1])
        w.measure(f"count{i}", count="people", where=where, by=by)
        w.measure(f"sum{i}", sum=f"people:n.{fields[0]}", where=where, by=by)
        w.measure(f"mean{i}", mean=f"n.{fields[1]}", where=where, by=by)
        w.measure(f"quantile{i}", quantile=f"n.{fields[2]}", q=q, where=where, by=by)
        for kind, field in zip(("count", "sum", "mean", "quantile"), ("f64", *fields), strict=True):
            arguments = [q] if kind == "quantile" else []
            wanted += [
                (0, f"{kind}{i}", group, float(getattr(own[field].astype(float), kind)(*arguments)))
                for group, own in groups.items()
            ]
    w.step(0)
    got = w.measures()
    assert list(got.columns) == ["tick", "measure", "group", "value"]
    assert got.iloc[:, :3].to_numpy().tolist() == [list(row[:3]) for row in wanted]
    np.testing.assert_allclose(got.value, [row[3] for row in wanted], rtol=1e-11)


def numbers(values):
    w = tw.World()
    w.component("n", "x:f64")
    w.spawn_many(w.table("t", components="n"), len(values), {"n.x": values})
    return w


@pytest.mark.parametrize(
    ("values", "q", "wanted"),
    [
        ([3.0], 0.7, 3),
        ([1, np.nan, 2], 0, np.nan),
        ([1, np.inf], 0, 1),
        ([1, np.inf], 0.7, np.inf),
        ([-np.inf, -np.inf, 1], 0.25, -np.inf),
        ([-1e308, 1e308], 0.5, 0),
        ([2, 2, 2, 5], 0.5, 2),
        ([5, 2, 2, 5], 0.5, 3.5),
    ],
)
def test_quantiles_at_the_edges(values, q, wanted):
    w = numbers(values)
    w.measure("m", quantile="n.x", q=q)
    w.step(0)
    np.testing.assert_equal(w.measures().value[0], wanted)


def test_nan_can_be_left_out_and_nothing_measured_is_an_empty_frame():
    w = numbers([1, np.nan, 2])
    empty = w.measures()
    w.measure("m", mean="n.x", where="n.x >= -inf")
    w.step(0)
    assert w.measures().value.tolist() == [1.5]
    assert (len(empty), list(empty.columns)) == (0, list(w.measures().columns))


def test_functions_give_a_number_or_groups_and_may_stop():
    w = numbers([1, 2, 3])

    @w.system(writes="n")
    def double(c):
        c.n.x *= 2

    def total(c):
        if c["t:n.x"].sum() > 20:
            c.stop()
        return c["t:n.x"].sum()

    w.measure("parts", lambda c: pd.Series(c["t:n.x"]).groupby(np.array([True, False, True])).sum(), every=5)
    w.measure("total", total)
    w.step(100)
    assert (w.tick, w.stopped) == (2, True)
    assert w.measures().to_numpy().tolist() == [
        [0, "parts", "false", 2],
        [0, "parts", "true", 4],
        [0, "total", "", 6],
        [1, "total", "", 12],
        [2, "total", "", 24],
        [2, "parts", "false", 8],
        [2, "parts", "true", 16],
    ]


def countdown():
    w = numbers([5, 9])

    @w.rule(tables="t")
    def count_down(each, c):
        each.n.x -= 1
        if each.n.x == 0:
            c.stop()

    w.measure("least", quantile="n.x", q=0, every=2)
    return w


def test_a_rule_stops_the_world_and_files_keep_that(tmp_path):
    w = countdown()
    w.record(tmp_path / "run.twr")
    w.step(100)
    w.step(100)
    stopped = pickle.dumps(w.snapshot())
    assert (w.tick, w.stopped, w.measures().value.tolist()) == (5, True, [5, 3, 1, 0])
    w.resume()
    w.step(100)
    w.stop_recording()
    assert w.tick == 9
    with tw.open_file(tmp_path / "run.twr") as file:
        pd.testing.assert_frame_equal(file.measures(), w.measures())
    other = countdown()
    other.replay(tmp_path / "run.twr")
    assert other.hash() == w.hash()
    other.restore(pickle.loads(stopped))
    assert (other.tick, other.stopped) == (5, True)


def test_an_exception_in_a_function_comes_through():
    w = numbers([1])
    w.measure("m", lambda c: 1 // (2 - c.tick))
    with pytest.raises(ZeroDivisionError) as caught:
        w.step(5)
    assert w.tick == 1
    assert all('measure "m"' in note for note in getattr(caught.value, "__notes__", []))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "one of count, sum"),
        ({"count": "t", "sum": "n.x"}, "one of count, sum"),
        ({"function": "t"}, 'count="sheep"'),
        ({"function": len, "by": "n.x"}, "takes no `where` or `by`"),
        ({"function": lambda _: None}, "gave NoneType"),
        ({"function": lambda _: {0.5: 1}}, "has the group 0.5"),
        ({"quantile": ("n.x", 0.5)}, "q=0.9"),
        ({"quantile": "n.x"}, "go together"),
        ({"quantile": "n.x", "q": 90}, "from 0 to 1"),
        ({"count": "t", "where": len}, "where is a string"),
        ({"count": "t", "every": 0}, "every must be from 1"),
    ],
)
def test_mistakes_are_named(arguments, message):
    def run():
        w = numbers([1])
        w.measure("m", **arguments)
        w.step()

    with pytest.raises(tw.Error, match=message):
        run()


def test_a_fault_names_the_measure_and_the_field_that_was_meant():
    w = tw.World()
    w.component("job", "wage:f64")
    w.table("workers", "job")
    with pytest.raises(tw.NotFoundError, match=r'did you mean "job\.wage"'):
        w.measure("pay", mean="wage")
    w.measure("twice", lambda c: {1: 1, "1": 2})
    with pytest.raises(tw.FailedError, match='measure "twice" failed: it gives two values'):
        w.step(0)

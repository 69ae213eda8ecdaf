"""Data frames on their way into a world."""

import datetime
import decimal
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tickwork as tw


def in_pieces(table):
    """Batches of two rows, all at an offset."""
    whole = pa.concat_tables([pa.table(table)] * 2).combine_chunks()
    return pa.Table.from_batches(whole.slice(len(table)).to_batches(2))


def through_duckdb(table):
    return pytest.importorskip("duckdb").from_arrow(pa.table(table))


def pandas_on_arrow(table):
    return pa.table(table).to_pandas(types_mapper=pd.ArrowDtype)


EXPORTS = [lambda table: table, tw.Table.to_pandas, pl.DataFrame, pa.table, in_pieces, through_duckdb, pandas_on_arrow]


def village(*, filled=True):
    w = tw.World()
    w.component("kin", "mother:entity friends:entity[] parents:entity[2] ages:u8[2]=7")
    w.component("life", "stage:enum(S,E,NA) name:symbol words:symbol[] past:enum(a,b)[] big:u64 low:i64 well:bool")
    w.component("job", "boss:entity crew:entity[] hours:f32[2]=8 rank:i16 trade:enum(x,y)")
    w.component("hungry")
    w.component("handle")
    people = w.table("people", "kin life", optional="job hungry handle")
    if filled:
        a, b, c, dead, _ = w.spawn_many(people, 5)
        b.kin = {"mother": a, "friends": [a, None, b], "parents": [None, c], "ages": [1, 255]}
        a.job = {"boss": b, "crew": [b], "rank": -3, "trade": "y"}
        b.life = {"stage": "NA", "name": "=a name of more than twelve bytes, ü", "words": ["NA", "", "x"]}
        c.life = {"stage": "E", "name": "NA", "past": ["b", "a"], "big": 2**64 - 1, "low": -(2**63), "well": True}
        c.hungry = True
        c.kin.mother = dead
        dead.destroy()
    return w, people


def rows_of(table, first=0):
    """With each reference as the place of its row among those from `first` on."""
    rows = pa.table(table).to_pylist()[first:]
    places = {row.pop("handle"): place for place, row in enumerate(rows)}
    for row in rows:
        for name in ("kin.mother", "job.boss"):
            row[name] = places.get(row[name])
        for name in ("kin.friends", "kin.parents", "job.crew"):
            row[name] = row[name] and [places.get(each) for each in row[name]]
    return rows


def one_field(field, column, **options):
    w = tw.World()
    w.component("c", f"v:{field}")
    table = w.table("t", "c")
    frame = pd.DataFrame({"v": column}) if isinstance(column, pd.Series) else pa.table({"v": column})
    w.spawn_frame(table, frame, **options)
    return pa.table(table)["c.v"].to_pylist()


@pytest.mark.parametrize("export", EXPORTS)
def test_a_tables_own_frame_loads_back_whole(export):
    w, people = village()
    expected = rows_of(people)
    assert expected[1]["kin.friends"] == [0, None, 1]
    other, copies = village(filled=False)
    other.spawn_many(copies, 3)
    added = other.spawn_frame(copies, export(people))
    assert rows_of(copies, 3) == expected and added.tolist() == copies.entities()[3:].tolist()
    w.spawn_frame("people", export(people))
    assert rows_of(people, 4) == expected


def test_a_frame_and_a_csv_give_the_same_world(tmp_path):
    w, people = village()
    w.write_csv(people, tmp_path / "people.csv")
    one, other = village(filled=False)[0], village(filled=False)[0]
    one.read_csv("people", tmp_path / "people.csv")
    other.spawn_frame("people", pl.DataFrame(people))
    assert one.hash() == other.hash()


INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"]
EDGES = [
    0,
    1,
    -1,
    *(sign * 2**bits + step for bits in (7, 8, 15, 16, 31, 32, 63, 64) for sign in (1, -1) for step in (-1, 0)),
]


def numpy_type(field):
    return np.dtype(f"{field[0]}{int(field[1:]) // 8}")


@pytest.mark.parametrize("field", INTEGERS)
def test_an_integer_is_kept_exactly_or_refused(field):
    limits = np.iinfo(numpy_type(field))
    for source in map(numpy_type, [*INTEGERS, "f32", "f64"]):
        held = [
            n
            for n in EDGES
            if (int(source.type(n)) == n if source.kind == "f" else np.iinfo(source).min <= n <= np.iinfo(source).max)
        ]
        fits = [n for n in held if limits.min <= n <= limits.max]
        assert one_field(field, np.array(fits * 100, source)) == fits * 100
        for number in set(held) - set(fits):
            with pytest.raises(tw.InvalidError, match=r'row 600, column "v" \(c.v\): .*outside the range'):
                one_field(field, np.array([1] * 600 + [number], source))


LONG = "a text of more than twelve bytes"
TEXTS = ["a", None, LONG, "", "a"]
DECIMALS = [decimal.Decimal(each) for each in ("-1.25", "0.05", "300")]


@pytest.mark.parametrize(
    ("field", "column", "expected"),
    [
        *(
            ("symbol", pa.array(TEXTS, kind)[1:], ["", LONG, "", "a"])
            for kind in ("string", "large_string", "string_view")
        ),
        (
            "symbol",
            pa.chunked_array([pa.array(each).dictionary_encode() for each in (["a", "b"], ["b", None])]),
            ["a", "b", "b", ""],
        ),
        ("symbol", [1234, 7], ["1234", "7"]),
        ("enum(a,b)=b", pa.DictionaryArray.from_arrays([1, None, 2], ["unused", "a", None]), ["a", "b", "b"]),
        ("enum(a,b)", pd.Series(["b", "a"], dtype=pd.CategoricalDtype(["z", "b", "a"])), ["b", "a"]),
        ("u8", pa.array([5, 9, 5]).dictionary_encode(), [5, 9, 5]),
        ("u8=4", [1.0, None, math.nan], [1, 4, 4]),
        ("u8=4", pa.nulls(2), [4, 4]),
        ("u8=4", pa.array([999, 2], mask=np.array([True, False])), [4, 2]),
        ("u8=4", ["3", "NA", "1e2"], [3, 4, 100]),
        ("u8=4", pd.Series([1, None, "2"], dtype=object), [1, 4, 2]),
        ("u8", pa.array([True, False] * 9)[3:6], [0, 1, 0]),
        ("bool", [0, 1], [False, True]),
        ("bool=true", pd.Series([False, None], dtype="boolean"), [False, True]),
        ("f32=2", pd.Series([1, math.nan]), [1, 2]),
        ("f32", [math.inf, 0.5], [math.inf, 0.5]),
        ("f64", np.array([-0.1, 6e-8, np.inf], np.float16), np.array([-0.1, 6e-8, np.inf], np.float16).tolist()),
        *(
            ("f64", pa.array(DECIMALS, kind(9, 2)), [-1.25, 0.05, 300])
            for kind in (pa.decimal32, pa.decimal128, pa.decimal256)
        ),
        ("u64", pa.array([2**64 - 1], pa.decimal128(38, 0)), [2**64 - 1]),
        *(
            ("i8[]", pa.array([[1], [2, 3], None, [], [4]], kind(pa.int64()))[1:], [[2, 3], [], [], [4]])
            for kind in (pa.list_, pa.large_list, pa.list_view)
        ),
        ("i8[]", pa.ListViewArray.from_arrays([2, 0], [1, 3], [7, 8, 9]), [[9], [7, 8, 9]]),
        ("i8[]", pd.Series([[1, 2], None, ()]), [[1, 2], [], []]),
        ("i8[]", pd.Series([math.nan]), [[]]),
        ("i8[2]=5", [[1, None], None, [3, 4]], [[1, 5], [5, 5], [3, 4]]),
        ("i8", pa.array([], pa.int8()), []),
    ],
)
def test_values(field, column, expected):
    assert one_field(field, column) == expected


def test_nan():
    assert np.isnan(one_field("f32", [1.0, None])[1]) and np.isnan(one_field("f32=2", [math.nan])[0])
    assert np.isnan(one_field("f32[]", [[1.0, None]])[0][1])
    w = tw.World()
    w.component("c", "v:f32=2")
    table = w.table("t", "c")
    w.spawn(table, {"c.v": math.nan})
    assert math.isnan(w.spawn_frame(table, table.to_pandas())[0].c.v)


@pytest.mark.parametrize(
    ("field", "column", "message"),
    [
        ("u8", pa.chunked_array([[1, 2], [3, None]]), 'row 3, column "v" .*missing.*v:u8=0'),
        ("u8", [1.0, 2.5], 'row 1, .*"2.5" is not a whole number'),
        ("f32", [1e300], "row 0, .*outside the range of f32"),
        ("bool", [1, 2], "row 1, .*neither true nor false"),
        ("enum(a,b)", ["a", "A"], 'row 1, .*"A" is not one of its names, which are a, b'),
        ("enum(a,b)", [0], "not one of its names"),
        ("enum(a,b)", ["a", None], "row 1, .*missing"),
        ("symbol", ["a\0b"], "NUL"),
        ("symbol", [b"\xff"], "not UTF-8"),
        ("i64", [datetime.date(2020, 1, 1)], 'column "v" .*dates or times'),
        ("i64", pd.Series(pd.to_datetime(["2020-01-01"])), "dates or times"),
        ("i64", [[1]], "holds lists"),
        ("i64", [{"a": 1}], "holds structs"),
        ("i8[]", [1], "needs a list in each row"),
        ("i8[]", [[1], [], [2, 200]], "row 2, .*element 1: .*outside the range"),
        ("i8[]", [[1], [None]], "row 1, .*element 0: it is missing"),
        ("i8[2]", [[1, 2], [3]], "row 1, .*1 elements, and the array has 2"),
        ("entity", [2.0**53], "float, which cannot hold a handle"),
        ("entity", [7], "no row has the handle 7"),
    ],
)
def test_refusals(field, column, message):
    with pytest.raises(tw.InvalidError, match=message):
        one_field(field, column)


def town():
    w = tw.World()
    w.component("person", "age:u8 home:entity mother:entity")
    w.component("pos", "x:f32 y:f32=1")
    w.component("aim", "x:f32")
    w.component("bag", "slots:u8[2]")
    w.component("job", "pay:u8 hours:u8=8")
    w.table("people", "person pos aim bag", optional="job")
    w.table("homes", "pos")
    return w


def test_names():
    w = town()
    frame = pd.DataFrame({"Age": [3], "Pos X": [4], "aim": [5], "slots[1]": [6], "up": [7], "junk": [object()]})
    (one,) = w.spawn_frame("people", frame.set_index("Age"), ignore="junk", rename={"up": "y"})
    assert (one.person.age, one.pos.x, one.aim.x, list(one.bag.slots), one.pos.y) == (3, 4, 5, [0, 6], 7)
    (one,) = w.spawn_frame("people", frame, columns=["aim"], rename={"up": "age"})
    assert (one.person.age, one.pos.x, one.aim.x) == (7, 0, 5)
    before = w.hash()
    for columns, options, message in [
        ({"x": [1]}, {}, 'could be "pos.x" or "aim.x"'),
        ({"person.agee": [1]}, {}, 'did you mean "person.age"'),
        ({"age": [1], "person.age": [1]}, {}, "column 1 too"),
        ({"slots[0]": [1], "slots": [[1, 2]]}, {}, "column 1 too"),
        ({"age": [1]}, {"ignore": ["agee"]}, 'no column "agee" to ignore; did you mean "age"'),
        ({"age": [1]}, {"rename": {"a": "b"}}, 'no column "a" to rename'),
        ({"age": [1]}, {"columns": []}, "names no column"),
        ({"age": [1, 2], "y": ["1", "two"]}, {}, 'row 1, column "y" .*not a number'),
    ]:
        with pytest.raises(tw.InvalidError, match=message):
            w.spawn_frame("people", pa.table(columns), **options)
    assert w.hash() == before


def test_the_columns_of_a_csv_are_chosen_likewise(tmp_path):
    w, path = town(), tmp_path / "people.csv"
    path.write_text('The town\nid,years,notes\n1,30,"1,5 m"\n2,40,Total\n')
    w.read_csv("people", path, ignore=["id", "notes"], rename={"years": "age"})
    assert w["people"].person.age.tolist() == [30, 40]


def test_optional_components():
    w = town()
    w.spawn_frame("people", pa.table({"pay": [1, None, 0], "hours": [None, None, 8], "has(job)": [None, None, False]}))
    assert pa.table(w["people"])["job.hours"].to_pylist() == [8, None, None]
    with pytest.raises(tw.InvalidError, match=r'row 0, column "pay".*missing'):
        w.spawn_frame("people", pa.table({"pay": pa.nulls(1), "hours": [3]}))
    with pytest.raises(tw.InvalidError, match=r'row 1, column "pay".*has\(job\) is false'):
        w.spawn_frame("people", pa.table({"has(job)": [True, False], "pay": [1, 1]}))


def test_any_numbers_can_be_handles():
    w = town()
    frame = pd.DataFrame({"id": [0, 1, 2], "mother": [None, 0, 1]})
    a, b, c = w.spawn_frame("people", frame, rename={"id": "handle"})
    assert [a.person.mother, b.person.mother, c.person.mother] == [None, a, b]
    with pytest.raises(tw.InvalidError, match=r"row 0, .*no row has the handle 1"):
        w.spawn_frame("people", frame[2:], rename={"id": "handle"})
    with pytest.raises(tw.InvalidError, match="0 is the handle of several rows"):
        w.spawn_frame("people", frame.assign(id=0), rename={"id": "handle"})


def test_references_to_other_tables():
    w, other = town(), town()
    home = w.spawn("homes", {"pos.x": 9})
    w.spawn("people", {"person.home": home})
    frame = w["people"].to_pandas()
    with pytest.raises(tw.InvalidError, match=r'row 0, column "person.home": no row has the handle'):
        w.spawn_frame("people", frame)
    assert w.spawn_frame("people", frame, existing=True)[0].person.home == home
    other.spawn("homes")
    with pytest.raises(tw.InvalidError, match="another world"):
        other.spawn_frame("people", frame, existing=True)
    person, house = other.spawn_frame({"people": frame, "homes": w["homes"]})
    assert person.person.home == house and house.pos.x == 9


def test_a_stream_that_fails_adds_nothing():
    def batches():
        yield pa.record_batch({"age": [1]})
        raise OSError("the disk has gone")

    w = town()
    with pytest.raises(tw.InvalidError, match="the disk has gone"):
        w.spawn_frame("people", pa.RecordBatchReader.from_batches(pa.schema({"age": "int64"}), batches()))
    with pytest.raises(tw.InvalidError, match="one column"):
        w.spawn_frame("people", pl.Series([1]))
    for wrong, advice in (({"age": [1]}, "spawn_many"), (pl.LazyFrame(), "its collect"), ("a.pq", "read the file")):
        with pytest.raises(tw.WrongTypeError, match=advice):
            w.spawn_frame("people", wrong)
    with pytest.raises(tw.WrongTypeError, match="spawn_frame"):
        w.spawn_many("people", 1, pl.DataFrame({"person.age": [1]}))
    assert len(w["people"]) == 0


def test_no_source_needs_pyarrow():
    pytest.importorskip("duckdb")
    program = """
import sys
sys.modules["pyarrow"] = None
import duckdb, pandas, polars, tickwork
w = tickwork.World()
w.component("c", "name:symbol")
table = w.table("t", "c")
for frame in (pandas.DataFrame({"name": ["a"]}), polars.DataFrame({"name": ["b"]}), duckdb.sql("select 'c' as name")):
    w.spawn_frame(table, frame)
assert table.c.name.tolist() == ["a", "b", "c"]
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_one_column_of_handles_with_nulls():
    w, people = village()
    frame, (a, b, *_) = people.to_pandas(), people.entities()
    people.kin.friends = w.handles(frame["kin.friends"])
    assert w.handles(frame["job.boss"]).tolist() == [b, None, None, None] and b.kin.friends == [a, None, b]
    with pytest.raises(tw.WrongTypeError, match="floats"):
        w.handles(pd.Series([a.bits, None], dtype=float))

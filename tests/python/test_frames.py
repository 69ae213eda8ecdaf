"""Data frames with entities in them, on their way back into a world."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tickwork as tw

EXPORTS = [tw.Table.to_pandas, pl.DataFrame, pa.table]


def village(*, linked=True):
    w = tw.World()
    w.component("kin", "mother:entity friends:entity[] parents:entity[2] ages:u8[2]=7")
    w.component("job", "boss:entity crew:entity[] hours:f32[2]=8")
    people = w.table("people", "kin", optional="job")
    a, b, _ = w.spawn_many(people, 3)
    if linked:
        b.kin = {"mother": a, "friends": [a, None, b], "parents": [None, a]}
        a.job = {"boss": b, "crew": [b]}
    return w, people


def assert_doubled(people):
    rows = pa.table(people).drop_columns("handle").to_pylist()
    assert rows[:3] == rows[3:]


@pytest.mark.parametrize("export", EXPORTS)
def test_null_handles_load_as_they_are(export):
    w, people = village(linked=False)
    w.spawn_many(people, 3, export(people))
    assert_doubled(people)


@pytest.mark.parametrize("export", EXPORTS)
def test_other_handles_load_the_way_that_the_error_names(export):
    w, people = village()
    frame = export(people)
    with pytest.raises(tw.WrongTypeError, match=r"w\.handles\(frame\)"):
        w.spawn_many(people, 3, frame)
    w.spawn_many(people, 3, w.handles(frame))
    assert_doubled(people)


def test_one_column_with_nulls():
    w, people = village()
    frame, (a, b, _) = people.to_pandas()[::-1], people.entities()
    people.job.boss = None
    people.kin.friends = w.handles(frame["kin.friends"])
    assert w.handles(frame["job.boss"]).tolist() == [None, None, b] and b.kin.friends == [a, None, b]
    with pytest.raises(tw.WrongTypeError, match="floats"):
        w.handles(pd.Series([a.bits, None], dtype=float))


def test_a_frame_of_another_world_is_refused():
    frame = village()[1].to_pandas()
    with pytest.raises(tw.InvalidError, match=r"another world.*read_csv"):
        village()[0].handles(frame[frame["has(job)"]])

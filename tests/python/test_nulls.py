"""A null from another library never becomes a value."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tickwork as tw
from worlds import pasture, run_once

# Each makes a column of five from a list of five, in which None is null.
MAKERS = {
    "arrow": pa.array,
    "chunked": lambda items: pa.chunked_array([pa.array(items)[:2], pa.array(items)[2:]]),
    "sliced": lambda items: pa.array([None, *items, None])[1:-1],
    "dictionary": lambda items: pa.array(items).dictionary_encode(),
    "chunked dictionary": lambda items: pa.chunked_array([pa.array(items).dictionary_encode()]),
    "null in the dictionary": lambda items: pa.chunked_array([pa.DictionaryArray.from_arrays(range(5), items)]),
    "polars": pl.Series,
    "pandas": lambda items: pd.Series(pd.array(items), index=range(5, 0, -1)),
    "pandas array": pd.array,
    "categorical": lambda items: pd.Series(items, dtype="category"),
    "pandas over arrow": lambda items: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(items))),
    "masked": lambda items: np.ma.array([item or items[0] for item in items], mask=[not item for item in items]),
    "list of masked": lambda items: [item or np.ma.masked for item in items],
}
VALUES = {"pos.y": [1.5, 2.5, 3.5, 4.5, 5.5], "life.hp": [1, 2, 3, 4, 5], "life.kind": list("abcde")}


@pytest.mark.filterwarnings("ignore:.*converting a masked element")
@pytest.mark.parametrize("column", VALUES)
@pytest.mark.parametrize("maker", MAKERS)
def test_nulls_are_refused_and_the_rest_is_taken(maker, column):
    items = VALUES[column]
    whole, holed = MAKERS[maker](items), MAKERS[maker]([*items[:2], None, *items[3:]])

    def refuse(action):
        with pytest.raises(tw.InvalidError, match=f"sheep:{column} cannot hold missing"):
            action()

    def body(c):
        refuse(lambda: c.__setitem__(column, holed))
        refuse(lambda: c[column].__setitem__(slice(None), holed))
        refuse(lambda: c[column].__iadd__(holed))
        refuse(lambda: c.spawn_where("sheep", np.ones(5, bool), {column: holed}))
        c.spawn_where("sheep", np.arange(5) > 2, {column: holed})

    w = pasture()
    refuse(lambda: w.spawn_many("sheep", 5, {column: holed}))
    refuse(lambda: w["sheep"].__setitem__(column, holed))
    w["sheep"][column] = whole
    run_once(w, body, writes="pos life", spawns="sheep")
    assert w["sheep"][column].tolist() == [*items, *items[3:]]


def test_a_null_among_runs_is_refused():
    sheep = pasture()["sheep"]
    sheep.pos.y = pa.RunEndEncodedArray.from_arrays([2, 5], [1.0, 2.0])
    with pytest.raises(tw.InvalidError, match="missing"):
        sheep.pos.y = pa.RunEndEncodedArray.from_arrays([2, 5], [1.0, None])
    assert sheep.pos.y.tolist() == [1, 1, 2, 2, 2]


def test_maths_and_keys_refuse_them_too():
    with pytest.raises(tw.InvalidError, match="missing"):
        tw.wrap(np.ma.masked_less([1.0, 2.0], 2), 5)
    with pytest.raises(tw.InvalidError, match="missing"):
        run_once(pasture(), lambda c: c.randoms(keys=np.ma.masked_less([1, 2], 2)))


def test_a_nan_is_no_null():
    sheep = pasture(1)["sheep"]
    for nan in (pd.Series([np.nan]), pa.array([np.nan]), pl.Series([np.nan])):
        sheep.pos.x = 0
        sheep.pos.x = nan
        assert np.isnan(sheep.pos.x[0])


def test_the_nulls_of_an_absent_component_go_back_in():
    w = tw.World()
    w.component("pos", "x:f32")
    w.component("shield", "hp:i32 mass:f32=4 make:symbol")
    old, new = (w.table(name, "pos", optional="shield") for name in ("old", "new"))
    w.spawn(old)
    w.spawn(old, {"shield": {"hp": 1, "mass": 2, "make": "oak"}})
    frame = old.to_pandas()
    w.spawn_many(new, 2, frame)
    run_once(w, lambda c: c.spawn_many(new, 2, frame), spawns="new")
    twice = pd.concat([frame, frame], ignore_index=True)
    assert new.to_pandas().drop(columns="handle").equals(twice.drop(columns="handle"))
    with pytest.raises(tw.InvalidError, match="missing"):
        w.spawn_many(new, 2, frame.assign(**{"has(shield)": True}))

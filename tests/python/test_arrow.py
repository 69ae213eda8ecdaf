"""Tables as pyarrow, pandas, Polars and DuckDB see them."""

import csv
import gc
import importlib
import resource
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tickwork as tw

NUMBERS = dict(zip(["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"], "bhiqBHIQfd", strict=True))


def through_duckdb(source):
    found = importlib.import_module("duckdb").sql("select * from source")
    rows = [[list(cell) if isinstance(cell, tuple) else cell for cell in row] for row in found.fetchall()]
    return {name: [row[i] for row in rows] for i, name in enumerate(found.columns)}


def through_pyarrow(source):
    table = pa.table(source)
    table.validate(full=True)
    assert table.schema == pa.schema(source)
    return table.to_pydict()


def through_pandas(source):
    def plain(cell):
        return cell.tolist() if isinstance(cell, np.ndarray) else None if pd.isna(cell) else cell

    return {name: [plain(cell) for cell in column.tolist()] for name, column in source.to_pandas().items()}


@pytest.fixture(
    params=[
        through_pyarrow,
        lambda source: pa.record_batch(source).to_pydict(),
        through_pandas,
        lambda source: pl.DataFrame(source).to_dict(as_series=False),
        through_duckdb,
    ],
    ids=["pyarrow", "batch", "pandas", "polars", "duckdb"],
)
def read(request):
    return request.param


@pytest.fixture
def w():
    with tw.World() as w:
        w.component("pos", "x:f32")
        w.component("life", "name:symbol mate:entity")
        w.component("bag", "slots:i16[2] words:symbol[2] flags:bool[2]")
        w.component("shield", "power:u64 by:entity kind:symbol on:bool wear:f32[2]")
        w.component("hungry", "")
        w.table("units", components="pos life bag", optional="shield hungry")
        yield w


def test_every_kind_of_column(w, read):
    w.spawn("units", {"pos": {"x": 1.5}, "life": {"name": "żółw"}, "hungry": True})
    first = w["units"].entities()[0]
    bag = {"slots": [-1, 2], "words": ["a", "bc"], "flags": [False, True]}
    shield = {"power": 2**64 - 1, "by": first, "kind": "oak", "on": True, "wear": [0.5, 2]}
    w.spawn("units", {"life": {"mate": first}, "bag": bag, "shield": shield})
    handles = w["units"].entities().bits.tolist()
    assert read(w["units"]) == {
        "handle": handles,
        "pos.x": [1.5, 0],
        "life.name": ["żółw", ""],
        "life.mate": [None, handles[0]],
        "bag.slots": [[0, 0], [-1, 2]],
        "bag.words": [["", ""], ["a", "bc"]],
        "bag.flags": [[False, False], [False, True]],
        "has(shield)": [False, True],
        "shield.power": [None, 2**64 - 1],
        "shield.by": [None, handles[0]],
        "shield.kind": [None, "oak"],
        "shield.on": [None, True],
        "shield.wear": [None, [0.5, 2]],
        "hungry": [True, False],
    }


def test_numbers_keep_their_types_and_extremes(w, read):
    w.component("n", " ".join(f"{name}:{name}" for name in NUMBERS))
    table = w.table("numbers", components="n")
    limits = {name: (np.finfo if name[0] == "f" else np.iinfo)(code) for name, code in NUMBERS.items()}
    values = {f"n.{name}": np.array([limit.min, limit.max], NUMBERS[name]) for name, limit in limits.items()}
    w.spawn_many("numbers", 2, values)
    got = read(table)
    for name, wanted in values.items():
        assert got[name] == wanted.tolist()
        assert pa.schema(table).field(name).type == pa.from_numpy_dtype(wanted.dtype)


def test_handles_past_the_precision_of_a_float_are_exact(w, read):
    for name in "abc":
        table = w.table(name, components="life")
    mates = w.spawn_many("c", 3)
    w.spawn_many("c", 3, {"life.mate": mates})
    assert int(float(mates.bits[1])) != int(mates.bits[1])
    assert read(table)["life.mate"] == [None] * 3 + mates.bits.tolist()


def test_empty_tables_and_tags(w, read):
    assert all(values == [] for values in read(w["units"]).values())
    assert len(read(w["units"])) == 14
    tags = w.table("tags", components="hungry")
    handles = w.spawn_many("tags", 2)
    assert read(tags) == {"handle": handles.bits.tolist()}


def test_logs_resources_and_files(w, read, tmp_path):
    log = w.table("moves", components="pos", policy="append", keep=1)
    clock = w.resource("clock", "t:f64=2")
    w.record(tmp_path / "run.twr")
    for tick in range(4):
        w.emit("moves", {"pos": {"x": tick}})
        w.step()
    w.stop_recording()
    held = read(log)
    assert 0 < len(held["row"]) < 4
    assert held["row"] == held["pos.x"]
    assert read(clock) == {"row": [0], "clock.t": [2]}
    with tw.open_file(tmp_path / "run.twr") as file:
        assert read(file["moves"]) == {"row": [0, 1, 2, 3], "pos.x": [0, 1, 2, 3]}


def test_a_saved_table_is_the_live_one(w, read, tmp_path):
    w.spawn_many("units", 70, {"pos.x": np.arange(70), "life.name": "ox"})
    w.spawn("units", {"shield": {"kind": "oak"}})
    w.save(tmp_path / "a.tws")
    with tw.open_file(tmp_path / "a.tws") as file:
        assert read(file["units"]) == read(w["units"])


def test_names_are_those_of_csv(w, tmp_path):
    w.component("handle", "")
    table = w.table("odd", components="pos life", optional="handle hungry")
    w.write_csv("odd", tmp_path / "odd.csv")
    assert pa.schema(table).names == next(csv.reader((tmp_path / "odd.csv").read_text().splitlines()))


def test_a_copy_outlives_its_world_and_is_released_on_any_thread(w):
    w.spawn_many("units", 1000, {"pos.x": np.arange(1000)})
    stream = pa.RecordBatchReader.from_stream(w["units"])
    w["units"].pos.x = 0
    w.close()
    kept = [stream.read_all()["pos.x"]]
    del stream
    gc.collect()
    assert kept[0].to_pylist() == list(range(1000))
    thread = threading.Thread(target=kept.clear)
    thread.start()
    thread.join()


@pytest.mark.parametrize("export", [lambda t: t.__arrow_c_stream__(), lambda t: t.__arrow_c_array__(), pa.table])
def test_exports_are_freed_whether_consumed_or_not(w, export):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    table = w.table("points", components="pos")
    w.spawn_many("points", 100_000)
    export(table)
    before = resident()
    for _ in range(100):
        export(table)
    assert resident() - before < 40e6  # each holds 1.2 MB


def test_neither_pyarrow_nor_pandas_is_needed():
    program = """
import sys
sys.modules["pyarrow"] = sys.modules["pandas"] = None
import tickwork as tw
clock = tw.World().resource("clock", "t:f64")
print(clock.__arrow_c_stream__())
clock.to_pandas()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert "arrow_array_stream" in done.stdout
    assert "to_pandas() needs pandas" in done.stderr


@pytest.mark.parametrize("export", ["__arrow_c_array__", "__arrow_c_stream__"])
def test_a_requested_schema_must_have_the_same_fields(export):
    w = tw.World()
    w.component("pos", "x:f32")
    table = w.table("t", "pos")
    w.spawn(table, {"pos.x": 2})
    for names in (["handle"], ["handle", "pos.y"], ["pos.x", "handle"], ["handle", "pos.x", "pos.y"]):
        with pytest.raises(tw.InvalidError, match="requested schema"):
            getattr(table, export)(pa.schema([(name, pa.float64()) for name in names]).__arrow_c_schema__())
    with pytest.raises(TypeError, match="PyCapsule"):
        getattr(table, export)("schema")
    wider = pa.schema([("handle", pa.uint64()), ("pos.x", pa.float64())])
    assert pa.table(table, schema=wider).schema == wider

"""What a notebook and a terminal show."""

from xml.etree import ElementTree

import numpy as np
import pytest
import tickwork as tw


def cells(shown):
    return [[cell.text or "" for cell in row] for row in ElementTree.fromstring(shown._repr_html_()).iter("tr")]


@pytest.fixture
def w():
    with tw.World() as w:
        w.component("pos", "x:f32")
        w.component("tag", "text:symbol")
        w.table("units", components="pos", optional="tag")
        yield w


def test_a_world_is_a_table_of_its_tables(w):
    w.resource("clock", "t:f64")
    w.spawn_many("units", 1200)
    assert cells(w) == [
        ["table", "policy", "rows", "columns"],
        ["units", "recycle", "1,200", "pos.x has(tag) tag.text"],
        ["clock", "resource", "1", "clock.t"],
    ]
    assert repr(w).splitlines()[2] == "units  recycle   1,200  pos.x has(tag) tag.text"


def test_a_table_shows_its_ends(w):
    assert cells(w["units"]) == [["handle", "pos.x", "has(tag)", "tag.text"]]
    w.spawn_many("units", 1000, {"pos.x": np.arange(1000)})
    assert [row[1] for row in cells(w["units"])] == [
        "pos.x",
        "0",
        "1",
        "2",
        "3",
        "4",
        "...",
        "995",
        "996",
        "997",
        "998",
        "999",
    ]
    assert cells(w["units"])[1] == ["units:0:1", "0", "false", ""]
    assert repr(w["units"]).splitlines()[0] == "units: recycle, 1,000 rows"


def test_text_is_escaped_and_cut(w):
    for text in ["<script>&'\"", "a\n\x1b[31m", "x" * 500]:
        w.spawn("units", {"tag": {"text": text}})
    assert [row[3] for row in cells(w["units"])[1:]] == ["<script>&'\"", "a\\n\\x1b[31m", "x" * 40 + "..."]
    assert "\x1b" not in repr(w["units"])


def test_wide_tables_and_long_arrays_are_cut(w):
    w.component("wide", "many:u8[100] " + " ".join(f"f{i}:u8" for i in range(50)))
    table = w.table("wides", components="wide")
    w.spawn("wides")
    row = cells(table)[1]
    assert (row[1], row[-1], len(row)) == ("[0, 0, 0, 0, ...]", "...", 25)


def test_showing_never_raises(w):
    units, seen = w["units"], []
    w.spawn("units")

    @w.inspector(tables="units")
    def look(c):
        seen.extend([repr(w), repr(units)])

    w.step()
    w.close()
    assert [text.split(":")[0] for text in seen] == ["<World", "<Table"]
    assert all("closed" in text for text in [repr(w), repr(units), w._repr_html_()])

"""Enums and symbols go by name, and are never decoded to be compared or assigned."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tickwork as tw
from worlds import run_once

ENUM = "enum(S,E,I,R)"
both_kinds = pytest.mark.parametrize("kind", [ENUM, "symbol"])
MASK = np.array([True, False, True, False])


def town(kind=ENUM, count=4):
    w = tw.World()
    w.component("ill", f"stage:{kind} past:{kind}[2]")
    w.component("ward", f"stage:{kind}")
    w.resource("alert", f"level:{kind}=E")
    w.table("people", "ill", optional="ward")
    w.spawn_many("people", count, {"ill.stage": np.array(list("SEIR"))[:count], "ill.past": ["S", "R"]})
    return w


@both_kinds
def test_comparing(kind, monkeypatch):
    def compare(c):
        stage = c.ill.stage
        assert (stage == "E").tolist() == (~(stage != "E")).tolist() == [False, True, False, False]
        assert np.isin(stage, ["S", "I"]).tolist() == np.isin(stage, {"S", "I"}).tolist() == MASK.tolist()
        assert np.isin(stage, ("E", "R"), invert=True).tolist() == MASK.tolist()
        assert (np.array(list("SSII")) == stage).tolist() == (stage == list("SSII")).tolist() == MASK.tolist()
        assert (stage == c.ill.past[:, 1]).tolist() == [False, False, False, True]
        assert "I" in stage and "I" not in stage[:2] and stage[3] == "R"

    w = town(kind)
    monkeypatch.setattr(tw._names.Names, "__array__", lambda *_, **__: pytest.fail("decoded"))
    compare(w["people"])
    run_once(w, compare, reads="ill")


WRITES = {
    "c.ill.stage[mask] = 'R'": "RERR",
    "c.ill.stage[1:3] = ['R', 'S']": "SRSR",
    "c.ill.stage[1:][0] = 'I'": "SIIR",
    "c.ill.stage = 'I'": "IIII",
    "c.ill.stage = np.where(mask, 'E', 'S')": "ESES",
    "c.ill.stage = np.where(mask, 'E', c.ill.stage)": "EEER",
    "c.ill.stage = np.select([mask], [c.ill.stage], 'S')": "SSIS",
    "c.ill.stage = c.ill.stage[::-1]": "RIES",
    "c.ill.stage, c.ill.past[:, 0] = c.ill.past[:, 1].copy(), c.ill.stage": "RRRR",
    "c.ill.stage = pd.Categorical(list('RRSS'), categories=list('XSR'))": "RRSS",
    "c.ill.stage = np.where(rows >= 0, c.ill.stage[rows], 'S')": "RSSE",
    "c.ill.stage[(rows >= 0) & (c.ill.stage[rows] == 'E')] = 'S'": "SEIS",
    "c.ill.stage.fill('E')": "EEEE",
    "c.ill.stage.sort()": "EIRS",
    "c.ill.stage.reshape(2, 2).T[0] = 'E'": "EEER",
    "np.put(c.ill.stage, [0], 'I')": "IEIR",
    "np.putmask(c.ill.stage, mask, 'R')": "RERR",
    "np.copyto(dst=c.ill.stage, src='R', where=mask)": "RERR",
    "np.concatenate([c.ill.stage[2:], c.ill.stage[:2]], out=c.ill.stage)": "IRSE",
}


@both_kinds
@pytest.mark.parametrize("write", WRITES)
def test_assigning(kind, write):
    w, known = town(kind), {"np": np, "pd": pd, "mask": MASK, "rows": np.array([3, -1, 0, 1])}
    run_once(w, lambda c: exec(write, known, {"c": c}), writes="ill")
    assert "".join(w["people"].ill.stage) == WRITES[write]


@both_kinds
@pytest.mark.parametrize(
    "write",
    [
        "np.asarray(c.ill.stage)[0] = 'R'",
        "c.ill.stage.flat[0] = 'R'",
        "c.ill.stage.view()[0] = 'R'",
        "np.ravel(c.ill.stage)[0] = 'R'",
        "np.flip(c.ill.stage)[0] = 'R'",
    ],
)
def test_a_write_to_the_decoded_strings_is_refused(kind, write):
    with pytest.raises(ValueError, match="read-only"):
        run_once(town(kind), lambda c: exec(write, {"np": np, "c": c}), writes="ill")


@pytest.mark.parametrize(
    "use",
    [
        "people.ill.stage == 'X'",
        "people.ill.stage != 'X'",
        "people.ill.stage == 1",
        "'X' in people.ill.stage",
        "np.isin(people.ill.stage, ['S', 'X'])",
        "np.isin(['S', 'X'], people.ill.stage)",
        "np.where(mask, 'X', people.ill.stage)",
        "people.ill.stage = np.where(mask, 'X', 'S')",
        "people.ill.stage = np.where(mask, 'S', 'SS')",
        "people.ill.stage = np.array(['S', 'E', 'I', ''])",
        "people.ill.stage = [0, 1, 2, 3]",
        "people.ill.stage.copy()[0] = 'X'",
        "w.spawn('people', {'ill.stage': 'X'})",
        "w.gather('ward.stage', people.entities(), 'X')",
        "w['alert'].level = 'X'",
        "w['alert'].level == 'X'",
        "people.entities()[0].ill.stage = 'X'",
        "people.entities()[0].ill.stage != 'X'",
        "people.entities()[0].ill.stage in ('I', 'X')",
    ],
)
def test_a_wrong_name_is_refused_with_the_names(use):
    w = town()
    before = w.hash()
    with pytest.raises(tw.Error, match=r"(stage|level).*S, E, I, R"):
        exec(use, {"np": np, "w": w, "people": w["people"], "mask": MASK})
    assert w.hash() == before


def test_an_array_of_strings_is_matched_whatever_its_width():
    names = ["S", "E", "I", "R", "Ill", *(f"Ill{code}" for code in range(251))]
    w = town(f"enum({','.join(names)})", 0)
    for count, dtype in [(4, "U1"), (5, "U3"), (5, ">U4"), (256, "U6"), (256, "U40")]:
        spawned = w.spawn_many("people", count, {"ill.stage": np.array(names[:count], dtype)[::-1]})
        assert w.gather("ill.stage", spawned).codes.tolist() == list(range(count))[::-1]
    with pytest.raises(tw.InvalidError, match='no name "Il"'):
        w.spawn_many("people", 2, {"ill.stage": np.array(["S", "Il"])})


def test_codes():
    stage = town()["people"].ill.stage
    assert stage.names == tuple("SEIR") and stage.codes.dtype == np.uint8
    assert np.array([0, 0.1, 0.5, 0])[stage.codes].tolist() == [0, 0.1, 0.5, 0]
    assert np.bincount(stage[:2].codes).tolist() == [1, 1] and np.bincount(stage[:2]).tolist() == [1, 1, 0, 0]
    with pytest.raises(tw.InvalidError, match="assign by name"):
        stage.codes[0] = 9
    with pytest.raises(tw.WrongTypeError, match="codes"):
        _ = stage < "R"


def test_enums_with_other_names_are_matched_by_name():
    people = town("enum(R,I,E,S,D)")["people"]
    other = town()["people"].ill.stage
    assert (people.ill.stage == other).all()
    people.ill.stage = other[::-1]
    assert people.ill.stage.codes.tolist() == [0, 1, 2, 3]


@both_kinds
def test_entities_resources_and_gathers(kind):
    w = town(kind)
    people = w["people"].entities()
    people[1].ill.stage, people[2].ward = "R", {"stage": "I"}
    assert people[1].ill.stage == "R" and people[1].ill.past.tolist() == ["S", "R"] and w["alert"].level == "E"
    assert {people[1].ill.stage: 1}["R"] and type(pickle.loads(pickle.dumps(people[1].ill.stage))) is str

    def system(c):
        c.alert.level = "R" if c.alert.level == "E" else "S"
        c.spawn_where("people", c.ill.stage == "I", {"ill.stage": c.ill.stage, "ill.past": "E"})
        return c.gather("ward.stage", people, "S")

    gathered = run_once(w, system, reads="ill", writes="alert", looks_up="ward", spawns="people")
    assert gathered.tolist() == w.gather("ward.stage", people, "S").tolist() == list("SSIS")
    assert w["alert"].level == "R" and "".join(w["people"].ill.stage) == "SRIRI"


def test_a_copy_of_symbols_keeps_its_texts():
    w, kept = town("symbol"), []
    w.resource("diary", "words:symbol[]").words.push("held by a list")

    @w.system(writes="ill")
    def rename(c):
        c.ill.stage = [f"{c.tick} {row}" for row in range(4)]
        c.ill.past = np.char.add(f"{c.tick} ", np.arange(8).astype(str)).reshape(4, 2)
        if not c.tick:
            kept.extend([c.ill.stage.copy(), c.ill.stage[np.arange(4)], copy.copy(c.ill.stage)])

    w.step()
    kept.append(w["people"].ill.stage)
    w.step()
    for first in (0, 10_000, 20_000):  # so many new texts make the world free those that it does not hold
        w.destroy_many(w.spawn_many("people", 10_000, {"ill.stage": np.arange(first, first + 10_000).astype(str)}))
        w.step()
    assert w["people"].ill.stage[0] == "4 0" and w["diary"].words == ["held by a list"]
    with w._core as world:
        assert not tw._native.lib.tw_symbol_text(world, tw._native.lib.tw_symbol_of(b"0 0"))
    w.close()
    kept[0][3] = "0 3"
    for each in kept:
        other = town("symbol")["people"]
        other.ill.stage = each
        assert each.tolist() == other.ill.stage.tolist() == ["0 0", "0 1", "0 2", "0 3"]


def test_symbols_serve_as_an_array_of_strings():
    stage = town("symbol")["people"].ill.stage
    assert (stage + "!").tolist() == ["S!", "E!", "I!", "R!"] and stage.astype(str).dtype.kind == "U"
    assert np.unique(stage).tolist() == sorted(stage) == list("EIRS") and stage.dtype == object
    assert not (stage == "unknown").any() and not (stage == 3).any() and (stage > "I").sum() == 2
    assert np.where(MASK, stage, None).tolist() == ["S", None, "I", None]
    assert pickle.loads(pickle.dumps(stage)).tolist() == list("SEIR")


@both_kinds
def test_other_libraries_take_one_column(kind):
    stage = town(kind)["people"].ill.stage
    assert pd.Series(stage).tolist() == pd.DataFrame({"s": stage})["s"].tolist() == list("SEIR")
    assert pl.DataFrame({"s": stage})["s"].to_list() == pa.array(stage).to_pylist() == list("SEIR")


@pytest.mark.parametrize("count", [4, 256])
@pytest.mark.parametrize("source", ["world", "file"])
def test_enums_are_categoricals_and_dictionaries_and_load_back(source, count, tmp_path):
    names = [*"SEIR", *(f"n{code}" for code in range(4, count))]
    kind, last = f"enum({','.join(names)})", names[-1]
    w = town(kind)
    w["people"].entities()[1].ward = {"stage": last}
    w.save(tmp_path / "town.tw")
    with tw.open_file(tmp_path / "town.tw") as file:
        table = (w if source == "world" else file)["people"]
        frame, arrow, polars = table.to_pandas(), pa.table(table), pl.DataFrame(table)
        assert (table["ill.stage"] == "S").sum() == 1 and "[S, R]" in repr(table)
    arrow.validate(full=True)
    assert list(frame["ward.stage"].cat.categories) == names and frame["ward.stage"].isna().sum() == 3
    assert pa.types.is_dictionary(arrow["ill.stage"].type) and polars["ill.stage"].dtype == pl.Categorical
    assert arrow["ward.stage"].to_pylist() == polars["ward.stage"].to_list() == [None, last, None, None]
    assert arrow["ill.past"].to_pylist() == [["S", "R"]] * 4
    for values in (frame, arrow, polars):
        again = town(kind, 0)
        again.spawn_frame("people", values)
        assert again.diff(w) is None


def test_duckdb_reads_enums():
    duckdb = pytest.importorskip("duckdb")
    people = duckdb.from_arrow(town()["people"])
    assert people.filter(""""ill.stage" = 'I'""").select('"ill.stage"').fetchall() == [("I",)]

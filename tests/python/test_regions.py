"""Split worlds: their definition, systems in NumPy, and the host's calls."""

import math

import numpy as np
import pytest
import tickwork as tw


def sea(along=(2, 2), *, logs=None, **options):
    """Boat 0 is near the border of 1, and 2 is far from both."""
    w = tw.World(seed=1, **options)
    w.component("pos", "x:f32 y:f32")
    w.component("boat", "n:i32 crew:i32 mate:entity name:symbol flag:enum(red,blue) cargo:i16[]")
    w.component("sail", "area:f32")
    w.resource("port", "total:i64")
    w.component("note", "a:i64")
    w.table("boats", "pos boat", optional="sail")
    w.table("notes", "note", policy="append", keep="all")
    w.grid("sea", table="boats", wrap=True, extent=100)
    w.regions(along=along, wrap=True, extent=100, reach=6, logs=logs)
    boats = w.spawn_many("boats", 3, {"pos": {"x": [49, 51, 25], "y": [20, 20, 75]}, "boat.n": [0, 1, 2]})
    return w, boats


def test_a_spawner_drops_its_share_in_each_region():
    w, _ = sea()
    seen = []

    @w.system(spawns="boats", in_regions=True)
    def launch(c):
        seen.append(c.region)
        c.spawn("boats", {"pos": {"x": c.region.low[0] + 1, "y": c.region.high[1] - 1}, "boat.n": 10 + c.region.index})

    w.step()
    assert [(each.index, each.count, each.low[:2], each.high[:2]) for each in seen[1:3]] == [
        (1, 4, (50, 0), (100, 50)),
        (2, 4, (0, 50), (50, 100)),
    ]
    assert w["boats"].boat.n.tolist() == [0, 10, 1, 11, 2, 12, 13]
    assert w.regions_about() == (4, (2, 2, 1), 0, 1, 0, 4)


def test_a_world_that_is_not_split_is_one_region():
    w = tw.World()
    assert w.query(lambda c: c.region) == (0, 1, (-math.inf,) * 3, (math.inf,) * 3)
    assert w.regions_about().count == 1


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"along": 4}, "on each axis"),
        ({"along": (1, 2, 3, 4)}, "has 4 values"),
        ({"along": (1.5, 2)}, "along"),
        ({"along": (20, 1)}, "twice the reach"),
        ({"reach": "far"}, "reach"),
        ({"position": "place"}, "place"),
    ],
)
def test_bad_definitions_are_refused(given, words):
    w = tw.World()
    w.component("pos", "x:f32 y:f32")
    with pytest.raises(tw.Error, match=words):
        w.regions(**{"along": (2, 2), "extent": 100, "reach": 5, **given})
    w.regions(along=[3], extent=[30], wrap=[True], reach=5, position="pos.x")
    assert w.regions_about().along == (3, 1, 1)


@pytest.mark.parametrize("fields", ["code:i32", ""])
def test_a_component_may_be_called_region(fields):
    w = tw.World()
    w.component("region", fields)
    w.component("town", "size:i32")
    w.table("towns", "town", optional="region")
    w.spawn("towns", {"region.code": 1} if fields else None)

    @w.system(tables="towns", writes="region")
    def name(c):
        if fields:
            c.region.code += 1
        else:
            c.region = ~c.region

    w.step()
    assert w["towns"]["region.code" if fields else "region"].tolist() == [2 if fields else True]


def column(w, name):
    """In the order of boat.n."""
    values = w["boats"][name].tolist()
    return [values[row] for row in np.argsort(w["boats"].boat.n)]


@pytest.mark.parametrize("own", ["reads", "writes"])
def test_a_lookup_has_the_copies_and_a_column_has_not(own):
    w, _ = sea()
    w["boats"].boat.crew = [1, 10, 100]
    w["boats"].boat.name = ["ark", "bark", "cog"]
    w["boats"].boat.flag = ["red", "blue", "red"]
    w.ref("sail").attach(w["boats"].entities()[1], {"area": 4})
    fields, seen = "boat.crew boat.name boat.flag sail", []
    lists = {"reads": "pos sea", "writes": "", "looks_up": fields}

    @w.system(tables="boats", **{**lists, own: f"{lists[own]} {fields}"})
    def hail(c):
        near, crews = c.within("sea", 5, skip_self=True), c["boats:boat.crew"]
        assert (len(c.boat.crew), len(c.entities("boats"))) == (c.count, len(crews))
        others = (c[f"boats:{name}"][near.row].tolist() for name in ("boat.name", "boat.flag", "sail.area"))
        seen.extend(zip(*others, strict=True))
        if own == "writes":
            c.boat.crew += near.sum(crews[near.row]).astype(np.int32)

    w.step()
    assert seen == [("bark", "blue", 4), ("ark", "red", 0)]
    assert column(w, "boat.crew") == ([11, 11, 100] if own == "writes" else [1, 10, 100])


def test_a_copy_that_is_sought_among_the_own_rows_gets_a_hint():
    w, _ = sea()

    @w.system(tables="boats", reads="pos sea boat")
    def hail(c):
        c.boat.crew[c.within("sea", 5).row]

    with pytest.raises(IndexError) as caught:
        w.step()
    assert caught.traceback[-1].name in ("hail", "__getitem__")
    assert not hasattr(caught.value, "add_note") or "`looks_up`" in caught.value.__notes__[0]


def mates(**options):
    w, boats = sea(**options)
    w["boats"].boat.mate = [boats[1], boats[0], None]
    return w, boats


def test_gathers_adds_logs_lists_and_symbols():
    w, _ = mates(logs="notes", threads=2)

    @w.system(tables="boats", reads="boat.mate", looks_up="boat.n", adds="boat.crew port", emits="notes")
    def trade(c):
        theirs = c.gather("boat.n", c.boat.mate, default=-1)
        assert c.ref("boat.n").get_many(c.boat.mate, -1).tolist() == theirs.tolist()
        c.add_many("boat.crew", c.boat.mate, 5)
        c.add("port.total", c.count)
        c.emit_many("notes", c.count, {"note.a": theirs})

    @w.system(tables="boats", writes="boat.cargo boat.name")
    def load(c):
        c.boat.cargo = [[c.region.index]] * c.count
        c.boat.name = f"of {c.region.index}"

    w.step(2)
    assert (column(w, "boat.crew"), w["port"].total, w["notes"].note.a.tolist()) == ([10, 10, 0], 6, [1, 0, -1] * 2)
    assert (column(w, "boat.cargo"), column(w, "boat.name")) == ([[0], [1], [2]], ["of 0", "of 1", "of 2"])


@pytest.mark.parametrize("asks", [False, True])
def test_a_kill_across_a_border_has_no_answer(asks):
    w, boats = mates()

    @w.system(tables="boats", reads="boat.mate boat.n", destroys="boats")
    def ram(c):
        for n, own, mate in zip(c.boat.n, c.entities(), c.boat.mate, strict=True):
            if n == 2:
                assert c.destroy(own) is True
            elif n == 0:
                answer = c.destroy(mate)
                assert not mate.alive()
                assert not asks or answer

    if asks:
        with pytest.raises(tw.UnsupportedError, match="cannot know; claim"):
            w.step()
    else:
        w.step()
        assert boats.alive().tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("lists", "body", "words"),
    [
        ({"tables": "boats", "reads": "pos"}, lambda c: c.entities("boats"), "whole of"),
        ({"tables": "boats", "reads": "pos sea"}, lambda c: c.rows("boats"), "how many rows"),
        ({"tables": "boats", "looks_up": "pos"}, lambda c: c.pos.x, "whole of"),
        ({"tables": "boats", "reads": "pos sea"}, lambda c: c.within("sea", 9), "reach"),
        ({"tables": "boats", "writes": "port"}, lambda c: None, "add to it"),
        ({"tables": "boats", "emits": "notes"}, lambda c: None, "`logs`"),
        ({"spawns": "boats"}, lambda c: None, "`in_regions`"),
        ({"looks_up": "boat.cargo"}, lambda c: c.boat.cargo, "split into regions"),
        (
            {"tables": "boats", "writes": "boat"},
            lambda c: c.ref("boat.n").set_many(c.boat.mate[:1], 7),
            "another region",
        ),
        ({"tables": "boats", "reads": "boat", "clones": "boats"}, lambda c: c.clone(c.boat.mate[0]), "region|reach"),
    ],
)
def test_what_cannot_be_split_is_refused(lists, body, words):
    w, _ = mates()
    w.system("sailor", **lists)(lambda c: c.region.index or body(c))
    with pytest.raises(tw.UnsupportedError, match=words) as caught:
        w.step()
    assert "tw_" not in str(caught.value)


def test_a_kept_column_cannot_reach_its_region():
    w, _ = sea()
    before, kept = w.snapshot(), []

    @w.system(tables="boats", writes="boat.crew")
    def keep(c):
        kept.append(c.boat.crew)

    with pytest.raises(tw.KeptArrayError):
        w.step()
    w.restore(before)
    w.remove_system("keep")

    @w.system(tables="boats", reads="pos sea", writes="boat.n boat.crew")
    def swap(c):
        c.boat.n, c.boat.crew = c.boat.crew, c.boat.n

    w.step(3)
    assert kept.pop().tolist() == [0]
    assert (w["boats"].boat.n.tolist(), w["boats"].boat.crew.tolist()) == ([0, 0, 0], [0, 1, 2])


def test_a_network_is_refused_as_a_module():
    w, _ = sea()
    w.network("fleet", table="boats")
    with pytest.raises(tw.UnsupportedError, match=r'module "fleet".*cannot be split'):
        w.step()


def test_a_sum_of_only_the_regions_own_rows_says_what_to_give():
    w, _ = sea()
    w.system("weigh", tables="boats", reads="pos sea")(lambda c: c.sum_within("sea", 3, c.pos.x))
    with pytest.raises(tw.InvalidError, match="`looks_up`"):
        w.step()


def test_a_gather_past_the_reach_says_so():
    w, boats = sea()
    w["boats"].boat.mate = boats[2]
    w.system("hail", tables="boats", reads="boat.mate", looks_up="boat.n")(lambda c: c.gather("boat.n", c.boat.mate))
    with pytest.raises(tw.StaleError, match="over the reach of 6"):
        w.step()


def drifting(along=(2, 2)):
    w, boats = sea(along)

    @w.system(tables="boats", writes="pos.x")
    def drift(c):
        c.pos.x = tw.wrap(c.pos.x + 3, 100)

    w.measure("east", sum="pos.x")
    w.measure("fleet", lambda c: c.rows("boats"))
    return w, boats


def test_the_host_sees_one_world(tmp_path):
    w, boats = drifting()
    w.keep_ticks(4)
    w.step(5)
    boats[2].boat.crew = 4
    snapshot = w.snapshot()
    w.save(tmp_path / "five.tw")
    w.step(8)
    end = w.hash()
    assert (boats[0].pos.x, boats[2].boat.crew, len(w["boats"]), w.query(lambda c: c.rows("boats"))) == (88, 4, 3, 3)
    assert sorted(w["boats"].to_pandas()["pos.x"]) == [64, 88, 90]
    assert w.measures().query("measure == 'east'").value.iloc[-1] == 64 + 88 + 90
    for go_back, ticks in [(lambda: w.rollback(11), 2), (lambda: w.restore(snapshot), 8)]:
        go_back()
        w.step(ticks)
        assert (w.hash(), boats[0].pos.x) == (end, 88)
    for along in [(2, 2), (1, 1), (3, 1)]:
        other, _ = drifting(along)
        other.load(tmp_path / "five.tw")
        other.step(8)
        assert (column(other, "pos.x"), other.hash() == end) == ([88, 90, 64], along == (2, 2))


@pytest.mark.parametrize("name", ["boats:pos.x", "boats:boat.cargo"])
def test_a_measure_cannot_look_at_split_rows(name):
    w, _ = drifting()
    w.measure("size", lambda c: len(c[name]) if c.tick else 0)
    with pytest.raises(tw.UnsupportedError, match=r'measure "size" asks for the whole of "boats".*have a system'):
        w.step(2)

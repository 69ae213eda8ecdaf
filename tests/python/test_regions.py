"""Split worlds: their definition, systems in NumPy, and the host's calls."""

import math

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

"""Filters, totals, single probes and moves, against comparing every probe with every point."""

import numpy as np
import pytest
import tickwork as tw

SIDE = 30


def in_system(function, dtype="f32", count=200, writes="pos field", reads="team", **options):
    w = tw.World(seed=3, **options)
    w.component("pos", f"x:{dtype} y:{dtype}")
    w.component("team", "bits:u8")
    w.component("seen")
    w.table("units", components="pos team", optional="seen")
    w.grid("field", table="units", wrap=(True, False), extent=SIDE, with_="seen", layers="team.bits")
    x, y, bits = np.random.default_rng(count).integers(0, [[SIDE], [SIDE], [8]], (3, count))
    w.spawn_many("units", count - 20, {"pos.x": x[:-20], "pos.y": y[:-20], "team.bits": bits[:-20], "seen": True})
    w.spawn_many("units", 20, {"pos.x": x[-20:], "pos.y": y[-20:], "team.bits": bits[-20:]})
    w.system(name="look", writes=writes, reads=reads)(function)
    w.step()
    return w


def loop_over_all(c, row, radius, mask=None, box=(np.inf, np.inf), k=None):
    dx, dy = tw.short_way(c.pos.x - c.pos.x[row], SIDE), c.pos.y - c.pos.y[row]
    distance2 = dx * dx + dy * dy
    found = (distance2 <= radius * radius) & (abs(dx) <= box[0]) & (abs(dy) <= box[1])
    if mask is not None:
        found &= c.team.bits & mask != 0
    found[row] = found[-20:] = False
    rows = np.flatnonzero(found)
    by_distance = rows[np.argsort(distance2[rows], kind="stable")]
    listed = [(each, distance2[each], dx[each], dy[each], 0) for each in (by_distance[:k] if k else rows)]
    return listed, [*by_distance, -1][0]


def check(c, radius, k=None, masks=None, **box):
    field, probes = c.use_grid("field"), {"skip_self": True, "mask": masks, **box}
    nearest, _ = c.nearest("field", radius, **probes)
    near, counts = c.within("field", radius, k=k, **probes), c.count_within("field", radius, k=k, **probes)
    assert len(near) > c.count
    assert near.dx.dtype == c.pos.x.dtype
    assert np.array_equal(counts, near.count())
    assert np.array_equal(c.sum_within("field", radius, c.team.bits, k=k, **probes), near.sum(c.team.bits[near.row]))
    for row in range(0, c.count - 20, c.count // 8):
        mask = None if masks is None else np.broadcast_to(masks, c.count)[row]
        wanted, closest = loop_over_all(c, row, radius, mask, k=k, **box)
        own = near.probe == row
        got = zip(near.row[own], near.distance2[own], near.dx[own], near.dy[own], strict=True)
        assert [(*each, 0) for each in got] == field.neighbours(row, radius, mask=mask, k=k, **box) == wanted
        assert nearest[row] == (field.nearest(row, radius, mask=mask, **box) or [-1])[0] == closest
        assert k or field.count(row, radius, mask=mask, **box) == len(wanted)


@pytest.mark.parametrize("checked", [False, True])
@pytest.mark.parametrize("dtype", ["f32", "f64"])
def test_every_search_agrees_before_and_after_moves(dtype, checked):
    expected = []

    def look(c):
        for _ in range(2):
            check(c, 12)
            check(c, 5, masks=7 - c.team.bits)
            check(c, np.inf, k=3, masks=1)
            check(c, np.inf, box=(1, 8))
            field, x = c.use_grid("field"), c.pos.x
            expected[:] = (x + np.arange(c.count)) % SIDE
            for row in range(c.count):
                field.move(row, (x[row] + row, c.pos.y[row] + row % 3))
            assert list(x) == expected

    assert list(in_system(look, dtype, checked=checked)["units"]["pos.x"]) == expected


def test_many_probes_are_shared_among_threads():
    in_system(lambda c: check(c, 1, masks=3), count=5000, threads=2)


def test_a_move_is_kept_after_the_column_is_assigned():
    def look(c):
        field, old = c.use_grid("field"), c.pos.x
        c.pos.x = old + 1
        field.move(0, (0.5, 0.25))

    assert in_system(look)["units"]["pos.x"][0] == 0.5


def test_mistakes_are_refused():
    kept = []

    def look(c):
        kept.append(field := c.use_grid("field"))
        for mistake, words in [
            (lambda: field.move(0, (1, 1)), "`writes`"),
            (lambda: field.count(200, 1), "the row"),
            (lambda: field.count((1, 2, 3), 1), "2 numbers"),
            (lambda: c.nearest("field", 1, k=2), "give `k` to within"),
            (lambda: c.within("field", 1, masks=1), "no `masks`"),
            (lambda: c.sum_within("field", 1, [1]), "each of the 200 rows"),
        ]:
            with pytest.raises(tw.Error, match=words):
                mistake()

    in_system(look, writes=None, reads="pos field")
    with pytest.raises(tw.Error, match="kept past its call"):
        kept[0].count(0, 1)

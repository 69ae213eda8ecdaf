"""Rules in split worlds, beside the same rules in a world that is not split."""

from pathlib import Path

import numpy as np
import pytest
import tickwork as tw
from rule_worlds import expect_failure, rule

SIDE, SIGHT = 48, 3
FIELDS = "pos.x pos.y life.energy life.mood life.seen life.met has(mark)"
VICSEK = Path(__file__).resolve().parents[2] / "models/python/vicsek.py"


def dice(bug, c, sides):
    """Follows from the id, so it is the same in any split."""
    return (bug.life.id * 7919 + c.tick * 104729 + sides) % 1000003 * 48271 % 2147483647 % sides


def swarm(along, *, seed=1, count=300, compiled=False, **options):
    """Whatever they do goes by ids and whole numbers, and never by the order of rows. Only `luck` is random."""
    w = tw.World(seed=seed, **options)
    w.component("pos", "x:f32 y:f32")
    w.component("life", "id:i64 energy:i32=9 mood:enum(calm,cross) seen:i64 met:i64[] luck:f64")
    w.component("kin", "rival:entity mother:entity")
    w.component("prize", "winner:entity key:f32")
    w.component("mark")
    w.component("note", "id:i64 at:i64")
    w.resource("town", "meetings:i64")
    for table in ("bugs", "elders"):
        w.table(table, "pos life kin prize", optional="mark")
    w.table("notes", "note", policy="append", keep="all")
    field = w.grid("field", table="bugs", wrap=True, extent=SIDE)
    w.regions(along=along, wrap=True, extent=SIDE, reach=SIGHT + 3, logs="notes")
    x, y = np.random.default_rng(seed).integers(0, SIDE, (2, count))
    w.spawn_many("bugs", count, {"pos": {"x": x, "y": y}, "life.id": np.arange(count)})

    @w.rule(tables="bugs", compiled=compiled)
    def walk(bug, c):
        bug.pos.x = (bug.pos.x + dice(bug, c, 3) - 1) % SIDE
        bug.pos.y = (bug.pos.y + dice(bug, c, 9) // 3 - 1) % SIDE
        bug.life.luck = bug.random() + c.region.index + (c.region.low[0] <= bug.pos.x)

    @w.rule(tables="bugs", compiled=compiled)
    def fight(bug, c):
        rival = bug.kin.rival
        if rival.alive():
            bug.life.met.append(rival.life.id * 2 + (rival.table == "elders"))
            c.add("life.energy", rival, -1 if rival.life.mood == "cross" else 1)
            c.claim("prize", rival, bug.life.id)
            if dice(bug, c, 23) == 0:
                rival.destroy()
            elif dice(bug, c, 5) == 0:
                c.attach("mark", rival)

    @w.rule(tables="bugs", compiled=compiled)
    def look(bug, c):
        seen, rival, least = 0, None, 2**62
        for other in field.neighbours(bug, SIGHT):
            seen += other.life.seen % 97 + other.life.energy + other.mark
            if other.life.id < least:
                rival, least = other, other.life.id
        bug.life.seen, bug.kin.rival = seen, rival
        bug.life.mood = "cross" if seen % 2 else "calm"
        c.add("town.meetings", field.count(bug, 2))

    @w.rule(tables="bugs", compiled=compiled)
    def breed(bug, c):
        winner, fate, child = bug.prize.winner, dice(bug, c, 31), bug.life.id + (count << c.tick)
        if winner.alive() and bug.kin.mother != winner:  # a mother may be anywhere by now
            c.emit("notes", {"note": {"id": winner.life.id, "at": bug.life.id * 100 + c.tick}})
        if fate == 0:
            c.spawn("bugs", {"pos": {"x": (bug.pos.x + 1) % SIDE, "y": bug.pos.y}, "life.id": child, "kin.mother": bug})
        elif fate == 1:
            bug.clone({"life.id": child})
        elif fate == 2:
            bug.move("elders")
        elif fate == 3:
            bug.destroy()

    return w


def by_id(w):
    state = {"town": w["town"].meetings, "notes": sorted(zip(w["notes"].note.id, w["notes"].note.at, strict=True))}
    for name in ("bugs", "elders"):
        columns = [w[name][field].tolist() for field in ("life.id", *FIELDS.split())]
        state[name] = sorted(zip(*columns, strict=True))
    return state


@pytest.mark.parametrize(("seed", "along"), [(1, (2, 2)), (2, (1, 4)), (3, (4, 3))])
def test_a_split_swarm_is_the_same_by_ids(seed, along):
    whole, split = swarm((1, 1), seed=seed, count=200), swarm(along, seed=seed, count=200, checked=True)
    for _ in range(3):
        whole.step(3)
        split.step(3)
        assert by_id(split) == by_id(whole)
    state = by_id(split)
    assert min(len(state["elders"]), len(state["notes"]), sum(bug[0] >= 200 for bug in state["bugs"])) > 10


def test_one_hash_compiled_or_not_on_any_threads():
    worlds = [swarm((3, 2), compiled=compiled, threads=threads) for compiled in (False, True) for threads in (1, 2)]
    for w in worlds:
        w.step(5)
    assert len({w.hash() for w in worlds}) == 1


def pair():
    """Two cats, who are friends and far apart."""
    w = tw.World()
    w.component("pos", "x:f32 y:f32")
    w.component("life", "n:i32 friend:entity former:entity meals:i16[]")
    w.resource("town", "count:i64")
    w.component("den", "size:i32 cat:entity")
    w.table("cats", "pos life")
    w.table("dens", "den", policy="constant")
    w.regions(along=(2, 1), extent=100, reach=5)
    cats = w.spawn_many("cats", 2, {"pos.x": [10, 90]})
    w["cats"].life.friend = cats[::-1]
    w.emit("dens", {"den": {"size": 3, "cat": cats[0]}})
    return w, cats


def test_a_far_handle_can_be_held_but_not_followed():
    w, cats = pair()

    @rule(w)
    def remember(cat, c):
        if cat.life.friend and cat.life.friend != cat:
            cat.life.former = cat.life.friend

    w.step()
    assert w["cats"].life.former.tolist() == cats[::-1].tolist()

    @rule(w)
    def visit(cat, c):
        cat.life.n = cat.life.friend.alive()

    with pytest.raises(tw.UnsupportedError, match=r"visit.*over the reach of 5"):
        w.step()


def test_reading_a_field_past_the_reach_says_so():
    w, _ = pair()

    @rule(w)
    def visit(cat, c):
        cat.life.n = cat.life.friend.life.n

    with pytest.raises(tw.Error, match="reach"):
        w.step()


@pytest.mark.parametrize("verb", ["neighbours", "count", "nearest"])
def test_a_search_past_the_reach_is_refused(verb):
    w, _ = pair()
    town = w.grid("streets", table="cats")

    @rule(w)
    def call(cat, c):
        if verb == "neighbours":
            cat.life.n = len(town.neighbours(cat, 90))
        elif verb == "count":
            cat.life.n = town.count(cat, 90)
        else:
            cat.life.former = town.nearest(cat, 90)

    with pytest.raises(tw.UnsupportedError, match="reach"):
        w.step()


def test_what_needs_all_of_a_table_is_refused():
    def counts(cat, c):
        cat.life.n = c.rows("cats")

    def picks(cat, c):
        cat.life.former = c.pick("cats")

    def lists(cat, c):
        cat.life.n = len(c.entities("cats"))

    def writes(cat, c):
        cat.life.friend.life.n = 1

    for function in (counts, picks, lists):
        expect_failure(pair()[0], function, 'all of "cats", which is split', tw.UnsupportedError)
    expect_failure(pair()[0], writes, "split world.*claim it with c.claim\n", tw.OwnershipError)


def test_an_order_and_the_lists_of_others_are_refused():
    def ages(cat, c):
        cat.life.n += 1

    def peeks(cat, c):
        cat.life.n = len(cat.life.friend.life.meals)

    for function, order, words in [(ages, "row", "act in turn"), (peeks, None, "no other region sees")]:
        w, _ = pair()
        rule(w, order=order)(function)
        with pytest.raises(tw.UnsupportedError, match=words):
            w.step()


@pytest.mark.parametrize(("in_regions", "total"), [(False, 3), (True, 3 + 4)])
def test_a_rule_on_a_shared_table_runs_once_or_in_each_region(in_regions, total):
    w, _ = pair()

    @rule(w, "dens", in_regions=in_regions)
    def survey(den, c):
        c.add("town.count", den.den.size + c.region.index)

    w.step()
    assert w["town"].count == total


def test_a_rule_that_runs_once_cannot_reach_an_entity():
    w, _ = pair()

    @rule(w, "dens")
    def survey(den, c):
        c.add("town.count", den.den.cat.life.n)

    with pytest.raises(tw.UnsupportedError, match="whole"):
        w.step()


def vicsek(x, y, ticks, noise, **options):
    w = tw.load_model(VICSEK, {"particles": 1000, "side": 16, "noise": noise, "regions": {"x": x, "y": y}}, **options)
    w.step(ticks)
    return w


def test_vicsek_has_one_hash(monkeypatch):
    hashes = {vicsek(2, 3, 2, 1, threads=threads).hash() for threads in (1, 2)}
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert hashes == {vicsek(2, 3, 2, 1, threads=2).hash()}


def test_vicsek_without_noise_differs_only_by_the_order_of_sums():
    whole, split = (vicsek(x, y, 10, 0)["particles"] for x, y in [(1, 1), (2, 3)])
    for field in ("pos.x", "pos.y", "vel.x"):
        assert np.allclose(np.sort(split[field]), np.sort(whole[field]), rtol=0, atol=1e-9)


@pytest.mark.parametrize(("noise", "low", "high"), [(1, 0.8, 1), (6, 0, 0.15)])
def test_vicsek_is_ordered_only_with_little_noise(noise, low, high):
    for x, y in [(1, 1), (2, 3)]:
        vel = vicsek(x, y, 200 if low else 30, noise)["particles"].vel
        assert low < np.hypot(vel.x.mean(), vel.y.mean()) < high


def test_a_split_model_is_reloaded_and_swept():
    w, straight = vicsek(2, 2, 3, 1), vicsek(2, 2, 6, 1)
    first = w["particles"].entities()[0]
    w.reload()
    w.step(3)
    assert w.hash() == straight.hash()
    w.reload({"particles": 1000, "side": 16, "regions.y": 3})
    w.step()
    assert (first.alive(), w.regions_about().along, len(w["particles"])) == (True, (1, 3, 1), 1000)
    settings = {"particles": 1000, "side": 16, "noise": 0}
    results = tw.sweep(VICSEK, vary={"regions.y": [1, 4]}, settings=settings, ticks=5, jobs=1).runs
    assert len(results) == 2
    assert results.heading_x[0] == pytest.approx(results.heading_x[1], abs=1e-9)

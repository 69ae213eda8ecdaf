"""Rules among threads, other systems, observers and history; and the access that they declare."""

import numpy as np
import pytest
import tickwork as tw
from rule_worlds import both_kinds, by_n, cattery, checked_or_not, expect_failure, note, notes, rule
from tickwork._c import string
from tickwork._native import ffi, lib

MANY = 150_000


def crowd(compiled, count, **options):
    w, _ = cattery(count, **options)
    w["cats"].life.energy = np.arange(count)
    w["cats"].life.friend = w["cats"].entities()[::-1]

    @rule(w, compiled=compiled)
    def swap(cat, c):
        other = cat.life.friend
        if not other or not other.alive():
            return
        cat.life.energy = other.life.energy + (other.shield.hp if other.shield else 0)
        cat.shield = None
        if cat.life.n % 2:
            cat.shield = {"hp": 1 + c.tick}
        if c.tick == 2 and cat.random() < 0.1:
            cat.life.meals.append(3)
            cat.clone({"life.friend": other})
            c.spawn("ghosts", {"life.meals": cat.life.meals})
            c.attach("hungry", other)
            c.add("town.count", cat.life.n)
            note(c, cat.life.n)
        if c.tick == 2 and cat.random() < 0.1:
            cat.pick((cat, other)).destroy()

    return w


def test_threads_read_others_as_they_were_while_all_write():
    worlds = [crowd(True, MANY, threads=threads) for threads in (1, 4)]
    n = np.arange(MANY)
    for w in worlds:
        w.step(2)
        assert (w["cats"].life.energy == n + (n % 2 == 0)).all()
        w.step(2)
    assert worlds[0].hash() == worlds[1].hash()


def test_compiling_checking_and_rolling_back_change_no_bit():
    worlds = [crowd(False, 500), crowd(True, 500, checked=True), crowd(True, 500)]
    worlds[2].keep_ticks(4)
    for w in worlds:
        w.step(4)
    worlds[2].rollback(1)
    worlds[2].step(3)
    assert len({w.hash() for w in worlds}) == 1


def spans(w):
    names = set()
    trace = ffi.callback("void(void *, tw_span *)", lambda _, span: names.add(string(span.name)))
    with w._core as world:
        lib.tw_set_trace(world, trace, ffi.NULL)
    w.step()
    with w._core as world:
        lib.tw_set_trace(world, ffi.NULL, ffi.NULL)
    return names


def test_rules_fuse_unless_one_looks_up_what_another_writes():
    w, _ = cattery(5000)

    @rule(w)
    def first(cat, c):
        cat.life.energy = cat.life.n
        cat.shield = None

    @rule(w, takes_over="first")
    def second(cat, c):
        cat.life.energy *= 2
        cat.shield = True

    @rule(w, takes_over="second")
    def third(cat, c):
        cat.life.energy += cat.life.friend.life.energy + cat.shield.hp

    w.ref("shield").attach_many(w["cats"].entities(), {"hp": 1})
    assert {"first+second", "third"} <= spans(w)
    n = np.arange(5000)
    assert by_n(w, "life.energy") == (2 * n + 2 * np.roll(n, -1) + 5).tolist()


@both_kinds
def test_among_systems_in_lua_and_numpy(order, tmp_path):
    (tmp_path / "model.lua").write_text(
        """return { name = "m", set_up = function(w)
          w:component("v", "a:i32 b:i32 c:i32")
          w:table { name = "things", components = "v" }
          w:system { name = "lua", writes = "v.a", reads = "v.c", run = function(b)
            b:each("v.a:update v.c:in", function(_, c) return c + 1 end)
          end }
        end }"""
    )
    w = tw.load_model(tmp_path / "model.lua")
    w.spawn_many("things", 2, {"v.c": [0, 1]})

    @rule(w, "things", order)
    def double(e, c):
        e.v.b = 2 * e.v.a

    @w.system(reads="v.b", writes="v.c")
    def numpy(c):
        c.v.c = c.v.b + 10

    w.step(2)
    assert w["things"].v.c.tolist() == [36, 40]


@pytest.mark.parametrize("threads", [1, 2])
def test_among_systems_in_c(threads):
    w = tw.load_model(tw.sample_scenario("meadow"), {"creature.count": 300, "food.count": 300}, threads=threads)
    roll = w.resource("roll", "creatures:i64")
    rule(w, "creatures", name="call_roll")(lambda e, c: c.add("roll.creatures", 1))
    w.step()
    assert roll.creatures == len(w["creatures"]) >= 300


@both_kinds
@checked_or_not
def test_observers_hear_what_a_rule_does(order, checked):
    w, cats = cattery(checked=checked)
    events = [{"event": event} for event in ("spawned", "died", "moved_out")]
    events += [{"event": "changed", "column": column} for column in ("life.energy", "life.meals", "hungry")]
    logs = [w.observer(f"log{i}", table="cats", **event) for i, event in enumerate(events)]

    @rule(w, order=order)
    def act(cat, c):
        cat.life.energy = 11 if cat.life.n == 0 else 10
        cat.hungry = cat.life.n == 1
        if cat.life.n == 1:
            cat.clone({"life.n": 7})
            cat.life.meals.append(1)
        elif cat.life.n == 2:
            cat.destroy()
        elif cat.life.n == 3:
            cat.move("ghosts")

    bits = cats.bits.tolist()
    w.step()
    (kitten,) = (cat for cat in w["cats"].entities() if cat.life.n == 7)
    heard = [log["event.entity"].bits.tolist() for log in logs]
    assert heard == [[kitten.bits], *([bits[n]] for n in (2, 3, 0, 1, 1))]


@both_kinds
@checked_or_not
def test_references_that_a_rule_writes_are_tracked(order, checked):
    w, cats = cattery(checked=checked)
    w.component("owner", "cat:entity@destroy likes:entity@clear")
    w.table("toys", "owner")
    w.spawn_many("toys", 2)

    @rule(w, "toys", order)
    def choose(toy, c):
        if c.tick == 0:
            toy.owner = {"cat": cats[0], "likes": cats[1]}
            c.spawn("toys", {"owner.cat": cats[1]})

    w.step()
    assert [w.count_referrers("owner.cat", cat) for cat in cats[:2]] == [2, 2]
    cats[1].destroy()
    assert w["toys"].owner.likes.tolist() == [None, None]


def access_of(w, name):
    """As reflection shows it."""
    verbs = {getattr(lib, f"TW_{each.upper()}"): each for each in VERBS.split()}
    w.build()
    with w._core as world:
        position, found = 0, set()
        while string((system := lib.tw_system_at(world, position)).name) != name:
            position += 1
        while info := lib.tw_access_at(world, system.system, len(found)):
            if info.module:
                what = string(info.module)
            else:
                what = string(lib.tw_table_about(world, info.table).name)
                what += f":{string(lib.tw_column_at(world, info.table, info.column).name)}" if info.column >= 0 else ""
            found.add((len(found), f"{verbs[info.access]} {what}"))
    return {text for _, text in found}


VERBS = "reads writes looks_up adds claims emits spawns destroys filters moves clones"


def test_the_access_is_what_the_code_does_and_no_more():
    w, _ = cattery()
    ties = w.network("ties", table="cats")

    @rule(w, without="hungry")
    def busy(cat, c):
        cat.life.energy = cat.life.friend.life.n + c.town.sums[0] + ties.degree(cat)
        c.add("town.count", 1)
        c.spawn("ghosts", {"life.mood": "cross"})
        note(c, 1)
        cat.destroy()

    @rule(w, order="life.n")
    def narrow(cat, c):
        other = cat.life.friend
        if other.table == "ghosts":
            other.life.name = "boo"
        c.spawn("cats").life.energy = 1

    assert access_of(w, "busy") == {
        *("reads cats:life.friend", "writes cats:life.energy", "looks_up cats:life.n", "looks_up ghosts:life.n"),
        *("reads town:town.sums", "adds town:town.count", "reads ties", "filters cats:hungry"),
        *("spawns ghosts", "emits notes", "destroys cats"),
    }
    assert access_of(w, "narrow") == {
        "reads cats:life.n",
        "reads cats:life.friend",
        "writes ghosts:life.name",
        "spawns cats",
    }


@both_kinds
def test_a_column_has_one_writer(order):
    w, _ = cattery()
    w.system(name="feed", tables="cats", writes="life.energy")(lambda c: None)

    def starve(cat, c):
        cat.life.energy -= 1

    rule(w, order=order)(starve)
    with pytest.raises(tw.OwnershipError, match=r'"starve" writes life.energy.*"feed"'):
        w.step()
    rule(w, order=order, takes_over="feed", replace=True)(starve)
    w.step()
    assert by_n(w, "life.energy") == [9] * 4


@both_kinds
def test_a_failed_tick_names_the_entity_and_can_be_rolled_back(order):
    w, cats = cattery()
    w.keep_ticks(2)
    w.step()
    before = w.hash()

    def trip(cat, c):
        cat.life.meals.append(1)
        c.spawn("cats", {"life.meals": [1, 2]})
        assert cat.life.n < 2

    expect_failure(w, trip, "cats:2:", order=order)
    w.rollback(1)
    assert (w.hash(), notes(w), list(cats[0].life.meals)) == (before, [], [])

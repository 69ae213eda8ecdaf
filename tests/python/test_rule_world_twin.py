"""Ordered rules that do everything at random, against the very same functions on plain Python objects."""

import copy
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import tickwork as tw
from rule_worlds import COMPILED, note, notes

SIDE, REACH, TICKS = 5, 3.0, 12
DEFAULTS = {
    "life": {"n": 0, "energy": 10, "friend": None, "bag": [0, 0, 0], "meals": [], "house": 0},
    "shield": {"hp": 5, "dents": []},
    "pos": {"x": -1, "y": -1},
    "spot": {"x": 0.0, "y": 0.0},
    "tie": {"weight": 1},
}
TABLES = {"cats": ["life", "pos", "spot"], "dogs": ["life", "pos"], "ties": ["tie"]}


def fresh(component):
    return SimpleNamespace(**copy.deepcopy(DEFAULTS[component]))


class Plain:
    """An entity."""

    def __init__(self, twin, table, values):
        vars(self).update({name: fresh(name) for name in TABLES[table]})
        vars(self).update(twin=twin, table=table, bound_for=table, lives=True, has_row=False, shield=None, hungry=False)
        twin.all.append(self)
        self.fill(values)

    def fill(self, values):
        for name, value in values.items():
            setattr(self, name, value)
        return self

    def __setattr__(self, name, value):
        if name not in DEFAULTS:
            vars(self)[name] = value
        elif not value:
            vars(self)[name] = None
        else:
            vars(self)[name] = vars(self).get(name) or fresh(name)
            for field, each in () if value is True else value.items():
                setattr(vars(self)[name], field, list(each) if isinstance(each, list) else each)

    def alive(self):
        return self.lives

    def destroy(self):
        self.lives = False

    def move(self, table):
        self.bound_for = table

    def clone(self, values):
        child = Plain(self.twin, self.table, {"hungry": self.hungry})
        for name in DEFAULTS:
            if part := vars(self).get(name):
                setattr(child, name, vars(part))
        return child.fill(values)


class Twin:
    """A world, and its rules' `c`."""

    def __init__(self):
        self.all, self.notes, self.town = [], [], SimpleNamespace(dice=0, born=0)

    def spawn(self, table, values):
        return Plain(self, table, values)

    def emit(self, _, values):
        self.notes.append((values["note"]["a"], values["note"]["b"]))

    def living(self, *tables):
        return [each for each in self.all if each.lives and each.table in tables]

    def entities(self, table):
        return [each for each in self.living(table) if each.has_row]

    def commit(self):
        for each in self.all:
            each.has_row, each.table = True, each.bound_for

    def step(self, function, tables):
        for table in tables:
            for each in sorted(self.entities(table), key=number):
                if each.lives:
                    function(each, self)
        self.commit()


def apart(a, b):
    return max(min(abs(p - q), SIDE - abs(p - q)) for p, q in zip(a, b, strict=True))


class Lattice(SimpleNamespace):
    def cell_of(self, entity):
        return None if entity.pos.x < 0 else entity.pos.x + SIDE * entity.pos.y

    def move(self, entity, to):
        entity.pos.x, entity.pos.y = to

    def remove(self, entity):
        self.move(entity, (-1, -1))

    def members(self, table=None, *, at, radius=0):
        standing = [each for each in self.twin.living(*[table] if table else ["cats", "dogs"]) if each.pos.x >= 0]
        place = (at.pos.x, at.pos.y) if isinstance(at, Plain) else at
        return [each for each in standing if each is not at and apart((each.pos.x, each.pos.y), place) <= radius]

    def count(self, table=None, **where):
        return len(self.members(table, **where))

    def sum(self, _, **where):
        return sum(each.life.energy for each in self.members(**where))


class Network(SimpleNamespace):
    def link(self, source, target, values):
        return self.twin.spawn("ties", {**values, "ends": (source, target)})

    def edges(self, at):
        return [edge for edge in self.twin.living("ties") if edge.ends[0] is at and edge.ends[1].lives]

    def neighbours(self, at):
        return [edge.ends[1] for edge in self.edges(at)]

    def degree(self, at):
        return len(self.edges(at))

    def edge(self, source, target):
        return next((edge for edge in self.edges(source) if edge.ends[1] is target), None)

    def unlink(self, source, target):
        while edge := self.edge(source, target):
            edge.destroy()

    def sum(self, _, *, at, weight):
        return sum(e.ends[1].life.energy * e.tie.weight for e in self.edges(at) if e.ends[1].table == "cats")


class Groups(SimpleNamespace):
    def members(self, group, other_than=None):
        return [each for each in self.twin.entities("cats") if each.life.house == group and each is not other_than]

    def count(self, group):
        return len(self.members(group))

    def sum(self, group, _):
        return sum(each.life.energy for each in self.members(group))

    def move(self, entity, group):
        entity.life.house = group


class Grid(SimpleNamespace):
    def neighbours(self, origin, radius):
        others = [each for each in self.twin.entities("cats") if each is not origin]
        return [e for e in others if (e.spot.x - origin.spot.x) ** 2 + (e.spot.y - origin.spot.y) ** 2 <= radius**2]

    def count(self, origin, radius):
        return len(self.neighbours(origin, radius))

    def move(self, entity, place):
        entity.spot.x, entity.spot.y = place


def number(entity):
    return entity.life.n


def roll(c, sides):
    c.town.dice = (c.town.dice * 1103515245 + 12345) % 2**31
    return (c.town.dice >> 8) % sides


def next_number(c):
    c.town.born += 1
    return c.town.born


def any_of(c, entities, otherwise):
    ranked = sorted(entities, key=number)
    return ranked[roll(c, len(ranked))] if ranked else otherwise


def edit(c, e):
    choice = roll(c, 11)
    if choice == 0:
        e.life.energy += roll(c, 9)
    elif choice == 1:
        e.life.bag[roll(c, 3)] = roll(c, 99)
    elif choice == 2:
        e.life.meals.insert(roll(c, len(e.life.meals) + 1), roll(c, 99))
    elif choice == 3 and e.life.meals:
        note(c, e.life.meals.pop(roll(c, len(e.life.meals))))
    elif choice == 4:
        e.hungry = not e.hungry
    elif choice == 5:
        e.shield = None
    elif choice == 6:
        e.shield = True
    elif choice == 7:
        e.shield = {"hp": roll(c, 99)}
    elif e.shield:
        e.shield.dents.append(e.shield.hp)
        note(c, e.shield.hp, sum(e.shield.dents))


def living_things():
    def turn(me, c):
        for _ in range(6):
            whom, choice = roll(c, 4), roll(c, 30)
            e = me.life.friend if whom < 2 else any_of(c, c.entities("cats"), me) if whom == 2 else me
            if not e or not e.alive() or not me.alive():
                note(c, me.life.n, -1)
            elif choice == 0:
                e.destroy()
            elif choice == 1:
                me.life.friend = me.clone({"life": {"n": next_number(c)}})
            elif choice == 2:
                me.life.friend = c.spawn("dogs", {"life": {"n": next_number(c), "friend": e, "meals": me.life.meals}})
            elif choice == 3:
                child = c.spawn("cats", {"life": {"n": next_number(c)}, "shield": {"hp": 1, "dents": [3, 4]}})
                for _ in range(3):
                    edit(c, child)
                e.life.friend = child
            elif choice == 4:
                me.life.friend = e
            elif choice == 5 and me.table == "cats":
                me.move("dogs")
            elif choice < 14:
                edit(c, me)
            else:
                edit(c, e)
                note(c, e.life.n, e.life.energy + sum(e.life.meals) + (e.table == "dogs"))

    return turn


def on_a_lattice(yard):
    def turn(me, c):
        for _ in range(4):
            place, choice = (roll(c, SIDE), roll(c, SIDE)), roll(c, 16)
            e = any_of(c, yard.members(at=place, radius=1), me)
            note(c, e.life.n, e.pos.x + 10 * e.pos.y)
            if choice < 2 and e != me:
                e.destroy()
            elif choice == 2:
                c.spawn("dogs", {"life": {"n": next_number(c)}, "pos": {"x": place[0], "y": place[1]}})
            elif choice == 3:
                me.clone({"life": {"n": next_number(c)}})
            elif choice < 6:
                yard.remove(me)
            elif choice < 11:
                yard.move(e, place)
                e.life.energy += 1
            elif yard.cell_of(e) is not None:
                note(c, yard.count("dogs", at=e, radius=1), yard.sum("life.energy", at=e, radius=2))
        if roll(c, 12) == 0:
            yard.move(me, (1, 2))
            me.destroy()
            note(c, me.pos.x, me.pos.y)

    return turn


def in_a_network(ties):
    def turn(me, c):
        for _ in range(4):
            e, near, choice = any_of(c, c.entities("cats"), me), any_of(c, ties.neighbours(me), me), roll(c, 40)
            if choice == 0 and e != me:
                e.destroy()
                e = me
            elif choice == 1:
                ties.link(me, c.spawn("cats", {"life": {"n": next_number(c)}}), {"tie": {"weight": 7}})
            elif choice == 2:
                ties.link(me, c.spawn("dogs", {"life": {"n": next_number(c)}}), {"tie": {"weight": 8}})
            elif choice < 18:
                ties.link(me, e, {"tie": {"weight": roll(c, 5)}}).tie.weight += 1
            elif choice < 24 and ties.edge(me, near):
                edge = ties.edge(me, near)
                ties.unlink(me, near)
                note(c, edge.alive())
            elif choice < 30:
                near.life.energy += 1 + (near.table == "dogs")
                for edge in ties.edges(near):
                    edge.tie.weight += 1
            note(c, ties.degree(e), int(ties.sum("life.energy", at=me, weight="tie.weight")))

    return turn


def in_groups_and_a_grid(homes, sky):
    def turn(me, c):
        for _ in range(3):
            house, choice = roll(c, 4) - 1, roll(c, 30)
            mate, near = any_of(c, homes.members(house, other_than=me), me), any_of(c, sky.neighbours(me, REACH), me)
            if choice == 0 and mate != me:
                mate.destroy()
                mate = near = me
            elif choice == 1:
                c.spawn("cats", {"life": {"n": next_number(c), "house": house}, "spot": {"x": 4.0}})
            elif choice < 12:
                homes.move(near, house)
                near.life.energy += 1
            elif choice < 22:
                sky.move(mate, (float(roll(c, 10)), float(roll(c, 10))))
            note(c, homes.count(house), homes.sum(house, "life.energy"))
            note(c, sky.count(mate, REACH), int(mate.spot.x) + 10 * near.life.house)

    return turn


def real_world(**options):
    w = tw.World(seed=1, **options)
    w.component("life", "n:i32 energy:i32=10 friend:entity bag:i16[3] meals:i16[] house:i8")
    w.component("shield", "hp:i32=5 dents:u8[]")
    w.component("hungry")
    w.component("pos", "x:i32=-1 y:i32=-1")
    w.component("spot", "x:f32 y:f32")
    w.component("tie", "weight:i32=1")
    w.component("note", "a:i64 b:i64")
    w.resource("town", "dice:i64 born:i64")
    w.table("cats", TABLES["cats"], optional="shield hungry")
    w.table("dogs", TABLES["dogs"], optional="shield hungry")
    w.table("notes", "note", policy="append", keep="all")
    return w


# The rule, its tables, and its modules: real, and as twins.
SUBJECTS = {
    "entities": (living_things, "cats dogs", lambda w: [], []),
    "lattice": (
        on_a_lattice,
        "cats dogs",
        lambda w: [w.lattice("yard", width=SIDE, height=SIDE, wrap="x y", tables="cats dogs")],
        [Lattice],
    ),
    "network": (
        in_a_network,
        "cats",
        lambda w: [w.network("ties", table="cats", components="tie", directed=True)],
        [Network],
    ),
    "groups and grid": (
        in_groups_and_a_grid,
        "cats",
        lambda w: [w.groups("homes", table="cats", by="life.house"), w.grid("sky", table="cats", position="spot")],
        [Groups, Grid],
    ),
}


def populate(world, town, seed):
    town.dice, town.born = seed, 16
    for n in range(16):
        world.spawn("cats", {"life": {"n": n}, "pos": {"x": n % SIDE, "y": n // SIDE}, "spot": {"x": n % 10}})


def set_up(subject, seed, compiled=COMPILED, **options):
    make, tables, modules, _ = SUBJECTS[subject]
    w = real_world(**options)
    w.rule(tables=tables, order="life.n", compiled=compiled)(make(*modules(w)))
    populate(w, w["town"], seed)
    return w


def summary(e):
    shield = (e.shield.hp, list(e.shield.dents)) if (e.shield if isinstance(e, Plain) else e["has(shield)"]) else None
    life = e.life.n, e.life.energy, list(e.life.bag), list(e.life.meals), e.life.house
    return *life, e.table, e.pos.x, e.pos.y, bool(e.hungry), shield


@pytest.mark.parametrize("subject", SUBJECTS)
@pytest.mark.parametrize(("seed", "checked"), [(1, False), (2, False), (3, True)])
def test_a_rule_does_what_its_function_does_to_plain_objects(subject, seed, checked):
    make, tables, _, modules = SUBJECTS[subject]
    w, twin = set_up(subject, seed, checked=checked), Twin()
    function = make(*(module(twin=twin) for module in modules))
    populate(twin, twin.town, seed)
    twin.commit()
    for _ in range(TICKS):
        w.step()
        twin.step(function, tables.split())
        assert notes(w) == twin.notes
        real = itertools.chain(w["cats"].entities(), w["dogs"].entities())
        assert sorted(map(summary, real)) == sorted(map(summary, twin.living("cats", "dogs")))
    assert len(twin.notes) > 300
    assert not np.all([each.lives for each in twin.all])


# The rule for "entities" takes longer to compile than the other three together.
@pytest.mark.parametrize("subject", ["lattice", "network", "groups and grid"])
def test_the_hash_is_the_same_compiled_checked_and_after_a_rollback(subject):
    plain = set_up(subject, 4, compiled=False)
    others = [set_up(subject, 4, compiled=True, checked=True), set_up(subject, 4, compiled=True, threads=2)]
    others[1].keep_ticks(8)
    for w in plain, *others:
        w.step(8)
    others[1].rollback(3)
    others[1].step(5)
    assert [w.hash() for w in others] == [plain.hash()] * 2

"""The calls of modules in a rule. Those that change a module are also in test_rule_world_twin.py."""

import math

import numpy as np
import pytest
import tickwork as tw
from rule_worlds import both_kinds, by_n, cattery, checked_or_not, expect_failure, note, notes, rule

PLACES = [(0, 0), (1, 0), (1, 0), (3, 2), (-1, -1)]


def farm(places=PLACES, checked=False, **options):
    """Cat n has the energy 10 + n."""
    w = tw.World(seed=1, checked=checked)
    w.component("life", "n:i32 energy:i32")
    w.component("pos", "x:i32=-1 y:i32=-1")
    w.component("grass", "height:i32")
    w.component("note", "a:i64 b:i64")
    w.table("cats", "life pos")
    w.table("notes", "note", policy="append", keep="all")
    yard = w.lattice("yard", width=4, height=3, tables="cats", components="grass", **options)
    yard.grass.height = np.arange(12).reshape(3, 4)
    for n, (x, y) in enumerate(places):
        w.spawn("cats", {"life": {"n": n, "energy": 10 + n}, "pos": {"x": x, "y": y}})
    return w, yard


@both_kinds
def test_questions_to_a_lattice(order):
    w, yard = farm()

    @rule(w, order=order)
    def ask(cat, c):
        cell = yard.cell_of(cat)
        if cell is None:
            assert (yard.count(at=cat), yard.pick(at=cat), yard.coordinates(cat)) == (0, None, (-1, -1))
            assert (yard.shape, yard.cells, yard.cell(4, 0), yard.cell(1, 2)) == ((3, 4), 12, None, 9)
            return
        assert (cell.x, cell.y) == yard.coordinates(cell) == (cat.pos.x, cat.pos.y)
        assert cell.grass.height == yard.grass.height[cell.y, cell.x] == yard.get("grass.height", cat) == cell
        assert yard.count(at=cat) + 1 == yard.count("cats", at=cell) == len(yard.members(at=(cell.x, cell.y)))
        assert yard.random_around(cat) in yard.around(cat)
        assert yard.count(at=yard.random_empty()) == 0 <= yard.random_cell() < 12
        near = yard.neighbours(at=cat)
        assert yard.pick(at=cat, radius=1) in near or not near
        note(c, yard.distance(cat, (3, 0)), len(yard.around(cat, radius=1)))
        note(c, yard.sum("life.energy", at=cat, radius=1), yard.count_equal("life.n", 1, at=cat, radius=2))
        note(c, yard.min("life.energy", at=cat, radius=1) or 0, yard.max("cats:life.energy", at=cat, radius=1) or 0)

    w.step()
    assert notes(w)[0::3] == [(3, 3), (2, 5), (2, 5), (2, 3)]
    assert notes(w)[1::3] == [(23, 1), (22, 0), (21, 1), (0, 1)]
    assert notes(w)[2::3] == [(11, 12), (10, 12), (10, 11), (0, 0)]


@checked_or_not
def test_cells_are_written_at_once_in_turn(checked):
    w, yard = farm(PLACES[:4], checked)

    @rule(w, order="row")
    def graze(cat, c):
        yard.cell_of(cat).grass.height += 100
        yard.grass.height[1, 2] += yard.get("grass.height", cat)
        yard.set("grass.height", (0, 2), cat.life.n)

    w.step()
    assert yard.grass.height.tolist() == [[100, 201, 2, 3], [4, 5, 6 + 100 + 101 + 201 + 111, 7], [3, 9, 10, 111]]


@checked_or_not
def test_cells_as_the_table_see_each_other_as_they_were(checked):
    w, yard = farm(checked=checked, wrap="x")
    before = np.array(yard.grass.height)

    @rule(w, "yard")
    def drift(cell, c):
        x, y = yard.coordinates(cell)
        cell.grass.height = yard.grass.height[y, x - 1] + 100 * yard.count(at=cell)

    w.step()
    standing = np.array([[1, 2, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]])
    assert yard.grass.height.tolist() == (np.roll(before, 1, axis=1) + 100 * standing).tolist()


@checked_or_not
def test_single_cells_are_taken_at_once_and_later_rules_see_the_moves(checked):
    w, yard = farm([(0, 0), (3, 2)], checked, single=True)

    @rule(w, order="row")
    def spread(cat, c):
        before = yard.cell_of(cat)
        yard.step_randomly(cat)
        assert yard.distance(cat, before) == 1
        for _ in range(2):
            cell = yard.random_empty()
            c.spawn("cats", {"life.n": 5, "pos": {"x": cell.x, "y": cell.y}})
        for _ in range(2):
            yard.move(cat.clone({"life.n": 5}), yard.random_empty())

    rule(w, name="look", after="spread")(lambda cat, c: note(c, cat.pos.x, cat.pos.y))
    w.step()
    places = list(zip(by_n(w, "pos.x"), by_n(w, "pos.y"), strict=True))
    assert (len(set(places)), notes(w)) == (10, places[:2])


def test_mistakes_on_a_lattice():
    def moves_with_no_order(cat, c):
        yard.move(cat, (0, 0))

    def writes_the_position(cat, c):
        cat.pos.x = 1

    def takes_a_taken_cell(cat, c):
        yard.move(cat, (3, 2))

    def leaves(cat, c):
        yard.move(cat, (4, 0))

    def reads_no_cell(cat, c):
        note(c, yard.cell(9, 9).grass.height)

    def tests_a_cell(cat, c):
        assert yard.cell_of(cat)

    def moves_the_dead(cat, c):
        cat.destroy()
        yard.step_randomly(cat)

    for function, order, words in [
        (moves_with_no_order, None, "give the rule an order"),
        (writes_the_position, "row", "use yard.move"),
        (takes_a_taken_cell, "row", "yard"),
        (leaves, "row", "outside the lattice"),
        (reads_no_cell, None, "is not None"),
        (tests_a_cell, None, "is not None"),
        (moves_the_dead, "row", "dead|gone"),
    ]:
        w, yard = farm([(0, 0), (3, 2)], single=True)
        expect_failure(w, function, words, order=order)


def flock(count=40):
    w, _ = cattery(1)
    w.component("pos", "x:f32 y:f32")
    w.component("kind", "layer:u32")
    birds = w.table("birds", "life pos kind")
    places = np.random.default_rng(1).random((2, count), np.float32) * 20
    n = np.arange(count)
    w.spawn_many(birds, count, {"life.n": n, "pos.x": places[0], "pos.y": places[1], "kind.layer": 1 + n % 2})
    return w, w.grid("sky", table="birds", wrap=True, extent=(20, 20), layers="kind.layer"), places.T.astype(float)


@both_kinds
def test_searches_of_a_grid_pass_over_the_dead(order):
    w, sky, places = flock()

    @rule(w, "birds")
    def cull(bird, c):
        if bird.life.n % 3 == 0:
            bird.destroy()

    @rule(w, "birds", order, after="cull")
    def look(bird, c):
        nearest = sky.nearest(bird, 30)
        bird.life.meals = [other.life.n for other in sky.neighbours(bird, 30, k=3)]
        bird.life.bag = sky.count(bird, 5), sky.count((1, 2), 5, mask=2), len(sky.neighbours(bird, 30, box=(4, 6)))
        bird.life.energy = round(1000 * (nearest.dx + 2 * nearest.dy + nearest.distance2))
        bird.life.friend = nearest
        assert sky.nearest(bird, 0.001) is None

    w.step()
    living = [n for n in range(40) if n % 3]
    for bird in w["birds"].entities():
        ways = {n: (places[n] - places[bird.life.n] + 10) % 20 - 10 for n in living if n != bird.life.n}
        ranked = sorted(ways, key=lambda n, ways=ways: math.hypot(*ways[n]))
        odd_near = sum(n % 2 and math.hypot(*(places[n] - (1, 2) + 10) % 20 - 10) <= 5 for n in living)
        boxed = sum(abs(dx) <= 4 and abs(dy) <= 6 for dx, dy in ways.values())
        assert (list(bird.life.meals), bird.life.friend.life.n) == (ranked[:3], ranked[0])
        assert list(bird.life.bag) == [sum(math.hypot(*way) <= 5 for way in ways.values()), odd_near, boxed]
        dx, dy = ways[ranked[0]]
        assert bird.life.energy == pytest.approx(1000 * (dx + 2 * dy + dx * dx + dy * dy), abs=1)


def test_a_search_from_a_newborn_or_an_entity_of_another_table():
    w, sky, _ = flock(3)
    w.table("hawks", "pos")
    w.spawn("hawks")

    @rule(w, "hawks", "row")
    def hunt(hawk, c):
        note(c, sky.count(hawk, 30), sky.count(c.spawn("birds"), 30))

    w.step()
    assert notes(w) == [(3, 3)]


def test_mistakes_in_a_grid():
    def moves_with_no_order(bird, c):
        sky.move(bird, (0, 0))

    def writes_behind_it(bird, c):
        bird.pos.x = sky.count(bird, 1)

    def moves_a_newborn(bird, c):
        sky.move(c.spawn("birds"), (0, 0))

    def uses_no_neighbour(bird, c):
        bird.life.energy = sky.nearest(bird, 0).life.n

    def searches_a_negative_radius(bird, c):
        note(c, sky.count(bird, -1))

    for function, order, words in [
        (moves_with_no_order, None, "give the rule an order"),
        (writes_behind_it, None, "in a rule of its own"),
        (writes_behind_it, "row", "use sky.move"),
        (moves_a_newborn, "row", "a newborn"),
        (uses_no_neighbour, None, "None"),
        (searches_a_negative_radius, None, "radius"),
    ]:
        w, sky, _ = flock()
        expect_failure(w, function, words, order=order, tables="birds")


@both_kinds
def test_questions_to_a_network(order):
    w, cats = cattery()
    w.component("tie", "weight:f32")
    ties = w.network("ties", table="cats", components="tie", directed=True)
    ties.link(cats[[0, 0, 0, 1]], cats[[1, 2, 3, 2]], {"tie.weight": [2, 0, 5, 3]})
    cats[2].hungry = True
    w.move(cats[3], "ghosts")

    @rule(w, order=order)
    def ask(cat, c):
        cat.life.meals = [other.life.n + 10 * (other.table == "ghosts") for other in ties.neighbours(cat)]
        assert ties.pick(cat) in ties.neighbours(cat) or ties.degree(cat) == 0
        assert all(ties.edge(cat, edge.edge.target) == edge for edge in ties.edges(cat))
        note(c, ties.reversed().degree(cat), int(ties.sum(at=cat, weight="tie.weight")))
        note(c, ties.count("hungry", at=cat), int(ties.sum("life.n", at=cat, weight="tie.weight")))
        note(c, int(min(ties.min("life.n", at=cat), 99)), int(max(ties.max("life.n", at=cat), -99)))

    w.step()
    assert by_n(w, "life.meals") == [[1, 2, 13], [2], []]
    assert notes(w) == [(0, 7), (1, 2), (1, 2), (1, 3), (1, 6), (2, 2), (2, 0), (0, 0), (99, -99)]


def test_edges_as_the_table():
    w, cats = cattery()
    ties = w.network("ties", table="cats")
    ties.link(cats[:3], cats[1:])

    @rule(w, "ties", "row")
    def cut(tie, c):
        note(c, tie.edge.source.life.n)
        if ties.edge(cats[1], cats[2]):
            ties.unlink(cats[1], cats[2])
        else:
            tie.destroy()
            assert not ties.edge(cats[2], cats[3])

    w.step()
    assert (notes(w), ties.degree(cats).tolist()) == ([(0, 0), (2, 0)], [1, 1, 0, 0])


@both_kinds
@pytest.mark.parametrize(
    ("by", "first", "second"), [("life.mood", "calm", "cross"), ("life.name", "tom", "tib"), ("life.energy", -1, 2)]
)
def test_questions_to_groups(order, by, first, second):
    w, _ = cattery(5)
    w["cats"][by] = [first, second, first, first, first]
    groups = w.groups("clans", table="cats", by=by)

    @rule(w)
    def cull(cat, c):
        if cat.life.n == 4:
            cat.destroy()

    @rule(w, order=order, after="cull")
    def ask(cat, c):
        mine = cat[by]
        mates = groups.members(mine, other_than=cat)
        cat.life.meals = [mate.life.n for mate in mates]
        assert groups.pick(mine, other_than=cat) in mates or not mates
        assert (groups.count(first), groups.count(second)) == (3, 1)
        cat.life.bag = groups.sum(mine, "life.n"), groups.min(mine, "life.n"), groups.max(mine, "life.n")

    w.step()
    assert by_n(w, "life.meals") == [[2, 3], [], [0, 3], [0, 2]]
    assert by_n(w, "life.bag") == [[5, 0, 3], [1, 1, 1], [5, 0, 3], [5, 0, 3]]


def test_counting_groups_among_deaths_takes_no_memory_for_each_turn():
    w, _ = cattery(3000, memory_limit=16 << 20)
    clans = w.groups("clans", table="cats", by="life.mood")

    @rule(w, order="row")
    def dwindle(cat, c):
        assert clans.count("calm") == 3000 - cat.life.n
        cat.destroy()

    w.step()
    assert len(w["cats"]) == 0


def test_mistakes_with_networks_and_groups():
    def links_with_no_order(cat, c):
        ties.link(cat, cat.life.friend)

    def links_to_none(cat, c):
        ties.link(cat, c.pick("ghosts"))

    def unlinks_nothing(cat, c):
        ties.unlink(cat, cat.life.friend)

    def rewires_an_edge(cat, c):
        ties.link(cat, cat).edge.target = cat.life.friend

    def regroups_with_no_order(cat, c):
        clans.move(cat, 1)

    def writes_behind_groups(cat, c):
        cat.shield.hp = clans.count(1)

    def detaches_behind_groups(cat, c):
        cat.shield = clans.count(1) > 0

    def regroups_a_newborn(cat, c):
        clans.move(c.spawn("cats"), 1)

    for function, order, words in [
        (links_with_no_order, None, "give the rule an order"),
        (links_to_none, "row", "null|None"),
        (unlinks_nothing, "row", "edge"),
        (rewires_an_edge, "row", "unlink"),
        (regroups_with_no_order, None, "give the rule an order"),
        (writes_behind_groups, "row", "use clans.move"),
        (detaches_behind_groups, "row", "would not see"),
        (regroups_a_newborn, "row", "row"),
    ]:
        w, _ = cattery()
        ties, clans = w.network("ties", table="cats"), w.groups("clans", table="cats", by="shield.hp")
        expect_failure(w, function, words, order=order)


@checked_or_not
def test_timers_give_turns_to_those_that_are_due(checked):
    w, cats = cattery(6, checked=checked)
    naps = w.timers("naps", table="cats")
    naps.set(cats, [2, 1, 1, 1, 1, 1])
    cats[4].hungry = True
    w.move(cats[5], "ghosts")

    @rule(w, order=naps, without="hungry")
    def wake(cat, c):
        note(c, c.tick, cat.life.n)
        assert naps.when(cat) is None
        if cat.life.n == 1 and c.tick == 1:
            cat.life.friend.destroy()
            naps.set(cat, 3)
            naps.set(c.spawn("cats", {"life.n": 9}), 2)
            naps.cancel(cats[0])
            assert naps.when(cat) == 3

    w.step(5)
    assert (notes(w), naps.count()) == ([(1, 1), (1, 3), (2, 9), (3, 1)], 0)


@both_kinds
def test_other_rules_change_timers_when_the_tick_ends(order):
    w, cats = cattery(2)
    naps = w.timers("naps", table="cats")
    naps.set(cats[0], 7)

    @rule(w, order=order)
    def ask(cat, c):
        if cat.life.n:
            naps.set(cat, 9)
        else:
            naps.cancel(cat)
        note(c, naps.when(cat) or -1, naps.count())

    w.step(2)
    assert notes(w) == [(7, 1), (-1, 1), (-1, 1), (9, 1)]


def test_a_timer_for_the_past_fails_the_tick():
    w, _ = cattery()
    naps = w.timers("naps", table="cats")

    def oversleeps(cat, c):
        naps.set(cat, c.tick)

    expect_failure(w, oversleeps, "tick")

"""What a rule does to entities, at once and in turn."""

import numpy as np
import pytest
import tickwork as tw
from rule_worlds import both_kinds, by_n, cattery, checked_or_not, expect_failure, note, notes, rule


@pytest.mark.parametrize(
    ("order", "energies"), [(None, [1, 2, 3, 0]), ("row", [1, 2, 3, 1]), ("-life.n", [0, 0, 0, 0])]
)
def test_others_are_as_they_were_or_as_they_are(order, energies):
    w, _ = cattery()
    w["cats"].life.energy = [0, 1, 2, 3]

    @rule(w, order=order)
    def copy(cat, c):
        cat.life.energy = cat.life.friend.life.energy

    w.step()
    assert by_n(w, "life.energy") == energies


def test_a_shuffled_order_is_new_each_tick_and_leaves_nobody_out():
    w, _ = cattery(20)
    rule(w, order="shuffled", name="roll")(lambda cat, c: note(c, cat.life.n))
    w.step(2)
    first, second = notes(w)[:20], notes(w)[20:]
    assert sorted(first) == sorted(second) == [(n, 0) for n in range(20)]
    assert sorted(first) != first != second


@both_kinds
@checked_or_not
def test_each_kind_of_field(order, checked):
    w, cats = cattery(2, checked=checked)

    @rule(w, order=order)
    def fill(cat, c):
        cat["life.energy"] += cat.life.n
        cat.life.mood = "cross" if cat.life.n else "calm"
        cat.life.name = "tom" if cat.life.mood == "cross" else "tib"
        cat.life.friend = cat if cat.life.name == "tom" else None
        cat.life.bag = (1, 2, 3)
        cat.life.bag[-1] += cat.life.n
        meals = cat.life.meals
        meals.extend([5, 6, 5, 7])
        meals.append(meals.count(5))
        meals.insert(0, meals.index(7))
        meals.remove(5)
        meals[1] = meals.pop() + len(meals) + (6 in meals)
        if cat.life.n:
            meals.clear()
            cat.life.meals = [2 * each for each in cat.life.bag]

    w.step()
    got = [(e.life.energy, e.life.mood, e.life.name, e.life.friend, list(e.life.bag), list(e.life.meals)) for e in cats]
    assert got == [
        (10, "calm", "tib", None, [1, 2, 3], [3, 7, 5, 7]),
        (11, "cross", "tom", cats[1], [1, 2, 4], [2, 4, 8]),
    ]


@both_kinds
@checked_or_not
def test_a_component_that_goes_and_comes_back_has_its_defaults(order, checked):
    w, cats = cattery(checked=checked)
    for cat in cats[:3]:
        cat.shield = {"hp": 9, "dents": [1]}

    @rule(w, order=order)
    def change(cat, c):
        cat.hungry = cat.life.n % 2 == 0
        if cat.life.n in (0, 1):
            cat.shield = None
        if cat.life.n != 1:
            cat.shield = True
            cat.shield.dents.append(cat.shield.hp)

    w.step()
    assert by_n(w, "has(shield)") == [True, False, True, True]
    assert (by_n(w, "shield.hp"), by_n(w, "shield.dents")) == ([5, 5, 9, 5], [[5], [], [1, 9], [5]])
    assert by_n(w, "hungry") == [True, False, True, False]


@both_kinds
def test_a_component_may_be_written_then_detached_and_its_entity_cloned(order):
    w, cats = cattery(1)
    cats[0].shield = True

    @rule(w, order=order)
    def drop(cat, c):
        cat.shield.hp = 1
        cat.life.energy = 2
        cat.clone({"life.n": 1})
        cat.shield = None
        cat.clone({"life.n": 2})

    w.step()
    assert by_n(w, "has(shield)") == [False, True, False]
    assert (by_n(w, "shield.hp"), by_n(w, "life.energy")) == ([5, 1, 5], [2, 2, 2])


@both_kinds
def test_with_and_without_choose_who_takes_part(order):
    w, cats = cattery(8)
    w.ref("shield").attach_many(cats[2:])
    w.ref("hungry").attach_many(cats[::2])

    @rule(w, order=order, with_="shield", without="hungry")
    def wear(cat, c):
        cat.shield.hp = cat.life.friend.life.n + 100 * cat.life.friend.hungry

    w.step()
    assert by_n(w, "shield.hp") == [5, 5, 5, 104, 5, 106, 5, 100]


@pytest.mark.parametrize(("order", "seen"), [(None, [(0, 1), (1, 1), (2, 1), (3, 1)]), ("row", [(0, 0), (2, 0)])])
def test_when_the_destroyed_are_dead(order, seen):
    w, _ = cattery()

    @rule(w, order=order)
    def kill(cat, c):
        if cat.life.n % 2 == 0:
            cat.life.friend.destroy()
        note(c, cat.life.n, cat.life.friend.alive())

    @rule(w, after="kill")
    def census(cat, c):
        assert not cat.life.friend.alive()
        assert (c.rows("cats"), len(c.entities("cats"))) == (4, 2)
        assert c.pick("cats", other_than=cat).life.n == 2 - cat.life.n
        assert c.pick("ghosts") is None
        c.add("town.count", 1)

    w.step()
    assert (notes(w), w["town"].count, by_n(w, "life.n")) == (seen, 2, [0, 2])


@both_kinds
def test_one_that_destroys_itself_keeps_its_fields_for_the_turn(order):
    w, _ = cattery(2)

    @rule(w, order=order)
    def die(cat, c):
        cat.destroy()
        cat.life.meals.append(cat.life.n)
        note(c, cat.life.meals[0], cat.alive())

    w.step()
    assert (notes(w), len(w["cats"])) == ([(0, 0), (1, 0)], 0)


@both_kinds
@checked_or_not
def test_a_newborn_has_the_values_of_the_call(order, checked):
    w, cats = cattery(2, checked=checked)
    w.template("kitten", table="cats", values="life.energy=1 hungry")

    @rule(w, order=order)
    def breed(cat, c):
        n, cat.life.energy = cat.life.n, 20
        c.spawn("kitten", {"life": {"n": 2 + n, "friend": cat, "meals": range(n + 1), "bag": [n, 2, 3]}, "shield": {}})
        c.spawn("cats", {"life.n": 4 + n, "shield": n == 1, "shield.dents": [7], "life.mood": "cross"})

    w.step()
    assert by_n(w, "life.energy") == [20, 20, 1, 1, 10, 10]
    assert by_n(w, "has(shield)") == [False, False, True, True, False, True]
    assert by_n(w, "hungry") == [False, False, True, True, False, False]
    assert by_n(w, "life.meals") == [[], [], [0], [0, 1], [], []]
    assert by_n(w, "shield.dents") == [[], [], [], [], [], [7]]
    assert by_n(w, "life.friend")[2:4] == list(cats)
    assert (by_n(w, "life.bag")[3], by_n(w, "life.mood")[4]) == ([1, 2, 3], "cross")


@checked_or_not
def test_the_newborn_can_be_used_at_once_and_by_later_rules(checked):
    w, _ = cattery(1, checked=checked)

    @rule(w, order="row")
    def breed(cat, c):
        litter = [c.spawn("ghosts", {"life.n": n, "life.meals": [n]}) for n in range(3000)]
        for kitten in litter:
            kitten.life.energy += kitten.life.n
            kitten.life.meals.append(1)
        litter[0].destroy()
        assert not litter[0].alive()
        cat.life.friend = litter[-1]
        cat.life.energy = c.rows("ghosts") + len(c.entities("ghosts"))

    @rule(w, after="breed")
    def visit(cat, c):
        kitten = cat.life.friend
        note(c, kitten.life.energy, sum(kitten.life.meals))
        assert kitten.table == "ghosts"
        assert not kitten.shield

    w.step()
    assert (notes(w), by_n(w, "life.energy")) == ([(3009, 3000)], [0])
    assert by_n(w, "life.energy", "ghosts") == list(range(11, 3010))
    assert by_n(w, "life.meals", "ghosts") == [[n, 1] for n in range(1, 3000)]


@both_kinds
def test_a_full_table_refuses_the_newborn(order):
    w, _ = cattery()
    w.table("basket", "life", capacity=3, when_full="refuse")

    @rule(w, order=order)
    def breed(cat, c):
        kitten = c.spawn("basket", {"life.n": cat.life.n, "life.meals": [1, 2]})
        if order:
            note(c, kitten is None)

    w.step()
    assert by_n(w, "life.meals", "basket") == [[1, 2]] * 3
    assert notes(w) == ([(0, 0), (0, 0), (0, 0), (1, 0)] if order else [])


@both_kinds
def test_a_move_happens_at_the_commit_and_handles_follow_it(order):
    w, cats = cattery()

    @rule(w, "cats ghosts", order)
    def haunt(e, c):
        if c.tick == 0 and e.life.n % 2:
            e.move("ghosts")
        e.life.energy = e.life.friend.life.n + 10 * (e.life.friend.table == "ghosts") + 100 * (c.table == "ghosts")

    w.step()
    assert [cat.life.energy for cat in cats] == [1, 2, 3, 0]
    w.step()
    assert [cat.life.energy for cat in cats] == [11, 102, 13, 100]


@both_kinds
def test_any_entity_can_be_moved_cloned_and_destroyed(order):
    w, cats = cattery()
    w.component("soil", "depth:i32")
    w.lattice("yard", width=2, components="soil")
    w.network("ties", table="cats")
    w.move(cats[1], "ghosts")

    @rule(w, order=order)
    def meddle(cat, c):
        if cat.life.n == 0:
            cat.life.friend.clone({"life.n": 9})
            cat.life.friend.destroy()
        elif cat.life.n == 2:
            cat.life.friend.move("ghosts")

    w.step()
    assert (by_n(w, "life.n"), by_n(w, "life.n", "ghosts")) == ([0, 2], [3, 9])


@both_kinds
def test_adds_claims_and_attachments_land_when_the_rule_ends(order):
    w, cats = cattery()
    w.component("claim", "by:entity key:f32")
    w.component("food", "low:i32=99 high:f32 left:u8=9")
    w.table("bowls", "claim food")
    bowl = w.spawn("bowls")
    cats[1].shield = True

    @rule(w, order=order)
    def reach(cat, c):
        c.add("life.energy", cat.life.friend, cat.life.n)
        c.add("town.count", 2)
        c.add("min(food.low)", bowl, 7 - cat.life.n)
        c.add("max(food.high)", bowl, cat.life.n / 2)
        c.add("food.left", bowl, -2)
        c.claim("claim", bowl, abs(cat.life.n - 2))
        c.attach("hungry", cat.life.friend)
        c.detach("shield", cat.life.friend)
        note(c, cat.life.energy + c.town.count, cat.hungry)

    w.step()
    assert notes(w) == [(10, 0)] * 4
    assert (by_n(w, "life.energy"), w["town"].count) == ([13, 10, 11, 12], 8)
    assert (bowl.food.low, bowl.food.high, bowl.food.left, bowl.claim.by) == (4, 1.5, 1, cats[2])
    assert (by_n(w, "hungry"), by_n(w, "has(shield)")) == ([True] * 4, [False] * 4)


@checked_or_not
def test_the_clock_and_resources(checked):
    w, _ = cattery(2, checked=checked)
    town = w["town"]

    @rule(w, order="row")
    def count(cat, c):
        town.count += 1
        c.town.sums[cat.life.n] += c.town.count
        town.news.append(int(100 * c.time + 4 * c.dt) + 1000 * c.tick)

    w.step(2)
    assert (town.count, list(town.sums), list(town.news)) == (4, [4, 6], [1, 1, 1026, 1026])


@pytest.mark.parametrize("policy", ["append", "scratch"])
def test_a_log_as_the_table(policy):
    w, _ = cattery(3)
    w.component("bite", "victim:entity")
    w.table("bites", "bite", policy=policy)
    rule(w, name="bite")(lambda cat, c: c.emit("bites", {"bite.victim": cat.life.friend}))

    @rule(w, "bites", after="bite")
    def hurt(row, c):
        c.add("life.energy", row.bite.victim, -row.bite.victim.life.n - int(row.random()))

    w.step(2)
    assert by_n(w, "life.energy") == [10, 8, 6]


def test_a_slot_that_is_used_again_is_not_reached_by_the_old_handle():
    w, cats = cattery(2)
    cats[1].destroy()
    w.spawn("cats", {"life.n": 7})

    def peek(cat, c):
        cat.life.energy = cat.life.friend.life.n

    expect_failure(w, peek, "which is dead", tw.StaleError)


def uses_none(cat, c):
    cat.life.friend = None
    note(c, cat.life.friend.life.n)


def uses_the_dead(cat, c):
    other = cat.life.friend
    other.destroy()
    other.life.energy = 1


def uses_a_list_of_the_dead(cat, c):
    other = cat.life.friend
    other.destroy()
    other.life.meals.append(1)


def uses_a_dead_newborn(cat, c):
    kitten = c.spawn("cats")
    kitten.destroy()
    kitten.life.energy = 1


def destroys_twice(cat, c):
    cat.life.friend.destroy()
    cat.life.friend.destroy()


def lacks_its_own(cat, c):
    cat.shield.hp = 1


def lacks_anothers(cat, c):
    note(c, cat.life.friend.shield.hp)


def lacks_a_list(cat, c):
    cat.shield.dents.append(1)


def lacks_a_newborns_list(cat, c):
    c.spawn("cats").shield.dents.append(1)


def attaches_what_the_table_has_not(cat, c):
    cat.life.friend = c.spawn("ghosts")
    cat.life.friend.shield = True


def passes_an_array(cat, c):
    cat.life.bag[cat.life.n + 3] = 1


def pops_nothing(cat, c):
    cat.life.meals.pop()


def overfills_a_newborns_list(cat, c):
    c.spawn("cats", {"shield.dents": [cat.life.energy * 100]})


def clones_a_newborn(cat, c):
    c.spawn("cats").clone()


def picks_from_too_many(cat, c):
    note(c, cat.pick(range(2**40)))


def writes_another(cat, c):
    cat.life.friend.life.energy = 1


def attaches_to_another(cat, c):
    cat.life.friend.hungry = True


def writes_a_resource(cat, c):
    c.town.count += 1


def fills_a_newborn(cat, c):
    c.spawn("cats").life.energy = 1


def races_on_a_list(cat, c):
    cat.life.meals.append(len(cat.life.friend.life.meals))


def detaches_the_required(cat, c):
    cat.life = None


def spawns_in_a_log(cat, c):
    c.spawn("notes")


def emits_an_entity(cat, c):
    c.emit("cats")


def misspells_a_value(cat, c):
    c.spawn("cats", {"life.enrgy": 1})


def adds_to_a_list(cat, c):
    c.add("life.meals", cat, 1)


def claims_what_is_no_claim(cat, c):
    c.claim("shield", cat, 1)


def attaches_the_required(cat, c):
    c.attach("life", cat)


def moves_to_a_log(cat, c):
    cat.move("notes")


@pytest.mark.parametrize(
    ("function", "order", "words"),
    [
        (uses_none, None, "None; test"),
        (uses_the_dead, "row", "dead .*destroyed it at tick 0.; ask alive"),
        (uses_a_list_of_the_dead, "row", "dead .*destroyed it at tick 0.; ask alive"),
        (uses_a_dead_newborn, "row", "dead .*destroyed it at tick 0.; ask alive"),
        (destroys_twice, "row", "dead .*destroyed it at tick 0.; ask alive"),
        (lacks_its_own, None, "has no shield; test"),
        (lacks_anothers, None, "has no shield; test"),
        (lacks_a_list, None, "has no shield; test"),
        (lacks_a_newborns_list, "row", "has no shield; test"),
        (attaches_what_the_table_has_not, "row", '"ghosts".*optional'),
        (passes_an_array, None, "out of range"),
        (pops_nothing, None, "out of range"),
        (overfills_a_newborns_list, None, "1000, which does not fit"),
        (clones_a_newborn, "row", "not yet committed"),
        (picks_from_too_many, None, "use random_integer"),
        (writes_another, None, "would race; add with c.add"),
        (attaches_to_another, None, "c.attach and c.detach"),
        (writes_a_resource, None, "c.add"),
        (fills_a_newborn, None, "pass its values in the call"),
        (races_on_a_list, None, "give the rule an order"),
        (detaches_the_required, None, "list it as optional"),
        (spawns_in_a_log, None, "c.emit"),
        (emits_an_entity, None, "c.spawn"),
        (misspells_a_value, None, "energy"),
        (adds_to_a_list, None, "not one number"),
        (claims_what_is_no_claim, None, "an entity and an f32"),
        (attaches_the_required, None, "optional"),
        (moves_to_a_log, None, "holds no entities"),
    ],
)
def test_a_mistake_names_its_line_and_the_way_out(function, order, words):
    expect_failure(cattery()[0], function, words, order=order)


def test_draws_are_those_of_a_system_of_the_same_name():
    fields = "abcdefghij"

    def world():
        w = tw.World(seed=5)
        w.component("got", " ".join(f"{name}:f64" for name in fields) + " key:u64")
        w.table("cats", "got")
        w.spawn_many("cats", 30)
        return w

    by_rule, by_system = world(), world()

    @rule(by_rule, order="shuffled", name="draw")
    def one_by_one(e, c):
        got = e.got
        got.a, got.b, got.c = e.random(), e.random_integer(-3, 9), e.random_normal(1, 2)
        got.d, got.e, got.f = e.random_lognormal(0, 1), e.random_exponential(3), e.random_gamma(2, 3)
        got.g, got.h, got.i = e.random_beta(2, 3), e.random_poisson(4), e.random_binomial(9, 0.3)
        got.j, got.key = e.random_choice([1, 0, 2.5]), e.child_key()

    @by_system.system(name="draw", writes="got")
    def all_at_once(c):
        got = c.got
        got.a, got.b, got.c = c.randoms(draw=0), c.random_integer(-3, 9, draw=1), c.random_normal(1, 2, draw=2)
        got.d, got.e = c.random_lognormal(0, 1, draw=3), c.random_exponential(3, draw=4)
        got.f, got.g = c.random_gamma(2, 3, draw=5), c.random_beta(2, 3, draw=6)
        got.h, got.i = c.random_poisson(4, draw=7), c.random_binomial(9, 0.3, draw=8)
        got.j, got.key = c.random_choice([1, 0, 2.5], draw=9), c.child_keys(draw=10) >> 1 | 1

    for w in by_rule, by_system:
        w.step(2)
    for name in *fields, "key":
        assert by_rule["cats"][f"got.{name}"].tolist() == by_system["cats"][f"got.{name}"].tolist(), name


def test_picks_shuffles_and_samples_are_even():
    w, _ = cattery(600)

    @rule(w)
    def draw(cat, c):
        assert cat.pick(cat.life.meals) is None
        cat.life.energy = cat.pick((4, 5, 6))
        cat.life.bag = cat.random_shuffle([1, 2, 3])
        cat.life.meals = cat.random_sample(range(3), 2)

    w.step()
    for field, outcomes in ("life.energy", 3), ("life.bag", 6), ("life.meals", 6):
        counts = np.unique(by_n(w, field), axis=0, return_counts=True)[1]
        assert len(counts) == outcomes
        assert abs(counts * outcomes / 600 - 1).max() < 0.3


def test_a_variable_cannot_hold_a_list_field_that_is_then_replaced():
    w = tw.World()
    w.component("bag", "coins:i32[] left:i32")
    w.table("heirs", components="bag")
    heir = w.spawn("heirs", {"bag.coins": [3, 4]})

    def loses(e, c):
        estate = e.bag.coins
        e.bag.coins = []
        e.bag.left = sum(estate)

    def inherits(e, c):
        estate = list(e.bag.coins)
        e.bag.coins = []
        e.bag.left = sum(estate)

    with pytest.raises(tw.UnsupportedError, match="estate would change"):
        w.rule(tables="heirs", compiled=False)(loses)
    w.rule(tables="heirs", compiled=False)(inherits)
    w.step()
    assert (heir.bag.left, len(heir.bag.coins)) == (7, 0)


def test_a_cell_knows_its_coordinates_and_is_no_occupant():
    w = tw.World()
    w.component("spot", "sum:i32")
    board = w.lattice("board", width=3, height=2, components="spot")

    def counts(cell, c):
        cell.spot.sum = board.count(at=cell, radius=1)

    def numbers(cell, c):
        cell.spot.sum = cell.x + 10 * cell.y

    with pytest.raises(tw.InvalidError, match="loop over around"):
        w.rule(tables="board", compiled=False)(counts)
    w.rule(tables="board", compiled=False)(numbers)
    w.step()
    assert board.spot.sum.tolist() == [[0, 1, 2], [10, 11, 12]]

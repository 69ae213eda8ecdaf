import numpy as np
import pytest
import tickwork as tw


def town(field="i16", count=300, **options):
    w = tw.World(seed=2, **options)
    w.component("tie", f"to:{field}")
    w.component("purse", "coins:i32")
    people = w.table("people", components="tie purse")
    everyone = w.spawn_many(people, count, {"purse.coins": np.arange(count)})
    return w, people, everyone, w.groups("ties", table=people, by="tie.to")


def test_groups_agree_with_numpy():
    w, people, everyone, ties = town()
    rng = np.random.default_rng(1)
    people.tie.to = rng.integers(-20, 20, 300)
    for _ in range(5):
        ties.move(everyone[rng.permutation(300)[:30]], rng.integers(-20, 20, 30))
        keys, coins = people.tie.to, people.purse.coins
        same = keys[:, None] == keys
        assert ties.list().tolist() == list(dict.fromkeys(keys.tolist()))
        assert (ties.count(keys) == same.sum(1)).all()
        assert (ties.count(keys, coins > 99) == (same & (coins > 99)).sum(1)).all()
        assert (ties.sum(keys, coins / 2) == same @ coins / 2).all()
        assert (ties.max(keys, coins) == (same * coins).max(1)).all()
        assert list(w.groups("ties").members(keys[0])) == list(everyone[same[0]])
        picks = ties.pick(keys, other_than=everyone)
        for row in range(300):
            others = [each for each in everyone[same[row]] if each != everyone[row]]
            assert picks[row] in (others or [None])


@pytest.mark.parametrize("checked", [False, True])
def test_a_system_sees_its_moves_at_once_and_draws_the_same_after_a_rollback(checked):
    w, people, everyone, ties = town("symbol", 40, checked=checked)
    people.tie.to = "red"
    picks = []

    @w.system(tables="people", reads="tie", writes="ties")
    def turn(c):
        ties.move(everyone[0], "blue")
        assert ties.count(c.tie.to).tolist() == [1] + [39] * 39
        assert ties.pick("blue", everyone[0]) is None
        picks.append([ties.pick("red", everyone[1]) for _ in range(10)])

    w.keep_ticks(2)
    w.step()
    w.rollback(0)
    assert ties.count("blue") == 0
    w.step()
    assert picks[0] == picks[1]
    assert len(set(picks[0])) > 1
    assert people.tie.to[0] == "blue"


def test_null_is_no_group_and_a_stale_reference_is_one():
    w, _, everyone, ties = town("entity", 4)
    head = everyone[3]
    ties.move(everyone[:2], head)
    head.destroy()
    assert (ties.count(None), ties.count(head)) == (0, 2)
    with pytest.raises(tw.NotFoundError, match="no groups"):
        w.groups("nobody")


def test_what_has_no_right_answer_is_refused():
    _, people, everyone, ties = town(count=3)
    assert ties.min(7, people.purse.coins) is None
    assert ties.min([0, 7], people.purse.coins, default=-1).tolist() == [0, -1]
    with pytest.raises(tw.InvalidError, match="index 1 has no members"):
        ties.min([0, 7], people.purse.coins)
    with pytest.raises(tw.InvalidError, match="each of the 3 rows"):
        ties.sum(0, [1, 2])
    with pytest.raises(tw.InvalidError, match="does not fit"):
        ties.sum(0, [2**62] * 3)
    with pytest.raises(tw.Error, match="70000"):
        ties.move(everyone[0], 70000)


@pytest.mark.parametrize("checked", [False, True])
def test_a_system_on_another_table_moves_people_and_sums_for_each_house(checked):
    w, people, everyone, ties = town("entity@clear", 4, checked=checked)
    w.component("means", "total:i64")
    houses = w.table("houses", components="means")
    first, second = w.spawn_many(houses, 2)
    ties.move(everyone, first)

    @w.system(tables="houses", looks_up="people:purse", writes="ties means")
    def rehouse(c):
        ties.move(everyone[2:], second)
        c.means.total = ties.sum(c.entities(), c["people:purse.coins"])

    w.step()
    assert houses.means.total.tolist() == [1, 5]
    second.destroy()
    assert list(people.tie.to) == [first, first, None, None]
    assert list(ties.list()) == [first]

"""Compiled rules lose their short branches, and test their rows ahead. Neither may change a bit."""

import numpy as np
import pytest
import tickwork as tw
from rule_worlds import cattery, note, notes
from tickwork._rules import guards, program
from tickwork._rules.listing import Line


def around_all(cat, c):
    if cat.life.n % 7 == 0 and cat.random() < 0.5:
        cat.life.energy += 1
        note(c, cat.life.n, cat.random_integer(0, 99))
        if cat.life.n % 3 == 0:
            cat.destroy()


def returning_early(cat, c):
    tired = cat.life.energy < 11
    if not tired or cat.life.n % 5:
        return
    note(c, cat.life.n, cat.life.friend.alive())


def with_more_to_do(cat, c):
    if cat.life.n % 2:
        note(c, cat.life.n)
    cat.life.energy += 1


def straight(cat, c):
    gain = 1
    if cat.life.n % 3 == 0:
        gain = 2 if cat.random() < 0.5 else 3
        if cat.life.energy > 12:
            cat.life.mood = "cross"
    elif cat.life.n % 4 and 100 // (cat.life.n % 4) > 40:
        gain, cat.life.mood = -gain, "calm"
    else:
        assert cat.life.n % 3
    cat.life.energy += gain + (cat.random() < 0.5)


def outcome(function, **options):
    w, _ = cattery(5000, threads=2)

    @w.system(tables="cats", destroys="cats")
    def cull(c):
        c.destroy_where(c.randoms() < 0.1)

    w.rule(tables="cats", **options)(function)
    w.step(4)
    return w.hash(), len(notes(w)) + int(np.count_nonzero(w["cats"].life.energy != 10))


@pytest.mark.parametrize(
    ("function", "is_guarded"),
    [(around_all, True), (returning_early, True), (with_more_to_do, False), (straight, False)],
)
def test_compiled_and_not_agree(monkeypatch, function, is_guarded):
    found = []
    monkeypatch.setattr(program, "guard_of", lambda turn: found.append(guards.guard_of(turn)) or found[-1])
    bits, effects = outcome(function, compiled=True)
    assert any(found) == is_guarded
    assert effects > 100
    assert bits == outcome(function, compiled=False)[0]


def test_a_test_of_another_entity_is_no_guard():
    effect = [Line("_t2 = tw_stop(_batch)", 1)]
    assert guards.guard_of([Line("_t1 = load_u8_0(_need0, _row)", 1), Line("if _t1 == 2", 1, effect)])
    assert not guards.guard_of([Line("_t1 = load_u8_0(_need0, _t0)", 1), Line("if _t1 == 2", 1, effect)])


def test_the_first_row_that_fails_behind_a_guard_is_named():
    w, _ = cattery(5000)

    @w.rule(tables="cats", compiled=True)
    def overeat(cat, c):
        if cat.life.n > 3000:
            note(c, cat.life.bag[cat.life.n // 1100])

    with pytest.raises(tw.NotFoundError, match="cats:3300:1: "):
        w.step()

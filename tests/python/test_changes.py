"""Systems and rules that change while the world runs, and definitions that are withdrawn."""

import gc
import weakref

import pytest
import tickwork as tw


def tape():
    w = tw.World()
    w.component("tape", "digits:i64 other:i64")
    w.table("tapes", "tape")
    w.spawn("tapes")
    return w


def system(w, name, digit, **options):
    def body(c):
        c.tape.digits[:] = c.tape.digits * 10 + digit

    return w.system(name, **{"writes": "tape.digits", **options})(body)


def rule(w, name, digit, **options):
    def body(e, c):
        e.tape.digits = e.tape.digits * 10 + digit

    return w.rule(name, tables="tapes", compiled=False, **options)(body)


def tick(w):
    w["tapes"].tape.digits = 0
    w.step()
    return w["tapes"].tape.digits[0]


either = pytest.mark.parametrize("writer", [system, rule])


@either
@pytest.mark.parametrize("successor", [system, rule])
def test_replace_disable_remove_and_take_over(writer, successor):
    w = tape()
    w.phase("late")
    w.phase("early", before="late")
    writer(w, "base", 1, in_phase="early")
    writer(w, "frost", 2, takes_over="base", in_phase="late")
    writer(w, "poison", 3, takes_over="base", in_phase="early")
    assert tick(w) == 132
    successor(w, "base", 4, replace=True, in_phase="early")
    w.disable_system("poison")
    assert tick(w) == 42
    w.enable_system("poison")
    w.remove_system("frost")
    assert tick(w) == 43
    successor(w, "frost", 5, takes_over="base")
    assert tick(w) == 435
    with pytest.raises(tw.WrongTypeError, match="in_phase='late'"):
        writer(w, "other", 1, phase="late")


@either
def test_a_fault_leaves_the_old_body(writer, tmp_path):
    w = tape()
    writer(w, "base", 1)
    writer(w, "mod", 2, takes_over="base")
    snapshot = w.snapshot()
    writer(w, "mod", 3, replace=True, after="bse")
    writer(w, "rival", 4)
    gc.collect()
    with pytest.raises(tw.NotFoundError, match='withdrawn: the new "mod", "rival"'):
        w.step()
    w.remove_system("base")
    gc.collect()
    with pytest.raises(tw.NotFoundError, match='withdrawn: the removal of "base"'):
        w.save(tmp_path / "a.save")
    gc.collect()
    w.save(tmp_path / "a.save")
    w.restore(snapshot)
    assert tick(w) == 12
    writer(w, "rival", 4, takes_over="base")
    assert tick(w) == 124


@pytest.mark.parametrize("saved", [False, True])
def test_a_rule_with_a_name_that_is_never_bound(saved):
    w = tape()
    rule(w, "base", 1)
    assert tick(w) == 1

    @w.rule("base", tables="tapes", replace=True, compiled=False)
    def body(e, c):
        e.tape.digits = mistyped  # noqa: F821

    fate = "removed" if saved else "withdrawn"
    if saved:
        w.snapshot()
    with pytest.raises(tw.NotFoundError, match=f'(?s)mistyped is not defined.*{fate}: "base"'):
        w.step()
    assert tick(w) == (0 if saved else 1)


@either
def test_history_refuses_by_name(writer, tmp_path):
    w = tape()
    writer(w, "base", 1)
    w.keep_ticks(5)
    w.step(2)
    writer(w, "base", 2, replace=True)
    w.step()
    with pytest.raises(tw.StateError, match=r'"base" .* at tick 2'):
        w.rollback(1)
    w.rollback(2)
    w.record(tmp_path / "a.recording")
    with pytest.raises(tw.StateError, match='"base" cannot be replaced'):
        writer(w, "base", 3, replace=True)
    assert tick(w) == 2
    w.close()


@either
def test_old_bodies_are_let_go(writer):
    w = tape()
    bodies = []
    for digit in range(20):
        bodies.append(weakref.ref(writer(w, "base", digit, replace=True)))
        if digit % 3:
            w.step()
    gc.collect()
    assert sum(body() is not None for body in bodies) <= 3
    w.remove_system("base")
    w.step()
    w.step()
    gc.collect()
    assert bodies[-1]() is None

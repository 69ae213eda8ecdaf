import numpy as np
import pytest
import tickwork as tw


def test_a_system_gets_all_that_fell_due_since_its_last_run_in_order():
    w = tw.World()
    people = w.table("people")
    alarms, everyone = w.timers("alarms", table=people), w.spawn_many(people, 9000)
    ticks, woken = np.random.default_rng(1).integers(1, 7, 9000), []

    @w.system(writes="alarms", every=5)
    def wake(_):
        woken.append(alarms.due())

    alarms.set(everyone, ticks)
    alarms.cancel(everyone[0])
    assert alarms.when(everyone[0]) is None
    assert (alarms.when(everyone)[1:] == ticks[1:]).all()
    w.step(6)
    order = np.argsort(ticks, kind="stable")
    assert len(woken[0]) == 0
    assert (woken[1] == everyone[order[(ticks[order] <= 5) & (order != 0)]]).all()
    assert w.timers("alarms").count() == (ticks[1:] == 6).sum()
    with pytest.raises(tw.InvalidError, match="tick 5 has already begun"):
        alarms.set(everyone[0], 5)
    with pytest.raises(tw.StateError, match="only a system"):
        alarms.due()


def test_other_systems_emit():
    w = tw.World()
    people = w.table("people")
    alarms, everyone = w.timers("alarms", table=people), w.spawn_many(people, 2)

    @w.system(tables="people", emits="alarms")
    def doze(c):
        alarms.set(c.entities(), c.tick + 3)
        alarms.cancel(everyone[1])

    w.step(2)
    assert alarms.when(everyone).tolist() == [4, -1]

    @w.system()
    def sly(_):
        alarms.cancel(everyone)

    with pytest.raises(tw.AccessError, match="`writes` or `emits`"):
        w.step()

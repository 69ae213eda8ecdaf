import numpy as np
import pytest
import tickwork as tw
from tickwork._native import ffi, lib


def plant(count=6):
    w = tw.World()
    w.component("tank", "level:i32")
    w.table("tanks", components="tank")
    return w, w.pipes("plumbing", table="tanks"), w.spawn_many("tanks", count, {})


def test_arrays_leave_the_state_that_single_calls_in_c_do():
    random = np.random.default_rng(4)
    capacity, amount, rate = (random.integers(*limits, 30) for limits in [(5000, 9000), (0, 5000), (0, 3)])
    w, pipes, tanks = plant(30)
    pipes.add(tanks, capacity=capacity, base=-7, amount=amount, fluid="oil")
    assert pipes.link(tanks[:-1], tanks[1:], rate=rate[:-1]).all()

    twin, _, twins = plant(30)
    entities = [(int(bits),) for bits in twins.bits]
    with twin._core as world:
        p, oil = lib.tw_find_pipes(world, b"plumbing"), lib.tw_intern(world, b"oil")
        for i, entity in enumerate(entities):
            box = (ffi.sizeof("tw_pipe_box_desc"), capacity[i], 0, -7, amount[i], oil)
            assert lib.tw_pipes_add(p, entity, ffi.new("tw_pipe_box_desc *", box)) == 0
        for i in range(29):
            link = ffi.new("tw_pipe_link_desc *", (ffi.sizeof("tw_pipe_link_desc"), False, rate[i]))
            assert lib.tw_pipes_link(p, entities[i], entities[i + 1], link) == 0
        for _ in range(5):
            assert w.hash() == twin.hash()
            lib.tw_pipes_update(p)
            pipes.update()
    assert pipes.held() == pipes.held("oil") == amount.sum() and pipes.held("water") == 0


def test_a_system_puts_takes_and_reads_levels():
    w, pipes, tanks = plant()
    pipes.add(tanks, fluid="water")
    pipes.link(tanks[:-1], tanks[1:])
    balance = []

    @w.system(writes="plumbing tank")
    def pump(c):
        balance.append(pipes.put(tanks[0], 40 * pipes.unit) - pipes.take(tanks[4:], [100, 200]).sum())
        before = pipes.amount(tanks)
        pipes.update()
        c.tank.level = pipes.read_levels()
        flows = pipes.flow(tanks[:-1], tanks[1:])
        assert np.array_equal(c.tank.level - before, np.append(0, flows) - np.append(flows, 0))

    w.step(20)
    levels = w["tanks"].tank.level
    assert levels.all() and levels.sum() == sum(balance) == pipes.held()
    assert list(levels) == [pipes.box(tanks[i]).amount for i in range(6)]
    with pytest.raises(tw.StateError, match="amount"):
        pipes.read_levels()


def test_links_valves_and_spills():
    w, pipes, tanks = plant(4)
    pipes.add(tanks[:2], amount=[900, 0], fluid="water")
    pipes.add(tanks[2], capacity=5, fluid="oil")
    assert pipes.box(tanks[2]) == (0, 5, 100 * pipes.unit, 0, "oil") and pipes.box(tanks[3]) is None
    assert list(pipes.link(tanks[0], tanks[1:3], rate=10, off=True)) == [True, False]
    assert pipes.link(tanks[1], tanks[2]) is False
    pipes.update()
    assert pipes.flow(tanks[0], tanks[1]) == 0
    pipes.switch(tanks[0], tanks[1], True)
    pipes.update()
    assert w.pipes("plumbing").links(tanks[1]) == [(tanks[0], tanks[1], 10, 10, True, False)]
    pipes.unlink(tanks[1], tanks[0])
    assert pipes.links(tanks[1]) == []
    pipes.remove(tanks[:2])
    spills = pipes.spills()
    assert np.array_equal(spills.box.bits, tanks.bits[:2])
    assert (list(spills.fluid), list(spills.amount), spills.total) == (["water"] * 2, [890, 10], 900)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p, t: p.add(t[::-1], amount=5, fluid="water"), "index 2.*already"),
        (lambda p, t: p.add(t[4:], capacity=[9, 4], amount=5, fluid="water"), "amount"),
        (lambda p, t: p.add(t[4:], amount=5), "fluid"),
        (lambda p, t: p.add(t[4:], capacity=[9, 0]), "capacity"),
        (lambda p, t: p.take(t, 1), "index 4.*no box"),
        (lambda p, t: p.take(t[:2], [1, -1]), "amount"),
        (lambda p, t: p.take(t[:2], [1, 2**40]), "amount"),
        (lambda p, t: p.take(t[:2], [1, 2, 3]), "amount"),
        (lambda p, t: p.take(t[:2], 0.5), "amount"),
        (lambda p, t: p.put(t[:4], 1, "water"), "index 3.*oil"),
        (lambda p, t: p.put(t[0], 1, 7), "fluid"),
        (lambda p, t: p.link(t[:5], t[1:]), "index 3.*no box"),
        (lambda p, t: p.link(t[:2], t[1:]), "entities"),
        (lambda p, t: p.remove(t), "no box"),
        (lambda p, t: p.switch(t[0], t[1], True), "not linked"),
    ],
)
def test_refusals_change_nothing(call, message):
    w, pipes, tanks = plant()
    pipes.add(tanks[:3], amount=10, fluid="water")
    pipes.add(tanks[3], fluid="oil")
    before = w.hash()
    with pytest.raises(tw.Error, match=message):
        call(pipes, tanks)
    assert w.hash() == before
    w.step()


def test_systems_are_held_to_their_declarations():
    w, pipes, tanks = plant()
    pipes.add(tanks, amount=1, fluid="water")
    seen = []

    @w.system(reads="plumbing tank")
    def meddle(c):
        seen.append(pipes.held())
        pipes.take(tanks, 1)

    with pytest.raises(tw.Error, match="plumbing"):
        w.step()
    assert seen == [6] and pipes.held() == 6


def test_pipes_that_are_not_there():
    w, pipes, _ = plant()
    with pytest.raises(tw.NotFoundError, match="drains"):
        w.pipes("drains")
    w.close()
    with pytest.raises(tw.StateError):
        pipes.held()

import numpy as np
import pytest
import tickwork as tw
from tickwork._native import lib


def mix(z):
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB % 2**64
    return z ^ (z >> 31)


def expected(name, tick, keys, draw):
    """random.h in Python's integers."""
    salt = mix((lib.tw_random_stream(9, tick, name.encode()) + draw * 0xD1B54A32D192ED03) % 2**64)
    return [(mix((salt + int(key) * 0x9E3779B97F4A7C15) % 2**64) >> 11) / 2**53 for key in keys]


def roll(function, policy="recycle"):
    w = tw.World(seed=9)
    w.component("luck", "value:f64")
    w.table("dice", components="luck", policy=policy)
    dice = (w.spawn_many if policy == "recycle" else w.emit_many)("dice", 5, {})
    results = []

    @w.system(reads="luck", tables="dice")
    def roll(c):
        results.append(list(function(c)))

    w.step(2)
    return dice, results


def test_rows_are_keyed_by_their_handles():
    dice, results = roll(lambda c: c.randoms(3))
    assert results == [expected("roll", tick, dice.bits, 3) for tick in range(2)]
    assert roll(lambda c: c.randoms(3, c.entities()[::-1]))[1][0] == results[0][::-1]
    assert roll(lambda c: c.randoms(3, c.entities()[2]))[1][0] == results[0][2:3]


def test_rows_without_handles_count_from_one():
    assert roll(lambda c: c.randoms(), "constant")[1][0] == expected("roll", 0, range(1, 6), 0)


@pytest.mark.parametrize("keys", [[4, -1, 4], np.arange(9, dtype=np.int8)[::-3], np.array([2**64 - 1], np.uint64), []])
def test_integer_keys(keys):
    assert roll(lambda c: c.randoms(1, keys))[1][0] == expected("roll", 0, keys, 1)


def test_set_up_numbers():
    w = tw.World(seed=9)
    assert list(w.randoms(4)) == expected("(set-up)", 0, range(1, 5), 0)
    w.step(2)
    assert list(w.randoms(4, 7)) == expected("(set-up)", 2, range(1, 5), 7)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda c: c.randoms(-1), "draw"),
        (lambda c: c.randoms(2**32), "draw"),
        (lambda c: c.randoms(0.5), "draw"),
        (lambda c: c.randoms(0, [0.5]), "keys"),
        (lambda c: c.randoms(0, [[1]]), "keys"),
    ],
)
def test_bad_arguments(function, message):
    with pytest.raises(tw.Error, match=message):
        roll(function)


@pytest.mark.parametrize("count", [-1, 2**40, 1.5])
def test_bad_counts(count):
    with pytest.raises(tw.Error, match="count"):
        tw.World().randoms(count)

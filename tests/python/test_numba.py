"""Columns in compiled code."""

import numba
import pytest
import tickwork as tw
from worlds import pasture, run_once


@numba.guvectorize("void(f4[:], f4[:])", "(n)->(n)")
def double_and_scribble(values, out):
    out[:] = values * 2
    values[0] += 7


@numba.njit
def advance(positions, speeds):
    for row in range(len(positions)):
        positions[row] += speeds[row]


@pytest.mark.parametrize("count", [5, 10_000])
def test_a_kernel_that_writes_to_what_is_only_read_is_caught(count):
    with pytest.raises(tw.ReadOnlyError, match=r'"once0" wrote to sheep:vel\.x'):
        run_once(pasture(count), lambda c: double_and_scribble(c.vel.x, c.pos.y), reads="vel", writes="pos")


def test_a_kernel_writes_to_its_own_columns():
    w = pasture()
    run_once(w, lambda c: advance(c.pos.x, c.vel.x), reads="vel", writes="pos")
    assert w["sheep"].pos.x.tolist() == [1, 2, 3, 4, 5]


def test_between_ticks_a_kernel_cannot_write_to_a_copy():
    sheep = pasture()["sheep"]
    with pytest.raises(numba.TypingError, match="readonly"):
        advance(sheep.pos.x, sheep.vel.x)

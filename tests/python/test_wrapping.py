"""Integers that would wrap on their way back into a column, or in a product of columns."""

import copy
import pickle

import numpy as np
import pytest
import tickwork as tw
from worlds import pasture, run_once


@pytest.mark.parametrize(
    "take", ["age.copy()", "np.copy(age)", "copy.copy(age)", "copy.deepcopy(age)", "age.flatten()"]
)
@pytest.mark.parametrize("change", ["d -= 1", "d[1:] -= 1", "d[0] -= 1", "d[[0]] -= 1", "d[:] = d - 1"])
def test_a_copy_refuses_to_wrap(take, change):
    d = eval(take, {"np": np, "copy": copy, "age": pasture()["sheep"].life.age})
    with pytest.raises(tw.InvalidError, match=r"life\.age.*does not fit"):
        exec(change, {"d": d})
    d[0] += 2
    assert d.tolist() == [2, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "change",
    [
        "age[0] -= 1",
        "age[np.int64(0)] -= 1",
        "bag[0, 1] -= 1",
        "age[0] = 0 - (age[0] + 1)",
        "age[0] = next(iter(age)) - 1",
    ],
)
def test_one_entry_refuses_to_wrap(change):
    with pytest.raises(tw.InvalidError, match="does not fit"):
        run_once(pasture(), lambda c: exec(change, {"np": np, "age": c.life.age, "bag": c.life.bag}), writes="life")


def test_one_entry_is_still_a_number_of_numpy():
    one = pasture()["sheep"].life.hp[0]
    assert (one.dtype, one.item(), one * 0.5, {10: "a"}[one], str(one)) == (np.int16, 10, 5, "a", "10")
    assert (one * np.ones(1, np.float32)).dtype == np.float32 and pickle.loads(pickle.dumps(one)) == 10


@pytest.mark.parametrize(
    "product",
    ["d @ d", "d.dot(d)", "np.dot(d, d)", "np.outer(d, d)", "np.multiply.outer(d, d)", "np.einsum('i,i', d, d)"],
)
def test_a_product_is_right_or_refused(product):
    sheep = pasture()["sheep"]
    sheep.life.age = 3
    assert np.array_equal(eval(product, {"np": np, "d": sheep.life.age}), eval(product, {"np": np, "d": np.full(5, 3)}))
    sheep.life.age = 100
    with pytest.raises(tw.InvalidError, match=r"life\.age.*does not fit"):
        np.asarray(eval(product, {"np": np, "d": sheep.life.age}))

import numpy as np
import pytest
import tickwork as tw
from tickwork._native import lib

ORACLES = {"sin": np.sin, "cos": np.cos, "exp": np.exp, "log": np.log, "atan2": np.arctan2, "pow": np.power}


@pytest.mark.parametrize(("dtype", "suffix"), [(np.float32, "f32"), (np.float64, "f64")])
@pytest.mark.parametrize("name", ORACLES)
def test_arrays_get_the_bits_of_c(name, dtype, suffix):
    operands = np.random.default_rng(0).uniform(0.1, 9, (101, ORACLES[name].nin)).astype(dtype).T
    result = getattr(tw, name)(*operands)
    assert result.dtype == dtype
    assert list(result) == list(map(getattr(lib, f"tw_{name}_{suffix}"), *operands))
    assert np.allclose(result, ORACLES[name](*operands), rtol=1e-5)


def test_types_and_shapes():
    assert tw.pow(np.ones((2, 3), np.float32), 2.0).dtype == np.float32
    assert tw.pow(np.ones(3, np.float32), np.ones(3)).dtype == np.float64
    assert tw.pow([[2], [3]], [1, 2]).tolist() == [[2, 4], [3, 9]]
    assert tw.cos(0) == 1 and tw.cos(0).shape == tw.wrap(1, 2).shape == ()
    assert tw.sin([]).shape == (0,)
    assert tw.exp(np.zeros(2, ">f8")).tolist() == [1, 1]
    with pytest.raises(tw.InvalidError, match="shapes"):
        tw.atan2([1, 2], [1, 2, 3])
    with pytest.raises(tw.WrongTypeError, match="complex"):
        tw.log([1j])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_torus(dtype):
    values = np.arange(-100, 100, dtype=dtype) / 4
    assert np.array_equal(tw.wrap(values, 8), values % 8)
    assert tw.wrap(dtype([-1e-30]), 8) < 8
    assert tw.short_way(dtype([-7, -4, 0, 3, 5]), 8).tolist() == [1, -4, 0, 3, -3]


@pytest.mark.parametrize("width", [0, -1, np.nan, np.inf, 1e300, [1, 2]])
def test_bad_widths(width):
    with pytest.raises(tw.InvalidError, match="width"):
        tw.wrap(np.ones(2, np.float32), width)


@pytest.mark.parametrize("width", [1, 100, 100.1, 0.3, 1e9])
def test_a_wrapped_value_is_below_the_width_as_float32_too(width):
    near = width * np.logspace(-16, -5, 200)
    values = np.concatenate([-near, near, width - near, 3 * width - near])
    wrapped = tw.wrap(values, width)
    assert wrapped.dtype == np.float64 and wrapped.astype(np.float32).max() < np.float32(width)
    assert np.abs(tw.short_way(wrapped - values % width, width)).max() <= width * 2**-23


def test_integers_are_wrapped_exactly():
    assert tw.wrap([-1], 2**31).tolist() == [2**31 - 1]

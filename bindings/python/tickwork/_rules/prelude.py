"""Longer operations of translated code, written in the primitives. Python and Numba both run this very text."""

from typing import Any

from .primitives import (
    add,
    divide,
    high_bits,
    loader,
    magnitude,
    multiply,
    narrowed,
    product_overflows,
    rounded_down,
    rounded_to_even,
    select,
    to_float,
    with_sign,
    wrapped,
)
from .symbols import offset_of, python_form, size_of

load_i64 = loader("i64")
tw_py_rule_fmod: Any = python_form("tw_py_rule_fmod")
tw_log_f64: Any = python_form("tw_log_f64")
tw_pow_f64: Any = python_form("tw_pow_f64")
tw_exp_f64: Any = python_form("tw_exp_f64")
C_FUNCTIONS = [name for name in vars().copy() if name.startswith("tw_")]

# A handle is a table, a generation and a slot. A place is a table and a row, in the same bits; 0 is no place.
TABLE_SHIFT = 52
ROW_BITS = (1 << 32) - 1
GENERATION_BITS = (1 << TABLE_SHIFT) - (1 << 32)

VIEW = size_of("tw_table_view") // 8
RECORDS, SLOTS, DEAD, ENTITIES, ROWS = (
    offset_of("tw_table_view", member) // 8 for member in ("records", "slots", "dead", "entities", "rows")
)

# Those of tickwork/random.h.
MIX_1, MIX_2 = wrapped(0xBF58476D1CE4E5B9), wrapped(0x94D049BB133111EB)
PER_DRAW, PER_KEY = wrapped(0xD1B54A32D192ED03), wrapped(0x9E3779B97F4A7C15)


def mix(z: int) -> int:
    z = multiply(z ^ high_bits(z, 30), MIX_1)
    z = multiply(z ^ high_bits(z, 27), MIX_2)
    return z ^ high_bits(z, 31)


def random_bits(stream: int, key: int, draw: int) -> int:
    """tw_random_u64."""
    return mix(add(mix(add(stream, multiply(draw, PER_DRAW))), multiply(key, PER_KEY)))


def bits_below(bits: int, bound: int) -> int:
    """As tw_random_below, for a bound that is under 2 ** 31."""
    return high_bits(high_bits(bits, 32) * bound + high_bits((bits & ROW_BITS) * bound, 32), 32)


def bit_is_set(bits: int, index: int) -> bool:
    return bool(load_i64(bits, index >> 6) >> (index & 63) & 1 != 0)


def place_of_living(views: int, handle: int) -> int:
    """A newborn has none."""
    return int(load_i64(load_i64(views, high_bits(handle, TABLE_SHIFT) * VIEW + RECORDS), handle & ROW_BITS)) & (
        ~GENERATION_BITS
    )


def place_of(views: int, table_count: int, handle: int) -> int:
    """Of any handle. One that is null, dead or newborn has none."""
    home = high_bits(handle, TABLE_SHIFT)
    if home >= table_count or handle & ROW_BITS >= load_i64(views, home * VIEW + SLOTS):
        return 0
    record: int = load_i64(load_i64(views, home * VIEW + RECORDS), handle & ROW_BITS)
    table = high_bits(record, TABLE_SHIFT)
    if table == 0 or (record ^ handle) & GENERATION_BITS != 0:
        return 0
    return select(bit_is_set(load_i64(views, table * VIEW + DEAD), record & ROW_BITS), 0, record & ~GENERATION_BITS)


def float_remainder(x: float, y: float) -> float:
    """Python's `%`."""
    if 0 < x < y:
        return x
    rest: float = tw_py_rule_fmod(x, y)
    if rest == 0:
        return with_sign(0.0, y)
    return rest + y if (rest < 0) != (y < 0) else rest


def float_quotient(x: float, y: float) -> float:
    """Python's `//`."""
    if y == 0:
        return divide(x, y)
    rest: float = tw_py_rule_fmod(x, y)
    whole = divide(x - rest, y) - select(rest != 0 and (rest < 0) != (y < 0), 1.0, 0.0)
    return rounded_to_even(whole) if whole != 0 else with_sign(0.0, divide(x, y))


def power_overflows(base: int, exponent: int) -> bool:
    result = 1
    while exponent > 0 and not -1 <= base <= 1:
        if product_overflows(result, base):
            return True
        result, exponent = multiply(result, base), exponent - 1
    return False


def power(base: int, exponent: int) -> int:
    result = 1
    while exponent > 0:
        result = multiply(result, select(exponent & 1 != 0, base, 1))
        base, exponent = multiply(base, base), exponent >> 1
    return result


def logarithm(x: float, base: float) -> float:
    """It is exact at the powers of the base."""
    estimate = divide(tw_log_f64(x), tw_log_f64(base))
    whole = rounded_to_even(estimate)
    return whole if tw_pow_f64(base, whole) == x else estimate


def hyperbolic_tangent(x: float) -> float:
    if magnitude(x) < 0.01:
        return x - x * (x * x) * (1 / 3 - x * x * (2 / 15 - x * x * (17 / 315)))
    return with_sign(1 - divide(2.0, tw_exp_f64(2 * magnitude(x)) + 1), x)


def onto_torus(x: float, width: float) -> float:
    """tw.wrap."""
    if not 0 <= x < width:
        x = float_remainder(x, width)
    return select(narrowed(x) >= width, 0.0, x)


def rounded_up(x: float) -> float:
    return -rounded_down(-x)


def unit_interval(bits: int) -> float:
    """tw_random_f64."""
    return to_float(high_bits(bits, 11)) * (1 / 2**53)

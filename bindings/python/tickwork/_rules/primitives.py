"""The operations of translated code that are not Python's own, as Python runs them. `jit` has their twins.

Every integer is a signed one of 64 bits; addresses, handles and random bits too.
"""

import ctypes
import math
from collections.abc import Callable
from typing import Any, TypeVar

Either = TypeVar("Either")

INFINITY, NAN = math.inf, math.nan
LEAST, MOST = -(2**63), 2**63 - 1

# The types that memory holds. A u64 is held as an i64.
STORED: dict[str, Any] = {
    "i8": ctypes.c_int8,
    "i16": ctypes.c_int16,
    "i32": ctypes.c_int32,
    "i64": ctypes.c_int64,
    "u8": ctypes.c_uint8,
    "u16": ctypes.c_uint16,
    "u32": ctypes.c_uint32,
    "f32": ctypes.c_float,
    "f64": ctypes.c_double,
    "bool": ctypes.c_bool,
}


def loader(stored: str) -> Callable[[int, int], Any]:
    """`load_f32(base, index)`, and so on. A further suffix names memory that only that suffix reaches."""
    at, size = STORED[stored].from_address, ctypes.sizeof(STORED[stored])
    return lambda base, index: at(base + index * size).value


def storer(stored: str) -> Callable[[int, int, Any], None]:
    """`store_f32(base, index, value)`, and so on."""
    at, size = STORED[stored].from_address, ctypes.sizeof(STORED[stored])

    def store(base: int, index: int, value: Any) -> None:
        at(base + index * size).value = value

    return store


def wrapped(number: int) -> int:
    return (number - LEAST) % 2**64 + LEAST


def add(a: int, b: int) -> int:
    return wrapped(a + b)


def subtract(a: int, b: int) -> int:
    return wrapped(a - b)


def multiply(a: int, b: int) -> int:
    return wrapped(a * b)


def product_overflows(a: int, b: int) -> bool:
    return not LEAST <= a * b <= MOST


def high_bits(a: int, shift: int) -> int:
    """Shifts in zeros, by 1 to 63 places."""
    return a % 2**64 >> shift


def select(condition: bool, a: Either, b: Either) -> Either:
    return a if condition else b


def existing(address: int) -> int:
    """Tells the compiler that it is not 0."""
    return address


def to_float(a: int) -> float:
    return float(a)


def to_integer(x: float) -> int:
    """Of a number that fits."""
    return int(x)


def narrowed(x: float) -> float:
    """As an f32 holds it."""
    return ctypes.c_float(x).value


def divide(x: float, y: float) -> float:
    if y != 0:
        return x / y
    return NAN if x == 0 or math.isnan(x) else math.copysign(INFINITY, x) * math.copysign(1, y)


def square_root(x: float) -> float:
    return math.sqrt(x) if x >= 0 else NAN


def magnitude(x: float) -> float:
    return abs(x)


def with_sign(x: float, y: float) -> float:
    return math.copysign(x, y)


def rounded_down(x: float) -> float:
    return math.copysign(math.floor(x), x) if math.isfinite(x) else x


def rounded_to_even(x: float) -> float:
    return math.copysign(round(x), x) if math.isfinite(x) else x

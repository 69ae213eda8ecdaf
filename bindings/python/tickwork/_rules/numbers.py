"""Numbers, and their arithmetic: integers have 64 bits and fail rather than wrap, and floats are doubles."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from .._native import lib
from ..errors import InvalidError, WrongTypeError
from .primitives import LEAST, MOST
from .values import T, Value, both, either, negated

_TOO_LARGE = "an integer grows past 64 bits; use a float"
_BY_ZERO = "it divides by zero"
_WIDTHS = "bif"


@dataclass(frozen=True)
class Number(Value):
    code: str
    sort: str = "i"
    # What is known of an integer, which spares checks.
    low: int = field(default=LEAST, compare=False)
    high: int = field(default=MOST, compare=False)
    path: str | None = field(default=None, compare=False)  # if it is captured
    noun = "a number"
    NEEDS_MAYBE = True

    @property
    def literal(self) -> int | None:
        return self.low if self.sort != "f" and self.low == self.high else None

    def parts(self) -> list[tuple[str, str]]:
        return [(self.code, self.sort)]

    def over(self, codes: Iterator[str]) -> "Number":
        return Number(next(codes), self.sort)

    def steady(self, t: T) -> "Number":
        return self if self.path or self.literal is not None else replace(self, code=t.let(self.code))

    def joined(self, t: T, other: Value) -> Value | None:
        return Number("", max(self.sort, other.sort, key=_WIDTHS.index)) if isinstance(other, Number) else None

    def take(self, t: T, value: Value) -> "Number":
        number = value.number(t)
        return Number(number.real(t), "f") if self.sort == "f" else number.whole() if self.sort == "i" else number

    def number(self, t: T) -> "Number":
        return self

    def real(self, t: T) -> str:
        """A captured integer is converted before the code gets it, so 5 and 5.5 give the same code."""
        if self.path:
            return t.captured(self.path, "f")
        if self.literal is not None:
            return constant(float(self.literal)).code
        return self.code if self.sort == "f" else f"to_float({self.whole().code})"

    def counted(self) -> "Number":
        """A bool as 0 or 1."""
        return self.whole() if self.sort == "b" else self

    def whole(self) -> "Number":
        if self.sort == "f":
            raise WrongTypeError("it needs an integer, not a float; use int(), round() or //")
        if self.sort == "i":
            return self
        return Number(f"select({self.code}, 1, 0)", "i", 0, 1) if self.literal is None else constant(self.literal)

    def truth(self, t: T) -> str:
        if self.literal is not None:
            return str(bool(self.literal))
        return self.code if self.sort == "b" else f"({self.code} != 0)"

    def equals(self, t: T, other: Value) -> str | None:
        return compare(t, "==", self, other) if isinstance(other, Number) else None

    def for_debugger(self, t: T) -> str:
        return self.code


def constant(value: bool | float) -> Number:
    if isinstance(value, float):
        return Number("INFINITY" if value == math.inf else f"({value!r})", "f")
    if not LEAST <= value <= MOST:
        raise InvalidError(f"{value} does not fit 64 bits; write it as a float")
    return Number(f"({value})" if value < 0 else str(value), "b" if isinstance(value, bool) else "i", +value, +value)


def boolean(condition: str) -> Number:
    return constant(condition == "True") if condition in ("True", "False") else Number(condition, "b")


def real(t: T, value: Value) -> str:
    return value.number(t).real(t)


def integer(t: T, value: Value) -> Number:
    return value.number(t).whole()


def outside(number: Number, low: int, high: int) -> str:
    """Whether the integer is, as far as that is not known."""
    return either(
        f"({number.code} < {low})" if number.low < low else "False",
        f"({number.code} > {high})" if number.high > high else "False",
    )


def within(t: T, value: Value, low: int, high: int, what: str) -> str:
    """An integer that is about to be given to a C function."""
    number = integer(t, value)
    t.check(outside(number, low, high), f"{what} is {{}}; give {low:,} to {high:,}", value=number.code)
    return number.code


def compare(t: T, operator: str, left: Value, right: Value) -> str:
    a, b = left.number(t), right.number(t)
    if "f" in (a.sort, b.sort):
        return f"({a.real(t)} {operator} {b.real(t)})"
    return f"({a.whole().code} {operator} {b.whole().code})"


def _ranged(t: T, code: str, ends: list[int]) -> Number | None:
    """The result, if it is known to fit."""
    low, high = min(ends), max(ends)
    if low < LEAST or high > MOST:
        return None
    return constant(low) if low == high else Number(t.let(code), "i", low, high)


def _sum(t: T, operator: str, a: Number, b: Number) -> Number:
    ends = [a.low + b.low, a.high + b.high] if operator == "+" else [a.low - b.high, a.high - b.low]
    if known := _ranged(t, f"{a.code} {operator} {b.code}", ends):
        return known
    result = t.let(f"{'add' if operator == '+' else 'subtract'}({a.code}, {b.code})")
    second = f"({b.code} ^ {result if operator == '+' else a.code})"
    t.check(f"((({a.code} ^ {result}) & {second}) < 0)", _TOO_LARGE, harmless=True)
    return Number(result)


def _product(t: T, a: Number, b: Number) -> Number:
    if known := _ranged(t, f"{a.code} * {b.code}", [x * y for x in (a.low, a.high) for y in (b.low, b.high)]):
        return known
    t.check(f"product_overflows({a.code}, {b.code})", _TOO_LARGE, harmless=True)
    return Number(t.let(f"multiply({a.code}, {b.code})"))


def _divisor(t: T, b: Number) -> str:
    if b.low > 0 or b.high < 0:
        return b.code
    t.check(f"({b.code} == 0)", _BY_ZERO, harmless=True)
    return f"select({b.code} == 0, 1, {b.code})"


def _division(t: T, operator: str, a: Number, b: Number) -> Number:
    divisor = _divisor(t, b)
    if a.low == LEAST and b.low <= -1 <= b.high:
        overflows = t.let(f"({a.code} == {LEAST}) & ({b.code} == -1)")
        t.check(overflows if operator == "//" else "False", _TOO_LARGE, harmless=True)
        divisor = f"select({overflows}, 1, {divisor})"
    result = t.let(f"{a.code} {operator} {divisor}")
    if b.low <= 0:
        return Number(result)
    return (
        Number(result, "i", min(a.low, 0), max(a.high, 0)) if operator == "//" else Number(result, "i", 0, b.high - 1)
    )


def _shift(t: T, operator: str, a: Number, b: Number) -> Number:
    t.check(outside(b, 0, MOST), "it shifts by a negative number", harmless=True)
    places = b.code if b.low >= 0 and b.high < 64 else t.let(f"select({outside(b, 0, 63)}, 63, {b.code})")
    if operator == ">>":
        return Number(t.let(f"{a.code} >> {places}"), "i", min(a.low, 0), max(a.high, 0))
    result = t.let(f"multiply({a.code}, add(0, 1 << {places}))")
    lost = either(f"({result} >> {places} != {a.code})", both(outside(b, 0, 63), f"({a.code} != 0)"))
    t.check(lost, _TOO_LARGE, harmless=True)
    return Number(result)


def _power(t: T, a: Number, b: Number) -> Number:
    if b.literal in (2, 3):
        square = arithmetic(t, "*", a, a)
        return square if b.literal == 2 else arithmetic(t, "*", square, a)
    if "f" in (a.sort, b.sort) or b.high < 0:
        code = f"square_root({a.real(t)})" if b.code == "(0.5)" else f"tw_pow_f64({a.real(t)}, {b.real(t)})"
        return Number(t.let(code), "f")
    a, b = a.whole(), b.whole()
    t.check(outside(b, 0, MOST), "it raises an integer to a negative power; make one of them a float", harmless=True)
    t.check(t.let(f"power_overflows({a.code}, {b.code})"), _TOO_LARGE, harmless=True)
    return Number(t.let(f"power({a.code}, {b.code})"))


def _on_floats(t: T, operator: str, a: Number, b: Number) -> Number:
    if operator in ("&", "|", "^", "<<", ">>"):
        raise WrongTypeError(f"{operator} takes integers or booleans, not floats")
    function = {"/": "divide", "//": "float_quotient", "%": "float_remainder"}.get(operator)
    x, y = a.real(t), b.real(t)
    return Number(t.let(f"{function}({x}, {y})" if function else f"{x} {operator} {y}"), "f")


def arithmetic(t: T, operator: str, left: Value, right: Value) -> Number:
    a, b = left.number(t), right.number(t)
    if operator == "**":
        return _power(t, a, b)
    if "f" in (a.sort, b.sort):
        if operator in ("/", "//", "%") and (b.sort != "f" or b.path) and not b.low > 0:
            t.check(f"({b.real(t)} == 0)", _BY_ZERO, harmless=True)
        return _on_floats(t, operator, a, b)
    if operator in "&|^" and a.sort == b.sort == "b":
        return Number(t.let(f"{a.code} {operator} {b.code}"), "b")
    a, b = a.whole(), b.whole()
    if operator == "/":
        _divisor(t, b)
        return _on_floats(t, operator, a, b)
    if operator in "&|^":
        limits = [each.high for each in (a, b) if each.low >= 0 and operator == "&"]
        return Number(t.let(f"{a.code} {operator} {b.code}"), "i", 0 if limits else LEAST, min(limits, default=MOST))
    if operator == "*":
        return _product(t, a, b)
    return (_sum if operator in "+-" else _division if operator in ("//", "%") else _shift)(t, operator, a, b)


def negative(t: T, value: Value) -> Number:
    number = value.number(t)
    return Number(f"(-{number.code})", "f") if number.sort == "f" else arithmetic(t, "-", constant(0), number)


def to_integer(t: T, code: str) -> Number:
    """Towards zero."""
    x = t.let(code)
    fits = t.let(f"({x} >= {float(LEAST)}) & ({x} < {-float(LEAST)})")
    t.check(negated(fits), "it makes an integer of a float that is NaN, infinite or past 64 bits", harmless=True)
    return Number(t.let(f"to_integer(select({fits}, {x}, 0.0))"))


def in_range(t: T, index: Value, length: str, what: str) -> str:
    """A place in a sequence, where a negative one counts from the end."""
    given = integer(t, index)
    place = given.code if given.low >= 0 else t.let(f"{given.code} + select({given.code} < 0, {length}, 0)")
    wrong = either(f"({place} < 0)" if given.low < 0 else "False", f"({place} >= {length})")
    t.check(wrong, f"index {{}} is out of range for {what}", lib.TW_ERR_NOT_FOUND, value=given.code)
    return place


def clamped(t: T, index: Value, length: str) -> str:
    """A place in a sequence, as a slice or an insert takes it."""
    given = integer(t, index).code
    place = t.let(f"{given} + select({given} < 0, {length}, 0)")
    return t.let(f"select({place} < 0, 0, min({place}, {length}))")

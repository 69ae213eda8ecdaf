"""Between the values of a rule and what columns hold."""

import numpy as np

from .._native import lib
from .._schema import Column
from ..errors import WrongTypeError
from . import entities
from .names import Enum, Symbol
from .numbers import Number, outside
from .primitives import MOST
from .values import T, Value

_HANDLES = (lib.TW_ENTITY, lib.TW_SYMBOL)


def stored_as(column: Column) -> str:
    """One of `primitives.STORED`."""
    name = "bool" if column.dtype.kind == "b" else f"{column.dtype.kind}{8 * column.dtype.itemsize}"
    return "i64" if name == "u64" else name


def _limits(column: Column) -> tuple[int, int]:
    limits = np.iinfo(column.dtype)
    return int(limits.min), min(int(limits.max), MOST)


def decoded(t: T, column: Column, code: str) -> Value:
    """`code` is a variable that has been loaded from the column."""
    if column.type in _HANDLES:
        return entities.anyone(t, code) if column.type == lib.TW_ENTITY else Symbol(code)
    if column.names:
        return Enum(code, column.names, column.name)
    if column.dtype.kind in "bf":
        return Number(code, column.dtype.kind)
    if column.type == lib.TW_U64:
        t.check(f"({code} < 0)", f"{column.name} is past 2**63, where a rule's integers end", harmless=True)
    return Number(code, "i", *_limits(column))


def _float(t: T, column: Column, number: Number) -> str:
    """A NaN's sign and payload would depend on the compiler, so there is only one."""
    value = t.let(number.real(t))
    if column.type == lib.TW_F32 and number.sort == "f":
        narrow = t.let(f"narrowed({value})")
        overflows = f"((magnitude({narrow}) == INFINITY) & (magnitude({value}) != INFINITY))"
        t.check(overflows, f"it gives {column.name} a value that does not fit its f32", harmless=True)
        value = narrow
    elif column.type == lib.TW_F32:
        value = t.let(f"narrowed({value})")
    return t.let(f"select({value} == {value}, {value}, NAN)") if number.sort == "f" else value


def encoded(t: T, column: Column, value: Value, *, signed: bool = False) -> str:
    """The code to store. If it is `signed`, an unsigned column takes the negative of what it holds too."""
    if column.type == lib.TW_ENTITY:
        return entities.handle_of(t, value)
    if column.type == lib.TW_SYMBOL or column.names:
        return (Enum("", column.names, column.name) if column.names else Symbol("")).take(t, value).code
    number, kind = value.number(t), stored_as(column)
    if column.dtype.kind == "f":
        return _float(t, column, number)
    if column.dtype.kind == "b":
        if number.sort != "b" and number.literal not in (0, 1):
            raise WrongTypeError(f"{column.name} takes True or False, not a number; compare it, as in `n > 0`")
        return number.truth(t)
    if number.sort == "f":
        raise WrongTypeError(f"{column.name} holds integers, and this is a float; use int(), round() or //")
    whole, (low, high) = number.whole(), _limits(column)
    wrong = outside(whole, -high if signed else low, high)
    name = "u64" if column.type == lib.TW_U64 else kind
    t.check(wrong, f"it gives {column.name} {{}}, which does not fit its {name}", value=whole.code, harmless=True)
    return t.let(f"select({wrong}, 0, {whole.code})") if t.learnt.straight and wrong != "False" else whole.code

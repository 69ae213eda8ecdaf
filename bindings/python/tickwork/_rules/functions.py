"""Python's built-in functions, and those of `math`, as a rule has them."""

import builtins
import math
import statistics
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from .. import maths
from ..errors import InvalidError, UnsupportedError
from . import reductions
from .lists import copy_of
from .numbers import Number, arithmetic, boolean, compare, constant, integer, negative, real, to_integer
from .sequences import Derived, Sequence, Tuple
from .sorting import in_order
from .values import NONE, Nothing, T, Value, Verb, both, negated

Form = Callable[..., Value | None]


def _on_floats(template: str, sort: str = "f") -> Form:
    def one(t: T, x: Value) -> Value:
        return Number(t.let(template.format(real(t, x))), sort)

    def two(t: T, x: Value, y: Value) -> Value:
        return Number(t.let(template.format(real(t, x), real(t, y))), sort)

    return two if "{1}" in template else one


def _rounding(template: str) -> Form:
    def rounded(t: T, x: Value) -> Value:
        number = x.number(t)
        return to_integer(t, template.format(number.code)) if number.sort == "f" else number.whole()

    return rounded


def _round(t: T, number: Value, ndigits: Value | None = None) -> Value | None:
    if ndigits:
        raise UnsupportedError("round() takes no digits in a rule; write round(x * 100) / 100")
    return _rounding("rounded_to_even({0})")(t, number)


def _abs(t: T, x: Value) -> Value:
    number = x.number(t)
    if number.sort == "f":
        return Number(t.let(f"magnitude({number.code})"), "f")
    whole = number.whole()
    code = t.let(f"select({whole.code} < 0, {negative(t, whole).code}, {whole.code})")
    return Number(code, "i", 0, min(max(-whole.low, whole.high, 1), 2**63 - 1))


def _better(t: T, operator: str, a: Value, b: Value) -> Number:
    x, y = a.number(t), b.number(t)
    kind = Number("", max(x.sort, y.sort, key="bif".index))
    x, y, end = kind.take(t, x), kind.take(t, y), min if operator == "<" else max
    code = t.let(f"select({compare(t, operator, y, x)}, {y.code}, {x.code})")
    return (
        Number(code, kind.sort, end(x.low, y.low), end(x.high, y.high)) if kind.sort == "i" else Number(code, kind.sort)
    )


def _extreme(operator: str) -> Form:
    def extreme(t: T, first: Value, *others: Value, key: Value | None = None, default: Value | None = None) -> Value:
        if others and not key and not isinstance(first.certain(t), Tuple):
            for other in others:
                first = _better(t, operator, first, other)
            return first
        score = (lambda value: key.call(t, [value], {})) if key and not isinstance(key, Nothing) else None
        return reductions.extreme(t, operator, Tuple((first, *others)) if others else first, score, default)

    return extreme


def _search(wanted: bool) -> Form:
    """any() stops at the first that is true, and all() at the first that is not."""

    def search(t: T, values: Value) -> Value:
        result = t.let(str(not wanted))
        with t.escapable() as end:

            def test(value: Value) -> None:
                with t.when(value.truth(t) if wanted else negated(value.truth(t))):
                    t.emit(f"{result} = {wanted}")
                    t.leave(end)

            values.each(t, test)
        return boolean(result)

    return search


def _next(t: T, values: Value, default: Value | None = None) -> Value:
    key = t.key("next")
    with t.escapable() as end:

        def take(value: Value) -> None:
            t.keep(key, value, "the result")
            t.leave(end)

        values.each(t, take)
        if default:
            t.keep(key, default, "the result")
        else:
            t.check("True", "next() finds nothing; give it a default")
    return t.kept(key)


def _range(t: T, first: Value, second: Value | None = None, third: Value | None = None) -> Value:
    bounds = (first, second, third or constant(1)) if second else (constant(0), first, constant(1))
    start, stop, step = (integer(t, bound).steady(t) for bound in bounds)
    span = arithmetic(t, "-", stop, start)
    if step.literal != 1:
        t.check(f"({step.code} == 0)" if step.literal in (None, 0) else "False", "the step of a range is 0")
        span = negative(t, arithmetic(t, "//", negative(t, span), step))
    count = _better(t, ">", constant(0), span)
    low, high = min(start.low, stop.low), max(start.high, stop.high)
    return Derived(
        lambda: count, lambda i: Number(t.let(f"{start.code} + {i} * {step.code}"), "i", low, max(high, low + 1))
    )


def _steady_items(t: T, values: Value) -> Sequence:
    return values.as_sequence(t).steady(t).as_sequence(t)


def _enumerate(t: T, values: Value, start: Value | None = None) -> Value:
    items, first = _steady_items(t, values), integer(t, start or constant(0)).steady(t)
    return Derived(
        lambda: items.length(t),
        lambda i: Tuple((arithmetic(t, "+", Number(i, "i", 0, 2**40), first), items.element(t, i))),
    )


def _zip(t: T, first: Value, *others: Value, strict: Value | None = None) -> Value:
    sequences = [_steady_items(t, each) for each in (first, *others)]
    for other in sequences[1:] if strict else ():
        differ = compare(t, "!=", sequences[0].length(t), other.length(t))
        t.check(both((strict or NONE).truth(t), differ), "zip() has lists of different lengths")

    def shortest() -> Number:
        """A list may grow or shrink in the loop."""
        return reduce(partial(_better, t, "<"), [each.length(t) for each in sequences])

    return Derived(shortest, lambda i: Tuple(tuple(each.element(t, i) for each in sequences)))


def _reversed(t: T, values: Value) -> Value:
    items = _steady_items(t, values)
    count = items.length(t)
    return Derived(lambda: count, lambda i: items.item(t, Number(t.let(f"{count.code} - 1 - {i}"), "i", 0)))


def _mean(t: T, values: Value) -> Value:
    items = copy_of(t, values)
    return arithmetic(t, "/", reductions.total(t, items), items.length(t))


def _log(t: T, x: Value, base: Value | None = None) -> Value:
    return Number(t.let(f"logarithm({real(t, x)}, {real(t, base)})" if base else f"tw_log_f64({real(t, x)})"), "f")


def _hypot(t: T, x: Value, *others: Value) -> Value:
    """Sides whose squares would not fit a double are scaled by a power of two."""
    sides = [real(t, each) for each in (x, *others)]
    size = t.let(" + ".join(f"magnitude({side})" for side in sides))
    down, up = (
        t.let(f"select({size} > 1e150, {a}, select({size} < 1e-150, {1 / a}, 1.0))") for a in (2.0**-600, 2.0**600)
    )
    squares = " + ".join(f"({side} * {down}) * ({side} * {down})" for side in sides)
    return Number(t.let(f"square_root({squares}) * {up}"), "f")


def _float(t: T, x: Value) -> Value:
    if x.noun != "a string":
        return Number(real(t, x), "f")
    try:
        value = float(x.text(t))
    except ValueError:
        raise InvalidError(f'"{x.text(t)}" is not a number') from None
    return Number("NAN" if math.isnan(value) else "(-INFINITY)" if value == -math.inf else constant(value).code, "f")


def _short_way(t: T, difference: Value, width: Value) -> Value:
    d, w = real(t, difference), real(t, width)
    return Number(t.let(f"{d} - select({d} > {w} / 2, {w}, select({d} < -{w} / 2, -{w}, 0.0))"), "f")


_BUILT_IN: dict[str, Form] = {
    "abs": _abs,
    "all": _search(False),
    "any": _search(True),
    "bool": lambda t, x: boolean(x.truth(t)),
    "divmod": lambda t, a, b: Tuple((arithmetic(t, "//", a, b), arithmetic(t, "%", a, b))),
    "enumerate": _enumerate,
    "float": _float,
    "int": _rounding("{0}"),
    "len": lambda t, x: x.length(t),
    "list": lambda t, values=None: copy_of(t, values),
    "max": _extreme(">"),
    "min": _extreme("<"),
    "next": _next,
    "pow": lambda t, a, b: arithmetic(t, "**", a, b),
    "range": _range,
    "reversed": _reversed,
    "round": _round,
    "sorted": in_order,
    "sum": reductions.total,
    "zip": _zip,
}

# By the name in `math`, which NumPy and this package may share.
_MATHS: dict[str, Form] = {
    "acos": _on_floats("tw_atan2_f64(square_root((1 - {0}) * (1 + {0})), {0})"),
    "asin": _on_floats("tw_atan2_f64({0}, square_root((1 - {0}) * (1 + {0})))"),
    "atan": _on_floats("tw_atan2_f64({0}, 1.0)"),
    "atan2": _on_floats("tw_atan2_f64({0}, {1})"),
    "copysign": _on_floats("with_sign({0}, select({1} == {1}, {1}, 1.0))"),  # a NaN's sign depends on the compiler
    "cos": _on_floats("tw_cos_f64({0})"),
    "degrees": _on_floats(f"{{0}} * {180 / math.pi}"),
    "exp": _on_floats("tw_exp_f64({0})"),
    "fabs": _on_floats("magnitude({0})"),
    "fmod": _on_floats("tw_py_rule_fmod({0}, {1})"),
    "hypot": _hypot,
    "isfinite": _on_floats("magnitude({0}) < INFINITY", "b"),
    "isinf": _on_floats("magnitude({0}) == INFINITY", "b"),
    "isnan": _on_floats("{0} != {0}", "b"),
    "log": _log,
    "log10": _on_floats("logarithm({0}, 10.0)"),
    "log2": _on_floats("logarithm({0}, 2.0)"),
    "pow": _on_floats("tw_pow_f64({0}, {1})"),
    "radians": _on_floats(f"{{0}} * {math.pi / 180}"),
    "sin": _on_floats("tw_sin_f64({0})"),
    "sqrt": _on_floats("square_root({0})"),
    "tan": _on_floats("divide(tw_sin_f64({0}), tw_cos_f64({0}))"),
    "tanh": _on_floats("hyperbolic_tangent({0})"),
}

_OTHERS: dict[Any, Form] = {
    math.floor: _rounding("rounded_down({0})"),
    math.ceil: _rounding("rounded_up({0})"),
    math.trunc: _rounding("{0}"),
    np.floor: _on_floats("rounded_down({0})"),
    np.ceil: _on_floats("rounded_up({0})"),
    np.abs: _abs,
    np.sign: lambda t, x: arithmetic(t, "-", *(boolean(compare(t, way, x, constant(0))) for way in "><")),
    np.mean: _mean,
    statistics.mean: _mean,
    statistics.fmean: _mean,
    np.clip: lambda t, x, low, high: _better(t, "<", _better(t, ">", x, low), high),
    maths.wrap: _on_floats("onto_torus({0}, {1})"),
    maths.short_way: _short_way,
}

# By the id of the function that a rule names.
KNOWN: dict[int, Verb] = {
    id(function): Verb(form, function.__name__)
    for function, form in [
        *((getattr(builtins, name), form) for name, form in _BUILT_IN.items()),
        *(
            (getattr(home, name), form)
            for name, form in _MATHS.items()
            for home in (math, np, maths)
            if hasattr(home, name)
        ),
        *_OTHERS.items(),
    ]
}

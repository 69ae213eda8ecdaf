"""`sorted`, from a stable sort by one double: it sorts by each part of the key in turn, the least significant first."""

from collections.abc import Callable
from functools import partial

from .lists import Local, copy_of
from .numbers import Number, constant
from .sequences import Tuple
from .values import Nothing, T, Value

_EXACT = 2**53  # a double holds every integer up to here
_LOW_BITS = 11  # without these, any integer is within that


def _numbers(t: T, key: Value) -> list[Number]:
    key = key.certain(t)
    return [each for part in key.values for each in _numbers(t, part)] if isinstance(key, Tuple) else [key.number(t)]


def _sort_by(t: T, rows: Local, sign: str, score: Callable[[Value], str]) -> None:
    before, scores = copy_of(t, rows), copy_of(t, None)
    rows.each(t, lambda row: scores.do_append(t, Number(t.let(f"{sign} * {score(row)}"), "f")))
    order = t.call("tw_py_rule_ranks", "frame", scores.head)
    with t.counting(rows.length(t).code) as i:
        rows.splice(t, i, "1", before.element(t, t.let(f"load_i64({order}, 2 * {i} + 1)")))


def _sort_by_part(t: T, rows: Local, sign: str, place: int, sort: str) -> None:
    def part(row: Value) -> Number:
        assert isinstance(row, Tuple)
        return row.values[place].number(t)

    if sort != "i":
        _sort_by(t, rows, sign, lambda row: part(row).real(t))
        return
    shift = t.let("0")
    large = partial("({0} > {exact}) | ({0} < -{exact})".format, exact=_EXACT)
    rows.each(t, lambda row: t.emit(f"{shift} = select({large(part(row).code)}, {_LOW_BITS}, {shift})"))
    with t.when(f"{shift} != 0"):
        _sort_by(t, rows, sign, lambda row: f"to_float({part(row).code} & {2**_LOW_BITS - 1})")
    _sort_by(t, rows, sign, lambda row: f"to_float({part(row).code} >> {shift})")


def in_order(t: T, values: Value, *, key: Value | None = None, reverse: Value | None = None) -> Value:
    """Each row is the numbers of a key, and then its value."""
    sign = t.let(f"select({reverse.truth(t)}, -1.0, 1.0)") if reverse else "1.0"
    items, rows, result = copy_of(t, values), copy_of(t, None), copy_of(t, None)

    def add_row(value: Value) -> None:
        own = key.call(t, [value], {}) if key and not isinstance(key, Nothing) else value
        rows.do_append(t, Tuple((*_numbers(t, own), value)))

    items.each(t, add_row)
    kind = t.learnt.kinds[rows.origin]
    assert isinstance(kind, Tuple)
    for place, number in reversed(list(enumerate(kind.values[:-1]))):
        _sort_by_part(t, rows, sign, place, number.number(t).sort)
    rows.each(t, lambda row: result.do_append(t, row.item(t, constant(-1))))
    return result

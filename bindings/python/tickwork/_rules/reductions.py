"""Sums, counts and extremes over anything that can be looped over."""

from collections.abc import Callable
from typing import TypeAlias

from . import entities, fields
from .numbers import Number, arithmetic, compare, constant
from .sequences import Generator, Tuple
from .values import Body, T, Value, both, either, equal, negated

Key: TypeAlias = Callable[[Value], Value]


def total(t: T, values: Value, start: Value | None = None) -> Value:
    key, counts = t.key("sum"), start is None
    t.keep(key, (start or constant(0)).number(t).counted(), "the sum")

    def add(value: Value) -> None:
        so_far, part = t.kept(key).number(t), value.number(t)
        if counts and part.sort == "b" and so_far.sort == "i":
            so_far = Number(so_far.code, "i", 0, 2**62)  # no loop is that long, so this needs no check
        t.keep(key, arithmetic(t, "+", so_far, part), "the sum")

    values.each(t, add)
    return t.kept(key)


def count(t: T, values: Value, wanted: Callable[[Value], str]) -> Number:
    found = t.let("0")
    values.each(t, lambda value: t.emit(f"{found} = {found} + select({wanted(value)}, 1, 0)"))
    return Number(found, "i", 0)


def ordered(t: T, operator: str, a: Value, b: Value) -> str:
    """Numbers, or tuples of them."""
    a, b = a.certain(t), b.certain(t)
    if not isinstance(a, Tuple) or not isinstance(b, Tuple) or len(a.values) != len(b.values):
        return compare(t, operator, a, b)
    result = str("=" in operator)
    for x, y in reversed(list(zip(a.values, b.values, strict=True))):
        result = either(ordered(t, operator[0], x, y), both(equal(t, x, y), result))
    return result


def extreme(t: T, operator: str, values: Value, key: Key | None = None, default: Value | None = None) -> Value:
    """The first that no other beats by `operator`."""
    best, score, found = t.key("best"), t.key("score"), t.let("False")

    def consider(value: Value) -> None:
        own = (key(value) if key else value).certain(t)
        own = own if isinstance(own, Tuple) else own.number(t)
        t.widen(score, own.kind(), "the key")
        with t.when(either(negated(found), ordered(t, operator, own, t.kept(score)))):
            t.keep(score, own, "the key")
            t.keep(best, value, "the result")
            t.emit(f"{found} = True")

    values.each(t, consider)
    if default:
        with t.when(negated(found)):
            t.keep(best, default, "the result")
    else:
        t.check(negated(found), "it takes the min or max of nothing; give a `default`")
    return t.kept(best)


def field_values(t: T, members: Value, name: str) -> Generator:
    """Of those that have the field."""

    def run(body: Body) -> None:
        def visit(member: Value) -> None:
            entity, component = entities.entity_of(member), name.removeprefix("has(").rstrip(")").partition(".")[0]
            if "." not in name:
                body(Number(fields.has(t, entity, component), "b"))
                return
            column = t.facts.field(name)
            everywhere = all(
                column.name in t.facts.tables[table].by_name and not t.facts.tables[table].by_name[column.name].optional
                for table in entity.tables(t)
            )
            with t.when("True" if everywhere else fields.has(t, entity, component)):
                body(fields.read(t, entity, column))

        members.each(t, visit)

    return Generator(run)

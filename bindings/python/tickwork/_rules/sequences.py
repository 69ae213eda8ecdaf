"""What can be looped over and indexed, and is never changed: tuples, ranges, dicts, and what a search has found."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from .._native import lib
from ..errors import InvalidError, NotFoundError, UnsupportedError
from .numbers import Number, constant, in_range
from .values import NONE, Body, T, Value, both, either, equal, negated, wider


@dataclass(frozen=True)
class Sequence(Value):
    noun = "a list"
    NEEDS_MAYBE = True

    def element(self, t: T, index: str) -> Value:
        """The index is in range."""
        raise NotImplementedError

    def item(self, t: T, index: Value) -> Value:
        return self.element(t, in_range(t, index, self.length(t).code, self.noun))

    def truth(self, t: T) -> str:
        return self.length(t).truth(t)

    def as_sequence(self, t: T) -> "Sequence":
        return self

    def each(self, t: T, body: Body) -> None:
        steady = self.steady(t).as_sequence(t)
        with t.counting(lambda: steady.length(t).code) as i:
            body(steady.element(t, i))

    def shown(self, t: T) -> str:
        items = t.let("[]")
        self.each(t, lambda value: t.emit(f"{items}.append({value.shown(t)})"))
        return items

    def do_count(self, t: T, value: Value) -> Value:
        count = t.let("0")
        self.each(t, lambda each: t.emit(f"{count} = {count} + select({equal(t, each, value)}, 1, 0)"))
        return Number(count, "i", 0)

    def do_index(self, t: T, value: Value) -> Value:
        found = t.let("-1")
        with t.counting(self.length(t).code) as i, t.when(equal(t, self.element(t, i), value)):
            t.emit(f"{found} = {i}")
            t.emit("break")
        t.check(f"({found} < 0)", "the value is not in the list; ask with `in` first", lib.TW_ERR_NOT_FOUND)
        return Number(found, "i", 0)


@dataclass(frozen=True)
class Tuple(Sequence):
    values: tuple[Value, ...]
    noun = "a tuple"

    def parts(self) -> list[tuple[str, str]]:
        return [part for value in self.values for part in value.parts()]

    def over(self, codes: Iterator[str]) -> "Tuple":
        return Tuple(tuple(value.over(codes) for value in self.values))

    def joined(self, t: T, other: Value) -> Value | None:
        if not isinstance(other, Tuple) or len(other.values) != len(self.values):
            return None
        kinds = [wider(t, a, b) for a, b in zip(self.values, other.values, strict=True)]
        return Tuple(tuple(filter(None, kinds))) if all(kinds) else None

    def take(self, t: T, value: Value) -> "Tuple":
        assert isinstance(value, Tuple)
        return Tuple(tuple(kind.take(t, each) for kind, each in zip(self.values, value.values, strict=True)))

    def length(self, t: T) -> Number:
        return constant(len(self.values))

    def item(self, t: T, index: Value) -> Value:
        place = index.number(t).whole().literal
        if place is not None and not -len(self.values) <= place < len(self.values):
            raise NotFoundError(f"index {place} is out of range for a tuple of {len(self.values)}")
        return super().item(t, index) if place is None else self.values[place]

    def element(self, t: T, index: str) -> Value:
        if not self.values:
            return constant(0)
        return t.choose("item", [(f"({index} == {i})", partial(_itself, each)) for i, each in enumerate(self.values)])

    def contains(self, t: T, value: Value) -> str:
        return either(*(equal(t, value, each) for each in self.values))

    def equals(self, t: T, other: Value) -> str | None:
        if not isinstance(other, Tuple) or len(other.values) != len(self.values):
            return "False" if isinstance(other, Tuple) else None
        return both(*(equal(t, a, b) for a, b in zip(self.values, other.values, strict=True)))

    def shown(self, t: T) -> str:
        return f"({''.join(value.shown(t) + ', ' for value in self.values)})"


def _itself(value: Value) -> Value:
    return value


def unpacked(t: T, value: Value, count: int) -> list[Value]:
    sequence = value.as_sequence(t)
    length = sequence.length(t)
    if length.literal not in (None, count):
        raise InvalidError(f"it needs {count} values, and has {length.literal}")
    if isinstance(sequence, Tuple):
        return list(sequence.values)
    t.check(f"({length.code} != {count})", f"it needs {count} values, and has {{}}", value=length.code)
    return [sequence.element(t, str(index)) for index in range(count)]


@dataclass(frozen=True)
class Dict(Value):
    """Its keys are known before the rule runs."""

    items: tuple[tuple[Value, Value], ...]
    noun = "a dict"

    def parts(self) -> list[tuple[str, str]]:
        return self.do_values(None).parts()

    def _holding(self, values: Tuple) -> "Dict":
        return Dict(tuple(zip(self.do_keys(None).values, values.values, strict=True)))

    def joined(self, t: T, other: Value) -> Value | None:
        if not isinstance(other, Dict) or other.do_keys(t) != self.do_keys(t):
            return None
        values = self.do_values(t).joined(t, other.do_values(t))
        return self._holding(values) if isinstance(values, Tuple) else None

    def take(self, t: T, value: Value) -> "Dict":
        assert isinstance(value, Dict)
        return self._holding(self.do_values(t).take(t, value.do_values(t)))

    def over(self, codes: Iterator[str]) -> "Dict":
        return Dict(tuple((key, value.over(codes)) for key, value in self.items))

    def as_dict(self, t: T) -> "Dict":
        return self

    def do_keys(self, t: T | None) -> Tuple:
        return Tuple(tuple(key for key, _ in self.items))

    def do_values(self, t: T | None) -> Tuple:
        return Tuple(tuple(value for _, value in self.items))

    def do_items(self, t: T) -> Tuple:
        return Tuple(tuple(map(Tuple, self.items)))

    def truth(self, t: T) -> str:
        return str(bool(self.items))

    def length(self, t: T) -> Number:
        return constant(len(self.items))

    def each(self, t: T, body: Body) -> None:
        self.do_keys(t).each(t, body)

    def contains(self, t: T, value: Value) -> str:
        return self.do_keys(t).contains(t, value)

    def _options(self, t: T, key: Value) -> list[tuple[str, Callable[[], Value]]]:
        return [(equal(t, key, each), partial(_itself, value)) for each, value in self.items]

    def item(self, t: T, index: Value) -> Value:
        options = self._options(t, index)
        missing = negated(either(*(condition for condition, _ in options)))
        if missing == "True":
            raise NotFoundError("the dict has no such key")
        t.check(missing, "the dict has no such key; ask with `in` first", lib.TW_ERR_NOT_FOUND, harmless=True)
        return t.choose("item", options)

    def do_get(self, t: T, key: Value, default: Value | None = None) -> Value:
        return t.choose("item", [*self._options(t, key), ("True", partial(_itself, default or NONE))])


@dataclass(frozen=True)
class Derived(Sequence):
    """A range, or a view of other sequences."""

    count: Callable[[], Number] = field(compare=False)
    at: Callable[[str], Value] = field(compare=False)
    noun = "a range or an iterator"
    PARTS = None

    def length(self, t: T) -> Number:
        return self.count()

    def element(self, t: T, index: str) -> Value:
        return self.at(index)


@dataclass(frozen=True)
class Generator(Value):
    """It emits its loops anew wherever it is used."""

    run: Callable[[Body], None] = field(compare=False)
    noun = "a generator"
    PARTS = None

    def each(self, t: T, body: Body) -> None:
        self.run(body)

    def as_sequence(self, t: T) -> Sequence:
        raise UnsupportedError("a generator can only be looped over; put list() around it")


@dataclass(frozen=True)
class Found(Sequence):
    """What a C function has listed, for the rest of the turn."""

    items: str
    count: str
    read: Callable[[T, str, str], Value]  # takes the items and an index
    PARTS = "items:i count:i"

    def length(self, t: T) -> Number:
        return Number(self.count, "i", 0, 2**31)

    def element(self, t: T, index: str) -> Value:
        return self.read(t, self.items, index)

    def attribute(self, t: T, name: str) -> Value:
        if name in ("append", "pop", "remove", "insert", "extend", "clear"):
            raise UnsupportedError("what a search has found cannot be changed; copy it with list()")
        return super().attribute(t, name)


def found(t: T, read: Callable[[T, str, str], Value], function: str, *arguments: object) -> Found:
    """Calls a function that gives a tw_py_list."""
    t.uses_lists()
    head = t.call(function, "frame", *arguments)
    return Found(t.let(f"load_i64({head}, 0)"), t.let(f"load_i64({head}, 1)"), read)

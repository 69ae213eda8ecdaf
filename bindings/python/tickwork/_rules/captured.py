"""The values that a rule takes from the Python around it: settings, helpers, arrays, modules and entities."""

import numbers
import random
from collections.abc import Mapping
from dataclasses import dataclass
from inspect import isbuiltin
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from .._c import hint
from .._core import Part
from ..entity import Entity
from ..errors import InvalidError, LimitError, NotFoundError, UnsupportedError
from ..grid import Grid
from ..groups import Groups
from ..lattice import Lattice
from ..networks import Network
from ..settings import LiveSettings
from ..table import Resource, Table
from ..timers import Timers
from . import context, entities, grids, lattices, relations, scopes
from .functions import KNOWN
from .names import Text, literal, string
from .numbers import Number, in_range, integer
from .primitives import STORED
from .sequences import Dict, Sequence, Tuple
from .values import NONE, Body, T, Value

MOST_ITEMS = 256  # of a captured dict, set or mixed list that a rule loops over or looks into
_METHODS: dict[type, tuple[str, ...]] = {
    dict: ("get", "items", "keys", "values"),
    list: ("count", "index"),
    tuple: ("count", "index"),
}


def _world_part(t: T, path: str, value: Any) -> Value:
    if value._core is not t.captures.look("core"):
        raise InvalidError(f"it uses {value!r} of another world")
    t.captures.guard(f"{path}._core is core")
    if isinstance(value, Entity):
        return entities.anyone(t, t.captured(f"wrapped({path}._bits or {path}.bits)"))
    member = "_schema.name" if isinstance(value, Table) else "name"
    name = t.captures.look(f"{path}.{member}")
    t.captures.guard(f"{path}.{member} == {name!r}")
    if isinstance(value, Table):
        return entities.resource(t, name) if isinstance(value, Resource) else NamedTable(name)
    if isinstance(value, Network):
        t.captures.guard(f"{path}._reversed is {value._reversed}")
        return relations.Network(t.facts.modules[name], value._reversed)
    kinds = {Lattice: lattices.Lattice, Groups: relations.Groups, Timers: relations.Timers, Grid: grids.Grid}
    kind: Any = kinds[type(value)]
    made: Value = kind(t.facts.modules[name])
    return made


def captured(t: T, path: str, name: str) -> Value:
    """`name` is how the rule spells it."""
    value, guard = t.captures.look(path), t.captures.guard
    if value is None or id(value) in KNOWN:
        guard(f"{path} is {t.captures.constant(value)}")
        return KNOWN.get(id(value), NONE)
    guard(f"type({path}) is {t.captures.constant(type(value))}")
    if isinstance(value, bool | np.bool_):
        return Number(f"({t.captured(f'int({path})')} != 0)", "b")
    if isinstance(value, numbers.Real):
        sort = "i" if isinstance(value, numbers.Integral) else "f"
        return Number(t.captured(path, sort), sort, path=path)
    if isinstance(value, str):
        return string(t, path, is_literal=False)
    if isinstance(value, Entity | Lattice | Network | Groups | Timers | Grid | Table):
        return _world_part(t, path, value)
    if isinstance(value, Part):
        raise UnsupportedError(f"a rule reaches the world through its entity and `c`, and not through {name}")
    if isinstance(getattr(value, "__self__", None), random.Random | np.random.Generator | np.random.RandomState):
        raise UnsupportedError(f"{name} would give another run each time; draw with entity.random() and its kin")
    if isinstance(value, MethodType) and isinstance(value.__func__, FunctionType):
        return scopes.function_at(t, f"{path}.__func__", (captured(t, f"{path}.__self__", "self"),))
    if isinstance(value, FunctionType):
        return scopes.function_at(t, path)
    if isinstance(getattr(value, "py_func", None), FunctionType):  # a function under Numba's own decorators
        return scopes.function_at(t, f"{path}.py_func")
    return Object(path, name)


@dataclass(frozen=True)
class NamedTable(Value):
    name: str
    noun = "a table"

    def text(self, t: T) -> str:
        return self.name

    def length(self, t: T) -> Number:
        return context.rows(t, context.recycled(t, self))

    def each(self, t: T, body: Body) -> None:
        context.Context().do_entities(t, literal(t, self.name)).each(t, body)

    def attribute(self, t: T, name: str) -> Value:
        raise UnsupportedError(f'a rule has no whole columns; loop over c.entities("{self.name}"), or use a system')


@dataclass(frozen=True)
class Array(Sequence):
    """Numbers in one or more dimensions."""

    address: str
    lengths: tuple[str, ...]
    stored: str
    noun = "a captured array"

    def parts(self) -> list[tuple[str, str]]:
        return [(code, "i") for code in (self.address, *self.lengths)]

    def over(self, codes: Any) -> "Array":
        return Array(next(codes), tuple(next(codes) for _ in self.lengths), self.stored)

    def length(self, t: T) -> Number:
        return Number(self.lengths[0], "i", 0, 2**48)

    def element(self, t: T, index: str) -> Value:
        t.can_be_straight = False
        if len(self.lengths) > 1:
            size = np.dtype(STORED[self.stored]).itemsize
            start = t.let(f"{self.address} + {index} * {' * '.join(self.lengths[1:])} * {size}")
            return Array(start, self.lengths[1:], self.stored)
        return Number(t.let(f"load_{self.stored}({self.address}, {index})"), self.stored[0].replace("u", "i"))

    def item(self, t: T, index: Value) -> Value:
        found: Value = self
        for each in index.values if isinstance(index, Tuple) else [index]:
            inner = found.as_sequence(t)
            found = inner.element(t, in_range(t, each, inner.length(t).code, self.noun))
        return found


def _is_numeric(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0 and value.dtype.kind in "biuf" and value.dtype.name not in ("uint64", "float16")
    if not isinstance(value, list | tuple | range) or not value:
        return False
    if all(isinstance(each, numbers.Real) for each in value):
        mixed = isinstance(value, tuple) and len(value) <= MOST_ITEMS and len(set(map(type, value))) > 1
        return not mixed and _is_numeric(np.asarray(value))
    if not all(map(_is_numeric, value)) or len({np.shape(each) for each in value}) > 1:
        return False
    # Pairs such as (3, 0.5) keep their integers.
    return len(value) > MOST_ITEMS or len({type(each) for each in np.asarray(value, object).flat}) < 2


@dataclass(frozen=True)
class Object(Value):
    """Anything else. Only the parts that the rule names are looked at."""

    path: str
    name: str
    noun = "a captured object"

    def kind(self) -> Value:
        return self

    def joined(self, t: T, other: Value) -> Value | None:
        return self if isinstance(other, Object) and other.path == self.path else None

    def _live(self, t: T, name: object) -> Value | None:
        """A live setting can change between two ticks of one step, so it is read from the world, and not captured."""
        if not isinstance(t.captures.look(self.path), LiveSettings):
            return None
        members = f"{self.path}._LiveSettings__live"
        live = t.captures.look(members).get(name)
        t.captures.guard(f"({name!r} in {members}) is {live is not None}")
        if live is None:
            return None
        t.captures.guard(f"{members}[{name!r}].is_bool is {live.is_bool}")
        value = Object(f"{members}[{name!r}].cell", self.name).as_sequence(t).element(t, "0")
        assert isinstance(value, Number)
        return Number(f"({value.code} != 0)", "b") if live.is_bool else value

    def attribute(self, t: T, name: str) -> Value:
        if (live := self._live(t, name)) is not None:
            return live
        value = t.captures.look(self.path)
        if any(isinstance(value, kind) and name in names for kind, names in _METHODS.items()) and isbuiltin(
            getattr(value, name)
        ):
            return self._contents(t).attribute(t, name)
        try:
            getattr(value, name)
        except AttributeError as error:
            raise NotFoundError(f"{self.name} has no `{name}`{hint(name, dir(value)) or f': {error}'}") from None
        return captured(t, f"{self.path}.{name}", f"{self.name}.{name}")

    def assign_attribute(self, t: T, name: str, value: Value) -> None:
        raise UnsupportedError(f"it changes {self.name}, which no save or rollback would have; keep that in a resource")

    def assign_item(self, t: T, index: Value, value: Value) -> None:
        self.assign_attribute(t, "", value)

    def call(self, t: T, arguments: list[Value], named: dict[str, Value]) -> Value:
        if self.name.endswith((".append", ".add", ".extend", ".update")):
            raise UnsupportedError(f"{self.name} changes what no save or rollback would have; use c.emit and a log")
        raise UnsupportedError(
            f"{self.name}() cannot be compiled; write it as a plain Python function, work it out before the rule, "
            "or use a system (@w.system)"
        )

    def _listed(self, t: T, path: str) -> list[Value]:
        count = len(t.captures.look(path))
        if count > MOST_ITEMS:
            raise LimitError(
                f"{self.name} has {count:,} items, over the limit of {MOST_ITEMS}; use an array of numbers"
            )
        t.captures.guard(f"len({path}) == {count}")
        return [captured(t, f"{path}[{i}]", f"{self.name}[{i}]") for i in range(count)]

    def _contents(self, t: T) -> Sequence | Dict:
        value = t.captures.look(self.path)
        if isinstance(value, Mapping):
            keys, values = (
                self._listed(t, t.captures.shorten(f"list({self.path}.{part}())")) for part in ("keys", "values")
            )
            return Dict(tuple(zip(keys, values, strict=True)))
        if isinstance(value, set | frozenset):
            try:
                path = t.captures.shorten(f"sorted({self.path})")
            except TypeError:
                raise UnsupportedError(f"the items of {self.name} have no order; make it a tuple") from None
            return Tuple(tuple(self._listed(t, path)))
        if _is_numeric(value):
            path = t.captures.shorten(f"as_array({self.path})")
            array = t.captures.look(path)
            t.captures.guard(f"({path}.dtype.str, {path}.ndim) == {array.dtype.str, array.ndim}")
            stored = "bool" if array.dtype.kind == "b" else f"{array.dtype.kind}{8 * array.itemsize}"
            lengths = tuple(t.captured(f"{path}.shape[{axis}]") for axis in range(array.ndim))
            return Array(t.captured(f"address(kept, {path})"), lengths, stored)
        if isinstance(value, list | tuple):
            return Tuple(tuple(self._listed(t, self.path)))
        raise UnsupportedError(
            f"{self.name} is a {type(value).__name__}; make it a list, a dict or an array of numbers"
        )

    def item(self, t: T, index: Value) -> Value:
        written = isinstance(index, Text) and len(index.words) == 1 and min(index.words).is_literal
        key = (
            index.text(t)
            if written
            else integer(t, index).literal
            if isinstance(index, Number) and index.sort == "i"
            else None
        )
        if key is None:
            return self._contents(t).item(t, index)
        if (live := self._live(t, key)) is not None:
            return live
        try:
            t.captures.look(f"{self.path}[{key!r}]")
        except (LookupError, TypeError):
            raise NotFoundError(f"{self.name} has no item {key!r}") from None
        return captured(t, f"{self.path}[{key!r}]", f"{self.name}[{key!r}]")

    def as_sequence(self, t: T) -> Sequence:
        return self._contents(t).as_sequence(t)

    def as_dict(self, t: T) -> Dict | None:
        return self._contents(t).as_dict(t) if isinstance(t.captures.look(self.path), Mapping) else None

    def length(self, t: T) -> Number:
        return self._contents(t).length(t)

    def truth(self, t: T) -> str:
        if isinstance(t.captures.look(self.path), np.ndarray):
            raise UnsupportedError(f"{self.name} is an array, and so neither true nor false; test its len()")
        return f"({t.captured(f'int(bool({self.path}))')} != 0)"

    def each(self, t: T, body: Body) -> None:
        self._contents(t).each(t, body)

    def contains(self, t: T, value: Value) -> str:
        return self._contents(t).contains(t, value)

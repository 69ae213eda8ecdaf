"""Lists that can be changed: a rule's own, which last for the turn, and the list fields of entities."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from .._native import lib
from .._schema import Column
from ..errors import NotFoundError, OwnershipError
from . import entities, fields
from .access import Need
from .names import literal
from .numbers import Number, clamped, constant, in_range
from .sequences import Sequence
from .storage import decoded, encoded, stored_as
from .values import NONE, T, Value

_STORED = {"i": "i64", "f": "f64", "b": "bool"}
_PATIENCE = 4  # the passes after which a list that is still empty is taken for one of integers


@dataclass(frozen=True)
class Mutable(Sequence):
    """Python's methods, in terms of one that takes `removed` elements out at a place and puts a value there."""

    def splice(self, t: T, at: str, removed: str, value: Value | None) -> None:
        raise NotImplementedError

    def _place(self, t: T, index: Value) -> str:
        return in_range(t, index, self.length(t).code, self.noun)

    def assign_item(self, t: T, index: Value, value: Value) -> None:
        self.splice(t, self._place(t, index), "1", value)

    def do_append(self, t: T, value: Value) -> None:
        self.splice(t, self.length(t).code, "0", value)

    do_push = do_append

    def do_insert(self, t: T, index: Value, value: Value) -> None:
        self.splice(t, clamped(t, index, self.length(t).code), "0", value)

    def do_sort(self, t: T, *, key: Value | None = None, reverse: Value | None = None) -> None:
        from .sorting import in_order  # which is built on lists

        self.do_assign(t, in_order(t, self, key=key, reverse=reverse))

    def do_pop(self, t: T, index: Value | None = None) -> Value:
        place = self._place(t, index or constant(-1))
        value = self.element(t, place)
        self.splice(t, place, "1", None)
        return value

    def do_remove(self, t: T, value: Value) -> None:
        self.splice(t, self.do_index(t, value).number(t).code, "1", None)

    def do_clear(self, t: T) -> None:
        self.splice(t, "0", self.length(t).code, None)

    def do_extend(self, t: T, values: Value) -> None:
        copy_of(t, values).each(t, lambda value: self.do_append(t, value))

    def do_assign(self, t: T, values: Value) -> None:
        copy = copy_of(t, values)
        self.do_clear(t)
        copy.each(t, lambda value: self.do_append(t, value))


@dataclass(frozen=True)
class Local(Mutable):
    """A tw_py_list, with 8 bytes for each part of an element."""

    head: str
    origin: Hashable  # the key of its elements' kind
    PARTS = "head:i"

    def _kind(self, t: T) -> Value:
        return t.learnt.kinds.get(self.origin) or Number("")

    def joined(self, t: T, other: Value) -> Value | None:
        if not isinstance(other, Local):
            return None
        for source, target in ((self, other), (other, self)):
            if source.origin in t.learnt.kinds:
                t.widen(target.origin, source._kind(t), "an element of the list")
        return self

    def length(self, t: T) -> Number:
        return Number(t.let(f"load_i64({self.head}, 1)"), "i", 0, 2**40)

    def element_size(self, t: T) -> int:
        return 8 * len(self._kind(t).parts())

    def _addresses(self, t: T, index: str) -> list[tuple[str, str]]:
        parts = self._kind(t).parts()
        start = t.let(f"load_i64({self.head}, 0) + {index} * {8 * len(parts)}")
        return [(f"{start} + {8 * i}", _STORED[sort]) for i, (_, sort) in enumerate(parts)]

    def element(self, t: T, index: str) -> Value:
        if self.origin not in t.learnt.kinds and t.learnt.passes < _PATIENCE:
            t.has_learnt = True
            raise NotFoundError("it reads a list that nothing has been put in")
        return self._kind(t).over(t.let(f"load_{stored}({at}, 0)") for at, stored in self._addresses(t, index))

    def splice(self, t: T, at: str, removed: str, value: Value | None) -> None:
        kind = t.widen(self.origin, value.kind(), "an element of the list") if value else self._kind(t)
        codes = [t.let(code) for code, _ in kind.take(t, value).parts()] if value else []
        t.call("tw_py_rule_make_gap", "frame", self.head, at, removed, int(bool(value)), self.element_size(t))
        for (address, stored), code in zip(self._addresses(t, at) if value else [], codes, strict=True):
            t.emit(f"store_{stored}({address}, 0, {code})")


def copy_of(t: T, values: Value | None) -> Local:
    t.uses_lists()
    made = Local(t.call("tw_py_rule_list", "frame", 0, 0), t.key("elements"))
    if values:
        values.each(t, lambda value: made.do_append(t, value))
    return made


def packed(t: T, column: Column, values: Value) -> str:
    """A tw_py_list whose elements are as the column stores them."""
    t.uses_lists()
    head = t.call("tw_py_rule_list", "frame", 0, 0)

    def append(value: Value) -> None:
        code, end = encoded(t, column, value), t.let(f"load_i64({head}, 1)")
        t.call("tw_py_rule_make_gap", "frame", head, end, 0, 1, column.dtype.itemsize)
        t.emit(f"store_{stored_as(column)}(load_i64({head}, 0), {end}, {code})")

    values.each(t, append)
    return head


def slice_of(t: T, values: Value, start: Value, stop: Value) -> Local:
    items, made = values.as_sequence(t), copy_of(t, None)
    length = items.length(t).code
    first = "0" if start == NONE else clamped(t, start, length)
    with t.counting(f"{length if stop == NONE else clamped(t, stop, length)} - {first}") as i:
        made.do_append(t, items.element(t, t.let(f"{first} + {i}")))
    return made


@dataclass(frozen=True)
class ListField(Mutable):
    entity: "entities.Entity"
    column: Column
    noun = "a list field"

    def parts(self) -> list[tuple[str, str]]:
        return self.entity.parts()

    def over(self, codes: Iterator[str]) -> Value:
        return replace(self, entity=entities.entity_of(self.entity.over(codes)))

    def _reach(self, t: T, *, writes: bool) -> tuple[str, str]:
        """The ref, and the handle."""
        own, name = isinstance(self.entity, entities.Own), self.column.name
        tables = fields.tables_with(t, self.entity, self.column)
        for table in [] if isinstance(self.entity, entities.Newborn) else tables:
            listed, access = fields.declare(t, table, name, own=own, writes=writes)
            if access == "looks_up" and name in t.learnt.access.lists["writes"] and table.id == t.table.id:
                raise OwnershipError(
                    f"it reads the list {name} of others while they change theirs; give the rule an order"
                )
            t.access.declare(access, listed)
        ref = t.access.need(Need(lib.TW_PY_REF, name))
        if tables[0].policy == lib.TW_RESOURCE:
            return ref, "0"
        return ref, self.entity.handle(t) if own else self.entity.living(t)

    def length(self, t: T) -> Number:
        ref, handle = self._reach(t, writes=False)
        name = literal(t, self.column.name).address(t)
        return Number(t.call("tw_py_rule_length", "frame", ref, name, handle), "i", 0, lib.TW_MAX_LIST)

    def element(self, t: T, index: str) -> Value:
        t.call("tw_py_rule_element", "frame", *self._reach(t, writes=False), index, self.column.dtype.itemsize)
        return decoded(t, self.column, t.let(f"load_{stored_as(self.column)}({t.in_frame('cell')}, 0)"))

    def splice(self, t: T, at: str, removed: str, value: Value | None) -> None:
        if value:
            t.emit(f"store_{stored_as(self.column)}({t.in_frame('cell')}, 0, {encoded(t, self.column, value)})")
        size = self.column.dtype.itemsize
        t.call("tw_py_rule_splice", "frame", *self._reach(t, writes=True), at, removed, int(bool(value)), size)

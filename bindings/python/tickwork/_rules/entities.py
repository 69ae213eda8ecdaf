"""Entities. Rows do not move during a system, so each is found once, where the rule first gets it.

In a split world it is found where it is used, by a call: a rule may hold, compare and pass on a handle that leads past
the reach, but looking for its entity fails the tick.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .._native import lib
from .._schema import presence_named
from ..errors import UnsupportedError, WrongTypeError
from . import births, fields, prelude
from .access import Need
from .names import literal
from .numbers import boolean
from .randomness import Draws
from .values import Nothing, T, Value, negated

_NONE = "it uses an entity that is None; test for that first"


@dataclass(frozen=True)
class Entity(Draws):
    """What all kinds of entity can do."""

    noun = "an entity"

    def tables(self, t: T) -> frozenset[int]:
        """Those that it may be in."""
        raise NotImplementedError

    def handle(self, t: T) -> str:
        raise NotImplementedError

    def place(self, t: T) -> str:
        """Its table and row, as `prelude` packs them."""
        raise NotImplementedError

    def joined(self, t: T, other: Value) -> Value | None:
        if other == self:
            return self
        if isinstance(other, Entity | Nothing):
            return Anyone("", "", self.tables(t) | (other.tables(t) if isinstance(other, Entity) else frozenset()))
        return None

    def is_none(self, t: T) -> str:
        return f"({self.handle(t)} == 0)"

    def truth(self, t: T) -> str:
        return negated(self.is_none(t))

    def equals(self, t: T, other: Value) -> str | None:
        return f"({self.handle(t)} == {other.handle(t)})" if isinstance(other, Entity) else None

    def for_debugger(self, t: T) -> str | None:
        return f"shown.entity({self.handle(t)})" if self.tables(t) <= t.facts.recycled else None

    def living(self, t: T) -> str:
        """Its handle. The tick fails if it is None or dead."""
        handle = self.handle(t)
        with t.when(negated(self.has_row(t))):
            t.call("tw_py_rule_need_alive", "frame", handle)
        return handle

    def has_row(self, t: T) -> str:
        """True only if it lives."""
        raise NotImplementedError

    def attribute(self, t: T, name: str) -> Value:
        if name == "table" and name not in t.facts.components:
            return self._table_name(t)
        if name in ("x", "y", "z") and name not in t.facts.components:
            from .lattices import Lattice  # which is built on entities

            for module in t.facts.modules.values():
                if module.kind == "lattice" and self.tables(t) == {module.own_table}:
                    return Lattice(module).do_cell_of(t, self).attribute(t, name)
        if name in self.verbs() and name not in t.facts.components:
            return super().attribute(t, name)
        return fields.component_of(t, self, name)

    def assign_attribute(self, t: T, name: str, value: Value) -> None:
        fields.assign_component(t, self, name, value)

    def item(self, t: T, index: Value) -> Value:
        name = index.text(t)
        if component := presence_named(name):
            return boolean(fields.has(t, self, component))
        return fields.read(t, self, t.facts.field(name)) if "." in name else fields.component_of(t, self, name)

    def assign_item(self, t: T, index: Value, value: Value) -> None:
        name = index.text(t)
        if "." in name:
            fields.write(t, self, t.facts.field(name), value)
        else:
            fields.assign_component(t, self, presence_named(name) or name, value)

    def _table_name(self, t: T) -> Value:
        tables = sorted(self.tables(t))
        found = str(tables[0]) if isinstance(self, Own) else t.call("tw_py_rule_table_of", "frame", self.handle(t))
        names = [(f"({found} == {table})", literal(t, t.facts.tables[table].name)) for table in tables]
        return t.choose("table", [(condition, lambda name=name: name) for condition, name in names])  # type: ignore[misc]

    def declare_tables(self, t: T, access: str) -> None:
        cells = {module.own_table for module in t.facts.modules.values() if module.kind == "lattice"}
        if not self.tables(t) - cells:
            raise UnsupportedError("the cells of a lattice cannot come or go; mark them in a field instead")
        for table in self.tables(t) - cells:
            t.access.declare(access, t.facts.tables[table].name)

    def do_alive(self, t: T) -> Value:
        alive = t.let(self.has_row(t))
        with t.when(negated(alive)):
            t.emit(f"{alive} = {t.call('tw_batch_alive', t.batch, self.handle(t), fails=False)}")
        return boolean(alive)

    def do_destroy(self, t: T) -> None:
        self.declare_tables(t, "destroys")
        t.call("tw_py_rule_destroy", "frame", self.handle(t))

    def do_move(self, t: T, table: Value) -> None:
        self.declare_tables(t, "moves")
        target = t.facts.table(table.text(t))
        if target.id not in t.facts.recycled:
            raise UnsupportedError(f'"{target.name}" holds no entities, so none can move there')
        t.access.declare("moves", target.name)
        t.call("tw_batch_move", t.batch, self.living(t), literal(t, table.text(t)).address(t))

    def do_clone(self, t: T, values: Value | None = None) -> Value:
        return births.clone(t, self, values)


def entity_of(value: Value) -> Entity:
    if not isinstance(value, Entity):
        raise WrongTypeError(f"it needs an entity, not {value.noun}")
    return value


def handle_of(t: T, value: Value | None) -> str:
    """Of an entity or None."""
    return "0" if value is None or isinstance(value, Nothing) else entity_of(value).handle(t)


def may_die(t: T, table: int) -> bool:
    """Whether a row that was alive can be dead later in the same call."""
    access = t.learnt.access
    return t.ordered and (t.facts.tables[table].name in access.lists["destroys"] or f"unlinks {table}" in access.marks)


def is_dead(t: T, table: int, row: str) -> str:
    return f"bit_is_set({t.of_view(table, prelude.DEAD)}, {row})" if may_die(t, table) else "False"


@dataclass(frozen=True)
class Anyone(Entity):
    """Any handle: None, or an entity of one of some tables that may be dead or newborn."""

    bits: str
    found: str  # its place; in a split world, 0 until it has been looked for
    among: frozenset[int]
    was_alive: bool = False  # when the rule got it, which spares looking its record up
    PARTS = "bits:i found:i"

    def living(self, t: T) -> str:
        return self.bits if self.was_alive and not any(may_die(t, table) for table in self.among) else super().living(t)

    def tables(self, t: T) -> frozenset[int]:
        return self.among

    def handle(self, t: T) -> str:
        return self.bits

    def place(self, t: T) -> str:
        if not t.facts.is_split:
            return self.found
        place = t.let(self.found)
        with t.when(f"{place} == 0"):
            t.emit(f"{place} = {t.call('tw_py_rule_place', 'frame', self.bits)}")
        return place

    def joined(self, t: T, other: Value) -> Value | None:
        if isinstance(other, Anyone):
            return Anyone("", "", self.among | other.among, self.was_alive and other.was_alive)
        return super().joined(t, other)

    def take(self, t: T, value: Value) -> "Anyone":
        if isinstance(value, Anyone):
            return Anyone(value.bits, value.found, self.among)
        if isinstance(value, Entity):
            return Anyone(value.handle(t), value.place(t), self.among)
        return Anyone("0", "0", self.among)

    def has_row(self, t: T) -> str:
        if not any(may_die(t, table) for table in self.among):
            return f"({self.place(t)} != 0)"
        return t.let(f"place_of({t.views}, {t.of_frame('table_count')}, {self.bits}) != 0")


def anyone(t: T, handle: str, tables: frozenset[int] | None = None) -> Anyone:
    place = "0" if t.facts.is_split else t.let(f"place_of({t.views}, {t.of_frame('table_count')}, {handle})")
    return Anyone(handle, place, t.facts.recycled if tables is None else tables)


def someone(t: T, handle: str, tables: frozenset[int]) -> Anyone:
    """For a handle that was alive a moment ago."""
    place = "0" if t.facts.is_split else t.let(f"place_of_living({t.views}, {handle})")
    return Anyone(handle, place, tables, was_alive=True)


@dataclass(frozen=True)
class Newborn(Entity):
    """One that this turn has made. Its fields are the rule's to fill, whoever owns the columns."""

    bits: str
    among: frozenset[int]
    PARTS = "bits:i"

    def tables(self, t: T) -> frozenset[int]:
        return self.among

    def handle(self, t: T) -> str:
        return self.bits

    def place(self, t: T) -> str:
        return "0"

    def has_row(self, t: T) -> str:
        return "False"

    def joined(self, t: T, other: Value) -> Value | None:
        if isinstance(other, Newborn):
            return Newborn("", self.among | other.among)
        return self if isinstance(other, Nothing) else super().joined(t, other)

    def take(self, t: T, value: Value) -> "Newborn":
        return Newborn(handle_of(t, value), self.among)


@dataclass(frozen=True)
class Row(Entity):
    """A row of a known table; or if it is `nullable`, -1 for None."""

    table: int
    row: str
    nullable: bool = False
    PARTS = "row:i"

    def tables(self, t: T) -> frozenset[int]:
        return frozenset([self.table])

    def is_none(self, t: T) -> str:
        return f"({self.row} < 0)" if self.nullable else "False"

    def _unless_none(self, t: T, code: str) -> str:
        result = t.let("0")
        with t.when(negated(self.is_none(t))):
            t.emit(f"{result} = {code}")
        return result

    def handle(self, t: T) -> str:
        return self._unless_none(t, f"load_i64({t.of_view(self.table, prelude.ENTITIES)}, {self.row})")

    def place(self, t: T) -> str:
        return self._unless_none(t, f"add({self.table << prelude.TABLE_SHIFT}, {self.row})")

    def has_row(self, t: T) -> str:
        living = t.let("False")
        with t.when(negated(self.is_none(t))):
            t.emit(f"{living} = {negated(is_dead(t, self.table, self.row))}")
        return living

    def checked_row(self, t: T) -> str:
        t.check(self.is_none(t), _NONE, lib.TW_ERR_NULL)
        if may_die(t, self.table):
            self.living(t)
        return self.row

    def joined(self, t: T, other: Value) -> Value | None:
        if isinstance(other, Nothing) or (isinstance(other, Row) and replace(other, nullable=self.nullable) == self):
            return replace(self, nullable=self.nullable or not isinstance(other, Row) or other.nullable)
        return super().joined(t, other)

    def take(self, t: T, value: Value) -> Value:
        if isinstance(value, Row):
            return value
        return self.over("-1" if sort == "i" else "0.0" for _, sort in self.parts())


@dataclass(frozen=True)
class Own(Row):
    """The entity whose turn it is. Its row is an index into the batch. Its fields last to the end of its turn."""

    PARTS = ""

    def handle(self, t: T) -> str:
        if self.table not in t.facts.recycled:
            raise UnsupportedError(f'the rows of "{t.table.name}" are not entities, and have only their fields')
        t.at_turn["_me"] = f"load_i64{t.region('handles')}({t.access.need(Need(lib.TW_PY_ENTITIES))}, _row)"
        return "_me"

    def place(self, t: T) -> str:
        return super().place(t) if t.ordered else someone(t, self.handle(t), self.tables(t)).place(t)

    def has_row(self, t: T) -> str:
        return negated(is_dead(t, self.table, self.row))

    def checked_row(self, t: T) -> str:
        return self.row

    def joined(self, t: T, other: Value) -> Value | None:
        return Entity.joined(self, t, other)

    def do_alive(self, t: T) -> Value:
        if t.ordered or "destroys itself" not in t.learnt.access.marks:
            return boolean(self.has_row(t))
        return boolean(negated(fields.own_flag(t, Need(lib.TW_PY_DESTROYED))))

    def do_destroy(self, t: T) -> None:
        self.declare_tables(t, "destroys")
        t.access.marks.add("destroys itself")
        if t.ordered:
            with t.when(self.has_row(t)):
                t.call("tw_py_rule_destroy", "frame", self.handle(t))
        else:
            fields.own_flag(t, Need(lib.TW_PY_DESTROYED), "True")


@dataclass(frozen=True)
class Component(Value):
    """Of an entity, or a resource. It is true if the entity has it."""

    entity: Entity
    name: str
    noun = "a component"

    def parts(self) -> list[tuple[str, str]]:
        return self.entity.parts()

    def over(self, codes: Iterator[str]) -> "Component":
        return Component(entity_of(self.entity.over(codes)), self.name)

    def joined(self, t: T, other: Value) -> Value | None:
        if not isinstance(other, Component) or other.name != self.name:
            return None
        return Component(entity_of(self.entity.joined(t, other.entity) or self.entity), self.name)

    def take(self, t: T, value: Value) -> "Component":
        assert isinstance(value, Component)
        return Component(entity_of(self.entity.take(t, value.entity)), self.name)

    def truth(self, t: T) -> str:
        return fields.has(t, self.entity, self.name)

    def is_none(self, t: T) -> str:
        return negated(self.truth(t))

    def attribute(self, t: T, name: str) -> Value:
        return fields.read(t, self.entity, t.facts.field(f"{self.name}.{name}"))

    def assign_attribute(self, t: T, name: str, value: Value) -> None:
        fields.write(t, self.entity, t.facts.field(f"{self.name}.{name}"), value)

    def for_debugger(self, t: T) -> str | None:
        entity = self.entity.for_debugger(t)
        return entity and f"getattr({entity}, {self.name!r}, None)"


def resource(t: T, name: str) -> Component:
    return Component(Row(t.facts.resources[name].id, "0"), name)

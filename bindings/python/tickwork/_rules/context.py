"""A rule's second argument: the clock, the resources, and what is done to the world and not to one entity."""

import re
from dataclasses import dataclass

from .._native import lib
from .._schema import Column
from ..errors import InvalidError, NotFoundError, UnsupportedError, WrongTypeError
from . import births, fields, prelude, randomness
from .access import Need
from .entities import Own, anyone, entity_of, handle_of, resource
from .grids import Grid
from .lattices import Members, target_of
from .names import literal
from .numbers import Number, real
from .sequences import Dict, Tuple, found, unpacked
from .storage import encoded, stored_as
from .symbols import offset_of
from .values import T, Value

_CLOCK = {"tick": ("tick", "i64"), "time": ("time", "f64"), "dt": ("dt64", "f64")}


def _struct(t: T, component: str, values: Value) -> str:
    """The address of the component's defaults, with those values in their places."""
    given = values.as_dict(t)
    if not isinstance(given, Dict):
        raise WrongTypeError(f"the values of {component} must be a dict of its fields")
    codes: dict[int, tuple[Column, list[str]]] = {}
    for key, value in given.items:
        column = t.facts.field(f"{component}.{key.text(t)}")
        if column.is_list:
            raise UnsupportedError(f"attach cannot give the list {column.name} a value; write it in a later rule")
        elements = unpacked(t, value, column.length) if column.length > 1 else [value]
        index = list(t.facts.fields(component)).index(key.text(t))
        codes[index] = column, [t.let(encoded(t, column, each)) for each in elements]
    number = list(t.facts.components).index(component)
    struct = t.call("tw_py_rule_defaults", "frame", number)
    for index, (column, stored) in codes.items():
        address = t.call("tw_py_rule_member", "frame", number, index, fails=False)
        for place, code in enumerate(stored):
            t.emit(f"store_{stored_as(column)}({address}, {place}, {code})")
    return struct


def recycled(t: T, table: Value | None) -> int:
    """The id of a table that the rule sees as a whole."""
    found = t.facts.table(table.text(t)) if table else t.table
    if found.id not in t.facts.recycled:
        raise UnsupportedError(f'"{found.name}" holds no entities; read it in a system')
    if t.facts.is_split:
        raise UnsupportedError(
            f'it asks about all of "{found.name}", which is split into regions; search a grid, or count in a resource'
        )
    return found.id


def rows(t: T, table: int) -> Number:
    return Number(t.of_view(table, prelude.ROWS), "i", 0, lib.TW_MAX_ROWS)


@dataclass(frozen=True)
class Region(Value):
    noun = "a region"

    def attribute(self, t: T, name: str) -> Value:
        if name not in ("index", "count", "low", "high"):
            raise NotFoundError(f"a region has no `{name}`, only index, count, low and high")
        member = f"{t.once('region', f'tw_batch_region({t.batch})')} + {offset_of('tw_region', name)}"
        if name in ("index", "count"):
            return Number(t.once(f"region_{name}", f"load_i32({member}, 0)"), "i", 0, lib.TW_MAX_REGIONS)
        return Tuple(tuple(Number(t.once(f"region_{name}{i}", f"load_f64({member}, {i})"), "f") for i in range(3)))


@dataclass(frozen=True)
class Context(Value):
    noun = "the rule's `c`"

    def attribute(self, t: T, name: str) -> Value:
        if name in t.facts.resources:
            return resource(t, name)
        if name in _CLOCK:
            return Number(t.of_batch(*_CLOCK[name]), _CLOCK[name][1][0], 0, 2**62)
        if name in ("table", "count"):
            return literal(t, t.table.name) if name == "table" else rows(t, recycled(t, None))
        if name in t.facts.components:
            raise NotFoundError(f"a rule has one entity and no columns; {name} belongs to its first argument")
        if name == "region":
            return Region()
        if name.startswith(("random", "rng")):
            raise NotFoundError("in a rule the entity draws, as in entity.random() or entity.random_normal(0, 1)")
        return super().attribute(t, name)

    def do_rows(self, t: T, table: Value) -> Value:
        return rows(t, recycled(t, table))

    def do_entities(self, t: T, table: Value | None = None) -> Value:
        wanted = recycled(t, table)
        return found(t, Members(frozenset([wanted])), "tw_py_rule_entities", wanted)

    def do_pick(self, t: T, table: Value | None = None, other_than: Value | None = None) -> Value:
        wanted = recycled(t, table)
        t.uses_lists()
        handle = t.call("tw_py_rule_pick", "frame", wanted, handle_of(t, other_than), randomness.bits(t))
        return anyone(t, handle, frozenset([wanted]))

    def do_stop(self, t: T) -> None:
        t.call("tw_stop", t.batch, fails=False)

    def do_use_grid(self, t: T, name: Value) -> Value:
        return Grid(t.facts.module(name.text(t), "grid"))

    def do_spawn(self, t: T, table: Value, values: Value | None = None) -> Value:
        return births.spawn(t, table.text(t), values)

    def do_emit(self, t: T, table: Value, values: Value | None = None) -> None:
        births.emit(t, table.text(t), values)

    def do_clone(self, t: T, entity: Value, values: Value | None = None) -> Value:
        return entity_of(entity).do_clone(t, values)

    def do_destroy(self, t: T, entity: Value) -> None:
        entity_of(entity).do_destroy(t)

    def do_move(self, t: T, entity: Value, table: Value) -> None:
        entity_of(entity).do_move(t, table)

    def do_add(self, t: T, name: Value, entity: Value, value: Value | None = None) -> None:
        entry = name.text(t)
        folded = re.fullmatch(r"(min|max|wrap)\((.*)\)", entry)
        field = folded[2] if folded else entry
        column = t.facts.field(field.rpartition(":")[2])
        if (column.component in t.facts.resources) != (value is None):
            raise InvalidError(f'it is c.add("{entry}", {"" if value else "entity, "}amount)')
        if not column.is_number or column.is_list or column.length > 1 or column.type == lib.TW_BOOL:
            raise InvalidError(f"it adds to {column.name}, which is not one number")
        handle = target_of(t, entity).living(t) if value else "0"
        signed = column.dtype.kind == "u" and not folded
        sent = lib.TW_I64 if signed else column.type
        code = encoded(t, column, value or entity, signed=signed)
        t.emit(f"store_{'i64' if signed else stored_as(column)}({t.in_frame('cell')}, 0, {code})")
        t.access.declare("adds", entry)
        t.call("tw_py_rule_add", "frame", t.access.need(Need(lib.TW_PY_NAME, field, 0, sent)), handle)

    def do_claim(self, t: T, name: Value, target: Value, key: Value) -> None:
        parts = t.facts.fields(name.text(t).rpartition(":")[2]).values()
        if sorted(column.type for column in parts) != sorted([lib.TW_ENTITY, lib.TW_F32]):
            raise InvalidError(f"it claims {name.text(t)}, but a claim is a component of an entity and an f32")
        t.access.declare("claims", name.text(t))
        arguments = target_of(t, target).living(t), Own(t.table.id, "_row").handle(t), real(t, key)
        t.call("tw_py_rule_claim", "frame", t.access.need(Need(lib.TW_PY_NAME, name.text(t))), *arguments)

    def _set_presence(self, t: T, component: Value, entity: Value, present: int, values: Value | None = None) -> None:
        replacing = re.fullmatch(r"replace\((.*)\)", component.text(t))
        name = replacing[1] if replacing else component.text(t)
        fields.tables_with(t, entity_of(entity), fields.presence(t, name))
        # A rule that replaces it may detach it too, but may not also attach it in the other way.
        if replacing or present or f"replaces component {name}" not in t.learnt.access.marks:
            t.access.declare("adds", f"{'replace' if replacing else 'has'}({name})")
        if replacing:
            t.access.marks.add(f"replaces component {name}")
        need, handle = t.access.need(Need(lib.TW_PY_NAME, name)), t.let(entity_of(entity).living(t))
        t.call("tw_py_rule_set_presence", "frame", need, handle, present, _struct(t, name, values) if values else 0)

    def do_attach(self, t: T, component: Value, entity: Value, values: Value | None = None) -> None:
        self._set_presence(t, component, entity, 1, values)

    def do_detach(self, t: T, component: Value, entity: Value) -> None:
        self._set_presence(t, component, entity, 0)

"""New rows: spawns, clones and emitted ones."""

from dataclasses import dataclass
from typing import NoReturn

from .._native import lib
from .._schema import Column, TableSchema
from ..errors import InvalidError, NotFoundError, UnsupportedError, WrongTypeError
from . import entities, fields, lists
from .access import Need
from .facts import Module
from .numbers import Number, boolean
from .sequences import Dict, Tuple, unpacked
from .storage import encoded, stored_as
from .values import T, Value


@dataclass(frozen=True)
class Unborn(Value):
    """What a parallel rule gets for a spawn."""

    noun = "a newborn of a rule with no order"

    def _refuse(self) -> NoReturn:
        raise UnsupportedError(
            "a newborn has no handle yet in a rule with no order; pass its values in the call, as in "
            '{"life.energy": 5}, or give the rule an order'
        )

    def attribute(self, t: T, name: str) -> Value:
        self._refuse()

    def assign_attribute(self, t: T, name: str, value: Value) -> None:
        self._refuse()


def _flattened(t: T, values: Value, prefix: str = "") -> list[tuple[str, Value]]:
    given = values.as_dict(t)
    if not isinstance(given, Dict):
        raise WrongTypeError(f'the values of a new row are a dict, such as {{"pos.x": 3}}, not {values.noun}')
    flat = []
    for key, value in given.items:
        name = prefix + key.text(t)
        inner = _flattened(t, value, f"{name}.") if value.as_dict(t) else [(name, value)]
        flat += inner or [(name, boolean("True"))]
    return flat


def _encoded(t: T, tables: list[TableSchema], values: Value | None) -> dict[Column, list[str]]:
    """Before the row is made, so that no other call comes between that and filling it."""
    codes = {}
    for name, value in _flattened(t, values) if values else []:
        table = next((each for each in tables if name in each.by_name or name in each.presences), tables[0])
        column = table.presences.get(name) or table.column(name)
        if column in codes:
            raise InvalidError(f"it gives {name} twice")
        if column.is_list:
            codes[column] = [lists.packed(t, column, value)]
        else:
            elements = unpacked(t, value, column.length) if column.length > 1 else [value]
            codes[column] = [t.let(encoded(t, column, each)) for each in elements]
    # A field attaches its component, so a presence that is given must come last.
    return dict(sorted(codes.items(), key=lambda item: not item[0].field))


def _fill(t: T, row: str, codes: dict[Column, list[str]]) -> None:
    for column, elements in codes.items():
        field = t.access.need(Need(lib.TW_PY_NAME, column.name, 0, column.type))
        if column.is_list:
            t.call("tw_py_rule_new_list", row, field, *elements)
            continue
        address = t.call("tw_py_rule_new_cell", row, field)
        for index, code in enumerate(elements):
            t.emit(f"store_{stored_as(column)}({address}, {index}, {code})")


def _put(t: T, lattice: Module, child: "entities.Newborn", cell: str) -> None:
    from .lattices import Lattice  # which is built on entities

    Lattice(lattice).put(t, child.handle(t), cell)


def _remove(t: T, lattice: Module, child: "entities.Newborn") -> None:
    from .lattices import Lattice

    Lattice(lattice).do_remove(t, child)


def _take_place(t: T, lattice: Module, child: "entities.Newborn") -> None:
    """Where its position says, unless that is nowhere."""
    from .lattices import Lattice

    at = [fields.cell_of(t, child, t.facts.field(axis), writes=False).load(t) for axis in lattice.columns]
    with t.when(" | ".join(f"({each} != -1)" for each in at)):
        _put(t, lattice, child, Lattice(lattice).cell_at(t, Tuple(tuple(map(Number, at)))))


def _born(
    t: T, row: str, tables: list[TableSchema], codes: dict[Column, list[str]], parent: "entities.Entity | None"
) -> Value:
    _fill(t, row, codes)
    if not t.ordered:
        return Unborn()
    child = entities.Newborn(t.call("tw_py_rule_born", "frame", row), frozenset(table.id for table in tables))
    given = {column.name for column in codes}
    for lattice in dict.fromkeys(each for table in tables for each in t.facts.lattices_of(table.id)):
        placed = given & set(lattice.columns)
        if parent and placed and placed != set(lattice.columns):
            raise InvalidError(f"it gives a clone only part of its position; give all of {', '.join(lattice.columns)}")
        if not placed and (not parent or lattice.single):
            continue
        with t.when(f"{child.handle(t)} != 0"):
            if parent and not placed:
                module = t.access.use(lib.TW_PY_LATTICE, lattice.name, "writes")
                cell = t.call("tw_lattice_cell_of", module, parent.handle(t), fails=False)
                with t.when(f"{cell} >= 0"):
                    _put(t, lattice, child, cell)
                with t.when(f"{cell} < 0"):  # the position that it copied may be from before the parent left
                    _remove(t, lattice, child)
            else:
                _take_place(t, lattice, child)
    return child


def spawn(t: T, name: str, values: Value | None) -> Value:
    table = t.facts.templates.get(name) or t.facts.table(name)
    if table.id not in t.facts.recycled:
        raise NotFoundError(f'"{name}" holds no entities; add its rows with c.emit')
    codes = _encoded(t, [table], values)
    t.access.declare("spawns", table.name)
    row = t.call("tw_py_rule_new_row", "frame", t.access.need(Need(lib.TW_PY_NAME, name, lib.TW_SPAWNS)))
    return _born(t, row, [table], codes, None)


def clone(t: T, parent: "entities.Entity", values: Value | None) -> Value:
    tables = [t.facts.tables[table] for table in sorted(parent.tables(t))]
    codes = _encoded(t, tables, values)
    parent.declare_tables(t, "clones")
    return _born(t, t.call("tw_batch_clone", t.batch, parent.living(t)), tables, codes, parent)


def emit(t: T, name: str, values: Value | None) -> None:
    table = t.facts.table(name)
    if table.policy not in (lib.TW_APPEND, lib.TW_SCRATCH):
        raise NotFoundError(f'"{name}" is no log or scratch table; add entities with c.spawn')
    codes = _encoded(t, [table], values)
    t.access.declare("emits", name)
    _fill(t, t.call("tw_py_rule_new_row", "frame", t.access.need(Need(lib.TW_PY_NAME, name, lib.TW_EMITS))), codes)

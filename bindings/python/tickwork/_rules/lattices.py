"""Lattices and their cells."""

from dataclasses import dataclass

from .._native import lib
from ..errors import InvalidError, NotFoundError, WrongTypeError
from . import fields, prelude, randomness, reductions
from .entities import Anyone, Entity, Own, Row, anyone, entity_of, someone
from .facts import Module
from .names import literal
from .numbers import Number, constant, integer, within
from .sequences import Found, Tuple, found
from .symbols import offset_of
from .values import NONE, Nothing, T, Value, equal

_NO_CELL = "it uses a cell that is None, as it is outside the lattice or when none is empty; test `is not None` first"


@dataclass(frozen=True)
class Cell(Value):
    """A cell's number, or -1 for None. Its attributes are the components of the cells."""

    code: str
    module: Module
    noun = "a cell"
    PARTS = "code:i"

    def joined(self, t: T, other: Value) -> Value | None:
        if isinstance(other, Number):
            return Number("").joined(t, other)
        return self if other == self or isinstance(other, Nothing) else None

    def take(self, t: T, value: Value) -> Value:
        return value if isinstance(value, Cell) else Cell("-1", self.module)

    def truth(self, t: T) -> str:
        raise WrongTypeError("cell 0 would count as false; test `cell is not None`")

    def is_none(self, t: T) -> str:
        return f"({self.code} < 0)"

    def number(self, t: T) -> Number:
        t.check(self.is_none(t), _NO_CELL)
        return Number(self.code, "i", 0, lib.TW_MAX_CELLS)

    def equals(self, t: T, other: Value) -> str | None:
        if isinstance(other, Number):
            return f"(({self.code} >= 0) & {equal(t, Number(self.code), other)})"
        return f"({self.code} == {other.code})" if isinstance(other, Cell) else None

    def row(self, t: T) -> Row:
        if not self.module.own_table:
            raise NotFoundError(f'the cells of lattice "{self.module.name}" have no columns; give it `components`')
        table, number = self.module.own_table, self.number(t).code
        return Row(table, t.call("tw_placed_row", t.batch, table, number) if t.facts.is_split else number)

    def attribute(self, t: T, name: str) -> Value:
        if name in ("x", "y", "z") and name not in t.facts.components:
            return Lattice(self.module).coordinate(t, self.number(t).code, "xyz".index(name))
        return fields.component_of(t, self.row(t), name)

    def assign_attribute(self, t: T, name: str, value: Value) -> None:
        self.row(t).assign_attribute(t, name, value)

    def for_debugger(self, t: T) -> str:
        return f"select({self.code} < 0, None, {self.code})"


def target_of(t: T, value: Value) -> Entity:
    """Of an add or a claim, which may be a cell."""
    return value.row(t) if isinstance(value, Cell) else entity_of(value)


@dataclass(frozen=True)
class CellColumn(Value):
    """`lattice.component`, and then `.field`, which is indexed [y, x] or by a place."""

    lattice: "Lattice"
    name: str
    noun = "a column of the cells"

    def attribute(self, t: T, name: str) -> Value:
        return CellColumn(self.lattice, t.facts.field(f"{self.name}.{name}").name)

    def _row(self, t: T, index: Value) -> Row:
        return self.lattice.place(t, Tuple(index.values[::-1]) if isinstance(index, Tuple) else index).row(t)

    def item(self, t: T, index: Value) -> Value:
        return fields.read(t, self._row(t, index), t.facts.field(self.name))

    def assign_item(self, t: T, index: Value, value: Value) -> None:
        fields.write(t, self._row(t, index), t.facts.field(self.name), value)


@dataclass(frozen=True)
class Members:
    """Reads the handles of the living."""

    tables: frozenset[int]

    def __call__(self, t: T, items: str, index: str) -> Anyone:
        return someone(t, t.let(f"load_i64({items}, {index})"), self.tables)


@dataclass(frozen=True)
class _Cells:
    module: Module

    def __call__(self, t: T, items: str, index: str) -> Cell:
        return Cell(t.let(f"load_i32({items}, {index})"), self.module)


def _radius(t: T, radius: Value | None, default: int) -> str:
    return within(t, radius or constant(default), 0, 2**31 - 1, "the radius")


@dataclass(frozen=True)
class Lattice(Value):
    module: Module
    noun = "a lattice"

    def _use(self, t: T, access: str = "reads") -> str:
        if access == "writes":
            t.need_order(f'moves on the lattice "{self.module.name}"')
        return t.access.use(lib.TW_PY_LATTICE, self.module.name, access)

    def _call(self, t: T, verb: str, *arguments: object) -> str:
        return t.call(f"tw_lattice_{verb}", self._use(t), *arguments, fails=t.facts.is_split)

    def _size(self, t: T, member: str) -> Number:
        address = f"tw_lattice_about({self._use(t)}) + {offset_of('tw_lattice_info', member)}"
        return Number(t.once(f"{member}{self._use(t)}", f"load_i32({address}, 0)"), "i", 1, lib.TW_MAX_CELLS)

    def attribute(self, t: T, name: str) -> Value:
        if name == "cells":
            return self._size(t, name)
        if name == "shape":
            return Tuple(
                tuple(self._size(t, each) for each in ("depth", "height", "width")[3 - len(self.module.columns) :])
            )
        if name in t.facts.listed.get(self.module.own_table, ()):
            return CellColumn(self, name)
        return super().attribute(t, name)

    def coordinate(self, t: T, cell: str, axis: int) -> Number:
        return Number(t.call("tw_py_rule_coordinate", self._use(t), cell, axis, fails=False), "i", -1, lib.TW_MAX_CELLS)

    def cell_at(self, t: T, coordinates: Tuple) -> str:
        if not 1 <= len(coordinates.values) <= 3:
            raise InvalidError("a place is an entity, a cell, or a tuple of its coordinates")
        cell = self.do_cell(t, *coordinates.values).code
        t.check(f"({cell} < 0)", f'it gives a place outside the lattice "{self.module.name}"; ask `cell(x, y)` first')
        return cell

    def _is_cell(self, t: T, entity: Entity) -> bool:
        return entity.tables(t) == {self.module.own_table}

    def place(self, t: T, at: Value) -> Cell:
        """It is None only for an entity that is nowhere."""
        if isinstance(at, Entity):
            return self.do_cell_of(t, at)
        if isinstance(at, Tuple):
            return Cell(self.cell_at(t, at), self.module)
        cell = integer(t, at).code
        if not isinstance(at, Cell) or at.module != self.module:
            wrong = f"(({cell} < 0) | ({cell} >= {self._size(t, 'cells').code}))"
            t.check(wrong, f'lattice "{self.module.name}" has no cell {{}}', value=cell)
        return Cell(cell, self.module)

    def _somewhere(self, t: T, at: Value) -> str:
        cell = self.place(t, at).code
        if isinstance(at, Entity):
            t.check(f"({cell} < 0)", f'an entity is nowhere on lattice "{self.module.name}"; ask cell_of first')
        return cell

    def _question(self, t: T, table: Value | None, at: Value, radius: str) -> tuple[frozenset[int], list[object]]:
        """The tables that may answer, and the arguments of a tw_lattice_count."""
        if not self.module.tables:
            raise InvalidError(f'no entities stand on "{self.module.name}"; for the cells nearby, loop over around(at)')
        wanted = 0 if table is None or isinstance(table, Nothing) else t.facts.table(table.text(t)).id
        if wanted and wanted not in self.module.tables:
            raise InvalidError(
                f'"{t.facts.tables[wanted].name}" is not among the `tables` of lattice "{self.module.name}"'
            )
        asker = at.handle(t) if isinstance(at, Entity) else "0"
        return frozenset([wanted]) if wanted else self.module.tables, [wanted, self.place(t, at).code, radius, asker]

    def _change(self, t: T, verb: str, *arguments: str) -> None:
        lattice = self._use(t, "writes")
        status = t.call(f"tw_lattice_{verb}", lattice, *arguments, fails=False)
        with t.when(f"{status} != 0"):
            t.call("tw_py_rule_refuse", "frame", status, f"tw_lattice_error({lattice})")

    def put(self, t: T, handle: str, cell: str) -> None:
        self._change(t, "move", handle, cell)

    def do_move(self, t: T, entity: Value, to: Value) -> None:
        self._use(t, "writes")
        self.put(t, entity_of(entity).handle(t), self._somewhere(t, to))

    def do_remove(self, t: T, entity: Value) -> None:
        self._change(t, "remove", entity_of(entity).handle(t))

    def do_step_randomly(self, t: T, entity: Value) -> None:
        self._change(t, "step_randomly", entity_of(entity).handle(t), randomness.bits(t))

    def do_cell(self, t: T, x: Value, y: Value | None = None, z: Value | None = None) -> Cell:
        axes = [integer(t, each or constant(0)).code for each in (x, y, z)]
        return Cell(self._call(t, "cell", *axes), self.module)

    def do_cell_of(self, t: T, entity: Value) -> Cell:
        own = entity_of(entity)
        if self._is_cell(t, own):
            own.living(t)
            number = t.let(f"{own.place(t)} & {prelude.ROW_BITS}")
            if t.facts.is_split:
                number = t.call("tw_placed_number", t.batch, self.module.own_table, number, fails=False)
            return Cell(number, self.module)
        if not own.tables(t) & self.module.tables:
            raise InvalidError(f'the entity\'s table is not among the `tables` of lattice "{self.module.name}"')
        cell = self._call(t, "cell_of", own.handle(t))
        if not isinstance(own, Own) or t.ordered:
            with t.when(f"{cell} < 0"):
                own.living(t)
        return Cell(cell, self.module)

    def do_coordinates(self, t: T, at: Value) -> Value:
        cell = self.place(t, at).code
        return Tuple(tuple(self.coordinate(t, cell, axis) for axis in range(len(self.module.columns))))

    def do_distance(self, t: T, a: Value, b: Value) -> Value:
        return Number(self._call(t, "distance", self._somewhere(t, a), self._somewhere(t, b)), "i", 0, 2**31)

    def do_around(self, t: T, at: Value, radius: Value | None = None) -> Value:
        arguments = self._use(t), self._somewhere(t, at), _radius(t, radius, 1)
        return found(t, _Cells(self.module), "tw_py_rule_around", *arguments)

    def do_random_around(self, t: T, at: Value, radius: Value | None = None) -> Value:
        arguments = self._somewhere(t, at), _radius(t, radius, 1), randomness.bits(t)
        return Cell(self._call(t, "random_around", *arguments), self.module)

    def do_random_cell(self, t: T, entity: Value | None = None) -> Value:
        return Cell(self._call(t, "random_cell", randomness.bits(t)), self.module)

    def do_random_empty(self, t: T, entity: Value | None = None) -> Value:
        return Cell(self._call(t, "random_empty", randomness.bits(t)), self.module)

    def do_count(self, t: T, table: Value | None = None, *, at: Value, radius: Value | None = None) -> Value:
        return Number(self._call(t, "count", *self._question(t, table, at, _radius(t, radius, 0))[1]), "i", 0, 2**40)

    def do_pick(self, t: T, table: Value | None = None, *, at: Value, radius: Value | None = None) -> Value:
        tables, question = self._question(t, table, at, _radius(t, radius, 0))
        return anyone(t, self._call(t, "pick", *question, randomness.bits(t)), tables)

    def do_members(self, t: T, table: Value | None = None, *, at: Value, radius: Value | None = None) -> Found:
        tables, question = self._question(t, table, at, _radius(t, radius, 0))
        return found(t, Members(tables), "tw_py_rule_standing", self._use(t), *question)

    def do_neighbours(self, t: T, table: Value | None = None, *, at: Value, radius: Value | None = None) -> Value:
        return self.do_members(t, table, at=at, radius=radius or constant(1))

    def _values(self, t: T, field: Value, at: Value, radius: Value | None) -> Value:
        table, _, name = field.text(t).rpartition(":")
        return reductions.field_values(
            t, self.do_members(t, literal(t, table) if table else None, at=at, radius=radius), name
        )

    def do_count_equal(self, t: T, field: Value, value: Value, *, at: Value, radius: Value | None = None) -> Value:
        return reductions.count(t, self._values(t, field, at, radius), lambda each: equal(t, each, value))

    def do_sum(self, t: T, field: Value, *, at: Value, radius: Value | None = None) -> Value:
        return reductions.total(t, self._values(t, field, at, radius))

    def do_min(self, t: T, field: Value, *, at: Value, radius: Value | None = None) -> Value:
        return reductions.extreme(t, "<", self._values(t, field, at, radius), default=NONE)

    def do_max(self, t: T, field: Value, *, at: Value, radius: Value | None = None) -> Value:
        return reductions.extreme(t, ">", self._values(t, field, at, radius), default=NONE)

    def do_get(self, t: T, name: Value, at: Value) -> Value:
        return self.place(t, at).row(t).item(t, name)

    def do_set(self, t: T, name: Value, at: Value, value: Value) -> None:
        self.place(t, at).row(t).assign_item(t, name, value)

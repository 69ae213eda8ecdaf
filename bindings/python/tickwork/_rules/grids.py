"""Searches of a grid, from one place at a time."""

from dataclasses import dataclass

from .._native import lib
from ..errors import WrongTypeError
from . import fields, prelude
from .entities import Entity, Own, Row, entity_of
from .facts import Module
from .numbers import Number, constant, real, within
from .sequences import Found, found, unpacked
from .symbols import offset_of, size_of
from .values import NONE, Nothing, T, Value

_MEASURES = ("distance2", "dx", "dy", "dz")


@dataclass(frozen=True)
class Neighbour(Row):
    """An entity that a search has found, with the short way to it."""

    distance2: str = ""
    dx: str = ""
    dy: str = ""
    dz: str = ""
    PARTS = "row:i distance2:f dx:f dy:f dz:f"

    def attribute(self, t: T, name: str) -> Value:
        if name not in _MEASURES or name in t.facts.components:
            return super().attribute(t, name)
        t.check(self.is_none(t), "it uses a neighbour that is None; test for that first", lib.TW_ERR_NULL)
        return Number(getattr(self, name), "f")


@dataclass(frozen=True)
class _Neighbours:
    table: int

    def __call__(self, t: T, items: str, index: str) -> Neighbour:
        at = t.let(f"{items} + {index} * {size_of('tw_neighbour')}")
        measures = [t.let(f"load_f64({at} + {offset_of('tw_neighbour', name)}, 0)") for name in _MEASURES]
        return Neighbour(self.table, t.let(f"load_i32({at}, 0)"), False, *measures)


@dataclass(frozen=True)
class Grid(Value):
    module: Module
    noun = "a grid"

    def _use(self, t: T, access: str = "reads") -> str:
        return t.access.use(lib.TW_PY_GRID, self.module.name, access)

    def _by_axis(self, t: T, values: Value) -> list[str]:
        return [real(t, each) for each in unpacked(t, values, len(self.module.columns))]

    def _row_of(self, t: T, entity: Entity) -> str:
        """In the grid's table, or else -1."""
        if isinstance(entity, Row) and entity.table != self.module.table:
            return "-1"
        if isinstance(entity, Row) and (t.ordered or not isinstance(entity, Own)):
            return entity.checked_row(t)
        place = entity.place(t)
        here = f"high_bits({place}, {prelude.TABLE_SHIFT}) == {self.module.table}"
        return t.let(f"select({here}, {place} & {prelude.ROW_BITS}, -1)")

    def _aim(self, t: T, origin: Value, radius: Value, mask: Value, box: Value, k: Value) -> tuple[str, int]:
        """Fills the frame's probe, and gives the arguments of a search."""
        if isinstance(origin, Entity):
            at = [real(t, fields.read(t, origin, t.facts.field(axis))) for axis in self.module.columns]
        else:
            at = self._by_axis(t, origin)
        members = {
            ("radius", "f64"): real(t, radius),
            ("k", "i32"): "0" if isinstance(k, Nothing) else within(t, k, 1, 2**31 - 1, "`k`"),
            ("skip_self", "bool"): str(isinstance(origin, Entity)),
            ("self", "i32"): self._row_of(t, origin) if isinstance(origin, Entity) else "0",
            ("masked", "bool"): str(not isinstance(mask, Nothing)),
            ("mask", "u32"): "0" if isinstance(mask, Nothing) else within(t, mask, 0, 2**32 - 1, "`mask`"),
            ("box", "i64"): "0" if isinstance(box, Nothing) else t.in_frame("box"),
        }
        for axis, length in enumerate([] if isinstance(box, Nothing) else self._by_axis(t, box)):
            t.emit(f"store_f64({t.in_frame('box')}, {axis}, {length})")
        for axis, code in enumerate([*at, "0.0"][:3]):
            t.emit(f"store_f64({t.in_frame('probe', 'at')}, {axis}, {code})")
        for (member, stored), code in members.items():
            t.emit(f"store_{stored}({t.in_frame('probe', member)}, 0, {code})")
        return self._use(t), self.module.table

    def do_neighbours(
        self, t: T, origin: Value, radius: Value, *, mask: Value = NONE, box: Value = NONE, k: Value = NONE
    ) -> Found:
        return found(
            t, _Neighbours(self.module.table), "tw_py_rule_search", *self._aim(t, origin, radius, mask, box, k)
        )

    def do_nearest(self, t: T, origin: Value, radius: Value, *, mask: Value = NONE, box: Value = NONE) -> Value:
        near = self.do_neighbours(t, origin, radius, mask=mask, box=box, k=constant(1))
        return t.choose("nearest", [(near.truth(t), lambda: near.element(t, "0")), ("True", lambda: NONE)])

    def do_count(self, t: T, origin: Value, radius: Value, *, mask: Value = NONE, box: Value = NONE) -> Value:
        t.uses_lists()
        return Number(
            t.call("tw_py_rule_count_within", "frame", *self._aim(t, origin, radius, mask, box, NONE)), "i", 0
        )

    def do_move(self, t: T, entity: Value, place: Value) -> None:
        t.need_order(f'moves in the grid "{self.module.name}"', "write the position in a rule of its own, or ")
        mover, table = entity_of(entity), t.facts.tables[self.module.table]
        if t.table is not table:
            raise WrongTypeError(f'only a rule on "{table.name}" can move the points of the grid "{self.module.name}"')
        at, _ = [*self._by_axis(t, place), "0.0"][:3], mover.living(t)
        row = self._row_of(t, mover)
        t.check(
            f"({row} < 0)",
            f'it moves an entity that the grid "{self.module.name}" has not: a newborn, or one of another table',
        )
        for axis in self.module.columns:
            t.access.declare("writes", axis)  # as the grid spells it
            t.access.declare("writes", f"{table.name}:{axis}")
        t.call("tw_grid_move", self._use(t, "writes"), row, *at)

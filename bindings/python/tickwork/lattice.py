"""Lattices: who stands in which cell."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._arguments import living
from ._c import Array, CData, Names, choice, names, pointer, string, text, whole_number
from ._call import CallReach
from ._core import Part
from ._lattice_columns import LatticeColumns, cell_lists
from ._lattice_shape import NO_CELL, Places, Where, paired
from ._native import ffi, lib
from ._partial import with_gaps
from ._reach import Reach
from ._schema import Column
from ._values import from_lists, to_column
from .entity import Entity
from .errors import AccessError, InvalidError, NotFoundError, WrongTypeError, error_for
from .handles import Handles
from .lists import Packed, offsets_for
from .space import per_axis
from .table import Table, name_of

NEIGHBOURHOODS = {"moore": lib.TW_MOORE, "von_neumann": lib.TW_VON_NEUMANN, "hexagonal": lib.TW_HEXAGONAL}


class Lattice(LatticeColumns):
    """Cells, and the entities that stand in them. It serves between ticks, and in systems.

    `lattice.ground.heat` is a column of the cells, indexed `[y, x]`: in a system the column itself, and between ticks a
    read-only copy. Assigning to it stores all of it.

    A place is a cell's number, a tuple of coordinates, or an entity. Given an array or Handles, a call answers for
    each. A question at an entity leaves that entity out. A `table`, or a field such as "sheep:body.mass", limits it to
    the entities of one table.
    """

    def move(self, entity: Entity | Handles, to: Where) -> None:
        """At once. Many move in turn, and if one is refused, those before it stand."""
        movers, cells = living(self._core, "the entity", entity), self._somewhere(to).cells
        if len(cells) not in (1, len(movers)):
            raise InvalidError(f"{len(movers):,} entities cannot move to {len(cells):,} cells; give as many, or one")
        movers, cells = paired(movers, cells)
        with self._module(writes=True) as lattice:
            arrays = pointer(movers, "tw_entity *"), pointer(cells, "tw_cell *")
            self._check(lattice, lib.tw_lattice_move_many(lattice, len(movers), *arrays))

    def remove(self, entity: Entity | Handles) -> None:
        """Takes it off the lattice, alive."""
        with self._module(writes=True) as lattice:
            for bits in living(self._core, "the entity", entity).tolist():
                self._check(lattice, lib.tw_lattice_remove(lattice, (bits,)))

    def step_randomly(self, entity: Entity | Handles) -> None:
        """One step; where cells are single, to an empty one. If there is no such step it stays. Many step in turn."""
        if not isinstance(entity, Entity | Handles):
            raise WrongTypeError(f"step_randomly takes an Entity or Handles, not {type(entity).__name__}")
        movers, bits = living(self._core, "the entity", entity), self._draw(entity)
        with self._module(writes=True) as lattice:
            arrays = pointer(movers, "tw_entity *"), pointer(bits, "uint64_t *")
            self._check(lattice, lib.tw_lattice_step_randomly_many(lattice, len(movers), *arrays))

    def scatter(self, who: Entity | Handles | Table | str) -> None:
        """Moves each to a random cell. Where cells are single it is an empty one, and there must be enough of those.

        Between ticks, a table stands for all its entities.
        """
        core = self._core
        if isinstance(who, (Table, str)):
            who = Table(core, core.schema.table(name_of(who))).entities()
        movers, bits = living(core, "the entity", who), self._one_draw(None)
        with self._module(writes=True) as lattice:
            self._check(lattice, lib.tw_lattice_scatter(lattice, len(movers), pointer(movers, "tw_entity *"), bits))

    def random_empty(self, entity: Entity | None = None) -> int | None:
        """A cell that holds nobody, each as likely, or None. With an entity, it is drawn from that one's stream."""
        with self._module() as lattice:
            cell = int(lib.tw_lattice_random_empty(lattice, self._one_draw(entity)))
        return None if cell == NO_CELL else cell

    def count(self, table: Table | str | None = None, *, at: Where, radius: int = 0) -> Any:
        """How many are there."""
        places = self._places(at)
        counts = np.empty(len(places.cells), np.int64)
        with self._asking(table, places, radius) as asked:
            lib.tw_py_lattice_count(asked, pointer(counts, "int64_t *"))
        return places.result(counts)

    def count_equal(self, field: str, value: Any, *, at: Where, radius: int = 0) -> Any:
        """How many there have that value, which may differ by place."""
        places = self._places(at)
        counts = np.empty(len(places.cells), np.int64)
        with self._asking_about(field, places, radius) as (asked, column, ref):
            values = to_column(self._core, column, value, len(counts))
            arrays = pointer(values, "char *"), pointer(counts, "int64_t *")
            lib.tw_py_lattice_count_equal(asked, ref, column.type, *arrays)
        return places.result(counts)

    def pick(self, table: Table | str | None = None, *, at: Where, radius: int = 0) -> Any:
        """One of those there, each as likely; or None."""
        places = self._places(at)
        picked, bits = np.empty(len(places.cells), np.uint64), self._bits_at(at, places)
        with self._asking(table, places, radius) as asked:
            lib.tw_py_lattice_pick(asked, pointer(bits, "uint64_t *"), pointer(picked, "tw_entity *"))
            handles = Handles(self._core, picked)
        return handles[0] if places.single else handles

    def members(self, table: Table | str | None = None, *, at: Where, radius: int = 0) -> Any:
        """Those there, as Handles; for many places, Lists of them."""
        places = self._places(at)
        counts = np.empty(len(places.cells), np.int64)
        with self._asking(table, places, radius) as asked:
            lib.tw_py_lattice_count(asked, pointer(counts, "int64_t *"))
            offsets = offsets_for(counts)
            found = np.empty(offsets[-1], np.uint64)
            lib.tw_py_lattice_members(asked, pointer(offsets, "int64_t *"), pointer(found, "tw_entity *"))
            if places.single:
                return Handles(self._core, found)
            return from_lists(self._core, cell_lists("members", lib.TW_ENTITY), Packed(offsets, found))

    def neighbours(self, table: Table | str | None = None, *, at: Entity | Handles, radius: int = 1) -> Any:
        """The members around an entity, with the others in its own cell."""
        return self.members(table, at=at, radius=radius)

    def sum(self, field: str, *, at: Where, radius: int = 0) -> Any:
        """Of a field, over those there that have it."""
        places, totals, _ = self._reduce("sum", field, at, radius)
        return places.result(totals)

    def min(self, field: str, *, at: Where, radius: int = 0) -> Any:
        """With nobody there it is None; in an array, a gap to fill with np.where."""
        return self._extreme("min", field, at, radius)

    def max(self, field: str, *, at: Where, radius: int = 0) -> Any:
        """With nobody there it is None; in an array, a gap to fill with np.where."""
        return self._extreme("max", field, at, radius)

    def _extreme(self, verb: str, field: str, at: Where, radius: int) -> Any:
        places, values, counts = self._reduce(verb, field, at, radius)
        if counts.all():
            return places.result(values)
        why = f"{field} has no {verb} where nobody is; give those places a value with np.where(count > 0, ...)"
        return None if places.single else with_gaps(values, counts == 0, why)

    def _reduce(self, verb: str, field: str, at: Where, radius: int) -> tuple[Places, Array, Array]:
        places = self._places(at)
        with self._asking_about(field, places, radius) as (asked, column, ref):
            if not column.is_number:
                raise WrongTypeError(f"{field} holds no numbers, so it has no {verb}")
            values = np.empty(len(places.cells), np.float64 if column.dtype.kind == "f" else np.int64)
            counts, reduce = np.empty(len(values), np.int64), ffi.addressof(lib, f"tw_lattice_{verb}")
            arrays = pointer(values, "char *"), pointer(counts, "int64_t *")
            lib.tw_py_lattice_reduce(asked, reduce, ref, column.type, *arrays)
        if (counts < 0).any():
            raise InvalidError(f"the {verb} of {field} does not fit int64; use a float field")
        return places, values, counts

    @contextmanager
    def _asking(self, table: Table | str | None, places: Places, radius: int) -> Iterator[CData]:
        with self._module() as lattice:
            about = lib.tw_lattice_about(lattice)
            wanted = 0 if table is None else self._core.schema.table(name_of(table)).id
            if table is not None and all(about.tables[i].id != wanted for i in range(about.table_count)):
                raise InvalidError(f'"{name_of(table)}" is not among the `tables` of lattice "{self._name}"')
            yield self._asked(lattice, places, radius, wanted)

    @contextmanager
    def _asking_about(self, name: str, places: Places, radius: int) -> Iterator[tuple[CData, Column, CData]]:
        text(name)
        table, colon, rest = name.rpartition(":")
        core, column = self._core, self._core.schema.field(rest)
        if column.is_list or column.length > 1 or column.field is None:
            raise WrongTypeError(f"{name} is not a field of one value")
        reach = CallReach(core.call, table + colon) if core.call else Reach(core)
        with self._asking(table or None, places, radius) as asked, reach.using(column.component):
            yield asked, column, reach.ref(column.name)

    def _check(self, lattice: CData, status: int) -> None:
        if status:
            raise error_for(status, string(lib.tw_lattice_error(lattice)))


class WorldLattice(Part):
    def lattice(
        self,
        name: str,
        *,
        width: int | None = None,
        height: int = 1,
        depth: int | None = None,
        neighbourhood: str = "moore",
        wrap: Names = None,
        tables: Names = None,
        position: str | None = None,
        single: bool = False,
        components: Names = None,
        cell_table: str | None = None,
        regions: Sequence[int] | None = None,
        reach: int | None = None,
    ) -> Lattice:
        """Defines a lattice; or with only a name, finds one.

        The entities of `tables` stand on it, by the i32 fields of the component `position`. Each cell has `components`,
        in a table that by default has the lattice's name. `wrap` lists axes, such as "x y".

        `regions` splits the world into so many along each axis, and `reach` is then the longest step or radius.
        """
        core = self._core
        members: dict[str, Any] = {
            "neighbourhood": choice("neighbourhood", neighbourhood, NEIGHBOURHOODS),
            "wrap": names(wrap),
            "tables": names(tables),
            "position": position,
            "single": bool(single),
            "components": names(components),
            "cell_table": cell_table,
        }
        if regions is not None:
            if not np.ndim(regions):
                raise WrongTypeError("`regions` has their number on each axis, as in regions=(4, 2)")
            members["regions"] = per_axis("`regions`", np.dtype(np.int32), regions, least=1)
        if reach is not None:
            members["reach"] = whole_number("reach", reach, 1, lib.TW_MAX_CELLS)
        with core.between_ticks() as w:
            if width is not None or (height, depth) != (1, None) or any(members.values()):
                sizes = {"width": width, "height": height, **({} if depth is None else {"depth": depth})}
                for axis, size in sizes.items():
                    members[axis] = whole_number(axis, size, 1, lib.TW_MAX_CELLS)
                for system in core.systems.values() if regions is not None else ():
                    system.borrower.grants.clear()
                return Lattice(core, core.define(lib.tw_define_lattice, "tw_lattice_desc", name=name, **members))
            if found := lib.tw_find_lattice(w, text(name)):
                return Lattice(core, found)
            error = core.take_error()
        if isinstance(error, AccessError):
            raise NotFoundError(f'there is no lattice "{name}"; give a `width` to define it')
        raise error

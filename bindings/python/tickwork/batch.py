"""What a system can do besides using its columns."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from ._c import Array, CData, pointer, text, whole_number
from ._call import CallReach
from ._inputs import as_array, picked
from ._loans import array_at
from ._native import ffi, lib
from ._schema import Column, TableSchema
from ._values import (
    NO_DEFAULT,
    Values,
    fill_misses,
    flatten,
    from_lists,
    shape_of,
    to_assignable,
    to_column,
    to_columns,
    to_lists,
    to_mask,
    to_numbers,
)
from .entity import Entity
from .errors import InvalidError
from .handles import Entities, Handles, bits_of, one_entity
from .randomness import BatchRandomness
from .refs import Ref, ref_to
from .regions import BatchRegions, Unknown
from .space import BatchSpace
from .table import Table, name_of
from .trees import BatchTrees


def _any_negative(column: Column, values: Any) -> bool:
    array = as_array(column.label, values)
    return bool(array.dtype.kind == "i" and array.size and array.min() < 0)


class Batch(BatchRandomness, BatchRegions, BatchSpace, BatchTrees):
    """The argument of a system. `c.pos.x` is a whole column, lent until the system returns."""

    def _field(self, name: str) -> Column:
        text(name)
        return self._core.schema.field(name.rpartition(":")[2])

    def stop(self) -> None:
        """Ends the run once this tick is whole; `w.stopped` then says so."""
        lib.tw_stop(self._open())
        self._check()

    def rows(self, table: Table | str) -> int:
        """That table's number of rows."""
        count = lib.tw_batch_rows(self._open(), text(name_of(table)))
        self._check()
        return int(count)

    def entities(self, table: Table | str | None = None) -> Handles:
        """The entity of each row, here or in another table. This array may be kept."""
        batch = self._open()
        count = self._count if table is None else lib.tw_lookup_count(batch, text(name_of(table)))
        found = lib.tw_entities(batch) if table is None else lib.tw_lookup_entities(batch, text(name_of(table)))
        self._check()
        return self._copy_handles(found, count)

    def _copy_handles(self, found: CData, count: int) -> Handles:
        bits = np.empty(count, np.uint64)
        ffi.memmove(bits, found, bits.nbytes)
        return Handles(self._core, bits)

    def rows_of(self, table: Table | str, entities: Entities) -> Array:
        """Where each is in that table's columns; -1 if it is not there."""
        bits = bits_of(self._core, entities)
        rows = np.empty(len(bits), np.int32)
        name = text(name_of(table))
        lib.tw_py_rows_of(self._open(), name, len(bits), pointer(bits, "tw_entity *"), pointer(rows, "tw_row *"))
        self._check()
        return rows

    def gather(self, name: str, entities: Entities, default: Any = NO_DEFAULT) -> Any:
        """A field in `looks_up`, of each entity. Without a default, one that is dead or lacks it raises."""
        column, named = self._field(name), self._declared(name, lib.TW_LOOKS_UP)
        if column.is_list:
            return self.ref(name).get_many(entities, default)
        bits = bits_of(self._core, entities)
        raw, found = np.empty(column.shape(len(bits)), column.dtype), np.empty(len(bits), bool)
        self._flush()
        width = column.dtype.itemsize * column.length
        handles = pointer(bits, "tw_entity *")
        lib.tw_py_gather(
            self._batch, named[0], column.type, width, len(bits), handles, pointer(raw), pointer(found, "bool *")
        )
        self._check()
        return raw if column.field is None else fill_misses(self._core, column, bits, raw, found, default)

    def ref(self, name: str) -> Ref:
        """To a field, a component or a tag, for this call, and as far as the system's declarations allow."""
        text(name)
        self._open()
        table, colon, rest = name.rpartition(":")
        return ref_to(CallReach(self, table + colon), rest)

    def _new_rows(self, name: str, access: int, count: int, values: Values | None) -> CData:
        named = self._declared(name, access)
        columns = to_columns(self._core, self._target(name), values, count)
        rows = lib.tw_batch_new_rows(self._batch, named[0], access, count)
        for column, array in columns.items():
            if column.is_list:
                lib.tw_batch_set_lists(rows, text(column.name), array.lists)
                continue
            cells = lib.tw_py_new_column(rows, text(column.name), column.type)
            self._check()
            array_at(cells, column, rows.count)[...] = array[: rows.count]
        self._check()
        return rows

    def _target(self, name: str) -> TableSchema:
        return self._core.schema.target(name)

    def _pick(self, name: str, mask: Any, values: Values | None) -> tuple[int, Values]:
        """Of values for each of this call's rows, those in the mask."""
        rows = np.flatnonzero(to_mask("the mask", mask, self._count))
        chosen: dict[str, Any] = {}
        for column, value in flatten(self._target(name), values):
            if column.is_list:
                packed = to_lists(self._core, column, value, self._count, rows).take(rows)
                chosen[column.name] = from_lists(self._core, column, packed)
            elif shape_of(value) == column.shape(self._count):
                chosen[column.name] = picked(value, rows)
            else:
                to_assignable(self._core, column, value, self._count)
                chosen[column.name] = value
        return len(rows), chosen

    def spawn_many(self, table: Table | str, count: int, values: Values | None = None) -> Handles:
        """In a table or from a template. The rows appear at the commit. A full table that refuses gives fewer."""
        count = whole_number("count", count, high=lib.TW_MAX_ROWS)
        rows = self._new_rows(name_of(table), lib.TW_SPAWNS, count, values)
        handles = lib.tw_entities(rows)
        self._check()
        return self._copy_handles(handles, rows.count)

    def spawn(self, table: Table | str, values: Values | None = None) -> Entity | None:
        """None if a full table refuses."""
        return next(iter(self.spawn_many(table, 1, values)), None)

    def spawn_where(self, table: Table | str, mask: Any, values: Values | None = None) -> Handles:
        """One for each of this call's rows in the mask. An array in `values` is as long as the mask."""
        return self.spawn_many(table, *self._pick(name_of(table), mask, values))

    def emit_many(self, table: Table | str, count: int, values: Values | None = None) -> None:
        """To a log or a scratch table. Later systems of this tick see the rows."""
        self._new_rows(name_of(table), lib.TW_EMITS, whole_number("count", count, high=lib.TW_MAX_ROWS), values)

    def emit(self, table: Table | str, values: Values | None = None) -> None:
        self.emit_many(table, 1, values)

    def emit_where(self, table: Table | str, mask: Any, values: Values | None = None) -> None:
        self.emit_many(table, *self._pick(name_of(table), mask, values))

    def destroy(self, entity: Entity) -> bool:
        """It dies at the commit. Gives whether this call was the kill; across a border, using that answer raises."""
        batch, handle = self._open(), (int(one_entity(self._core, entity)[0]),)
        if self._is_across_border(handle):
            self.destroy_many(entity)
            return cast("bool", Unknown())
        killed = lib.tw_batch_destroy(batch, handle)
        self._check()
        return bool(killed)

    def destroy_where(self, mask: Any) -> None:
        """This call's rows in the mask die at the commit."""
        label = f'the mask of "{self._own_table("it has no rows to destroy").name}"'
        flags = to_mask(label, mask, self._count)
        lib.tw_batch_destroy_where(self._batch, pointer(flags, "bool *"))
        self._check()

    def destroy_many(self, entities: Entities) -> None:
        """They die at the commit. Twice is once, and None or a dead one is ignored."""
        bits = bits_of(self._core, entities)
        lib.tw_batch_destroy_many(self._open(), len(bits), pointer(bits, "tw_entity *"))
        self._check()

    def move(self, entity: Entity, table: Table | str) -> None:
        """At the commit. `moves` lists the table that it is in, and this one."""
        one_entity(self._core, entity)
        self.move_many(entity, table)

    def move_many(self, entities: Entities, table: Table | str) -> None:
        """An entity's first move counts. None, or one that is dead by the commit, is ignored."""
        bits = bits_of(self._core, entities)
        lib.tw_batch_move_many(self._open(), len(bits), pointer(bits, "tw_entity *"), text(name_of(table)))
        self._check()

    def clone(self, entity: Entity, *, subtree: str | None = None) -> Entity | None:
        """A copy of it as it is now, which appears at the commit. `clones` lists its table. None if that is full.

        With the name of a tree in `writes`, its descendants there are cloned too, under a new root.
        """
        batch, handle = self._open(), (int(one_entity(self._core, entity)[0]),)
        self._flush()
        if subtree is not None:
            return self._clone_subtree(subtree, handle)
        rows = lib.tw_batch_clone(batch, handle)
        handles = lib.tw_entities(rows)
        self._check()
        return Entity(self._core, handles[0].bits) if rows.count else None

    def add_many(self, name: str, entities: Entities, values: Any) -> None:
        """To a field in `adds`, when this system ends. An entity may come many times."""
        bits = bits_of(self._core, entities)
        self._add(name, len(bits), pointer(bits, "tw_entity *"), values)

    def add(self, name: str, entity: Any, value: Any = NO_DEFAULT, /) -> None:
        """To one entity's field in `adds`. For a resource it is `add(name, value)`, and adds each item of an array."""
        if value is not NO_DEFAULT:
            bits = one_entity(self._core, entity)
            self._add(name, 1, pointer(bits, "tw_entity *"), value)
            return
        column, value = self._field(name), entity
        if not self._core.schema.is_resource(column.component):
            raise InvalidError(f"{name} is no resource; give an entity before the value, or use add_many")
        self._add(name, len(value) if np.ndim(value) > (column.length > 1) else 1, ffi.NULL, value)

    def _add(self, name: str, count: int, entities: CData, values: Any) -> None:
        column, named = self._field(name), self._declared(name, lib.TW_ADDS)
        if column.dtype.kind == "u" and column.is_number and _any_negative(column, values):
            column = replace(column, type=lib.TW_I64, dtype=np.dtype(np.int64))  # only the total must be unsigned
        parts = to_column(self._core, column, values, count)
        lib.tw_batch_add(self._batch, named[0], column.type, count, entities, pointer(parts))
        self._check()

    def attach(self, component: str, entities: Entities) -> None:
        """With its defaults, when this system ends. `adds` lists "has(component)".

        With "replace(component)" there instead, an entity that has it starts again. A ref attaches with values.
        """
        self._set_presence(component, entities, True)

    def detach(self, component: str, entities: Entities) -> None:
        self._set_presence(component, entities, False)

    def _set_presence(self, component: str, entities: Entities, present: bool) -> None:
        bits = bits_of(self._core, entities)
        lib.tw_py_set_presence(self._open(), text(component), len(bits), pointer(bits, "tw_entity *"), present)
        self._check()

    def claim_rows(self, component: str, rows: Any, keys: Any) -> None:
        """Each of this call's entities claims that row, or none for -1. The lowest key wins."""
        self._declared(component, lib.TW_CLAIMS)
        targets = to_numbers(f"the rows of {component}", np.int32, rows, self._count)
        ranks = to_numbers(f"the keys of {component}", np.float32, keys, self._count)
        lib.tw_claim_rows(self._batch, text(component), pointer(targets, "tw_row *"), pointer(ranks, "float *"))
        self._check()

    def claim_many(self, component: str, targets: Entities, claimants: Entities, keys: Any) -> None:
        """Each claimant claims its target. The lowest key wins, and a tie is settled as in C."""
        named = self._declared(component, lib.TW_CLAIMS)
        wanted = bits_of(self._core, targets)
        wanting = to_numbers(f"the claimants of {component}", np.uint64, bits_of(self._core, claimants), len(wanted))
        ranks = to_numbers(f"the keys of {component}", np.float32, keys, len(wanted))
        pairs = pointer(wanted, "tw_entity *"), pointer(wanting, "tw_entity *")
        lib.tw_py_claim_many(self._batch, named[0], len(wanted), *pairs, pointer(ranks, "float *"))
        self._check()

"""Adding, removing, moving and reading entities between ticks. A call that raises has changed nothing."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np

from ._c import Array, CData, pointer, text, whole_number
from ._core import Part
from ._frames import from_numbers
from ._native import ffi, lib
from ._reach import Reach
from ._schema import Column
from ._sources import Choice, ColumnNames, batches_of
from ._systems import check_callbacks
from ._values import NO_DEFAULT, Values, structs_of, to_columns, to_mask
from .entity import Entity
from .errors import InvalidError, WrongTypeError
from .handles import Entities, Handles, bits_of, one_entity
from .refs import Ref, ref_to
from .table import Table, column_pointers, name_of, table_for


class Rows(Part):
    def spawn_many(self, table: Table | str, count: int, values: Values | None = None) -> Handles:
        """In a table or from a template. Each value is an array of `count`, or one for all."""
        core, name = self._core, name_of(table)
        count = whole_number("count", count, high=lib.TW_MAX_ROWS)
        with core.between_ticks() as w:
            template = core.schema.template(name)
            schema = core.schema.target(name)
            if schema.policy != lib.TW_RECYCLE:
                raise InvalidError(f'"{name}" holds no entities; add its rows with emit or emit_many')
            columns = to_columns(core, schema, values, count)
            bits = np.empty(count, np.uint64)
            out = pointer(bits, "tw_entity *")
            if template:
                self._spawn_from(w, name, count, columns, out)
            else:
                core.check(lib.tw_add_rows(w, schema.handle, count, column_pointers(schema, columns), out))
            return Handles(core, bits)

    def _spawn_from(self, w: CData, template: str, count: int, columns: dict[Column, Any], out: CData) -> None:
        fields = {column: values for column, values in columns.items() if column.field}
        for column, values in columns.items():
            implied = any(field.component == column.component for field in fields)
            if not column.field and not (values.all() and (implied or column.name == column.component)):
                raise InvalidError(f"{column.label}: with a template, give a field of it, or True for a tag")
        structs = structs_of({column: values for column, values in fields.items() if not column.is_list}, count)
        listed = " ".join(column.name for column in columns if not column.name.startswith("has("))
        layout = self._core.schema.layout(listed) if listed else (0,)
        given = pointer(structs.view("u1")) if listed else ffi.NULL
        self._core.check(lib.tw_spawn_from(w, lib.tw_find_template(w, text(template)), count, layout, given, out))
        for column in fields:  # a struct has no member for a list
            if column.is_list:
                ref, size = self._core.schema.ref(column.name), column.dtype.itemsize
                if lib.tw_py_assign_lists(ref, count, out, fields[column].lists, size):
                    error = self._core.take_error()
                    lib.tw_destroy_many(w, count, out)
                    raise error

    def spawn_frame(
        self,
        table: Table | str | Mapping[Any, Any],
        frame: Any = None,
        *,
        columns: ColumnNames = None,
        ignore: ColumnNames = None,
        rename: Mapping[str, str] | None = None,
        existing: bool = False,
    ) -> Handles:
        """Adds the rows of a frame of pandas, Polars, DuckDB or anything with `__arrow_c_stream__`: all, or none.

        Names and missing values are read as in a CSV. `columns` picks some of the frame's, `ignore` leaves some out,
        and `rename` goes from the frame's names to the table's. References follow the frame's `handle` column; with
        `existing`, others are of this world's entities. Frames that refer to each other are given together, as a dict
        by table. The result has the new entities, in the order of their rows.
        """
        if isinstance(table, Mapping) == (frame is not None):
            raise WrongTypeError("spawn_frame takes a table and a frame, or one dict of frames by table")
        pairs = list(table.items()) if isinstance(table, Mapping) else [(table, frame)]
        core, choice = self._core, Choice(columns, ignore, rename, existing=existing)
        with ExitStack() as stack:
            members = []
            for each, source in pairs:  # before the lock, since a query may read this world from another thread
                name = ffi.new("char[]", text(name_of(each)))
                batches = stack.enter_context(batches_of(source, choice, core.identity))
                named = name if len(pairs) > 1 else ffi.NULL
                members.append({"table": name, "frame": batches, "source": named, **choice.members()})
            w = stack.enter_context(core.between_ticks())
            schemas = [core.schema.table(name_of(each)) for each, _ in pairs]
            before = {each.handle: lib.tw_rows(w, each.handle) for each in schemas if each.policy == lib.TW_RECYCLE}
            check_callbacks(core, lib.tw_read_csv(w, len(members), ffi.new("tw_csv[]", members)))
            added = [(handle, first, lib.tw_rows(w, handle) - first) for handle, first in before.items()]
            bits, done = np.empty(sum(count for _, _, count in added), np.uint64), 0
            for handle, first, count in added:
                core.check(lib.tw_copy_entities(w, handle, first, count, pointer(bits[done:], "tw_entity *")))
                done += count
            return Handles(core, bits)

    def spawn(self, table: Table | str, values: Values | None = None) -> Entity:
        return Entity(self._core, int(self.spawn_many(table, 1, values)._bits[0]))

    def emit_many(self, table: Table | str, count: int, values: Values | None = None) -> None:
        """Adds rows to a log, to a scratch table, or before the first tick to a constant table."""
        count = whole_number("count", count, high=lib.TW_MAX_ROWS)
        with self._core.between_ticks() as w:
            schema = self._core.schema.table(name_of(table))
            if schema.policy == lib.TW_RECYCLE:
                raise InvalidError(f'"{schema.name}" holds entities; add them with spawn or spawn_many')
            columns = to_columns(self._core, schema, values, count)
            self._core.check(lib.tw_add_rows(w, schema.handle, count, column_pointers(schema, columns), ffi.NULL))

    def emit(self, table: Table | str, values: Values | None = None) -> None:
        self.emit_many(table, 1, values)

    def alive(self, entity: Entity) -> bool:
        with self._core:
            return bool(Handles(self._core, one_entity(self._core, entity)).alive()[0])

    def destroy(self, entity: Entity) -> bool:
        """Whether it was alive."""
        with self._core.between_ticks():
            alive = self.alive(entity)
            if alive:
                entity.destroy()
            return alive

    def destroy_many(self, entities: Entities) -> None:
        """All of them, or none if one is dead already."""
        with self._core.between_ticks() as w:
            bits = bits_of(self._core, entities)
            self._core.check(lib.tw_destroy_many(w, len(bits), pointer(bits, "tw_entity *")))

    def destroy_where(self, table: Table | str, mask: Any) -> None:
        with self._core.between_ticks():
            entities = self._table_of(table).entities()
            self.destroy_many(entities[to_mask(f'the mask of "{name_of(table)}"', mask, len(entities))])

    def move(self, entity: Entity, table: Table | str) -> None:
        """To another table. It keeps its handle, and the components that both tables list."""
        with self._core.between_ticks():
            self.move_many(Handles(self._core, self._living(entity)), table)

    def move_many(self, entities: Entities, table: Table | str) -> None:
        """All of them, or none."""
        with self._core.between_ticks() as w:
            bits, schema = bits_of(self._core, entities), self._core.schema.table(name_of(table))
            self._core.check(lib.tw_move_many(w, len(bits), pointer(bits, "tw_entity *"), schema.handle))

    def clone(self, entity: Entity, *, subtree: str | None = None) -> Entity:
        """A copy in the same table. With the name of a tree, its descendants there are cloned too, under a new root."""
        with self._core.between_ticks() as w:
            handle, out = (int(self._living(entity)[0]),), ffi.new("tw_entity *")
            self._core.check(
                lib.tw_clone(w, handle, out) if subtree is None else lib.tw_clone_subtree(w, text(subtree), handle, out)
            )
            return Entity(self._core, out.bits)

    def _living(self, entity: Entity) -> Array:
        bits = one_entity(self._core, entity)
        entity._handle()
        return bits

    def ref(self, name: str) -> Ref:
        """To a field, a component or a tag, for use between ticks."""
        with self._core.between_ticks():
            return ref_to(Reach(self._core), name)

    def _table_of(self, table: Table | str) -> Table:
        with self._core.between_ticks():
            return table_for(self._core, self._core.schema.table(name_of(table)))

    def rows(self, table: Table | str) -> int:
        """Of a log, every row ever appended, where `len` counts those that memory holds."""
        with self._core.between_ticks() as w:
            return int(lib.tw_rows(w, self._core.schema.table(name_of(table)).handle))

    def clear(self, table: Table | str) -> None:
        self._table_of(table).clear()

    def sort(self, table: Table | str) -> None:
        """Now, by its `sort_by`."""
        self._table_of(table).sort()

    def handles(self, bits: Any) -> Any:
        """Entities from their numbers, where a null is None. The caller vouches that they are of this run.

        A column gives Handles, and a column of lists gives Handles for each row.
        """
        with self._core:
            return from_numbers(self._core, "the bits of entities", bits)

    def gather(self, name: str, entities: Entities, default: Any = NO_DEFAULT) -> Any:
        """A field of each entity. Without a default, one that is dead or lacks it raises."""
        with self._core.between_ticks():
            column = self._core.schema.field(name)
            ref = self.ref(name)
            return ref.get_many(entities, default) if column.field else ref.has_many(entities)

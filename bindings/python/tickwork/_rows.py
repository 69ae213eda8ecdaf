"""Adding, removing and reading entities between ticks. A call that raises has changed nothing."""

from typing import Any

import numpy as np

from ._c import Array, CData, pointer, text, whole_number
from ._core import Part
from ._native import ffi, lib
from ._schema import Column
from ._values import Values, to_columns, to_mask, to_numbers
from .batch import NO_DEFAULT, fill_misses, one_entity
from .entity import Entity
from .errors import InvalidError
from .handles import Entities, Handles, bits_of
from .table import Table, column_pointers, name_of, table_for


class Rows(Part):
    def spawn_many(self, table: Table | str, count: int, values: Values | None = None) -> Handles:
        """In a table or from a template. Each value is an array of `count`, or one for all."""
        core, name = self._core, name_of(table)
        count = whole_number("count", count, high=lib.TW_MAX_ROWS)
        with core.between_ticks() as w:
            template = core.schema.template(name)
            schema = template or core.schema.table(name)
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

    def _spawn_from(self, w: CData, template: str, count: int, columns: dict[Column, Array], out: CData) -> None:
        fields = {column: values for column, values in columns.items() if column.field}
        for column, values in columns.items():
            implied = any(field.component == column.component for field in fields)
            if not column.field and not (values.all() and (implied or column.name == column.component)):
                raise InvalidError(f"{column.label}: with a template, give a field of it, or True for a tag")
        members = [(column.name, column.dtype, column.shape(1)[1:]) for column in fields]
        structs: Array = np.empty(count, np.dtype(members or "u1", align=True))
        for column, values in fields.items():
            structs[column.name] = values
        listed = " ".join(column.name for column in columns if not column.name.startswith("has("))
        layout = self._core.schema.layout(listed) if listed else (0,)
        given = pointer(structs.view("u1")) if listed else ffi.NULL
        self._core.check(lib.tw_spawn_from(w, lib.tw_find_template(w, text(template)), count, layout, given, out))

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

    def handles(self, bits: Any) -> Handles:
        """Entities from their numbers, as in a data frame. The caller vouches that they are of this run."""
        return Handles(self._core, to_numbers("the bits of entities", np.uint64, bits, np.size(bits)).copy())

    def gather(self, name: str, entities: Entities, default: Any = NO_DEFAULT) -> Any:
        """A field of each entity. Without a default, one that is dead or lacks it raises."""
        core = self._core
        with core.between_ticks() as w:
            column, bits = core.schema.field(name), bits_of(core, entities)
            handles, found = pointer(bits, "tw_entity *"), np.empty(len(bits), bool)
            if column.field is None:
                lib.tw_py_has(w, core.schema.layout(column.component), len(bits), handles, pointer(found, "bool *"))
                return found
            raw = np.zeros(column.shape(len(bits)), column.dtype)
            layout = core.schema.layout(name)
            core.check(lib.tw_get_many(w, len(bits), handles, layout, pointer(raw), pointer(found, "bool *")))
            return fill_misses(self, column, bits, raw, found, default)

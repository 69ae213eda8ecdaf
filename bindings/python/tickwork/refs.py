"""Refs: a field or a component of any entity. The same serve between ticks and inside a system."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ._c import Array, CData, hint, pointer, text
from ._copies import copied
from ._native import ffi, lib
from ._reach import Reach
from ._schema import Column
from ._values import NO_DEFAULT, fill_misses, first_of, from_column, from_lists, structs_of, to_cells
from .errors import InvalidError, NotFoundError, WrongTypeError
from .handles import Entities, bits_of, one_entity, refuse_miss
from .lists import Packed, offsets_for
from .live_list import List, assigning

if TYPE_CHECKING:
    from .entity import Entity


class Ref:
    """A field, a component or a tag. The value of a component is a dict by field, and that of a tag is its presence."""

    __slots__ = ("_component", "_field", "_reach")

    def __init__(self, reach: Reach, component: str, field: Column | None = None) -> None:
        self._reach, self._component, self._field = reach, component, field

    def _columns(self) -> dict[str, Column]:
        return self._reach.core.schema.components()[self._component]

    def _presence(self) -> CData:
        return self._reach.ref(f"has({self._component})" if self._columns() else self._component)

    def _read(self, column: Column, bits: Array, found: Array | None = None) -> Array:
        raw = np.zeros(column.shape(len(bits)), column.dtype)
        marks = ffi.NULL if found is None else pointer(found, "bool *")
        ref, size = self._reach.ref(column.name), column.length * column.dtype.itemsize
        status = lib.tw_ref_read(ref, len(bits), pointer(bits, "tw_entity *"), pointer(raw), size, marks)
        self._reach.check(status, self._component)
        return raw

    def _get(self, column: Column, entity: "Entity", bits: Array) -> Any:
        if column.is_list:
            live = List(self._reach, column, entity)
            len(live)  # refuses an entity that has no such list
            return live
        raw = self._read(column, bits)
        if column.is_number and raw.ndim == 1:
            return raw.item()
        return copied(column, first_of(from_column(self._reach.core, column, raw)))

    def get(self, entity: "Entity") -> Any:
        """It raises if the entity is dead, or lacks the component. A list is live."""
        with self._reach.using(self._component):
            bits = one_entity(self._reach.core, entity)
            if self._field:
                return self._get(self._field, entity, bits)
            return {field: self._get(each, entity, bits) for field, each in self._columns().items()} or self.has(entity)

    def _get_lists(self, column: Column, bits: Array, default: Any) -> Any:
        reach, ref, handles = self._reach, self._reach.ref(column.name), pointer(bits, "tw_entity *")
        lengths = np.empty(len(bits), np.int64)
        lib.tw_py_list_lengths(ref, len(bits), handles, pointer(lengths, "int64_t *"))
        reach.check(lib.TW_OK, self._component)
        offsets, found = offsets_for(np.maximum(lengths, 0)), lengths >= 0
        packed = Packed(offsets, np.empty(offsets[-1], column.dtype))
        places = packed.lists.offsets, pointer(packed.elements), column.dtype.itemsize
        reach.check(lib.tw_py_read_lists(ref, len(bits), handles, *places), self._component)
        if default is NO_DEFAULT:
            refuse_miss(reach.core, column.label, bits, found)
        else:
            other = to_cells(reach.core, column, default, len(bits))
            both = np.append(offsets, offsets[-1] + other.offsets[1:]), np.append(packed.elements, other.elements)
            packed = Packed(*both).take(np.arange(len(bits)) + len(bits) * ~found)
        return from_lists(reach.core, column, packed)

    def _get_many(self, column: Column, bits: Array, default: Any) -> Any:
        if column.is_list:
            return self._get_lists(column, bits, default)
        found = np.empty(len(bits), bool)
        return fill_misses(self._reach.core, column, bits, self._read(column, bits, found), found, default)

    def get_many(self, entities: Entities, default: Any = NO_DEFAULT) -> Any:
        """A copy. Without a default, an entity that is dead or lacks the component raises."""
        with self._reach.using(self._component):
            bits = bits_of(self._reach.core, entities)
            if self._field:
                return self._get_many(self._field, bits, default)
            defaults = default if isinstance(default, Mapping) else dict.fromkeys(self._columns(), default)
            columns = self._columns().items()
            values = {field: self._get_many(each, bits, defaults.get(field, NO_DEFAULT)) for field, each in columns}
            return values or self._has(bits)

    def _has(self, bits: Array) -> Array:
        found = np.empty(len(bits), bool)
        ref = self._reach.ref(self._field.name if self._field else self._component)
        status = lib.tw_ref_has_many(ref, len(bits), pointer(bits, "tw_entity *"), pointer(found, "bool *"))
        self._reach.check(status, self._component)
        return found

    def has(self, entity: "Entity") -> bool:
        """Whether it lives and has the component."""
        with self._reach.using(self._component):
            return bool(self._has(one_entity(self._reach.core, entity))[0])

    def has_many(self, entities: Entities) -> Array:
        with self._reach.using(self._component):
            return self._has(bits_of(self._reach.core, entities))

    def _by_column(self, value: Any) -> dict[Column, Any]:
        if self._field:
            return {self._field: value}
        columns = self._columns()
        if not isinstance(value, Mapping):
            wanted = f'give {{"{next(iter(columns))}": ...}}' if columns else "attach or detach it"
            raise WrongTypeError(f"{self._component} is a {'component' if columns else 'tag'}; {wanted}")
        for field in value.keys() - columns.keys():
            raise NotFoundError(f'{self._component} has no field "{field}"{hint(field, columns)}')
        return {column: value[field] for field, column in columns.items() if field in value}

    def _write(self, bits: Array, value: Any, *, attach: bool) -> None:
        reach, count, handles = self._reach, len(bits), pointer(bits, "tw_entity *")
        with reach.using(self._component, to_write=True):
            given = {} if attach and value is NO_DEFAULT else self._by_column(value)
            cells = {column: to_cells(reach.core, column, each, count) for column, each in given.items()}
            fields = {column: each for column, each in cells.items() if not column.is_list}
            if fields:
                ref, structs = reach.ref(" ".join(column.name for column in fields)), structs_of(fields, count)
                status = lib.tw_ref_write(ref, count, handles, pointer(structs.view("u1")), structs.itemsize, attach)
                reach.check(status, self._component)
            elif attach:
                reach.check(lib.tw_ref_write(self._presence(), count, handles, ffi.NULL, 0, True), self._component)
            else:
                refuse_miss(reach.core, self._component, bits, self._has(bits), "pick those that have it")
            for column in cells:
                if column.is_list:
                    ref, lists = reach.ref(column.name), cells[column].lists
                    with assigning(reach, column, bits):
                        status = lib.tw_py_assign_lists(ref, count, handles, lists, column.dtype.itemsize)
                        reach.check(status, self._component)

    def set(self, entity: "Entity", value: Any) -> None:
        """Of a component, the fields that are given."""
        self._write(one_entity(self._reach.core, entity), value, attach=False)

    def set_many(self, entities: Entities, values: Any) -> None:
        """One value for each, or one for all. If one entity is refused, none is changed."""
        self._write(bits_of(self._reach.core, entities), values, attach=False)

    def attach(self, entity: "Entity", value: Any = NO_DEFAULT) -> None:
        """A component that it lacked starts from its defaults."""
        self._write(one_entity(self._reach.core, entity), value, attach=True)

    def attach_many(self, entities: Entities, values: Any = NO_DEFAULT) -> None:
        self._write(bits_of(self._reach.core, entities), values, attach=True)

    def detach(self, entity: "Entity") -> None:
        one_entity(self._reach.core, entity)
        self.detach_many(entity)

    def detach_many(self, entities: Entities) -> None:
        with self._reach.using(self._component, to_write=True):
            bits = bits_of(self._reach.core, entities)
            status = lib.tw_ref_detach_many(self._presence(), len(bits), pointer(bits, "tw_entity *"))
            self._reach.check(status, self._component)

    def __repr__(self) -> str:
        return f"<Ref {self._field.name if self._field else self._component}>"

    def __reduce__(self) -> NoReturn:
        raise WrongTypeError("a ref belongs to one world and cannot be pickled; send its name")


def ref_to(reach: Reach, name: str) -> Ref:
    text(name)
    schema = reach.core.schema
    column = None if name in schema.components() else schema.field(name)
    component = column.component if column else name
    if schema.is_resource(component):
        raise InvalidError(f"{component} is a resource, which no entity has; use its fields, as in {component}.<field>")
    return Ref(reach, component, column if column and column.field else None)

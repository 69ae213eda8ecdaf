"""What a world's names stand for, read through reflection."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._c import CData, descriptor, hint, string, text
from ._native import ffi, lib
from .errors import NotFoundError

if TYPE_CHECKING:
    from ._core import Core

POLICIES = {
    "recycle": lib.TW_RECYCLE,
    "append": lib.TW_APPEND,
    "scratch": lib.TW_SCRATCH,
    "constant": lib.TW_CONSTANT,
    "resource": lib.TW_RESOURCE,
}


def dtype_of(value_type: int) -> np.dtype[Any]:
    """As the column stores it: entities and symbols are 64 bits."""
    name = string(lib.tw_type_name(value_type))
    kinds = {"bool": "b", "entity": "u", "symbol": "u"}
    return np.dtype(f"{kinds.get(name, name[0])}{lib.tw_type_size(value_type)}")


@dataclass(frozen=True)
class Column:
    name: str  # as a system spells it
    label: str  # for messages: with its table
    index: int  # in its table, or -1 where no table is meant
    component: str
    field: str | None  # None for the presence of a component
    type: int
    length: int
    optional: bool
    dtype: np.dtype[Any]
    names: tuple[str, ...] = ()  # of an enum
    is_list: bool = False  # the rest then describes an element

    def __hash__(self) -> int:
        return hash(self.label)

    @cached_property
    def codes(self) -> dict[str, np.uint8]:
        return {name: np.uint8(code) for code, name in enumerate(self.names)}

    @cached_property
    def is_number(self) -> bool:
        """Whether users see its values as they are stored."""
        return not self.names and self.type not in (lib.TW_ENTITY, lib.TW_SYMBOL)

    @cached_property
    def type_string(self) -> str:
        """NumPy formats it anew each time."""
        return str(self.dtype.str)

    def shape(self, rows: int) -> tuple[int, ...]:
        return (rows, self.length) if self.length > 1 else (rows,)


def presence_of(component: str, name: str, label: str) -> Column:
    return Column(name, label, -1, component, None, lib.TW_BOOL, 1, False, np.dtype(bool))


def names_of(info: CData) -> tuple[str, ...]:
    """From a tw_column_info or a tw_field_info."""
    return tuple(string(info.names[code]) for code in range(info.name_count))


def _column(
    name: str, label: str, index: int, component: str, field: str | None, optional: bool, info: CData
) -> Column:
    dtype = dtype_of(info.type)
    return Column(
        name, label, index, component, field, info.type, info.length, optional, dtype, names_of(info), info.list
    )


class TableSchema:
    def __init__(self, w: CData, info: CData) -> None:
        self.id: int = info.table.id
        self.handle = (self.id,)  # passes as a tw_table
        self.name = string(info.name)
        self.policy: int = info.policy
        self.columns = [self._read(index, lib.tw_column_at(w, self.handle, index)) for index in range(info.columns)]
        self.by_name = {column.name: column for column in self.columns}
        self.presences = {column.component: column for column in self.columns if column.field is None}

    def _read(self, index: int, info: CData) -> Column:
        name = string(info.name)
        label = name if self.policy == lib.TW_RESOURCE else f"{self.name}:{name}"
        component, field = string(info.component), string(info.field) or None
        return _column(name, label, index, component, field, info.optional, info)

    def column(self, name: str) -> Column:
        found = self.by_name.get(name) or self.presences.get(presence_named(name) or "")
        if found:
            return found
        fields = [column.name for column in self.columns if column.component == name]
        if fields:
            raise NotFoundError(f'{name} is a component of "{self.name}"; name a field, such as {fields[0]}')
        raise NotFoundError(f'"{self.name}" has no column {name}{hint(name, self.by_name)}')


def presence_named(name: str) -> str | None:
    """The component in "has(component)"."""
    return name[4:-1] if isinstance(name, str) and name.startswith("has(") and name.endswith(")") else None


# Worlds of one model share what was read of their tables and components. Each is under its fingerprint.
_KNOWN: dict[int, Any] = {}
_MOST_KNOWN = 4096


def _known(fingerprint: int, read: Callable[[CData, int], Any], w: CData, index: int) -> Any:
    found = _KNOWN.get(fingerprint)
    if found is None:
        if len(_KNOWN) >= _MOST_KNOWN:
            _KNOWN.clear()
        found = _KNOWN[fingerprint] = read(w, index)
    return found


def _read_table(w: CData, index: int) -> TableSchema:
    return TableSchema(w, lib.tw_table_at(w, index))


def _read_component(w: CData, index: int) -> tuple[str, dict[str, Column]]:
    info = lib.tw_component_at(w, index)
    name = string(info.name)
    fields = [_field(name, lib.tw_field_at(w, index, i)) for i in range(info.field_count)]
    return name, {str(column.field): column for column in fields}


class Schema:
    """Definitions are read once, and again when more are added or a table is extended."""

    def __init__(self, core: "Core") -> None:
        self._owner = weakref.ref(core)  # no cycle, so that a world ends as soon as it is dropped
        self._tables: dict[str | int, TableSchema] = {}
        self._fields: dict[str, dict[str, Column]] = {}
        self._templates: dict[str, TableSchema] = {}
        self._layouts: dict[str, tuple[int]] = {}
        self._refs: dict[str, CData] = {}
        self._current = False
        self._fingerprint = 0
        self.extensions = 0  # of the world, when its tables were read

    @property
    def _core(self) -> "Core":
        core = self._owner()
        assert core is not None
        return core

    def forget(self) -> None:
        self._current, self._fingerprint = False, 0

    def fingerprint(self) -> int:
        """Equal for worlds with the same tables, components, templates and modules, whatever their sizes and values."""
        if not self._fingerprint:
            with self._core.between_ticks() as w:
                self._fingerprint = lib.tw_py_fingerprint(w) or self._core.raise_error()
        return self._fingerprint

    def read(self) -> None:
        """Reflection is for between ticks, so `step` calls this first."""
        if self._current:
            return
        with self._core as w:
            if (extensions := lib.tw_extension_count(w)) != self.extensions:
                self._tables, self._templates, self.extensions = {}, {}, extensions
            while fingerprint := lib.tw_py_table_fingerprint(w, index := len(self._tables) // 2):
                table = _known(fingerprint, _read_table, w, index)
                self._tables[table.name] = self._tables[table.id] = table
            while fingerprint := lib.tw_py_component_fingerprint(w, index := len(self._fields)):
                name, fields = _known(fingerprint, _read_component, w, index)
                self._fields[name] = fields
            while info := lib.tw_template_at(w, len(self._templates)):
                self._templates[string(info.name)] = self._tables[info.table.id]
            self._current = True

    def tables(self) -> list[TableSchema]:
        self.read()
        return [table for key, table in self._tables.items() if isinstance(key, int)]

    def table(self, name: str | int) -> TableSchema:
        self.read()
        if name not in self._tables:
            raise NotFoundError(f'there is no table "{name}"{hint(name, (table.name for table in self.tables()))}')
        return self._tables[name]

    def target(self, name: str) -> TableSchema:
        """The table that spawning by that name fills."""
        if found := self.template(name) or self._tables.get(name):
            return found
        known = [*(table.name for table in self.tables()), *self._templates]
        raise NotFoundError(
            f'there is no table "{name}"{", nor such a template" if self._templates else ""}{hint(name, known)}'
        )

    def template(self, name: str) -> TableSchema | None:
        """The table of that template."""
        self.read()
        return self._templates.get(name)

    def components(self) -> dict[str, dict[str, Column]]:
        """The fields of each component and resource."""
        self.read()
        return self._fields

    def field(self, name: str) -> Column:
        """A field, a tag or "has(component)", of no table in particular."""
        text(name)
        component, dot, field = (presence_named(name) or name).partition(".")
        fields = self.components().get(component)
        if fields is None:
            raise NotFoundError(f'there is no component "{component}"{hint(component, self._fields)}')
        if not dot and (presence_named(name) or not fields):
            return presence_of(component, f"has({component})" if fields else component, name)
        if not dot:
            raise NotFoundError(f"{name} is a component; name a field, such as {name}.{next(iter(fields))}")
        if field not in fields:
            raise NotFoundError(f'{component} has no field "{field}"{hint(field, fields)}')
        return fields[field]

    def is_resource(self, name: str) -> bool:
        self.read()
        return name in self._tables and self._tables[name].policy == lib.TW_RESOURCE

    def lists(self, table: TableSchema, component: str) -> bool:
        with self._core as w:
            return bool(lib.tw_table_lists(w, table.handle, text(component)))

    def layout(self, fields: str) -> tuple[int]:
        """Passes as the tw_layout of a C struct with those fields."""
        if fields not in self._layouts:
            with self._core as w:
                found = lib.tw_find_layout(w, text(fields)).id
                if not found:
                    desc, _strings = descriptor("tw_layout_desc", fields=fields)
                    found = lib.tw_define_layout(w, desc).id or self._core.raise_error()
            self._layouts[fields] = (found,)
        return self._layouts[fields]

    def ref(self, fields: str) -> CData:
        """The tw_ref to those fields, for use between ticks."""
        if fields not in self._refs:
            with self._core as w:
                self._refs[fields] = lib.tw_ref_to_layout(w, self.layout(presence_named(fields) or fields))
        return self._refs[fields]


def _field(component: str, info: CData) -> Column:
    field = string(info.name)
    name = f"{component}.{field}"
    return _column(name, name, -1, component, field, False, info)


def c_name(name: str) -> tuple[CData, CData]:
    """A tw_name, and the text that must live as long as it does."""
    characters = ffi.new("char[]", text(name))
    return lib.tw_name_of(characters), characters

"""What a translation may know of a world: what `Schema.fingerprint` covers, and so no size, default or setting."""

from dataclasses import dataclass
from itertools import product

from .._c import CData, hint, string, text
from .._core import Core
from .._native import lib
from .._schema import Column, TableSchema
from ..errors import NotFoundError


@dataclass(frozen=True)
class Module:
    name: str
    kind: str
    tables: frozenset[int] = frozenset()  # whose entities it holds
    columns: tuple[str, ...] = ()  # that it is an index of: the axes of a position, or the field of groups
    own_table: int = 0  # of its cells or its edges
    single: bool = False
    sources: frozenset[tuple[int, str]] = frozenset()  # the table and name of each column that it is made from

    @property
    def table(self) -> int:
        (only,) = self.tables
        return only


def _module(w: CData, info: CData) -> Module:
    name, kind = string(info.name), string(info.kind)
    if kind == "lattice":
        about = lib.tw_lattice_about(lib.tw_find_lattice(w, info.name))
        tables = frozenset(about.tables[i].id for i in range(about.table_count))
        axes = tuple(f"{string(about.position)}.{axis}" for axis in "xyz"[: about.axes])
        return Module(name, kind, tables, axes, about.cell_table.id, about.single, frozenset(product(tables, axes)))
    if kind == "network":
        about = lib.tw_network_about(lib.tw_find_network(w, info.name))
        ends = frozenset(product([about.edges.id], ["edge.source", "edge.target"]))
        return Module(name, kind, frozenset([about.nodes.id]), own_table=about.edges.id, sources=ends)
    # A grid lists three axes first, of which the last may be empty.
    listed, tables = string(info.columns).split(" "), frozenset([info.derived_from.id])
    columns = tuple(filter(None, listed[: 3 if kind == "grid" else 1]))
    presences = [f"has({each.partition('.')[0]})" for each in listed]
    return Module(name, kind, tables, columns, sources=frozenset(product(tables, listed + presences)))


class Facts:
    """Made between ticks. It holds nothing of the world, so worlds of one fingerprint share it."""

    def __init__(self, core: Core) -> None:
        schema = core.schema
        self.tables = {table.id: table for table in schema.tables()}
        self.components = dict(schema.components())
        self.resources = {table.name: table for table in self.tables.values() if table.policy == lib.TW_RESOURCE}
        self.recycled = frozenset(table.id for table in self.tables.values() if table.policy == lib.TW_RECYCLE)
        self.listed = {
            table.id: {name for name in self.components if schema.lists(table, name)} for table in self.tables.values()
        }
        self._named = {table.name: table for table in self.tables.values()}
        self.templates: dict[str, TableSchema] = {}
        self.modules: dict[str, Module] = {}
        with core as w:
            while info := lib.tw_template_at(w, len(self.templates)):
                self.templates[string(info.name)] = self.tables[info.table.id]
            while info := lib.tw_module_at(w, len(self.modules)):
                self.modules[string(info.name)] = _module(w, info)
        self.is_split = any(module.kind == string(lib.TW_REGIONS_MODULE) for module in self.modules.values())

    def table(self, name: str) -> TableSchema:
        text(name)
        if name not in self._named:
            raise NotFoundError(f'there is no table "{name}"{hint(name, self._named) or "; define it before the rule"}')
        return self._named[name]

    def module(self, name: str, kind: str) -> Module:
        known = [each.name for each in self.modules.values() if each.kind == kind]
        if name not in known:
            raise NotFoundError(f'there is no {kind} "{name}"{hint(name, known)}')
        return self.modules[name]

    def fields(self, component: str) -> dict[str, Column]:
        if component not in self.components:
            raise NotFoundError(f'there is no component "{component}"{hint(component, self.components)}')
        return self.components[component]

    def field(self, name: str) -> Column:
        """Of no table in particular."""
        component, _, field = name.partition(".")
        fields = self.fields(component)
        if field not in fields:
            way = hint(field, fields) or f"; it has {', '.join(fields) or 'none'}"
            raise NotFoundError(f'{component} has no field "{field}"{way}')
        return fields[field]

    def lattices_of(self, table: int) -> list[Module]:
        return [module for module in self.modules.values() if module.kind == "lattice" and table in module.tables]

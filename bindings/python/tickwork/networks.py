"""Networks: entities joined by edges, which are the rows of a table."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Bits, pairs
from ._c import Array, CData, Names, names, pointer, string, text
from ._core import Core, Part
from ._graphs import edges_of_graph, edges_of_matrix, graph_of, matrix_of, rows_within
from ._inputs import as_array
from ._native import ffi, lib
from ._schema import TableSchema, dtype_of
from ._values import Values, to_columns
from .entity import Entity
from .errors import AccessError, InvalidError, NotFoundError, WrongTypeError, error_for
from .handles import Handles, bits_of
from .randomness import WorldRandomness
from .table import Table, column_pointers, name_of

Nodes: TypeAlias = Entity | Handles
Term: TypeAlias = str | ArrayLike | None
TYPES = {dtype_of(each): each for each in range(lib.TW_I8, lib.TW_BOOL + 1)}


class EdgeRows(NamedTuple):
    """For each row of the table of edges, the rows of its ends in the table of nodes."""

    source: Array
    target: Array


def _handles(bits: Bits) -> CData:
    return pointer(bits, "tw_entity *")


def _numbers(label: str, value: ArrayLike, table: str, rows: int) -> Array:
    array = as_array(label, value)
    if array.dtype not in TYPES:
        raise WrongTypeError(f"{label} must be numbers or bools, not {array.dtype}")
    if array.shape != (rows,):
        raise InvalidError(f'{label} must have the shape ({rows},), for the rows of "{table}", not {array.shape}')
    return np.require(array, requirements=["C", "A"])


class Network:
    """A network. It serves between ticks, and in the systems that name it in `reads` or `writes`.

    Given an Entity, a call returns one value, and given Handles an array. Without either, it takes every row of the
    table of nodes.
    """

    __slots__ = ("_core", "_for_host", "_reversed", "name")

    def __init__(self, core: Core, name: str, for_host: CData, *, reverse: bool = False) -> None:
        self._core, self.name, self._for_host, self._reversed = core, name, for_host, reverse

    def __repr__(self) -> str:
        return f'<Network "{self.name}">'

    @property
    def directed(self) -> bool:
        with self._core:
            return bool(lib.tw_network_about(self._for_host).directed)

    def reversed(self) -> "Network":
        """The same network with every edge turned round, to look at."""
        return Network(self._core, self.name, self._for_host, reverse=not self._reversed)

    def link(self, source: Nodes, target: Nodes, values: Values | None = None) -> Any:
        """Adds edges, all or none, and returns them. Each of `values` is an array, or one for all."""
        with self._module(writes=True) as network:
            a, b = pairs(self._core, source, target)
            schema, edges = self._schema("edges"), np.empty_like(a)
            columns = to_columns(self._core, schema, values, len(a))
            given = column_pointers(schema, columns)
            self._changed(lib.tw_network_link_many(network, len(a), _handles(a), _handles(b), given, _handles(edges)))
            return self._entities(edges, source, target)

    def unlink(self, source: Nodes, target: Nodes) -> None:
        """Removes every edge that makes a target a neighbour of its source. Each pair must have one."""
        with self._module(writes=True) as network:
            a, b = pairs(self._core, source, target)
            self._changed(lib.tw_network_unlink_many(network, len(a), _handles(a), _handles(b)))

    def edge(self, source: Nodes, target: Nodes) -> Any:
        """The first edge that makes the target a neighbour of the source, or None."""
        with self._module() as network:
            a, b = pairs(self._core, source, target)
            edges = np.empty_like(a)
            self._check(lib.tw_network_edge_many(network, len(a), _handles(a), _handles(b), _handles(edges)))
            return self._entities(edges, source, target)

    def degree(self, at: Nodes | None = None) -> Any:
        with self._module() as network:
            degrees = self._degrees(network, self._nodes(at))
        return degrees.item() if isinstance(at, Entity) else degrees

    def neighbours(self, at: Nodes | None = None) -> Handles:
        """For many nodes, one's after another's; `degree` has how many each has."""
        return self._adjacent(at, edges=False)

    def edges(self, at: Nodes | None = None) -> Handles:
        """The edges that lead to those neighbours."""
        return self._adjacent(at, edges=True)

    def pick(self, at: Nodes | None = None) -> Any:
        """A random neighbour, or None. Each call draws anew."""
        with self._module() as network:
            nodes = self._nodes(at)
            bits = (self._randoms(at, nodes) * 2.0**53).astype(np.uint64) << np.uint64(11)
            picked, random = np.empty_like(nodes), pointer(bits, "uint64_t *")
            self._check(lib.tw_network_pick_many(network, len(nodes), _handles(nodes), random, _handles(picked)))
            return self._entities(picked, at)

    def sum(self, values: Term = None, *, at: Nodes | None = None, weight: Term = None) -> Any:
        """Over the neighbours, of a column of the nodes times one of the edges. Each is a name or an array."""
        return self._reduce(lib.tw_network_sum_many, np.float64, values, at, weight)

    def min(self, values: Term = None, *, at: Nodes | None = None, weight: Term = None) -> Any:
        """As `sum`; infinity without neighbours."""
        return self._reduce(lib.tw_network_min_many, np.float64, values, at, weight)

    def max(self, values: Term = None, *, at: Nodes | None = None, weight: Term = None) -> Any:
        """As `sum`; minus infinity without neighbours."""
        return self._reduce(lib.tw_network_max_many, np.float64, values, at, weight)

    def count(self, values: Term = None, *, at: Nodes | None = None, weight: Term = None) -> Any:
        """How many of the terms of `sum` are not zero or false."""
        return self._reduce(lib.tw_network_count_many, np.int64, values, at, weight)

    def link_rows(self, source: ArrayLike, target: ArrayLike, values: Values | None = None) -> Handles:
        """As `link`, for two arrays of rows of the table of nodes."""
        with self._core:
            nodes = self._nodes(None)
            ends = [
                Handles(self._core, nodes[rows_within(label, rows, len(nodes))])
                for label, rows in (("`source`", source), ("`target`", target))
            ]
            edges: Handles = self.link(ends[0], ends[1], values)
            return edges

    def to_rows(self) -> EdgeRows:
        """The arrays that `link_rows` takes, in the order of the table of edges. Between ticks."""
        with self._core.between_ticks():
            nodes, edges = self._nodes(None), Table(self._core, self._schema("edges"))
            order = np.argsort(nodes)
            known = np.append(nodes[order], np.uint64(2**64 - 1))
            rows = []
            for field in ("edge.source", "edge.target")[:: -1 if self._reversed else 1]:
                ends = bits_of(self._core, edges[field])
                places = np.searchsorted(known, ends)
                if (known[places] != ends).any():
                    raise InvalidError(
                        f'network "{self.name}": {field} in row {(known[places] != ends).argmax()} is not in '
                        f'"{self._schema("nodes").name}", so it has no row; use the handles in the table of edges'
                    )
                rows.append(order[places])
        return EdgeRows(*rows)

    def from_scipy(self, matrix: Any, weight: str | None = None) -> Handles:
        """Links row i to row j for each stored entry; undirected, a symmetric pair is one edge."""
        with self._core:
            source, target, data = edges_of_matrix(matrix, len(self._nodes(None)), self.directed, weight is not None)
            return self.link_rows(source, target, None if weight is None else {weight: data})

    def to_scipy(self, weight: str | None = None) -> Any:
        """A CSR array whose product with a column is `sum` of it. Repeated edges add up."""
        with self._core.between_ticks():
            source, target = self.to_rows()
            data = np.ones(len(source)) if weight is None else Table(self._core, self._schema("edges"))[weight]
            return matrix_of(source, target, data, len(self._nodes(None)), self.directed)

    def from_networkx(self, graph: Any, fields: Mapping[str, str] | None = None) -> Handles:
        """Links its edges. Nodes 0 to n - 1 are those rows; any others go in order. `fields` is by attribute."""
        with self._core:
            return self.link_rows(*edges_of_graph(graph, len(self._nodes(None)), self.directed, fields or {}))

    def to_networkx(self, fields: Mapping[str, str] | None = None) -> Any:
        """A graph whose nodes are the rows; a multigraph if an edge is repeated. `fields` is as for `from_networkx`."""
        with self._core.between_ticks():
            edges = Table(self._core, self._schema("edges"))
            attributes = {attribute: edges[field].tolist() for attribute, field in (fields or {}).items()}
            return graph_of(*self.to_rows(), attributes, len(self._nodes(None)), self.directed)

    @contextmanager
    def _module(self, *, writes: bool = False) -> Iterator[CData]:
        """The tw_network* for this moment: the host's, or the running system's under its declaration."""
        if writes and self._reversed:
            raise InvalidError("a reversed network is only to look at; change the network itself")
        with self._core:
            network, b = self._for_host, self._core.batch
            if b is not None:
                network = (lib.tw_write_network if writes else lib.tw_read_network)(b, text(self.name))
                self._core.check_batch()
            yield lib.tw_network_reversed(network) if self._reversed else network

    def _check(self, status: int) -> None:
        if self._core.batch is None:
            self._core.check(status)
        else:
            self._core.check_batch()

    def _changed(self, status: int) -> None:
        self._check(status)
        if status:
            raise error_for(status, string(lib.tw_network_error(self._for_host)))

    def _schema(self, which: str) -> TableSchema:
        return self._core.schema.table(getattr(lib.tw_network_about(self._for_host), which).id)

    def _nodes(self, at: Nodes | None) -> Bits:
        if at is None:
            table, call = self._schema("nodes"), self._core.call
            at = Table(self._core, table).entities() if call is None else call.entities(table.name)
        return bits_of(self._core, at, "`at`")

    def _entities(self, bits: Bits, *given: Nodes | None) -> Any:
        handles = Handles(self._core, bits)
        return handles[0] if all(isinstance(each, Entity) for each in given) else handles

    def _degrees(self, network: CData, nodes: Bits) -> Array:
        degrees = np.empty(len(nodes), np.int64)
        self._check(lib.tw_network_degree_many(network, len(nodes), _handles(nodes), pointer(degrees, "int64_t *")))
        return degrees

    def _adjacent(self, at: Nodes | None, *, edges: bool) -> Handles:
        with self._module() as network:
            nodes = self._nodes(at)
            found = np.empty(self._degrees(network, nodes).sum(), np.uint64)
            out = (ffi.NULL, _handles(found)) if edges else (_handles(found), ffi.NULL)
            self._check(lib.tw_network_neighbours_many(network, len(nodes), _handles(nodes), *out))
            return Handles(self._core, found)

    def _randoms(self, at: Nodes | None, nodes: Bits) -> Array:
        """An array may name a node twice, so there the key is the place in the array."""
        call = self._core.call
        if call is None:
            world = WorldRandomness()
            world._core = self._core
            return world.randoms(len(nodes))
        by_node = at is None or isinstance(at, Entity)
        randoms: Array = call.randoms(keys=Handles(self._core, nodes) if by_node else np.arange(1, len(nodes) + 1))
        return randoms

    def _reduce(self, function: Any, dtype: Any, values: Term, at: Nodes | None, weight: Term) -> Any:
        core = self._core
        with self._module() as network:
            terms, kept = ffi.new("tw_network_terms *"), []
            for member, label, which, term in (
                ("value", "`values`", "nodes", values),
                ("weight", "`weight`", "edges", weight),
            ):
                if isinstance(term, str):
                    kept.append(ffi.new("char[]", text(term)))
                    setattr(terms, f"{member}_name", kept[-1])
                elif term is not None:
                    table = self._schema(which)
                    kept.append(_numbers(label, term, table.name, lib.tw_rows(core.world, table.handle)))
                    setattr(terms, f"{member}s", pointer(kept[-1]))
                    setattr(terms, f"{member}_type", TYPES[kept[-1].dtype])
            if core.call is not None:
                core.call._flush()
            nodes = None if at is None else self._nodes(at)
            out = np.empty(
                lib.tw_rows(core.world, self._schema("nodes").handle) if nodes is None else len(nodes), dtype
            )
            given = ffi.NULL if nodes is None else _handles(nodes)
            if len(out):
                self._check(function(network, core.batch or ffi.NULL, len(out), given, terms, pointer(out)))
        return out.item() if isinstance(at, Entity) else out


class WorldNetworks(Part):
    def network(
        self, name: str, *, table: Table | str | None = None, components: Names = None, directed: bool = False
    ) -> Network:
        """Defines a network over `table`, with a table `name` of its edges; or without `table`, finds one."""
        with self._core.between_ticks() as w:
            if table is not None:
                members = {"table": name_of(table), "components": names(components), "directed": bool(directed)}
                self._core.define(lib.tw_define_network, "tw_network_desc", name=name, **members)
            elif components or directed:
                raise InvalidError(f'network "{name}" has no `table`; give it one, or only the name to find it')
            network = lib.tw_find_network(w, text(name))
            if not network:
                error = self._core.take_error()
                if isinstance(error, AccessError):
                    raise NotFoundError(f'there is no network "{name}"; give a `table` to define it')
                raise error
        return Network(self._core, name, network)

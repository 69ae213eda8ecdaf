"""Edges as arrays of rows, to and from SciPy's sparse matrices and NetworkX's graphs. Both libraries are optional."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._c import Array
from ._inputs import as_array
from .errors import InvalidError, WrongTypeError


def rows_within(label: str, value: ArrayLike, count: int) -> Array:
    rows = as_array(label, value)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise WrongTypeError(f"{label} must be an array of integers with one dimension, not {rows.dtype}{rows.shape}")
    outside = (rows < 0) | (rows >= count)
    if outside.any():
        raise InvalidError(f"{label} has the row {rows[outside.argmax()]}, but the table of nodes has {count} rows")
    return rows.astype(np.intp, copy=False)


def edges_of_matrix(matrix: Any, nodes: int, directed: bool, weighted: bool) -> tuple[Array, Array, Array]:
    entries = import_module("scipy.sparse").coo_array(matrix, copy=True)
    if entries.shape != (nodes, nodes):
        raise InvalidError(f"the matrix has the shape {entries.shape}, but the table of nodes has {nodes} rows")
    entries.sum_duplicates()
    if not weighted and (entries.data != 1).any():
        raise InvalidError("the matrix has entries other than 1; name a field for them as `weight`, or give `m != 0`")
    if not directed and (entries != entries.T).nnz:
        raise InvalidError("the matrix is not symmetric; define the network as directed, or give `m + m.T`")
    kept = slice(None) if directed else entries.row <= entries.col
    return entries.row[kept], entries.col[kept], entries.data[kept]


def matrix_of(source: Array, target: Array, data: Array, nodes: int, directed: bool) -> Any:
    data = np.asarray(data, np.float64)  # so that repeated edges cannot overflow
    if not directed:
        back = source != target
        source, target, data = (
            np.concatenate([a, b[back]]) for a, b in ((source, target), (target, source), (data, data))
        )
    return import_module("scipy.sparse").csr_array((data, (source, target)), shape=(nodes, nodes))


def edges_of_graph(
    graph: Any, nodes: int, directed: bool, fields: Mapping[str, str]
) -> tuple[list[int], list[int], dict[str, Any]]:
    if graph.is_directed() != directed:
        way = "to_directed" if directed else "to_undirected"
        raise InvalidError(f"only one of the graph and the network is directed; give `graph.{way}()`")
    if len(graph) != nodes:
        raise InvalidError(f"the graph has {len(graph)} nodes, but the table has {nodes} rows; spawn one for each")
    # A graph that was built from a list of edges meets the numbers of its nodes in any order.
    numbered = set(graph) == set(range(nodes))
    rows = {node: int(node) if numbered else row for row, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    for source, target, attributes in edges:
        if missing := fields.keys() - attributes.keys():
            raise InvalidError(f"the edge ({source!r}, {target!r}) has no {min(missing)!r}; give every edge one")
    values = {field: [edge[2][attribute] for edge in edges] for attribute, field in fields.items()}
    return [rows[edge[0]] for edge in edges], [rows[edge[1]] for edge in edges], values


def graph_of(source: Array, target: Array, attributes: Mapping[str, list[Any]], nodes: int, directed: bool) -> Any:
    networkx = import_module("networkx")
    low, high = (source, target) if directed else (np.minimum(source, target), np.maximum(source, target))
    repeats = len(np.unique(low * nodes + high)) < len(source)
    graph = getattr(networkx, f"{'Multi' if repeats else ''}{'Di' if directed else ''}Graph")()
    graph.add_nodes_from(range(nodes))
    graph.add_edges_from(
        (a, b, {name: values[i] for name, values in attributes.items()})
        for i, (a, b) in enumerate(zip(source.tolist(), target.tolist(), strict=True))
    )
    return graph

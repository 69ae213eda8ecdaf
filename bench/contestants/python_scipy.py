"""The contestant that sums over a network as the product of SciPy's CSR matrix and a vector."""

from importlib import import_module

import numpy as np
from python_data import Array, answer_of, scrambled
from python_harness import Report, median_ns, run_contestant

# As in network_workloads.c.
EDGES_A_NODE = 4
VALUES = 1024


def any_nodes(edges: int, nodes: int, draw: int) -> Array:
    rows: Array = (scrambled(edges, draw).astype(np.uint64) * np.uint64(nodes) >> np.uint64(32)).astype(np.int32)
    return rows


def network_sum(edges: int, rounds: int) -> Report:
    nodes = edges // EDGES_A_NODE + 1
    ends = any_nodes(edges, nodes, 1), any_nodes(edges, nodes, 2)
    matrix = import_module("scipy.sparse").csr_array((np.ones(edges), ends), shape=(nodes, nodes))
    values = np.arange(nodes, dtype=np.float64) % VALUES
    figure = median_ns(lambda: matrix @ values, rounds) / edges
    columns = np.arange(nodes, dtype=np.uint32), (matrix @ values).astype(np.uint32)
    return {"figure": figure, "answer": answer_of(columns)}


if __name__ == "__main__":
    run_contestant({"network-sum": network_sum})

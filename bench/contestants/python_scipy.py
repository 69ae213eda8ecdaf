"""The contestant that sums over a network as the product of SciPy's CSR matrix and a vector."""

from importlib import import_module

import numpy as np
from python_harness import Report, median_ns, run_contestant
from python_rules import Array, answer_of

# As in network_workloads.c.
EDGES_A_NODE = 4
VALUES = 1024


def any_nodes(edges: int, nodes: int, draw: int) -> Array:
    """By `scramble` of rules.h."""
    z = (np.arange(edges, dtype=np.uint32) + np.uint32(draw * 0x9E3779B9 % 2**32)) * np.uint32(0x85EBCA6B)
    z = (z ^ (z >> 15)) * np.uint32(0xC2B2AE35)
    rows: Array = ((z ^ (z >> 16)).astype(np.uint64) * np.uint64(nodes) >> np.uint64(32)).astype(np.int32)
    return rows


def network_sum(edges: int, rounds: int) -> Report:
    nodes = edges // EDGES_A_NODE + 1
    ends = any_nodes(edges, nodes, 1), any_nodes(edges, nodes, 2)
    matrix = import_module("scipy.sparse").csr_array((np.ones(edges), ends), shape=(nodes, nodes))
    values = np.arange(nodes, dtype=np.float64) % VALUES
    figure = median_ns(lambda: matrix @ values, rounds) / edges
    # harness.c starts each hash with the number of bytes.
    columns = np.arange(nodes, dtype=np.uint32) ^ np.uint32(8), (matrix @ values).astype(np.uint32)
    return {"figure": figure, "answer": answer_of(columns)}


if __name__ == "__main__":
    run_contestant({"network-sum": network_sum})

"""Networks to and from SciPy and NetworkX, which not every Python has."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import tickwork as tw
from test_network import town


@pytest.mark.parametrize("directed", [False, True])
def test_a_matrix_goes_in_and_out(directed):
    random = np.random.default_rng(2)
    dense = random.integers(1, 9, (30, 30)) * (random.random((30, 30)) < 0.2)
    dense = dense if directed else dense + dense.T
    _, ties, _ = town(30, directed)
    ties.from_scipy(scipy.sparse.csr_array(dense), weight="tie.weight")
    assert np.array_equal(ties.to_scipy("tie.weight").toarray(), dense)
    assert np.array_equal(ties.reversed().to_scipy().toarray(), dense.T != 0)
    assert np.array_equal(ties.sum("mind.view", weight="tie.weight"), dense @ np.arange(1, 31))


def test_a_graph_goes_in_and_out():
    graph = nx.karate_club_graph()
    _, ties, who = town(34)
    ties.from_networkx(nx.Graph(reversed(list(graph.edges(data=True)))), {"weight": "tie.weight"})
    assert ties.degree().tolist() == [graph.degree(node) for node in range(34)]
    back = ties.to_networkx({"weight": "tie.weight"})
    assert type(back) is nx.Graph
    assert nx.utils.edges_equal(back.edges(data=True), graph.edges(data=True))
    ties.link(who[1], who[0])
    assert ties.to_networkx().number_of_edges(0, 1) == 2


def test_other_nodes_take_the_rows_in_order():
    _, ties, _ = town(3, directed=True)
    ties.from_networkx(nx.DiGraph([("c", "a"), ("b", "c")]))
    assert np.array_equal(ties.to_rows(), [[0, 2], [1, 0]])


def test_what_would_be_lost_is_refused():
    _, ties, _ = town(2)
    for words, call in {
        "not symmetric": lambda: ties.from_scipy([[0, 1], [0, 0]]),
        "other than 1": lambda: ties.from_scipy([[0, 2], [2, 0]]),
        "has 2 rows": lambda: ties.from_scipy(np.eye(3)),
        "to_undirected": lambda: ties.from_networkx(nx.DiGraph([(0, 1)])),
        "3 nodes": lambda: ties.from_networkx(nx.path_graph(3)),
        "has no 'weight'": lambda: ties.from_networkx(nx.path_graph(2), {"weight": "tie.weight"}),
    }.items():
        with pytest.raises(tw.InvalidError, match=words):
            call()
    assert not ties.degree().any()

import numpy as np
import pytest
import tickwork as tw


def town(count=4, directed=False, **options):
    """Person i has the view i + 1."""
    w = tw.World(**options)
    w.component("mind", "view:f64 heard:f64 friend:entity")
    w.component("tie", "weight:f32=1")
    w.component("ill")
    people = w.table("people", "mind", optional="ill")
    ties = w.network("ties", table=people, components="tie", directed=directed)
    return w, ties, w.spawn_many(people, count, {"mind.view": np.arange(count) + 1})


def test_the_host_links_looks_and_unlinks():
    w, ties, who = town()
    edges = ties.link(who[0], who[:0:-1], {"tie.weight": [40, 30, 20]})
    assert ties.neighbours(who[0]).tolist() == who[1:].tolist()
    assert ties.edges(who[0]).tolist() == edges[::-1].tolist()
    assert ties.edge(who[2], who[0]) == edges[1]
    assert ties.degree().tolist() == [3, 1, 1, 1]
    assert ties.sum("mind.view", at=who[0], weight="tie.weight") == 2 * 20 + 3 * 30 + 4 * 40
    assert ties.count(np.array([True, True, False, True])).tolist() == [2, 1, 1, 1]
    ties.unlink(who[1], who[0])
    assert (ties.pick(who[1]), ties.edge(who[0], who[1])) == (None, None)
    assert ties.min("mind.view").tolist() == [3, np.inf, 1, 1]
    who[3].destroy()
    assert w.network("ties").max("mind.view").tolist() == [3, -np.inf, 1]


@pytest.mark.parametrize("directed", [False, True])
def test_sums_agree_with_numpy(directed):
    random = np.random.default_rng(1)
    _, ties, _ = town(200, directed)
    source, target = random.integers(0, 200, (2, 3000))
    weight, values = random.integers(0, 9, 3000), random.integers(-9, 9, 200).astype("i2")
    ties.link_rows(source, target, {"tie.weight": weight})
    assert np.array_equal(ties.to_rows(), [source, target])
    assert np.array_equal(ties.reversed().to_rows(), [target, source])
    forward, backward = (np.bincount(a, values[b] * weight, 200) for a, b in ((source, target), (target, source)))
    if not directed:
        loops = np.bincount(source, values[source] * weight * (source == target), 200)
        forward = backward = forward + backward - loops
    assert np.array_equal(ties.sum(values, weight="tie.weight"), forward)
    assert np.array_equal(ties.reversed().sum(values, weight=weight), backward)


@pytest.mark.parametrize("checked", [False, True])
def test_a_system_sees_its_changes_at_once(checked):
    w, ties, who = town(checked=checked)
    ties.link(who[0], who[1:])

    @w.system(tables="people", writes="ties mind")
    def meet(c):
        edge = ties.link(who[1], who[2], {"tie.weight": 5})
        assert ties.edges(who[1])[1] == edge
        ties.unlink(who[0], who[3])
        c.mind.heard = ties.sum(c.mind.view * 2)
        c.mind.friend = ties.pick()
        assert ties.sum("mind.heard", at=who[0]) == 8 + 6

    w.step()
    assert [each.mind.heard for each in who] == [10, 8, 6, 0]
    assert who[3].mind.friend is None
    assert ties.edge(who[1], who[1].mind.friend) is not None
    assert ties.edge(who[2], who[1]).tie.weight == 5


def test_a_node_that_is_given_twice_gets_two_draws():
    w, ties, who = town(seed=3)
    ties.link(who[0], who[1:])
    hubs = who[np.zeros(300, int)]
    picks = [ties.pick(hubs)]
    w.system("pick", reads="ties")(lambda _: picks.append(ties.pick(hubs)))
    w.step()
    assert len(picks) == 2
    assert all(65 < (picked == each).sum() < 135 for picked in picks for each in who[1:])


def test_mistakes_are_refused_by_name():
    w, ties, who = town()
    before = w.hash()
    for words, call in {
        "no edge from": lambda: ties.unlink(who[0], who[1]),
        "row -1": lambda: ties.link_rows([0], [-1]),
        "array of integers": lambda: ties.link_rows([0.5], [1]),
        r"shape \(4,\)": lambda: ties.sum([1, 2]),
        "numbers or bools": lambda: ties.sum(list("abcd")),
        "not one number": lambda: ties.sum("mind.friend"),
        "given twice": lambda: ties.link(who[0], who[1], {"edge.source": who[2]}),
        "only to look at": lambda: ties.reversed().link(who[0], who[1]),
        "no network": lambda: w.network("roads"),
    }.items():
        with pytest.raises(tw.Error, match=words):
            call()
    assert w.hash() == before
    ties.link(who[0], who[1])
    w.move(who[1], w.table("ghosts", "ill"))
    with pytest.raises(tw.InvalidError, match='not in "people"'):
        ties.to_rows()

import itertools

import numpy as np
import pytest
import tickwork as tw


def land(width=7, height=5, *, world=None, **options):
    w = world or tw.World(seed=3)
    w.component("pos", "x:i32 y:i32" + (" z:i32" if "depth" in options else ""))
    w.component("body", "mass:i32 kind:enum(a,b) path:i32[]")
    w.component("ground", "heat:f64 alive:bool n:u8 soil:enum(sand,clay) owner:entity wind:f32[2]")
    w.table("sheep", components="pos body")
    w.table("wolves", components="pos body")
    return w, w.lattice("land", width=width, height=height, tables="sheep wolves", components="ground", **options)


def numpy_sums(values, radius, wrap, moore):
    padded = values.astype(np.float64 if values.dtype.kind == "f" else np.int64)
    for axis, letter in enumerate("zyx"[-values.ndim :]):
        widths = [(radius, radius) if each == axis else (0, 0) for each in range(values.ndim)]
        padded = np.pad(padded, widths, "wrap" if letter in wrap else "constant")
    offsets = itertools.product(range(-radius, radius + 1), repeat=values.ndim)
    return sum(
        padded[tuple(slice(radius + d, radius + d + n) for d, n in zip(offset, values.shape, strict=True))]
        for offset in offsets
        if any(offset) and (moore or sum(map(abs, offset)) <= radius)
    )


@pytest.mark.parametrize("wrap", ["", "x", "x y"])
@pytest.mark.parametrize("neighbourhood", ["moore", "von_neumann"])
@pytest.mark.parametrize("more", [{}, {"depth": 6}])
def test_sums_agree_with_numpy(wrap, neighbourhood, more):
    _, grid = land(wrap=wrap, neighbourhood=neighbourhood, **more)
    numbers = np.random.default_rng(1).integers(200, size=grid.shape)
    for values, radius in itertools.product([numbers > 99, numbers.astype("u1"), numbers / 4, -numbers], [1, 2]):
        wanted = numpy_sums(values, radius, wrap, neighbourhood == "moore")
        assert np.array_equal(grid.neighbour_sums(values, radius), wanted)


def test_life_by_sums_and_by_a_rule():
    hashes = set()
    for by_rule, threads, checked in [(False, 1, False), (True, 2, False), (True, 1, True), (False, 1, True)]:
        w, grid = land(40, 30, wrap="x y", world=tw.World(threads=threads, checked=checked))
        grid.ground.alive = twin = np.random.default_rng(2).random(grid.shape) < 0.4

        @w.system(tables="land", writes="ground.alive")
        def life(c, grid=grid, by_rule=by_rule):
            if by_rule:
                grid.evolve("ground.alive", born=3, survives=(2, 3))
            else:
                n = grid.neighbour_sums("ground.alive")
                grid.ground.alive = (n == 3) | (grid.ground.alive & (n == 2))

        w.step(5)
        for _ in range(5):
            n = numpy_sums(twin, 1, "xy", True)
            twin = (n == 3) | (twin & (n == 2))
        assert twin.any() and np.array_equal(grid.ground.alive, twin)
        hashes.add(w.hash())
    assert len(hashes) == 1


def test_no_sum_wraps():
    _, grid = land()
    with pytest.raises(tw.InvalidError, match="does not fit u8"):
        grid.neighbour_sums(np.full(grid.shape, 40, np.uint8), dtype=np.uint8)
    with pytest.raises(tw.InvalidError, match="does not fit"):
        grid.ground.heat = grid.neighbour_sums(np.ones(grid.shape, bool)) * 100
    with pytest.raises(tw.InvalidError, match="shape"):
        grid.neighbour_sums(np.ones((7, 5)))


def test_diffusion_keeps_the_total():
    _, grid = land(6, 4, neighbourhood="hexagonal")
    grid.set("ground.heat", (0, 0), 12)
    grid.diffuse("ground.heat", 0.5)
    assert grid.ground.heat[:2, :2].tolist() == [[10, 1], [1, 0]]
    with pytest.raises(tw.WrongTypeError, match="float"):
        grid.diffuse("ground.n", 0.5)


def test_no_write_between_ticks_is_lost():
    w, grid = land()
    with pytest.raises(tw.InvalidError, match="read-only copy"):
        grid.ground.heat[1, 2] = 3
    with pytest.raises(tw.InvalidError, match="shape"):
        grid.ground.heat = np.ones((7, 5))
    with pytest.raises(tw.InvalidError, match="cannot hold 256"):
        grid.ground.n = np.full(grid.shape, 256)
    grid.ground.heat = np.arange(35).reshape(5, 7)
    grid.ground.heat += 1
    assert w["land"].ground.heat.tolist() == list(range(1, 36)) and grid.get("ground.heat", (2, 1)) == 10
    sheep = w.spawn("sheep", {"pos.x": 3})
    grid.set("ground.soil", [1, 8], "clay")
    grid.set("ground.owner", sheep, sheep)
    grid.ground.soil, grid.ground.owner = grid.ground.soil, grid.ground.owner
    assert grid.ground.soil[1, 1] == "clay" and grid.ground.owner[0, 3] == sheep
    assert grid.ground.wind.shape == (5, 7, 2)


@pytest.mark.parametrize("checked", [False, True])
def test_no_write_in_a_system_is_lost(checked):
    w, grid = land(world=tw.World(checked=checked))

    @w.system(tables="land", writes="ground.heat ground.soil", reads="ground.n")
    def warm(c):
        grid.ground.heat[1, 2] = 3
        grid.ground.heat += 1
        grid.ground.heat = grid.ground.heat[::-1]
        grid.ground.soil[0, 1] = "clay"
        grid.set("ground.heat", 0, 9)
        with pytest.raises(tw.ReadOnlyError):
            grid.ground.n[0, 0] = 1

    @w.system(tables="sheep", looks_up="ground.heat")
    def look(c):
        assert grid.ground.heat[3, 2] == 4
        with pytest.raises(tw.ReadOnlyError):
            grid.diffuse("ground.heat", 0.5)

    w.step()
    assert grid.ground.heat.sum() == 35 + 3 + 8 and grid.get("ground.soil", 1) == "clay"
    kept = []
    w.system("keep", tables="land", reads="ground.heat")(lambda c: kept.append(grid.ground.heat))
    with pytest.raises(tw.KeptArrayError):
        w.step()


def test_paths_and_distances_agree_with_brute_force():
    w, grid = land(9, 8, wrap="x", neighbourhood="von_neumann", world=tw.World(threads=2))
    random = np.random.default_rng(4)
    grid.ground.n, grid.ground.alive = random.integers(5, size=72), (random.random(72) < 0.3) & (np.arange(72) != 30)
    costs = np.where(grid.ground.alive, np.inf, grid.ground.n).ravel()
    best = np.where(np.arange(72) == 30, 0, np.inf)
    around = {cell: grid.around(cell) for cell in np.flatnonzero(np.isfinite(costs))}
    for _, (cell, others) in itertools.product(range(40), around.items()):
        best[cell] = min(best[cell], (best + costs)[others].min())
    field = grid.distances(30, costs="ground.n", walls="ground.alive")
    assert np.array_equal(field.cost.ravel(), best) and 20 < np.isfinite(best).sum() < 72
    assert np.array_equal(grid.distances(np.arange(72) == 30, costs=costs).next, field.next)
    assert np.array_equal(grid.distances(30, costs=costs, limit=9).cost.ravel(), np.where(best > 9, np.inf, best))
    with pytest.raises(tw.InvalidError, match="limit must be above 0"):
        grid.path(0, 30, limit=0)
    w.spawn_many("sheep", 72, {"pos.x": np.arange(72) % 9, "pos.y": np.arange(72) // 9})

    @w.system(tables="sheep", reads="land", writes="body.path", looks_up="ground")
    def plan(c):
        c.body.path, totals = grid.path(c.entities(), 30, costs="ground.n", walls="ground.alive")
        assert np.array_equal(totals, best)

    w.step()
    for start, listed in enumerate(w["sheep"].body.path.tolist()):
        cells, cost = grid.path(start, 30, costs=costs)
        assert cost == best[start] and (cells is None) == np.isinf(cost)
        assert cells is None or (cells.tolist() == listed and costs[cells].sum() == cost)
    for bad in (-1, np.nan):
        with pytest.raises(tw.InvalidError, match="the cost of"):
            grid.distances(0, costs=np.where(np.arange(72) == 5, bad, 1))


def test_who_is_where_agrees_with_brute_force():
    w, grid = land(wrap="x")
    random = np.random.default_rng(5)
    values = {"pos.x": random.integers(7, size=20), "pos.y": random.integers(5, size=20), "body.mass": np.arange(20)}
    sheep = w.spawn_many("sheep", 20, {**values, "body.kind": ["a", "b"] * 10})
    w.spawn("wolves")
    grid.step_randomly(sheep)
    grid.move(sheep[:5], random.integers(35, size=5))
    x, y = np.array(w["sheep"].pos.x), np.array(w["sheep"].pos.y)
    assert np.array_equal(grid.cell_of(sheep), grid.cell(x, y)) and np.array_equal(grid.coordinates(sheep), (x, y))
    dx = abs(x[:, None] - x)
    steps = np.maximum(np.minimum(dx, 7 - dx), abs(y[:, None] - y))
    assert np.array_equal(grid.distance(sheep[3], sheep), steps[3])
    near, asked = (steps <= 1) & ~np.eye(20, dtype=bool), {"at": sheep, "radius": 1}
    assert np.array_equal(grid.count("sheep", **asked), near.sum(1))
    assert np.array_equal(grid.count_equal("sheep:body.kind", "b", **asked), near[:, 1::2].sum(1))
    assert np.array_equal(grid.sum("sheep:body.mass", **asked), near @ np.arange(20))
    highest = np.where(near.any(1), grid.max("sheep:body.mass", **asked), 0)
    assert np.array_equal(highest, (near * np.arange(20)).max(1))
    lists, picks = grid.neighbours("sheep", at=sheep), grid.pick("sheep", **asked)
    for i, one in enumerate(sheep):
        wanted = set(sheep[near[i]])
        assert set(lists[i]) == set(grid.neighbours("sheep", at=one)) == wanted
        assert picks[i] in (wanted or {None})
        assert grid.min("sheep:body.mass", at=one, radius=1) == min(np.flatnonzero(near[i]), default=None)
    assert grid.count(at=np.arange(35)).sum() == 21


def test_changes_in_a_system_are_seen_at_once_and_draws_differ():
    def run():
        w, grid = land(single=True)
        sheep = w.spawn_many("sheep", 3, {"pos.x": [0, 1, 2], "body.mass": 5})
        drawn = []

        @w.system(tables="sheep", writes="land", looks_up="body.mass", destroys="sheep")
        def act(c):
            drawn.extend(grid.random_empty(sheep[0]) for _ in range(20))
            drawn.extend(grid.random_around([17] * 20))
            with pytest.raises(tw.Error, match="land"):
                grid.move(sheep[0], (1, 0))
            grid.move(sheep[0], (1, 1))
            c.destroy(sheep[2])
            assert grid.pick(at=sheep[1], radius=1) == sheep[0] and grid.sum("body.mass", at=0, radius=2) == 10
            grid.remove(sheep[1])

        w.step()
        assert grid.cell_of(sheep).tolist() == [8, -1, -1] and sheep[0].pos.y == 1
        return drawn

    drawn = run()
    assert drawn == run() and len(set(drawn[:20])) > 5 and min(drawn[:20]) > 2 and len(set(drawn[20:])) > 3


def test_mistakes_are_refused():
    w, grid = land()
    sheep = w.spawn("sheep")
    assert w.lattice("land").shape == (5, 7) and grid.cell(7, 0) is None
    for kind, words, call in [
        (tw.InvalidError, "outside", lambda: grid.move(sheep, (7, 0))),
        (tw.WrongTypeError, "outside", lambda: grid.move(sheep, grid.cell(7, 0))),
        (tw.InvalidError, "no cell 35", lambda: grid.count(at=[0, 35])),
        (tw.InvalidError, "not among", lambda: grid.count("land", at=0)),
        (tw.InvalidError, "radius", lambda: grid.count(at=0, radius=-1)),
        (tw.WrongTypeError, "no numbers", lambda: grid.sum("body.kind", at=0)),
        (tw.WrongTypeError, "float", lambda: grid.count(at=1.5)),
        (tw.NotFoundError, "no lattice", lambda: w.lattice("sea")),
    ]:
        with pytest.raises(kind, match=words):
            call()
    w.system("blind", tables="sheep")(lambda c: grid.count(at=0))
    with pytest.raises(tw.AccessError, match="land"):
        w.step()


def town_of(side, seed=0, **options):
    w = tw.World(seed=seed)
    w.component("pos", "x:i32=-1 y:i32=-1 z:i32=-1")
    w.table("people", "pos")
    w.table("ghosts", "pos")
    return w, w.lattice("town", width=side, height=side, tables="people", **options)


@pytest.mark.parametrize(("side", "count", "depth"), [(4, 8, None), (30, 5, None), (3, 9, 2)])
def test_scatter_gives_each_an_empty_cell(side, count, depth):
    w, town = town_of(side, single=True, depth=depth)
    first, second = w.spawn_many("people", count), w.spawn_many("people", count)
    town.scatter(first)
    before = town.cell_of(first)
    town.scatter(second)
    w.step()
    cells = town.cell_of(w["people"].entities())
    assert (len(set(cells)), cells.min() >= 0, list(cells[:count])) == (2 * count, True, list(before))


@pytest.mark.parametrize("single", [False, True])
def test_scatter_makes_each_cell_as_likely(single):
    seen = np.zeros((3, 4), int)
    for seed in range(400):
        w, town = town_of(2, seed, single=single)
        people = w.spawn_many("people", 3)
        town.scatter("people")
        seen[range(3), town.cell_of(people)] += 1
    assert abs(seen - 100).max() < 35


def test_a_refused_scatter_moves_nobody():
    w, town = town_of(2, single=True)
    people, ghost = w.spawn_many("people", 5), w.spawn("ghosts")
    with pytest.raises(tw.LimitError, match="cannot scatter 5 entities: cells are single, and only 4 are empty"):
        town.scatter(people)
    with pytest.raises(tw.NotFoundError, match="not on the lattice"):
        town.scatter([people[0], ghost])
    people[1].destroy()
    with pytest.raises(tw.StaleError):
        town.scatter(people[:2])
    assert list(w["people"]["pos.x"]) == [-1] * 4


def test_a_system_scatters_its_newborns():
    w, town = town_of(3, single=True)

    @w.system(writes="town", spawns="people")
    def arrive(c):
        town.scatter(c.spawn_many("people", 3))

    w.step(3)
    assert sorted(town.cell_of(w["people"].entities())) == list(range(9))

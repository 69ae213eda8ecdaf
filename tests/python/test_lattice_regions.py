"""A split lattice in rules and NumPy systems. The one that is not split is the oracle, for models that draw by ids."""

import numpy as np
import pytest
import tickwork as tw

WIDTH, HEIGHT = 14, 10


def meadow(regions, neighbourhood="moore", **options):
    w = tw.World(seed=1, **options)
    w.component("pos", "x:i32=-1 y:i32=-1")
    w.component("sheep", "id:i64 seen:i64")
    w.component("ground", "trodden:i32 mark:i64 heat:f32 alive:bool near:i64")
    w.component("prize", "by:entity key:f32")
    w.table("flock", "pos sheep")
    split = {"regions": regions, "reach": 2} if regions else {}
    shape = {"width": WIDTH, "height": HEIGHT, "wrap": "x y", "neighbourhood": neighbourhood}
    land = w.lattice("land", **shape, tables="flock", components="ground prize", **split)
    rng = np.random.default_rng(5)
    x, y = rng.integers(WIDTH, size=60), rng.integers(HEIGHT, size=60)
    w.spawn_many("flock", 60, {"pos": {"x": x, "y": y}, "sheep.id": np.arange(60)})
    land.ground.heat = rng.random(land.shape, np.float32)
    land.ground.alive = rng.random(land.shape) < 0.4
    return w, land


def values(w, land):
    flock, order = w["flock"], np.argsort(w["flock"].sheep.id)
    cells = [land[f"ground.{name}"] for name in ("trodden", "mark", "heat", "alive", "near")]
    return [each.tolist() for each in (flock.pos.x[order], flock.pos.y[order], flock.sheep.seen[order], *cells)]


def with_rules(w, land):
    @w.rule(tables="flock")
    def walk(me, c):
        here = land.cell_of(me)
        there = land.cell(here.x + (me.sheep.id + c.tick) % 5 - 2, here.y + me.sheep.id % 3 - 1)
        me.sheep.seen += land.count(at=me, radius=2) + land.sum("sheep.id", at=me, radius=1) + there.ground.trodden
        for cell in land.around(me, 2):
            me.sheep.seen += cell.ground.mark % 7
        c.add("ground.trodden", there, 1)
        c.claim("prize", there, me.sheep.id)
        me.pos.x, me.pos.y = there.x, there.y

    w.commit_point("walked")

    @w.rule(tables="land")
    def mark(cell, c):
        total = cell.x + 100 * cell.y + land.count(at=land.cell_of(cell), radius=1)
        for other in land.around(cell):
            total += other.ground.mark
        cell.ground.mark = (total + (int(cell.prize.key) if cell.prize.key < 100 else 0)) % 1009


def with_numpy(w, land):
    @w.system(
        tables="flock", reads="land sheep.id land:ground.heat", writes="sheep.seen land:ground.trodden", in_regions=True
    )
    def look(c):
        x, y = land.coordinates(c.entities())
        c.sheep.seen += land.count(at=c.entities(), radius=2) + (land.get("ground.heat", (x + 2, y - 1)) * 99).astype(
            int
        )
        land.set("ground.trodden", c.entities(), c.tick + 1)

    @w.system(tables="flock", reads="sheep.id", writes="land")
    def walk(c):
        x, y = land.coordinates(c.entities())
        land.move(c.entities(), (x + c.sheep.id % 5 - 2, y + 1))

    @w.system(
        tables="land",
        reads="ground.trodden",
        writes="ground.heat ground.alive ground.near ground.mark",
        in_regions=True,
    )
    def spread(c):
        cells = land.cell_in_row(np.arange(c.count))
        assert (land.row(cells) == np.arange(c.count)).all()
        c.ground.mark = cells + land.get("ground.trodden", land.cell(cells % WIDTH - 1, cells // WIDTH + 2))
        c.ground.near = land.neighbour_sums("ground.trodden", 2).reshape(-1)
        before = c.ground.heat.tolist()
        land.diffuse("ground.heat", 0.4)
        assert c.ground.heat.tolist() != before
        land.evolve("ground.alive", born=3, survives=(2, 3))


@pytest.mark.parametrize("model", [with_rules, with_numpy])
@pytest.mark.parametrize(("neighbourhood", "options"), [("moore", {"threads": 2}), ("hexagonal", {"checked": True})])
def test_a_split_gives_the_values_of_the_whole(model, neighbourhood, options):
    runs = []
    for regions in (None, (3, 2)):
        w, land = meadow(regions, neighbourhood, **options)
        model(w, land)
        w.step(5)
        runs.append(values(w, land))
    assert w.regions_about().count == 6
    assert runs[0] == runs[1]


def test_regions_may_come_after_the_rules():
    runs = []
    for along in ((1, 1), (2, 2)):
        w, land = meadow(None)
        with_rules(w, land)
        w.step()
        w.regions(along=along, extent=(WIDTH, HEIGHT), wrap=True, reach=2)
        w.step(3)
        runs.append(values(w, land))
    assert runs[0] == runs[1]


def test_cells_alone_need_no_position():
    w = tw.World()
    w.component("life", "alive:bool")
    land = w.lattice("land", width=8, height=8, components="life")
    w.regions(along=(2, 2), extent=8, reach=1, position="")
    w.system("live", writes="life", in_regions=True)(lambda _: land.evolve("life.alive", born=3, survives=(2, 3)))
    land.set("life.alive", ([3, 4, 5], 4), value=True)
    w.step(3)
    assert np.argwhere(land.life.alive).tolist() == [[3, 4], [4, 4], [5, 4]]


@pytest.mark.parametrize(
    ("deed", "words"),
    [
        (lambda land: land.ground.heat, "no array of all its cells"),
        (lambda land: land.neighbour_sums(np.zeros(land.shape)), "no array of all its cells"),
        (lambda land: land.get("ground.heat", (8, 0)), "over the reach of 2"),
        (lambda land: land.set("ground.heat", (13, 0), 1), "a cell in another region"),
        (lambda land: land.count(at=(0, 0), radius=3), "over the reach of 2"),
        (lambda land: [land.diffuse("ground.heat", 0.5) for _ in range(2)], "has changed ground.heat"),
        (lambda land: land.path(0, 1), "a path may lead through any"),
        (lambda land: land.random_empty(), "an empty cell anywhere"),
    ],
)
def test_what_a_region_cannot_know_is_refused(deed, words):
    w, land = meadow((3, 2))

    @w.system(tables="land", reads="land", writes="ground.heat", in_regions=True)
    def misbehave(c):
        deed(land)

    with pytest.raises(tw.Error, match=words):
        w.step()


def test_a_rule_fails_at_a_cell_past_the_reach():
    w, land = meadow((3, 2))

    @w.rule(tables="flock")
    def peer(me, c):
        me.sheep.seen = land.ground.mark[0, 7]

    with pytest.raises(tw.Error, match=r"the cell \(7, 0, 0\)"):
        w.step()


def test_a_rule_that_runs_once_has_no_cells():
    w, land = meadow((3, 2))
    w.component("note", "value:i64")
    w.table("notes", "note", policy="constant")
    w.resource("total", "value:i64")
    w.emit("notes", {"note.value": 1})

    @w.rule(tables="notes")
    def peer(note, c):
        c.add("total.value", land.ground.mark[0, 7])

    with pytest.raises(tw.Error, match="runs once for the whole world"):
        w.step()

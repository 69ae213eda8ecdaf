import pickle

import numpy as np
import pytest
import tickwork as tw
from tickwork._native import lib


def mix(z):
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB % 2**64
    return z ^ (z >> 31)


def expected(name, tick, keys, draw, table=b"", numbered=True):
    """random.h in Python's integers."""
    stream = lib.tw_random_stream(9, tick, name.encode()) ^ lib.tw_symbol_of(table).id
    salt = mix(((stream if numbered else mix(stream + 1)) + draw * 0xD1B54A32D192ED03) % 2**64)
    return [(mix((salt + int(key) * 0x9E3779B97F4A7C15) % 2**64) >> 11) / 2**53 for key in keys]


def roll(function, policy="recycle", unused=False):
    w = tw.World(seed=9)
    if unused:
        w.resource("rates", "beta:f64")
    w.component("luck", "value:f64")
    w.table("dice", components="luck", policy=policy)
    dice = (w.spawn_many if policy == "recycle" else w.emit_many)("dice", 5, {})
    results = []

    @w.system(reads="luck", tables="dice")
    def roll(c):
        results.append(list(function(c)))

    w.step(2)
    return dice, results


def test_rows_are_keyed_by_their_entities():
    dice, results = roll(lambda c: c.randoms(3))
    keys = [lib.tw_entity_key(dice._core.world, (bits,)) for bits in dice.bits.tolist()]
    assert results == [expected("roll", tick, keys, 3, b"dice") for tick in range(2)]
    assert roll(lambda c: c.randoms(3, c.entities()[::-1]))[1][0] == results[0][::-1]
    assert roll(lambda c: c.randoms(3, c.entities()[2]))[1][0] == results[0][2:3]


@pytest.mark.parametrize("function", [lambda c: c.randoms(), lambda c: c.randoms(2, c.entities())])
def test_an_unused_definition_changes_no_draw(function):
    assert roll(function, unused=True)[1] == roll(function)[1]


def test_rows_without_handles_are_keyed_by_their_numbers():
    assert roll(lambda c: c.randoms(0), "constant")[1][0] == expected("roll", 0, range(5), 0, b"dice")


def test_each_call_without_a_draw_gives_new_numbers():
    _, results = roll(lambda c: [list(c.randoms(draw)) for draw in (None, 0, None, 1, 0)], "constant")
    for tick, (first, zero, second, one, again) in enumerate(results):
        assert [first, second] == [expected("roll", tick, range(5), n, b"dice", numbered=False) for n in (0, 1)]
        assert again == zero and len({*first, *zero, *second, *one}) == 20


def test_tables_share_no_stream():
    w, numbers = tw.World(), []
    w.component("luck", "value:f64")
    for name in ("a", "b"):
        w.table(name, "luck", policy="constant")
        w.emit_many(name, 3)
    w.system("roll", tables="a b", reads="luck")(
        lambda c: numbers.extend([*c.randoms(), *c.randoms(0), *c.randoms(1, [1, 2, 3])])
    )
    w.step()
    assert len(set(numbers)) == 18


@pytest.mark.parametrize("keys", [[4, -1, 4], np.arange(9, dtype=np.int8)[::-3], np.array([2**64 - 1], np.uint64), []])
def test_integer_keys(keys):
    assert roll(lambda c: c.randoms(1, keys))[1][0] == expected("roll", 0, keys, 1, b"dice")


def test_set_up_numbers():
    w = tw.World(seed=9)
    assert list(w.randoms(4, 0)) == expected("(set-up)", 0, range(1, 5), 0)
    for n in range(2):
        assert list(w.randoms(4)) == expected("(set-up)", 0, range(1, 5), n, numbered=False)
    w.step(2)
    assert list(w.randoms(4)) == expected("(set-up)", 2, range(1, 5), 0, numbered=False)
    assert list(w.randoms(4, 7)) == expected("(set-up)", 2, range(1, 5), 7)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda c: c.randoms(-1), "draw"),
        (lambda c: c.randoms(2**32), "draw"),
        (lambda c: c.randoms(0.5), "draw"),
        (lambda c: c.randoms(0, [0.5]), "keys"),
        (lambda c: c.randoms(0, [[1]]), "keys"),
    ],
)
def test_bad_arguments(function, message):
    with pytest.raises(tw.Error, match=message):
        roll(function)


@pytest.mark.parametrize("count", [-1, 2**40, 1.5])
def test_bad_counts(count):
    with pytest.raises(tw.Error, match="count"):
        tw.World().randoms(count)


def walkers(**options):
    w = tw.World(**options)
    w.component("pos", "x:f64")
    w.table("walkers", "pos")
    w.spawn_many("walkers", 3)

    @w.system(writes="pos")
    def walk(c):
        c.pos.x += c.randoms()

    return w


@pytest.fixture(params=["snapshot", "pickle", "file"])
def keep(request, tmp_path):
    """Keeps a world's state, and gives a function that puts it into a world."""

    def kept(source):
        if request.param == "file":
            source.save(tmp_path / "a.tws")
            return lambda w, **options: w.load(tmp_path / "a.tws", **options)
        snapshot = source.snapshot()
        if request.param == "pickle":
            snapshot = pickle.loads(pickle.dumps(snapshot))
        return lambda w, **options: w.restore(snapshot, **options)

    return kept


def outcome(w):
    w.step()
    return w.hash()


def test_a_world_with_another_seed_is_told_which_holds(keep):
    source = walkers(seed=1)
    resume, unbroken, replicates = keep(source), outcome(source), set()
    for seed in (0, 10, 11):
        w = walkers(seed=seed)
        before = w.hash()
        with pytest.raises(tw.InvalidError, match=f'seed={seed} .* seed="saved"'):
            resume(w)
        with pytest.raises(tw.Error, match="seed"):
            resume(w, seed=-1)
        assert w.hash() == before
        resume(w, seed=seed)
        replicates.add(outcome(w))
        with pytest.raises(tw.InvalidError, match="which holds"):
            resume(w)
        resume(w, seed="saved")
        assert (w.seed, outcome(w)) == (1, unbroken)
    assert len(replicates - {unbroken}) == 3
    for w in (walkers(), walkers(seed=1)):
        resume(w)
        assert outcome(w) == unbroken


def test_replicates_in_one_world(keep):
    w = walkers(seed=1)
    resume, by_call = keep(w), []
    for seed in (10, 11):
        resume(w)
        w.reseed(seed)
        by_call.append(outcome(w))
    resume(w, seed=10)
    assert outcome(w) == by_call[0] != by_call[1]
    w.reseed(12)
    with pytest.raises(tw.InvalidError, match="given the seed 12"):
        resume(w)


def test_a_loaded_model_that_was_given_a_seed_is_told_too():
    def meadow(**options):
        return tw.load_model(tw.sample_scenario("meadow"), {"creature.count": 5, "food.count": 5}, **options)

    snapshot = meadow(seed=5).snapshot()
    meadow().restore(snapshot)
    with pytest.raises(tw.InvalidError, match="given the seed 6"):
        meadow(seed=6).restore(snapshot)


def test_a_reseed_is_replayed(tmp_path):
    w = walkers(seed=1)
    w.record(tmp_path / "run.twr")
    w.step(2)
    w.reseed(2**64 - 1)
    w.step(2)
    w.stop_recording()
    again = walkers(seed=1)
    again.replay(tmp_path / "run.twr")
    assert (again.seed, again.hash()) == (2**64 - 1, w.hash())


def test_the_hosts_numbers_go_on_as_if_unbroken(keep):
    source, other = walkers(), walkers()
    source.randoms(2)
    resume, following = keep(source), source.randoms(2).tolist()
    for w in (source, other):
        resume(w)
        assert w.randoms(2).tolist() == following


def test_the_hosts_numbers_come_again_after_a_rollback():
    w, drawn = walkers(), []
    w.randoms(2)
    w.keep_ticks(5)
    for _ in range(2):
        drawn.append(w.randoms(2).tolist())
        w.step()
    for tick in (1, 0):
        w.rollback(tick)
        assert w.randoms(2).tolist() == drawn[tick]

"""Trees and referrers, against lists of who points at whom."""

import numpy as np
import pytest
import tickwork as tw


def forest(count=60, **options):
    w = tw.World()
    w.component("rank", "depth:i32 boss:entity@index")
    w.table("staff", components="rank")
    w.tree("reports", table="staff", **options)
    return w, w.spawn_many("staff", count, {})


def same(a, b):
    return np.array_equal(a.bits, b.bits)


def random_parents(w, staff):
    """Links all but three, and returns each row's parent, with -1 for those."""
    random = np.random.default_rng(5)
    order = random.permutation(len(staff))
    parents = np.full(len(staff), -1)
    parents[order[3:]] = order[random.integers(0, np.arange(3, len(staff)))]
    w.set_parent("reports", staff[parents >= 0], staff[parents[parents >= 0]])
    return parents


def test_families_between_ticks_and_in_a_system():
    w, staff = forest()
    parents = random_parents(w, staff)

    def check(asker):
        assert np.array_equal(asker.parent_of("reports", staff).bits, np.where(parents < 0, 0, staff.bits[parents]))
        for row in range(len(staff)):
            assert asker.parent_of("reports", staff[row]) == (staff[parents[row]] if parents[row] >= 0 else None)
            assert same(asker.children_of("reports", staff[row]), staff[parents == row])
        assert same(asker.children_of("reports", staff), staff[np.argsort(parents, kind="stable")[3:]])

    check(w)

    @w.system(reads="reports", writes="rank.depth")
    def rank(c):
        check(c)
        links = c.tree_links("reports")
        assert np.array_equal(links.parent, parents)
        for rows in c.tree_levels("reports")[1:]:
            c.rank.depth[rows] = c.rank.depth[links.parent[rows]] + 1
        keys = c.tree_keys("reports")
        assert np.all((keys[parents] < keys)[parents >= 0])

    w.step()

    def depth(row):
        return 0 if parents[row] < 0 else depth(parents[row]) + 1

    assert list(w["staff"].rank.depth) == [depth(row) for row in range(len(staff))]


def test_order_of_children_and_making_roots():
    w, staff = forest(4)
    w.set_parent("reports", staff[1:], staff[0])
    w.move_before("reports", staff[3], staff[1])
    assert same(w.children_of("reports", staff[0]), staff[np.array([3, 1, 2])])
    w.set_parent("reports", staff[1], None)
    assert same(w.children_of("reports", staff[0]), staff[np.array([3, 2])])


def test_refusals_change_nothing():
    w, staff = forest(5)
    staff[4].destroy()
    before = w.hash()

    def refuse(changer):
        with pytest.raises(tw.InvalidError, match="ancestor"):
            changer.set_parent("reports", staff[:3], staff[np.array([1, 2, 0])])
        with pytest.raises(tw.StaleError):
            changer.set_parent("reports", staff[1:], staff[0])
        with pytest.raises(tw.InvalidError, match="2 entities"):
            changer.set_parent("reports", staff[:3], staff[:2])
        with pytest.raises(tw.InvalidError, match="root"):
            changer.move_before("reports", staff[0], staff[1])
        with pytest.raises(tw.StaleError):
            changer.parent_of("reports", staff[4])
        assert not changer.parent_of("reports", staff).bits.any()

    refuse(w)
    with pytest.raises(tw.NotFoundError, match="nothing"):
        w.children_of("nothing", staff[:0])
    assert w.hash() == before

    @w.system(reads="rank", writes="reports")
    def hire(c):
        refuse(c)
        c.set_parent("reports", staff[1:4], staff[0])
        c.move_before("reports", staff[2], staff[1])

    w.step()
    assert same(w.children_of("reports", staff[0]), staff[np.array([2, 1, 3])])


def test_a_reader_cannot_change_the_tree():
    w, staff = forest(2)

    @w.system(reads="rank reports")
    def meddle(c):
        c.set_parent("reports", staff[0], staff[1])

    with pytest.raises(tw.Error, match="reports"):
        w.step()


@pytest.mark.parametrize(("on_death", "left"), [("cascade", 0), ("orphan", 2)])
def test_deaths(on_death, left):
    w, staff = forest(3, on_death=on_death)
    w.set_parent("reports", staff[1:], staff[:2])
    staff[0].destroy()
    assert len(w["staff"]) == left
    with pytest.raises(tw.InvalidError, match="cascade"):
        w.tree("other", table="staff", on_death="vanish")


def test_transforms():
    w = tw.World()
    w.transform_components(2)
    parts = w.table("parts", components="local2d world2d")
    w.tree("rig", table="parts")
    w.transforms("place", tree="rig", table="parts")
    arm = w.spawn_many("parts", 3, {"local2d.x": [1, 2, 4], "local2d.sx": [2, 1, 1]})
    w.set_parent("rig", arm[1:], arm[:2])
    w.step()
    assert list(parts.world2d.x) == [1, 5, 13]


def test_referrers():
    w, staff = forest()
    bosses = np.random.default_rng(2).integers(0, 20, len(staff))
    w["staff"].rank.boss = staff[bosses]
    checked = []

    def check(asker, field):
        assert np.array_equal(asker.count_referrers(field, staff), np.bincount(bosses, minlength=len(staff)))
        assert same(asker.referrers(field, staff), staff[np.argsort(bosses, kind="stable")])
        assert same(asker.referrers(field, staff[7]), staff[bosses == 7])
        assert asker.count_referrers(field, staff[7]) == np.sum(bosses == 7)
        checked.append(field)

    check(w, None)
    check(w, "rank.boss")
    with pytest.raises(tw.Error, match="depth"):
        w.referrers("rank.depth", staff[0])

    @w.system(looks_up="rank.boss", tables="staff")
    def ask(c):
        check(c, "rank.boss")

    w.step()
    assert len(checked) == 3


def test_links_tell_a_parent_in_another_table_from_a_root():
    w = tw.World()
    w.component("rank", "depth:i32")
    w.table("staff", "rank")
    w.table("retired", "rank")
    w.tree("reports", table="staff")
    boss, clerk, _ = w.spawn_many("staff", 3)
    w.set_parent("reports", clerk, boss)
    seen = []

    @w.system(tables="staff", reads="reports")
    def look(c):
        parent, _, _ = links = c.tree_links("reports")
        seen.append((c.entities()[links.parent_elsewhere].tolist(), int((parent >= 0).sum())))

    w.step()
    w.move(boss, "retired")
    w.step()
    assert seen == [([], 1), ([clerk], 0)]

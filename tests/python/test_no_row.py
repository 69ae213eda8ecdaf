"""Row -1, which a search gives for "none", is never the last row."""

import numpy as np
import pytest
import tickwork as tw
from worlds import pasture, run_once

ROWS = np.array([2, -1, 0, -1, 1])
FOUND = ROWS >= 0


def run(line):
    w = pasture()
    names = {"np": np, "tw": tw, "rows": ROWS, "found": FOUND}
    run_once(w, lambda c: exec(line, {**names, "c": c}), writes="pos vel life hungry", spawns="sheep", destroys="sheep")
    return w["sheep"]


@pytest.mark.parametrize(
    "line",
    [
        "c.life.hp[rows] = 0",
        "c.life.hp[rows] -= 1",
        "c.life.hp[rows.tolist()] = 0",
        "c.life.hp[rows[1]] = 0",
        "c.life.bag[rows, 1] = 0",
        "c.life.kind[rows] = 'ram'",
        "c.life.friend[rows] = None",
        "c.hungry[rows] = True",
        "np.add.at(c.life.hp, rows, 1)",
        "np.put(c.life.hp, rows, 1)",
        "c.pos.x[rows[1]]",
        "c.pos.y = c.pos.x[rows]",
        "c.pos.y = np.take(c.pos.x, rows)",
        "c.pos.y[:] = c.pos.x[rows] * 2",
        "c.pos.y += c.pos.x[rows]",
        "c.pos.y = np.where(~found, c.pos.x[rows], 0)",
        "c.pos.y = np.where(c.pos.x[rows] > 0, 1, 0)",
        "c.pos.y = tw.sin(c.pos.x[rows])",
        "c.life.kind = c.life.kind[rows]",
        "c.life.bag[:, 0] = c.life.bag[rows][:, 1]",
        "c.pos.x[rows].sum()",
        "np.mean(c.pos.x[rows])",
        "np.concatenate([c.pos.x[rows], c.pos.y])",
        "list(c.pos.x[rows])",
        "c.pos.y[c.pos.x[rows] > 0]",
        "c.destroy_where(c.pos.x[rows] > 0)",
        "c.destroy_where(found | (c.pos.x[rows] > 0))",
        "c.spawn_where('sheep', ~found, {'pos.x': c.pos.x[rows]})",
    ],
)
def test_a_use_of_it_is_refused(line):
    with pytest.raises(tw.InvalidError, match="row -1"):
        run(line)


@pytest.mark.parametrize(
    "line",
    [
        "c.pos.y = np.where(found, c.pos.x[rows] + 1, 0)",
        "c.pos.y += found * (c.pos.x[rows] + 1)",
        "c.pos.y[found] = (c.pos.x[rows] + 1)[found]",
        "c.pos.y[found] = c.pos.x[rows[found]] + 1",
        "np.add(c.pos.x.take(rows), 1, out=c.pos.y, where=found)",
        "y = c.pos.x[rows]; y += 1; y[~found] = 0; c.pos.y = y",
        "c.pos.y = np.where(found, tw.wrap(np.clip(c.pos.x[rows], 0, 9).astype(float) + 11, 10), 0)",
        "c.pos.y = np.where(found & (c.life.hp[rows] > 0), rows + 1, 0)",
        "c.pos.y = np.where(~found | (c.life.bag[rows, 0] > 0), 0, rows + 1)",
        "c.pos.y = np.where(c.entities()[rows].alive(), rows + 1, 0)",
    ],
)
def test_it_may_be_read_and_then_masked(line):
    assert run(line).pos.y.tolist() == [3, 0, 1, 0, 2]


def test_spawns_take_only_the_rows_of_their_mask():
    assert run("c.spawn_where('sheep', found, {'pos.y': c.pos.x[rows]})").pos.y[5:].tolist() == [2, 0, 1]


def test_a_plain_minus_one_is_the_last():
    assert run("c.pos.y[-1] = c.pos.x[-1]").pos.y.tolist() == [0, 0, 0, 0, 4]


def test_an_empty_table_has_no_row_either():
    w = pasture()
    w.table("stones", "pos")
    rows = np.full(5, -1)
    masked = run_once(w, lambda c: np.where(rows >= 0, c["stones:pos.x"][rows], 7), tables="sheep", reads="stones:pos")
    assert masked.tolist() == [7] * 5


def test_handles_give_none_for_it():
    entities = pasture()["sheep"].entities()
    assert list(entities[ROWS]) == [entities[2], None, entities[0], None, entities[1]]
    assert entities[ROWS[1]] is None and entities[-1] == entities[4]

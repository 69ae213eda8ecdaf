"""The contestant that keeps its columns in bare NumPy arrays."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np
from python_data import HZ, Array, Columns, answer_of, colonists, heirs, mortals, motions
from python_epidemic import by_draws, by_gaps, numpy_seir
from python_harness import Report, median_ns, run_contestant
from python_life import by_rolls, by_slices, numpy_life


def move(count: int, rounds: int, buffered: bool) -> Report:
    columns, dt = motions(count), 1 / HZ
    x, y, vx, vy = columns.values()
    buffer = np.empty(count, np.float32) if buffered else None

    def step() -> None:
        np.add(x, np.multiply(vx, dt, out=buffer), out=x)
        np.add(y, np.multiply(vy, dt, out=buffer), out=y)

    return {"figure": median_ns(step, rounds) / count, "answer": answer_of(columns.values())}


def by_mask(columns: Columns, doomed: Array, born: Columns) -> None:
    keep = ~doomed
    for name, column in columns.items():
        columns[name] = np.concatenate((column[keep], born[name]))


def by_take(columns: Columns, doomed: Array, born: Columns) -> None:
    """Scans the mask once, and not for each column."""
    kept = np.flatnonzero(~doomed)
    for name, column in columns.items():
        columns[name] = np.concatenate((column.take(kept), born[name]))


def by_overwriting(columns: Columns, doomed: Array, born: Columns) -> None:
    """Works only while births equal deaths, and a row that was kept now silently names another entity."""
    holes = np.flatnonzero(doomed)
    for name, column in columns.items():
        column[holes] = born[name]


def churn(count: int, rounds: int, replace: Callable[[Columns, Array, Columns], None]) -> Report:
    columns, stock, clock = mortals(count), mortals(count), itertools.count()

    def step() -> None:
        now = next(clock)
        doomed = columns["life.end"] == now
        replace(columns, doomed, heirs(stock, int(np.count_nonzero(doomed)), now))

    return {"figure": median_ns(step, rounds) / (count / 10), "answer": answer_of(columns.values())}


def find(count: int, rounds: int) -> Report:
    hungry, faction, kind, health = colonists(count).values()

    def mask() -> Array:
        met: Array = hungry & (faction == 2) & ((kind == 1) | (health < 0.25))
        return met

    return {"figure": median_ns(mask, rounds) / count, "answer": answer_of([np.flatnonzero(mask()).astype(np.uint32)])}


if __name__ == "__main__":
    run_contestant(
        {
            "python-move:plain": partial(move, buffered=False),
            "python-move:buffer": partial(move, buffered=True),
            "python-life:slices": partial(numpy_life, block_sums=by_slices),
            "python-life:rolls": partial(numpy_life, block_sums=by_rolls),
            "python-churn:mask": partial(churn, replace=by_mask),
            "python-churn:take": partial(churn, replace=by_take),
            "python-churn:overwrite": partial(churn, replace=by_overwriting),
            "python-find": find,
            "abm-seir:draws": partial(numpy_seir, successes=by_draws),
            "abm-seir:gaps": partial(numpy_seir, successes=by_gaps),
        }
    )

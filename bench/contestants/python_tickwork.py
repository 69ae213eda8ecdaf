"""The contestant that uses Tickwork's Python package. models/python must be on its path."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import tickwork as tw
from python_branching import branching
from python_data import HZ, SEED, Columns, answer_of, heirs, mortals, motions
from python_find import by_condition
from python_harness import Report, median_ns, run_contestant
from python_lattice import distances, life
from python_models import CLASSICS, second_start, seir, sweep
from python_random import variates
from python_search import search


def world_of(columns: Columns, components: str) -> tw.World:
    w = tw.World(hz=HZ, threads=1)
    w.component("pos", "x:f32 y:f32")
    w.component("vel", "x:f32 y:f32")
    w.component("life", "end:i32")
    w.table("bodies", components=components)
    w.spawn_many("bodies", len(columns["pos.x"]), columns)
    return w


def move(count: int, rounds: int, buffered: bool) -> Report:
    columns = motions(count)
    w = world_of(columns, "pos vel")
    buffer = np.empty(count, np.float32) if buffered else None

    @w.system(reads="vel", writes="pos")
    def motion(c: tw.Batch) -> None:
        c.pos.x += np.multiply(c.vel.x, c.dt, out=buffer)
        c.pos.y += np.multiply(c.vel.y, c.dt, out=buffer)

    return {"figure": median_ns(w.step, rounds) / count, "answer": answer_of(w["bodies"][name] for name in columns)}


def churn(count: int, rounds: int) -> Report:
    stock = mortals(count)
    w = world_of(stock, "pos vel life")

    @w.system(reads="life", spawns="bodies", destroys="bodies")
    def replace(c: tw.Batch) -> None:
        doomed = c.life.end == c.tick
        deaths = int(np.count_nonzero(doomed))
        c.destroy_where(doomed)
        c.spawn_many("bodies", deaths, heirs(stock, deaths, c.tick))

    ns = median_ns(w.step, rounds)
    return {"figure": ns / (count / 10), "answer": answer_of(w["bodies"][name] for name in stock)}


def stages(count: int, rounds: int, field_type: str, values: Sequence[int | str]) -> Report:
    """In each tick, a random tenth go on to the next of four stages."""
    random = np.random.default_rng(SEED)
    w = tw.World(hz=HZ, threads=1)
    w.component("ill", f"stage:{field_type} day:u8")
    w.table("people", components="ill")
    first, day = (random.integers(end, size=count, dtype=np.uint8) for end in (len(values), 10))
    w.spawn_many("people", count, {"ill.stage": np.array(values)[first], "ill.day": day})

    @w.system(reads="ill.day", writes="ill.stage")
    def progress(c: tw.Batch) -> None:
        due = c.ill.day == c.tick % 10
        leaving = [due & (c.ill.stage == value) for value in values]
        for mask, following in zip(leaving, [*values[1:], values[0]], strict=True):
            c.ill.stage[mask] = following

    ns = median_ns(w.step, rounds)
    in_stage = (np.asarray(w["people"]["ill.stage"] == value, np.uint32) for value in values)
    return {"figure": ns / count, "answer": answer_of([np.arange(count, dtype=np.uint32), *in_stage])}


if __name__ == "__main__":
    run_contestant(
        {
            "python-move:plain": partial(move, buffered=False),
            "python-move:buffer": partial(move, buffered=True),
            "python-churn": churn,
            "python-stages:u8": partial(stages, field_type="u8", values=range(4)),
            "python-stages:enum": partial(stages, field_type="enum(S,E,I,R)", values=("S", "E", "I", "R")),
            "python-stages:symbol": partial(stages, field_type="symbol", values=("S", "E", "I", "R")),
            "python-gamma:keyed": partial(variates, distribution="gamma", keyed=True),
            "python-gamma:rng": partial(variates, distribution="gamma", keyed=False),
            "python-poisson:keyed": partial(variates, distribution="poisson", keyed=True),
            "python-poisson:rng": partial(variates, distribution="poisson", keyed=False),
            "python-life:sums": partial(life, by_sums=True),
            "python-life:evolve": partial(life, by_sums=False),
            "python-find": by_condition,
            "python-distances": distances,
            "rule-second-start": second_start,
            "sweep": sweep,
            **CLASSICS,
        },
        {
            "python-search": search,
            "rule-branching:rule": partial(branching, rule=True),
            "rule-branching:numpy": partial(branching, rule=False),
            "abm-seir": seir,
        },
    )

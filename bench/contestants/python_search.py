"""A search from a Python system: each point counts its neighbours, of which it has about a dozen."""

import numpy as np
import tickwork as tw
from python_data import SEED, answer_of
from python_harness import Report, median_ns


def search(count: int, rounds: int, threads: int) -> Report:
    w = tw.World(threads=threads)
    w.component("pos", "x:f32 y:f32")
    w.component("crowd", "seen:u32")
    w.table("units", components="pos crowd")
    w.grid("grid", table="units")
    x, y = np.random.default_rng(SEED).uniform(0, count**0.5, (2, count))
    w.spawn_many("units", count, {"pos.x": x, "pos.y": y})

    @w.system(reads="pos grid", writes="crowd")
    def look(c: tw.Batch) -> None:
        c.crowd.seen = c.count_within("grid", 2)

    ns = median_ns(w.step, rounds)
    return {"figure": ns / count, "answer": answer_of([np.asarray(w["units"]["crowd.seen"])])}

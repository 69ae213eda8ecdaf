"""A condition that is given at run time."""

import numpy as np
import tickwork as tw
from python_data import answer_of, colonists
from python_harness import Report, median_ns


def by_condition(count: int, rounds: int) -> Report:
    w = tw.World(threads=1)
    w.component("hungry")
    w.component("faction", "id:i32")
    w.component("cargo", "kind:enum(none,wood,stone)")
    w.component("life", "health:f32")
    w.table("people", components="faction cargo life", optional="hungry")
    columns = colonists(count)
    w.spawn_many("people", count, {**columns, "cargo.kind": np.array(["none", "wood", "stone"])[columns["cargo.kind"]]})
    where = "hungry and faction.id == 2 and (cargo.kind == wood or life.health < 0.25)"
    ns = median_ns(lambda: w.matches(where, "people"), rounds)
    return {"figure": ns / count, "answer": answer_of([np.flatnonzero(w.matches(where, "people")).astype(np.uint32)])}

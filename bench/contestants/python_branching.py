"""An illness that takes each person through four stages, as a rule and as a NumPy system.

branching_workloads.c has it in C. All three give the same bits.
"""

from typing import Any

import numpy as np
import tickwork as tw
from python_data import SEED, answer_of, scrambled
from python_harness import Report, median_ns

STAGES = ("well", "exposed", "infectious", "immune")
ENUM = f"enum({','.join(STAGES)})"


def as_rule(w: tw.World) -> None:
    @w.rule(tables="people")
    def progress(person: Any, c: Any) -> None:
        person.ill.days += 1
        if person.ill.stage == "exposed":
            person.ill.load = person.ill.load * 1.5 + 0.125
            if person.ill.load > 4:
                person.ill.stage = "infectious"
                person.ill.days = 0
        elif person.ill.stage == "infectious":
            old = person.body.age >= 65
            person.ill.load *= 0.9 if old else 0.75
            if person.random() < (0.1 if old else 0.25):
                person.ill.stage = "immune"
                person.ill.days = 0
                person.ill.load = 0.0
        elif person.ill.stage == "immune":
            if person.ill.days > 12 - person.body.age // 16:
                person.ill.stage = "well"
                person.ill.days = 0
        elif person.ill.days > 3 + person.body.age // 8:
            person.ill.stage = "exposed"
            person.ill.days = 0


def as_numpy(w: tw.World) -> None:
    """Masks for what is narrow, and indices for the floats and the draws, which only some rows need."""

    @w.system(tables="people", reads="body", writes="ill")
    def progress(c: tw.Batch) -> None:
        stage, days, load, age = c.ill.stage, c.ill.days, c.ill.load, c.body.age
        well, exposed, infectious, immune = (stage == code for code in range(len(STAGES)))
        days += 1
        moves_on = well & (days > 3 + (age >> 3)) | immune & (days > 12 - (age >> 4))

        rows = np.flatnonzero(exposed)
        load[rows] = grown = load.take(rows) * 1.5 + 0.125
        moves_on[rows] = grown > 4

        rows = np.flatnonzero(infectious)
        old = (age.take(rows) >= 65).view(np.uint8)
        moves_on[rows] = recovers = c.randoms(keys=c.entities()[rows], draw=0) < np.take([0.25, 0.1], old)
        load[rows] = load.take(rows) * np.take([0.75, 0.9], old) * ~recovers

        stage += moves_on
        stage &= len(STAGES) - 1
        days *= ~moves_on


def branching(count: int, rounds: int, threads: int, rule: bool) -> Report:
    """NumPy has the stage as a number, since it is fastest with arithmetic on it."""
    w = tw.World(seed=SEED, threads=threads)
    w.component("ill", f"stage:{ENUM if rule else 'u8'} days:i32 load:f64")
    w.component("body", "age:u8")
    people = w.table("people", components="ill body")
    (as_rule if rule else as_numpy)(w)
    load, days, stage, age = (scrambled(count, draw) % end for draw, end in enumerate((32, 8, len(STAGES), 90), 1))
    stages = np.take(STAGES, stage) if rule else stage
    w.spawn_many(people, count, {"ill.load": load / 8, "ill.days": days, "ill.stage": stages, "body.age": age})
    ns = median_ns(w.step, rounds)
    stages, days, load = (w["people"][f"ill.{field}"] for field in ("stage", "days", "load"))
    words = [
        np.asarray(stages.codes if rule else stages, np.uint32),
        days,
        *np.asarray(load).view("u4").reshape(-1, 2).T,
    ]
    return {"figure": ns / count, "answer": answer_of(words)}

"""The workloads that run the models of models/python, which must be on the path."""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import tickwork as tw
from python_classic import Settings, Statistics, at_both_sizes, flock_statistics, median_run, town_statistics
from python_data import SEED
from python_epidemic import first_cases, mean_day
from python_harness import Report

WARM_STARTS = 3
FIRST_TICK = """
import time, tickwork, wolf_sheep
w = tickwork.load_model(wolf_sheep, seed=1)
w.step()
print(time.monotonic(), w.hash())
"""


def of_meadow(w: tw.World, _: Settings) -> Statistics:
    return {"animals": len(w["sheep"]) + len(w["wolves"])}


def of_flock(w: tw.World, settings: Settings) -> Statistics:
    positions, headings = (np.column_stack([w["birds"][f"{name}.{axis}"] for axis in "xy"]) for name in ("pos", "vel"))
    return flock_statistics(positions, headings, settings)


def of_town(w: tw.World, settings: Settings) -> Statistics:
    x, y, groups = (np.asarray(w["agents"][name]) for name in ("pos.x", "pos.y", "group.id"))
    return town_statistics(x, y, groups, settings)


def classic(name: str, describe: Callable[[tw.World, Settings], Statistics], settings: Settings, seeds: int) -> Report:
    module = importlib.import_module(name)

    def run(given: Settings, seed: int) -> tw.World:
        w = tw.load_model(module, given, seed=seed)
        w.step(module.ticks)
        return w

    run({}, 0)  # compiles the rules
    return median_run(run, describe, settings, seeds)


def seir(people: int, days: int, threads: int) -> Report:
    module = importlib.import_module("seir")
    tw.load_model(module, {"people": 1000, "first_cases": 10}).step()  # compiles the rules
    w = tw.load_model(module, {"people": people, "first_cases": first_cases(people)}, seed=SEED, threads=threads)
    w.network("contacts").degree()  # the first look indexes the edges, which is set-up for the rivals too
    return {"figure": mean_day(w.step, days), "infected": int(np.count_nonzero(w["people"]["ill.stage"] != "S"))}


@contextmanager
def bytecode_cache() -> Iterator[str]:
    """A folder in which new Pythons keep their bytecode, which an installed package has and a checkout may lack."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        yield folder


def second_start(_entities: int, _rounds: int) -> Report:
    """Milliseconds from starting Python to the end of a first tick. One start before them fills the caches."""
    with bytecode_cache() as folder:
        environment = {**os.environ, "TICKWORK_CACHE": f"{folder}/rules"}

        def start() -> tuple[float, str]:
            began = time.monotonic()
            ended, answer = subprocess.check_output([sys.executable, "-c", FIRST_TICK], env=environment).split()
            return 1000 * (float(ended) - began), answer.decode()

        times, answers = zip(*(start() for _ in range(1 + WARM_STARTS)), strict=True)
    if len(set(answers)) > 1:
        sys.exit("a start with a warm cache gave another hash than the first")
    return {"figure": statistics.median_high(times[1:]), "answer": answers[0], "first": times[0]}


def sweep(animals: int, runs: int) -> Report:
    """Milliseconds a run: of a whole `tw.sweep` on one job, and of a bare loop that makes and steps the same worlds."""
    module = importlib.import_module("wolf_sheep")
    settings = {"side": round(2.5 * animals**0.5), "sheep.count": animals * 3 // 5, "wolves.count": animals * 2 // 5}

    def loop(seeds: range) -> tuple[float, list[int]]:
        began, sheep = time.perf_counter(), []
        for seed in seeds:
            w = tw.load_model(module, settings, seed=seed)
            w.step(module.ticks)
            sheep.append(len(w["sheep"]))
        return time.perf_counter() - began, sheep

    loop(range(1))  # compiles the rules
    with bytecode_cache():
        tw.sweep(module, settings=settings, jobs=1)  # fills it
        # Half of the loop on each side, so that a machine that changes pace favours neither.
        before, first = loop(range(runs // 2))
        began = time.perf_counter()
        study = tw.sweep(module, settings=settings, seeds=runs, seed=0, jobs=1)
        swept = time.perf_counter() - began
    after, second = loop(range(runs // 2, runs))
    if list(study.runs["rows(sheep)"]) != first + second:
        sys.exit("the sweep's runs differ from the loop's")
    return {"figure": 1000 * swept / runs, "loop": 1000 * (before + after) / runs, "answer": str(sum(first + second))}


CLASSICS = at_both_sizes(
    {
        "wolf-sheep": partial(classic, "wolf_sheep", of_meadow),
        "flocking": partial(classic, "flocking", of_flock),
        "schelling": partial(classic, "schelling", of_town),
    }
)

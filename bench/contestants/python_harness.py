"""What harness.c does for the contestants in C: arguments, timing and output."""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Mapping

Report = Mapping[str, float | str]
Workload = Callable[[int, int], Report]  # of entities and rounds
ThreadedWorkload = Callable[[int, int, int], Report]  # and of threads
DEFAULT_ROUNDS = 50


def median_ns(work: Callable[[], object], rounds: int) -> int:
    """The first round of several is a warm-up."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter_ns()
        work()
        times.append(time.perf_counter_ns() - start)
    return statistics.median_high(times[1:] or times)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def run_contestant(workloads: Mapping[str, Workload], threaded: Mapping[str, ThreadedWorkload] | None = None) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("workload", choices=[*workloads, *(threaded or {})])
    parser.add_argument("entities", type=positive)
    parser.add_argument("threads", nargs="?", type=positive, default=1)
    parser.add_argument("rounds", nargs="?", type=positive, default=DEFAULT_ROUNDS)
    given = parser.parse_args()
    if threaded and given.workload in threaded:
        print(json.dumps(threaded[given.workload](given.entities, given.rounds, given.threads)))
    elif given.threads == 1:
        print(json.dumps(workloads[given.workload](given.entities, given.rounds)))
    else:
        parser.error(f"{given.workload} runs on one thread")

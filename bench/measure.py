"""Runs one contestant at a time, and checks that their answers agree."""

import json
import math
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rows import ARK, CLASSIC_AGENTS, ECOSYSTEM, INSPECTOR, MESA, RECORDED, Run

TINY_ENTITIES, TINY_STEPS = 5000, 12
TINY_AGENTS = 200  # in the models that Mesa also runs
TIMEOUT_SECONDS = 600
# Where contestants draw random numbers of their own, these statistics must agree. The first number is the share by
# which a peer's slightly different rules may move one. The second allows for chance: it is about four standard
# deviations for one agent in one run, and is divided by the square root of the agents times the runs.
STATISTICS: dict[str, dict[str, tuple[float, float]]] = {
    "ecosystem": {"creatures": (0.02, 3)},
    "ecosystem-split": {"creatures": (0.02, 3)},
    "abm-wolf-sheep": {"animals": (0.15, 6)},
    "abm-flocking": {"neighbours": (0.02, 12), "aligned": (0.03, 4)},
    "abm-schelling": {"alike": (0.01, 2.5)},
    "abm-seir": {"infected": (0.005, 2)},
}
NOT_COMPARED = {(ARK, "neighbours")}  # its birds see further, and so fly closer


class BenchError(Exception):
    """A failure that makes the figures worthless."""


@dataclass(frozen=True)
class Output:
    numbers: Mapping[str, float]
    answer: str | None  # none where contestants draw random numbers of their own


def shrunk(run: Run) -> Run:
    if run.workload in CLASSIC_AGENTS:
        agents = min(CLASSIC_AGENTS[run.workload], TINY_AGENTS)
        return replace(run, entities=agents, steps=1 if run.program == MESA else TINY_STEPS)
    steps = run.steps if run.workload.startswith("abm-seir") else TINY_STEPS  # an epidemic has to run its course
    return replace(run, entities=min(run.entities, TINY_ENTITIES), steps=steps)


def statistics_of(run: Run) -> Mapping[str, tuple[float, float]]:
    return STATISTICS.get(run.question[0].removesuffix("-small").removesuffix("-large"), {})


def parse(run: Run, text: str) -> Output:
    members = json.loads(text)
    statistics = statistics_of(run) if run.program == ECOSYSTEM or run.workload.startswith("abm-") else {}
    numbers = {name: float(members[name]) for name in {"figure", *statistics, *members} - {"answer"}}
    return Output(numbers, None if statistics else str(members["answer"]))


def run_once(run: Run, program: Path, scratch: Path) -> Output:
    command = [
        str(program),
        run.workload,
        str(run.entities),
        str(run.threads),
        *([str(run.steps)] if run.steps else []),
    ]
    caches = {"TICKWORK_CACHE": str(scratch / "rules"), "NUMBA_CACHE_DIR": str(scratch / "numba")}
    environment = {**os.environ, "BENCH_SCRATCH": str(scratch), **caches}
    shown = " ".join(command)
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, check=False, env=environment, timeout=TIMEOUT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchError(f"cannot run `{shown}`: {error}") from error
    if done.returncode:
        raise BenchError(f"`{shown}` ended with status {done.returncode}: {done.stderr.strip()}")
    try:
        return parse(run, done.stdout)
    except (ValueError, KeyError, TypeError) as error:
        raise BenchError(f"`{shown}` printed {done.stdout!r}, not the JSON of a contestant: {error!r}") from error


def check_agreement(run: Run, output: Output, other_run: Run, other: Output) -> None:
    if output.answer is not None and other.answer is not None:
        agree, got, wanted = output.answer == other.answer, output.answer, other.answer
    elif any(each.program == INSPECTOR or each.workload == RECORDED.workload for each in (run, other_run)):
        return  # these count nothing, and are checked by their hash against the plain run
    else:
        # Another program draws other random numbers, so only statistics can be compared.
        seeds = min(run.steps, other_run.steps) if run.workload in CLASSIC_AGENTS else 1
        tolerances = {
            name: by_rules + by_chance / math.sqrt(run.entities * seeds)
            for name, (by_rules, by_chance) in statistics_of(run).items()
            if NOT_COMPARED.isdisjoint({(run.program, name), (other_run.program, name)})
        }
        agree = all(math.isclose(output.numbers[n], other.numbers[n], rel_tol=most) for n, most in tolerances.items())
        got, wanted = (", ".join(f"{each.numbers[name]:g} {name}" for name in tolerances) for each in (output, other))
    if not agree:
        raise BenchError(
            f"the answers differ at {run.entities} entities: {run.program} {run.workload} on {run.threads} thread(s) "
            f"gave {got}, but {other_run.program} {other_run.workload} on {other_run.threads} gave {wanted}"
        )


class Contestants:
    """`scratch` is a folder in which they may leave things for their later processes."""

    def __init__(self, programs: Mapping[str, Path], scratch: Path, tiny: bool) -> None:
        self.programs, self.scratch, self.tiny = programs, scratch, tiny
        self.answers: dict[tuple[str, int, int], dict[Run, Output]] = {}

    def measure(self, run: Run) -> Output:
        run = shrunk(run) if self.tiny else run
        output = run_once(run, self.programs[run.program], self.scratch)
        earlier = self.answers.setdefault(run.question, {})
        for other_run, other in earlier.items():
            check_agreement(run, output, other_run, other)
        earlier.setdefault(run, output)
        return output

"""Runs one contestant at a time, and checks that their answers agree."""

import json
import math
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rows import ECOSYSTEM, MESA_MODELS, Run

TINY_ENTITIES, TINY_STEPS = 5000, 12
TINY_AGENTS, TINY_TICKS = 600, 4  # for the models that Mesa also runs
TIMEOUT_SECONDS = 600


class BenchError(Exception):
    """A failure that makes the figures worthless."""


@dataclass(frozen=True)
class Output:
    numbers: Mapping[str, float]
    answer: str | None  # none where contestants draw random numbers of their own


def shrunk(run: Run) -> Run:
    if run.workload in MESA_MODELS:
        return Run(run.program, run.workload, TINY_AGENTS, run.threads, TINY_TICKS)
    return Run(run.program, run.workload, min(run.entities, TINY_ENTITIES), run.threads, TINY_STEPS)


def parse(run: Run, text: str) -> Output:
    members = json.loads(text)
    statistics = MESA_MODELS.get(run.workload, ("creatures",) if run.program == ECOSYSTEM else ())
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
    environment = {**os.environ, "BENCH_SCRATCH": str(scratch)}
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
    else:
        # Another program draws other random numbers, so only statistics can be compared.
        names = MESA_MODELS.get(run.workload, ("creatures",))
        tolerance = 0.02 + 3 / math.sqrt(run.entities)
        agree = all(math.isclose(output.numbers[name], other.numbers[name], rel_tol=tolerance) for name in names)
        got, wanted = (", ".join(f"{each.numbers[name]:g} {name}" for name in names) for each in (output, other))
    if not agree:
        raise BenchError(
            f"the answers differ at {run.entities} entities: {run.program} {run.workload} on {run.threads} thread(s) "
            f"gave {got}, but {other_run.program} {other_run.workload} on {other_run.threads} gave {wanted}"
        )


class Contestants:
    """`scratch` is a folder in which they may leave things for their later processes."""

    def __init__(self, programs: Mapping[str, Path], scratch: Path, tiny: bool) -> None:
        self.programs, self.scratch, self.tiny = programs, scratch, tiny
        self.first_answers: dict[tuple[str, int, int], tuple[Run, Output]] = {}

    def measure(self, run: Run) -> Output:
        run = shrunk(run) if self.tiny else run
        output = run_once(run, self.programs[run.program], self.scratch)
        check_agreement(run, output, *self.first_answers.setdefault(run.question, (run, output)))
        return output

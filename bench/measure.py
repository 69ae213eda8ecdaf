"""Runs the contestants in turns, and checks that they agree."""

import json
import math
import subprocess
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rows import MESA, MESA_MODELS, OUTSIDE, TICKWORK, M, Run

TINY_ENTITIES, TINY_ROUNDS = 5000, 12
TINY_AGENTS, TINY_TICKS = 600, 4  # for the models that Mesa also runs
TIMEOUT_SECONDS = 600


class BenchError(Exception):
    """A failure that makes the figures worthless."""


@dataclass(frozen=True)
class Output:
    numbers: Mapping[str, float]
    answer: str | None  # none where contestants draw random numbers of their own


Outputs = Mapping[Run, list[Output]]


def shrunk(run: Run) -> Run:
    if run.workload in MESA_MODELS:
        return Run(run.program, run.workload, TINY_AGENTS, run.threads, TINY_TICKS)
    return Run(run.program, run.workload, min(run.entities, TINY_ENTITIES), run.threads, TINY_ROUNDS)


def most_repeats(run: Run) -> int:
    """The longest runs are repeated less, to keep the whole to a few minutes."""
    if run.entities >= (10 * M if run.workload == "ecosystem" else 100 * M):
        return 2
    return 3 if run.entities >= 10 * M or run.program == MESA else sys.maxsize


def command_of(run: Run, program: Path) -> list[str]:
    if run.program == OUTSIDE:
        return [str(program), str(run.entities), str(run.rounds)]
    return [str(program), run.workload, str(run.entities), str(run.threads), *([str(run.rounds)] if run.rounds else [])]


def parse(run: Run, text: str) -> Output:
    members = json.loads(text)
    if run.program == OUTSIDE:
        figure = float(members["ms_per_tick"]) * 1e6 / run.entities
        return Output({"figure": figure, "creatures": float(members["creatures"])}, None)
    statistics = MESA_MODELS.get(run.workload, ())
    numbers = {name: float(members[name]) for name in {"figure", *statistics, *members} - {"answer"}}
    return Output(numbers, None if statistics else str(members["answer"]))


def run_once(run: Run, program: Path) -> Output:
    command = command_of(run, program)
    shown = " ".join(command)
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=TIMEOUT_SECONDS)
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


def measure(wanted: Iterable[Run], programs: Mapping[str, Path], repeats: int, tiny: bool) -> Outputs:
    """Makes `repeats` passes over the runs, to and fro, with the runs that are compared next to each other."""
    actual = {run: shrunk(run) if tiny else run for run in wanted if run.program in programs}
    order = sorted(dict.fromkeys(actual.values()), key=lambda run: (run.question, run.program != TICKWORK))
    outputs: dict[Run, list[Output]] = {run: [] for run in order}
    firsts: dict[tuple[str, int, int], tuple[Run, Output]] = {}
    for repeat in range(repeats):
        due = [run for run in order if repeat < most_repeats(run)]
        print(f"pass {repeat + 1} of {repeats}: {len(due)} runs", file=sys.stderr)
        for run in reversed(due) if repeat % 2 else due:
            output = run_once(run, programs[run.program])
            check_agreement(run, output, *firsts.setdefault(run.question, (run, output)))
            outputs[run].append(output)
    return {run: outputs[stand_in] for run, stand_in in actual.items()}

"""Runs the benchmark and prints its table. A missed target is shown; only a failure or a wrong answer is an error."""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

import saved
from measure import BenchError, Contestants
from page import around_figures, full_table, losses, write_page
from results import Result, judge
from rounds import play
from rows import ROWS, Row


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("manifest", type=Path, help="contestants.json, which CMake writes")
    add("--only", default="", metavar="REGEX", help="run the rows whose names match")
    add("--repeats", type=int, metavar="N", help="the rounds that every row starts with (default 2 to 5, by its cost)")
    add("--most-rounds", type=int, default=200, metavar="N", help="for a row that stays undecided (default 200)")
    add("--minutes", type=float, default=18, metavar="N", help="add no rounds after this long (default 18)")
    add("--tiny", action="store_true", help="a few thousand entities: checks answers, not speed")
    add("--json", type=Path, metavar="FILE", help="write the figures here")
    add("--page", type=Path, metavar="FILE", help="put the tables in this page, and the chart beside it")
    add("--saved", type=Path, metavar="FILE", help="keep each result here as it comes; --only leaves the other rows")
    add("--resume", action="store_true", help="skip the rows that --saved has")
    arguments = parser.parse_args()
    try:
        if not any(re.search(arguments.only, row.name) for row in ROWS):
            parser.error(f"no row matches {arguments.only!r}; the rows are {' '.join(row.name for row in ROWS)}")
    except re.error as error:
        parser.error(f"{arguments.only!r} is not a regular expression: {error}")
    if arguments.repeats is not None and arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.resume and not arguments.saved:
        parser.error("--resume needs --saved, the file of the run to go on with")
    return arguments


def read_manifest(path: Path) -> tuple[dict[str, Path], str]:
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
        return {name: Path(program) for name, program in manifest["programs"].items()}, manifest["versions"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BenchError(f"cannot read the list of contestants {path}: {error}; `make bench` builds it") from error


def rows_for(programs: Mapping[str, Path], repeats: int | None) -> list[Row]:
    """The rows as this build can run them. Without the Python package, say, it has no figure of ours for some."""
    return [
        replace(
            row,
            rivals=tuple(run for run in row.rivals if run.program in programs),
            beside=tuple(run for run in row.beside if run.program in programs),
            rounds=repeats or row.rounds,
        )
        for row in ROWS
        if row.ours.program in programs
    ]


def run(arguments: argparse.Namespace) -> None:
    programs, versions = read_manifest(arguments.manifest)
    setting = f"{saved.machine()}, with {versions}" + (", at tiny sizes" if arguments.tiny else "")
    rows = rows_for(programs, arguments.repeats)
    chosen = [row for row in rows if re.search(arguments.only, row.name)]
    if not chosen:
        lacking = next(row.ours.program for row in ROWS if re.search(arguments.only, row.name))
        raise BenchError(f"the contestant {lacking} is not built; `make bench` builds it")
    results: dict[str, Result] = {}
    if arguments.saved and (arguments.resume or arguments.only):
        results = saved.load(arguments.saved, setting)
    if arguments.page:
        around_figures(arguments.page)  # so as to fail before the minutes of measuring
        if missing := [row.name for row in rows if row not in chosen and row.name not in results]:
            raise BenchError(f"the page would lack {len(missing)} rows, such as {missing[0]}; make a whole run first")

    due = [row for row in chosen if not (arguments.resume and row.name in results)]
    with tempfile.TemporaryDirectory() as scratch:
        contestants = Contestants(programs, Path(scratch), arguments.tiny)
        for group in play(due, contestants.measure, arguments.most_rounds, 60 * arguments.minutes):
            names = " ".join(row.name for row in group.rows)
            print(f"{len(group.rounds)} rounds in {group.seconds:.0f} s: {names}", file=sys.stderr)
            results |= {row.name: judge(row, group.rounds) for row in group.rows}
            if arguments.saved:
                saved.save(arguments.saved, setting, results)

    shown = [results[row.name] for row in chosen]
    print(f"{full_table(shown)}\n{losses(shown)}\nAll answers agree. Built with {versions}.")
    whole = [results[row.name] for row in rows if row.name in results]
    if arguments.json:
        arguments.json.write_text(json.dumps([asdict(result) for result in whole], indent=1) + "\n", encoding="utf-8")
    if arguments.page:
        write_page(arguments.page, whole, setting)


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except (BenchError, OSError) as failure:
        sys.exit(f"bench: {failure}")

"""Runs the benchmark and prints its table. A missed target is shown; only a failure or a wrong answer is an error."""

import argparse
import json
import os
import re
import sys
from pathlib import Path

from measure import BenchError, measure
from page import around_figures, write_page
from results import as_json, as_table, judge
from rows import OUTSIDE, ROWS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="contestants.json, which CMake writes")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the rows whose names match")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="processes for each figure (default 5)")
    parser.add_argument("--tiny", action="store_true", help="a few thousand entities: checks answers, not speed")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here")
    parser.add_argument("--page", type=Path, metavar="FILE", help="put the table in this page, and the chart beside it")
    arguments = parser.parse_args()
    try:
        arguments.rows = [row for row in ROWS if re.search(arguments.only, row.name)]
    except re.error as error:
        parser.error(f"{arguments.only!r} is not a regular expression: {error}")
    if not arguments.rows:
        parser.error(f"no row matches {arguments.only!r}; the rows are {' '.join(row.name for row in ROWS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def read_manifest(path: Path) -> tuple[dict[str, Path], str]:
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
        return {name: Path(program) for name, program in manifest["programs"].items()}, manifest["versions"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BenchError(f"cannot read the list of contestants {path}: {error}; `make bench` builds it") from error


def run(arguments: argparse.Namespace) -> None:
    programs, versions = read_manifest(arguments.manifest)
    if outside := os.environ.get("BENCH_ECOSYSTEM_PEER"):
        programs[OUTSIDE] = Path(outside).absolute()
    # A build without the Python package has no figure of ours for its rows.
    rows = [row for row in arguments.rows if row.ours.program in programs]
    if not rows:
        raise BenchError(f"the contestant {arguments.rows[0].ours.program} is not built; `make bench` builds it")
    if arguments.page:
        around_figures(arguments.page)  # so as to fail before the minutes of measuring
    wanted = [run for row in rows for run in row.runs]
    outputs = measure(wanted, programs, arguments.repeats, arguments.tiny)
    results = [judge(row, outputs) for row in rows]

    verdicts = [result.verdict for result in results]
    print(as_table(results))
    print(f"All answers agree. Targets: {verdicts.count('met')} met, {verdicts.count('MISSED')} missed, ", end="")
    print(f"{verdicts.count('no peer')} without a peer. Built with {versions}.")
    if arguments.json:
        arguments.json.write_text(as_json(results), encoding="utf-8")
    if arguments.page:
        write_page(arguments.page, results, versions)


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except (BenchError, OSError) as failure:
        sys.exit(f"bench: {failure}")

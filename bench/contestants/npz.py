"""The NumPy contestant: savez_compressed and load, of the columns that the Tickwork contestant hands over."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from python_harness import median_ns

Columns = dict[str, Any]
WORD, LONG = 2**32, 2**64


def dtype_of(type_name: str) -> str:
    if type_name in ("entity", "symbol"):
        return "u8"
    return "?" if type_name == "bool" else f"{type_name[0]}{int(type_name[1:]) // 8}"


def fetch_columns(tickwork: Path, entities: str, threads: str, folder: Path) -> Columns:
    subprocess.run([tickwork.absolute(), "columns", entities, threads], cwd=folder, check=True, stdout=subprocess.PIPE)
    return {path.stem: np.fromfile(path, dtype_of(path.suffix[1:])) for path in sorted(folder.iterdir())}


def load(path: Path) -> Columns:
    with np.load(path) as archive:
        return dict(archive)


def answer_of(columns: Columns) -> int:
    """The sum of each column's bytes, through answer_with of harness.c."""
    answer = 0
    for column in columns.values():
        total, mixed = int(column.view("u1").sum(dtype="u8")), 8
        for word in (total % WORD, total // WORD):
            mixed = (mixed ^ word) * 0x9E3779B97F4A7C15 % LONG
            mixed ^= mixed >> 32
        answer += mixed
    return answer % LONG


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tickwork", type=Path, help="bench_tickwork")
    parser.add_argument("workload", choices=["save", "load"])
    parser.add_argument("entities")
    parser.add_argument("threads", nargs="?", default="1")
    parser.add_argument("rounds", nargs="?", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Compressing takes seconds, so the processes of one benchmark share the archive that the first one writes.
        path = Path(os.environ.get("BENCH_SCRATCH", folder)) / f"columns-{given.entities}.npz"
        columns = load(path) if path.exists() else fetch_columns(given.tickwork, given.entities, given.threads, folder)
        if given.workload == "save":
            ns = median_ns(lambda: np.savez_compressed(path, **columns), given.rounds)
        else:
            if not path.exists():
                np.savez_compressed(path, **columns)
            ns = median_ns(lambda: load(path), given.rounds)
        print(json.dumps({"figure": ns, "answer": f"{answer_of(load(path)):016x}", "file_bytes": path.stat().st_size}))


if __name__ == "__main__":
    main()

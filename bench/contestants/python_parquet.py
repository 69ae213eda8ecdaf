"""A population from a Parquet file into a world, against pyarrow's reading of that file alone."""

import statistics
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import tickwork as tw
from python_data import answer_of, scrambled
from python_harness import Report, run_contestant

STAGES = ["S", "E", "I", "R"]


def write_people(path: Path, count: int) -> None:
    """With the types that pandas would give: 64-bit numbers, and plain text."""
    arrow = import_module("pyarrow")
    columns = {
        "age": (scrambled(count, 1) % 100).astype(np.int64),
        "household": np.arange(count, dtype=np.int64) // 3,
        "x": scrambled(count, 2) / 2**22,
        "y": scrambled(count, 3) / 2**22,
        "stage": arrow.array(STAGES).take(scrambled(count, 4) % len(STAGES)),
    }
    import_module("pyarrow.parquet").write_table(arrow.table(columns), path)


def load_people(count: int, rounds: int) -> Report:
    """The figure includes the reading. The first round of several is a warm-up."""
    read_table = import_module("pyarrow.parquet").read_table
    reads, loads, answer = [], [], ""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "people.parquet")
        write_people(path, count)
        for _ in range(rounds):
            with tw.World() as w:
                w.component("person", f"age:u8 household:u32 stage:enum({','.join(STAGES)})")
                w.component("pos", "x:f32 y:f32")
                people = w.table("people", "person pos")
                start = time.perf_counter_ns()
                frame = read_table(path)
                reads.append(time.perf_counter_ns() - start)
                w.spawn_frame(people, frame)
                loads.append(time.perf_counter_ns() - start)
                del frame
                answer = answer or answer_of(np.asarray(people[name]) for name in ("person.household", "pos.x"))
    load, read = (statistics.median_high(times[1:] or times) / count for times in (loads, reads))
    return {"figure": load, "read": read, "answer": answer}


if __name__ == "__main__":
    run_contestant({"parquet-load": load_people})

"""What the tests of sweeps share: witness.c, and ways to hold, watch and kill a sweep."""

import csv
import subprocess
import time
from pathlib import Path

from command import TICKWORK, TIMEOUT_SECONDS, CommandTest

SWEEP = ["sweep", "witness.lua", "--vary", "n=1,2,3,4", "--seeds", "2"]
EVERY_RUN = [(n, seed) for n in (1, 2, 3, 4) for seed in (7, 8)]


def is_alive(process):
    """A zombie has ended: whether it is collected is up to the machine's first process."""
    try:
        return Path(f"/proc/{process}/stat").read_text(encoding="utf-8").rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class SweepTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("witness.lua", 'return { model = "witness.so", ticks = 3, seed = 7 }')
        self.write("ran", "")

    def rows(self, name="out.csv"):
        with (self.folder / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def sightings(self):
        return [tuple(map(int, line.split())) for line in self.read("ran").splitlines()]

    def ran(self):
        return sorted((n, seed) for n, seed, _ in self.sightings())

    def reference(self, words=SWEEP, status=0):
        """The CSV of an undisturbed sweep on one job, which is then wiped from the file "ran"."""
        for earlier in self.folder.glob("reference.csv*"):
            earlier.unlink()
        self.tickwork(*words, "--jobs", 1, "--out", "reference.csv", status=status)
        self.write("ran", "")
        return self.read("reference.csv")

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def start_held(self, *words, launcher=(), env=None):
        """Starts SWEEP on two jobs in all, and returns once four runs are done and both jobs are stuck at n = 3."""
        self.write("hold-3", "")
        command = [*launcher, TICKWORK, *SWEEP, "--out", "out.csv", *words]
        sweep = self.enter(
            subprocess.Popen(
                command, cwd=self.folder, env=env, stderr=subprocess.PIPE, text=True, start_new_session=True
            )
        )
        self.addCleanup(sweep.kill)
        self.wait_until(lambda: len(self.ran()) == 6 or sweep.poll() is not None)
        self.assertEqual(self.ran(), EVERY_RUN[:6])
        return sweep

    def release_once_dead(self):
        self.wait_until(lambda: not any(is_alive(process) for _, _, process in self.sightings()))
        self.assertFalse((self.folder / "out.csv").exists())
        (self.folder / "hold-3").unlink()
        self.write("ran", "")

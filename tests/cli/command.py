"""What the tests of the command share: a scratch folder, small scenarios, and ways to run and judge."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TICKWORK_BUILD"]).resolve()
TICKWORK = BUILD / "tickwork"
MEADOW = ROOT / "scenarios/meadow.lua"
PROBE_NAME = 'probe <"&\\>'
TIMEOUT_SECONDS = 300

SMALL = """\
local side = 20
return {
  model = "ecosystem",
  seed = 1,
  ticks = 10,
  hz = 30,
  world = { width = side, height = side },
  creature = { count = 100, speed = 8, turn = 0.3, burn = 10, reach = 0.5, split_at = 10, hungry_below = 2 },
  food = { count = 120, value = 5 },
  spawners = { { x = 0, y = 0, width = side, height = side, rate = 200 } },
}
"""


class CommandTest(unittest.TestCase):
    """Runs in a folder that has small.lua, of the ecosystem, and probe.lua, of probe.c."""

    def setUp(self):
        self.folder = Path(self.enter(tempfile.TemporaryDirectory()))
        for library in BUILD.glob("tests/cli/*.so"):
            (self.folder / library.name).symlink_to(library)
        self.write("small.lua", SMALL)
        self.write("probe.lua", 'return { model = "probe.so", ticks = 20, hz = 10 }')

    def enter(self, context):
        value = context.__enter__()
        self.addCleanup(context.__exit__, None, None, None)
        return value

    def write(self, name, content):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def tickwork(self, *words, status=0, **streams):
        result = subprocess.run(
            [TICKWORK, *map(str, words)],
            cwd=self.folder,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
            check=False,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
        )
        self.assertEqual(result.returncode, status, f"{words}\n{result.stderr}")
        return result

    def run_json(self, *words):
        return json.loads(self.tickwork("run", *words, "--json").stdout)

    def hash_of(self, *words):
        return self.run_json(*words)["hash"]

    def assert_says(self, text, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, text)

    def assert_refused(self, words, *phrases):
        """Exit status 2, no result, and one line that holds each phrase."""
        with self.subTest(words=words, phrases=phrases):
            result = self.tickwork(*words, status=2)
            self.assertEqual(result.stdout, "")
            self.assertRegex(result.stderr, r"\Atickwork: .*\n\Z")
            self.assert_says(result.stderr, *phrases)

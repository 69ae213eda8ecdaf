"""The lines of measures, live and from a recording, and a run that its model stops."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from serving import ROOT, TICKWORK, TIMEOUT_SECONDS, Server

CENSUS = ROOT / "tests/inspector/census.lua"


class Census(unittest.TestCase):
    def serve(self, *words):
        server = Server(*words)
        self.addCleanup(server.stop)
        return server

    def recorded(self, *words):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name) / "census.twr"
        command = [TICKWORK, "run", CENSUS, "--record", path, *words]
        subprocess.run(command, check=True, capture_output=True, timeout=TIMEOUT_SECONDS)
        return self.serve("view", path).get("measures")

    def test_a_live_run_gains_points_until_it_stops(self):
        live = self.serve("run", CENSUS, "--paused")
        self.assertEqual([line["ticks"] for line in live.get("measures")["lines"]], [[0]] * 5)
        live.step_to(3)
        self.assertEqual(live.get("measures")["lines"][1]["values"], [0, 1, 2, 3])
        live.post("step", ticks=50)
        while not (status := live.get("status"))["finished"]:
            self.assertLessEqual(status["tick"], 10)
        self.assertEqual((status["tick"], status["failure"]), (10, None))
        lines = live.get("measures")["lines"]
        self.assertEqual(lines, self.recorded()["lines"])
        well, _, days, healthy, odd = lines
        self.assertEqual((well["measure"], well["group"], well["values"]), ("people", "well", [*range(10, -1, -1)]))
        self.assertEqual((days["ticks"], days["values"], days["spans"]), ([0, 4, 8, 10], [0, 4, 8, 10], [1] * 4))
        self.assertEqual((healthy["values"][-2:], odd["group"]), ([9, None], '<b>&"\t'))

    def test_a_long_run_is_thinned_to_means(self):
        answer = self.recorded("--set", "people=1100")
        ill = answer["lines"][1]
        self.assertEqual((ill["ticks"], ill["spans"]), ([*range(1, 1100, 2), 1100], [2] * 550 + [1]))
        self.assertEqual(ill["values"], [tick - 0.5 for tick in range(1, 1100, 2)] + [1100])
        self.assertFalse(answer["has_more"])


if __name__ == "__main__":
    unittest.main()

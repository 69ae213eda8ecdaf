"""Resources over time, histograms, and the page that holds an entity."""

import collections
import math
import subprocess
import tempfile
import unittest
from pathlib import Path

from serving import ROOT, TICKWORK, TIMEOUT_SECONDS, Server

TANK = ROOT / "tests/inspector/tank.lua"


class Tank(unittest.TestCase):
    def serve(self, *words):
        server = Server(*words)
        self.addCleanup(server.stop)
        return server

    def whole(self, server, column):
        while not (series := server.get("series", table="tank", column=column))["complete"]:
            pass
        return dict(zip(series["ticks"], series["values"], strict=True))

    def test_a_resource_is_the_same_live_and_replayed(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name) / "tank.twr"
        command = [TICKWORK, "run", TANK, "--record", path, "--keyframe-every", "10"]
        subprocess.run(command, check=True, capture_output=True, timeout=TIMEOUT_SECONDS)
        live, bare = self.serve("run", TANK, "--paused"), self.serve("view", path)
        live.step_to(20)
        for server in live, self.serve("view", path, "--model", TANK):
            self.assertEqual(self.whole(server, "tank.level"), {t: t / 2 for t in range(21)})
            self.assertEqual(self.whole(server, "tank.stage=full"), {t: t >= 5 for t in range(21)})
        self.assertEqual(self.whole(bare, "tank.level"), {0: 0, 10: 5, 20: 10})
        self.assertEqual({server.get("schema")["plot"] for server in (live, bare)}, {"flows:flow tank.level"})
        flows = live.get("rows", table="flows")
        self.assertEqual((flows["shed"], flows["shed"] + flows["total"]), (flows["rows"][0], 20))
        self.assertGreater(flows["shed"], 0)
        self.assertEqual(bare.get("rows", table="flows", tick=20)["shed"], 0)

    def test_a_histogram_counts_each_finite_value_once(self):
        for scale in 0.25, 0, 4e306, 1e-305:
            server = self.serve("run", TANK, "--paused", "--set", f"scale={scale}")
            rows = server.get("rows", table="drops")["columns"]
            for column, bins in ("drop.size", 4), ("drop.size", 30), ("drop.n", 30), ("dye.shade", 30):
                with self.subTest(scale=scale, column=column, bins=bins):
                    got = server.get("histogram", table="drops", column=column, bins=bins)
                    values = [value for value in rows[column] if value not in (None, "NaN")]
                    wanted = collections.Counter(math.floor(value / got["width"]) for value in values)
                    self.assertEqual({got["first"] + i: n for i, n in enumerate(got["counts"]) if n}, wanted)
                    self.assertEqual(got["left_out"], 100 - len(values))
                    self.assertLessEqual(len(got["counts"]), bins)
        self.assertEqual(server.get("histogram", table="drops", column="drop.n")["counts"], [5] * 20)
        self.assertEqual(server.get("histogram", table="drops", column="has(dye)")["counts"], [75, 25])
        self.assertEqual(server.get("histogram", table="tank", column="tank.stage")["counts"], [1, 0])
        self.assertEqual(server.get("histogram", table="flows", column="flow.inward")["counts"], [])
        camp = self.serve("run", ROOT / "tests/inspector/camp.lua", "--paused")
        status, body = camp.ask("GET", "histogram", {"table": "units", "column": "path.steps"})
        self.assertEqual((status, "one number" in body["error"]), (400, True))

    def test_a_page_moves_to_hold_an_entity(self):
        server = self.serve("run", TANK, "--paused")
        for sort in {}, {"sort": "drop.size"}, {"sort": "dye.shade"}:
            for more in {}, {"descending": 1}, {"where": "drop.n > 40"}, {"where": "drop.n > 40", "descending": 1}:
                asked = {"table": "drops", **sort, **more}
                order = server.get("rows", **asked)["entities"]
                for place in 0, 9, 10, 19, 20, len(order) - 1:
                    page = server.get("rows", **asked, first=10, count=10, entity=order[place])
                    first = 10 if 10 <= place < 20 else max(0, place - 5)
                    self.assertEqual((page["place"], page["first"]), (place, first), asked)
                    self.assertEqual(page["entities"], order[first : first + 10])
        for entity in "drops:0:1", "drops:500:1", "taps:0:1", "flows:0:1":
            page = server.get("rows", table="drops", where="drop.n > 40", first=3, entity=entity)
            self.assertEqual((page["place"], page["first"]), (None, 3))
        self.assertEqual(server.ask("GET", "rows", {"table": "drops", "entity": "drops"})[0], 400)


if __name__ == "__main__":
    unittest.main()

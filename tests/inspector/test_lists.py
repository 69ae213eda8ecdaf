"""Lists, enums and entities that have moved, in the routes."""

import json
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from serving import ROOT, TICKWORK, TIMEOUT_SECONDS, Server

CAMP = ROOT / "tests/inspector/camp.lua"


class Camp(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        recording = Path(folder.name) / "camp.twr"
        subprocess.run([TICKWORK, "run", CAMP, "--record", recording], check=True, stdout=subprocess.DEVNULL)
        cls.server = Server("view", recording, "--model", CAMP)
        cls.addClassCleanup(cls.server.stop)

    def picture(self, query):
        """Its header, and the shades of its first layer."""
        with self.server.opener.open(f"{self.server.origin}/api/map?{query}", timeout=TIMEOUT_SECONDS) as answer:
            body = answer.read()
        (length,) = struct.unpack_from("<I", body)
        header = json.loads(body[4 : 4 + length])
        start = (4 + length + 7) // 8 * 8 + header["layers"][0]["points"]["shades"]
        return header, list(body[start : start + header["layers"][0]["inside"]])

    def test_rows_that_meet_a_condition(self):
        def numbers(**more):
            page = self.server.get("rows", table="units", tick=0, where="mind.mood != calm", columns="tag.n", **more)
            self.assertEqual(page["total"], 4)
            return page["columns"]["tag.n"]

        self.assertEqual(numbers(), [1, 2, 4, 5])
        self.assertEqual(numbers(first=1, count=2), [2, 4])
        self.assertEqual(numbers(first=1, descending=1), [4, 2, 1])
        self.assertEqual(numbers(first=2, sort="pos.y", descending=1), [1, 4])
        self.assertEqual(numbers(first=9, descending=1), [])
        for tick, rows in enumerate([[], [0], [0, 1]]):
            self.assertEqual(
                self.server.get("rows", table="falls", tick=tick, where="plan.stage == late")["rows"], rows
            )
        status, body = self.server.ask("GET", "rows", {"table": "units", "where": "mind.mod == calm"})
        self.assertEqual(status, 400)
        self.assertIn('did you mean "mind.mood"?', body["error"])

    def test_the_schema_and_the_plan(self):
        units = next(table for table in self.server.get("schema")["tables"] if table["name"] == "units")
        columns = {c["name"]: (c["type"], c["length"], c["list"], c["names"]) for c in units["columns"]}
        self.assertEqual(columns["mind.mood"], ("enum", 1, False, ["calm", "angry", "<b>"]))
        self.assertEqual(columns["path.steps"], ("i32", 0, True, []))
        access = {(one["access"], one["table"]) for one in self.server.get("systems")["systems"][0]["access"]}
        self.assertLessEqual({("moves", "units"), ("moves", "corpses"), ("clones", "units")}, access)

    def test_cells_and_their_order(self):
        columns = self.server.get("rows", table="units")["columns"]
        self.assertEqual(columns["mind.mood"], ["calm", "angry", "<b>"] * 2)
        self.assertEqual(columns["path.steps"][:3], [[], [1], [1, 2]])
        self.assertEqual(columns["path.steps"][5], {"length": 100, "first": list(range(1, 65))})
        self.assertEqual(columns["bag.friends"][:2], [None, ["units:0:1", "corpses:0:1"]])
        self.assertEqual(columns["bag.words"][1], ["rope", 'a "b", c'])
        self.assertEqual(self.server.get("rows", table="units", sort="mind.mood")["rows"], [2, 5, 1, 4, 0, 3])
        by_length = self.server.get("rows", table="units", sort="path.steps", descending=1)
        self.assertEqual(by_length["rows"], [5, 4, 3, 2, 1, 0])

    def test_a_moved_entity_is_found_where_it_lives(self):
        self.assertEqual(self.server.get("entity", id="units:0:1")["table"], "units")
        moved = self.server.get("entity", id="units:0:1", tick=2)
        self.assertEqual([moved[key] for key in ("table", "row", "alive", "died")], ["corpses", 1, True, None])
        self.assertEqual(moved["values"]["tag.n"], 0)
        holders = {(one["table"], one["column"]): sorted(one["entities"]) for one in moved["referrers"]}
        self.assertEqual(
            holders, {("units", "bag.friends"): ["units:3:1", "units:5:1"], ("corpses", "bag.friends"): ["units:1:1"]}
        )
        holder = self.server.get("entity", id="units:5:1", tick=2)
        self.assertEqual(holder["values"]["path.steps"], list(range(1, 99)))
        self.assertEqual(holder["references"][0], {"column": "bag.friends[0]", "entity": "units:0:1", "alive": True})
        self.assertEqual(self.picture("layers=corpses,units&tick=2&selected=units:1:1")[0]["selected"], [2, 1])

    def test_colours(self):
        header, shades = self.picture("layers=units:mind.mood")
        self.assertEqual(
            (header["layers"][0]["scale"], shades), ({"categories": ["calm", "angry", "<b>"]}, [0, 1, 2] * 2)
        )
        self.assertEqual(self.picture("layers=units:path.steps")[0]["layers"][0]["scale"], {"low": 0, "high": 100})

    def test_a_move_is_no_death(self):
        tables = {table["name"]: table for table in self.server.get("changes", to=2)["tables"]}
        counts = ("born", "died", "moved_in", "moved_out")
        self.assertEqual([tables["units"][key] for key in counts], [0, 0, 0, 2])
        self.assertEqual([tables["corpses"][key] for key in counts], [0, 0, 2, 0])
        self.assertEqual(tables["corpses"]["moves"][0], {"entity": "units:0:1", "from": "units"})
        self.assertEqual(tables["corpses"]["columns"], [])
        changed = {
            (column["name"], example["entity"]): (example["before"], example["after"])
            for column in tables["units"]["columns"]
            for example in column["examples"]
        }
        self.assertEqual(len(changed), 5)
        self.assertEqual(changed["mind.mood", "units:3:1"], ("calm", "angry"))
        self.assertEqual(changed["path.steps", "units:3:1"], ([1, 2, 3], [1]))

    def test_an_enum_is_plotted_by_name(self):
        for name, values in (("calm", [1, 0]), ("angry", [0, 1])):
            self.assertEqual(self.server.get("series", table="falls", column=f"mind.mood={name}")["values"], values)
        for column in ("mind.mood", "mind.mood=cross"):
            status, body = self.server.ask("GET", "series", {"table": "falls", "column": column})
            self.assertEqual(status, 400)
            self.assertIn("as in mind.mood=calm", body["error"])


if __name__ == "__main__":
    unittest.main()

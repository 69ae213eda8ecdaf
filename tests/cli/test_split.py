"""The command and the inspector on a split world in one process, and periodic saves."""

import csv
import json
import unittest

from ranking import RanksTest
from serving import ServingTest

RECORD = ["run", "split.lua", "--ticks", 12, "--record", "a.twr", "--keyframe-every", 5]


class InOneProcess(RanksTest, ServingTest):
    def exported(self, *words):
        return list(csv.DictReader(self.tickwork("export", *words).stdout.splitlines()))

    def look_at(self, served, tick=""):
        """Every creature is on the map and among the rows, and one of them can be picked."""
        rows = served.get(f"/api/rows?table=creatures&count=1000{tick}")
        self.assertEqual(len(set(rows["entities"])), rows["total"])
        body = served.ask(f"/api/map?layers=creatures:energy.value,food&left=0&top=0&right=20&bottom=20{tick}").body
        layer, _ = json.loads(body[4 : 4 + int.from_bytes(body[:4], "little")])["layers"]
        self.assertEqual(layer["inside"], rows["total"])
        last, x, y = rows["entities"][-1], rows["columns"]["pos.x"][-1], rows["columns"]["pos.y"][-1]
        entity = served.get(f"/api/entity?id={last}{tick}")
        self.assertEqual((entity["alive"], entity["row"]), (True, rows["total"] - 1))
        picked = served.get(f"/api/pick?table=creatures&x={x}&y={y}{tick}")["entity"]  # twins share a place
        self.assertEqual(served.get(f"/api/entity?id={picked}{tick}")["position"], entity["position"])
        self.assertEqual(sum(log["count"] for log in entity["logs"] if log["table"] == "born"), 1)
        return rows

    def test_explain(self):
        text = self.tickwork("explain", "boats.lua").stdout
        self.assert_says(text, "regions: 8, with a reach of 2\n  8 along pos.x, each 10 wide; it wraps")
        self.assertRegex(text, r"table boats: .*; split\n")
        self.assertRegex(self.tickwork("explain", "split.lua").stdout, r"motion .*in each region(.|\n)*whole world")
        plan = json.loads(self.tickwork("explain", "split.lua", "--json").stdout)
        self.assertEqual((plan["regions"]["count"], plan["regions"]["along"]), (16, [4, 4, 1]))
        self.assertEqual([plan["tables"][name]["split"] for name in ("food", "population")], [True, False])
        self.assertEqual({system["in_regions"] for system in plan["systems"]}, {True, False})
        self.assertNotIn("region ", self.tickwork("explain", "probe.lua").stdout)

    def test_the_summary_counts_what_the_regions_hold(self):
        boats = self.run_json("boats.lua")["tables"]["boats"]
        self.assertGreaterEqual(boats["bytes"], 8 * 64)
        self.assertIn("\n  regions 8\n", self.tickwork("run", "boats.lua").stdout)

    def test_a_served_run_is_held_system_by_system(self):
        served = self.serve("run", "split.lua", "--paused", "--json")
        self.look_at(served)
        served.post("/api/step?ticks=3")
        served.status_when(lambda status: status["tick"] == 3)
        before, held = self.look_at(served), []
        while served.get("/api/status")["tick"] == 3:
            last = held[-1] if held else None
            served.post("/api/step-system")
            held.append(served.status_when(lambda status, last=last: status["held_after"] != last)["held_after"])
            rows = served.get("/api/rows?table=creatures&count=1000")
            self.assertEqual(len(rows["entities"]), rows["total"])
            changes = {table["name"]: table for table in served.get("/api/changes")["tables"]}
            if held[-1] == "motion":
                self.assertEqual(rows["entities"], before["entities"])
                self.assertIn("pos.x", [column["name"] for column in changes["creatures"]["columns"]])
        self.assertIn("motion", held)
        self.look_at(served)
        served.finish()
        status, output = served.interrupt()
        self.assertEqual((status, json.loads(output)["hash"]), (0, self.hash_of("split.lua")))

    def test_view_and_export_show_the_same_recording(self):
        self.tickwork(*RECORD)
        served = self.serve("view", "a.twr")
        for tick in (5, 8):
            rows = self.look_at(served, f"&tick={tick}")
            exported = self.exported("a.twr", "creatures", "--tick", tick)
            self.assertEqual([row["handle"] for row in exported], rows["entities"])
            self.assertEqual(len(exported), self.run_json("split.lua", "--ticks", tick)["tables"]["creatures"]["rows"])
        for entity in rows["entities"][::10]:
            why = served.get(f"/api/why?id={entity}&column=pos.x&tick=8")
            self.assertIn([event["name"] for event in why["events"]], (["motion"], ["births_and_deaths"]), why)
        born, dead, living = (len(self.exported("a.twr", name)) for name in ("born", "dead", "creatures"))
        self.assertEqual(born - dead, living)

    def test_diff_names_the_system(self):
        self.tickwork(*RECORD, "--save", "a.tws")
        self.tickwork("diff", "a.twr", "a.tws")
        self.tickwork("run", "split.lua", "--ticks", 12, "--record", "b.twr", "--set", "creature.burn=11")
        output = self.tickwork("diff", "a.twr", "b.twr", status=1).stdout
        self.assert_says(output, "column energy.value", 'they part in system "motion"')

    def test_a_periodic_save_outlives_a_failed_tick(self):
        for scenario in ("probe.lua", "boats.lua"):
            words = [scenario, "--set", "fail_at=14"]
            self.tickwork("run", *words, "--save", "last.tws", "--save-every", 4, status=1)
            resumed = self.run_json(*words, "--from", "last.tws", "--ticks", 1)
            self.assertEqual((resumed["tick"], resumed["hash"]), (13, self.hash_of(*words, "--ticks", 13)))
        self.assert_refused(["run", "probe.lua", "--save-every", 4], "--save-every needs --save")
        self.assert_refused(["run", "probe.lua", "--save-every", 4, "--save", "/dev/null"], "not a regular file")


if __name__ == "__main__":
    unittest.main()

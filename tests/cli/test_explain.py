"""tickwork explain."""

import json
import re
import subprocess
import unittest
from xml.etree import ElementTree

from command import PROBE_NAME, ROOT, CommandTest


class Explain(CommandTest):
    def cells(self, scenario):
        return [re.split(r"  +", line.strip()) for line in self.tickwork("explain", scenario).stdout.splitlines()]

    def drawing(self, scenario):
        graph = self.tickwork("explain", scenario, "--dot").stdout
        svg = subprocess.run(["dot", "-Tsvg"], input=graph.encode(), stdout=subprocess.PIPE, check=True).stdout
        return ElementTree.fromstring(svg)

    def test_a_member_field_names_its_list(self):
        colony = ROOT / "scenarios/colony.lua"
        self.assertIn(["item.kind", "member(items)"], [line[:2] for line in self.cells(colony)])
        tables = json.loads(self.tickwork("explain", colony, "--json").stdout)["tables"]
        column = tables["stacks"]["columns"]["item.kind"]
        self.assertEqual((column["type"], column["members"]), ("member", "items"))

    def test_policies_owners_readers_and_heat(self):
        cells = self.cells("probe.lua")
        for line in (
            ["table things: recycle; refuses rows past 100"],
            ["rows: 0 at the start; spawned by record"],
            ["pos.x", "f32", "hot", "advance", "-", "follow"],
            ["pos.y", "f32", "hot", "follow", "-", "-"],
            ["label.code", "u8[4]", "cold", "-", "-", "-"],
            ["table squares: append; keeps 4 ticks"],
        ):
            self.assertIn(line, cells)

    def test_the_plan(self):
        cells = self.cells("probe.lua")
        self.assertIn(["1", "advance", "parallel rows of things (fused with follow)"], cells)
        self.assertEqual([line[1] for line in cells[-4:]], ["advance", "follow", "record", "commit"])

    def test_json(self):
        result = json.loads(self.tickwork("explain", "probe.lua", "--json").stdout)
        self.assertEqual(result["model"], json.loads(self.tickwork("run", "probe.lua", "--json").stdout)["model"])
        columns = result["tables"]["things"]["columns"]
        self.assertEqual([columns["pos.x"][key] for key in ("type", "hot", "owners")], ["f32", True, ["advance"]])
        self.assertEqual([columns["label.code"][key] for key in ("length", "hot", "owners")], [4, False, []])
        self.assertEqual([each["name"] for each in result["systems"]], ["advance", "follow", "record", "commit"])
        follow = result["systems"][1]
        self.assertEqual([follow[key] for key in ("kind", "wave", "tables", "rule")], ["row", 1, ["things"], False])
        self.assertIn({"kind": "reads", "table": "things", "column": "pos.x", "module": None}, follow["access"])
        modules = json.loads(self.tickwork("explain", "small.lua", "--json").stdout)["modules"]
        self.assertIn("food", [module["derived_from"] for module in modules.values()])
        self.assertIn("not both", self.tickwork("explain", "probe.lua", "--json", "--dot", status=2).stderr)

    def test_the_ecosystem(self):
        text = self.tickwork("explain", "small.lua").stdout
        self.assert_says(text, "creatures: recycle", "food_spawner: constant", "pending_event: scratch", "born: append")
        self.assertRegex(text, r"hungry +presence +\w+ +classify_hunger ")
        self.assertRegex(text, r"birth_t\S* +\w+ +cold ")
        self.assertEqual(text.count("forage (claims)"), 2, "both fields of a claim")

    def test_the_rule_of_a_reference(self):
        self.write(
            "guns.lua",
            """return { name = "guns", set_up = function(w)
              w:component("gun", "ship:entity@destroy target:entity@clear maker:entity@index")
              w:table { name = "guns", components = "gun" }
            end }""",
        )
        text = self.tickwork("explain", "guns.lua").stdout
        self.assertRegex(text, r"gun.ship +entity, dies with its target")
        self.assertRegex(text, r"gun.target +entity, cleared when its target dies")
        self.assertRegex(text, r"gun.maker +entity, indexed")

    def test_a_sum_that_wraps(self):
        self.write(
            "clock.lua",
            """return { name = "clock", set_up = function(w)
              w:resource("clock", "turns:u8")
              w:system { name = "turn", adds = "wrap(clock.turns)", run = function() end }
            end }""",
        )
        self.assertRegex(self.tickwork("explain", "clock.lua").stdout, r"clock.turns +u8 .* turn \(wrap\)")

    def test_phases_and_disabled_systems(self):
        self.write(
            "day.lua",
            """return { name = "day", set_up = function(w)
              w:phase { name = "dawn" }
              w:phase { name = "dusk" }
              w:system { name = "sleep", in_phase = "dusk", run = function() end }
              w:system { name = "wake", in_phase = "dawn", run = function() end }
              w:disable_system("sleep")
            end }""",
        )
        cells = self.cells("day.lua")
        self.assertIn(["phases: dawn, dusk"], cells)
        self.assertIn(["-", "sleep", "one call; in phase dusk; disabled"], cells)
        result = json.loads(self.tickwork("explain", "day.lua", "--json").stdout)
        self.assertEqual(result["phases"], ["dawn", "dusk"])
        self.assertEqual(
            [[each[key] for key in ("name", "wave", "in_phase", "disabled")] for each in result["systems"]],
            [["wake", 1, "dawn", False], ["sleep", 0, "dusk", True], ["commit", 2, None, False]],
        )

    def test_no_tick_runs(self):
        self.assertEqual(self.tickwork("explain", "probe.lua", "--set", "announce_at=0").stderr, "")

    def test_settings_are_checked(self):
        self.assert_refused(["explain", "small.lua", "--set", "food.valu=1"], '"food.value"')

    def test_graphviz_draws_each_use_of_a_table(self):
        svg = self.drawing("probe.lua")
        self.assertEqual(len(svg.findall(".//{*}g[@class='edge']")), 5)
        text = "".join(svg.itertext())
        self.assert_says(text, PROBE_NAME, "label.code", "fused with follow", "spawns things", "emits squares")

    def test_graphviz_draws_the_ecosystem(self):
        self.assert_says("".join(self.drawing("small.lua").itertext()), "forage", "pending_event", "derived")


if __name__ == "__main__":
    unittest.main()

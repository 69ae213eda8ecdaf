"""The colony as a player mods it: two mods, an edit while it runs, a patch of the content, and a mod taken out."""

import csv
import json
import shutil
import unittest

from command import ROOT
from serving import WatchingTest

SMALL = ("--set", "map.side=32", "--set", "colonists.count=64", "--set", "hz=15")
ALWAYS_RAINING = ("--set", "weather.spell=1e12")


class Colony(WatchingTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "scenarios/mods", self.folder / "mods")
        self.content = (ROOT / "scenarios/colony.lua").read_text()
        self.install("weather", "hunger")

    def install(self, *mods):
        listed = ", ".join(f'"mods/{mod}.lua"' for mod in mods)
        self.write("game.lua", self.content.replace("  seed = 1,", f"  mods = {{ {listed} }},"))

    def rows(self, save, table):
        return list(csv.DictReader(self.tickwork("export", save, table).stdout.splitlines()))

    def values(self, save, table, column):
        return {row[column] for row in self.rows(save, table)}

    def test_both_mods_take_over_the_pace_in_either_order(self):
        for mods, speeds in (
            ((), {"4"}),
            (("weather",), {"2"}),
            (("hunger",), {"4", "3"}),
            (("weather", "hunger"), {"2", "1.5"}),
            (("hunger", "weather"), {"2", "1.5"}),
        ):
            self.install(*mods)
            raining = ALWAYS_RAINING if "weather" in mods else ()
            self.tickwork("run", "game.lua", *SMALL, *raining, "--ticks", 100, "--save", "end.tws")
            self.assertEqual(self.values("end.tws", "colonists", "pace.speed") - {"0"}, speeds, mods)

    def test_a_game_outlives_an_edit_a_patch_and_a_mod(self):
        self.watch("game.lua", *SMALL, *ALWAYS_RAINING, "--save", "day1.tws")
        self.step(100)
        weather = self.read("mods/weather.lua")
        self.edit("mods/weather.lua", weather.replace('"sky", writes', '"skye", writes'), "old code runs on.*skye")
        self.step(10)
        self.edit(
            "mods/weather.lua", weather.replace("* settings.pace", "* 0.25"), "reloaded .*weather.lua at tick 110"
        )
        self.step(10)
        self.end()
        self.assertEqual(self.values("day1.tws", "colonists", "pace.speed") - {"0"}, {"1", "0.75"})
        self.assertEqual(self.values("day1.tws", "stacks", "item.kind"), {"wood", "stone", "berry"})

        # An apple comes first among the items, so every other one gets a new number.
        self.content = self.content.replace("    wood = {", "    apple = { share = 9 },\n    wood = {")
        self.content = self.content.replace("    hut = {", "    cabin = {")
        self.install("weather")
        resume = ["run", "game.lua", *SMALL, *ALWAYS_RAINING, "--from", "day1.tws", "--rename", "plans:hut=cabin"]
        losses = ["belly", "items:berry", "plans:larder"]
        for kept in losses:
            flags = [f"--allow-loss={name}" for name in losses if name != kept]
            self.assert_refused([*resume, *flags], kept.rpartition(":")[2])
        resume += [f"--allow-loss={name}" for name in losses]
        said = self.tickwork(*resume, "--ticks", 0, "--save", "loaded.tws").stderr
        self.assert_says(said, 'mods: "weather hunger" against "weather"')

        becomes = {"berry": "", "larder": "", "hut": "cabin"}
        for table in ("colonists", "corpses", "stacks", "sites", "buildings"):
            expected = self.rows("day1.tws", table)
            self.assertTrue(expected, table)
            for row in expected:
                row.pop("belly.food", None)
                for column in {"item.kind", "plan.kind", "wants.item"} & set(row):
                    row[column] = becomes.get(row[column], row[column])
                if "bag.items" in row:
                    row["bag.items"] = [item for item in json.loads(row["bag.items"]) if item != "berry"]
            loaded = self.rows("loaded.tws", table)
            for row in loaded:
                row.update({"bag.items": json.loads(row["bag.items"])} if "bag.items" in row else {})
            self.assertEqual(loaded, expected, table)

        self.tickwork(*resume, "--ticks", 200, "--save", "day2.tws")
        self.assertIn("apple", self.values("day2.tws", "stacks", "item.kind"))
        self.assertEqual(self.values("day2.tws", "sites", "plan.kind"), {"cabin", "wall"})
        self.assertGreater(len(self.rows("day2.tws", "buildings")), len(self.rows("day1.tws", "buildings")))

    def test_a_mod_can_join_a_saved_game_and_its_recording_replays(self):
        self.install()
        self.tickwork("run", "game.lua", *SMALL, "--ticks", 40, "--save", "plain.tws")
        mods = ("--mod", "mods/hunger.lua", "--mod", "mods/weather.lua")
        played = self.hash_of("game.lua", *SMALL, *mods, "--from", "plain.tws", "--ticks", 80, "--record", "run.twr")
        self.assertEqual(json.loads(self.tickwork("replay", "run.twr", *mods, "--json").stdout)["hash"], played)
        self.assertIn("berry", self.tickwork("export", "run.twr", "stacks", *mods).stdout)


if __name__ == "__main__":
    unittest.main()

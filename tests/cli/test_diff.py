"""tickwork diff. In the probe, the first thing is at x = t - 1 when the tick is t, until it swerves."""

import json
import unittest

from command import CommandTest


class Diff(CommandTest):
    def make(self, name, *words, scenario="probe.lua"):
        self.tickwork("run", scenario, "--record", f"{name}.twr", "--save", f"{name}.tws", *words)

    def differs(self, *words):
        return self.tickwork("diff", *words, status=1).stdout

    def test_the_same_run_is_the_same_in_any_form(self):
        self.make("a", "--threads", 1, "--isa", "scalar")
        self.make("b", "--keyframe-every", 3)
        self.tickwork("cut", "b.twr", "--start", 9, "--out", "c.twr")
        for pair, ticks in (
            (("a.tws", "b.tws"), "at tick 20"),
            (("a.twr", "b.tws"), "at tick 20"),
            (("a.twr", "b.twr"), "from tick 0 to 20"),
            (("c.twr", "a.twr"), "from tick 9 to 20"),
        ):
            self.assertEqual(self.tickwork("diff", *pair).stdout, f"same: the hashes agree {ticks}\n")

    def test_the_first_tick_and_cell_are_named(self):
        self.make("a")
        self.make("b", "--set", "swerve_at=12")
        self.assert_says(
            self.differs("a.twr", "b.twr", "--model", "probe.so"),
            "different at tick 13, and not before\n",
            "  table things, entity things:0:",
            "(row 0), column pos.x: 12 against 12.5\n",
            "settings: swerve_at: nothing against 12",
        )
        self.assert_says(self.differs("b.tws", "a.tws"), "at tick 20\n", "column pos.x: 19.5 against 19\n")
        self.assertIn("pos.x: 19 against 19.5\n", self.differs("a.twr", "b.tws", "--model", "probe.so"))

    def test_json(self):
        odd = 'b"\\'
        self.make("a")
        self.make(odd, "--set", "swerve_at=12")
        same = json.loads(self.tickwork("diff", "a.twr", "a.tws", "--json").stdout)
        self.assertEqual([same[key] for key in ("same", "tick", "difference", "settings")], [True, None, None, {}])
        self.assertEqual([(file["recording"], file["first_tick"]) for file in same["files"]], [(True, 0), (False, 20)])
        result = json.loads(self.differs("a.twr", f"{odd}.twr", "--model", "probe.so", "--json"))
        self.assertEqual((result["same"], result["tick"], result["files"][1]["path"]), (False, 13, f"{odd}.twr"))
        self.assertEqual(result["settings"], {"swerve_at": [None, "12"]})
        found = result["difference"]
        self.assertIn(f"entity {found.pop('entity')} (row 0)", found.pop("text"))
        place = {"kind": "value", "tick": 13, "table": "things", "rows": [0, 0], "column": "pos.x", "element": None}
        self.assertEqual(found, place | {"values": ["12", "12.5"]})
        self.make("c", "--ticks", 20, scenario="small.lua")
        self.assertEqual(json.loads(self.differs("a.tws", "c.tws", "--json"))["difference"]["kind"], "schema")
        self.assertEqual(self.tickwork("diff", "a.tws", "none.tws", "--json", status=2).stdout, "")

    def test_a_built_in_model_is_replayed_unasked(self):
        self.make("a", scenario="small.lua")
        self.make("b", "--set", "creature.burn=11", scenario="small.lua")
        self.make("c", "--seed", 2, scenario="small.lua")
        self.assertRegex(
            self.differs("a.twr", "b.twr"), r"tick 0\n  no cell differs until tick 1: table creatures, .* energy.value"
        )
        self.assert_says(self.differs("a.twr", "c.twr"), "tick 0\n", "column pos.x", "seed: 1 against 2")

    def test_without_the_model_a_later_keyframe_stands_in(self):
        self.make("a", "--keyframe-every", 2)
        self.make("b", "--keyframe-every", 3, "--set", "swerve_at=12")
        self.tickwork("run", "probe.lua", "--record=c.twr", "--set=swerve_at=12", "--set=fail_at=17", status=1)
        result = self.tickwork("diff", "a.twr", "b.twr", status=1)
        self.assert_says(result.stdout, "at tick 13,", "keyframe of tick 18: ", "pos.x: 17 against 17.5")
        self.assertIn("--model PATH", result.stderr)
        self.assert_says(self.differs("a.twr", "c.twr"), "at tick 13,", "cannot be named")

    def test_each_recording_may_have_its_own_build_of_the_model(self):
        self.make("a", "--set", "swerve_at=12")
        self.make("b", "--set", "swerve_at=12", "--set", "model=probe_other_rules.so", "--keyframe-every", 5)
        both = self.differs("a.twr", "b.twr", "--model", "probe.so", "--model", "probe_other_rules.so")
        self.assertIn("pos.x: 12.5 against 12.25", both)
        self.assert_says(self.differs("a.twr", "b.twr", "--model", "probe.so"), "tick 15: ", "14.5 against 14.25")

    def test_other_ticks(self):
        self.make("a")
        self.make("b", "--ticks", 25)
        self.assert_says(self.differs("a.tws", "b.tws"), "no tick in common", "tick 25", "pos.x: 19 against 24")
        self.assert_says(self.differs("a.twr", "b.tws"), "no tick in common", "a.twr has ticks 0 to 20")
        self.assert_says(self.differs("a.twr", "b.twr"), "agree from tick 0 to 20", "b.twr has ticks 0 to 25")
        self.tickwork("diff", "a.tws", "b.twr")

    def test_what_no_hash_covers(self):
        self.make("a")
        self.make("b", "--set", "label=tag:u8[4]")
        self.make("c", "--set", "hz=20")
        self.assertIn("label.code:u8[4] against label.tag:u8[4]", self.differs("a.tws", "b.tws"))
        self.assertIn("10 against 20", self.differs("a.tws", "c.tws"))

    def test_bad_files(self):
        self.make("a")
        self.assert_refused(["diff", "a.tws", "missing.tws"], "missing.tws")
        self.assert_refused(["diff", "probe.lua", "a.tws"], "probe.lua")


if __name__ == "__main__":
    unittest.main()

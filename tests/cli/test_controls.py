"""--controls: the page changes live settings, as input."""

import unittest

from command import ROOT
from serving import WatchingTest

SAILS = ROOT / "tests/inspector/sails.lua"


class Controls(WatchingTest):
    def start(self, *words):
        self.run_ = self.serve("run", *words, "--paused")
        return self.run_

    def values(self, served, query=""):
        return {each["key"]: each["value"] for each in served.get(f"/api/settings{query}")["settings"]}

    def x(self, served, query=""):
        return served.get(f"/api/rows?table=boats{query}")["columns"]["pos.x"][0]

    def test_changes_are_recorded_and_replayed(self):
        served = self.start(SAILS, "--controls", "--record", "r.twr", "--keyframe-every", 4)
        self.assertEqual(
            served.get("/api/settings")["settings"],
            [
                {"key": "anchored", "type": "bool", "value": False, "min": None, "max": None},
                {"key": "sails", "type": "integer", "value": 2, "min": 1, "max": None},
                {"key": "wind.speed", "type": "number", "value": 1, "min": 0, "max": 10},
            ],
        )
        for change, x in (("wind.speed&value=2.5", 10), ("sails&value=1", 15), ("anchored&value=true", 15)):
            served.post(f"/api/set?key={change}")
            self.step(2)
            self.assertEqual(self.x(served), x)
        served.finish()
        self.assert_answers(served.ask("/api/set?key=sails&value=3", "POST"), 409, "ended")
        self.assertGreater(served.get("/api/systems")["profiled_ticks"], 0)
        self.end()
        self.tickwork("replay", "r.twr", "--model", SAILS)

        viewed = self.serve("view", "r.twr", "--model", SAILS)
        self.assertEqual(viewed.get("/api/keyframes")["keyframes"], [0, 4, 8, 10])
        for tick, sails, x in ((7, 1, 15), (1, 2, 5), (3, 1, 12.5)):
            self.assertEqual(self.values(viewed, f"?tick={tick}")["sails"], sails)
            self.assertEqual(self.x(viewed, f"&tick={tick}"), x)
        self.assert_answers(viewed.ask("/api/set?key=sails&value=3", "POST"), 409, "file")
        self.assertFalse(viewed.get("/api/status")["ends_in_failure"])
        self.assertEqual(self.values(self.serve("view", "r.twr")), {})
        self.tickwork("run", SAILS, "--from", "r.twr", "--ticks", 1, "--save", "on.tws")
        self.assertEqual(self.x(self.serve("view", "on.tws")), 17)

    def test_what_is_refused_changes_nothing(self):
        alone = self.hash_of(SAILS)
        served = self.start(SAILS, "--controls", "--json")
        for change, status, phrase in (
            ("wind.speed&value=11", 400, "wind.speed must be a number from 0 to 10, not 11"),
            ("wind.speed&value=nan", 400, "must be a number"),
            ("sails&value=1.5", 400, "an integer"),
            ("sails&value=3e9", 400, "an integer"),
            ("anchored&value=2", 400, "true or false"),
            ("wind.bearing&value=0", 404, "not a live"),
            ("sails", 400, "missing"),
        ):
            self.assert_answers(served.ask(f"/api/set?key={change}", "POST"), status, phrase)
        served.finish()
        self.assertIn(alone, self.end())

        served = self.start(SAILS, "--json")
        self.assert_answers(served.ask("/api/set?key=sails&value=3", "POST"), 409, "--controls")
        self.assertEqual(self.values(served)["sails"], 2)
        served.finish()
        self.assertIn(alone, self.end())
        self.assert_refused(["run", SAILS, "--controls"], "--serve")

    def test_a_model_in_c_checks_the_change_itself(self):
        served = self.start(ROOT / "scenarios/factory.lua", "--ticks", 4, "--controls", "--record", "r.twr")
        before = self.values(served)
        key = next(key for key in before if key.endswith(".seconds"))
        self.assert_answers(served.ask(f"/api/set?key={key}&value=0.001", "POST"), 400, "less than a tick")
        self.step()
        served.post(f"/api/set?key={key}&value=77")
        self.assertEqual(self.values(served), {**before, key: 77})
        served.finish()
        self.end()
        self.tickwork("replay", "r.twr")

    def test_a_reload_takes_the_values_of_the_files(self):
        source = SAILS.read_text(encoding="utf-8")
        served = self.watch(self.write("sails.lua", source), "--controls")
        served.post("/api/set?key=sails&value=5")
        self.step()
        self.edit("sails.lua", source.replace("{ 1.0, min", "{ 3.0, min"))
        self.step()
        served.post("/api/set?key=sails&value=1")
        self.step()
        self.assertEqual(self.x(served), 5 + 6 + 3)

    def test_a_mod_has_live_settings_of_its_own(self):
        self.write("tide.lua", 'return { name = "tide", settings = { up = { 1, live = true } }, set_up = print }')
        served = self.start(SAILS, "--mod", "tide.lua", "--controls")
        served.post("/api/set?key=tide.up&value=-4")
        self.assertEqual(self.values(served), {"anchored": False, "sails": 2, "wind.speed": 1, "tide.up": -4})

    def test_what_cannot_be_live(self):
        for default, phrase in (
            ('{ "calm", live = true }', "only a number or a boolean"),
            ("{ 1, live = 1 }", "true or false"),
            ("{ { 1, live = true } }", "item of a list"),
            ("{ 1 << 40, live = true }", "must be an integer from"),
        ):
            self.write("m.lua", f'return {{ name = "m", settings = {{ a = {default} }}, set_up = function() end }}')
            self.assert_refused(["run", "m.lua"], phrase)


if __name__ == "__main__":
    unittest.main()

"""tickwork view, over probe.c, whose first thing is at x = tick - 1."""

import random
import unittest

from serving import ServingTest


class View(ServingTest):
    def setUp(self):
        super().setUp()
        self.tickwork("run", "probe.lua", "--record", "a.twr", "--keyframe-every", 8, "--save", "a.tws")

    def first_x(self, served, tick):
        rows = served.get(f"/api/rows?table=things&columns=pos.x&count=1&tick={tick}")
        return rows["tick"], rows["columns"]["pos.x"][0]

    def test_any_tick_in_any_order(self):
        served = self.serve("view", "a.twr", "--model", "probe.so")
        status = served.get("/api/status")
        self.assertEqual([status[key] for key in ("mode", "last_tick", "keyframes")], ["recording", 20, None])
        for tick in (20, 3, 4, 17, 16, 15, 1, 8):
            self.assertEqual(self.first_x(served, tick), (tick, tick - 1))
        self.assert_answers(served.ask("/api/schema?tick=21"), 400, "from 0 to 20")
        self.assert_answers(served.ask("/api/pause", "POST"), 409, "tick=")
        self.assertEqual(served.interrupt(), (0, ""))

    def test_going_back_over_a_long_replay_gives_the_same_states(self):
        self.tickwork("run", "small.lua", "--ticks", 1000, "--keyframe-every", 1000, "--record", "b.twr")
        served = self.serve("view", "b.twr")
        path = "/api/rows?table=creatures&count=5&tick="
        forwards = {tick: served.get(f"{path}{tick}") for tick in range(99, 1000, 150)}
        for tick in random.Random(1).sample(sorted(forwards), len(forwards)):
            self.assertEqual(served.get(f"{path}{tick}"), forwards[tick])

    def test_without_its_model_it_offers_keyframes_and_runs_no_code(self):
        self.tickwork("run", "probe.lua", "--record", "a.twr", "--keyframe-every", 8, "--set", "say=hello")
        served = self.serve("view", "a.twr")
        self.assert_says(served.said, "keyframes only", "--model PATH")
        self.assertNotIn("hello", served.said)
        self.assertEqual(served.get("/api/status")["keyframes"], [0, 8, 16, 20])
        self.assertEqual(self.first_x(served, 15), (8, 7))
        series = served.get("/api/series?table=things")
        self.assertEqual((series["ticks"], series["values"]), (list(range(21)), list(range(21))))

    def test_a_replay_that_differs_is_refused_and_other_ticks_still_show(self):
        self.tickwork("run", "probe.lua", "--record", "a.twr", "--keyframe-every", 8, "--set", "swerve_at=4")
        served = self.serve("view", "a.twr", "--model", "probe_other_rules.so")
        self.assert_answers(served.ask("/api/schema?tick=7"), 409, "tick")
        self.assertEqual(self.first_x(served, 3), (3, 2))
        self.assertEqual(self.first_x(served, 9), (9, 8.5))

    def test_a_snapshot(self):
        for model in ([], ["--model", "probe.so"]):
            served = self.serve("view", "a.tws", *model)
            self.assertEqual(served.get("/api/status")["mode"], "snapshot")
            self.assertEqual(self.first_x(served, 20), (20, 19))

    def test_bad_input(self):
        self.assert_refused(["view", "nowhere.twr"], "nowhere.twr")
        self.assert_refused(["view", "small.lua"], "small.lua")
        self.assert_refused(["view", "a.twr", "--model", "ecosystem"], "--model ecosystem")


if __name__ == "__main__":
    unittest.main()

"""run --save and --from."""

import resource
import unittest

from command import CommandTest

SLOPE = """\
return { name = "slope", ticks = 2, set_up = function(w)
  local slope = math.random(1000000)
  w:resource("height", "y:i64")
  w:system { name = "climb", writes = "height", run = function(b) b.height.y = b.height.y + slope end }
end }
"""


def limit_files_to(size):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


class Snapshots(CommandTest):
    def test_a_resumed_run_ends_as_one_never_interrupted(self):
        self.tickwork("run", "small.lua", "--ticks", 70, "--seed", 5, "--save", "a.tws", "--threads", 1)
        resumed = self.run_json("small.lua", "--from", "a.tws", "--ticks", 30, "--threads", 3)
        whole = self.run_json("small.lua", "--ticks", 100, "--seed", 5)
        self.assertEqual((resumed["first_tick"], resumed["tick"], resumed["seed"]), (70, 100, 5))
        self.assertEqual(resumed["hash"], whole["hash"])
        self.assertEqual(resumed["tables"]["born"]["rows"], whole["tables"]["born"]["rows"])

    def test_a_checkpoint_may_replace_the_one_that_it_went_on_from(self):
        self.tickwork("run", "probe.lua", "--save", "a.tws")
        self.assertIn("from tick 20 to 40", self.tickwork("run", "probe.lua", "--from=a.tws", "--save=a.tws").stdout)
        self.assertEqual(self.hash_of("probe.lua", "--from", "a.tws"), self.hash_of("probe.lua", "--ticks", 60))

    def test_a_run_goes_on_from_the_end_of_a_recording(self):
        self.tickwork("run", "small.lua", "--record", "a.twr", "--keyframe-every", 7)
        self.assertEqual(self.hash_of("small.lua", "--from", "a.twr"), self.hash_of("small.lua", "--ticks", 20))

    def test_ticks_after_the_last_keyframe_are_replayed(self):
        self.tickwork("run", "probe.lua", "--record", "a.twr", "--keyframe-every", 7, "--set", "fail_at=10", status=1)
        self.assertEqual(self.hash_of("probe.lua", "--from", "a.twr"), self.hash_of("probe.lua", "--ticks", 30))
        self.assert_refused(["run", "probe.lua", "--from", "a.twr", "--set", "swerve_at=8"], "replay --save")

    def test_other_settings_are_mentioned(self):
        self.tickwork("run", "small.lua", "--save", "a.tws", "--set", "creature.speed=4")
        self.assertIn("creature.speed: 4 against 8", self.tickwork("run", "small.lua", "--from", "a.tws").stderr)
        same = self.tickwork("run", "small.lua", "--from", "a.tws", "--set", "creature.speed=4.0", "--seed", 1)
        self.assertEqual(same.stderr, "")

    def test_a_seed_on_the_command_line_makes_replicates_of_one_snapshot(self):
        self.tickwork("run", "small.lua", "--seed", 5, "--save", "a.tws")
        resume = ["small.lua", "--from", "a.tws"]
        food = []
        for seed in (5, 6, 7):
            self.assertEqual(self.run_json(*resume, "--seed", seed, "--save", f"{seed}.tws")["seed"], seed)
            food.append(self.tickwork("export", f"{seed}.tws", "food").stdout)
        self.assertEqual(len(set(food)), 3)
        self.assertEqual(self.hash_of(*resume, "--seed", 5), self.hash_of(*resume))
        self.assertEqual(self.hash_of(*resume, "--seed", 6), self.hash_of(*resume, "--set", "seed=6"))

    def test_a_reseeded_run_goes_on_and_replays_with_the_set_up_that_it_had(self):
        self.write("slope.lua", SLOPE)
        self.tickwork("run", "slope.lua", "--seed", 5, "--save", "a.tws")
        whole = self.hash_of("slope.lua", "--from", "a.tws", "--seed", 6, "--ticks", 4, "--record", "b.twr")
        self.tickwork("run", "slope.lua", "--from", "a.tws", "--seed", 6, "--save", "b.tws")
        self.assertEqual(self.hash_of("slope.lua", "--from", "b.tws", "--save", "c.tws"), whole)
        self.tickwork("run", "slope.lua", "--seed", 5, "--ticks", 6, "--save", "d.tws")
        self.assertEqual(*(self.tickwork("export", name, "height").stdout for name in ("c.tws", "d.tws")))
        self.assertIn(whole, self.tickwork("replay", "b.twr", "--model", "slope.lua").stdout)

    def test_the_scenario_wins_over_the_live_settings_of_a_file(self):
        self.tickwork("run", "small.lua", "--save", "a.tws", "--record", "a.twr")
        for source in ("a.tws", "a.twr"):
            resume = ["small.lua", "--from", source, "--ticks", 1]
            self.assertGreater(self.run_json(*resume)["tables"]["creatures"]["rows"], 0)
            starved = self.run_json(*resume, "--set", "creature.burn=1e6", "--record", "b.twr")
            self.assertEqual(starved["tables"]["creatures"]["rows"], 0)
            self.assertIn(starved["hash"], self.tickwork("replay", "b.twr").stdout)

    def test_a_save_outlives_the_schema(self):
        self.tickwork("run", "probe.lua", "--save", "a.tws", "--set", "label=code:u16=300")
        resume = ["probe.lua", "--from", "a.tws", "--set"]
        self.assert_refused(["run", *resume, "label=tag:u32"], "label.code", "--allow-loss")
        self.assert_refused(["run", *resume, "label=code:u8"], "label.code")
        self.assert_refused(["run", "small.lua", "--from", "a.tws"], "things")
        for label, flag, rows in (
            ("tag:u32", "--rename=label.code=label.tag", "tag:u32=300"),
            ("tag:u32=7", "--allow-loss=label.code", "tag:u32=7"),
            ("code:u8", "--allow-loss=label.code", "code:u8=255"),
        ):
            with self.subTest(label):
                loaded = self.hash_of(*resume, f"label={label}", flag, "--ticks", 0)
                self.assertEqual(loaded, self.hash_of("probe.lua", "--set", f"label={rows}"))

    def test_bad_paths_are_refused_before_the_first_tick(self):
        run = ["run", "probe.lua", "--set", "announce_at=0"]
        self.tickwork(*run, "--save", "a.tws", "--record", "a.twr")
        for flag in ("--save", "--record"):
            self.assert_refused([*run, flag, "nowhere/a"], flag, "nowhere/a")
            self.assert_refused([*run, flag, "./probe.lua"], "would replace the scenario")
            self.assert_refused([*run, flag, "a.twr", "--from", "a.twr"], "would replace")
        self.assert_refused([*run, "--record", "a.tws", "--from", "a.tws"], "would replace the input")
        self.assert_refused([*run, "--save", "b", "--record", "./b"], "both name")
        self.assert_refused([*run, "--from", "missing.tws"], "missing.tws")
        self.assert_refused([*run, "--from", "small.lua"], "small.lua")

    def test_an_output_cannot_replace_the_model(self):
        self.write("copy.so", (self.folder / "probe.so").read_bytes())
        self.assert_refused(["run", "probe.lua", "--set", "model=copy.so", "--save", "copy.so"], "replace the model")

    def test_a_failed_tick_or_a_full_disk_leaves_the_old_snapshot(self):
        self.write("a.tws", "old")
        before = sorted(self.folder.iterdir())
        self.tickwork("run", "probe.lua", "--set", "fail_at=3", "--save", "a.tws", status=1)
        full = self.tickwork("run", "small.lua", "--save", "a.tws", status=1, preexec_fn=limit_files_to(1000))
        self.assert_says(full.stderr, "--save", "a.tws")
        self.assertEqual((self.read("a.tws"), sorted(self.folder.iterdir())), ("old", before))

    def test_a_full_disk_ends_a_recorded_run_with_its_snapshot(self):
        words = ["run", "probe.lua", "--ticks", 1000000, "--record", "a.twr", "--save", "a.tws"]
        self.assert_says(self.tickwork(*words, status=1, preexec_fn=limit_files_to(50000)).stderr, "--record", "a.twr")
        saved = self.run_json("probe.lua", "--from", "a.tws", "--ticks", 0)
        self.assertEqual(saved["hash"], self.hash_of("probe.lua", "--ticks", saved["tick"]))
        self.tickwork("replay", "a.twr", "--model", "probe.so")


if __name__ == "__main__":
    unittest.main()

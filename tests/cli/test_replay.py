"""run --record, replay and cut."""

import json
import re
import signal
import subprocess
import unittest

from command import TICKWORK, TIMEOUT_SECONDS, CommandTest


class Replay(CommandTest):
    def replay(self, *words):
        return json.loads(self.tickwork("replay", *words, "--json").stdout)

    def record_small(self):
        return self.run_json("small.lua", "--ticks", 50, "--record", "a.twr", "--keyframe-every", 20)

    def stop_a_recorded_run(self, number):
        words = ["run", "probe.lua", "--ticks", "1000000000", "--set", "announce_at=5000", "--json"]
        command = [TICKWORK, *words, "--record", "a.twr", "--save", "a.tws"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = self.enter(subprocess.Popen(command, cwd=self.folder, encoding="utf-8", **pipes))
        self.addCleanup(process.kill)
        self.assertEqual(process.stderr.readline(), "running\n")
        process.send_signal(number)
        return process.communicate(timeout=TIMEOUT_SECONDS)[0]

    def test_a_replay_needs_no_scenario_and_ends_on_the_same_hash(self):
        settings = ["--seed", 9, "--set", "creature.speed=0.30000000000000004", "--set", "hz=47.5"]
        ran = self.run_json("small.lua", *settings, "--record", "a.twr")
        self.assertEqual(ran["hash"], self.hash_of("small.lua", *settings))
        (self.folder / "small.lua").unlink()
        for flags in ([], ["--threads", 1, "--isa", "scalar"], ["--checked"]):
            again = self.replay("a.twr", *flags)
            self.assertEqual(list(again), list(ran))
            for member in ("tick", "first_tick", "hash", "seed", "hz", "model"):
                self.assertEqual(again[member], ran[member])
        self.assertIn("as recorded", self.tickwork("replay", "a.twr").stdout)

    def test_to_starts_from_the_nearest_keyframe(self):
        self.record_small()
        for tick, keyframe in ((0, 0), (19, 0), (20, 20), (45, 40)):
            got = self.replay("a.twr", "--to", tick, "--save", "a.tws")
            self.assertEqual((got["first_tick"], got["tick"]), (keyframe, tick))
            self.assertEqual(got["hash"], self.hash_of("small.lua", "--ticks", tick))
        self.assertEqual(self.hash_of("small.lua", "--from", "a.tws"), self.hash_of("small.lua", "--ticks", 55))

    def test_a_library_runs_only_when_it_is_named(self):
        ran = self.hash_of("probe.lua", "--set", "say=hello", "--record", "a.twr")
        self.assert_refused(["replay", "a.twr"], "probe.so", "--model PATH")
        named = self.tickwork("replay", "a.twr", "--model", "probe.so")
        self.assertIn("says [hello]", named.stderr)
        self.assertIn(ran, named.stdout)
        self.assert_refused(["replay", "a.twr", "--model", "ecosystem"], 'is "ecosystem"')
        self.assert_refused(["replay", "a.twr", "--model", "missing.so"], "missing.so cannot be read")
        self.assert_refused(["replay", "a.twr", "--model", "probe_other_abi.so"], "ABI")

    def test_other_rules_are_caught_at_their_first_tick(self):
        self.tickwork("run", "probe.lua", "--set", "swerve_at=12", "--record", "a.twr")
        result = self.tickwork("replay", "a.twr", "--model", "probe_other_rules.so", "--save", "a.tws", status=1)
        self.assertRegex(result.stderr, r"tick 13\b")
        self.assertEqual(result.stdout, "")
        self.assertFalse((self.folder / "a.tws").exists())

    def test_an_interrupted_run_finishes_its_recording_and_saves(self):
        ran = json.loads(self.stop_a_recorded_run(signal.SIGINT))
        result = self.tickwork("replay", "a.twr", "--model", "probe.so", "--json")
        self.assertNotIn("never finished", result.stderr)
        self.assertEqual(json.loads(result.stdout)["hash"], ran["hash"])
        self.assertEqual(self.hash_of("probe.lua", "--from", "a.tws", "--ticks", 0), ran["hash"])

    def test_a_killed_run_replays_up_to_its_last_whole_tick(self):
        self.stop_a_recorded_run(signal.SIGKILL)
        result = self.tickwork("replay", "a.twr", "--model", "probe.so", "--json")
        self.assertIn("never finished", result.stderr)
        got = json.loads(result.stdout)
        self.assertGreater(got["tick"], 0)
        self.assertEqual(got["hash"], self.hash_of("probe.lua", "--ticks", got["tick"]))

    def test_a_zeroed_page_is_damage_and_the_error_says_how_to_read_the_rest(self):
        ran = self.hash_of("small.lua", "--ticks", 200, "--keyframe-every", 100, "--record", "a.twr")
        self.tickwork("run", "small.lua", "--ticks", 0, "--record", "opening.twr")
        whole = (self.folder / "a.twr").read_bytes()
        at = (self.folder / "opening.twr").stat().st_size + 2048
        self.write("a.twr", whole[:at] + bytes(4096) + whole[at + 4096 :])
        said = self.tickwork("replay", "a.twr", status=2).stderr
        self.assertNotIn("never finished", said)
        before, after = re.search(r"damaged: .* ask for tick (\d+) .* from tick (\d+)", said).groups()
        early = json.loads(self.tickwork("replay", "a.twr", "--to", before, "--json").stdout)
        self.assertEqual(early["hash"], self.hash_of("small.lua", "--ticks", before))
        self.tickwork("cut", "a.twr", "--start", after, "--out", "rest.twr")
        self.assertEqual(json.loads(self.tickwork("replay", "rest.twr", "--json").stdout)["hash"], ran)

    def test_a_failed_run_leaves_the_ticks_before(self):
        self.tickwork("run", "probe.lua", "--set", "fail_at=6", "--record", "a.twr", status=1)
        self.assertEqual(self.replay("a.twr", "--model", "probe.so")["tick"], 6)

    def test_a_cut_recording_starts_at_a_keyframe(self):
        ran = self.record_small()
        self.assertEqual(
            self.tickwork("cut", "a.twr", "--start", 25, "--out", "b.twr").stdout, "b.twr: ticks 20 to 50\n"
        )
        got = self.replay("b.twr")
        self.assertEqual((got["first_tick"], got["hash"]), (20, ran["hash"]))
        self.assert_refused(["replay", "b.twr", "--to", 19], "has ticks 20 to 50")

    def test_bad_input(self):
        self.record_small()
        self.tickwork("run", "small.lua", "--save", "a.tws")
        self.write("short.twr", (self.folder / "a.twr").read_bytes()[:100])
        for name in ("missing.twr", "small.lua", "short.twr", self.write("empty.twr", "")):
            self.assert_refused(["replay", name], name)
        self.assert_refused(["replay", "a.tws"], "is a snapshot")
        self.assert_refused(["replay", "a.twr", "--to", 51], "--to 51", "ticks 0 to 50")
        self.assert_refused(["replay", "a.twr", "--save", "./a.twr"], "would replace")
        self.assert_refused(["replay", "a.twr", "--save", "nowhere/a"], "nowhere/a")
        self.assert_refused(["cut", "a.twr", "--start", 20], "--out FILE")
        self.assert_refused(["cut", "a.twr", "--start", 51, "--out", "b.twr"], "ticks 0 to 50")
        self.assert_refused(["cut", "a.twr", "--start", 20, "--out", "a.twr"], "would replace")
        self.assert_refused(["cut", "a.tws", "--start", 10, "--out", "b.twr"], "is a snapshot")


if __name__ == "__main__":
    unittest.main()

"""Saves and recordings of a world on several ranks, and jobs that end badly."""

import json
import os
import signal
import unittest

from command import TICKWORK
from ranking import ENDLESS, RanksTest, messages_in


class Files(RanksTest):
    def test_files_of_3_ranks_open_and_go_on_with_2_and_with_none(self):
        outputs = ["--ticks", 12, "--keyframe-every", 5]
        alone = self.run_json("split.lua", *outputs, "--record", "alone.twr", "--save", "alone.tws")["hash"]
        later = self.hash_of("split.lua", "--ticks", 20)
        made = self.json_on(3, "run", "split.lua", *outputs, "--record", "ranks.twr", "--save", "ranks.tws")
        self.assertEqual(made["hash"], alone)
        for ending in ("tws", "twr"):
            file = f"ranks.{ending}"
            self.tickwork("diff", f"alone.{ending}", file)
            for table in ("creatures", "dead", "population"):
                theirs, ours = (self.tickwork("export", each, table).stdout for each in (file, f"alone.{ending}"))
                self.assertEqual(theirs, ours)
            self.assertEqual(self.hash_of("split.lua", "--from", file, "--ticks", 8), later)
            self.assertEqual(self.json_on(2, "run", "split.lua", "--from", file, "--ticks", 8)["hash"], later)
        self.assertEqual(json.loads(self.tickwork("replay", "ranks.twr", "--json").stdout)["hash"], alone)
        self.assertEqual(self.json_on(2, "replay", "ranks.twr")["hash"], alone)
        at_7 = self.json_on(4, "replay", "alone.twr", "--to", 7, "--save", "7.tws")["hash"]
        self.assertEqual(at_7, self.hash_of("split.lua", "--ticks", 7))
        self.assertEqual(self.hash_of("split.lua", "--from", "7.tws", "--ticks", 13), later)

    def test_a_killed_rank_ends_the_job_and_the_last_save_is_whole(self):
        job = self.launch("-n", 3, TICKWORK, *ENDLESS, "--save", "last.tws", "--save-every", 2)
        os.kill(self.process_of(region=7), signal.SIGKILL)
        self.finish(job, status=None)
        resumed = self.run_json("boats.lua", "--from", "last.tws", "--ticks", 1)
        self.assertTrue(resumed["first_tick"] >= 12 and resumed["first_tick"] % 2 == 0, resumed)
        self.assertEqual(resumed["hash"], self.hash_of("boats.lua", "--ticks", resumed["tick"]))

    def test_a_file_that_rank_0_cannot_write(self):
        for flag in ("--save", "--record"):
            self.assertIn(flag, self.failure_on(2, "run", "split.lua", flag, "/dev/full", status=1))

    def test_a_save_that_one_rank_cannot_read(self):
        self.tickwork("run", "split.lua", "--save", "here.tws")
        (self.folder / "empty").mkdir()
        run = [TICKWORK, "run", self.folder / "split.lua", "--from", "here.tws"]
        _, said = self.finish(self.launch("-n", 2, *run, ":", "-n", 1, "-wdir", self.folder / "empty", *run), 2)
        self.assertEqual(["rank 2: " in each and "here.tws" in each for each in messages_in(said)], [True])

    def test_a_rank_that_fails_while_the_others_wait_for_it_in_the_model(self):
        (self.folder / "empty").mkdir()
        run = [TICKWORK, "run", "boats.lua", "--set", "meet=true"]
        _, said = self.finish(self.launch("-n", 1, *run, ":", "-n", 1, "-wdir", self.folder / "empty", *run), 2)
        self.assertEqual(["rank 1: " in each and "boats.lua" in each for each in messages_in(said)], [True])

    def test_a_rank_that_runs_out_of_memory(self):
        run = [TICKWORK, "run", "split.lua", "--set", "creature.count=30000", "--ticks", 3]
        _, said = self.finish(self.launch("-n", 1, *run, ":", "-n", 1, *run, "--memory-limit", "1M"), status=None)
        self.assertEqual(["memory" in each for each in messages_in(said)], [True])


if __name__ == "__main__":
    unittest.main()

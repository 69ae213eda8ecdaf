"""A sweep that is stopped, and started again."""

import os
import random
import re
import resource
import shutil
import signal
import subprocess
import unittest

from command import ROOT, TICKWORK
from sweeping import EVERY_RUN, SWEEP, SweepTest

AGAIN = [*SWEEP, "--out", "out.csv"]
MARK = b"\nrecord\0"
ECHO = """\
return { name = "echo", ticks = 1, settings = { x = 1.0 }, set_up = function(w, settings)
  w:resource("echo", "inverse:f64")
  w:system { name = "invert", writes = "echo", run = function(b) b.echo.inverse = 1 / settings.x end }
end }
"""


class Resuming(SweepTest):
    def stop_and_resume(self, stop):
        expected = self.reference()
        sweep = self.start_held("--jobs", "2")
        stop(sweep)
        said = sweep.communicate()[1]
        self.release_once_dead()
        self.assert_says(self.tickwork(*AGAIN).stderr, "going on after 4 of 8 runs")
        self.assertEqual((self.ran(), self.read("out.csv")), (EVERY_RUN[4:], expected))
        return sweep.returncode, said

    def test_killing_the_parent_alone(self):
        self.stop_and_resume(lambda sweep: sweep.kill())

    def test_ctrl_c(self):
        status, said = self.stop_and_resume(lambda sweep: os.killpg(sweep.pid, signal.SIGINT))
        self.assertEqual(status, 1)
        self.assert_says(said, "n=3 seed=7 was under way", "n=3 seed=8 was under way", "interrupted after 4 of 8 runs")

    def test_a_second_sweep_is_refused_and_a_killed_worker_is_tried_again(self):
        expected = self.reference()
        sweep = self.start_held("--jobs", "2")
        self.assert_refused(AGAIN, "another sweep is writing out.csv")
        os.kill(self.sightings()[-1][2], signal.SIGKILL)
        (self.folder / "hold-3").unlink()
        self.assertEqual((sweep.wait(), self.read("out.csv")), (0, expected))

    def test_kills_at_any_moment(self):
        """Each sweep is killed once it has added some runs to the journal. A held value keeps it from finishing."""
        kills, seeds, chance = 8, 10, random.Random(1)
        words = ["sweep", "witness.lua", "--vary", "n=" + ",".join(map(str, range(kills + 1))), "--seeds", str(seeds)]
        expected, journal, said = self.reference(words), self.folder / "out.csv.journal", ""

        def entries():
            return journal.read_bytes().count(MARK) if journal.exists() else 0

        for n in range(kills + 1):
            self.write(f"hold-{n}", "")
        for n in range(kills):
            (self.folder / f"hold-{n}").unlink()
            # One entry is the note of the flags, and the last may be torn.
            goal = entries() + 2 + chance.randint(2, seeds - 3)
            command = [TICKWORK, *words, "--jobs", "2", "--out", "out.csv"]
            with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True) as sweep:
                self.addCleanup(sweep.kill)
                self.wait_until(lambda goal=goal, sweep=sweep: entries() >= goal or sweep.poll() is not None)
                sweep.kill()
                said += sweep.communicate()[1]
            self.assertEqual(sweep.returncode, -signal.SIGKILL, said)
        self.assertFalse((self.folder / "out.csv").exists())
        (self.folder / f"hold-{kills}").unlink()
        said += self.tickwork(*words, "--out", "out.csv").stderr

        kept = [int(count) for count in re.findall(r"going on after (\d+) of", said)]
        self.assertEqual((len(kept), kept), (kills, sorted(set(kept))), "each kill came after new runs")
        self.assertEqual(self.read("out.csv"), expected)
        self.assertLessEqual(len(self.ran()), (kills + 1) * seeds + 2 * kills)

    def test_the_finished_runs_can_be_had_before_the_end(self):
        expected = self.reference()
        self.assert_refused([*AGAIN, "--finished"], "there is no run in")
        self.assertFalse((self.folder / "out.csv.journal").exists())
        self.start_held("--jobs", "2").kill()
        self.release_once_dead()
        self.assert_says(self.tickwork(*AGAIN, "--finished").stderr, "holds 4 of 8 runs")
        self.assertEqual((self.ran(), self.read("out.csv").splitlines()), ([], expected.splitlines()[:5]))
        self.tickwork(*AGAIN)
        self.assertEqual((self.ran(), self.read("out.csv")), (EVERY_RUN[4:], expected))

    def test_a_limit_on_file_size_stops_it_with_a_message(self):
        expected = self.reference()
        full = self.tickwork(*AGAIN, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600)))
        self.assert_says(full.stderr, "cannot write the journal", "too large")
        self.assert_says(self.tickwork(*AGAIN).stderr, "going on after")
        self.assertEqual(self.read("out.csv"), expected)

    def test_a_torn_or_damaged_journal_costs_only_the_runs_that_it_hit(self):
        expected = self.reference()
        whole = (self.folder / "reference.csv.journal").read_bytes()
        _, first, *_, last, note = (found.start() for found in re.finditer(MARK, whole))
        for journal, lost in (
            *((whole[:end], EVERY_RUN[-1:]) for end in (last, last + 3, last + 20, last + 40, note - 1)),
            (whole[:-1], []),
            *((whole[:end], EVERY_RUN) for end in (0, 5, whole.index(MARK) - 1, first - 1, first + 40)),
            (whole[: first + 40] + b"\xff" + whole[first + 41 :], EVERY_RUN[:1]),
            (whole + bytes(100), []),
        ):
            self.write("out.csv.journal", journal)
            self.write("ran", "")
            for _ in range(2):
                self.tickwork(*AGAIN)
                self.assertEqual((self.ran(), self.read("out.csv")), (lost, expected))
                (self.folder / "out.csv").unlink()

    def test_a_finished_sweep_repeats_nothing_and_spares_an_edited_file(self):
        self.tickwork(*AGAIN)
        self.assert_says(self.tickwork(*AGAIN).stderr, "up to date")
        self.write("out.csv", edited := self.read("out.csv") + "a note\n")
        self.assert_refused(AGAIN, "has changed since this sweep wrote it")
        self.assert_refused([*AGAIN, "--seeds", 3], "has changed since this sweep wrote it")
        self.assertEqual((self.ran(), self.read("out.csv")), (EVERY_RUN, edited))

    def test_other_settings_are_refused(self):
        self.tickwork(*AGAIN)
        for more in (["--ticks", 4], ["--set", "label=a"], ["--vary", "fate=0"]):
            self.assert_refused(
                [*AGAIN, *more], "other settings", "--vary n=1,2,3,4 --seed 7 --seeds 2", "name another --out"
            )
        self.assertEqual(self.ran(), EVERY_RUN)

    def test_other_values_and_seeds_run_only_what_is_new(self):
        chance, done = random.Random(2), set()
        for _ in range(8):
            values, first, count = (
                chance.sample(range(4), chance.randint(1, 3)),
                chance.randrange(3),
                chance.randint(1, 2),
            )
            axes = chance.sample([f"n={','.join(map(str, values))}", "label=a"], 2)
            words = ["sweep", "witness.lua", "--vary", axes[0], "--vary", axes[1], "--seed", first, "--seeds", count]
            expected = self.reference(words)
            wanted = {(n, seed) for n in values for seed in range(first, first + count)}
            said = self.tickwork(*words, "--out", "out.csv").stderr
            self.assertEqual((self.ran(), self.read("out.csv")), (sorted(wanted - done), expected))
            self.assertEqual(f"leaving out {len(done - wanted)} earlier" in said, bool(done - wanted))
            done |= wanted

    def test_a_run_that_was_killed_twice_is_mended_by_the_next_sweep(self):
        expected = self.reference()
        sweep = self.start_held("--jobs", "2")
        n, seed, process = self.sightings()[-1]
        os.kill(process, signal.SIGKILL)
        self.wait_until(lambda: len(self.ran()) == 7)
        os.kill(self.sightings()[-1][2], signal.SIGKILL)
        (self.folder / "hold-3").unlink()
        self.assertEqual(sweep.wait(), 1)
        self.assertIn("killed twice", self.read("out.csv"))
        self.write("ran", "")
        self.tickwork(*AGAIN)
        self.assertEqual((self.ran(), self.read("out.csv")), ([(n, seed)], expected))

    def test_each_changed_file_is_named_even_after_a_move(self):
        self.write("part.lua", "return 1")
        self.write("start.csv", "pos.x\n1\n")
        self.write("scene.lua", 'return { model = "herd.lua", ticks = 1 }')
        self.write(
            "herd.lua",
            'require "part" return { name = "herd", set_up = function(w) w:component("pos", "x:f32")\n'
            'w:table { name = "herd", components = "pos" } end }',
        )
        words = ["sweep", "scene.lua", "--load", "herd=start.csv", "--out", "out.csv"]
        self.tickwork(*words)
        self.folder = shutil.copytree(self.folder, self.folder / "moved", symlinks=True)
        for name in ("part.lua", "start.csv", "scene.lua", "herd.lua"):
            before = self.read(name)
            self.write(name, before + "\n")
            self.assert_refused(words, f"{name} has changed", "put it back")
            self.write(name, before)
        self.assert_says(self.tickwork(*words).stderr, "up to date")

    def test_another_library_is_refused(self):
        words = ["sweep", "probe.lua", "--out", "out.csv"]
        self.tickwork(*words)
        (self.folder / "probe_other_rules.so").replace(self.folder / "probe.so")
        self.assert_refused(words, "probe.so has changed")

    def assert_as_if_fresh(self, *words, status=0):
        self.tickwork("sweep", *words, "--out", "out.csv", status=status)
        self.assertEqual(self.read("out.csv"), self.reference(["sweep", *words], status))

    def test_values_that_look_alike_keep_their_own_results(self):
        self.write("echo.lua", ECHO)
        for values in ("0", "-0.0", "0.0,-0.0", "1", "1.0,0"):
            self.assert_as_if_fresh("echo.lua", "--vary", f"x={values}")

    def test_varied_models_may_come_in_any_order_or_late(self):
        self.write("scene.lua", 'return { model = "a.lua", x = 4 }')
        self.write("a.lua", ECHO)
        self.write("b.lua", ECHO.replace("1 /", "2 /"))
        self.assert_as_if_fresh("scene.lua", "--vary", "model=a.lua,b.lua,c.lua", status=1)
        self.write("c.lua", ECHO.replace("1 /", "3 /"))
        self.assert_as_if_fresh("scene.lua", "--vary", "model=c.lua,b.lua")

    def test_a_run_that_lacked_a_file_is_tried_again(self):
        self.write("echo.lua", ECHO.replace("1 / settings.x", 'settings.x > 1 and require "part" or 0'))
        self.assert_as_if_fresh("echo.lua", "--vary", "x=1,2", status=1)
        self.write("part.lua", "return 5")
        self.assert_as_if_fresh("echo.lua", "--vary", "x=1,2")

    def test_a_change_during_the_sweep_stops_it(self):
        expected, before = self.reference(), self.read("witness.lua")
        sweep = self.start_held("--jobs", "2")
        self.write("witness.lua", before.replace("3", "4"))
        (self.folder / "hold-3").unlink()
        self.assert_says(sweep.communicate()[1], "witness.lua changed during the sweep")
        self.write("witness.lua", before)
        self.tickwork(*AGAIN)
        self.assertEqual((sweep.returncode, self.read("out.csv")), (1, expected))


class OlderNumerics(SweepTest):
    """The fixtures were written by a Tickwork of numerics 1."""

    TALLY = ("sweep", "tally.lua", "--vary", "step=1,5", "--seeds", "2", "--out", "1.csv")
    LACKING = ("sweep", "lacking.lua", "--vary", "x=1,2", "--seeds", "2", "--out", "lacking.csv")

    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/cli/fixtures", self.folder, dirs_exist_ok=True)

    def journal(self, name):
        return (self.folder / f"{name}.csv.journal").read_bytes()

    def test_a_finished_sweep_gives_the_same_file_with_its_failures(self):
        expected = self.read("lacking.csv")
        self.assert_says(self.tickwork(*self.LACKING, status=1).stderr, "numerics 1", "up to date")
        (self.folder / "lacking.csv").unlink()
        self.write("absent.lua", "return 1")
        self.assert_says(self.tickwork(*self.LACKING, status=1).stderr, "2 of 4 runs failed")
        self.assertEqual(self.read("lacking.csv"), expected)

    def test_no_new_run_joins_them(self):
        before = self.journal("1"), self.journal("lacking")
        self.assert_refused(self.TALLY, "3 of these 4 runs", "numerics 1", "--finished", "another --out")
        self.assert_refused([*self.LACKING, "--seeds", 3], "4 of these 6 runs")
        self.assert_refused([*self.LACKING, "--seed", 100], "none of these runs", "--seed 5 --seeds 2")
        self.assertEqual((self.journal("1"), self.journal("lacking")), before)
        self.assertFalse((self.folder / "1.csv").exists())

    def test_the_runs_of_an_unfinished_sweep_are_written_even_if_the_model_no_longer_loads(self):
        before = self.journal("1")
        self.write("tally.lua", "return { set_up = error() }")
        self.assert_says(self.tickwork(*self.TALLY, "--finished").stderr, "3 of 4 runs, made with numerics 1")
        self.assertEqual(
            [(row["step"], row["seed"], row["hash"], row["total.n"]) for row in self.rows("1.csv")],
            [
                ("1", "0", "#c415745d51b48a13", "3"),
                ("1", "1", "#3be9cdd7a7b4ee48", "3"),
                ("5", "0", "#94861d16bd0c5151", "15"),
            ],
        )
        self.assertTrue(self.journal("1").startswith(before))

    def test_a_changed_model_does_not_pass_for_the_old_one(self):
        self.write("lacking.lua", self.read("lacking.lua").replace("0.1", "0.2"))
        self.assert_refused(self.LACKING, "lacking.lua has changed", "--finished")


if __name__ == "__main__":
    unittest.main()

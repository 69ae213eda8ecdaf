"""What a sweep writes, and what it refuses."""

import os
import pty
import shutil
import subprocess
import unittest

from command import ROOT, TICKWORK
from sweeping import EVERY_RUN, SWEEP, SweepTest

SHAPES = """\
return {
  name = "shapes", ticks = 2,
  settings = { extra = false },
  set_up = function(w, settings)
    w:resource("clock", "t:f32 on:bool")
    if settings.extra then
      w:component("pos", "x:f32")
      w:table { name = "extras", components = "pos" }
      w:spawn("extras", { pos = { x = 1 } })
    end
    w:system { name = "tick", writes = "clock", run = function(b) b.clock.t = 0.1 end }
  end,
}
"""
FAULTY = """\
local part = require "part"
return {
  name = "faulty", ticks = 1, settings = { fault = 0 },
  set_up = function(w, settings)
    w:component("pos", settings.fault == 3 and "x:u8" or "x:f32")
    w:table { name = "things", components = "pos" }
    w:system { name = "fail", reads = "pos", run = function()
      if settings.fault == 1 then error("at a/b") elseif settings.fault == 2 then part() end
    end }
  end,
}
"""
RARE = """\
return {
  name = "rare", ticks = 11, plot = "log:row.n", settings = { start = 0 },
  set_up = function(w, settings)
    w:component("row", "n:i64")
    w:table { name = "log", components = "row", policy = "append", keep = 1 }
    if settings.start > 0 then w:emit("log", { row = { n = settings.start } }) end
    w:system { name = "note", emits = "log", run = function(b)
      if b.tick == 4 then b:emit("log", { row = { n = 700 } }) end
    end }
  end,
}
"""


class Rows(SweepTest):
    def sweep(self, *words, status=0):
        self.tickwork("sweep", *words, "--out", "out.csv", status=status)
        return self.rows()

    def test_the_order_and_the_columns(self):
        rows = self.sweep(*SWEEP[1:])
        self.assertEqual(list(rows[0]), ["n", "seed", "ticks", "hash", "rows(sums)", "sums:sum.value", "error"])
        self.assertEqual(
            [[cell for name, cell in row.items() if name != "hash"] for row in rows],
            [[str(n), str(seed), "3", "3", str(n * 1000 + 3), ""] for n, seed in EVERY_RUN],
        )
        self.assertEqual(self.ran(), EVERY_RUN)

    def test_a_measure_outlives_the_row_that_its_log_has_shed(self):
        rows = self.sweep(self.write("rare.lua", RARE), "--vary", "ticks=3,11", "--vary", "start=0,9")
        self.assertEqual([row["log:row.n"] for row in rows], ["", "9", "700", "700"])

    def test_a_run_that_lacked_memory_is_tried_again(self):
        words = ["small.lua", "--ticks", 0, "--vary", "creature.count=10,100000"]
        rows = self.sweep(*words, "--memory-limit", "4M", status=1)
        self.assertEqual(["memory" in row["error"] for row in rows], [False, True])
        self.assertEqual([row["rows(creatures)"] for row in self.sweep(*words)], ["10", "100000"])

    def test_the_jobs_share_the_default_memory_limit(self):
        def limits(*words):
            for earlier in self.folder.glob("out.csv*"):
                earlier.unlink()
            return {int(row["limit.bytes"]) for row in self.sweep("witness.lua", "--set", "tell_limit=true", *words)}

        (whole,) = limits("--jobs", 4)
        self.assertGreater(whole, 0)
        self.assertEqual(limits("--jobs", 4, "--seeds", 5), {whole // 4})
        self.assertEqual(limits("--jobs", 4, "--seeds", 5, "--memory-limit", "1.5G"), {3 << 29})

    def test_any_number_of_jobs_gives_the_same_bytes(self):
        expected = self.reference()
        for jobs in (2, 3, 20):
            self.tickwork(*SWEEP, "--jobs", jobs, "--out", f"{jobs}.csv")
            self.assertEqual(self.read(f"{jobs}.csv"), expected)

    def test_each_hash_is_that_of_run(self):
        self.write("start.csv", "pos.x,pos.y\n1,2\n3,4\n")
        for number, (file, key, flags) in enumerate(
            (
                ("small.lua", "creature.speed", ["--set", "food.value=6"]),
                ("witness.lua", "n", []),
                ("probe.lua", "swerve_at", ["--load", "things=start.csv"]),
                (ROOT / "models/lua/schelling.lua", "wanted", ["--set", "agents=50"]),
            )
        ):
            common = [file, "--ticks", 4, *flags]
            self.tickwork("sweep", *common, "--vary", f"{key}=1,2", "--seeds", 2, "--seed", 5, "--out", number)
            rows = self.rows(str(number))
            self.assertEqual([row["seed"] for row in rows], ["5", "6", "5", "6"])
            for row in rows:
                expected = self.hash_of(*common, "--set", f"{key}={row[key]}", "--seed", row["seed"])
                self.assertEqual(row["hash"], f"#{expected}")

    def test_the_columns_are_those_of_all_runs(self):
        rows = self.sweep(self.write("shapes.lua", SHAPES), "--vary", "extra=false,true", "--vary", "ticks=0,2")
        self.assertEqual(
            [
                [row[name] for name in ("set(ticks)", "ticks", "rows(extras)", "clock.t", "clock.on")]
                for row in rows[1:3]
            ],
            [["2", "2", "", "0.1", "false"], ["0", "0", "1", "0", "false"]],
        )

    def test_text_stays_text(self):
        rows = self.sweep(
            "witness.lua", "--vary", r"""label="a,b", 'say "x"',=1+1,it's,"","x\ny",é""", "--vary", "n=-1"
        )
        self.assertEqual([row["label"] for row in rows], ["a,b", 'say "x"', "'=1+1", "it's", "", "x\ny", "é"])
        self.assertEqual({(row["n"], row["error"]) for row in rows}, {("-1", "")})

    def test_tables_as_values(self):
        tables = ["{count=5, value=5}", "{count=9, value=1}"]
        rows = self.sweep("small.lua", "--ticks", 0, "--vary", "food=" + ",".join(tables))
        self.assertEqual([(row["food"], row["rows(food)"]) for row in rows], [(tables[0], "5"), (tables[1], "9")])

    def test_a_failed_run_is_a_row(self):
        rows = self.sweep("witness.lua", "--vary", "fate=9,1,2,3,4,0", status=1)
        phrases = ["fate", 'asked, "politely", to fail', "crashed with signal", "exited with status 0", "killed twice"]
        for row, phrase in zip(rows[:-1], phrases, strict=True):
            self.assertIn(phrase, row["error"])
            self.assertEqual((row["seed"], row["hash"]), ("7", ""))
        self.assertEqual([row["ticks"] for row in rows], ["", "1", "", "", "", "3"])
        self.assertEqual(rows[-1]["error"], "")
        self.write("ran", "")
        self.assertEqual(self.sweep("witness.lua", "--vary", "fate=9,1,2,3,4,0", status=1), rows)
        self.assertEqual(len(self.ran()), 2, "only the run that was killed is tried again, twice")

    def test_a_failure_is_told_with_its_run(self):
        said = self.tickwork("sweep", "witness.lua", "--vary", "n=1,2O", "--out", "out.csv", status=1).stderr
        self.assert_says(said, "n=2O seed=7 failed: witness.lua with --vary: ")

    def test_an_error_is_the_same_however_the_paths_are_typed(self):
        long = "a folder with a name of such length that Lua would shorten any path that goes through it"
        for folder in (".", "sub", long):
            (self.folder / folder).mkdir(exist_ok=True)
            self.write(f"{folder}/faulty.lua", FAULTY)
            self.write(f"{folder}/part.lua", 'return function() error("in a part") end')
            self.write(f"{folder}/start.csv", "pos.x\n300\n")
        for number, folder in enumerate(("", "./", "sub/", "./sub/", f"{self.folder}/sub/", f"{long}/")):
            flags = ["--load", f"things={folder}start.csv", "--vary", "fault=0,1,2,3,x", "--out", number]
            self.tickwork("sweep", f"{folder}faulty.lua", *flags, status=1)
            self.assertEqual(self.read(str(number)), self.read("0"), folder)
        places = ("", "faulty.lua:8: at a/b", "part.lua:1: in a part", "start.csv: line 2", "faulty.lua with --vary")
        for row, place in zip(self.rows("0"), places, strict=True):
            self.assertIn(place, row["error"])

    def test_a_number_has_one_spelling(self):
        rows = self.sweep("small.lua", "--ticks", 0, "--vary", "creature.speed=1e-3,0x10,.5,+2,3.0")
        self.assertEqual([row["creature.speed"] for row in rows], ["0.001", "16", "0.5", "2", "3"])

    def test_a_terminal_gets_a_bar(self):
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.tickwork(*SWEEP, "--out", "out.csv", stderr=terminal, env={**os.environ, "TERM": "xterm"})
        self.assertRegex(os.read(reader, 65536), rb"\r\[#+\] 100%  run 8 of 8")


class Refusals(SweepTest):
    def test_bad_flags_run_nothing_and_leave_nothing(self):
        before = sorted(self.folder.iterdir())
        for words, phrase in (
            (["--vary", "lable=a,b"], 'did you mean "label"?'),
            (["--vary", "n=1,2", "--set", "fat=1"], 'did you mean "fate"?'),
            (["--vary", "n=1", "--vary", "n=2"], "give each key one list"),
            (["--vary", "a[1].b=1", "--vary", "a.1={}"], "give each key one list"),
            (["--vary", "n=1", "--set", "n=2"], "would replace --set n"),
            (["--vary", "ticks=1", "--ticks", "2"], "leave out one"),
            (["--vary", "seed=1,2"], "use --seeds"),
            (["--vary", "n=1,2,1.0"], "n=1.0 repeats n=1"),
            (["--vary", "label=a,'a'"], "repeats"),
            (["--vary", "n="], "empty list"),
            (["--vary", "n=1,,2"], "empty value"),
            (["--vary", "n=1,"], "empty value"),
            (["--vary", "n"], "takes KEY=A,B"),
            (["--vary", "label=a,{1,2"], "--vary label={1,2: "),
            (["--vary", "n=1,2", "--seeds", "500001"], "limit of 1,000,000 runs"),
            (["--seeds", "0"], "--seeds must be"),
            (["--seeds", "2", "--seed", 2**63 - 1], "greatest seed"),
            (["--load", "sums=/dev/null"], "not a regular file"),
        ):
            self.assert_refused(["sweep", "witness.lua", *words, "--out", "out.csv"], phrase)
        self.assert_refused(SWEEP, "needs --out")
        self.assert_refused([*SWEEP, "--out", "-"], "not standard output")
        self.assert_refused(["sweep", "none.lua", "--out", "out.csv"], "cannot read none.lua")
        self.assertEqual((self.ran(), sorted(self.folder.iterdir())), ([], before))

    def test_no_file_is_replaced(self):
        self.write("mine.csv", "a,b\n")
        self.write("other.csv.journal", "Dear diary\n")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        self.assert_refused([*SWEEP, "--out", "./witness.lua"], "would replace the scenario")
        self.assert_refused([*SWEEP, "--out", "mine.csv"], "is not this sweep's result")
        self.assert_refused([*SWEEP, "--out", "other.csv"], "is not a sweep's journal")
        self.assert_refused([*SWEEP, "--out", "."], "directory")
        self.assert_refused([*SWEEP, "--out", "no/out.csv"], "cannot write")
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)


class Launchers(SweepTest):
    """A copy of the command has no MPI beside it, so it works alone or is refused."""

    def launch(self, status, **variables):
        command = [shutil.copy(TICKWORK, self.folder), *SWEEP, "--out", "out.csv"]
        env = {**os.environ, **{name: str(value) for name, value in variables.items()}}
        result = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, check=False)
        self.assertEqual((result.returncode, self.ran()), (status, [] if status else EVERY_RUN), result.stderr)
        return result.stderr

    def task(self, stdin):
        """Stands for the shell that srun has started."""
        process = self.enter(subprocess.Popen(["sleep", "1000"], stdin=stdin))
        self.addCleanup(process.kill)
        return {"SLURM_STEP_NUM_TASKS": 4, "SLURM_PROCID": 0, "SLURM_PTY_PORT": 1, "SLURM_TASK_PID": process.pid}

    def test_one_of_several_ranks_without_mpi(self):
        for variables in (
            {"OMPI_COMM_WORLD_SIZE": 4},
            {"PMI_SIZE": 4},
            {"PMI_PORT": "unused", "PMI_ID": 0, "MPI_LOCALNRANKS": 4},
            {"PMI_PORT": "unused", "PMI_ID": 3, "MPI_LOCALNRANKS": 1},
            {"SLURM_STEP_NUM_TASKS": 4, "SLURM_PROCID": 2},
            self.task(subprocess.DEVNULL),
        ):
            with self.subTest(variables):
                self.assert_says(self.launch(2, **variables), "one of 4 ranks, but without MPI")

    def test_what_is_typed_in_a_shell_of_srun_runs_alone(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        shell = self.task(ends[1])
        self.launch(2, **shell, OMPI_COMM_WORLD_SIZE=2)
        self.launch(2, **shell, PMI_SIZE=2, MPI_LOCALNRANKS=2)
        self.launch(0, **shell, PMI_SIZE=4)


if __name__ == "__main__":
    unittest.main()

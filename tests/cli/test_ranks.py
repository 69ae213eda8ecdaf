"""One world under Open MPI, on this machine's loopback and shared memory alone."""

import json
import os
import shutil
import signal
import subprocess
import unittest

from command import BUILD, ROOT, TICKWORK
from local_mpi import environment_in
from ranking import ENDLESS, RanksTest, messages_in

DRIFT = """return { name = "drift", ticks = 12, set_up = function(w)
  w:component("pos", "x:f32")
  w:table { name = "boats", components = "pos" }
  w:regions { along = { 4 }, wrap = true, extent = { 40 }, reach = 1 }
  w:system { name = "sail", writes = "pos", run = function(b) b.pos.x = (b.pos.x + 1) % 40 end }
  w:measure { name = "middle", mean = "pos.x" }
  for x = 0, 30 do w:spawn("boats", { pos = { x = x } }) end
end }"""


def state_of(result):
    tables = {name: table | {"bytes": 0} for name, table in result["tables"].items()}
    return result["tick"], result["hash"], result["measures"], tables


class Running(RanksTest):
    def test_one_result_on_any_ranks_and_threads(self):
        alone = self.run_json("split.lua")
        self.assertEqual((alone["regions"], alone["ranks"], alone["sent_bytes"]), (16, 1, 0))
        for ranks in (1, 2, 3, 8):
            for threads in (1, 2):
                with self.subTest(ranks=ranks, threads=threads):
                    result = self.json_on(ranks, "run", "split.lua", "--threads", threads)
                    self.assertEqual(state_of(result), state_of(alone))
                    self.assertEqual((result["ranks"], result["threads"]), (ranks, threads))
                    self.assertEqual(result["sent_bytes"] > result["sent_messages"] > 0, ranks > 1)
                    self.assertGreater(result["peak_bytes"], 10**6)

    def test_rank_0_prints_and_draws_for_all(self):
        processors = self.run_json("boats.lua", "--plot", "alone.svg")["threads"]
        output, said = self.mpirun(3, "run", "boats.lua", "--plot", "ranks.svg", "--trace", "trace.json")
        self.assertRegex(output, r"regions 8 on 3 ranks; a rank sent at most .* messages a tick, and peaked at ")
        self.assertRegex(output, rf"on {max(processors // 3, 1)} thread")
        self.assertEqual((output.count("hash"), said), (1, "Wrote ranks.svg\nWrote trace.json\n"))
        self.assertEqual(self.read("ranks.svg"), self.read("alone.svg"))
        self.assertTrue(json.loads(self.read("trace.json"))["traceEvents"])

    def test_a_model_in_lua_with_measures(self):
        self.write("drift.lua", DRIFT)
        alone = self.run_json("drift.lua", "--plot", "alone.svg")
        self.assertTrue(alone["measures"])
        self.assertEqual(state_of(self.json_on(3, "run", "drift.lua", "--plot", "ranks.svg")), state_of(alone))
        self.assertEqual(self.read("ranks.svg"), self.read("alone.svg"))

    def test_alone_runs_a_world_on_each(self):
        output, _ = self.mpirun(2, "run", "small.lua", "--alone")
        self.assertEqual(output.count(self.hash_of("small.lua")), 2)

    def test_a_host_with_its_own_communicators(self):
        output, _ = self.finish(self.launch("-n", 5, BUILD / "tests/cli/mpi_host"))
        self.assertEqual(sorted(output.splitlines()), ["2 ranks agree", "3 ranks agree"])
        output, _ = self.finish(self.launch("-n", 2, BUILD / "tests/cli/mpi_host", "single"))
        self.assertEqual(output, "1 ranks agree\n" * 2)

    def test_the_example(self):
        one, three = (self.finish(self.launch("-n", ranks, BUILD / "tests/cli/mpi_example"))[0] for ranks in (1, 3))
        self.assertEqual((len(three), three), (17, one))

    def test_the_header_compiles_alone_as_c_and_as_cpp(self):
        flags = subprocess.check_output(["mpicc", "--showme:incdirs"], text=True).split()
        strict = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", "-DOMPI_SKIP_MPICXX"]
        for language in (["-xc", "-std=c17"], ["-xc++", "-std=c++11"]):
            command = ["cc", *strict, *language, f"-I{ROOT}/include", *(f"-isystem{each}" for each in flags), "-"]
            self.assertEqual(subprocess.run(command, input=b"#include <tickwork/mpi.h>\n", check=False).returncode, 0)


class Failing(RanksTest):
    def test_refusals(self):
        for ranks, words, phrase in (
            (2, ["small.lua"], "small.lua is not split into regions"),
            (3, ["split.lua", "--set", "regions.x=2", "--set", "regions.y=1"], "too few for 3 ranks"),
            (2, ["split.lua", "--serve", 0], "--serve needs the whole world in one process"),
            (2, ["split.lua", "--watch"], "--watch needs the whole world in one process"),
            (2, ["split.lua", "--tikcs", 3], "did you mean --ticks?"),
            (3, ["split.lua", "--set", "creature.speed=500"], "twice the reach"),
            (3, ["split.lua", "--plot", "nowhere/plot.svg"], "--plot: cannot write nowhere/plot.svg"),
        ):
            with self.subTest(words):
                self.assertIn(phrase, self.failure_on(ranks, "run", *words))

    def test_a_file_that_fails_at_the_end(self):
        self.assertIn("--plot", self.failure_on(2, "run", "split.lua", "--plot", "/dev/full", status=1))

    def test_ranks_that_differ(self):
        run = [TICKWORK, "run", "split.lua"]
        _, said = self.finish(self.launch("-n", 1, *run, ":", "-n", 1, *run, "--ticks", 3), 2)
        self.assertEqual([" differ in their flags" in each for each in messages_in(said)], [True])
        (self.folder / "empty").mkdir()
        _, said = self.finish(self.launch("-n", 1, *run, ":", "-n", 2, "-wdir", self.folder / "empty", *run), 2)
        self.assertEqual(["rank 1: " in each and "split.lua" in each for each in messages_in(said)], [True])

    def test_a_failed_tick_is_that_of_one_process(self):
        words = ["run", "boats.lua", "--set", "fail_at=7"]
        (expected,) = messages_in(self.tickwork(*words, status=1).stderr)
        self.assertIn("region 5 was asked to fail", expected)
        for ranks in (2, 8):
            self.assertEqual(self.failure_on(ranks, *words, status=1), expected)

    def test_a_signal_to_one_rank_stops_all_at_one_tick(self):
        job = self.launch("-n", 3, TICKWORK, *ENDLESS, "--json")
        os.kill(self.process_of(region=7), signal.SIGTERM)
        output, said = self.finish(job, 1)
        result = json.loads(output)
        self.assertEqual(["interrupted after" in each for each in messages_in(said)], [True])
        self.assertEqual(result["hash"], self.hash_of("boats.lua", "--ticks", result["tick"]))

    def test_without_the_module(self):
        _, said = self.finish(self.launch("-n", 2, shutil.copy(TICKWORK, self.folder), "run", "split.lua"), 2)
        self.assert_says(said, "one of 2 ranks, but without MPI", "tickwork-mpi.so", "--component mpi")

    def test_a_launcher_of_another_mpi(self):
        environment = environment_in(self.folder) | {"PMI_SIZE": "2", "OMPI_MCA_ess_singleton_isolated": "1"}
        said = self.tickwork("run", "split.lua", status=2, env=environment).stderr
        self.assertIn("2 ranks were started, but MPI sees 1", said)


if __name__ == "__main__":
    unittest.main()

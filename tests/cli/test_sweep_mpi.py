"""Sweeps under Open MPI, on this machine's loopback and shared memory alone."""

import os
import subprocess
import unittest

from command import TICKWORK, TIMEOUT_SECONDS
from local_mpi import environment_in
from sweeping import EVERY_RUN, SWEEP, SweepTest

AGAIN = [*SWEEP, "--out", "out.csv"]


def launcher(ranks):
    return ["mpirun", "-np", str(ranks)]


class UnderMpirun(SweepTest):
    def environment(self):
        return environment_in(self.folder)

    def mpirun(self, ranks, *words, status=0, **more):
        result = subprocess.run(
            [*launcher(ranks), TICKWORK, *words],
            cwd=self.folder,
            env={**self.environment(), **more},
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def test_the_same_bytes_over_tcp_with_each_run_once(self):
        expected = self.reference()
        self.mpirun(3, *AGAIN, "--jobs", "2", OMPI_MCA_btl="self,tcp")
        self.assertEqual((self.ran(), self.read("out.csv")), (EVERY_RUN, expected))

    def test_a_crash_is_a_row_on_any_rank(self):
        words = ["sweep", "witness.lua", "--vary", "fate=2,1,0", "--seeds", "3"]
        expected = self.reference(words, status=1)
        self.assert_says(self.mpirun(3, *words, "--out", "out.csv", status=1), "6 of 9 runs failed")
        self.assertEqual(self.read("out.csv"), expected)

    def test_a_refusal_is_said_once(self):
        said = self.mpirun(3, *AGAIN, "--vary", "label=a,a", status=2)
        self.assertEqual((said.count("list each value once"), self.ran()), (1, []))

    def test_ranks_with_other_flags_are_refused(self):
        said = self.mpirun(1, *AGAIN, ":", "-np", "1", TICKWORK, *AGAIN, "--ticks", "9", status=2)
        self.assertEqual((said.count("rank 1 has other flags"), self.ran()), (1, []))

    def processors_of_workers(self, *flags):
        env = self.environment()
        del env["OMPI_MCA_hwloc_base_binding_policy"]
        sweep = self.start_held("--jobs", "2", launcher=[*launcher(1), *flags], env=env)
        found = [len(os.sched_getaffinity(process)) for n, _, process in self.sightings() if n == 3]
        (self.folder / "hold-3").unlink()
        self.assertEqual(sweep.wait(), 0)
        return found

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two processors")
    def test_the_jobs_of_a_rank_do_not_share_one_processor(self):
        self.assertGreater(min(self.processors_of_workers("--use-hwthread-cpus")), 1)

    def test_a_binding_that_was_asked_for_is_kept(self):
        self.assertEqual(self.processors_of_workers("--use-hwthread-cpus", "--bind-to", "hwthread"), [1, 1])

    def test_the_ranks_of_a_machine_share_its_memory(self):
        words = ["sweep", "witness.lua", "--set", "tell_limit=true"]
        self.reference(words)
        self.mpirun(2, *words, "--seeds", "4", "--jobs", "2", "--out", "out.csv")
        whole = int(self.rows("reference.csv")[0]["limit.bytes"])
        self.assertGreater(whole, 0)
        self.assertEqual({int(row["limit.bytes"]) for row in self.rows()}, {whole // 4})

    def test_from_local_to_mpi(self):
        expected = self.reference()
        self.start_held("--jobs", "2").kill()
        self.release_once_dead()
        self.mpirun(2, *AGAIN)
        self.assertEqual((self.ran(), self.read("out.csv")), (EVERY_RUN[4:], expected))

    def test_from_a_killed_mpirun_to_local(self):
        """Two runs are held at once, so both ranks work."""
        expected = self.reference()
        sweep = self.start_held(launcher=launcher(2), env=self.environment())
        sweep.kill()
        self.release_once_dead()
        self.tickwork(*AGAIN)
        self.assertEqual((self.ran(), self.read("out.csv")), (EVERY_RUN[4:], expected))


if __name__ == "__main__":
    unittest.main()

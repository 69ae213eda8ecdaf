"""What the tests of split worlds share: two small ones, and ways to run the command under Open MPI."""

import json
import os
import re
import subprocess
import time

from command import SMALL, TICKWORK, TIMEOUT_SECONDS, CommandTest
from local_mpi import environment_in

SPLIT = SMALL.replace("seed = 1,", "seed = 1,\n  regions = { x = 4, y = 4 },")
BOATS = 'return { model = "boats.so", ticks = 20 }'
ENDLESS = ["run", "boats.lua", "--ticks", 10**9, "--set", "announce_at=12"]
PATIENCE_SECONDS = 60


def messages_in(text):
    return re.findall(r"(?m)^tickwork: .*", text)


class RanksTest(CommandTest):
    """Its folder has split.lua, of the ecosystem, and boats.lua, of boats.c."""

    def setUp(self):
        super().setUp()
        self.write("split.lua", SPLIT)
        self.write("boats.lua", BOATS)

    def launch(self, *words, **environment):
        job = subprocess.Popen(
            ["mpirun", *map(str, words)],
            cwd=self.folder,
            env={**environment_in(self.folder), **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(lambda: job.returncode is None and (job.terminate(), job.communicate()))
        return job

    def finish(self, job, status=0):
        """Standard output and standard error. A status of None is any but 0."""
        output, said = job.communicate(timeout=TIMEOUT_SECONDS)
        self.assertTrue(job.returncode if status is None else job.returncode == status, f"{job.returncode}: {said}")
        return output, said

    def mpirun(self, ranks, *words, status=0):
        return self.finish(self.launch("-n", ranks, TICKWORK, *words), status)

    def json_on(self, ranks, *words):
        return json.loads(self.mpirun(ranks, *words, "--json")[0])

    def failure_on(self, ranks, *words, status=2):
        """The one message, of a job in which every rank ends with that status."""
        each = ["sh", "-c", '"$@"; echo "status $?"', "sh", TICKWORK]
        output, said = self.finish(self.launch("-n", ranks, *each, *words))
        self.assertEqual(re.findall(r"status (\d+)", output), [str(status)] * ranks, said)
        (message,) = messages_in(said)
        return message

    def process_of(self, region):
        """Waits for boats.c to announce it."""
        file, deadline = self.folder / f"region-{region}", time.monotonic() + PATIENCE_SECONDS
        while not (file.exists() and file.read_text().endswith("\n")):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        process = int(file.read_text())
        self.assertNotEqual(process, os.getpid())
        return process

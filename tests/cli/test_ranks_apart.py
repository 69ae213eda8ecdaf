"""One world on two hosts, which are network namespaces with a cable between them and no other way out."""

import json
import os
import shutil
import subprocess
import unittest

from command import TICKWORK, TIMEOUT_SECONDS
from local_mpi import environment_in
from ranking import RanksTest

NETWORK, ADDRESSES = "10.77.0.0/24", ("10.77.0.1", "10.77.0.2")
# It stands in for ssh. A host name of its own keeps Open MPI from taking the two for one machine.
AGENT = '#!/bin/sh\nshift\nexec ip netns exec {} unshare --uts sh -c "hostname second; $*"\n'


def ip(*words):
    return subprocess.check_output(["ip", *words], text=True)


@unittest.skipUnless(os.geteuid() == 0 and shutil.which("ip"), "needs root and iproute2")
class AcrossANetwork(RanksTest):
    def make_hosts(self):
        hosts = [f"tickwork-{os.getpid()}-{i}" for i in range(2)]
        for host in hosts:
            if subprocess.run(["ip", "netns", "add", host], check=False).returncode:
                self.skipTest("cannot make a network namespace")
            self.addCleanup(ip, "netns", "delete", host)
        ip("-n", hosts[0], "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", hosts[1])
        for host, address in zip(hosts, ADDRESSES, strict=True):
            ip("-n", host, "address", "add", f"{address}/24", "dev", "cable")
            ip("-n", host, "link", "set", "cable", "up")
            ip("-n", host, "link", "set", "lo", "up")
        return hosts

    def test_the_same_hash_over_tcp(self):
        first, second = self.make_hosts()
        agent = self.folder / self.write("agent", AGENT.format(second))
        agent.chmod(0o755)
        network = {"plm": "rsh", "plm_rsh_agent": str(agent), "btl": "self,tcp", "mpi_yield_when_idle": "1"}
        network |= {"btl_tcp_if_include": NETWORK, "oob_tcp_if_include": NETWORK}
        launcher = ["ip", "netns", "exec", first, "mpirun", "--host", ",".join(f"{each}:2" for each in ADDRESSES)]
        words = ["split.lua", "--ticks", "30"]
        job = subprocess.run(
            [*launcher, "-n", "4", TICKWORK, "run", *words, "--json"],
            cwd=self.folder,
            env=environment_in(self.folder) | {f"OMPI_MCA_{key}": value for key, value in network.items()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        self.assertEqual(job.returncode, 0, job.stderr)
        result = json.loads(job.stdout)
        self.assertEqual((result["ranks"], result["hash"]), (4, self.hash_of(*words)))
        (cable,) = json.loads(ip("-n", second, "-json", "-statistics", "link", "show", "cable"))
        self.assertGreater(cable["stats64"]["tx"]["bytes"], 30 * result["sent_bytes"] // 2)


if __name__ == "__main__":
    unittest.main()

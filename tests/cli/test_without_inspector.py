"""A build that lacks what the inspector needs."""

import subprocess
import unittest

from command import ROOT, CommandTest


class WithoutInspector(CommandTest):
    def test_the_command_builds_runs_and_says_what_is_missing(self):
        build = self.folder / "build"
        lacking = [f"-DTICKWORK_UPLOT_DIR={self.folder}", "-DMICROHTTPD_LIBRARY=OFF"]
        quick = ["-DTICKWORK_TESTS=OFF", "-DCMAKE_BUILD_TYPE=None", "-GNinja"]
        for words in (["-S", ROOT, "-B", build, *lacking, *quick], ["--build", build, "--target", "tickwork_cli"]):
            done = subprocess.run(["cmake", *words], capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

        def tickwork(*words):
            command = [build / "tickwork", *words]
            return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

        self.assertIn(self.hash_of("small.lua"), tickwork("run", "small.lua", "--save", "a.tws").stdout)
        for words in (["run", "small.lua", "--serve", "0"], ["view", "a.tws"]):
            done = tickwork(*words)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assert_says(done.stderr, "needs the inspector", "libmicrohttpd-dev", "uPlot")


if __name__ == "__main__":
    unittest.main()

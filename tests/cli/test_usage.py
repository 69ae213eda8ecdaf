"""The command line itself."""

import re
import unittest
from pathlib import Path

from command import ROOT, CommandTest


class Usage(CommandTest):
    def test_the_help_and_the_manual_list_the_same_flags(self):
        flags = set(re.findall(r"^  (--[\w-]+)", self.tickwork("--help").stdout, re.MULTILINE))
        manual = (ROOT / "docs/tools/command.md").read_text(encoding="utf-8")
        self.assertIn("--ticks", flags)
        self.assertEqual(flags, set(re.findall(r"^\| `(--[\w-]+)", manual, re.MULTILINE)))

    def test_a_command_has_help_of_its_own(self):
        text = self.tickwork("explain", "--help").stdout
        self.assertIn("--dot", text)
        self.assertNotIn("--plot", text)

    def test_version(self):
        self.assertRegex(self.tickwork("--version").stdout, r"^tickwork \d+\.\d+\.\d+ ")

    def test_a_value_may_follow_an_equals_sign_and_flags_may_come_first(self):
        self.assertEqual(self.run_json("--ticks=3", "probe.lua")["tick"], 3)

    def test_two_dashes_end_the_flags(self):
        self.tickwork("run", "--", self.write("-odd.lua", self.read("probe.lua")))

    def test_bad_commands(self):
        self.assert_refused([], "no command")
        self.assert_refused(["rnu", "small.lua"], "did you mean run?")
        self.assert_refused(["small.lua"], "tickwork run FILE")
        self.assert_refused(["run"], "needs a scenario")
        self.assert_refused(["run", "small.lua", "probe.lua"], "one file")
        self.assert_refused(["diff", "a"], "needs two files")
        self.assert_refused(["diff", "a", "b", "c"], '"c" is one too many')

    def test_bad_flags(self):
        for words, phrase in (
            (["--tick", "5"], "did you mean --ticks?"),
            (["--dot"], "run has no flag --dot"),
            (["--ticks"], "--ticks needs a value"),
            (["--plot", "--json"], "--plot needs a value"),
            (["--json=yes"], "takes no value"),
            (["--ticks", "-1"], '--ticks must be an integer from 0 to 9223372036854775807, not "-1"'),
            (["--ticks", "1.5"], '"1.5"'),
            (["--seed", "9223372036854775808"], "--seed must be"),
            (["--rename", "a=b"], "--rename needs --from"),
            (["--allow-loss", "a"], "--allow-loss needs --from"),
            (["--paused"], "needs --serve"),
            (["--keyframe-every", "5"], "needs --record"),
            (["--threads", "0"], "from 1 to 256"),
            (["--threads", "257"], "from 1 to 256"),
            (["--memory-limit", "500"], "a size of 1M or more"),
            (["--memory-limit", "5GG"], '"5GG"'),
            (["--memory-limit", "1e30"], '"1e30"'),
            (["--isa", "sse"], "use one of auto, scalar"),
        ):
            self.assert_refused(["run", "small.lua", *words], phrase)
        self.assert_refused(["replay", "a.twr", "--tick", "5"], "did you mean --to?")
        self.assert_refused(["export", "a.twr", "food", "--to", "5"], "did you mean --tick?")

    def test_an_instruction_set_of_another_processor(self):
        foreign = "avx2" if self.run_json("probe.lua")["isa"] == "neon" else "neon"
        self.assert_refused(["run", "small.lua", "--isa", foreign], "is not on this processor")

    def test_a_message_cannot_steer_the_terminal(self):
        self.assert_refused(["run", "a\x1b[2J\n.lua"], r"a\x1B[2J\x0A.lua")

    @unittest.skipUnless(Path("/dev/full").exists(), "needs /dev/full")
    def test_a_result_that_cannot_be_written_is_a_failure(self):
        with Path("/dev/full").open("wb") as full:
            self.assertIn("standard output", self.tickwork("run", "probe.lua", status=1, stdout=full).stderr)


if __name__ == "__main__":
    unittest.main()

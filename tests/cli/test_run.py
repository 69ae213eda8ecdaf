"""tickwork run: its results, its models, and the ways that it ends."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import unittest

from command import BUILD, MEADOW, PROBE_NAME, ROOT, TICKWORK, TIMEOUT_SECONDS, CommandTest


class Results(CommandTest):
    def test_json(self):
        result = self.run_json("probe.lua", "--ticks", 130, "--threads", 3, "--isa", "scalar", "--seed", 7)
        expected = {"model": PROBE_NAME, "tick": 130, "threads": 3, "isa": "scalar", "seed": 7, "interrupted": False}
        self.assertEqual({key: result[key] for key in expected}, expected)
        self.assertRegex(result["hash"], r"^[0-9a-f]{16}$")
        self.assertGreater(result["ms_per_tick"], 0)
        things, squares = result["tables"]["things"], result["tables"]["squares"]
        self.assertEqual((things["rows"], things["refused"], squares["rows"]), (100, 30, 130))

    def test_the_summary_agrees_with_the_json(self):
        text = self.tickwork("run", "probe.lua", "--ticks", 1200).stdout
        self.assert_says(text, "1,200 ticks (120 s at 10 Hz)", self.hash_of("probe.lua", "--ticks", 1200))
        self.assertRegex(text, r"things +recycle +100 .* 1,100 refused")
        self.assertRegex(text, r"squares +append +1,200 ")

    def test_no_ticks(self):
        result = self.run_json("small.lua", "--ticks", 0, "--profile", "--plot", "p.svg")
        self.assertEqual((result["tick"], result["ms_per_tick"], result["tables"]["food"]["rows"]), (0, 0, 120))

    def test_the_seed_flag_replaces_the_seed_of_the_file(self):
        self.assertEqual(self.hash_of("small.lua", "--seed", 1), self.hash_of("small.lua"))
        self.assertNotEqual(self.hash_of("small.lua", "--seed", 2), self.hash_of("small.lua"))

    def test_profile(self):
        profile = {entry["name"]: entry for entry in self.run_json("probe.lua", "--profile")["profile"]}
        rows = sum(range(20))
        self.assertEqual((profile["advance"]["rows"], profile["advance"]["bytes"]), (rows, 4 * rows))
        self.assertEqual(profile["follow"]["bytes"], 8 * rows)
        self.assertEqual(profile["record"]["runs"], 20)
        self.assertGreater(profile["record"]["nanoseconds"], 0)
        self.assertRegex(self.tickwork("run", "probe.lua", "--profile").stdout, r"(?m)^  follow .*% +10 .* 76 B$")

    def test_a_terminal_gets_a_progress_bar(self):
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.tickwork("run", "probe.lua", stderr=terminal, env={**os.environ, "TERM": "xterm"})
        self.assertRegex(os.read(reader, 65536), rb"\r\[#+\] 100%  tick 20 of 20")


class Ecosystem(CommandTest):
    def test_one_hash_however_it_runs(self):
        meadow = (MEADOW, "--ticks", 6)
        expected = self.hash_of(*meadow, "--threads", 1, "--isa", "scalar")
        refusal = self.tickwork("run", MEADOW, "--isa", "?", status=2).stderr
        supported = refusal.strip().partition("use one of auto, ")[2].split(", ")
        ways = [({"threads": count}, ["--threads", count]) for count in (1, 2, 3, 8)]
        ways += [({"isa": isa}, ["--isa", isa]) for isa in supported]
        ways += [({"checked": True}, ["--checked"]), ({}, ["--profile", "--trace", "t.json", "--plot", "p.svg"])]
        for reported, flags in ways:
            with self.subTest(flags):
                result = self.run_json(*meadow, *flags)
                self.assertEqual(result["hash"], expected)
                self.assertEqual({key: result[key] for key in reported}, reported)

    def test_the_living_are_the_born_less_the_dead(self):
        rows = {name: table["rows"] for name, table in self.run_json("small.lua", "--ticks", 300)["tables"].items()}
        self.assertGreater(rows["dead"], 0)
        self.assertEqual(rows["creatures"], rows["born"] - rows["dead"])

    def test_the_million(self):
        result = self.run_json(ROOT / "scenarios/million.lua", "--ticks", 0)
        self.assertEqual(result["tables"]["creatures"]["rows"], 1_000_000)

    def test_a_count_that_cannot_fit_is_refused_before_memory_fills(self):
        command = [TICKWORK, "run", "small.lua", "--set", "creature.count=2000000000", "--memory-limit", "1G"]
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True) as process:
            said = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(os.waitstatus_to_exitcode(status), 1)
        self.assert_says(said, "creatures", "--memory-limit")
        self.assertLess(usage.ru_maxrss, 250_000, "kilobytes")


class Plugins(CommandTest):
    def test_the_example_settles_where_it_says(self):
        result = self.run_json(BUILD / "examples/plugin/herd.lua", "--ticks", 3000, "--set", "room=20000")
        self.assertAlmostEqual(result["tables"]["animals"]["rows"] / (20000 * (1 - 1 / (0.5 * 10))), 1, delta=0.03)

    def test_models_that_cannot_be_used(self):
        for model, phrase in (
            ("ecosytem", 'did you mean "ecosystem"?'),
            ("herd", "the path of a file"),
            ("absent.so", "relative to the scenario"),
            ("./", "is not a file"),
            (self.write("text.so", "words"), "cannot be loaded as a shared library"),
            ("probe_no_model.so", "TW_EXPORT_MODEL"),
            ("probe_other_abi.so", "built for ABI version 1"),
        ):
            self.assert_refused(["run", "probe.lua", "--set", f"model={model}"], "probe.lua", phrase)

    def test_a_second_owner_is_refused_before_the_run(self):
        self.assert_refused(["run", "probe.lua", "--set", "second_owner=true"], "rival", "advance", "pos.x")

    def test_a_failed_tick_gives_no_result_but_keeps_the_plot(self):
        result = self.tickwork("run", "probe.lua", "--set", "fail_at=5", "--json", "--plot", "p.svg", status=1)
        self.assertEqual(result.stdout, "")
        self.assert_says(result.stderr, "record", "asked to fail")
        self.assertIn("5 ticks", self.read("p.svg"))

    def test_checked_mode_catches_a_write_past_the_batch(self):
        result = self.tickwork("run", "probe.lua", "--set", "overrun_at=3", "--checked", status=1)
        self.assert_says(result.stderr, "advance", "things", "pos.x")


class Interrupts(CommandTest):
    def start(self, *words):
        """Starts a run with no end, and waits until it is ticking."""
        command = [TICKWORK, "run", "probe.lua", "--ticks", str(10**15), "--set", "announce_at=3", *words]
        process = self.enter(
            subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        self.addCleanup(process.kill)
        self.assertEqual(process.stderr.readline(), "running\n")
        return process

    def test_an_interrupted_run_reports_the_ticks_that_it_did(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            with self.subTest(number):
                process = self.start("--json", "--plot", "p.svg", "--trace", "t.json")
                process.send_signal(number)
                output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
                result = json.loads(output)
                self.assertEqual((process.returncode, result["interrupted"]), (1, True))
                self.assertIn("interrupted after", errors)
                self.assertEqual(result["hash"], self.hash_of("probe.lua", "--ticks", result["tick"]))
                self.assertIn(f"{result['tick']:,} ticks", self.read("p.svg"))
                self.assertTrue(json.loads(self.read("t.json"))["traceEvents"])

    def test_another_interrupt_ends_a_tick_that_hangs_and_leaves_the_files_as_they_were(self):
        self.write("p.svg", "old")
        before = set(self.folder.iterdir())
        process = self.start("--set", "hang_at=3", "--plot", "p.svg", "--trace", "t.json")
        for _ in range(60):
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(timeout=0.5)
                break
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertEqual((self.read("p.svg"), set(self.folder.iterdir())), ("old", before))


if __name__ == "__main__":
    unittest.main()

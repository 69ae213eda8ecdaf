"""The benchmark at a tiny size: its answers, its verdicts and its files. Nothing here depends on a time."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
MANIFEST = json.loads((Path(os.environ["TICKWORK_BUILD"]) / "contestants.json").read_text())
PROGRAMS = MANIFEST["programs"]
sys.path.insert(0, str(ROOT / "bench"))

from rows import ROWS  # noqa: E402


class Bench(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def script(self, name, body):
        path = self.folder / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return str(path)

    def printing(self, name, **members):
        return self.script(name, f"echo '{json.dumps(members)}'")

    def drive(self, programs, *arguments):
        manifest = self.folder / "contestants.json"
        manifest.write_text(json.dumps({**MANIFEST, "programs": programs}))
        command = [sys.executable, "-B", ROOT / "bench/run.py", manifest, "--tiny", "--repeats", "1"]
        command += ["--most-rounds", "1"]
        command += ["--json", self.folder / "bench.json", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def records(self, done):
        self.assertEqual(done.returncode, 0, done.stderr)
        return {record["workload"]: record for record in json.loads((self.folder / "bench.json").read_text())}

    def assert_refused(self, done, words):
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(words, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        self.assertFalse((self.folder / "bench.json").exists())

    def test_every_row_runs_agrees_and_is_written(self):
        page = self.folder / "performance.md"
        original = (ROOT / "docs/performance.md").read_text()
        page.write_text(original)
        records = self.records(self.drive(PROGRAMS, "--page", page))
        self.assertEqual(list(records), [row.name for row in ROWS if row.ours.program in PROGRAMS])
        written = page.read_text()
        for name, record in records.items():
            self.assertEqual(list(record)[:5], ["workload", "tickwork", "best_peer", "peer_name", "limit"])
            self.assertIsInstance(record["tickwork"], float)
            self.assertEqual(record["best_peer"] is None, record["peer_name"] is None)
            self.assertEqual(written.count(f"\n| {name} "), 1, name)
        self.assertEqual(written.split("<!-- figures: begin")[0], original.split("<!-- figures: begin")[0])
        self.assertEqual(written.split("<!-- figures: end")[1], original.split("<!-- figures: end")[1])
        self.assertIn("move-1m", ElementTree.parse(page.with_suffix(".svg")).getroot().itertext())

    def test_the_limit_comes_from_the_best_peer(self):
        figures = {"tickwork": 12, "flecs": 40, "entt": 60, "bare": 1}
        programs = {name: self.printing(name, figure=figure, answer="a") for name, figure in figures.items()}
        done = self.drive(programs, "--only", "^spawn", "--repeats", "2")
        expected = {"workload": "spawn", "tickwork": 12, "best_peer": 40, "peer_name": "flecs", "limit": 16}
        self.assertEqual({key: self.records(done)["spawn"][key] for key in expected}, expected)
        self.assertRegex(done.stdout, r"\| spawn .*: met ")
        self.assertRegex(done.stdout, r"\| spawn-bulk .*: MISSED ")

    def test_a_saved_run_is_resumed_and_refreshed(self):
        page, kept = self.folder / "page.md", self.folder / "saved.json"
        page.write_text("<!-- figures: begin -->\n<!-- figures: end -->\n")
        files = ("--page", page, "--saved", kept)

        def lua(figure, failing="none"):
            return {"lua": self.script("lua", f'[ "$1" != {failing} ] && echo \'{{"figure": {figure}, "answer": 1}}\'')}

        def figures(done):
            return [record["tickwork"] for record in self.records(done).values()]

        self.assert_refused(self.drive(lua(1), *files, "--only", "each"), "make a whole run first")
        self.assert_refused(self.drive(lua(1, "lua-move:each"), *files), "ended with status 1")
        self.assert_refused(self.drive(lua(1), *files, "--only", "each"), "the page would lack 1 rows")
        self.assertEqual(figures(self.drive(lua(2), *files, "--resume")), [1, 2, 2])
        self.assertEqual(figures(self.drive(lua(3), *files, "--only", "each")), [1, 3, 2])
        self.assertEqual(re.findall(r"(\S+) ns an entity", page.read_text()), ["1.00", "3.00", "2.00"])
        self.assertEqual(figures(self.drive(lua(4), *files)), [4, 4, 4])

        (self.folder / "bench.json").unlink()
        kept.write_text(kept.read_text().replace("processors", "others"))
        self.assert_refused(self.drive(lua(5), *files, "--only", "each"), "was measured on")

    def test_a_missing_peer_leaves_no_limit(self):
        done = self.drive({"tickwork": PROGRAMS["tickwork"]}, "--only", "^(churn|ecosystem-1m)$")
        for record in self.records(done).values():
            self.assertEqual([record["best_peer"], record["peer_name"], record["limit"]], [None] * 3)
        self.assertIn("for want of the peer:** `churn`, `ecosystem-1m`.", done.stdout)

    def test_a_contestant_that_does_less_work_is_caught(self):
        lazy = self.script("lazy", f'exec "{PROGRAMS["bare"]}" "$1" "$2" "$3" $(($4 - 1))')
        for row in ("move-1m", "frame-1m", "churn", "filter-1"):
            with self.subTest(row):
                self.assert_refused(self.drive({**PROGRAMS, "bare": lazy}, "--only", f"^{row}$"), "answers differ")

    def test_the_plain_ecosystem_must_have_the_same_population(self):
        programs = {"tickwork": self.printing("ours", figure=10, answer="a", creatures=5000)}
        programs["ecosystem"] = self.printing("wrong", figure=50, answer="b", creatures=4000)
        self.assert_refused(self.drive(programs, "--only", "^ecosystem-1m$"), "4000 creatures")
        programs["ecosystem"] = self.printing("close", figure=50, answer="b", creatures=5050)
        record = self.records(self.drive(programs, "--only", "^ecosystem-1m$"))["ecosystem-1m"]
        self.assertEqual((record["best_peer"], record["limit"]), (50, 25))

    def test_peers_of_a_model_must_agree_in_every_statistic(self):
        flock, only = {"neighbours": 50, "aligned": 0.6}, ("--only", "^abm-flocking-large$")
        programs = {"python": self.printing("ours", figure=10, **flock)}
        programs["ark"] = self.printing("ark", figure=15, neighbours=80, aligned=0.61)
        for peer in ("classic", "mesa"):
            for wrong, words in (
                ({**flock, "neighbours": 4}, "4 neighbours"),
                ({**flock, "aligned": 0.3}, "0.3 aligned"),
                ({"aligned": 0.6}, "not the JSON"),
            ):
                self.assert_refused(
                    self.drive({**programs, peer: self.printing(peer, figure=1, **wrong)}, *only), words
                )
        programs["mesa"] = self.printing("close", figure=1000, neighbours=52, aligned=0.59)
        record = self.records(self.drive(programs, *only))["abm-flocking-large"]
        self.assertEqual((record["peer_name"], record["limit"], record["peers"]["Mesa"]), ("Ark.jl", 15, 1000))

    def test_epidemics_must_end_at_the_same_size(self):
        programs = {"python": self.printing("ours", figure=1, infected=4600)}
        programs["numba"] = self.printing("wrong", figure=3, infected=4300)
        self.assert_refused(self.drive(programs, "--only", "^abm-seir-2t$"), "4300 infected")
        programs["numba"] = self.printing("close", figure=3, infected=4620)
        self.assertEqual(self.records(self.drive(programs, "--only", "^abm-seir-2t$"))["abm-seir-2t"]["limit"], 2)

    def test_long_runs_are_shown_in_seconds(self):
        done = self.drive({"python": self.printing("ours", figure=2e7, alike=0.9)}, "--only", "^abm-schelling-100x$")
        self.assertIn("| 20,000 s a run |", done.stdout)

    def test_a_row_without_our_contestant_is_named(self):
        self.assert_refused(self.drive({"tickwork": PROGRAMS["tickwork"]}, "--only", "^python"), "python is not built")

    def test_a_broken_contestant_fails_the_run(self):
        for body, words in (("echo no room >&2; exit 1", "no room"), ("echo hello", "not the JSON")):
            self.assert_refused(
                self.drive({**PROGRAMS, "bare": self.script("broken", body)}, "--only", "^churn"), words
            )

    def test_bad_arguments_are_named(self):
        self.assert_refused(self.drive(PROGRAMS, "--only", "nothing"), "no row matches")
        self.assert_refused(self.drive(PROGRAMS, "--resume"), "needs --saved")
        self.assert_refused(self.drive(PROGRAMS, "--only", "("), "not a regular expression")
        self.assert_refused(self.drive(PROGRAMS, "--page", self.script("page.md", "")), "no place for the figures")
        for arguments in ([], ["walk", "1k"], ["move", "0"], ["move", "1x"], ["move", "1k", "999"]):
            done = subprocess.run([PROGRAMS["tickwork"], *arguments], capture_output=True, text=True, check=False)
            self.assert_refused(done, "usage:")


if __name__ == "__main__":
    unittest.main()

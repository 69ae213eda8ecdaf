"""The files that a run writes."""

import json
import os
import resource
import unittest
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from command import MEADOW, PROBE_NAME, CommandTest


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (256, 256))


class Plot(CommandTest):
    def plot(self, *words):
        self.tickwork("run", *words, "--plot", "p.svg")
        return ElementTree.fromstring(self.read("p.svg"))

    def test_lines_pass_through_the_values_on_the_axes(self):
        svg = self.plot("probe.lua", "--ticks", 11)
        labels = {text.text: float(text.get("y")) for text in svg.findall("{*}text[@text-anchor='end']")}
        lines = [[float(p.split(",")[1]) for p in line.get("points").split()] for line in svg.findall("{*}polyline")]
        zero, unit = lines[0][0], (labels["0"] - labels["100"]) / 100
        things, squares = ([round((zero - y) / unit) for y in line] for line in lines)
        self.assertEqual(things, list(range(12)))
        self.assertEqual(squares, [tick * tick for tick in range(11)])

    def test_a_long_run_is_thinned(self):
        svg = self.plot("probe.lua", "--ticks", 10001)
        self.assertIn("ends at 100,000,000", svg.itertext())
        self.assertIn(len(svg.find("{*}polyline").get("points").split()), range(512, 1025))

    def test_names_stay_text(self):
        svg = self.plot(self.write("<b>&é.lua", self.read("probe.lua")))
        self.assertEqual(svg.find("{*}title").text, PROBE_NAME)
        self.assertIn("<b>&é.lua", "".join(svg.itertext()))

    def test_the_same_run_gives_the_same_bytes(self):
        for threads in (1, 3):
            self.tickwork("run", "small.lua", "--threads", threads, "--plot", f"{threads}.svg")
        self.assertIn(">creatures<", self.read("1.svg"))
        self.assertEqual(self.read("1.svg"), self.read("3.svg"))


class Trace(CommandTest):
    def events(self, *words):
        self.tickwork("run", *words, "--trace", "t.json")
        return json.loads(self.read("t.json"))["traceEvents"]

    def test_slices_nest_on_named_tracks_as_perfetto_needs(self):
        events = self.events(MEADOW, "--ticks", 3, "--threads", 3)
        tracks = defaultdict(list)
        for event in (event for event in events if event["ph"] == "X"):
            start = round(event["ts"] * 1000)
            tracks[event["tid"]].append((start, start + round(event["dur"] * 1000)))
        self.assertEqual(set(tracks), {event["tid"] for event in events if event["name"] == "thread_name"})
        for slices in tracks.values():
            open_ends = []
            for start, end in sorted(slices, key=lambda span: (span[0], -span[1])):
                open_ends = [other for other in open_ends if other > start]
                self.assertTrue(0 <= start <= end <= min(open_ends, default=end))
                open_ends.append(end)

    def test_every_tick_and_system_is_there(self):
        events = self.events("probe.lua")
        self.assertEqual([event["args"]["tick"] for event in events if event["name"] == "tick"], list(range(20)))
        self.assertLessEqual({"advance", "follow", "record"}, {n for event in events for n in event["name"].split("+")})
        self.assertEqual(events[0]["args"]["name"], PROBE_NAME)


class Files(CommandTest):
    def test_a_bad_path_is_refused_before_the_run_and_leaves_nothing(self):
        before = set(self.folder.iterdir())
        run = ["run", "probe.lua", "--set", "fail_at=0"]
        self.assert_refused([*run, "--plot", "absent/p.svg"], "--plot", "absent/p.svg")
        self.assert_refused([*run, "--plot", "p.PNG"], "p.PNG", ".svg")
        self.assert_refused([*run, "--plot", "p.svg", "--trace", "."], "--trace", "directory")
        self.assert_refused([*run, "--plot", "same", "--trace", "./same"], "its own file")
        self.assert_refused([*run, "--trace", "./probe.lua"], "would replace the scenario")
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_a_link_is_written_through(self):
        (self.folder / "link.svg").symlink_to(self.write("real.svg", "old"))
        self.tickwork("run", "probe.lua", "--plot", "link.svg")
        self.assertIn("</svg>", self.read("real.svg"))

    def test_standard_output_as_a_path_adds_to_the_log(self):
        for mode in ("a", "r+"):
            with (self.folder / self.write("job.log", "earlier\n")).open(mode, encoding="utf-8") as log:
                log.seek(0, os.SEEK_END)
                self.tickwork("run", "probe.lua", "--json", "--plot", "/dev/fd/1", stdout=log)
            self.assertRegex(self.read("job.log"), r'(?s)\Aearlier\n<.*</svg>\s*\{.*"hash"')

    def test_a_device_can_take_every_output(self):
        controller, terminal = os.openpty()
        self.addCleanup(os.close, controller)
        self.addCleanup(os.close, terminal)
        name = os.ttyname(terminal)
        result = self.tickwork("run", "probe.lua", "--ticks", 0, "--trace", name, "--save", name)
        self.assertEqual(result.stderr.count(f"Wrote {name}"), 2)

    def test_a_limit_on_file_size_is_reported_for_each_output(self):
        before = set(self.folder.iterdir())
        for flag in ("--save", "--record", "--plot", "--trace"):
            result = self.tickwork("run", "small.lua", flag, "big", status=1, preexec_fn=limit_file_size)
            self.assert_says(result.stderr, flag, "big", "ulimit -f")
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_a_read_only_file_is_refused_before_the_run(self):
        (self.folder / self.write("kept", "old")).chmod(0o444)
        for flag in ("--save", "--record", "--plot", "--trace"):
            self.assert_refused(["run", "probe.lua", flag, "kept"], flag, "read-only")
        self.assertEqual(self.read("kept"), "old")

    @unittest.skipUnless(Path("/dev/full").exists(), "needs /dev/full")
    def test_a_full_disk_is_a_failure_that_keeps_the_result(self):
        result = self.tickwork("run", "probe.lua", "--json", "--plot", "/dev/full", status=1)
        self.assertIn("No space left", result.stderr)
        self.assertEqual(json.loads(result.stdout)["tick"], 20)


if __name__ == "__main__":
    unittest.main()

"""Ranges, designs, series, snapshots, time limits and --json, in a sweep."""

import json
import unittest

from sweeping import SWEEP, SweepTest

COUNTER = """\
local opened = 0
return {
  name = "counter", ticks = 3, plot = "sum.x things:mood.now", settings = { step = 1.0, label = "a", spins = false },
  set_up = function(w, settings)
    opened = opened + 1
    w:resource("sum", "x:f64 opened:i64=" .. opened)
    w:component("mood", "now:enum(calm,angry)")
    w:table { name = "things", components = "mood" }
    w:spawn("things", {})
    w:system { name = "add", writes = "sum", run = function(b)
      while settings.spins do end
      b.sum.x = b.sum.x + settings.step
    end }
  end,
}
"""


class Study(SweepTest):
    def setUp(self):
        super().setUp()
        self.write("counter.lua", COUNTER)

    def sweep(self, *words, file="counter.lua", out="out.csv", status=0):
        return json.loads(self.tickwork("sweep", file, *words, "--out", out, "--json", status=status).stdout)

    def cells(self, *names, file="out.csv"):
        return [",".join(row[name] for name in names) for row in self.rows(file)]

    def refused(self, words, *phrases):
        self.assert_refused(["sweep", "counter.lua", *words, "--out", "out.csv"], *phrases)

    def test_a_range_has_the_values_that_would_be_typed(self):
        for typed, values in (
            ("0..1:0.1", "0 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 1"),
            ("1..3, 7", "1 2 3 7"),
            (".5..-1:-0.7", "0.5 -0.2 -0.9"),
            ("1e-3..3e-3:1e-3", "0.001 0.002 0.003"),
            ("2..2", "2"),
            ("1e2..3e2:1e2", "100 200 300"),
        ):
            self.sweep("--vary", f"step={typed}", "--ticks", 0)
            self.assertEqual(self.cells("step"), values.split())
            self.assertEqual(self.sweep("--vary", f"step={values.replace(' ', ',')}", "--ticks", 0)["ran"], 0)
        self.sweep("--vary", "label='1..3',a..b,1..2x", out="text.csv")
        self.assertEqual(self.cells("label", file="text.csv"), ["1..3", "a..b", "1..2x"])

    def test_bad_ranges(self):
        for typed, phrase in (
            ("0..1:0", "never reaches"),
            ("5..1", "never reaches"),
            ("0.1..0.5", "give a step"),
            ("0..1:1e-30", "18 digits"),
            ("0..1e99999999999999999999", "18 digits"),
            ("0..1e17", "limit of 10,000 values"),
            ("1..3,2", "repeats"),
        ):
            self.refused(["--vary", f"step={typed}"], phrase)

    def test_a_design_keeps_its_order_and_its_repeats(self):
        self.write("design.csv", '\ufeffstep, label\r\n2,"x,""y"""\r\n0.5,\'7\'\r\n2.0,"x,""y"""\r\n\r\n')
        self.sweep("--design", "design.csv", "--vary", "ticks=1,2")
        twice = ['2,x,"y",2', '2,x,"y",4']
        self.assertEqual(self.cells("step", "label", "sum.x"), [*twice, "0.5,7,0.5", "0.5,7,1", *twice])
        self.assertEqual(self.sweep("--design", "design.csv", "--vary", "ticks=1,2")["ran"], 0)

    def test_a_design_as_people_save_it(self):
        self.sweep("--design", self.write("design.csv", "step,label,spins\n1200.5,a b,false\n-2e-3,c,false\n"))
        self.assertEqual(self.cells("step", "label"), ["1200.5,a b", "-0.002,c"])
        clean = self.read("out.csv")
        for text in (
            "step;label;spins\r\n1.200,5;a b;FALSE\r\n;;\r\n-2,0E-03;c;FALSE\r\n",
            "step\tlabel\tspins\t\n\n1200.5\ta b\tfalse\t\n  \n-.002\tc\tfalse\t",
            'My design,,\nMade: today,,\n,,\nstep,label,spins\n"1,200.5",a b,false\n-0.002,c,false\n',
            "sep=|\nstep|label|spins\n1200.5|a b|false\n-0.002|c|false\n",
            ",step,label,spins\n0,1200.5,a b,False\n1,-0.002,c,False\n",
        ):
            with self.subTest(text):
                self.assertEqual(self.sweep("--design", self.write("design.csv", text))["ran"], 0)
                self.assertEqual(self.read("out.csv"), clean)

    def test_a_changed_design_never_gets_old_rows(self):
        self.sweep("--design", self.write("design.csv", "step\n1\n2\n"))
        self.assertEqual(self.sweep("--design", self.write("design.csv", "step\n5\n1\n1\n"))["ran"], 2)
        self.assertEqual(self.cells("sum.x"), ["15", "3", "3"])
        self.refused(["--design", self.write("design.csv", "label\nb\n")], "other settings")

    def test_bad_designs(self):
        for text, phrase in (
            ("", "has no rows"),
            ("step\n", "has no rows"),
            ("step=1\n2\n", "with no values"),
            ("step;label\n1.250;a\n", 'line 2, column 1: "1.250" is ambiguous'),
            ("step,label\n1,a\n2\n", "line 3 has fewer cells"),
            ("step,label\n1,a,3\n", 'line 2, column 3: "3" has no name above it'),
            ("PAR1\x15\0", "it is Parquet"),
            ("step,label\n1,\n", "label has no value"),
            ('step\n"1\n', "never closed"),
            ("step\n{1\n", "line 2: step={1"),
            ("step,step\n1,2\n", "overlaps"),
            ("seed\n1\n", "use --seeds"),
            ("stpe\n1\n", 'did you mean "step"?'),
            ("step\n\0", "not text"),
        ):
            self.refused(["--design", self.write("design.csv", text)], phrase)
        self.refused(["--design", "none.csv"], "cannot read none.csv")
        self.refused(["--design", self.write("design.csv", "step\n1\n"), "--series", "design.csv"], "would replace")

    def test_series_of_what_is_plotted(self):
        words = ["--vary", "step=1,0.5", "--ticks", 1]
        self.sweep(*words)
        self.assertEqual(self.sweep(*words, "--series", "series.csv")["ran"], 2, "the first runs kept none")
        expected = ["run,step,seed,tick,measure,group,value"]
        for run, step in enumerate(("1", "0.5")):
            for tick, total in enumerate(("0", step)):
                ends = (f"sum.x,,{total}", "things:mood.now,calm,1", "things:mood.now,angry,0")
                expected += [f"{run},{step},0,{tick},{end}" for end in ends]
        self.assertEqual(self.read("series.csv").splitlines(), expected)
        self.assertEqual(self.sweep(*words, "--series", "again.csv")["ran"], 0)
        self.assertEqual(self.read("again.csv"), self.read("series.csv"))

    def test_a_series_replaces_no_file(self):
        self.refused(["--series", self.write("mine.csv", "a\n")], "--series: mine.csv is not this sweep's result")
        self.refused(["--series", "out.csv.journal"], "a file of its own")
        self.refused(["--series", "x.parquet"], "the tickwork that pip installs")

    def test_runs_that_share_a_worker_do_not_meet(self):
        self.sweep("--seeds", 4, "--jobs", 1)
        self.assertEqual(self.cells("sum.opened"), ["1"] * 4)
        self.tickwork(*SWEEP, "--jobs", 1, "--out", "library.csv")
        self.assertEqual(len({process for _, _, process in self.sightings()}), 8)

    def test_each_run_goes_on_from_the_snapshot(self):
        self.tickwork("run", "small.lua", "--ticks", 5, "--seed", 40, "--save", "start.tw")
        common = ["--from", "start.tw", "--ticks", 3]
        self.sweep(*common, "--vary", "creature.speed=1,9", "--seeds", 2, "--series", "series.csv", file="small.lua")
        self.assertEqual(self.cells("seed"), ["40", "41"] * 2)
        self.assertEqual(sorted(set(self.cells("tick", file="series.csv"))), ["5", "6", "7", "8"])
        for row in self.rows():
            own = ["--set", f"creature.speed={row['creature.speed']}", "--seed", row["seed"]]
            self.assertEqual(row["hash"], "#" + self.hash_of("small.lua", *common, *own))
        self.assertEqual(len(set(self.cells("hash"))), 4)

    def test_a_snapshot_is_an_input(self):
        self.tickwork("run", "counter.lua", "--set", "step=2", "--set", "label=b", "--save", "start.tw")
        said = self.tickwork("sweep", "counter.lua", "--from", "start.tw", "--set", "step=1", "--out", "out.csv").stderr
        self.assert_says(said, "other values of label than")
        self.assertEqual(self.cells("sum.x"), ["9"])
        self.tickwork("run", "counter.lua", "--save", "start.tw")
        self.refused(["--from", "start.tw", "--set", "step=1"], "start.tw has changed")
        self.refused(["--set", "step=1"], "other settings")

    def test_a_time_limit_costs_one_row(self):
        words = ["--vary", "spins=false,true", "--vary", "step=1", "--jobs", 1, "--time-limit", 0.5]
        summary = self.sweep(*words, status=1)
        self.assertEqual(self.cells("sum.x", "error"), ["3,", ",the run passed its time limit of 0.5 s"])
        counts = {"runs": 2, "finished": 2, "failed": 1, "ran": 2, "complete": True}
        self.assertEqual(summary, {**counts, "out": "out.csv", "series": None, "journal": summary["journal"]})
        self.assertEqual(self.sweep(*words, status=1)["ran"], 1, "it is tried again")
        self.refused(["--time-limit", "0"], "number of seconds")


if __name__ == "__main__":
    unittest.main()

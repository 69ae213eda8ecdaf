"""Lists, enums and entities that have moved, in each subcommand."""

import csv
import io
import json
import unittest

from command import ROOT, CommandTest

CAMP = ROOT / "tests/inspector/camp.lua"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


class Lists(CommandTest):
    def export(self, *words):
        return self.tickwork("export", *words).stdout

    def test_export_and_load(self):
        self.tickwork("run", CAMP, "--save", "a.tws", "--record", "a.twr")
        units, corpses = self.export("a.tws", "units"), self.export("a.tws", "corpses")
        third = next(row for row in rows_of(units) if row["handle"] == "units:3:1")
        self.assertEqual((third["mind.mood"], third["path.steps"]), ("angry", "[1]"))
        self.assertEqual(json.loads(third["bag.words"]), ["rope", 'a "b", c'])
        self.assertEqual([row["handle"] for row in rows_of(corpses)], ["corpses:0:1", "units:0:1", "units:1:1"])
        self.assertEqual(self.export("a.twr", "falls"), "row,mind.mood\n0,calm\n1,angry\n")

        alone = ["run", CAMP, "--ticks", 0, "--load", "units=" + self.write("units.csv", units)]
        self.assert_refused(alone, "no file says who units:0:1 was", '"corpses"')
        self.tickwork(*alone, "--load", "corpses=" + self.write("corpses.csv", corpses), "--save", "b.tws")
        tags = {row["handle"]: row["tag.n"] for row in rows_of(self.export("b.tws", "corpses"))}
        third = next(row for row in rows_of(self.export("b.tws", "units")) if row["tag.n"] == "3")
        self.assertEqual([tags[friend] for friend in json.loads(third["bag.friends"])], ["0", "-1"])

    def test_diff(self):
        self.tickwork("run", CAMP, "--save", "a.tws")
        self.tickwork("run", CAMP, "--save", "b.tws", "--set", "stride=2")
        self.assert_says(self.tickwork("diff", "a.tws", "b.tws", status=1).stdout, "path.steps[0]: 1 against 2")

    def test_explain(self):
        text = self.tickwork("explain", CAMP).stdout
        self.assert_says(text, " enum(calm,angry,<b>) ", " i32[] ", " entity[], optional ")
        self.assert_says(text, "6 at the start; cloned by walk; moved in or out by walk")
        self.assert_says(self.tickwork("explain", CAMP, "--dot").stdout, "moves corpses", "clones units")

    def test_plots_and_sweeps_count_by_name(self):
        self.tickwork("run", CAMP, "--plot", "a.svg")
        self.assert_says(self.read("a.svg"), ">calm<", ">angry<", ">&#60;b&#62;<", ">falls: calm<")
        self.tickwork("sweep", CAMP, "--out", "a.csv")
        (row,) = rows_of(self.read("a.csv"))
        self.assertEqual([row[f"units:mind.mood={name}"] for name in ("calm", "angry", "<b>")], ["0", "2", "2"])
        self.assertEqual((row["falls:mind.mood"], row["plan.stage"]), ("angry", "late"))

    def test_a_list_is_no_measure(self):
        self.write("listed.lua", CAMP.read_text().replace("units:mind.mood", "plan.goals"))
        self.assert_refused(["run", "listed.lua", "--plot", "a.svg"], '"plan.goals"', "is a list")
        result = self.tickwork("sweep", "listed.lua", "--out", "a.csv", status=2)
        self.assert_says(result.stderr, '"plan.goals"', "is a list")


if __name__ == "__main__":
    unittest.main()

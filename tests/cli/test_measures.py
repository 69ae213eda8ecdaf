"""Measures and early stops, through the command."""

import json
import unittest
from xml.etree import ElementTree

from command import ROOT, CommandTest

CENSUS = ROOT / "tests/inspector/census.lua"


class Measures(CommandTest):
    def test_a_run_that_stops_succeeds_and_gives_its_last_values(self):
        result = self.run_json(CENSUS)
        self.assertEqual((result["tick"], result["stopped"], result["interrupted"]), (10, True, False))
        self.assertEqual(
            [tuple(row.values()) for row in result["measures"]],
            [
                (10, "people", "well", 0),
                (10, "people", "ill", 10),
                (10, "days", "", 10),
                (10, "healthy_days", "", None),
                (10, "odd", '<b>&"\\x09', 10),
            ],
        )
        self.assertIn("stopped by the model", self.tickwork("run", CENSUS).stdout)
        text = self.tickwork("run", CENSUS, "--ticks", 6).stdout
        self.assertRegex(text, r"people +ill +6\n +days +4 +at tick 4\n")
        self.assertEqual([row["tick"] for row in self.run_json(CENSUS, "--ticks", 0)["measures"]], [0] * 5)

    def test_files_keep_the_results_and_the_stop(self):
        whole = self.run_json(CENSUS, "--record", "all.twr", "--save", "end.tws")
        replayed = json.loads(self.tickwork("replay", "all.twr", "--model", CENSUS, "--json").stdout)
        self.tickwork("run", CENSUS, "--ticks", 4, "--save", "half.tws")
        for other in (replayed, *(self.run_json(CENSUS, "--from", save) for save in ("half.tws", "end.tws"))):
            for member in ("tick", "hash", "stopped", "measures"):
                self.assertEqual(other[member], whole[member])
        self.assertIn("had stopped", self.tickwork("run", CENSUS, "--from", "end.tws").stderr)
        self.assertIn('8,days,"",8', self.tickwork("export", "all.twr", "measures").stdout)

    def test_the_plot_has_a_line_for_each_group_after_those_of_plot(self):
        self.write("both.lua", CENSUS.read_text().replace("hz = 1,", 'hz = 1, plot = "people",'))
        for model, first in ((CENSUS, []), ("both.lua", ["people"])):
            self.tickwork("run", model, "--plot", "p.svg")
            svg = ElementTree.fromstring(self.read("p.svg"))
            labels = [text.text for text in svg.findall("{*}text[@font-weight='600']")][1:]
            self.assertEqual(labels, [*first, "people: well", "people: ill", "days", "healthy_days", 'odd: <b>&"\\x09'])
            points = [len(line.get("points").split()) for line in svg.findall("{*}polyline")]
            self.assertEqual(points[len(first) :], [11, 11, 4, 10, 11])


if __name__ == "__main__":
    unittest.main()

"""The factory model: what it produces, its books, and what it says of a bad scenario."""

import csv
import json
import unittest
from xml.etree import ElementTree

from command import ROOT, CommandTest

UNIT = 10000
WORKS = ROOT / "scenarios/factory.lua"
MEGABASE = ROOT / "scenarios/megabase.lua"

LINE = """\
return {
  model = "factory",
  ticks = 1800,
  map = "W->--B--M",
  legend = {
    { symbol = "-", prototype = "pipe", sides = "ew" },
    { symbol = ">", prototype = "pump" },
    { symbol = "W", prototype = "well", fluid = "water" },
    { symbol = "B", prototype = "plant", recipe = "boil", west = "water", east = "steam" },
    { symbol = "M", prototype = "plant", recipe = "mill", west = "steam" },
    { symbol = "O", prototype = "well", fluid = "oil" },
    { symbol = "┼", prototype = "pipe" },
  },
  goods = { water = "fluid", steam = "fluid", oil = "fluid", flour = "item" },
  prototypes = {
    pipe = { kind = "pipe", capacity = 10 },
    pump = { kind = "pump", capacity = 10, rate = 300 },
    well = { kind = "well", capacity = 10, yield = 300 },
    plant = { kind = "machine", capacity = 10 },
  },
  recipes = {
    boil = { seconds = 0.1, inputs = { { good = "water", amount = 6 } }, outputs = { { good = "steam", amount = 4 } } },
    mill = { seconds = 0.1, inputs = { { good = "steam", amount = 4 } }, outputs = { { good = "flour", amount = 3 } } },
  },
}
"""


def sets(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def edits(*items):
    entries = (f'{{at={at}, action="{action}", line=1, column={column}}}' for at, action, column in items)
    return "edits={" + ", ".join(entries) + "}"


class FactoryTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("line.lua", LINE)

    def simulate(self, *settings, scenario="line.lua"):
        self.tickwork("run", scenario, *sets(*settings), "--threads", 1, "--save", "a.tws")

    def table(self, name):
        return list(csv.DictReader(self.tickwork("export", "a.tws", name).stdout.splitlines()))

    def rates(self, good, start, end):
        rows = self.table("production")
        return [float(row[f"rate.{good}"]) for row in rows if start < float(row["time.seconds"]) <= end]

    def assert_balanced(self, *items):
        """Checks every row of the ledger, and returns each good's last."""
        last = {}
        for row in self.table("ledger"):
            good = row["account.good"]
            last[good] = a = {key: int(row[f"account.{key}"]) for key in ("drawn", "made", "used", "spilled", "held")}
            if good not in items:
                self.assertEqual(a["drawn"] + a["made"], a["used"] + a["spilled"] + a["held"], row)
        return last


class Production(FactoryTest):
    def test_the_scarcest_thing_sets_the_rate(self):
        cases = [
            ([], 30),
            (["prototypes.plant.speed=2"], 60),
            (["prototypes.plant.speed=6", "prototypes.pump.rate=120"], 60),
            (["prototypes.pump.rate=24"], 12),
            (["prototypes.well.yield=10"], 5),
            (["recipes.mill.seconds=0.5"], 6),
            (["recipes.mill.seconds=0.125"], 24),  # 7.5 ticks
            (["recipes.mill.inputs.1.amount=40"], 3),  # more than its box holds
            (["hz=25"], 30),
        ]
        for settings, flour in cases:
            with self.subTest(settings=settings):
                self.simulate(*settings)
                self.assertEqual(sum(self.rates("flour", 18, 30)), 12 * flour)
                self.assert_balanced("flour")

    def test_a_full_outlet_stops_its_machine(self):
        self.simulate("map=W->--B--")
        self.assertEqual(self.rates("steam", 20, 30), [0] * 10)
        steam = self.assert_balanced()["steam"]
        self.assertEqual(steam["made"], 32 * UNIT)  # the eighth batch is the first that three boxes cannot hold

    def test_a_pump_passes_nothing_backwards_and_pipes_keep_to_their_sides(self):
        for settings in (["legend.2.facing=west"], ["legend.1.sides=ns"], ["map=W-> -B--M"], ["map='W->\\n   -B--M'"]):
            self.simulate(*settings)
            self.assertEqual(self.assert_balanced()["water"]["used"], 0, settings)

    def test_a_cut_stops_production_and_a_rejoin_brings_it_back(self):
        for plan in (
            [(10, "cut", 5), (20, "rejoin", 5)],
            [(20, "rejoin", 3), (10, "cut", 3)],
            [(10, "cut", 3), (10, "cut", 4), (12, "rejoin", 4), (20, "rejoin", 3)],
        ):
            with self.subTest(plan=plan):
                self.simulate(edits(*plan), "prototypes.pump.rate=30")
                self.assertEqual(self.rates("flour", 6, 10), [15] * 4)
                self.assertEqual(self.rates("flour", 16, 20), [0] * 4)
                self.assertEqual(self.rates("flour", 26, 30), [15] * 4)
                self.assertGreater(self.assert_balanced("flour")["water"]["spilled"], 0)

    def test_a_cut_spills_what_the_box_held(self):
        self.simulate("ticks=600")
        held = int(self.table("boxes")[3]["level.amount"])
        self.simulate(edits((10, "cut", 4)))
        box = self.table("boxes")[3]
        self.assertEqual((box["box.cut"], box["level.amount"]), ("true", "0"))
        self.assertGreater(held, 0)
        self.assertEqual(self.assert_balanced("flour")["water"]["spilled"], held)

    def test_boxes_have_a_place_a_fluid_and_a_flow(self):
        self.simulate("map='\\n  W\\n  ┼\\n  ┼>-B--M'", "prototypes.pump.rate=30", "recipes.boil.inputs.1.amount=60")
        boxes = {(int(box["pos.x"]), int(box["pos.y"])): box for box in self.table("boxes")}
        for place, flow in {(3, 3): (0, 30), (4, 4): (30, 0)}.items():
            self.assertEqual(boxes[place]["box.fluid"], "water")
            self.assertAlmostEqual(float(boxes[place]["flow.x"]), flow[0], delta=0.1)
            self.assertAlmostEqual(float(boxes[place]["flow.y"]), flow[1], delta=0.1)
        self.assertEqual(boxes[7, 4]["box.fluid"], "steam")


class Shipped(FactoryTest):
    def test_the_small_works(self):
        self.simulate(scenario=WORKS)
        self.assertEqual([self.rates("plastic", *span) for span in ((30, 34), (66, 70))], [[20, 20], [0, 0]])
        self.assertEqual(self.rates("plastic", 116, 120), [20, 20])
        totals = self.assert_balanced("plastic")
        crafts = [int(machine["work.crafts"]) for machine in self.table("machines")]
        made = [totals[good]["made"] // UNIT for good in ("steam", "gas", "plastic")]
        self.assertEqual(made, [10 * (crafts[0] + crafts[1]), 15 * crafts[2], 5 * crafts[3]])

    def test_the_plot_has_a_line_for_each_good(self):
        self.tickwork("run", WORKS, "--ticks", 600, "--plot", "p.svg")
        svg = ElementTree.fromstring(self.read("p.svg"))
        self.assertEqual(len(svg.findall("{*}polyline")), 5)
        self.assertLessEqual({"gas", "oil", "plastic", "steam", "water"}, set(svg.itertext()))

    def test_the_megabase(self):
        self.assertEqual(self.run_json(MEGABASE, "--ticks", 1)["tables"]["boxes"]["rows"], 176000)
        self.write("base.lua", MEGABASE.read_text(encoding="utf-8").replace("= 20, 50", "= 2, 2"))
        self.simulate(scenario="base.lua")
        self.assertEqual([self.rates("plastic", t - 1, t) for t in (20, 40, 60)], [[480], [240], [480]])
        self.assert_balanced("plastic")

    def test_one_hash_however_it_is_run(self):
        run = ["line.lua", *sets(edits((2, "cut", 3), (4, "rejoin", 3)))]
        whole = self.hash_of(*run, "--ticks", 400, "--threads", 1, "--record", "a.twr", "--keyframe-every", 150)
        for flags in (["--threads", 3], ["--checked"]):
            self.assertEqual(self.hash_of(*run, "--ticks", 400, *flags), whole)
            self.assertEqual(json.loads(self.tickwork("replay", "a.twr", "--json", *flags).stdout)["hash"], whole)
        for tick in (120, 121, 241):
            self.tickwork("run", *run, "--ticks", tick, "--save", "a.tws")
            self.assertEqual(self.hash_of(*run, "--from", "a.tws", "--ticks", 400 - tick), whole)

    def test_a_resumed_run_takes_new_speeds(self):
        self.tickwork("run", "line.lua", "--ticks", 600, "--save", "a.tws")
        self.tickwork("run", "line.lua", "--from", "a.tws", "--save", "a.tws", *sets("prototypes.plant.speed=0.5"))
        self.assertEqual(self.rates("flour", 9, 10) + self.rates("flour", 39, 40), [30, 15])


class Refusals(FactoryTest):
    def refuses(self, settings, *phrases):
        self.assert_refused(["run", "line.lua", *sets(*settings.split("; "))], *phrases)

    def test_a_wrong_symbol_is_placed(self):
        for text, phrase in {
            r"W-?": 'line 1, column 3: "?" is not in the legend',
            r"W-\n\n. -x": "line 3, column 4",
            r"W-\r\n-\r\n--x\r\n": "line 3, column 3",
            r"W-\r-x": "line 2, column 2",
            r"┼┼┼é": 'line 1, column 4: "é" (U+00E9)',
            r"-\n-\u{A0}-": 'line 2, column 2: "\u00a0" (U+00A0)',
            r"-\n \t-": "line 2, column 2: a tab",
            r"┼\27": "column 2: remove the control character U+001B",
            r"-\xE2\x94": "column 2: the byte 0xE2 is not UTF-8",
            r"-\xC0\xAD": "column 2: the byte 0xC0 is not UTF-8",
            r" .\n": "map is empty",
        }.items():
            self.refuses(f"map='{text}'", phrase)

    def test_a_file_with_windows_line_ends_is_the_same_map(self):
        self.write("crlf.lua", WORKS.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(self.hash_of("crlf.lua", "--ticks", 50), self.hash_of(WORKS, "--ticks", 50))

    def test_fluids_that_would_mix_are_placed(self):
        self.refuses("map=W--O", "line 1, column 4: oil would mix with the water at line 1, column 3")
        self.refuses(r"map='W-┼-\n  ┼\nO-┼-'", "line 3, column 3: oil would mix with the water at line 2, column 3")
        self.refuses("map=W->-M", "line 1, column 5: steam would mix with the water")

    def test_an_unknown_name_gets_the_nearest(self):
        self.refuses("legend.4.recipe=boyl", 'legend.4.recipe is "boyl"', 'did you mean "boil"?')
        self.refuses("legend.2.prototype=pmup", "legend.2.prototype", "not one of prototypes")
        self.refuses("legend.4.prototype=plnt", 'did you mean "plant"?')
        self.refuses("recipes.mill.inputs.1.good=steem", 'did you mean "steam"?')
        self.refuses("prototypes.pump.rat=3", 'did you mean "prototypes.pump.rate"?')

    def test_a_design_that_cannot_work(self):
        for settings, phrase in {
            "prototypes.pump.kind=fan": 'must be "pipe", "pump", "well" or "machine", not "fan"',
            "prototypes.well.rate=3": "rate is for a pump, but this is a well",
            "prototypes.pump.rate=0": "at 60 ticks a second",
            "goods.oil=liquid": 'goods.oil must be "fluid" or "item"',
            "goods.crude-oil=fluid": "letters, digits and _",
            "legend.1.symbol=ab": "legend.1.symbol must be one visible character",
            "legend.1.symbol=.": "legend.1.symbol must be one visible character",
            "legend.2.symbol=W": "which legend.2 has too",
            "legend.1.sides=up": 'letters "nesw"',
            "legend.1.facing=east": "is for a pump, but this is a pipe",
            "legend.2.facing=up": 'must be "north"',
            "legend.3.fluid=flour": "legend.3.fluid must name the fluid",
            "legend.4.north=oil": 'not a fluid of the recipe "boil"',
            "legend.4.east=water": 'no side for the fluid "steam"',
            "legend.4={symbol='B', prototype='plant'}": "legend.4.recipe is missing",
            "recipes.boil.inputs.1.good=flour": "only fluids reach a machine",
            "recipes.boil.inputs.1.good=steam": '"steam" twice',
            "prototypes.plant.speed=7": "less than a tick",
        }.items():
            self.refuses(settings, phrase)

    def test_an_edit_that_cannot_be_made(self):
        self.refuses(edits((1, "cut", 6)), "edits.1 is at line 1, column 6", "no pipe or pump")
        self.refuses(edits((1, "cut", 60)), "no pipe or pump")
        self.refuses(edits((2, "cut", 2), (1, "cut", 2)), "edits.1 cuts", "already cut")
        self.refuses(edits((2, "cut", 2), (1, "rejoin", 2)), "edits.2 rejoins", "not cut")
        self.refuses(edits((1, "mend", 2)), 'must be "cut" or "rejoin"')

    def test_limits(self):
        self.refuses("map='' .. ('-'):rep(4097)", "line 1, column 4097", "at most 4096")
        self.refuses(r"map='' .. ('-\n'):rep(4097)", "line 4097, column 1")
        self.refuses(r"map='' .. (('-'):rep(2000) .. '\n'):rep(1001)", "line 1001, column 1", "2000000 boxes")
        self.refuses("; ".join(f"goods.g{i}=item" for i in range(61)), "from 1 to 64")

    def test_rows_cannot_be_loaded(self):
        self.write("boxes.csv", "pos.x,pos.y\n1,1\n")
        self.assert_refused(["run", "line.lua", "--load", "boxes=boxes.csv"], 'fills "boxes" from its scenario')


if __name__ == "__main__":
    unittest.main()

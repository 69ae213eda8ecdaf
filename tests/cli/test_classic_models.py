"""The models in models/lua: their rules on small scenes, and what should emerge from them."""

import csv
import io
import itertools
import math
import unittest
from collections import Counter

from command import ROOT, CommandTest


class ClassicTest(CommandTest):
    name = ""

    def simulate(self, *words, sets=(), **scenes):
        """Runs the model from those rows, each a header and then tuples, and saves its last state."""
        loads = []
        for table, (header, *rows) in scenes.items():
            self.write(f"{table}.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]))
            loads += ["--load", f"{table}={table}.csv"]
        return self.run_json(self.path(), "--save", "end.tws", *loads, *(f"--set={each}" for each in sets), *words)

    def path(self):
        return ROOT / f"models/lua/{self.name}.lua"

    def rows(self, table, *fields):
        records = csv.DictReader(io.StringIO(self.tickwork("export", "end.tws", table).stdout))
        records = sorted(records, key=lambda r: int(r["handle"].split(":")[1])) if table == "birds" else records
        words = {"true": True, "false": False}
        return [tuple(words[r[f]] if r[f] in words else float(r[f]) for f in fields) for r in records]

    def assert_one_hash(self):
        whole = self.hash_of(self.path(), "--ticks", 12, "--threads", 1)
        for flags in (["--threads", 1], ["--threads", 4], ["--isa", "scalar"], ["--checked"]):
            self.assertEqual(self.hash_of(self.path(), "--ticks", 12, *flags), whole, flags)
        self.simulate("--ticks", 5, "--plot", "p.svg")
        self.assertEqual(self.hash_of(self.path(), "--from", "end.tws", "--ticks", 7), whole)
        self.assertNotEqual(self.hash_of(self.path(), "--ticks", 12, "--seed", 1), whole)


class WolfSheep(ClassicTest):
    name = "wolf_sheep"
    ANIMAL = "pos.x,pos.y,energy.value"
    BARREN = ("sheep.fertility=0", "wolves.fertility=0")

    def test_one_hash(self):
        self.assert_one_hash()

    def test_animals_step_to_an_adjacent_cell_inside_the_edges(self):
        wolves = [self.ANIMAL, *[(5, 5, 9)] * 200, *[(0, 24, 9)] * 60]
        self.simulate("--ticks", 1, sets=[*self.BARREN, "sheep.count=0"], wolves=wolves)
        around = {(x, y, 8) for x in (4, 5, 6) for y in (4, 5, 6)} - {(5, 5, 8)}
        self.assertEqual(
            set(self.rows("wolves", *self.ANIMAL.split(","))), around | {(1, 24, 8), (1, 23, 8), (0, 23, 8)}
        )

    def test_grass_feeds_one_sheep_and_grows_back_on_time(self):
        scene = {"sheep": [self.ANIMAL, *[(1, 1, 100)] * 80], "cells": ["grass.grown_at", *[(0,)] * 4]}
        for ticks, meals in ((3, 4), (4, 7), (5, 8)):
            self.simulate("--ticks", ticks, sets=[*self.BARREN, "side=2", "wolves.count=0", "regrowth=3"], **scene)
            self.assertEqual(sum(e for (e,) in self.rows("sheep", "energy.value")), 80 * (100 - ticks) + 5 * meals)

    def test_a_sheep_is_eaten_once_by_whichever_wolf_comes_first(self):
        winners = []
        for seed in range(4):
            scene = {"sheep": [self.ANIMAL, *[(1, 1, 9)] * 5], "wolves": [self.ANIMAL, *[(1, 1, 9)] * 120]}
            self.simulate("--ticks", 1, "--seed", seed, sets=[*self.BARREN, "side=2"], **scene)
            energies = [energy for (energy,) in self.rows("wolves", "energy.value")]
            self.assertEqual((self.rows("sheep"), Counter(energies)), ([], {8: 115, 21: 5}))
            winners += [row for row, energy in enumerate(energies) if energy == 21]
        self.assertGreater(sum(winners) / len(winners), 30, "in row order the first few wolves would win")

    def test_breeding_halves_energy_and_the_starved_die(self):
        scene = {
            "sheep": [self.ANIMAL, (0, 0, 1.5), (0, 0, 2), (0, 0, 9)],
            "wolves": [self.ANIMAL, (3, 3, 0.5), (3, 3, 1), (3, 3, 7)],
            "cells": ["grass.grown_at", *[(99,)] * 16],
        }
        self.simulate("--ticks", 1, sets=["side=4", "sheep.fertility=1", "wolves.fertility=1"], **scene)
        self.assertEqual(sorted(self.rows("sheep", "energy.value")), [(0.5,), (0.5,), (4,), (4,)])
        self.assertEqual(sorted(self.rows("wolves", "energy.value")), [(0,), (0,), (3,), (3,)])

    def test_rows_that_do_not_fit_the_meadow_fail_the_tick(self):
        self.write("far.csv", "pos.x,pos.y\n99,1\n")
        self.write("few.csv", "grass.grown_at\n0\n")
        for load, phrase in (
            ("wolves=far.csv", "outside the lattice"),
            ("cells=few.csv", "one for each of the 625 cells"),
        ):
            self.assertIn(phrase, self.tickwork("run", self.path(), "--load", load, status=1).stderr)

    def test_wolves_need_sheep_and_keep_them_down(self):
        def census(*sets):
            self.simulate("--ticks", 40, sets=sets)
            return self.rows("census", "tally.sheep", "tally.wolves", "tally.grass")

        hunted, alone = census(), census("wolves.count=0")
        self.assertEqual(census("sheep.count=0")[-1], (0, 0, 625))
        self.assertGreater(hunted[26][1], 0, "wolves outlive their first energy only by eating")
        self.assertLess(hunted[10][0], alone[10][0])
        self.assertTrue(alone[-1][0] > 60 and alone[-1][2] < 625 / 2, "sheep alone multiply until grass is scarce")


class Flocking(ClassicTest):
    name = "flocking"
    FIELDS = ("pos.x", "pos.y", "vel.x", "vel.y")

    def test_one_hash(self):
        self.assert_one_hash()

    def test_a_tick_is_what_the_rules_give_bird_by_bird_in_a_random_order(self):
        start = [(0.25, 9, 1, 0), (19.75, 9.5, 0, 1), (3, 12.5, -0.6, 0.8), (4, 6, 0, -1), (12, 1, 0.8, 0.6)]

        def after(order):
            birds = list(start)
            for i in order:
                x, y, *heading = birds[i]
                pulls = []
                for other in birds[:i] + birds[i + 1 :]:
                    offset = complex(math.remainder(other[0] - x, 20), math.remainder(other[1] - y, 20))
                    if abs(offset) <= 5:
                        pulls.append(0.03 * offset - 0.015 * offset * (abs(offset) < 1) + 0.05 * complex(*other[2:]))
                velocity = (complex(*heading) + sum(pulls) / max(len(pulls), 1)) / 2
                velocity /= abs(velocity)
                birds[i] = ((x + velocity.real / 2) % 20, (y + velocity.imag / 2) % 20, velocity.real, velocity.imag)
            return birds

        outcomes = set()
        for seed in range(3):
            scene = [",".join(self.FIELDS), *start]
            self.simulate("--ticks", 1, "--seed", seed, sets=["side=20", "birds=0", "speed=0.5"], birds=scene)
            got = self.rows("birds", *self.FIELDS)
            errors = [max(map(math.dist, got, after(order))) for order in itertools.permutations(range(len(start)))]
            self.assertLess(min(errors), 1e-12)
            outcomes.add(tuple(got))
        self.assertGreater(len(outcomes), 1)

    def test_birds_line_up_only_if_they_see_each_other(self):
        def alignment(sight):
            self.simulate("--ticks", 400, sets=["side=40", f"sight={sight}"])
            return self.rows("flock", "flock.alignment")[0][0]

        self.assertGreater(alignment(5), 0.8)
        self.assertLess(alignment(0), 0.2)


class Schelling(ClassicTest):
    name = "schelling"

    def town(self):
        return {(x, y): group for x, y, group in self.rows("agents", "pos.x", "pos.y", "group.id")}

    def likeness(self):
        """Of the pairs of neighbours, the share that is of one group."""
        town, steps = self.town(), ((1, 0), (0, 1), (1, 1), (1, -1))
        pairs = [(g, town[x + i, y + j]) for (x, y), g in town.items() for i, j in steps if (x + i, y + j) in town]
        return sum(a == b for a, b in pairs) / len(pairs)

    def test_one_hash(self):
        self.assert_one_hash()

    def test_the_groups_segregate_and_never_share_a_house(self):
        self.simulate("--ticks", 0)
        self.assertAlmostEqual(self.likeness(), 0.5, delta=0.04)
        self.simulate()
        self.assertGreater(self.likeness(), 0.8)
        self.assertEqual(Counter(self.town().values()), {1: 500, 2: 500})
        self.assertTrue(all(0 <= axis < 40 for place in self.town() for axis in place))
        self.assertGreater(self.rows("census", "census.happy")[0][0], 900)

    def test_only_the_unhappy_move_and_the_edges_do_not_wrap(self):
        block = [(x, y, 1) for x in (0, 1) for y in (0, 1)]
        lonely = [(39, 0, 1), (2, 0, 2)]
        self.simulate("--ticks", 1, sets=["wanted=2"], agents=["pos.x,pos.y,group.id", *block, *lonely])
        after = self.rows("agents", "pos.x", "pos.y", "group.id", "mood.happy")
        self.assertEqual(after[:4], [(*agent, True) for agent in block])
        for before, agent in zip(lonely, after[4:], strict=True):
            self.assertEqual((agent[:2] == before[:2], agent[3]), (False, False))

    def test_a_full_town(self):
        self.simulate(sets=["side=4", "agents=16", "wanted=9"])
        self.assertEqual(len(self.town()), 16)
        self.assert_refused(["run", self.path(), "--set", "side=4"], "more agents than houses")


if __name__ == "__main__":
    unittest.main()

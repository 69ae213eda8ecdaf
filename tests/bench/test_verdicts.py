"""The benchmark's intervals, pairing and verdicts, with contestants and a clock that are mocks."""

import itertools
import math
import random
import sys
import unittest
from collections import Counter
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

from interval import ratio, trimmed_mean
from measure import Output
from page import full_table, headline_table, losses
from results import judge
from rounds import play
from rows import Row, Run, Target, faster

OURS, FLECS, ENTT, BARE = (Run(program, "work", 1) for program in ("tickwork", "flecs", "entt", "bare"))
ROW = Row("spawn", "ns an entity", OURS, (FLECS, ENTT), faster(2), (BARE,))


class Mocks:
    """Each run gives its figures in a cycle, and takes a second unless `seconds` has it."""

    def __init__(self, figures, seconds=None):
        self.figures = {run: itertools.cycle(values) for run, values in figures.items()}
        self.seconds, self.now, self.calls = seconds or {}, 0, []

    def measure(self, run):
        self.calls.append(run)
        self.now += self.seconds.get(run, 1)
        return Output({"figure": next(self.figures[run])}, "a")

    def results(self, *rows, most_rounds=12, seconds=1e9):
        groups = play(rows, self.measure, most_rounds, seconds, lambda: self.now)
        return {row.name: judge(row, group.rounds) for group in groups for row in group.rows}


def result_of(ours, flecs, entt=(900,), row=ROW):
    return Mocks({OURS: ours, FLECS: flecs, ENTT: entt, BARE: [1]}).results(row)[row.name]


class Rates(unittest.TestCase):
    def test_a_rate_must_reach_its_least(self):
        row = Row("maps", "maps a second", OURS, target=Target("at least 5", least=5))
        results = [result_of(rates, [1], row=row) for rates in ([7, 7.1], [3, 3.1], [4, 6])]
        self.assertEqual([(r.verdict, r.limit) for r in results], [("met", 5), ("MISSED", 5), ("undecided", 5)])


class Intervals(unittest.TestCase):
    def test_a_few_values_get_students_interval(self):
        interval = trimmed_mean([9, 10, 11])
        self.assertAlmostEqual(interval.low, 10 - 4.303 / math.sqrt(3))
        self.assertAlmostEqual(interval.high, 10 + 4.303 / math.sqrt(3))

    def test_one_disturbed_round_changes_nothing(self):
        self.assertEqual(trimmed_mean([9, 10, 11, 12, 13]), trimmed_mean([9, 10, 11, 12, 1000]))

    def test_the_interval_holds_the_true_ratio_19_times_in_20(self):
        draw = random.Random(7).lognormvariate
        for count in (2, 3, 5, 10, 30, 100):
            found = [ratio([(3 * draw(0, 0.2), draw(0, 0.2)) for _ in range(count)]) for _ in range(600)]
            share = sum(interval.low <= 3 <= interval.high for interval in found) / len(found)
            self.assertTrue(0.92 < share < 0.98, (count, share))


class Verdicts(unittest.TestCase):
    def test_the_whole_interval_must_be_on_one_side(self):
        for flecs, verdict in (([30, 31, 32], "met"), ([15, 16, 17], "MISSED"), ([17, 21, 25], "undecided")):
            result = result_of([10], flecs)
            self.assertEqual((result.verdict, result.peer_name), (verdict, "flecs"))
            self.assertLess(result.lead_low, result.lead)
            self.assertLess(result.lead, result.lead_high)

    def test_a_slow_spell_that_hits_both_cancels_out(self):
        result = result_of([10, 30, 20], [21, 63, 42])
        self.assertEqual((result.verdict, result.rounds), ("met", 3))
        self.assertAlmostEqual(result.lead_low, 2.1)
        self.assertEqual(result_of([10, 30, 20], [63, 21, 42]).verdict, "undecided")

    def test_a_target_must_be_met_against_every_rival(self):
        result = result_of([10], [22], [8, 25, 80])
        self.assertEqual((result.peer_name, result.verdict), ("flecs", "undecided"))

    def test_one_round_decides_nothing(self):
        mocks = Mocks({OURS: [1], FLECS: [90], ENTT: [90], BARE: [1]})
        result = mocks.results(replace(ROW, rounds=1), most_rounds=1)["spawn"]
        self.assertEqual((result.verdict, result.lead_low, result.lead_high), ("undecided", None, None))

    def test_a_fixed_limit_is_judged_by_the_interval_of_our_figure(self):
        row = replace(ROW, target=Target("at most 34", most=34))
        for ours, verdict in (([0, 1], "met"), ([35], "MISSED"), ([30, 37], "undecided")):
            result = result_of(ours, [0], row=row)
            self.assertEqual((result.verdict, result.limit), (verdict, 34))


class Rounds(unittest.TestCase):
    def test_each_round_has_every_contestant_once_in_a_new_order(self):
        mocks = Mocks({OURS: [1], FLECS: [9], ENTT: [9], BARE: [1]})
        mocks.results(replace(ROW, rounds=20, beside=()), replace(ROW, name="sharing", beside=()))
        orders = [tuple(mocks.calls[first : first + 3]) for first in range(0, len(mocks.calls), 3)]
        self.assertEqual([set(order) for order in orders], [{OURS, FLECS, ENTT}] * 20)
        self.assertEqual({order[0] for order in orders}, {OURS, FLECS, ENTT})

    def test_only_what_is_undecided_runs_again_and_only_up_to_the_cap(self):
        mocks = Mocks({OURS: [10], FLECS: [16, 25], ENTT: [900], BARE: [1]}, {BARE: 0.1})
        self.assertEqual(mocks.results(ROW)["spawn"].verdict, "undecided")
        self.assertEqual(Counter(mocks.calls), {OURS: 12, FLECS: 12, ENTT: 3, BARE: 3})

    def test_a_slow_run_that_is_only_shown_takes_place_once(self):
        mocks = Mocks({OURS: [1], FLECS: [9], ENTT: [9], BARE: [2]}, {BARE: 5})
        self.assertEqual(mocks.results(ROW)["spawn"].peers["plain C"], 2)
        self.assertEqual(Counter(mocks.calls), {OURS: 3, FLECS: 3, ENTT: 3, BARE: 1})

    def test_the_row_that_is_nearest_a_verdict_goes_first(self):
        close, clear = (Row(name, "ns", Run("tickwork", name, 1), (), Target("34", most=34)) for name in "ab")
        results = Mocks({close.ours: [30, 38, 34], clear.ours: [28, 32, 30]}).results(close, clear, seconds=7)
        self.assertEqual((results["a"].rounds, results["b"].verdict), (3, "met"))

    def test_further_rounds_stop_once_they_decide(self):
        result = result_of([10], [21, 23, 25])
        self.assertEqual(result.verdict, "met")
        self.assertIn(result.rounds, range(4, 12))

    def test_a_ratio_takes_only_rounds_that_both_ran_in(self):
        mocks = Mocks({OURS: [10] * 3 + [20] * 9, FLECS: [16, 25, 16] + [50, 32] * 5, ENTT: [900], BARE: [1]})
        other = Row("other", "ns", OURS, (ENTT,), faster(2))
        result = mocks.results(ROW, other)["other"]
        self.assertEqual((mocks.calls.count(OURS), result.rounds), (12, 3))
        self.assertAlmostEqual(result.lead, 90)

    def test_the_time_that_is_left_is_shared_and_kept_to(self):
        slow = Row("slow", "ns", Run("tickwork", "slow", 1), (), Target("at most 34", most=34))
        mocks = Mocks({slow.ours: [30, 38], OURS: [10], FLECS: [16, 25], ENTT: [900], BARE: [1]}, {slow.ours: 100})
        results = mocks.results(slow, ROW, seconds=450)
        self.assertEqual((results["slow"].rounds, results["spawn"].rounds), (5, 12))


class Summary(unittest.TestCase):
    def test_losses_and_targets_are_named(self):
        figures = {"spawn": [30], "lost": [5], "close": [7, 12], "open": [16, 25]}
        results = [result_of([10], flecs, row=replace(ROW, name=name)) for name, flecs in figures.items()]
        lines = losses(results).splitlines()
        self.assertEqual(lines[0], "- **We lose:** `lost` (0.50x of flecs).")
        self.assertRegex(lines[1], r"noise:\*\* `close` \(0\.\d+x of flecs\)\.$")
        self.assertRegex(lines[2], r"\*\* `spawn` \(plain C\), `open` \(plain C\)\.$")
        self.assertEqual(lines[3:], ["- **Of 4 targets, 1 met. Missed:** `lost`, `close`.", "- **Undecided:** `open`."])
        (headline,) = headline_table(results).splitlines()[2:]
        self.assertRegex(headline, r"spawn +\| flecs +\| 3.00x \(3.00 to 3.00\) +\| 2x faster: met")

    def test_a_row_has_one_unit_for_all_of_its_figures(self):
        table = full_table([result_of([2e7], [6e7], [9e8])])
        self.assertRegex(table, r"\| 20.0 ms an entity \| 60.0 flecs \|.* 900 EnTT \|")


if __name__ == "__main__":
    unittest.main()

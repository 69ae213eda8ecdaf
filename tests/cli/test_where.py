"""export --where."""

import unittest

from command import ROOT, CommandTest


class Where(CommandTest):
    def setUp(self):
        super().setUp()
        self.model = ROOT / "tests/inspector/camp.lua"
        self.tickwork("run", self.model, "--save", "a.tws", "--record", "a.twr")

    def labels(self, *words):
        return [line.split(",")[0] for line in self.tickwork("export", *words).stdout.splitlines()[1:]]

    def test_a_save_needs_no_model(self):
        header, *rows = self.tickwork("export", "a.tws", "units").stdout.splitlines()
        where = "mind.mood == angry and rope in bag.words and -1 in bag.friends.tag.n and plan.stage == late"
        chosen = self.tickwork("export", "a.tws", "units", "--where", where).stdout.splitlines()
        self.assertEqual(chosen, [header, *(row for row in rows if row.startswith("units:3:1,"))])
        self.assertEqual(self.labels("a.tws", "units", "--where=false"), [])

    def test_a_log_keeps_its_numbers_and_a_tick_between_keyframes_is_replayed(self):
        self.assertEqual(self.labels("a.twr", "falls", "--where", "mind.mood != calm"), ["1"])
        replayed = self.labels("a.twr", "units", "--tick", 1, "--model", self.model, "--where", "tag.n < 3")
        self.assertEqual(replayed, ["units:1:1", "units:2:1"])

    def test_a_mistake_writes_nothing(self):
        self.assert_refused(["export", "a.tws", "units", "--where", "tag.m > 1"], "character 5", '"tag" has no field')


if __name__ == "__main__":
    unittest.main()

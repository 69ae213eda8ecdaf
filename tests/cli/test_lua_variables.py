"""A Lua model's own variables, across saves and recordings."""

import csv
import json
import unittest

from command import CommandTest

MODEL = """return { name = "m", settings = { rate = 1, kinds = { { n = 1 } } }, set_up = function(w, s)
  local bank = w:resource("bank", "gold:i64 note:lua")
  w:component("purse", "gold:i64")
  w:table { name = "kings", components = "purse" }
  %s
  w:system { name = "work", writes = "bank kings:purse", %s run = function(b) %s end }
end }"""
HOMES = (
    "local king, heir = w:spawn 'kings', w:spawn 'kings' local home = {[king] = 5, [heir] = 7} bank.note = {king, heir}"
)
LOOK_UP = "for _, k in ipairs(bank.note) do bank.gold = bank.gold + (home[k] or 0) end"


class Variables(CommandTest):
    def model(self, set_up, run, keys=""):
        return self.write("m.lua", MODEL % (set_up, keys, run))

    def gold(self, *words):
        self.tickwork("run", "m.lua", *words, "--save", "end.tws")
        return int(next(csv.DictReader(self.tickwork("export", "end.tws", "bank").stdout.split()))["bank.gold"])

    def test_a_run_goes_on_as_if_unbroken(self):
        for set_up, run in (
            ("local calls = 0", "calls = calls + 1 bank.gold = calls"),
            ("calls = 0", "calls = calls + 1 bank.gold = calls"),
            ("local late", "late = late or b.tick == 1 bank.gold = bank.gold + (late and 1 or 0)"),
            ("local t = { {} } local u = t[1]", "table.insert(t[1], {}) bank.gold = #u"),
            ("local a, z = { 1 }, { 5 }", "a, z = z, a a[1] = a[1] + z[1] bank.gold = a[1]"),
            ("local WORK = {} bank.note = WORK", "if bank.note == WORK then bank.gold = bank.gold + 1 end"),
            ("bank.note = s.kinds[1]", "if bank.note == s.kinds[1] then bank.gold = bank.gold + 1 end"),
            ("local book = { n = 0 } bank.note = book", "book.n = book.n + 1 bank.gold = bank.note.n"),
            ("local king = w:spawn 'kings'", "king.purse.gold = king.purse.gold + 1 bank.gold = king.purse.gold"),
            (HOMES, LOOK_UP),
            (HOMES + " bank.note.home = home", LOOK_UP + " home[king] = home[king] + 1"),
            (HOMES, LOOK_UP + " home[king] = home[king] + 1"),
            ("local it = ('12'):gmatch '%d'", "bank.gold = bank.gold + #type(it)"),
            ("local t = { n = 0 } local u = { t, print }", "t.n = t.n + 1 bank.gold = u[1].n"),
        ):
            with self.subTest(run):
                model = self.model(set_up, run)
                unbroken = self.hash_of(model, "--ticks", 7, "--record", "a.twr", "--keyframe-every", 3)
                self.assertNotIn("cannot", self.tickwork("run", model, "--ticks", 3, "--save", "a.tws").stderr)
                self.tickwork("run", model, "--from", "a.tws", "--ticks", 0, "--save", "b.tws")
                self.assertEqual(self.hash_of(model, "--from", "b.tws", "--ticks", 4), unbroken)
                replayed = self.tickwork("replay", "a.twr", "--model", model, "--to", 7, "--json").stdout
                self.assertEqual(json.loads(replayed)["hash"], unbroken)

    def test_what_cannot_be_saved_is_refused_by_name(self):
        for set_up, run in (
            ("local memo = { n = 0, show = print }", "memo.n = memo.n + 1"),
            ("local memo", "memo = function() return b end"),
            ("local memo", "memo = {} for _ = 1, 98 do memo = { memo } end"),
            ("local memo", "memo = {} bank.note = memo"),
        ):
            with self.subTest(run):
                saving = self.tickwork("run", self.model(set_up, run), "--ticks", 3, "--save", "a.tws").stderr
                self.assert_says(saving, "a run cannot go on from it", 'variable "memo"')
                errors = self.tickwork("run", "m.lua", "--from", "a.tws", status=1).stderr
                self.assert_says(errors, 'variable "memo"', 'unsaved = "memo"')
                self.tickwork("run", self.model(set_up, run, 'unsaved = "memo",'), "--from", "a.tws", "--ticks", 1)

    def test_unsaved_does_not_lose_the_entities_of_set_up(self):
        self.model(HOMES, LOOK_UP, 'unsaved = "home",')
        self.assertEqual(self.gold("--ticks", 3), 36)
        self.assertEqual(self.gold("--from", "end.tws", "--ticks", 3), 72)

    def test_a_refusal_gives_the_true_cause(self):
        for set_up, run, cause in (
            (HOMES + " home.show = print", LOOK_UP, "holds entity objects"),
            ("local home = ('1234'):gmatch '%d'", "bank.gold = tonumber(home())", "may have advanced"),
            ("local home = pairs { 1, 2, 3, 4 }", "bank.gold = home()", "may have advanced"),
        ):
            with self.subTest(run):
                saving = self.tickwork("run", self.model(set_up, run), "--ticks", 2, "--save", "a.tws").stderr
                errors = self.tickwork("run", "m.lua", "--from", "a.tws", status=1).stderr
                for text in saving, errors:
                    self.assert_says(text, 'variable "home"', cause)
                    self.assertEqual("unsaved" in text, "entity" not in cause)

    def test_constants_and_settings_follow_the_model_of_the_day(self):
        run = "bank.gold = bank.gold + STEP.size * s.rate"
        self.model("local STEP = { size = 1 } bank.note = s", run)
        self.tickwork("run", "m.lua", "--ticks", 2, "--save", "a.tws")
        self.model("local STEP = { size = 10 } bank.note = s", run)
        self.assertEqual(self.gold("--from", "a.tws", "--ticks", 1, "--set", "rate=3"), 32)

    def test_a_file_that_a_system_requires(self):
        self.write("tally.lua", "local n = 0 return function() n = n + 1 return n end")
        self.model('require "tally"', 'bank.gold = require "tally"()')
        self.gold("--ticks", 3)
        self.assertEqual(self.gold("--from", "end.tws", "--ticks", 2), 5)
        self.model("", 'bank.gold = require "tally"()')
        self.gold("--ticks", 3)
        self.assertIn("required_files", self.tickwork("run", "m.lua", "--from", "end.tws", status=1).stderr)

    def test_a_renamed_constant_is_refused(self):
        self.model("local WORK = {} bank.note = WORK", "assert(bank.note == WORK)")
        self.tickwork("run", "m.lua", "--ticks", 1, "--save", "a.tws")
        self.write("m.lua", self.read("m.lua").replace("WORK", "TOIL"))
        self.assertIn('variable "WORK"', self.tickwork("run", "m.lua", "--from", "a.tws", status=1).stderr)

    def test_another_seed_leaves_what_set_up_drew(self):
        self.model("local height = math.random(1 << 40)", "bank.gold = height")
        height = self.gold("--ticks", 1, "--seed", 1)
        self.assertEqual(self.gold("--from", "end.tws", "--ticks", 1, "--seed", 2), height)
        self.assertEqual(self.gold("--from", "end.tws", "--ticks", 1), height)


if __name__ == "__main__":
    unittest.main()

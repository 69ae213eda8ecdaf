"""Mods on the command line, on a model in Lua and on one in C."""

import csv
import unittest

from command import CommandTest

SHOP = """\
return {
  name = "shop",
  ticks = 4,
  settings = { price = 1, stock = { 5 } },
  set_up = function(w, settings)
    w:component("good", "price:i32 luck:f64 memo:lua")
    w:table { name = "goods", components = "good" }
    for _, count in ipairs(settings.stock) do
      w:spawn("goods", { good = { price = settings.price * count, luck = math.random(), memo = { count } } })
    end
    w:system { name = "inflate", writes = "good.price", run = function(b) b.good.price = b.good.price + 1 end }
  end,
}
"""

TAX = """\
local calls = 0
return {
  name = "tax",
  settings = { rate = { 2, min = 0 } },
  patch = function(data)
    data.price = (data.price or 1) * 10
    calls = 1000
  end,
  set_up = function(w, settings)
    local till = w:resource("till", "taken:i64 calls:i64 luck:f64 memo:lua")
    till.luck, till.memo = math.random(), { "tax" }
    w:system { name = "collect", tables = "goods", reads = "good.price", writes = "till", run = function(b)
      calls = calls + 1
      till.taken, till.calls = till.taken + b.good.price:sum() * settings.rate, calls
    end }
  end,
}
"""


class Patches(CommandTest):
    def test_a_members_name_needs_only_the_shells_quotes(self):
        model = """return {{ name = "mine", set_up = function(w)
          w:members("items", {{ "{0}" }})
          w:component("stack", "kind:member(items)")
          w:table {{ name = "stacks", components = "stack" }}
          w:spawn("stacks", {{ stack = {{ kind = "{0}" }} }})
        end }}"""
        self.write("old.lua", model.format("Iron Ore"))
        self.write("new.lua", model.format("Pig Iron"))
        self.tickwork("run", "old.lua", "--ticks", "1", "--save", "a.tws")
        for flag, kind in (("--allow-loss=items:Iron Ore", '""'), ("--rename=items:Iron Ore=Pig Iron", "Pig Iron")):
            self.tickwork("run", "new.lua", "--ticks", "1", "--from", "a.tws", flag, "--save", "b.tws")
            self.assert_says(self.tickwork("export", "b.tws", "stacks").stdout, f"stacks:0:1,{kind}")


class Mods(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("shop.lua", SHOP)
        self.write("tax.lua", TAX)
        self.write("taxed.lua", 'return { model = "shop.lua", mods = { "tax.lua" }, price = 3 }')

    def mod(self, members):
        return self.write("mod.lua", f'return {{ name = "extra", {members} }}')

    def rows(self, table, *words):
        self.tickwork("run", *words, "--save", "end.tws")
        return list(csv.DictReader(self.tickwork("export", "end.tws", table).stdout.splitlines()))

    def test_a_mod_patches_the_settings_and_adds_systems(self):
        (till,) = self.rows("till", "taxed.lua")
        self.assertEqual(int(till["till.taken"]), 2 * (151 + 152 + 153 + 154))
        self.assertEqual(till["till.calls"], "4", "what a patch does to its variables does not reach set_up")
        self.assertNotEqual(till["till.luck"], self.rows("goods", "taxed.lua")[0]["good.luck"])
        self.assertEqual(self.hash_of("taxed.lua"), self.hash_of("shop.lua", "--mod", "tax.lua", "--set", "price=30"))

    def test_the_command_line_wins_over_a_patch_and_reaches_a_mods_settings(self):
        (till,) = self.rows("till", "taxed.lua", "--set", "price=1", "--set", "tax.rate=1", "--ticks", 1)
        self.assertEqual(till["till.taken"], "6")
        self.assert_refused(["run", "taxed.lua", "--set", "tax.rte=1"], 'did you mean "tax.rate"')
        self.assert_refused(["run", "taxed.lua", "--set", "tax.rate=-1"], "tax.rate must be")
        self.assert_refused(["run", "taxed.lua", "--set", "mods={}", "--set", "tax.rate=1"], 'unknown key "tax"')

    def test_a_patch_adds_and_removes_items(self):
        self.write("stocked.lua", 'return { model = "shop.lua", ticks = 0, stock = { 1, 2, 3 } }')
        for patch, prices in (("table.insert(data.stock, 9)", "1239"), ("table.remove(data.stock, 1)", "23")):
            rows = self.rows("goods", "stocked.lua", "--mod", self.mod(f"patch = function(data) {patch} end"))
            self.assertEqual("".join(row["good.price"] for row in rows), prices)

    def test_a_model_in_c_takes_mods(self):
        self.mod("patch = function(data) data.creature.count = data.creature.count + 7 end")
        self.assertEqual(len(self.rows("creatures", "small.lua", "--mod", "mod.lua", "--ticks", 0)), 107)

    def test_a_save_goes_on_and_names_its_mods(self):
        self.tickwork("run", "taxed.lua", "--ticks", 2, "--save", "half.tws")
        self.assertEqual(self.hash_of("taxed.lua", "--from", "half.tws", "--ticks", 2), self.hash_of("taxed.lua"))
        self.mod("set_up = function() end")
        said = self.tickwork("run", "taxed.lua", "--mod", "mod.lua", "--from", "half.tws").stderr
        self.assert_says(said, 'mods: "tax" against "tax extra"')
        self.tickwork("run", "shop.lua", "--ticks", 2, "--save", "plain.tws")
        self.assert_says(self.tickwork("diff", "half.tws", "plain.tws", status=1).stdout, '"tax" against nothing')

    def test_a_replay_must_be_given_the_mods_and_patches_once(self):
        recorded = self.hash_of("taxed.lua", "--record", "run.twr")
        self.assert_refused(["replay", "run.twr", "--model", "shop.lua"], 'its mod "tax"', "tax.lua", "--mod FILE")
        replayed = self.tickwork("replay", "run.twr", "--model", "shop.lua", "--mod", "tax.lua", "--json")
        self.assertIn(recorded, replayed.stdout)

    def test_a_sweep_notices_a_changed_mod(self):
        (self.folder / "far").mkdir()
        self.write("far/shop.lua", SHOP)
        sweep = ["sweep", "far/shop.lua", "--mod", "tax.lua", "--vary", "tax.rate=1,2", "--out", "runs.csv"]
        self.tickwork(*sweep)
        self.assertEqual(len({row["hash"] for row in csv.DictReader(self.read("runs.csv").splitlines())}), 2)
        self.write("tax.lua", TAX.replace("* 10", "* 11"))
        self.assert_says(self.tickwork(*sweep, status=2).stderr, "tax.lua")

    def test_mistakes_name_the_mod(self):
        for members, *phrases in (
            ("", "mod.lua: a mod needs  patch"),
            ("patch = 3", "patch must be a function"),
            ("ticks = 3, set_up = print", "ticks"),
            ("patch = function(data) data.a.b = 1 end", "mod.lua:1:", "field 'a'"),
            ("patch = function(data) return {} end", "return nothing"),
            ("patch = function(data) data.seed = 1 end", "mod.lua: patch cannot set seed"),
            ("patch = function(data) data.price = nil end", "cannot remove price"),
            ("patch = function(data) data.price = print end", "price must be data"),
            ("patch = function(data) data.price = 'x' end", "mod.lua: price must be an integer"),
            ("patch = function(data) data.loop = data end", "contains itself"),
            ("set_up = function() io.open('x') end", "mod.lua:1:", "has no io"),
            ("set_up = function(w) w:step() end", "cannot call w:step"),
            ("settings = { a = 1 }, set_up = function(w, s) return s.b end", 'settings has no "b"'),
            ("set_up = function(w) w:system { name = 'x', writes = 'good.price', run = print } end", '"inflate" owns'),
        ):
            self.assert_refused(["run", "taxed.lua", "--mod", self.mod(members)], *phrases)
        for name, phrase in (
            ("price", "one of the model's settings"),
            ("a b", "cannot be a mod's name"),
            ("tax", "two"),
        ):
            self.write("mod.lua", f'return {{ name = "{name}", set_up = function() end }}')
            self.assert_refused(["run", "taxed.lua", "--mod", "mod.lua"], phrase)
        self.assert_refused(["run", "taxed.lua", "--mod", "none.lua"], "the mod none.lua cannot be read")
        self.assert_refused(["run", "taxed.lua", "--set", "mods=tax.lua"], "mods must be a list")
        self.assert_refused(["run", "taxed.lua", "--save", "tax.lua"], "would replace")
        self.assert_refused(["run", "tax.lua"], "it is a mod")


if __name__ == "__main__":
    unittest.main()

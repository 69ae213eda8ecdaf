"""run --watch. Most runs are paused, and stepped through the inspector, so that each edit lands in a known tick."""

import json
import threading
import unittest

from command import BUILD, SMALL
from serving import WatchingTest

HERD = """\
local pace = require "pace"
local calls = 0
return { name = "herd", hz = 1000, plot = "sum.x", set_up = function(w)
  w:component("pos", "x:i32")
  w:table { name = "herd", components = "pos" }
  w:table { name = "seen", components = "pos", policy = "append" }
  local sum = w:resource("sum", "x:i64 calls:i64 seen:i64")
  w:system { name = "walk", tables = "herd", writes = "pos sum.x sum.calls", emits = "seen", run = function(b)
    calls = calls + 1
    b.pos.x = b.pos.x + pace.step
    sum.x, sum.calls = b.pos.x:sum(), calls
    b:emit("seen", {})
  end }
  w:system { name = "read", tables = "seen", reads = "pos", writes = "sum.seen", run = function(b)
    sum.seen = sum.seen + b.count
  end }
  if not w:reloading() then w:spawn_many("herd", 2) end
end }
"""
MOD = """\
return { name = "tax", set_up = function(w)
  local till = w:resource("till", "taken:i64")
  w:system { name = "collect", writes = "till", run = function() till.taken = till.taken + 1 end }
end }
"""


class Watch(WatchingTest):
    def setUp(self):
        super().setUp()
        self.write("herd.lua", HERD)
        self.write("pace.lua", "return { step = 1 }")

    def saved(self, table):
        self.end()
        lines = self.tickwork("export", "end.tws", table).stdout.splitlines()
        return [line.partition(",")[2] for line in lines]

    def test_an_edit_takes_effect_and_the_state_stays(self):
        self.watch("herd.lua", "--save", "end.tws", "--plot", "p.svg", "--trace", "t.json", "--profile")
        self.step(3)
        self.edit("pace.lua", "return { step = 10 }", "reloaded pace.lua at tick 3")
        self.step(2)
        self.edit("herd.lua", HERD.replace("+ pace.step", "+ 10 * pace.step"))
        self.step()
        self.assertEqual(self.saved("sum")[1], "246,6,6")
        self.assert_says(self.read("p.svg"), "6 ticks", "ends at 246")
        self.assertEqual(sum(event["name"] == "tick" for event in json.loads(self.read("t.json"))["traceEvents"]), 6)

    def test_reloads_of_the_same_code_change_no_result(self):
        self.watch("small.lua", "--json")
        for _ in range(3):
            self.step(4)
            self.edit("small.lua", SMALL)
        self.assertEqual(json.loads(self.end())["hash"], self.hash_of("small.lua", "--ticks", 12))

    def test_live_settings_follow_the_scenario(self):
        self.watch("small.lua", "--json")
        self.step(4)
        self.edit("small.lua", SMALL.replace("speed = 8", "speed = 2"), "creature.speed: 8 against 2")
        self.step(4)
        self.tickwork("run", "small.lua", "--ticks", 4, "--set", "creature.speed=8", "--save", "four.tws")
        self.assertEqual(json.loads(self.end())["hash"], self.hash_of("small.lua", "--from", "four.tws", "--ticks", 4))

    def test_a_broken_edit_is_shown_once_and_the_old_code_runs_on(self):
        run = self.watch("herd.lua", "--save", "end.tws")
        broken = {
            HERD.replace("calls + 1", "calls +"): "herd.lua:10: ",
            HERD[:200]: "<eof>",
            "": "herd.lua: ",
            HERD.replace('"x:i32"', '"x:i33"'): "i33",
            HERD.replace('"x:i32"', '"x:i8"'): "herd:pos.x.*--allow-loss",
            HERD.replace("pace.step", "pace.stride"): "fails in its first tick.*herd.lua:10",
            HERD.replace('"pace"', '"gait"'): 'cannot require "gait"',
        }
        for text, words in broken.items():
            self.edit("herd.lua", text, f"^tickwork: not reloaded, so the old code runs on: .*{words}.*\n$")
            self.step()
        self.edit("gait.lua", "return { step = 100 }", "^tickwork: reloaded gait.lua")
        self.step()
        self.assertIsNone(run.get("/api/status")["failure"])
        self.assertEqual(self.saved("sum")[1], "214,8,8")

    def test_a_tick_that_fails_later_waits_for_an_edit(self):
        self.write("herd.lua", HERD.replace("calls = calls + 1", "calls = calls + 1 assert(b.tick ~= 2, 'late')"))
        run = self.watch("herd.lua", "--save", "end.tws")
        run.post("/api/step?ticks=3")
        run.read_until("tick 2 is undone, and the run waits for an edit: .*late")
        self.edit("pace.lua", "return { step = 2 }", "old code still waits: .*late")
        self.edit("herd.lua", HERD)
        self.step()
        self.assertEqual(self.saved("sum")[1], "8,3,3")

    def test_the_schema_migrates_and_the_page_sees_it(self):
        run = self.watch("herd.lua", "--rename", "herd=flock", "--allow-loss", "sum.calls", "--save", "end.tws")
        self.step(2)
        self.edit("herd.lua", HERD + "-- before the rename")
        edits = run.get("/api/status")["edits"]
        changed = HERD.replace('"herd"', '"flock"').replace('"x:i32"', '"x:i64 y:i32=4"').replace("calls:i64 ", "")
        changed = (
            changed.replace(' sum.calls"', '"')
            .replace("sum.calls =", "_ =")
            .replace("local calls", "local _ local calls")
        )
        self.edit("herd.lua", changed.replace("  w:component(", '  w:table { name = "pets" }\n  w:component('))
        self.assertGreater(run.get("/api/status")["edits"], edits)
        tables = [table["name"] for table in run.get("/api/schema")["tables"]]
        self.assertEqual(tables, ["pets", "flock", "seen", "sum"])
        self.step()
        self.assertEqual([line[-3:] for line in self.saved("flock")[1:]], ["3,4"] * 2)

    def test_requests_are_answered_through_reloads(self):
        run = self.watch("herd.lua", "--allow-loss", "pets")
        run.post("/api/resume")
        statuses, done = set(), threading.Event()

        def ask():
            while not done.is_set():
                statuses.update(run.ask(path).status for path in ("/api/rows?table=herd", "/api/systems"))

        asker = threading.Thread(target=ask)
        asker.start()
        try:
            for i in range(10):
                pets = '  w:table { name = "pets" }\n' * (i % 2)
                self.edit("herd.lua", HERD.replace("  w:component(", pets + "  w:component("))
        finally:
            done.set()
            asker.join()
        self.assertEqual(statuses, {200})

    def test_mods_are_watched(self):
        self.write("tax.lua", MOD)
        self.write("game.lua", 'return { model = "herd.lua" }')
        self.watch("game.lua", "--save", "end.tws")
        self.edit("game.lua", 'return { model = "herd.lua", mods = { "tax.lua" } }')
        self.step(2)
        self.edit("tax.lua", "return {", "not reloaded.*tax.lua")
        self.edit("tax.lua", MOD.replace("+ 1", "+ 50"), "reloaded tax.lua")
        self.step()
        self.edit("game.lua", 'return { model = "herd.lua" }', 'not reloaded.*"till"')
        self.assertEqual(self.saved("till")[1], "52")

    def test_a_plugin_is_loaded_again(self):
        library, other = ((BUILD / f"tests/cli/{name}.so").read_bytes() for name in ("probe", "probe_other_rules"))
        self.write("own.so", library)
        self.write("own.lua", 'return { model = "own.so", swerve_at = 3 }')
        self.watch("own.lua", "--json")
        self.step(2)
        self.edit("own.so", other[: len(other) // 2], "not reloaded.*own.so is cut short")
        self.edit("own.so", other, "reloaded own.so at tick 2")
        self.step(3)
        self.assertEqual(json.loads(self.end())["hash"], self.hash_of("own.lua", "--ticks", 5))
        self.assertEqual([path.name for path in self.folder.glob("own.so*")], ["own.so"])

    def test_without_the_inspector_it_ends_after_its_ticks(self):
        self.assertEqual(self.hash_of("herd.lua", "--watch", "--ticks", 20), self.hash_of("herd.lua", "--ticks", 20))

    def test_what_cannot_be_watched_is_refused(self):
        self.assert_refused(["run", "herd.lua", "--watch", "--record", "r.twr"], "--watch cannot go with --record")
        self.assert_refused(["run", "herd.lua", "--rename", "a=b"], "needs --from SNAPSHOT or --watch")


if __name__ == "__main__":
    unittest.main()

"""A split Lua model through the command: saves, recordings and reloads."""

import json
import unittest

from serving import WatchingTest

MODEL = """\
return { name = "boats", hz = 1000, settings = { across = 3 }, set_up = function(w, s)
  w:component("pos", "x:f32 y:f32")
  w:component("boat", "hails:i64")
  local wind, gusts = w:resource("wind", "speed:f32"), 0
  w:table { name = "boats", components = "pos boat" }
  w:grid { name = "sea", table = "boats", wrap = true, extent = { 60, 60 } }
  w:regions { along = { s.across, 2 }, wrap = true, extent = { 60, 60 }, reach = 8 }
  w:system { name = "blow", writes = "wind", run = function()
    gusts = gusts + 1
    wind.speed = gusts % 3
  end }
  w:system { name = "sail", writes = "pos", reads = "wind", run = function(b)
    b.pos.x = (b.pos.x + wind.speed * b:randoms()) % 60
    b.pos.y = (b.pos.y + math.random()) % 60
  end }
  w:system { name = "hail", reads = "pos sea", writes = "boat", destroys = "boats", run = function(b)
    b.boat.hails = b.boat.hails + b:count_within("sea", 5)
    b:destroy_where(b.boat.hails:gt(25))
  end }
  w:system { name = "launch", in_regions = true, spawns = "boats", run = function(b)
    b:spawn("boats", { pos = { x = b.region.low[1], y = b.region.low[2] } })
  end }
  w:measure { name = "hails", mean = "boat.hails" }
  w:measure { name = "boats", run = function(b) return b:rows "boats" end }
  if not w:reloading() then
    w:spawn_many("boats", 200, { pos = { x = w:randoms(200) * 59, y = w:randoms(200) * 59 } })
  end
end }
"""


class SplitModel(WatchingTest):
    def setUp(self):
        super().setUp()
        self.write("boats.lua", MODEL)
        self.unbroken = self.hash_of("boats.lua", "--ticks", 12, "--record", "a.twr", "--keyframe-every", 5)

    def test_a_run_goes_on_from_a_save_and_replays(self):
        self.assertEqual(self.hash_of("boats.lua", "--ticks", 12, "--threads", 2), self.unbroken)
        self.tickwork("run", "boats.lua", "--ticks", 7, "--save", "a.tws")
        self.assertEqual(self.hash_of("boats.lua", "--from", "a.tws", "--ticks", 5), self.unbroken)
        self.tickwork("replay", "a.twr", "--model", "boats.lua")

    def test_a_reload_of_the_same_code_changes_no_result(self):
        self.watch("boats.lua", "--json")
        for _ in range(3):
            self.step(4)
            self.edit("boats.lua", MODEL)
        self.assertEqual(json.loads(self.end())["hash"], self.unbroken)

    def test_a_region_cannot_change_the_models_variable(self):
        self.write("boats.lua", MODEL.replace("    b:destroy_where", "    gusts = 9 b:destroy_where"))
        errors = self.tickwork("run", "boats.lua", "--ticks", 2, status=1).stderr
        self.assert_says(errors, 'system "hail"', 'variable "gusts"', "in one region")


if __name__ == "__main__":
    unittest.main()

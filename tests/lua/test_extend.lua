local expect = require "expect"
local tw = require "tickwork"
local equal = expect.equal

local function new_world()
  local w = tw.world()
  w:component("hp", "v:i32=10")
  w:component("mana", "v:i32=3")
  w:component("burning", "left:i32=2")
  w:component("mind", "state:lua")
  w:component("diary", "pages:lua")
  w:table { name = "units", components = "hp" }
  w:table { name = "mages", components = "mana" }
  return w, w:spawn "units"
end

expect.test("a table gains components, and systems follow", function()
  local w, e = new_world()
  w:system { name = "rest", writes = "mana", run = function(b)
    for row in b:select "mana:update" do row.mana.v = row.mana.v + 1 end
  end }
  w:step()
  equal(w:ref "mana":has(e), false)
  w:extend("units", { components = "mana", optional = "burning" })
  e.burning = true
  w:step()
  equal({ e.hp.v, e.mana.v, e.burning.left, w:spawn "units".mana.v }, { 10, 4, 2, 3 })
  expect.error('extending "units"', w.extend, w, "units", { optional = "mana" })
  expect.error('did you mean "optional"', w.extend, w, "units", { optionl = "mana" })
  w:step()
  equal(e.mana.v, 5)
end)

expect.test("lua fields come with it", function()
  local w, e = new_world()
  w:extend("units", { components = "mind" })
  w:extend("units", { optional = "diary" })
  e.mind.state, e.diary = { plan = "flee" }, { pages = { "dear" } }
  local kept = w:snapshot()
  e:destroy()
  w:restore(kept)
  equal({ e.mind.state, e.diary.pages }, { { plan = "flee" }, { "dear" } })
end)

expect.test("a timer is refreshed, and copied as it runs out", function()
  local w, e = new_world()
  w:extend("units", { optional = "burning" })
  w:observer { name = "fires", table = "units", event = "changed", column = "burning", copy = "burning", keep = "all" }
  w:system { name = "ignite", adds = "replace(burning)", run = function(b)
    if b.tick < 2 then b:attach("burning", e, { left = 3 }) end
  end }
  w:system { name = "burn", writes = "burning has(burning)", run = function()
    if not e.burning then return end
    e.burning.left = e.burning.left - 1
    if e.burning.left == 0 then e.burning = nil end
  end }
  w:step(3)
  equal(e.burning.left, 1)
  w:step()
  local seen = {}
  for row in w:select("burning:in has_burning:in", { table = "fires" }) do
    seen[#seen + 1] = { row.has_burning.value, row.burning.left }
  end
  equal(seen, { { true, 3 }, { false, 0 } })
end)

expect.test("a dead entity's error names the system", function()
  local w, e = new_world()
  w:system { name = "hunt", tables = "units", destroys = "units", run = function(b) b:destroy(e) end }
  w:step()
  expect.error('is dead (system "hunt" destroyed it at tick 0)', function() return e.hp.v end)
end)

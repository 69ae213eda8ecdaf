local expect = require "expect"
local tw = require "tickwork"

local function battle(checked)
  local w = tw.world { checked = checked }
  w:component("hull", "threats:i32")
  w:component("gun", "ship:entity@destroy target:entity@clear")
  w:table { name = "ships", components = "hull" }
  w:table { name = "guns", components = "gun" }
  local ours, theirs = w:spawn "ships", w:spawn "ships"
  local guns = {}
  for i = 1, 2 do guns[i] = w:spawn("guns", { gun = { ship = ours, target = theirs } }) end
  guns[3] = w:spawn("guns", { gun = { ship = theirs, target = theirs } })
  return w, ours, theirs, guns
end

expect.test("a death clears and destroys, and a restore undoes both", function()
  local w, ours, theirs, guns = battle()
  local before = w:snapshot()
  expect.equal(w:referrers("gun.ship", ours), { guns[1], guns[2] })
  expect.equal(w:referrers(nil, theirs), guns)
  theirs:destroy()
  expect.equal({ guns[1].gun.target == nil, guns[3]:alive() }, { true, false })
  expect.equal(w:referrers("gun.target", theirs), {})
  w:restore(before)
  expect.equal(w:count_referrers("gun.target", theirs), 3)
end)

expect.test("a system asks about what it looks up, and sees an earlier system's writes", function()
  for _, checked in ipairs { false, true } do
    local w, ours, theirs, guns = battle(checked)
    w:system { name = "turn", writes = "gun.target", reads = "gun.ship", run = function(b)
      for e in b:select "gun:update" do
        if e.gun.ship == theirs then e.gun.target = ours end
      end
    end }
    w:system { name = "fear", writes = "hull", looks_up = "gun.target", run = function(b)
      for e in b:select "hull:update" do e.hull.threats = b:count_referrers("gun.target", e) end
      expect.equal(b:referrers("gun.target", ours), { guns[3] })
    end }
    w:step(1)
    expect.equal({ ours.hull.threats, theirs.hull.threats }, { 1, 2 })
  end
end)

expect.test("mistakes are named", function()
  local w, ours = battle()
  expect.error("hull.threats has no index", w.referrers, w, "hull.threats", ours)
  expect.error("the target must be an entity", w.referrers, w, "gun.ship")
  w:system { name = "spy", reads = "hull", run = function(b) b:referrers("gun.ship", ours) end }
  expect.error("not in its looks_up", w.step, w, 1)
end)

-- Slips that are easy to make, and what each is told.
local expect = require "expect"
local tw = require "tickwork"

local function pair()
  local w = tw.world()
  w:component("pos", "x:f32 y:f32")
  w:component("vel", "x:f32")
  w:table { name = "sheep", components = "pos vel" }
  return w, w:spawn("sheep", { pos = { x = 1 } }), w:spawn("sheep", { pos = { x = 2 } })
end

local function tick(run)
  local w = pair()
  w:system { name = "s", writes = "pos", reads = "vel", run = run }
  w:step()
end

expect.test("a plain boolean is no mask", function()
  expect.error(":eq", tick, function(b) b.pos.x = tw.where(b.pos.x == 1, 5, 0) end)
  expect.error(":eq", tick, function(b) return b.pos.x:gt(0) & (b.pos.x == 1) end)
  expect.error(":eq", tick, function(b) return (b.pos.x == 1) | b.pos.x:gt(0) end)
end)

expect.test("rows compare as their entities", function()
  local w, first = pair()
  local seen = {}
  for e in w:select "pos:in" do
    for f in w:select "pos:in" do seen[#seen + 1] = e == f end
    expect.equal({ e == first, first == e, e == w }, { e.pos.x == 1, e.pos.x == 1, false })
  end
  expect.equal(seen, { true, false, false, true })
end)

expect.test("a second writer is blamed where it was defined", function()
  local w = pair()
  w:system { name = "one", writes = "pos", run = print }
  w:system { name = "two", writes = "pos", run = print }
  local line = debug.getinfo(1, "l").currentline - 1
  expect.error(('test_mistakes.lua:%d: system "two" writes'):format(line), w.step, w)
end)

expect.test("an undeclared pattern fails as it starts", function()
  expect.error("vel.x", tick, function(b) b:select "vel:update" end)
  local w = pair()
  w:system { name = "s", writes = "pos.y", run = function(b)
    b:select "pos:update"
    b:select "vel:in"
  end }
  expect.error("vel.x", w.step, w)
end)

expect.test("an f32 does not overflow", function()
  local w, e = pair()
  expect.error("cannot hold 1e+300", function() e.pos.x = 1e300 end)
  expect.error("cannot hold", w.spawn, w, "sheep", { pos = { x = -1e300 } })
  expect.error("cannot hold", tick, function(b) for row in b:select "pos:update" do row.pos.x = 1e300 end end)
  e.pos.x = math.huge
  expect.equal(e.pos.x, math.huge)
end)

expect.test("messages give the way out", function()
  local w, e = pair()
  expect.error("colon, as :step(", function() w.step() end)
  expect.error("colon, as :destroy(", function() e.destroy() end)
  expect.error("colon, as :select(", tick, function(b) b.select "pos" end)
  expect.error("colon, as :sum(", tick, function(b) b.pos.x.sum() end)
  expect.error("with a dot", function() tw:world {} end)
  expect.error("w:keep_ticks", w.rollback, w, 0)
  expect.error("symbol, lua, member(list) or enum", w.component, w, "a", "x:table")
  expect.error("pos = { x = ..., y = ... }", w.spawn, w, "sheep", { pos = { 1, 2 } })
  expect.error("pos = { x = ..., y = ... }", function() e.pos = { 1, 2 } end)
  expect.error("tw.max", math.max, tw.range(2), 0)
  local path = os.tmpname()
  w:save(path)
  w:load(path)
  os.remove(path)
  expect.error("w:load", function() return e.pos end)
end)

-- What does not fit, what would be lost, and how much memory is held.
local expect = require "expect"
local tw = require "tickwork"

local function tank(adds, run)
  local w = tw.world()
  w:component("tank", "level:u8=200")
  w:table { name = "tanks", components = "tank" }
  w:system { name = "pour", tables = "tanks", reads = "tank", adds = adds, run = run }
  return w, w:spawn "tanks"
end

expect.test("a total that does not fit fails the tick, unless it is asked to wrap", function()
  for _, add in ipairs {
    function(b, part) b:add("tank.level", b:entities()[1], part) end,
    function(b, part) b:add_many("tank.level", b:entities(), tw.column { part }) end,
  } do
    local function level(adds, ...)
      local parts = { ... }
      local w, e = tank(adds, function(b)
        for _, part in ipairs(parts) do add(b, part) end
      end)
      w:step()
      return e.tank.level
    end
    expect.equal({ level("tank.level", 100, -110), level("wrap(tank.level)", 100) }, { 190, 44 })
    for _, part in ipairs { 100, -201, 256, -256, 0.5 } do expect.error("tank.level", level, "tank.level", part) end
  end
end)

expect.test("half a tick can be looked at, but not hashed, saved or changed", function()
  local w, e = tank(nil, function(b) assert(b.tick == 0, "burst") end)
  local start = w:snapshot()
  expect.error("burst", w.step, w, 2)
  expect.equal(e.tank.level, 200)
  for _, call in ipairs { w.hash, w.snapshot, function() w:spawn "tanks" end, function() e.tank.level = 1 end,
    function() e:destroy() end, function() w:reseed(1) end } do
    expect.error("burst", call, w)
  end
  w:restore(start)
  w:step()
end)

expect.test("before puts a system ahead of its reader", function()
  local function heard(before)
    local w, count = tw.world(), 0
    w:component("hit", "n:i32")
    w:table { name = "hits", components = "hit", policy = "scratch" }
    w:system { name = "hear", tables = "hits", reads = "hit", run = function(b) count = count + b.count end }
    w:system { name = "shoot", emits = "hits", before = before, run = function(b) b:emit "hits" end }
    w:step(3)
    return count
  end
  expect.equal(heard "hear", 3)
  expect.error('before = "hear"', heard)
end)

expect.test("an observer can keep every event, with its tick", function()
  for _, keep in ipairs { "all", 0 } do
    local w, ticks = tank(nil, function() end), {}
    w:observer { name = "births", table = "tanks", event = "spawned", keep = keep, stamp = true }
    for _ = 1, 3 do
      w:spawn "tanks"
      w:step(2)
    end
    w:each("stamp:in", function(tick) ticks[#ticks + 1] = tick end, { table = "births" })
    expect.equal(ticks, { 0, 2, 4 })
    expect.error("must be one of: all", w.observer, w, { name = "o", table = "tanks", event = "died", keep = "any" })
  end
end)

expect.test("a wrapped number is below the width as an f32 too", function()
  local edge = { -1e-9, 100 - 1e-9, 200 - 1e-9 }
  expect.equal(tw.wrap(tw.column(edge), 100):to("f32"):list(), { 0, 0, 0 })
  expect.equal({ tw.wrap(edge[1], 100), tw.wrap(99.5, 100), tw.wrap(tw.column { -1 }, 1e9)[1] }, { 0, 99.5, 1e9 - 1 })
end)

local function crowd(count, memory_limit)
  local w = tw.world { memory_limit = memory_limit }
  w:component("body", "mass:f64 name:symbol")
  w:table { name = "bodies", components = "body" }
  w:spawn_many("bodies", count)
  return w
end

expect.test("a world holds no more than its limit, and forgets texts that nothing uses", function()
  expect.error("memory", crowd, 1000000, 2 << 20)
  local w = crowd(0, 2 << 20)
  local e = w:spawn "bodies"
  for i = 1, 50000 do e.body.name = ("n"):rep(50) .. i end
  expect.equal(e.body.name, ("n"):rep(50) .. 50000)
end)

expect.test("dropped worlds are collected, even old ones", function()
  local mode = collectgarbage "generational"
  local worlds, most = setmetatable({}, { __mode = "k" }), 0
  for _ = 1, 20 do
    local w, count = crowd(0), 0
    worlds[w] = true
    for _ = 1, 3 do collectgarbage "step" end
    w:spawn_many("bodies", 200000)
    for _ in next, worlds do count = count + 1 end
    most = math.max(most, count)
  end
  collectgarbage(mode)
  assert(most <= 10, most)
end)

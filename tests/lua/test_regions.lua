-- Lua systems in a split world. The world that is not split is the oracle, for a model that draws from ids.
local expect = require "expect"
local tw = require "tickwork"

local SIDE = 48

local function draw(id, tick, below) return ((id * 7919 + tick * 104729) * 2654435761 >> 13) % below end

local function colony(along, seed, checked)
  local w = tw.world { checked = checked }
  w:component("pos", "x:f32 y:f32")
  w:component("ant", "id:i64 seen:i64 near:f64 pal:entity name:symbol pair:i32[2] trail:i32[]")
  w:component("gift", "got:i64")
  w:component("hat", "size:i32")
  w:component("event", "id:i64")
  local total = w:resource("total", "ants:i64 deaths:i64 rows:i64 area:f64")
  w:table { name = "ants", components = "pos ant gift", optional = "hat" }
  w:table { name = "deaths", components = "event", policy = "append", keep = "all" }
  w:grid { name = "field", table = "ants", wrap = true, extent = { SIDE, SIDE } }
  w:regions { along = along, wrap = true, extent = { SIDE, SIDE }, reach = 6, logs = "deaths" }

  w:system { name = "walk", writes = "pos ant.trail ant.pair ant.name hat has(hat)", reads = "ant.id", run = function(b)
    b:each("pos:update ant.id:in", function(x, y, id)
      return (x + draw(id, b.tick, 3) - 1) % SIDE, (y + draw(id + 1, b.tick, 3) - 1) % SIDE
    end)
    for e in b:select "ant:update pos:in hat?update" do
      e.ant.trail = { e.ant.trail[2] or 0, e.ant.id + b.tick }
      e.ant.pair[2], e.ant.name = b.tick + e.ant.id, "n" .. draw(e.ant.id, b.tick, 9)
      e.hat = draw(e.ant.id + 2, b.tick, 2) == 0 and { size = e.ant.id % 7 } or nil
    end
  end }
  w:system { name = "meet", tables = "ants", reads = "pos field ant.id ant.pair ant.name hat", looks_up = "ants:ant.id",
    writes = "ant.pal ant.near ant.seen", adds = "gift.got", run = function(b)
      local ids, all, near = b:column "ants:ant.id", b:entities "ants", b:within("field", 3, { skip_self = true })
      b.ant.near = b:sum_within("field", 3, ids) + near:max(ids:at(near.row), 0)
      local hat, i = b:ref "hat", 0
      for e in b:select "ant:update" do
        i = i + 1
        local pal, seen = nil, 0
        for row in near:each(i) do
          local other = all[row]
          seen = seen + other.ant.pair[2] + tonumber(other.ant.name:sub(2)) + (hat:has(other) and other.hat.size or -1)
          if not pal or other.ant.id > pal.ant.id then pal = other end
        end
        e.ant.pal, e.ant.seen = pal, e.ant.seen + seen
        if pal then b:add("gift.got", pal, e.ant.id % 5) end
      end
    end }
  w:system { name = "fates", tables = "ants", reads = "ant pos", looks_up = "gift.got", destroys = "ants",
    spawns = "ants", emits = "deaths", adds = "total.ants", run = function(b)
      local ids, pals, x, y = b.ant.id, b.ant.pal, b.pos.x, b.pos.y
      b:add("total.ants", b:gather("gift.got", pals, 0):sum())
      for i = 1, b.count do
        local fate = draw(ids[i] + 3, b.tick, 25)
        if fate == 0 and pals[i] then
          b:emit("deaths", { event = { id = ids[i] } })
          if pals[i]:alive() then pals[i]:destroy() end
        elseif fate == 1 then
          b:spawn("ants", { pos = { x = (x[i] + 1) % SIDE, y = y[i] }, ant = { id = ids[i] + 1000 * (1 << b.tick) } })
        end
      end
    end }
  w:system { name = "mourn", tables = "deaths", reads = "event", adds = "total.deaths", run = function(b)
    b:add("total.deaths", b.event.id:sum())
  end }
  w:system { name = "survey", in_regions = true, adds = "total.area", run = function(b)
    local region = b.region
    b:add("total.area", (region.high[1] - region.low[1]) * (region.high[2] - region.low[2]))
  end }
  local calls = 0
  w:system { name = "census", writes = "total.rows", looks_up = "ants:ant.id", unsaved = "calls", run = function(b)
    calls = calls + b.region.count
    total.rows = total.rows + b:rows "ants"
  end }
  w:measure { name = "gifts", quantile = "gift.got", q = 0.9 }
  for id = 1, 150 do
    w:spawn("ants", { pos = { x = draw(id, seed, SIDE), y = draw(id * id, seed, SIDE) }, ant = { id = id } })
  end
  return w, function() return calls end
end

local function state(w)
  local total, ants = w:resource "total", {}
  for e in w:select "ant:in pos:in gift:in hat?in" do
    ants[e.ant.id] = { e.pos.x, e.pos.y, e.ant.seen, e.ant.near, e.ant.name, e.ant.trail[1], e.gift.got,
      e.hat and e.hat.size, e.ant.pal and e.ant.pal:alive() and e.ant.pal.ant.id }
  end
  return { ants, total.ants, total.deaths, total.rows, total.area, w:measures() }
end

expect.test("a split world does what the whole one does", function()
  for seed, along in ipairs { { 2 }, { 4, 2 }, { 1, 3 }, { 3, 3 } } do
    local whole, split, calls = colony({ 1 }, seed), colony(along, seed, seed % 2 == 0)
    for _ = 1, 3 do
      whole:step(3)
      split:step(3)
      expect.equal(state(split), state(whole))
    end
    assert(split:resource "total".deaths > 0 and calls() == 9)
  end
end)

expect.test("it goes back, and entity objects last", function()
  local w = colony({ 3, 2 }, 5)
  w:keep_ticks(8)
  w:step(2)
  local ids = {}
  for e in w:select "ant:in" do ids[e:entity()] = e.ant.id end
  w:step(4)
  local hash = w:hash()
  w:rollback(2)
  for e, id in pairs(ids) do assert(e.ant.id == id) end
  w:step(4)
  assert(w:hash() == hash)
  expect.equal(w:regions_about(), { count = 6, along = { 3, 2, 1 }, rank = 0, ranks = 1, first = 0, ["end"] = 6 })
end)

-- Two entities on either side of a border, and one far from both.
local function border(desc, run)
  local w = tw.world()
  w:component("pos", "x:f32 y:f32")
  w:component("life", "hp:i32=1 bag:i32[]")
  w:resource("sum", "n:i64")
  w:table { name = "ants", components = "pos life" }
  w:grid { name = "field", table = "ants" }
  w:regions { along = { 2 }, extent = { 40 }, reach = 3 }
  local left, right, far = w:spawn("ants", { pos = { x = 19 } }), w:spawn("ants", { pos = { x = 21 } }),
    w:spawn("ants", { pos = { x = 35 } })
  desc.name = "try"
  desc.run = function(b) if b.region.index == 0 then run(b, right, far) end end
  w:system(desc)
  return w, left, right
end

local function refused(text, desc, run)
  local w = border(desc, run)
  local message = expect.error(text, w.step, w, 8)
  assert(not message:find "tw_", message)
end

expect.test("an entity in a variable is read and destroyed across a border", function()
  local w, left, right = border({ reads = "pos", destroys = "ants" }, function(_, other)
    assert(other.pos.x == 21 and other:table() == "ants")
    other:destroy()
  end)
  w:step()
  assert(left:alive() and not right:alive())
end)

expect.test("what cannot cross a border is refused", function()
  refused("writes life.hp of an entity of \"ants\" that is in another region", { writes = "life.hp" },
    function(_, other) other.life.hp = 2 end)
  refused("in another region", { reads = "life" }, function(_, other) return #other.life.bag end)
  refused("in another region", { writes = "life" }, function(_, other) other.life.bag = { 1 } end)
  refused("in another region", { reads = "life", clones = "ants" }, function(b, other) b:clone(other) end)
  refused("call e:destroy()", { reads = "pos", destroys = "ants" }, function(b, other) b:destroy(other) end)
  refused("past the regions' reach", { reads = "pos" }, function(_, _, far) return far.pos.x end)
  refused("reach", { reads = "pos" }, function(_, _, far) return far:alive() end)
  refused("reach", { reads = "pos", adds = "life.hp" }, function(b, _, far) b:add("life.hp", far, 1) end)
  refused("how many rows \"ants\"", { reads = "pos" }, function(b) return b:rows "ants" end)
  refused("the whole of \"ants\"", { reads = "pos", looks_up = "ants:life.hp" },
    function(b) b:column "ants:life.hp" end)
  refused("`looks_up`", { reads = "pos field" }, function(b) b.pos.x:at(b:within("field", 3).row) end)
  refused("`looks_up`", { reads = "pos field" }, function(b) b:sum_within("field", 3, b.pos.x) end)
  refused("turns", { writes = "pos" }, function(b) b:select("pos:in", { order = "pos.x" }) end)
  refused("cannot reach an entity", { writes = "sum", looks_up = "pos" }, function(_, other) return other.pos.x end)
  refused("cannot write sum.n", { writes = "sum", reads = "pos" }, function() end)
end)

expect.test("an inspector of the whole world sees no index of a split table", function()
  local w = border({ reads = "pos" }, function() end)
  w:inspector { name = "look", run = function(b) b:count_within("field", 50, { x = 0, y = 0 }) end }
  expect.error("the whole of \"ants\"", w.step, w)
end)

expect.test("a region cannot change a variable", function()
  local count, seen, large = 0, { {} }, {}
  for i = 1, 20000 do large[i] = i end
  refused("variable \"count\"", { writes = "pos" }, function(b) if b.tick == 6 then count = count + large[1] end end)
  refused("variable \"seen\"", { writes = "pos" }, function(b) if b.tick == 6 then seen[1].n = #seen end end)
  border({ writes = "pos", unsaved = "count" }, function() count = count + 1 end):step(2)
  assert(count == 3)
end)

expect.test("lua fields and bad descriptors are refused", function()
  local w = tw.world()
  w:component("pos", "x:f32 y:f32")
  expect.error("along must list", w.regions, w, { along = 4, extent = { 9, 9 }, reach = 1 })
  expect.error("need a reach", w.regions, w, { along = { 2 }, extent = { 9, 9 } })
  expect.error("twice the reach", w.regions, w, { along = { 2 }, extent = { 9, 9 }, reach = 3 })
  w:regions { along = { 2, 2 }, extent = { 9, 9 }, origin = { -1, 0 }, wrap = { true, false }, reach = 1 }
  expect.error("brain.plan is a lua field", w.component, w, "brain", "age:i32 plan:lua mood:u8")
  w = tw.world()
  w:component("pos", "x:f32 y:f32")
  w:resource("brain", "plan:lua")
  expect.error("brain.plan is a lua field", w.regions, w, { along = { 2 }, extent = { 9, 9 }, reach = 1 })
end)

expect.test("a component keeps the name region", function()
  local w = tw.world()
  w:component("region", "id:i32=7")
  w:table { name = "towns", components = "region" }
  local town = w:spawn "towns"
  w:system { name = "raise", writes = "region", run = function(b) b.region.id = b.region.id + 1 end }
  w:step()
  assert(town.region.id == 8)
end)

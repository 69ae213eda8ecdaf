-- Columns in systems: access, assignment, births, deaths, adds and claims.
local expect = require "expect"
local tw = require "tickwork"

local test, equal = expect.test, expect.equal

local function flock(options, count)
  local w = tw.world(options or { hz = 2 })
  w:component("pos", "x:f32 y:f32")
  w:component("life", "hp:u8=9 kind:symbol=ewe friend:entity")
  w:component("bag", "slots:i32[2]")
  w:component("hungry")
  w:component("shield", "left:f32=5")
  w:component("food", "amount:f32")
  w:component("bid", "by:entity key:f32")
  w:resource("clock", "t:f64 total:i64")
  w:table { name = "sheep", components = "pos life bag", optional = "hungry shield" }
  w:table { name = "grass", components = "food bid" }
  w:table { name = "meals", components = "food", policy = "append" }
  w:spawn_many("sheep", count or 3, { ["pos.x"] = tw.range(count or 3), ["pos.y"] = tw.range(count or 3) * 10 })
  w:spawn_many("grass", 2, { ["food.amount"] = tw.range(2) * 100 })
  return w
end

-- Runs one tick of a system on the sheep.
local function once(system, w)
  w = w or flock()
  system.name, system.tables = "once", "sheep"
  w:system(system)
  w:step(1)
  return w
end

local function values(w, name)
  local list
  w:query { run = function(b) list = b:column(name):list() end }
  return list
end

test("fields take columns, lists and single values", function()
  local w = once { writes = "pos life.kind hungry", run = function(b)
    b.pos.x = b.pos.x + b.pos.y * b.dt
    b.pos.y = 7
    b.hungry = b.pos.x:gt(6)
    b.life.kind = { "a", "b", "c" }
    b.life.kind = tw.where(b.hungry & b.life.kind:ne "c", "ram", b.life.kind)
  end }
  equal({ values(w, "sheep:pos.x"), values(w, "sheep:pos.y") }, { { 6, 12, 18 }, { 7, 7, 7 } })
  equal({ values(w, "sheep:hungry"), values(w, "sheep:life.kind") }, { { false, true, true }, { "a", "ram", "c" } })
end)

test("a column keeps the values of the moment when it was made", function()
  for _, options in ipairs { {}, { checked = true } } do
    once({ writes = "pos", looks_up = "sheep:pos.x", run = function(b)
      local x, sum, looked_up = b.pos.x, b.pos.x + b.pos.y, b:column "sheep:pos.x"
      b.pos.x, b.pos.y = b.pos.y, b.pos.x
      equal({ b.pos.x:list(), b.pos.y:list() }, { { 10, 20, 30 }, { 1, 2, 3 } })
      b.pos.x, b.pos.y = -b.pos.y, b.pos.x
      b.pos.y = b.pos.y:at(4 - b:index())
      local before, during = b.pos.x * 2, {}
      for e in b:select "pos:update" do
        during[#during + 1] = b.pos.x
        e.pos.x = 0
      end
      equal({ x:list(), looked_up:list(), sum:list() }, { { 1, 2, 3 }, { 1, 2, 3 }, { 11, 22, 33 } })
      equal({ before:list(), during[2]:list(), b.pos.x:list() }, { { -2, -4, -6 }, { 0, -2, -3 }, { 0, 0, 0 } })
      equal(b.pos.y:list(), { 30, 20, 10 })
    end }, flock(options))
  end
end)

test("every way to write a row leaves held columns as they were", function()
  once { writes = "pos life hungry clock", run = function(b)
    local x, y, kind, hungry, t = b.pos.x, b.pos.y, b.life.kind, ~b.hungry, b:column "clock.t"
    b:each("pos.x:update", function(old) return -old end)
    b:entities()[2].pos = { y = 0 }
    for e in b:select "life:update hungry?update" do e.life.kind, e.hungry = "ram", true end
    b.clock.t = 4
    equal({ x[2], y[2], kind[2], hungry[2], t[1] }, { 2, 20, "ewe", true, 0 })
    equal({ b.pos.x[2], b.pos.y[2], b.life.kind[2], b.hungry[2], b.clock.t }, { -2, 0, "ram", true, 4 })
  end }
end)

test("a lua field has no column", function()
  local w = tw.world {}
  w:component("brain", "state:lua")
  w:table { name = "sheep", components = "brain" }
  once({ writes = "brain", spawns = "sheep", run = function(b)
    expect.error("holds Lua values", function() b.brain.state = true end)
    expect.error("holds Lua values", b.spawn_many, b, "sheep", 1, { brain = { state = true } })
  end }, w)
end)

test("a refused assignment names the column and changes nothing", function()
  once { writes = "life", reads = "pos", run = function(b)
    for text, value in pairs {
      ["life.hp is u8, which cannot hold 300, the value of row 3"] = b.pos.x * 100,
      ["round it with tw.floor"] = b.pos.x / 2,
      ["life.hp needs 3 rows, but was given 2"] = tw.range(2),
      ["life.hp must be numbers, not a mask"] = b.pos.x:gt(1),
      ["life.hp must be numbers, not a column of symbol"] = b.life.kind,
      ["life.hp"] = { 1, 2, -3 },
    } do
      expect.error(text, function() b.life.hp = value end)
    end
    equal(b.life.hp:list(), { 9, 9, 9 })
  end }
end)

test("only what was declared can be reached", function()
  once { reads = "pos bag", run = function(b)
    for text, mistake in pairs {
      ["pos.x is read-only here"] = function() b.pos.x = 1 end,
      ["life.hp is not in the system's `reads`"] = function() return b.life.hp end,
      ["hungry is not in the system's `writes`"] = function() b.hungry = true end,
      ['did you mean "pos"'] = function() return b.poss end,
      ['pos has no field "z"'] = function() return b.pos.z end,
      ["name a field, such as pos.x"] = function() b.pos = 1 end,
      ['no table "shep"; did you mean "sheep"'] = function() return b:column "shep:pos.x" end,
      ["several tables have food.amount"] = function() return b.food.amount end,
      ["bag.slots is an array"] = function() return b.bag.slots end,
      ["the element must be an integer from 1 to 2"] = function() return b:column("bag.slots", 3) end,
      ["sheep is not in the system's `spawns`"] = function() b:spawn_many("sheep", 1) end,
      ["food.amount is not in the system's `adds`"] = function() b:add_many("food.amount", b:entities(), 1) end,
    } do
      expect.error(text, mistake)
    end
    for _, name in ipairs { "", ":", "has(", "has()", "has(pos.x)", "pos.", ("x"):rep(999) } do
      assert(not pcall(b.column, b, name))
    end
  end }
  expect.error("destroys", once, { run = function(b) b:destroy_where(b:index():gt(0)) end })
  expect.error("read-only", flock().query, flock(), { tables = "sheep", run = function(b) b.pos.x = 1 end })
end)

test("resources, array elements and presence", function()
  local w = once { writes = "clock bag shield has(shield)", run = function(b)
    b.clock.t = b.clock.t + 1.5
    equal(b.clock.t, 1.5)
    b:assign("bag.slots", b:index(), 2)
    b:assign("bag.slots", b:column("bag.slots", 2) * 2, 1)
    equal({ b:column("bag.slots", 1):list(), b:column("bag.slots", 2):list() }, { { 2, 4, 6 }, { 1, 2, 3 } })
    b:assign("has(shield)", b:index():eq(2))
    b.shield.left = b.shield.left + tw.where(b:column "has(shield)", 1, 0)
  end }
  equal({ values(w, "sheep:shield.left"), values(w, "clock.t") }, { { 5, 6, 5 }, { 1.5 } })
end)

test("what is kept past its call raises", function()
  local kept, pos, list
  local w = once { reads = "pos", run = function(b) kept, pos, list = b.pos.x + 1, b.pos, b.pos.x:list() end }
  collectgarbage()
  for _, use in ipairs {
    function() return kept[1] end,
    function() return #kept end,
    function() return kept:sum() end,
    function() return tw.range(3) + kept end,
    function() w:spawn_many("sheep", 3, { ["pos.x"] = kept }) end,
    function() return pos.x end,
  } do
    expect.error("call", use)
  end
  equal(list, { 1, 2, 3 })
  once { reads = "pos", run = function(outer)
    once { writes = "pos", run = function(b) expect.error("two batches", function() b.pos.x = outer.pos.x end) end }
  end }
end)

test("rows are born and die by mask", function()
  local born
  local w = once { reads = "pos", spawns = "sheep", emits = "meals", destroys = "sheep", run = function(b)
    local odd = (b:index() % 2):eq(1)
    expect.error("life.hp is u8", b.spawn_where, b, "sheep", odd, { pos = { x = 1 }, life = { hp = b.pos.y * 10 } })
    expect.error('did you mean "pos.x"', b.spawn_many, b, "sheep", 1, { ["pos.z"] = 1 })
    expect.error("given twice", b.spawn_many, b, "sheep", 1, { ["pos.x"] = 1, pos = { x = 2 } })
    born = b:spawn_where("sheep", odd, {
      pos = { x = b.pos.x + 0.5, y = tw.range(2) },
      life = { friend = b:entities(), kind = "lamb" },
      ["bag.slots"] = { 7, b:index() },
      ["shield.left"] = 1,
      shield = { true, false },
      hungry = b.pos.x:gt(2),
    }):list()
    equal(#b:spawn_where("sheep", b.pos.x:lt(0), { pos = { x = b.pos.x } }), 0)
    b:emit_where("meals", ~odd, { ["food.amount"] = b.pos.y })
    b:emit_many("meals", 2)
    b:destroy_where(~odd)
    for e in b:select "pos:in" do assert(e.pos.x ~= 2) end
  end }
  equal({ w:rows "sheep", values(w, "meals:food.amount") }, { 4, { 20, 0, 0 } })
  local first, second = born[1], born[2]
  equal({ first.pos.x, first.pos.y, first.life.kind, first.hungry, first.shield.left }, { 1.5, 1, "lamb", false, 1 })
  equal({ second.pos.x, second.life.friend.pos.x, second.hungry, second.shield }, { 3.5, 3, true })
  w:query { tables = "sheep", run = function(b)
    local lambs = b.life.kind:eq "lamb"
    equal({ b:column("bag.slots", 1):pick(lambs):sum(), b:column("bag.slots", 2):pick(lambs):sum() }, { 14, 4 })
  end }
end)

test("a full table takes the first of the new rows", function()
  for _, options in ipairs { {}, { checked = true } } do
    local w = flock(options)
    w:table { name = "pen", components = "food", capacity = 2, when_full = "refuse" }
    once({ spawns = "pen", run = function(b)
      equal(b:spawn_many("pen", 3, { food = { amount = b:index() } }):ne(nil):list(), { true, true, false })
    end }, w)
    equal(values(w, "pen:food.amount"), { 1, 2 })
  end
end)

test("entities compare, gather, take adds and die", function()
  local w = once {
    writes = "life.friend", looks_up = "food", adds = "food.amount clock.total", claims = "bid", destroys = "sheep",
    run = function(b)
      local grass = b:entities "grass"
      b.life.friend = grass:at { 2, 0, 2 }
      local friend = b.life.friend
      equal({ friend:eq(grass[2]):list(), friend:eq(nil):count() }, { { true, false, true }, 1 })
      equal(b:gather("food.amount", friend, 0):list(), { 200, 0, 200 })
      equal(b:gather("food.amount", friend, 7):list(), { 200, 7, 200 })
      equal({ b:gather("food.amount", grass):list(), b:rows "grass" }, { { 100, 200 }, 2 })
      expect.error("entity 2 is none, is dead or lacks it", b.gather, b, "food.amount", friend)
      expect.error("the default", b.gather, b, "food.amount", friend, "much")
      b:claim_many("bid", grass:at { 1, 0, 1 }, b:entities(), 8 + b:index())
      equal(b:rows_of("grass", friend):list(), { 2, 0, 2 })
      b:add_many("food.amount", friend, -b:index())
      b:add_many("clock.total", nil, b:index())
      expect.error("row 3 claims bid at row 3, but there are 2 rows", b.claim_rows, b, "bid", b:index(), 0)
      b:claim_rows("bid", b:rows_of("grass", friend), 5 - b:index())
      b:destroy_many(tw.where(friend:eq(nil), b:entities(), nil))
    end,
  }
  equal({ values(w, "grass:food.amount"), values(w, "clock.total"), w:rows "sheep" }, { { 100, 196 }, { 6 }, 2 })
  equal({ values(w, "grass:bid.by")[2].pos.x, values(w, "grass:bid.key")[2] }, { 3, 2 })
  equal({ values(w, "grass:bid.by")[1].pos.x, values(w, "grass:bid.key")[1] }, { 1, 9 })
  local rows
  w:query(function(b) rows = b:rows "grass" end)
  equal(rows, 2)
end)

test("a random column is what each row draws", function()
  once { run = function(b)
    for row, e in ipairs(b:entities()) do
      equal({ b:randoms(0)[row], b:randoms(3)[row] }, { b:random(e, 0), b:random(e, 3) })
      equal(b:randoms(1, b:index() * 7)[row], b:random(row * 7, 1))
    end
  end }
end)

test("a table with no rows is no special case", function()
  once({ writes = "pos life hungry", spawns = "sheep", destroys = "sheep", run = function(b)
    b.pos.x = b.pos.x + b:randoms()
    b.life.hp = b.life.hp // b.life.hp
    b.hungry = b.pos.x:at(b.pos.y:order()):gt(0)
    b:destroy_where(b.hungry)
    equal({ #b:spawn_where("sheep", b.hungry, { pos = { x = b.pos.x } }), b.pos.x:sum() }, { 0, 0 })
  end }, flock({}, 0))
end)

local function wander(b)
  local turn = b:randoms() * 6
  b.pos.x, b.pos.y = b.pos.x * tw.cos(turn) - b.pos.y * tw.sin(turn), tw.wrap(b.pos.y + b.pos.x, 50) ^ 1.5
  local roots = tw.sqrt(b.pos.x) * -tw.log(b.pos.x) -- NaN of both signs
  b.shield.left = tw.where(b:column "has(shield)", roots, b.shield.left)
  b.clock.t = b.clock.t + b.pos.x:sum() + b.pos.y:at(b.pos.x:order()):mean()
  b:spawn_where("sheep", b:randoms(1):lt(0.1), { pos = { x = b.pos.y }, shield = { left = 1 } })
  b:destroy_where(b:randoms(2):lt(0.1))
end

test("a large model has the same bits on any threads and instruction set, and in checked mode", function()
  local wanted
  for _, options in ipairs { { isa = "scalar" }, { threads = 3 }, { checked = true }, { isa = "avx2", threads = 2 } } do
    if options.isa ~= "avx2" or pcall(tw.world, options) then
      local w = flock(options, 40000)
      once({ writes = "pos shield clock", spawns = "sheep", destroys = "sheep", run = wander }, w)
      w:step(2)
      wanted = wanted or w:hash()
      equal(w:hash(), wanted)
    end
  end
end)

test("ticks reuse their buffers, and a long loop does not hoard them", function()
  local rounds, peak = 1, 0
  local w = once({ writes = "pos", run = function(b)
    for _ = 1, rounds do
      b.pos.x = b.pos.x + 1
      peak = math.max(peak, collectgarbage "count")
    end
  end }, flock({}, 25000))
  collectgarbage()
  collectgarbage "stop"
  local before = collectgarbage "count"
  w:step(10)
  collectgarbage "restart"
  assert(collectgarbage "count" - before < 100, "less than one column of 100 kB")
  rounds = 1000
  w:step(1)
  assert(peak < 30000, "far less than a thousand columns")
  equal(values(w, "sheep:pos.x")[1], 1012)
end)

test("running out of memory anywhere is an error, after which columns still work", function()
  local finished, limit = false, 0
  local function work(b)
    b.pos.y = tw.sin(b.pos.y) + b.pos.x:at(b.pos.x:order())
    b:spawn_where("sheep", b.pos.x:lt(0), { pos = { x = b.pos.x } })
  end
  while not finished do
    once({ writes = "pos", spawns = "sheep", run = function(b)
      local ok, message = with_allocations(limit, work, b)
      assert(ok or message:find "memory" or message:find "stack overflow", message)
      finished, limit = ok, limit + 1
      b.pos.x = b.pos.x * 2
      equal(b.pos.x:sum(), 1200 * 1201)
    end }, flock({}, 1200))
  end
  assert(limit > 10)
end)

local expect = require "expect"
local tw = require "tickwork"

local function meadow(options)
  local w = tw.world(options)
  w:component("pos", "x:f32 y:f32")
  w:component("energy", "value:i32=10")
  w:component("shield", "hp:u8=3 kind:symbol=wood")
  w:component "hungry"
  w:table { name = "sheep", components = "pos energy", optional = "shield hungry" }
  return w
end

expect.test("a descriptor's mistakes are named, and leave the world usable", function()
  assert(tw.version:match "^%d+%.%d+%.%d+$")
  expect.error('no key "sead"; did you mean "seed"?', tw.world, { sead = 1 })
  expect.error("hz is -1", tw.world, { hz = -1 })
  local w = meadow()
  expect.error('did you mean "append"?', w.table, w, { name = "log", components = "pos", policy = "apend" })
  expect.error("name must be a string, not number", w.table, w, { name = 1 })
  expect.error("vel", w.table, w, { name = "wolves", components = "vel" })
  expect.error("f31", w.component, w, "vel", "x:f31")
  expect.error("holds a zero byte", w.component, w, "a\0b")
  expect.error('no table "shep"; did you mean "sheep"?', w.rows, w, "shep")
  w:table { name = "wolves", components = "pos" }
  w:step(3)
  expect.equal(w:tick(), 3)
end)

expect.test("every type keeps its values, and refuses others", function()
  local w = tw.world()
  w:component("v", "a:i8 b:i16 c:i32 d:i64 e:u8 f:u16 g:u32 h:u64 i:f32 j:f64 k:bool l:entity m:symbol n:i16[3]")
  w:table { name = "t", components = "v" }
  local other = w:spawn "t"
  local values = { a = -128, b = -32768, c = -1 << 31, d = math.mininteger, e = 255, f = 65535, g = (1 << 32) - 1,
    h = -1, i = 0.5, j = 0.1, k = true, l = other, m = "any text" }
  local e = w:spawn("t", { v = values })
  for field, value in pairs(values) do expect.equal(e.v[field], value) end
  expect.equal(other.v.l, nil)
  for field, bad in pairs { a = 128, e = -1, g = 1 << 32, c = 1.5, i = "1", k = 1, l = 1, m = 1, n = { 1, 2 } } do
    expect.error("v." .. field .. " must be", function() e.v[field] = bad end)
  end
  e.v.n = { 1, 2, 3 }
  e.v.n[2] = 7
  expect.error("v.n must be an integer", function() e.v.n = { 9, 9, "x" } end)
  expect.equal({ table.unpack(e.v.n) }, { 1, 7, 3 })
  expect.error("from 1 to 3", function() e.v.n[4] = 1 end)
end)

expect.test("spawning takes fields, paths, lists and templates, and a bad value adds nothing", function()
  local w = meadow()
  w:template { name = "lamb", table = "sheep", values = "energy.value=2 pos.y=4 shield.hp=9" }
  local e = w:spawn("sheep", { pos = { x = 1 }, ["shield.hp"] = 5, hungry = true })
  expect.equal({ e.pos.x, e.pos.y, e.energy.value, e.shield.hp, e.shield.kind, e.hungry },
    { 1, 0, 10, 5, "wood", true })
  local lamb = w:spawn("lamb", { pos = { x = 3 }, shield = { kind = "iron" }, hungry = true })
  expect.equal({ lamb.pos.x, lamb.pos.y, lamb.shield.hp, lamb.shield.kind, lamb.hungry }, { 3, 4, 9, "iron", true })
  expect.equal(w:spawn("lamb").energy.value, 2)
  w:clear "sheep"
  w:spawn_many("sheep", 3, { ["pos.x"] = { 1, 2, 3 }, pos = { y = 7 }, hungry = { true, false, true } })
  w:spawn_many("lamb", 2, { ["pos.x"] = { 8, 9 } })
  expect.error("list of 2 values for 3 rows", w.spawn_many, w, "sheep", 3, { ["pos.x"] = { 1, 2 } })
  expect.error('pos has no field "z"', w.spawn, w, "sheep", { pos = { z = 1 } })
  expect.error("pos.x is given twice", w.spawn, w, "sheep", { pos = { x = 1 }, ["pos.x"] = 2 })
  local rows = {}
  w:each("pos:in hungry?in", function(...) rows[#rows + 1] = { ... } end)
  expect.equal(rows, { { 1, 7, true }, { 2, 7, false }, { 3, 7, true }, { 8, 4, false }, { 9, 4, false } })
end)

expect.test("an entity object follows its row, and raises once it is dead", function()
  local w = meadow()
  local first, last = w:spawn("sheep", { pos = { x = 1 } }), w:spawn("sheep", { pos = { x = 2 } })
  local pos = first.pos
  first:destroy()
  expect.equal({ last.pos.x, last:table(), first:alive(), w:destroy(first) }, { 2, "sheep", false, false })
  w:spawn "sheep"
  expect.error("sheep:0:", function() return first.pos end)
  expect.error("is dead", function() pos.x = 1 end)
  expect.error("is dead", first.destroy, first)
  last.shield = { hp = 1 }
  last.shield = { kind = "iron" }
  expect.equal({ last.shield.hp, last.shield.kind }, { 1, "iron" })
  last.shield = nil
  expect.equal({ last.shield, last.hungry }, { nil, false })
  expect.error("pos is not an optional component", function() last.pos = nil end)
  expect.error('did you mean "pos"?', function() return last.poss end)
  expect.error("another world", w.destroy, w, meadow():spawn "sheep")
end)

expect.test("a system spawns, kills, adds, attaches, emits and writes a resource", function()
  local w = meadow { hz = 4 }
  local clock = w:resource("clock", "t:f64 meals:i32")
  w:component("meal", "who:entity what:symbol")
  w:table { name = "meals", components = "meal", policy = "append" }
  w:observer { name = "deaths", table = "sheep", event = "died", copy = "pos" }
  local a, b2 = w:spawn("sheep", { pos = { x = 1 } }), w:spawn("sheep", { pos = { x = 2 } })
  local born, seen = nil, {}
  w:system { name = "act", tables = "sheep", writes = "clock.t", adds = "energy.value clock.meals has(shield)",
    spawns = "sheep", destroys = "sheep", emits = "meals", run = function(b)
      clock.t = clock.t + b.dt
      if b.tick > 0 then return end
      expect.equal({ b.count, b.table, b.time }, { 2, "sheep", 0 })
      expect.equal({ b:destroy(a), b:destroy(a), a:alive() }, { true, false, false })
      born = b:spawn("sheep", { pos = { x = 9 }, shield = { kind = "new in a tick" } })
      assert(born:alive())
      b:add("energy.value", b2, 5)
      b:add("clock.meals", 2)
      b:attach("shield", b2, { hp = 7 })
      b:emit("meals", { meal = { who = born, what = "grass" } })
    end }
  w:system { name = "digest", tables = "meals", reads = "meal", run = function(b)
    for e in b:select "meal:in" do seen[#seen + 1] = { e.meal.who, e.meal.what } end
  end }
  w:emit_many("meals", 2, { ["meal.what"] = { "hay", "oats" } })
  w:step()
  local died = {}
  for e in w:select("event:in pos:in", { table = "deaths" }) do died[#died + 1] = { e.event.entity, e.pos.x } end
  expect.equal(died, { { a, 1 } })
  w:step()
  expect.equal(seen, { { nil, "hay" }, { nil, "oats" }, { born, "grass" } })
  expect.equal({ clock.t, clock.meals, b2.energy.value, b2.shield.hp }, { 0.5, 2, 15, 7 })
  expect.equal({ born.pos.x, born.shield.kind, w:resource("clock").t }, { 9, "new in a tick", 0.5 })
end)

expect.test("a claim goes to the lowest key, and a full table refuses", function()
  local w = meadow()
  w:component("taken", "by:entity key:f32")
  w:table { name = "food", components = "taken", capacity = 1, when_full = "refuse" }
  local food, _, near = w:spawn "food", w:spawn("sheep", { pos = { x = 5 } }), w:spawn("sheep", { pos = { x = 2 } })
  expect.error("food", w.spawn, w, "food")
  w:system { name = "want", reads = "pos", claims = "taken", spawns = "food", run = function(b)
    for e in b:select "pos:in" do b:claim("taken", food, e, e.pos.x) end
    expect.equal(b:spawn "food", nil)
  end }
  w:step()
  expect.equal({ food.taken.by, food.taken.key }, { near, 2 })
end)

expect.test("inside a system, entity objects obey its declarations", function()
  local function run(lists, body, define)
    local w = meadow()
    w:table { name = "wolves", components = "pos energy" }
    w:spawn "wolves"
    local sheep = w:spawn("sheep", { pos = { x = 3 }, shield = true })
    lists.name, lists.tables, lists.run = "hunt", lists.tables or "wolves", function(b) body(sheep, b) end
    w[define or "system"](w, lists)
    w:step()
    return sheep
  end
  local function read(sheep) expect.equal({ sheep.pos.x, sheep.shield.hp }, { 3, 3 }) end
  local function write(sheep) sheep.pos.x = sheep.pos.x + 1 end
  run({ looks_up = "pos shield" }, read)
  run({ looks_up = "sheep:pos sheep:shield" }, read)
  run({ reads = "sheep:pos sheep:shield" }, read)
  run({ tables = "sheep", reads = "pos shield" }, read)
  run({}, read, "inspector")
  expect.equal(run({ writes = "sheep:pos" }, write).pos.x, 4)
  expect.equal(run({ tables = "sheep", writes = "pos" }, write).pos.x, 4)
  expect.error("looks up pos.x, which is not in its looks_up", run, { reads = "pos" }, read)
  expect.error("writes sheep:pos.x, which is not in its writes", run, { looks_up = "pos" }, write)
  expect.error("may only read", run, {}, write, "inspector")
  expect.error("not in its destroys", run, {}, function(sheep) pcall(sheep.destroy, sheep) end)
  expect.error("no row until the next commit", run, { spawns = "sheep", looks_up = "pos" },
    function(_, b) return b:spawn("sheep").pos.x end)
end)

expect.test("two writers are refused", function()
  local w = meadow()
  w:system { name = "walk", writes = "pos", run = function() end }
  w:system { name = "jump", writes = "pos.y", run = function() end }
  expect.error('"walk"', w.build, w)
end)

expect.test("an error fails the tick with file, line and system", function()
  local line = debug.getinfo(1, "l").currentline
  for offset, run in ipairs {
    function() error "plain" end,
    function() error {} end,
    function(b) b:fail "asked" end,
    function(b) b:spawn "sheep" end,
    function() coroutine.yield() end,
    function(b) for e in b:select "pos:update" do e.pos.x = 1 end end,
  } do
    local w = meadow()
    w:spawn "sheep"
    w:system { name = "broken", reads = "pos", run = run }
    local message = expect.error('system "broken"', coroutine.wrap(w.step), w)
    assert(message:find(("test_world.lua:%d:"):format(line + 1 + offset), 1, true), message)
    expect.error("tick 0", w.step, w)
  end
end)

expect.test("a query reads, and a world can be closed", function()
  local w <close> = meadow()
  local e = w:spawn("sheep", { pos = { x = 2 }, hungry = true })
  w:spawn "sheep"
  local found = {}
  w:query { with = "hungry", run = function(b)
    for row in b:select "pos:in" do found[#found + 1] = { row:entity(), row.pos.x, e.pos.x } end
  end }
  expect.equal(found, { { e, 2, 2 } })
  expect.error("may only read", w.query, w, { run = function() e.pos.x = 1 end })
  expect.error("in a tick or a query", w.query, w, { run = function() w:close() end })
  w:close()
  expect.error("closed", function() return e.pos end)
  expect.equal(e:alive(), false)
end)

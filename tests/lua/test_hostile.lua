-- No script can crash the process. Most of this asserts by surviving, under the sanitizers.
local classes = require "classes"
local expect = require "expect"
local tw = require "tickwork"

local path = os.tmpname()

local function village(run)
  local w = tw.world { seed = 5 }
  w:component("pos", "x:f32 y:f32")
  w:component("bag", "slots:u8[3] owner:entity word:symbol")
  w:component("mind", "state:lua")
  w:component("taken", "by:entity key:f32")
  w:component "hungry"
  w:resource("clock", "t:f64")
  w:table { name = "folk", components = "pos taken", optional = "bag mind hungry" }
  w:table { name = "news", components = "pos", policy = "append" }
  w:template { name = "child", table = "folk", values = "hungry" }
  w:grid { name = "grid", table = "folk" }
  w:spawn_many("folk", 5, { ["pos.x"] = { 1, 2, 3, 4, 5 }, bag = true, ["mind.state"] = { { "a" }, 2, 3, 4, 5 } })
  w:system { name = "live", tables = "folk", writes = "pos bag mind hungry has(bag) has(mind) clock", spawns = "folk",
    destroys = "folk", emits = "news", claims = "taken", run = run }
  return w
end

expect.test("every function survives wrong arguments and kept objects", function()
  math.randomseed(7)
  local functions = {}
  for class, each in pairs(classes) do
    for name, f in pairs(each) do
      functions[#functions + 1] = { key = class .. name, class = class, name = name, f = f }
    end
  end
  table.sort(functions, function(a, b) return a.key < b.key end)
  local names = { "folk", "child", "news", "clock", "grid", "pos", "pos.x", "x", "bag", "slots", "owner", "word",
    "mind", "state", "hungry", "taken", "folk:pos.y", "pos:update bag?update mind?update hungry?update", "a:lua",
    "", "\0", ("n"):rep(300), "name", "table", "components", "run", "shuffled", "entity", "destroy" }
  local plain = { 0, 1, 2, -1, 300, 1 << 31, 1 << 40, math.mininteger, 0.5, 0 / 0, math.huge, true, false, io.stdout,
    coroutine.create(print), function(...) return ... end }
  local kept, current, successes, depth = {}, {}, 0, 0
  local function pick(list) return list[math.random(#list + 1)] end
  local function any(nesting)
    local kind = math.random(nesting == 2 and 4 or 5)
    if kind < 5 then return pick(({ names, names, plain, kept })[kind]) end
    local made = {}
    for _ = 1, math.random(0, 2) do made[pick(names) or 1] = any((nesting or 0) + 1) end
    return made
  end
  local function keep(ok, ...)
    successes = successes + (ok and 1 or 0)
    for _, value in pairs { ... } do
      if type(value) == "userdata" or type(value) == "function" then
        kept[math.random(math.min(#kept + 1, 40))] = value
      end
    end
  end
  local uses = {
    function(object, key) return object[key] end,
    function(object, key, value) object[key] = value end,
    function(object) return #object end,
    function(object) return tostring(object), getmetatable(object) end,
    function(object) return object() end,
  }
  local function meddle(times)
    if depth == 3 then return end
    depth = depth + 1
    for _ = 1, times do
      local chosen, first = functions[math.random(#functions)], any()
      if chosen.name == "save" then first = path end
      if chosen.name == "step" then first = 1 end
      local self = math.random(8) > 1 and current[chosen.class] or any()
      keep(pcall(chosen.f, self, first, any(), any(), any()))
      keep(pcall(uses[math.random(#uses)], pick(kept), any(), any()))
    end
    depth = depth - 1
  end
  local function walk(source)
    for row in source:select "pos:update bag?update mind?update hungry?update" do
      current.Row, current.Entity = row, row:entity()
      keep(false, row, row.pos, row.bag, row.mind, current.Entity)
      meddle(6)
    end
  end
  for _ = 1, 250 do
    current.World = village(function(b)
      current.Batch = b
      keep(false, b)
      walk(b)
    end)
    keep(false, current.World, current.World:snapshot())
    pcall(current.World.step, current.World, 2)
    pcall(walk, current.World)
    meddle(20)
  end
  assert(successes > 2000, successes)
end)

expect.test("a world cannot be stepped, closed or changed from its own system", function()
  local w
  w = village(function()
    for _, method in ipairs { "step", "close", "hash", "snapshot", "spawn", "select", "component", "rollback" } do
      expect.error("in a tick or a query", w[method], w, 1)
    end
  end)
  w:step()
  expect.equal(getmetatable(w), "tickwork.world")
end)

expect.test("a finalizer is refused, and what it brings back is harmless", function()
  local w, back, message = village(print), nil, nil
  setmetatable({}, { __gc = function() message = select(2, pcall(w.close, w)) end })
  do
    local doomed = village(print)
    setmetatable({ doomed, doomed:spawn "folk", doomed:snapshot() }, { __gc = function(all) back = all end })
  end
  collectgarbage()
  assert(message:find "a finalizer cannot use a world", message)
  expect.error("closed", back[1].restore, back[1], back[3])
  expect.error("closed", function() return back[2].pos end)
end)

expect.test("a coroutine may pause a loop inside a call, but not past it", function()
  local resume
  village(function(b)
    resume = coroutine.wrap(function() for e in b:select "pos:in" do coroutine.yield(e.pos.x) end end)
    expect.equal({ resume(), resume() }, { 1, 2 })
  end):step()
  expect.error("kept past the call", resume)
end)

expect.test("endless nesting ends in an error", function()
  local function worlds() village(worlds):step() end
  expect.error("system \"live\"", worlds)
  local w = village(function(b)
    local function again() b:each("pos:in", again) end
    again()
  end)
  expect.error("stack overflow", w.step, w)
end)

expect.test("each of Lua's allocations can fail", function()
  local function story()
    local w = village(function(b)
      for e in b:select("pos:update bag:update mind?update", { shuffled = true }) do
        e.pos.x, e.bag.slots[1], e.bag.word, e.bag.owner = e.pos.x + 1, 2, "word", e
        if e.mind then e.mind = { state = { e:entity() } } end
        if e:row() == 1 then e:destroy() end
      end
      b:each("pos:update", function(x, y) return y, x end)
      b:spawn("child", { mind = { state = {} } })
      b:emit("news", { pos = { x = 1 } })
    end)
    w:spawn("child", { pos = { x = 1 } })
    w:step()
    local snapshot = w:snapshot()
    w:step()
    w:restore(snapshot)
    w:step()
    return w:hash()
  end
  local hash, allowed = story(), 0
  while true do
    local ok, result = with_allocations(allowed, story)
    if ok then
      expect.equal(result, hash)
      break
    end
    assert(result:find "memory" or result:find "refused its saved state" or result:find "stack overflow", result)
    allowed = allowed + 1
  end
  assert(allowed > 200, allowed)
end)

os.remove(path)

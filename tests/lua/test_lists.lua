local expect = require "expect"
local tw = require "tickwork"
local equal = expect.equal

local function copy(list) return { table.unpack(list) } end

local function new_world()
  local w = tw.world()
  w:component("path", "steps:i32[] speed:f32=2")
  w:component("bag", "items:entity[] words:symbol[] moods:enum(calm, angry)[]")
  w:table { name = "units", components = "path", optional = "bag" }
  return w, w:spawn("units", { path = { steps = { 1, 2, 3 } } })
end

expect.test("a list reads like a sequence, and changes in place", function()
  local _, e = new_world()
  local steps = e.path.steps
  steps:push(4)
  steps:insert(1, 0)
  equal({ steps:pop(), steps:remove(2), #e.path.steps, steps[0], steps[4] }, { 4, 1, 3 })
  steps[2], steps[4] = 20, 40
  table.insert(steps, 2, 7)
  table.sort(steps)
  equal({ table.remove(steps, 1), table.concat(e.path.steps, " ") }, { 0, "3 7 20 40" })
  for _, walk in ipairs { ipairs, pairs } do
    local seen = {}
    for i, step in walk(steps) do seen[i] = step end
    equal(seen, { 3, 7, 20, 40 })
  end
  e.path.steps = {}
  equal({ #e.path.steps, #steps }, { 0, 4 })
end)

expect.test("elements may be entities, symbols and enums", function()
  local w, e = new_world()
  e.bag = { items = { e }, words = { "a", "b" } }
  e.bag.moods:push "angry"
  local other = w:spawn("units", { bag = { words = e.bag.words } })
  equal({ e.bag.items[1], copy(other.bag.words), e.bag.moods[1] }, { e, { "a", "b" }, "angry" })
  expect.error("which are calm, angry", e.bag.moods.push, e.bag.moods, "sad")
  e.bag = nil
  e.bag = true
  equal(#e.bag.words, 0)
end)

expect.test("a bad change is refused, and changes nothing", function()
  local _, e = new_world()
  local steps = e.path.steps
  expect.error("the index 5 is out of range", function() steps[5] = 1 end)
  expect.error("the index 0 is out of range", steps.remove, steps, 0)
  expect.error("cannot hold nil", function() steps[1] = nil end)
  expect.error("must be an integer", function() e.path.steps = { 9, 1.5 } end)
  expect.error("holes or named keys", function() e.path.steps = { 9, x = 1 } end)
  expect.error("holes or named keys", function() e.path = { speed = 1, steps = { 1, nil, 3 } } end)
  expect.error("assign {}", function() e.path.steps = nil end)
  expect.error("push takes one element", steps.push, steps, 1, 2)
  equal({ copy(steps), e.path.speed }, { { 1, 2, 3 }, 2 })
  e.path.steps = {}
  expect.error("nothing to pop", steps.pop, e.path.steps)
end)

expect.test("a list that was read before an assignment keeps the old elements", function()
  local w, e = new_world()
  local other = w:spawn("units", { path = { steps = { 7 } } })
  local function swap() e.path.steps, other.path.steps = other.path.steps, e.path.steps end
  local function both() return { { table.unpack(e.path.steps) }, { table.unpack(other.path.steps) } } end
  e.path.steps = { 1, 2 }
  local first, second = e.path.steps, e.path.steps
  e.path.steps = first
  first:push(3)
  swap()
  collectgarbage()
  expect.equal(both(), { { 7 }, { 1, 2, 3 } })
  expect.equal({ #first, table.unpack(second) }, { 3, 1, 2, 3 })
  expect.error("read the field again", first.push, first, 4)
  w:system { name = "swap", writes = "units:path.steps", tables = "units", run = swap }
  local start = w:snapshot()
  w:step()
  expect.equal(both(), { { 1, 2, 3 }, { 7 } })
  w:restore(start)
  expect.error("before the world went back", function() return #first end)
end)

expect.test("new rows take one list for all, or one each", function()
  local w = new_world()
  w:template { name = "fast", table = "units", values = "path.speed=9" }
  w:spawn_many("units", 2, { path = { steps = { 5, 6 } } })
  w:spawn_many("fast", 2, { ["path.steps"] = { { 7 }, {} } })
  expect.error("has 1 lists for 2 rows", w.spawn_many, w, "units", 2, { path = { steps = { { 1 } } } })
  w:system { name = "breed", spawns = "units", run = function(b)
    b:spawn("units", { path = { steps = { 8 } }, bag = { words = { "new" } } })
    b:spawn_many("units", 2, { path = { steps = { { 9 }, { 9, 9 } } } })
  end }
  w:step()
  local found = {}
  w:each("path.steps:in bag.words?in", function(steps, words)
    found[#found + 1] = table.concat(steps) .. (words and words[1] or "")
  end)
  equal(found, { "123", "56", "56", "7", "", "8new", "9", "99" })
end)

expect.test("a system changes lists through rows, each, entities and resources", function()
  local w, e = new_world()
  local other, queue = w:spawn "units", w:resource("queue", "jobs:i32[]")
  w:system { name = "walk", writes = "path queue bag has(bag)", run = function(b)
    local lists = {}
    for row in b:select "path:update" do lists[#lists + 1] = row.path.steps end
    lists[2]:push(lists[1]:pop())
    b:each("path.steps:update", function(steps) steps:push(#steps) end)
    b:each("path.steps:update", function(steps) return { 0, table.unpack(steps) } end)
    b.queue.jobs = e.path.steps
    queue.jobs:push(b.queue.jobs[2])
    e.bag = { words = { "lost" } }
    e.bag = nil
    e.bag = { items = { other } }
    expect.error("only a row or an entity reaches", function() return b.path.steps end)
  end }
  w:step()
  equal({ copy(e.path.steps), copy(other.path.steps) }, { { 0, 1, 2, 2 }, { 0, 3, 1 } })
  equal({ copy(queue.jobs), copy(e.bag.items), #e.bag.words }, { { 0, 1, 2, 2, 1 }, { other }, 0 })
end)

expect.test("a list that is only read cannot be changed", function()
  local w, e = new_world()
  for row in w:select "path:in" do expect.error("read-only", row.path.steps.push, row.path.steps, 1) end
  expect.error("read-only", w.each, w, "path.steps:in", function(steps) steps[1] = 0 end)
  expect.error("path.steps", w.query, w, function() e.path.steps:push(1) end)
  w:system { name = "look", reads = "path", run = function() e.path.steps:push(e.path.steps[1]) end }
  expect.error("path.steps", w.step, w)
  equal(copy(e.path.steps), { 1, 2, 3 })
end)

expect.test("a list raises once its entity, its component or its call has gone", function()
  local w, e = new_world()
  local kept
  w:query(function() kept = e.path.steps end)
  expect.error("kept past the call", function() return #kept end)
  expect.error("kept past the call", w.query, w, function() return kept[1] end)
  e.bag = true
  local steps, words = e.path.steps, e.bag.words
  e.bag = nil
  expect.error("has no bag", words.push, words, "a")
  e:destroy()
  w:spawn "units"
  expect.error("is dead", function() return steps[1] end)
end)

expect.test("the rows of a constant table have lists", function()
  local w = new_world()
  w:table { name = "routes", components = "path", policy = "constant" }
  w:emit_many("routes", 2, { path = { steps = { { 1 }, { 2, 3 } } } })
  local found = {}
  local function note(steps) found[#found + 1] = table.concat(steps) end
  w:each("path.steps:in", note, { table = "routes" })
  w:system { name = "look", tables = "routes", reads = "path", run = function(b) b:each("path.steps:in", note) end }
  w:step()
  equal(found, { "1", "23", "1", "23" })
end)

-- Random changes to a world and to plain tables, between ticks and in a system, with rollbacks.
local expect = require "expect"
local tw = require "tickwork"
local equal, random = expect.equal, math.random

local STAGES = { "S", "E", "I", "R" }

local function new_world()
  local w = tw.world()
  w:component("body", "stage:enum(S,E,I,R) steps:i32[] data:lua")
  w:component("mind", "state:lua")
  w:table { name = "units", components = "body mind" }
  w:table { name = "corpses", components = "body" }
  return w
end

-- It keeps sharing, and does not look inside entities.
local function deep_copy(value, copies)
  if type(value) ~= "table" then return value end
  copies = copies or {}
  if not copies[value] then
    copies[value] = {}
    for key, each in next, value do copies[value][key] = deep_copy(each, copies) end
  end
  return copies[value]
end

local function new_data() return { n = random(99), inner = { random(99) }, padding = ("x"):rep(2000) } end

-- Each takes an entity and its twin, and then another pair.
local edits = {
  function(e, twin) twin.stage = STAGES[random(4)]; e.body.stage = twin.stage end,
  function(e, twin) table.insert(twin.steps, random(99)); e.body.steps:push(twin.steps[#twin.steps]) end,
  function(e, twin)
    local at = random(#twin.steps + 1)
    table.insert(twin.steps, at, at)
    e.body.steps:insert(at, at)
  end,
  function(e, twin)
    local at = random(#twin.steps + 1)
    if twin.steps[at] then equal(e.body.steps:remove(at), table.remove(twin.steps, at)) end
  end,
  function(e, twin, other, its_twin) e.body.steps, twin.steps = other.body.steps, deep_copy(its_twin.steps) end,
  function(e, twin) twin.data = new_data(); e.body.data = deep_copy(twin.data) end,
  function(e, twin) twin.data.inner[1] = random(99); e.body.data.inner[1] = twin.data.inner[1] end,
  function(e, twin, other, its_twin)
    e.body.data.inner, twin.data.inner = other.body.data.inner, its_twin.data.inner
  end,
  function(e, twin, other) e.body.data.friend, twin.data.friend = other, other end,
  function(e, twin)
    if twin.table == "units" then twin.state = random(2) == 1 and random(99) or nil; e.mind.state = twin.state end
  end,
}

local function edit(twins)
  local twin, other = twins[random(#twins)], twins[random(#twins)]
  edits[random(#edits)](twin.entity, twin, other.entity, other)
end

local function spawn(w, twins)
  local twin = { table = "units", stage = "S", steps = {}, data = new_data() }
  twin.entity = w:spawn("units", { body = { data = deep_copy(twin.data) } })
  twins[#twins + 1] = twin
end

local function change_rows(w, twins)
  local place, choice = random(#twins), random(4)
  local twin = twins[place]
  if choice == 1 then
    spawn(w, twins)
  elseif choice == 2 then
    twins[#twins + 1] = deep_copy(twin)
    twins[#twins].entity = w:clone(twin.entity)
  elseif choice == 3 then
    twin.table, twin.state = twin.table == "units" and "corpses" or "units", nil
    w:move(twin.entity, twin.table)
  else
    table.remove(twins, place).entity:destroy()
  end
end

local function compare(w, twins)
  equal(w:rows "units" + w:rows "corpses", #twins)
  for _, twin in ipairs(twins) do
    local e = twin.entity
    equal({ entity = e, table = e:table(), stage = e.body.stage, steps = { table.unpack(e.body.steps) },
            data = e.body.data, state = e.mind and e.mind.state }, twin)
  end
end

-- The hash of a world that has only loaded the state, and so has followed no change.
local function fresh_hash(w)
  local path = os.tmpname()
  local fresh <close> = new_world()
  w:save(path)
  fresh:load(path)
  os.remove(path)
  return fresh:hash()
end

for seed = 1, 2 do
  expect.test("the world follows plain tables, with seed " .. seed, function()
    math.randomseed(seed)
    collectgarbage(seed % 2 == 0 and "generational" or "incremental")
    local w <close> = new_world()
    local twins, past = {}, {}
    for _ = 1, 60 do spawn(w, twins) end
    w:system { name = "edit", tables = "units", writes = "body mind corpses:body", unsaved = "twins edits",
      run = function() for _ = 1, 3 do edit(twins) end end }
    w:keep_ticks(6)
    past[0] = { deep_copy(twins), w:hash() }
    for round = 1, 120 do
      edit(twins)
      change_rows(w, twins)
      w:step()
      past[w:tick()] = { deep_copy(twins), w:hash() }
      if random(5) == 1 then
        edit(twins)
        w:rollback(random(w:oldest_tick(), w:tick()))
        twins = deep_copy(past[w:tick()][1])
        equal(w:hash(), past[w:tick()][2])
      end
      if round % 20 == 0 then
        compare(w, twins)
        equal(w:hash(), fresh_hash(w))
      end
    end
  end)
end

local function still_world(count)
  local w, entities = new_world(), {}
  for i = 1, count do entities[i] = w:spawn("units", { body = { data = { inner = { i }, first = entities[1] } } }) end
  return w, entities
end

expect.test("a part of a value that the script has kept can be changed at any later time", function()
  local w, entities = still_world(3000)
  local inner = entities[7].body.data.inner
  w:keep_ticks(4)
  w:step(20)
  local before = w:hash()
  inner[1] = "changed"
  assert(w:hash() ~= before)
  equal(w:hash(), fresh_hash(w))
  w:rollback(w:tick())
  collectgarbage()
  equal({ w:hash(), entities[7].body.data.inner[1], entities[9].body.data.first:alive() }, { before, 7, true })
end)

expect.test("a kept tick and a hash allocate for the values that changed, and not for the others", function()
  local function kilobytes_for_ticks(count)
    local w, entities = still_world(count)
    w:keep_ticks(4)
    w:step(2)
    collectgarbage "stop"
    local before = collectgarbage "count"
    for i = 1, 5 do
      entities[i].body.data.inner[1] = 0
      w:step()
      w:hash()
    end
    local used = collectgarbage "count" - before
    collectgarbage "restart"
    return used
  end
  local few, many = kilobytes_for_ticks(1000), kilobytes_for_ticks(10000)
  assert(few > 0 and many > 0 and many < 2 * few and many < 200, few .. " and " .. many)
end)

expect.test("a value that cannot be kept is refused, and a rollback takes it away", function()
  local w, entities = still_world(3)
  w:keep_ticks(4)
  w:step()
  local before = w:hash()
  entities[1].body.data.inner[1], entities[2].body.data = print, 5
  expect.error("body.data.inner[1] of units:0:1 is a function", w.hash, w)
  w:rollback(1)
  equal({ w:hash(), entities[1].body.data.inner, entities[2].body.data.inner }, { before, { 1 }, { 2 } })
  entities[1].body.data = print
  expect.error("is a function", w.step, w)
end)

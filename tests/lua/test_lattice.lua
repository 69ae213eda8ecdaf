local expect = require "expect"
local tw = require "tickwork"

local function meadow(single, options)
  local w = tw.world(options)
  w:component("pos", "x:i32=-1 y:i32=-1")
  w:component("body", "mass:f64 age:i64 coat:enum(white,black)")
  w:component("grass", "height:u8=3")
  w:table { name = "sheep", components = "pos body" }
  w:table { name = "wolves", components = "pos body" }
  w:table { name = "ghosts", components = "pos" }
  return w, w:lattice { name = "map", width = 4, height = 3, wrap = "x", tables = "sheep wolves", single = single,
    components = "grass" }
end

local function at(x, y, body) return { pos = { x = x, y = y }, body = body } end

expect.test("cells count from 1, and coordinates from 0", function()
  local w, map = meadow()
  expect.equal({ map:cell(0, 0), map:cell(-1, 2), map:cell(0, 3) }, { 1, 12 })
  expect.equal({ map:coordinates(7) }, { 2, 1 })
  expect.equal(map:around(1), { 4, 2, 8, 5, 6 })
  expect.equal({ map:distance(1, 12), #map:around(1, 9) }, { 2, 11 })
  expect.equal(map:distance(1, map:random_around(1)), 1)
  assert(w:lattice "map" == map)
  local cube = w:lattice { name = "cube", width = 5, height = 5, depth = 5, neighbourhood = "von_neumann" }
  expect.equal({ #cube:around(cube:cell(2, 2, 2)), #cube:around(1, 99), cube:coordinates(125) }, { 6, 124, 4, 4, 4 })
end)

expect.test("who is here and near", function()
  local w, map = meadow()
  local wolf = w:spawn("wolves", at(0, 0))
  local ewe = w:spawn("sheep", at(0, 0, { mass = 1e30, age = 2 }))
  local ram = w:spawn("sheep", at(3, 1, { mass = 0.25, age = 5, coat = "black" }))
  w:spawn("sheep", at(1, 1, { mass = -1e30 }))
  expect.equal({ map:count(1), map:count(wolf), map:count("sheep", wolf, 1), map:count("wolves", wolf) },
    { 2, 1, 3, 0 })
  expect.equal({ map:pick("sheep", wolf), map:pick(3) }, { ewe })
  expect.equal({ map:members(8), #map:neighbours(wolf) }, { { ram }, 3 })
  expect.equal({ map:sum("body.age", wolf, 1), map:min("sheep:body.age", 1), map:max("body.age", 3) }, { 7, 2 })
  expect.equal({ map:count_equal("body.coat", "black", wolf, 1), map:sum("body.mass", 8) }, { 1, 0.25 })
  ram.body.mass = 2.0 ^ 20
  expect.equal(map:sum("body.mass", wolf, 1), 2.0 ^ 20)
  ewe.body.age = math.maxinteger
  expect.error("does not fit", map.sum, map, "body.age", wolf, 1)
  w:move(ewe, "ghosts")
  ram.pos.x = 2
  expect.equal({ map:count(1), map:cell_of(ram), map:cell_of(ewe) }, { 1, 7 })
  map:remove(ram)
  expect.equal({ ram.pos.x, ram.pos.y, map:cell_of(ram) }, { -1, -1 })
end)

expect.test("each pick is a new and fair draw, which others' draws leave alone", function()
  local function picks(others)
    local w, map = meadow()
    local wolf, rival, seen = w:spawn("wolves", at(0, 0)), w:spawn("wolves", at(0, 0)), { 0, 0, 0 }
    for age = 1, 3 do w:spawn("sheep", at(0, 0, { age = age })) end
    w:system { name = "hunt", reads = "map", looks_up = "body", run = function()
      for _ = 1, 900 do
        if others then map:pick(rival) end
        local age = map:pick("sheep", wolf).body.age
        seen[age] = seen[age] + 1
      end
    end }
    w:step()
    return seen
  end
  for _, count in ipairs(picks()) do expect.near(count, 300, 55) end
  expect.equal(picks(true), picks())
end)

for _, checked in ipairs { false, true } do
  expect.test("a system moves, grazes, breeds and kills, and sees each at once", function()
    local w, map = meadow(false, { checked = checked })
    local ewe, lamb, twin = w:spawn("sheep", at(0, 0)), nil, nil
    map:set("grass.height", 6, 9)
    w:system { name = "live", tables = "sheep", writes = "map map:grass", spawns = "sheep", clones = "sheep",
      destroys = "sheep", run = function(b)
        map:move(ewe, 6)
        map:set("grass.height", ewe, map:get("grass.height", ewe) - 1)
        lamb, twin = b:spawn "sheep", b:clone(ewe)
        map:move(lamb, ewe)
        expect.equal({ map:count(6), map:get("grass.height", lamb) }, { 2, 8 })
        b:destroy(ewe)
        expect.equal(map:members(6), { lamb })
        expect.error("dead", map.move, map, ewe, 1)
      end }
    w:step()
    expect.equal({ lamb.pos.x, lamb.pos.y, twin.pos.x, twin.pos.y, map:count(6) }, { 1, 1, 1, 1, 2 })
    expect.equal({ map:get("grass.height", 6), map:get("grass.height", 5) }, { 8, 3 })
  end)
end

expect.test("columns of entities, and writing the position", function()
  local w, map = meadow(true)
  local a, z = w:spawn("sheep", at(0, 0)), w:spawn("sheep", at(1, 0))
  w:system { name = "swap", tables = "sheep", writes = "pos", run = function(b) b.pos.x = 1 - b.pos.x end }
  w:commit_point "swapped"
  w:system { name = "look", tables = "sheep", writes = "map", takes_over = "swap", run = function(b)
    local flock = b:entities()
    expect.equal({ map:cell_of(flock):list(), map:count(flock, 1):list() }, { { 2, 1 }, { 1, 1 } })
    expect.equal(map:pick("sheep", flock, 1):list(), { z, a })
    expect.equal(map:step_randomly(flock):list(), map:cell_of(flock):list())
    map:remove(z)
    map:move(flock, { 11, 12 })
  end }
  w:step()
  expect.equal({ a.pos.x, a.pos.y, z.pos.x, z.pos.y }, { 2, 2, 3, 2 })
  w:commit_point "looked"
  w:system { name = "drift", tables = "wolves", writes = "pos", run = function() end }
  expect.error('"drift" writes pos.x, which "look" owns in "wolves"', w.step, w)
end)

expect.test("mistakes are refused by name", function()
  local w, map = meadow(true)
  local ewe, ram = w:spawn("sheep", at(0, 0)), w:spawn "sheep"
  expect.error('lattice "map": cell 13 is outside', map.move, map, ewe, 13)
  expect.error("the cell is nil", map.move, map, ewe, map:cell(0, 9))
  expect.error("holds the cell (0, 0, 0), and cells are single", map.move, map, ram, 1)
  expect.error("in no cell", map.step_randomly, map, ram)
  expect.error("in no cell", map.get, map, "grass.height", ram)
  expect.error('"ghosts" is not on the lattice', map.move, map, w:spawn "ghosts", 2)
  expect.error('"ghosts" is not one of its tables', map.count, map, "ghosts", 1)
  expect.error("its cells have no body.age", map.get, map, "body.age", 1)
  expect.error("none of the entities on it can have grass.height", map.sum, map, "grass.height", 1)
  expect.error("is no number", map.sum, map, "body.coat", 1)
  expect.error("the radius", map.count, map, 1, -1)
  expect.error("grass.height", map.set, map, "grass.height", 1, 256)
  expect.error("tickwork.lattice", map.count, ewe, 1)

  local twin = w:clone(ewe)
  expect.error("cells are single", w.step, w)
  map:move(twin, map:random_empty())
  ram.pos = { x = 4, y = 0 }
  expect.error("is outside the lattice, which is 4 by 3", w.step, w)
  ram:destroy()
  w:step()
  w:spawn "map"
  expect.error("needs one for each of the 12 cells", w.step, w)
end)

expect.test("a system needs its declarations, and cannot destroy cells", function()
  for phrase, system in pairs {
    ["not in its writes"] = { reads = "map", run = function(map) map:remove(map:pick(1)) end },
    ["map:grass.height is not in"] = { reads = "map", run = function(map) map:get("grass.height", 1) end },
    ["cells are single"] = { spawns = "sheep", run = function(_, b) b:spawn("sheep", at(0, 0)) end },
    ["none can move in or out"] = { moves = "sheep map", reads = "map",
      run = function(map, b) b:move(map:pick(1), "map") end },
    ["cannot be destroyed"] = { tables = "map", destroys = "map", run = function(_, b) b:destroy(b:entities()[2]) end },
  } do
    local w, map = meadow(true)
    local run = system.run
    w:spawn("sheep", at(0, 0))
    system.name, system.run = "wrong", function(b) run(map, b) end
    w:system(system)
    expect.error(phrase, w.step, w)
  end
end)

expect.test("moves and writes to the position need a commit between them", function()
  for _, writes in ipairs { { "map", "pos.x" }, { "pos.x", "map" }, { "map pos" } } do
    local w = meadow(true)
    for i, names in ipairs(writes) do
      w:system { name = "s" .. i, tables = "sheep", writes = names, takes_over = i > 1 and "s1" or nil,
        run = function() end }
    end
    expect.error("with a commit point between them", w.step, w)
  end
end)

expect.test("coordinates are not taken for a cell", function()
  local w, map = meadow(true)
  local ewe = w:spawn("sheep", at(0, 0))
  expect.error("cell(x, y)", map.move, map, ewe, 2, 1)
  expect.error("cell(x, y)", map.get, map, "grass.height", 2, 1)
  expect.error("cell(x, y)", map.set, map, "grass.height", 2, 1, 9)
  expect.error("cell(x, y)", map.distance, map, 1, 1, 2, 2)
  expect.error("cell(x, y)", map.around, map, 2, 1, 1)
  expect.error("cell(x, y)", map.count, map, "sheep", 2, 1, 1)
  expect.equal(map:cell_of(ewe), 1)
end)

expect.test("scatter places a table, a column or one entity", function()
  local w, map = meadow(true)
  w:spawn_many("sheep", 5)
  w:spawn_many("wolves", 6)
  map:scatter("sheep")
  map:scatter(w:spawn("sheep"))
  expect.equal(map:count(1, 9), 6)
  w:system { name = "arrive", tables = "wolves", writes = "map", run = function(b) map:scatter(b:entities()) end }
  w:step()
  expect.equal(map:count(1, 9), 12)
  expect.error("only 0 are empty", map.scatter, map, "sheep")
  expect.error("ghosts", map.scatter, map, "ghosts")
end)

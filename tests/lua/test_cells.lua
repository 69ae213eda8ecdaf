local expect = require "expect"
local tw = require "tickwork"

-- Steps a lattice of 5 by 3 cells once, with `run` as its system.
local function on_land(run, neighbourhood)
  local w = tw.world()
  w:component("ground", "heat:f64 alive:bool cost:u8=1 big:i64")
  local land = w:lattice { name = "land", width = 5, height = 3, components = "ground", neighbourhood = neighbourhood }
  w:system { name = "s", tables = "land", writes = "ground", run = function(b) run(land, b) end }
  w:step()
  return w, land
end

local function cells(value, ...)
  local list = {}
  for i = 1, 15 do list[i] = value ~= true and 0 end
  for _, at in ipairs { ... } do list[at] = value end
  return list
end

local function listed(column)
  local list = {}
  for i = 1, #column do list[i] = column[i] end
  return list
end

expect.test("a blinker turns, by sums and by a rule", function()
  on_land(function(land, b)
    b.ground.alive = cells(true, 7, 8, 9)
    local before = b.ground.alive
    expect.equal(listed(land:neighbour_sums(before)), { 1, 2, 3, 2, 1, 1, 1, 2, 1, 1, 1, 2, 3, 2, 1 })
    expect.equal(land:neighbour_sums("ground.alive", 2)[1], 2)
    land:evolve("ground.alive", { born = { 3 }, survives = { 2, 3 } })
    expect.equal(listed(b.ground.alive), cells(true, 3, 8, 13))
    expect.equal(listed(before), cells(true, 7, 8, 9))
  end)
end)

expect.test("a corner keeps what it cannot give", function()
  on_land(function(land, b)
    b.ground.heat = cells(16, 1)
    land:diffuse("ground.heat", 0.5)
    local wanted = cells(1, 2, 6, 7)
    wanted[1] = 13
    for i, heat in ipairs(wanted) do expect.near(b.ground.heat[i], heat, 0) end
  end)
end)

expect.test("paths and distances go round walls", function()
  on_land(function(land, b)
    b.ground.alive = cells(true, 3, 8)
    local terrain = { costs = "ground.cost", walls = b.ground.alive }
    expect.equal({ land:path(2, 4, terrain) }, { { 7, 12, 13, 14, 9, 4 }, 6.0 })
    expect.equal({ land:path(2, 2, terrain) }, { {}, 0.0 })
    expect.equal({ land:path(2, 3, terrain) }, { nil, math.huge })
    expect.equal({ land:path(2, 4, { walls = terrain.walls, limit = 5 }) }, { nil, math.huge })
    expect.equal(#land:path(2, 4, { walls = terrain.walls, limit = 6 }), 6)
    local distances, steps = land:distances(4, terrain)
    expect.equal({ distances[2], distances[3], steps[2], steps[4] }, { 6.0, math.huge, 7, 0 })
    expect.equal(listed(land:distances { 3, 8 }), listed(land:distances(b.ground.alive)))
  end, "von_neumann")
end)

expect.test("mistakes are refused", function()
  for text, run in pairs {
    ["does not fit i64"] = function(land, b)
      b.ground.big = math.maxinteger
      land:neighbour_sums "ground.big"
    end,
    ["is -1"] = function(land, b) land:path(1, 2, { costs = b.ground.heat - 1 }) end,
    ["must be above 0"] = function(land) land:path(1, 2, { limit = 0 }) end,
    ["rate"] = function(land) land:diffuse("ground.heat", 2) end,
    ["needs a bool field"] = function(land) land:evolve("ground.cost", { born = {}, survives = {} }) end,
    ["must be a mask"] = function(land) land:distances(1, { walls = "ground.cost" }) end,
  } do
    expect.error(text, on_land, run)
  end
  local w, land = on_land(function() end)
  expect.error("inside w:query", land.path, land, 1, 2)
  w:query { run = function() expect.equal(#land:path(1, 5, { costs = "land:ground.cost" }), 4) end }
end)

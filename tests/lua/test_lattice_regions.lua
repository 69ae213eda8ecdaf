-- Lua systems on a split lattice. The one that is not split is the oracle, for a model that goes by ids.
local expect = require "expect"
local tw = require "tickwork"

local function meadow(regions, checked)
  local w = tw.world { checked = checked }
  w:component("pos", "x:i32=-1 y:i32=-1")
  w:component("sheep", "id:i64 seen:i64")
  w:component("ground", "trodden:i32 mark:i64 near:i64 heat:f32 alive:bool")
  w:table { name = "flock", components = "pos sheep" }
  local land = w:lattice { name = "land", width = 14, height = 10, wrap = "x y", tables = "flock",
    components = "ground", regions = regions, reach = regions and 2 }
  local flock = {}
  for id = 1, 50 do
    flock[id] = w:spawn("flock", { pos = { x = id * id % 14, y = id * 7 % 10 }, sheep = { id = id } })
  end
  for cell = 1, 140 do
    land:set("ground.heat", cell, cell * cell % 17)
    land:set("ground.alive", cell, cell * cell % 7 < 2)
  end
  return w, land, flock
end

local function run(regions, checked)
  local w, land, flock = meadow(regions, checked)
  w:system { name = "look", tables = "flock", reads = "land pos land:ground.mark", looks_up = "sheep.id",
    writes = "sheep land:ground.trodden", in_regions = true, run = function(b)
      for e in b:select "pos:in sheep:update" do
        e.sheep.seen = e.sheep.seen + land:count(e, 2) + land:sum("sheep.id", e, 1) + #land:neighbours(e) +
          land:get("ground.mark", land:cell(e.pos.x - 2, e.pos.y + 1))
        land:set("ground.trodden", e, land:get("ground.trodden", e) + 1)
      end
    end }
  w:system { name = "walk", tables = "flock", reads = "pos sheep", writes = "land", run = function(b)
    for e in b:select "pos:in sheep:in" do land:move(e, land:cell(e.pos.x + e.sheep.id % 5 - 2, e.pos.y - 1)) end
  end }
  w:system { name = "spread", tables = "land", reads = "ground.trodden",
    writes = "ground.mark ground.near ground.heat ground.alive", in_regions = true, run = function(b)
      b.ground.near = land:neighbour_sums(b.ground.trodden, 2) + land:neighbour_sums "ground.alive"
      b.ground.mark = b.ground.near % 5 + 1
      for row = 1, b.count do
        local cell = land:cell_in_row(row)
        assert(land:row(cell) == row)
        land:set("ground.mark", cell, land:get("ground.mark", cell) + cell)
      end
      local rows = b.ground.near % b.count + 1
      assert(land:row(land:cell_in_row(rows)):eq(rows):all())
      land:diffuse("ground.heat", 0.4)
      land:evolve("ground.alive", { born = { 3 }, survives = { 2, 3 } })
    end }
  w:step(6)
  local values = {}
  for _, e in ipairs(flock) do values[#values + 1] = land:cell_of(e) .. ":" .. e.sheep.seen end
  for _, field in ipairs { "trodden", "mark", "near", "heat", "alive" } do
    for cell = 1, 140 do values[#values + 1] = tostring(land:get("ground." .. field, cell)) end
  end
  return table.concat(values, " ")
end

local whole = run()
assert(run { 3, 2 } == whole and run({ 1, 2 }, true) == whole)

for words, deed in pairs {
  ["over the reach of 2"] = function(land) land:get("ground.heat", land:cell(8, 0)) end,
  ["that is in another region"] = function(land) land:set("ground.heat", land:cell(13, 0), 99) end,
  ["values of its own across a border"] = function(land, b) land:neighbour_sums(b.ground.heat * 2) end,
  ["a path may lead through any"] = function(land) land:distances(1) end,
  ["both move on it and ask"] = function(land) land:count(1) end,
  ["cannot scatter"] = function(land, _, flock) land:scatter(flock[1]) end,
} do
  local w, land, flock = meadow { 3, 2 }
  w:system { name = "misbehave", tables = "land", writes = "land ground.heat", in_regions = true, run = function(b)
    if b.region.index == 0 then deed(land, b, flock) end
  end }
  expect.error(words, w.step, w)
end

-- Wolves eat sheep, and sheep eat grass. Each tick the sheep act one by one in a new random order, then the wolves.
--
-- These are the rules of the Agents.jl framework comparison, at its small size. Where its text and its Julia code
-- differ, this follows the text: a sheep dies below 1 energy, not 0. Grass keeps the tick when it is grown, in place of
-- a countdown, and an animal's gain and fertility are settings of its kind.
local random = math.random

local function set_up(w, settings)
  local side = settings.side
  local function cell_at(x, y) return (y - 1) * side + x end

  w:component("pos", "x:i32 y:i32")
  w:component("energy", "value:f64")
  w:component("grass", "grown_at:i64")
  w:component("tally", "tick:i64 sheep:i64 wolves:i64 grass:i64")
  w:table { name = "sheep", components = "pos energy" }
  w:table { name = "wolves", components = "pos energy" }
  w:table { name = "cells", components = "grass" }
  w:table { name = "census", components = "tally", policy = "append" }

  for _ = 1, side * side do
    w:spawn("cells", { grass = { grown_at = random() < 0.5 and 0 or random(settings.regrowth) } })
  end
  for _, kind in ipairs { "sheep", "wolves" } do
    for _ = 1, settings[kind].count do
      local energy = random(2 * settings[kind].gain)
      w:spawn(kind, { pos = { x = random(side), y = random(side) }, energy = { value = energy } })
    end
  end

  local function inside(x, y) return x >= 1 and x <= side and y >= 1 and y <= side end

  -- One of the eight cells around.
  local function step_from(x, y)
    assert(inside(x, y), "an animal is outside the meadow")
    local to_x, to_y = x + random(-1, 1), y + random(-1, 1)
    if inside(to_x, to_y) and (to_x ~= x or to_y ~= y) then return to_x, to_y end
    return step_from(x, y)
  end

  -- A turn for each animal of the batch: walk, try to eat there, then starve or perhaps breed.
  local function live(b, kind, starves_below, eat)
    for animal in b:select("pos:update energy:update", { shuffled = true }) do
      local x, y = step_from(animal.pos.x, animal.pos.y)
      local energy = animal.energy.value - 1
      if eat(cell_at(x, y)) then energy = energy + settings[kind].gain end
      if energy < starves_below then
        b:destroy(animal)
      elseif random() < settings[kind].fertility then
        energy = energy / 2
        b:spawn(kind, { pos = { x = x, y = y }, energy = { value = energy } })
      end
      animal.pos.x, animal.pos.y, animal.energy.value = x, y, energy
    end
  end

  w:system { name = "graze", tables = "sheep", writes = "pos energy cells:grass", spawns = "sheep", destroys = "sheep",
    run = function(b)
      local grown_at = b:column("cells:grass.grown_at"):list()
      assert(#grown_at == side * side, "the meadow needs side * side cells")
      live(b, "sheep", 1, function(cell)
        if grown_at[cell] > b.tick then return false end
        grown_at[cell] = b.tick + settings.regrowth
        return true
      end)
      b:assign("cells:grass.grown_at", grown_at)
    end }

  w:commit_point("lambs") -- so that the wolves meet the newborn, and not the starved

  w:system { name = "hunt", tables = "wolves", writes = "pos energy", reads = "sheep:pos", spawns = "wolves",
    destroys = "wolves sheep", run = function(b)
      local sheep, flocks = b:entities("sheep"), {}
      for row, cell in ipairs(cell_at(b:column "sheep:pos.x", b:column "sheep:pos.y"):list()) do
        flocks[cell] = flocks[cell] or {}
        table.insert(flocks[cell], row)
      end
      live(b, "wolves", 0, function(cell)
        local flock = flocks[cell]
        return flock and #flock > 0 and b:destroy(sheep[table.remove(flock, random(#flock))])
      end)
    end }

  w:commit_point("cubs")

  w:system { name = "count", tables = "cells", reads = "grass sheep:pos wolves:pos", emits = "census", run = function(b)
    local sheep, wolves, grass = #b:entities "sheep", #b:entities "wolves", b.grass.grown_at:le(b.tick + 1):count()
    b:emit("census", { tally = { tick = b.tick, sheep = sheep, wolves = wolves, grass = grass } })
  end }
end

return {
  name = "wolf_sheep",
  ticks = 100,
  hz = 1,
  settings = {
    side = { 25, min = 2, max = 10000 },
    regrowth = { 20, min = 1 },
    sheep = { count = { 60, min = 0, max = 1e8 }, gain = { 5, min = 1 }, fertility = { 0.2, min = 0, max = 1 } },
    wolves = { count = { 40, min = 0, max = 1e8 }, gain = { 13, min = 1 }, fertility = { 0.1, min = 0, max = 1 } },
  },
  plot = "sheep wolves census:tally.grass",
  set_up = set_up,
}

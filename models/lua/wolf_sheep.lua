-- Wolves eat sheep, and sheep eat grass. Each tick the sheep act one by one in a new random order, then the wolves.
--
-- These are the rules of the Agents.jl framework comparison, at its small size. Where its text and its Julia code
-- differ, this follows the text: a sheep dies below 1 energy, not 0. Grass keeps the tick when it is grown, in place of
-- a countdown, and an animal's gain and fertility are settings of its kind.
local random = math.random

local function set_up(w, settings)
  w:component("pos", "x:i32=-1 y:i32=-1")
  w:component("energy", "value:f64")
  w:component("grass", "grown_at:i64")
  w:component("tally", "tick:i64 sheep:i64 wolves:i64 grass:i64")
  w:table { name = "sheep", components = "pos energy" }
  w:table { name = "wolves", components = "pos energy" }
  local meadow = w:lattice { name = "meadow", width = settings.side, height = settings.side, tables = "sheep wolves",
    components = "grass", cell_table = "cells" }
  w:table { name = "census", components = "tally", policy = "append" }
  w:look { table = "sheep", shape = "sheep", colour = "white" }
  w:look { table = "wolves", shape = "wolf", colour = "black" }
  w:look { table = "cells", by = "grass.grown_at <= tick", colour = "brown green" }

  for cell = 1, settings.side * settings.side do
    if random() < 0.5 then meadow:set("grass.grown_at", cell, random(settings.regrowth)) end
  end
  for _, kind in ipairs { "sheep", "wolves" } do
    for _ = 1, settings[kind].count do
      meadow:move(w:spawn(kind, { ["energy.value"] = random(2 * settings[kind].gain) }), meadow:random_cell())
    end
    w:measure { name = kind, count = kind }
  end

  -- A turn for each animal of the batch: walk, try to eat there, then starve or perhaps breed.
  local function live(b, kind, starves_below, eat)
    for animal in b:select("energy:update", { shuffled = true }) do
      local energy = animal.energy.value - 1
      if eat(meadow:step_randomly(animal)) then energy = energy + kind.gain end
      local breeds = energy >= starves_below and random() < kind.fertility
      animal.energy.value = breeds and energy / 2 or energy
      if breeds then b:clone(animal) elseif energy < starves_below then b:destroy(animal) end
    end
  end

  w:system { name = "graze", tables = "sheep", writes = "meadow energy cells:grass", clones = "sheep",
    destroys = "sheep", run = function(b)
      local tick = b.tick
      live(b, settings.sheep, 1, function(cell)
        if meadow:get("grass.grown_at", cell) > tick then return false end
        meadow:set("grass.grown_at", cell, tick + settings.regrowth)
        return true
      end)
    end }

  w:commit_point("lambs") -- so that the wolves meet the newborn

  w:system { name = "hunt", tables = "wolves", writes = "meadow energy", takes_over = "graze", clones = "wolves",
    destroys = "wolves sheep", run = function(b)
      live(b, settings.wolves, 0, function(cell)
        local prey = meadow:pick("sheep", cell)
        return prey and b:destroy(prey)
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
  plot = "census:tally.grass",
  set_up = set_up,
}

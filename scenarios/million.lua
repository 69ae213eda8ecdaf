-- The meadow at ten times the area, for a million creatures. Change `scale` for any other size: the densities stay.
local scale = 10
local side = 632.5 * math.sqrt(scale)
local across = math.ceil(side / 2500)

return {
  model = "ecosystem",
  seed = 1,
  ticks = 300,
  hz = 30,
  world = { width = side, height = side },
  regions = { x = across, y = math.ceil(3.2 * scale / across) }, -- strips of about 30,000 creatures
  creature = { count = 100000 * scale, speed = 8, turn = 0.3, burn = 10, reach = 0.5, split_at = 10, hungry_below = 2 },
  food = { count = 100000 * scale, value = 5 },
  spawners = {
    { x = 0, y = 0, width = side, height = side, rate = 200000 * scale },
  },
}

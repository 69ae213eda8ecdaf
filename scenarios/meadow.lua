-- A meadow in balance: the food that falls each second feeds about 100,000 creatures.
-- docs/tools/scenarios.md says what each key means.
local side = 632.5

return {
  model = "ecosystem",
  seed = 1,
  ticks = 600,
  hz = 30,
  world = { width = side, height = side },
  creature = {
    count = 100000,
    speed = 8, -- distance a second
    turn = 0.3, -- radians a tick, at most
    burn = 10, -- energy a second
    reach = 0.5, -- the distance at which it can eat
    split_at = 10, -- the energy at which it becomes two
    hungry_below = 2,
  },
  food = { count = 100000, value = 5 },
  spawners = {
    { x = 0, y = 0, width = side, height = side, rate = 200000 }, -- pieces a second
  },
}

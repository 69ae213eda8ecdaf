-- A hundred animals fill their range. Build herd.so first, as herd.c says.
return {
  model = "herd.so", -- a path, from the folder of this file
  ticks = 1200,
  hz = 20,
  room = 50000,
  herd = { count = 100, births = 0.5, lifespan = 10 },
}

-- A small plastics works. Its oil line is cut after 40 seconds, and rejoined after 70.
-- docs/tutorials/factory.md says what each key means.
return {
  model = "factory",
  ticks = 7200,
  hz = 60,
  log_seconds = 2,

  map = [[
W--->--+----+--------+
       |    |        |
       B    B        |
       |    |        |
       +-T--+        |
            |        |
O--->-------R----T---P
]],
  legend = {
    { symbol = "-", prototype = "pipe", sides = "ew" },
    { symbol = "|", prototype = "pipe", sides = "ns" },
    { symbol = "+", prototype = "pipe" },
    { symbol = "T", prototype = "tank" },
    { symbol = ">", prototype = "pump", facing = "east" },
    { symbol = "W", prototype = "water_pump", fluid = "water" },
    { symbol = "O", prototype = "pumpjack", fluid = "oil" },
    { symbol = "B", prototype = "boiler", recipe = "boil", north = "water", south = "steam" },
    { symbol = "R", prototype = "plant", recipe = "crack", west = "oil", north = "steam", east = "gas" },
    { symbol = "P", prototype = "plant", recipe = "plastic", west = "gas", north = "water" },
  },
  edits = {
    { at = 40, action = "cut", line = 7, column = 9 },
    { at = 70, action = "rejoin", line = 7, column = 9 },
  },

  goods = { water = "fluid", oil = "fluid", steam = "fluid", gas = "fluid", plastic = "item" },
  prototypes = {
    pipe = { kind = "pipe", capacity = 10 },
    tank = { kind = "pipe", capacity = 300 },
    pump = { kind = "pump", capacity = 10, rate = 150 }, -- a second
    water_pump = { kind = "well", capacity = 10, yield = 150 },
    pumpjack = { kind = "well", capacity = 10, yield = 100 },
    boiler = { kind = "machine", capacity = 20 },
    plant = { kind = "machine", capacity = 20, speed = 2 },
  },
  recipes = {
    boil = {
      seconds = 0.25,
      inputs = { { good = "water", amount = 10 } },
      outputs = { { good = "steam", amount = 10 } },
    },
    crack = {
      seconds = 0.5,
      inputs = { { good = "oil", amount = 20 }, { good = "steam", amount = 10 } },
      outputs = { { good = "gas", amount = 15 } },
    },
    plastic = {
      seconds = 0.5,
      inputs = { { good = "gas", amount = 12.5 }, { good = "water", amount = 15 } },
      outputs = { { good = "plastic", amount = 5 } },
    },
  },
}

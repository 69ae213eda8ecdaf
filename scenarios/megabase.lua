-- A generated factory: `across` times `down` plastics works, of 176 boxes each. The works of a row share a water main.
-- Every other row loses its oil after 20 seconds, and has it back after 40. See docs/tutorials/factory.md.
local across, down = 20, 50

local works = {
  "-------+-------+-------+-------+-------+-------+--+-",
  "       |       |       |       |       |       |  ^ ",
  "       B       B       B       B       B       B  W ",
  "       |       |       |       |       |       |    ",
  "     +-R-P   +-R-P   +-R-P   +-R-P   +-R-P   +-R-P  ",
  "     |       |       |       |       |       |      ",
  "O>---+-------+-------+-------+-------+-------+---T  ",
  "",
}

local band = {}
for i, line in ipairs(works) do
  band[i] = line:rep(across) .. "\n"
end

local edits = {}
for row = 0, down - 1, 2 do
  for place = 0, across - 1 do
    local line, column = row * #works + 7, place * #works[1] + 4
    edits[#edits + 1] = { at = 20, action = "cut", line = line, column = column }
    edits[#edits + 1] = { at = 40, action = "rejoin", line = line, column = column }
  end
end

return {
  model = "factory",
  ticks = 3600,
  hz = 60,
  map = table.concat(band):rep(down),
  legend = {
    { symbol = "-", prototype = "pipe", sides = "ew" },
    { symbol = "|", prototype = "pipe", sides = "ns" },
    { symbol = "+", prototype = "pipe" },
    { symbol = "T", prototype = "tank" },
    { symbol = ">", prototype = "pump", facing = "east" },
    { symbol = "^", prototype = "pump", facing = "north" },
    { symbol = "W", prototype = "well", fluid = "water" },
    { symbol = "O", prototype = "well", fluid = "oil" },
    { symbol = "B", prototype = "plant", recipe = "boil", north = "water", south = "steam" },
    { symbol = "R", prototype = "plant", recipe = "crack", west = "oil", north = "steam", east = "gas" },
    { symbol = "P", prototype = "plant", recipe = "plastic", west = "gas" },
  },
  edits = edits,

  goods = { water = "fluid", oil = "fluid", steam = "fluid", gas = "fluid", plastic = "item" },
  prototypes = {
    pipe = { kind = "pipe", capacity = 50 },
    tank = { kind = "pipe", capacity = 200 },
    pump = { kind = "pump", rate = 600 },
    well = { kind = "well", yield = 600 },
    plant = { kind = "machine", capacity = 20 },
  },
  recipes = {
    boil = {
      seconds = 0.25,
      inputs = { { good = "water", amount = 12 } },
      outputs = { { good = "steam", amount = 10 } },
    },
    crack = {
      seconds = 0.25,
      inputs = { { good = "oil", amount = 20 }, { good = "steam", amount = 10 } },
      outputs = { { good = "gas", amount = 15 } },
    },
    plastic = {
      seconds = 0.25,
      inputs = { { good = "gas", amount = 15 } },
      outputs = { { good = "plastic", amount = 5 } },
    },
  },
}

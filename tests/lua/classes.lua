-- The functions of the module, by class and name. The classes are hidden from all but the debug library.
local tw = require "tickwork"

local function functions_of(source)
  local found = {}
  for name, value in pairs(source) do found[name] = type(value) == "function" and value or nil end
  return found
end

local registry = debug.getregistry()
local classes = {
  tw = functions_of(tw),
  World = functions_of(registry["tickwork.world"].__index),
  Batch = functions_of(select(2, debug.getupvalue(registry["tickwork.batch"].__index, 1))),
}

local w = tw.world()
w:table { name = "t" }
local e = w:spawn "t"
classes.Entity = { alive = e.alive, destroy = e.destroy, table = e.table, bits = e.bits }
for row in w:select "" do
  classes.Row = { alive = row.alive, destroy = row.destroy, entity = row.entity, row = row.row }
end
local list = w:resource("queue", "jobs:i32[]").jobs
classes.List = { push = list.push, pop = list.pop, insert = list.insert, remove = list.remove }
w:component "tag"
classes.Ref = functions_of(debug.getmetatable(w:ref "tag").__index)
classes.Pipes = functions_of(debug.getmetatable(w:pipes { name = "pipes", table = "t" }).__index)
classes.Network = functions_of(debug.getmetatable(w:network { name = "network", table = "t" }).__index)
classes.Lattice = functions_of(debug.getmetatable(w:lattice { name = "map", width = 1 }).__index)
w:component("side", "of:i32")
w:table { name = "sided", components = "side" }
classes.Groups = functions_of(debug.getmetatable(w:groups { name = "sides", table = "sided", by = "side.of" }).__index)
classes.Timers = functions_of(debug.getmetatable(w:timers { name = "timers", table = "t" }).__index)
return classes

local classes = require "classes"
local expect = require "expect"

local function annotated(file)
  local names = {}
  for line in io.lines("../../bindings/lua/types/" .. file) do
    local class, name = line:match "^function (%w+)[.:]([%w_]+)"
    if class then names[class .. "." .. name] = { class, name } end
  end
  return names
end

local world, columns = annotated "world.lua", annotated "columns.lua"
for _, file in ipairs { "entities.lua", "tree.lua", "random.lua", "groups.lua", "timers.lua",
  "pipes.lua", "lattice.lua", "cells.lua",
  "network.lua", "measures.lua", "find.lua", "looks.lua" } do
  for full, parts in pairs(annotated(file)) do world[full] = parts end
end

expect.test("every function has its annotation", function()
  for class, functions in pairs(classes) do
    assert(next(functions), class)
    for name in pairs(functions) do assert(world[class .. "." .. name] or columns[class .. "." .. name], name) end
  end
end)

expect.test("every annotation has its function", function()
  for full, parts in pairs(world) do assert(classes[parts[1]][parts[2]], full) end
  for full, parts in pairs(columns) do assert(not classes[parts[1]] or classes[parts[1]][parts[2]], full) end
end)

expect.test("a descriptor's annotation has the keys that it takes", function()
  local text, w = assert(io.open "../../bindings/lua/types/world.lua"):read "a", classes.tw.world()
  for method in ("world table template observer grid regions system inspector query load record replay"):gmatch "%a+" do
    local f = method == "world" and function(_, desc) classes.tw.world(desc) end or w[method]
    local taken = expect.error("its keys are: ", f, w, 7):match "its keys are: (.*)"
    local keys = {}
    local fields = text:match("@class tw%." .. method:gsub("^.", string.upper) .. "Desc\n(.-)\n\n")
    for key in fields:gmatch "@field ([%w_]+)" do keys[#keys + 1] = key end
    expect.equal(table.concat(keys, " "), taken)
  end
end)

-- types/columns.lua against what the module has.
local expect = require "expect"
local tw = require "tickwork"

-- The table behind a class's hidden __index.
local function methods_of(object) return select(2, debug.getupvalue(debug.getmetatable(object).__index, 1)) end

expect.test("every annotation has its function, and every method of columns and neighbours its annotation", function()
  local w, classes = tw.world {}, nil
  w:component("pos", "x:f32 y:f32")
  w:table { name = "points", components = "pos" }
  w:grid { name = "grid", table = "points" }
  w:system { name = "look", reads = "pos grid", run = function(b)
    local near = b:within("grid", 1)
    classes = { tw = tw, World = w, Batch = methods_of(b), Column = methods_of(b.pos.x), Neighbours = methods_of(near),
      Grid = b:use_grid "grid" }
  end }
  w:step(1)
  local annotated = {}
  for line in io.lines "../../bindings/lua/types/columns.lua" do
    local class, name = line:match "^function (%w+)[.:]([%w_]+)"
    if class then annotated[class .. name] = assert(classes[class][name], line) end
  end
  for _, class in ipairs { "Column", "Neighbours" } do
    assert(next(classes[class]))
    for name in pairs(classes[class]) do assert(annotated[class .. name], name) end
  end
end)

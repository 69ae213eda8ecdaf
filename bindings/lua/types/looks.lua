---@meta
-- How the inspector draws a table. docs/tools/map.md has the rules.
-- luacheck: no unused

---@class tw.World
local World = {}

---@class tw.LookDesc
---@field table string
---@field shape? "circle"|"square"|"triangle"|"arrow"|"person"|"house"|"sheep"|"wolf"
---@field colour? string a name or "#rrggbb"; with `by` several, as in "brown green" or "1=red 2=green"
---@field by? string a column that chooses each row's colour, or a condition
---@field width? number of the shape, in the units of its position

---Says how the inspector's map draws a table. It changes no hash, and goes into saves and recordings.
---@param desc tw.LookDesc
function World:look(desc) end

---@meta
-- Finding entities by a condition. docs/modules/find.md has the language.
-- luacheck: no unused

---@class tw.World
local World = {}

---The entities that meet a condition, by table and then by row.
---@param where string such as "hungry and faction.id == 2 and wood in bag.items"
---@param table? string by default, each that lists any of the components that the condition asks of an entity
---@return tw.Entity[]
function World:find(where, table) end

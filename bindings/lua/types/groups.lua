---@meta
-- Groups: the rows that share the value of a field. docs/modules/groups.md has the rules.
-- luacheck: no unused

---A group is named by its value of the field. Given a column of them, a call gives a column.
---@alias tw.Group integer|string|boolean|tw.Entity|nil

---One object serves between ticks, and in the systems that name the module in `reads` or `writes`.
---@class tw.Groups
local Groups = {}

---The groups that have members, in the order of their first members.
---@return tw.Group[]
function Groups:list() end

---In row order.
---@param group tw.Group
---@return tw.Entity[]
function Groups:members(group) end

---@param group tw.Group|tw.Column
---@param where? string|tw.Column a bool field or a mask: only the members for which it is true
---@return integer|tw.Column
function Groups:count(group, where) end

---A random member, or nil.
---@param group tw.Group|tw.Column
---@param other_than? tw.Entity|tw.Row|tw.Column
---@return tw.Entity|tw.Column|nil
function Groups:pick(group, other_than) end

---@param group tw.Group|tw.Column
---@param values string|tw.Column a field, or a value for each row of the table
---@return number|tw.Column
function Groups:sum(group, values) end

---@param group tw.Group|tw.Column
---@param values string|tw.Column
---@param default? number for an empty group. Without it, one group gives nil, and a column is refused.
---@return number|tw.Column|nil
function Groups:min(group, values, default) end

---@param group tw.Group|tw.Column
---@param values string|tw.Column
---@param default? number
---@return number|tw.Column|nil
function Groups:max(group, values, default) end

---Sets the field, and the next call sees that.
---@param entities tw.Entity|tw.Row|tw.Entity[]|tw.Column
---@param group tw.Group|tw.Column
function Groups:move(entities, group) end

---@class tw.World
local World = {}

---Defines a module of groups; or given a name, finds one.
---@param desc { name: string, table: string, by: string }|string
---@return tw.Groups
function World:groups(desc) end

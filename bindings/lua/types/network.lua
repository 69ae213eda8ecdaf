---@meta
-- Networks. docs/modules/networks.md has the rules. Given one entity, a method returns one value; given many, a column.
-- luacheck: no unused

---@alias tw.Nodes tw.Entity|tw.Row|tw.Entity[]|tw.Column

---@class tw.Over
---@field at? tw.Nodes by default, every row of the table of nodes
---@field weight? string|tw.Column a column of the edges

---One object serves between ticks, and in the systems that name the network in `reads` or `writes`.
---@class tw.Network
local Network = {}

---@param source tw.Nodes
---@param target tw.Nodes
---@param values? table the edges' other fields, each one value or a column
---@return tw.Entity|tw.Column edge
function Network:link(source, target, values) end

---Removes every edge that makes `target` a neighbour of `source`. It raises if there is none.
---@param source tw.Nodes
---@param target tw.Nodes
function Network:unlink(source, target) end

---The first edge that makes `target` a neighbour of `source`, or nil.
---@param source tw.Nodes
---@param target tw.Nodes
---@return tw.Entity|tw.Column|nil
function Network:edge(source, target) end

---For many nodes, one's after another's.
---@param node? tw.Nodes
---@return tw.Entity[]|tw.Column
function Network:neighbours(node) end

---The edges that lead to those neighbours.
---@param node? tw.Nodes
---@return tw.Entity[]|tw.Column
function Network:edges(node) end

---@param node? tw.Nodes
---@return integer|tw.Column
function Network:degree(node) end

---A random neighbour, or nil.
---@param node? tw.Nodes
---@return tw.Entity|tw.Column|nil
function Network:pick(node) end

---@param values? string|tw.Column a column of the nodes
---@param over? tw.Over
---@return number|tw.Column
function Network:sum(values, over) end

---@param values? string|tw.Column a column of the nodes
---@param over? tw.Over
---@return number|tw.Column
function Network:min(values, over) end

---@param values? string|tw.Column a column of the nodes
---@param over? tw.Over
---@return number|tw.Column
function Network:max(values, over) end

---@param values? string|tw.Column a column of the nodes
---@param over? tw.Over
---@return integer|tw.Column
function Network:count(values, over) end

---The same network with every edge turned round, to look at.
---@return tw.Network
function Network:reversed() end

---@class tw.World
local World = {}

---Defines a network and its table of edges; or given a name, finds one.
---@param desc { name: string, table: string, components?: string, directed?: boolean }|string
---@return tw.Network
function World:network(desc) end

---@meta
-- Trees and transforms. docs/modules/trees.md has the rules.
-- luacheck: no unused

---@alias tw.Node tw.Entity|tw.Row
---"invalid" is a cycle, or a sibling that is a root. "absent" is an entity of another table.
---@alias tw.TreeRefusal "invalid"|"absent"|"dead"

---@class tw.TreeDesc
---@field name string
---@field table string
---@field on_death? "cascade"|"orphan"

---@class tw.TransformsDesc
---@field name string
---@field tree string
---@field table string
---@field after? string

---@class tw.World
local World = {}

---@param desc tw.TreeDesc
function World:tree(desc) end

---Defines local2d and world2d, or local3d and world3d.
---@param dimensions 2|3
function World:transform_components(dimensions) end

---@param desc tw.TransformsDesc
function World:transforms(desc) end

---Makes `child` the last child of `parent`. A refusal is an error.
---@param tree string
---@param child tw.Node
---@param parent tw.Node? nil makes it a root
function World:set_parent(tree, child, parent) end

---@param tree string
---@param child tw.Node
---@param sibling tw.Node
function World:move_before(tree, child, sibling) end

---@param tree string
---@param child tw.Node
---@return tw.Entity?
function World:parent_of(tree, child) end

---@param tree string
---@param parent tw.Node
---@return tw.Entity[] children in order
function World:children_of(tree, parent) end

---@class tw.Batch
local Batch = {}

---The system writes the tree.
---@param tree string
---@param child tw.Node
---@param parent tw.Node? nil makes it a root
---@return boolean done
---@return tw.TreeRefusal?
function Batch:set_parent(tree, child, parent) end

---@param tree string
---@param child tw.Node
---@param sibling tw.Node
---@return boolean done
---@return tw.TreeRefusal?
function Batch:move_before(tree, child, sibling) end

---@param tree string
---@param child tw.Node
---@return tw.Entity?
function Batch:parent_of(tree, child) end

---@param tree string
---@param parent tw.Node
---@return tw.Entity[] children in order
function Batch:children_of(tree, parent) end

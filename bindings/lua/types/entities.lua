---@meta
-- Moves, clones, lists and refs. docs/reference/lua-entities.md has the rules.
-- luacheck: no unused

---A sequence of entities or rows, a list of entities, or a column of them.
---@alias tw.Entities (tw.Entity|tw.Row)[]|tw.List|tw.Column

---@class tw.CloneOptions
---@field subtree? string a tree, in which the entity's descendants are cloned too

---A list field of one entity or resource. It holds no copy: `#`, indexing from 1 and assignment go to the world.
---@class tw.List
---@field [integer] any
local List = {}

---@param element any
function List:push(element) end

---Takes the last. It raises if there is none.
---@return any
function List:pop() end

---@param index integer from 1 to one past the last
---@param element any
function List:insert(index, element) end

---@param index integer
---@return any element
function List:remove(index) end

---A field or a component that has been looked up once. The forms for many change all of the entities or none.
---@class tw.Ref
local Ref = {}

---What `e.pos.x` or `e.pos` gives; but it raises if the entity lacks the component.
---@param entity tw.Entity|tw.Row
---@return any
function Ref:get(entity) end

---@param entity tw.Entity|tw.Row
---@param value any for a component, a table of fields
function Ref:set(entity, value) end

---False for a dead entity.
---@param entity tw.Entity|tw.Row
---@return boolean
function Ref:has(entity) end

---@param entity tw.Entity|tw.Row
---@param value? any
function Ref:attach(entity, value) end

---@param entity tw.Entity|tw.Row
function Ref:detach(entity) end

---@param entities tw.Entities
---@return any[]
function Ref:get_many(entities) end

---@param entities tw.Entities
---@param values any[]|tw.Column one for each
function Ref:set_many(entities, values) end

---@param entities tw.Entities
---@return boolean[]
function Ref:has_many(entities) end

---@param entities tw.Entities
---@param values? any[]|tw.Column one for each
function Ref:attach_many(entities, values) end

---@param entities tw.Entities
function Ref:detach_many(entities) end

---@class tw.World
local World = {}

---It lasts as long as the world, and works in systems too.
---@param name string such as "pos.x" or "pos"
---@return tw.Ref
function World:ref(name) end

---@param entity tw.Entity|tw.Row
---@param table string
function World:move(entity, table) end

---Moves all or none.
---@param entities tw.Entities
---@param table string
function World:move_many(entities, table) end

---@param entity tw.Entity|tw.Row
---@param options? tw.CloneOptions
---@return tw.Entity
function World:clone(entity, options) end

---@class tw.Batch
local Batch = {}

---It lasts until the call ends.
---@param name string such as "pos.x" or "pos"
---@return tw.Ref
function Batch:ref(name) end

---At the commit. `moves` lists both tables.
---@param entity tw.Entity|tw.Row
---@param table string
function Batch:move(entity, table) end

---@param entities tw.Entities
---@param table string
function Batch:move_many(entities, table) end

---`clones` lists its table.
---@param entity tw.Entity|tw.Row
---@param options? tw.CloneOptions
---@return tw.Entity? clone nil if a full table refused it
function Batch:clone(entity, options) end

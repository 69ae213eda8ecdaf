---@meta
-- Pipe networks. docs/modules/pipes.md has the rules. Amounts are integers, of which `unit` make 1.
-- luacheck: no unused

---@alias tw.BoxOwner tw.Entity|tw.Row

---@class tw.Box
---@field capacity? integer 100 units by default
---@field height? integer 100 units by default
---@field base? integer
---@field amount? integer
---@field fluid? string by default, the first that is linked to it or put into its network

---@class tw.LinkDesc
---@field one_way? boolean
---@field rate? integer makes it a pump
---@field off? boolean

---@class tw.Link: tw.LinkDesc
---@field source tw.Entity
---@field target tw.Entity
---@field flow integer in the last update; negative from `target` to `source`

---One object serves between ticks, and in the systems that name the module in `reads` or `writes`.
---@class tw.Pipes
---@field unit integer
local Pipes = {}

---@param entity tw.BoxOwner
---@param box? tw.Box
function Pipes:add(entity, box) end

---Removes the box as its entity's death would, but at once.
---@param box tw.BoxOwner
function Pipes:remove(box) end

---@param source tw.BoxOwner
---@param target tw.BoxOwner
---@param link? tw.LinkDesc
---@return boolean linked false if it would mix two fluids
---@return string? why
function Pipes:link(source, target, link) end

---@param a tw.BoxOwner
---@param b tw.BoxOwner
function Pipes:unlink(a, b) end

---Switches a pump, or any other link as a valve.
---@param a tw.BoxOwner
---@param b tw.BoxOwner
---@param on boolean
function Pipes:switch(a, b, on) end

---@param box tw.BoxOwner
---@param amount integer
---@param fluid? string by default the box's own
---@return integer moved as much as fitted
function Pipes:put(box, amount, fluid) end

---@param box tw.BoxOwner
---@param amount integer
---@return integer moved as much as there was
function Pipes:take(box, amount) end

---Moves the fluid by one step, and forgets the spills.
function Pipes:update() end

---In a system on the table of boxes, writes each row's amount to an i32 field.
---@param field string
function Pipes:read_levels(field) end

---@param entity tw.BoxOwner
---@return tw.Box? copy nil if it has none
function Pipes:box(entity) end

---@param box tw.BoxOwner
---@return tw.Link[]
function Pipes:links(box) end

---What went from one to the other in the last update; negative for the other way.
---@param source tw.BoxOwner
---@param target tw.BoxOwner
---@return integer
function Pipes:flow(source, target) end

---The sum over all boxes.
---@param fluid? string by default all
---@return integer
function Pipes:held(fluid) end

---@return { box: tw.Entity, fluid: string, amount: integer }[] spills since the last update
---@return integer total ever spilled
function Pipes:spills() end

---@class tw.World
local World = {}

---Defines a pipes module; or given a name, finds one.
---@param desc { name: string, table: string }|string
---@return tw.Pipes
function World:pipes(desc) end

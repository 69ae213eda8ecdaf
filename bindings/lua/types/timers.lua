---@meta
-- Timers, which wake entities at later ticks. docs/modules/timers.md has the rules.
-- luacheck: no unused

---@alias tw.Sleepers tw.Entity|tw.Row|tw.Entity[]|tw.Column

---One object serves between ticks, and in the systems that name the module in `reads`, `writes` or `emits`.
---@class tw.Timers
local Timers = {}

---Sets or replaces their timers.
---@param entities tw.Sleepers
---@param tick integer|integer[]|tw.Column one that has not begun
function Timers:set(entities, tick) end

---@param entities tw.Sleepers
function Timers:cancel(entities) end

---For a `for` loop in the system that writes the timers. Each turn takes out one timer whose tick has come.
---@return fun(timers: tw.Timers): tw.Entity?
---@return tw.Timers
function Timers:due() end

---@param entities tw.Sleepers
---@return integer|tw.Column|nil tick nil for no timer; in a column, -1
function Timers:when(entities) end

---How many timers are set.
---@return integer
function Timers:count() end

---@class tw.World
local World = {}

---Defines a module of timers; or given a name, finds one.
---@param desc { name: string, table: string }|string
---@return tw.Timers
function World:timers(desc) end

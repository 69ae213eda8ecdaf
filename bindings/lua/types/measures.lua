---@meta
-- Measures, and stopping a run. docs/modules/measures.md has the rules.
-- luacheck: no unused

---@class tw.MeasureDesc
---@field name string
---@field count? string a table. Give one of `count`, `sum`, `mean`, `quantile` and `run`.
---@field sum? string a field, as "table:component.field", or without the table if only one has it
---@field mean? string
---@field quantile? string
---@field q? number of a quantile, from 0 to 1
---@field run? fun(b: tw.Batch): number|table<string|integer|boolean, number>|nil it may read anything
---@field where? string such as "life.age >= 2 and not asleep"
---@field by? string an enum, bool, integer or symbol field, or a tag
---@field every? integer

---@class tw.MeasureRow
---@field tick integer the ticks done
---@field measure string
---@field group string empty for a measure without groups
---@field value number

---@class tw.World
local World = {}

---Notes a number at the start, and then after every so many ticks.
---@param desc tw.MeasureDesc
function World:measure(desc) end

---All that has been measured.
---@return tw.MeasureRow[]
function World:measures() end

---Whether a system or a measure has ended the run. `step` then runs no ticks.
---@return boolean
function World:stopped() end

---Lets a world that has stopped run on.
function World:resume() end

---@class tw.Batch
local Batch = {}

---Ends the run once this tick is whole.
function Batch:stop() end

---@meta
-- Lattices. docs/modules/lattices.md has the rules. Cells are numbered from 1, as rows are, and coordinates from 0.
-- luacheck: no unused

---@alias tw.Stander tw.Entity|tw.Row
---@alias tw.At integer|tw.Stander a cell, or an entity for the cell where it stands; the entity itself is left out

---@class tw.LatticeDesc
---@field name string
---@field width integer
---@field height? integer
---@field depth? integer
---@field neighbourhood? "moore"|"von_neumann"|"hexagonal"
---@field wrap? string the axes whose ends meet, such as "x y"
---@field tables? string those whose entities stand on it
---@field position? string their component with i32 fields x, y and with a depth z; "pos" by default
---@field single? boolean a cell holds at most one entity
---@field components? string what each cell has
---@field cell_table? string the name of the table of cells; the lattice's by default
---@field regions? integer[] splits the world into so many along each axis
---@field reach? integer with `regions`, the longest step or radius; 1 by default

---One object serves between ticks, and in the systems that name the lattice in `reads` or `writes`.
---@class tw.Lattice
local Lattice = {}

---@param x integer
---@param y? integer
---@param z? integer
---@return integer? cell nil outside the lattice
function Lattice:cell(x, y, z) end

---@param at tw.At
---@return integer x, integer y, integer? z
function Lattice:coordinates(at) end

---The fewest steps.
---@param from tw.At
---@param to tw.At
---@return integer
function Lattice:distance(from, to) end

---@param at tw.At
---@param radius? integer 1 by default
---@return integer[] cells the others within the radius
function Lattice:around(at, radius) end

---@param at tw.At
---@param radius? integer 1 by default
---@return integer? cell
function Lattice:random_around(at, radius) end

---@param entity? tw.Stander whose stream to draw from
---@return integer cell
function Lattice:random_cell(entity) end

---@param entity? tw.Stander whose stream to draw from
---@return integer? cell nil if all are taken
function Lattice:random_empty(entity) end

---@param entity tw.Stander|tw.Column
---@param to tw.At|tw.Column
function Lattice:move(entity, to) end

---Takes it off the lattice, alive.
---@param entity tw.Stander
function Lattice:remove(entity) end

---Where cells are single, it steps to an empty one or stays.
---@param entity tw.Stander|tw.Column
---@return integer|tw.Column cell
function Lattice:step_randomly(entity) end

---Moves each to a random cell; where cells are single, to an empty one.
---@param who tw.Stander|tw.Column|string between ticks, a table's name stands for all its entities
function Lattice:scatter(who) end

---@param entity tw.Stander|tw.Column
---@return integer|tw.Column|nil cell nil, or in a column 0, if it is in none
function Lattice:cell_of(entity) end

---@param table string may be left out, for all
---@param at tw.At|tw.Column
---@param radius? integer 0 by default
---@return integer|tw.Column
---@overload fun(self, at: tw.At|tw.Column, radius?: integer): integer|tw.Column
function Lattice:count(table, at, radius) end

---@param table string may be left out, for all
---@param at tw.At|tw.Column
---@param radius? integer 0 by default
---@return tw.Entity|tw.Column|nil
---@overload fun(self, at: tw.At|tw.Column, radius?: integer): tw.Entity|tw.Column|nil
function Lattice:pick(table, at, radius) end

---@param table string may be left out, for all
---@param at tw.At
---@param radius? integer 0 by default
---@return tw.Entity[]
---@overload fun(self, at: tw.At, radius?: integer): tw.Entity[]
function Lattice:members(table, at, radius) end

---@param table string may be left out, for all
---@param at tw.At
---@param radius? integer 1 by default
---@return tw.Entity[]
---@overload fun(self, at: tw.At, radius?: integer): tw.Entity[]
function Lattice:neighbours(table, at, radius) end

---@param field string of the entities, such as "group.id" or "sheep:energy.value"
---@param value any
---@param at tw.At
---@param radius? integer 0 by default
---@return integer
function Lattice:count_equal(field, value, at, radius) end

---@param field string
---@param at tw.At
---@param radius? integer 0 by default
---@return number
function Lattice:sum(field, at, radius) end

---@param field string
---@param at tw.At
---@param radius? integer 0 by default
---@return number?
function Lattice:min(field, at, radius) end

---@param field string
---@param at tw.At
---@param radius? integer 0 by default
---@return number?
function Lattice:max(field, at, radius) end

---@param field string of the cells
---@param at tw.At
---@return any
function Lattice:get(field, at) end

---@param field string of the cells
---@param at tw.At
---@param value any
function Lattice:set(field, at, value) end

---@class tw.World
local World = {}

---Defines a lattice; or given a name, finds one.
---@param desc tw.LatticeDesc|string
---@return tw.Lattice
function World:lattice(desc) end

---@meta
-- A lattice's methods for whole columns of its cells, in a system or a query. docs/modules/cells.md has the rules.
-- luacheck: no unused

---A column with a value for each cell, or the name of one.
---@alias tw.CellValues tw.Column|string

---@class tw.Terrain
---@field costs? tw.CellValues of entering each cell; 1 by default, and `math.huge` is impassable
---@field walls? tw.CellValues a mask of impassable cells
---@field limit? number a path that costs more counts as none

---@class tw.Lattice
local Lattice = {}

---For each cell, the sum of the values around it, without its own.
---@param values tw.CellValues
---@param radius? integer 1 by default
---@return tw.Column
function Lattice:neighbour_sums(values, radius) end

---Each cell of a float column in `writes` shares that part of its value among the cells around it.
---@param name string
---@param rate number from 0 to 1
---@param radius? integer 1 by default
function Lattice:diffuse(name, rate, radius) end

---One generation of a life-like rule, on a bool column in `writes`.
---@param name string
---@param rule { born: integer[], survives: integer[], radius: integer? }
function Lattice:evolve(name, rule) end

---@param goals integer|integer[]|tw.Entity|tw.Column a cell, a list of them, or a mask
---@param terrain? tw.Terrain
---@return tw.Column distances the cost of each cell's path to the nearest goal, or `math.huge`
---@return tw.Column next the first step of that path, or 0
function Lattice:distances(goals, terrain) end

---@param start integer|tw.Entity|tw.Row
---@param goal integer|tw.Entity|tw.Row
---@param terrain? tw.Terrain
---@return integer[]? cells from the first step to the goal; nil if there is no path
---@return number cost
function Lattice:path(start, goal, terrain) end

---The cell's row in whole columns of the cells, which differs from its number only in a region.
---@param at tw.At
---@return integer
---@overload fun(self, cells: tw.Column): tw.Column
function Lattice:row(at) end

---The other way.
---@param row integer
---@return integer? cell nil, or in a column 0, if there is no such row
---@overload fun(self, rows: tw.Column): tw.Column
function Lattice:cell_in_row(row) end

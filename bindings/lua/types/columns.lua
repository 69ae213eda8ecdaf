---@meta
-- Columns: whole-table arithmetic and neighbour searches. docs/reference/lua-columns.md has the rules.
-- luacheck: no unused

---@alias tw.ColumnType "i8"|"i16"|"i32"|"i64"|"u8"|"u16"|"u32"|"u64"|"f32"|"f64"|"bool"|"entity"|"symbol"
---@alias tw.Numbers tw.Column|number
---A column, or one value that stands for every row.
---@alias tw.Operand tw.Column|number|boolean|string|tw.Entity

---One value for each row, fixed when the column is made. A mask is a column of booleans. `#column` is its length, and
---`column[i]` its value at a row from 1. A column that comes from a batch lasts until that call returns.
---@class tw.Column
---@field [integer] any
---@operator add(tw.Numbers): tw.Column
---@operator sub(tw.Numbers): tw.Column
---@operator mul(tw.Numbers): tw.Column
---@operator div(tw.Numbers): tw.Column
---@operator idiv(tw.Numbers): tw.Column
---@operator mod(tw.Numbers): tw.Column
---@operator pow(tw.Numbers): tw.Column
---@operator unm: tw.Column
---@operator band(tw.Operand): tw.Column
---@operator bor(tw.Operand): tw.Column
---@operator bxor(tw.Operand): tw.Column
---@operator bnot: tw.Column
---@operator len: integer
local Column = {}

---@param other tw.Numbers
---@return tw.Column mask
function Column:lt(other) end

---@param other tw.Numbers
---@return tw.Column mask
function Column:le(other) end

---@param other tw.Numbers
---@return tw.Column mask
function Column:gt(other) end

---@param other tw.Numbers
---@return tw.Column mask
function Column:ge(other) end

---Symbols compare with strings, and entities with entities or nil.
---@param other tw.Operand?
---@return tw.Column mask
function Column:eq(other) end

---@param other tw.Operand?
---@return tw.Column mask
function Column:ne(other) end

---Floats are summed as f64, in a fixed order. A sum of integers that is no i64 raises.
---@return number
function Column:sum() end

---@return number? mean nil for no rows; of a mask, the share that is true
function Column:mean() end

---@return number? least nil for no rows
function Column:min() end

---@return number? greatest nil for no rows
function Column:max() end

---How many rows of a mask are true.
---@return integer
function Column:count() end

---@return boolean
function Column:any() end

---@return boolean
function Column:all() end

---The values at `rows`. Row 0 means none: it gives `default`, or without one zero, false, "" or no entity;
---an enum needs a default for it.
---@param rows tw.Column|integer[]
---@param default? number|boolean|string|tw.Entity
---@return tw.Column
function Column:at(rows, default) end

---The values where the mask is true, in order.
---@param mask tw.Column
---@return tw.Column
function Column:pick(mask) end

---The row numbers that put the numbers in rising order. Equals keep their order, and NaN comes last.
---`b:randoms():order()` is a shuffle.
---@return tw.Column rows
function Column:order() end

---The same numbers as another type. A value that does not fit is an error.
---@param type tw.ColumnType
---@return tw.Column
function Column:to(type) end

---@return tw.ColumnType
function Column:type() end

---The values as a Lua list, which may be kept.
---@return any[]
function Column:list() end

---Every point within a radius of each probe. Its columns have one entry for each pair, by probe and then by row.
---@class tw.Neighbours
---@field row tw.Column the point's row in the grid's table
---@field probe tw.Column the probe's number, which by default is its row in the batch
---@field dx tw.Column from the probe to the point, the short way
---@field dy tw.Column
---@field dz tw.Column? only in 3D
---@field distance2 tw.Column the squared distance
local Neighbours = {}

---For each probe, how many neighbours it has, or how many of its entries are true in the mask.
---@param mask? tw.Column
---@return tw.Column
function Neighbours:count(mask) end

---For each probe, the sum of its entries.
---@param entries tw.Column
---@return tw.Column
function Neighbours:sum(entries) end

---@param entries tw.Column
---@param default? number for a probe with no neighbours; 0 if left out
---@return tw.Column
function Neighbours:mean(entries, default) end

---@param entries tw.Column
---@param default? number for a probe with no neighbours; 0 if left out
---@return tw.Column
function Neighbours:min(entries, default) end

---@param entries tw.Column
---@param default? number for a probe with no neighbours; 0 if left out
---@return tw.Column
function Neighbours:max(entries, default) end

---Walks one probe's neighbours: `for row, distance2, dx, dy, dz in near:each(i) do`.
---@param probe integer
---@return fun(): integer?, number, number, number, number?
function Neighbours:each(probe) end

---Where to search from. Without `x` and `y`, it is the batch's rows, whose position the system must read.
---@class tw.Probes
---@field x? tw.Numbers
---@field y? tw.Numbers
---@field z? tw.Numbers
---@field skip_self? boolean probe i does not find row i of the batch
---@field mask? tw.Numbers only the points in one of its layers
---@field k? integer only the k nearest, by distance
---@field box? number[] only the points whose offsets are at most this long on each axis

---@alias tw.Place integer|number[] a row of the grid's table, which does not find itself; or a number for each axis
---@alias tw.Filter { mask: integer?, k: integer?, box: number[]? } as in tw.Probes

---A grid during one call of a system, to search from one place at a time.
---@class tw.Grid
local Grid = {}

---@param from tw.Place
---@param radius number
---@param filter? tw.Filter
---@return integer? row, number distance2, number dx, number dy, number? dz
function Grid:nearest(from, radius, filter) end

---@param from tw.Place
---@param radius number
---@param filter? tw.Filter
---@return integer
function Grid:count(from, radius, filter) end

---For a loop over the points within the radius, by row.
---@param from tw.Place
---@param radius number
---@param filter? tw.Filter
---@return fun(): integer, number, number, number, number? row, distance2, dx, dy, dz
function Grid:neighbours(from, radius, filter) end

---Wraps the place and writes it to the row's position. The system has the grid and the position in `writes`.
---@param row integer
---@param x number
---@param y number
---@param z? number
function Grid:move(row, x, y, z) end

---`b.pos.x` is a field's column and `b.hungry` a tag's mask; a field of a resource is a plain value. Each may be
---assigned if the system writes it.
---@class tw.Batch
---@field [string] any
local Batch = {}

---A column by the name that a declaration gives it: "pos.x", "food:pos.x", "has(shield)".
---@param name string
---@param element? integer of an array field, from 1
---@return tw.Column
function Batch:column(name, element) end

---Assigns a column by its name.
---@param name string
---@param values tw.Operand|any[]|nil
---@param element? integer of an array field, from 1
function Batch:assign(name, values, element) end

---The batch's entities, or all those of a table of which the system declares anything.
---@param table? string
---@return tw.Column
function Batch:entities(table) end

---1, 2, ... up to `b.count`.
---@return tw.Column
function Batch:index() end

---An f64 in [0, 1) for each row: what `b:random(key, draw)` gives. The keys are by default the batch's entities, or its
---row numbers if it has none.
---@param draw? integer names the numbers, to have them again; without one, each call gives new ones
---@param keys? tw.Column integers or entities
---@return tw.Column
function Batch:randoms(draw, keys) end

---A field of `looks_up` for each entity; without a default, one that is dead or lacks it raises.
---@param name string
---@param entities tw.Column
---@param default? number|boolean|string|tw.Entity for an entity field, an explicit nil is no entity
---@return tw.Column
function Batch:gather(name, entities, default) end

---The length of the columns of a table of which the system declares anything.
---@param table string
---@return integer
function Batch:rows(table) end

---Each entity's row in the table, or 0 if it has none there.
---@param table string
---@param entities tw.Column
---@return tw.Column rows
function Batch:rows_of(table, entities) end

---Spawns one entity for each true row of a mask. A column of the mask's length gives each the value of its row.
---@param table string a table or a template
---@param mask tw.Column
---@param values? table<string, any> as `{ ["pos.x"] = x }` or `{ pos = { x = x } }`
---@return tw.Column entities with no entity for those that a full table refused
function Batch:spawn_where(table, mask, values) end

---@param table string a table or a template
---@param count integer
---@param values? table<string, any> each is one value for all, or a column of `count`
---@return tw.Column entities with no entity for those that a full table refused
function Batch:spawn_many(table, count, values) end

---The same two for a log or a scratch table.
---@param table string
---@param mask tw.Column
---@param values? table<string, any>
function Batch:emit_where(table, mask, values) end

---@param table string
---@param count integer
---@param values? table<string, any>
function Batch:emit_many(table, count, values) end

---Destroys the batch's rows where the mask is true.
---@param mask tw.Column
function Batch:destroy_where(mask) end

---Destroys these entities. No entity, or one that is gone, is skipped.
---@param entities tw.Column
function Batch:destroy_many(entities) end

---Adds each value to the field of its entity. No entity is skipped. For a resource, `entities` is nil.
---@param name string a field of `adds`
---@param entities tw.Column?
---@param values tw.Numbers
function Batch:add_many(name, entities, values) end

---The batch's entity i claims row `rows[i]`, unless that is 0. The lowest key wins.
---@param name string a component of `claims`
---@param rows tw.Column
---@param keys tw.Numbers
function Batch:claim_rows(name, rows, keys) end

---Each claimant claims its target. The lowest key wins, and a tie goes to the lower handle.
---@param name string a component of `claims`
---@param targets tw.Column
---@param claimants tw.Column|tw.Entity
---@param keys tw.Numbers
function Batch:claim_many(name, targets, claimants, keys) end

---The nearest point of the grid to each probe.
---@param grid string
---@param radius number `math.huge` sets no limit
---@param probes? tw.Probes
---@return tw.Column rows in the grid's table; 0 if there is none within the radius
---@return tw.Column distance2 squared; infinite with row 0
function Batch:nearest(grid, radius, probes) end

---Every point of the grid within the radius of each probe.
---@param grid string
---@param radius number
---@param probes? tw.Probes
---@return tw.Neighbours
function Batch:within(grid, radius, probes) end

---How many points b:within would list for each probe.
---@param grid string
---@param radius number
---@param probes? tw.Probes
---@return tw.Column
function Batch:count_within(grid, radius, probes) end

---The sum over those points, as f64.
---@param grid string
---@param radius number
---@param values tw.Column a number for each row of the grid's table
---@param probes? tw.Probes
---@return tw.Column
function Batch:sum_within(grid, radius, values, probes) end

---@param name string
---@return tw.Grid
function Batch:use_grid(name) end

---@class tw.World
local World = {}

---`count` f64 in [0, 1), for setting up: a function of the seed, the tick, `draw` and the row.
---@param count integer
---@param draw? integer without one, each call gives new numbers
---@return tw.Column
function World:randoms(count, draw) end

---@class tickwork
local tw = {}

---A column of a list's numbers or booleans, which belongs to no call.
---@param list number[]|boolean[]
---@param type? tw.ColumnType by default bool, i64 if all are integers, or f64
---@return tw.Column
function tw.column(list, type) end

---1, 2, ... up to `count`, which belongs to no call.
---@param count integer
---@return tw.Column
function tw.range(count) end

---`a` where the mask is true, and `b` elsewhere. A plain boolean is refused; use `if`.
---@param mask tw.Column
---@param a tw.Operand?
---@param b tw.Operand?
---@return any
function tw.where(mask, a, b) end

---@param a tw.Numbers
---@param b tw.Numbers
---@return tw.Numbers
function tw.min(a, b) end

---@param a tw.Numbers
---@param b tw.Numbers
---@return tw.Numbers
function tw.max(a, b) end

---@param x tw.Numbers
---@return tw.Numbers
function tw.abs(x) end

---A column keeps its type; a number becomes an integer if it fits one.
---@param x tw.Numbers
---@return tw.Numbers
function tw.floor(x) end

---@param x tw.Numbers
---@return tw.Numbers
function tw.sqrt(x) end

---@param x tw.Numbers
---@return tw.Numbers
function tw.sin(x) end

---@param x tw.Numbers
---@return tw.Numbers
function tw.cos(x) end

---@param y tw.Numbers
---@param x tw.Numbers
---@return tw.Numbers
function tw.atan2(y, x) end

---@param x tw.Numbers
---@return tw.Numbers
function tw.exp(x) end

---@param x tw.Numbers
---@return tw.Numbers
function tw.log(x) end

---@param x tw.Numbers
---@param y tw.Numbers
---@return tw.Numbers
function tw.pow(x, y) end

---`x` less a whole number of widths, in [0, width).
---@param x tw.Numbers
---@param width tw.Numbers
---@return tw.Numbers
function tw.wrap(x, width) end

---The difference of two wrapped coordinates, the short way round.
---@param difference tw.Numbers
---@param width tw.Numbers
---@return tw.Numbers
function tw.short_way(difference, width) end

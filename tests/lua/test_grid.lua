-- Filters, totals, single probes and moves, against a loop over every point. Whole coordinates make ties.
local expect = require "expect"
local tw = require "tickwork"

local test, equal = expect.test, expect.equal
local SIDE, COUNT = 30, 200

local function in_system(type, system)
  local w = tw.world { seed = 5, threads = 2 }
  w:component("pos", ("x:%s y:%s"):format(type, type))
  w:component("team", "bits:u8")
  w:component "hidden"
  w:table { name = "units", components = "pos team", optional = "hidden" }
  for row = 1, COUNT do
    local pos = { x = row * 7 % SIDE, y = row * row % 29 }
    w:spawn("units", { pos = pos, team = { bits = row % 8 }, hidden = row % 9 == 0 or nil })
  end
  w:grid {
    name = "field", table = "units", wrap = { true, false }, extent = { SIDE, 0 },
    without = "hidden", layers = "team.bits",
  }
  system.name = "look"
  w:system(system)
  w:step(1)
end

local function loop_over_all(b, from, radius, filter)
  local x, y, found = b.pos.x, b.pos.y, {}
  for row = 1, COUNT do
    local dx, dy = tw.short_way(x[row] - x[from], SIDE), y[row] - y[from]
    local in_box = not filter.box or math.abs(dx) <= filter.box[1] and math.abs(dy) <= filter.box[2]
    local chosen = row ~= from and row % 9 ~= 0 and (not filter.mask or row % 8 & filter.mask ~= 0)
    if chosen and in_box and dx * dx + dy * dy <= radius * radius then
      found[#found + 1] = { row, dx * dx + dy * dy, dx, dy }
    end
  end
  local sorted = table.move(found, 1, #found, 1, {})
  table.sort(sorted, function(p, q) return p[2] < q[2] or p[2] == q[2] and p[1] < q[1] end)
  return filter.k and table.move(sorted, 1, filter.k, 1, {}) or found, sorted[1] or {}
end

local function listed(each)
  local all = {}
  for row, distance2, dx, dy in each do all[#all + 1] = { row, distance2, dx, dy } end
  return all
end

local function check(b, radius, filter)
  local field = b:use_grid "field"
  local probes = { skip_self = true, mask = filter.mask, box = filter.box }
  local nearest = b:nearest("field", radius, probes)
  probes.k = filter.k
  local near, counts = b:within("field", radius, probes), b:count_within("field", radius, probes)
  local sums = b:sum_within("field", radius, b:index(), probes)
  assert(#near.row > COUNT and near.dx:type() == b.pos.x:type())
  for row = 1, COUNT, 18 do
    local wanted, closest = loop_over_all(b, row, radius, filter)
    local sum = 0
    for _, each in ipairs(wanted) do sum = sum + each[1] end
    equal({ listed(near:each(row)), counts[row], sums[row], nearest[row] }, { wanted, #wanted, sum, closest[1] or 0 })
    equal({ listed(field:neighbours(row, radius, filter)), field:count(row, radius, filter) }, { wanted, #wanted })
    equal({ field:nearest(row, radius, filter) }, closest)
  end
end

test("every search agrees with the loop, before and after moves", function()
  for _, type in ipairs { "f32", "f64" } do
    in_system(type, { writes = "pos field", run = function(b)
      for _ = 1, 2 do
        check(b, 4, {})
        check(b, 5, { mask = 6 })
        check(b, math.huge, {})
        check(b, math.huge, { k = 3, mask = 1 })
        check(b, math.huge, { box = { 1, 8 } })
        local field, x, y = b:use_grid "field", b.pos.x, b.pos.y
        local first = x[1]
        for row = 1, COUNT do field:move(row, x[row] + row, y[row] + row % 3) end
        equal({ x[1], b.pos.x[1], b.pos.x[SIDE] }, { first, first + 1, x[SIDE] })
      end
    end })
  end
end)

test("each probe can have its own mask, and a place finds the row that is there", function()
  in_system("f32", { reads = "pos team field", run = function(b)
    local hostile = b:nearest("field", math.huge, { mask = 7 - b.team.bits })
    for row = 1, COUNT, 5 do
      local _, closest = loop_over_all(b, row, math.huge, { mask = 7 - row % 8 })
      equal(hostile[row], closest[1] or 0)
    end
    equal({ b:use_grid("field"):nearest({ 7 + SIDE, 1 }, 0) }, { 1, 0, 0, 0 })
  end })
end)

test("mistakes are refused", function()
  local kept
  in_system("f64", { reads = "pos field", run = function(b)
    kept = b:use_grid "field"
    expect.error("read-only here", kept.move, kept, 1, 0, 0)
    expect.error("the row must be an integer from 1 to 200", kept.count, kept, 0, 1)
    expect.error("the place must be a list of 2", kept.count, kept, { 1 }, 1)
    expect.error("give k to b:within", b.nearest, b, "field", 1, { k = 2 })
    expect.error("needs 200 rows", b.sum_within, b, "field", 1, tw.range(2))
  end })
  expect.error("call", kept.count, kept, 1, 1)
  expect.error("or have both in `writes`", in_system, "f64", { reads = "field", writes = "pos", run = function() end })
end)

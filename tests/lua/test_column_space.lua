-- Searches from Lua, against a loop over every pair. Whole coordinates make every distance exact.
local expect = require "expect"
local tw = require "tickwork"

local test, equal = expect.test, expect.equal
local SIDE = 40

local function in_system(count, fields, run)
  local w = tw.world { seed = 5, threads = 2 }
  w:component("pos", fields)
  w:table { name = "birds", components = "pos" }
  local values = {}
  for at, axis in fields:gmatch "()(%a):" do values["pos." .. axis] = tw.floor(w:randoms(count, at) * SIDE) end
  w:spawn_many("birds", count, values)
  w:grid { name = "sky", table = "birds", wrap = true, extent = { SIDE, SIDE, fields:find "z" and SIDE } }
  w:system { name = "look", reads = "pos sky", run = run }
  w:step(1)
end

local function pairs_within(b, probe, radius)
  local x, y, found = b.pos.x, b.pos.y, {}
  for row = 1, b.count do
    local dx, dy = tw.short_way(x[row] - x[probe], SIDE), tw.short_way(y[row] - y[probe], SIDE)
    local distance2 = dx * dx + dy * dy
    if row ~= probe and distance2 <= radius * radius then found[#found + 1] = { row, distance2, dx, dy } end
  end
  return found
end

test("both searches and each reduction agree with the loop", function()
  in_system(200, "x:f32 y:f32", function(b)
    local near = b:within("sky", 3, { skip_self = true })
    local rows, distances = b:nearest("sky", 3, { skip_self = true })
    local offset = b.pos.x:at(near.row) - b.pos.x:at(near.probe)
    assert(tw.short_way(offset, SIDE):eq(near.dx):all() and near.dz == nil and #near.row > 512)
    assert(near:count():eq(0):any())
    local reduced = {
      near:count(), near:count(near.dx:gt(0)), near:sum(near.dy), near:mean(near.row, -1),
      near:min(near.distance2, math.huge), near:max(near.row), rows, distances,
    }
    for probe = 1, b.count do
      local wanted, walked, got = pairs_within(b, probe, 3), {}, {}
      for row, distance2, dx, dy in near:each(probe) do walked[#walked + 1] = { row, distance2, dx, dy } end
      equal(walked, wanted)
      local east, dy, row_sum, least, last, closest = 0, 0, 0, math.huge, 0, 0
      for _, each in ipairs(wanted) do
        east, dy, row_sum, last = east + (each[3] > 0 and 1 or 0), dy + each[4], row_sum + each[1], each[1]
        if each[2] < least then least, closest = each[2], each[1] end
      end
      for i, column in ipairs(reduced) do got[i] = column[probe] end
      equal(got, { #wanted, east, dy, #wanted > 0 and row_sum / #wanted or -1, least, last, closest, least })
    end
    equal({ reduced[3]:type(), reduced[4]:type(), reduced[6]:type() }, { "f32", "f64", "i64" })
  end)
end)

test("reductions of many probes are split over threads", function()
  in_system(50, "x:f32 y:f32", function(b)
    local places = tw.range(40000)
    local near = b:within("sky", 4, { x = places % SIDE, y = places // SIDE % SIDE })
    assert(near:sum(near.probe):eq(near:count() * places):all() and near:count():sum() == #near.row)
  end)
end)

test("probes may be anywhere, in 2D or 3D", function()
  in_system(20, "x:f32 y:f32 z:f32", function(b)
    local rows, distances = b:nearest("sky", math.huge, { x = b.pos.x[7], y = b.pos.y[7], z = b.pos.z[7] + 0.5 })
    equal({ rows:list(), distances:list() }, { { 7 }, { 0.25 } })
    local near = b:within("sky", 0.5, { x = b.pos.x, y = b.pos.y, z = b.pos.z + 0.5 })
    equal({ near.dz[1], near:each(2)() }, { -0.5, 2, 0.25, 0, 0, -0.5 })
    equal(#b:within("sky", 1, { x = tw.range(0), y = 0, z = 0 }):count(), 0)
  end)
  in_system(0, "x:f32 y:f32", function(b)
    local near = b:within("sky", 1)
    equal({ #near:mean(near.dx), #near.probe, #b:nearest("sky", 1) }, { 0, 0, 0 })
  end)
end)

test("mistakes are named", function()
  local kept, walk
  in_system(5, "x:f32 y:f32", function(b)
    kept = b:within("sky", SIDE)
    walk = kept:each(1)
    expect.error("sea is not in the system's `reads`", b.nearest, b, "sea", 1)
    expect.error("the radius", b.nearest, b, "sky")
    expect.error('did you mean "skip_self"', b.within, b, "sky", 1, { skipself = true })
    expect.error("x needs 2 rows, but was given 5", b.within, b, "sky", 1, { x = b.pos.x, y = tw.range(2) })
    expect.error("needs 25 rows, but was given 5", kept.sum, kept, b.pos.x)
    expect.error("the probe must be an integer from 1 to 5", kept.each, kept, 6)
    expect.error('neighbours have no "dw"', function() return kept.dw end)
  end)
  expect.error("call", function() return kept.dx end)
  expect.error("call", walk)
  expect.error("the radius is -1", in_system, 5, "x:f32 y:f32", function(b) b:within("sky", -1) end)
  expect.error("give its probes x and y", in_system, 5, "x:f32 y:f32", function(b) b:nearest("sky", 1, { x = 1 }) end)
end)

-- Columns by themselves: types, errors, reductions and moving values between rows.
local expect = require "expect"
local tw = require "tickwork"

local column, test, equal = tw.column, expect.test, expect.equal

test("a list becomes the narrowest kind that holds it", function()
  equal({ column { 1, 2 }:type(), column { 1, 2.5 }:type(), column { true }:type() }, { "i64", "f64", "bool" })
  equal(column({ 1, 2 }, "u8"):type(), "u8")
  equal(tw.range(3):list(), { 1, 2, 3 })
  equal(tostring(tw.range(3)), "column of 3 i64")
  expect.error("tw.column", column, { 300 }, "u8")
  expect.error("tw.column", column, { 1, "two" })
  expect.error("must be one from i8 to bool", column, { "a" }, "symbol")
  expect.error("takes a list", column, 5)
  expect.error("the count", tw.range, -1)
end)

test("types follow the documented rules", function()
  local single, double, byte = column({ 0.1 }, "f32"), column { 0.1 }, column({ 200 }, "u8")
  for wanted, columns in pairs {
    f32 = { single * 0.5, 2 - single, single + byte, tw.sin(single), tw.where(byte:gt(0), single, 1) },
    f64 = { single + double, byte / 2, byte ^ 2, byte * 0.5, tw.sqrt(byte) },
    i64 = { byte + byte, -byte, byte // 7, byte & 15, tw.floor(byte), tw.where(byte:gt(0), 1, 0) },
  } do
    for _, each in ipairs(columns) do equal(each:type(), wanted) end
  end
  equal((byte + byte)[1], 400)
  equal({ (byte & 15)[1], (byte | 1)[1], (byte ~ 255)[1], (~byte)[1] }, { 8, 201, 55, ~200 })
  assert(single:eq(0.1)[1] and not single:eq(double)[1])
  assert(column({ 2 ^ 24 }, "f32"):lt(column { (1 << 24) + 1 })[1])
end)

test("plain values give plain values", function()
  equal({ tw.min(2, 1), tw.max(2, 1.5), tw.abs(-3), tw.sqrt(9) }, { 1, 2, 3, 3 })
  equal({ math.type(tw.floor(2.5)), tw.floor(-2.5), tw.floor(1e300) }, { "integer", -3, 1e300 })
  equal({ tw.wrap(-1, 10), tw.wrap(-1e-20, 10.0), tw.wrap(12.5, 10), tw.short_way(9, 10) }, { 9, 0, 2.5, -1 })
  equal(tw.wrap(column({ -1, 10, 3 }, "f32"), 10):list(), { 9, 0, 3 })
  equal(tw.short_way(column { -9, 9, 3 }, 10):list(), { 1, -1, 3 })
end)

test("mistakes are named where they are made", function()
  local x, mask = column { 1, 0, 3 }, column { true, false, true }
  for text, mistake in pairs {
    ["columns of 3 and 2 rows"] = function() return x + tw.range(2) end,
    ["// divides an integer by zero, at row 2"] = function() return 6 // x end,
    ["% divides an integer by zero"] = function() return x % 0 end,
    ["an operand of + must be a number, not nil"] = function() return x + nil end,
    ["an operand of * must be a number, not a mask; see tw.where"] = function() return x * mask end,
    ["must be a mask, like the other"] = function() return mask & x end,
    ["a mask or an integer, not a column of f64"] = function() return ~(x / 2) end,
    ["use :lt"] = function() return x < 2 end,
    ["an operand of :lt must be a number, not string"] = function() return x:lt "2" end,
    ["the condition of tw.where"] = function() return tw.where(x, 1, 2) end,
    ["an operand of tw.where must be a number"] = function() return tw.where(mask, 1, "two") end,
    ["needs a column of a batch"] = function() return tw.where(mask, "one", "two") end,
    ["tw.min takes 2 values, not 3"] = function() return tw.min(x, 1, 2) end,
    ["the width of tw.wrap must be above 0"] = function() return tw.wrap(x, 0) end,
    ['did you mean "mean"'] = function() return x:meen() end,
    ["call it with a colon"] = function() return x.sum() end,
    ["must be a mask, not a column of i64"] = function() return x:count() end,
    ["a column never changes"] = function() x[1] = 2 end,
    ["see :at and :pick"] = function() return x[mask] end,
    ["the row 4, at place 2, for a column of 3 rows"] = function() return x:at { 1, 4 } end,
    ["the row -1"] = function() return x:at(x - 1) end,
    ["cannot hold 0.5, the value of row 1; round it with tw.floor"] = function() return x:at(x / 2) end,
    ["needs 3 rows, but was given 1"] = function() return x:pick(column { true }) end,
  } do
    expect.error(text, mistake)
  end
end)

test("a value fits a type exactly up to its limits", function()
  local to = column({}).to
  for _, bits in ipairs { 8, 16, 32 } do
    local half = 1 << bits - 1
    for type, limits in pairs { ["i" .. bits] = { -half, half - 1 }, ["u" .. bits] = { 0, 2 * half - 1 } } do
      for _, from in ipairs { "i64", "f64" } do
        equal(column(limits, from):to(type):list(), limits)
        expect.error("row 1", to, column(limits, from) - 1, type)
        expect.error("row 2", to, column(limits, from) + 1, type)
      end
    end
  end
  equal(column { -2.0 ^ 63 }:to("i64")[1], math.mininteger)
  for _, bad in ipairs { 2.0 ^ 63, 0 / 0, 1 / 0 } do expect.error("cannot hold", to, column { bad }, "i64") end
  equal(column { 1 / 0 }:to("f32")[1], 1 / 0)
  expect.error("is f32, which cannot hold 1e+300", to, column { 1e300 }, "f32")
  expect.error("must be a mask", to, column { 1 }, "bool")
end)

test("reductions cover every row at each size", function()
  for _, n in ipairs { 1, 2, 255, 256, 257, 16384, 16385, 70001 } do
    local x = tw.range(n)
    equal({ x:sum(), x:min(), x:max(), x:mean() }, { n * (n + 1) // 2, 1, n, (n + 1) / 2 })
    equal({ x:to("f32"):sum(), (-x / 1):min(), (-x / 1):max() }, { n * (n + 1) / 2, -n, -1 })
    equal({ (x % 2):eq(1):count(), x:eq(n):any(), x:gt(n):any() }, { (n + 1) // 2, true, false })
    equal({ x:le(n):all(), x:lt(n):all(), x:eq(1):mean() }, { true, false, 1 / n })
  end
  local none = tw.range(0)
  equal({ none:sum(), none:gt(0):count(), none:gt(0):any(), none:gt(0):all() }, { 0, 0, false, true })
  assert(none:min() == nil and none:max() == nil and none:mean() == nil and #(none + 1):list() == 0)
  local least = column { 1, 0 / 0, -1 }:min()
  assert(least ~= least)
end)

test("values move between rows", function()
  local x = column({ 10, 20, 30 }, "i16")
  equal({ x[0], x[4], x[3], #x }, { nil, nil, 30, 3 })
  equal(x:at { 3, 0, 1, 1 }:list(), { 30, 0, 10, 10 })
  equal(x:at(tw.range(3) - 1, -5):list(), { -5, 10, 20 })
  equal(tw.range(0):at { 0 }:list(), { 0 })
  equal(x:pick(x:ne(20)):list(), { 10, 30 })
  equal(column { 2, 0 / 0, -1, 0.0, -0.0, 2, -1 / 0 }:order():list(), { 7, 3, 4, 5, 1, 6, 2 })
  equal(column { 1 << 40, -3, 0 }:order():list(), { 2, 3, 1 })
  local randoms = tw.world {}:randoms(5000)
  local sorted = randoms:list()
  table.sort(sorted)
  equal(randoms:at(randoms:order()):list(), sorted)
end)

test("deep and shared expressions stay small", function()
  local deep, doubled, mask = tw.range(3), tw.range(3), tw.range(3):gt(1)
  for _ = 1, 20000 do deep = tw.where(mask, deep + 1, deep) end
  for _ = 1, 60 do doubled = doubled + doubled end
  equal(deep:list(), { 1, 20002, 20003 })
  equal(doubled:list(), { 1 << 60, 2 << 60, 3 << 60 })
end)

test("random columns for setting up depend on the seed, the draw and the row", function()
  local function randoms(seed, count, draw) return tw.world { seed = seed }:randoms(count, draw) end
  local x = randoms(1, 10000, 0)
  assert(x:min() >= 0 and x:max() < 1)
  expect.near(x:mean(), 0.5, 0.02)
  equal(randoms(1, 5, 0)[5], x[5])
  assert(x:ne(randoms(2, 10000, 0)):all() and x:ne(randoms(1, 10000, 1)):all())
end)

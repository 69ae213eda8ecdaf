local expect = require "expect"
local tw = require "tickwork"
local equal = expect.equal

local MOST, LEAST = math.maxinteger, math.mininteger

expect.test("a result that is no i64 cannot be used", function()
  local x, small = tw.column { 1, MOST, LEAST }, tw.column({ 1, 1 << 30 }, "i32")
  for row, column in pairs { [2] = x + 1, [3] = x - 1 } do expect.error("at row " .. row, column.list, column) end
  for _, column in ipairs { x * 2, -x, tw.abs(x), x // -1, x + 1 - 1, small * small * small } do
    expect.error("overflowed an i64", column.sum, column)
    expect.error("overflowed an i64", function() return column * 0.5 end)
  end
  equal({ (x + 0):list(), (x // 2)[3], (small * small * 7)[2] }, { { 1, MOST, LEAST }, LEAST // 2, 7 << 60 })
end)

expect.test("a bit operator or a u64 takes the low bits", function()
  local x = tw.column { 3, MOST }
  equal(((x * MOST + 5) | 0):list(), { 3 * MOST + 5, MOST * MOST + 5 })
  local w = tw.world()
  w:component("n", "signed:i64 bits:u64")
  w:table { name = "t", components = "n" }
  local e = w:spawn("t", { n = { signed = MOST, bits = MOST } })
  w:system { name = "count", writes = "n", run = function(b)
    b.n.bits = b.n.bits + 1
    expect.error("overflowed an i64", function() b.n.signed = b.n.signed + 1 end)
  end }
  w:step()
  equal({ e.n.signed, e.n.bits }, { MOST, LEAST })
end)

expect.test("a sum is exact or refused", function()
  equal(tw.column { MOST, MOST, LEAST, 1 }:sum(), MOST)
  for _, list in ipairs { { MOST, 1 }, { LEAST, -1 }, { MOST, MOST, 2 } } do
    expect.error("overflows an i64", function() return tw.column(list):sum() end)
  end
  local w = tw.world()
  w:component("pos", "x:f32 y:f32")
  w:component("big", "n:i64")
  w:table { name = "t", components = "pos big" }
  w:grid { name = "grid", table = "t" }
  w:spawn_many("t", 2, { big = { n = MOST } })
  w:system { name = "add", reads = "pos big grid", run = function(b)
    local near = b:within("grid", 1)
    near:sum(b.big.n:at(near.row))
  end }
  expect.error("overflows an i64", w.step, w)
end)

local expect = require "expect"
local tw = require "tickwork"

local function herd()
  local w = tw.world()
  w:component("life", "age:i32")
  w:table { name = "herd", components = "life" }
  w:spawn_many("herd", 4, { life = { age = { 1, 2, 2, 7 } } })
  w:system { name = "grow", writes = "life", run = function(b)
    b.life.age = b.life.age + 1
    if b.tick == 2 then b:stop() end
  end }
  return w
end

local function lines(w)
  local all = {}
  for i, row in ipairs(w:measures()) do all[i] = ("%d %s %s %g"):format(row.tick, row.measure, row.group, row.value) end
  return all
end

expect.test("each kind, at the start and when the world stops", function()
  local w = herd()
  expect.equal(w:measures(), {})
  w:measure { name = "n", count = "herd", where = "life.age < 6", by = "life.age", every = 9 }
  w:measure { name = "median", quantile = "life.age", q = 0.5, every = 9 }
  w:measure { name = "oldest", every = 9, run = function(b) return b:column("herd:life.age"):max() end }
  w:step(50)
  expect.equal({ w:tick(), w:stopped() }, { 3, true })
  expect.equal(lines(w), { "0 n 1 1", "0 n 2 2", "0 median  2", "0 oldest  7", "3 n 4 1", "3 n 5 2", "3 median  5",
    "3 oldest  10" })
  w:resume()
  w:step(2)
  expect.equal({ w:tick(), w:stopped() }, { 5, false })
end)

expect.test("a function's groups come in order, and nil is NaN", function()
  local w = herd()
  w:measure { name = "m", run = function() return { b = 1, a = 2, [10] = 3, [2] = 4, [true] = 5 } end }
  w:measure { name = "none", run = function() return nil end }
  w:step(0)
  expect.equal(lines(w), { "0 m 2 4", "0 m 10 3", "0 m a 2", "0 m b 1", "0 m true 5", "0 none  nan" })
end)

expect.test("mistakes are named", function()
  local w = herd()
  expect.error("quantile and q go together", w.measure, w, { name = "m", quantile = "life.age" })
  expect.error('did you mean "life.age"', w.measure, w, { name = "m", sum = "life.aeg" })
  expect.error("only a system or a measure", w.query, w, function(b) b:stop() end)
  for text, run in pairs {
    ["it gave nothing"] = function() end,
    ["it gave a string"] = function() return "1" end,
    ["a group is a string"] = function() return { [0.5] = 1 } end,
    ['two values for the group "1"'] = function() return { 1, ["1"] = 2 } end,
  } do
    w = herd()
    w:measure { name = "m", run = run }
    assert(expect.error(text, w.step, w):find('measure "m"', 1, true))
  end
end)

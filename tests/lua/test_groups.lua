local expect = require "expect"
local tw = require "tickwork"

local function listed(column)
  local values = {}
  for i = 1, #column do values[i] = column[i] end
  return values
end

-- Three reds with 1, 2 and 3 coins, and a blue with 4.
local function town(options)
  local w = tw.world(options)
  w:component("side", "of:enum(red,blue,green)")
  w:component("purse", "coins:i32 rich:bool")
  w:table { name = "people", components = "side purse" }
  local people = {}
  for i = 1, 4 do
    people[i] = w:spawn("people", { side = { of = i < 4 and "red" or "blue" }, purse = { coins = i, rich = i > 2 } })
  end
  return w, w:groups { name = "sides", table = "people", by = "side.of" }, people
end

expect.test("the host sees groups, and every change to their field", function()
  local w, sides, people = town()
  expect.equal(sides:list(), { "red", "blue" })
  expect.equal({ sides:count "red", sides:count("red", "purse.rich"), sides:sum("red", "purse.coins") }, { 3, 1, 6 })
  expect.equal({ sides:min("green", "purse.coins", -1), sides:max("green", "purse.coins") }, { -1 })
  expect.equal(sides:pick("blue", people[4]), nil)
  sides:move(people[1], "blue")
  people[2].side.of = "green"
  expect.equal(people[1].side.of, "blue")
  expect.equal(sides:members "blue", { people[1], people[4] })
  expect.equal(sides:pick("blue", people[4]), people[1])
  people[1]:destroy()
  expect.equal(w:groups("sides"):list(), { "blue", "green", "red" })
  expect.error("pink", sides.count, sides, "pink")
  expect.error("is gone", sides.move, sides, people[1], "red")
end)

expect.test("a system asks for a whole batch, and sees its moves at once", function()
  for _, checked in ipairs { false, true } do
    local w, sides, people = town { checked = checked }
    w:system { name = "turn", tables = "people", reads = "side purse", writes = "sides", run = function(b)
      local before = b.side.of
      expect.equal(listed(sides:sum(before, b.purse.coins * 2)), { 12, 12, 12, 8 })
      expect.equal(listed(sides:max(before, "purse.coins")), { 3, 3, 3, 4 })
      sides:move(people[3], "blue")
      expect.equal({ before[3], b.side.of[3], people[3].side.of }, { "red", "blue", "blue" })
      expect.equal(listed(sides:count(b.side.of)), { 2, 2, 2, 2 })
      expect.equal(listed(sides:pick(b.side.of, b:entities())), { people[2], people[1], people[4], people[3] })
      expect.equal(#sides:pick(b.side.of), 4)
      local seen = {}
      for _ = 1, 40 do seen[sides:pick "red"] = true end
      expect.equal(seen, { [people[1]] = true, [people[2]] = true })
    end }
    w:step()
    expect.equal(people[3].side.of, "blue")
  end
end)

expect.test("a system reaches only what it declares", function()
  local w, sides, people = town()
  w:system { name = "peek", tables = "people", reads = "sides", run = function()
    expect.error('list "people:purse.coins"', sides.sum, sides, "red", "purse.coins")
    sides:move(people[1], "blue")
  end }
  expect.error("sides", w.step, w)
end)

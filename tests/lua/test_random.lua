local expect = require "expect"
local tw = require "tickwork"

local function people(seed, count, run, extra)
  local w = tw.world { seed = seed }
  if extra then w:resource("unused", "n:i32") end
  w:component("luck", "value:f64")
  w:table { name = "people", components = "luck" }
  w:spawn_many("people", count)
  w:system { name = "draw", writes = "luck", run = run or function(b) b.luck.value = b:randoms() end }
  return w
end

local function luck(w)
  local values = {}
  w:each("luck:in", function(value) values[#values + 1] = value end)
  return values
end

local function expect_distinct(lists)
  local seen = {}
  for _, list in ipairs(lists) do
    for _, value in ipairs(list) do
      assert(not seen[value], "a number came twice")
      seen[value] = true
    end
  end
end

expect.test("each call without a draw is new, in every form", function()
  local lists = {}
  local w = people(1, 50, function(b)
    for _ = 1, 2 do
      local singles = {}
      for e in b:select "" do singles[#singles + 1] = b:random(e) end
      table.move({ singles, b:randoms():list(), b:randoms(nil, b:entities()):list() }, 1, 3, #lists + 1, lists)
    end
    lists[#lists + 1] = b:randoms(0):list()
    expect.equal(b:randoms(0, b:entities()):list(), lists[#lists])
  end)
  for _ = 1, 2 do
    table.move({ w:randoms(50):list(), w:randoms(50):list(), { w:random(1), w:random(1) } }, 1, 3, #lists + 1, lists)
    w:step()
  end
  expect.equal(#lists, 20)
  expect_distinct(lists)
end)

expect.test("two shuffles between ticks differ", function()
  local w, orders = people(1, 30), {}
  for i = 1, 2 do
    orders[i] = ""
    for e in w:select("", { shuffled = true }) do orders[i] = orders[i] .. " " .. e:row() end
  end
  assert(orders[1] ~= orders[2])
end)

expect.test("what one entity draws does not depend on what others do", function()
  local function last_luck(greedy)
    local w = people(1, 3, function(b)
      for e in b:select "luck:update" do e.luck.value = (greedy or e:row() == 3) and b:random(e) or 0 end
    end)
    w:step()
    return luck(w)[3]
  end
  expect.equal(last_luck(true), last_luck(false))
end)

expect.test("another definition changes no draw", function()
  local function run(b)
    local place = 0
    b.luck.value = b:randoms() + b:randoms(1, b:entities())
    for e in b:select("luck:update", { shuffled = true }) do
      place = place + 1
      e.luck.value = e.luck.value + b:random(e) + place
    end
  end
  local plain, extended = people(1, 20, run), people(1, 20, run, true)
  plain:step()
  extended:step()
  expect.equal(luck(extended), luck(plain))
end)

expect.test("draws between ticks go on after going back as they did at first", function()
  local w, path = people(1, 1), os.tmpname()
  w:randoms(1)
  w:keep_ticks(2)
  local snapshot = w:snapshot()
  w:save(path)
  local second = w:randoms(1)[1]
  for _, go_back in ipairs { function() w:rollback(0) end, function() w:restore(snapshot) end,
    function() w:load(path) end } do
    w:step()
    go_back()
    expect.equal(w:randoms(1)[1], second)
  end
  os.remove(path)
end)

expect.test("runs from one state differ by their seeds", function()
  local w, path = people(1, 5), os.tmpname()
  local snapshot = w:snapshot()
  w:save(path)
  local function after(go_back)
    go_back()
    w:step()
    return luck(w)
  end
  local seventh = after(function() w:reseed(7) end)
  expect.equal(after(function() w:restore(snapshot, { seed = 7 }) end), seventh)
  expect.equal(after(function() w:load { path = path, seed = 7 } end), seventh)
  expect_distinct { seventh, after(function() w:restore(snapshot) end),
    after(function() w:restore(snapshot, { seed = 0 }) end) }
  expect.error("the seed must be an integer", w.reseed, w)
  expect.error('did you mean "seed"', w.restore, w, snapshot, { sed = 1 })
  os.remove(path)
end)

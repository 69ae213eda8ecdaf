-- tests/python/test_distributions.py compares the bits with Python's and C's.
local expect = require "expect"
local tw = require "tickwork"

local function people(count, run, random_key)
  local w = tw.world { seed = 5 }
  w:component("kin", "family:i32 key:u64")
  w:component("luck", "value:f64")
  w:table { name = "people", components = "kin luck", random_key = random_key }
  w:spawn_many("people", count, { kin = { family = tw.range(count) } })
  w:system { name = "live", reads = "kin", writes = "luck", spawns = "people", destroys = "people", run = run }
  return w
end

expect.test("a column agrees with the loop over its entities", function()
  local checked = 0
  people(20, function(b)
    local counts = b:random_poisson(b.kin.family * 3, nil, 1):list()
    local choices = b:random_choice({ 4, b.kin.family, 0 }, nil, 2):list()
    for i, e in ipairs(b:entities():list()) do
      expect.equal(b:random_poisson(i * 3, e, 1), counts[i])
      expect.equal(b:random_choice({ 4, i, 0 }, e, 2), choices[i])
      assert(math.type(counts[i]) == "integer" and b:random_normal(0, 1, e) ~= b:random_normal(0, 1, e))
      checked = checked + 1
    end
  end):step()
  expect.equal(checked, 20)
end)

expect.test("lists and columns are shuffled and sampled alike", function()
  local w, list = tw.world {}, { 10, 20, 30, 40, 50, 60 }
  local shuffled = w:random_shuffle(list, 1, 1)
  expect.equal(w:random_shuffle(tw.column(list), 1, 1):list(), shuffled)
  expect.equal((w:random_sample(6, 3, 1, 1) * 10):list(), w:random_sample(list, 3, 1, 1))
  assert(table.concat(shuffled) ~= table.concat(list))
  table.sort(shuffled)
  expect.equal(shuffled, list)
  expect.equal(w:random_shuffle {}, {})
end)

expect.test("impossible parameters are refused by name", function()
  local w = tw.world {}
  expect.error("random_gamma: shape is -1", w.random_gamma, w, -1, 1)
  expect.error("sd is -2", w.random_normal, w, 0, { 1, -2 }, 2)
  expect.error("sd must be a number", w.random_normal, w, 0)
  expect.error("mean needs 3 rows", w.random_poisson, w, tw.range(2), 3)
  expect.error("one result", w.random_poisson, w, tw.range(2))
  expect.error("add up to 0", w.random_choice, w, {})
  expect.error("the weights", w.random_choice, w, 3)
  expect.error("the count of the sample", w.random_sample, w, 3, 4)
  expect.error("no holes", w.random_shuffle, w, { a = 1 })
end)

expect.test("a count given to randoms cannot repeat numbers", function()
  local w = people(50, function(b) b.luck.value = b:randoms(b.count) - b:randoms(b.count) end)
  expect.error("b:randoms(50) came twice", w.step, w)
end)

local function by_columns(b, spared)
  b.luck.value = b.luck.value + b:random_normal(0, 1)
  b:spawn_where("people", b:randoms():lt(0.25), { kin = { family = b.kin.family, key = b:child_keys() } })
  b:destroy_where(b:randoms():lt(0.15) | b.kin.family:eq(spared and 0 or 1))
end

local function by_rows(b, spared)
  for e in b:select "kin:in luck:update" do
    e.luck.value = e.luck.value + b:random_normal(0, 1, e)
    if b:random(e) < 0.25 then b:spawn("people", { kin = { family = e.kin.family, key = b:child_keys(e) } }) end
    if b:random(e) < 0.15 or (e.kin.family == 1 and not spared) then b:destroy(e) end
  end
end

expect.test("an averted death leaves other families alone", function()
  local function others(live, spared, random_key)
    local w, values = people(40, function(b) live(b, spared) end, random_key), {}
    w:step(15)
    for e in w:select "kin:in luck:in" do
      if e.kin.family > 1 then values[#values + 1] = e.luck.value end
    end
    table.sort(values)
    return table.concat(values, " ")
  end
  for _, live in ipairs { by_columns, by_rows } do
    expect.equal(others(live, true, "kin.key"), others(live, false, "kin.key"))
    assert(others(live, true) ~= others(live, false))
  end
end)

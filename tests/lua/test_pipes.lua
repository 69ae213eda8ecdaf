local expect = require "expect"
local tw = require "tickwork"

-- A well, a pump and three pipes.
local function works(options)
  local w = tw.world(options)
  w:component("level", "amount:i32 before:i32")
  w:table { name = "boxes", components = "level" }
  local pipes, line = w:pipes { name = "pipes", table = "boxes" }, {}
  for i = 1, 4 do
    line[i] = w:spawn "boxes"
    pipes:add(line[i])
    if i > 1 then assert(pipes:link(line[i - 1], line[i], { rate = i == 2 and 3 * pipes.unit or nil })) end
  end
  w:system { name = "flow", tables = "boxes", writes = "pipes level", run = function(b)
    pipes:put(line[1], 5 * pipes.unit, "water")
    pipes:update()
    local before = b.level.amount
    pipes:read_levels "level.amount"
    b.level.before = before
  end }
  return w, pipes, line
end

expect.test("a system runs the pipes and reads the levels back", function()
  local w, pipes, line = works()
  w:step(10)
  expect.equal(pipes:held "water", 50 * pipes.unit)
  expect.equal(pipes:held "oil", 0)
  expect.equal({ line[1].level.before, line[1].level.amount }, { 18 * pipes.unit, 20 * pipes.unit })
  expect.equal(pipes:box(line[4]),
    { amount = line[4].level.amount, capacity = 1000000, height = 1000000, base = 0, fluid = "water" })
  expect.equal(pipes:links(line[1]),
    { { source = line[1], target = line[2], flow = 30000, rate = 30000, one_way = true, off = false } })
  pipes:switch(line[1], line[2], false)
  w:step()
  expect.equal(w:pipes "pipes":flow(line[1], line[2]), 0)
  expect.equal(pipes:take(line[1], 1000 * pipes.unit), 25 * pipes.unit)
  pipes:unlink(line[2], line[1])
  expect.equal(pipes:links(line[1]), {})
end)

expect.test("a death spills, and a system can rebuild", function()
  local w, pipes, line = works { checked = true }
  w:step(10)
  local lost
  local function mend(b)
    local new = b:spawn "boxes"
    pipes:add(new, { capacity = 7 })
    assert(pipes:link(line[2], new) and pipes:link(new, line[4]))
    lost = pipes:box(line[3]).amount
    line[3]:destroy()
  end
  w:system { name = "mend", writes = "pipes", takes_over = "flow", spawns = "boxes", destroys = "boxes", run = mend }
  w:step()
  local spills, total = pipes:spills()
  expect.equal(spills, { { box = line[3], fluid = "water", amount = lost } })
  expect.equal(pipes:held() + total, 55 * pipes.unit)
  expect.equal(pipes:box(line[3]), nil)
  pipes:remove(line[4])
  expect.equal(#pipes:spills(), 2)
end)

expect.test("mixing is a result, and other mistakes are errors", function()
  local w, pipes, line = works()
  w:step()
  local drum = w:spawn "boxes"
  expect.error("capacity", pipes.add, pipes, drum, { capacty = 1 })
  expect.error("has no box", pipes.put, pipes, drum, 1)
  pipes:add(drum, { fluid = "oil", amount = 5 })
  local linked, why = pipes:link(line[4], drum)
  assert(linked == false and why:find "would mix water with oil")
  expect.error("is for oil", pipes.put, pipes, drum, 1, "water")
  expect.error("the amount", pipes.take, pipes, drum, 0.5)
  expect.error("for a system", pipes.read_levels, pipes, "level.amount")
  expect.error("tubes", w.pipes, w, "tubes")
  expect.error("nowhere", w.pipes, w, { name = "more", table = "nowhere" })
  w:system { name = "rude", reads = "pipes", run = function() pipes:take(drum, pipes:held "oil") end }
  expect.error("rude", w.step, w)
  expect.equal(pipes:held "oil", 5)
  w:close()
  expect.error("closed", pipes.held, pipes)
end)

expect.test("a restore gives the same future", function()
  local w, pipes, line = works()
  w:step(3)
  local snapshot, hashes = w:snapshot(), {}
  for i = 1, 2 do
    w:restore(snapshot)
    pipes:remove(line[4])
    w:step(5)
    hashes[i] = w:hash()
  end
  expect.equal(hashes[1], hashes[2])
  w:restore(snapshot)
  expect.equal(#pipes:links(line[4]), 1)
end)

expect.test("a system that runs on two tables does not update twice unnoticed", function()
  local w = works()
  w:table { name = "more", components = "level" }
  local other = w:pipes { name = "other", table = "more" }
  w:system { name = "twice", reads = "level", writes = "other", run = function() other:update() end }
  local ok, message = pcall(w.step, w)
  assert(not ok and message:find("already updated", 1, true), message)
end)

local expect = require "expect"
local tw = require "tickwork"

expect.test("a system that runs now and then gets every living entity, in order", function()
  local w = tw.world()
  w:table { name = "people" }
  local alarms, people, woken = w:timers { name = "alarms", table = "people" }, {}, {}
  for i = 1, 5 do people[i] = w:spawn "people" end
  w:system { name = "wake", writes = "alarms", destroys = "people", every = 5, run = function(b)
    for e in alarms:due() do
      woken[#woken + 1] = { b.tick, e }
      if e == people[2] then people[3]:destroy() end
    end
  end }
  alarms:set(people, { 4, 2, 3, 2, 6 })
  alarms:cancel(people[4])
  expect.equal({ alarms:count(), alarms:when(people[5]), alarms:when(people[4]) }, { 4, 6 })
  w:step(11)
  expect.equal(woken, { { 5, people[2] }, { 5, people[1] }, { 10, people[5] } })
  expect.error("tick 10 has already begun", alarms.set, alarms, people[1], 10)
  expect.error("only a system", function() for _ in alarms:due() do woken = nil end end)
end)

expect.test("a system that emits sets timers for a column", function()
  local w = tw.world()
  w:component("nap", "length:i32")
  w:table { name = "people", components = "nap" }
  local alarms, e = w:timers { name = "alarms", table = "people" }, w:spawn("people", { nap = { length = 7 } })
  w:system { name = "doze", reads = "nap", emits = "alarms", run = function(b)
    alarms:set(b:entities(), b.nap.length + b.tick)
  end }
  w:step(3)
  expect.equal(w:timers("alarms"):when { e }[1], 9)
  w:system { name = "sly", run = function() alarms:cancel(e) end }
  expect.error("`writes` or `emits`", w.step, w)
end)

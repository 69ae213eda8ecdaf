local expect = require "expect"
local tw = require "tickwork"

local function new_world()
  local w = tw.world()
  local tape = w:resource("tape", "digits:i64")
  local function writer(name, digit, more)
    more = more or {}
    more.name, more.writes = name, more.writes or "tape"
    function more.run() tape.digits = tape.digits * 10 + digit end
    w:system(more)
  end
  local function tick()
    tape.digits = 0
    w:step()
    return tape.digits
  end
  return w, writer, tick
end

expect.test("systems are replaced, disabled and removed, and mods take over", function()
  local w, writer, tick = new_world()
  w:phase { name = "late" }
  w:phase { name = "early", before = "late" }
  writer("base", 1, { in_phase = "early" })
  writer("frost", 2, { takes_over = "base", in_phase = "late" })
  writer("poison", 3, { takes_over = "base", in_phase = "early" })
  expect.equal(tick(), 132)
  expect.error("replace", writer, "base", 4)
  writer("base", 4, { replace = true, in_phase = "early" })
  w:disable_system("poison")
  expect.equal(tick(), 42)
  w:enable_system("poison")
  w:remove_system("frost")
  expect.equal(tick(), 43)
  expect.error('did you mean "poison"', w.remove_system, w, "poisn")
  expect.error("give in_phase", writer, "other", 1, { phase = "late" })
  expect.equal(tick(), 43)
end)

expect.test("a fault leaves the old body, and the world steps, saves and restores", function()
  local w, writer, tick = new_world()
  writer("base", 1)
  expect.equal(tick(), 1)
  local snapshot, path = w:snapshot(), os.tmpname()
  writer("base", 2, { replace = true })
  writer("base", 3, { replace = true, writes = "tap" })
  writer("rival", 4)
  expect.error('(withdrawn: the new "base", "rival")', w.step, w)
  expect.error("every", writer, "base", 5, { replace = true, phase = 3 })
  expect.error("must be a function", w.system, w, { name = "base", replace = true })
  expect.error("i33", w.component, w, "bag", "things:lua size:i33")
  expect.equal(tick(), 1)
  w:save(path)
  w:restore(snapshot)
  w:record { path = path }
  expect.error('"base" cannot be replaced: the world is recording', writer, "base", 6, { replace = true })
  expect.error('"base" cannot be disabled', w.disable_system, w, "base")
  expect.error('"base" cannot be removed', w.remove_system, w, "base")
  expect.error("recording", w.component, w, "bag", "things:lua")
  expect.equal(tick(), 1)
  w:stop_recording()
  w:replay { path = path }
  w:component("bag", "things:lua")
  os.remove(path)
end)

expect.test("only the variables of systems that are left are watched", function()
  local w = new_world()
  local gone, kept = 0, 0
  w:system { name = "count", writes = "tape", run = function() gone = gone + 1 end }
  local snapshot = w:snapshot()
  w:step()
  w:system { name = "count", writes = "tape", replace = true, run = function() kept = kept + 1 end }
  w:restore(snapshot)
  w:step()
  w:system { name = "count", writes = "tape", replace = true, run = function() kept = kept + 2 end }
  w:restore(snapshot)
  expect.error('variable "kept"', w.step, w)
end)

expect.test("replacing a system takes no more memory", function()
  local w = new_world()
  local function used_after(rounds)
    for i = 1, rounds do
      local big = { ("x"):rep(1000) .. i }
      w:system { name = "count", writes = "tape", replace = true, run = function() return big end }
      if i % 3 > 0 then w:step() end
    end
    collectgarbage()
    collectgarbage()
    return collectgarbage("count")
  end
  local kilobytes = used_after(60)
  expect.near(used_after(600), kilobytes, 8)
end)

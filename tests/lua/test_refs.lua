local expect = require "expect"
local tw = require "tickwork"
local equal = expect.equal

local function new_world()
  local w = tw.world()
  w:component("pos", "x:i32 y:i32")
  w:component("shield", "hp:i32=3 marks:u8[2] log:i32[] note:lua")
  w:component "hungry"
  w:table { name = "units", components = "pos", optional = "shield hungry" }
  return w, w:spawn "units", w:spawn "units"
end

expect.test("a ref reads, writes, attaches and detaches", function()
  local w, a = new_world()
  local x, hp, shield, hungry = w:ref "pos.x", w:ref "shield.hp", w:ref "shield", w:ref "hungry"
  x:set(a, 4)
  w:ref "pos":set(a, { y = 5 })
  equal({ x:get(a), a.pos.y, hp:has(a), hungry:get(a) }, { 4, 5, false, false })
  expect.error("has no shield", hp.get, hp, a)
  expect.error("has no shield", shield.set, shield, a, { hp = 1 })
  hp:attach(a, 7)
  hungry:attach(a)
  shield:get(a).note = "kept"
  w:ref "shield.marks":get(a)[2] = 9
  w:ref "shield.log":get(a):push(6)
  equal({ a.shield.hp, a.shield.note, a.shield.marks[2], a.shield.log[1], a.hungry }, { 7, "kept", 9, 6, true })
  hp:detach(a)
  shield:attach(a)
  equal({ a.shield.hp, a.shield.note }, { 3 })
  expect.error("not an optional component", x.detach, x, a)
  expect.error("did you mean", w.ref, w, "pos.xx")
  a:destroy()
  equal(x:has(a), false)
  expect.error("is dead", x.get, x, a)
end)

expect.test("the forms for many change all or none", function()
  local w, a, b = new_world()
  local x, hp, log, both = w:ref "pos.x", w:ref "shield.hp", w:ref "shield.log", { a, b }
  x:set_many(both, tw.range(2))
  expect.error("must be an integer", x.set_many, x, both, { 8, "nine" })
  expect.error("one for each entity", x.set_many, x, both, { 8 })
  hp:attach_many { a }
  expect.error("has no shield", hp.set_many, hp, both, { 8, 9 })
  equal({ x:get_many(both), hp:has_many(both), a.shield.hp }, { { 1, 2 }, { true, false }, 3 })
  log:attach_many(both, { { 1 }, { 2 } })
  log:set_many(both, log:get_many { b, a })
  equal({ a.shield.log[1], b.shield.log[1] }, { 2, 1 })
  b:destroy()
  expect.error("is dead", hp.detach_many, hp, both)
  equal(hp:has(a), true)
  hp:detach_many { a }
  equal(hp:has(a), false)
end)

expect.test("in a system a ref goes as far as the declarations", function()
  local w, a, c = new_world()
  local y, kept = w:ref "pos.y", nil
  w:system { name = "push", writes = "pos hungry", run = function(b)
    kept = b:ref "pos.x"
    kept:set_many(b:entities(), b:index() * 10)
    y:set(a, kept:get(c) + b.pos.x:sum())
    b:ref "hungry":attach(c)
    if b.tick > 0 then b:ref "shield":attach(c) end
  end }
  w:step()
  equal({ a.pos.x, a.pos.y, a.hungry, c.hungry }, { 10, 50, false, true })
  expect.error("kept past the call", kept.get, kept, a)
  expect.error("shield", w.step, w)
end)

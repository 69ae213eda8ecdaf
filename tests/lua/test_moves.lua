local expect = require "expect"
local tw = require "tickwork"
local equal = expect.equal

local function new_world()
  local w = tw.world()
  w:component("pos", "x:i32")
  w:component("mind", "state:lua")
  w:component("gear", "items:lua")
  w:component("rot", "days:i32=5 note:lua")
  w:table { name = "units", components = "pos mind gear" }
  w:table { name = "corpses", components = "pos gear rot" }
  return w, w:spawn("units", { pos = { x = 7 }, mind = { state = { "plan" } }, gear = { items = { "axe" } } })
end

expect.test("an entity keeps its object and the components that both tables have", function()
  local w, e = new_world()
  w:observer { name = "fallen", table = "corpses", event = "moved_in", copy = "pos" }
  w:observer { name = "gone", table = "units", event = "moved_out" }
  local pos, items = e.pos, e.gear.items
  w:move(e, "corpses")
  equal({ e:table(), pos.x, e.rot.days, e.mind, w:rows "fallen", w:rows "gone" }, { "corpses", 7, 5, nil, 1, 1 })
  assert(e.gear.items == items)
  for row in w:select "rot:in" do assert(row:entity() == e and row.rot.days == 5) end
  w:move_many({ e }, "units")
  equal({ e:table(), e.mind.state, e.gear.items }, { "units", nil, { "axe" } })
  expect.error("did you mean", w.move, w, e, "corpse")
end)

expect.test("a lost value, and one of a moved entity that dies, is no longer state", function()
  local w, e = new_world()
  e.mind.state = print
  w:move(e, "corpses")
  w:hash()
  e.gear.items = print
  expect.error("is a function", w.hash, w)
  e:destroy()
  w:hash()
end)

expect.test("a select of one table skips what has left it", function()
  local w, e = new_world()
  local other, seen = w:spawn "units", 0
  for row in w:select("pos:in", { table = "units" }) do
    w:move_many({ e, other }, "corpses")
    seen = seen + row.pos.x + 1
  end
  equal(seen, 8)
end)

expect.test("a moved entity's values come through a save", function()
  local w, e = new_world()
  w:move(e, "corpses")
  e.rot.note = { "here", e }
  local path, loaded = os.tmpname(), new_world()
  w:save(path)
  loaded:load(path)
  os.remove(path)
  equal(loaded:hash(), w:hash())
  for row in loaded:select "rot:in gear:in" do e = row:entity() end
  equal({ e.rot.note, e.gear.items }, { { "here", e }, { "axe" } })
end)

expect.test("a replay repeats the host's moves and clones, and can be rolled back", function()
  local path, w, e = os.tmpname(), new_world()
  local hashes = {}
  w:record { path = path }
  for tick = 1, 4 do
    w:move(w:clone(e), "corpses")
    e.gear.items[tick] = tick
    w:step()
    hashes[tick] = w:hash()
  end
  w:stop_recording()
  local again = new_world()
  again:keep_ticks(4)
  again:replay { path = path }
  os.remove(path)
  equal(again:hash(), hashes[4])
  again:rollback(2)
  equal({ again:hash(), again:rows "corpses" }, { hashes[2], 2 })
end)

expect.test("a clone has deep copies, which share as the originals do", function()
  local w, e = new_world()
  local state = e.mind.state
  state.self, state.items, state.owner = state, e.gear.items, e
  local twin = w:clone(e)
  local copy = twin.mind.state
  assert(twin ~= e and twin.pos.x == 7 and copy ~= state and copy[1] == "plan" and copy.owner == e)
  assert(copy.self == copy and copy.items == twin.gear.items and copy.items ~= state.items)
end)

expect.test("a system moves at the commit, and clones what is there at the call", function()
  local w, e = new_world()
  local twin
  w:system { name = "die", tables = "units", writes = "mind", moves = "units corpses", clones = "units",
    run = function(b)
      if b.tick > 0 then return b:move_many(b:entities(), "corpses") end
      twin = b:clone(e)
      e.mind.state[1] = "later"
      b:move(e, "corpses")
      equal(e:table(), "units")
    end }
  local seen = {}
  w:system { name = "rot", writes = "rot", looks_up = "corpses:pos", run = function(b)
    if b.count == 0 then return end
    e.rot.days = e.rot.days - 1
    seen = { e.pos.x, b:gather("corpses:pos.x", b:entities())[1] }
  end }
  w:step()
  equal({ e:table(), twin:table(), twin.mind.state }, { "corpses", "units", { "plan" } })
  w:step()
  equal({ twin:table(), e.rot.days, seen }, { "corpses", 4, { 7, 7 } })
end)

expect.test("a move that was not declared fails the tick", function()
  local w, e = new_world()
  w:system { name = "die", moves = "units", run = function(b) b:move(e, "corpses") end }
  expect.error("corpses", w.step, w)
end)

expect.test("a subtree is cloned with its links and values", function()
  local w, e = new_world()
  w:tree { name = "squad", table = "units" }
  local child = w:spawn("units", { gear = { items = { "bow" } } })
  w:set_parent("squad", child, e)
  local tops = { w:clone(e, { subtree = "squad" }) }
  w:system { name = "copy", tables = "units", writes = "squad", clones = "units", run = function(b)
    tops[2] = b:clone(e, { subtree = "squad" })
  end }
  w:step()
  equal(w:rows "units", 6)
  for i = 1, 2 do
    local copy = w:children_of("squad", tops[i])[1]
    assert(copy ~= child and copy.gear.items ~= child.gear.items and copy.gear.items[1] == "bow")
  end
end)

local expect = require "expect"
local tw = require "tickwork"

-- Each tick, every mind counts in a Lua table, and the world gains one.
local function minds()
  local w = tw.world { seed = 3 }
  w:component("brain", "age:i32 state:lua")
  w:component("note", "text:lua")
  w:resource("shared", "value:lua")
  w:table { name = "minds", components = "brain", optional = "note" }
  w:system { name = "think", writes = "brain", spawns = "minds", destroys = "minds", run = function(b)
    for e in b:select "brain:update" do
      e.brain.age = e.brain.age + 1
      local state = e.brain.state
      if type(state) == "table" and state.sum then state.sum = state.sum + b:random(e) end
      if e.brain.age == 4 then e:destroy() end
    end
    b:spawn("minds", { brain = { state = { sum = 0 } } })
  end }
  return w
end

local function holding(value)
  local w = minds()
  return w, w:spawn("minds", { brain = { state = value } })
end

expect.test("a lua field holds any value, and lets go at death or detachment", function()
  local w, held = minds(), setmetatable({}, { __mode = "k" })
  local function tracked()
    local value = function() return held end
    held[value] = true
    return value
  end
  local function count()
    collectgarbage()
    local total = 0
    for _ in pairs(held) do total = total + 1 end
    return total
  end
  local a = w:spawn("minds", { brain = { state = tracked() }, note = { text = tracked() } })
  w:spawn_many("minds", 2, { ["brain.state"] = { tracked(), tracked() } })
  expect.equal({ count(), a.brain.state() == held }, { 4, true })
  a.note = nil
  expect.equal(count(), 3)
  a.note = true
  expect.equal(a.note.text, nil)
  a:destroy()
  expect.equal({ count(), w:spawn("minds").brain.state }, { 2 })
  w:step(4)
  expect.equal(count(), 0)
  expect.error("only a recycle table", w.table, w, { name = "log", components = "brain", policy = "append" })
  expect.error("no length", w.component, w, "bad", "x:lua[2]")
end)

expect.test("a system that detaches a component lets go of its value", function()
  local w = minds()
  local e = w:spawn("minds", { note = { text = print } })
  w:system { name = "forget", tables = "minds", adds = "has(note)", run = function(b) b:detach("note", e) end }
  w:step()
  expect.equal({ e.note, math.type(w:hash()) }, { nil, "integer" })
end)

expect.test("a snapshot keeps plain data with its sharing, cycles and entities", function()
  local ring = { name = "a\0b", [true] = false, [1.5] = -0.0, 1, 2.0 }
  local w, e = holding(ring)
  local other = w:spawn("minds", { brain = { state = { ring, ring } } })
  ring.next, ring.friend, w:resource("shared").value = ring, other, ring
  local hash, snapshot = w:hash(), w:snapshot()
  ring.name = "changed"
  assert(w:hash() ~= hash)
  e.brain.state = print -- which must not bar the way back
  w:restore(snapshot)
  expect.equal(w:hash(), hash)
  local back = e.brain.state
  expect.equal(w:hash(), hash)
  expect.equal({ back.name, back[true], 1 / back[1.5], math.type(back[1]), math.type(back[2]) },
    { "a\0b", false, -math.huge, "integer", "float" })
  assert(back.next == back and back.friend == other and other.brain.state[2] == back)
  assert(w:resource("shared").value == back)
end)

expect.test("the hash depends on the data, and not on how a table was built", function()
  local forwards, backwards = {}, {}
  for i = 1, 200 do forwards["k" .. i], forwards[i] = i, i end
  for i = 200, 1, -1 do backwards["k" .. i], backwards[i] = i, i end
  expect.equal(holding(forwards):hash(), holding(backwards):hash())
  local w, e = holding "once"
  e.brain.state = nil
  expect.equal(w:hash(), holding(nil):hash())
  assert(holding(1):hash() ~= holding(1.0):hash())
end)

expect.test("what cannot be saved is named", function()
  local function nested(depth) return depth == 0 and 1 or { nested(depth - 1) } end
  local path = os.tmpname()
  for text, value in pairs {
    ["brain.state.plan[2] of minds:0:1 is a function"] = { plan = { 1, print } },
    ["brain.state of minds:0:1 is a thread"] = coroutine.create(print),
    ["state.a of minds:0:1 is a table with a metatable"] = { a = setmetatable({}, {}) },
    ["has a key that is a table"] = { [{}] = 1 },
    ["is an entity of another world"] = select(2, holding()),
    ["is more than 100 tables deep"] = nested(101),
  } do
    local w, e = holding(value)
    expect.error(text, w.snapshot, w)
    expect.error(text, w.hash, w)
    expect.error(text, w.save, w, path)
    expect.error(text, w.record, w, { path = path })
    expect.error(text, w.keep_ticks, w, 2)
    e.brain.state = nested(100)
    w:restore(w:snapshot())
    expect.equal(e.brain.state, nested(100))
  end
  os.remove(path)
end)

expect.test("after a rollback, an entity from the abandoned future stays dead", function()
  local w, elder = holding { sum = 0 }
  local young
  w:inspector { name = "look", tables = "minds", run = function(b)
    for e in b:select "" do young = e:entity() end
  end }
  w:keep_ticks(8)
  w:step(5)
  local hash, lost = w:hash(), young
  expect.equal({ elder:alive(), lost:alive(), w:oldest_tick() }, { false, true, 0 })
  w:rollback(1)
  expect.equal({ elder:alive(), elder.brain.age, lost:alive() }, { true, 1, false })
  w:step(4)
  expect.equal({ w:hash(), young:alive(), lost:alive() }, { hash, true, false })
  expect.error("gone back to before", function() return lost.brain end)
end)

expect.test("a restore revives a failed world, without what the failed tick spawned", function()
  local w, born = minds(), {}
  local snapshot = w:snapshot()
  w:system { name = "fail", unsaved = "born", spawns = "minds", run = function(b)
    born[#born + 1] = b:spawn "minds"
    assert(#born > 1, "the first time")
  end }
  expect.error("the first time", w.step, w)
  w:restore(snapshot)
  w:step()
  expect.equal({ born[1]:alive(), born[2]:alive() }, { false, true })
end)

expect.test("a save resumes and a recording replays, with what a script wrote between ticks", function()
  local save, recording = os.tmpname(), os.tmpname()
  local w, e = holding { sum = 0 }
  w:record { path = recording, keyframe_every = 100 }
  w:step(2)
  e.brain.state = { sum = 50, self = e }
  w:save(save)
  w:step(1)
  w:stop_recording()
  local resumed, replayed = minds(), minds()
  resumed:load(save)
  resumed:step(1)
  replayed:replay { path = recording }
  expect.equal({ resumed:hash(), replayed:hash() }, { w:hash(), w:hash() })
  for row in resumed:select "brain:in" do
    if row:row() == 1 then assert(row.brain.state.self == row:entity()) end
  end
  replayed:load { path = recording, tick = 0 }
  expect.equal(replayed:tick(), 0)
  os.remove(save)
  os.remove(recording)
  expect.error(save, w.load, w, save)
end)

local expect = require "expect"
local tw = require "tickwork"
local equal = expect.equal

local SAVE, RECORDING = os.tmpname(), os.tmpname()

local function camp(items, mod)
  local w = tw.world()
  w:members("items", items)
  w:component("stack", "kind:member(items) inside:member(items)[] pair:member(items)[2]")
  w:component("news", "about:member(items)")
  if mod then w:component("cursed", "left:i32") end
  w:table { name = "stacks", components = "stack", optional = mod and "cursed" or nil }
  w:table { name = "diary", components = "news", policy = "append" }
  if mod then
    w:table { name = "altars", components = "cursed" }
    w:resource("moon", "phase:i32")
    w:template { name = "idol", table = "stacks", values = "stack.kind=relic cursed.left=3" }
    w:system { name = "gossip", tables = "diary", reads = "news.about", run = function() end }
  end
  return w
end

expect.test("only a member can be written", function()
  local w = camp { wood = { weight = 1 }, ['The "Ring", =)'] = {} }
  local e = w:spawn("stacks", { stack = { kind = 'The "Ring", =)', inside = { "wood" } } })
  equal(e.stack.pair[2], "")
  local refusal = '"wod", which is no member of items; did you mean "wood"?'
  expect.error(refusal, function() e.stack.kind = "wod" end)
  expect.error(refusal, function() e.stack.pair = { "wood", "wod" } end)
  expect.error(refusal, function() e.stack.inside = { "wood", "wod" } end)
  expect.error(refusal, w.spawn_many, w, "stacks", 2, { stack = { kind = { "wood", "wod" } } })
  expect.error(refusal, w.emit, w, "diary", { news = { about = "wod" } })
  expect.error(refusal, w.component, w, "tool", "of:member(items)=wod")
  expect.error('no list of members "item"; did you mean "items"?', w.component, w, "tool", "of:member(item)")

  w:save(SAVE)
  local patched = camp { "wood" }
  local key = expect.error("allow the loss of ", patched.load, patched, SAVE):match("allow the loss of (.*)")
  patched:load { path = SAVE, renames = key .. "=wood" }
  equal(patched:rows("stacks"), 1)
end)

expect.test("a list can change, but for what is held", function()
  local w = camp { "wood", "stone" }
  local e = w:spawn("stacks", { stack = { inside = { "stone" } } })
  expect.error('"stone" is gone from items', w.members, w, "items", { "wood" })
  expect.error('has "wood" twice', w.members, w, "items", { "wood", "wood" })
  expect.error("needs a name", w.members, w, "items", { "" })
  expect.error("both listed and keys", w.members, w, "items", { "wood", stone = true })
  w:members("items", { "stone", "apple" })
  e.stack.kind = "apple"
  w:record { path = RECORDING }
  w:members("items", { "apple", "stone" })
  expect.error("recording", w.members, w, "items", { "apple", "stone", "pear" })
  w:stop_recording()
  os.remove(RECORDING)
end)

expect.test("removing a mod drops only what is named", function()
  local modded = camp({ "wood", "relic", "unheld" }, true)
  modded:spawn("idol", { stack = { inside = { "relic", "wood" } } })
  modded:spawn("altars")
  modded:emit("diary", { news = { about = "relic" } })
  modded:step()
  modded:save(SAVE)

  local w, losses = camp { "wood" }, { "cursed", "altars", "moon", "items:relic" }
  for left_out, name in ipairs(losses) do
    local others = table.move(losses, 1, #losses, 1, {})
    table.remove(others, left_out)
    expect.error(name, w.load, w, { path = SAVE, allow_loss = table.concat(others, " ") })
  end
  w:load { path = SAVE, allow_loss = table.concat(losses, " ") }

  local plain = camp { "wood" }
  plain:spawn("stacks", { stack = { inside = { "wood" } } })
  plain:emit("diary")
  plain:step()
  equal(w:hash(), plain:hash())
  os.remove(SAVE)
end)

expect.test("mods add to a list without knowing each other", function()
  local w = camp { "wood" }
  for _, item in ipairs { "tea", "salt" } do w:members("items", { item, table.unpack(w:members "items") }) end
  equal(table.concat(w:members "items", " "), "salt tea wood")
  expect.error('no list of members "itmes"', w.members, w, "itmes")
end)

expect.test("going back cannot bring back a member that is gone", function()
  local w = camp { "wood", "salt" }
  local e = w:spawn("stacks", { stack = { kind = "salt" } })
  w:keep_ticks(4)
  local before = w:snapshot()
  w:members("items", { "wood", "salt", "tea" })
  w:step()
  w:rollback(0)
  e.stack.kind = "wood"
  w:members("items", { "wood" })
  w:step(2)
  expect.error("items has lost a member since tick 0", w.rollback, w, 0)
  expect.error("items has lost a member since tick 0", w.restore, w, before)
  equal(w:oldest_tick(), 1)
  w:rollback(1)
  equal(e.stack.kind, "wood")
end)

expect.test("a misspelt template is taken for one", function()
  local w = camp({ "relic" }, true)
  expect.error('nor such a template; did you mean "idol"?', w.spawn, w, "idlo")
end)

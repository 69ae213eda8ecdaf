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

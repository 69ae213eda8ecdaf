local expect = require "expect"
local tw = require "tickwork"

-- Sheep i is at x = i. The even ones are hungry, and every third has a shield of i points.
local function flock(options)
  local w = tw.world(options)
  w:component("pos", "x:f32 y:f32")
  w:component("vel", "x:f32=1 y:f32=2")
  w:component("shield", "hp:i32=100")
  w:component "hungry"
  w:component "unused"
  w:table { name = "sheep", components = "pos vel", optional = "shield hungry" }
  for i = 1, 6 do w:spawn("sheep", { pos = { x = i }, hungry = i % 2 == 0, shield = i % 3 == 0 and { hp = i } }) end
  return w
end

local function in_system(w, body, lists)
  lists = lists or { writes = "pos shield has(shield) hungry", reads = "vel", destroys = "sheep" }
  lists.name, lists.run = "test", body
  w:system(lists)
  w:step()
end

-- The same body must work between ticks, in a system, and in a system on guarded copies.
local function everywhere(name, body, after)
  expect.test(name, function()
    local hashes = {}
    for way = 1, 3 do
      local w = flock { checked = way == 3 }
      if way == 1 then
        body(w)
        w:step()
      else
        in_system(w, body)
      end
      if after then after(w) end
      hashes[way] = w:hash()
    end
    expect.equal(hashes[2], hashes[3])
  end)
end

local function xs(source, pattern, options)
  local found = {}
  for e in source:select("pos:in " .. pattern, options) do found[#found + 1] = e.pos.x end
  return found
end

everywhere("terms filter", function(b)
  expect.equal(xs(b, "hungry"), { 2, 4, 6 })
  expect.equal(xs(b, "hungry:absent shield:exist"), { 3 })
  expect.equal(xs(b, "shield?in unused:absent"), { 1, 2, 3, 4, 5, 6 })
  expect.equal(xs(b, "unused"), {})
  expect.equal(xs(b, "vel:absent"), {})
  local seen = {}
  for e in b:select "shield?in hungry?in unused?in" do
    seen[e:row()] = (e.shield and e.shield.hp or 0) + (e.hungry and 10 or 0) + (e.unused and 100 or 0)
  end
  expect.equal(seen, { 0, 10, 3, 10, 0, 16 })
end)

everywhere("writes land, in select and in each", function(b)
  for e in b:select "pos:update vel:in hungry" do e.pos.x = e.pos.x + e.vel.y * 10 end
  b:each("pos.y:out pos.x:in vel:in shield?in", function(x, vx, vy, hp) return x + vx + vy + (hp or 0) end)
  b:each("shield:update", function(hp) return hp > 3 and hp * 2 or nil end)
end, function(w)
  local rows = {}
  w:each("pos:in shield?in", function(...) rows[#rows + 1] = { ... } end)
  expect.equal(rows, { { 1, 4 }, { 22, 25 }, { 3, 9, 3 }, { 24, 27 }, { 5, 8 }, { 26, 35, 12 } })
end)

everywhere("optional components come and go", function(b)
  for e in b:select "pos:in shield?update hungry?update" do
    e.hungry = not e.hungry
    if e.pos.x == 6 then e.shield = nil end
    if e.pos.x == 1 or e.pos.x == 6 then e.shield = true end
    if e.pos.x == 2 then e.shield = { hp = 7 } end
    if e.pos.x == 3 then e.shield = false end
  end
end, function(w)
  expect.equal(xs(w, "hungry"), { 1, 3, 5 })
  local points = {}
  for e in w:select "shield:in" do points[#points + 1] = e.shield.hp end
  expect.equal(points, { 100, 7, 100 })
end)

everywhere("what the pattern does not allow raises", function(b)
  for e in b:select "pos:update vel:in hungry:in" do
    expect.error("vel is read-only", function() e.vel.x = 1 end)
    expect.error("vel is read-only", function() e.vel = {} end)
    expect.error("hungry is read-only", function() e.hungry = false end)
    expect.error("does not give the row's shield", function() return e.shield end)
    expect.error('no field "z"', function() e.pos.z = 1 end)
    expect.error("pos.x must be a number, not nil", function() e.pos.x = nil end)
  end
  expect.error("the rest is read-only", b.each, b, "pos.x:update vel:in", function(...) return ... end)
  expect.error("must be in, out", b.select, b, "pos:inn")
  expect.error("after ? comes", b.select, b, "pos?absent")
  expect.error("pos twice", b.select, b, "pos:in pos:out")
  expect.error("at most 64 terms", b.select, b, ("pos "):rep(65))
end)

everywhere("a row that is killed is skipped, and loops nest", function(b)
  local visited = {}
  for e in b:select "pos:in" do
    visited[#visited + 1] = e.pos.x
    for other in b:select "pos:in" do
      if other.pos.x == e.pos.x + 1 then other:destroy() end
    end
  end
  expect.equal(visited, { 1, 3, 5 })
end, function(w) expect.equal(w:rows "sheep", 3) end)

everywhere("a row kept past its loop raises", function(b)
  local row, pos
  for e in b:select "pos:update" do
    row, pos = e, e.pos
    pos.x = pos.x
    if e:row() == 2 then break end
  end
  expect.error("kept past its loop", function() return row.pos end)
  expect.error("kept past its loop", function() return pos.x end)
  expect.error("kept past its loop", function() pos.x = 1 end)
end)

expect.test("a row, a loop and a batch kept past their call raise", function()
  local w, kept = flock(), {}
  in_system(w, function(b)
    kept.batch, kept.next = b, b:select "pos:update"
    kept.row = kept.next()
    kept.pos = kept.row.pos
    kept.pos.x = kept.pos.x
  end)
  w:spawn_many("sheep", 100000)
  for _, use in ipairs { kept.next, function() return kept.pos.x end, function() kept.row.pos.x = 1 end,
    function() return kept.batch.dt end, function() kept.batch:select "pos" end, function() w:destroy(kept.row) end } do
    expect.error("kept past the call", use)
  end
end)

expect.test("a pattern cannot reach past the system's declarations", function()
  local function write(b) for e in b:select "pos:update" do e.pos.y = 1 end end
  expect.error("writes pos.x, which is not in its writes", in_system, flock(), write, { reads = "pos" })
  expect.error("writes pos.y, which is not in its writes", in_system, flock(), write, { writes = "pos.x" })
  expect.error("reads vel.x, which is not in its reads", in_system, flock(), function(b) b:each("vel:in", print) end,
    { reads = "pos" })
  expect.error("reads has(hungry)", in_system, flock(), function(b) xs(b, "hungry") end, { reads = "pos" })
  local w = flock()
  in_system(w, write, { tables = "sheep", writes = "sheep:pos" })
  for e in w:select "pos:in" do expect.equal(e.pos.y, 1) end
end)

expect.test("a shuffle is a fair permutation, and depends only on the seed and the tick", function()
  local function firsts(seed)
    local w, counts = flock { seed = seed }, { 0, 0, 0, 0, 0, 0 }
    w:system { name = "shuffle", reads = "pos", run = function(b)
      local order = xs(b, "", { shuffled = true })
      counts[order[1]] = counts[order[1]] + 1
      table.sort(order)
      expect.equal(order, { 1, 2, 3, 4, 5, 6 })
    end }
    w:step(1200)
    return counts
  end
  local counts = firsts(1)
  for _, count in ipairs(counts) do expect.near(count, 200, 50) end
  expect.equal(firsts(1), counts)
  assert(table.concat(firsts(2), " ") ~= table.concat(counts, " "))
end)

expect.test("turns go in the order that is asked for, among the rows that match", function()
  for _, checked in ipairs { false, true } do
    in_system(flock { checked = checked }, function(b)
      expect.equal(xs(b, "", { order = "row" }), { 1, 2, 3, 4, 5, 6 })
      expect.equal(xs(b, "hungry", { order = "-pos.x" }), { 6, 4, 2 })
      for e in b:select "pos:update" do e.pos.y = e.pos.x % 3 end
      expect.equal(xs(b, "", { order = "pos.y" }), { 3, 6, 1, 4, 2, 5 })
      local order, each = xs(b, "", { order = "shuffled" }), {}
      b:each("pos.x:in", function(x) each[#each + 1] = x end, { order = "shuffled" })
      expect.equal(each, order)
      assert(table.concat(order) ~= table.concat(xs(b, "")))
      table.sort(order)
      expect.equal(order, { 1, 2, 3, 4, 5, 6 })
    end)
  end
end)

expect.test("the dead take no turn, whichever system killed them", function()
  local w, seen = flock(), {}
  w:system { name = "cull", reads = "pos", destroys = "sheep", run = function(b)
    for e in b:select("pos:in", { order = "-pos.x" }) do
      seen[#seen + 1] = e.pos.x
      for other in b:select "pos:in" do
        if other.pos.x == e.pos.x - 1 then other:destroy() end
      end
    end
  end }
  in_system(w, function(b) expect.equal(xs(b, "", { order = "row" }), { 2, 4, 6 }) end, { reads = "pos" })
  expect.equal(seen, { 6, 4, 2 })
end)

expect.test("an order that is none is refused", function()
  local function ask(options) in_system(flock(), function(b) xs(b, "", options) end, { reads = "pos" }) end
  expect.error('the order "random"', ask, { order = "random" })
  expect.error("vel.x", ask, { order = "vel.x" })
  expect.error("one order", ask, { order = "row", shuffled = true })
  expect.error("order", xs, flock(), "", { order = "row" })
end)

expect.test("between ticks a loop may spawn, but not outlive a restore", function()
  local w = flock()
  for _ in w:select "pos" do w:spawn "sheep" end
  expect.equal(w:rows "sheep", 12)
  local snapshot = w:snapshot()
  expect.error("has gone back", function() for _ in w:select "pos" do w:restore(snapshot) end end)
end)

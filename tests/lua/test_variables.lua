-- Lua's own variables and tables, beside the world's state.
local stock_pairs = pairs
local expect = require "expect"
local tw = require "tickwork"

local function bank_world(run, unsaved)
  local w = tw.world()
  w:component("brain", "state:lua")
  w:table { name = "mobs", components = "brain" }
  local bank = w:resource("bank", "gold:i64 book:lua slots:i32[2]")
  w:system { name = "work", reads = "brain", writes = "bank", run = run, unsaved = unsaved }
  return w, bank
end

local function keys_of(t, walk)
  local keys = {}
  for key in (walk or pairs)(t) do keys[#keys + 1] = key end
  return keys
end

expect.test("pairs has one order, however a table was built", function()
  local w, bank = bank_world(function() end)
  local first, second = w:spawn "mobs", w:spawn "mobs"
  local order = { -1.5, 1, 2, 1 << 62, (1 << 62) + 1, "B", "a", "a\0", "b", false, true, first, second }
  local t = {}
  for i = #order, 1, -1 do t[order[i]] = i end
  expect.equal(keys_of(t), order)
  t[first], t[second], bank.book = nil, nil, { inner = t }
  w:restore(w:snapshot())
  expect.equal(keys_of(bank.book.inner), { table.unpack(order, 1, 11) })
  local seen = {}
  for key in pairs(t) do seen[#seen + 1], t[2], t.a = key, nil, nil end
  expect.equal({ #seen, #keys_of { [print] = 1, [t] = 1, x = 1 } }, { 9, 3 })
  expect.equal(keys_of(setmetatable({}, { __pairs = function() return ipairs { "own" } end })), { 1 })
end)

expect.test("a system that took pairs before the module was required has that order too", function()
  local letters, found = {}, nil
  for letter in ("abcdefghijklmnop"):gmatch "." do letters[letter] = true end
  bank_world(function() found = table.concat(keys_of(letters, stock_pairs)) end):step()
  expect.equal(found, "abcdefghijklmnop")
end)

expect.test("what only reads a lua field cannot change a table in it", function()
  for _, change in ipairs {
    function(state) state.n = 1 end,
    function(state) state.inner.list[1] = "other" end,
    function(state) table.remove(state.inner.list) end,
    function(state) state.inner = { list = { "item" } } end,
    function(state) rawset(state, "new", false) end,
  } do
    local function run(b)
      for e in b:select "brain:in" do change(e.brain.state) end
    end
    local w = bank_world(run)
    local e = w:spawn("mobs", { brain = { state = { n = 0, inner = { list = { "item" } } } } })
    local start = w:snapshot()
    expect.error("brain.state, which it only reads", w.query, w, { tables = "mobs", run = run })
    w:restore(start)
    expect.error("brain.state, which it only reads", w.step, w)
    w:restore(start)
    expect.equal(e.brain.state, { n = 0, inner = { list = { "item" } } })
  end
end)

expect.test("a late change is caught, in a small value at once and in a large one by a sample", function()
  for size, latest in pairs { [1] = 20, [5000] = 60 } do
    local w = bank_world(function(b)
      for e in b:select "brain:in" do e.brain.state[1] = b.tick < 20 and 0 or b.tick end
    end)
    local state = {}
    for i = 1, size do state[i] = 0 end
    w:spawn("mobs", { brain = { state = state } })
    expect.error("only reads", w.step, w, 100)
    assert(w:tick() >= 20 and w:tick() <= latest)
  end
end)

expect.test("a change to the copy of an array is stored or refused", function()
  local w, bank = bank_world(function(b)
    local slots = b.bank.slots
    slots[2] = slots[2] + 1
    if b.tick == 0 then b.bank.slots = slots end
  end)
  w:step()
  expect.equal(bank.slots[2], 1)
  expect.error("b.bank.slots, which is only a copy", w.step, w)
  w = tw.world()
  w:component("bag", "n:i32 slots:i32[2]")
  w:table { name = "bags", components = "bag" }
  local e = w:spawn "bags"
  w:system { name = "fill", writes = "bag", run = function(b)
    b:each("bag:update", function(_, slots) slots[1] = 7 end)
  end }
  w:step()
  w:each("bag:update", function(n, slots) slots[2] = 8 return n + 1 end)
  expect.equal({ e.bag.n, e.bag.slots[1], e.bag.slots[2] }, { 1, 7, 8 })
end)

local function workers()
  local STATES = { work = {}, rest = {} }
  local w, bank = bank_world(function(b)
    for e in b:select "brain:in" do
      if e.brain.state == STATES.work then b.bank.gold = b.bank.gold + 1 end
    end
  end)
  w:spawn_many("mobs", 3, { ["brain.state"] = { STATES.work, STATES.rest, {} } })
  return w, bank
end

expect.test("a constant in a lua field is the same table after going back", function()
  local path, w, bank = os.tmpname(), workers()
  w:keep_ticks(4)
  w:step(3)
  local hash, snapshot = w:hash(), w:snapshot()
  w:rollback(1)
  w:step(2)
  expect.equal({ bank.gold, w:hash() }, { 3, hash })
  w:restore(snapshot)
  w:save(path)
  w, bank = workers()
  w:load(path)
  w:step(2)
  expect.equal(bank.gold, 5)

  w = bank_world(function() end)
  w:load(path)
  expect.error('the Lua variable "STATES.', w.step, w)
  w = bank_world(function() end, "STATES")
  w:load(path)
  w:step()
  os.remove(path)
end)

expect.test("a table that a variable and a field share goes back with the world", function()
  local book = { total = 0, lines = {} }
  local w, bank = bank_world(function(b) book.total, book.lines[b.tick + 1] = book.total + 1, { b.tick } end)
  bank.book = book
  w:step()
  local snapshot = w:snapshot()
  w:step(2)
  local hash = w:hash()
  w:restore(snapshot)
  expect.equal(book, { total = 1, lines = { { 0 } } })
  w:step(2)
  expect.equal({ w:hash(), bank.book == book }, { hash, true })
end)

local function counter(unsaved)
  local calls = 0
  local function count()
    calls = calls + 1
    return calls
  end
  local w, bank = bank_world(function(b) b.bank.gold = count() end, unsaved)
  return w, bank, function(value) calls = value end
end

expect.test("a variable that a system has changed is refused after going back, until the program sets it", function()
  local path, w, bank, set = os.tmpname(), counter()
  w:keep_ticks(8)
  w:step(2)
  local snapshot = w:snapshot()
  w:save(path)
  w:rollback(2)
  w:step(2)
  for _, go_back in ipairs { function() w:rollback(2) end, function() w:restore(snapshot) end } do
    go_back()
    expect.error('the Lua variable "calls", which system "work" uses', w.step, w)
    expect.error('unsaved = "calls"', w.step, w)
    set(2)
    w:step(2)
    expect.equal(bank.gold, 4)
  end
  w, bank, set = counter()
  w:load(path)
  w:save(path)
  w:load(path)
  expect.error('"calls"', w.step, w)
  set(2)
  w:step()
  expect.equal(bank.gold, 3)
  w = counter "calls"
  w:load(path)
  w:step()
  os.remove(path)
end)

expect.test("so is a global, and a table deep in a variable", function()
  local globals = { memo = { deep = { {} } } }
  for name, source in pairs { total = "total = (total or 0) + 1", memo = "memo.deep[1][(...).tick] = true" } do
    local w = bank_world(load(source, "=test", "t", globals))
    local start = w:snapshot()
    w:step()
    w:restore(start)
    expect.error(('the Lua variable "%s"'):format(name), w.step, w)
  end
end)

expect.test("the program's input, and what an onlooker collects, are free", function()
  local input, seen = { 1, 1 }, {}
  local w, bank = bank_world(function(b) b.bank.gold = b.bank.gold + input[b.tick + 1] end)
  w:system { name = "look", reads = "bank", run = function(b) seen[#seen + 1] = b.bank.gold end }
  w:keep_ticks(4)
  w:step(2)
  input[2] = 10
  w:rollback(1)
  w:step()
  expect.equal({ bank.gold, seen }, { 11, { 1, 2, 11 } })
end)

expect.test("a lua field may have entities as keys", function()
  local path = os.tmpname()
  local w, bank
  w, bank = bank_world(function(b)
    for e in b:select "brain:in" do bank.book[e:entity()] = (bank.book[e:entity()] or 0) + 1 end
  end)
  w:spawn_many("mobs", 20)
  bank.book = {}
  w:keep_ticks(4)
  w:step()
  w:save(path)
  w:step(2)
  local hash = w:hash()
  for _, go_back in ipairs { function() w:rollback(1) end, function() w:load(path) end } do
    go_back()
    w:step(2)
    local keys = keys_of(bank.book)
    expect.equal({ w:hash(), #keys, bank.book[keys[20]] }, { hash, 20, 3 })
  end
  os.remove(path)
end)

expect.test("a variable whose entities have been ended is refused", function()
  local path, home = os.tmpname(), {}
  local w, bank = bank_world(function(b)
    for e in b:select "brain:in" do b.bank.gold = b.bank.gold + (home[e:entity()] or 0) end
  end)
  home[w:spawn "mobs"] = 5
  w:step()
  w:save(path)
  w:load(path)
  expect.error('"home", which system "work" uses, holds entity objects', w.step, w)
  home = {}
  for e in w:select "brain:in" do home[e:entity()] = 5 end
  w:step()
  expect.equal(bank.gold, 10)
  os.remove(path)

  local seen = {}
  w = bank_world(function(b)
    for e in b:select "brain:in" do seen[e:entity()] = not seen[e:entity()] end
  end)
  local start = w:snapshot()
  w:spawn "mobs"
  w:step()
  w:restore(start)
  expect.error('"seen"', w.step, w)
end)

expect.test("an iterator, a coroutine or a file that a system has advanced is refused", function()
  local path, text = os.tmpname(), os.tmpname()
  local out = assert(io.open(text, "w"))
  out:write("1\n2\n3\n4\n"):flush()
  local function count() for i = 1, 4 do coroutine.yield(i) end end
  for _, make in ipairs {
    function() return ("1234"):gmatch "%d" end,
    function() return io.lines(text) end,
    function() return pairs { 1, 2, 3, 4 } end,
    function() return coroutine.wrap(count) end,
    function()
      local thread = coroutine.create(count)
      return function() return select(2, coroutine.resume(thread)) end
    end,
    function()
      local file = io.open(text)
      return function() return file:read() end
    end,
  } do
    local function new_world()
      local source = { next = make() }
      return (bank_world(function(b) b.bank.gold = tonumber((source.next())) end))
    end
    local w = new_world()
    w:keep_ticks(4)
    w:step(2)
    w:save(path)
    w:rollback(1)
    expect.error("a system may have advanced", w.step, w)
    w = new_world()
    w:load(path)
    expect.error("a system may have advanced", w.step, w)
  end
  local unused = ("1"):gmatch "%d"
  local w = bank_world(function() out:write(type(unused)) end)
  local start = w:snapshot()
  w:step()
  w:restore(start)
  w:step()
  out:close()
  os.remove(path)
  os.remove(text)
end)

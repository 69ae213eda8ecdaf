-- Lua values, trees and pipes, loaded into a world whose schema has changed.
local expect = require "expect"
local tw = require "tickwork"

local PATH = os.tmpname()

-- Each of `tables` has an id and the component `name`, which is by default brain, with the field state:lua.
local function world(tables, name, fields)
  local w = tw.world()
  name = name or "brain"
  w:component("id", "n:i32")
  w:component(name, fields or "state:lua")
  for each in tables:gmatch "%S+" do w:table { name = each, components = "id " .. name } end
  return w
end

local function spawn(w, name, n, state) return w:spawn(name, { id = { n = n }, brain = { state = state } }) end

local function find(w, n)
  for row in w:select "id:in" do
    if row.id.n == n then return row:entity() end
  end
end

-- The hash is taken from the loaded bytes at first, and from the values once they have been read.
local function load(w, desc)
  desc.path = PATH
  w:load(desc)
  local hash = w:hash()
  for row in w:select "id:in" do pcall(function() return row.brain.state end) end
  expect.equal(w:hash(), hash)
end

-- Cat 1 and dog 2 know each other, and share a bowl.
local function save_pets()
  local w, bowl = world "cats dogs", { food = 3 }
  local cat, dog = spawn(w, "cats", 1), spawn(w, "dogs", 2)
  cat.brain.state = { friend = dog, bowl = bowl }
  dog.brain.state = { friend = cat, bowl = bowl }
  w:save(PATH)
end

expect.test("values follow a renamed table, component or field", function()
  save_pets()
  local w = world("hounds cats", "mind")
  load(w, { renames = "brain=mind dogs=hounds" })
  expect.equal(find(w, 2).mind.state.friend, find(w, 1))
  w = world("cats dogs", "brain", "state:lua mood:lua")
  load(w, { renames = "brain.state=brain.mood" })
  expect.equal(find(w, 1).brain.mood.friend, find(w, 2))
  expect.equal(find(w, 1).brain.state, nil)
end)

expect.test("two fields can swap their names", function()
  local old, w = world("cats", "brain", "state:lua mood:lua"), world("cats", "brain", "state:lua mood:lua")
  old:spawn("cats", { brain = { state = "idle", mood = "glad" } })
  old:save(PATH)
  load(w, { renames = "brain.state=brain.mood brain.mood=brain.state" })
  expect.equal({ find(w, 0).brain.state, find(w, 0).brain.mood }, { "glad", "idle" })
end)

expect.test("values and their handles follow tables into another order", function()
  save_pets()
  local w = world "mice dogs cats"
  load(w, {})
  local cat, dog = find(w, 1), find(w, 2)
  expect.equal({ cat:table(), cat.brain.state.friend, dog.brain.state.friend }, { "cats", dog, cat })
  cat.brain.state.bowl.food = 0
  expect.equal(dog.brain.state.bowl.food, 0)
end)

expect.test("a dropped table takes its values along, and its handles reach nobody", function()
  for _, loss in ipairs { "cats", "*" } do
    save_pets()
    local w, same = world "dogs mice", world "dogs mice"
    expect.error('the table "cats"', w.load, w, PATH)
    load(w, { allow_loss = loss })
    local state = find(w, 2).brain.state
    spawn(same, "dogs", 2, { bowl = { food = 3 } })
    expect.equal(state.bowl, { food = 3 })
    expect.equal(state.friend:alive(), false)
    find(w, 2).brain.state = { bowl = { food = 3 } }
    expect.equal(w:hash(), same:hash())
  end
end)

expect.test("a dropped field needs only its own name, even if it was the last lua field", function()
  for _, fields in ipairs { "other:lua", "other:bool" } do
    save_pets()
    local w = world("cats dogs", "brain", fields)
    expect.error("brain.state", w.load, w, PATH)
    load(w, { allow_loss = "brain.state" })
    assert(not find(w, 1).brain.other)
  end
end)

expect.test("a field that stops being a lua field is a loss", function()
  for _, fields in ipairs { "state:bool", "state:i32 other:lua" } do
    save_pets()
    local w = world("cats dogs", "brain", fields)
    expect.error("not a lua field", w.load, w, PATH)
    load(w, { allow_loss = "lua_values" })
    expect.equal(w:rows "cats", 1)
  end
end)

expect.test("a resource's value follows a rename", function()
  local old, w = world "cats", world "mice cats"
  old:resource("game", "rules:lua").rules = { chief = spawn(old, "cats", 1) }
  old:save(PATH)
  local match = w:resource("match", "laws:lua")
  load(w, { renames = "game=match game.rules=match.laws" })
  expect.equal(match.laws.chief, find(w, 1))
end)

expect.test("a resource that the save lacks keeps its value, without its entities", function()
  for _, fields in ipairs { "state:lua", "other:i32" } do
    local old, w = world("cats", "brain", fields), world("cats", "brain", fields)
    old:spawn "cats"
    old:save(PATH)
    local game = w:resource("game", "rules:lua")
    game.rules = { lives = 9, chief = w:spawn "cats" }
    load(w, {})
    expect.equal({ game.rules.lives, game.rules.chief:alive(), w:rows "cats" }, { 9, false, 1 })
  end
end)

-- Gives one of the world's tables a tree and pipes, in which the entities `first` and `first + 1` are joined.
local function join(w, name, first)
  w:tree { name = "kin", table = name }
  local pipes, a, b = w:pipes { name = "mains", table = name }, spawn(w, name, first), spawn(w, name, first + 1)
  w:set_parent("kin", b, a)
  pipes:add(a, { fluid = "water", amount = 10 * first })
  pipes:add(b)
  assert(pipes:link(a, b))
  return w, pipes
end

expect.test("a tree and pipes follow their table", function()
  join(world "cats dogs", "cats", 1):save(PATH)
  local w, pipes = join(world "dogs lions", "lions", 5)
  load(w, { renames = "cats=lions" })
  expect.equal(w:parent_of("kin", find(w, 2)), find(w, 1))
  expect.equal({ pipes:box(find(w, 1)).amount, #pipes:links(find(w, 2)) }, { 10, 1 })
end)

local function expect_unjoined(w, pipes, n)
  expect.equal(w:parent_of("kin", find(w, n + 1)), nil)
  expect.equal(pipes:box(find(w, n)), nil)
  expect.equal(pipes:held(), 0)
end

expect.test("a tree and pipes never pass to the entities of another table", function()
  local old = join(world "cats dogs", "cats", 1)
  spawn(old, "dogs", 3)
  spawn(old, "dogs", 4)
  old:save(PATH)
  local w, pipes = join(world "cats dogs", "dogs", 5)
  expect.error('"kin": its links are of another table than "dogs"', w.load, w, PATH)
  expect.error('its boxes are of the table "cats"', w.load, w, { path = PATH, allow_loss = "kin" })
  expect.equal(w:parent_of("kin", find(w, 6)), find(w, 5))
  load(w, { allow_loss = "kin mains" })
  expect_unjoined(w, pipes, 3)
  w, pipes = join(world "dogs", "dogs", 5)
  load(w, { allow_loss = "cats" })
  expect_unjoined(w, pipes, 3)
end)

expect.test("a tree and pipes that the save lacks are emptied", function()
  local old = world "cats"
  spawn(old, "cats", 1)
  spawn(old, "cats", 2)
  old:save(PATH)
  local w, pipes = join(world "cats", "cats", 5)
  load(w, {})
  expect_unjoined(w, pipes, 1)
end)

os.remove(PATH)

local expect = require "expect"
local tw = require "tickwork"

local function camp()
  local w = tw.world()
  w:component("life", "age:i32")
  w:component("job", "target:entity")
  w:component "hungry"
  w:table { name = "people", components = "life job", optional = "hungry" }
  w:table { name = "trees", components = "life" }
  return w
end

expect.test("it gives the entities' own objects, by table and row", function()
  local w = camp()
  local oak = w:spawn("trees", { life = { age = 90 } })
  local ann = w:spawn("people", { life = { age = 70 }, job = { target = oak }, hungry = true })
  local bob = w:spawn("people", { life = { age = 7 } })
  expect.equal(w:find "life.age > 10", { ann, oak })
  expect.equal(w:find("life.age > 10", "trees"), { oak })
  expect.equal(w:find "not hungry", { bob })
  expect.equal(w:find("job.target == " .. oak:bits()), { ann })
  w:destroy(oak)
  expect.equal(w:find "job.target.life.age > 10", {})
end)

expect.test("it finds any number", function()
  local w = camp()
  w:spawn_many("trees", 3000)
  local found = w:find "life.age == 0"
  expect.equal(#found, 3000)
  expect.equal(found[3000].life.age, 0)
end)

expect.test("mistakes are named", function()
  local w = camp()
  expect.error('at character 12 of the condition: there is no component, tag or resource "lif"; did you mean "life"?',
    w.find, w, "hungry and lif.age > 1")
  expect.error("a condition", w.find, w, 1)
  expect.error('did you mean "trees"?', w.find, w, "true", "tree")
  w:spawn "trees"
  w:system { name = "look", reads = "life", run = function() w:find "true" end }
  expect.error("look", w.step, w)
end)

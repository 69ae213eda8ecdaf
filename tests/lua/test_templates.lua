local expect = require "expect"
local tw = require "tickwork"
local equal = expect.equal

local function army()
  local w = tw.world()
  w:members("spells", { "spark", "fire wall" })
  w:component("unit", "title:symbol health:i32=100 spells:member(spells)[] mood:enum(calm,angry)")
  w:component("held", "by:entity@destroy")
  w:component("flying")
  w:table { name = "units", components = "unit", optional = "flying" }
  w:table { name = "gear", components = "held" }
  w:templates {
    mage = { table = "units", values = { unit = { health = 60, spells = { "spark", "fire wall" } }, flying = true } },
    ["Mad Pyro"] = {
      base = "mage",
      values = { ["unit.title"] = "Mad Pyro", unit = { mood = "angry" }, flying = false },
      children = { { name = "torch", link = "held.by", count = 2 } },
    },
    torch = { table = "gear" },
  }
  return w
end

expect.test("a template has a base, lists and children", function()
  local w = army()
  local pyro = w:spawn "Mad Pyro"
  local unit = pyro.unit
  equal({ unit.title, unit.health, unit.mood, unit.spells[2] }, { "Mad Pyro", 60, "angry", "fire wall" })
  equal({ not pyro.flying, w:rows "gear" }, { true, 2 })
  equal(#w:spawn("mage", { unit = { spells = { "spark" } } }).unit.spells, 1)

  w:template { name = "squire", base = "mage", values = { unit = { spells = {} } },
    children = { { name = "torch", link = "held.by" } } }
  w:template { name = "mage", replace = true, values = { unit = { health = 80, spells = { "spark" } } } }
  local squire
  w:system { name = "hire", spawns = "squire", run = function(b) squire = b:spawn "squire" end }
  w:step()
  equal({ squire.unit.health, #squire.unit.spells, pyro.unit.health, w:rows "gear" }, { 80, 0, 60, 3 })
end)

expect.test("mistakes are named", function()
  local w, loop = army(), {}
  loop.unit = loop
  local function refuses(words, values, children)
    expect.error(words, w.template, w, { name = "imp", table = "units", values = values, children = children })
  end
  refuses("unit.health: it takes an integer", { unit = { health = "9" } })
  refuses("unit.title: it takes a string", { unit = { title = 9 } })
  refuses('did you mean "spark"', { unit = { spells = { "sprak" } } })
  refuses('did you mean "health"', { unit = { helth = 1 } })
  refuses("by name, and not as a list", { unit = { 1, 2 } })
  refuses("a list with no gaps", { unit = { spells = { [2] = "spark" } } })
  refuses("not function", { unit = { title = print } })
  refuses("nested deeper", loop)
  refuses("children must be a list", nil, { name = "torch" })
  refuses("needs a link", nil, { { name = "torch" } })
  expect.error("set replace", w.template, w, { name = "mage", table = "units" })
  expect.error('did you mean "imp.base"', w.templates, w, { imp = { table = "units", bsae = "mage" } })
  expect.error('the template "mage" still holds it', w.members, w, "spells", { "spark" })
  w:step()
end)

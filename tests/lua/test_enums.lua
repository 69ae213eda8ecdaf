local expect = require "expect"
local tw = require "tickwork"
local equal = expect.equal

local NAMES = "of ill.stage, which are S, E, I, R"

local function town()
  local w = tw.world()
  w:component("ill", "stage:enum(S, E, I,R)=E, notes:lua past:enum(S,E,I,R)[2] days:i32")
  w:component("odd", "stage:enum(R,I,S,E,gone)")
  w:table { name = "people", components = "ill odd" }
  w:spawn_many("people", 4, { ill = { stage = { "S", "E", "I", "R" } } })
  return w
end

local function stages(w, field)
  local found = {}
  w:each((field or "ill.stage") .. ":in", function(stage) found[#found + 1] = stage end)
  return table.concat(found)
end

local function run(w, body)
  w:system { name = "rule", writes = "ill odd", looks_up = "odd", spawns = "people", run = body }
  w:step()
end

expect.test("an enum is a string for entities, templates and resources", function()
  local w = town()
  w:template { name = "patient", table = "people", values = "ill.stage=I" }
  local e = w:spawn("people", { ill = { notes = { 1 }, past = { "I", "R" } } })
  equal({ e.ill.stage, e.ill.notes, e.ill.past[1], e.ill.past[2] }, { "E", { 1 }, "I", "R" })
  e.ill.stage, e.ill.past[1] = "R", "S"
  equal({ e.ill.stage, e.ill.past[1] }, { "R", "S" })
  equal({ w:spawn("patient").ill.stage, w:spawn("patient", { ill = { stage = "S" } }).ill.stage }, { "I", "S" })
  local sky = w:resource("sky", "is:enum(clear,dull)")
  w:system { name = "cloud", writes = "sky", run = function(b)
    b.sky.is = b.sky.is == "clear" and "dull" or "clear"
  end }
  w:step()
  equal(sky.is, "dull")
end)

expect.test("a wrong name or a number is refused, with the names", function()
  local w = town()
  local e = w:spawn "people"
  expect.error(NAMES, function() e.ill.stage = "X" end)
  expect.error("its names are S, E, I, R", function() e.ill.stage = 1 end)
  expect.error(NAMES, w.spawn_many, w, "people", 2, { ill = { stage = { "S", "s" } } })
  expect.error("must be a string", w.spawn_many, w, "people", 2, { ill = { stage = tw.range(2) } })
  run(w, function(b)
    local stage = b.ill.stage
    expect.error(NAMES, stage.eq, stage, "X")
    expect.error(NAMES, tw.where, stage:eq "S", "X", stage)
    expect.error(NAMES, function() b.ill.stage = tw.where(stage:eq "S", "I", "X") end)
    expect.error(NAMES, b.each, b, "ill.stage:out", function() return "X" end)
    expect.error("must be a string", stage.eq, stage, 1)
    expect.error("must be given names", function() b.ill.stage = b.ill.days end)
    expect.error("is an enum, not a number", function() return stage + 1 end)
    expect.error("is an enum, not a number", function() b.ill.days = stage end)
    expect.error("is an enum, not a number", stage.sum, stage)
    expect.error("give it a name as the default", stage.at, stage, { 1, 0 })
  end)
  equal(stages(w), "SEIRE")
end)

expect.test("rows and each read and write names", function()
  local w, after = town(), { S = "E", E = "I", I = "R", R = "S" }
  run(w, function(b)
    for e in b:select "ill:update" do e.ill.stage = after[e.ill.stage] end
    b:each("ill.stage:update", function(stage) return after[stage] end)
  end)
  equal(stages(w), "IRSE")
end)

expect.test("columns are compared, chosen, gathered and assigned by name", function()
  local w = town()
  run(w, function(b)
    local stage = b.ill.stage
    equal({ stage:type(), #stage, stage[3], stage:to "u8":list() }, { "enum", 4, "I", { 0, 1, 2, 3 } })
    equal({ stage:eq "I":list(), stage:ne "I":count() }, { { false, false, true, false }, 3 })
    equal({ stage:at({ 4, 0 }, "E"):list(), stage:pick(stage:ne "E"):list() }, { { "R", "E" }, { "S", "I", "R" } })
    b.odd.stage = stage
    equal(b.odd.stage:eq(stage):all(), true)
    equal(b:gather("odd.stage", b:entities()):list(), { "S", "E", "I", "R" })
    b:spawn_where("people", stage:eq "I", { ill = { stage = stage }, odd = { stage = "gone" } })
    b.ill.stage = tw.where(stage:eq "S", "R", tw.where(stage:eq "R", tw.where(b:index():gt(9), "E", "S"), stage))
  end)
  equal({ stages(w), stages(w, "odd.stage") }, { "REISI", "SEIRgone" })
end)

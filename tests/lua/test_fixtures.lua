-- Files that an earlier release wrote, with a tree, pipes and `lua` fields, against what that release saw in them.
local expect = require "expect"

local FIXTURES = "../history/fixtures/"
local estate = dofile(FIXTURES .. "estate.lua")
local SAVE, RECORDING = FIXTURES .. "1.estate.save", FIXTURES .. "1.estate.recording"

local seen = {}
local file = assert(io.open(FIXTURES .. "1.estate.txt", "rb"))
for text, tick in file:read "a":gmatch "(tick (%d+):.-\n\n)" do seen[tonumber(tick)] = text end
file:close()

for _, moved in ipairs { false, true } do
  local where = moved and ", in tables of another order" or ""

  expect.test("a save of format 1 opens whole and goes on" .. where, function()
    local w = estate.new(moved)
    w:load(SAVE)
    expect.equal(estate.describe(w), seen[estate.SAVED])
    w:step(estate.LATER - estate.SAVED)
    expect.equal(estate.describe(w), seen[estate.LATER])
  end)

  expect.test("a recording of format 1 loads at its keyframes" .. where, function()
    local w = estate.new(moved)
    w:load { path = RECORDING, tick = estate.KEYFRAME }
    expect.equal(estate.describe(w), seen[estate.KEYFRAME])
    w:load(RECORDING)
    expect.equal(estate.describe(w), seen[0])
  end)
end

expect.test("a recording of other numerics says why it cannot be replayed", function()
  local w = estate.new()
  expect.error("numerics version 1", w.replay, w, { path = RECORDING })
  expect.error("numerics version 1", w.load, w, { path = RECORDING, tick = estate.KEYFRAME + 1 })
  expect.equal(w:tick(), 0)
end)

-- Lists, enums and moves, for the tests of every tool. Each tick the units walk a step, and one becomes a corpse.
local MOODS = { "calm", "angry", "<b>" }

local function set_up(w, settings)
  w:component("pos", "x:f32 y:f32")
  w:component("mind", "mood:enum(calm,angry,<b>)")
  w:component("tag", "n:i32")
  w:component("path", "steps:i32[]")
  w:component("bag", "friends:entity[] words:symbol[]")
  w:resource("plan", "stage:enum(early,late) goals:u8[]")
  w:table { name = "units", components = "pos mind tag path", optional = "bag" }
  w:table { name = "corpses", components = "pos tag", optional = "bag" }
  w:table { name = "falls", components = "mind", policy = "append" }

  local grave = w:spawn("corpses", { pos = { x = 5, y = 8 }, tag = { n = -1 } })
  local first
  for n = 0, 5 do
    local steps = {}
    for i = 1, n == 5 and 100 or n do steps[i] = i * settings.stride end
    local unit = w:spawn("units", {
      pos = { x = 2 * n, y = n % 3 },
      mind = { mood = MOODS[n % 3 + 1] },
      tag = { n = n },
      path = { steps = steps },
      bag = n % 2 == 1 and { friends = { first, grave }, words = { "rope", 'a "b", c' } } or nil,
    })
    first = first or unit
  end

  w:system { name = "walk", tables = "units", reads = "tag", writes = "path mind plan", moves = "units corpses",
    clones = "units", emits = "falls", run = function(b)
      b.plan.stage = "late"
      for e in b:select "tag:in path:update mind:update" do
        if #e.path.steps > 0 then e.path.steps:pop() end
        if e.tag.n == b.tick then
          b:emit("falls", { mind = { mood = e.mind.mood } })
          b:move(e:entity(), "corpses")
        elseif e.tag.n == 3 then
          e.mind.mood = "angry"
        end
      end
    end }
end

return {
  name = "camp",
  ticks = 2,
  hz = 0.01,
  settings = { stride = 1 },
  plot = "units:mind.mood falls:mind.mood",
  set_up = set_up,
}

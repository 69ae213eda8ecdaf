-- Points that spread out, at a pace that a test can edit.
local PACE = 1

local function set_up(w)
  w:component("pos", "x:f32 y:f32")
  w:table { name = "motes", components = "pos" }
  for i = 1, 20 do w:spawn("motes", { pos = { x = i, y = i % 5 } }) end
  w:system { name = "spread", writes = "pos.x", run = function(b) b.pos.x = b.pos.x * (1 + PACE / 10) end }
end

return { name = "drift", ticks = 30, set_up = set_up }

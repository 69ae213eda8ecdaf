-- Birds on a torus fly towards their neighbours, keep clear of the closest, and match their heading.
--
-- These are the rules of the Agents.jl framework comparison, at its small size, a column at a time. Three things
-- differ: all birds turn at once and then fly, where there they take turns in a random order; positions and
-- velocities are 32-bit floats, as the grid needs; and the weights are settings, not properties of each bird.
local tw = require "tickwork"

local PATCH = 32 -- the side of a patch of sky

local function set_up(w, settings)
  local side, count = settings.side, settings.birds

  w:component("pos", "x:f32 y:f32")
  w:component("vel", "x:f32 y:f32") -- of length 1
  w:component("patch", "number:f32") -- sorting by it keeps neighbours together in memory, for large flocks
  w:resource("flock", "alignment:f64") -- near 0 if the birds fly every way, and 1 if all fly one way
  w:table { name = "birds", components = "pos vel patch", sort_by = "patch.number", sort_every = 16 }
  w:grid { name = "sky", table = "birds", wrap = true, extent = { side, side } }

  local heading = w:randoms(count, 0) * (2 * math.pi)
  w:spawn_many("birds", count, {
    pos = { x = w:randoms(count, 1) * side, y = w:randoms(count, 2) * side },
    vel = { x = tw.cos(heading), y = tw.sin(heading) },
  })

  w:system { name = "turn", reads = "pos sky", writes = "vel", run = function(b)
    local near = b:within("sky", settings.sight, { skip_self = true })
    local too_close = near.distance2:lt(settings.separation * settings.separation)

    -- Along one axis: each neighbour pulls, pushes if it is too close, and lends its own velocity.
    local function steered(velocity, offset)
      local cohere = offset * settings.cohere
      local separate = tw.where(too_close, offset * -settings.separate, 0)
      local match = velocity:at(near.row) * settings.match
      return velocity + near:mean(cohere + separate + match)
    end

    local x, y = steered(b.vel.x, near.dx), steered(b.vel.y, near.dy)
    local length = tw.sqrt(x * x + y * y)
    b.vel.x, b.vel.y = x / length, y / length
  end }

  w:system { name = "fly", reads = "vel", writes = "pos patch", run = function(b)
    b.pos.x = tw.wrap(b.pos.x + b.vel.x * settings.speed, side)
    b.pos.y = tw.wrap(b.pos.y + b.vel.y * settings.speed, side)
    b.patch.number = b.pos.y // PATCH * (side // PATCH + 1) + b.pos.x // PATCH
  end }

  w:system { name = "measure", reads = "vel", writes = "flock", run = function(b)
    local x, y = b.vel.x:mean() or 0, b.vel.y:mean() or 0
    b.flock.alignment = math.sqrt(x * x + y * y)
  end }
end

return {
  name = "flocking",
  ticks = 100,
  hz = 1,
  settings = {
    birds = { 200, min = 0, max = 1e9 },
    side = { 100.0, min = 1, max = 1e6 },
    speed = { 1.0, min = 0, max = 1e6 }, -- distance a tick
    sight = { 5.0, min = 0 },
    separation = { 1.0, min = 0 },
    cohere = 0.03,
    separate = 0.015,
    match = 0.05,
  },
  plot = "flock.alignment",
  set_up = set_up,
}

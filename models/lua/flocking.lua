-- Birds on a torus, one by one in a new random order each tick, fly towards their neighbours, keep clear of the
-- closest, and match their heading.
--
-- These are the rules of the Agents.jl framework comparison, at its small size. The weights are settings, not
-- properties of each bird, and the way to a neighbour is the short one, also across an edge.
local tw = require "tickwork"

local function set_up(w, settings)
  local side, count = settings.side, settings.birds

  w:component("pos", "x:f64 y:f64")
  w:component("vel", "x:f64 y:f64") -- of length 1
  w:resource("flock", "alignment:f64") -- near 0 if the birds fly every way, and 1 if all fly one way
  w:table { name = "birds", components = "pos vel" }
  w:look { table = "birds", shape = "arrow", colour = "yellow", width = 2.5 }
  w:grid { name = "sky", table = "birds", wrap = true, extent = { side, side } }

  local heading = w:randoms(count, 0) * (2 * math.pi)
  w:spawn_many("birds", count, {
    pos = { x = w:randoms(count, 1) * side, y = w:randoms(count, 2) * side },
    vel = { x = tw.cos(heading), y = tw.sin(heading) },
  })

  w:system { name = "fly", writes = "pos vel sky", run = function(b)
    local sky, vx, vy = b:use_grid "sky", b.vel.x:list(), b.vel.y:list()
    local cohere, separate, match = settings.cohere, settings.separate, settings.match
    local too_close = settings.separation * settings.separation
    for bird in b:select("pos:in", { shuffled = true }) do
      local me, x, y, seen = bird:row(), 0, 0, 0
      for other, distance2, dx, dy in sky:neighbours(me, settings.sight) do
        local pull = distance2 < too_close and cohere - separate or cohere
        x, y, seen = x + dx * pull + vx[other] * match, y + dy * pull + vy[other] * match, seen + 1
      end
      x, y = vx[me] + x / math.max(seen, 1), vy[me] + y / math.max(seen, 1)
      local length = math.sqrt(x * x + y * y)
      vx[me], vy[me] = x / length, y / length
      sky:move(me, bird.pos.x + vx[me] * settings.speed, bird.pos.y + vy[me] * settings.speed)
    end
    b.vel.x, b.vel.y = vx, vy
  end }

  w:system { name = "measure", reads = "vel", writes = "flock", run = function(b)
    local x, y = b.vel.x:mean() or 0, b.vel.y:mean() or 0
    b.flock.alignment = math.sqrt(x * x + y * y)
  end }
  w:measure { name = "alignment", mean = "flock.alignment" }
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
  set_up = set_up,
}

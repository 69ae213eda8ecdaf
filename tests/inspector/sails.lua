-- A boat that live settings push along, until the tick `sinks_at` fails.
local function set_up(w, settings)
  w:component("pos", "x:f64 y:f64")
  w:table { name = "boats", components = "pos" }
  w:system { name = "sail", writes = "pos", run = function(b)
    if b.tick == settings.sinks_at then error("sunk") end
    if not settings.anchored then b.pos.x = b.pos.x + settings.wind.speed * settings.sails end
  end }
  w:spawn("boats")
  local names = {}
  for name, value in pairs(settings.wind) do names[#names + 1] = name .. "=" .. math.type(value) end
  assert(table.concat(names, " ") == "bearing=integer speed=float")
end

return {
  name = "sails",
  ticks = 10,
  settings = {
    wind = { speed = { 1.0, min = 0, max = 10, live = true }, bearing = 90 },
    sails = { 2, min = 1, live = true },
    anchored = { false, live = true },
    sinks_at = -1,
  },
  set_up = set_up,
}

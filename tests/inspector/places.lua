-- Positions that a map gets wrong: NaN, infinite and huge ones, integers, one point, none, absent ones, and a log's.
local function set_up(w)
  w:component("pos", "x:f64 y:f64")
  w:component("look", "kind:symbol sizes:f64[2]")
  w:component("shield", "strength:i32")
  w:table { name = "odd", components = "pos look", optional = "shield" }
  for i = 0, 99 do
    local look = { kind = i % 3 == 0 and "wolf" or "sheep", sizes = { (i % 2 * 2 - 1) * 1.7e308, i } }
    w:spawn("odd", { pos = { x = i % 10, y = i // 10 }, look = look, shield = i < 3 and { strength = i } or nil })
  end
  for _, x in ipairs { 0 / 0, math.huge, -1e300, 1e12 } do
    w:spawn("odd", { pos = { x = x }, look = { kind = "wolf" } })
  end

  w:component("position", "x:i16 y:u8")
  w:table { name = "one", components = "position" }
  w:spawn("one", { position = { x = -7, y = 200 } })
  w:table { name = "none", components = "pos look" }
  w:table { name = "nowhere", components = "shield" }

  w:table { name = "some", components = "look", optional = "pos" }
  for i = 1, 20 do w:spawn("some", { look = { kind = "k" .. i }, pos = i > 5 and { x = i } or nil }) end

  w:table { name = "marks", components = "pos", policy = "append" }
  for i = 1, 3 do w:emit("marks", { pos = { x = i } }) end
end

return { name = "places", ticks = 1, set_up = set_up }

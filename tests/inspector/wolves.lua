-- Wolf n eats in the first three ticks, and dies at tick n + 4, which no log records.
-- Tick t logs t as the noise of the pack.
local function set_up(w, settings)
  w:component("pos", "x:f32 y:f32")
  w:component("life", "until_tick:i32")
  w:component("about", "wolf:entity")
  w:component("noise", "level:f64")
  w:table { name = "wolves", components = "pos life" }
  w:table { name = "meals", components = "about", policy = "append" }
  w:table { name = "howls", components = "noise", policy = "append" }
  for n = 0, settings.wolves - 1 do
    w:spawn("wolves", { pos = { x = n, y = n % 3 }, life = { until_tick = n + 4 } })
  end
  w:table { name = "pack", components = "noise" }
  w:spawn("pack", {})

  w:system { name = "live", tables = "wolves", reads = "life", destroys = "wolves", emits = "meals", run = function(b)
    for e in b:select "life:in" do
      if b.tick < 3 then b:emit("meals", { about = { wolf = e:entity() } }) end
      if b.tick + 1 == e.life.until_tick then b:destroy(e:entity()) end
    end
  end }
  w:system { name = "howl", tables = "pack", reads = "noise", emits = "howls", run = function(b)
    b:emit("howls", { noise = { level = b.tick + 1 } })
  end }
end

return { name = "wolves", ticks = 30, hz = 1000, settings = { wolves = 24 }, set_up = set_up }

-- For plots and tables: a resource that changes, a log that sheds rows, and drops with awkward sizes.
local function set_up(w, settings)
  w:resource("tank", "level:f32 stage:enum(filling,full)")
  w:component("drop", "n:i32 size:f64")
  w:component("dye", "shade:u8")
  w:component("flow", "inward:i32 outward:i32")
  w:table { name = "drops", components = "drop", optional = "dye" }
  w:table { name = "flows", components = "flow", policy = "append", keep = 4 }
  for n = 0, 99 do
    local size = n == 99 and 0 / 0 or (n * 37 % 50 - 10) * settings.scale
    w:spawn("drops", { drop = { n = n, size = size }, dye = n % 4 == 0 and { shade = n % 3 } or nil })
  end
  w:table { name = "taps", components = "dye" }
  w:spawn("taps", {})
  w:system { name = "fill", tables = "taps", writes = "dye tank", emits = "flows", run = function(b)
    b.tank.level = (b.tick + 1) / 2
    b.tank.stage = b.tick >= 4 and "full" or "filling"
    for tap in b:select "dye:update" do tap.dye.shade = b.tick % 2 end
    b:emit("flows", { flow = { inward = b.tick + 1, outward = 2 } })
  end }
end

return { name = "tank", ticks = 20, settings = { scale = 0.25 }, plot = "flows:flow tank.level", set_up = set_up }

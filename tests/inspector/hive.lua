-- A hexagonal lattice with values in its cells. The last bee is nowhere, and only the first has a load.
return {
  name = "hive",
  ticks = 2,
  settings = { width = 8, height = 6, regions = 1 },
  set_up = function(w, settings)
    w:component("spot", "x:i32=-1 y:i32=-1")
    w:component("job", "rank:i16 serial:i64 heat:f64")
    w:component("load", "grams:f32")
    w:component("comb", "honey:f32 ripe_at:i32")
    w:table { name = "bees", components = "spot job", optional = "load" }
    local hive = w:lattice { name = "hive", width = settings.width, height = settings.height, tables = "bees",
      neighbourhood = "hexagonal", position = "spot", components = "comb",
      regions = { settings.regions, settings.regions } }
    for cell = 1, settings.width * settings.height do
      hive:set("comb.honey", cell, cell - 1)
      hive:set("comb.ripe_at", cell, (cell - 1) % 3)
    end
    for i, rank in ipairs { 7, -2, 7, 300 } do
      w:spawn("bees", { spot = i < 4 and { x = i, y = i } or nil, load = i == 1 and { grams = 2 } or nil,
        job = { rank = rank, serial = (1 << 53) + i, heat = 1000 + i / 1000 } })
    end
    w:look { table = "bees", shape = "square", by = "job.rank", colour = "7=red -2=#0000ff" }
    w:look { table = "hive", by = "comb.ripe_at <= tick", colour = "brown yellow" }
  end,
}

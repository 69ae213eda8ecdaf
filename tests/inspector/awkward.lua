-- What a page gets wrong: markup in symbols, integers that a double rounds, 2,000 columns, and a tick that fails.
local WIDE_COMPONENTS, FIELDS = 40, 50

local function define_wide_table(w)
  local components, fields = {}, {}
  for i = 1, FIELDS do fields[i] = ("f%d:i32=%d"):format(i, i) end
  for i = 1, WIDE_COMPONENTS do
    components[i] = "c" .. i
    w:component(components[i], table.concat(fields, " "))
  end
  w:table { name = "wide", components = table.concat(components, " ") }
  w:spawn_many("wide", 3, {})
end

local function set_up(w, settings)
  w:component("pos", "x:f32 y:f32")
  w:component("tag", "text:symbol big:i64 friend:entity")
  w:table { name = "things", components = "pos tag" }
  local first = w:spawn("things", { tag = { text = "<img src=x>", big = 9007199254740993 } })
  w:spawn("things", { pos = { x = 1, y = 1 }, tag = { text = "<b>&amp;</b>", big = math.mininteger, friend = first } })
  define_wide_table(w)

  w:system { name = "sink", writes = "pos.y", run = function(b) b.pos.y = b.pos.y - 0.5 end }
  w:system { name = "fuse", reads = "pos", run = function(b)
    if b.tick == settings.fail_at then error("<i>burnt</i> out") end
  end }
end

return { name = "awkward", ticks = 3, hz = 100, settings = { fail_at = -1 }, set_up = set_up }

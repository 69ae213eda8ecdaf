-- Every kind of table and value, for the tests of the routes. Each tick one thing dies, and one is born in its slot.
local TEXTS = { 'say "hi"\\', "<b>&amp;</b>", "bell\a\nline", "", "long prefix b", "long prefix a", "long pre", "é" }
local REALS = { 0 / 0, 1 / 0, -1 / 0, -0.0, 0.0, 0.1, -2.5 }
local WHOLES = { math.mininteger, math.maxinteger, -1, 9007199254740993, 9007199254740992 }

local function nth(list, n) return list[n % #list + 1] end

local function thing(n, friend)
  return {
    pos = { x = n, y = n % 3 },
    odd = { n = n, text = nth(TEXTS, n), real = nth(REALS, n), signed = nth(WHOLES, n), unsigned = nth(WHOLES, n + 1) },
    link = { to = friend, pair = { n % 7, 2 } },
    shield = n % 3 == 0 and { hp = n % 4 - 1 } or nil,
    hungry = n % 2 == 0 or nil,
  }
end

local function set_up(w)
  w:component("pos", "x:f32 y:f32")
  w:component("odd", "n:i32 text:symbol real:f64 signed:i64 unsigned:u64")
  w:component("link", "to:entity pair:u8[2]")
  w:component("shield", "hp:i8")
  w:component "hungry"
  w:component("note", "about:entity size:f64")
  w:component("place", "east:f32 north:f32")
  w:component("spot", "x:i16 y:i16")
  w:resource("clock", "ticks:i64")
  w:table { name = "things", components = "pos odd link", optional = "shield hungry" }
  w:table { name = "nothing", components = "spot place" }
  w:table { name = "spots", components = "spot" }
  w:grid { name = "index", table = "nothing", position = "place" }
  w:table { name = "notes", components = "note", policy = "append" }
  w:table { name = "recent", components = "note", policy = "append", keep = 2 }
  w:observer { name = "gone", table = "things", event = "died" }

  local first = w:spawn("things", thing(0))
  for n = 1, 59 do w:spawn("things", thing(n, first)) end

  w:system { name = "age", tables = "things", reads = "odd", writes = "pos.y clock", spawns = "things",
    destroys = "things", emits = "notes recent", run = function(b)
      b.clock.ticks = b.tick + 1
      for e in b:select "odd:in pos:update" do
        local n = e.odd.n
        if n % 5 == 0 then e.pos.y = e.pos.y + 1 end
        if n == b.tick + 1 then b:destroy(e:entity()) end
        if n == 0 or n == b.tick + 2 or n == b.tick + 3 then
          local note = { note = { about = e:entity(), size = n % 4 == 3 and 0 / 0 or n } }
          b:emit("notes", note)
          b:emit("recent", note)
        end
      end
      b:spawn("things", thing(100 + b.tick))
    end }
  w:system { name = "mend", tables = "things", writes = "pos.y", takes_over = "age", run = function() end }
end

return { name = "oddments", ticks = 30, hz = 0.01, set_up = set_up }

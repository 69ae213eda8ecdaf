-- Texts that come and go, so that the world forgets them. Each tick renames every row, and logs the first name.
local function set_up(w)
  w:component("tag", "name:symbol")
  w:resource("tally", "sum:u8 least:i32")
  w:table { name = "people", components = "tag" }
  w:table { name = "roll", components = "tag", policy = "append", keep = 1 }
  for i = 1, 200 do w:spawn("people", { tag = { name = "0." .. i } }) end

  w:system { name = "rename", tables = "people", writes = "tag", emits = "roll",
    adds = "wrap(tally.sum) min(tally.least)",
    run = function(b)
      local i = 0
      for e in b:select "tag:update" do
        i = i + 1
        e.tag.name = (b.tick + 1) .. "." .. i
      end
      b:emit("roll", { tag = { name = (b.tick + 1) .. ".1" } })
    end }
end

return { name = "names", ticks = 200, hz = 1000, set_up = set_up }

-- A directed network with no positions and no look: a square mesh, and three nodes by themselves. At tick 1 a new node
-- joins it.
local SIDE = 8

return {
  name = "web",
  ticks = 3,
  set_up = function(w)
    w:component("rumour", "stage:enum(unaware,telling,bored)")
    w:table { name = "people", components = "rumour" }
    local ties = w:network { name = "ties", table = "people", directed = true }
    local people = {}
    local function tie(from, to) w:spawn("ties", { edge = { source = people[from], target = people[to] } }) end
    for i = 1, SIDE * SIDE + 3 do
      people[i] = w:spawn("people", { rumour = { stage = i < 10 and "bored" or i < 20 and "telling" or "unaware" } })
      if i <= SIDE * SIDE and i % SIDE ~= 1 then tie(i - 1, i) end
      if i <= SIDE * SIDE and i > SIDE then tie(i - SIDE, i) end
    end
    w:system { name = "join", tables = "people", reads = "rumour", spawns = "people", writes = "ties", run = function(b)
      if b.tick == 1 then ties:link(b:entities("people")[1], b:spawn("people")) end
    end }
  end,
}

-- Two groups share a town. One by one, in a new random order each tick, an agent with too few neighbours of its own
-- group moves to a random empty house. Mild wishes are enough to segregate them.
--
-- These are the rules of the Agents.jl framework comparison, at its small size. One thing differs: an agent that moves
-- stops being happy, where there the flag is only ever set.
local function set_up(w, settings)
  local side, radius, wanted = settings.side, settings.radius, settings.wanted
  assert(settings.agents <= side * side, "there are more agents than houses; lower agents, or raise side")

  w:component("pos", "x:i32=-1 y:i32=-1")
  w:component("group", "id:u8=1")
  w:component("mood", "happy:bool")
  w:resource("census", "happy:i64")
  w:table { name = "agents", components = "pos group mood" }
  local town = w:lattice { name = "town", width = side, height = side, tables = "agents", single = true }
  w:look { table = "agents", shape = "square", by = "group.id", colour = "1=sky 2=orange" }

  w:spawn_many("agents", settings.agents // 2, { group = { id = 1 } })
  w:spawn_many("agents", (settings.agents + 1) // 2, { group = { id = 2 } })
  for agent in w:select "pos" do town:move(agent, town:random_empty()) end

  w:system { name = "settle", reads = "group", writes = "town mood", run = function(b)
    for agent in b:select("group:in mood:update", { shuffled = true }) do
      local happy = town:count_equal("group.id", agent.group.id, agent, radius) >= wanted
      local house = not happy and town:random_empty(agent)
      if house then town:move(agent, house) end
      agent.mood.happy = happy
    end
  end }

  w:system { name = "count", reads = "mood", writes = "census", run = function(b)
    b.census.happy = b.mood.happy:count()
  end }
  w:measure { name = "happy", sum = "census.happy" }
end

return {
  name = "schelling",
  ticks = 20,
  hz = 1,
  settings = {
    side = { 40, min = 1, max = 10000 },
    agents = { 1000, min = 0 },
    radius = { 1, min = 0, max = 10000 }, -- of the square of houses that are neighbours
    wanted = { 3, min = 0 }, -- neighbours of its own group that make an agent happy
  },
  set_up = set_up,
}

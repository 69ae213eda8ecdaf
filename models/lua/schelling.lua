-- Two groups share a town. One by one, in a new random order each tick, an agent with too few neighbours of its own
-- group moves to a random empty house. Mild wishes are enough to segregate them.
--
-- These are the rules of the Agents.jl framework comparison, at its small size. One thing differs: an agent that moves
-- stops being happy, where there the flag is only ever set.
local random, min, max = math.random, math.min, math.max

local EMPTY = 0

local function set_up(w, settings)
  local side, radius = settings.side, settings.radius
  assert(settings.agents <= side * side, "there are more agents than houses; lower agents, or raise side")

  local function house_at(x, y) return (y - 1) * side + x end
  local function place_of(house) return (house - 1) % side + 1, (house - 1) // side + 1 end

  -- The group in each house, and a list of the empty ones. Each tick makes these anew.
  local function survey(agents)
    local town, empty = {}, {}
    for house = 1, side * side do town[house] = EMPTY end
    for agent in agents do
      local x, y = agent.pos.x, agent.pos.y
      assert(x >= 1 and x <= side and town[house_at(x, y)] == EMPTY, "an agent is outside the town, or shares a house")
      town[house_at(x, y)] = agent.group.id
    end
    for house, group in ipairs(town) do
      if group == EMPTY then empty[#empty + 1] = house end
    end
    return town, empty
  end

  local function alike_around(town, x, y)
    local group, count = town[house_at(x, y)], -1 -- less the agent itself
    for near_y = max(y - radius, 1), min(y + radius, side) do
      for house = house_at(max(x - radius, 1), near_y), house_at(min(x + radius, side), near_y) do
        if town[house] == group then count = count + 1 end
      end
    end
    return count
  end

  w:component("pos", "x:i32 y:i32")
  w:component("group", "id:u8=1")
  w:component("mood", "happy:bool")
  w:resource("census", "happy:i64")
  w:table { name = "agents", components = "pos group mood" }

  local _, vacant = survey(w:select "pos:in group:in")
  for i = 1, settings.agents do
    local pick = random(#vacant)
    local x, y = place_of(vacant[pick])
    vacant[pick] = vacant[#vacant]
    vacant[#vacant] = nil
    w:spawn("agents", { pos = { x = x, y = y }, group = { id = i % 2 + 1 } })
  end

  w:system { name = "settle", reads = "group", writes = "pos mood", run = function(b)
    local town, empty = survey(b:select "pos:in group:in")
    for agent in b:select("pos:update mood:update", { shuffled = true }) do
      local x, y = agent.pos.x, agent.pos.y
      agent.mood.happy = alike_around(town, x, y) >= settings.wanted
      if not agent.mood.happy and #empty > 0 then
        local pick = random(#empty)
        local old, new = house_at(x, y), empty[pick]
        town[new], town[old], empty[pick] = town[old], EMPTY, old
        agent.pos.x, agent.pos.y = place_of(new)
      end
    end
  end }

  w:system { name = "count", reads = "mood", writes = "census", run = function(b)
    b.census.happy = b.mood.happy:count()
  end }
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
  plot = "census.happy",
  set_up = set_up,
}

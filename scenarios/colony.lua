-- Two factions haul, build and fight on a map of tiles. docs/tutorials/mods.md shows how to change it with mods.
return {
  model = "colony",
  seed = 1,
  ticks = 1800,
  hz = 60,
  map = { side = 64, rock = 0.08, marsh = 0.1 }, -- tiles along a side, and the part of them that is each
  colonists = {
    count = 256, -- recruits replace the dead
    speed = 4, -- tiles a second; a marsh takes three times as long
    sight = 8, -- how many tiles away it finds a site or a stack
    reach = 1.5, -- and strikes an enemy
    damage = 40, -- a second, of a health of 100
  },
  stacks_each = 2, -- how many lie about, for each colonist
  sites_each = 1.2,
  lifetime = 90, -- seconds that a stack, a site, a building or a corpse lasts, on average

  -- A new stack or site is of each kind as often as its share.
  items = {
    wood = { share = 3 },
    stone = { share = 2 },
  },
  -- A site needs these items in order, and then seconds of work. It adds its cost to its tile; 1000 is a wall.
  plans = {
    hut = { share = 3, needs = { "wood", "wood", "stone" }, work = 2, cost = 1 },
    wall = { share = 1, needs = { "stone" }, work = 1, cost = 1000 },
  },
}

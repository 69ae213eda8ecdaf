-- A mod for the colony: berries grow, colonists eat those that they pass, and the hungry are slow.
local tw = require "tickwork"

return {
  name = "hunger",
  settings = { meal = { 20.0, min = 0 } }, -- seconds that a berry lasts

  patch = function(data)
    data.items.berry = { share = 2 }
    data.plans.larder = { share = 1, needs = { "wood", "berry" }, work = 1, cost = 1 }
  end,

  set_up = function(w, settings)
    w:component("belly", "food:f32=5")
    w:extend("colonists", { components = "belly" })

    w:system { name = "eat", in_phase = "act", every = 10, reads = "pos stack_grid", writes = "belly",
      looks_up = "stacks:item.kind", destroys = "stacks", run = function(b)
        local stack = b:nearest("stack_grid", 1)
        local eats = b.belly.food:le(0) & b:column("stacks:item.kind"):at(stack):eq "berry"
        b.belly.food = tw.where(eats, settings.meal, tw.max(b.belly.food - b.dt, 0))
        b:destroy_many(b:entities("stacks"):at(stack:pick(eats)))
      end }

    w:system { name = "flag", in_phase = "think", takes_over = "set_pace", reads = "belly", writes = "pace",
      run = function(b)
        b.pace.speed = tw.where(b.belly.food:gt(0), b.pace.speed, b.pace.speed * 0.75)
      end }
  end,
}

-- One more person falls ill each tick, and the run stops when all have.
local function set_up(w, settings)
  w:component("health", "stage:enum(well,ill) days:i32")
  w:table { name = "people", components = "health" }
  w:spawn_many("people", settings.people)
  w:system { name = "spread", writes = "health", run = function(b)
    for person in b:select "health:update" do
      if person:row() <= b.tick + 1 then person.health.stage = "ill" end
      person.health.days = person.health.days + 1
    end
    if b.tick + 1 == b.count then b:stop() end
  end }
  w:measure { name = "people", count = "people", by = "health.stage" }
  w:measure { name = "days", mean = "health.days", every = 4 }
  w:measure { name = "healthy_days", mean = "health.days", where = "health.stage == well" }
  w:measure { name = "odd", run = function(b) return { ['<b>&"\t'] = b.tick } end }
end

return { name = "census", ticks = 5000, hz = 1, settings = { people = 10 }, set_up = set_up }

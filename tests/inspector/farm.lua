-- Each way in which a cell can change or an entity end. The hens are numbered from 1, and hen n is killed at tick 10 n.
local function set_up(w, settings)
  w:component("pos", "x:f32 y:f32")
  w:component("tag", "n:i32")
  w:component("life", "age:i32")
  w:component("body", "weight:i32 mood:enum(calm,cross)")
  w:component("feed", "grain:i32@reset")
  w:component("nest", "mother:entity@destroy")
  w:component("diary", "days:i32[]")
  w:component("perch", "by:entity@reset key:f32@reset")
  w:table { name = "hens", components = "pos tag life body feed diary perch" }
  w:table { name = "eggs", components = "nest" }
  w:table { name = "kills", components = "tag", policy = "append" }
  for n = 1, 3 do w:spawn("hens", { pos = { x = n, y = n }, tag = { n = n } }) end

  w:system { name = "age", tables = "hens", writes = "life", run = function(b)
    for e in b:select "life:update" do e.life.age = e.life.age + 1 end
  end }
  w:system { name = "fatten", tables = "hens", writes = "body diary", run = function(b)
    if b.tick ~= 4 then return end
    for e in b:select "body:update diary:update" do
      e.body.weight = settings.weight
      e.body.mood = "cross"
      e.diary.days:push(4)
    end
  end }
  w:system { name = "scatter", tables = "hens", reads = "tag", adds = "feed.grain", claims = "perch",
    run = function(b)
      if b.tick ~= 6 then return end
      for e in b:select "tag:in" do
        b:add("feed.grain", e:entity(), 2)
        b:claim("perch", e:entity(), e:entity(), 1)
      end
    end }
  w:system { name = "lay", tables = "hens", reads = "tag", spawns = "eggs", run = function(b)
    if b.tick ~= settings.lay_at then return end
    for e in b:select "tag:in" do b:spawn("eggs", { nest = { mother = e:entity() } }) end
  end }
  w:system { name = "fox", tables = "hens", reads = "tag", destroys = "hens", emits = "kills", run = function(b)
    for e in b:select "tag:in" do
      if b.tick == settings.fox * e.tag.n - 1 then
        b:emit("kills", { tag = { n = e.tag.n } })
        b:destroy(e:entity())
      end
    end
  end }
end

return { name = "farm", ticks = 25, hz = 1000, settings = { weight = 7, lay_at = 8, fox = 10 }, set_up = set_up }

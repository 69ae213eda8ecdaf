-- The Lua contestants: move.lua LIBRARY WORKLOAD ENTITIES THREADS [ROUNDS], where the library is tickwork or luaecs.
-- Every value is a small multiple of DT, so f32 and f64 arithmetic give the same answer.
local library, workload = arg[1], arg[2]
local count, rounds = math.tointeger(arg[3]), math.tointeger(arg[5] or 4)
local DT = 1 / 64

local function entity(i)
  return { pos = { x = i % 1000, y = i % 777 }, vel = { x = i % 7 - 3, y = i % 5 - 2 } }
end

local function move_rows(source)
  local dt = DT
  for e in source:select "pos:update vel:in" do
    local pos, vel = e.pos, e.vel
    pos.x = pos.x + vel.x * dt
    pos.y = pos.y + vel.y * dt
  end
end

-- The bodies of Tickwork's system, by workload.
local systems = {
  ["lua-move:select"] = move_rows,
  ["lua-move:each"] = function(b)
    local dt = b.dt
    b:each("pos:update vel:in", function(x, y, vx, vy) return x + vx * dt, y + vy * dt end)
  end,
  ["lua-move:columns"] = function(b)
    b.pos.x = b.pos.x + b.vel.x * b.dt
    b.pos.y = b.pos.y + b.vel.y * b.dt
  end,
}

-- Each returns a world, and a function that runs one round.
local libraries = {}

function libraries.tickwork()
  local w = require("tickwork").world { hz = 1 / DT, threads = math.tointeger(arg[4]) }
  w:component("pos", "x:f32 y:f32")
  w:component("vel", "x:f32 y:f32")
  w:table { name = "things", components = "pos vel" }
  w:system { name = "move", writes = "pos", reads = "vel", run = assert(systems[workload], "unknown workload") }
  for i = 1, count do w:spawn("things", entity(i)) end
  return w, function() w:step() end
end

function libraries.luaecs()
  local w = require("ecs").world()
  w:register { name = "pos", "x:float", "y:float" }
  w:register { name = "vel", "x:float", "y:float" }
  for i = 1, count do w:new(entity(i)) end
  w:update()
  return w, function() move_rows(w) end
end

local w, round = libraries[library]()
collectgarbage()
local seconds = {}
for i = 1, rounds do
  local start = os.clock()
  round()
  seconds[i] = os.clock() - start
end
-- As in the harness, the first round of several is a warm-up.
if rounds > 1 then table.remove(seconds, 1) end
table.sort(seconds)

local answer = 0
for e in w:select "pos:in" do
  local mixed = (math.tointeger(e.pos.x / DT) << 32 ~ math.tointeger(e.pos.y / DT)) * 0x9E3779B97F4A7C15
  answer = answer + (mixed ~ mixed >> 32)
end
print(('{"figure": %.4f, "answer": "%016x"}'):format(seconds[#seconds // 2 + 1] * 1e9 / count, answer))

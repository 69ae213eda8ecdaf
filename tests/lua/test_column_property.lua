-- Random programs of column arithmetic, against the same arithmetic on plain Lua numbers, row by row.
local expect = require "expect"
local tw = require "tickwork"

local ROWS = 300 -- more than a tile, and not a whole number of vectors
local FIELDS = { a = "f32", b = "f32", c = "f64", d = "f64", i = "i64", j = "i16", k = "u8", m = "bool" }
local NAMES = { "a", "b", "c", "d", "i", "j", "k", "m" }

local function round(type, x)
  if type ~= "f32" then return x end
  if math.abs(x) >= 0x1.ffffffp127 then return x * math.huge end
  return (string.unpack("f", string.pack("f", x)))
end

local function choose(list) return list[math.random(#list)] end

local function random_value(type)
  if type == "bool" then return math.random(2) == 1 end
  if type == "u8" then return math.random(0, 255) end
  if type == "i16" then return math.random(-300, 300) end
  local rare = math.random(8) == 1
  if type == "i64" then return rare and choose { 0, -1, math.mininteger, math.maxinteger } or math.random(-9, 9) end
  return round(type, rare and choose { 0.0, -0.0, 1.0, 2.0, 1 / 0, -1 / 0, 0 / 0, 1e-40 } or math.random() * 20 - 10)
end

-- A pair is a column or constant as `real`, its type, and `at(row)`, which plain Lua has worked out.
local function pair(real, type, at)
  local values = {}
  for row = 1, ROWS do values[row] = at(row) end
  return { real = real, type = type, at = function(row) return values[row] end }
end

local function constant()
  local value = random_value(choose { "i16", "f64" })
  return { real = value, type = math.type(value) == "float" and "number" or "i64", at = function() return value end }
end

local function common_type(x, y)
  for _, type in ipairs { "f64", "f32", "number" } do
    if x.type == type or y.type == type then return type == "number" and "f64" or type end
  end
  return "i64"
end

local function as(type, x)
  if type == "i64" then return x end
  if math.type(x) == "float" then return round(type, x) end
  -- Rounding to f64 first would round twice; setting the last bit that it keeps makes that harmless.
  if type == "f32" and (x > 1 << 53 or x < -(1 << 53)) and x & 2047 ~= 0 then x = x & ~2047 | 2048 end
  return round(type, x + 0.0)
end

local function min(x, y) return (y < x or y ~= y) and y or x end
local function max(x, y) return (y > x or y ~= y) and y or x end
local function floor(x) return x // 1 end

-- Each is tried on columns and, unless it has a `plain` form, on Lua's numbers too.
local ARITHMETIC = {
  { function(x, y) return x + y end },
  { function(x, y) return x - y end },
  { function(x, y) return x * y end },
  { function(x, y) return x / y end, floats = true },
  { function(x, y) return x % y end, divides = true, fits = true },
  {
    function(x, y) return x // y end,
    divides = true,
    plain = function(x, y, type) return type == "f32" and floor(round(type, x / y)) or x // y end,
  },
  { tw.min, plain = min },
  { tw.max, plain = max },
  { function(x) return -x end, unary = true },
  { function(x) return x ^ 2 end, unary = true, floats = true },
  { tw.abs, unary = true, plain = math.abs },
  { tw.floor, unary = true, plain = floor },
  { tw.sqrt, unary = true, floats = true, plain = math.sqrt },
}
local COMPARISONS = {
  { "lt", function(x, y) return x < y end },
  { "le", function(x, y) return x <= y end },
  { "gt", function(x, y) return x > y end },
  { "ge", function(x, y) return x >= y end },
  { "eq", function(x, y) return x == y end },
  { "ne", function(x, y) return x ~= y end },
}

local function arithmetic(x, y)
  local rule = choose(ARITHMETIC)
  if rule.unary then y = x elseif math.random(2) == 1 then x, y = y, x end
  local type = common_type(x, y)
  if type == "i64" and rule.floats then type = "f64" end
  for row = 1, type == "i64" and rule.divides and ROWS or 0 do
    if y.at(row) == 0 then return expect.error("divides an integer by zero", rule[1], x.real, y.real) and nil end
  end
  local real = rule.unary and rule[1](x.real) or rule[1](x.real, y.real)
  local plain = rule.plain or rule[1]
  for row = 1, type == "i64" and not rule.fits and ROWS or 0 do
    if math.abs(plain(x.at(row) + 0.0, y.at(row) + 0.0) - plain(x.at(row), y.at(row))) > 2 ^ 62 then
      expect.error("overflowed an i64 at row " .. row .. ";", real.list, real)
      real = real | 0
      break
    end
  end
  return pair(real, type, function(row) return round(type, plain(as(type, x.at(row)), as(type, y.at(row)), type)) end)
end

local function comparison(x, y)
  local name, plain = table.unpack(choose(COMPARISONS))
  local type = common_type(x, y)
  if type == "f32" and x.type ~= y.type and not math.type(y.real) then type = "f64" end
  return pair(x.real[name](x.real, y.real), "bool", function(row)
    return plain(as(type, x.at(row)), as(type, y.at(row)))
  end)
end

local function logic(p, q)
  local which = math.random(4)
  if which == 1 then return pair(p.real & q.real, "bool", function(row) return p.at(row) and q.at(row) end) end
  if which == 2 then return pair(p.real | q.real, "bool", function(row) return p.at(row) or q.at(row) end) end
  if which == 3 then return pair(p.real ~ q.real, "bool", function(row) return p.at(row) ~= q.at(row) end) end
  return pair(~p.real, "bool", function(row) return not p.at(row) end)
end

local function where(mask, x, y)
  local type = common_type(x, y)
  return pair(tw.where(mask.real, x.real, y.real), type, function(row)
    return as(type, mask.at(row) and x.at(row) or y.at(row))
  end)
end

local function check(each)
  if each.type ~= "i64" then expect.equal(each.real:type(), each.type) end
  for row, got in ipairs(each.real:list()) do
    local wanted = each.at(row)
    local same = got == wanted and (got ~= 0 or 1 / got == 1 / wanted) or got ~= got and wanted ~= wanted
    if not same or math.type(got) ~= math.type(wanted) then
      error(("row %d of %s is %s, wanted %s"):format(row, each.real, got, wanted))
    end
  end
end

-- Columns are made, shared and assigned in any order, and only looked at when all that is over.
local function run_program(b, state)
  local numbers, masks = {}, {}
  local function keep(each) if each then table.insert(each.type == "bool" and masks or numbers, each) end end
  local function read(name)
    local type = FIELDS[name]:find "^[iu]" and "i64" or FIELDS[name]
    return pair(b.v[name], type, function(row) return state[name][row] end)
  end
  local function recent() return numbers[math.max(1, #numbers - math.random(0, math.random(2) == 1 and 2 or 20))] end
  local function partner() return math.random(3) == 1 and constant() or recent() end
  for _, name in ipairs(NAMES) do keep(read(name)) end
  for _ = 1, 60 do
    local step, name = math.random(12), choose(NAMES)
    if step <= 5 then keep(arithmetic(recent(), partner()))
    elseif step == 6 then keep(comparison(recent(), partner()))
    elseif step == 7 then keep(logic(choose(masks), choose(masks)))
    elseif step == 8 then keep(where(choose(masks), partner(), partner()))
    elseif step == 9 then keep(read(name))
    elseif step == 10 then
      for e in b:select "v:update" do
        if math.random(50) == 1 then e.v.a = e.v.b end
        if math.random(50) == 1 then e.v.k = 7 end
      end
      for _, written in ipairs { "a", "k" } do state[written] = b.v[written]:list() end
    else
      local source = name == "m" and choose(masks) or choose(numbers)
      if source.type == FIELDS[name] then
        b.v[name] = source.real
        for row = 1, ROWS do state[name][row] = source.at(row) end
      end
    end
  end
  for _, name in ipairs(NAMES) do keep(read(name)) end
  for _, list in ipairs { numbers, masks } do
    for i = #list, 1, -1 do check(list[i]) end
  end
  return #numbers + #masks
end

local function run_seed(seed, options)
  math.randomseed(seed)
  local w = tw.world(options)
  local fields, state, values, checked = {}, {}, {}, 0
  for _, name in ipairs(NAMES) do
    fields[#fields + 1] = name .. ":" .. FIELDS[name]
    state[name] = {}
    for row = 1, ROWS do state[name][row] = random_value(FIELDS[name]) end
    values["v." .. name] = tw.column(state[name], FIELDS[name])
  end
  w:component("v", table.concat(fields, " "))
  w:table { name = "rows", components = "v" }
  w:spawn_many("rows", ROWS, values)
  w:system { name = "program", writes = "v", run = function(b) checked = checked + run_program(b, state) end }
  w:step(1)
  assert(checked > 16)
  return w:hash()
end

expect.test("random programs give Lua's values, and the same bits in every form", function()
  local forms = { { isa = "scalar" }, { checked = true } }
  for seed = 1, 16 do expect.equal(run_seed(seed, forms[seed % #forms + 1]), run_seed(seed, {})) end
end)

expect.test("the portable maths is the same on numbers and columns, and close to the C library's", function()
  local xs, ys = {}, {}
  for row = 1, ROWS do xs[row], ys[row] = math.random() * 9 + 0.01, row % 7 == 0 and 2 or math.random() * 4 - 2 end
  local unary = { sin = math.sin, cos = math.cos, exp = math.exp, log = math.log }
  local binary = { atan2 = math.atan, pow = function(x, y) return x ^ y end }
  for type, tolerance in pairs { f64 = 1e-15, f32 = 1e-6 } do
    local x, y = tw.column(xs, type), tw.column(ys, type)
    for _, functions in ipairs { unary, binary } do
      for name, plain in pairs(functions) do
        local count = functions == unary and 1 or 2
        for row, got in ipairs(tw[name](table.unpack({ x, y }, 1, count))) do
          local arguments = { x[row], count == 2 and y[row] or nil }
          expect.near(got, plain(table.unpack(arguments)), tolerance * math.abs(got))
          if type == "f64" then expect.equal(got, tw[name](table.unpack(arguments))) end
        end
      end
    end
  end
end)

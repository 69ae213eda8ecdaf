-- Runs a scenario with a small set of globals, and emits each value that it returns under its dotted key.
--
-- It gets the repeatable library and no metatables, so it gives the same settings in every process.
local repeatable, rewrite_powers, text, chunk_name, root_key, max_key, emit, say, model_maths, power_base = ...

local MAX_DEPTH, MAX_VALUES = 32, 250000

local withheld = {}
for name in ([[io os package require debug dofile loadfile load coroutine collectgarbage
               setmetatable getmetatable rawset warn]]):gmatch("%S+") do
  withheld[name] = true
end

local globals = repeatable.globals(function(name) return withheld[name] end)

model_maths.random = nil -- it needs a world
for name, portable in pairs(model_maths) do globals.math[name] = portable end
globals._POWER_BASE = power_base
math.randomseed(0)
function globals.math.randomseed(seed, ...) repeatable.forward(math.randomseed, seed or 0, ...) end

function globals.print(...)
  local refusal = say(repeatable.line_of(...))
  if refusal then error(refusal, 2) end
end

-- Running -------------------------------------------------------------------------------------------------------------

local function fail(message, ...) error(message:format(...), 0) end

local function run()
  -- A syntax error is reported from the text as it was written.
  local chunk = repeatable.compile(text, "=" .. chunk_name, globals)
  local portable = rewrite_powers(text)
  local ok, result = pcall(portable == text and chunk or repeatable.compile(portable, "=" .. chunk_name, globals))
  if ok then return result end
  local name = type(result) == "string" and result:match("%(global '(%w+)'%)$")
  if withheld[name] then fail("%s; a scenario is data, and has no %s", result, name) end
  error(result, 0)
end

-- Emitting ------------------------------------------------------------------------------------------------------------

local values, open = 1, {}

-- A table is counted before it is sorted and copied, so one that is too large is refused for its size, not its time.
local function count_items(t)
  for _ in next, t do
    values = values + 1
    if values > MAX_VALUES then fail("has more than the limit of %d values", MAX_VALUES) end
  end
end

local function is_name(key)
  if type(key) == "number" then return math.type(key) == "integer" end
  return not key:find("[%c.%[%]]") and key:find("%D")
end

local function emit_all(key, value, depth)
  local kind, where = type(value), key == "" and "the scenario" or key
  if #key > max_key then fail('a key that starts "%.40s" is longer than the limit of %d bytes', key, max_key) end
  if kind == "function" or kind == "nil" then fail("%s must be data, not a %s value", where, kind) end
  if kind == "string" and value:find("\0", 1, true) then fail("%s has a NUL byte in its text", where) end
  if key ~= "" then emit(key, value) end
  if kind ~= "table" then return end

  if open[value] then fail("%s is a table that contains itself", where) end
  if depth > MAX_DEPTH then fail("%s is nested deeper than the limit of %d tables", where, MAX_DEPTH) end
  count_items(value)
  local names, odd_type = repeatable.sorted_keys(value)
  if not names then fail("%s has a %s as a key; a key is a name or a place in a list", where, odd_type) end
  open[value] = true
  for _, name in ipairs(names) do
    if not is_name(name) then
      fail("%s has the key %q; a key is a name without dots or brackets, or a place in a list", where, name)
    end
    emit_all(key == "" and tostring(name) or key .. "." .. name, value[name], depth + 1)
  end
  open[value] = nil
end

local result = run()
if root_key == "" and type(result) ~= "table" then
  fail('must end with  return { model = "...", ... }  but it returns %s', result == nil and "nothing" or
       "a " .. type(result))
end
emit_all(root_key, result, 1)

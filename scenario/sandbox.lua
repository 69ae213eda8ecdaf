-- Runs a scenario with a small set of globals, and emits each value that it returns under its dotted key.
--
-- It gets the repeatable library and no metatables, so it gives the same settings in every process.
local repeatable, rewrite_powers, text, chunk_name, root_key, load_flatten, max_key, emit, say, model_maths,
  power_base = ...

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

local result = run()
if root_key == "" and type(result) ~= "table" then
  fail('must end with  return { model = "...", ... }  but it returns %s', result == nil and "nothing" or
       "a " .. type(result))
end
load_flatten(repeatable, max_key)(root_key, result, emit)

-- Runs the file of a model or a mod with the repeatable library, and later its set_up. model.c compiles this in, and
-- is `host`.
local repeatable, read_settings, rewrite_powers, host, tickwork, path, text = ...

local function fail(message, ...) error(path .. ": " .. message:format(...), 0) end

-- The model's globals -------------------------------------------------------------------------------------------------

local FILES = "it takes settings and --load, and gives results in logs"
local withheld = {
  io = FILES,
  os = "a run must not depend on the machine; b.tick and b.time are its clock",
  debug = "it runs in a sandbox",
  package = "require finds tickwork, and the Lua files beside the model",
  dofile = "use require",
  loadfile = "use require",
  load = "use require",
  coroutine = "one cannot be saved; keep its progress in a component",
  collectgarbage = "a run must not depend on the collector",
  warn = "use print",
}

local globals = repeatable.globals(function(name)
  if withheld[name] then error(("a model has no %s: %s"):format(name, withheld[name]), 3) end
end)
globals.rawset = rawset

function globals.print(...) host.say(repeatable.line_of(...)) end

function globals.getmetatable(value) return type(value) == "table" and getmetatable(value) or nil end

function globals.setmetatable(t, metatable)
  if type(metatable) == "table" and (rawget(metatable, "__gc") ~= nil or rawget(metatable, "__mode") ~= nil) then
    error("a model has no __gc or __mode: " .. withheld.collectgarbage, 2)
  end
  return (repeatable.forward(setmetatable, t, metatable))
end

-- Some builds of Lua keep these from 5.2.
for name in ("cosh sinh tanh pow log10 frexp ldexp"):gmatch("%S+") do globals.math[name] = nil end
for name, portable in pairs(host.maths) do globals.math[name] = portable end
function globals.math.randomseed() error("math.random follows the run's seed; set that with --seed", 2) end

globals._POWER_BASE = host.power_base

-- A syntax error is reported from the source as it was written.
local function compile(source, file)
  local chunk = repeatable.compile(source, "@" .. file, globals)
  local portable = rewrite_powers(source)
  return portable == source and chunk or repeatable.compile(portable, "@" .. file, globals)
end

-- variables_find.c follows `required_files` by its name, since their values belong to the model.
local folder, required_files, loading = path:match("^.*/") or "", { tickwork = tickwork }, {}

function globals.require(name)
  if required_files[name] ~= nil then return required_files[name] end
  if type(name) ~= "string" or (name .. "."):gsub("[%w_%-\128-\255]+%.", "") ~= "" then
    error('require takes "tickwork", or a name such as "rules" or "lib.rules" for a Lua file beside the model', 2)
  end
  if loading[name] then error(('"%s" requires itself, or failed when it was first required'):format(name), 2) end
  local file = folder .. name:gsub("%.", "/") .. ".lua"
  local source, reason = host.read(file)
  if not source then error(('cannot require "%s": %s: %s'):format(name, file, reason), 2) end
  loading[name] = true
  local value = compile(source, file)(name)
  required_files[name] = value == nil or value
  return required_files[name]
end

function tickwork.world() error("a model makes no world: its set_up is given one; see the Lua guide", 2) end

-- The world belongs to the host, and so do its files and its clock.
local function withhold_methods(methods)
  for name in ("step close restore reseed keep_ticks rollback save load record stop_recording replay"):gmatch("%S+") do
    assert(methods[name], name)
    methods[name] = function() error(("a model cannot call w:%s; that is up to what runs it"):format(name), 2) end
  end
end

-- The model -----------------------------------------------------------------------------------------------------------

local model = compile(text, path)()
if type(model) ~= "table" then
  fail("must end with  return { name = ..., set_up = function(w, settings) ... end }  but it returns %s",
       model == nil and "nothing" or "a " .. type(model))
end
if type(rawget(model, "model")) == "string" and rawget(model, "set_up") == nil then
  fail("is a scenario, and a %s is needed here; its model is %q", host.is_mod and "mod" or "model", model.model)
end
local well_formed, complaint = pcall(host.describe, model)
if not well_formed then fail("%s", complaint) end

local function settings(ask)
  local ok, result = pcall(read_settings, model.settings or {}, ask, repeatable.sorted_keys, host.hint,
                           host.is_mod and model.name or nil, host.live)
  return ok and result or fail("%s", result)
end

-- The defaults are checked now, as the model's own mistakes.
settings(nil)

return function(w, methods)
  withhold_methods(methods)
  local values = settings(host.ask)
  if host.settings_done() and model.set_up then model.set_up(w, values) end
end, model.patch

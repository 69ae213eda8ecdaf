-- Reads a model's settings by walking its defaults, whose shape and types are the schema. model.c compiles this in.
--
-- `ask(kind, key, default, min, max)` gives the host's value or the default, and a bad one is a set-up error. For the
-- kind "list" it gives the length of a list that was set whole, or nil. Without `ask`, this only checks the defaults.
-- A mod's settings are under `root`, which is its name.
-- `make_live(key, default, min, max)` gives a function that reads a setting's present value.
local defaults, ask, sorted_keys, hint, root, make_live = ...

local MAX_DEPTH = 32
local HOST_KEYS = { model = true, mods = true, seed = true, ticks = true, hz = true }

local function fail(message, ...) error(message:format(...), 0) end

local function names_of(key, t)
  return sorted_keys(t) or fail("the default of %s has a key that is neither a name nor a place in a list", key)
end

local function read_value(key, default, min, max)
  local kind = math.type(default) or type(default)
  if kind == "function" or kind == "userdata" then fail("the default of %s must be data, not a %s", key, kind) end
  if default ~= default then fail("the default of %s is NaN", key) end
  if not ask then return default end
  return ask(kind, key, default, min, max)
end

-- A live one is given as the function that reads it.
local function read_bounded(key, spec)
  local default, min, max, live = spec[1], spec.min, spec.max, spec.live
  local extra = #names_of(key, spec) - 1 - (min and 1 or 0) - (max and 1 or 0) - (live == nil and 0 or 1)
  if live ~= nil and type(live) ~= "boolean" then fail("in the default of %s, live must be true or false", key) end
  if live and type(default) == "string" then fail("%s is a string; only a number or a boolean can be live", key) end
  local is_switch = type(default) == "boolean" and not (min or max)
  if extra > 0 or not is_switch and not (math.type(default) and math.type(min or 0) and math.type(max or 0)) then
    fail("%s must be three numbers at most, such as { 5, min = 0, max = 10 }", key)
  end
  if not is_switch and (default < (min or default) or default > (max or default)) then
    fail("the default of %s is out of its range", key)
  end
  local value = read_value(key, default, min, max)
  if not live then return value end
  return ask and make_live(key, default, min, max) or function() return value end
end

local read

-- The items of a list that was set whole take after the first default.
local function read_list(key, items, depth)
  if #names_of(key, items) ~= #items then fail("the default of %s must be a list or have names, not both", key) end
  local length, list = ask and ask("list", key), {}
  for i = 1, length or #items do
    list[i] = read(key .. "." .. i, items[length and 1 or i], depth + 1)
    if type(list[i]) == "function" then fail("%s.%d is an item of a list, so it cannot be live; name it", key, i) end
  end
  return list
end

-- A mistyped name would silently be nil. The __name lets a lua field hold the table as plain data.
local function refuse_other_names(values, key, live, names)
  local function refuse(_, name)
    local read_live = live[name]
    if read_live then return read_live() end
    if type(name) ~= "string" then return nil end
    local owner = "settings" .. (root and key:sub(#root + 1) or key and "." .. key or "")
    error(('%s has no "%s"%s'):format(owner, name, hint(name, names)), 2)
  end
  local metatable = { __index = refuse, __name = "tickwork.settings" }
  if next(live) == nil then return setmetatable(values, metatable) end
  function metatable.__newindex(_, name, value)
    if live[name] then error(("the setting %s is live, so only the host changes it"):format(name), 2) end
    rawset(values, name, value)
  end
  function metatable.__pairs()
    local i = 0
    return function()
      i = i + 1
      if names[i] then return names[i], values[names[i]] end
    end
  end
  return setmetatable(values, metatable)
end

local function read_members(key, members, depth)
  local values, live, names = {}, {}, names_of(key or "settings", members)
  for _, name in ipairs(names) do
    if type(name) ~= "string" or name:find("[%c.%[%]]") or not name:find("%D") then
      fail("%s has the key %q; a key is a name without dots or brackets", key or "settings", name)
    end
    if not key and HOST_KEYS[name] then fail('settings cannot have "%s", which is a key of every scenario', name) end
    local value = read(key and key .. "." .. name or name, members[name], depth + 1)
    if type(value) == "function" then live[name] = value else values[name] = value end
  end
  return refuse_other_names(values, key, live, names)
end

function read(key, default, depth)
  if type(default) ~= "table" then return read_value(key, default) end
  if depth > MAX_DEPTH then fail("the default of %.40s... is nested deeper than %d tables", key, MAX_DEPTH) end
  if next(default) == nil then fail("the default of %s is empty; give it an item or a key, to show its type", key) end
  if default[1] == nil then return read_members(key, default, depth) end
  if default.min ~= nil or default.max ~= nil or default.live ~= nil then return read_bounded(key, default) end
  return read_list(key, default, depth)
end

return read_members(root, defaults, 1)

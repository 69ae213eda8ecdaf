-- Runs a scenario with a small set of globals, and flattens what it returns into dotted keys.
--
-- Nothing that the scenario can reach depends on an address, a hash seed or the clock, so it gives the same settings in
-- every process. It gets copies of the libraries and no metatables, so it cannot change how this file behaves.
local text, chunk_name, root_key, max_key, emit, say = ...

local MAX_DEPTH, MAX_VALUES, MAX_PRINTED = 32, 250000, 65536

local function set_of(names)
  local set = {}
  for name in names:gmatch("%S+") do set[name] = true end
  return set
end

local function copy(library)
  local result = {}
  for name, value in pairs(library) do result[name] = value end
  return result
end

-- Numbers and then strings, each in order; nil and the key's type if a key is neither.
local function sorted_keys(t)
  local numbers, strings = {}, {}
  for key in next, t do
    local keys = type(key) == "number" and numbers or type(key) == "string" and strings
    if not keys then return nil, type(key) end
    keys[#keys + 1] = key
  end
  table.sort(numbers)
  table.sort(strings)
  return table.move(strings, 1, #strings, #numbers + 1, numbers)
end

-- The repeatable library ----------------------------------------------------------------------------------------------

-- These two blame the scenario's line, which is two calls up.
local function keys_to_walk(t)
  if type(t) ~= "table" then error("expected a table to walk, not " .. type(t), 3) end
  local keys, odd_type = sorted_keys(t)
  if not keys then error("a table with a " .. odd_type .. " as a key has no repeatable order", 3) end
  return keys
end

local function refuse_addresses(...)
  local values = table.pack(...)
  for i = 1, values.n do
    local kind = type(values[i])
    if kind == "table" or kind == "function" then error("the text of a " .. kind .. " differs in every run", 3) end
  end
end

-- Calls a function of the standard library so that its complaints, too, name the scenario's line.
local function forward(f, ...)
  local ok, result = pcall(f, ...)
  if not ok then error(result, result == "not enough memory" and 0 or 3) end
  return result
end

local function ordered_pairs(t)
  local keys, i = keys_to_walk(t), 0
  return function()
    repeat i = i + 1 until keys[i] == nil or t[keys[i]] ~= nil
    return keys[i], t[keys[i]]
  end
end

local function ordered_next(t, after)
  for _, key in ipairs(keys_to_walk(t)) do
    if after == nil or (type(key) == type(after) and key > after) or (type(key) == "string" and math.type(after)) then
      return key, t[key]
    end
  end
  return nil
end

-- Lua's own sort picks pivots by the clock, which shows in the order of equal items.
local function stable_sort(list, before)
  if type(list) ~= "table" then error("expected a table to sort, not " .. type(list), 2) end
  if not before then return (forward(table.sort, list)) end
  local items, order = table.move(list, 1, #list, 1, {}), {}
  for i = 1, #items do order[i] = i end
  table.sort(order, function(a, b) return before(items[a], items[b]) or (a < b and not before(items[b], items[a])) end)
  for i = 1, #order do list[i] = items[order[i]] end
end

-- Methods such as ("%d"):format(1) reach the real string library, so that is changed before it is copied.
local format, string_methods = string.format, getmetatable("").__index
string_methods.dump = nil
function string_methods.format(pattern, ...)
  refuse_addresses(...)
  if type(pattern) == "string" and pattern:gsub("%%%%", ""):find("%%[-%d]*p") then
    error("%p differs in every run", 2)
  end
  return (forward(format, pattern, ...))
end

local globals = { pairs = ordered_pairs, next = ordered_next }
for name in pairs(set_of("assert error ipairs pcall rawequal rawget rawlen select tonumber type xpcall _VERSION")) do
  globals[name] = _G[name]
end
for name in pairs(set_of("math string table utf8")) do globals[name] = copy(_G[name]) end
globals._G = globals
globals.table.sort = stable_sort

math.randomseed(0)
function globals.math.randomseed(seed, ...) forward(math.randomseed, seed or 0, ...) end

function globals.tostring(value)
  refuse_addresses(value)
  return tostring(value)
end

local printed = 0
function globals.print(...)
  local words = table.pack(...)
  for i = 1, words.n do words[i] = tostring(words[i]) end
  local line = table.concat(words, " ")
  printed = printed + #line + 1
  if printed > MAX_PRINTED then error("printed more than the limit of " .. MAX_PRINTED .. " bytes", 2) end
  say(line)
end

-- A withheld name is nil. Any other unset name is an error, since a mistyped variable would silently drop its key.
local withheld = set_of([[io os package require debug dofile loadfile load coroutine collectgarbage
                          setmetatable getmetatable rawset warn]])
setmetatable(globals, {
  __index = function(_, name)
    if withheld[name] then return nil end
    error(format('"%s" is not defined; check its spelling, or quote it if it is text', name), 2)
  end,
})

-- Running -------------------------------------------------------------------------------------------------------------

local function fail(message, ...) error(format(message, ...), 0) end

local function with_advice(message)
  if type(message) ~= "string" then return message end
  local name = message:match("%(global '(%w+)'%)$")
  if withheld[name] then return format("%s; a scenario is data, and has no %s", message, name) end
  if message:find("near '<\\[12]%d%d>'$") then
    return message .. "; that character is not ASCII: look for a curly quote, a long dash or a no-break space"
  end
  if message:find("near '<\\27>'$") then return message .. "; that is a terminal's colour code: remove it" end
  return message
end

local function run()
  -- The space keeps a first byte of ESC from being taken for compiled Lua.
  local chunk, syntax_error = load(" " .. text:gsub("^#!", "--"), "=" .. chunk_name, "t", globals)
  if not chunk then error(with_advice(syntax_error), 0) end
  local ok, result = pcall(chunk)
  if not ok then error(with_advice(result), 0) end
  return result
end

-- Flattening ----------------------------------------------------------------------------------------------------------

local values, open = 0, {}

local function is_name(key)
  if type(key) == "number" then return math.type(key) == "integer" end
  return not key:find("[%c.%[%]]") and key:find("%D")
end

local function flatten(key, value, depth)
  local kind, where = type(value), key == "" and "the scenario" or key
  values = values + 1
  if values > MAX_VALUES then fail("has more than the limit of %d values", MAX_VALUES) end
  if #key > max_key then fail('a key that starts "%.40s" is longer than the limit of %d bytes', key, max_key) end
  if kind == "function" or kind == "nil" then fail("%s must be data, not a %s value", where, kind) end
  if kind == "string" and value:find("\0", 1, true) then fail("%s has a NUL byte in its text", where) end
  if key ~= "" then emit(key, value) end
  if kind ~= "table" then return end

  if open[value] then fail("%s is a table that contains itself", where) end
  if depth > MAX_DEPTH then fail("%s is nested deeper than the limit of %d tables", where, MAX_DEPTH) end
  local names, odd_type = sorted_keys(value)
  if not names then fail("%s has a %s as a key; a key is a name or a place in a list", where, odd_type) end
  open[value] = true
  for _, name in ipairs(names) do
    if not is_name(name) then
      fail("%s has the key %q; a key is a name without dots or brackets, or a place in a list", where, name)
    end
    flatten(key == "" and tostring(name) or key .. "." .. name, value[name], depth + 1)
  end
  open[value] = nil
end

local result = run()
if root_key == "" and type(result) ~= "table" then
  fail('must end with  return { model = "...", ... }  but it returns %s', result == nil and "nothing" or
       "a " .. type(result))
end
flatten(root_key, result, 1)

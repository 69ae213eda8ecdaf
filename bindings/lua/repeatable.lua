-- The part of Lua's library that acts alike in every process, for scenarios and models. It is compiled into its users.
--
-- Nothing here depends on an address, a hash seed or the clock. A script gets copies of the libraries, so it cannot
-- change how this file behaves. Errors blame the script's line, which is why their levels differ.
local repeatable = {}

local format, rawget = string.format, rawget

-- Numbers and then strings, each in order; nil and the key's type if a key is neither.
function repeatable.sorted_keys(t)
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

local function check_walkable(t)
  if type(t) ~= "table" then error("expected a table to walk, not " .. type(t), 3) end
end

local function refuse_key(kind)
  error(format("a table with a %s as a key has no repeatable order; keep its keys in a list too", kind), 3)
end

local function ordered_pairs(t)
  local metatable = getmetatable(t)
  if type(metatable) == "table" and rawget(metatable, "__pairs") then return metatable.__pairs(t) end
  check_walkable(t)
  local keys, odd_type = repeatable.sorted_keys(t)
  if not keys then refuse_key(odd_type) end
  local i = 0
  return function()
    repeat i = i + 1 until keys[i] == nil or rawget(t, keys[i]) ~= nil
    return keys[i], rawget(t, keys[i])
  end
end

local function precedes(a, b)
  if type(a) == type(b) then return a < b end
  return type(a) == "number"
end

local function ordered_next(t, after)
  check_walkable(t)
  local first
  for key in next, t do
    if type(key) ~= "number" and type(key) ~= "string" then refuse_key(type(key)) end
    if (after == nil or precedes(after, key)) and (first == nil or precedes(key, first)) then first = key end
  end
  if first == nil then return nil end
  return first, rawget(t, first)
end

-- Calls a function so that its complaints, too, name the script's line.
function repeatable.forward(f, ...)
  local ok, result = pcall(f, ...)
  if ok then return result end
  if type(result) ~= "string" or result == "not enough memory" then error(result, 0) end
  error(result:gsub("^repeatable:%d+: ", ""), 3)
end
local forward = repeatable.forward

-- Lua's own sort picks pivots by the clock, which shows in the order of equal items.
local function merge_sort(list, before)
  local count, width = #list, 1
  local from, to = table.move(list, 1, count, 1, {}), {}
  while width < count do
    for start = 1, count, 2 * width do
      local middle, stop = math.min(start + width, count + 1), math.min(start + 2 * width, count + 1)
      local left, right = start, middle
      for i = start, stop - 1 do
        if left == middle or (right < stop and before(from[right], from[left])) then
          to[i], right = from[right], right + 1
        else
          to[i], left = from[left], left + 1
        end
      end
    end
    from, to, width = to, from, 2 * width
  end
  table.move(from, 1, count, 1, list)
end

local function less(a, b) return a < b end

local function stable_sort(list, before)
  if type(list) ~= "table" then error("expected a table to sort, not " .. type(list), 2) end
  if before and type(before) ~= "function" then error("expected a function to sort by, not " .. type(before), 2) end
  if before then merge_sort(list, before) else forward(merge_sort, list, less) end
end

local function refuse_addresses(...)
  local values = table.pack(...)
  for i = 1, values.n do
    local kind = type(values[i])
    local has_address = kind == "table" or kind == "function" or kind == "userdata"
    if has_address and tostring(values[i]):find(format("%p", values[i]), 1, true) then
      error("the text of a " .. kind .. " differs in every run", 3)
    end
  end
end

local function plain_tostring(value)
  refuse_addresses(value)
  return tostring(value)
end

-- Methods such as ("%d"):format(1) reach the real string library, so that is changed before it is copied.
local string_methods = getmetatable("").__index
string_methods.dump = nil
function string_methods.format(pattern, ...)
  refuse_addresses(...)
  if type(pattern) == "string" and pattern:gsub("%%%%", ""):find("%%[-%d]*p") then
    error("%p differs in every run", 2)
  end
  return (forward(format, pattern, ...))
end

-- A script's globals, without `print`, and with Lua's own `math`. Reading a name that is unset calls `withheld(name)`,
-- and gives nil if that is true. Otherwise it is an error, since a mistyped variable would silently be nil.
function repeatable.globals(withheld)
  local globals = { pairs = ordered_pairs, next = ordered_next, tostring = plain_tostring }
  for name in ("assert error ipairs pcall rawequal rawget rawlen select tonumber type xpcall _VERSION"):gmatch("%S+") do
    globals[name] = _G[name]
  end
  for library in ("math string table utf8"):gmatch("%S+") do
    globals[library] = {}
    for name, value in pairs(_G[library]) do globals[library][name] = value end
  end
  globals._G = globals
  globals.table.sort = stable_sort
  return setmetatable(globals, {
    __index = function(_, name)
      if withheld(name) then return nil end
      error(format('"%s" is not defined; check its spelling, or quote it if it is text', name), 2)
    end,
  })
end

-- What `print` would write.
function repeatable.line_of(...)
  local words = table.pack(...)
  for i = 1, words.n do words[i] = tostring(words[i]) end
  return table.concat(words, " ")
end

-- Compiles source, never bytecode, or raises the syntax error.
function repeatable.compile(text, chunk_name, globals)
  -- The space keeps a first byte of ESC from being taken for compiled Lua.
  local chunk, message = load(" " .. text:gsub("^#!", "--"), chunk_name, "t", globals)
  if chunk then return chunk end
  if message:find("near '<\\[12]%d%d>'$") then
    message = message .. "; that character is not ASCII: look for a curly quote, a long dash or a no-break space"
  elseif message:find("near '<\\27>'$") then
    message = message .. "; that is a terminal's colour code: remove it"
  end
  error(message, 0)
end

return repeatable

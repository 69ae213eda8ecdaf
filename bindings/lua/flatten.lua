-- Turns nested tables into settings, for scenarios and for the patches of mods. It is compiled into its users.
local repeatable, max_key = ...

local MAX_DEPTH, MAX_VALUES = 32, 250000

local function fail(message, ...) error(message:format(...), 0) end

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

local function emit_all(key, value, depth, emit)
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
    emit_all(key == "" and tostring(name) or key .. "." .. name, value[name], depth + 1, emit)
  end
  open[value] = nil
end

-- Calls emit(key, value) for the value and all inside it, a table before its members. Call it once.
return function(key, value, emit) emit_all(key, value, 1, emit) end

-- Runs a mod's patch on the settings as nested tables, and puts back what it changed. model.c compiles this in.
--
-- `given` has the values by dotted key. One that is left alone is not put again, so a message about it still names the
-- file that it came from.
local patch, given, flatten, put = ...

local HOST_KEYS = { model = true, mods = true, seed = true, ticks = true, hz = true }

local function fail(message, ...) error(message:format(...), 0) end
local function parent_of(key) return key:match("^(.*)%.") end

-- `before` also has the tables that are only implied by the keys below them.
local data, before = {}, {}

local function place(key, value)
  local parent, name = parent_of(key), key:match("[^.]*$")
  if before[key] == nil then
    local holder = parent and place(parent, {}) or data
    holder[name:find("%D") and name or math.tointeger(name) or name], before[key] = value, value
  end
  return before[key]
end

for key, value in next, given do
  if not HOST_KEYS[key:match("^[^.]*")] then place(key, value) end
end

if patch(data) ~= nil then fail("patch must change the table that it is given, and return nothing") end

local keys, after = {}, {}
flatten("", data, function(key, value) keys[#keys + 1], after[key] = key, value end)

-- The only way to take a key out is to put its table again, whole.
local whole, gone = {}, {}
for key in next, before do
  local parent = parent_of(key)
  if after[key] == nil and parent then whole[parent] = true end
  if after[key] == nil and not parent then gone[#gone + 1] = key end
end
table.sort(gone)
if gone[1] then fail("patch cannot remove %s, which is at the top; give it another value", gone[1]) end

local function is_same(a, b)
  return type(a) == "table" and type(b) == "table" or a == b and math.type(a) == math.type(b)
end

for _, key in ipairs(keys) do
  if HOST_KEYS[key] then fail("patch cannot set %s, which is up to the scenario", key) end
  whole[key] = whole[key] or whole[parent_of(key) or ""] or not is_same(before[key], after[key])
  if whole[key] then put(key, after[key]) end
end

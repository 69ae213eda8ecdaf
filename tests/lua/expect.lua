-- What the Lua tests assert with.
local expect = {}

local function show(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local parts = {}
  for key, each in pairs(value) do parts[#parts + 1] = ("%s = %s"):format(key, show(each)) end
  table.sort(parts)
  return "{" .. table.concat(parts, ", ") .. "}"
end

local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  for key, value in pairs(a) do
    if not same(value, b[key]) then return false end
  end
  for key in pairs(b) do
    if a[key] == nil then return false end
  end
  return true
end

-- Tables are compared by their contents.
function expect.equal(got, wanted)
  if not same(got, wanted) then error(("got %s, wanted %s"):format(show(got), show(wanted)), 2) end
end

function expect.near(got, wanted, tolerance)
  local close = math.abs(got - wanted) <= (tolerance or 1e-6)
  if not close then error(("got %s, wanted about %s"):format(got, wanted), 2) end
end

-- f(...) raises an error that contains `text`, which is not a pattern. Returns the message.
function expect.error(text, f, ...)
  local ok, message = pcall(f, ...)
  if ok then error(("no error, wanted %q"):format(text), 2) end
  if not tostring(message):find(text, 1, true) then error(("got the error %q, wanted %q"):format(message, text), 2) end
  return message
end

-- Runs one case. The first that fails ends the file.
function expect.test(name, body)
  print(name)
  body()
end

return expect

-- Lua's `^` calls the C library, whose last bit differs between systems, and numbers take no metamethods. So the source
-- of a model or a scenario is rewritten, from `x ^ y` to `_POWER_BASE(x) ^ y`, which keeps its lines and precedence.
-- A square is a product in Lua, and is left alone. This is compiled into its users.
local KEYWORDS = {}
for word in ([[and break do else elseif end false for function goto if in local nil not or repeat return then true until
  while]]):gmatch("%a+") do KEYWORDS[word] = true end

local function end_of_long_bracket(text, at)
  local level = text:match("^%[(=*)%[", at)
  return level and select(2, text:find("]" .. level .. "]", at, true))
end

local function end_of_quote(text, at)
  local stops = "[\\" .. text:sub(at, at) .. "]"
  at = text:find(stops, at + 1)
  while text:sub(at, at) == "\\" do at = text:find(stops, at + 2) end
  return at
end

local function end_of_number(text, at)
  local last = select(2, text:find("^[%w.]+", at))
  local exponent = text:find("^0[xX]", at) and "^[pP][+-]" or "^[eE][+-]"
  return text:find(exponent, last) and end_of_number(text, last + 2) or last
end

-- The kind of the token that starts there, and where it ends. The source is known to compile.
local function token_at(text, at)
  if text:find("^%-%-", at) then
    return "comment", end_of_long_bracket(text, at + 2) or text:find("[\r\n]", at) or #text
  end
  if text:find("^['\"]", at) then return "string", end_of_quote(text, at) end
  if text:find("^%[=*%[", at) then return "string", end_of_long_bracket(text, at) end
  if text:find("^%.?%d", at) then return "number", end_of_number(text, at) end
  local word = text:match("^[%a_][%w_]*", at) or text:match("^%.%.%.?", at) or text:match("^::", at) or text:sub(at, at)
  return word:find("^[%a_]") and not KEYWORDS[word] and "name" or word, at + #word - 1
end

local function is_square(text, at)
  local after = text:match("^%s*2%f[^%w.]%s*()", at)
  return after and not text:find("^%^", after) and not text:find("^%-%-", after)
end

local OPENS, CLOSES = { ["("] = true, ["["] = true, ["{"] = true }, { [")"] = true, ["]"] = true, ["}"] = true }

return function(text)
  if not text:find("^", 1, true) then return text end
  -- For each open bracket, where the operand that is being read began.
  local starts, depth, previous = {}, 1, nil
  local inserts, places = {}, {}
  local function insert(at, code)
    if not inserts[at] then places[#places + 1] = at end
    inserts[at] = code
  end
  local at = text:find("%S", text:match("^#![^\n]*()") or 1)
  while at do
    local kind, last = token_at(text, at)
    local continues = previous == "name" or previous == "string" or CLOSES[previous]
    if kind == "number" or kind == "..." or (kind == "name" and previous ~= "." and previous ~= ":")
      or ((kind == "string" or OPENS[kind]) and not continues) then
      starts[depth] = at
    elseif KEYWORDS[kind] then
      starts[depth] = nil
    elseif kind == "^" and starts[depth] and not is_square(text, at + 1) then
      insert(starts[depth], " _POWER_BASE((")
      insert(at, "))")
    end
    depth = depth + (OPENS[kind] and 1 or CLOSES[kind] and -1 or 0)
    if kind ~= "comment" then previous = kind end
    at = text:find("%S", last + 1)
  end
  table.sort(places)
  local pieces, from = {}, 1
  for i, place in ipairs(places) do pieces[i], from = text:sub(from, place - 1) .. inserts[place], place end
  return table.concat(pieces) .. text:sub(from)
end

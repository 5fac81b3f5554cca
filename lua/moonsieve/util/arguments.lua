--- Validates the arguments and options of public functions, and raises an error that names the invalid one.
local arguments = {}

local NONE = setmetatable({}, {
  __newindex = function()
    error("the empty options table is shared and read-only", 2)
  end,
})

---@param value any
---@param types string Lua type names joined by "|", or "any"
---@return boolean
local function has_type(value, types)
  return types == type(value) or types == "any" or types:find(type(value), 1, true) ~= nil
end

---@param left string
---@param right string
---@return integer
local function edit_distance(left, right)
  local above = {}
  for column = 0, #right do
    above[column] = column
  end
  for row = 1, #left do
    local current = { [0] = row }
    for column = 1, #right do
      local change = left:byte(row) == right:byte(column) and 0 or 1
      current[column] = math.min(above[column] + 1, current[column - 1] + 1, above[column - 1] + change)
    end
    above = current
  end
  return above[#right]
end

--- Returns the key of `names` that `word` is probably a misspelling of, by edit distance.
---@param word string
---@param names table<string, any>
---@return string?
function arguments.find_closest_name(word, names)
  local best, least = nil, math.min(3, math.floor(#word / 2) + 1)
  for name in pairs(names) do
    local distance = math.abs(#name - #word) <= least and edit_distance(word:lower(), name:lower()) or math.huge
    if distance < least or (distance == least and best and name < best) then
      best, least = name, distance
    end
  end
  return best
end

--- Raises at the caller's caller unless `value` has one of `types`.
---@param name string such as "schema:parse: reply"
---@param value any
---@param types string Lua type names joined by "|"
function arguments.check_type(name, value, types)
  if not has_type(value, types) then
    error(("%s must be a %s, not %s"):format(name, types:gsub("|", " or "), type(value)), 3)
  end
end

--- Returns `options`. Raises at the caller's caller if an option is not in `types_by_name` or has the wrong type.
---@param name string the function that takes the options
---@param options table? the caller's options
---@param types_by_name table<string, string> each option's Lua types, joined by "|", or "any"
---@return table options `options`, or a read-only empty table
function arguments.check_options(name, options, types_by_name)
  if options == nil then
    return NONE
  elseif type(options) ~= "table" then
    error(("%s: options must be a table, not %s"):format(name, type(options)), 3)
  end
  for key, value in pairs(options) do
    local types = types_by_name[key]
    if not types then
      local meant = arguments.find_closest_name(tostring(key), types_by_name)
      error(("%s: unknown option '%s'%s"):format(name, key, meant and ("; did you mean '%s'?"):format(meant) or ""), 3)
    elseif not has_type(value, types) then
      error(("%s: option '%s' must be a %s, not %s"):format(name, key, types:gsub("|", " or "), type(value)), 3)
    end
  end
  return options
end

local LIMITS = { depth = "number", reply_bytes = "number", schema_bytes = "number", issues = "number", work = "number" }

--- Returns `limits`. Raises if a limit is unknown or is not a number of 1 or more.
---@param name string the function that takes the limits
---@param limits moonsieve.Limits?
---@return moonsieve.Limits?
function arguments.check_limits(name, limits)
  if limits then
    for key, limit in pairs(arguments.check_options(name .. ": limits", limits, LIMITS)) do
      if limit < 1 or limit ~= limit then
        error(("%s: limit '%s' must be 1 or more"):format(name, key), 3)
      end
    end
  end
  return limits
end

return arguments

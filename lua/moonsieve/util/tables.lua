--- Sets and shallow copies of tables.
local tables = {}

--- Returns the whitespace-separated `words` as a set.
---@param words string
---@return table<string, true>
function tables.create_set(words)
  local set = {}
  for word in words:gmatch("%S+") do
    set[word] = true
  end
  return set
end

--- Returns a shallow copy of `base`, without its metatable, in which the entries of `changes` replace those of `base`.
---@param base table
---@param changes? table
---@return any
function tables.merge(base, changes)
  local result = {}
  for key, value in pairs(base) do
    result[key] = value
  end
  for key, value in pairs(changes or {}) do
    result[key] = value
  end
  return result
end

return tables

--- Compares the values of two arms, field by field.
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local path_labels = require("moonsieve.telemetry.path_labels")

local arm_comparison = {}

---@class moonsieve.ArmComparison
---@field schemas table[] compiled; they name the fields
---@field agreement table<string, boolean> by field, as a metric names it
---@field paths string[] where the values differ

---@param comparison moonsieve.ArmComparison
---@param path string
---@param agreed boolean
local function note(comparison, path, agreed)
  local label = path_labels.get_label(comparison.schemas[1], path)
  if label:find("*", 1, true) then
    local other = path_labels.get_label(comparison.schemas[2], path)
    label = #other > #label and other or label
  end
  comparison.agreement[label] = agreed and comparison.agreement[label] ~= false
  if not agreed then
    comparison.paths[#comparison.paths + 1] = path
  end
end

---@param value any
---@return boolean
local function has_members(value)
  return type(value) == "table" and next(value) ~= nil
end

---@param comparison moonsieve.ArmComparison
---@param path string
---@param left any
---@param right any
local function walk(comparison, path, left, right)
  if not (has_members(left) and has_members(right)) or json.type(left) ~= json.type(right) then
    return note(comparison, path, json.equal(left, right))
  end
  local list = json.type(left) == "array"
  if list then
    -- A list of scalars is one field. A list of records has its records' fields, and its own for the length.
    if not has_members(left[1]) then
      return note(comparison, path, json.equal(left, right))
    end
    note(comparison, path, #left == #right)
    for index = 1, math.min(#left, #right) do
      walk(comparison, json_pointer.append_key(path, index - 1), left[index], right[index])
    end
    return
  end
  for key, member in pairs(left) do
    walk(comparison, json_pointer.append_key(path, key), member, right[key])
  end
  for key in pairs(right) do
    if left[key] == nil then
      note(comparison, json_pointer.append_key(path, key), false)
    end
  end
end

--- Compares the values `left` and `right`.
---@param left any
---@param right any
---@param schemas table[] those of the two arms
---@return table<string, boolean> agreement by field, as a metric names it
---@return string[] paths where the values differ, sorted
function arm_comparison.compare_values(left, right, schemas)
  local comparison = { schemas = schemas, agreement = {}, paths = {} }
  walk(comparison, "", left, right)
  table.sort(comparison.paths)
  return comparison.agreement, comparison.paths
end

return arm_comparison

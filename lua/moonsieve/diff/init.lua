--- Decides whether a new schema accepts every value that an old one does, and never reports compatibility wrongly.
local json_pointer = require("moonsieve.util.json_pointer")
local sample = require("moonsieve.schema.sample")
local shapes = require("moonsieve.schema.shape")
local subset = require("moonsieve.diff.subset")

local diff = {}

local SAMPLES, MOST_WORK = 300, 100000

--- Whether an issue is at a change's place. One about a key may be reported at the object that holds it.
---@param change moonsieve.BreakingChange
---@param wanted string[] the keys of its path
---@param issue moonsieve.Issue
---@param found string[] the keys of its path
---@return boolean
local function concerns(change, wanted, issue, found)
  if change.keyword and change.keyword ~= issue.code then
    return false
  end
  for index, key in ipairs(found) do
    if wanted[index] ~= key and wanted[index] ~= "*" then
      return false
    end
  end
  return #found == #wanted or (#found == #wanted - 1 and issue.message:find(wanted[#wanted], 1, true) ~= nil)
end

--- Looks for values that show the changes. Finding one settles a change that could not be told by reasoning.
---@param old moonsieve.Schema
---@param new moonsieve.Schema
---@param changes moonsieve.BreakingChange[]
local function find_examples(old, new, changes)
  local next_value, pending = sample.new(old, 1, MOST_WORK), {}
  for _, change in ipairs(changes) do
    pending[change] = json_pointer.split_keys(change.path)
  end
  for _ = 1, SAMPLES do
    local value = next(pending) and next_value()
    if value == nil then
      return
    end
    local _, err = new:validate(value)
    for _, issue in ipairs(err and err.issues or {}) do
      local found = json_pointer.split_keys(issue.path)
      for change, wanted in pairs(pending) do
        if concerns(change, wanted, issue, found) then
          change.example, change.certain, pending[change] = value, true, nil
        end
      end
    end
  end
end

--- Returns the changes by which a value of `old` may be invalid under `new`. An empty list means that they are
--- compatible.
---@param old moonsieve.Schema
---@param new moonsieve.Schema
---@return moonsieve.BreakingChange[]
function diff.compare(old, new)
  local changes, seen = {}, {}
  local found, err = shapes.call_protected(subset.find_breaking_changes, old, new)
  if err then
    return { { path = "", message = err.message, certain = false } }
  end
  for _, change in ipairs(found) do
    local identity = change.path .. "\0" .. change.message
    changes[#changes + 1], seen[identity] = not seen[identity] and change or nil, true
  end
  if #changes > 0 then
    find_examples(old, new, changes)
  end
  return changes
end

return diff

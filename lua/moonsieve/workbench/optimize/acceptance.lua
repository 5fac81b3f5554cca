--- The acceptance tests of a proposal.
local sample = require("moonsieve.schema.sample")

local acceptance = {}

local GENERATED_VALUES = 200
local SEED = 1
-- A smaller saving is within what two runs of one schema differ by.
local LEAST_SAVING = 0.02

--- Returns whether generated values and the `recorded` ones are unchanged by a round trip through `mapping`.
---@param mapping moonsieve.Mapping
---@param schema moonsieve.Schema
---@param recorded any[]
---@return boolean
---@return string? why
function acceptance.is_reversible(mapping, schema, recorded)
  local generate, generated = sample.new(schema, SEED), 0
  for index = 1, GENERATED_VALUES + #recorded do
    local value = recorded[index - GENERATED_VALUES]
    if index <= GENERATED_VALUES then
      value = generate()
      generated = generated + (value ~= nil and 1 or 0)
    end
    if value ~= nil and not mapping.is_reversible(value) then
      return false, "a value did not survive the round trip"
    end
  end
  return generated > 0, generated == 0 and "no value could be generated for the round trip" or nil
end

---@param summary moonsieve.VariantSummary
---@return integer
local function right_fields(summary)
  local hits = 0
  for _, rate in pairs(summary.fields) do
    hits = hits + rate.hits
  end
  return hits
end

--- Returns whether `after` is no less accurate and no less valid than `before`, and better in validity or tokens.
---@param before moonsieve.VariantSummary
---@param after moonsieve.VariantSummary
---@return boolean
---@return string why
function acceptance.is_improvement(before, after)
  if after.right.hits < before.right.hits or right_fields(after) < right_fields(before) then
    return false, "less accurate"
  elseif after.valid.hits < before.valid.hits then
    return false, "valid less often"
  elseif after.valid.hits == 0 then
    return false, "never valid"
  elseif after.valid.hits > before.valid.hits or after.repaired.hits > before.repaired.hits then
    return true, "valid more often"
  end
  local total = (after.input_tokens + after.output_tokens) / (before.input_tokens + before.output_tokens)
  if total < 1 and math.min(total, after.output_tokens / before.output_tokens) <= 1 - LEAST_SAVING then
    return true, "fewer tokens"
  end
  return false, "no gain in validity or tokens"
end

return acceptance

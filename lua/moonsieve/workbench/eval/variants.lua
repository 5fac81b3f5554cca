--- Builds the policy variants that an evaluation compares.
local errors = require("moonsieve.util.errors")
local model_overrides = require("moonsieve.policy.model_override")
local policies = require("moonsieve.policy")
local policy_loader = require("moonsieve.policy.load")
local tables = require("moonsieve.util.tables")

local policy_variants = {}

---@class moonsieve.Variant
---@field name string
---@field policy moonsieve.Policy

local AXES = { "schema", "model", "format", "mode" }

--- Returns the policy in the file `path`, or the baseline if it is a rollout.
---@param path string
---@return moonsieve.Policy?, moonsieve.Error?
function policy_variants.load_policy(path)
  local loaded, err = policy_loader.load_policy(path)
  local policy = loaded and (loaded["baseline"] or loaded)
  if policy and not policies.is_policy(policy) then
    return nil, errors.new("policy", path .. " must return a policy or a rollout")
  end
  return policy, err
end

--- As `policy:with`, with an error in place of a raise.
---@param policy moonsieve.Policy
---@param overrides table
---@return moonsieve.Policy?, moonsieve.Error?
local function create_variant(policy, overrides)
  local made, variant = pcall(policy.with, policy, overrides)
  if not made then
    return nil, errors.new("usage", (tostring(variant):gsub("^.-policy:with: ", "")))
  end
  return variant
end

--- As `policy:with`, for overrides from the command line, where `model` covers nested policies too.
---@param policy moonsieve.Policy
---@param overrides table
---@return moonsieve.Policy?, moonsieve.Error?
function policy_variants.apply_overrides(policy, overrides)
  local variant, err = create_variant(policy, overrides)
  return variant and overrides.model and model_overrides.attach(variant) or variant, err
end

--- Returns `policy` without the options that have side effects, hide a failure, or let one variant's failures stop
--- another.
---@param policy moonsieve.Policy
---@param run_tools? boolean
---@return moonsieve.Policy?, moonsieve.Error?
function policy_variants.isolate_policy(policy, run_tools)
  if policy.tools and not run_tools then
    return nil, errors.new("usage", "the policy has tools, whose handlers would really run; allow it with --run-tools")
  end
  local checks = {}
  for _, check in ipairs(policy.checks) do
    checks[#checks + 1] = not check.deferred and check or nil
  end
  local overrides = { checks = checks } ---@type table<string, any>
  for name in ("approve fallback on_failure on_partial on_item on_text record breaker retry_budget"):gmatch("%S+") do
    overrides[name] = false
  end
  return policy_variants.apply_overrides(policy, overrides)
end

--- A Lua file that returns a list of `{ name = ..., OVERRIDES }`, or a function from the policy to such a list.
---@param path string
---@param policy moonsieve.Policy
---@return moonsieve.Variant[]?, moonsieve.Error?
local function from_file(path, policy)
  local given, err = policy_loader.load_value(path)
  if type(given) == "function" then
    given = given(policy)
  end
  if err or type(given) ~= "table" or type(given[1]) ~= "table" then
    return nil, err or errors.new("usage", path .. ' must return a list, such as { { name = "a", format = "pairs" } }')
  end
  local list = {}
  for index, entry in ipairs(given) do
    local name, overrides = tostring(entry.name or index), tables.merge(entry)
    overrides.name = nil
    -- The paths in a variant are relative to its file.
    local made, variant = policy_loader.call_in_directory(function()
      return assert(create_variant(policy, overrides))
    end, path)
    if not made then
      return nil, errors.new("usage", ("%s: %s: %s"):format(path, name, variant.message))
    end
    list[index] = { name = name, policy = variant }
  end
  return list
end

---@param list { name?: string, policy: moonsieve.Policy, overrides?: table }[]
---@param axis string
---@param choices string[]
---@return table[]
local function multiply(list, axis, choices)
  local product = {}
  for _, entry in ipairs(list) do
    for _, choice in ipairs(choices) do
      local overrides, name = tables.merge(entry.overrides or {}, { [axis] = choice }), entry.name
      if #choices > 1 then
        name = name and name .. ", " .. choice or choice
      end
      product[#product + 1] = { name = name, policy = entry.policy, overrides = overrides }
    end
  end
  return product
end

--- Returns every combination of the variants file with the schemas, models, formats and modes in `options`.
---@param policy moonsieve.Policy
---@param options table `variants` (a path), a list for each axis, `price`, `run_tools`
---@return moonsieve.Variant[]?, moonsieve.Error?
function policy_variants.build_combinations(policy, options)
  ---@type table[]?, moonsieve.Error?
  local list, err = { { policy = policy } }, nil
  if options.variants then
    -- A variant may ask for what only the chosen model can do, such as a grammar.
    list, err =
      from_file(options.variants, assert(policy_variants.apply_overrides(policy, { model = options.model[1] })))
  end
  if not list then
    return nil, err
  end
  for _, axis in ipairs(AXES) do
    list = options[axis] and options[axis][1] and multiply(list, axis, options[axis]) or list
  end
  local taken = {}
  for index, entry in ipairs(list) do
    local name, overrides = entry.name or policy.name, entry.overrides or {}
    local variant
    -- The version tells the variants apart in a recording.
    overrides.price, overrides.version = options.price, entry.name
    variant, err = policy_variants.apply_overrides(entry.policy, overrides)
    if variant then
      variant, err = policy_variants.isolate_policy(variant, options.run_tools)
    end
    if not variant or taken[name] then
      return nil, errors.new("usage", ("%s: %s"):format(name, err and err.message or "two variants have this name"))
    end
    list[index], taken[name] = { name = name, policy = variant }, true
  end
  return list
end

return policy_variants

--- Implements the option `--model`, which replaces the model of a policy and of every policy that runs inside it.
local context = require("moonsieve.context")
local errors = require("moonsieve.util.errors")
local policy_options = require("moonsieve.policy.options")
local tables = require("moonsieve.util.tables")

local model_overrides = {}

---@class moonsieve.ModelOverride
---@field overrides? table for `policy:with`: the model, and the connection of the outermost policy's first step
---@field variants table<moonsieve.Policy, moonsieve.Policy> nested policies with those overrides

--- The default where several outermost policies run at once. It refuses a run whose outermost policy is unknown.
---@type moonsieve.ModelOverride
model_overrides.AMBIGUOUS = { variants = {} }

---@type moonsieve.ModelOverride?
local default

---@param settings table a step's
---@return moonsieve.ModelOverride
local function create_override(settings)
  local overrides = { model = settings.model, price = not settings.model:find("^replay/") and settings.price or nil }
  for _, name in ipairs(policy_options.CONNECTION_SETTINGS) do
    overrides[name] = settings[name] or false
  end
  return { overrides = overrides, variants = setmetatable({}, { __mode = "k" }) }
end

--- Makes the policies that run inside `policy` use the model and connection of its first step.
---@param policy moonsieve.Policy a variant that `policy:with` has just given its model
---@return moonsieve.Policy policy
function model_overrides.attach(policy)
  policy.model_override = create_override(policy.steps[1].settings)
  return policy
end

--- Returns the override that `policy` would have with `model`. If `policy` does not accept it, the provider's defaults
--- apply.
---@param model string
---@param policy any
---@return moonsieve.ModelOverride
function model_overrides.create(model, policy)
  local ok, variant = pcall(function()
    return policy:with({ model = model, mode = false, budget = false })
  end)
  return create_override(ok and variant.steps[1].settings or { model = model })
end

--- Sets the override for runs that inherit none, such as those in a coroutine of the policy's own.
---@param override moonsieve.ModelOverride?
function model_overrides.set_default(override)
  default = override
end

---@param policy moonsieve.Policy
---@param overrides table?
---@return moonsieve.Policy? variant
---@return string? reason
local function create_variant(policy, overrides)
  if not overrides then
    return nil, "it was started outside its caller's coroutine; start it with run:call"
  end
  local ok, variant = pcall(policy.with, policy, overrides)
  if not ok then
    -- The nested policy's `mode` was chosen for its own model.
    ok, variant = pcall(policy.with, policy, tables.merge(overrides, { mode = false }))
  end
  return ok and variant or nil, not ok and tostring(variant):gsub("^.-policy:with: ", "") or nil
end

--- Returns the policy to run instead of `policy`, which is `policy` itself unless an override applies.
---@param policy moonsieve.Policy
---@param parent? moonsieve.Run
---@return moonsieve.Policy
---@return moonsieve.Error? err the override cannot be applied, so the policy must not run
function model_overrides.resolve_policy(policy, parent)
  local override = parent and parent.policy.model_override or context.get_value("model_override") or default
  if policy.model_override or not override then
    return policy
  elseif not override.variants[policy] then
    local variant, reason = create_variant(policy, override.overrides)
    if not variant then
      return policy, errors.new("policy", ("--model cannot be applied to policy '%s': %s"):format(policy.name, reason))
    end
    variant.model_override, override.variants[policy] = override, variant
  end
  return override.variants[policy]
end

--- Calls `body(run)` so that every policy that it starts inherits the override of the run's policy.
---@param body fun(run: moonsieve.Run): any, any
---@param run moonsieve.Run
---@return any, any
function model_overrides.call_with(body, run)
  local override = run.policy.model_override
  return context.call_with(override and { model_override = override }, body, run)
end

return model_overrides

--- Validates the options of `sieve.rollout` and fills in their defaults.
local digest = require("moonsieve.digest")
local json = require("moonsieve.json")
local policies = require("moonsieve.policy")

local rollout_settings = {}

rollout_settings.OPTIONS = {
  name = "string",
  baseline = "table",
  candidate = "table",
  stages = "table",
  revert = "table",
  guard = "table|boolean",
  shadow = "table",
  on_difference = "function",
  state = "string|boolean",
  store = "table",
}

local STAGES = { 0.01, 0.1, 0.5, 1 }
local GROUPS = {
  revert = { threshold = 0.05, min_samples = 50 },
  guard = { threshold = 0.01, min_samples = 100, share = 0.1, parity = 1 },
  shadow = { sample = 0.05 },
}

--- The options that hold options of their own.
rollout_settings.NESTED_OPTIONS = {}
for group, defaults in pairs(GROUPS) do
  rollout_settings.NESTED_OPTIONS[group] = {}
  for name in pairs(defaults) do
    rollout_settings.NESTED_OPTIONS[group][name] = "number"
  end
end

--- Raises at the caller of `sieve.rollout`, from a function that `rollout_settings.resolve_options` called.
---@param message string
---@param ... any
local function misuse(message, ...)
  error("sieve.rollout: " .. message:format(...), 5)
end

---@param value any
---@return boolean
local function is_share(value)
  return type(value) == "number" and value >= 0 and value <= 1
end

---@param group string
---@param given table?
---@return table<string, number>
local function read_group(group, given)
  local filled = {}
  for name, default in pairs(GROUPS[group]) do
    local value = given and given[name] or default
    if name == "min_samples" and (value < 1 or value % 1 ~= 0) then
      misuse("%s.min_samples must be a whole number above 0, not %s", group, value)
    elseif name ~= "min_samples" and not is_share(value) then
      misuse("%s.%s must be from 0 to 1 (0.05 is 5%%), not %s", group, name, value)
    end
    filled[name] = value
  end
  return filled
end

---@param stages number[]
---@return number[]
local function read_stages(stages)
  for index = 1, math.max(#stages, 1) do
    if not is_share(stages[index]) or stages[index] <= (stages[index - 1] or -1) then
      misuse("stages must be rising shares from 0 to 1, such as { 0.01, 0.1, 0.5, 1 }")
    end
  end
  return stages
end

--- Changes whenever a policy asks a model for something else.
---@param policy table
---@return string
local function fingerprint(policy)
  local parts = { policy.name, tostring(policy.version), policy.schema and json.encode(policy.schema:bundle()) or "" }
  for _, step in ipairs(policy.steps) do
    parts[#parts + 1] = step.model .. " " .. step.format
  end
  for _, option in ipairs({ "system", "prompt" }) do
    parts[#parts + 1] = type(policy.options[option]) == "string" and policy.options[option] or ""
  end
  return digest.of(table.concat(parts, "\0")):sub(1, 16)
end

---@class moonsieve.Arm
---@field name string
---@field policy table
---@field fingerprint? string
---@field json_arm? moonsieve.Arm the same policy in JSON, where the guard may send traffic

---@param arms table<string, moonsieve.Arm>
---@param name string
---@param policy any
---@param guarded boolean
local function add_arm(arms, name, policy, guarded)
  if not policies.is_policy(policy) then
    misuse("%s must be a policy", name)
  end
  local arm = { name = name, policy = policy, fingerprint = fingerprint(policy) }
  if guarded and policy.steps[1].format ~= "json" then
    arm.json_arm =
      { name = name .. "_json", policy = policy:with({ format = "json", mode = false, instructions = false }) }
    arms[arm.json_arm.name] = arm.json_arm
  end
  arms[name] = arm
end

--- The state file: as given, else beside the policy file that is being loaded. Its name must not pass for a schema's.
---@param options table
---@param name string
---@return string?
local function state_path(options, name)
  if options.state == false then
    return nil
  elseif options.state == true then
    misuse("state must be a path, or false for no file")
  end
  local file = require("moonsieve.util.url").percent_encode(name) .. ".rollout"
  local path = require("moonsieve.policy.load").resolve_path(options.state or file)
  if options.state or require("moonsieve.util.paths").policy_directory then
    return path
  elseif package.loaded.ngx and not (options.store or require("moonsieve.store").get_default()).is_remote then
    misuse("give `state`, a file that the workers can write, or a restart would forget a revert")
  end
end

--- Returns the rollout's fields for `options`. Raises if an option is invalid.
---@param options table
---@return table fields of the rollout
function rollout_settings.resolve_options(options)
  local arms, guard = {}, options.guard ~= false
  add_arm(arms, "baseline", options.baseline, guard)
  if options.candidate then
    add_arm(arms, "candidate", options.candidate, guard)
  end
  local name = options.name or options.baseline.name
  local path = state_path(options, name)
  return {
    name = name,
    baseline = options.baseline,
    candidate = options.candidate,
    arms = arms,
    stages = read_stages(options.stages or STAGES),
    revert = read_group("revert", options.revert),
    guard = read_group("guard", type(options.guard) == "table" and options.guard or nil),
    shadow = options.shadow and read_group("shadow", options.shadow),
    on_difference = options.on_difference,
    state_path = path,
    statistics_path = path and path .. ".figures",
    store = options.store or options.baseline.options.store,
  }
end

return rollout_settings

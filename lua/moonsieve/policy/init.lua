--- Policies: a schema, a prompt and the steps to take until a model returns a valid value.
local arguments = require("moonsieve.util.arguments")
local attempt_loop = require("moonsieve.policy.engine.attempt_loop")
local context = require("moonsieve.context")
local finalizer = require("moonsieve.policy.engine.finalize")
local isolation = require("moonsieve.context.isolation")
local model_overrides = require("moonsieve.policy.model_override")
local policy_options = require("moonsieve.policy.options")
local prompts = require("moonsieve.policy.prompt")
local protected_call = require("moonsieve.util.protected_call")
local recording = require("moonsieve.recording")
local runs = require("moonsieve.policy.engine.run")
local schema_registry = require("moonsieve.schema.registry")
local steps = require("moonsieve.policy.step")
local transport = require("moonsieve.transport")

local policies = {}

local DEFAULT_TOOL_TURNS = 10
local RUN_OPTIONS = {
  key = "any",
  ctx = "any",
  timeout = "number",
  stream = "boolean",
  on_partial = "function",
  on_item = "function",
  on_text = "function",
  list = "string",
  shadow = "boolean",
  keep_digits = "boolean",
  record = "table|boolean",
  arm = "string",
  parent = "table",
  lease = "table",
}
local JUDGE_OPTIONS = { input = "any", ctx = "any", finish = "string", format = "string", step = "number" }

---@class moonsieve.Policy
---@field name string
---@field version? string|number
---@field schema? moonsieve.Schema
---@field schema_version? integer
---@field steps moonsieve.Step[]
---@field options table
---@field budget { attempts?: integer, seconds?: number, tokens?: integer, cost?: number }
---@field checks moonsieve.Check[]
---@field tools? moonsieve.Toolset
---@field migrations? moonsieve.Migrations
---@field build_prompt fun(input: any, run: moonsieve.Run): moonsieve.Prompt?, moonsieve.Error?
---@field replay_client? table the `replay/FILE` model that answers for it and for the policies that it calls
---@field model_override? moonsieve.ModelOverride the model of the policies that run inside it
---@field path? string the file that it came from
---@field source_digest? string that file's
local Policy = {}
Policy.__index = Policy

--- Returns whether `value` is a policy.
---@param value any
---@return boolean
function policies.is_policy(value)
  return getmetatable(value) == Policy
end

---@param policy moonsieve.Policy
local function add_steps(policy)
  for number, settings in ipairs(policy_options.get_step_settings(policy.options)) do
    local made, step = pcall(steps.new, number, settings, policy.options)
    if not made then
      error(policy.options.steps and policy.options.steps[2] and ("step %d: %s"):format(number, step) or step, 0)
    end
    for _, earlier in ipairs(policy.steps) do
      earlier.has_fallback_model = earlier.has_fallback_model
        or earlier.circuit_breaker.name ~= step.circuit_breaker.name
    end
    policy.steps[number] = step
  end
  local first = policy.steps[1].client
  policy.replay_client = first.provider == "replay" and first or nil
end

---@param given table
---@return moonsieve.Policy
local function build(given)
  local options = policy_options.resolve_options(given)
  local budget, origin = options.budget or {}, schema_registry.get_origin(options.schema)
  local policy = setmetatable({
    name = options.name,
    version = options.version,
    schema = options.schema,
    schema_version = options.schema_version or (origin and origin.version),
    options = options,
    budget = setmetatable(
      { attempts = budget.attempts or (options.tools and DEFAULT_TOOL_TURNS) },
      { __index = budget }
    ),
    checks = options.checks,
    tools = options.tools,
    build_prompt = prompts.compile(options),
    steps = {},
  }, Policy)
  if options.migrations then
    policy.migrations = require("moonsieve.policy.migrations").new(policy)
  end
  add_steps(policy)
  return policy
end

--- Raises a mistake in the options at the line that made the policy.
---@param name string
---@param options table
---@param overrides? table
---@return moonsieve.Policy
local function build_or_raise(name, options, overrides)
  local built, policy = pcall(function()
    return build(overrides and policy_options.apply_overrides(options, overrides) or options)
  end)
  if not built then
    error(("%s: %s"):format(name, policy), 3)
  end
  return policy
end

--- Creates a policy, and raises if `options` is invalid. This is `sieve.policy`.
---@param options table
---@return moonsieve.Policy
function policies.new(options)
  arguments.check_type("sieve.policy: options", options, "table")
  local policy = build_or_raise("sieve.policy", options)
  return policy
end

--- Returns a variant with `overrides`. `false` removes an option, and a step's setting is overridden on every step.
---@param overrides table
---@return moonsieve.Policy
function Policy:with(overrides)
  arguments.check_type("policy:with: overrides", overrides, "table")
  local variant = build_or_raise("policy:with", self.options, overrides)
  variant.path, variant.source_digest = self.path, self.source_digest
  variant.model_override = not (overrides.model or overrides.steps) and self.model_override or nil
  return variant
end

---@param run moonsieve.Run
---@return any value
---@return moonsieve.Trace|moonsieve.Error
local function execute_run(run)
  recording.start_run(run)
  local can_wait, err = transport.can_wait()
  if not can_wait then
    return finalizer.finalize_run(run, nil, err)
  end
  return finalizer.finalize_run(run, attempt_loop.run_steps(run))
end

--- Runs the policy on `input`.
---@param input any
---@param options? table
---@return any value
---@return moonsieve.Trace|moonsieve.Error trace_or_error an error carries the trace
function Policy:run(input, options)
  if not policies.is_policy(self) then
    error("policy:run: call it with a colon", 2)
  end
  arguments.check_type("policy:run: input", input, "string|table|number|boolean")
  options = arguments.check_options("policy:run", options, RUN_OPTIONS)
  local policy, err = model_overrides.resolve_policy(self, options.parent)
  local run = runs.new(policy, input, options)
  local is_replay = policy.replay_client and policy.steps[#policy.steps].client.provider == "replay"
  err = err or (not is_replay and isolation.call_precondition("before_run") or nil)
  if err then
    return nil, protected_call.copy_error(err, { trace = run.trace })
  end
  local restrictions = run.shadow and isolation.SHADOW or is_replay and isolation.REPLAY or nil
  return context.call_with(restrictions, model_overrides.call_with, execute_run, run)
end

--- Runs the policy on many `inputs` concurrently.
---@param inputs any[]|fun(): any a list or an iterator
---@param options? table
---@return table[]? results in input order; nil when `on_result` takes them
---@return table summary
function Policy:run_all(inputs, options)
  arguments.check_type("policy:run_all: inputs", inputs, "table|function")
  local batches = require("moonsieve.batch")
  return batches.run_all(self, inputs, arguments.check_options("policy:run_all", options, batches.OPTIONS))
end

--- Returns the messages of a step's first request for `input`, without sending it.
---@param input any
---@param options? { step?: integer, ctx?: any }
---@return moonsieve.Message[]?, moonsieve.Error?
function Policy:render(input, options)
  options = arguments.check_options("policy:render", options, { step = "number", ctx = "any" })
  local step = self.steps[options.step or 1] or error(("policy:render: there is no step %s"):format(options.step), 2)
  local task, err = self.build_prompt(input, runs.new(self, input, { ctx = options.ctx, shadow = true }))
  return task and prompts.build_messages(task, step), err
end

--- Evaluates one `reply` as a run would, except for the checks that need a model. The value is not transformed.
---@param reply string
---@param options? { input?: any, ctx?: any, finish?: string, format?: string, step?: integer }
---@return any value
---@return moonsieve.Attempt|moonsieve.Error attempt_or_error an error carries the attempt
function Policy:judge(reply, options)
  arguments.check_type("policy:judge: reply", reply, "string")
  options = arguments.check_options("policy:judge", options, JUDGE_OPTIONS)
  return require("moonsieve.policy.engine.replay").judge_reply(self, reply, options)
end

--- Evaluates the replies of the recorded run `record` in order, as `judge` does.
---@param record table from `moonsieve.recording`
---@return any value
---@return moonsieve.Trace|moonsieve.Error
function Policy:replay(record)
  arguments.check_type("policy:replay: record", record, "table")
  return require("moonsieve.policy.engine.replay").replay_record(self, record)
end

--- Migrates `value` from an older version of the schema to the policy's.
---@param value any
---@param version? integer the value's own `schema_version` unless given
---@return any value
---@return moonsieve.Error?
function Policy:migrate(value, version)
  local migrations = self.migrations or error("policy:migrate: the policy declares no migrations", 2)
  return migrations:apply(value, version)
end

return policies

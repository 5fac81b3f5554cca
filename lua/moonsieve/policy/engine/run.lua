--- The state of one run of a policy: its trace, and its budget, which the policies that it calls share.
local chat_messages = require("moonsieve.protocols.messages")
local errors = require("moonsieve.util.errors")
local system = require("moonsieve.system")
local transport = require("moonsieve.transport")

local runs = {}

local DEFAULT_SECONDS = 60
local BYTES_A_TOKEN = 4

---@class moonsieve.Usage
---@field input_tokens integer
---@field output_tokens integer
---@field estimated? boolean the server gave no figures

---@class moonsieve.Attempt
---@field step integer
---@field model string
---@field format string what was asked for
---@field received? string the format that came
---@field mode? string
---@field strategy? string the correction that led to it
---@field partial? boolean the reply is a part of the answer, to be merged
---@field max_tokens? integer
---@field messages? moonsieve.Message[]
---@field reply? string
---@field finish? string
---@field repairs table[]
---@field usage moonsieve.Usage
---@field cost? number
---@field retries integer
---@field model_seconds number
---@field validation_seconds number
---@field check_seconds number
---@field outcome "valid"|"repaired"|"tools"|"failed"
---@field error? moonsieve.Error
---@field feedback? string
---@field parsed? boolean
---@field checks? { name: string, passed: boolean }[]
---@field tool_calls? table[]
---@field dispatches? table[]

---@class moonsieve.Trace
---@field policy string
---@field outcome string "valid", "repaired", "reasked", "absent", "fallback" or "failed"
---@field attempts moonsieve.Attempt[]
---@field usage moonsieve.Usage
---@field cost? number
---@field fallback boolean
---@field [string] any

--- What a policy's own functions get as their last argument.
---@class moonsieve.Run
---@field ctx any
---@field key any
---@field input any
---@field trace moonsieve.Trace
---@field policy moonsieve.Policy
---@field options table
---@field deadline number
---@field started number
---@field calls integer
---@field shadow? boolean
---@field parent? moonsieve.Run
---@field prompt? moonsieve.Prompt
---@field history? moonsieve.Message[] tool calls and their results
---@field lease? moonsieve.Lease set in a batch
---@field replay_client? table a recording that answers in place of every model
---@field recorded_steps? table<integer, true> under `replay/FILE`, the steps that the recorded run took
---@field record? table
---@field nested_runs? moonsieve.Run[] finished runs to be recorded with this one
---@field exact_value? any the accepted value with the model's digits, if its doubles lose some
---@field nested_results? any[] the same for the results of nested runs
---@field stream_round? integer how many replies have begun to stream
local Run = {}
Run.__index = Run

--- Runs another policy within this run's deadline and budget, with its `ctx` and `key`.
---@param policy moonsieve.Policy
---@param input any
---@return any value
---@return moonsieve.Trace|moonsieve.Error
function Run:call(policy, input)
  return policy:run(input, { parent = self })
end

--- Moves the deadline of this run and its parents by `seconds`, which a batch spent waiting for a provider.
---@param seconds number
function Run:extend_deadline(seconds)
  self.deadline = self.deadline + seconds
  if self.parent then
    self.parent:extend_deadline(seconds)
  end
end

---@param messages moonsieve.Message[]
---@return integer
local function estimate_input(messages)
  local bytes = 0
  for _, message in ipairs(messages) do
    for _, part in ipairs(chat_messages.get_parts(message)) do
      bytes = bytes + #(part.text or "")
    end
  end
  return math.ceil(bytes / BYTES_A_TOKEN)
end

---@param limit string
---@param message string
---@return nil, moonsieve.Error
local function spent(limit, message, ...)
  return nil, errors.new("budget", message:format(...), { limit = limit })
end

--- Returns how many tokens the reply to `messages` may have, under the budgets of this run and its parents.
---@param messages moonsieve.Message[]
---@param price? { input: number, output: number }
---@return number? tokens nil when there is to be no call
---@return moonsieve.Error?
function Run:get_remaining_tokens(messages, price)
  local input_tokens, last = estimate_input(messages), self.trace.attempts[#self.trace.attempts]
  -- What the provider counted beyond the estimate, such as a schema or an image, it will count again.
  if last and last.messages then
    input_tokens = input_tokens + math.max(0, last.usage.input_tokens - estimate_input(last.messages))
  end
  return self:get_tokens_after_input(input_tokens, price)
end

--- Returns how many output tokens the budgets allow after `input_tokens`.
---@private
---@param input_tokens integer
---@param price? { input: number, output: number }
---@return number? tokens
---@return moonsieve.Error?
function Run:get_tokens_after_input(input_tokens, price)
  local budget, usage, left = self.policy.budget, self.trace.usage, math.huge
  if transport.now() >= self.deadline then
    return spent("seconds", "the run's %g seconds are up", math.floor((self.deadline - self.started) * 1e3 + 0.5) / 1e3)
  elseif budget.attempts and self.calls >= budget.attempts then
    return spent("attempts", "the budget of %d attempts is spent", budget.attempts)
  end
  if budget.tokens then
    local used = usage.input_tokens + usage.output_tokens
    left = budget.tokens - used - input_tokens
    if left < 1 then
      return spent("tokens", "the budget of %d tokens has no room for a call (%d used)", budget.tokens, used)
    end
  end
  if budget.cost and not price then
    return spent("cost", "the budget of '%s' limits cost, so each policy that it calls needs a price", self.policy.name)
  elseif budget.cost and price then
    local used = self.trace.cost or 0
    local millionths = (budget.cost - used) * 1e6 - input_tokens * price.input
    if millionths <= 0 or millionths < price.output then
      return spent("cost", "the cost budget of %g has no room for a call (%g used)", budget.cost, used)
    end
    left = math.min(left, math.floor(millionths / price.output))
  end
  if not self.parent then
    return left
  end
  local inherited, err = self.parent:get_tokens_after_input(input_tokens, price)
  return inherited and math.min(left, inherited), err
end

--- Adds one call's `usage` and `cost` to this run and its parents.
---@param usage moonsieve.Usage
---@param cost? number
function Run:add_usage(usage, cost)
  local trace = self.trace
  local total = trace.usage
  total.input_tokens = total.input_tokens + usage.input_tokens
  total.output_tokens = total.output_tokens + usage.output_tokens
  total.estimated = total.estimated or usage.estimated
  trace.cost = cost and (trace.cost or 0) + cost or trace.cost
  self.calls = self.calls + 1
  if self.parent then
    self.parent:add_usage(usage, cost)
  end
end

--- Stores `reply` in `attempt`. A reply without usage, such as a cancelled stream, is charged an estimate.
---@param attempt moonsieve.Attempt
---@param reply table
---@param price? { input: number, output: number }
function Run:record_reply(attempt, reply, price)
  local usage = reply.usage
  if usage.missing then
    local output_tokens = math.ceil(#reply.text / BYTES_A_TOKEN)
    usage = { input_tokens = estimate_input(attempt.messages or {}), output_tokens = output_tokens, estimated = true }
  end
  attempt.reply, attempt.finish, attempt.usage = reply.text, reply.finish, usage
  attempt.tool_calls = reply.tool_calls and reply.tool_calls[1] and reply.tool_calls
  attempt.cost = price and (usage.input_tokens * price.input + usage.output_tokens * price.output) / 1e6
  self:add_usage(usage, attempt.cost)
end

--- Appends an attempt to the trace. Its outcome is "failed" until it is set.
---@param step moonsieve.Step
---@param plan? moonsieve.CorrectionPlan
---@return moonsieve.Attempt
function Run:begin_attempt(step, plan)
  local attempt = {
    step = step.number,
    model = step.model,
    format = plan and plan.schema and "json" or step.format,
    strategy = plan and (plan.name or "custom"),
    partial = plan and plan.merge and true,
    outcome = "failed",
    repairs = {},
    usage = { input_tokens = 0, output_tokens = 0 },
    retries = 0,
    model_seconds = 0,
    validation_seconds = 0,
    check_seconds = 0,
  }
  table.insert(self.trace.attempts, attempt)
  return attempt
end

--- Sets the trace's totals and outcome from its attempts.
---@param value any the validated value, if there is one
---@param err? moonsieve.Error
function Run:finalize_trace(value, err)
  local trace, answered, last = self.trace, 0, nil
  for _, attempt in ipairs(trace.attempts) do
    trace.model_seconds = trace.model_seconds + attempt.model_seconds
    trace.validation_seconds = trace.validation_seconds + attempt.validation_seconds
    trace.retries = trace.retries + attempt.retries
    answered, last = answered + (attempt.outcome == "tools" and 0 or 1), attempt
  end
  if last then
    trace.model, trace.format, trace.received = last.model, last.format, last.received
  end
  trace.value, trace.error = value, err
  if err then
    trace.outcome = err.kind == "absent" and "absent" or "failed"
  elseif last then
    trace.outcome, trace.repairs = answered > 1 and "reasked" or last.outcome, last.repairs
  end
  trace.seconds = transport.now() - self.started
end

--- Creates a run of `policy` on `input`, with an empty trace.
---@param policy moonsieve.Policy
---@param input any
---@param options table as for `policy:run`
---@return moonsieve.Run
function runs.new(policy, input, options)
  local now, parent = transport.now(), options.parent
  local budgeted = policy.budget.seconds
  local seconds = math.min(options.timeout or policy.options.timeout or budgeted or DEFAULT_SECONDS, budgeted or 1e9)
  local run = setmetatable({
    policy = policy,
    input = input,
    options = options,
    ctx = options.ctx,
    key = options.key,
    shadow = options.shadow,
    lease = not options.shadow and options.lease or nil,
    started = now,
    deadline = now + seconds,
    calls = 0,
  }, Run)
  if parent then
    run.parent, run.lease, run.shadow = parent, parent.lease, run.shadow or parent.shadow
    run.ctx, run.key = run.ctx == nil and parent.ctx or run.ctx, run.key or parent.key
    run.deadline = math.min(run.deadline, parent.deadline)
    run.replay_client = parent.replay_client or parent.policy.replay_client
  end
  run.trace = {
    policy = policy.name,
    version = policy.version,
    schema_version = policy.schema_version,
    key = run.key,
    arm = options.arm,
    shadow = run.shadow,
    parent = parent and parent.policy.name,
    started = system.time(),
    outcome = "failed",
    fallback = false,
    attempts = {},
    repairs = {},
    usage = { input_tokens = 0, output_tokens = 0 },
    retries = 0,
    model_seconds = 0,
    validation_seconds = 0,
  }
  if parent then
    parent.trace.children = parent.trace.children or {}
    table.insert(parent.trace.children, run.trace)
  end
  return run
end

return runs

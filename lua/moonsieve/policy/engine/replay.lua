--- Evaluates existing replies offline: without a model, tool handlers, hooks or telemetry.
local corrections = require("moonsieve.policy.corrections")
local errors = require("moonsieve.util.errors")
local protected_call = require("moonsieve.util.protected_call")
local reply_evaluator = require("moonsieve.policy.engine.evaluate_reply")
local runs = require("moonsieve.policy.engine.run")
local tables = require("moonsieve.util.tables")

local offline_replay = {}

--- The step that asks for `format`, preferring the given one, or else that one told to read `format`.
---@param policy moonsieve.Policy
---@param number? integer
---@param format? string
---@return moonsieve.Step
local function reader(policy, number, format)
  local preferred = policy.steps[number or 1] or policy.steps[#policy.steps]
  if format == nil or preferred.format == format then
    return preferred
  end
  for _, step in ipairs(policy.steps) do
    if step.format == format then
      return step
    end
  end
  return setmetatable({ format = format }, { __index = preferred }) --[[@as moonsieve.Step]]
end

--- Implements `policy:judge`.
---@param policy moonsieve.Policy
---@param text string
---@param options table
---@return any value
---@return moonsieve.Attempt|moonsieve.Error
function offline_replay.judge_reply(policy, text, options)
  local run = runs.new(policy, options.input, { ctx = options.ctx, shadow = true, offline = true })
  local step = reader(policy, options.step, options.format)
  local attempt = run:begin_attempt(step)
  attempt.reply, attempt.finish = text, options.finish or "stop"
  local value, failure = reply_evaluator.evaluate_reply(run, step, attempt, { text = text, finish = attempt.finish })
  if not failure then
    return value, attempt
  end
  return nil, protected_call.copy_error(failure.error, { attempt = attempt })
end

---@param run moonsieve.Run
---@param recorded table an attempt with a reply
---@param plan? moonsieve.CorrectionPlan
---@return any value
---@return moonsieve.ReplyFailure?
local function judge_recorded(run, recorded, plan)
  local step = reader(run.policy, recorded.step, not plan and recorded.format or nil)
  local attempt = run:begin_attempt(step, plan)
  local reply = { text = recorded.reply, finish = recorded.finish, usage = recorded.usage or { missing = true } }
  attempt.model, attempt.strategy = recorded.model, recorded.strategy
  attempt.model_seconds = recorded.model_seconds or 0
  run:record_reply(attempt, reply, step.settings.price)
  if recorded.outcome == "tools" then
    attempt.outcome = "tools"
    return nil
  end
  return reply_evaluator.evaluate_reply(run, step, attempt, reply, plan)
end

--- Implements `policy:replay`.
---@param policy moonsieve.Policy
---@param record table
---@return any value
---@return moonsieve.Trace|moonsieve.Error
function offline_replay.replay_record(policy, record)
  local options = { shadow = true, offline = true, keep_digits = true, schema_version = record.schema_version }
  local run = runs.new(policy, record.input, options)
  run.trace.skipped_checks = {}
  local value, failure
  for _, recorded in ipairs(record.attempts) do
    -- A reply that holds some fields only means nothing unless this policy would have asked for a part too.
    local plan = recorded.partial and failure and corrections.patch(failure) or nil
    if recorded.reply and (not recorded.partial or (plan and plan.merge)) then
      local latest
      value, latest = judge_recorded(run, recorded, plan)
      failure = latest or failure
      if value ~= nil or (latest and latest.error.kind == "absent") then
        break
      end
    end
  end
  if value ~= nil then
    run:finalize_trace(value)
    return value, run.trace
  end
  local recorded = tables.merge({ kind = "no_answer", message = "the recording holds no reply" }, record.error)
  run:finalize_trace(nil, failure and failure.error or errors.new(recorded.kind, recorded.message))
  return nil, protected_call.copy_error(run.trace.error, { trace = run.trace })
end

return offline_replay

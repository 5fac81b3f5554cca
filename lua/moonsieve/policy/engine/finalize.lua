--- Finalizes a run after its attempts: approval, transform, fallback, hooks, telemetry and recording.
local check_runner = require("moonsieve.policy.checks.runner")
local exact_values = require("moonsieve.policy.engine.exact_values")
local isolation = require("moonsieve.context.isolation")
local json = require("moonsieve.json")
local protected_call = require("moonsieve.util.protected_call")
local recording = require("moonsieve.recording")
local telemetry = require("moonsieve.telemetry")

local finalizer = {}

-- These are answers or the caller's own doing, which a fallback would hide.
local NO_FALLBACK = { absent = true, cancelled = true, denied = true, phase = true }

---@param run moonsieve.Run
---@param value any valid under the schema; it is left as it is
---@return any shaped
---@return moonsieve.Error?
local function shape(run, value)
  local transform = run.policy.options.transform
  if not transform then
    return value
  end
  return protected_call.call_for_value("transform", transform, json.copy(value), run.input, run)
end

---@param run moonsieve.Run
---@param value any
---@return any shaped
---@return moonsieve.Error?
local function release(run, value)
  local approve = run.policy.options.approve
  if approve and not isolation.are_hooks_disabled() then
    local approved, err =
      protected_call.call_authorizer("approve", "the value", approve, json.copy(value), run.input, run)
    if not approved then
      return nil, err
    end
  end
  return shape(run, value)
end

---@param run moonsieve.Run
---@param err moonsieve.Error
---@return any shaped nil if the policy fails closed, or its fallback is of no use
---@return any value before the transform
local function fall_back(run, err)
  local policy, value, fault = run.policy, run.policy.options.fallback, nil
  if type(value) == "function" then
    local finished, given = pcall(value, err, run.input, run)
    value, fault = nil, not finished and protected_call.create_raised_error("policy", "fallback", given) or nil
    if finished then
      value = given
    end
  end
  if value ~= nil and policy.schema then
    fault = select(2, policy.schema:validate(value))
  end
  local shaped
  if value ~= nil and not fault then
    value = json.copy(value)
    shaped, fault = shape(run, value)
  end
  run.trace.hook_error = fault or run.trace.hook_error
  return shaped, value
end

---@param run moonsieve.Run
---@param err moonsieve.Error
---@return any shaped the fallback, if there is one
local function handle_failure(run, err)
  local trace, on_failure = run.trace, run.policy.options.on_failure
  if on_failure and err.kind ~= "absent" and err.kind ~= "cancelled" then
    local finished, raised = pcall(on_failure, err, run.input, run)
    trace.hook_error = not finished and protected_call.create_raised_error("policy", "on_failure", raised) or nil
  end
  if NO_FALLBACK[err.kind] then
    return nil
  end
  local shaped, value = fall_back(run, err)
  if shaped ~= nil then
    trace.outcome, trace.fallback, trace.value = "fallback", true, value
  end
  return shaped
end

--- Finalizes `run` with the attempt loop's `value` or `err`, and returns the results of `policy:run`.
---@param run moonsieve.Run
---@param value any
---@param err moonsieve.Error?
---@return any value
---@return moonsieve.Trace|moonsieve.Error
function finalizer.finalize_run(run, value, err)
  local trace, shaped = run.trace, nil
  if not err then
    shaped, err = release(run, value)
  end
  if err then
    err.is_final, run.exact_value = nil, nil
    run:finalize_trace(nil, err)
    -- The caller gets a copy, so that the trace stays free of cycles.
    err = protected_call.copy_error(err, { trace = trace })
    if not isolation.are_hooks_disabled() then
      shaped = handle_failure(run, err)
    end
  else
    run:finalize_trace(value)
    shaped = exact_values.get_result(run, shaped)
    trace.hook_error = not isolation.are_hooks_disabled() and check_runner.start_deferred_checks(run, value) or nil
  end
  recording.finish_run(run)
  telemetry.report_run(trace, run.policy, run.input)
  if shaped == nil then
    return nil, err --[[@as moonsieve.Error]]
  end
  return shaped, trace
end

return finalizer

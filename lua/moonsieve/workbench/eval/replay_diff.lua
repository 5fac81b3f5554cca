--- Compares a recorded run with its replay under another policy.
local digits = require("moonsieve.json.digits")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local run_summary = require("moonsieve.workbench.eval.summary")

local replay_diff = {}

local MAX_DIFFERENCES = 20

---@class moonsieve.ReplayChange
---@field change "same"|"broken"|"fixed"|"value"|"outcome"|"skipped"
---@field run? string its file and line
---@field before string
---@field after? string
---@field error? { kind: string, message: string }
---@field differences? { path: string, before: any, after: any }[]

---@param before any
---@param after any
---@param path string
---@param found table[]
local function differences(before, after, path, found)
  -- Release 0.1.0 recorded the nearest double.
  local is_same = before ~= nil and after ~= nil and (json.equal(before, after) or digits.rounds_to(after, before))
  if #found >= MAX_DIFFERENCES or is_same then
    return
  end
  local kind = before ~= nil and after ~= nil and json.type(before) == json.type(after) and json.type(before)
  if kind == "object" then
    for _, key in ipairs(json.keys(before)) do
      differences(before[key], after[key], json_pointer.append_key(path, key), found)
    end
    for _, key in ipairs(json.keys(after)) do
      if before[key] == nil then
        differences(nil, after[key], json_pointer.append_key(path, key), found)
      end
    end
  elseif kind == "array" then
    for index = 1, math.max(#before, #after) do
      differences(before[index], after[index], json_pointer.append_key(path, index - 1), found)
    end
  else
    found[#found + 1] = { path = path, before = before, after = after }
  end
end

--- How a run went. A fallback stands for a failure.
---@param run table a trace or a record
---@return string
local function course(run)
  if not run_summary.ACCEPTED_OUTCOMES[run.outcome] then
    return ("failed (%s)"):format(run.error and run.error.kind or run.outcome)
  end
  return run.outcome
end

--- Whether the replies decided a run. They did not if none came, or if one was turned down by what a replay does not
--- repeat: a check that asks a model, or a hook.
---@param policy moonsieve.Policy
---@param record table
---@param skipped_checks table<string, true> the checks that turned out to need a model
---@return boolean
local function is_replayable(policy, record, skipped_checks)
  local asks_model, last = {}, nil
  for _, check in ipairs(policy.checks) do
    asks_model[check.name] = check.uses_model or skipped_checks[check.name]
  end
  for _, attempt in ipairs(record.attempts) do
    last = attempt.reply ~= nil and attempt.outcome ~= "tools" and attempt or last
    for _, issue in ipairs(attempt.error and attempt.error.issues or {}) do
      if asks_model[issue.code] then
        return false
      end
    end
  end
  return last ~= nil
    and (run_summary.ACCEPTED_OUTCOMES[record.outcome] or not run_summary.ACCEPTED_OUTCOMES[last.outcome])
end

--- Replays `record` under `policy`, and returns how the outcome and value change.
---@param policy moonsieve.Policy
---@param record table
---@return moonsieve.ReplayChange
function replay_diff.compute_change(policy, record)
  local result = { before = course(record), change = "skipped" }
  local value, outcome = policy:replay(record)
  local trace = value == nil and outcome.trace or outcome
  if not is_replayable(policy, record, trace.skipped_checks) then
    return result
  end
  local was_valid, is_valid =
    run_summary.ACCEPTED_OUTCOMES[record.outcome], run_summary.ACCEPTED_OUTCOMES[trace.outcome]
  result.after = course(trace)
  if was_valid and not is_valid then
    result.change, result.error = "broken", { kind = outcome.kind, message = outcome.message }
  elseif not was_valid then
    result.change = is_valid and "fixed" or "same"
  else
    local found = json.array({})
    -- Redaction may have taken the value out of the record.
    if record.value ~= nil or (record.outcome == "absent" and value ~= nil) then
      differences(digits.restore(record).value, digits.restore(value), "", found)
    end
    result.differences = found[1] and found
    result.change = (found[1] and "value") or (result.before ~= result.after and "outcome") or "same"
  end
  return result
end

return replay_diff

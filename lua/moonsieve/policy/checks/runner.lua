--- Runs a policy's semantic checks: the inline ones before the value is returned, and the deferred ones afterwards.
local context = require("moonsieve.context")
local errors = require("moonsieve.util.errors")
local isolation = require("moonsieve.context.isolation")
local json = require("moonsieve.json")
local protected_call = require("moonsieve.util.protected_call")
local runs = require("moonsieve.policy.engine.run")
local tables = require("moonsieve.util.tables")
local telemetry = require("moonsieve.telemetry")
local transport = require("moonsieve.transport")

local check_runner = {}

---@class moonsieve.Check
---@field name string
---@field check fun(value: any, input: any, run: moonsieve.Run): any, any
---@field deferred? boolean
---@field uses_model? boolean
---@field prepare? fun(schema: moonsieve.Schema): string? says why the check cannot work with this schema

---@param found any a message, an issue, or a list of them
---@param name string
---@param issues moonsieve.Issue[] added to
local function collect(found, name, issues)
  if type(found) ~= "table" then
    local message = type(found) == "string" and found or ("it fails the check '%s'"):format(name)
    table.insert(issues, { path = "", code = name, message = message })
  elseif found[1] ~= nil or next(found) == nil then
    for _, item in ipairs(found) do
      collect(item, name, issues)
    end
  else
    local path = tostring(found.path or "")
    table.insert(issues, {
      path = (path == "" or path:find("^/")) and path or "/" .. path,
      code = found.code or name,
      message = tostring(found.message or ("it fails the check '%s'"):format(name)),
    })
  end
end

--- Runs one check, on a copy: what it writes into the value has not been validated.
---@param check moonsieve.Check
---@param value any
---@param run moonsieve.Run
---@param issues moonsieve.Issue[] added to
---@return moonsieve.Error? err when the check could not decide
local function apply(check, value, run, issues)
  local finished, verdict, detail = pcall(check.check, json.copy(value), run.input, run)
  if not finished then
    return protected_call.create_raised_error("check", ("the check '%s'"):format(check.name), verdict)
  elseif errors.is_error(verdict) or (not verdict and errors.is_error(detail)) then
    local err = verdict or detail
    if err.trace or not err.issues[1] then
      return protected_call.copy_error(err)
    end
    collect(err.issues, check.name, issues)
  elseif verdict ~= true and (verdict ~= nil or detail ~= nil) then
    local before = #issues
    collect(verdict or detail, check.name, issues)
    if not verdict and #issues == before then
      collect(false, check.name, issues)
    end
  end
  return nil
end

--- As `apply`, for a recorded run. A check that starts a run of its own is skipped, and listed in the trace.
---@param check moonsieve.Check
---@param value any
---@param run moonsieve.Run
---@param issues moonsieve.Issue[] added to
---@return moonsieve.Error? err when the check could not decide
local function apply_without_model(check, value, run, issues)
  local skipped_checks, check_issues = run.trace.skipped_checks, {}
  local function skip_check()
    skipped_checks[check.name] = true
    return errors.new("denied", "policy:replay calls no model")
  end
  local values = tables.merge(isolation.SHADOW, { before_run = skip_check })
  local err = context.call_with(values, apply, check, value, run, check_issues)
  if skipped_checks[check.name] then
    return nil
  end
  table.move(check_issues, 1, #check_issues, #issues + 1, issues)
  return err
end

---@param issues moonsieve.Issue[]
---@param step moonsieve.Step
---@return moonsieve.Error
local function refusal(issues, step)
  local lines = {}
  for index, issue in ipairs(issues) do
    lines[index] = "- " .. (issue.path == "" and "" or step:to_wire_path(issue.path) .. ": ") .. issue.message
  end
  local first = issues[1]
  local message = (first.path == "" and "" or first.path .. ": ") .. first.message
  return errors.new("check", issues[2] and ("%s (and %d more)"):format(message, #issues - 1) or message, {
    issues = issues,
    feedback = "The answer has the right shape, but:\n" .. table.concat(lines, "\n"),
  })
end

--- Runs the inline checks on `value`, and records their results in `attempt`.
---@param run moonsieve.Run
---@param step moonsieve.Step
---@param attempt moonsieve.Attempt
---@param value any
---@return moonsieve.Error? err has `is_final` set when asking again cannot help
function check_runner.run_inline_checks(run, step, attempt, value)
  if not run.policy.checks[1] or run.input == nil then
    return nil
  end
  local started, issues, undecided = transport.now(), {}, nil
  attempt.checks = {}
  for _, check in ipairs(run.policy.checks) do
    -- A model is not paid to judge a value that has already failed.
    local skipped = check.uses_model and (issues[1] or run.options.offline)
    if not (check.deferred or skipped or undecided) then
      local before = #issues
      undecided = (run.trace.skipped_checks and apply_without_model or apply)(check, value, run, issues)
      table.insert(attempt.checks, { name = check.name, passed = not undecided and #issues == before })
    end
  end
  attempt.check_seconds = transport.now() - started
  if undecided then
    if not (undecided.kind == "transport" or undecided.kind == "budget" or undecided.kind == "cancelled") then
      undecided.kind = "check"
    end
    undecided.is_final = true
    return undecided
  end
  return issues[1] and refusal(issues, step)
end

---@param origin moonsieve.Run
---@param value any
local function run_deferred(origin, value)
  local policy = origin.policy
  for _, check in ipairs(policy.checks) do
    if check.deferred then
      local run, issues = runs.new(policy, origin.input, { ctx = origin.ctx, key = origin.key }), {}
      run.replay_client = origin.replay_client
      local err = apply(check, value, run, issues)
      local result = {
        policy = policy.name,
        arm = origin.trace.arm,
        name = check.name,
        passed = not (err or issues[1]),
        issues = issues,
        error = err,
        seconds = transport.now() - run.started,
      }
      telemetry.report_check(result)
      if policy.options.on_check then
        policy.options.on_check(result, value, origin.input, run)
      end
    end
  end
end

--- Starts the deferred checks on `value`, which continue after the run has returned.
---@param run moonsieve.Run
---@param value any
---@return moonsieve.Error? err when they cannot be started
function check_runner.start_deferred_checks(run, value)
  for _, check in ipairs(run.policy.checks) do
    if check.deferred then
      return select(2, transport.background(run_deferred, run, json.copy(value)))
    end
  end
  return nil
end

return check_runner

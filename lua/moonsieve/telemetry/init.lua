--- Converts finished runs, tool calls, checks and parses into metrics, events and alerts. The report functions never
--- raise.
local alerts = require("moonsieve.telemetry.alerts")
local arguments = require("moonsieve.util.arguments")
local events = require("moonsieve.telemetry.events")
local metric_registry = require("moonsieve.telemetry.registry")
local metrics = require("moonsieve.telemetry.metrics")
local path_labels = require("moonsieve.telemetry.path_labels")
local safe_call = require("moonsieve.telemetry.safe_call")

local telemetry = { metrics = metric_registry.render, set_log_path = events.set_log_path }

local OPTIONS = {
  on_event = "function",
  log = "string",
  text = "boolean",
  digest_key = "string",
  on_alert = "function",
  alerts = "table",
}
local ALERT_OPTIONS = {
  failure_rate = "number",
  min_runs = "number",
  retries_per_minute = "number",
  denials_per_minute = "number",
  cooldown = "number",
}
local VALID = { valid = true, repaired = true, reasked = true }
local TOOL_STAGES = {
  validation = "validation_seconds",
  authorization = "authorization_seconds",
  handler = "handler_seconds",
}
local NONE = {}

--- Replaces the whole configuration of events and alerts. Metrics need none.
---@param options { on_event?: function, log?: string, text?: boolean, digest_key?: string, [string]: any }
function telemetry.configure(options)
  options = arguments.check_options("telemetry.configure", options, OPTIONS)
  arguments.check_options("telemetry.configure: alerts", options.alerts, ALERT_OPTIONS)
  if options.digest_key == "" then
    error("telemetry.configure: option 'digest_key' must not be empty", 2)
  end
  local log = options.log
  if log and log ~= "-" then
    log = require("moonsieve.util.files").resolve_path(require("moonsieve.util.paths").policy_directory, log)
  end
  local opened, err = events.set_log_path(log)
  if not opened then
    error("telemetry.configure: " .. assert(err).message, 2)
  end
  events.configure(options.on_event, options.text, options.digest_key)
  alerts.configure(options.on_alert, options.alerts)
end

--- Returns whether the run of `trace` counts as a failure. An `absent` answer and a cancellation do not.
---@param trace table
---@return boolean
function telemetry.is_failed_run(trace)
  return not VALID[trace.outcome] and trace.outcome ~= "absent" and (trace.error or NONE).kind ~= "cancelled"
end

---@param policy string
---@param arm string?
---@param check { name: string, passed: boolean }
local function count_check(policy, arm, check)
  metrics.checks:get_series(policy, arm, check.name):add(1)
  metrics.checks_passed:get_series(policy, arm, check.name):add(check.passed and 1 or 0)
end

---@param name string
---@param arm string?
---@param attempt table
---@param schema table?
local function count_attempt(name, arm, attempt, schema)
  local model, format, usage, err = attempt.model, attempt.format, attempt.usage, attempt.error
  metrics.attempts:get_series(name, arm, model, format, attempt.received, attempt.outcome):add(1)
  metrics.model_seconds:get_series(name, arm, model, format):observe(attempt.model_seconds or 0)
  if attempt.reply then
    metrics.validation_seconds:get_series(name, arm, model, format):observe(attempt.validation_seconds or 0)
  end
  if usage then
    metrics.tokens:get_series(name, arm, model, format, "input"):add(usage.input_tokens)
    metrics.tokens:get_series(name, arm, model, format, "output"):add(usage.output_tokens)
  end
  if attempt.cost then
    metrics.cost:get_series(name, arm, model, format):add(attempt.cost)
  end
  if (attempt.retries or 0) > 0 then
    metrics.retries:get_series(name, arm, model, format):add(attempt.retries)
  end
  for _, check in ipairs(attempt.checks or NONE) do
    count_check(name, arm, check)
  end
  if err then
    metrics.failures:get_series(name, arm, model, format, attempt.received, err.kind):add(1)
    for _, issue in ipairs(path_labels.get_failed_fields(schema, err)) do
      metrics.field_failures:get_series(name, arm, model, format, issue.path, issue.code):add(1)
    end
  end
end

---@param trace table
---@param policy table
---@param input any
local function report_run(trace, policy, input)
  local name, arm, model, format = trace.policy, trace.shadow and "shadow" or trace.arm, trace.model, trace.format
  local retries = trace.retries or 0
  for index, attempt in ipairs(trace.attempts) do
    count_attempt(name, arm, attempt, policy.schema)
    retries = retries + (index > 1 and trace.attempts[index - 1].error and 1 or 0)
  end
  metrics.runs:get_series(name, arm, model, format, trace.received, trace.outcome):add(1)
  metrics.run_seconds:get_series(name, arm, model, format):observe(trace.seconds)
  if VALID[trace.outcome] then
    metrics.results:get_series(name, arm, model, format):add(1)
  else
    metrics.run_failures:get_series(name, arm, model, format, (trace.error or NONE).kind):add(1)
  end
  if events.is_enabled then
    events.emit_run(trace, policy.schema, input)
  end
  if alerts.is_enabled and not trace.shadow then
    alerts.count_run(name, telemetry.is_failed_run(trace), retries)
  end
end

---@param event table
local function report_dispatch(event)
  metrics.tool_calls:get_series(event.policy, event.tool, event.outcome):add(1)
  for stage, field in pairs(TOOL_STAGES) do
    if event[field] then
      metrics.tool_seconds:get_series(event.tool, stage):observe(event[field])
    end
  end
  if events.is_enabled then
    local told = { policy = event.policy, tool = event.tool, outcome = event.outcome }
    for _, field in pairs(TOOL_STAGES) do
      told[field] = event[field]
    end
    told.error = events.describe_error(event.schema, event.error)
    events.emit("tool", told)
  end
  if event.outcome == "denied" then
    metrics.tool_denials:get_series(event.policy, event.tool):add(1)
    if alerts.is_enabled then
      alerts.count_denial(event.policy)
    end
  end
end

---@param event table
local function report_check(event)
  count_check(event.policy, event.arm, event)
  if events.is_enabled then
    events.emit("check", { policy = event.policy, check = event.name, passed = event.passed, seconds = event.seconds })
  end
end

--- One reply that was parsed with no policy.
---@class moonsieve.ParseReport
---@field name string the schema's
---@field schema table compiled
---@field format string as asked for
---@field received? string
---@field reply string
---@field seconds number
---@field repairs? table[]
---@field error? moonsieve.Error

---@param parse moonsieve.ParseReport
local function report_parse(parse)
  local name, format, err = parse.name, parse.format, parse.error
  local outcome = err and "failed" or parse.repairs and parse.repairs[1] and "repaired" or "valid"
  metrics.parses:get_series(name, format, parse.received, outcome):add(1)
  metrics.parse_seconds:get_series(name, format):observe(parse.seconds)
  if err then
    metrics.parse_failures:get_series(name, format, err.kind):add(1)
    for _, issue in ipairs(path_labels.get_failed_fields(parse.schema, err)) do
      metrics.parse_field_failures:get_series(name, format, issue.path, issue.code):add(1)
    end
  end
  if events.is_enabled then
    events.emit("parse", {
      schema = name,
      format = format,
      received = parse.received,
      outcome = outcome,
      seconds = parse.seconds,
      reply = events.describe_text(parse.reply),
      error = events.describe_error(parse.schema, err),
    })
  end
end

---@param report function
---@return function
local function guarded(report)
  return function(subject, policy, input)
    safe_call.call("telemetry", report, subject, policy, input)
  end
end

--- Reports a finished run, given its trace, policy and input.
telemetry.report_run = guarded(report_run)
--- Reports the event of one tool call.
telemetry.report_tool_call = guarded(report_dispatch)
--- Reports the result of a deferred check.
telemetry.report_check = guarded(report_check)
--- Reports a moonsieve.ParseReport.
telemetry.report_parse = guarded(report_parse)

return telemetry

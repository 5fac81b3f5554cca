--- Converts one reply to a value that is valid under the policy's schema and passes its checks, or to a failure.
local check_runner = require("moonsieve.policy.checks.runner")
local digits = require("moonsieve.json.digits")
local errors = require("moonsieve.util.errors")
local exact_values = require("moonsieve.policy.engine.exact_values")
local instruction_echo = require("moonsieve.policy.checks.instruction_echo")
local json = require("moonsieve.json")
local plain_text = require("moonsieve.policy.engine.plain_text")
local protected_call = require("moonsieve.util.protected_call")
local reply_parser = require("moonsieve.formats.parse")
local text_tool_calls = require("moonsieve.policy.engine.text_tool_calls")
local transport = require("moonsieve.transport")

local reply_evaluator = {}

--- What a correction strategy is told.
---@class moonsieve.ReplyFailure
---@field error moonsieve.Error
---@field reply string the reply; after a merge, the whole answer as JSON
---@field format string the format that `reply` is to be read in
---@field value? any what a finished reply was read as, in the model's terms. It is not valid
---@field schema? moonsieve.Schema what the model sees
---@field reminder? string its description, if that is short
---@field paths string[] those of the issues, as the model knows them
---@field attempt moonsieve.Attempt
---@field previous? moonsieve.CorrectionPlan the correction that this reply answered
---@field merged boolean `reply` is a whole answer that the previous correction made
---@field run moonsieve.Run

---@param reply table
---@return moonsieve.Error? err nil if the model ended by itself
local function unfinished(reply)
  if reply.finish == "stop" then
    return nil
  elseif reply.finish == "refused" then
    return errors.new("refused", "the model refused, or its reply was filtered", { refusal = reply.refusal })
  elseif reply.finish == "length" then
    return errors.new("truncated", "the reply was cut off by the token limit")
  elseif reply.finish == "tool_calls" then
    local feedback = "There are no tools to call. Give the answer itself."
    return errors.new("no_answer", "the model asked for a tool in place of an answer", { feedback = feedback })
  end
  local reason = tostring(reply.raw_finish or reply.finish)
  return errors.new("truncated", ("the reply is not known to be complete (finish reason: %s)"):format(reason))
end

---@param policy moonsieve.Policy
---@param step moonsieve.Step
---@param value any as the model wrote it, or nil
---@param err moonsieve.Error? why there is none
---@return any value
---@return moonsieve.Error?
local function unmap(policy, step, value, err)
  for index = #step.mappings, 1, -1 do
    local mapping = step.mappings[index]
    if value ~= nil then
      value, err = protected_call.call_for_value("mapping", mapping.decode, value)
    elseif mapping.restore_error then
      err = mapping.restore_error(err --[[@as moonsieve.Error]])
    end
  end
  if value ~= nil and step.mappings[1] then
    local valid, invalid = policy.schema:validate(value)
    if not valid then
      return nil, invalid
    end
  end
  return value, err
end

--- Puts a reply to a correction together with what was kept, in `failure`.
---@param plan moonsieve.CorrectionPlan
---@param failure table
---@return table[]? repairs that the reply needed
---@return moonsieve.Error?
local function merge(plan, failure)
  local detail, text
  local whole, err = protected_call.call_for_value("correction", function()
    local merged
    merged, detail = plan.merge(failure.reply)
    return merged, detail
  end)
  if whole ~= nil then
    -- A number that the reply gives again takes the reply's digits, not those of the kept value.
    local given = plan.schema and plan.schema:parse(failure.reply, { finish = "stop", keep_digits = true })
    text, err = json.encode(digits.restore(digits.link(whole, given)))
  end
  if not text then
    return nil, err
  end
  failure.reply, failure.format, failure.merged = text, "json", true
  return type(detail) == "table" and detail or {}
end

---@param run moonsieve.Run
---@param step moonsieve.Step
---@param attempt moonsieve.Attempt
---@param failure table filled in as the reply is read
---@return any value
---@return moonsieve.Error?
---@return any exact the reply's exact form, if that may differ
local function read(run, step, attempt, failure)
  local policy, schema, plan, text = run.policy, step.schema, failure.previous, failure.reply
  local call_error = policy.tools and text_tool_calls.check_reply(text, policy.tools, schema)
  if call_error then
    return nil, call_error
  elseif not schema then
    return plain_text.read_answer(text, attempt.repairs)
  end
  local value, repairs, received, exact, earlier, err
  if plan and plan.merge then
    earlier, err = merge(plan, failure)
  end
  if not err then
    value, repairs, received, exact =
      reply_parser.parse_with_digits(schema, failure.reply, failure.format, exact_values.is_required(run))
    if value == nil then
      repairs, err = nil, repairs
    end
    failure.value = err and err.unvalidated or value
    repairs = earlier and table.move(repairs or {}, 1, #(repairs or {}), #earlier + 1, earlier) or repairs
  end
  local absent = step.absent_answer and step.absent_answer:check_reply(text, attempt.format, schema, value, repairs)
  if absent then
    return nil, absent
  end
  local copied = value ~= nil
    and instruction_echo.check_value(step.instruction_phrases, failure.reply, value, run.input)
  if copied then
    value, err = nil, copied
  end
  if policy.migrations and not step.mappings[1] then
    local old = policy.migrations:parse_older_version(failure.reply, failure.format, run.options.schema_version)
    if old then
      value, err = policy.migrations:apply(old.value, old.version)
      repairs, received, exact, failure.value = old.repairs, old.received, old.exact, nil
    end
  end
  if value == nil or step.mappings[1] then
    digits.link(failure.value, exact)
  end
  attempt.repairs, attempt.received = repairs or attempt.repairs, received
  value, err = unmap(policy, step, value, err)
  return value, err, exact
end

--- Parses and checks `reply`, and stores the outcome in `attempt`.
---@param run moonsieve.Run
---@param step moonsieve.Step
---@param attempt moonsieve.Attempt
---@param reply table from the provider; `abort_error` is why its stream was cancelled
---@param plan? moonsieve.CorrectionPlan the correction that it answers
---@return any value
---@return moonsieve.ReplyFailure?
function reply_evaluator.evaluate_reply(run, step, attempt, reply, plan)
  local started = transport.now()
  local failure = { reply = reply.text, format = attempt.format, previous = plan, merged = false }
  local value, err, exact = nil, unfinished(reply), nil
  if reply.abort_error then
    value, err = unmap(run.policy, step, nil, reply.abort_error)
  elseif not err then
    value, err, exact = read(run, step, attempt, failure)
  end
  exact = value ~= nil and exact ~= nil and exact_values.resolve_exact_value(run, step, value, exact) or nil
  attempt.parsed = value ~= nil or (err ~= nil and err.kind == "absent")
  attempt.validation_seconds = transport.now() - started
  if value ~= nil then
    err = check_runner.run_inline_checks(run, step, attempt, value)
    if not err then
      attempt.outcome, run.exact_value = attempt.repairs[1] and "repaired" or "valid", exact
      return value
    end
  end
  ---@cast err moonsieve.Error
  attempt.error = err
  failure.error, failure.attempt, failure.run, failure.paths = err, attempt, run, {}
  failure.schema, failure.reminder = step.schema, step.reminder
  for index, issue in ipairs(err.issues) do
    failure.paths[index] = step:to_wire_path(issue.path)
  end
  return nil, failure
end

return reply_evaluator

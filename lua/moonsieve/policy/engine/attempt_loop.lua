--- Runs a policy's attempts: requests a completion, evaluates it, corrects it, and moves to the next step.
local arguments = require("moonsieve.util.arguments")
local errors = require("moonsieve.util.errors")
local prompts = require("moonsieve.policy.prompt")
local protected_call = require("moonsieve.util.protected_call")
local reply_evaluator = require("moonsieve.policy.engine.evaluate_reply")
local retry = require("moonsieve.policy.engine.retry")
local schemas = require("moonsieve.schema")
local stream_handlers = require("moonsieve.policy.engine.stream_handler")
local tables = require("moonsieve.util.tables")
local tool_queue = require("moonsieve.tools.queue")
local transport = require("moonsieve.transport")

local attempt_loop = {}

local PLAN = { name = "string", messages = "table", max_tokens = "number", schema = "table", merge = "function" }
-- Failures that no other attempt or step can mend.
local ENDS_RUN = { absent = true, budget = true, cancelled = true, denied = true, phase = true, policy = true }
-- Transport failures that another format would meet as well.
local ENDS_MODEL = tables.create_set("auth breaker config connect not_found quota rate_limit recorded tls")

--- Makes one call, with its transport retries, and enters it in the trace.
---@param run moonsieve.Run
---@param step moonsieve.Step
---@param plan? moonsieve.CorrectionPlan
---@return table? reply
---@return moonsieve.Attempt|moonsieve.Error attempt_or_error
---@return moonsieve.StreamHandler?
local function ask(run, step, plan)
  local tools, price = run.policy.tools, step.settings.price
  local messages = prompts.build_messages(run.prompt, step, run.history, plan and plan.messages)
  local allowance, spent = run:get_remaining_tokens(messages, price)
  if not allowance then
    return nil, spent --[[@as moonsieve.Error]]
  end
  local output = plan and plan.schema and step:get_output_config(plan.schema, tools ~= nil) or step.output
  local wanted = plan and plan.max_tokens or step.client.max_tokens
  local max_tokens = wanted and math.min(wanted, allowance)
  local previous = run.trace.attempts[#run.trace.attempts]
  if plan and plan.max_tokens and previous.finish == "length" and allowance < wanted then
    if allowance <= (previous.max_tokens or previous.usage.output_tokens) then
      return nil, errors.new("budget", "the budget leaves no room for a longer reply", { limit = "tokens" })
    end
  end

  local attempt = run:begin_attempt(step, plan)
  attempt.messages, attempt.max_tokens, attempt.mode = messages, max_tokens, output and output.mode
  local stream_handler = stream_handlers.new(run, step, attempt, output, plan)
  local request = { messages = messages, output = output, max_tokens = max_tokens, tools = tools and tools.list }
  if not wanted and allowance < step.rejected_max_tokens then
    request.max_tokens = allowance
  end
  local started = transport.now()
  local reply, err = retry.send_with_retries(run, step, request, attempt, stream_handler)
  attempt.model_seconds = transport.now() - started
  if reply then
    if stream_handler then
      stream_handler:flush_text(reply.text)
      reply.abort_error = stream_handler.abort_error
    end
    run:record_reply(attempt, reply, price)
    return reply, attempt, stream_handler
  end
  attempt.error = err
  run:add_usage(attempt.usage)
  return nil, err --[[@as moonsieve.Error]]
end

--- Runs the tools that a reply asks for, and adds the calls and their results to the conversation.
---@param run moonsieve.Run
---@param step moonsieve.Step
---@param attempt moonsieve.Attempt
---@param reply table
---@return moonsieve.Error? err when the run cannot go on
local function use_tools(run, step, attempt, reply)
  attempt.outcome = "tools"
  if run.shadow then
    return errors.new("denied", "a shadow run does not call tools")
  end
  -- A handler must not act when the model can never be told what came of it.
  local allowance, spent = run:get_remaining_tokens(attempt.messages, step.settings.price)
  if not allowance then
    return spent
  end
  local tools = run.policy.tools --[[@as moonsieve.Toolset]]
  local outcomes = tools:dispatch_all(reply.tool_calls, run.ctx, {
    finish = "stop",
    policy = run.policy.name,
    deadline = run.deadline,
    recorded_results = reply.recorded_results,
  })
  run.history, attempt.dispatches = run.history or {}, {}
  tool_queue.append_history(run.history, reply, outcomes)
  local stop_error = transport.get_cancellation()
  for index, outcome in ipairs(outcomes) do
    attempt.dispatches[index] = outcome.event
    stop_error = stop_error
      or (outcome.event.outcome == "skipped" and protected_call.copy_error(outcome.error, { is_final = true }) or nil)
  end
  return stop_error
end

--- What to send after a failed reply.
---@param step moonsieve.Step
---@param failure moonsieve.ReplyFailure
---@param max_tokens? integer a limit that an earlier correction raised, which stays
---@return moonsieve.CorrectionPlan?
---@return moonsieve.Error? fault of the strategy
local function correct(step, failure, max_tokens)
  local finished, plan = pcall(step.correction_strategy, failure)
  if not finished then
    return nil, protected_call.create_raised_error("policy", "correction", plan)
  elseif not plan then
    return nil
  end
  local sound, mistake = pcall(arguments.check_options, "the plan", plan, PLAN)
  if not sound then
    return nil, errors.new("policy", "correction: " .. tostring(mistake):match("the plan.*"))
  elseif not prompts.is_message_list(plan.messages or {}) then
    return nil, errors.new("policy", "correction: each of the plan's messages needs a role and its content")
  elseif plan.schema and not schemas.is_schema(plan.schema) then
    return nil, errors.new("policy", "correction: the plan's schema must come from sieve.schema")
  end
  local last = plan.messages and plan.messages[#plan.messages]
  failure.attempt.feedback = last and type(last.content) == "string" and tostring(last.content) or nil
  return setmetatable({ max_tokens = plan.max_tokens or max_tokens }, { __index = plan }), nil
end

---@param run moonsieve.Run
---@param step moonsieve.Step
---@return any value
---@return moonsieve.Error?
local function run_step(run, step)
  local attempts, plan = 0, nil
  while true do
    local reply, attempt, stream_handler = ask(run, step, plan)
    if not reply then
      return nil, attempt --[[@as moonsieve.Error]]
    end
    ---@cast attempt moonsieve.Attempt
    local has_calls = run.policy.tools and reply.finish == "tool_calls" and reply.tool_calls[1]
    reply.abort_error = reply.abort_error or has_calls and run.policy.tools:check_call_count(reply.tool_calls) or nil
    if has_calls and not reply.abort_error then
      local err = use_tools(run, step, attempt, reply)
      if err then
        return nil, err
      end
      plan = plan and { name = plan.name, max_tokens = plan.max_tokens }
    else
      local value, failure = reply_evaluator.evaluate_reply(run, step, attempt, reply, plan)
      if not failure then
        local fault = stream_handler and stream_handler:emit_remaining_items(value)
        if fault then
          return nil, fault
        end
        return value
      end
      local err = failure.error
      attempts = attempts + 1
      if attempts >= step.attempts or err.kind == "refused" or err.is_final or ENDS_RUN[err.kind] then
        return nil, err
      end
      local fault
      plan, fault = correct(step, failure, plan and plan.max_tokens)
      if not plan then
        return nil, fault or err
      end
    end
  end
end

--- A budget that runs out says what was wrong with the last reply too.
---@param run moonsieve.Run
---@param err moonsieve.Error
---@return moonsieve.Error
local function explain(run, err)
  local last, seconds = run.trace.attempts[#run.trace.attempts], run.policy.budget.seconds
  local cause = last and last.error
  if err.reason == "timeout" and seconds and transport.now() - run.started >= seconds then
    err = errors.new("budget", ("the budget of %g seconds is spent"):format(seconds), { limit = "seconds" })
  end
  if err.kind == "budget" and cause and cause ~= err then
    if err.limit == "seconds" and cause.kind == "transport" and not seconds then
      return cause
    end
    err.message, err.issues, err.cause = ("%s; the last failure was %s"):format(err.message, cause), cause.issues, cause
  end
  return err
end

--- Tries the steps of `run.policy` in order, and returns the first accepted value.
---@param run moonsieve.Run
---@return any value
---@return moonsieve.Error?
function attempt_loop.run_steps(run)
  local policy, spent = run.policy, {}
  local task, err = policy.build_prompt(run.input, run)
  if not task then
    return nil, err
  end
  run.prompt = task
  for _, step in ipairs(policy.steps) do
    local name = step.circuit_breaker.name
    -- One recording stands for all the models, and knows which steps followed a spent one.
    if not spent[name] or (step.client.provider == "replay" and (run.recorded_steps or {})[step.number]) then
      local value
      value, err = run_step(run, step)
      if not err then
        return value
      elseif err.is_final or ENDS_RUN[err.kind] then
        break
      end
      -- A step with a key of its own says nothing of how another key would fare.
      spent[name] = spent[name] or err.kind == "refused" or (ENDS_MODEL[err.reason] and not step.settings.api_key)
    end
  end
  return nil, explain(run, err --[[@as moonsieve.Error]])
end

return attempt_loop

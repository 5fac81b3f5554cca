--- `sieve.strategies`: the built-in correction strategies, which plan the next request after a failed reply. A user's
--- strategy has the same signature.
local arguments = require("moonsieve.util.arguments")
local feedback = require("moonsieve.policy.corrections.feedback")

local corrections = {}

--- The next request. It takes the place of any earlier correction, so the prompt does not grow.
---@class moonsieve.CorrectionPlan
---@field name? string for the trace
---@field messages? moonsieve.Message[] sent after the prompt
---@field max_tokens? integer
---@field schema? moonsieve.Schema ask for JSON under this schema, in place of the whole answer
---@field merge? fun(reply: string): any, any the whole answer, to be validated, and repairs; or nil and an error

--- Returning nil moves to the next step.
---@alias moonsieve.CorrectionStrategy fun(failure: moonsieve.ReplyFailure): moonsieve.CorrectionPlan?

local LIMIT_GROWTH = 2
local LEAST_RAISED_LIMIT = 64
-- A request without a limit had the server's own. Its usage may understate that, so the next must not be a small one.
local UNSTATED_LIMIT = 1024

--- Sends back the last reply and its issues, and asks for the whole answer.
---@type moonsieve.CorrectionStrategy
function corrections.feedback(failure)
  -- Unless it is told to change something, or reads the format last, a small model tends to copy its own reply.
  local request = failure.error.issues[1] and "Change these values, and give the whole answer again."
    or "Give the whole answer again, corrected."
  request = failure.reminder and request .. "\n" .. failure.reminder or request
  return { name = "feedback", messages = feedback.build_messages(failure, request) }
end

--- Keeps the valid fields and asks only for the failed ones. Where that cannot be done safely, it is `feedback`.
---@type moonsieve.CorrectionStrategy
function corrections.patch(failure)
  return require("moonsieve.policy.corrections.patch").create_plan(failure) or corrections.feedback(failure)
end

--- Makes the same request again without the cut-off text, and with a higher token limit if that is what ended it.
---@type moonsieve.CorrectionStrategy
function corrections.raise_limit(failure)
  local attempt, previous = failure.attempt, failure.previous or {}
  if attempt.finish == "stop" then
    -- The model left the answer open by itself, and would do so again unless it is told.
    return corrections.feedback(failure)
  end
  local plan = { name = "raise_limit", messages = previous.messages, schema = previous.schema, merge = previous.merge }
  if attempt.finish == "length" then
    local reached = math.max(attempt.max_tokens or UNSTATED_LIMIT, attempt.usage.output_tokens)
    plan.max_tokens = math.max(LEAST_RAISED_LIMIT, reached * LIMIT_GROWTH)
  end
  return plan
end

--- Does not ask again: the next step takes over.
---@type moonsieve.CorrectionStrategy
function corrections.none()
  return nil
end

local NAMED = {
  feedback = corrections.feedback,
  patch = corrections.patch,
  raise_limit = corrections.raise_limit,
  none = corrections.none,
}
local KINDS = {}
for kind in ("default no_answer syntax truncated ambiguous invalid limit check"):gmatch("%S+") do
  KINDS[kind] = "string|function"
end

---@param choice string|function
---@return moonsieve.CorrectionStrategy
local function find(choice)
  if type(choice) == "function" then
    return choice
  end
  return NAMED[choice]
    or error(("unknown correction '%s'; use feedback, patch, raise_limit, none or a function"):format(choice), 0)
end

--- Returns the strategy for the setting `correction`. Raises on an unknown strategy name or error kind.
---@param correction string|function|table|nil
---@return moonsieve.CorrectionStrategy
function corrections.resolve_strategy(correction)
  local by_kind = { default = corrections.feedback }
  local chosen = type(correction) == "table" and correction or { default = correction }
  for kind, choice in pairs(arguments.check_options("correction", chosen, KINDS)) do
    by_kind[kind] = find(choice)
  end
  by_kind.truncated = by_kind.truncated or (correction == "none" and corrections.none or corrections.raise_limit)
  return function(failure)
    return (by_kind[failure.error.kind] or by_kind.default)(failure)
  end
end

return corrections

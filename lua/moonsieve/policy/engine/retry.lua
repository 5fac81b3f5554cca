--- Requests one reply from a model, and retries transport errors. The attempt loop corrects invalid replies.
local file_access = require("moonsieve.context.file_access")
local transport = require("moonsieve.transport")

local retry = {}

local FIRST_WAIT = 0.25
local LONGEST_WAIT = 8
-- A model that stalls must leave time for the one behind it.
local SHARE_BEFORE_BACKUP = 2 / 3
local REFUSES_REQUEST = { bad_request = true, context_overflow = true }

-- math.random repeats itself in every process unless the host seeds it, and seeding it is the host's business.
local function jitter()
  return transport.now() * 1e6 % 997 / 997
end

--- Returns the delay before a retry: `err.retry_after`, or else an exponential backoff with jitter.
---@param err moonsieve.Error
---@param failures integer in a row, from 1
---@return number seconds
function retry.compute_backoff(err, failures)
  local wait = math.min(LONGEST_WAIT, FIRST_WAIT * 2 ^ (failures - 1))
  if err.retry_after then
    return err.retry_after + math.min(wait, 1) * jitter() / 2
  end
  return wait * (1 - jitter() / 2)
end

---@param step moonsieve.Step
---@param request table
---@param first boolean
---@param paced boolean in a batch, which answers a rate limit by slowing down
---@return table? reply
---@return moonsieve.Error?
local function guarded_call(step, request, first, paced)
  local breaker = step.circuit_breaker
  local failures, open = breaker:check_call_allowed()
  if not failures then
    return nil, open
  elseif first then
    breaker:count_call()
  end
  local reply, err = file_access.call_unobserved(step.client.call, step.client, request)
  if err and err.retryable and not (paced and err.reason == "rate_limit") then
    breaker:record_failure()
  elseif reply or err.status then
    breaker:record_success(failures)
  end
  return reply, err
end

--- Waits until the next try, if there is to be one.
---@param step moonsieve.Step
---@param err moonsieve.Error
---@param failures integer
---@param deadline number
---@return boolean? again
---@return moonsieve.Error? cancelled
local function wait_to_retry(step, err, failures, deadline)
  local wait = retry.compute_backoff(err, failures)
  if failures > step.retries or err.reason == "breaker" then
    return false
  elseif transport.now() + wait >= deadline then
    local hint = err.retry_after and (" (not retried: the server asks for a wait of %g s)"):format(err.retry_after)
    err.message = err.message .. (hint or "")
    return false
  end
  if not step.circuit_breaker:consume_retry() then
    err.message = err.message .. " (not retried: the retry budget is spent)"
    return false
  end
  return transport.sleep(wait)
end

--- A limit that the budget alone set may be above the model's own. Then the model's own keeps the reply within the
--- budget, so the call is made without one.
---@param step moonsieve.Step
---@param request table
---@param attempt moonsieve.Attempt
---@param paced boolean
---@return table? reply
---@return moonsieve.Error?
local function call_within_budget(step, request, attempt, paced)
  local reply, err = guarded_call(step, request, attempt.retries == 0, paced)
  local limit = not attempt.max_tokens and request.max_tokens
  if limit and err and REFUSES_REQUEST[err.reason] and err.message:lower():find("token") then
    request.max_tokens = nil
    reply, err = guarded_call(step, request, false, paced)
    step.rejected_max_tokens = reply and limit or step.rejected_max_tokens
  end
  return reply, err
end

--- Sends `request` to the model of `step`, or to the recording that replaces it, and counts the retries in `attempt`.
---@param run moonsieve.Run
---@param step moonsieve.Step
---@param request table for the provider
---@param attempt moonsieve.Attempt
---@param stream_handler? moonsieve.StreamHandler
---@return table? reply
---@return moonsieve.Error?
function retry.send_with_retries(run, step, request, attempt, stream_handler)
  local replay_client, lease, timeout = run.replay_client, run.lease, step.settings.call_timeout
  if replay_client or step.client.provider == "replay" then
    request.on_text, request.run, request.step, request.attempt =
      stream_handler and stream_handler:start_reply(), run, step, attempt
    request.replay = require("moonsieve.recording.replay_provider").get_reply
    local client = replay_client or step.client
    return file_access.call_unobserved(client.call, client, request)
  end
  local share = step.has_fallback_model and not timeout and SHARE_BEFORE_BACKUP or 1
  local reserved = (run.deadline - transport.now()) * (1 - share)
  while true do
    local started, deadline = transport.now(), run.deadline - reserved
    request.deadline = timeout and math.min(deadline, started + timeout) or deadline
    request.on_text = stream_handler and stream_handler:start_reply()
    local reply, err = call_within_budget(step, request, attempt, lease ~= nil)
    if reply and lease then
      lease:record_success(started)
    end
    if not err or not err.retryable then
      return reply, err
    end
    local again, cancelled
    if lease and (err.reason == "rate_limit" or not step.has_fallback_model) then
      again, cancelled = lease:wait_for_retry(err, step.retries)
      run:extend_deadline(again and transport.now() - started or 0)
    else
      again, cancelled = wait_to_retry(step, err, attempt.retries + 1, deadline)
    end
    if not again then
      return nil, cancelled or err
    end
    attempt.retries = attempt.retries + 1
  end
end

return retry

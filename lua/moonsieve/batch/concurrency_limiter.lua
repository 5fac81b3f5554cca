--- Limits how many items of a batch call a model at once, and how long an item waits for a failing provider.
---
--- A failure is either the provider's (an outage, which the batch waits for) or the item's own (which must not delay
--- the batch). A waiting item releases its slot, so that later items show which it is.
local errors = require("moonsieve.util.errors")
local retry = require("moonsieve.policy.engine.retry")
local transport = require("moonsieve.transport")

local concurrency_limiters = {}

local LINES_THAT_SHOW_AN_OUTAGE = 3
local SPARE_LINES = 8
-- Finding the limit again pauses every line, so it is approached slowly.
local SUCCESSES_FOR_ONE_MORE_JOB = 20
-- A pause can end between a look at it and the wait that follows, and nothing announces that.
local LOOK_AGAIN_SECONDS = 1
local EXTRA_RETRIES = 3
-- Until a provider has answered once, its failures are more likely a wrong setting than an outage.
local FIRST_ANSWER_SECONDS = 60
local FIRST_CONNECTION_SECONDS = 3

---@class moonsieve.ConcurrencyLimiter
---@field signal table notified whenever a line may be able to start
---@field stop_error? moonsieve.Error why the batch ends early
---@field active_count integer lines that hold a place
---@field waiting integer lines that wait for the provider
---@field paused_until number
---@field jobs integer
---@field limit number at most `jobs`; halved by each rate limit, and growing slowly back
---@field max_wait number
---@field due integer waiting lines whose wait is over
---@field unexplained integer lines that have failed since the last success, and that no success has singled out
---@field epoch integer successes so far
---@field answered_at number
---@field proven_at number when the latest call that succeeded began
---@field on_wait? fun(err: moonsieve.Error)
local ConcurrencyLimiter = {}
ConcurrencyLimiter.__index = ConcurrencyLimiter

--- One line's dealings with the pace.
---@class moonsieve.Lease
---@field private limiter moonsieve.ConcurrencyLimiter
---@field private failures integer
---@field private own_failure_count integer failures that look like the line's own
---@field private failed_at? number
---@field private epoch? integer
---@field private singled_out? boolean
local Lease = {}
Lease.__index = Lease

--- Returns whether a slot is free and calls are not paused.
---@return boolean
function ConcurrencyLimiter:has_free_slot()
  local capacity = self.unexplained >= LINES_THAT_SHOW_AN_OUTAGE and 1 or math.floor(self.limit)
  return self.active_count < capacity and transport.now() >= self.paused_until
end

--- Counts the items in flight.
---@return integer lines that have started and not ended
function ConcurrencyLimiter:count_in_flight()
  return self.active_count + self.waiting
end

--- Returns whether a new item can start. Items that have waited go first.
---@return boolean
function ConcurrencyLimiter:can_start()
  return self:has_free_slot() and self.due == 0 and self:count_in_flight() < self.jobs + SPARE_LINES
end

--- Waits until the state changes, the time `wake_at` is reached or a pause ends.
---@param wake_at? number
---@return moonsieve.Error? cancelled
function ConcurrencyLimiter:wait(wake_at)
  local now = transport.now()
  wake_at = wake_at or (self.paused_until > now and self.paused_until or now + LOOK_AGAIN_SECONDS)
  return select(2, self.signal:wait(wake_at))
end

--- Stops the batch with `err`, unless it has already stopped.
---@param err moonsieve.Error
function ConcurrencyLimiter:stop(err)
  self.stop_error = self.stop_error or err
  self.signal:notify()
end

--- Takes a slot for a new item.
---@return moonsieve.Lease
function ConcurrencyLimiter:acquire_slot()
  self.active_count = self.active_count + 1
  return setmetatable({ limiter = self, failures = 0, own_failure_count = 0 }, Lease)
end

--- Releases an item's slot.
function ConcurrencyLimiter:release_slot()
  self.active_count = self.active_count - 1
  self.signal:notify()
end

--- Records a successful call, and raises the concurrency limit slightly.
---@param started number when the call began
function Lease:record_success(started)
  local limiter = self.limiter
  limiter.epoch, limiter.unexplained, limiter.answered_at = limiter.epoch + 1, 0, transport.now()
  limiter.proven_at = math.max(limiter.proven_at, started)
  limiter.limit = math.min(limiter.jobs, limiter.limit + 1 / SUCCESSES_FOR_ONE_MORE_JOB)
  self.failures, self.own_failure_count, self.failed_at, self.singled_out = 0, 0, nil, nil
end

--- Records the failure `err`, and returns whether it is the provider's rather than this item's.
---@private
---@param err moonsieve.Error
---@return boolean
function Lease:is_provider_failure(err)
  local limiter = self.limiter
  if err.reason == "rate_limit" or err.reason == "connect" then
    return true
  end
  local overtaken = self.failed_at ~= nil and limiter.proven_at > self.failed_at
  self.singled_out, self.failed_at = self.singled_out or overtaken, transport.now()
  if not self.singled_out and self.epoch ~= limiter.epoch then
    self.epoch, limiter.unexplained = limiter.epoch, limiter.unexplained + 1
  end
  return limiter.unexplained >= LINES_THAT_SHOW_AN_OUTAGE or (err.reason == "breaker" and not self.singled_out)
end

--- Releases the slot until the time `wake_at`, and then waits for a free one.
---@private
---@param wake_at number
---@return moonsieve.Error? cancelled
function Lease:release_slot_and_wait(wake_at)
  local limiter, cancelled = self.limiter, nil
  limiter.waiting = limiter.waiting + 1
  limiter:release_slot()
  while not (cancelled or limiter.stop_error) and transport.now() < wake_at do
    cancelled = limiter:wait(wake_at)
  end
  limiter.due = limiter.due + 1
  while not (cancelled or limiter.stop_error or limiter:has_free_slot()) do
    cancelled = limiter:wait()
  end
  limiter.due, limiter.waiting, limiter.active_count = limiter.due - 1, limiter.waiting - 1, limiter.active_count + 1
  limiter.signal:notify()
  return cancelled
end

--- Waits until the call that failed with `err` may be retried.
---@param err moonsieve.Error a retryable one
---@param retries integer the step's
---@return boolean again
---@return moonsieve.Error? cancelled
function Lease:wait_for_retry(err, retries)
  local limiter, now = self.limiter, transport.now()
  self.failures = self.failures + 1
  local wake = now + retry.compute_backoff(err, self.failures)
  if self:is_provider_failure(err) then
    local timeout = limiter.max_wait
    if limiter.epoch == 0 and err.reason ~= "rate_limit" then
      timeout = math.min(timeout, err.reason == "connect" and FIRST_CONNECTION_SECONDS or FIRST_ANSWER_SECONDS)
    end
    if wake - limiter.answered_at > timeout then
      local message = ("no answer within %g seconds: %s"):format(timeout, err.message)
      limiter:stop(errors.new("transport", message, { reason = err.reason }))
    end
  else
    self.own_failure_count = self.own_failure_count + 1
    if self.own_failure_count > retries + EXTRA_RETRIES or err.reason == "breaker" or wake - now > limiter.max_wait then
      return false
    end
  end
  if err.reason == "rate_limit" then
    -- Calls that were in flight together meet the same limit, which counts once.
    limiter.limit = now < limiter.paused_until and limiter.limit or math.max(1, limiter.limit / 2)
    limiter.paused_until = math.max(limiter.paused_until, wake)
  end
  if limiter.on_wait and not limiter.stop_error then
    limiter.on_wait(err)
  end
  local cancelled = self:release_slot_and_wait(wake)
  return not (cancelled or limiter.stop_error), cancelled
end

--- Creates a limiter with `jobs` slots.
---@param jobs integer
---@param max_wait number seconds without any answer, after which the batch stops
---@param on_wait? fun(err: moonsieve.Error)
---@return moonsieve.ConcurrencyLimiter
function concurrency_limiters.new(jobs, max_wait, on_wait)
  return setmetatable({
    signal = transport.signal(),
    jobs = jobs,
    limit = jobs,
    max_wait = max_wait,
    on_wait = on_wait,
    active_count = 0,
    waiting = 0,
    due = 0,
    unexplained = 0,
    epoch = 0,
    paused_until = 0,
    proven_at = 0,
    answered_at = transport.now(),
  }, ConcurrencyLimiter)
end

return concurrency_limiters

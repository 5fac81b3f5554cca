--- A circuit breaker and a retry budget for each model, which keep an outage from causing a retry storm. An unreachable
--- store reads as empty, so calls continue.
local digest = require("moonsieve.digest")
local errors = require("moonsieve.util.errors")
local stores = require("moonsieve.store")
local system = require("moonsieve.system")
local tables = require("moonsieve.util.tables")

local circuit_breakers = {}

local BREAKER = { failures = 10, cooldown = 10 }
local RETRY_BUDGET = { ratio = 0.2, minimum = 20, window = 10 }
-- Failures are forgotten after this many cooldowns without a call that succeeds.
local REMEMBERED_COOLDOWNS = 30

---@class moonsieve.CircuitBreaker
---@field name string the same for all steps that reach the same model on the same server
---@field private model string
---@field private store? moonsieve.Store
---@field private breaker? { failures: integer, cooldown: number }
---@field private budget? { ratio: number, minimum: integer, window: number }
---@field private failures_key string
---@field private open_key string
local CircuitBreaker = {}
CircuitBreaker.__index = CircuitBreaker

---@private
---@return moonsieve.Store
function CircuitBreaker:state()
  return self.store or stores.get_default()
end

---@private
---@param counter string
---@return string
function CircuitBreaker:window_key(counter)
  return ("%s:%s:%d"):format(counter, self.name, system.time() / self.budget.window)
end

--- Returns the count of consecutive failures, or nil and an error if the breaker is open. After a cooldown, one probe
--- call is allowed.
---@return integer? failures in a row so far
---@return moonsieve.Error?
function CircuitBreaker:check_call_allowed()
  local breaker = self.breaker
  if not breaker then
    return 0
  end
  local store = self:state()
  local failures = tonumber((store:get(self.failures_key))) or 0
  if failures < breaker.failures then
    return failures
  end
  local added, down = store:add(self.open_key, system.time() + breaker.cooldown, breaker.cooldown)
  if added or down then
    return failures
  end
  local wait = math.max(0, (tonumber((store:get(self.open_key))) or 0) - system.time())
  local message = ("%s failed %d times in a row; its breaker is open for %.1f s more"):format(
    self.model,
    failures,
    wait
  )
  return nil, errors.new("transport", message, { reason = "breaker", retryable = true, retry_after = wait })
end

--- Closes the breaker.
---@param failures integer as `admit` gave it
function CircuitBreaker:record_success(failures)
  if failures > 0 then
    self:state():delete(self.failures_key)
    self:state():delete(self.open_key)
  end
end

--- Counts a failure, and opens the breaker at the threshold.
function CircuitBreaker:record_failure()
  local breaker, store = self.breaker, self:state()
  if breaker then
    local failures = store:incr(self.failures_key, 1, breaker.cooldown * REMEMBERED_COOLDOWNS)
    if failures and failures >= breaker.failures then
      store:add(self.open_key, system.time() + breaker.cooldown, breaker.cooldown)
    end
  end
end

--- Counts a first try, which adds `ratio` of a retry to the retry budget.
function CircuitBreaker:count_call()
  if self.budget then
    self:state():incr(self:window_key("calls"), 1, self.budget.window)
  end
end

--- Takes one retry from the retry budget, if one is left.
---@return boolean allowed
function CircuitBreaker:consume_retry()
  local budget, store = self.budget, self:state()
  if not budget then
    return true
  end
  local calls, key = tonumber((store:get(self:window_key("calls")))) or 0, self:window_key("retries")
  if (store:incr(key, 1, budget.window) or 0) <= budget.minimum + budget.ratio * calls then
    return true
  end
  store:incr(key, -1, budget.window)
  return false
end

---@param given table|boolean|nil
---@param defaults table
---@return table?
local function over_defaults(given, defaults)
  return given ~= false and tables.merge(defaults, type(given) == "table" and given or nil) or nil
end

--- Creates the circuit breaker for the model in `settings`.
---@param settings table the step's
---@param options table the policy's
---@return moonsieve.CircuitBreaker
function circuit_breakers.new(settings, options)
  -- A URL may hold credentials, which must not reach a shared store.
  local name = settings.model .. (settings.base_url and "@" .. digest.of(settings.base_url):sub(1, 12) or "")
  return setmetatable({
    name = name,
    model = settings.model,
    store = options.store,
    breaker = over_defaults(options.breaker, BREAKER),
    budget = over_defaults(options.retry_budget, RETRY_BUDGET),
    failures_key = "failures:" .. name,
    open_key = "open:" .. name,
  }, CircuitBreaker)
end

return circuit_breakers

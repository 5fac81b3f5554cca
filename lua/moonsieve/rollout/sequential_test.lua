--- A sequential test of whether a failure rate exceeds a threshold by more than chance explains.
local sequential_test = {}

-- The odds against chance that a verdict needs. Recent samples are tested again and again, so they need longer odds.
local OVERALL_EVIDENCE, RECENT_EVIDENCE = math.log(1e4), math.log(1e8)
local FAILURES_A_BLOCK, LARGEST_BLOCK = 20, 10000

---@class moonsieve.FailureThreshold
---@field threshold number
---@field min_samples integer

--- The log of how much likelier the observed rate makes these counts than the threshold does. A true rate at the
--- threshold reaches a value of x with a probability below exp(-x).
---@param failures number
---@param samples number
---@param threshold number
---@return number
local function evidence(failures, samples, threshold)
  local observed, successes = failures / samples, samples - failures
  if observed <= threshold then
    return 0
  end
  local from_successes = successes > 0 and successes * math.log((1 - observed) / (1 - threshold)) or 0
  return failures * math.log(observed / threshold) + from_successes
end

--- Counts one sample under `key`. It tests all samples so far, and the last two blocks alone, since a long good start
--- would hide a late regression.
---@param store moonsieve.Store
---@param key string
---@param limit moonsieve.FailureThreshold
---@param failed boolean
---@return string? verdict such as "12 of 40", once the rate is too high
function sequential_test.add_sample(store, key, limit, failed)
  local samples = store:incr(key .. ":samples", 1)
  if not samples then
    return nil
  end
  local size = math.max(limit.min_samples, math.min(math.ceil(FAILURES_A_BLOCK / limit.threshold), LARGEST_BLOCK))
  local block, offset = math.floor((samples - 1) / size), (samples - 1) % size
  if offset == 0 and block >= 2 then
    store:delete(key .. ":" .. block - 2)
  end
  if not failed and samples ~= limit.min_samples then
    return nil
  end
  local amount = failed and 1 or 0
  local failures = store:incr(key .. ":failures", amount) or 0
  local recent_failures = store:incr(key .. ":" .. block, amount) or 0
  -- Other requests may have added failures meanwhile, so their samples must count too.
  samples = math.max(failures, tonumber((store:get(key .. ":samples"))) or math.huge)
  if samples >= limit.min_samples and evidence(failures, samples, limit.threshold) >= OVERALL_EVIDENCE then
    return ("%d of %d"):format(failures, samples)
  elseif block > 0 then
    local recent = samples - (block - 1) * size
    recent_failures = math.min(recent, recent_failures + (tonumber((store:get(key .. ":" .. block - 1))) or 0))
    if evidence(recent_failures, recent, limit.threshold) >= RECENT_EVIDENCE then
      return ("%d of the last %d"):format(recent_failures, recent)
    end
  end
end

return sequential_test

--- Computes rates with confidence intervals, and percentiles.
local statistics = {}

local Z_95 = 1.959964

---@class moonsieve.Rate
---@field hits integer
---@field of integer
---@field rate number
---@field low number
---@field high number

--- Returns the rate of `hits` in `trial_count` trials with its 95% Wilson interval, which is accurate near 0 and 1 and
--- for small samples.
---@param hits integer
---@param trial_count integer
---@param inputs? integer how many distinct inputs the trials came from: repeating one adds little evidence
---@return moonsieve.Rate? rate nil when there were no trials
function statistics.compute_rate(hits, trial_count, inputs)
  if trial_count == 0 then
    return nil
  end
  local rate, trials = hits / trial_count, math.min(trial_count, inputs or trial_count)
  local weight = Z_95 * Z_95 / trials
  local centre = (rate + weight / 2) / (1 + weight)
  local spread = math.sqrt(weight * rate * (1 - rate) + weight * weight / 4) / (1 + weight)
  return {
    hits = hits,
    of = trial_count,
    rate = rate,
    low = hits == 0 and 0 or centre - spread,
    high = hits == trial_count and 1 or centre + spread,
  }
end

--- By nearest rank, so it is always a value that was measured.
---@param sorted number[]
---@param share number
---@return number
local function percentile(sorted, share)
  return sorted[math.max(1, math.ceil(#sorted * share - 1e-9))]
end

--- Returns the nearest-rank percentiles of `values`, or nil if it is empty.
---@param values number[] sorted in place
---@return { p50: number, p95: number, p99: number }?
function statistics.compute_percentiles(values)
  table.sort(values)
  return values[1] and { p50 = percentile(values, 0.5), p95 = percentile(values, 0.95), p99 = percentile(values, 0.99) }
end

return statistics

--- Reduces live or recorded runs to samples, and a variant's samples to its summary.
local json = require("moonsieve.json")
local statistics = require("moonsieve.workbench.eval.statistics")

local run_summary = {}

--- The outcomes in which the model gave an answer that was accepted. A fallback is not one.
run_summary.ACCEPTED_OUTCOMES = { valid = true, repaired = true, reasked = true, absent = true }

--- What is kept of a run. It holds no text of users or of the model.
---@class moonsieve.RunSample
---@field line? integer of the input
---@field outcome string as in a trace
---@field first "valid"|"repaired"|"failed" the first reply
---@field retries integer calls after the first, transport retries too
---@field seconds number
---@field first_seconds? number up to the first reply; nil if that took a transport retry
---@field input_tokens integer
---@field output_tokens integer
---@field cached_tokens integer
---@field estimated? boolean
---@field cost? number
---@field faults { path?: string, code: string, reply?: string, message?: string }[] for each refused reply
---@field right? boolean
---@field fields? table<string, integer[]>

---@param attempt moonsieve.Attempt
---@param faults table[]
---@param options { get_label: (fun(path: string, issue: table): string), include_replies?: boolean }
local function add_faults(attempt, faults, options)
  local err, seen = attempt.error, {}
  if not err or err.kind == "absent" then
    return
  end
  for _, issue in ipairs(err.issues and err.issues[1] and err.issues or { err }) do
    local fault =
      { path = issue.path and options.get_label(issue.path, issue), code = tostring(issue.code or err.kind) }
    local key = (fault.path or "") .. "\n" .. fault.code
    if not seen[key] then
      seen[key], faults[#faults + 1] = true, fault
      if options.include_replies then
        fault.reply, fault.message = attempt.reply, issue.message
      end
    end
  end
end

--- Returns the sample of `run`.
---@param run moonsieve.Trace|table a trace, or a recording's line
---@param options { get_label: (fun(path: string, issue: table): string), include_replies?: boolean }
---@return moonsieve.RunSample
function run_summary.create_sample(run, options)
  local usage = run.usage or {}
  local sample = {
    outcome = run.outcome or "failed",
    first = "failed",
    retries = 0,
    seconds = run.seconds or 0,
    input_tokens = usage.input_tokens or 0,
    output_tokens = usage.output_tokens or 0,
    cached_tokens = 0,
    estimated = usage.estimated,
    cost = run.cost,
    faults = json.array({}),
  }
  local answers, elapsed = 0, 0
  for _, attempt in ipairs(run.attempts) do
    elapsed = elapsed + (attempt.model_seconds or 0) + (attempt.validation_seconds or 0) + (attempt.check_seconds or 0)
    sample.retries = sample.retries + (attempt.retries or 0) + (answers > 0 and attempt.outcome ~= "tools" and 1 or 0)
    sample.cached_tokens = sample.cached_tokens + (attempt.usage and attempt.usage["cached_tokens"] or 0)
    add_faults(attempt, sample.faults, options)
    if attempt.outcome ~= "tools" then
      answers = answers + 1
      if answers == 1 then
        sample.first = attempt.error and attempt.error.kind == "absent" and "valid" or attempt.outcome
        sample.first_seconds = sample.retries == 0 and elapsed or nil
      end
    end
  end
  return sample
end

---@class moonsieve.VariantSummary
---@field name string
---@field runs integer
---@field first moonsieve.Rate valid as written
---@field repaired moonsieve.Rate valid after local repair, with no second call
---@field valid moonsieve.Rate in the end
---@field right? moonsieve.Rate in every expected field
---@field fields table<string, moonsieve.Rate>
---@field faults { path?: string, code: string, count: integer, reply?: string, message?: string }[] commonest first
---@field retries number for each run, as are the tokens
---@field input_tokens number
---@field output_tokens number
---@field cached_tokens number
---@field estimated? boolean
---@field latency { p50: number, p95: number, p99: number }
---@field first_latency? { p50: number, p95: number, p99: number }
---@field seconds_per_valid? number
---@field cost_per_valid? number
---@field achieved_rate? number runs finished each second, under a set load

---@param samples moonsieve.RunSample[]
---@return table[]
local function commonest_faults(samples)
  local list, by_key = json.array({}), {}
  for _, sample in ipairs(samples) do
    for _, fault in ipairs(sample.faults) do
      local key = (fault.path or "") .. "\n" .. fault.code
      if not by_key[key] then
        by_key[key] = { path = fault.path, code = fault.code, count = 0, reply = fault.reply, message = fault.message }
        list[#list + 1] = by_key[key]
      end
      by_key[key].count = by_key[key].count + 1
    end
  end
  table.sort(list, function(left, right)
    if left.count ~= right.count then
      return left.count > right.count
    end
    return (left.path or "") .. left.code < (right.path or "") .. right.code
  end)
  return list
end

---@param samples moonsieve.RunSample[]
---@param measure fun(sample: moonsieve.RunSample): integer?, integer? hits and trials, or nothing to leave it out
---@return moonsieve.Rate?
local function rate_of(samples, measure)
  local hits, of, inputs, seen = 0, 0, 0, {}
  for _, sample in ipairs(samples) do
    local hit, trials = measure(sample)
    if hit then
      local input = sample.line or sample
      hits, of, inputs, seen[input] = hits + hit, of + (trials or 1), inputs + (seen[input] and 0 or 1), true
    end
  end
  return statistics.compute_rate(hits, of, inputs)
end

---@param samples moonsieve.RunSample[]
---@param key string
---@param counted table<any, boolean>
---@return moonsieve.Rate?
local function share(samples, key, counted)
  return rate_of(samples, function(sample)
    return sample[key] ~= nil and (counted[sample[key]] and 1 or 0) or nil
  end)
end

---@param samples moonsieve.RunSample[]
---@return table<string, moonsieve.Rate>
local function field_rates(samples)
  local rates = {}
  for _, sample in ipairs(samples) do
    for path in pairs(sample.fields or {}) do
      rates[path] = rates[path]
        or rate_of(samples, function(other)
          local tally = other.fields and other.fields[path] or {}
          return tally[1], tally[2]
        end)
    end
  end
  return rates
end

---@param samples moonsieve.RunSample[]
---@param key string
---@return number[] values
---@return number total
local function column(samples, key)
  local values, total = {}, 0
  for _, sample in ipairs(samples) do
    values[#values + 1], total = sample[key], total + (sample[key] or 0)
  end
  return values, total
end

--- Returns the summary of the variant `name`.
---@param name string
---@param samples moonsieve.RunSample[] at least one
---@return moonsieve.VariantSummary
function run_summary.summarize_samples(name, samples)
  local latencies, seconds = column(samples, "seconds")
  local costs, cost = column(samples, "cost")
  local result = {
    name = name,
    runs = #samples,
    first = share(samples, "first", { valid = true }),
    repaired = share(samples, "first", { valid = true, repaired = true }),
    valid = share(samples, "outcome", run_summary.ACCEPTED_OUTCOMES),
    right = share(samples, "right", { [true] = true }),
    fields = field_rates(samples),
    faults = commonest_faults(samples),
    latency = statistics.compute_percentiles(latencies),
    first_latency = statistics.compute_percentiles((column(samples, "first_seconds"))),
  }
  for _, key in ipairs({ "retries", "input_tokens", "output_tokens", "cached_tokens" }) do
    result[key] = select(2, column(samples, key)) / #samples
  end
  for _, sample in ipairs(samples) do
    result.estimated = result.estimated or sample.estimated
  end
  if result.valid.hits > 0 then
    result.seconds_per_valid, result.cost_per_valid = seconds / result.valid.hits, costs[1] and cost / result.valid.hits
  end
  return result
end

return run_summary

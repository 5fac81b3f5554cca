--- Runs many inputs through one policy concurrently, with results in input order and constant memory.
local concurrency_limiters = require("moonsieve.batch.concurrency_limiter")
local context = require("moonsieve.context")
local errors = require("moonsieve.util.errors")
local transport = require("moonsieve.transport")

local batches = {}

batches.OPTIONS = {
  jobs = "number",
  max_cost = "number",
  max_wait = "number",
  ctx = "any",
  timeout = "number",
  record = "table|boolean",
  keep_digits = "boolean",
  on_result = "function",
}
batches.DEFAULT_JOBS = 4
batches.DEFAULT_MAX_WAIT = 1800

-- How far the batch may run ahead of its slowest line.
local HELD_FOR_EACH_JOB = 64
local IDLE_SECONDS = 0.02
-- No other line would fare better.
local STOPS_BATCH = { auth = true, config = true, quota = true, tls = true }

---@class moonsieve.BatchItem
---@field input? any
---@field done? boolean set beforehand on an item that needs no run
---@field context? table values of moonsieve.context for its run
---@field value? any
---@field error? moonsieve.Error
---@field trace? moonsieve.Trace
---@field [string] any

---@class moonsieve.BatchSummary
---@field ran integer
---@field failed integer
---@field fallbacks integer
---@field usage moonsieve.Usage
---@field cost? number
---@field stopped? moonsieve.Error why the batch ended before its input did

---@class moonsieve.Batch
---@field policy moonsieve.Policy
---@field options table
---@field limiter moonsieve.ConcurrencyLimiter
---@field summary moonsieve.BatchSummary
---@field pending_items table<integer, moonsieve.BatchItem> taken from the input, and not yet handed on
---@field first integer
---@field last integer
---@field next_item? moonsieve.BatchItem taken, and waiting to start
---@field exhausted? boolean the input has ended
---@field raised? any[]
local Batch = {}
Batch.__index = Batch

--- Returns an error message if `options` is invalid for a batch of `policy`.
---@param policy moonsieve.Policy|table
---@param options table
---@return string?
function batches.find_option_error(policy, options)
  if options.jobs and not (options.jobs >= 1 and options.jobs % 1 == 0) then
    return "the number of jobs must be a whole number above 0"
  end
  for _, arm in ipairs(options.max_cost and { policy.baseline or policy, policy.candidate } or {}) do
    for _, step in ipairs(arm.steps) do
      if not step.settings.price then
        return ("a limit on cost needs a price for %s"):format(step.model)
      end
    end
  end
  return nil
end

---@param item moonsieve.BatchItem
---@param lease moonsieve.Lease
function Batch:run_item(item, lease)
  local options, summary = self.options, self.summary
  local value, outcome = self.policy:run(item.input, {
    ctx = options.ctx,
    timeout = options.timeout,
    record = options.record,
    keep_digits = options.keep_digits,
    lease = lease,
  })
  item.value = value
  if value == nil then
    item.error = outcome --[[@as moonsieve.Error]]
  end
  local trace = item.error and item.error.trace or outcome --[[@as moonsieve.Trace]]
  item.trace = trace

  summary.ran = summary.ran + 1
  summary.failed = summary.failed + (item.error and 1 or 0)
  summary.fallbacks = summary.fallbacks + (trace.fallback and 1 or 0)
  summary.usage.input_tokens = summary.usage.input_tokens + trace.usage.input_tokens
  summary.usage.output_tokens = summary.usage.output_tokens + trace.usage.output_tokens
  summary.cost = trace.cost and (summary.cost or 0) + trace.cost or summary.cost
  local err = trace.error
  if err and (STOPS_BATCH[err.reason] or (err.reason == "not_found" and err.status)) then
    self.limiter:stop(err)
  end
  err = options.on_finish and options.on_finish(item)
  if err then
    self.limiter:stop(err)
  end
end

--- Calls a function of the caller's. What it raises stops the batch, and is raised again once the calls in flight,
--- which are paid for, have been handed on.
---@param callback function
---@return boolean finished
---@return any result
function Batch:protect(callback, ...)
  local finished, result = pcall(callback, ...)
  if not finished then
    self.raised = self.raised or { result }
    self.limiter:stop(errors.new("policy", tostring(result)))
  end
  return finished, finished and result or nil
end

---@param item moonsieve.BatchItem
function Batch:start(item)
  local lease = self.limiter:acquire_slot()
  item.task = transport.spawn(function()
    item.done = self:protect(context.call_with, item.context, self.run_item, self, item, lease)
    self.limiter:release_slot()
  end)
end

--- Whether one more line fits under `max_cost`, if it and those under way cost the average so far.
---@return boolean
function Batch:affords_line()
  local limit, summary, running = self.options.max_cost, self.summary, self.limiter:count_in_flight()
  if not limit then
    return true
  elseif not summary.cost then
    return limit > 0 and self.limiter.active_count == 0
  end
  return summary.cost + (running + 1) * summary.cost / summary.ran <= limit * (1 + 1e-9)
end

---@param all? boolean also those behind a line that has not finished
function Batch:hand_on(all)
  while self.first <= self.last and (all or self.pending_items[self.first].done) do
    local item = self.pending_items[self.first]
    self.pending_items[self.first], self.first = nil, self.first + 1
    local err = item.done and select(2, self:protect(self.options.on_item, item))
    if err then
      self.limiter:stop(err)
    end
  end
end

--- After a cancellation, lets the lines under way end: a tool's handler may still be running.
function Batch:wait_for_lines()
  for index = self.first, self.last do
    local task = self.pending_items[index].task
    if task then
      task:wait()
    end
  end
end

--- Lets the items in flight progress for a moment, while the input has nothing to read.
---@return boolean goes_on false once the batch has stopped
function Batch:wait_briefly()
  local cancelled = self.limiter:wait(transport.now() + IDLE_SECONDS)
  if cancelled then
    self.limiter:stop(cancelled)
  end
  self:hand_on()
  return not self.limiter.stop_error
end

--- Takes the next item if there is room for it, and starts one that is ready.
---@param get_next_item fun(batch: moonsieve.Batch): moonsieve.BatchItem?
---@return boolean progressed
function Batch:advance(get_next_item)
  local limiter, item = self.limiter, self.next_item
  if limiter.stop_error or self.exhausted then
    return false
  elseif not item then
    if self.last - self.first + 1 >= limiter.jobs * HELD_FOR_EACH_JOB or not limiter:can_start() then
      return false
    end
    item = select(2, self:protect(get_next_item, self))
    self.exhausted = item == nil
    if item and not limiter.stop_error then
      self.last = self.last + 1
      self.pending_items[self.last], self.next_item = item, not item.done and item or nil
    end
  elseif limiter:can_start() and self:affords_line() then
    self.next_item = nil
    self:start(item)
  elseif limiter:count_in_flight() == 0 and not self:affords_line() then
    local message = ("the next line would pass the cost limit of %g"):format(self.options.max_cost)
    limiter:stop(errors.new("budget", message, { limit = "cost" }))
  else
    return false
  end
  return true
end

--- Runs the items that `get_next_item` returns. `on_finish(item)` is called as each run ends, and `on_item(item)` in
--- input order; either may return an error, which stops the batch.
---@param policy moonsieve.Policy
---@param get_next_item fun(batch: moonsieve.Batch): moonsieve.BatchItem?
---@param options table `batches.OPTIONS`, `on_item`, `on_finish` and `on_wait`
---@return moonsieve.BatchSummary
function batches.run_items(policy, get_next_item, options)
  local limiter = concurrency_limiters.new(
    options.jobs or batches.DEFAULT_JOBS,
    options.max_wait or batches.DEFAULT_MAX_WAIT,
    options.on_wait
  )
  local summary = { ran = 0, failed = 0, fallbacks = 0, usage = { input_tokens = 0, output_tokens = 0 } }
  local self = setmetatable({
    policy = policy,
    options = options,
    limiter = limiter,
    summary = summary,
    pending_items = {},
    first = 1,
    last = 0,
  }, Batch)
  while true do
    self:hand_on()
    if not self:advance(get_next_item) then
      if (limiter.stop_error or self.exhausted) and limiter:count_in_flight() == 0 then
        break
      end
      local cancelled = limiter:wait()
      if cancelled then
        limiter:stop(cancelled)
        self:wait_for_lines()
        break
      end
    end
  end
  self:hand_on(true)
  if self.raised then
    error(self.raised[1], 0)
  end
  summary.stopped = limiter.stop_error
  return summary
end

--- Implements `policy:run_all`.
---@param policy moonsieve.Policy
---@param inputs any[]|fun(): any
---@param run_options table
---@return { value?: any, error?: moonsieve.Error, trace?: moonsieve.Trace }[]? results
---@return moonsieve.BatchSummary
function batches.run_all(policy, inputs, run_options)
  local mistake = batches.find_option_error(policy, run_options)
  if mistake then
    error("policy:run_all: " .. mistake, 2)
  end
  local results, count = not run_options.on_result and {} or nil, 0
  local options = setmetatable({}, { __index = run_options })
  function options.on_item(item)
    if results then
      results[item.index] = { value = item.value, error = item.error, trace = item.trace }
    else
      run_options.on_result(item.index, item.value, item.error or item.trace)
    end
  end
  local summary = batches.run_items(policy, function()
    count = count + 1
    local input
    if type(inputs) == "table" then
      input = inputs[count]
    else
      input = inputs()
    end
    return input ~= nil and { index = count, input = input } or nil
  end, options)
  for index = 1, results and type(inputs) == "table" and #inputs or 0 do
    ---@cast results table
    results[index] = results[index] or { error = summary.stopped }
  end
  return results, summary
end

return batches

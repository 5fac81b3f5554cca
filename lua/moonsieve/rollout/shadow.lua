--- Repeats a run on another arm in the background, and reports whether the two values agree.
local arm_comparison = require("moonsieve.rollout.compare")
local events = require("moonsieve.telemetry.events")
local json = require("moonsieve.json")
local metrics = require("moonsieve.telemetry.metrics")
local rollout_statistics = require("moonsieve.rollout.statistics")
local safe_call = require("moonsieve.telemetry.safe_call")
local transport = require("moonsieve.transport")

local shadow = {}

-- Each holds one of nginx's timers, of which a worker runs 256 by default.
local MAX_IN_FLIGHT = 64
local in_flight = 0

---@class moonsieve.ShadowJob
---@field rollout string
---@field pair "shadow"|"parity"
---@field store moonsieve.Store
---@field scope string
---@field served_arm moonsieve.Arm
---@field other_arm moonsieve.Arm
---@field input any
---@field options table the caller's
---@field value any nil when the served arm gave none
---@field error? moonsieve.Error
---@field on_difference? function
---@field on_counted fun()

---@param job moonsieve.ShadowJob
---@param result string
---@param agreement table<string, boolean>
local function count(job, result, agreement)
  metrics.comparisons:get_series(job.rollout, job.pair, result):add(1)
  for field, agreed in pairs(agreement) do
    metrics.compared_fields:get_series(job.rollout, job.pair, field):add(1)
    metrics.agreeing_fields:get_series(job.rollout, job.pair, field):add(agreed and 1 or 0)
  end
  if events.is_enabled then
    events.emit("comparison", { rollout = job.rollout, pair = job.pair, result = result, fields = agreement })
  end
  rollout_statistics.add_comparison(job.store, job.scope, job.pair, result, agreement)
  job.on_counted()
end

---@param err moonsieve.Error?
---@return string?
local function kind_of(err)
  return err and err.kind
end

--- The value as a hook gets it, with doubles also under `keep_digits`.
---@param job moonsieve.ShadowJob
---@param value any
---@return any
local function round_numbers(job, value)
  local text = job.options.keep_digits and value ~= nil and json.encode(value)
  return text and json.decode(text) or value
end

---@param job moonsieve.ShadowJob
local function repeat_run(job)
  local given = job.options
  local value, outcome = job.other_arm.policy:run(
    job.input,
    { shadow = true, key = given.key, ctx = given.ctx, timeout = given.timeout, keep_digits = given.keep_digits }
  )
  local err = value == nil and outcome or nil
  if kind_of(err) == "denied" or kind_of(err) == "cancelled" then
    return count(job, "skipped", {}) -- it wanted a tool, so it has no answer to compare
  end
  local agreement, paths, result = {}, {}, "failed"
  if not err and not job.error then
    agreement, paths =
      arm_comparison.compare_values(job.value, value, { job.served_arm.policy.schema, job.other_arm.policy.schema })
    result = paths[1] and "differed" or "agreed"
  elseif (not err or err.kind == "absent") and (not job.error or job.error.kind == "absent") then
    result = err and job.error and "agreed" or "differed"
  end
  count(job, result, agreement)
  if job.on_difference and (paths[1] or kind_of(err) ~= kind_of(job.error)) then
    safe_call.call("on_difference", job.on_difference, {
      rollout = job.rollout,
      input = job.input,
      key = given.key,
      paths = paths,
      served = { arm = job.served_arm.name, value = round_numbers(job, job.value), error = job.error },
      shadow = { arm = job.other_arm.name, value = round_numbers(job, value), error = err },
    })
  end
end

---@param job moonsieve.ShadowJob
local function work(job)
  safe_call.call("shadow", repeat_run, job)
  in_flight = in_flight - 1
end

--- Starts `job` in the background, or counts it as skipped if too many are in flight.
---@param job moonsieve.ShadowJob
function shadow.start_comparison(job)
  -- The caller owns both from here on, and may change them.
  job.input, job.value = json.copy(job.input), json.copy(job.value)
  if in_flight < MAX_IN_FLIGHT and transport.background(work, job) then
    in_flight = in_flight + 1
  else
    count(job, "skipped", {})
  end
end

return shadow

--- Raises alerts on the failure rate, retries and denials of each policy over the last minute, across a host's workers.
local backend = require("moonsieve.telemetry.backend")
local events = require("moonsieve.telemetry.events")
local log = require("moonsieve.util.log")
local metrics = require("moonsieve.telemetry.metrics")
local safe_call = require("moonsieve.telemetry.safe_call")
local system = require("moonsieve.system")
local tables = require("moonsieve.util.tables")

local alerts = {
  --- Whether rates are watched. A rollout raises its alerts either way.
  is_enabled = false,
}

local SLOT_SECONDS, SLOTS = 10, 6
local DEFAULTS = { failure_rate = 0.1, min_runs = 20, retries_per_minute = 60, denials_per_minute = 10, cooldown = 300 }

---@class moonsieve.Alert
---@field alert string
---@field policy? string
---@field message string
---@field value? number
---@field threshold? number

local hook
local limits = DEFAULTS

--- Sets the alert callback and overrides the default thresholds. With neither, rates are not tracked.
---@param on_alert? fun(alert: moonsieve.Alert)
---@param thresholds? table<string, number>
function alerts.configure(on_alert, thresholds)
  hook, limits = on_alert, tables.merge(DEFAULTS, thresholds)
  alerts.is_enabled = (on_alert or thresholds) ~= nil
end

--- Sends an alert to the metrics, the host's log, the events and the hook.
---@param alert moonsieve.Alert
function alerts.raise_alert(alert)
  metrics.alerts:get_series(alert.alert, alert.policy):add(1)
  log.write_error(alert.message)
  events.emit("alert", alert)
  if hook then
    safe_call.call_in_background("on_alert", hook, alert)
  end
end

---@param name string
---@param policy string?
---@param age integer slots before the current one
---@return string
local function slot_key(name, policy, age)
  return ("alert:%s:%d:%s"):format(name, math.floor(system.monotonic() / SLOT_SECONDS) - age, policy or "")
end

---@param name string
---@param policy string?
---@param amount number
local function count(name, policy, amount)
  backend.get_store():incr(slot_key(name, policy, 0), amount, SLOT_SECONDS * (SLOTS + 1))
end

---@param name string
---@param policy string?
---@return number
local function last_minute(name, policy)
  local store, sum = backend.get_store(), 0
  for age = 0, SLOTS - 1 do
    sum = sum + (tonumber((store:get(slot_key(name, policy, age)))) or 0)
  end
  return sum
end

---@param name string
---@param policy string?
---@param value number
---@param what string
local function raise_above_limit(name, policy, value, what)
  local quiet = ("alert:%s:quiet:%s"):format(name, policy or "")
  if value > limits[name] and (limits.cooldown <= 0 or backend.get_store():add(quiet, 1, limits.cooldown)) then
    local message = ("%s: %s in the last minute"):format(policy or "tools", what)
    alerts.raise_alert({ alert = name, policy = policy, value = value, threshold = limits[name], message = message })
  end
end

---@param name string
---@param policy string?
---@param amount number
---@param what string
local function count_per_minute(name, policy, amount, what)
  count(name, policy, amount)
  local sum = last_minute(name, policy)
  raise_above_limit(name, policy, sum, ("%d %s"):format(sum, what))
end

--- Counts a run of `policy`, and raises an alert if its failure rate or retries pass their thresholds.
---@param policy string
---@param failed boolean
---@param retries integer re-asks and transport retries
function alerts.count_run(policy, failed, retries)
  count("runs", policy, 1)
  if failed then
    count("failures", policy, 1)
    local runs, failures = last_minute("runs", policy), last_minute("failures", policy)
    if runs >= limits.min_runs then
      raise_above_limit("failure_rate", policy, failures / runs, ("%d of %d runs failed"):format(failures, runs))
    end
  end
  if retries > 0 then
    count_per_minute("retries_per_minute", policy, retries, "retries")
  end
end

--- Counts a denied tool call of `policy`, and raises an alert if the denials pass their threshold.
---@param policy string?
function alerts.count_denial(policy)
  count_per_minute("denials_per_minute", policy, 1, "tool calls were denied")
end

return alerts

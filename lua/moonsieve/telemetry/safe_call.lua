--- Calls code whose errors must not fail a user's request, and counts and logs those errors.
local log = require("moonsieve.util.log")
local metrics = require("moonsieve.telemetry.metrics")

local safe_call = {}

local LOG_SECONDS = 60
-- These get inputs and values, which an error of theirs may quote.
local SEES_RUN_TEXT = { on_difference = true, shadow = true }
local logged = {}

--- Counts an error of `source`, and logs `message` unless that source was logged in the last minute.
---@param source string
---@param message any
function safe_call.report_error(source, message)
  -- The fault may be that there is nowhere to count.
  pcall(function()
    metrics.internal_errors:get_series(source):add(1)
  end)
  local now = os.time()
  if now - (logged[source] or 0) >= LOG_SECONDS then
    logged[source] = now
    log.write_error(("%s failed: %s"):format(source, tostring(message)))
  end
end

--- Calls `hook(...)`, and reports an error instead of raising it.
---@param source string names the hook when it raises
---@param hook function
---@param ... any
function safe_call.call(source, hook, ...)
  local ok, message = pcall(hook, ...)
  if not ok then
    safe_call.report_error(
      source,
      SEES_RUN_TEXT[source] and require("moonsieve.util.log_redaction").redact_error(message) or message
    )
  end
end

--- As `call`, but inside nginx `hook` runs in a timer, where it can wait and outlives the request.
---@param source string
---@param hook function
---@param ... any
function safe_call.call_in_background(source, hook, ...)
  if not (package.loaded.ngx and require("moonsieve.transport").background(safe_call.call, source, hook, ...)) then
    safe_call.call(source, hook, ...)
  end
end

return safe_call

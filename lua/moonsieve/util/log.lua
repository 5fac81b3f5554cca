--- Writes to nginx's error log. Other hosts have no log, so these functions do nothing there.
local log = {}

local ngx = package.loaded.ngx

--- Logs `message` at the error level.
---@param message any
function log.write_error(message)
  if ngx then
    ngx.log(ngx.ERR, "moonsieve: ", tostring(message))
  end
end

--- Logs that the user's function `name` raised the error `raised`, redacted so that it holds no text of a run.
---@param name string
---@param raised any
function log.write_raised_error(name, raised)
  if ngx then
    log.write_error(("%s raised: %s"):format(name, require("moonsieve.util.log_redaction").redact_error(raised)))
  end
end

return log

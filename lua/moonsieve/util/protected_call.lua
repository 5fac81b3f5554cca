--- Calls a user's functions so that an error in one fails only that run, not the batch or server around it.
local errors = require("moonsieve.util.errors")
local log = require("moonsieve.util.log")
local tables = require("moonsieve.util.tables")

local protected_call = {}

--- Returns a copy of `err` with the fields of `extra_fields`, and without the trace and attempt of the run that it came
--- from.
---@param err moonsieve.Error
---@param extra_fields? table fields to add
---@return moonsieve.Error
function protected_call.copy_error(err, extra_fields)
  local fields = tables.merge(err)
  fields.trace, fields.attempt = nil, nil
  return errors.new(err.kind, err.message, tables.merge(fields, extra_fields))
end

--- Converts `raised`, which the function `name` raised, to an error with `is_raised`. Its `feedback` does not quote
--- `raised`. Inside nginx it is also logged.
---@param kind string
---@param name string
---@param raised any
---@return moonsieve.Error
function protected_call.create_raised_error(kind, name, raised)
  log.write_raised_error(name, raised)
  local message = ("%s raised: %s"):format(name, tostring(raised))
  return errors.new(kind, message, { feedback = name .. " failed.", is_raised = true })
end

--- Calls `callback(...)`, which must return a value, or nil and a reason.
---@param name string the option that holds it
---@param callback function
---@return any value
---@return moonsieve.Error?
function protected_call.call_for_value(name, callback, ...)
  local finished, value, err = pcall(callback, ...)
  if not finished then
    return nil, protected_call.create_raised_error("policy", name, value)
  elseif value ~= nil then
    return value
  elseif errors.is_error(err) then
    return nil, protected_call.copy_error(err)
  end
  return nil, errors.new("policy", ("%s: %s"):format(name, err == nil and "it returned nothing" or tostring(err)))
end

--- Calls `callback(...)`, which must return `true` to allow `subject`. Any other result is an error of kind `denied`.
---@param name string the option that holds it
---@param subject string what is denied
---@param callback function
---@return true?, moonsieve.Error?
function protected_call.call_authorizer(name, subject, callback, ...)
  local finished, verdict, reason = pcall(callback, ...)
  if finished and verdict == true then
    return true
  elseif errors.is_error(reason) and reason.kind == "cancelled" then
    return nil, protected_call.copy_error(reason)
  end
  local message = subject .. " is not allowed"
  if not finished then
    local err = protected_call.create_raised_error("denied", name, verdict)
    err.message, err.feedback = message .. ": " .. err.message, message
    return nil, err
  end
  return nil, errors.new("denied", type(reason) == "string" and message .. ": " .. reason or message)
end

return protected_call

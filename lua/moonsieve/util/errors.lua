--- Error objects: the `err` of every `nil, err` result.
local errors = {}

---@class moonsieve.Issue
---@field path string JSON Pointer to the value
---@field code string the schema keyword or check that failed
---@field message string
---@field offset? integer byte position in the text, from 1

---@class moonsieve.Error
---@field kind string
---@field message string
---@field feedback string text ready to send back to a model
---@field issues moonsieve.Issue[]
---@field offset? integer byte position in the text, from 1
---@field line? integer
---@field column? integer in characters, from 1
---@field [string] any

errors.metatable = {
  __tostring = function(err)
    return err.kind .. ": " .. err.message
  end,
  __concat = function(left, right)
    return tostring(left) .. tostring(right)
  end,
}

--- Creates an error. Its `feedback` defaults to `message`, and its `issues` to an empty list.
---@param kind string
---@param message string
---@param fields? table more fields; this table becomes the error
---@return moonsieve.Error
function errors.new(kind, message, fields)
  local err = fields or {}
  err.kind, err.message = kind, message
  err.feedback = err.feedback or message
  err.issues = err.issues or {}
  return setmetatable(err, errors.metatable)
end

--- Returns whether `value` is an error object.
---@param value any
---@return boolean
function errors.is_error(value)
  return getmetatable(value) == errors.metatable
end

return errors

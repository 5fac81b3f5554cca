--- Coroutine-local values that apply to a call, to the functions that it calls and to the tasks that they start.
local tables = require("moonsieve.util.tables")

local context = {}

local MAIN_THREAD = {}

---@type table<thread|table, table<string, any>>
local values_by_thread = setmetatable({}, { __mode = "k" })
---@type table<string, any>?
local default_values

--- Sets the values of code that inherits none, such as a coroutine that a policy creates. Only the command, which owns
--- its process, calls this.
---@param values table<string, any>?
function context.set_default_values(values)
  default_values = values
end

--- Returns all values that apply to the running coroutine.
---@return table<string, any>?
function context.get_values()
  return values_by_thread[coroutine.running() or MAIN_THREAD] or default_values
end

--- Returns the value `name` of the running coroutine.
---@param name string
---@return any
function context.get_value(name)
  local values = context.get_values()
  return values and values[name]
end

---@param thread thread|table
---@param previous table<string, any>?
---@param ok boolean
---@return any ...
local function restore_values(thread, previous, ok, ...)
  values_by_thread[thread] = previous
  if not ok then
    error((...), 0)
  end
  return ...
end

--- Calls `body(...)` with `values` merged over the current ones.
---@param values table<string, any>?
---@param body function
---@return any ...
function context.call_with(values, body, ...)
  if not values then
    return body(...)
  end
  local thread = coroutine.running() or MAIN_THREAD
  local previous, inherited = values_by_thread[thread], context.get_values()
  values_by_thread[thread] = inherited and tables.merge(inherited, values) or values
  return restore_values(thread, previous, pcall(body, ...))
end

return context

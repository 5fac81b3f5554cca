--- Restricts the side effects of runs that serve no caller: shadow runs, replays and evaluations.
local context = require("moonsieve.context")
local errors = require("moonsieve.util.errors")

local isolation = {}

--- Context values. They also reach nested policies, whether or not `run:call` starts them.
---@class moonsieve.Isolation
---@field before_handler? fun(): moonsieve.Error? called before each tool handler; an error prevents the handler
---@field before_run? fun(): moonsieve.Error? called before each run that could call a model; an error prevents the run
---@field hooks_disabled? boolean policies run no hook, callback or deferred check, and ignore their own `record`
---@field rollouts_disabled? boolean rollouts run their baseline and count nothing

---@param message string
---@return fun(): moonsieve.Error
local function create_denial(message)
  return function()
    return errors.new("denied", message)
  end
end

---@type moonsieve.Isolation
isolation.SHADOW = {
  before_handler = create_denial("a shadow run does not call tools"),
  hooks_disabled = true,
  rollouts_disabled = true,
}

---@type moonsieve.Isolation
isolation.REPLAY =
  { before_handler = create_denial("a replayed run does not run tool handlers"), rollouts_disabled = true }

--- Calls the context's `before_handler` or `before_run`, if it has one.
---@param name "before_handler"|"before_run"
---@return moonsieve.Error?
function isolation.call_precondition(name)
  local guard = context.get_value(name)
  return guard and guard()
end

--- Returns whether the context disables policies' hooks, callbacks, deferred checks and `record`.
---@return boolean?
function isolation.are_hooks_disabled()
  return context.get_value("hooks_disabled")
end

--- Returns whether the context makes rollouts run their baseline and count nothing.
---@return boolean?
function isolation.are_rollouts_disabled()
  return context.get_value("rollouts_disabled")
end

return isolation

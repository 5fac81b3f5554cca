--- Tasks, signals and sleep on either runtime. Cancellation is cooperative: the waits of a cancelled task fail.
local context = require("moonsieve.context")
local errors = require("moonsieve.util.errors")
local runtime = require("moonsieve.transport.runtime")
local system = require("moonsieve.system")

local tasks = {}

---@type table<thread, moonsieve.Task>
local task_of = setmetatable({}, { __mode = "kv" })

---@param task moonsieve.Task?
---@return moonsieve.Error?
local function cancellation(task)
  if system.interrupted() then
    return errors.new("cancelled", "interrupted")
  elseif task and task.cancelled then
    return errors.new("cancelled", "the task was cancelled")
  end
end

--- Returns the error that a wait of the running code would fail with, after Ctrl-C or `task:cancel()`.
---@return moonsieve.Error?
function tasks.get_cancellation()
  return cancellation(task_of[coroutine.running()])
end

--- Returns true if the running code can start a wait: its host allows one, and it has not been cancelled.
---@return true?
---@return moonsieve.Error?
function tasks.can_wait()
  local err = tasks.get_cancellation()
  if err then
    return nil, err
  end
  return runtime.can_wait()
end

--- Waits until `waiter` is woken, `deadline` passes or the task is cancelled.
---@param waiter moonsieve.Waiter
---@param deadline? number
---@return boolean? woken false at the deadline
---@return moonsieve.Error?
function tasks.wait(waiter, deadline)
  local allowed, err = tasks.can_wait()
  if not allowed then
    return nil, err
  end
  local task = task_of[coroutine.running()]
  if task then
    task.waiter = waiter
  end
  runtime.suspend(waiter, deadline or math.huge)
  err = cancellation(task)
  if err then
    return nil, err
  end
  return waiter.woken or false
end

--- Waits for `seconds`. Fails only on cancellation.
---@param seconds number
---@return true?
---@return moonsieve.Error?
function tasks.sleep(seconds)
  local _, err = tasks.wait({}, system.monotonic() + seconds)
  return not err or nil, err
end

---@class moonsieve.Signal
---@field private waiters moonsieve.Waiter[]
local Signal = {}
Signal.__index = Signal

--- Creates a condition variable. `notify` wakes only the coroutines that are already waiting.
---@return moonsieve.Signal
function tasks.create_signal()
  return setmetatable({ waiters = {} }, Signal)
end

--- Waits for the next `notify`, or until `deadline`.
---@param deadline? number
---@return boolean? notified false at the deadline
---@return moonsieve.Error?
function Signal:wait(deadline)
  local waiter, waiters = {}, self.waiters
  waiters[#waiters + 1] = waiter
  local notified, err = tasks.wait(waiter, deadline)
  if not notified then
    for index, other in ipairs(waiters) do
      if other == waiter then
        table.remove(waiters, index)
        break
      end
    end
  end
  return notified, err
end

--- Wakes all current waiters.
function Signal:notify()
  local waiters = self.waiters
  self.waiters = {}
  for _, waiter in ipairs(waiters) do
    runtime.wake(waiter)
  end
end

---@class moonsieve.Task
---@field done boolean
---@field package cancelled? boolean
---@field package waiter? moonsieve.Waiter
---@field package children table<moonsieve.Task, true>
---@field package finished moonsieve.Signal
---@field package results table
local Task = {}
Task.__index = Task

local function pack(...)
  return { n = select("#", ...), ... }
end

--- Starts `body(...)` as a task, and returns when it first waits.
---@param body function
---@return moonsieve.Task
function tasks.spawn(body, ...)
  local parent, given = task_of[coroutine.running()], pack(...)
  local values = context.get_values()
  local task = setmetatable({ done = false, children = {}, finished = tasks.create_signal() }, Task)
  if parent then
    parent.children[task], task.cancelled = true, parent.cancelled
  end
  local function run()
    task.results, task.done = pack(pcall(context.call_with, values, body, unpack(given, 1, given.n))), true
    if parent then
      parent.children[task] = nil
    end
    task.finished:notify()
  end
  if runtime.can_wait() then
    runtime.spawn(function()
      task_of[coroutine.running()] = task
      run()
    end)
  else
    run()
  end
  return task
end

--- Returns the task's results, or raises its error. A cancelled caller still waits, since the task is then ending too.
---@return any ...
function Task:wait()
  while not self.done do
    local waiter = {}
    table.insert(self.finished.waiters, waiter) ---@diagnostic disable-line: invisible
    runtime.suspend(waiter, math.huge)
  end
  if not self.results[1] then
    error(self.results[2], 0)
  end
  return unpack(self.results, 2, self.results.n)
end

--- Makes the current and later waits of the task and its children fail.
function Task:cancel()
  self.cancelled = true
  if self.waiter then
    runtime.wake(self.waiter)
  end
  for child in pairs(self.children) do
    child:cancel()
  end
end

--- Runs `body(...)` later, independently of the caller and its request.
---@param body function
---@return true?
---@return moonsieve.Error?
function tasks.run_in_background(body, ...)
  local given, values = pack(...), context.get_values()
  return runtime.run_in_background(function()
    context.call_with(values, body, unpack(given, 1, given.n))
  end)
end

return tasks

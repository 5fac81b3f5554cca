--- Implements moonsieve.Runtime outside nginx. A task waits by yielding. Any other code (the main thread, a user's
--- coroutine) waits by running the event loop itself, so its own yields are not disturbed.
local system = require("moonsieve.system")

local standalone_runtime = {}

local now = system.monotonic
local PARKED = {}
-- Ctrl-C can land just before a wait begins, or in libcurl's resolver thread; then only a timeout notices it.
local LONGEST_SLEEP = 0.25

local task_threads = setmetatable({}, { __mode = "k" })
local calls = setmetatable({}, { __mode = "v" })
local waiting, ready = {}, {}
local first_ready, last_ready = 1, 0
local earliest, serial = math.huge, 0
local background_count, background_failures, idle_waiter = 0, {}, {}
local catching_interrupt = false
---@type moonsieve.curl.Client?
local client

---@param thread thread
local function resume(thread)
  local ok, yielded = coroutine.resume(thread)
  if not ok then
    error(yielded, 0)
  elseif yielded ~= PARKED and coroutine.status(thread) ~= "dead" then
    error("a task must not call coroutine.yield", 0)
  end
end

---@param thread thread
local function make_ready(thread)
  last_ready = last_ready + 1
  ready[last_ready] = thread
end

---@param waiter moonsieve.Waiter
local function release(waiter)
  if waiting[waiter] then
    waiting[waiter] = nil
    if waiter.thread then
      make_ready(waiter.thread)
    end
  end
end

---@param left moonsieve.Waiter
---@param right moonsieve.Waiter
local function is_sooner(left, right)
  return left.deadline < right.deadline or (left.deadline == right.deadline and left.serial < right.serial)
end

---@param moment number
local function release_due(moment)
  local due = {}
  earliest = math.huge
  for waiter in pairs(waiting) do
    if waiter.deadline <= moment then
      due[#due + 1] = waiter
    else
      earliest = math.min(earliest, waiter.deadline)
    end
  end
  table.sort(due, is_sooner)
  for _, waiter in ipairs(due) do
    release(waiter)
  end
end

---@param seconds number
local function await_events(seconds)
  if client and next(calls) then
    client:poll(math.ceil(seconds * 1000))
    for tag in client.next, client do
      local waiter = calls[tag] and calls[tag].waiter
      if waiter then
        standalone_runtime.wake(waiter)
      end
    end
  elseif earliest == math.huge and seconds > 0 then
    error("every task is waiting for another, so none can go on", 0)
  elseif seconds > 0 then
    system.sleep(seconds)
  end
end

--- Runs the tasks that are ready now. Any of them may run the loop in turn, so the queue is read afresh each time.
local function run_ready()
  local last = last_ready
  while first_ready <= last do
    local thread = ready[first_ready]
    ready[first_ready], first_ready = nil, first_ready + 1
    resume(thread)
  end
end

---@param waiter moonsieve.Waiter
local function run_until_released(waiter)
  run_ready()
  while waiting[waiter] do
    await_events(first_ready <= last_ready and 0 or math.max(0, math.min(earliest - now(), LONGEST_SLEEP)))
    local moment = catching_interrupt and system.interrupted() and math.huge or now()
    if earliest <= moment then
      release_due(moment)
    end
    run_ready()
  end
end

--- Returns true: any code can wait in this runtime.
function standalone_runtime.can_wait()
  return true
end

--- Waits until `waiter` is woken or `deadline` passes.
---@param waiter moonsieve.Waiter
---@param deadline number
function standalone_runtime.suspend(waiter, deadline)
  serial = serial + 1
  waiter.deadline, waiter.serial = deadline, serial
  waiting[waiter], earliest = true, math.min(earliest, deadline)
  local thread = coroutine.running()
  if task_threads[thread] and system.can_yield() then
    waiter.thread = thread
    coroutine.yield(PARKED)
  else
    run_until_released(waiter)
  end
end

--- Resumes `waiter`.
---@param waiter moonsieve.Waiter
function standalone_runtime.wake(waiter)
  waiter.woken = true
  release(waiter)
end

---@param body function
---@return thread
local function new_task_thread(body)
  local thread = coroutine.create(body)
  task_threads[thread] = true
  return thread
end

--- Runs `body` in a new coroutine until its first wait.
---@param body function
function standalone_runtime.spawn(body)
  resume(new_task_thread(body))
end

--- Queues `body` to run in a new coroutine during a later wait.
---@param body function
function standalone_runtime.run_in_background(body)
  background_count = background_count + 1
  make_ready(new_task_thread(function()
    local ok, failure = pcall(body)
    if not ok and not background_failures[1] then
      background_failures[1] = failure
    end
    background_count = background_count - 1
    if background_count == 0 then
      standalone_runtime.wake(idle_waiter)
    end
  end))
  return true
end

--- Waits for all background work, and raises its first error.
function standalone_runtime.drain()
  while background_count > 0 do
    idle_waiter = {}
    standalone_runtime.suspend(idle_waiter, math.huge)
  end
  if background_failures[1] then
    error(table.remove(background_failures), 0)
  end
end

local function stop_catching(ok, ...)
  catching_interrupt = false
  system.catch_interrupt(false)
  if not ok then
    error((...), 0)
  end
  return ...
end

--- Calls `body(...)`, during which Ctrl-C cancels waits instead of ending the process.
---@param body function
function standalone_runtime.call_interruptible(body, ...)
  if catching_interrupt then
    return body(...)
  end
  catching_interrupt = true
  system.catch_interrupt(true)
  return stop_catching(pcall(body, ...))
end

--- Starts dispatching the events of `call`. Returns the curl client, or nil and an error message.
---@param call moonsieve.HttpCall
function standalone_runtime.register_call(call)
  local message
  if not client then
    client, message = require("moonsieve.curl").client(false)
  end
  calls[call.tag] = client and call
  return client, message
end

--- Stops dispatching the events of `call`.
---@param call moonsieve.HttpCall
function standalone_runtime.unregister_call(call)
  calls[call.tag] = nil
end

return standalone_runtime

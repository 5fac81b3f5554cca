--- Implements moonsieve.Runtime inside nginx. libcurl runs in its own thread, which each worker starts on first use.
--- While calls are in flight one timer, the dispatcher, reads that thread's wake-ups from a Unix socket and posts the
--- callers' semaphores.
local errors = require("moonsieve.util.errors")
local log_redaction = require("moonsieve.util.log_redaction")
local semaphore = require("ngx.semaphore")
local system = require("moonsieve.system")
local tables = require("moonsieve.util.tables")

local nginx_runtime = {}

local now = system.monotonic
local SWEEP_SECONDS, GRACE_SECONDS, LONGEST_WAIT = 0.1, 1, 86400
-- Half of lua_max_running_timers' default, so that background work cannot crowd out the dispatcher.
local BACKGROUND_TIMERS, BACKGROUND_QUEUE = 128, 10000
local YIELDING_PHASES =
  tables.create_set("access content preread rewrite server_rewrite ssl_cert ssl_client_hello ssl_session_fetch timer")

---@type moonsieve.curl.Client?
local client
---@type table<integer, moonsieve.HttpCall>, table<integer, moonsieve.Waiter>
local calls, sentinels = {}, {}
local dispatching, dispatcher_asked_at = false, -math.huge
local backlog, first_job, last_job, background_timers = {}, 1, 0, 0

--- Returns true if the current phase can yield, and otherwise nil and an error of kind `phase`.
function nginx_runtime.can_wait()
  local phase = ngx.get_phase()
  if YIELDING_PHASES[phase] and system.can_yield() then
    return true
  elseif YIELDING_PHASES[phase] then
    return nil, errors.new("phase", "cannot wait for a model inside `require` or a callback from C, which cannot yield")
  end
  local message = "cannot wait for a model in nginx's %s phase, which cannot yield; "
    .. "call it from rewrite_by_lua, access_by_lua, content_by_lua or a timer"
  return nil, errors.new("phase", message:format(phase))
end

--- Waits on a semaphore until `waiter` is woken or `deadline` passes.
---@param waiter moonsieve.Waiter
---@param deadline number
function nginx_runtime.suspend(waiter, deadline)
  waiter.semaphore = assert(semaphore.new())
  -- nginx counts a timeout from its cached clock, so one can end early.
  repeat
    local _, problem = waiter.semaphore:wait(math.min(math.max(deadline - now(), 0) + 0.001, LONGEST_WAIT))
    assert(problem == nil or problem == "timeout", problem)
  until waiter.woken or now() >= deadline
end

--- Resumes `waiter`.
---@param waiter moonsieve.Waiter
function nginx_runtime.wake(waiter)
  if waiter.semaphore and not waiter.woken then
    waiter.semaphore:post(1)
  end
  waiter.woken = true
end

--- Runs `body` in an nginx light thread.
---@param body function
function nginx_runtime.spawn(body)
  assert(ngx.thread.spawn(body))
end

local function run_backlog()
  if background_timers >= BACKGROUND_TIMERS then
    return
  end
  background_timers = background_timers + 1
  while first_job <= last_job do
    local job = backlog[first_job]
    backlog[first_job], first_job = nil, first_job + 1
    local ok, failure = pcall(job)
    if not ok then
      ngx.log(ngx.ERR, "moonsieve: background work failed: ", log_redaction.redact_error(failure))
    end
  end
  background_timers = background_timers - 1
end

--- Queues `body` for a timer. Returns nil and an error if the phase has no timers or the queue is full.
---@param body function
function nginx_runtime.run_in_background(body)
  local phase, queued = ngx.get_phase(), last_job - first_job + 1
  if phase == "init" or phase == "exit_worker" then
    return nil, errors.new("phase", ("background work cannot start in nginx's %s phase"):format(phase))
  elseif queued >= BACKGROUND_QUEUE then
    return nil, errors.new("limit", ("%d background jobs are already waiting"):format(BACKGROUND_QUEUE))
  elseif background_timers + queued < BACKGROUND_TIMERS or background_timers == 0 then
    local scheduled, problem = ngx.timer.at(0, run_backlog)
    if not scheduled and background_timers + queued == 0 then
      return nil, errors.new("limit", "cannot start background work: " .. problem)
    end
  end
  last_job = last_job + 1
  backlog[last_job] = body
  return true
end

--- Does nothing: nginx itself finishes running timers before a worker exits.
function nginx_runtime.drain() end

--- Calls `body(...)`. A worker receives no Ctrl-C.
---@param body function
function nginx_runtime.call_interruptible(body, ...)
  return body(...)
end

local function deliver_news()
  local current = assert(client)
  for tag in current.next, current do
    local waiter = calls[tag] and calls[tag].waiter
    if waiter then
      nginx_runtime.wake(waiter)
    end
  end
end

--- nginx kills the threads of an aborted request without running any of their code, but it does take them off their
--- semaphores. A thread that has been woken and has yet to run looks the same, so it takes two sweeps to be sure.
---@param waiter moonsieve.Waiter?
---@return boolean
local function is_abandoned(waiter)
  if not waiter or not waiter.semaphore then
    return false
  end
  local suspected = waiter.suspected
  waiter.suspected = waiter.semaphore:count() >= 0
  return suspected and waiter.suspected
end

local function cancel_abandoned()
  local moment = now()
  for tag, call in pairs(calls) do
    local forgotten = not call.waiter and moment > call.deadline + GRACE_SECONDS
    if forgotten or is_abandoned(call.waiter) or is_abandoned(sentinels[tag]) then
      call:close()
    end
  end
end

--- The socket's name exists only until both ends are connected.
---@return table? socket
---@return string? problem
local function connect_to_thread()
  local directory, problem = system.temp_dir()
  if not directory then
    return nil, problem
  end
  local path, socket, current = directory .. "/wake", ngx.socket.tcp(), assert(client)
  local ok
  ok, problem = current:listen(path)
  if ok then
    ok, problem = socket:connect("unix:" .. path)
  end
  if ok then
    ok, problem = current:accept()
  end
  os.remove(path)
  os.remove(directory)
  return ok and socket, problem
end

local function read_wakeups()
  local socket, problem = connect_to_thread()
  if not socket then
    return ngx.log(ngx.ERR, "moonsieve: replies will be late, as the wake-up socket failed: ", problem)
  end
  socket:settimeout(LONGEST_WAIT * 1000)
  repeat
    deliver_news()
    local _, ending = socket:receiveany(64)
  until ending and ending ~= "timeout"
end

--- Ends with the last call, so that a worker that is being replaced can exit.
local function dispatch()
  if dispatching then
    return
  end
  dispatching = true
  local reader = ngx.thread.spawn(read_wakeups)
  repeat
    ngx.sleep(SWEEP_SECONDS)
    deliver_news()
    cancel_abandoned()
  until not next(calls)
  dispatching, dispatcher_asked_at = false, -math.huge
  ngx.thread.kill(reader)
end

--- nginx drops a timer when too many are running, so one that has not begun is asked for again.
---@return true?
---@return string? problem
local function ensure_dispatcher()
  if dispatching or now() - dispatcher_asked_at < SWEEP_SECONDS then
    return true
  end
  local scheduled, problem = ngx.timer.at(0, dispatch)
  if scheduled then
    dispatcher_asked_at = now()
  end
  return scheduled and true, problem
end

--- Starts dispatching the events of `call`. Returns the curl client, or nil and an error message.
---@param call moonsieve.HttpCall
function nginx_runtime.register_call(call)
  local problem, ready
  if not client then
    client, problem = require("moonsieve.curl").client(true)
  end
  if client then
    ready, problem = ensure_dispatcher()
  end
  if not ready then
    return nil, problem
  end
  calls[call.tag] = call
  -- Between two reads of a stream its caller may be killed while it waits for something else, such as ngx.flush.
  -- A thread that only waits shows whether the request is alive.
  if call.streamed then
    local sentinel = {}
    sentinels[call.tag] = sentinel
    ngx.thread.spawn(function()
      nginx_runtime.suspend(sentinel, call.deadline)
      sentinels[call.tag] = nil
    end)
  end
  return client
end

--- Stops dispatching the events of `call`.
---@param call moonsieve.HttpCall
function nginx_runtime.unregister_call(call)
  if sentinels[call.tag] then
    nginx_runtime.wake(sentinels[call.tag])
  end
  calls[call.tag], sentinels[call.tag] = nil, nil
end

return nginx_runtime

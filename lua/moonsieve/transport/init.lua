--- The public API for waiting, tasks and HTTP, which is the same blocking-style API in every host. Times are in
--- seconds, and a deadline is a value of `now`.
local http = require("moonsieve.transport.http")
local runtime = require("moonsieve.transport.runtime")
local system = require("moonsieve.system")
local tasks = require("moonsieve.transport.tasks")

return {
  now = system.monotonic,
  can_wait = runtime.can_wait,
  drain = runtime.drain,
  interruptible = runtime.call_interruptible,
  background = tasks.run_in_background,
  get_cancellation = tasks.get_cancellation,
  signal = tasks.create_signal,
  sleep = tasks.sleep,
  spawn = tasks.spawn,
  open = http.open,
  request = http.request,
}

--- Selects the runtime that implements waiting: nginx's event loop inside nginx, and the standalone one elsewhere.

--- One wait. A runtime keeps its own fields in it.
---@class moonsieve.Waiter
---@field woken? boolean
---@field [string] any

---@class moonsieve.Runtime
---@field can_wait fun(): true?, moonsieve.Error?
---@field suspend fun(waiter: moonsieve.Waiter, deadline: number) returns once woken or past the deadline
---@field wake fun(waiter: moonsieve.Waiter)
---@field spawn fun(body: function) runs `body` until its first wait; it must not raise
---@field run_in_background fun(body: function): true?, moonsieve.Error?
---@field drain fun() waits for the background work
---@field call_interruptible fun(body: function, ...): ...
---@field register_call fun(call: moonsieve.HttpCall): moonsieve.curl.Client?, string? wakes `call.waiter` on its events
---@field unregister_call fun(call: moonsieve.HttpCall)

---@type moonsieve.Runtime
local runtime =
  require(package.loaded.ngx and "moonsieve.transport.nginx_runtime" or "moonsieve.transport.standalone_runtime")

return runtime

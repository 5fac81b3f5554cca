--- Runs a Redis server on loopback, without persistence.
local daemon = require("spec.support.servers.daemon")

local redis_server = {}

--- Starts Redis. `options.port` reuses an earlier server's port, and `options.password` requires a password.
function redis_server.start(options)
  options = options or {}
  local port = options.port or daemon.find_free_port()
  local command = "env LD_PRELOAD= redis-server --bind 127.0.0.1 --port %d --save '' --requirepass '%s'"
  local server = daemon.start(command:format(port, options.password or ""))
  server:wait_for_output("Ready to accept connections")
  assert(not server:get_exit_status(), server:read_log())
  server.port, server.url = port, "redis://127.0.0.1:" .. port
  return server
end

return redis_server

--- Sends Redis commands inside nginx, over pooled cosockets that never block the worker.
local redis_cosocket = {}

local found, library = pcall(require, "resty.redis")
if not found then
  found, library = pcall(require, "nginx.redis") -- its name on Debian
end
if not found then
  error("Redis needs lua-resty-redis inside nginx: install lua-nginx-redis", 0)
end

local POOL_SIZE, QUEUE_LENGTH, IDLE_MILLISECONDS = 64, 65536, 60000

---@param client table
---@param address moonsieve.RedisAddress
---@return any ready
---@return string? message
local function connect(client, address)
  -- nginx's resolver does not read /etc/hosts.
  local host = address.host == "localhost" and "127.0.0.1" or address.host:gsub("^.*:.*$", "[%0]")
  client:set_timeout(address.timeout * 1000)
  local ready, message =
    client:connect(host, address.port, { pool = address.name, pool_size = POOL_SIZE, backlog = QUEUE_LENGTH })
  if ready and client:get_reused_times() == 0 then
    for _, command in ipairs(address.handshake_commands) do
      if ready then
        ready, message = client[command[1]](client, unpack(command, 2))
      end
    end
  end
  return ready, message
end

--- Sends `command` with the arguments `...` to `address`, and returns the reply.
---@param address moonsieve.RedisAddress
---@param command string
---@param ... string
---@return any reply false for a null one
---@return string? message
function redis_cosocket.send_command(address, command, ...)
  local can_wait, err = require("moonsieve.transport").can_wait()
  if not can_wait then
    return nil, assert(err).message
  end
  local client = library:new()
  local reply, message = connect(client, address)
  if reply then
    reply, message = client[command](client, ...)
  end
  if not reply then
    client:close()
    return nil, message
  end
  client:set_keepalive(IDLE_MILLISECONDS)
  return reply ~= ngx.null and reply
end

return redis_cosocket

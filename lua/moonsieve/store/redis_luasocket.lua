--- Sends Redis commands outside nginx, over one LuaSocket connection for each address.
local redis_luasocket = {}

local found, socket = pcall(require, "socket")
if not found then
  error("Redis needs LuaSocket outside nginx: install lua-socket", 0)
end

local connections = setmetatable({}, { __mode = "k" })

---@param connection table
---@param words string[]
---@return any reply false for a null one
---@return string? message
local function exchange(connection, words)
  local request = { "*" .. #words .. "\r\n" }
  for index, word in ipairs(words) do
    request[index + 1] = "$" .. #word .. "\r\n" .. word .. "\r\n"
  end
  local line, message = connection:send(table.concat(request))
  if line then
    line, message = connection:receive("*l")
  end
  if not line then
    return nil, message
  end
  local kind, rest = line:sub(1, 1), line:sub(2)
  if kind == "+" or kind == ":" then
    return rest
  elseif line == "$-1" then
    return false
  elseif not line:find("^%$%d+$") then
    return nil, kind == "-" and rest or "the reply is not from Redis"
  end
  local text
  text, message = connection:receive(tonumber(rest) + 2)
  return text and text:sub(1, -3), message
end

---@param address moonsieve.RedisAddress
---@return table? connection
---@return string? message
local function connect(address)
  local connection = socket.tcp()
  connection:settimeout(address.timeout)
  local ready, message = connection:connect(address.host, address.port)
  for _, command in ipairs(address.handshake_commands) do
    if ready then
      ready, message = exchange(connection, command)
    end
  end
  if not ready then
    connection:close()
    return nil, message
  end
  return connection
end

--- Between commands Redis says nothing, so a connection with something to read has been closed.
---@param connection table
---@return boolean
local function is_open(connection)
  connection:settimeout(0)
  return select(2, connection:receive(1)) == "timeout"
end

--- Sends the command and arguments `...` to `address`, and returns the reply.
---@param address moonsieve.RedisAddress
---@param ... string
---@return any reply false for a null one
---@return string? message
function redis_luasocket.send_command(address, ...)
  local connection, reply, message = connections[address], nil, nil
  if connection and not is_open(connection) then
    connection:close()
    connection = nil
  end
  if not connection then
    connection, message = connect(address)
  end
  if connection then
    connection:settimeout(address.timeout)
    reply, message = exchange(connection, { ... })
    if reply == nil then
      connection:close()
    end
  end
  connections[address] = reply ~= nil and connection or nil
  return reply, message
end

return redis_luasocket

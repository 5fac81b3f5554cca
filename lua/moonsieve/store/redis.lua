--- The Redis store, which machines share.
local arguments = require("moonsieve.util.arguments")
local errors = require("moonsieve.util.errors")
local system = require("moonsieve.system")
local urls = require("moonsieve.util.url")

local redis = { INVALID_URL_MESSAGE = "a Redis URL must look like redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]" }

local OPTIONS = { prefix = "string", timeout = "number" }
local DEFAULT_PORT, DEFAULT_TIMEOUT, REST_SECONDS = 6379, 0.5, 1
local INCREMENT = [[
local new = redis.call("EXISTS", KEYS[1]) == 0
local sum = redis.call("INCRBYFLOAT", KEYS[1], ARGV[1])
if new and ARGV[2] ~= "0" then redis.call("PEXPIRE", KEYS[1], ARGV[2]) end
return sum]]

---@class moonsieve.RedisAddress
---@field host string
---@field port integer
---@field timeout number
---@field handshake_commands string[][] the commands that start a connection
---@field name string tells connections with another user or database apart; holds no password

--- Returns the address in the Redis `url`, or nil if it is invalid.
---@param url string
---@return table? address
function redis.parse_url(url)
  local rest = url:match("^redis://(.*)$") or ""
  local credentials, place = rest:match("^(.*)@(.*)$")
  local server, database = (place or rest):match("^([^/]+)/?(%d*)$")
  local host, port = (server or ""):match("^%[([%x:.]+)%]:?(%d*)$")
  if not host then
    host, port = (server or ""):match("^([%w._-]+):?(%d*)$")
  end
  port = tonumber(port) or DEFAULT_PORT
  if not host or port < 1 or port > 65535 then
    return nil
  end
  local greeting, user, password = {}, (credentials or ""):match("^([^:]*):(.*)$")
  if user and user ~= "" then
    greeting[1] = { "auth", urls.percent_decode(user), urls.percent_decode(password) }
  elseif credentials then
    greeting[1] = { "auth", urls.percent_decode(password or credentials) }
  end
  greeting[#greeting + 1] = database ~= "" and { "select", database } or nil
  local name = ("moonsieve %s %s %s"):format(user or "", server, database)
  return { host = host, port = port, handshake_commands = greeting, name = name }
end

---@param ttl number?
---@return string
local function milliseconds(ttl)
  return ("%d"):format(ttl and math.max(1, math.ceil(ttl * 1000)) or 0)
end

---@param value string|number
---@return string
local function as_text(value)
  return type(value) == "number" and ("%.17g"):format(value) or value --[[@as string]]
end

---@class moonsieve.Store
---@field is_remote? boolean other machines see it, and it outlives this one's processes

---@class moonsieve.RedisStore: moonsieve.Store
---@field private address moonsieve.RedisAddress
---@field private prefix string
---@field private send fun(address: moonsieve.RedisAddress, ...: string): any, string?
---@field private failure? moonsieve.Error why the last command failed
---@field private retry_at number
local Store = { is_remote = true }
Store.__index = Store

--- Runs a command. After a failure only one command a second is tried, so a dead server delays almost nobody.
---@param ... string
---@return any reply false for a null one
---@return moonsieve.Error?
function Store:call(...)
  if self.failure then
    local now = system.monotonic()
    if now < self.retry_at then
      return nil, self.failure
    end
    self.retry_at = now + REST_SECONDS
  end
  local reply, message = self.send(self.address, ...)
  if reply == nil then
    self.failure = errors.new("store", ("Redis at %s:%d: %s"):format(self.address.host, self.address.port, message))
    self.retry_at = system.monotonic() + REST_SECONDS
    return nil, self.failure
  end
  self.failure = nil
  return reply
end

--- Returns the value of `key`, or nil if it is absent or has expired.
---@param key string
---@return string?
---@return moonsieve.Error?
function Store:get(key)
  local value, err = self:call("get", self.prefix .. key)
  return value or nil, err
end

--- Sets `key` to `value`, which expires after `ttl` seconds.
---@param key string
---@param value string|number
---@param ttl number?
---@param ... string more words of the command
---@return boolean?
---@return moonsieve.Error?
function Store:set(key, value, ttl, ...)
  local reply, err
  if ttl then
    reply, err = self:call("set", self.prefix .. key, as_text(value), "px", milliseconds(ttl), ...)
  else
    reply, err = self:call("set", self.prefix .. key, as_text(value), ...)
  end
  return reply and true, err
end

--- Sets `key` to `value` unless it exists, and returns whether it did.
---@param key string
---@param value string|number
---@param ttl? number
---@return boolean?
---@return moonsieve.Error?
function Store:add(key, value, ttl)
  return self:set(key, value, ttl, "nx")
end

--- Adds `amount` to `key`, and returns the sum. `ttl` applies only to a new key.
---@param key string
---@param amount number
---@param ttl? number
---@return number?
---@return moonsieve.Error?
function Store:incr(key, amount, ttl)
  local sum, err = self:call("eval", INCREMENT, "1", self.prefix .. key, as_text(amount), milliseconds(ttl))
  return tonumber(sum), err
end

--- Removes `key`.
---@param key string
---@return boolean?
---@return moonsieve.Error?
function Store:delete(key)
  local reply, err = self:call("del", self.prefix .. key)
  return reply and true, err
end

--- Creates a store for `url`. It connects on first use, so it can be created in any nginx phase.
---@param url string `redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]`
---@param options? { prefix?: string, timeout?: number }
---@return moonsieve.Store
function redis.create_store(url, options)
  arguments.check_type("sieve.redis: url", url, "string")
  options = arguments.check_options("sieve.redis", options, OPTIONS)
  local address = redis.parse_url(url)
  if not address then
    error("sieve.redis: " .. redis.INVALID_URL_MESSAGE, 2)
  end
  address.timeout = options.timeout or DEFAULT_TIMEOUT
  local client = require(package.loaded.ngx and "moonsieve.store.redis_cosocket" or "moonsieve.store.redis_luasocket")
  return setmetatable({ address = address, prefix = options.prefix or "moonsieve:", send = client.send_command }, Store)
end

return redis

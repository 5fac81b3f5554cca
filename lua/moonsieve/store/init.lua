--- The key-value store interface of circuit breakers, retry budgets and rollouts, and its in-process implementation.
local stores = {}

--- Values are strings or numbers. `ttl` is in seconds. A store that cannot be reached answers `nil, err`.
---@class moonsieve.Store
---@field get fun(self, key: string): (string|number)?, any
---@field set fun(self, key: string, value: string|number, ttl?: number): boolean?, any
---@field add fun(self, key: string, value: string|number, ttl?: number): boolean?, any false when the key exists
---@field incr fun(self, key: string, amount: number, ttl?: number): number?, any `ttl` applies to a new key
---@field delete fun(self, key: string): boolean?, any

local FIRST_SWEEP = 256

local Memory = {}
Memory.__index = Memory

--- Returns the value of `key`, or nil if it is absent or has expired.
---@param key string
---@return (string|number)?
function Memory:get(key)
  local expiry = self.expiries[key]
  if expiry and expiry <= self.now() then
    self:delete(key)
  end
  return self.values[key]
end

-- Keys named after a time window are never read again, so reading alone would not free them.
local function sweep(store)
  local left = 0
  for key in pairs(store.expiries) do
    left = left + (store:get(key) and 1 or 0)
  end
  store.writes_until_sweep = math.max(FIRST_SWEEP, left)
end

--- Sets `key` to `value`, which expires after `ttl` seconds.
---@param key string
---@param value string|number
---@param ttl? number
---@return boolean
function Memory:set(key, value, ttl)
  self.values[key], self.expiries[key] = value, ttl and self.now() + ttl
  self.writes_until_sweep = self.writes_until_sweep - 1
  if self.writes_until_sweep == 0 then
    sweep(self)
  end
  return true
end

--- Sets `key` to `value` unless it exists, and returns whether it did.
---@param key string
---@param value string|number
---@param ttl? number
---@return boolean added
function Memory:add(key, value, ttl)
  return self:get(key) == nil and self:set(key, value, ttl)
end

--- Adds `amount` to `key`, and returns the sum. `ttl` applies only to a new key.
---@param key string
---@param amount number
---@param ttl? number
---@return number
function Memory:incr(key, amount, ttl)
  local old = self:get(key)
  if old then
    self.values[key] = old + amount
  else
    self:set(key, amount, ttl)
  end
  return (old or 0) + amount
end

--- Removes `key`.
---@param key string
---@return boolean
function Memory:delete(key)
  self.values[key], self.expiries[key] = nil, nil
  return true
end

--- Creates a store in this process.
---@param now? fun(): number a clock in seconds
---@return moonsieve.Store
function stores.create_memory_store(now)
  now = now or require("moonsieve.system").monotonic
  return setmetatable({ values = {}, expiries = {}, now = now, writes_until_sweep = FIRST_SWEEP }, Memory)
end

local default

--- Returns the store of every policy that names none. Inside nginx the workers share it.
---@return moonsieve.Store
function stores.get_default()
  default = default
    or (package.loaded.ngx and require("moonsieve.store.shared_dict").get_store() or stores.create_memory_store())
  return default
end

--- Replaces the default store.
---@param store moonsieve.Store? nil goes back to the host's own
function stores.set_default(store)
  default = store
end

return stores

--- The store that nginx's workers share, on a `lua_shared_dict`.
local shared_dict = {}

local name = "moonsieve"
local default

--- The dictionary counts in milliseconds, and takes 0 to mean for ever.
---@param ttl number?
---@return number
local function lifetime(ttl)
  return ttl and math.max(ttl, 0.001) or 0
end

local Store = {}
Store.__index = Store

--- Returns the value of `key`, or nil if it is absent or has expired.
---@param key string
---@return (string|number)?
function Store:get(key)
  return (self.dictionary:get(key))
end

--- Sets `key` to `value`, which expires after `ttl` seconds.
---@param key string
---@param value string|number
---@param ttl? number
---@return boolean?
---@return string?
function Store:set(key, value, ttl)
  local stored, message = self.dictionary:set(key, value, lifetime(ttl))
  return stored or nil, message
end

--- Sets `key` to `value` unless it exists, and returns whether it did.
---@param key string
---@param value string|number
---@param ttl? number
---@return boolean?
---@return string?
function Store:add(key, value, ttl)
  local added, message = self.dictionary:add(key, value, lifetime(ttl))
  if added or message == "exists" then
    return added
  end
  return nil, message
end

--- Adds `amount` to `key`, and returns the sum. `ttl` applies only to a new key.
---@param key string
---@param amount number
---@param ttl? number
---@return number?
---@return string?
function Store:incr(key, amount, ttl)
  local sum, message = self.dictionary:incr(key, amount, 0, lifetime(ttl))
  return sum, message
end

--- Removes `key`.
---@param key string
---@return boolean
function Store:delete(key)
  self.dictionary:delete(key)
  return true
end

--- Returns the shared dictionary. Raises if it is missing, since per-worker state would be silently wrong.
---@return table
function shared_dict.get_dictionary()
  return ngx.shared[name]
    or error(("moonsieve needs a shared dictionary: add `lua_shared_dict %s 10m;` to the http block"):format(name), 0)
end

--- Returns the store on the shared dictionary.
---@return moonsieve.Store
function shared_dict.get_store()
  default = default or setmetatable({ dictionary = shared_dict.get_dictionary() }, Store)
  return default
end

--- Selects the dictionary.
---@param dictionary string the name of the `lua_shared_dict` to use from now on
function shared_dict.set_dictionary_name(dictionary)
  name, default = dictionary, nil
end

return shared_dict

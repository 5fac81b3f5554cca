--- Provides the host's storage for telemetry: nginx's shared dictionary, or tables in this process.
local backend = {}

local ngx = package.loaded.ngx
local totals = {}
local memory

--- The totals of one process, with the methods of nginx's shared dictionary that metrics use.
local process_totals = {
  incr = function(_, key, amount)
    totals[key] = (totals[key] or 0) + amount
  end,
  set = function(_, key, value)
    totals[key] = value
  end,
  get = function(_, key)
    return totals[key]
  end,
  get_keys = function()
    local keys = {}
    for key in pairs(totals) do
      keys[#keys + 1] = key
    end
    return keys
  end,
}

--- Returns the dictionary that holds the metrics' values. Inside nginx it raises if the shared dictionary is missing.
---@return table
function backend.get_counters()
  return ngx and require("moonsieve.store.shared_dict").get_dictionary() or process_totals
end

--- Returns a store that never waits and that every worker of this host shares.
---@return moonsieve.Store
function backend.get_store()
  if ngx then
    return require("moonsieve.store.shared_dict").get_store()
  end
  memory = memory or require("moonsieve.store").create_memory_store()
  return memory
end

return backend

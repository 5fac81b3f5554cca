--- Limits the server's runs in flight. nginx's `limit_conn` would never release the slots of a killed worker.
local shared_dict = require("moonsieve.store.shared_dict")

local concurrency_limit = {}

-- Each reload counts afresh: nothing replaces an old worker that is killed, so nothing would free its places.
local ALL = ("serve:places:%.6f"):format(require("moonsieve.system").monotonic())
local own

---@param amount integer
---@return integer taken by all workers
local function add(amount)
  shared_dict.get_dictionary():incr(own, amount, 0)
  return shared_dict.get_dictionary():incr(ALL, amount, 0) or 0
end

--- Releases the slots of the worker that this one replaces. It runs as a worker starts.
function concurrency_limit.initialize_worker()
  own = ALL .. ":" .. ngx.worker.id()
  add(-(shared_dict.get_dictionary():get(own) or 0))
end

--- Takes a slot, unless all workers together already hold `limit`.
---@param limit integer
---@return boolean taken
function concurrency_limit.acquire_slot(limit)
  local within = add(1) <= limit
  if not within then
    add(-1)
  end
  return within
end

--- Releases a slot of this worker.
function concurrency_limit.release_slot()
  add(-1)
end

return concurrency_limit

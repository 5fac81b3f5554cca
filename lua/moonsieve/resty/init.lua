--- Configures moonsieve inside nginx.
local arguments = require("moonsieve.util.arguments")
local shared_dict = require("moonsieve.store.shared_dict")

local resty = {}

local OPTIONS = { dictionary = "string", redis = "string|table" }

--- Selects the shared dictionary and the default store. Call it in `init_by_lua`, before loading policies: a missing
--- dictionary then stops nginx from starting, instead of failing the first run.
---@param options? { dictionary?: string, redis?: string|moonsieve.Store } `redis` is a URL or a `sieve.redis` store
function resty.setup(options)
  options = arguments.check_options("resty.setup", options, OPTIONS)
  if options.dictionary then
    shared_dict.set_dictionary_name(options.dictionary)
  end
  shared_dict.get_dictionary()
  local redis = options.redis
  require("moonsieve.store").set_default(
    type(redis) == "string" and require("moonsieve.store.redis").create_store(redis) or redis
  )
end

return resty

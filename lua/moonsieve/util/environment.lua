--- Reads environment variables, including those that an nginx worker inherits from its master.
local environment = {}

--- The variables of nginx's master. A worker that kept a key but lost its base URL would call the hosted API.
---@type table<string, string>
environment.inherited = {}

--- Returns the variable `name` without surrounding whitespace, or nil if it is unset or blank.
---@param name? string
---@return string?
function environment.get_variable(name)
  return (name and (os.getenv(name) or environment.inherited[name]) or ""):match("^%s*(.*%S)")
end

return environment

--- Authenticates requests by their origin and bearer token.
local urls = require("moonsieve.util.url")

local auth = {}

--- Returns why a cross-origin request is refused. A browser sends `Origin` with a page's POST, and the page's own name
--- as `Host` if DNS resolves that name to loopback.
---@param variables table nginx's variables
---@return string? reason
function auth.check_origin(variables)
  local host, origin = variables.host, variables.http_origin
  if host ~= "" and not urls.is_loopback_host(host) then
    return "the Host header does not name this machine's loopback address"
  elseif origin and origin ~= "http://" .. (variables.http_host or "") then
    return "requests from web pages are refused"
  end
end

--- Returns whether `header` has `token`. LuaJIT compares strings by identity, so the time taken does not reveal how
--- much of it matched.
---@param header string? Authorization
---@param token string
---@return boolean
function auth.has_bearer_token(header, token)
  return header ~= nil and header:match("^[Bb][Ee][Aa][Rr][Ee][Rr] +(.*)$") == token
end

return auth

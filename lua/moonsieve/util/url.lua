--- Percent-encoding and host names of URLs.
local hex = require("moonsieve.util.hex")

local urls = {}

local LOOPBACK_HOSTS = { ["127.0.0.1"] = true, localhost = true, ["[::1]"] = true }

--- Encodes `text` as one segment of a URL.
---@param text string
---@return string
function urls.percent_encode(text)
  return (text:gsub("[^%w._~-]", function(character)
    return ("%%%02X"):format(character:byte())
  end))
end

--- Replaces each `%XX` in `text` with its byte.
---@param text string
---@return string
function urls.percent_decode(text)
  return (text:gsub("%%(%x%x)", hex.decode_byte))
end

--- Returns whether `host` is localhost or a loopback address.
---@param host string a name or an address, in lower case and with no port; IPv6 in brackets
---@return boolean
function urls.is_loopback_host(host)
  return LOOPBACK_HOSTS[host] or host:find("^127%.%d+%.%d+%.%d+$") ~= nil
end

return urls

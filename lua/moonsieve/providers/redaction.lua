--- Keeps a request's secrets out of replies and error messages. Servers echo keys whole, masked or in part.
local hex = require("moonsieve.util.hex")
local log_redaction = require("moonsieve.util.log_redaction")
local utf8 = require("moonsieve.util.utf8")

local redaction = {}

local LONGEST_QUOTE, SHORTEST_BARE_SECRET = 300, 8
-- Fewer bytes of a key give too little away, and a shorter key, such as "ollama", is a placeholder.
local TELLING_BYTES = 12

---@class moonsieve.Redactor
---@field private all string[] hidden in a server's complaint
---@field private keys string[] those that are credentials, which no reply may hold
local Redactor = {}
Redactor.__index = Redactor

--- Creates a redactor with no secrets.
---@return moonsieve.Redactor
function redaction.create_redactor()
  return setmetatable({ all = {}, keys = {} }, Redactor)
end

--- Adds the secret `value`.
---@param name string of the header or parameter, which shows whether it is a credential
---@param value? string
function Redactor:add_secret(name, value)
  if not value or value == "" then
    return
  end
  table.insert(self.all, value)
  if #value >= TELLING_BYTES and log_redaction.is_credential_name(name) then
    table.insert(self.keys, value)
  end
end

--- Adds the user information and query values of `url` as secrets.
---@param url string
function Redactor:add_url(url)
  local user, password = url:match("://([^/:@]*):?([^/]*)@")
  self:add_secret("password", password ~= "" and password or user)
  for name, value in url:gmatch("[?&]([^=&]*)=([^&]+)") do
    self:add_secret(name, value)
  end
end

--- Returns the server's message `text` on one short line, with the secrets masked.
---@param text string
---@return string
function Redactor:redact_message(text)
  for _, secret in ipairs(self.all) do
    local pattern = secret:gsub("%p", "%%%0")
    if #secret < SHORTEST_BARE_SECRET then
      pattern = (secret:find("^%w") and "%f[%w]" or "") .. pattern .. (secret:find("%w$") and "%f[%W]" or "")
    end
    text = text:gsub(pattern, "[hidden]")
  end
  local all = table.concat(self.all, " ")
  text = text:gsub("[%w_-]+", function(word)
    return #word >= TELLING_BYTES and all:find(word, 1, true) and "[hidden]" or nil
  end)
  text = text:gsub("[%c%s]+", " "):match("^.*[^. ]") or ""
  return (utf8.truncate(text, LONGEST_QUOTE):gsub("%S*%*%*%*%*%S*", "[hidden]"))
end

--- Whether a text holds a key's end, or was cut off after its start, which alone is the same in many keys.
---@param text string
---@param key string
---@return boolean
local function shows(text, key)
  if text:find("\\u00", 1, true) or text:find("\\/", 1, true) then
    text = text:gsub("\\u00(%x%x)", hex.decode_byte):gsub("\\/", "/")
  end
  local start = text:find(key:sub(1, TELLING_BYTES), -#key, true)
  return text:find(key:sub(-TELLING_BYTES), 1, true) ~= nil
    or (start ~= nil and text:sub(start) == key:sub(1, #text - start + 1))
end

--- Returns whether the string or table `value` contains a credential.
---@param value any
---@return boolean
function Redactor:contains_credential(value)
  if type(value) == "table" then
    for name, member in pairs(value) do
      if self:contains_credential(name) or self:contains_credential(member) then
        return true
      end
    end
  elseif type(value) == "string" then
    for _, key in ipairs(self.keys) do
      if shows(value, key) then
        return true
      end
    end
  end
  return false
end

--- Where the part of `text` starts that is, or may become, the start or end of a credential.
---@private
---@param text string
---@return integer position one past the end if there is no such part
---@return boolean is_whole the part has all TELLING_BYTES
function Redactor:find_credential_part(text)
  local earliest, is_whole = #text + 1, false
  for _, key in ipairs(self.keys) do
    for _, marker in ipairs({ key:sub(1, TELLING_BYTES), key:sub(-TELLING_BYTES) }) do
      local position = text:find(marker, 1, true)
      earliest, is_whole = math.min(earliest, position or earliest), is_whole or position ~= nil
      position = text:find(marker:sub(1, 1), -TELLING_BYTES, true)
      while position and position < earliest do
        earliest = text:sub(position) == marker:sub(1, #text - position + 1) and position or earliest
        position = text:find(marker:sub(1, 1), position + 1, true)
      end
    end
  end
  return earliest, is_whole
end

--- Creates a filter for the deltas of one streamed text. It withholds what may become a credential, and everything from
--- a credential on. Called without a delta, it returns what it has withheld.
---@return fun(delta: string?): string
function Redactor:create_filter()
  local withheld, is_blocked = {}, false
  return function(delta)
    withheld[#withheld + 1] = delta
    if is_blocked and delta then
      return ""
    end
    local text = table.concat(withheld)
    if not delta then
      return text
    end
    local position
    position, is_blocked = self:find_credential_part(text)
    withheld = { text:sub(position) }
    return text:sub(1, position - 1)
  end
end

--- Wraps the listener of a stream, so that it gets no credential.
---@param listener fun(text: string?, arguments: string?): boolean?
---@return fun(text: string?, arguments: string?): boolean? filtered
---@return fun() flush passes on what was withheld, for a reply that turned out to hold no credential
function Redactor:filter_listener(listener)
  if not self.keys[1] then
    return listener, function() end
  end
  local filter_text, filter_arguments = self:create_filter(), self:create_filter()
  return function(text, arguments)
    return listener(text and filter_text(text), arguments and filter_arguments(arguments))
  end, function()
    listener(filter_text(), filter_arguments())
  end
end

return redaction

--- Redacts log messages: a word that no loaded policy file contains may be a user's text, and is masked.
local tables = require("moonsieve.util.tables")

local log_redaction = {}

local WORD = "[%w_\128-\255]+"
local MAX_MESSAGE_BYTES = 300
local CREDENTIAL_WORDS = { "auth", "cookie", "key", "password", "secret", "sig", "token" }

-- It starts with the words of Lua's own error messages.
local source_words =
  tables.create_set([[a an and argument arithmetic assertion attempt bad boolean call compare concatenate
  enough expected failed field for function global got index invalid is length local memory method nil no not number of
  on overflow perform stack string table to two upvalue userdata value values with get]])
local file_names, unread_sources = {}, {}

--- Adds the words of the trusted Lua file `path`, whose text is `source`.
---@param path string
---@param source string
function log_redaction.add_source(path, source)
  file_names[path:match("[^/]*$")], unread_sources[path] = true, source
end

--- Returns whether a header, parameter or variable called `name` holds a credential.
---@param name string
---@return boolean
function log_redaction.is_credential_name(name)
  for _, word in ipairs(CREDENTIAL_WORDS) do
    if name:lower():find(word, 1, true) then
      return true
    end
  end
  return false
end

--- Whether a string literal may be a credential: by the name that it is assigned to, or by its form.
---@param name string
---@param literal string
---@return boolean
local function is_credential(name, literal)
  return log_redaction.is_credential_name(name) or literal:find("://", 1, true) ~= nil
end

local function read_sources()
  for path, source in pairs(unread_sources) do
    unread_sources[path] = nil
    for line in source:gmatch("[^\n]+") do
      line = line:gsub("([%w_-]+)[\"'%]]*%s*=[^\"',=]*([\"'])(.-)%2", function(name, _, literal)
        return is_credential(name, literal) and name or nil
      end)
      for word in line:gmatch(WORD) do
        source_words[word] = source_words[word] or not (#word >= 16 and word:find("%d"))
      end
    end
  end
end

--- Returns whether a loaded file contains `word` outside its credentials.
---@param word string
---@return boolean
function log_redaction.is_source_word(word)
  read_sources()
  return source_words[word] == true
end

--- Returns the Lua error `raised` on one line, with `*` for each word that `is_source_word` rejects.
---@param raised any
---@return string
function log_redaction.redact_error(raised)
  local text = tostring(raised):sub(1, MAX_MESSAGE_BYTES):gsub("%c", " ")
  local file_name, line, message = text:match("^[^:]-([^/:]+):(%d+): (.*)$")
  local position = file_names[file_name] and ("%s:%s: "):format(file_name, line)
  message = (position and message or text):gsub(WORD, function(word)
    return not log_redaction.is_source_word(word) and "*" or nil
  end)
  return (position or "") .. message
end

return log_redaction

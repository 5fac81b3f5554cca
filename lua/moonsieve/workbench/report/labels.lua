--- Labels the field of a recorded issue without the keys that the model wrote. A recording holds no schema.
local json_pointer = require("moonsieve.util.json_pointer")

local issue_labels = {}

-- How each description of a schema starts.
local DESCRIPTION_STARTS = {
  "Reply in JSON",
  "Reply in TOON",
  'Reply in "key: value"',
  "Reply with these lines, filled in",
  "Reply with this line, filled in",
  "Reply with this TOON, filled in",
  "Reply with such a line",
}

---@param message any
---@return string? description the end of the message, from the last line that starts a description
local function find_description(message)
  local content = type(message) == "table" and message.content
  local last_part = type(content) == "table" and content[#content]
  local text = type(last_part) == "table" and last_part.text or content
  if type(text) ~= "string" then
    return nil
  end
  local start
  for _, prefix in ipairs(DESCRIPTION_STARTS) do
    local position = ("\n" .. text):match("^.*()\n" .. prefix)
    start = position and math.max(position, start or 0) or start
  end
  return start and text:sub(start)
end

--- The schema's description in the first request. It ends the system prompt or the last message.
---@param record table
---@return string
local function get_description(record)
  local messages = record.attempts[1].messages
  if type(messages) ~= "table" then
    return ""
  end
  local has_system = type(messages[1]) == "table" and messages[1].role == "system"
  local description = has_system and find_description(messages[1]) or find_description(messages[#messages]) or ""
  local is_user_text = type(record.input) == "string" and record.input:find(description:sub(1, 64), 1, true)
  return is_user_text and "" or description
end

---@param description string
---@param key string
---@return boolean
local function mentions_key(description, key)
  local pattern = "[^%w_\128-\255]" .. key:gsub("%p", "%%%0") .. "[^%w_\128-\255]"
  return key:find("^%d*$") == nil and (description .. "\n"):find(pattern) ~= nil
end

--- Returns the path of `issue`, with `*` for each index and each key that is not known to be declared. An issue that
--- was recorded without its `field` keeps the keys that the recorded description of the schema names.
---@param record table
---@param issue table
---@return string
function issue_labels.get_label(record, issue)
  if type(issue.field) == "string" then
    return issue.field
  end
  local keys, description, label = json_pointer.split_keys(issue.path), get_description(record), ""
  for index, key in ipairs(keys) do
    local is_declared = (index == #keys and issue.code == "required") or mentions_key(description, key)
    label = json_pointer.append_key(label, is_declared and key or "*")
  end
  return label == "" and "/" or label
end

return issue_labels

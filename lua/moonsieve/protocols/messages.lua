--- Validates chat messages and normalizes them to the form that the protocols encode.
local base64 = require("moonsieve.util.base64")
local digest = require("moonsieve.digest")
local json = require("moonsieve.json")
local wire_values = require("moonsieve.protocols.wire_values")

local chat_messages = {}

---@class moonsieve.Message
---@field role "system"|"user"|"assistant"|"tool"
---@field content string|table[]
---@field tool_calls? table[]

--- What a run asks, whichever step asks it.
---@class moonsieve.Prompt
---@field system? string
---@field messages moonsieve.Message[]

local ROLES = { assistant = true, system = true, tool = true, user = true }

---@param part any
---@param model moonsieve.Model
---@return table? part
---@return string? problem
local function prepare_part(part, model)
  part = wire_values.as_table(part)
  if part.type == "text" and type(part.text) == "string" then
    return part
  elseif part.type ~= "image" then
    return nil, 'a part is { type = "text", text = ... } or { type = "image", ... }'
  elseif not model.capabilities.images then
    return nil, "it takes no images"
  elseif type(part.data) == "string" and type(part.media_type) == "string" then
    return { type = "image", media_type = part.media_type, base64 = base64.encode(part.data), detail = part.detail }
  elseif type(part.url) ~= "string" then
    return nil, "an image needs a url, or data and a media_type"
  end
  local media_type, encoded = part.url:match("^data:([^;,]+);base64,(.*)$")
  return {
    type = "image",
    url = not encoded and part.url or nil,
    media_type = media_type or part.media_type,
    base64 = encoded,
    detail = part.detail,
  }
end

--- Only a user's message keeps its parts; the others are text.
---@param message table
---@param model moonsieve.Model
---@return string|table[]? content
---@return string? problem
local function prepare_content(message, model)
  local content = message.content or ""
  if type(content) == "string" then
    return content
  elseif type(content) ~= "table" then
    return nil, "content is text or a list of parts"
  end
  local parts = {}
  for index, given in ipairs(content) do
    local part, problem = prepare_part(given, model)
    if not part or (part.type == "image" and message.role ~= "user") then
      return nil, problem or "only a user's message can hold an image"
    end
    parts[index] = message.role == "user" and part or part.text
  end
  return message.role == "user" and parts or table.concat(parts, "\n")
end

--- For a model with no system role.
---@param system string
---@param list table[]
local function move_into_first_turn(system, list)
  local first = list[1]
  if first.role ~= "user" then
    table.insert(list, 1, { role = "user", content = system })
  elseif type(first.content) == "string" then
    first.content = system .. "\n\n" .. first.content
  else
    table.insert(first.content, 1, { type = "text", text = system })
  end
end

--- Returns the system text and the other messages of `request`. An assistant's message keeps its `native` form only for
--- the model that wrote it.
---@param request table
---@param model moonsieve.Model
---@return table? prepared its `system` and `messages`
---@return string? problem
function chat_messages.normalize_request(request, model)
  local system, list = { wire_values.as_text(request.system) }, {}
  for index, message in ipairs(request.messages) do
    if not ROLES[wire_values.as_table(message).role] then
      return nil, ("message %d: a role is system, user, assistant or tool"):format(index)
    end
    local content, problem = prepare_content(message, model)
    if not content then
      return nil, ("message %d: %s"):format(index, problem)
    elseif message.role == "system" then
      system[#system + 1] = wire_values.as_text(content)
    else
      list[#list + 1] = {
        role = message.role,
        content = content,
        id = message.id,
        name = message.name,
        is_error = message.is_error,
        tool_calls = message.tool_calls or {},
        native = message.native and message.native.model == model.id and message.native.content or nil,
      }
    end
  end
  if not list[1] then
    return nil, "there is no message to answer"
  end
  local text = system[1] and table.concat(system, "\n\n")
  if text and not model.capabilities.system then
    move_into_first_turn(text, list)
    text = nil
  end
  return { system = text, messages = list }
end

--- Returns the system text of `request`. In JSON mode it contains the word "JSON", which OpenAI requires.
---@param request table a prepared one
---@return string? system
function chat_messages.get_system_text(request)
  if request.json and not (request.system or ""):find("JSON", 1, true) then
    return (request.system and request.system .. "\n\n" or "") .. "Reply in JSON."
  end
  return request.system
end

--- Returns the content of `message` as a list of parts.
---@param message moonsieve.Message
---@return table[]
function chat_messages.get_parts(message)
  local content = message.content
  return type(content) == "table" and content or { { type = "text", text = content } }
end

--- Returns a digest of the prompt `prompt`, which is equal only for prompts with the same content.
---@param prompt moonsieve.Prompt
---@return string
function chat_messages.compute_digest(prompt)
  local sum = digest.new()
  local function add(text)
    text = tostring(text or "")
    sum:add(#text .. ":"):add(text)
  end
  add(prompt.system)
  for _, message in ipairs(prompt.messages) do
    add(message.role)
    for _, part in ipairs(chat_messages.get_parts(message)) do
      add(part.text or part.url or part.data)
    end
    if message.tool_calls then
      add((json.encode(message.tool_calls)))
    end
  end
  return sum:finish()
end

return chat_messages

--- Builds the messages of a request from a policy's prompt and an input.
local chat_messages = require("moonsieve.protocols.messages")
local errors = require("moonsieve.util.errors")
local protected_call = require("moonsieve.util.protected_call")
local templates = require("moonsieve.policy.prompt.template")

local prompts = {}

---@param value any
---@return boolean
local function is_blank(value)
  return type(value) == "string" and not value:find("%S")
end

--- Joins `first` and `second` with `separator`, omitting either if it is nil or blank.
---@param first? string
---@param second? string
---@param separator? string a blank line unless given
---@return string? text nil if both are left out
function prompts.join_texts(first, second, separator)
  first, second = not is_blank(first) and first or nil, not is_blank(second) and second or nil
  return first and second and first .. (separator or "\n\n") .. second or first or second
end

--- Returns whether `messages`, which a user's function returned, is a list of valid messages.
---@param messages table
---@return boolean
function prompts.is_message_list(messages)
  for _, message in ipairs(messages) do
    if type(message) ~= "table" or type(message.role) ~= "string" then
      return false
    end
    for _, part in ipairs(message.content == nil and message.tool_calls and {} or chat_messages.get_parts(message)) do
      if type(part) ~= "table" or not (part.type == "image" or type(part.text) == "string") then
        return false
      end
    end
  end
  return true
end

---@param content any what a prompt gave: text, a list of parts or a list of messages
---@return moonsieve.Message[]?
local function to_messages(content)
  local first = type(content) == "table" and content[1]
  local messages = type(first) == "table" and first.role and content or { { role = "user", content = content } }
  return first ~= nil and prompts.is_message_list(messages) and messages or nil
end

--- Returns the function that builds a run's prompt from its input. Raises on an invalid template.
---@param options table the policy's
---@return fun(input: any, run: moonsieve.Run): moonsieve.Prompt?, moonsieve.Error?
function prompts.compile(options)
  local vars, system = options.vars or {}, options.system
  local user = options.prompt or "{{input}}" ---@type any
  local shows_input = type(system) == "function"
  if type(system) == "string" then
    local compiled = templates.compile(system, vars)
    system, shows_input = compiled.render, compiled.includes_input
  end
  if type(user) == "string" then
    local compiled = templates.compile(user, vars)
    user = (shows_input or compiled.includes_input) and compiled.render
      or templates.compile(prompts.join_texts(user, "{{input}}") --[[@as string]], vars).render
  end

  return function(input, run)
    -- A model would be paid to invent a value. A function may have other sources than the input.
    if is_blank(input) and type(options.prompt) ~= "function" then
      return nil, errors.new("input", "the input is empty")
    end
    local content, err = protected_call.call_for_value("prompt", user, input, run)
    if content == nil then
      return nil, err
    elseif is_blank(content) then
      return nil, errors.new("input", "the prompt is empty")
    end
    local task = { messages = to_messages(content) }
    if not task.messages then
      return nil, errors.new("policy", "prompt: it must return text, a list of parts or a list of messages")
    elseif system then
      task.system, err = protected_call.call_for_value("system", system, input, run)
      if type(task.system) ~= "string" then
        return nil, err or errors.new("policy", "system: it must return text")
      end
    end
    return task
  end
end

---@param list any[]
---@param more any[]?
local function extend(list, more)
  for _, item in ipairs(more or {}) do
    list[#list + 1] = item
  end
end

--- The message with more text at its end.
---@param message moonsieve.Message
---@param text string
---@return moonsieve.Message
local function followed_by(message, text)
  local content = message.content
  if type(content) == "string" then
    return { role = message.role, content = content .. "\n\n" .. text }
  end
  local parts = { unpack(content) }
  parts[#parts + 1] = { type = "text", text = text }
  return { role = message.role, content = parts }
end

--- Returns the messages of a request. Text that does not depend on the input comes first, where providers cache it,
--- except for a step's reminder.
---@param prompt moonsieve.Prompt
---@param step moonsieve.Step
---@param history? moonsieve.Message[] tool calls and their results so far
---@param correction? moonsieve.Message[]
---@return moonsieve.Message[]
function prompts.build_messages(prompt, step, history, correction)
  local opening = prompt.messages[1]
  local skipped = opening.role == "system" and type(opening.content) == "string"
  local reminder = prompt.messages[#prompt.messages].role == "user" and step.reminder
  -- Many chat templates take one system message only.
  local system = prompts.join_texts(prompt.system, skipped and opening.content --[[@as string]] or nil)
  system = prompts.join_texts(system, not reminder and step.instructions or nil)
  local messages = { system and { role = "system", content = system } }
  extend(messages, step.examples)
  for index = skipped and 2 or 1, #prompt.messages do
    messages[#messages + 1] = prompt.messages[index]
  end
  if reminder then
    messages[#messages] = followed_by(messages[#messages], reminder)
  end
  extend(messages, history)
  extend(messages, correction)
  return messages
end

return prompts

--- Builds the messages that return a failed reply and its issues to the model.
local feedback = {}

local LONGEST_ECHO = 2000
local LONGEST_FEEDBACK = 4000

---@param text string
---@param position integer
---@return integer start of the character there
local function character_start(text, position)
  while position > 1 and text:find("^[\128-\191]", position) do
    position = position - 1
  end
  return position
end

--- The text, with its middle left out if it is long.
---@param text string
---@param bytes? integer
---@return string
local function truncate_middle(text, bytes)
  bytes = bytes or LONGEST_ECHO
  if #text <= bytes then
    return text
  end
  local half = math.floor(bytes / 2)
  return text:sub(1, character_start(text, half) - 1) .. "\n[...]\n" .. text:sub(character_start(text, #text - half))
end

--- Returns the failed reply, truncated, and a user message with its feedback followed by `request`.
---@param failure moonsieve.ReplyFailure
---@param request string
---@return moonsieve.Message[]
function feedback.build_messages(failure, request)
  local content = truncate_middle(failure.error.feedback, LONGEST_FEEDBACK) .. "\n" .. request
  -- Providers refuse an empty message.
  local echo = failure.reply:find("%S") and truncate_middle(failure.reply) or "(no answer)"
  return { { role = "assistant", content = echo }, { role = "user", content = content } }
end

return feedback

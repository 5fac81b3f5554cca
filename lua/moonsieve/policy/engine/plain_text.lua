--- Extracts the answer of a policy without a schema, which is the reply's text without its reasoning blocks.
local core = require("moonsieve.core")
local errors = require("moonsieve.util.errors")

local plain_text = {}

local LOOKBEHIND_BYTES = 2

--- Removes the reasoning blocks of a whole reply.
---@param reply string
---@return string? text
---@return boolean|moonsieve.Error has_removed_or_error
---@return boolean? is_inside_block the reply ends inside its reasoning
function plain_text.remove_reasoning(reply)
  local text, err, _, has_removed, is_inside_block =
    core.filter_reasoning(core.create_reasoning_filter(), reply, 0, true)
  return text, text == nil and err or has_removed, is_inside_block
end

--- Returns the answer in `reply`, and adds the removal of reasoning to `repairs`.
---@param reply string
---@param repairs table[]
---@return string? text
---@return moonsieve.Error?
function plain_text.read_answer(reply, repairs)
  local text, has_removed, is_inside_block = plain_text.remove_reasoning(reply)
  if not text then
    return nil, has_removed --[[@as moonsieve.Error]]
  elseif is_inside_block then
    local feedback = "The reply ended inside its reasoning. Close the reasoning, then give the answer."
    return nil, errors.new("truncated", "the reply ends inside its reasoning", { feedback = feedback })
  elseif not text:find("%S") then
    return nil, errors.new("no_answer", has_removed and "the reply holds only reasoning" or "the reply is empty")
  end
  repairs[#repairs + 1] = has_removed and { kind = "reasoning", path = "" } or nil
  return text
end

---@class moonsieve.TextStream
---@field private filter userdata
---@field private buffer string the bytes that the filter has not consumed, after `offset` bytes that it has
---@field private offset integer
---@field private parts string[] the output since the last restart
---@field private is_started boolean `on_text` has had some of `parts`
---@field private on_text fun(delta: string)
---@field private on_restart fun()
local TextStream = {}
TextStream.__index = TextStream

---@private
function TextStream:restart()
  if self.is_started then
    self.on_restart()
  end
  self.parts, self.is_started = {}, false
end

--- Leading whitespace is held back, because a reasoning block may follow it.
---@private
---@param text string
function TextStream:emit(text)
  if text == "" then
    return
  end
  table.insert(self.parts, text)
  if self.is_started then
    self.on_text(text)
  elseif text:find("%S") then
    self.is_started = true
    self.on_text(table.concat(self.parts))
  end
end

--- Appends `delta`, and emits the text that is known not to be reasoning.
---@param delta string
function TextStream:feed(delta)
  local buffer = self.buffer .. delta
  local text, offset, voids_output = assert(core.filter_reasoning(self.filter, buffer, self.offset, false))
  self.offset = math.min(offset, LOOKBEHIND_BYTES)
  self.buffer = buffer:sub(offset - self.offset + 1)
  if voids_output then
    self:restart()
  end
  self:emit(text)
end

--- Emits what was held back, so that the text since the last restart equals the answer in `reply`.
---@param reply string the whole reply
function TextStream:finish(reply)
  local text, emitted = assert(plain_text.remove_reasoning(reply)), table.concat(self.parts)
  if text:sub(1, #emitted) ~= emitted then
    self:restart()
    emitted = ""
  end
  self:emit(text:sub(#emitted + 1))
end

--- Creates a filter that removes reasoning blocks from a streamed reply.
---@param on_text fun(delta: string) gets the answer's text
---@param on_restart fun() called when the text so far turns out to be reasoning
---@return moonsieve.TextStream
function plain_text.create_stream(on_text, on_restart)
  return setmetatable({
    filter = core.create_reasoning_filter(),
    buffer = "",
    offset = 0,
    parts = {},
    is_started = false,
    on_text = on_text,
    on_restart = on_restart,
  }, TextStream)
end

return plain_text

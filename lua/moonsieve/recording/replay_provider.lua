--- Implements the `replay/FILE` provider, which answers a run with the replies recorded for the same policy and prompt.
local chat_messages = require("moonsieve.protocols.messages")
local errors = require("moonsieve.util.errors")
local recording = require("moonsieve.recording")
local system = require("moonsieve.system")

local replay_provider = {}

local CHUNK_CHARACTERS = ("[^\128-\191]?[\128-\191]*"):rep(4)
local MISSING_RESULT = '{"error":"The recording has no result for this call."}'

---@type table<string, { stamp: string, runs: table<string, table[]>, damage?: moonsieve.Error }>
local indexes = {}

---@param reason string
---@param message string
---@return nil, moonsieve.Error
local function fail(reason, message, ...)
  return nil, errors.new("transport", message:format(...), { reason = reason, retryable = false })
end

--- The tool messages at the end of a recorded request: the results of the calls in the reply before it.
---@param messages any absent if `redact` removed them
---@return table[]
local function get_trailing_results(messages)
  local results = {}
  for _, message in ipairs(type(messages) == "table" and messages or {}) do
    if type(message) == "table" and message.role == "tool" then
      table.insert(results, message)
    elseif results[1] then
      results = {}
    end
  end
  return results
end

--- Maps each call to the JSON text of its recorded result. Duplicate calls have no message of their own.
---@param calls moonsieve.ToolCall[]
---@param messages table[]
---@return table<moonsieve.ToolCall, string>
local function match_results(calls, messages)
  local by_id, results = {}, {}
  for _, message in ipairs(messages) do
    by_id[message.id or ""] = by_id[message.id or ""] or message
  end
  for index, tool_call in ipairs(calls) do
    local message = #messages == #calls and messages[index] or by_id[tool_call.id]
    results[tool_call] = message and type(message.content) == "string" and message.content or MISSING_RESULT
  end
  return results
end

--- The latest recording of a task wins, unless the model never answered in it.
---@param path string
---@return table? index
---@return moonsieve.Error?
local function index_of(path)
  local status = system.stat(path)
  local stamp = status and status.size .. ":" .. status.modified
  if indexes[path] and indexes[path].stamp == stamp then
    return indexes[path]
  end
  local records, err = recording.read(path)
  if not records then
    return nil, err
  end
  local index = { stamp = stamp, runs = {} }
  for _, record, damage in records do
    index.damage = index.damage or damage
    if record and record.task then
      local key, answered = record.policy .. "\n" .. tostring(record.task), false
      for number, attempt in ipairs(record.attempts) do
        if attempt.tool_calls then
          local next_request = (record.attempts[number + 1] or {}).messages
          attempt.results = match_results(attempt.tool_calls, get_trailing_results(next_request))
        end
        attempt.messages, answered = nil, answered or attempt.reply ~= nil
      end
      index.runs[key] = not answered and index.runs[key] or record.attempts
    end
  end
  indexes[path] = index
  return index
end

--- The recorded reply for this attempt, if it answers the same kind of request.
---@param path string
---@param request table
---@return table? recorded
---@return moonsieve.Error?
local function find(path, request)
  local run, attempt = request.run, request.attempt
  local index, unreadable = index_of(path)
  if not index then
    return fail("config", "%s", unreadable and unreadable.message)
  end
  local attempts = index.runs[run.policy.name .. "\n" .. chat_messages.compute_digest(run.prompt)]
  if not attempts and index.damage then
    return fail("config", "%s", index.damage.message)
  elseif not attempts then
    return fail("not_found", "%s has no run of '%s' with this input and prompt; record one", path, run.policy.name)
  end
  run.recorded_steps = {}
  for _, recorded in ipairs(attempts) do
    run.recorded_steps[recorded.step or 0] = true
  end
  -- Steps are matched by number: with another model, a run may skip steps that the recorded one took.
  local place = 0
  for _, made in ipairs(run.trace.attempts) do
    place = place + (made.step == attempt.step and 1 or 0)
  end
  for _, recorded in ipairs(attempts) do
    place = place - (recorded.step == attempt.step and 1 or 0)
    if place == 0 then
      local same = recorded.format == attempt.format and recorded.partial == attempt.partial
      if not same or recorded.layout ~= recording.compute_layout_digest(request.step) then
        return fail("not_found", "%s was recorded with another format, correction or layout; record it again", path)
      end
      return recorded
    end
  end
  return fail("not_found", "%s has no further reply for step %d of this run; record it again", path, attempt.step)
end

---@param text string
---@param on_text fun(delta: string): boolean?
---@return integer bytes sent before the receiver cancelled
local function stream(text, on_text)
  for chunk, after in text:gmatch("(" .. CHUNK_CHARACTERS .. ")()") do
    if chunk ~= "" and on_text(chunk) == false then
      return after - 1
    end
  end
  return #text
end

--- Returns the reply that the recording `model.name` has for `request.attempt` of `request.run`.
---@param model table
---@param request table
---@return table? reply
---@return moonsieve.Error?
function replay_provider.get_reply(model, request)
  local recorded, err = find(model.name, request)
  if not recorded then
    return nil, err
  elseif not recorded.reply then
    return fail("recorded", "%s (as recorded)", recorded.error and recorded.error.message or "the call failed")
  end
  local text, finish = recorded.reply, recorded.finish or "other"
  local sent = request.on_text and stream(text, request.on_text) or #text
  return {
    text = text:sub(1, sent),
    finish = sent < #text and "cancelled" or finish,
    tool_calls = recorded.tool_calls,
    recorded_results = recorded.results,
    usage = recorded.usage,
  }
end

return replay_provider

--- The client side of Google's generateContent API.
local json = require("moonsieve.json")
local tables = require("moonsieve.util.tables")
local urls = require("moonsieve.util.url")
local wire_values = require("moonsieve.protocols.wire_values")

local gemini = {
  capabilities = { schema = true, forced_tool = true, json = true },
  framing = "sse",
}

-- What Gemini takes in place of a signature on a call that it did not make itself.
local NO_SIGNATURE = "skip_thought_signature_validator"
local FINISHES = { STOP = "stop", MAX_TOKENS = "length", CONTINUATION = "length" }
local FILTERS = tables.create_set([[SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII ESCALATION MODEL_ARMOR
  IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION PUP_LIMITED_DISABLED]])

--- Returns the request's path under the base URL.
---@param model moonsieve.Model
---@param streamed boolean
---@return string
function gemini.get_path(model, streamed)
  local method = streamed and "streamGenerateContent?alt=sse" or "generateContent"
  return ("/models/%s:%s"):format(urls.percent_encode((model.name:gsub("^models/", ""))), method)
end

--- Returns the value of the request's `tools` field.
---@param tools table[]
---@return table[]
function gemini.encode_tools(tools)
  local declarations = {}
  for index, tool in ipairs(tools) do
    declarations[index] = { name = tool.name, description = tool.description, parametersJsonSchema = tool.parameters }
  end
  return { { functionDeclarations = declarations } }
end

local function text_part(text)
  return { text = text }
end

local function image_part(image)
  if image.url then
    return { fileData = { mimeType = image.media_type, fileUri = image.url } }
  end
  return { inlineData = { mimeType = image.media_type, data = image.base64 } }
end

---@param message table
---@param own_ids table<string, true> the ids of calls that Gemini itself gave; it is sent no others
---@return table[]
local function parts_of(message, own_ids)
  if message.role == "tool" then
    local response = { [message.is_error and "error" or "output"] = message.content }
    return {
      { functionResponse = { id = own_ids[message.id] and message.id, name = message.name, response = response } },
    }
  elseif message.native then
    for _, part in ipairs(message.native) do
      own_ids[wire_values.as_table(part.functionCall).id or ""] = true
    end
    return message.native
  end
  local parts = wire_values.convert_parts(message.content, text_part, image_part)
  for _, call in ipairs(message.tool_calls) do
    local called = { name = call.name, args = wire_values.decode_arguments(call.arguments) }
    parts[#parts + 1] = { functionCall = called, thoughtSignature = NO_SIGNATURE }
  end
  return parts
end

--- Returns the request body for the normalized `request`.
---@param request table
---@return table
function gemini.encode_request(request)
  local contents, own_ids = json.array({}), {}
  for _, message in ipairs(request.messages) do
    wire_values.append_parts(
      contents,
      message.role == "assistant" and "model" or "user",
      "parts",
      parts_of(message, own_ids)
    )
  end
  local generation = {
    maxOutputTokens = request.max_tokens,
    temperature = request.temperature,
    responseMimeType = (request.schema or request.json) and "application/json" or nil,
    responseJsonSchema = request.schema and request.schema.schema,
  }
  local calling = request.forced_tool and { mode = "ANY", allowedFunctionNames = { request.forced_tool } }
  return {
    contents = contents,
    systemInstruction = request.system and { parts = { text_part(request.system) } },
    generationConfig = next(generation) and generation,
    tools = request.tools and gemini.encode_tools(request.tools),
    toolConfig = calling and { functionCallingConfig = calling },
  }
end

---@param body table
---@return table candidate
---@return table[] parts
local function first_candidate(body)
  local candidate = wire_values.as_table(wire_values.as_table(body.candidates)[1])
  return candidate, wire_values.filter_tables(wire_values.as_table(candidate.content).parts)
end

---@param parts table[]
---@return string text without the thoughts
---@return table[] calls
local function read_parts(parts)
  local texts, calls = {}, {}
  for _, part in ipairs(parts) do
    local called = part.functionCall
    texts[#texts + 1] = part.thought ~= true and wire_values.as_text(part.text) or nil
    if type(called) == "table" then
      local arguments = wire_values.encode_arguments(called.args)
      calls[#calls + 1] =
        { id = wire_values.as_text(called.id), name = wire_values.as_text(called.name), arguments = arguments }
    end
  end
  return table.concat(texts), calls
end

---@param body table
---@return string?
local function block_reason(body)
  return wire_values.as_text(wire_values.as_table(body.promptFeedback).blockReason)
end

--- Returns the reply in the response `body`, or nil if it is not one.
---@param body table
---@return table?
function gemini.decode_response(body)
  local candidate, parts = first_candidate(body)
  local blocked, usage = block_reason(body), wire_values.as_table(body.usageMetadata)
  if not blocked and not next(candidate) then
    return nil
  end
  local text, calls = read_parts(parts)
  local filtered = FILTERS[candidate.finishReason]
    and (wire_values.as_text(candidate.finishMessage) or candidate.finishReason)
  return {
    text = text,
    refusal = blocked and "the prompt was blocked: " .. blocked or filtered,
    tool_calls = calls,
    native = calls[1] and parts,
    finish = FINISHES[candidate.finishReason],
    raw_finish = blocked or wire_values.as_text(candidate.finishReason),
    usage = next(usage)
      and {
        input_tokens = wire_values.as_count(usage.promptTokenCount)
          + wire_values.as_count(usage.toolUsePromptTokenCount),
        output_tokens = wire_values.as_count(usage.candidatesTokenCount)
          + wire_values.as_count(usage.thoughtsTokenCount),
        cached_tokens = usage.cachedContentTokenCount,
        reasoning_tokens = usage.thoughtsTokenCount,
      },
  }
end

--- Creates the assembler of a stream. There is no end marker: a complete stream has a finish reason, and then the
--- connection closes.
---@return moonsieve.StreamAssembler
function gemini.create_assembler()
  local assembler, gathered = {}, { content = { parts = {} } }
  local whole = { candidates = { gathered } }

  function assembler.add_event(event)
    local candidate, parts = first_candidate(event)
    for _, key in ipairs({ "usageMetadata", "promptFeedback" }) do
      whole[key] = event[key] ~= json.null and event[key] or whole[key]
    end
    if wire_values.as_count(candidate.index) > 0 then
      return
    end
    gathered.finishReason = wire_values.as_text(candidate.finishReason) or gathered.finishReason
    gathered.finishMessage = wire_values.as_text(candidate.finishMessage) or gathered.finishMessage
    assembler.is_complete_at_close = (gathered.finishReason or block_reason(whole)) ~= nil
    for _, part in ipairs(parts) do
      table.insert(gathered.content.parts, part)
    end
    local text, calls = read_parts(parts)
    return text, calls[1] and calls[1].arguments
  end

  function assembler.get_body()
    return whole
  end

  return assembler
end

return gemini

--- The client side of OpenAI's Responses API. Nothing is stored on the server, so reasoning items are sent back with
--- the tool results.
local chat_messages = require("moonsieve.protocols.messages")
local wire_values = require("moonsieve.protocols.wire_values")

local openai_responses = {
  capabilities = { schema = true, schema_with_tools = true, forced_tool = true, strict_tools = true, json = true },
  framing = "sse",
}

local LOWEST_LIMIT = 16
local INCOMPLETE = { max_output_tokens = "length", content_filter = "refused" }
local LAST_EVENTS = { ["response.completed"] = true, ["response.incomplete"] = true, ["response.failed"] = true }

--- Returns the request's path under the base URL.
function openai_responses.get_path()
  return "/responses"
end

--- Returns the value of the request's `tools` field.
---@param tools table[]
---@return table[]
function openai_responses.encode_tools(tools)
  local list = {}
  for index, tool in ipairs(tools) do
    list[index] = {
      type = "function",
      name = tool.name,
      description = tool.description,
      parameters = tool.parameters,
      strict = tool.strict or false,
    }
  end
  return list
end

local function text_part(text)
  return { type = "input_text", text = text }
end

local function image_part(image)
  return { type = "input_image", image_url = wire_values.get_image_url(image), detail = image.detail or "auto" }
end

---@param input table[]
---@param message table
local function add_items(input, message)
  if message.native then
    for _, item in ipairs(message.native) do
      input[#input + 1] = item
    end
    return
  end
  local content = message.content
  if message.role == "tool" then
    input[#input + 1] = { type = "function_call_output", call_id = message.id, output = content }
  elseif content ~= "" or not message.tool_calls[1] then
    content = type(content) == "table" and wire_values.convert_parts(content, text_part, image_part) or content
    input[#input + 1] = { type = "message", role = message.role, content = content }
  end
  for _, call in ipairs(message.tool_calls) do
    input[#input + 1] = { type = "function_call", call_id = call.id, name = call.name, arguments = call.arguments }
  end
end

--- Returns the request body for the normalized `request`.
---@param request table
---@param model moonsieve.Model
---@return table
function openai_responses.encode_request(request, model)
  -- JSON mode looks for its word in the input, not in the instructions.
  local input = { request.json and { role = "system", content = chat_messages.get_system_text(request) } or nil }
  for _, message in ipairs(request.messages) do
    add_items(input, message)
  end
  local schema = request.schema
  local format = schema and { type = "json_schema", name = schema.name, schema = schema.schema, strict = schema.strict }
    or request.json and { type = "json_object" }
  return {
    model = model.name,
    instructions = not request.json and request.system or nil,
    input = input,
    store = false,
    max_output_tokens = request.max_tokens and math.max(request.max_tokens, LOWEST_LIMIT),
    temperature = request.temperature,
    text = format and { format = format } or nil,
    tools = request.tools and openai_responses.encode_tools(request.tools),
    tool_choice = request.forced_tool and { type = "function", name = request.forced_tool },
    stream = request.streamed or nil,
  }
end

--- Returns the reply in the response `body`, or nil if it is not one.
---@param body table
---@return table?
function openai_responses.decode_response(body)
  if type(body.output) ~= "table" then
    return nil
  end
  local items, texts, refusals, calls = wire_values.filter_tables(body.output), {}, {}, {}
  for _, item in ipairs(items) do
    if item.type == "function_call" then
      calls[#calls + 1] =
        { id = wire_values.as_text(item.call_id), name = wire_values.as_text(item.name), arguments = item.arguments }
    elseif item.type == "message" and item.phase ~= "commentary" then
      for _, part in ipairs(wire_values.filter_tables(item.content)) do
        texts[#texts + 1] = part.type == "output_text" and wire_values.as_text(part.text) or nil
        refusals[#refusals + 1] = wire_values.as_text(part.refusal)
      end
    end
  end
  local usage, reason =
    wire_values.as_table(body.usage), wire_values.as_text(wire_values.as_table(body.incomplete_details).reason)
  return {
    text = table.concat(texts),
    refusal = wire_values.as_text(table.concat(refusals)),
    tool_calls = calls,
    native = calls[1] and items,
    finish = body.status == "completed" and "stop" or INCOMPLETE[reason],
    raw_finish = reason or wire_values.as_text(body.status),
    usage = {
      input_tokens = usage.input_tokens,
      output_tokens = usage.output_tokens,
      cached_tokens = wire_values.as_table(usage.input_tokens_details).cached_tokens,
      reasoning_tokens = wire_values.as_table(usage.output_tokens_details).reasoning_tokens,
    },
  }
end

--- Returns whether `reply` reached the token limit of `request`. llama-server reports such a reply as completed.
---@param reply table
---@param request table
---@return boolean
function openai_responses.is_truncated(reply, request)
  return reply.usage.output_tokens >= math.max(request.max_tokens or math.huge, LOWEST_LIMIT)
end

--- Creates the assembler of a stream. The last event holds the whole response; the deltas matter only to the listener
--- and to a cancelled call.
---@return moonsieve.StreamAssembler
function openai_responses.create_assembler()
  local assembler, text, commentary, whole = {}, {}, {}, nil

  function assembler.add_event(event)
    local index, delta = wire_values.as_count(event.output_index), wire_values.as_text(event.delta)
    if LAST_EVENTS[event.type] then
      assembler.is_complete, whole = true, wire_values.as_table(event.response)
    elseif event.type == "response.output_item.added" then
      commentary[index] = wire_values.as_table(event.item).phase == "commentary"
    elseif event.type == "response.output_text.delta" and not commentary[index] then
      text[#text + 1] = delta
      return delta
    elseif event.type == "response.function_call_arguments.delta" then
      return nil, delta
    end
  end

  function assembler.get_body()
    local content = { { type = "output_text", text = table.concat(text) } }
    return whole or { output = { { type = "message", content = content } } }
  end

  return assembler
end

return openai_responses

--- The client side of OpenAI's Chat Completions API, which many other servers implement too.
local chat_messages = require("moonsieve.protocols.messages")
local wire_values = require("moonsieve.protocols.wire_values")

local openai_chat = {
  capabilities = { schema = true, schema_with_tools = true, forced_tool = true, strict_tools = true, json = true },
  framing = "sse",
  end_marker = "[DONE]",
}

local FINISHES = { stop = "stop", tool_calls = "tool_calls", length = "length", content_filter = "refused" }

--- Returns the request's path under the base URL.
function openai_chat.get_path()
  return "/chat/completions"
end

--- Returns the value of the request's `tools` field.
---@param tools table[]
---@return table[]
function openai_chat.encode_tools(tools)
  local list = {}
  for index, tool in ipairs(tools) do
    local declaration =
      { name = tool.name, description = tool.description, parameters = tool.parameters, strict = tool.strict or nil }
    list[index] = { type = "function", ["function"] = declaration }
  end
  return list
end

local function text_part(text)
  return { type = "text", text = text }
end

local function image_part(image)
  return { type = "image_url", image_url = { url = wire_values.get_image_url(image), detail = image.detail } }
end

---@param message table
---@return table
local function write_message(message)
  local content = message.content
  if message.role == "tool" then
    return { role = "tool", tool_call_id = message.id, content = content }
  end
  local calls
  for index, call in ipairs(message.tool_calls) do
    local native = message.native and message.native[index] or {}
    calls = calls or {}
    calls[index] = {
      id = call.id,
      type = "function",
      ["function"] = { name = call.name, arguments = native.arguments or call.arguments },
      extra_content = native.extra_content,
    }
  end
  content = type(content) == "table" and wire_values.convert_parts(content, text_part, image_part) or content
  return { role = message.role, content = content, tool_calls = calls }
end

--- Returns the request body for the normalized `request`.
---@param request table
---@param model moonsieve.Model
---@return table
function openai_chat.encode_request(request, model)
  local system = chat_messages.get_system_text(request)
  local list = { system and { role = "system", content = system } }
  for _, message in ipairs(request.messages) do
    list[#list + 1] = write_message(message)
  end
  local format = request.schema and { type = "json_schema", json_schema = request.schema }
  return {
    model = model.name,
    messages = list,
    max_tokens = request.max_tokens,
    temperature = request.temperature,
    grammar = request.grammar,
    response_format = format or request.json and { type = "json_object" } or nil,
    tools = request.tools and openai_chat.encode_tools(request.tools),
    tool_choice = request.forced_tool and { type = "function", ["function"] = { name = request.forced_tool } },
    stream = request.streamed or nil,
    stream_options = request.streamed and { include_usage = true } or nil,
  }
end

--- Some servers give the content as a list of parts, with reasoning among them.
---@param content any
---@return string?
local function text_of(content)
  if type(content) ~= "table" then
    return wire_values.as_text(content)
  end
  local texts = {}
  for _, part in ipairs(wire_values.filter_tables(content)) do
    texts[#texts + 1] = part.type == "text" and wire_values.as_text(part.text) or nil
  end
  return table.concat(texts)
end

--- Returns the reply in the response `body`, or nil if it is not one.
---@param body table
---@return table?
function openai_chat.decode_response(body)
  local choice = wire_values.as_table(body.choices)[1]
  if type(choice) ~= "table" then
    return nil
  end
  local message, usage, calls, native = wire_values.as_table(choice.message), wire_values.as_table(body.usage), {}, {}
  for index, call in ipairs(wire_values.filter_tables(message.tool_calls)) do
    local called = wire_values.as_table(call["function"])
    local arguments = wire_values.encode_arguments(called.arguments)
    calls[index] = { id = wire_values.as_text(call.id), name = wire_values.as_text(called.name), arguments = arguments }
    -- Gemini's compatible endpoint keeps its thought signature in extra_content.
    native[index] = { arguments = arguments, extra_content = call.extra_content }
  end
  return {
    text = text_of(message.content),
    refusal = wire_values.as_text(message.refusal),
    tool_calls = calls,
    native = native,
    finish = FINISHES[choice.finish_reason],
    raw_finish = wire_values.as_text(choice.finish_reason),
    usage = {
      input_tokens = usage.prompt_tokens,
      output_tokens = usage.completion_tokens,
      cached_tokens = wire_values.as_table(usage.prompt_tokens_details).cached_tokens,
      reasoning_tokens = wire_values.as_table(usage.completion_tokens_details).reasoning_tokens,
    },
  }
end

--- Creates the assembler of a stream.
---@return moonsieve.StreamAssembler
function openai_chat.create_assembler()
  local text, refusal, calls, by_index, whole, finish = {}, {}, {}, {}, {}, nil

  --- A server that numbers no calls, or gives all the same number, still gives each its own id.
  local function add_fragment(fragment)
    local index, id, called =
      wire_values.as_count(fragment.index), wire_values.as_text(fragment.id), wire_values.as_table(fragment["function"])
    local call = by_index[index]
    if not call or (id and call.id and id ~= call.id) then
      call = { pieces = {}, ["function"] = {} }
      calls[#calls + 1], by_index[index] = call, call
    end
    call.id, call.extra_content = call.id or id, call.extra_content or fragment.extra_content
    call["function"].name = call["function"].name or wire_values.as_text(called.name)
    local piece = type(called.arguments) == "table" and wire_values.encode_arguments(called.arguments)
      or wire_values.as_text(called.arguments)
    call.pieces[#call.pieces + 1] = piece
    return call == calls[1] and piece or ""
  end

  local function add(event)
    whole.usage = type(event.usage) == "table" and event.usage or whole.usage
    local choice = wire_values.as_table(wire_values.as_table(event.choices)[1])
    if wire_values.as_count(choice.index) > 0 then
      return
    end
    local delta, arguments = wire_values.as_table(choice.delta), ""
    local piece = text_of(delta.content)
    text[#text + 1], refusal[#refusal + 1] = piece, wire_values.as_text(delta.refusal)
    finish = wire_values.as_text(choice.finish_reason) or finish
    for _, fragment in ipairs(wire_values.filter_tables(delta.tool_calls)) do
      arguments = arguments .. add_fragment(fragment)
    end
    return piece, arguments
  end

  local function body()
    for _, call in ipairs(calls) do
      call["function"].arguments = table.concat(call.pieces)
    end
    local message = { content = table.concat(text), refusal = table.concat(refusal), tool_calls = calls }
    whole.choices = { { message = message, finish_reason = finish } }
    return whole
  end

  return { add_event = add, get_body = body }
end

return openai_chat

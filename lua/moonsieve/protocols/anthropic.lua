--- The client side of Anthropic's Messages API.
local json = require("moonsieve.json")
local wire_values = require("moonsieve.protocols.wire_values")

local anthropic = {
  capabilities = { schema = true, schema_with_tools = true, forced_tool = true, strict_tools = true },
  framing = "sse",
  max_tokens = 4096,
  -- The later version refuses a temperature on every model.
  headers = { ["anthropic-version"] = "2023-06-01" },
}

local DELTA_FIELDS = {
  input_json_delta = "partial_json",
  signature_delta = "signature",
  text_delta = "text",
  thinking_delta = "thinking",
}
local FINISHES = {
  end_turn = "stop",
  stop_sequence = "stop",
  tool_use = "tool_calls",
  max_tokens = "length",
  model_context_window_exceeded = "length",
  refusal = "refused",
}

--- Returns the request's path under the base URL.
function anthropic.get_path()
  return "/v1/messages"
end

--- Returns the value of the request's `tools` field.
---@param tools table[]
---@return table[]
function anthropic.encode_tools(tools)
  local list = {}
  for index, tool in ipairs(tools) do
    list[index] =
      { name = tool.name, description = tool.description, input_schema = tool.parameters, strict = tool.strict or nil }
  end
  return list
end

local function text_block(text)
  return { type = "text", text = text }
end

local function image_block(image)
  local source = image.url and { type = "url", url = image.url }
    or { type = "base64", media_type = image.media_type, data = image.base64 }
  return { type = "image", source = source }
end

--- An id may come from another provider's turn.
---@param id string
---@return string
local function safe_id(id)
  return (id:gsub("[^%w_-]", "_"))
end

---@param message table
---@return table[]
local function blocks_of(message)
  if message.role == "tool" then
    local id = safe_id(message.id)
    return { { type = "tool_result", tool_use_id = id, content = message.content, is_error = message.is_error or nil } }
  end
  local is_blank = type(message.content) == "string" and not message.content:find("%S")
  local blocks = is_blank and {} or wire_values.convert_parts(message.content, text_block, image_block)
  for _, call in ipairs(message.tool_calls) do
    local input = wire_values.decode_arguments(call.arguments)
    blocks[#blocks + 1] = { type = "tool_use", id = safe_id(call.id), name = call.name, input = input }
  end
  return blocks
end

--- Returns the request body for the normalized `request`.
---@param request table
---@param model moonsieve.Model
---@return table
function anthropic.encode_request(request, model)
  local turns = json.array({})
  for _, message in ipairs(request.messages) do
    local role = message.role == "assistant" and "assistant" or "user"
    wire_values.append_parts(turns, role, "content", message.native or blocks_of(message))
  end
  return {
    model = model.name,
    system = request.system,
    messages = turns,
    max_tokens = request.max_tokens,
    temperature = request.temperature,
    output_config = request.schema and { format = { type = "json_schema", schema = request.schema.schema } },
    tools = request.tools and anthropic.encode_tools(request.tools),
    tool_choice = request.forced_tool and { type = "tool", name = request.forced_tool },
    stream = request.streamed or nil,
  }
end

---@param usage table
---@return table
local function read_usage(usage)
  local cached = wire_values.as_count(usage.cache_read_input_tokens)
  return {
    input_tokens = usage.input_tokens
      and wire_values.as_count(usage.input_tokens) + cached + wire_values.as_count(usage.cache_creation_input_tokens),
    output_tokens = usage.output_tokens,
    cached_tokens = cached,
    reasoning_tokens = wire_values.as_table(usage.output_tokens_details).thinking_tokens,
  }
end

--- Returns the reply in the response `body`, or nil if it is not one.
---@param body table
---@return table?
function anthropic.decode_response(body)
  if type(body.content) ~= "table" then
    return nil
  end
  local native, texts, calls = {}, {}, {}
  for _, block in ipairs(wire_values.filter_tables(body.content)) do
    if block.type == "text" then
      texts[#texts + 1] = wire_values.as_text(block.text)
    elseif block.type == "tool_use" then
      local arguments = wire_values.encode_arguments(block.partial_json or block.input)
      calls[#calls + 1] =
        { id = wire_values.as_text(block.id), name = wire_values.as_text(block.name), arguments = arguments }
      block = block.partial_json
          and { type = "tool_use", id = block.id, name = block.name, input = wire_values.decode_arguments(arguments) }
        or block
    end
    native[#native + 1] = (block.type ~= "text" or wire_values.as_text(block.text)) and block or nil
  end
  return {
    text = table.concat(texts),
    refusal = body.stop_reason == "refusal" and wire_values.as_text(
      wire_values.as_table(body.stop_details).explanation
    ) or nil,
    tool_calls = calls,
    native = calls[1] and native,
    finish = FINISHES[body.stop_reason],
    raw_finish = wire_values.as_text(body.stop_reason),
    usage = read_usage(wire_values.as_table(body.usage)),
  }
end

--- Usage is cumulative, so a later figure replaces an earlier one.
---@param target table
---@param source any
local function overwrite(target, source)
  for key, value in pairs(wire_values.as_table(source)) do
    target[key] = value ~= json.null and value or target[key]
  end
end

--- Creates the assembler of a stream.
---@return moonsieve.StreamAssembler
function anthropic.create_assembler()
  local assembler, whole, by_index, pieces = {}, { content = {}, usage = {} }, {}, {}

  local function add_delta(block, delta)
    local field = DELTA_FIELDS[delta.type]
    local piece = block and field and wire_values.as_text(delta[field])
    if piece then
      pieces[block][field] = pieces[block][field] or { wire_values.as_text(block[field]) }
      table.insert(pieces[block][field], piece)
    end
    return field == "text" and piece or nil, field == "partial_json" and piece or nil
  end

  function assembler.add_event(event)
    local index = wire_values.as_count(event.index)
    if event.type == "content_block_delta" then
      return add_delta(by_index[index], wire_values.as_table(event.delta))
    elseif event.type == "content_block_start" then
      local block = {}
      overwrite(block, event.content_block)
      whole.content[#whole.content + 1], by_index[index], pieces[block] = block, block, {}
      return block.type == "text" and wire_values.as_text(block.text) or nil
    elseif event.type == "message_start" then
      overwrite(whole.usage, wire_values.as_table(event.message).usage)
    elseif event.type == "message_delta" then
      local delta = wire_values.as_table(event.delta)
      overwrite(whole, { stop_reason = delta.stop_reason, stop_details = delta.stop_details })
      overwrite(whole.usage, event.usage)
    end
    assembler.is_complete = event.type == "message_stop"
  end

  function assembler.get_body()
    for block, by_field in pairs(pieces) do
      for field, list in pairs(by_field) do
        block[field] = table.concat(list)
      end
    end
    return whole
  end

  return assembler
end

return anthropic

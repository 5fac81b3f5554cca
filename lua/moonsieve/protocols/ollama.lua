--- The client side of Ollama's native chat API.
local openai_chat = require("moonsieve.protocols.openai_chat")
local wire_values = require("moonsieve.protocols.wire_values")

local ollama = {
  capabilities = { schema = true, json = true },
  framing = "lines",
  encode_tools = openai_chat.encode_tools,
}

local FINISHES = { stop = "stop", length = "length" }

--- Returns the request's path under the base URL.
function ollama.get_path()
  return "/api/chat"
end

---@param message table
---@return table? message nil if it has an image given by its URL
local function write_message(message)
  local written = { role = message.role, content = message.content }
  if message.role == "tool" then
    written.tool_name, written.tool_call_id = message.name, message.id
  elseif type(message.content) == "table" then
    local texts, images = {}, {}
    for _, part in ipairs(message.content) do
      if part.type == "image" and part.url then
        return nil
      end
      texts[#texts + 1], images[#images + 1] = part.text, part.base64
    end
    written.content, written.images = table.concat(texts, "\n"), images[1] and images
  end
  for index, call in ipairs(message.tool_calls) do
    local called = { name = call.name, arguments = wire_values.decode_arguments(call.arguments) }
    written.tool_calls = written.tool_calls or {}
    written.tool_calls[index] = { id = call.id, ["function"] = called }
  end
  return written
end

--- Returns the request body for the normalized `request`.
---@param request table
---@param model moonsieve.Model
---@return table?
---@return string? problem
function ollama.encode_request(request, model)
  local list = { request.system and { role = "system", content = request.system } }
  for _, message in ipairs(request.messages) do
    local written = write_message(message)
    if not written then
      return nil, "it takes an image as data, not by its URL"
    end
    list[#list + 1] = written
  end
  local options = { num_predict = request.max_tokens, temperature = request.temperature }
  return {
    model = model.name,
    messages = list,
    options = next(options) and options,
    format = request.schema and request.schema.schema or request.json and "json" or nil,
    tools = request.tools and ollama.encode_tools(request.tools),
    stream = request.streamed,
    -- Otherwise a prompt that is too long loses its start without a word.
    truncate = false,
  }
end

--- Returns the reply in the response `body`, or nil if it is not one.
---@param body table
---@return table?
function ollama.decode_response(body)
  if type(body.message) ~= "table" then
    return nil
  end
  local calls = {}
  for index, call in ipairs(wire_values.filter_tables(body.message.tool_calls)) do
    local called = wire_values.as_table(call["function"])
    calls[index] =
      { id = wire_values.as_text(call.id), name = wire_values.as_text(called.name), arguments = called.arguments }
  end
  return {
    text = wire_values.as_text(body.message.content),
    tool_calls = calls,
    finish = FINISHES[body.done_reason],
    raw_finish = wire_values.as_text(body.done_reason),
    usage = { input_tokens = body.prompt_eval_count, output_tokens = body.eval_count },
  }
end

--- Creates the assembler of a stream.
---@return moonsieve.StreamAssembler
function ollama.create_assembler()
  local assembler, text, calls, last = {}, {}, {}, {}

  function assembler.add_event(event)
    local message = wire_values.as_table(event.message)
    local piece = wire_values.as_text(message.content)
    text[#text + 1] = piece
    for _, call in ipairs(wire_values.filter_tables(message.tool_calls)) do
      calls[#calls + 1] = call
    end
    if event.done == true then
      assembler.is_complete, last = true, event
    end
    return piece
  end

  function assembler.get_body()
    last.message = { content = table.concat(text), tool_calls = calls }
    return last
  end

  return assembler
end

return ollama

--- In-process models that answer from a script.
local errors = require("moonsieve.util.errors")
local providers = require("moonsieve.providers")

local scripted_models = {}

local scripted, count = {}, 0

local function call(client, request)
  local model = scripted[client.name]
  table.insert(model.requests, request)
  local given = model.script
  if type(given) == "function" then
    given = given(request, #model.requests)
  else
    given = given[math.min(#model.requests, #given)]
  end
  given = type(given) == "string" and { text = given } or given
  if given.reason then
    local fields = { reason = given.reason, retryable = given.retryable ~= false, retry_after = given.retry_after or 0 }
    return nil, errors.new("transport", "scripted " .. given.reason, fields)
  end
  local text, finish = given.text or "", given.finish or (given.tool_calls and "tool_calls" or "stop")
  for position = 1, request.on_text and #text or 0, 3 do
    if request.on_text(text:sub(position, position + 2)) == false then
      text, finish = text:sub(1, position + 2), "cancelled"
      break
    end
  end
  local usage = given.usage or { input_tokens = 100, output_tokens = 10 }
  return { text = text, finish = finish, tool_calls = given.tool_calls, usage = usage }
end

providers.register("scripted", { capabilities = { tools = true }, call = call })

--- Creates a model.
--- `script` is a list of responses, of which the last repeats, or a function of the request and its number.
--- A response is the reply's text, `{ text, finish, usage, tool_calls }`, or a failure: `{ reason, retryable }`.
function scripted_models.new(script)
  count = count + 1
  local name = "model" .. count
  local model = { id = "scripted/" .. name, script = script, requests = {} }
  scripted[name] = model
  return model
end

--- Returns the text of all messages of `request`.
function scripted_models.get_request_text(request)
  local parts = {}
  for index, message in ipairs(request.messages) do
    parts[index] = message.content
  end
  return table.concat(parts, "\n")
end

--- Returns the text of the last message of `request`.
function scripted_models.get_last_message(request)
  return request.messages[#request.messages].content
end

return scripted_models

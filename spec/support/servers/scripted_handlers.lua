--- The nginx request handlers of the scripted server.
-- luacheck: std +ngx_lua
local cjson = require("cjson")

local scripted_handlers = {}

local KEPT_REQUESTS, CHARACTERS_A_DELTA = 100, 4
local DELTA = ("[\128-\191]*" .. ("[^\128-\191]?[\128-\191]*"):rep(CHARACTERS_A_DELTA))

local responses, options, stats, connections

local function reset(new_responses, new_options)
  responses, options, connections = new_responses, new_options, {}
  stats = { received = 0, active = 0, peak = 0, aborted = 0, connections = 0, requests = {} }
end

reset({ "{}" }, {})

local function read_body()
  ngx.req.read_body()
  return ngx.req.get_body_data() or ""
end

--- Replaces the script with the request's body, and resets the counts.
function scripted_handlers.handle_script()
  local given = cjson.decode(read_body())
  reset(given.responses, given.options)
end

--- Responds with the counts and the recorded requests.
function scripted_handlers.handle_report()
  ngx.print(cjson.encode(stats))
end

local function chat_parts(response)
  local calls
  for index, call in ipairs(response.tool_calls or {}) do
    calls = calls or {}
    calls[index] = {
      index = index - 1,
      id = call.id or "call_" .. index,
      type = "function",
      ["function"] = { name = call.name, arguments = call.arguments },
    }
  end
  local usage = response.usage or { input_tokens = 10, output_tokens = 5 }
  return { role = "assistant", content = response.text, refusal = response.refusal, tool_calls = calls },
    response.finish or (calls and "tool_calls" or "stop"),
    { prompt_tokens = usage.input_tokens, completion_tokens = usage.output_tokens }
end

local function chat_body(response)
  local message, finish, usage = chat_parts(response)
  return { model = "scripted", choices = { { index = 0, message = message, finish_reason = finish } }, usage = usage }
end

local function chat_chunks(response)
  local message, finish, usage = chat_parts(response)
  local chunks = {}
  local function add(choice)
    chunks[#chunks + 1] = "data: " .. cjson.encode({ choices = { choice } }) .. "\n\n"
  end
  for delta in (message.content or ""):gmatch(DELTA) do
    add({ index = 0, delta = { content = delta } })
  end
  if not response.ending then
    message.content = nil
    add({ index = 0, delta = message, finish_reason = finish })
    chunks[#chunks + 1] = ('data: {"choices":[],"usage":%s}\n\ndata: [DONE]\n\n'):format(cjson.encode(usage))
  end
  return chunks
end

local function send(response, streamed)
  local body, chunks = response.body, response.chunks
  if response.text or response.refusal or response.tool_calls then
    chunks = streamed and chat_chunks(response)
    body = not streamed and chat_body(response)
  elseif response.ending and not body and not chunks then
    return
  end
  ngx.status = response.status or 200
  ngx.header["Content-Type"] = chunks and "text/event-stream" or "application/json"
  for name, value in pairs(response.headers or {}) do
    ngx.header[name] = value
  end
  if not chunks then
    body = type(body) == "table" and cjson.encode(body) or body or ""
    ngx.header["Content-Length"] = #body + (response.ending and 1 or 0)
    ngx.print(body)
  end
  for _, chunk in ipairs(chunks or {}) do
    ngx.print(chunk)
    ngx.flush(true)
    if response.pause then
      ngx.sleep(response.pause)
    end
  end
  if response.ending then
    ngx.flush(true)
  end
end

local function count_request(body)
  stats.received, stats.active = stats.received + 1, stats.active + 1
  stats.peak = math.max(stats.peak, stats.active)
  if not connections[ngx.var.connection] then
    connections[ngx.var.connection], stats.connections = true, stats.connections + 1
  end
  if stats.received <= KEPT_REQUESTS then
    stats.requests[stats.received] =
      { method = ngx.req.get_method(), path = ngx.var.request_uri, headers = ngx.req.get_headers(), body = body }
  end
end

--- Responds with the next response of the script.
function scripted_handlers.handle_request()
  local body, counts, barrier_count = read_body(), stats, options.barrier_count or 0
  count_request(body)
  local response = responses[math.min(counts.received, #responses)]
  response = type(response) == "string" and { text = response } or response
  ngx.on_abort(function()
    counts.aborted, counts.active = counts.aborted + 1, counts.active - 1
    ngx.exit(ngx.ERROR)
  end)
  while counts.peak < barrier_count do
    ngx.sleep(0.05)
  end
  if response.delay then
    ngx.sleep(response.delay)
  end
  send(response, body:find('"stream":%s*true'))
  if response.ending == "stall" then
    ngx.sleep(3600)
  end
  counts.active = counts.active - 1
  if response.ending then
    ngx.exit(ngx.headers_sent and ngx.ERROR or 444)
  end
end

return scripted_handlers

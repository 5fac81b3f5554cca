--- Makes one HTTP request to a provider, streamed or not.
local endpoints = require("moonsieve.providers.endpoint")
local error_mapping = require("moonsieve.providers.error_mapping")
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local tables = require("moonsieve.util.tables")
local transport = require("moonsieve.transport")
local wire_values = require("moonsieve.protocols.wire_values")

local http_call = {}

-- A connection can be reused only if its response is read to the end, which normally follows the end marker at once.
local LINGER_SECONDS = 0.1

--- `base` with the fields of `extra`: objects merge, and null removes a field. Neither table is changed.
---@param base table
---@param extra table
---@return table
local function merge(base, extra)
  local merged = tables.merge(base)
  for key, value in pairs(extra) do
    if value == json.null then
      merged[key] = nil
    elseif type(value) == "table" and json.type(value) == "object" and json.type(merged[key]) == "object" then
      merged[key] = merge(merged[key], value)
    else
      merged[key] = value
    end
  end
  return merged
end

---@param model moonsieve.Model
---@param request table
---@return string? text
---@return string? problem
local function write_body(model, request)
  local body, problem = model.protocol.encode_request(request, model)
  if not body then
    return nil, problem
  end
  local provider = model.definition
  if provider.adapt_request then
    provider.adapt_request(body, request, model)
  end
  body = provider.extra and merge(body, provider.extra) or body
  local text, err = json.encode(next(request.extra) and merge(body, request.extra) or body)
  return text, err and "cannot write the request: " .. err.message
end

---@class moonsieve.ProviderCall
---@field model moonsieve.Model
---@field redactor moonsieve.Redactor
---@field decode fun(text: string): any
---@field listener? fun(text: string?, arguments: string?): boolean?
local ProviderCall = {}
ProviderCall.__index = ProviderCall

---@param response { status: integer, headers: table<string, string>, body: string }
---@return table? reply
---@return moonsieve.Error?
function ProviderCall:read_whole(response)
  local body = self.decode(response.body)
  local is_sound = response.status < 300 and type(body) == "table" and not error_mapping.find_error_object(body)
  local reply = is_sound and self.model.protocol.decode_response(body)
  if not reply then
    return nil, error_mapping.map_response_error(self.model, response, body, self.redactor)
  end
  return reply
end

--- Feeds the events of a stream to the assembler until it has ended, the listener cancels or something fails.
---@param call moonsieve.HttpCall
---@param assembler moonsieve.StreamAssembler
---@return "ended"|"cancelled"|nil
---@return moonsieve.Error?
function ProviderCall:pump(call, assembler)
  local model = self.model
  local framer = require("moonsieve.curl").framer(model.protocol.framing)
  repeat
    local chunk, err = call:read()
    if err then
      return nil, error_mapping.map_transport_error(model, err)
    end
    framer:feed(chunk)
    for data, name in framer.next, framer do
      if data == model.protocol.end_marker then
        return "ended"
      end
      local event = self.decode(data)
      if name == "error" or error_mapping.find_error_object(event) then
        return nil,
          error_mapping.map_response_error(
            model,
            { status = 200, headers = {}, body = data },
            event or {},
            self.redactor
          )
      elseif type(event) ~= "table" and data:find("^%s*[{[]") then
        -- Going on without this event would leave a hole in the text.
        return nil, error_mapping.create_reply_error(model, "interrupted", "an event in its stream is not valid JSON")
      elseif self.listener(assembler.add_event(wire_values.as_table(event))) == false then
        return "cancelled"
      elseif assembler.is_complete then
        return "ended"
      end
    end
  until not chunk
  if assembler.is_complete_at_close then
    return "ended"
  end
  return nil, error_mapping.create_reply_error(model, "interrupted", "its stream closed before the end of the reply")
end

--- For an error, and for a server that does not stream although it was asked to.
---@param call moonsieve.HttpCall
---@return table? reply
---@return moonsieve.Error?
function ProviderCall:read_unstreamed(call)
  local status, headers = call:head()
  local body, unread = call:read_all()
  if not body then
    return nil, error_mapping.map_transport_error(self.model, assert(unread))
  end
  local reply, err = self:read_whole({ status = assert(status), headers = headers, body = body })
  if reply then
    self.listener(reply.text, reply.tool_calls[1] and wire_values.encode_arguments(reply.tool_calls[1].arguments))
  end
  return reply, err
end

---@param call moonsieve.HttpCall
---@return table? reply
---@return moonsieve.Error?
function ProviderCall:read_stream(call)
  local protocol, status, headers = self.model.protocol, call:head()
  ---@cast protocol moonsieve.Protocol
  local content_type = status and headers["content-type"] or ""
  local is_json = content_type:find("^application/json") and protocol.framing == "sse"
  if not status or status >= 300 or is_json or content_type:find("^text/html") then
    return self:read_unstreamed(call)
  end
  local assembler = protocol.create_assembler()
  local outcome, err = self:pump(call, assembler)
  if not outcome then
    return nil, err
  end
  local reply = protocol.decode_response(assembler.get_body()) or {}
  if outcome == "cancelled" then
    reply.finish = "cancelled"
  else
    call.deadline = math.min(call.deadline, transport.now() + LINGER_SECONDS)
    call:read_all()
  end
  return reply
end

---@param request moonsieve.HttpRequest
---@return table? reply
---@return moonsieve.Error?
function ProviderCall:fetch(request)
  local started, err = (self.listener and transport.open or transport.request)(request)
  if not started then
    return nil, error_mapping.map_transport_error(self.model, assert(err))
  elseif not self.listener then
    return self:read_whole(started)
  end
  local call = started --[[@as moonsieve.HttpCall]]
  local ok, reply, failure = pcall(self.read_stream, self, call)
  call:close()
  if not ok then
    error(reply, 0)
  end
  return reply, failure
end

--- Encodes and sends `request` to `model`, and returns the decoded reply.
---@param model moonsieve.Model
---@param request table a prepared one
---@param deadline? number
---@param listener? fun(text: string?, arguments: string?): boolean? asks for a stream; false cancels it
---@return table? reply as the protocol decoded it
---@return moonsieve.Error?
function http_call.send_request(model, request, deadline, listener)
  local body, problem = write_body(model, request)
  if not body then
    return nil, errors.new("usage", ("%s: %s"):format(model.id, problem))
  end
  local endpoint, err = endpoints.resolve_endpoint(model, request.streamed)
  if not endpoint then
    return nil, err
  end
  -- A call's arguments may come as an object of the body, and not as text.
  local decode = request.tools and wire_values.decode_verbatim or json.decode
  local flush_listener
  if listener then
    listener, flush_listener = endpoint.redactor:filter_listener(listener)
  end
  local self =
    setmetatable({ model = model, redactor = endpoint.redactor, decode = decode, listener = listener }, ProviderCall)
  local settings = model.settings
  local reply, failure = self:fetch({
    url = endpoint.url,
    headers = endpoint.headers,
    body = body,
    deadline = deadline,
    ca_file = settings.ca_file,
    connect_timeout = settings.connect_timeout,
    max_body = settings.max_body,
  })
  -- To keep such a reply would put the key in traces and recordings, and to mask it would change the value.
  if endpoint.redactor:contains_credential(reply) then
    return nil,
      error_mapping.create_reply_error(model, "bad_response", "the reply holds the API key, so it was thrown away")
  elseif flush_listener and reply and reply.finish ~= "cancelled" then
    flush_listener()
  end
  return reply, failure
end

return http_call

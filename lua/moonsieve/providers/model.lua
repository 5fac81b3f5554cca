--- The client of one model: its capabilities, the output mode for a schema, and a single call.
local chat_messages = require("moonsieve.protocols.messages")
local dialect_restore = require("moonsieve.providers.dialects.restore")
local dialect_rewrite = require("moonsieve.providers.dialects.rewrite")
local dialects = require("moonsieve.providers.dialects.definitions")
local errors = require("moonsieve.util.errors")
local http_call = require("moonsieve.providers.http_call")
local protected_call = require("moonsieve.util.protected_call")
local tables = require("moonsieve.util.tables")
local wire_values = require("moonsieve.protocols.wire_values")

local models = {}

models.CAPABILITIES = {
  forced_tool = "boolean",
  grammar = "boolean",
  images = "boolean",
  json = "boolean",
  schema = "boolean",
  schema_with_tools = "boolean",
  strict_tools = "boolean",
  system = "boolean",
  temperature = "boolean",
  tools = "boolean",
}

--- The module of each value of a provider's `protocol`.
models.PROTOCOL_MODULES = {
  anthropic = "moonsieve.protocols.anthropic",
  chat = "moonsieve.protocols.openai_chat",
  gemini = "moonsieve.protocols.gemini",
  ollama = "moonsieve.protocols.ollama",
  responses = "moonsieve.protocols.openai_responses",
}

local USUAL_CAPABILITIES = { images = true, system = true, temperature = true, tools = true }
local MODES = { "schema", "tool", "json", "prompt" }
local ANSWER = "answer"
local FINISHES = { stop = true, length = true, tool_calls = true, refused = true, cancelled = true }

---@class moonsieve.Protocol
---@field capabilities table<string, boolean>
---@field framing "sse"|"lines"
---@field max_tokens? integer the limit to send unless one is set, where the API requires one
---@field headers? table<string, string>
---@field get_path fun(model: moonsieve.Model, streamed: boolean): string
---@field encode_tools fun(tools: table[]): table
---@field encode_request fun(request: table, model: moonsieve.Model): table?, string?
---@field decode_response fun(body: table): table? nil if the body is no reply
---@field is_truncated? fun(reply: table, request: table): boolean whatever its finish says
---@field end_marker? string the data of the event that ends a stream, if that is not JSON
---@field create_assembler fun(): moonsieve.StreamAssembler

--- Puts the events of a stream together into what an unstreamed call would have returned.
---@class moonsieve.StreamAssembler
---@field add_event fun(event: table): string?, string? gives the new text, and the new part of a tool call's arguments
---@field get_body fun(): table
---@field is_complete? boolean the reply is whole
---@field is_complete_at_close? boolean the reply is whole if the connection now closes

---@class moonsieve.OutputConfig
---@field mode "schema"|"tool"|"json"|"grammar"|"prompt"
---@field bare? boolean the streamed text is the answer alone, as the reply will have it
---@field grammar? string
---@field schema? moonsieve.Schema for a provider that is a function
---@field translation? moonsieve.SchemaTranslation
---@field strict? boolean

---@class moonsieve.Model
---@field id string
---@field provider string
---@field name string
---@field settings table
---@field max_tokens? integer the limit of a call that names none
---@field capabilities table<string, boolean>
---@field definition moonsieve.Provider
---@field protocol? moonsieve.Protocol
local Model = {}
Model.__index = Model

--- Creates the client of the model `name` of `provider`.
---@param provider_name string
---@param provider moonsieve.Provider
---@param name string
---@param settings table
---@return moonsieve.Model
function models.new(provider_name, provider, name, settings)
  local protocol = not provider.call and require(models.PROTOCOL_MODULES[provider.protocol]) or nil
  local own = provider.capabilities
  local capabilities = tables.merge(USUAL_CAPABILITIES, protocol and protocol.capabilities)
  capabilities = tables.merge(capabilities, type(own) == "function" and own(name) or own --[[@as table?]])
  capabilities = tables.merge(capabilities, settings.capabilities)
  for capability in pairs(models.CAPABILITIES) do
    capabilities[capability] = capabilities[capability] or false
  end
  return setmetatable({
    id = provider_name .. "/" .. name,
    provider = provider_name,
    name = name,
    settings = settings,
    max_tokens = settings.max_tokens or protocol and protocol.max_tokens,
    capabilities = capabilities,
    definition = provider,
    protocol = protocol,
  }, Model)
end

--- Returns `schema` in the dialect of this model's native schema mode.
---@param schema table
---@return moonsieve.SchemaTranslation
function Model:translate_schema(schema)
  return dialect_rewrite.translate_schema(schema, self.definition.dialect or "plain")
end

--- Returns `tools` in the form that a protocol encodes. Each is strict if its schema and the request's limits allow it.
---@param tools { name: string, description: string?, schema: table }[]
---@param output? moonsieve.SchemaTranslation a native schema in the same request
---@return table[] tools
---@return table<string, moonsieve.SchemaTranslation> translations by tool name
function Model:translate_tools(tools, output)
  local provider, wire, translations = self.definition, {}, {}
  local dialect = provider.tool_dialect or provider.dialect or "plain"
  local strict_ones = { output }
  for index, tool in ipairs(tools) do
    local translation = dialect_rewrite.translate_schema(tool.schema, dialect, true)
    local strict = self.capabilities.strict_tools
      and dialects[dialect].is_closed
      and not translation.unsupported_keyword
    if strict then
      strict_ones[#strict_ones + 1] = translation
      strict = dialect_rewrite.is_within_request_limits(strict_ones, dialect)
      strict_ones[#strict_ones] = strict and translation or nil
    end
    if translation.unsupported_keyword or (dialects[dialect].is_closed and not strict) then
      translation = dialect_rewrite.translate_schema(tool.schema, "plain", true)
    end
    translations[tool.name] = translation
    wire[index] =
      { name = tool.name, description = tool.description, parameters = translation.raw_json, strict = strict }
  end
  return wire, translations
end

---@type table<string, fun(model: moonsieve.Model, schema: table, with_tools: boolean?): moonsieve.OutputConfig?>
local offers = {}

function offers.schema(model, schema, with_tools)
  if not model.capabilities.schema or (with_tools and not model.capabilities.schema_with_tools) then
    return nil
  elseif not model.protocol then
    return { mode = "schema", schema = schema }
  end
  local translation = model:translate_schema(schema)
  if not translation.unsupported_keyword then
    local dialect = model.definition.dialect
    local strict = dialect ~= nil and dialect ~= "plain"
    return { mode = "schema", translation = translation, strict = strict, bare = strict and not translation.adds_nulls }
  end
  translation = dialect_rewrite.translate_schema(schema, "plain", true)
  if dialects[model.definition.dialect or "plain"].has_lax_mode and not translation.is_wrapped then
    return { mode = "schema", translation = translation, strict = false }
  end
end

function offers.tool(model, schema, with_tools)
  if not model.capabilities.forced_tool or not model.capabilities.tools or with_tools then
    return nil
  end
  local tools, translations =
    model:translate_tools({ { name = ANSWER, description = "Give the answer.", schema = schema } })
  return { mode = "tool", tools = tools, translation = translations[ANSWER] }
end

--- JSON mode may allow nothing but an object.
function offers.json(model, schema, with_tools)
  if not model.capabilities.json or with_tools then
    return nil
  end
  local translation = dialect_rewrite.translate_schema(schema, "plain", true)
  for _, choice in ipairs(translation.is_wrapped and (translation.root.anyOf or { translation.root }) or {}) do
    if choice.type ~= "object" then
      return nil
    end
  end
  return { mode = "json" }
end

function offers.prompt()
  return { mode = "prompt" }
end

--- Returns the strictest output mode that this model supports for `schema`, or the one that `options.mode` names.
---@param schema table
---@param options? { mode: string?, tools: boolean? } `tools`: the request will also offer tools
---@return moonsieve.OutputConfig?
---@return moonsieve.Error?
function Model:get_output_config(schema, options)
  options = options or {}
  for _, mode in ipairs(MODES) do
    local output = (options.mode or mode) == mode and offers[mode](self, schema, options.tools)
    if output then
      return output
    end
  end
  local obstacle = options.mode == "schema"
    and self.capabilities.schema
    and self:translate_schema(schema).unsupported_keyword
  local why = obstacle and (": it cannot take %s (at '%s')"):format(obstacle.description, obstacle.path) or " here"
  return nil, errors.new("usage", ("%s has no mode '%s'%s"):format(self.id, options.mode, why))
end

--- The request as protocols take it.
---@param model moonsieve.Model
---@param request table
---@param output moonsieve.OutputConfig|table
---@return table? wire
---@return table<string, moonsieve.SchemaTranslation>|string? translations of the tools, or what is wrong
local function prepare(model, request, output)
  local wire, problem = chat_messages.normalize_request(request, model)
  if not wire then
    return nil, problem
  end
  local settings, translations = model.settings, nil
  wire.max_tokens = request.max_tokens or model.max_tokens
  wire.temperature = model.capabilities.temperature and (request.temperature or settings.temperature) or nil
  wire.extra = request.extra or settings.extra or {}
  wire.streamed, wire.json, wire.grammar = request.on_text ~= nil, output.mode == "json", output.grammar
  if output.mode == "schema" then
    wire.schema = { name = ANSWER, schema = output.translation.raw_json, strict = output.strict }
  end
  if output.mode == "tool" then
    wire.tools, wire.forced_tool = output.tools, ANSWER
  elseif request.tools and request.tools[1] then
    if not model.capabilities.tools then
      return nil, "it takes no tools"
    end
    wire.tools, translations = model:translate_tools(request.tools, output.translation)
  end
  return wire, translations
end

--- Hands on the deltas of the answer: the text, or in tool mode the forced call's arguments.
---@param on_text fun(delta: string): boolean?
---@param output moonsieve.OutputConfig
---@return fun(text: string?, arguments: string?): boolean? listener false cancels
local function listener(on_text, output)
  local unwrap = output.translation
    and output.translation.is_wrapped
    and dialect_restore.create_unwrapper(output.translation.wrapper_key)
  return function(text, arguments)
    local delta = text
    if output.mode == "tool" then
      delta = arguments
    end
    delta = delta and unwrap and unwrap(delta) or delta
    return not wire_values.as_text(delta) or on_text(delta --[[@as string]])
  end
end

--- Several calls that differ become several answers, which the parser refuses as ambiguous.
---@param reply table
---@param translation moonsieve.SchemaTranslation
local function answer_from_calls(reply, translation)
  local answers = {}
  for _, call in ipairs(reply.tool_calls) do
    answers[#answers + 1] = call.name == ANSWER and dialect_restore.restore_reply(translation, call.arguments) or nil
  end
  if answers[1] then
    reply.text = table.concat(answers, "\n")
    reply.finish = reply.finish == "tool_calls" and "stop" or reply.finish
  end
  reply.tool_calls, reply.native = {}, nil
end

--- Fills in what a protocol or a user's provider left out, and makes the finish agree with the rest.
---@param reply table
---@param request table
---@param model moonsieve.Model
---@return table
local function complete(reply, request, model)
  local calls, usage = reply.tool_calls or {}, reply.usage or {}
  for index, call in ipairs(calls) do
    call.id = call.id or ("call_%d_%d"):format(#request.messages, index)
    call.name, call.arguments = call.name or "", wire_values.encode_arguments(call.arguments)
  end
  reply.text, reply.tool_calls = reply.text or "", calls
  reply.usage = {
    input_tokens = wire_values.as_count(usage.input_tokens),
    output_tokens = wire_values.as_count(usage.output_tokens),
    cached_tokens = wire_values.as_count(usage.cached_tokens),
    reasoning_tokens = wire_values.as_count(usage.reasoning_tokens),
  }
  reply.usage.missing = usage.missing or (usage.input_tokens == nil and usage.output_tokens == nil) or nil
  if reply.refusal then
    reply.finish = "refused"
  elseif reply.finish == "stop" and calls[1] then
    reply.finish = "tool_calls"
  elseif not FINISHES[reply.finish] or (reply.finish == "tool_calls" and not calls[1]) then
    reply.finish = "other"
  end
  reply.message = reply.message
    or {
      role = "assistant",
      content = reply.text,
      tool_calls = calls[1] and calls,
      native = calls[1] and reply.native and { model = model.id, content = reply.native },
    }
  reply.native = nil
  return reply
end

---@param model moonsieve.Model
---@param request table
---@return table? reply
---@return moonsieve.Error?
local function call_user_provider(model, request)
  local finished, reply, err = pcall(model.definition.call, model, request)
  if not finished then
    return nil, protected_call.create_raised_error("policy", "the provider " .. model.provider, reply)
  elseif not reply then
    local message = ("%s: %s"):format(model.id, tostring(err or "no reply"))
    return nil,
      errors.is_error(err) and err or errors.new("transport", message, { reason = "server", retryable = false })
  end
  reply = tables.merge({ finish = "stop" }, type(reply) == "table" and reply or { text = reply })
  if type(reply.text or "") ~= "string" then
    return nil, errors.new("policy", ("%s: a reply's text must be a string, not %s"):format(model.id, type(reply.text)))
  end
  return complete(reply, request, model)
end

--- Makes one call, without retries. docs/providers.md describes the request, the reply and the errors.
---@param request table
---@return table? reply
---@return moonsieve.Error?
function Model:call(request)
  if not self.protocol then
    return call_user_provider(self, request)
  end
  local output = request.output or { mode = "prompt" }
  local wire, translations = prepare(self, request, output)
  if not wire then
    return nil, errors.new("usage", ("%s: %s"):format(self.id, translations))
  end
  local reply, err =
    http_call.send_request(self, wire, request.deadline, request.on_text and listener(request.on_text, output))
  if err and err.reason == "filtered" then
    return complete({ refusal = err.message, raw_finish = "content_filter" }, request, self)
  elseif not reply then
    return nil, err
  end
  complete(reply, request, self)
  local is_finished = reply.finish == "stop" or reply.finish == "tool_calls"
  if is_finished and self.protocol.is_truncated and self.protocol.is_truncated(reply, wire) then
    reply.finish = "length"
  end
  if output.mode == "tool" then
    answer_from_calls(reply, output.translation)
    reply.message = nil
    return complete(reply, request, self)
  elseif output.translation then
    reply.text = dialect_restore.restore_reply(output.translation, reply.text)
  end
  for _, call in ipairs(reply.tool_calls) do
    local translation = translations and translations[call.name]
    call.arguments = translation and dialect_restore.restore_reply(translation, call.arguments) or call.arguments
  end
  return reply
end

return models

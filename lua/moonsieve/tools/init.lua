--- Dispatches tool calls. A handler runs only for a known tool, valid arguments and an authorizer that returns true.
local arguments = require("moonsieve.util.arguments")
local errors = require("moonsieve.util.errors")
local isolation = require("moonsieve.context.isolation")
local json = require("moonsieve.json")
local protected_call = require("moonsieve.util.protected_call")
local reply_parser = require("moonsieve.formats.parse")
local schemas = require("moonsieve.schema")
local system = require("moonsieve.system")
local tables = require("moonsieve.util.tables")
local telemetry = require("moonsieve.telemetry")
local tool_queue = require("moonsieve.tools.queue")

local toolsets = {}

local TOOL = { name = "string", description = "string", schema = "string|table", handler = "function" }
local DISPATCH_OPTIONS = { format = "string", finish = "string", strict = "boolean", policy = "string" }
-- `recorded_results` maps each call to the JSON text that replaces its handler.
local DISPATCH_ALL_OPTIONS = tables.merge(DISPATCH_OPTIONS, { deadline = "number", recorded_results = "table" })
local TOOLS_OPTIONS = { authorize = "function", max_calls = "number" }
local DEFAULT_MAX_CALLS = 64
local ID_CONFLICT = "an earlier call in this reply has the same id, so this call was not run; send it in another reply"

---@class moonsieve.Tool
---@field name string
---@field description? string
---@field schema moonsieve.Schema
---@field handler fun(args: any, ctx: any): any, any

---@class moonsieve.Toolset
---@field list moonsieve.Tool[]
---@field private max_calls integer
---@field private by_name table<string, moonsieve.Tool>
---@field private authorize fun(name: string, args: any, ctx: any): any, string?
---@field private names string for a model that names an unknown tool
local Toolset = {}
Toolset.__index = Toolset

---@param tool moonsieve.Tool
---@param args any
---@param ctx any
---@return any result true if the handler gave none
---@return moonsieve.Error?
local function handle(tool, args, ctx)
  local finished, result, reason = pcall(tool.handler, args, ctx)
  if not finished then
    return nil, protected_call.create_raised_error("tool", tool.name, result)
  elseif not result and reason ~= nil then
    return nil, errors.is_error(reason) and protected_call.copy_error(reason) or errors.new("tool", tostring(reason))
  end
  return result == nil or result
end

--- Validates and authorizes `call`, runs its handler, and times each stage in `event`.
---@private
---@param call { name: any, arguments: string }
---@param ctx any
---@param options table
---@param event table
---@return any result
---@return moonsieve.Error?
function Toolset:validate_and_invoke(call, ctx, options, event)
  local tool, stop_error = self.by_name[call.name], tool_queue.get_stop_error(options.deadline)
  if stop_error then
    event.tool, event.outcome = tool and tool.name, "skipped"
    return nil, stop_error
  elseif not tool then
    event.outcome = "unknown_tool"
    return nil, errors.new("unknown_tool", "there is no such tool; the tools are " .. self.names)
  end
  local started = system.monotonic()
  local args, err = reply_parser.parse_arguments(tool.schema, tool.name, call.arguments, options)
  local parsed = system.monotonic()
  event.tool, event.outcome, event.validation_seconds = tool.name, "invalid", parsed - started
  event.schema = tool.schema
  if args == nil then
    return nil, err
  end

  local allowed, denial =
    protected_call.call_authorizer("authorize", "this call of " .. tool.name, self.authorize, tool.name, args, ctx)
  local authorized = system.monotonic()
  event.outcome, event.authorization_seconds = "denied", authorized - parsed
  if not allowed then
    return nil, denial
  elseif options.recorded_results then
    event.outcome = "replayed"
    return json.raw(options.recorded_results[call])
  end
  -- The authorizer may have waited.
  stop_error = tool_queue.get_stop_error(options.deadline) or isolation.call_precondition("before_handler")
  if stop_error then
    event.outcome = "skipped"
    return nil, stop_error
  end

  local result, failure = handle(tool, args, ctx)
  event.outcome, event.handler_seconds = failure and "failed" or "ok", system.monotonic() - authorized
  return result, failure
end

---@private
---@param call { name: any, arguments: string }
---@param ctx any
---@param options table
---@return any result
---@return moonsieve.Error?
---@return table event
function Toolset:attempt(call, ctx, options)
  local event = { policy = options.policy, validation_seconds = 0 }
  local result, err = self:validate_and_invoke(call, ctx, options, event)
  event.error = err
  telemetry.report_tool_call(event)
  -- The event goes on into a trace, which is plain data.
  event.schema = nil
  return result, err, event
end

--- Validates, authorizes and runs one call of the tool `name`.
---@param name string as the model gave it
---@param arguments_text string as the model gave them
---@param ctx any for the authorizer and the handler
---@param options? { format?: string, finish?: string, strict?: boolean } as for `schema:parse`
---@return any result
---@return moonsieve.Error?
function Toolset:dispatch(name, arguments_text, ctx, options)
  arguments.check_type("tools:dispatch: name", name, "string")
  arguments.check_type("tools:dispatch: arguments", arguments_text, "string")
  options = arguments.check_options("tools:dispatch", options, DISPATCH_OPTIONS)
  local result, err = self:attempt({ name = name, arguments = arguments_text }, ctx, options)
  if err then
    return nil, err
  end
  return result
end

--- A call's outcome as the model is told it. A result goes as JSON, so its text cannot pass for anything else.
---@param call table
---@param result any
---@param err moonsieve.Error?
---@return table message
local function to_message(call, result, err)
  local content = not err and json.encode(result)
  if not content then
    local reason = err and err.feedback or "The tool ran, but its result cannot be written as JSON."
    content = json.encode({ error = reason }) or '{"error":"The tool failed."}'
  end
  return { role = "tool", id = call.id, name = call.name, content = content, is_error = err and true }
end

--- Returns an error of kind `limit` if there are more `calls` than `max_calls`.
---@param calls table[]
---@return moonsieve.Error?
function Toolset:check_call_count(calls)
  if #calls <= self.max_calls then
    return nil
  end
  local message = ("the reply has %d tool calls, and max_calls is %d"):format(#calls, self.max_calls)
  local feedback = ("No tool call was run. Make at most %d tool calls in one reply."):format(self.max_calls)
  return errors.new("limit", message, { feedback = feedback })
end

--- Dispatches the calls of one reply, each id once. Handlers that wait do so at the same time.
---@param calls { id?: string, name: string, arguments: string }[]
---@param ctx any
---@param options? table as for `dispatch`, and `deadline`, the value of `transport.now()` after which no handler starts
---@return { result?: any, error?: moonsieve.Error, message: table, event: table }[] outcomes in the order of the calls
function Toolset:dispatch_all(calls, ctx, options)
  arguments.check_type("tools:dispatch_all: calls", calls, "table")
  options = arguments.check_options("tools:dispatch_all", options, DISPATCH_ALL_OPTIONS)
  for _, call in ipairs(calls) do
    arguments.check_type("tools:dispatch_all: each call's arguments", call.arguments, "string")
  end
  local outcomes, pending, limit_error = {}, {}, self:check_call_count(calls)
  local duplicates, conflicts = tool_queue.find_repeated_ids(calls)
  local function set_outcome(index, result, err, event)
    outcomes[index] = { result = result, error = err, event = event, message = to_message(calls[index], result, err) }
  end
  for index in ipairs(calls) do
    pending[#pending + 1] = not (limit_error or duplicates[index] or conflicts[index]) and index or nil
  end
  tool_queue.run_concurrently(pending, function(index)
    set_outcome(index, self:attempt(calls[index], ctx, options))
  end)
  for index, call in ipairs(calls) do
    if not outcomes[index] then
      local tool, source = self.by_name[call.name], outcomes[duplicates[index]]
      source = source or { error = limit_error or errors.new("ambiguous", ID_CONFLICT) }
      local event = { policy = options.policy, tool = tool and tool.name, error = source.error }
      event.outcome = limit_error and "limit" or "duplicate"
      telemetry.report_tool_call(event)
      set_outcome(index, source.result, source.error, event)
    end
  end
  return outcomes
end

--- Returns the tools in the form of the `tools` field of a request to `provider`.
---@param provider string such as "openai" or "anthropic"
---@return table?, moonsieve.Error?
function Toolset:definitions(provider)
  arguments.check_type("tools:definitions: provider", provider, "string")
  local wire, err = require("moonsieve.providers").encode_tools(provider, self.list)
  -- On the wire each schema is ready-made text; a caller wants tables.
  return wire and json.decode(assert(json.encode(wire)), { ordered = true }), err
end

--- Returns whether `value` is a result of `sieve.tools`.
---@param value any
---@return boolean
function toolsets.is_toolset(value)
  return getmetatable(value) == Toolset
end

---@param given table
---@param known table<string, moonsieve.Tool>
---@return moonsieve.Tool?
---@return string? mistake
local function compile(given, known)
  if not (given.name and given.name:find("^[%w_-]+$") and #given.name <= 64) then
    return nil, "it needs a name of 1 to 64 letters, digits, '_' and '-'"
  elseif known[given.name] then
    return nil, "an earlier tool has the same name"
  elseif not (given.schema and given.handler) then
    return nil, "it needs a schema and a handler"
  end
  local schema, err = schemas.new(given.schema)
  if not schema then
    return nil, tostring(err)
  end
  return { name = given.name, description = given.description, schema = schema, handler = given.handler }
end

--- Compiles the tools in `list`. This is `sieve.tools`.
---@param list { name: string, description?: string, schema: any, handler: function }[]
---@param options { authorize: fun(name: string, args: any, ctx: any): (any, string?), max_calls?: integer }
---@return moonsieve.Toolset
function toolsets.new(list, options)
  arguments.check_type("sieve.tools: the list of tools", list, "table")
  options = arguments.check_options("sieve.tools", options, TOOLS_OPTIONS)
  local authorize, max_calls = options.authorize, options.max_calls or DEFAULT_MAX_CALLS
  if not authorize then
    error("sieve.tools: an authorizer is required: { authorize = function(name, args, ctx) ... end }", 2)
  elseif not list[1] then
    error("sieve.tools: the list of tools is empty", 2)
  elseif not (max_calls >= 1 and math.floor(max_calls) == max_calls) then
    error(("sieve.tools: option 'max_calls' must be a positive integer, not %s"):format(max_calls), 2)
  end
  local compiled, by_name, names = {}, {}, {}
  for index, given in ipairs(list) do
    local where = ("sieve.tools: tool %s"):format(type(given) == "table" and given.name or index)
    local tool, mistake = compile(arguments.check_options(where, given, TOOL), by_name)
    if not tool then
      error(where .. ": " .. mistake, 2)
    end
    compiled[index], by_name[tool.name], names[index] = tool, tool, tool.name
  end
  local set = { list = compiled, by_name = by_name, authorize = authorize, names = table.concat(names, ", ") }
  set.max_calls = max_calls
  return setmetatable(set, Toolset)
end

return toolsets

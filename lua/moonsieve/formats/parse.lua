--- Implements `schema:parse` and `schema:stream`, and the parsing of tool arguments.
local arguments = require("moonsieve.util.arguments")
local core = require("moonsieve.core")

local reply_parser = {}

---@class moonsieve.Repair
---@field kind string
---@field path string JSON Pointer
---@field offset? integer byte position in the reply, from 1
---@field more? integer how many later ones of its kind are not listed

---@class moonsieve.ParseOptions
---@field format? string what the prompt asked for
---@field finish? string the provider's reason for stopping
---@field strict? boolean no coercion
---@field as_json? boolean the value comes as JSON text, in the reply's own order and digits
---@field keep_digits? boolean a number is boxed if its double would encode with other digits

---@class moonsieve.StreamOptions
---@field format? string
---@field strict? boolean
---@field bare? boolean the reply is the answer alone
---@field on_item? fun(item: any, index: integer)
---@field list? string the key of the list whose items `on_item` gets

local PARSE_OPTIONS =
  { format = "string", finish = "string", strict = "boolean", as_json = "boolean", keep_digits = "boolean" }
local STREAM_OPTIONS =
  { format = "string", strict = "boolean", bare = "boolean", on_item = "function", list = "string" }

-- The values of msv_format and msv_finish.
local FORMATS = { json = 0, toon = 1, pairs = 2, rows = 3 }
local UNKNOWN, STOP, LENGTH = 0, 1, 2

-- A compact format is read from its start for each partial value, so a long text must grow between readings.
local ALWAYS_REREAD_BYTES, REREAD_GROWTH = 4096, 1.02

local ENDED_BY_ITSELF = {
  stop = true,
  end_turn = true,
  stop_sequence = true,
  tool_calls = true,
  tool_use = true,
  function_call = true,
  completed = true,
  eos = true,
}

--- A reason that we do not know is never taken for success.
---@param reason string?
---@return integer
local function finish_code(reason)
  if reason == nil then
    return UNKNOWN
  end
  return (ENDED_BY_ITSELF[reason] or ENDED_BY_ITSELF[reason:lower()]) and STOP or LENGTH
end

---@param schema moonsieve.Schema
---@param text string
---@param options moonsieve.ParseOptions
---@return any, any, string?
local function parse_registered(schema, text, options)
  local reading = { format = options.format, finish = options.finish, strict = options.strict }
  reading.keep_digits = options.keep_digits or options.as_json
  local format = require("moonsieve.formats").resolve_format(options.format, schema)
  local value, outcome, received
  if format.builtin then
    reading.format = format.name
    value, outcome, received = schema:parse(text, reading)
  else
    value, outcome, received = require("moonsieve.formats.custom.parse").parse(schema, format, text, reading)
  end
  if value ~= nil and options.as_json then
    value = core.encode(value, 0, schema._compiled)
  end
  return value, outcome, received
end

--- Extracts, repairs, coerces and validates the answer in the reply `text`. This is `schema:parse`.
---@param schema moonsieve.Schema
---@param text string
---@param options? moonsieve.ParseOptions
---@return any value
---@return moonsieve.Repair[]|moonsieve.Error repairs_or_error
---@return string? format the one that the answer really came in
function reply_parser.parse(schema, text, options)
  if type(text) ~= "string" then
    arguments.check_type("schema:parse: reply", text, "string")
  elseif options == nil then
    local value, outcome, format = core.parse(schema._compiled, text)
    if outcome == nil then
      return value, setmetatable({}, core.array_mt), "json"
    elseif value == nil then
      return nil, outcome
    end
    return value, outcome, format
  end
  options = arguments.check_options("schema:parse", options, PARSE_OPTIONS)
  local format, finish = FORMATS[options.format or "json"], finish_code(options.finish)
  if not format and (finish ~= LENGTH or not require("moonsieve.formats.registry").get_format(options.format)) then
    return parse_registered(schema, text, options)
  end
  local value, outcome, received =
    core.parse_as(schema._compiled, text, format or 0, finish, options.strict, options.as_json, options.keep_digits)
  if value == nil then
    return nil, outcome
  end
  return value, outcome, received
end

--- Parses a tool call's arguments, with the restricted repairs that docs/tools.md lists.
---@param schema moonsieve.Schema
---@param tool_name string
---@param text string
---@param options { format?: string, finish?: string, strict?: boolean }
---@return any arguments
---@return moonsieve.Repair[]|moonsieve.Error repairs_or_error
function reply_parser.parse_arguments(schema, tool_name, text, options)
  local name, finish = options.format or "json", finish_code(options.finish)
  if not FORMATS[name] then
    local format = require("moonsieve.formats").resolve_format(name, schema)
    name = format.builtin and format.name or "json"
    -- A grammar must read the whole text. JSON is accepted in its place.
    if not format.builtin and finish == STOP then
      local value, err = format.read(text:match("%S.*%S") or text)
      if not err then
        return core.coerce(schema._compiled, value, options.strict, true, false, tool_name)
      elseif not text:find("^%s*[%[{]") and text:find("%S") then
        return nil, err
      end
    end
  end
  return core.parse_arguments(schema._compiled, text, FORMATS[name], finish, options.strict, tool_name)
end

--- Parses a finished reply to doubles and, if those lose digits, with `keep_digits` too.
---@param schema moonsieve.Schema
---@param text string
---@param format string
---@param keeps_digits? boolean without it, there is no `exact`
---@return any value
---@return moonsieve.Repair[]|moonsieve.Error repairs_or_error
---@return string? received
---@return any exact `value`, or the error's `unvalidated`, as `keep_digits` gives it; may be nil where that is equal
function reply_parser.parse_with_digits(schema, text, format, keeps_digits)
  local code, exact = FORMATS[format], nil
  if not code then
    if keeps_digits and (text:find("[.,]%d") or text:find("%d[eE]")) then
      local value, outcome = reply_parser.parse(schema, text, { format = format, finish = "stop", keep_digits = true })
      exact = value or outcome.unvalidated
    end
    local value, outcome, received = reply_parser.parse(schema, text, { format = format, finish = "stop" })
    return value, outcome, received, exact
  elseif keeps_digits then
    local value, outcome, received, has_boxed_number =
      core.parse_as(schema._compiled, text, code, STOP, false, false, true)
    exact = value or outcome.unvalidated
    if not has_boxed_number and (value ~= nil or exact == nil) then
      return value, outcome, received
    end
  end
  local value, outcome, received = core.parse_as(schema._compiled, text, code, STOP)
  return value, outcome, received, exact
end

---@class moonsieve.Stream
---@field private handle userdata
---@field private memo table
---@field private on_item? fun(item: any, index: integer)
---@field private given integer
---@field private finished? boolean
---@field private compact boolean
---@field private size integer bytes fed
---@field private reread_at number
---@field private last_partial any
local Stream = {}
Stream.__index = Stream

--- The callback runs from Lua, so it may yield.
---@private
---@param items any[]
function Stream:give(items)
  for _, item in ipairs(items) do
    self.given = self.given + 1
    self.on_item(item, self.given)
  end
end

--- Appends `chunk` to the reply.
---@param chunk string
---@return true?
---@return moonsieve.Error? err no continuation can be valid
function Stream:feed(chunk)
  if type(chunk) ~= "string" then
    arguments.check_type("stream:feed: chunk", chunk, "string")
  elseif self.finished then
    error("stream:feed: the stream is finished", 2)
  end
  self.size = self.size + #chunk
  local items, err = core.stream_feed(self.handle, chunk)
  if items then
    self:give(items)
  end
  if err then
    return nil, err
  end
  return true
end

--- Returns the part of the value that is complete so far. It is provisional, is not validated, and shares tables with
--- later results.
---@return any
function Stream:partial()
  if self.size >= self.reread_at then
    self.last_partial = core.stream_partial(self.handle, self.memo)
    self.reread_at = self.compact and self.size > ALWAYS_REREAD_BYTES and self.size * REREAD_GROWTH or 0
  end
  return self.last_partial
end

--- Returns the text so far.
---@return string
function Stream:text()
  return core.stream_text(self.handle)
end

--- Ends the reply with the provider's finish `reason`, and returns what `schema:parse` would.
---@param reason? string
---@return any value
---@return moonsieve.Repair[]|moonsieve.Error repairs_or_error
---@return string? format
function Stream:finish(reason)
  if reason ~= nil then
    arguments.check_type("stream:finish: reason", reason, "string")
  end
  self.finished = true
  local items, value, outcome, format = core.stream_finish(self.handle, finish_code(reason))
  self:give(items)
  return value, outcome, format
end

--- Creates a parser for a reply that arrives in chunks. This is `schema:stream`.
---@param schema moonsieve.Schema
---@param options? moonsieve.StreamOptions
---@return moonsieve.Stream
function reply_parser.create_stream(schema, options)
  options = arguments.check_options("schema:stream", options, STREAM_OPTIONS)
  local format = FORMATS[options.format or "json"]
  if not format then
    local resolved = require("moonsieve.formats").resolve_format(options.format, schema)
    if not resolved.builtin then
      return require("moonsieve.formats.custom.parse").create_stream(schema, options) --[[@as moonsieve.Stream]]
    end
    format = FORMATS[resolved.name]
  end
  local on_item = options.on_item
  local handle, problem = core.stream_new(schema._compiled, format, options.strict, options.bare, on_item, options.list)
  if not handle then
    error("schema:stream: " .. problem, 2)
  end
  local stream = { handle = handle, memo = {}, on_item = on_item, given = 0, size = 0, reread_at = 0 }
  stream.compact = format ~= FORMATS.json
  return setmetatable(stream, Stream)
end

return reply_parser

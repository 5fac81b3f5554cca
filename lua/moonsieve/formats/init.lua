--- Operations on a format by its name: selection, prompt descriptions, grammars and encoding.
local arguments = require("moonsieve.util.arguments")
local errors = require("moonsieve.util.errors")
local format_registry = require("moonsieve.formats.registry")

local formats = {}

--- Returns the built-in format that encodes a typical value of `schema` in the fewest tokens.
---@param schema moonsieve.Schema
---@return string
function formats.auto(schema)
  return format_registry.call_cached(schema, formats, "auto", require("moonsieve.formats.auto_select").select_format)
    or "json"
end

--- Returns the format `name`, which defaults to "json" and may be "auto". Raises at the caller's caller if it is
--- unknown.
---@param name string?
---@param schema moonsieve.Schema?
---@return moonsieve.Format
function formats.resolve_format(name, schema)
  local format, message =
    format_registry.get_format(name == "auto" and schema and formats.auto(schema) or name or "json")
  return format or error(message, 3)
end

--- Returns true if the format `name` can represent every value of `schema`.
---@param schema moonsieve.Schema
---@param name string?
---@return true?
---@return moonsieve.Error? err says where and why the format would lose something
function formats.carries(schema, name)
  local format = formats.resolve_format(name, schema)
  return format_registry.check_schema(format, schema)
end

--- Returns the prompt's instructions for answering `schema` in the format `name`. This is `schema:describe`.
---@param schema moonsieve.Schema
---@param name string?
---@return string?
---@return moonsieve.Error? err when the format cannot carry the schema
function formats.describe(schema, name)
  local format = formats.resolve_format(name, schema)
  local carries, err = format_registry.check_schema(format, schema)
  if not carries then
    return nil, err
  end
  return format_registry.call_cached(schema, format, "describe", format.describe)
end

--- Returns a grammar for constrained decoding, in llama.cpp's GBNF. This is `schema:gbnf`.
---@param schema moonsieve.Schema
---@param name string?
---@return string?
---@return moonsieve.Error?
function formats.gbnf(schema, name)
  local format = formats.resolve_format(name, schema)
  local carries, err = format_registry.check_schema(format, schema)
  if not carries then
    return nil, err
  elseif not format.gbnf then
    return nil, errors.new("schema", ("format '%s' was registered without gbnf"):format(format.name))
  end
  local grammar, why = format_registry.call_cached(schema, format, "gbnf", format.gbnf)
  if errors.is_error(why) then
    return nil, why
  end
  return grammar, not grammar and errors.new("schema", ("no %s grammar: %s"):format(format.name, why)) or nil
end

--- Encodes `value` in the format `name`.
---@param value any
---@param name string?
---@param schema moonsieve.Schema?
---@param for_grammar boolean? spell it as the format's GBNF would have it
---@return string?
---@return moonsieve.Error?
function formats.encode(value, name, schema, for_grammar)
  local format = formats.resolve_format(name, schema)
  return format_registry.encode_value(format, value, schema, for_grammar)
end

local COMPACT_OPTIONS = { format = "string", fields = "table" }

--- Encodes `data` for a prompt, in `options.format` or the shortest format, with only `options.fields`. This is
--- `sieve.compact`.
---@param data any a Lua value, or JSON text
---@param options? { format?: string, fields?: string[] }
---@return string? text
---@return string|moonsieve.Error format or the error
function formats.compact(data, options)
  options = arguments.check_options("sieve.compact", options, COMPACT_OPTIONS)
  local name = options.format ~= "auto" and options.format and formats.resolve_format(options.format).name or nil
  for _, field in ipairs(options.fields or {}) do
    arguments.check_type("sieve.compact: each of fields", field, "string")
  end
  return require("moonsieve.formats.compact_input").encode(data, name, options.fields)
end

return formats

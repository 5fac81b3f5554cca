--- Decodes, encodes and converts the built-in formats, without validation.
local arguments = require("moonsieve.util.arguments")
local core = require("moonsieve.core")

local convert = {}

---@class moonsieve.ConvertOptions
---@field from? string
---@field to? string
---@field schema? moonsieve.Schema write for a reader that has this schema
---@field indent? integer spaces for each level of TOON or JSON
---@field delimiter? string for TOON and pairs
---@field header? boolean for rows
---@field quoted? boolean with a schema, free text is always quoted
---@field strict? boolean false applies TOON's recoveries
---@field ordered? boolean objects remember the order of their keys
---@field limits? table

local WIDEST_INDENT = 16
local DELIMITER_NAMES = { comma = ",", tab = "\t", pipe = "|", semicolon = ";", newline = "\n" }
local FORMATS = {
  json = { delimiter = "", delimiters = {}, named = "json takes no delimiter" },
  toon = {
    delimiter = ",",
    delimiters = { [","] = true, ["\t"] = true, ["|"] = true },
    named = "toon's delimiter is comma, tab or pipe",
  },
  pairs = {
    delimiter = "|",
    delimiters = { ["|"] = true, [";"] = true, ["\n"] = true },
    named = "the delimiter of pairs is pipe, semicolon or newline",
  },
  rows = { delimiter = "|", delimiters = { ["|"] = true }, named = "the delimiter of rows is pipe" },
}

local DECODE = { strict = "boolean", indent = "number", ordered = "boolean", limits = "table" }
local ENCODE = {
  schema = "table",
  indent = "number",
  delimiter = "string",
  header = "boolean",
  quoted = "boolean",
  limits = "table",
}
local CONVERT = { from = "string", to = "string", strict = "boolean" }
for name, types in pairs(ENCODE) do
  CONVERT[name] = types
end

--- Returns an error message if `options` is invalid for a conversion from format `from` to format `to`.
---@param from string? nil when nothing is read
---@param to string? nil when nothing is written
---@param options moonsieve.ConvertOptions
---@return string?
function convert.find_usage_error(from, to, options)
  local unknown = from and not FORMATS[from] and from or to and not FORMATS[to] and to
  if unknown then
    return ("unknown format '%s'; use json, toon, pairs or rows"):format(unknown)
  end
  local indent, least = options.indent, (from == "toon" or to == "toon") and 1 or 0
  if indent and not (indent >= least and indent <= WIDEST_INDENT and indent % 1 == 0) then
    return ("indent must be a whole number from %d to %d"):format(least, WIDEST_INDENT)
  elseif options.delimiter and not FORMATS[to].delimiters[DELIMITER_NAMES[options.delimiter] or options.delimiter] then
    return FORMATS[to].named
  elseif options.schema and not options.schema._compiled then
    return "schema must come from sieve.schema"
  end
end

---@param name string
---@param from string?
---@param to string?
---@param options moonsieve.ConvertOptions
local function check(name, from, to, options)
  local problem = convert.find_usage_error(from, to, options)
  if problem then
    error(name .. ": " .. problem, 3)
  end
end

--- The core's arguments that say how to write.
---@param to string
---@param options moonsieve.ConvertOptions
local function style(to, options)
  local schema, header = options.schema, options.header
  if header == nil then
    header = not schema
  end
  local delimiter = DELIMITER_NAMES[options.delimiter] or options.delimiter or FORMATS[to].delimiter
  return to, options.indent or (to == "toon" and 2 or 0), delimiter, header, schema and schema._compiled, options.quoted
end

---@param options moonsieve.ConvertOptions
---@return integer
local function source_indent(options)
  return options.indent ~= 0 and options.indent or 2
end

--- A copy in which NaN and the infinities are null.
---@param value any
---@param copies table<table, table>
---@param depth integer
---@return any
local function finite(value, copies, depth)
  if type(value) == "number" then
    return value - value == 0 and value or core.null
  elseif type(value) ~= "table" or depth == 0 then
    return value
  elseif not copies[value] then
    local copy = {}
    copies[value] = copy
    for key, member in pairs(value) do
      copy[key] = finite(member, copies, depth - 1)
    end
    setmetatable(copy, getmetatable(value))
  end
  return copies[value]
end

--- Returns whether `format` names a built-in format.
---@param format string
---@return boolean
function convert.is_builtin_format(format)
  return FORMATS[format] ~= nil
end

--- Decodes `text`, which is in `format`.
---@param text string
---@param format string
---@param options? moonsieve.ConvertOptions
---@return any value
---@return moonsieve.Error? err
function convert.decode(text, format, options)
  arguments.check_type("decode: text", text, "string")
  options = arguments.check_options("decode", options, DECODE)
  check("decode", format, nil, options)
  return core.decode_from(
    text,
    options.limits,
    format,
    source_indent(options),
    options.strict ~= false,
    options.ordered
  )
end

--- Encodes `value` in `format`.
---@param value any
---@param format string
---@param options? moonsieve.ConvertOptions
---@return string? text
---@return moonsieve.Error? err
function convert.encode(value, format, options)
  arguments.check_type("encode: value", value, "table|string|number|boolean|userdata")
  options = arguments.check_options("encode", options, ENCODE)
  check("encode", nil, format, options)
  local text, err = core.encode_to(value, options.limits, style(format, options))
  if text then
    return text
  elseif format == "toon" and err and err.kind ~= "limit" then
    -- TOON writes NaN and the infinities as null. Only a value that has them pays for the copy.
    local deepest = 2048
    return core.encode_to(finite(value, {}, deepest), options.limits, style(format, options))
  end
  return nil, err
end

--- Converts `text` from `options.from` to `options.to`, preserving key order and the digits of numbers.
---@param text string
---@param options moonsieve.ConvertOptions
---@return string? text
---@return moonsieve.Error? err
function convert.convert(text, options)
  arguments.check_type("sieve.convert: text", text, "string")
  options = arguments.check_options("sieve.convert", options, CONVERT)
  local from, to = options.from, options.to
  if not (from and to) then
    error("sieve.convert: the options 'from' and 'to' are required", 2)
  end
  check("sieve.convert", from, to, options)
  return core.convert(text, options.limits, from, source_indent(options), options.strict ~= false, style(to, options))
end

return convert

--- The built-in and registered formats by name, with a cache of what each computes for a schema.
local arguments = require("moonsieve.util.arguments")
local errors = require("moonsieve.util.errors")

local format_registry = {}

---@class moonsieve.Format
---@field name string
---@field builtin? boolean
---@field describe fun(schema: moonsieve.Schema): string
---@field carries fun(schema: moonsieve.Schema): boolean?, string?
---@field encode? fun(value: any, schema: moonsieve.Schema?, for_grammar: boolean?): string?, any
---@field gbnf? fun(schema: moonsieve.Schema): string?, string?
---@field read? fun(text: string, first: integer?, last: integer?): any, moonsieve.Error? of a registered format

---@type table<string, moonsieve.Format>
local by_name = {}
local names = {}

---@param schema moonsieve.Schema
---@return moonsieve.Shape
local function shape_of(schema)
  return require("moonsieve.schema.shape").get_shape(schema)
end

for index, name in ipairs({ "json", "toon", "pairs", "rows" }) do
  names[index] = name
  by_name[name] = {
    name = name,
    builtin = true,
    describe = function(schema)
      return require("moonsieve.formats.describe").DESCRIBE_BY_FORMAT[name](shape_of(schema))
    end,
    carries = function(schema)
      local find_problem = require("moonsieve.formats.flat_layout").FIND_ERROR_BY_FORMAT[name]
      local problem = find_problem and find_problem(shape_of(schema))
      return not problem, problem
    end,
    encode = function(value, schema, for_grammar)
      local text, err = require("moonsieve.convert").encode(value, name, { schema = schema, quoted = for_grammar })
      if text and for_grammar and name == "toon" then
        text = require("moonsieve.formats.gbnf.toon").remove_lengths(text)
      end
      return text, err
    end,
    gbnf = function(schema)
      return require("moonsieve.formats.gbnf").build_grammar(shape_of(schema), name)
    end,
  }
end

--- Returns the names of all formats, in the order of their registration.
---@return string[]
function format_registry.get_names()
  return { unpack(names) }
end

--- Returns the format `name`, or nil and an error message.
---@param name string
---@return moonsieve.Format?
---@return string? message
function format_registry.get_format(name)
  if by_name[name] then
    return by_name[name]
  end
  return nil, ("unknown format '%s'; the formats are %s"):format(tostring(name), table.concat(names, ", "))
end

--- Returns the results of `compute(schema)`, cached in `schema` under `format` and `key`. Registering a name again
--- creates another `format`, which has its own cache.
---@param schema moonsieve.Schema
---@param format table
---@param key string
---@param compute fun(schema: moonsieve.Schema): any, any
---@return any, any
function format_registry.call_cached(schema, format, key, compute)
  local memory = rawget(schema, "_formats") or {}
  rawset(schema, "_formats", memory)
  memory[format] = memory[format] or {}
  local answers = memory[format][key] or { require("moonsieve.schema.shape").call_protected(compute, schema) }
  memory[format][key] = answers
  return answers[1], answers[2]
end

--- Returns true if `format` can represent every value of `schema`.
---@param format moonsieve.Format
---@param schema moonsieve.Schema
---@return true?
---@return moonsieve.Error? err says where and why the format would lose something
function format_registry.check_schema(format, schema)
  local carries, why = format_registry.call_cached(schema, format, "carries", format.carries)
  if errors.is_error(why) then
    return nil, why
  elseif not carries then
    local message = ("%s cannot carry this schema%s"):format(format.name, why and ": " .. tostring(why) or "")
    return nil, errors.new("schema", message)
  end
  return true
end

--- Encodes `value` in `format`.
---@param format moonsieve.Format
---@param value any
---@param schema moonsieve.Schema?
---@param for_grammar boolean? write the form that the format's GBNF accepts
---@return string?
---@return moonsieve.Error?
function format_registry.encode_value(format, value, schema, for_grammar)
  if not format.encode then
    return nil, errors.new("usage", ("format '%s' was registered without encode"):format(format.name))
  end
  local text, err = format.encode(value, schema, for_grammar)
  if type(text) ~= "string" then
    return nil,
      errors.is_error(err) and err or errors.new("invalid", tostring(err or format.name .. " cannot hold the value"))
  end
  return text
end

local DEFINITION = {
  name = "string",
  grammar = "string|userdata",
  definitions = "table",
  describe = "string|function",
  encode = "function",
  gbnf = "string|function",
  carries = "function",
}

---@param given any text, or a function of the schema
---@return function?
local function of_schema(given)
  return (given == nil or type(given) == "function") and given or function()
    return given
  end
end

--- Adds a format that an lpeg grammar reads. Registering a name again replaces it, so that a file can be reloaded. This
--- is `sieve.register_format`.
---@param definition table
function format_registry.register(definition)
  arguments.check_type("sieve.register_format: the definition", definition, "table")
  arguments.check_options("sieve.register_format", definition, DEFINITION)
  for _, required in ipairs({ "name", "grammar", "describe" }) do
    arguments.check_type("sieve.register_format: " .. required, definition[required], DEFINITION[required])
  end
  local name = definition.name
  if not name:find("^%a[%w_.-]*$") then
    error("sieve.register_format: a name is a letter and then letters, digits, '_', '.' or '-'", 2)
  elseif name == "auto" or (by_name[name] and by_name[name].builtin) then
    error(("sieve.register_format: '%s' is built in"):format(name), 2)
  end
  local read, problem =
    require("moonsieve.formats.custom.reader").create_reader(definition.grammar, definition.definitions)
  if not read then
    error(("sieve.register_format: the grammar of '%s': %s"):format(name, problem), 2)
  end
  names[#names + 1] = not by_name[name] and name or nil
  by_name[name] = {
    name = name,
    read = read,
    describe = of_schema(definition.describe) --[[@as function]],
    carries = of_schema(definition.carries or true) --[[@as function]],
    encode = definition.encode,
    gbnf = of_schema(definition.gbnf),
  }
end

return format_registry

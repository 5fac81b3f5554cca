--- Compiles JSON Schemas into schema objects.
local arguments = require("moonsieve.util.arguments")
local core = require("moonsieve.core")
local lazy = require("moonsieve.util.lazy")

---@class moonsieve.SchemaOptions
---@field draft? "2020-12"|"2019-09"|"7"|"6"|"4"|integer for documents without `$schema`
---@field resources? table<string, string|table|boolean>|fun(uri: string): string|table|boolean|nil
---@field base_uri? string what relative references resolve against
---@field formats? boolean|table<string, userdata|fun(text: string): any> false asserts none; a table adds your own
---@field defaults? boolean `parse` fills absent optional fields
---@field unknown_keys? "drop" `parse` drops keys that the schema does not name
---@field limits? moonsieve.Limits

---@class moonsieve.Schema
---@field _compiled userdata
---@field options moonsieve.SchemaOptions
---@field _text string
---@field _calls_lua boolean validating may call a format of the user's own
---@field check fun(self: moonsieve.Schema, text: string): true?, moonsieve.Error?
---@field parse fun(self: moonsieve.Schema, reply: string, options?: table): any, any, string?
---@field stream fun(self: moonsieve.Schema, options?: table): any
---@field describe fun(self: moonsieve.Schema, format?: string): string
---@field gbnf fun(self: moonsieve.Schema, format?: string): string?, moonsieve.Error?
---@field short_keys fun(self: moonsieve.Schema, aliases: true|table): any, moonsieve.Error?
local Schema = {}
Schema.__index = Schema
lazy.define_fields(Schema, {
  check = { "moonsieve.schema.check", "check_text" },
  parse = { "moonsieve.formats.parse", "parse" },
  stream = { "moonsieve.formats.parse", "create_stream" },
  describe = { "moonsieve.formats", "describe" },
  gbnf = { "moonsieve.formats", "gbnf" },
  short_keys = { "moonsieve.schema.mapping.short_keys", "new" },
})

local schemas = {}

schemas.OPTIONS = {
  draft = "string|number",
  resources = "table|function",
  base_uri = "string",
  formats = "boolean|table",
  defaults = "boolean",
  unknown_keys = "string",
  limits = "table",
}

local DRAFTS = { ["4"] = 1, ["6"] = 2, ["7"] = 3, ["2019-09"] = 4, ["2020-12"] = 5 } -- as msv_draft numbers them

--- Lua cannot tell `{}` from `[]`, so a schema written as a table is encoded by this outline of a schema.
local OUTLINE = [[{
  "properties": {
    "type": true, "const": true,
    "enum": {"type": "array"}, "examples": {"type": "array"},
    "properties": {"$ref": "#/$defs/map"}, "patternProperties": {"$ref": "#/$defs/map"},
    "required": {"type": "array"},
    "dependentRequired": {"additionalProperties": {"type": "array"}},
    "$defs": {"$ref": "#/$defs/map"}, "definitions": {"$ref": "#/$defs/map"}
  },
  "anyOf": [
    {"properties": {"type": {"const": "object"}, "default": true}},
    {"properties": {"type": {"const": "array"}, "default": {"type": "array"}}}
  ],
  "additionalProperties": {"$ref": "#"}, "items": {"$ref": "#"},
  "$defs": {"map": {"additionalProperties": {"$ref": "#"}}}
}]]
local outline

---@param source string|table|boolean
---@param limits moonsieve.Limits?
---@return string?, moonsieve.Error?
local function text_of(source, limits)
  if type(source) == "string" then
    return source
  end
  outline = outline or core.compile(OUTLINE, {})
  local text, err = core.encode(source, 0, outline, limits)
  if err and err.kind == "invalid" then
    err.kind = "schema"
  end
  return text, err
end

---@param formats boolean|table|nil
---@return { name: string, accepts: function }[]
local function own_formats(formats)
  local list = {}
  for name, check in pairs(type(formats) == "table" and formats or {}) do
    local accepts = check
    if type(check) == "userdata" then
      local whole = check / 0 * -1
      accepts = function(text)
        return whole:match(text)
      end
    elseif type(check) ~= "function" or type(name) ~= "string" then
      error(("sieve.schema: format '%s' must be a function or an lpeg pattern"):format(name), 3)
    end
    list[#list + 1] = { name = name, accepts = accepts }
  end
  return list
end

--- Returns whether `value` is a compiled schema.
---@param value any
---@return boolean
function schemas.is_schema(value)
  return getmetatable(value) == Schema
end

---@param defaults table
---@param given table
---@return table
local function overlay(defaults, given)
  local options = {}
  for _, layer in ipairs({ defaults, given }) do
    for name, value in pairs(layer) do
      local both_list_formats = name == "formats" and type(value) == "table" and type(options[name]) == "table"
      options[name] = both_list_formats and overlay(options[name], value) or value
    end
  end
  return options
end

--- Looks `uri` up in the option `resources`.
---@param resources table|function
---@param uri string
---@return string|table|boolean|nil source
---@return moonsieve.Error? err why it is missing, when a function says
function schemas.get_resource(resources, uri)
  if type(resources) == "function" then
    return resources(uri)
  elseif resources[uri] == nil then
    return resources[uri .. "#"]
  end
  return resources[uri]
end

---@param options moonsieve.SchemaOptions
---@param failed { err: moonsieve.Error? } gets the reason why the last resource could not be had
---@return fun(uri: string): string?
local function resource_loader(options, failed)
  return function(uri)
    local source, text
    source, failed.err = schemas.get_resource(options.resources, uri)
    if source ~= nil then
      text, failed.err = text_of(source, options.limits)
    end
    return text
  end
end

--- Compiles `source`. This is `sieve.schema`.
---@param source string|table|boolean JSON text, a table, a `sieve.types` value or a compiled schema
---@param options? moonsieve.SchemaOptions
---@return moonsieve.Schema? schema
---@return moonsieve.Error? err
function schemas.new(source, options)
  arguments.check_type("sieve.schema: source", source, "string|table|boolean")
  options = arguments.check_options("sieve.schema", options, schemas.OPTIONS)
  local metatable = type(source) == "table" and getmetatable(source)
  if metatable == Schema then
    ---@cast source moonsieve.Schema
    if next(options) == nil then
      return source
    end
    options = overlay(source.options, options)
    source = source._text
  elseif metatable and metatable.__json_schema then
    local defaults
    source, defaults = metatable.__json_schema(source)
    options = overlay(defaults or {}, options)
  end

  local draft = options.draft and DRAFTS[tostring(options.draft)]
  if options.draft and not draft then
    error("sieve.schema: option 'draft' must be '2020-12', '2019-09', '7', '6' or '4'", 2)
  elseif options.unknown_keys and options.unknown_keys ~= "drop" then
    error("sieve.schema: option 'unknown_keys' must be 'drop'", 2)
  end
  local text, err = text_of(source, arguments.check_limits("sieve.schema", options.limits))
  if not text then
    return nil, err
  end
  local failed, formats = {}, own_formats(options.formats)
  local compiled
  compiled, err = core.compile(text, {
    draft = draft,
    base_uri = options.base_uri,
    load_resource = options.resources and resource_loader(options, failed),
    ignore_formats = options.formats == false,
    string_formats = formats,
    fill_defaults = options.defaults,
    drop_unknown_keys = options.unknown_keys == "drop",
    limits = options.limits,
  })
  if not compiled then
    ---@cast err moonsieve.Error
    err.message = failed.err and ("%s (%s)"):format(err.message, failed.err.message) or err.message
    return nil, err
  end
  local schema = { _compiled = compiled, _text = text, _calls_lua = #formats > 0, options = options }
  return setmetatable(schema, Schema), nil
end

--- Validates the Lua value `value`.
---@param value any
---@return true?, moonsieve.Error?
function Schema:validate(value)
  return core.validate(self._compiled, value)
end

--- Returns the schema as one self-contained, ordered 2020-12 table, which the caller may change.
---@return any
function Schema:bundle()
  local bundle, err, has_boxed_number = core.bundle(self._compiled)
  assert(not err, err)
  return has_boxed_number and require("moonsieve.json.digits").unbox_equal_numbers(bundle) or bundle
end

--- Compiles another 2020-12 schema, such as a changed bundle, with this one's options.
---@param source string|table|boolean
---@param options? moonsieve.SchemaOptions options that differ
---@return moonsieve.Schema?, moonsieve.Error?
function Schema:derive(source, options)
  local inherited = overlay(self.options, options or {})
  inherited.draft, inherited.base_uri, inherited.resources = nil, nil, nil
  return schemas.new(source, inherited)
end

return schemas

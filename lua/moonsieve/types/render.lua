--- Converts a `sieve.types` type to JSON Schema.
local json = require("moonsieve.json")

local type_renderer = {}

local set = json.set

---@class moonsieve.TypeRenderer
---@field names table<table, string> of the recursive definitions met so far
---@field definitions table
---@field formats table<string, any>
local Renderer = {}
Renderer.__index = Renderer

---@param types moonsieve.Type[]
---@return table[]
function Renderer:all(types)
  local schemas = json.array({})
  for index, each in ipairs(types) do
    schemas[index] = self:schema(each)
  end
  return schemas
end

---@type table<string, fun(renderer: moonsieve.TypeRenderer, source: moonsieve.Type, schema: table)>
local KINDS = {}

function KINDS.any() end

function KINDS.literal(_, source, schema)
  set(schema, "const", json.copy(source.value))
end

function KINDS.enum(_, source, schema)
  local members, all_strings = json.copy(source.members), true
  for _, member in ipairs(members) do
    all_strings = all_strings and type(member) == "string"
  end
  if all_strings then
    set(schema, "type", "string")
  end
  set(schema, "enum", members)
end

function KINDS.array(renderer, source, schema)
  set(schema, "type", "array")
  set(schema, "items", renderer:schema(source.item))
end

function KINDS.tuple(renderer, source, schema)
  set(schema, "type", "array")
  set(schema, "prefixItems", renderer:all(source.items))
  set(schema, "items", false)
  set(schema, "minItems", #source.items)
end

function KINDS.map(renderer, source, schema)
  set(schema, "type", "object")
  if source.key then
    set(schema, "propertyNames", renderer:schema(source.key))
  end
  set(schema, "additionalProperties", renderer:schema(source.item))
end

function KINDS.object(renderer, source, schema)
  local properties, required = json.object({}, {}), json.array({})
  for _, field in ipairs(source.fields) do
    set(properties, field.name, renderer:schema(field.type))
    required[#required + 1] = not field.type.is_optional and field.name or nil
  end
  set(schema, "type", "object")
  set(schema, "properties", properties)
  if #required > 0 then
    set(schema, "required", required)
  end
  set(schema, "additionalProperties", false)
end

function KINDS.union(renderer, source, schema)
  set(schema, source.keyword, renderer:all(source.branches))
end

function KINDS.reference(renderer, source, schema)
  local definition = source.definition
  if not renderer.names[definition] then
    local name = definition.name
    while renderer.definitions[name] do
      name = name .. "_"
    end
    renderer.names[definition] = name
    set(renderer.definitions, name, true)
    renderer.definitions[name] = renderer:schema(definition.type)
  end
  set(schema, "$ref", "#/$defs/" .. renderer.names[definition])
end

--- A copy of a value in which an empty table is a list wherever its type has one, since Lua cannot tell.
---@param source moonsieve.Type?
---@param value any
---@return any
local function typed(source, value)
  if type(value) ~= "table" or not source then
    return json.copy(value)
  elseif source.definition and source.definition.type.kind ~= "reference" then
    return typed(source.definition.type, value)
  end
  local is_list = source.kind == "array" or source.kind == "tuple"
  for _, branch in ipairs(source.branches or {}) do
    is_list = is_list or branch.kind == "array"
  end
  local copy, inner = json.copy(value), source.items or {}
  for _, field in ipairs(source.fields or {}) do
    inner[field.name] = field.type
  end
  for key, member in pairs(value) do
    copy[key] = typed(inner[key] or source.item, member)
  end
  return is_list and not next(copy) and json.array(copy) or copy
end

--- A later modifier replaces an earlier one of its kind, but all patterns hold.
---@param source moonsieve.Type
---@param schema table
local function add_modifiers(source, schema)
  for _, entry in ipairs(source.keywords) do
    local keyword, value = entry[1], entry[2]
    if keyword == "pattern" and schema.pattern then
      set(schema, "allOf", schema.allOf or json.array({}))
      table.insert(schema.allOf, { pattern = value })
    else
      set(schema, keyword, typed(keyword == "default" and source or nil, value))
    end
  end
end

---@param source moonsieve.Type
---@return table
function Renderer:schema(source)
  local schema = json.object({}, {})
  if KINDS[source.kind] then
    KINDS[source.kind](self, source, schema)
  else
    set(schema, "type", source.kind)
  end
  schema = source.is_nullable and require("moonsieve.schema.emit").add_null_type(schema) or schema
  add_modifiers(source, schema)
  local own = source.own_format
  if own then
    if not rawequal(self.formats[own.name] or own.check, own.check) then
      error(("types: format '%s' is given two different checks"):format(own.name), 0)
    end
    self.formats[own.name] = own.check
  end
  return schema
end

--- Returns the JSON Schema of the type `root`.
---@param root moonsieve.Type
---@return table schema
---@return table<string, any> formats the user's own, by name
function type_renderer.render_schema(root)
  local renderer = setmetatable({ names = {}, definitions = json.object({}, {}), formats = {} }, Renderer)
  local schema = renderer:schema(root)
  if next(renderer.names) then
    set(schema, "$defs", renderer.definitions)
  end
  return schema, renderer.formats
end

return type_renderer

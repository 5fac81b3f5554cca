--- Converts a shape back to plain JSON Schema: no `allOf` or `oneOf`, and `$defs` only for what recurses or repeats.
--- Keywords that the shape omits stay omitted, so values are still validated against the original schema.
local json = require("moonsieve.json")
local shapes = require("moonsieve.schema.shape")

local schema_emit = {}

local set = json.set

-- stylua: ignore
local BOUNDS = {
  "minLength", "maxLength", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "minItems", "maxItems",
  "uniqueItems", "minProperties", "maxProperties",
}
local ANNOTATIONS = { { "description", "description" }, { "default", "default" }, { "strict", "x-strict" } }
local FIRST_OF = { { "patterns", "pattern" }, { "formats", "format" }, { "divisors", "multipleOf" } }

---@class moonsieve.Emitter
---@field names table<string, string>
local Emitter = {}
Emitter.__index = Emitter

---@param nodes moonsieve.Shape[]
---@return table[]
function Emitter:all(nodes)
  local schemas = json.array({})
  for index, node in ipairs(nodes) do
    schemas[index] = self:use(node)
  end
  return schemas
end

---@param node moonsieve.Shape
---@param schema table
function Emitter:object(node, schema)
  local properties, required, keyed = json.object({}, {}), json.array({}), json.object({}, {})
  for _, field in ipairs(node.fields) do
    set(properties, field.name, self:use(field.shape))
    required[#required + 1] = field.required and field.name or nil
  end
  for _, entry in ipairs(node.pattern_properties) do
    set(keyed, entry.pattern, self:use(entry.shape))
  end
  set(schema, "type", "object")
  for _, part in ipairs({ { "properties", properties }, { "required", required }, { "patternProperties", keyed } }) do
    if next(part[2]) then
      set(schema, part[1], part[2])
    end
  end
  if node.property_names then
    set(schema, "propertyNames", self:use(node.property_names))
  end
  if node.additional.kind ~= "any" then
    set(schema, "additionalProperties", self:use(node.additional))
  end
end

---@param node moonsieve.Shape
---@param schema table
function Emitter:array(node, schema)
  set(schema, "type", "array")
  if #node.prefix > 0 then
    set(schema, "prefixItems", self:all(node.prefix))
  end
  set(schema, "items", self:use(node.items))
end

---@param node moonsieve.Shape
---@param schema table
function Emitter:enum(node, schema)
  local values, described = json.array({}), json.array({})
  local all_strings = true
  for index, value in ipairs(node.values) do
    values[index], all_strings = value, all_strings and type(value) == "string"
    described[index] = { const = value, description = node.member_descriptions and node.member_descriptions[index] }
  end
  if all_strings then
    set(schema, "type", "string")
  end
  if node.member_descriptions and next(node.member_descriptions) then
    set(schema, "anyOf", described)
  elseif #values == 1 then
    set(schema, "const", values[1])
  else
    set(schema, "enum", values)
  end
end

---@param node moonsieve.Shape
---@param schema table
function Emitter:union(node, schema)
  set(schema, "anyOf", self:all(node.branches))
end

function Emitter.any() end

---@param node moonsieve.Shape
---@return table
function Emitter:body(node)
  local schema = json.object({}, {})
  if Emitter[node.kind] then
    Emitter[node.kind](self, node, schema)
  else
    set(schema, "type", node.kind)
  end
  for _, keyword in ipairs(BOUNDS) do
    if node[keyword] then
      set(schema, keyword, node[keyword])
    end
  end
  for _, pair in ipairs(FIRST_OF) do
    if node[pair[1]] and node[pair[1]][1] then
      set(schema, pair[2], node[pair[1]][1])
    end
  end
  return schema
end

--- Returns a schema that also allows null. It may be `schema` itself, modified.
---@param schema table
---@return table
function schema_emit.add_null_type(schema)
  if schema.const ~= nil or (schema.anyOf and schema.type) or not (schema.type or schema.anyOf) then
    return json.object({ anyOf = json.array({ schema, { type = "null" } }) }, { "anyOf" })
  elseif schema.anyOf then
    schema.anyOf[#schema.anyOf + 1] = { type = "null" }
  elseif schema.type ~= "null" then
    schema.type = json.array({ schema.type, "null" })
    if schema.enum then
      schema.enum[#schema.enum + 1] = json.null
    end
  end
  return schema
end

---@param node moonsieve.Shape
---@return table|false
function Emitter:use(node)
  if node.kind == "never" then
    return false
  end
  local name = self.names[node.id]
  local schema = name and json.object({ ["$ref"] = "#/$defs/" .. name }, { "$ref" }) or self:body(node)
  schema = node.nullable and schema_emit.add_null_type(schema) or schema
  for _, annotation in ipairs(ANNOTATIONS) do
    if node[annotation[1]] ~= nil then
      set(schema, annotation[2], node[annotation[1]])
    end
  end
  return schema
end

--- Returns the JSON Schema of the shape `root`.
---@param root moonsieve.Shape
---@return table|false
function schema_emit.emit_schema(root)
  local names, named = shapes.assign_definition_names(root)
  local emitter = setmetatable({ names = names }, Emitter)
  local schema, definitions = emitter:use(root), json.object({}, {})
  for _, node in ipairs(named) do
    set(definitions, names[node.id], emitter:body(node))
  end
  if #named > 0 then
    set(schema --[[@as table]], "$defs", definitions)
  end
  return schema
end

return schema_emit

--- Determines the property names that an object schema allows for. A strict dialect closes every object, so none may be
--- missed.
local json = require("moonsieve.json")
local shapes = require("moonsieve.schema.shape")

local property_names = {}

--- Whether a conditional subschema, which a shape leaves out, may call for a key that `known` lacks.
---@param schema any
---@param known table<string, any>
---@return boolean
local function brings_keys(schema, known)
  if type(schema) ~= "table" then
    return false
  end
  local lists = { json.keys(schema.properties or {}), schema.required or {} }
  for _, names in pairs(schema.dependentRequired or {}) do
    lists[#lists + 1] = names
  end
  for _, names in ipairs(lists) do
    for _, name in ipairs(names) do
      if not known[name] then
        return true
      end
    end
  end
  for _, keyword in ipairs({ "allOf", "anyOf", "oneOf", "dependentSchemas" }) do
    for _, member in pairs(schema[keyword] or {}) do
      if brings_keys(member, known) then
        return true
      end
    end
  end
  return schema["$ref"] ~= nil or brings_keys(schema["then"], known) or brings_keys(schema["else"], known)
end

--- Returns the path and the keyword that allow keys beyond the fields of the object `node`, if any does.
---@param node moonsieve.Shape
---@return string? path
---@return string keyword
function property_names.find_open_keyword(node)
  local is_closed, is_sealed = node.additional.kind == "never", false
  for _, site in ipairs(node.subschemas) do
    local schema = site.schema
    is_sealed = is_sealed or schema.unevaluatedProperties == false
    if schema.patternProperties then
      return site.path, "patternProperties"
    elseif not is_closed and (schema.additionalProperties or schema.unevaluatedProperties) then
      return site.path, "additionalProperties"
    end
    for _, keyword in ipairs(is_closed and {} or { "then", "else", "dependentSchemas", "dependentRequired" }) do
      if brings_keys({ [keyword] = schema[keyword] }, node.by_name) then
        return site.path, keyword
      end
    end
  end
  local is_unlisted = node.subschemas.omitted_path or not (is_sealed or node.fields[1] or node.impossible_fields[1])
  return is_unlisted and not is_closed and node.path or nil, "properties"
end

--- Whether two branches come from an `anyOf` beside `properties`, which adds to one object, so that both may hold.
---@param branch moonsieve.Shape
---@param other moonsieve.Shape
---@return boolean
local function may_combine(branch, other)
  for _, site in ipairs(branch.subschemas) do
    for _, shared in ipairs(site.schema.anyOf and site.schema.properties and other.subschemas or {}) do
      if shared.path == site.path then
        return true
      end
    end
  end
  return false
end

--- Returns the fields of the object `node` and, as optional ones, those of the branches of `union` that may hold
--- together with it.
---@param node moonsieve.Shape
---@param union? moonsieve.Shape that it is a branch of
---@return moonsieve.ShapeField[]
function property_names.get_fields(node, union)
  if not union or union.tag or node.additional.kind ~= "any" or property_names.find_open_keyword(node) then
    return node.fields
  end
  local fields, added = table.move(node.fields, 1, #node.fields, 1, {}), {}
  for _, other in ipairs(union.branches) do
    for _, field in ipairs(may_combine(node, other) and other.fields or {}) do
      if not node.by_name[field.name] and not added[field.name] then
        fields[#fields + 1], added[field.name] = { name = field.name, shape = field.shape }, true
      end
    end
  end
  return fields
end

--- Whether a value of the shape may be meant to have a key. Where the writer chooses the keys, "value" is a likely one.
---@param root moonsieve.Shape
---@param key string
---@return boolean
local function declares(root, key)
  for _, node in ipairs(root.branches or { root }) do
    for _, value in ipairs(node.values or {}) do
      if json.type(value) == "object" and value[key] ~= nil then
        return true
      end
    end
    local is_free = node.kind == "any"
      or (node.kind == "object" and (shapes.is_map(node) or property_names.find_open_keyword(node)))
    if (node.by_name and node.by_name[key]) or (is_free and key == "value") then
      return true
    end
  end
  return false
end

--- Returns the key under which to wrap `root`. A server may ignore the schema, so an unwrapped answer must not look
--- like a wrapper.
---@param root moonsieve.Shape
---@return string
function property_names.choose_wrapper_key(root)
  local key = "value"
  while declares(root, key) do
    key = "wrapped_" .. key
  end
  return key
end

return property_names

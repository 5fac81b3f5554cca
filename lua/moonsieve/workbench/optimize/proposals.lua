--- Generates the proposals that need no model. Each has mapping rules, keyed by the fields' paths in the schema.
local acceptance = require("moonsieve.workbench.optimize.acceptance")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local mappings = require("moonsieve.schema.mapping")
local shapes = require("moonsieve.schema.shape")
local short_keys = require("moonsieve.schema.mapping.short_keys")

local proposals = {}

-- An object that seldom holds more fields than this does not earn its braces.
local FEW_FIELDS = 2

---@class moonsieve.MappableField
---@field field moonsieve.ShapeField
---@field data_path string its data path

---@class moonsieve.Proposal
---@field name string
---@field fields table<string, moonsieve.MappingRule>
---@field description? string

--- Returns the fields of `schema` that a mapping rule can apply to, outer ones first.
---@param schema moonsieve.Schema
---@return moonsieve.MappableField[]
function proposals.get_mappable_fields(schema)
  local places, reachable = {}, mappings.get_mappable_paths(schema)
  shapes.walk(shapes.get_shape(schema), function(_, where, field)
    places[#places + 1] = field and reachable[field.path] and { field = field, data_path = where } or nil
  end)
  return places
end

--- Gathers the rule that `rule_for` gives for each field, where the mapping allows that rule.
---@param verb string
---@param schema moonsieve.Schema
---@param rule_for fun(place: moonsieve.MappableField): moonsieve.MappingRule?
---@return moonsieve.Proposal?
local function propose(verb, schema, rule_for)
  local fields, names = {}, {}
  for _, place in ipairs(proposals.get_mappable_fields(schema)) do
    local path = place.field.path
    local rule = not fields[path] and rule_for(place)
    if rule then
      fields[path] = rule
      if mappings.new(schema, { version = mappings.VERSION, fields = fields }) then
        names[#names + 1] = place.data_path
      else
        fields[path] = nil
      end
    end
  end
  return names[1] and { name = verb .. " " .. table.concat(names, ", "), fields = fields }
end

--- A required field gets its default, or else says nothing: an empty string, null or an empty list.
---@param schema moonsieve.Schema
---@param field moonsieve.ShapeField
---@return moonsieve.MappingRule?
local function dropped(schema, field)
  if not field.required then
    return { drop = true }
  end
  local fills = { "", json.null, json.array({}), "(omitted)" }
  if field.shape.default ~= nil then
    table.insert(fills, 1, field.shape.default)
  end
  for _, fill in ipairs(fills) do
    local rule = { drop = true, fill = fill }
    local mapping = mappings.new(schema, { version = mappings.VERSION, fields = { [field.path] = rule } })
    if mapping and acceptance.is_reversible(mapping, schema, {}) then
      return rule
    end
  end
  return nil
end

--- Proposes to drop the fields `names`.
---@param schema moonsieve.Schema
---@param names string[] fields' names or data paths
---@return moonsieve.Proposal?
function proposals.propose_drop(schema, names)
  return propose("drop", schema, function(place)
    for _, name in ipairs(names) do
      if name == place.field.name or name == place.data_path then
        return dropped(schema, place.field)
      end
    end
  end)
end

--- Calls `visit` on whatever lies at a data path in a value.
---@param value any
---@param keys string[]
---@param depth integer
---@param visit fun(found: any)
local function each_at(value, keys, depth, visit)
  if not keys[depth] then
    return visit(value)
  end
  for key, member in pairs(type(value) == "table" and value or {}) do
    if keys[depth] == "*" or keys[depth] == tostring(type(key) == "number" and key - 1 or key) then
      each_at(member, keys, depth + 1, visit)
    end
  end
end

--- Proposes to flatten each object that is small, that recorded values seldom fill, or whose structure the model gets
--- wrong.
---@param schema moonsieve.Schema
---@param training_data moonsieve.TrainingData
---@return moonsieve.Proposal?
function proposals.propose_flatten(schema, training_data)
  return propose("flatten", schema, function(place)
    local node, filled = place.field.shape, 0
    if node.kind ~= "object" then
      return nil
    end
    for _, value in ipairs(training_data.values) do
      each_at(value, json_pointer.split_keys(place.data_path), 1, function(found)
        filled = filled + (json.type(found) == "object" and #json.keys(found) > FEW_FIELDS and 1 or 0)
      end)
    end
    local seldom = #node.fields <= FEW_FIELDS or filled < #training_data.values / 2
    return (seldom or training_data.failures_by_path[place.data_path]) and { flatten = true } or nil
  end)
end

--- Proposes to require each optional field that has a default, and to default each required field that the model omits.
---@param schema moonsieve.Schema
---@param training_data moonsieve.TrainingData
---@return moonsieve.Proposal?
function proposals.propose_defaults(schema, training_data)
  return propose("make explicit the default of", schema, function(place)
    local field, trouble = place.field, training_data.failures_by_path[place.data_path]
    if field.shape.default == nil then
      return nil
    elseif not field.required then
      return { required = true }
    end
    return trouble and trouble.codes.required and { default = field.shape.default } or nil
  end)
end

--- Proposes short keys. Enum members are unchanged, since the model chooses by their words.
---@param schema moonsieve.Schema
---@return moonsieve.Proposal?
function proposals.propose_short_keys(schema)
  local data, fields = short_keys.build_mapping_data(schema, true), {}
  for path, rule in pairs(data and data.fields or {}) do
    fields[path] = rule.key and { key = rule.key }
  end
  return next(fields) and { name = "shorten keys", fields = fields }
end

return proposals

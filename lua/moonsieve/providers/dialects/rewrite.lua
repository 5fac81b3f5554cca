--- Translates a schema into a provider's dialect. The result may allow more than the original, which the validator
--- refuses; it must never forbid a declared property or enum member, or the model would be forced into a wrong answer.
local decoder_limits = require("moonsieve.schema.decoder_limits")
local dialects = require("moonsieve.providers.dialects.definitions")
local json = require("moonsieve.json")
local keywords = require("moonsieve.schema.keywords")
local property_names = require("moonsieve.providers.dialects.property_names")
local scalars = require("moonsieve.schema.shape.scalars")
local shapes = require("moonsieve.schema.shape")

local dialect_rewrite = {}

---@class moonsieve.SchemaTranslation
---@field unsupported_keyword? { path: string, keyword: string, description: string } why translation failed
---@field root table the rewritten schema, without the wrapper
---@field raw_json any all of it, as JSON
---@field definitions table<string, table> by `$ref`
---@field is_wrapped boolean the answer is the one property of an object
---@field wrapper_key string the name of that property
---@field added_nulls table<table, table<string, true>> for each object, the properties where null stands for absent
---@field adds_nulls boolean
---@field dropped_keywords { path: string, keyword: string }[]
---@field counts table<string, integer>

local MOST_NODES = 20000
local LONG_ENUM = 250
local LIMIT_NAMES = {
  properties = "properties",
  depth = "levels of nesting",
  members = "enum members",
  characters = "characters of names and members",
  long_enum = "characters in one long enum",
  optional = "optional properties",
  unions = "unions",
}
-- In this order, since a subset's rule may look at the keywords before it.
-- stylua: ignore
local CONSTRAINTS = {
  "format", "pattern", "minLength", "maxLength", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum",
  "multipleOf", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties",
}
-- stylua: ignore
local NEVER_SENT = {
  "not", "if", "contains", "dependentRequired", "dependentSchemas", "patternProperties", "propertyNames",
  "unevaluatedItems",
}

---@class moonsieve.DialectRewriter: moonsieve.SchemaTranslation
---@field subset moonsieve.Dialect
---@field seen table<string, true> what `dropped_keywords` already has
---@field names table<string, string> of the shapes that are defined once and referred to, by id
---@field entered table<string, true?> the ids of the shapes around the one being written, within its definition
local Rewriter = {}
Rewriter.__index = Rewriter

---@param path string
---@param keyword string
---@param what string
local function give_up(path, keyword, what)
  error({ path = path, keyword = keyword, description = what })
end

--- The first of a shape's subschemas that has a keyword.
---@param node moonsieve.Shape
---@param keyword string
---@return moonsieve.Subschema?
local function site_of(node, keyword)
  for _, site in ipairs(node.subschemas) do
    if site.schema[keyword] ~= nil then
      return site
    end
  end
end

--- Whether subschemas without `type` show by these keywords that they mean an object, and an array.
---@param node moonsieve.Shape
---@return { object: any, array: any }
local function hinted_kinds(node)
  return { object = site_of(node, "properties"), array = site_of(node, "items") or site_of(node, "prefixItems") }
end

--- Puts words before those that a schema has already.
---@param schema table
---@param words? string
local function describe(schema, words)
  if words then
    json.set(schema, "description", schema.description and words .. " " .. schema.description or words)
  end
end

---@param schema table
---@return table
local function or_null(schema)
  local union = schema.anyOf and schema or { anyOf = { schema } }
  table.insert(union.anyOf, { type = "null" })
  return union
end

---@param name string
---@param amount? integer
function Rewriter:count(name, amount)
  self.counts[name] = (self.counts[name] or 0) + (amount or 1)
end

---@param path string
---@param keyword string
function Rewriter:drop(path, keyword)
  local place = path .. "/" .. keyword
  if not self.seen[place] then
    self.seen[place] = true
    table.insert(self.dropped_keywords, { path = path, keyword = keyword })
  end
end

--- Whatever the subset cannot enforce goes into the description, where the model still reads it.
---@param node moonsieve.Shape
---@param schema table
---@param is_untyped? boolean
function Rewriter:constrain(node, schema, is_untyped)
  local notes, family = {}, scalars.get_json_type(node.kind)
  for _, keyword in ipairs(CONSTRAINTS) do
    local rule, tightest = self.subset.keywords[keyword], node[keyword]
    if keyword == "maxItems" and node.kind == "array" and decoder_limits.get_tuple_size(node) then
      rule = self.subset.supports_max_items
    end
    for _, site in ipairs((is_untyped or keywords.CONSTRAINED_TYPE[keyword] == family) and node.subschemas or {}) do
      local value = site.schema[keyword]
      local is_implied = value and json.is_number(tightest) and shapes.to_number(tightest) ~= shapes.to_number(value)
      if value and not is_implied and not json.equal(schema[keyword] or json.null, value) then
        local sent = keyword == "pattern" and decoder_limits.widen_pattern(value) or value
        local verdict = schema[keyword] == nil and (rule == true or (rule and rule(sent, schema)))
        if verdict then
          json.set(schema, keyword, type(verdict) == "string" and verdict or sent)
        end
        if not verdict or sent ~= value then
          self:drop(site.path, keyword)
          notes[#notes + 1] = decoder_limits.format_note(keyword, value)
        end
      end
    end
  end
  describe(schema, notes[1] and "(" .. table.concat(notes, ", ") .. ")")
  for _, keyword in ipairs(NEVER_SENT) do
    for _, site in ipairs(node.subschemas) do
      if site.schema[keyword] ~= nil then
        self:drop(site.path, keyword)
      end
    end
  end
  for index, site in ipairs(node.kind == "object" and node.subschemas or {}) do
    -- Closing an object does the work of `unevaluatedProperties: false`, where that sees all the object's subschemas.
    local rule = site.schema.unevaluatedProperties
    local sees_all = index == 1 or site.path == node.path
    if rule ~= nil and rule ~= true and not (rule == false and sees_all and schema.additionalProperties == false) then
      self:drop(site.path, "unevaluatedProperties")
    end
  end
  if node.subschemas.omitted_path then
    self:drop(node.path, node.omitted_keywords["$ref"] and "$ref" or "anyOf")
  end
end

---@param node moonsieve.Shape
---@param schema table
function Rewriter:enum(node, schema)
  local members, types, characters, fits = node.values, json.object({}, {}), 0, true
  for _, member in ipairs(members) do
    local name = assert(json.type(member))
    json.set(types, type(member) == "number" and member % 1 == 0 and "integer" or name, true)
    fits = fits and (not self.subset.enum_types or self.subset.enum_types[name])
    characters = characters + (name == "string" and #member or 0)
  end
  types.integer = not types.number and types.integer or nil
  local names, keyword = json.keys(types), site_of(node, "const") and "const" or "enum"
  json.set(schema, "type", names[2] and names or names[1])
  self:count("unions", names[2] and 1 or 0)
  if not fits then
    local path = assert(site_of(node, keyword)).path
    if self.subset.is_closed then
      give_up(path, keyword, "a member that is an object or an array")
    end
    self:drop(path, keyword)
    return describe(schema, ("(one of: %s)"):format(json.encode(members)))
  elseif keyword == "const" and self.subset.keywords.const then
    json.set(schema, "const", members[1])
  else
    json.set(schema, "enum", members)
  end
  self:count("members", #members)
  self:count("characters", characters)
  self.counts.long_enum = math.max(self.counts.long_enum or 0, #members > LONG_ENUM and characters or 0)
end

--- A shape inside an object or an array. One that no subschema speaks of has no path of its own to report.
---@param outer moonsieve.Shape
---@param node moonsieve.Shape
---@param depth integer of `outer`
---@return table?
function Rewriter:inner(outer, node, depth)
  if self.subset.is_closed and not node.source_subschemas[1] then
    give_up(outer.path, "type", "a value of any type")
  end
  return self:place(node, depth + 1)
end

---@param node moonsieve.Shape
---@param schema table
---@param depth integer
---@param union? moonsieve.Shape
---@return boolean possible
function Rewriter:object(node, schema, depth, union)
  local subset, opening, keyword = self.subset, property_names.find_open_keyword(node)
  if subset.is_closed and opening then
    give_up(opening, keyword, "an object whose keys are not all listed")
  end
  local properties, required, nulls = json.object({}, {}), json.array({}), {}
  for _, field in ipairs(property_names.get_fields(node, union)) do
    local name, property = field.name, self:inner(node, field.shape, depth)
    if property then
      -- Where null is already a value of the property, it stays one; elsewhere it stands for "absent".
      if subset.all_required and not field.required and not field.shape.nullable and field.shape.kind ~= "null" then
        property, nulls[name], self.adds_nulls = or_null(property), true, true
      end
      json.set(properties, name, property)
      required[#required + 1] = (field.required or subset.all_required) and name or nil
      self:count("properties")
      self:count("characters", #name)
      self:count("optional", field.required and 0 or 1)
    elseif field.required then
      return false
    end
  end
  self.added_nulls[schema] = nulls
  if node.fields[1] or not opening then
    json.set(schema, "properties", properties)
    json.set(schema, "required", required)
  end
  if opening then
    local is_free = node.pattern_properties[1] ~= nil or node.additional.kind == "any"
    json.set(schema, "additionalProperties", is_free or self:inner(node, node.additional, depth) or false)
  elseif subset.is_closed or node.additional.kind == "never" then
    json.set(schema, "additionalProperties", false)
  end
  return true
end

--- Without tuples, each item may be any of the tuple's items.
---@param node moonsieve.Shape
---@param schema table
---@param depth integer
function Rewriter:array(node, schema, depth)
  local choices = {}
  for index, item in ipairs(node.prefix) do
    choices[index] = self:inner(node, item, depth) or give_up(item.path, "prefixItems", "an impossible item")
  end
  local has_items = not choices[1] or site_of(node, "items")
  local rest = has_items and self:inner(node, node.items, depth)
  if not choices[1] then
    if not rest and self.subset.is_closed then
      give_up(node.path, "items", "an array that must be empty")
    end
    json.set(schema, rest and "items" or "maxItems", rest or 0)
  elseif self.subset.supports_tuples then
    json.set(schema, "prefixItems", choices)
    json.set(schema, "items", has_items and (rest or false))
  else
    self:drop(assert(site_of(node, "prefixItems")).path, "prefixItems")
    self:count("unions")
    choices[#choices + 1] = rest
    json.set(schema, "items", { anyOf = choices })
  end
end

--- A shape of one type, or an enum.
---@param node moonsieve.Shape
---@param depth integer
---@param union? moonsieve.Shape
---@return table?
function Rewriter:single(node, depth, union)
  local schema, kind = json.object({ type = node.kind }, { "type" }), node.kind
  local is_untyped = kind == "any" or (node.is_untyped and not hinted_kinds(node)[kind])
  if is_untyped and self.subset.is_closed then
    give_up(node.path, "type", "a value of any type")
  elseif is_untyped then
    schema.type = self.subset.any_type
  end
  if kind == "enum" then
    self:enum(node, schema)
  elseif kind == "array" then
    self:array(node, schema, depth)
  elseif kind == "object" and not self:object(node, schema, depth, union) and not is_untyped then
    return nil
  end
  self.counts.depth = math.max(self.counts.depth or 0, (kind == "object" or kind == "array") and depth or 0)
  self:constrain(node, schema, is_untyped)
  return schema
end

--- A shape in full, but for its null and its description, which belong to the place where it is used.
---@param node moonsieve.Shape
---@param depth integer
---@param union? moonsieve.Shape
---@return table?
function Rewriter:body(node, depth, union)
  self:count("nodes")
  -- `oneOf` is sent as `anyOf`, which differs only where branches may overlap.
  if node.omitted_keywords and node.omitted_keywords.oneOf then
    self:drop(node.omitted_keywords.oneOf:match("^(.*)/oneOf$"), "oneOf")
  end
  if self.counts.nodes > MOST_NODES or not (node.subschemas or node.typed_nodes) then
    give_up("", "$ref", "a schema of this size")
  elseif node.subschemas then
    return self:single(node, depth, union)
  end
  -- Unlike `branches`, these keep each enum apart, with its description.
  local choices, written = {}, {}
  for _, branch in ipairs(node.typed_nodes) do
    -- Subschemas without `type` have a branch for each type that they mention: send those hinted at, or else one.
    local hinted = branch.is_untyped and hinted_kinds(branch)
    local is_meant = not hinted or hinted[branch.kind] or not (next(hinted) or written[branch.subschemas])
    choices[#choices + 1] = is_meant and branch.kind ~= "null" and self:place(branch, depth, node) or nil
    written[branch.subschemas] = true
  end
  if #choices == 1 and choices[1].type then
    return choices[1]
  end
  self:count("unions", choices[1] and 1 or 0)
  return choices[1] and { anyOf = choices }
end

---@param node moonsieve.Shape
---@param depth integer
---@param union? moonsieve.Shape that it is a branch of
---@param in_full? boolean not as a mere `$ref`
---@return table? schema nil if no value fits
function Rewriter:place(node, depth, union, in_full)
  local name, schema = not in_full and self.names[node.id], nil
  if name then
    local target = "#/$defs/" .. name
    if not self.definitions[target] then
      local entered = self.entered
      self.definitions[target], self.entered = {}, {}
      self.definitions[target] = self:body(node, depth, union) or give_up(node.path, "$ref", "an impossible schema")
      self.entered = entered
    end
    -- No keyword may stand beside a reference.
    schema = node.description and { anyOf = { { ["$ref"] = target } } } or { ["$ref"] = target }
  elseif self.entered[node.id] then
    give_up(node.source_subschemas and node.source_subschemas[1].path or node.path, "$ref", "this recursion")
  else
    self.entered[node.id] = true
    schema = self:body(node, depth, union)
    self.entered[node.id] = nil
  end
  if not schema then
    return node.nullable and { type = "null" } or nil
  end
  describe(schema, node.description)
  if not node.nullable then
    return schema
  end
  for _, branch in ipairs(node.typed_nodes) do
    if branch.kind == "null" then
      self:constrain(branch, {})
    end
  end
  self:count("unions", schema.anyOf and 0 or 1)
  if type(schema.type) == "string" and schema.enum == nil and schema.const == nil then
    schema.type = { schema.type, "null" }
    return schema
  end
  return or_null(schema)
end

---@param root moonsieve.Shape
---@param object_root? boolean
function Rewriter:run(root, object_root)
  self.names = self.subset.inlines_references and {} or shapes.assign_definition_names(root)
  self.root = self:place(root, 1, nil, true) or give_up("", "type", "an impossible schema")
  local top = assert(self.root)
  self.is_wrapped = (object_root and top.type ~= "object") or false
  if self.is_wrapped then
    self:count("depth")
    local key = self.wrapper_key
    top = { type = "object", properties = { [key] = top }, required = { key }, additionalProperties = false }
    top = json.object(top, { "type", "properties", "required", "additionalProperties" })
  end
  for name, limit in pairs(self.subset.limits or {}) do
    if (self.counts[name] or 0) > limit then
      give_up("", "properties", ("more than %d %s"):format(limit, LIMIT_NAMES[name]))
    end
  end
  for target, definition in pairs(self.definitions) do
    top["$defs"] = top["$defs"] or {}
    top["$defs"][target:match("[^/]*$")] = definition
  end
  self.raw_json = json.raw(assert(json.encode(top)))
end

---@param schema table a compiled schema
---@param dialect string
---@param object_root? boolean
---@return moonsieve.SchemaTranslation
local function translate(schema, dialect, object_root)
  local root = shapes.get_shape(schema)
  local state = {
    subset = dialects[dialect],
    is_wrapped = false,
    wrapper_key = property_names.choose_wrapper_key(root),
    adds_nulls = false,
  }
  state.definitions, state.added_nulls, state.entered = {}, {}, {}
  state.dropped_keywords, state.seen, state.counts = {}, {}, {}
  local ok, obstacle = pcall(Rewriter.run, setmetatable(state, Rewriter), root, object_root)
  if ok then
    return state
  elseif type(obstacle) ~= "table" then
    error(obstacle, 0)
  end
  -- A server that only reads the schema can still be given all of it.
  local bundle = schema:bundle()
  decoder_limits.move_to_descriptions(bundle)
  local is_object = type(bundle) == "table" and bundle.type == "object"
  state.raw_json = json.raw(assert(json.encode(is_object and bundle or { type = "object" })))
  state.unsupported_keyword, state.is_wrapped, state.root, state.adds_nulls = obstacle, not is_object, {}, false
  return state
end

local translations = setmetatable({}, { __mode = "k" })

--- Returns `schema` in `dialect`, which is computed once.
---@param schema table a compiled schema
---@param dialect string
---@param object_root? boolean wrap any other root, as a tool's parameters need
---@return moonsieve.SchemaTranslation
function dialect_rewrite.translate_schema(schema, dialect, object_root)
  object_root = object_root or dialects[dialect].requires_object_root
  local known, key = translations[schema] or {}, object_root and dialect .. " object" or dialect
  known[key] = known[key] or translate(schema, dialect, object_root)
  translations[schema] = known
  return known[key]
end

--- Returns whether the strict schemas in `list` together stay within the per-request limits of `dialect`.
---@param list moonsieve.SchemaTranslation[]
---@param dialect string
---@return boolean
function dialect_rewrite.is_within_request_limits(list, dialect)
  local limits, optional, unions = dialects[dialect].limits or {}, 0, 0
  for _, translation in ipairs(list) do
    optional, unions = optional + (translation.counts.optional or 0), unions + (translation.counts.unions or 0)
  end
  return not limits.schemas or (#list <= limits.schemas and optional <= limits.optional and unions <= limits.unions)
end

return dialect_rewrite

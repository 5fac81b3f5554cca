--- Tables of the JSON Schema 2020-12 keywords: the type that each applies to, and which of them contain subschemas.
local json = require("moonsieve.json")

local keywords = {}

---@param groups table<string, string> each value's keywords, separated by spaces
---@return table<string, string>
local function by_keyword(groups)
  local index = {}
  for value, names in pairs(groups) do
    for name in names:gmatch("%S+") do
      index[name] = value
    end
  end
  return index
end

--- The type of value that each assertion constrains.
keywords.CONSTRAINED_TYPE = by_keyword({
  string = "minLength maxLength pattern format",
  number = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
  array = "items prefixItems minItems maxItems uniqueItems contains minContains maxContains unevaluatedItems",
  object = [[properties patternProperties additionalProperties propertyNames required minProperties maxProperties
    dependentRequired dependentSchemas unevaluatedProperties]],
  any = "type enum const not if then else $dynamicRef",
})

--- The inclusive bounds on each type of value, or on its size.
keywords.BOUNDS_BY_TYPE = {
  string = { min = "minLength", max = "maxLength" },
  number = { min = "minimum", max = "maximum" },
  array = { min = "minItems", max = "maxItems" },
  object = { min = "minProperties", max = "maxProperties" },
}

--- Whether a keyword's value is a schema, a list of them or a map of them.
keywords.SUBSCHEMA_CONTAINER = by_keyword({
  schema = [[items contains unevaluatedItems additionalProperties propertyNames unevaluatedProperties not if then
    else contentSchema]],
  list = "allOf anyOf oneOf prefixItems",
  map = "properties patternProperties dependentSchemas $defs",
})

--- Keywords that assert nothing themselves, with those that older drafts and OpenAPI spell differently.
keywords.NON_ASSERTING = by_keyword({
  annotation = [[title description default examples example deprecated readOnly writeOnly $comment contentEncoding
    contentMediaType discriminator externalDocs xml]],
  core = "$schema $id $ref $anchor $dynamicAnchor $vocabulary",
  older = "id definitions dependencies additionalItems nullable $recursiveRef $recursiveAnchor",
})

--- Returns the subschemas directly under `keyword`, each with its key if the keyword contains several.
---@param schema table
---@param keyword string
---@return { key: string|integer|nil, schema: table|boolean }[]
function keywords.get_subschemas(schema, keyword)
  local holds, value, found = keywords.SUBSCHEMA_CONTAINER[keyword], schema[keyword], {}
  if holds == "schema" then
    found[1] = { schema = value }
  elseif holds then
    for index, entry in ipairs(holds == "map" and json.keys(value) or value) do
      found[index] = holds == "map" and { key = entry, schema = value[entry] } or { key = index, schema = entry }
    end
  end
  return found
end

return keywords

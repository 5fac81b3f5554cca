--- Derives a schema from the root of another, preserving its references.
local json = require("moonsieve.json")

local schema_derive = {}

local WHOLE = "#/$defs/moonsieve_whole"
local DATA = { const = true, default = true, enum = true, examples = true }
local NAMED = { properties = true, patternProperties = true, dependentSchemas = true, ["$defs"] = true }

---@param node any a schema, or a list of them
---@return boolean changed
local function redirect(node)
  if type(node) ~= "table" then
    return false
  end
  local changed = node["$ref"] == "#"
  if changed then
    node["$ref"] = WHOLE
  end
  for keyword, child in pairs(node) do
    if NAMED[keyword] then
      for _, member in pairs(child) do
        changed = redirect(member) or changed
      end
    elseif not DATA[keyword] then
      changed = redirect(child) or changed
    end
  end
  return changed
end

--- Compiles `build(root, definitions)` with the options and definitions of `schema`. References keep their meaning.
---@param schema moonsieve.Schema
---@param build fun(root: any, definitions: table?): table gets the root apart from its `$defs`
---@return moonsieve.Schema?, moonsieve.Error?
function schema_derive.derive_schema(schema, build)
  local root = schema:bundle()
  local definitions
  if type(root) == "table" then
    local recursive = redirect(root)
    definitions = root["$defs"]
    root["$defs"], root["$schema"], root["$id"] = nil, nil, nil
    if recursive then
      definitions = definitions or {}
      json.set(definitions, WHOLE:match("[^/]+$"), root)
    end
  end
  local derived = build(root, definitions)
  derived["$defs"] = definitions
  return schema:derive(derived)
end

return schema_derive

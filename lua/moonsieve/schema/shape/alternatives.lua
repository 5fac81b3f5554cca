--- Expands references and combinators: a schema becomes alternatives, each a list of plain subschemas that must all
--- hold.
local json_pointer = require("moonsieve.util.json_pointer")

local alternatives = {}

-- Unions side by side and unions inside unions both grow exponentially. Past these counts one is left out of the view.
local MAX_PRODUCT = 256
local MAX_NESTED = 2048

---@class moonsieve.Subschema a subschema and its place in the bundle
---@field schema any a table or a boolean; in an alternative, always a table
---@field path string
---@field name? string its name in `$defs`

---@class moonsieve.Alternative
---@field [integer] moonsieve.Subschema
---@field one_of_path? string the path of a `oneOf` that it came through
---@field omitted_path? string the path of a union, or of a reference to a meta-schema, that was left out

--- Returns the subschema under `keyword`, and under `key` within it.
---@param subschema moonsieve.Subschema
---@param keyword string
---@param key? string|integer a property name, or a position from 1
---@return moonsieve.Subschema
function alternatives.get_subschema(subschema, keyword, key)
  local schema, path = subschema.schema[keyword], subschema.path .. "/" .. keyword
  if key == nil then
    return { schema = schema, path = path }
  end
  return { schema = schema[key], path = json_pointer.append_key(path, type(key) == "number" and key - 1 or key) }
end

---@param left moonsieve.Alternative
---@param right moonsieve.Alternative
---@return moonsieve.Alternative
local function both(left, right)
  local joined, seen =
    { one_of_path = left.one_of_path or right.one_of_path, omitted_path = left.omitted_path or right.omitted_path }, {}
  for _, side in ipairs({ left, right }) do
    for _, site in ipairs(side) do
      if not seen[site.path] then
        seen[site.path] = true
        joined[#joined + 1] = site
      end
    end
  end
  return joined
end

---@param lefts moonsieve.Alternative[]
---@param rights moonsieve.Alternative[]
---@param path string where `rights` come from
---@return moonsieve.Alternative[]
local function product(lefts, rights, path)
  if #lefts > 1 and #rights > 1 and #lefts * #rights > MAX_PRODUCT then
    rights = { { omitted_path = path } }
  end
  local all = {}
  for _, left in ipairs(lefts) do
    for _, right in ipairs(rights) do
      all[#all + 1] = both(left, right)
    end
  end
  return all
end

--- Returns the subschema of `bundle` that the `$ref` value `reference` refers to.
---@param bundle table|boolean
---@param reference string
---@return moonsieve.Subschema? target nil for a standard meta-schema, which is not in the bundle
function alternatives.resolve_reference(bundle, reference)
  local name = json_pointer.get_definition_name(reference)
  if reference:sub(1, 1) ~= "#" then
    return nil
  elseif not name then
    return { schema = bundle, path = "" }
  end
  return { schema = bundle["$defs"][name], path = reference:sub(2), name = name }
end

--- `"not": {}` is how older drafts and Zod write `false`.
---@param schema any
---@return boolean
local function is_anything(schema)
  return schema == true or (type(schema) == "table" and next(schema) == nil)
end

--- Returns a function that expands a conjunction of the subschemas of `bundle` into its alternatives.
---@param bundle table|boolean
---@return fun(sites: moonsieve.Subschema[]): moonsieve.Alternative[]
function alternatives.create_expander(bundle)
  local known = {}

  local expand

  local function choices(site, keyword)
    local all, path = {}, site.path .. "/" .. keyword
    local mark = { one_of_path = keyword == "oneOf" and path or nil }
    for index in ipairs(site.schema[keyword]) do
      for _, choice in ipairs(expand(alternatives.get_subschema(site, keyword, index))) do
        all[#all + 1] = both(mark, choice)
      end
    end
    if #all > math.max(MAX_NESTED, #site.schema[keyword] * 2) then
      return { { omitted_path = path } }, path
    end
    return all, path
  end

  function expand(site)
    local schema = site.schema
    if type(schema) == "boolean" then
      return schema and { {} } or {}
    elseif is_anything(schema["not"]) then
      return {}
    elseif known[site.path] then
      return known[site.path]
    end
    local all = { { site } }
    if schema["$ref"] then
      local target, path = alternatives.resolve_reference(bundle, schema["$ref"]), site.path .. "/$ref"
      all = product(all, target and expand(target) or { { omitted_path = path } }, path)
    end
    for index in ipairs(schema.allOf or {}) do
      local part = alternatives.get_subschema(site, "allOf", index)
      all = product(all, expand(part), part.path)
    end
    for _, keyword in ipairs({ "anyOf", "oneOf" }) do
      if schema[keyword] then
        all = product(all, choices(site, keyword))
      end
    end
    known[site.path] = all
    return all
  end

  return function(sites)
    local all = { {} }
    for _, site in ipairs(sites) do
      all = product(all, expand(site), site.path)
    end
    return all
  end
end

return alternatives

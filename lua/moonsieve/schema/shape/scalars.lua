--- Computes the parts of a shape that contain no subschemas: types, enum members and bounds.
local json = require("moonsieve.json")
local keywords = require("moonsieve.schema.keywords")

local scalars = {}

local TYPES = { "object", "array", "string", "number", "integer", "boolean", "null" }
local LOWER_BOUNDS = { "minLength", "minimum", "exclusiveMinimum", "minItems", "minProperties" }
local UPPER_BOUNDS = { "maxLength", "maximum", "exclusiveMaximum", "maxItems", "maxProperties" }
local LISTS = { pattern = "patterns", format = "formats", multipleOf = "divisors" }

--- Returns the nearest double to the JSON number `value`, which may be boxed.
---@param value any
---@return number
function scalars.to_number(value)
  return type(value) == "number" and value or tonumber((json.encode(value))) --[[@as number]]
end

--- Returns the JSON type of the shape kind or type name `kind`: "integer" becomes "number".
---@param kind string?
---@return string
function scalars.get_json_type(kind)
  return kind == "integer" and "number" or kind or "none"
end

--- Returns a string that is equal for equal JSON values.
---@param value any
---@return string
function scalars.compute_value_key(value)
  local kind = json.type(value)
  if kind == "string" then
    return ("%q"):format(value)
  elseif kind ~= "object" and kind ~= "array" then
    return value == 0 and "0" or assert(json.encode(value))
  end
  local parts = {}
  for index, key in ipairs(kind == "object" and json.keys(value) or value) do
    parts[index] = kind == "object" and ("%q:%s"):format(key, scalars.compute_value_key(value[key]))
      or scalars.compute_value_key(key)
  end
  if kind == "object" then
    table.sort(parts)
  end
  return kind .. "(" .. table.concat(parts, ",") .. ")"
end

---@param schema table
---@param name string
---@return boolean
local function allows(schema, name)
  for _, given in ipairs(type(schema.type) == "table" and schema.type or { schema.type }) do
    if given == name or (given == "number" and name == "integer") then
      return true
    end
  end
  return schema.type == nil
end

--- Returns the JSON types that the keywords of the subschemas apply to.
---@param subschemas moonsieve.Subschema[]
---@return table<string, true>
function scalars.get_constrained_types(subschemas)
  local mentioned = {}
  for _, site in ipairs(subschemas) do
    for keyword in pairs(site.schema) do
      mentioned[keywords.CONSTRAINED_TYPE[keyword] or "any"] = true
    end
  end
  return mentioned
end

--- Returns the types that all the subschemas allow. If none has `type`, returns those that their keywords apply to, and
--- true.
---@param subschemas moonsieve.Subschema[]
---@return string[] kinds
---@return boolean loose
function scalars.get_allowed_types(subschemas)
  local loose, mentioned = true, scalars.get_constrained_types(subschemas)
  for _, site in ipairs(subschemas) do
    loose = loose and site.schema.type == nil
  end
  local kinds = {}
  for _, name in ipairs(TYPES) do
    local allowed = not loose or mentioned[name]
    for _, site in ipairs(subschemas) do
      allowed = allowed and allows(site.schema, name)
    end
    if allowed and not (name == "integer" and kinds[#kinds] == "number") then
      kinds[#kinds + 1] = name
    end
  end
  if loose and #kinds == 0 then
    return { "any" }, false
  end
  return kinds, loose
end

---@param values any[]?
---@param allowed any[]
---@return any[]
local function among(values, allowed)
  local present, common = {}, {}
  for _, value in ipairs(allowed) do
    present[scalars.compute_value_key(value)] = true
  end
  for _, value in ipairs(values or allowed) do
    local identity = scalars.compute_value_key(value)
    if present[identity] then
      present[identity] = nil
      common[#common + 1] = value
    end
  end
  return common
end

--- Returns the values of `enum` and `const` that the types and bounds beside them allow, or nil without either keyword.
---@param subschemas moonsieve.Subschema[]
---@param formats any the schema's `formats` option
---@return any[]?
function scalars.get_enum_values(subschemas, formats)
  local values, filters = nil, json.array({})
  for _, site in ipairs(subschemas) do
    if site.schema.enum then
      values = among(values, site.schema.enum)
    end
    if site.schema.const ~= nil then
      values = among(values, { site.schema.const })
    end
  end
  if not values then
    return nil
  end
  for _, site in ipairs(subschemas) do
    for keyword, value in pairs(site.schema) do
      local subject = keywords.CONSTRAINED_TYPE[keyword]
      if keyword == "type" or subject == "string" or subject == "number" then
        filters[#filters + 1] = { [keyword] = value }
      end
    end
  end
  if #filters == 0 then
    return values
  end
  local filter, kept = assert(require("moonsieve.schema").new({ allOf = filters }, { formats = formats })), {}
  for _, value in ipairs(values) do
    if filter:validate(value) then
      kept[#kept + 1] = value
    end
  end
  return kept
end

---@param node moonsieve.Shape
---@param site moonsieve.Subschema
---@param names string[]
---@param sign integer 1 where the larger bound is the tighter
local function tighten(node, site, names, sign)
  for _, name in ipairs(names) do
    local bound = site.schema[name]
    if bound and keywords.CONSTRAINED_TYPE[name] == scalars.get_json_type(node.kind) then
      local is_count = keywords.CONSTRAINED_TYPE[name] ~= "number"
      local gain = node[name] and sign * (scalars.to_number(bound) - scalars.to_number(node[name])) or 1
      if gain > 0 then
        node[name] = is_count and scalars.to_number(bound) or bound
      elseif gain == 0 and not is_count and not json.equal(bound, node[name]) then
        node.omitted_keywords = node.omitted_keywords or {}
        node.omitted_keywords[name] = site.path .. "/" .. name
      end
    end
  end
end

--- Gives `node` the tightest bounds of the subschemas, and all their patterns, formats and divisors.
---@param node moonsieve.Shape
---@param subschemas moonsieve.Subschema[]
function scalars.apply_constraints(node, subschemas)
  local family = scalars.get_json_type(node.kind)
  for _, site in ipairs(subschemas) do
    tighten(node, site, LOWER_BOUNDS, 1)
    tighten(node, site, UPPER_BOUNDS, -1)
    node.uniqueItems = family == "array" and site.schema.uniqueItems or node.uniqueItems
  end
  for keyword, list in pairs(LISTS) do
    if keywords.CONSTRAINED_TYPE[keyword] == family then
      local all = {}
      for _, site in ipairs(subschemas) do
        all[#all + 1] = site.schema[keyword]
      end
      node[list] = among(nil, all)
    end
  end
end

local matchers = setmetatable({}, { __mode = "v" })

--- Returns whether `text` matches the JSON Schema `pattern`.
---@param pattern string
---@param text string
---@return boolean
function scalars.matches_pattern(pattern, text)
  local matcher = matchers[pattern] or assert(require("moonsieve.schema").new({ pattern = pattern }))
  matchers[pattern] = matcher
  return matcher:validate(text) == true
end

return scalars

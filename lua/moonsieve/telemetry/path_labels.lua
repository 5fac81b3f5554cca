--- Labels a value's path by the keys that its schema declares, so that no key that a model wrote reaches a metric or a
--- log.
local json_pointer = require("moonsieve.util.json_pointer")

local path_labels = {}

local MAX_DEPTH = 8
local ANY = "*"
local SAME_VALUE = { "if", "then", "else", "not" }
local SAME_VALUE_GROUPS = { "allOf", "anyOf", "oneOf", "dependentSchemas" }
local ANY_MEMBER = { "items", "contains", "additionalProperties", "unevaluatedItems", "unevaluatedProperties" }
local ANY_MEMBER_GROUPS = { "prefixItems", "patternProperties" }

--- The subschemas that apply at one place of a value. Its members are found on first use.
---@class moonsieve.PathNode
---@field label string
---@field root table the bundled schema
---@field subschemas table<table, true>
---@field members? table<string, moonsieve.PathNode> by key
---@field plain? table<string, true> at the top: paths that have turned out to be their own label

---@type table<table, moonsieve.PathNode>
local tops = setmetatable({}, { __mode = "k" })

---@param node table
---@param single string[] keywords that hold a subschema
---@param grouped string[] keywords that hold several
---@param visit fun(subschema: any)
local function each_subschema(node, single, grouped, visit)
  for _, keyword in ipairs(single) do
    visit(node[keyword])
  end
  for _, keyword in ipairs(grouped) do
    for _, subschema in pairs(node[keyword] or {}) do
      visit(subschema)
    end
  end
end

---@param place moonsieve.PathNode
---@param node any
local function include(place, node)
  if type(node) ~= "table" or place.subschemas[node] then
    return
  end
  place.subschemas[node] = true
  if node["$ref"] then
    local name = json_pointer.get_definition_name(node["$ref"])
    include(place, name and place.root["$defs"][name] or place.root)
  end
  each_subschema(node, SAME_VALUE, SAME_VALUE_GROUPS, function(subschema)
    include(place, subschema)
  end)
end

---@param place moonsieve.PathNode
---@return table<string, moonsieve.PathNode>
local function find_members(place)
  local members = {}
  local function add(name, subschema)
    members[name] = members[name]
      or { label = json_pointer.append_key(place.label, name), root = place.root, subschemas = {} }
    include(members[name], subschema)
  end
  add(ANY)
  for node in pairs(place.subschemas) do
    for name, subschema in pairs(node.properties or {}) do
      add(name, subschema)
    end
    for _, name in ipairs(node.required or {}) do
      add(name)
    end
    each_subschema(node, ANY_MEMBER, ANY_MEMBER_GROUPS, function(subschema)
      add(ANY, subschema)
    end)
  end
  return members
end

--- Returns `path` with "*" for each index and undeclared key, truncated where `schema` has no more subschemas. The root
--- is "/".
---@param schema table? a compiled schema
---@param path string?
---@return string
function path_labels.get_label(schema, path)
  if not path or path == "" then
    return "/"
  elseif not schema then
    return "/" .. ANY
  end
  local place = tops[schema]
  if not place then
    local root = schema:bundle()
    place = { label = "", root = root, subschemas = {}, plain = {} }
    include(place, root)
    tops[schema] = place
  end
  local plain = place.plain --[[@as table]]
  if plain[path] then
    return path
  end
  for depth, key in ipairs(json_pointer.split_keys(path)) do
    place.members = place.members or find_members(place)
    place = place.members[key] or place.members[ANY]
    if depth == MAX_DEPTH or not next(place.subschemas) then
      break
    end
  end
  plain[path] = place.label == path or nil
  return place.label == "" and "/" or place.label
end

--- Returns the distinct labels and codes of the issues of `err`.
---@param schema table? a compiled schema
---@param err moonsieve.Error
---@return { path: string, code: string? }[]
function path_labels.get_failed_fields(schema, err)
  local found, seen = {}, {}
  for _, issue in ipairs(err.issues or {}) do
    local path = path_labels.get_label(schema, issue.path)
    local both = path .. "\n" .. tostring(issue.code)
    if not seen[both] then
      seen[both], found[#found + 1] = true, { path = path, code = issue.code }
    end
  end
  return found
end

return path_labels

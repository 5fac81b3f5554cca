--- Builds the graph of shapes from a bundle.
local alternatives = require("moonsieve.schema.shape.alternatives")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local keywords = require("moonsieve.schema.keywords")
local scalars = require("moonsieve.schema.shape.scalars")
local union_tags = require("moonsieve.schema.shape.tags")

local shape_builder = {}

local get_subschema = alternatives.get_subschema

-- Intersections of recursive schemas can be exponentially many. Later ones are seen as "any", with `omitted_keywords`.
local MAX_NODES = 200000

local UNEXPRESSED = {
  "not",
  "if",
  "$dynamicRef",
  "contains",
  "unevaluatedItems",
  "dependentRequired",
  "dependentSchemas",
  "unevaluatedProperties",
}

local INSIDE =
  { "fields", "by_name", "impossible_fields", "pattern_properties", "additional", "property_names", "prefix", "items" }

---@class moonsieve.ShapeBuilder
---@field expand fun(sites: moonsieve.Subschema[]): moonsieve.Alternative[]
---@field formats any
---@field known table<string, moonsieve.Shape>
---@field nodes moonsieve.Shape[]
---@field members table<string, any[]?> by the paths of the subschemas that constrain them
local Builder = {}
Builder.__index = Builder

---@param node moonsieve.Shape
---@param keyword string
---@param path string?
local function leave_out(node, keyword, path)
  if path then
    node.omitted_keywords = node.omitted_keywords or {}
    node.omitted_keywords[keyword] = node.omitted_keywords[keyword] or path
  end
end

---@param schema table
---@return boolean
local function constrains(schema)
  for keyword in pairs(schema) do
    if keywords.CONSTRAINED_TYPE[keyword] then
      return true
    end
  end
  return false
end

--- The outermost annotation wins, so that a description beside a `$ref` replaces the definition's.
---@param node moonsieve.Shape
---@param sites moonsieve.Subschema[]
local function annotate(node, sites)
  for index = #sites, 1, -1 do
    local site = sites[index]
    local schema = site.schema
    node.name = node.name or site.name
    node.description = schema.description or node.description
    node.title = schema.title or node.title
    node.strict = schema["x-strict"] == true or node.strict
    node.alias = schema["x-alias"] or node.alias
    node.member_aliases = schema["x-member-aliases"] or node.member_aliases
    if schema.default ~= nil then
      node.default = schema.default
    end
  end
end

--- The paths of the subschemas that assert something, which are the same for every use of a definition.
---@param sites moonsieve.Subschema[]
---@return string[]
local function constraining_paths(sites)
  local paths = {}
  for _, site in ipairs(sites) do
    paths[#paths + 1] = constrains(site.schema) and site.path or nil
  end
  return paths
end

---@param kind string
---@param sites moonsieve.Alternative
---@param values any[]? of an enum
---@return moonsieve.Shape
local function plain(kind, sites, values)
  local node, paths = { kind = kind, values = values }, constraining_paths(sites)
  local families = { any = true, [scalars.get_json_type(kind)] = true }
  for _, value in ipairs(values or {}) do
    families[json.type(value)] = true
  end
  for _, site in ipairs(sites) do
    for _, keyword in ipairs(UNEXPRESSED) do
      if site.schema[keyword] ~= nil and families[keywords.CONSTRAINED_TYPE[keyword]] then
        leave_out(node, keyword, site.path .. "/" .. keyword)
      end
    end
    if values and (families.object or families.array) then
      for keyword in pairs(site.schema) do
        local subject = keywords.CONSTRAINED_TYPE[keyword]
        leave_out(node, keyword, (subject == "object" or subject == "array") and site.path .. "/" .. keyword or nil)
      end
    end
  end
  leave_out(node, (sites.omitted_path or ""):match("/(%$ref)$") or "anyOf", sites.omitted_path)
  scalars.apply_constraints(node, sites)
  node.path, node.id = paths[1], kind .. " " .. table.concat(paths, "\0") .. (sites.omitted_path or "")
  node.subschemas = sites
  return node
end

--- One node for each type that an alternative allows, and one for null.
---@param subschemas moonsieve.Alternative
---@return moonsieve.Shape[]
function Builder:split(subschemas)
  local key, nodes = table.concat(constraining_paths(subschemas), "\0"), {}
  local members = self.members[key] or scalars.get_enum_values(subschemas, self.formats)
  self.members[key] = members
  if members then
    local values = {}
    for _, value in ipairs(members) do
      if value == json.null then
        nodes[1] = plain("null", subschemas)
      else
        values[#values + 1] = value
      end
    end
    nodes[#nodes + 1] = #values > 0 and plain("enum", subschemas, values) or nil
    return nodes
  end
  local kinds, loose = scalars.get_allowed_types(subschemas)
  for index, kind in ipairs(kinds) do
    nodes[index] = plain(kind, subschemas)
    nodes[index].is_untyped = loose or nil
  end
  return nodes
end

--- The subschemas that every branch came through, and each branch's others.
---@param branches moonsieve.Shape[]
---@return moonsieve.Subschema[]
local function annotate_branches(branches)
  local counts, common = {}, {}
  for _, branch in ipairs(branches) do
    for _, site in ipairs(branch.subschemas) do
      counts[site.path] = (counts[site.path] or 0) + 1
      common[#common + 1] = counts[site.path] == #branches and site or nil
    end
  end
  for _, branch in ipairs(branches) do
    local own = {}
    for _, site in ipairs(branch.subschemas) do
      own[#own + 1] = counts[site.path] < #branches and site or nil
    end
    annotate(branch, own)
  end
  return common
end

---@param into moonsieve.Shape
---@param from moonsieve.Shape
local function inherit_rest(into, from)
  for keyword, path in pairs(from.omitted_keywords or {}) do
    leave_out(into, keyword, path)
  end
end

--- Joins the enums among a union's branches into one. A constant's description becomes a note on that member.
---@param branches moonsieve.Shape[]
---@return moonsieve.Shape[] branches
---@return boolean overlapped
local function join_enums(branches)
  local kept, joined, seen, ids, overlapped = {}, nil, {}, {}, false
  for _, branch in ipairs(branches) do
    if branch.kind ~= "enum" then
      kept[#kept + 1] = branch
    else
      if not joined then
        joined = { kind = "enum", values = {}, member_descriptions = {}, path = branch.path }
        kept[#kept + 1] = joined
      end
      ids[#ids + 1] = branch.id
      inherit_rest(joined, branch)
      for _, value in ipairs(branch.values) do
        local identity = scalars.compute_value_key(value)
        if seen[identity] then
          overlapped = true
        else
          seen[identity] = true
          joined.values[#joined.values + 1] = value
          joined.member_descriptions[#joined.values] = #branch.values == 1 and branch.description or nil
        end
      end
    end
  end
  if joined then
    joined.id = table.concat(ids, "|")
  end
  return kept, overlapped
end

---@param branches moonsieve.Shape[] none of them null
---@return moonsieve.Shape node
---@return boolean overlapped
function Builder:unite(branches)
  if #branches == 1 then
    annotate(branches[1], branches[1].subschemas)
    return branches[1], false
  end
  local common = annotate_branches(branches)
  local kept, overlapped = join_enums(branches)
  local node = kept[1]
  if #kept > 1 then
    local ids = {}
    node = { kind = "union", branches = kept, path = common[1] and common[#common].path } --[[@as any]]
    for index, branch in ipairs(kept) do
      ids[index], node.is_untyped = branch.id, node.is_untyped or branch.is_untyped
      branch.path = branch.path or node.path or ""
      self.nodes[#self.nodes + 1] = branch
    end
    node.id = "union " .. table.concat(ids, "|")
  end
  annotate(node, common)
  return node, overlapped
end

---@param sites moonsieve.Subschema[]
---@return moonsieve.Shape
function Builder:combine(sites)
  local branches, nulls, exclusive = {}, {}, nil
  local all = self.expand(sites)
  for _, alternative in ipairs(all) do
    exclusive = exclusive or (#all > 1 and alternative.one_of_path or nil)
    for _, node in ipairs(self:split(alternative)) do
      table.insert(node.kind == "null" and nulls or branches, node)
    end
  end
  if #branches == 0 and #nulls == 0 then
    return { kind = "never", id = "never", typed_nodes = {}, is_false_schema = #all == 0 }
  end
  local node, overlapped = self:unite(#branches > 0 and branches or { nulls[1] })
  node.nullable = #branches > 0 and #nulls > 0 or nil
  for _, null in ipairs(nulls) do
    inherit_rest(node, null)
  end
  if overlapped or #nulls > 1 or node.is_untyped or node.kind == "any" then
    leave_out(node, "oneOf", exclusive)
  end
  node.typed_nodes = table.move(branches, 1, #branches, #nulls + 1, nulls)
  node.one_of_path = node.kind == "union" and exclusive or nil
  return node
end

--- The shape of values that meet all of `subschemas`. Objects and arrays are filled later, which lets them recurse.
---@param subschemas moonsieve.Subschema[]
---@return moonsieve.Shape
function Builder:node(subschemas)
  local paths = {}
  for index, site in ipairs(subschemas) do
    paths[index] = site.path
  end
  local key = #subschemas .. table.concat(paths, "\0")
  if not self.known[key] then
    local node = #self.nodes < MAX_NODES and self:combine(subschemas)
      or { kind = "any", id = "any " .. key, omitted_keywords = { allOf = paths[1] or "" } }
    node.path, node.source_subschemas = node.path or paths[1] or "", subschemas
    self.known[key], self.nodes[#self.nodes + 1] = node, node
  end
  return self.known[key]
end

---@param sites moonsieve.Subschema[]
---@param keyword string
---@return moonsieve.Subschema[]
local function all_inside(sites, keyword)
  local found = {}
  for _, site in ipairs(sites) do
    found[#found + 1] = site.schema[keyword] ~= nil and get_subschema(site, keyword) or nil
  end
  return found
end

---@param node moonsieve.Shape
---@param sites moonsieve.Subschema[]
function Builder:fill_array(node, sites)
  local length = 0
  for _, site in ipairs(sites) do
    length = math.max(length, #(site.schema.prefixItems or {}))
  end
  local is_tuple = length > 0 and length >= (node.maxItems or math.huge)
  local tail = is_tuple and { { schema = false, path = node.path .. "/maxItems" } } or all_inside(sites, "items")
  node.prefix, node.items = {}, self:node(tail)
  for index = 1, length do
    local parts = {}
    for _, site in ipairs(sites) do
      if index <= #(site.schema.prefixItems or {}) then
        parts[#parts + 1] = get_subschema(site, "prefixItems", index)
      elseif site.schema.items ~= nil then
        parts[#parts + 1] = get_subschema(site, "items")
      end
    end
    node.prefix[index] = self:node(parts)
  end
end

--- The subschemas that apply to a key, its own `properties` entries first.
---@param sites moonsieve.Subschema[]
---@param name string
---@return moonsieve.Subschema[] parts
---@return string? path of the first entry in `properties`
local function governing(sites, name)
  local parts, declared = {}, 0
  for _, site in ipairs(sites) do
    local schema, before = site.schema, #parts
    if schema.properties and schema.properties[name] ~= nil then
      declared = declared + 1
      table.insert(parts, declared, get_subschema(site, "properties", name))
    end
    for _, pattern in ipairs(json.keys(schema.patternProperties or {})) do
      parts[#parts + 1] = scalars.matches_pattern(pattern, name) and get_subschema(site, "patternProperties", pattern)
        or nil
    end
    if #parts == before and schema.additionalProperties ~= nil then
      parts[#parts + 1] = get_subschema(site, "additionalProperties")
    end
  end
  return parts, declared > 0 and parts[1].path or nil
end

---@param node moonsieve.Shape
---@param sites moonsieve.Subschema[]
function Builder:fill_fields(node, sites)
  local names, required = {}, {}
  for _, site in ipairs(sites) do
    for _, name in ipairs(json.keys(site.schema.properties or {})) do
      names[#names + 1] = name
    end
  end
  for _, site in ipairs(sites) do
    for _, name in ipairs(site.schema.required or {}) do
      names[#names + 1], required[name] = name, true
    end
  end
  node.fields, node.by_name, node.impossible_fields = {}, {}, {}
  for _, name in ipairs(names) do
    if not node.by_name[name] then
      local parts, path = governing(sites, name)
      local field = { name = name, shape = self:node(parts), required = required[name] or false }
      field.path = path or json_pointer.append_key(node.path .. "/properties", name)
      if field.required or field.shape.kind ~= "never" then
        node.fields[#node.fields + 1], node.by_name[name] = field, field
      else
        node.impossible_fields[#node.impossible_fields + 1] = field.shape
        leave_out(
          node,
          "properties",
          (node.additional.kind ~= "never" or #node.pattern_properties > 0) and field.path or nil
        )
      end
    end
  end
end

---@param node moonsieve.Shape
---@param sites moonsieve.Subschema[]
function Builder:fill_object(node, sites)
  local additional, names = all_inside(sites, "additionalProperties"), all_inside(sites, "propertyNames")
  node.additional, node.pattern_properties = self:node(additional), {}
  if names[1] then
    -- Keys are text, whatever else `propertyNames` allows.
    names[#names + 1] = { schema = { type = "string" }, path = names[1].path .. "/type" }
    node.property_names = self:node(names)
  end
  for _, site in ipairs(sites) do
    for _, pattern in ipairs(json.keys(site.schema.patternProperties or {})) do
      local entry = get_subschema(site, "patternProperties", pattern)
      node.pattern_properties[#node.pattern_properties + 1] = { pattern = pattern, shape = self:node({ entry }) }
      -- Another subschema's `additionalProperties` also governs the keys that match.
      if #additional > (site.schema.additionalProperties ~= nil and 1 or 0) then
        leave_out(node, "patternProperties", entry.path)
      end
    end
  end
  self:fill_fields(node, sites)
end

--- Every use of a definition has a node of its own, for its annotations. They share what is inside.
function Builder:fill_all()
  local filled = {}
  for _, node in ipairs(self.nodes) do
    local first = filled[node.id]
    filled[node.id] = first or node
    if first and (node.kind == "object" or node.kind == "array") then
      for _, part in ipairs(INSIDE) do
        node[part] = first[part]
      end
      for _, keyword in ipairs({ "properties", "patternProperties" }) do
        leave_out(node, keyword, first.omitted_keywords and first.omitted_keywords[keyword])
      end
    elseif node.kind == "object" then
      self:fill_object(node, node.subschemas)
    elseif node.kind == "array" then
      self:fill_array(node, node.subschemas)
    end
  end
end

--- Returns the root shape of `bundle`, and all its nodes.
---@param bundle table|boolean
---@param formats any the schema's `formats` option
---@return moonsieve.Shape root
---@return moonsieve.Shape[] all
function shape_builder.build_graph(bundle, formats)
  local builder =
    { expand = alternatives.create_expander(bundle), formats = formats, known = {}, nodes = {}, members = {} }
  setmetatable(builder, Builder)
  local root = builder:node({ { schema = bundle, path = "" } })
  builder:fill_all()
  for _, node in ipairs(builder.nodes) do
    if node.kind == "union" then
      union_tags.set_tag(node)
      leave_out(node, "oneOf", not node.disjoint and node.one_of_path or nil)
    end
  end
  return root, builder.nodes
end

return shape_builder

--- Shapes: the normalized view of a schema that prompts, grammars, mappings and lint share, with references resolved,
--- `allOf` merged, and null and unions explicit. Every valid value matches its shape; if no node has
--- `omitted_keywords`, only valid values do.
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local scalars = require("moonsieve.schema.shape.scalars")
local shape_builder = require("moonsieve.schema.shape.build")

local shapes = {
  get_json_type = scalars.get_json_type,
  to_number = scalars.to_number,
  compute_value_key = scalars.compute_value_key,
  matches_pattern = scalars.matches_pattern,
}

---@class moonsieve.ShapeField
---@field name string
---@field shape moonsieve.Shape
---@field required boolean
---@field path string pointer into the bundle

---@class moonsieve.Shape shared and read-only; the graph may have cycles
---@field kind string any, never, null, boolean, integer, number, string, enum, array, object or union
---@field id string the same for the same constraints, whatever the annotations and `nullable`
---@field path string pointer into the bundle
---@field nullable? boolean
---@field is_untyped? boolean no type was given, so values of other types are valid too
---@field recursive? boolean
---@field is_false_schema? boolean of "never": its author wrote `false`, and not constraints that clash
---@field omitted_keywords? table<string, string> the keywords that this view leaves out, and their paths
---@field name? string its name in `$defs`
---@field description? string
---@field default? any
---@field values any[] of an enum
---@field member_descriptions? table<integer, string> descriptions of an enum's members
---@field prefix moonsieve.Shape[]
---@field items moonsieve.Shape
---@field fields moonsieve.ShapeField[]
---@field by_name table<string, moonsieve.ShapeField>
---@field impossible_fields moonsieve.Shape[] of the optional fields that accept no value, which are not among `fields`
---@field additional moonsieve.Shape
---@field pattern_properties { pattern: string, shape: moonsieve.Shape }[]
---@field property_names? moonsieve.Shape of an object's keys
---@field branches moonsieve.Shape[]
---@field tag? string the field whose constant tells a union's branches apart
---@field by_tag table<any, moonsieve.Shape>
---@field disjoint boolean whether tags or types show that no value fits two branches
---@field source_subschemas? moonsieve.Subschema[] the subschemas that it is the view of; a union's branch has none
---@field typed_nodes? moonsieve.Shape[] one node for each type of each alternative, null included
---@field subschemas? moonsieve.Subschema[] of such a node: the subschemas that all hold for it
---@field [string] any bounds, under their keywords' names; the lists `patterns`, `formats` and `divisors`

local CONTAINERS = { object = true, array = true, any = true }
local MOST_MEMBERS_REPEATED = 8

--- Calls `visit` on each shape directly inside a node, with the key that leads to it, if any, and its field.
---@param node moonsieve.Shape
---@param visit fun(child: moonsieve.Shape, key: string|integer|nil, field: moonsieve.ShapeField?)
local function each_child(node, visit)
  for _, branch in ipairs(node.branches or {}) do
    visit(branch)
  end
  for index, item in ipairs(node.prefix or {}) do
    visit(item, index - 1)
  end
  for _, field in ipairs(node.fields or {}) do
    visit(field.shape, field.name, field)
  end
  for _, entry in ipairs(node.pattern_properties or {}) do
    visit(entry.shape, "*")
  end
  local others = node.items or node.additional
  if others and others.kind ~= "never" and (node.items or others.kind ~= "any") then
    visit(others, "*")
  end
end

--- Returns the shapes directly inside `node`.
---@param node moonsieve.Shape
---@return moonsieve.Shape[]
function shapes.get_children(node)
  local children = {}
  each_child(node, function(child)
    children[#children + 1] = child
  end)
  return children
end

--- The ids that lie on a cycle, by Tarjan's strongly connected components.
---@param root moonsieve.Shape
---@return table<string, boolean>
local function cyclic_ids(root)
  local cyclic, order, stack, count = {}, {}, {}, 0
  local function search(node)
    count = count + 1
    local own, lowest, base = count, math.huge, #stack
    order[node.id], stack[base + 1] = own, node.id
    for _, child in ipairs(shapes.get_children(node)) do
      lowest = math.min(lowest, order[child.id] or search(child))
    end
    cyclic[node.id] = lowest <= own or nil
    if lowest < own then
      return lowest
    end
    for index = #stack, base + 1, -1 do
      order[stack[index]], stack[index] = math.huge, nil
    end
    return math.huge
  end
  search(root)
  return cyclic
end

--- Returns the root shape of `schema`, which is built once.
---@param schema moonsieve.Schema
---@return moonsieve.Shape
function shapes.get_shape(schema)
  local root = rawget(schema, "_shape")
  if not root then
    local nodes
    root, nodes = shape_builder.build_graph(schema:bundle(), schema.options.formats)
    local cyclic = cyclic_ids(root)
    for _, node in ipairs(nodes) do
      node.recursive = cyclic[node.id]
    end
    rawset(schema, "_shape", root)
  end
  return root
end

--- Calls `body(...)`, which recurses through shapes. A chain of thousands of definitions overflows Lua's stack, which
--- becomes an error of kind `limit`.
---@param body function gives at most two results
---@return any, any
function shapes.call_protected(body, ...)
  local finished, first, second = pcall(body, ...)
  if finished then
    return first, second
  elseif type(first) == "string" and first:find("stack overflow", 1, true) then
    return nil, errors.new("limit", "the schema's references lead too deep to follow")
  end
  error(first, 0)
end

--- Visits every node under `root` with its data path, such as "/lines/*/sku". The children of each id are visited once,
--- and not at all if `visit` returns false.
---@param root moonsieve.Shape
---@param visit fun(node: moonsieve.Shape, where: string, field: moonsieve.ShapeField?, depth: integer): boolean?
function shapes.walk(root, visit)
  local entered = {}
  local function walk(node, where, field, depth)
    if visit(node, where, field, depth) ~= false and not entered[node.id] then
      entered[node.id] = true
      each_child(node, function(child, key, child_field)
        walk(child, key and json_pointer.append_key(where, key) or where, child_field, key and depth + 1 or depth)
      end)
    end
  end
  walk(root, "", nil, 0)
end

--- What to call a type. A bundle has "_" for each byte of a name that is not ASCII, and Zod numbers its "__schema"s.
---@param node moonsieve.Shape
---@param where string the data path of its first use
---@return string
local function stem_of(node, where)
  for _, title in ipairs({ node.name or "", node.title or "", where:match("([^/*]+)[/*]*$") or "Root" }) do
    local stem = title:gsub("[^%w_]", ""):gsub("^%l", string.upper):gsub("^%d+", "")
    if stem:find("%a") and not title:find("__") and not title:find("[\128-\255]") then
      return stem
    end
  end
  return "Type"
end

--- Whether a shape takes more words to spell out again than to name.
---@param node moonsieve.Shape
---@return boolean
local function is_worth_naming(node)
  for _, child in ipairs(shapes.get_children(node)) do
    if node.kind == "object" or not shapes.is_scalar(child) then
      return true
    end
  end
  return node.recursive or (node.kind == "enum" and #node.values > MOST_MEMBERS_REPEATED)
end

--- Names the shapes that a rendering defines once and refers to: those that contain themselves, and large ones that
--- occur more than once.
---@param root moonsieve.Shape
---@return table<string, string> names by id
---@return moonsieve.Shape[] nodes in order of first use
function shapes.assign_definition_names(root)
  local names, nodes, seen, taken = {}, {}, {}, {}
  shapes.walk(root, function(node, where)
    if seen[node.id] and not names[node.id] and is_worth_naming(node) then
      local stem = stem_of(node, seen[node.id])
      local name = stem
      while taken[name] do
        taken[stem] = taken[stem] + 1
        name = stem .. taken[stem]
      end
      names[node.id], taken[name], nodes[#nodes + 1] = name, 1, node
    end
    seen[node.id] = seen[node.id] or where
  end)
  return names, nodes
end

--- Returns whether no value of `node` is an object or an array.
---@param node moonsieve.Shape
---@return boolean
function shapes.is_scalar(node)
  for _, branch in ipairs(node.branches or {}) do
    if not shapes.is_scalar(branch) then
      return false
    end
  end
  for _, value in ipairs(node.values or {}) do
    if CONTAINERS[json.type(value)] then
      return false
    end
  end
  return not CONTAINERS[node.kind]
end

--- Returns whether the object `node` has arbitrary keys: it declares none, or gives undeclared ones a type.
---@param node moonsieve.Shape
---@return boolean
function shapes.is_map(node)
  local others = node.additional.kind
  return #node.pattern_properties > 0 or (others ~= "never" and (others ~= "any" or #node.fields == 0))
end

--- Whether a value is of a type that a node, which is no union, is about.
---@param node moonsieve.Shape
---@param value any
---@return boolean
local function is_about(node, value)
  for _, member in ipairs(node.values or {}) do
    if json.equal(member, value) then
      return true
    end
  end
  return node.kind == "any" or scalars.get_json_type(node.kind) == scalars.get_json_type(json.type(value))
end

--- Returns the branch of `union` that `value` belongs to: by its tag, else by its type if only one branch has that
--- type.
---@param union moonsieve.Shape
---@param value any
---@return moonsieve.Shape?
function shapes.find_branch(union, value)
  if union.tag then
    return json.type(value) == "object" and union.by_tag[value[union.tag]] or nil
  end
  local found
  for _, branch in ipairs(union.branches) do
    if is_about(branch, value) then
      if found then
        return nil
      end
      found = branch
    end
  end
  return found
end

local NEVER = { kind = "never", id = "never", typed_nodes = {} }

--- Creates the shape that only `value` matches, with a node for each of its objects and arrays.
---@param value any
---@return moonsieve.Shape
function shapes.create_constant(value)
  local node = { kind = json.type(value), id = "only " .. scalars.compute_value_key(value) }
  if node.kind == "array" then
    node.prefix, node.items, node.minItems, node.maxItems = {}, NEVER, #value, #value
    for index, item in ipairs(value) do
      node.prefix[index] = shapes.create_constant(item)
    end
  elseif node.kind == "object" then
    node.fields, node.by_name, node.pattern_properties, node.additional = {}, {}, {}, NEVER
    for index, name in ipairs(json.keys(value)) do
      node.fields[index] = { name = name, shape = shapes.create_constant(value[name]), required = true }
      node.by_name[name] = node.fields[index]
    end
  else
    node.kind, node.values = "enum", { value }
  end
  return node
end

--- Returns the shape of the undeclared `key` of the object `node`.
---@param node moonsieve.Shape
---@param key string
---@return moonsieve.Shape
function shapes.get_undeclared_shape(node, key)
  for _, entry in ipairs(node.pattern_properties) do
    if scalars.matches_pattern(entry.pattern, key) then
      return entry.shape
    end
  end
  return node.additional
end

return shapes

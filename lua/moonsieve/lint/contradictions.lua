--- Finds constraints that no value can satisfy.
local arguments = require("moonsieve.util.arguments")
local json = require("moonsieve.json")
local shapes = require("moonsieve.schema.shape")

local contradictions = {}

local LOOSEN = "loosen or remove one of them"

---@param node moonsieve.Shape
---@return string?
local function empty_range(node)
  for _, lower in ipairs({ "minimum", "exclusiveMinimum" }) do
    for _, upper in ipairs(node[lower] and { "maximum", "exclusiveMaximum" } or {}) do
      if node[upper] then
        local low, high = shapes.to_number(node[lower]), shapes.to_number(node[upper])
        local step = node.divisors[1] and shapes.to_number(node.divisors[1]) or node.kind == "integer" and 1
        local low_open, high_open = lower ~= "minimum", upper ~= "maximum"
        local empty = low > high or (json.equal(node[lower], node[upper]) and (low_open or high_open))
        -- Only whole steps divide exactly in floating point.
        if step and step % 1 == 0 and math.max(high, -low) < 2 ^ 52 then
          local first = (low_open and math.floor(low / step) + 1 or math.ceil(low / step)) * step
          empty = first > high or (first == high and high_open)
        end
        if empty then
          local what = node.divisors[1] and "multiple of " .. json.encode(node.divisors[1]) or node.kind
          return ("no %s meets both %s %s and %s %s"):format(
            what,
            lower,
            json.encode(node[lower]),
            upper,
            json.encode(node[upper])
          )
        end
      end
    end
  end
end

--- What a list or an object must and can hold, apart from its stated bounds.
---@param node moonsieve.Shape
---@return string?
local function wrong_size(node)
  local required = 0
  for _, field in ipairs(node.fields or {}) do
    required = required + (field.required and 1 or 0)
  end
  if required > (node.maxProperties or math.huge) then
    return ("%d fields are required, but maxProperties is %d"):format(required, node.maxProperties)
  elseif node.minProperties and node.additional.kind == "never" and #node.pattern_properties == 0 then
    return node.minProperties > #node.fields and "minProperties is more than the fields that are allowed" or nil
  elseif node.minItems then
    local items = node.items
    local distinct = node.uniqueItems and (items.values and #items.values or items.kind == "boolean" and 2)
    local most = items.kind == "never" and 0 or distinct and distinct + (items.nullable and 1 or 0) or math.huge
    return node.minItems > #node.prefix + most and "minItems is more than the items that are possible" or nil
  end
end

---@param node moonsieve.Shape
---@return string?
local function contradiction(node)
  for _, unit in ipairs({ "Length", "Items", "Properties" }) do
    local least, most = node["min" .. unit], node["max" .. unit]
    if least and most and least > most then
      return ("min%s %.0f is more than max%s %.0f"):format(unit, least, unit, most)
    end
  end
  return empty_range(node) or wrong_size(node)
end

--- The recursive shapes that have a value of finite size, as a set of ids.
---@param nodes moonsieve.Shape[]
---@return table<string, boolean>
local function finite_ids(nodes)
  local finite, grew = {}, true
  local function ends(node)
    return not node.recursive or node.nullable or node.is_untyped or finite[node.id]
  end
  while grew do
    grew = false
    for _, node in ipairs(nodes) do
      local holds = node.kind ~= "union"
      for _, branch in ipairs(node.branches or {}) do
        holds = holds or ends(branch)
      end
      for _, field in ipairs(node.fields or {}) do
        holds = holds and (not field.required or ends(field.shape))
      end
      holds = holds and ((node.minItems or 0) == 0 or ends(node.prefix[1] or node.items))
      grew, finite[node.id] = grew or (holds and not finite[node.id]), holds or finite[node.id]
    end
  end
  return finite
end

---@param node moonsieve.Shape an object
---@param report moonsieve.FindingReporter
local function check_required(node, report)
  local declared = {}
  for _, site in ipairs(node.subschemas or {}) do
    for name in pairs(site.schema.properties or {}) do
      declared[name] = true
    end
  end
  for _, field in ipairs(node.fields) do
    if not declared[field.name] and (field.shape.kind == "never" or (next(declared) and field.shape.kind == "any")) then
      local meant = arguments.find_closest_name(field.name, declared)
      report(
        field.shape.kind == "never" and "unsatisfiable" or "undeclared-required",
        node.path .. "/required",
        ("'%s' is required, but is not among the properties"):format(field.name),
        meant and ("rename it to '%s'"):format(meant) or "declare it, or take it out of 'required'"
      )
    elseif field.shape.kind == "never" then
      report(
        "unsatisfiable",
        field.path,
        ("'%s' is required, but no value meets its constraints"):format(field.name),
        LOOSEN
      )
    end
  end
end

--- Reports the unsatisfiable constraints and undeclared required fields of `schema`.
---@param schema moonsieve.Schema
---@param report moonsieve.FindingReporter
function contradictions.check_schema(schema, report)
  local root, recursive = shapes.get_shape(schema), {}
  local function check_empty(node)
    if node and node.kind == "never" and (node == root or not node.is_false_schema) then
      report("unsatisfiable", node.path, "no value meets all of the constraints here", LOOSEN)
    end
  end
  check_empty(root)
  local checked = {}
  shapes.walk(root, function(node)
    if checked[node.id] then
      return
    end
    checked[node.id] = true
    local problem = contradiction(node)
    if problem then
      report("unsatisfiable", node.path, problem, LOOSEN)
    end
    if node.kind == "object" then
      check_required(node, report)
    end
    check_empty(node.items or node.additional)
    for _, child in ipairs(node.impossible_fields or {}) do
      check_empty(child)
    end
    recursive[#recursive + 1] = node.recursive and node or nil
  end)
  local finite = finite_ids(recursive)
  for _, node in ipairs(recursive) do
    if not finite[node.id] and node.kind == "object" and not node.is_untyped then
      report(
        "unsatisfiable",
        node.path,
        "it must contain itself without end",
        "make the inner one optional or nullable"
      )
    end
  end
end

return contradictions

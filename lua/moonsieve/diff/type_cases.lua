--- Splits a shape into cases of one JSON type each, whose union is the shape.
local any_shapes = require("moonsieve.schema.shape.any")
local json = require("moonsieve.json")
local scalars = require("moonsieve.schema.shape.scalars")
local tables = require("moonsieve.util.tables")

local type_cases = {}

local MAX_LISTED = 256

--- Returns the cases of `node`, which are computed once.
---@param node moonsieve.Shape
---@return moonsieve.Shape[]
function type_cases.get_cases(node)
  if node.cases then
    return node.cases
  end
  local list = {}
  for _, plain in ipairs(node.typed_nodes or { node }) do
    list[#list + 1] = plain.kind ~= "any" and plain or nil
    -- With no `type`, every type that no keyword is about is valid.
    local mentioned = scalars.get_constrained_types(plain.subschemas or {})
    for _, free in ipairs((plain.kind == "any" or plain.is_untyped) and any_shapes.BY_TYPE or {}) do
      if not mentioned[free.kind] and (plain.kind == "any" or plain.subschemas) then
        list[#list + 1] = setmetatable(
          { subschemas = plain.subschemas, omitted_keywords = plain.omitted_keywords },
          { __index = free }
        )
      end
    end
  end
  node.cases = list
  return list
end

--- Returns the values of `case` if it is null, a boolean or an enum.
---@param case moonsieve.Shape
---@return any[]?
function type_cases.enumerate_values(case)
  if case.kind == "null" or case.kind == "boolean" then
    return case.kind == "null" and { json.null } or { true, false }
  end
  return case.values
end

--- Returns the cases of `node` that may contain some of `values`: those that enumerate one, and those that enumerate
--- none.
---@param node moonsieve.Shape
---@param values any[]
---@return moonsieve.Shape[]
function type_cases.find_candidate_cases(node, values)
  if not node.listing then
    node.listing, node.unlisted = {}, {}
    for _, case in ipairs(type_cases.get_cases(node)) do
      node.unlisted[#node.unlisted + 1] = not type_cases.enumerate_values(case) and case or nil
      for _, value in ipairs(type_cases.enumerate_values(case) or {}) do
        local identity = scalars.compute_value_key(value)
        node.listing[identity] = node.listing[identity] or {}
        table.insert(node.listing[identity], case)
      end
    end
  end
  local found, seen = tables.merge(node.unlisted), {}
  for _, value in ipairs(values) do
    for _, case in ipairs(node.listing[scalars.compute_value_key(value)] or {}) do
      found[#found + 1], seen[case] = not seen[case] and case or nil, true
    end
  end
  return found
end

--- Returns the integers between the bounds of `case`, if there are few.
---@param case moonsieve.Shape
---@return integer[]?
function type_cases.enumerate_integers(case)
  local low, high, values = case.minimum or case.exclusiveMinimum, case.maximum or case.exclusiveMaximum, {}
  if case.kind ~= "integer" or type(low) ~= "number" or type(high) ~= "number" then
    return nil
  elseif high - low > MAX_LISTED or math.max(high, -low) > 2 ^ 52 then
    return nil
  end
  for value = math.ceil(low), high do
    local outside = value == case.exclusiveMinimum or value == case.exclusiveMaximum
    values[#values + 1] = not outside and value or nil
  end
  return values
end

return type_cases

--- Selects a format by encoding a typical value of the schema in each format that can represent it.
local json = require("moonsieve.json")
local shapes = require("moonsieve.schema.shape")
local shortest_encoding = require("moonsieve.formats.shortest_encoding")

local auto_select = {}

local RECORDS, SCALARS, MAX_VALUES = 8, 3, 2000
local TYPICAL = { string = "some words", integer = 123, number = 1.5, boolean = true }

---@param root moonsieve.Shape
---@return any
local function typical_value(root)
  local budget, open = MAX_VALUES, {}
  local typical

  local function list(node)
    local items = json.array({})
    local wanted = math.max(node.minItems or 0, #node.prefix, shapes.is_scalar(node.items) and SCALARS or RECORDS)
    for index = 1, math.min(wanted, node.maxItems or wanted) do
      local item = typical(node.prefix[index] or node.items, index)
      if item == nil then
        break
      end
      items[index] = item
    end
    return items
  end

  local function object(node)
    local value = json.object({}, {})
    local fields = shapes.is_map(node) and { { name = "key", shape = node.additional } } or node.fields
    for _, field in ipairs(fields) do
      local member = typical(field.shape, 1)
      if member ~= nil then
        json.set(value, field.name, member)
      end
    end
    return value
  end

  function typical(node, turn)
    budget = budget - 1
    if budget < 0 or open[node.id] or node.kind == "never" then
      return nil
    elseif node.kind == "union" then
      return typical(node.branches[(turn - 1) % #node.branches + 1], turn)
    elseif node.kind ~= "array" and node.kind ~= "object" then
      return node.kind == "enum" and node.values[1] or TYPICAL[node.kind] or json.null
    end
    open[node.id] = true
    local value = (node.kind == "array" and list or object)(node)
    open[node.id] = nil
    return value
  end

  return typical(root, 1)
end

--- Returns the name of the built-in format that needs the fewest tokens for `schema`.
---@param schema moonsieve.Schema
---@return string
function auto_select.select_format(schema)
  local root = shapes.get_shape(schema)
  local value = not shapes.is_scalar(root) and typical_value(root)
  return value and select(2, shortest_encoding.encode(value, { "json", "toon", "pairs", "rows" }, schema)) or "json"
end

return auto_select

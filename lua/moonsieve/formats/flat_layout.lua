--- Lays a shape out in the flat formats (pairs, rows and TOON tables), or explains why that is impossible.
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local shapes = require("moonsieve.schema.shape")

local flat_layout = {}

---@class moonsieve.Column
---@field key string dotted, as the format spells it
---@field shape moonsieve.Shape a scalar or a list of scalars
---@field required boolean it and every record around it

--- Formats the field `name` as one segment of a dotted key.
---@param name string
---@return string
function flat_layout.format_key(name)
  return name:find("^[A-Za-z_][A-Za-z0-9_-]*$") and name or assert(json.encode(name))
end

--- Returns whether every value of `node` is a scalar or an array of scalars.
---@param node moonsieve.Shape
---@return boolean
function flat_layout.is_cell(node)
  if node.kind ~= "array" and node.kind ~= "union" then
    return shapes.is_scalar(node)
  end
  for _, child in ipairs(shapes.get_children(node)) do
    if not (node.kind == "array" and shapes.is_scalar or flat_layout.is_cell)(child) then
      return false
    end
  end
  return true
end

---@param node moonsieve.Shape
---@return string? why a shape that is no object or union cannot be one value of a line
local function cell_problem(node)
  if flat_layout.is_cell(node) then
    return nil
  elseif node.kind == "array" and node.items.kind ~= "any" then
    return "is a list of objects or of lists"
  end
  return "may hold objects or lists of any shape"
end

---@param root moonsieve.Shape
---@param problem fun(node: moonsieve.Shape, field: moonsieve.ShapeField?): string?
---@param base string the data path of `root`
---@return string?
local function first_problem(root, problem, base)
  local found
  shapes.walk(root, function(node, where, field)
    local why = not found and (node.recursive and "contains itself" or problem(node, field))
    found = why and json_pointer.format_path(base .. where) .. " " .. why or found
    return not found
  end)
  return found
end

--- Returns why pairs cannot represent `root`, or nil.
---@param root moonsieve.Shape
---@return string?
function flat_layout.find_pairs_error(root)
  for _, branch in ipairs(root.branches or { root }) do
    if branch.kind ~= "object" or root.nullable then
      return "the root is not always an object"
    end
  end
  return first_problem(root, function(node)
    if node.kind == "object" then
      return shapes.is_map(node) and node.additional.kind == "any" and "may hold values of any shape" or nil
    end
    return node.kind ~= "union" and cell_problem(node) or nil
  end, "")
end

--- Returns the record that each row of `root` holds, the array of records if there is one, and that array's data path.
---@param root moonsieve.Shape
---@return moonsieve.Shape record
---@return moonsieve.Shape? list
---@return string where
function flat_layout.get_row_shape(root)
  local only = root.kind == "object" and #root.fields == 1 and not shapes.is_map(root) and root.fields[1]
  if only and only.shape.kind == "array" then
    return only.shape.items, only.shape, json_pointer.append_key("", only.name)
  elseif root.kind == "array" then
    return root.items, root, ""
  end
  return root, nil, ""
end

-- Definitions that each use the next one twice give exponentially many dotted keys.
local MAX_COLUMNS = 1000

--- Returns the columns of `record`, with nested records flattened depth first, or nil if there are too many.
---@param record moonsieve.Shape
---@return moonsieve.Column[]?
function flat_layout.get_columns(record)
  local columns, visits = {}, 0
  local function add(node, prefix, required)
    for _, field in ipairs(visits <= MAX_COLUMNS and node.fields or {}) do
      local key = prefix .. flat_layout.format_key(field.name)
      visits = visits + 1
      if field.shape.kind == "object" then
        add(field.shape, key .. ".", required and field.required)
      else
        columns[#columns + 1] = { key = key, shape = field.shape, required = required and field.required }
      end
    end
  end
  add(record, "", true)
  return visits <= MAX_COLUMNS and columns or nil
end

--- Whether every value of a record fills at least one cell.
---@param record moonsieve.Shape
---@return boolean
local function always_shows(record)
  for _, field in ipairs(record.fields) do
    if field.required then
      return true
    end
  end
  return false
end

---@param node moonsieve.Shape
---@param field moonsieve.ShapeField?
---@return string?
local function column_problem(node, field)
  if node.kind == "union" then
    return not flat_layout.is_cell(node) and "is a union with objects, so its columns are not fixed" or nil
  elseif node.kind ~= "object" then
    return cell_problem(node)
  elseif shapes.is_map(node) or #node.fields == 0 then
    return "has no fixed fields to be columns"
  elseif node.nullable then
    return "is an object that may be null"
  elseif field and not field.required and not always_shows(node) then
    return "is an optional object with no required field, so empty and absent would look alike"
  end
end

--- Returns why rows cannot represent `root`, or nil.
---@param root moonsieve.Shape
---@return string?
function flat_layout.find_rows_error(root)
  local record, list, where = flat_layout.get_row_shape(root)
  local base = list and where .. "/*" or ""
  if root.nullable or (list and list.nullable) then
    return json_pointer.format_path(root.nullable and "" or where) .. " may be null"
  elseif list and list ~= root and not root.fields[1].required then
    return where .. " is optional, so empty and absent would look alike"
  elseif record.kind ~= "object" or (list and #list.prefix > 0) then
    return json_pointer.format_path(base) .. " is not one kind of record"
  end
  local problem = first_problem(record, column_problem, base)
  if problem then
    return problem
  end
  local columns = flat_layout.get_columns(record)
  if not columns then
    return ("a record has more than %d columns"):format(MAX_COLUMNS)
  end
  return #columns < 2 and "a record has one column, so any line of prose would be a row" or nil
end

--- Returns whether TOON encodes the array `list` as a table: its items are records of scalars.
---@param list moonsieve.Shape
---@return boolean
function flat_layout.is_toon_table(list)
  local record = list.items
  if #list.prefix > 0 or record.kind ~= "object" or record.nullable or shapes.is_map(record) then
    return false
  end
  for _, field in ipairs(record.fields) do
    -- In a table null stands for absent, so a column cannot have both.
    if not shapes.is_scalar(field.shape) or (field.shape.nullable and not field.required) then
      return false
    end
  end
  return #record.fields > 0
end

local RESERVED = { ["true"] = true, ["false"] = true, null = true, none = true, ["nil"] = true, undefined = true }

--- Formats `value` for a compact format: unquoted if it is a plain word, and otherwise as JSON.
---@param value any
---@return string
function flat_layout.format_scalar(value)
  local plain = type(value) == "string" and value:find("^[A-Za-z][A-Za-z0-9_-]*$") and not RESERVED[value:lower()]
  return plain and value or assert(json.encode(value))
end

--- JSON and TOON represent every shape, so they have no entry.
flat_layout.FIND_ERROR_BY_FORMAT = { pairs = flat_layout.find_pairs_error, rows = flat_layout.find_rows_error }

return flat_layout

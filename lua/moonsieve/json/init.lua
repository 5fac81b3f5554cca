--- Encodes and decodes JSON, and defines the Lua values that represent it.
local arguments = require("moonsieve.util.arguments")
local core = require("moonsieve.core")

local json = { null = core.null }

local ARRAY, NUMBER = core.array_mt, core.number_mt

-- For `moonsieve.json.digits`: the boxed source numbers of each table's doubles, by key.
local boxes_by_table = setmetatable({}, { __mode = "k" })
json._boxes_by_table = boxes_by_table

---@param left any
---@param right any
---@return integer
local function compare(left, right)
  return (assert(core.compare(left, right)))
end

NUMBER.__eq = function(left, right)
  return compare(left, right) == 0
end
NUMBER.__lt = function(left, right)
  return compare(left, right) < 0
end
NUMBER.__le = function(left, right)
  return compare(left, right) <= 0
end
NUMBER.__concat = function(left, right)
  return tostring(left) .. tostring(right)
end

local DECODE_OPTIONS = { ordered = "boolean", verbatim = "boolean", limits = "table" }
local ENCODE_OPTIONS = { indent = "number", schema = "table", limits = "table" }
local WIDEST_INDENT = 16

--- Decodes `text`. A repeated key keeps its last value. `ordered` makes objects remember their key order, and
--- `verbatim` boxes each number but a short integer, so that it encodes as it was written.
---@param text string
---@param options? { ordered?: boolean, verbatim?: boolean, limits?: moonsieve.Limits }
---@return any value
---@return moonsieve.Error? err
function json.decode(text, options)
  arguments.check_type("json.decode: text", text, "string")
  options = arguments.check_options("json.decode", options, DECODE_OPTIONS)
  return core.decode(text, options.ordered, arguments.check_limits("json.decode", options.limits), options.verbatim)
end

--- Encodes `value`. Keys are in the schema's order, else in the order that the table remembers, else sorted.
---@param value any
---@param options? { indent?: integer, schema?: moonsieve.Schema, limits?: moonsieve.Limits }
---@return string? text
---@return moonsieve.Error? err
function json.encode(value, options)
  if options == nil then
    return core.encode(value)
  end
  options = arguments.check_options("json.encode", options, ENCODE_OPTIONS)
  local indent, schema = options.indent or 0, options.schema
  if not (indent >= 0 and indent <= WIDEST_INDENT) then
    error(("json.encode: option 'indent' must be from 0 to %d"):format(WIDEST_INDENT), 2)
  elseif schema and not schema._compiled then
    error("json.encode: option 'schema' must be a compiled schema", 2)
  end
  return core.encode(value, indent, schema and schema._compiled, arguments.check_limits("json.encode", options.limits))
end

--- JSON text to embed in a value as it is. Encoding checks it.
json.raw = core.raw

--- Marks a table as an array, so that it encodes as one even when empty.
---@generic T: table
---@param items? T
---@return T
function json.array(items)
  return setmetatable(items or {}, ARRAY)
end

--- Makes a table remember the order of its keys. Keys that the list lacks come after, sorted.
---@generic T: table
---@param members? T
---@param keys? string[]
---@return T
function json.object(members, keys)
  return setmetatable(members or {}, { __jsonorder = keys or {} })
end

---@param object table
---@return string[]?
local function order_of(object)
  local metatable = getmetatable(object)
  return metatable and rawget(metatable, "__jsonorder")
end

--- Sets a member, and puts a new key last in the order that the table remembers.
---@param object table
---@param key string
---@param value any
function json.set(object, key, value)
  local order = order_of(object)
  if order and object[key] == nil and value ~= nil then
    order[#order + 1] = key
  end
  object[key] = value
end

--- Returns the keys of `object` in the order in which they encode.
---@param object table
---@return string[]
function json.keys(object)
  local keys, listed, rest = {}, {}, {}
  for _, key in ipairs(order_of(object) or keys) do
    if object[key] ~= nil and not listed[key] then
      keys[#keys + 1], listed[key] = key, true
    end
  end
  for key in pairs(object) do
    rest[#rest + 1] = not listed[key] and key or nil
  end
  table.sort(rest)
  return table.move(rest, 1, #rest, #keys + 1, keys)
end

--- Returns whether `value` is a table that encodes as an array.
---@param value any
---@return boolean
function json.is_array(value)
  return type(value) == "table" and (value[1] ~= nil or getmetatable(value) == ARRAY)
end

--- Returns whether `value` is a number, including one that is boxed because a double cannot hold it.
---@param value any
---@return boolean
function json.is_number(value)
  return type(value) == "number" or getmetatable(value) == NUMBER
end

--- Returns the JSON type of `value`.
---@param value any
---@return "null"|"boolean"|"number"|"string"|"array"|"object"|nil type nil for what JSON cannot hold
function json.type(value)
  local kind = type(value)
  if kind == "table" then
    return json.is_array(value) and "array" or "object"
  elseif kind == "string" or kind == "boolean" then
    return kind --[[@as "string"|"boolean"]]
  end
  return json.is_number(value) and "number" or value == core.null and "null" or nil
end

--- Returns whether `left` and `right` are equal as JSON Schema defines it: by value, in any key order.
---@param left any
---@param right any
---@return boolean
function json.equal(left, right)
  if left == right then
    return true
  end
  local by_identity = type(left) == type(right) and type(left) ~= "table" and type(left) ~= "userdata"
  return not by_identity and core.compare(left, right) == 0
end

--- Returns a deep copy of `value` that keeps array marks and key order.
---@generic T
---@param value T
---@return T
function json.copy(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, member in pairs(value) do
    copy[key] = json.copy(member)
  end
  local boxes = boxes_by_table[value]
  if boxes then
    boxes_by_table[copy] = boxes
  end
  return order_of(value) and json.object(copy, json.keys(value)) or setmetatable(copy, getmetatable(value))
end

return json

--- Encodes data for a prompt in few tokens.
local digits = require("moonsieve.json.digits")
local errors = require("moonsieve.util.errors")
local format_registry = require("moonsieve.formats.registry")
local json = require("moonsieve.json")
local shortest_encoding = require("moonsieve.formats.shortest_encoding")

local compact_input = {}

--- Copies what `path` names from `value` into `into`, through every item of the lists on the way. A key that has
--- dots of its own is matched whole first.
---@param value any
---@param path string
---@param into any what earlier paths took from this value
---@param tally { objects: integer, found: integer }
---@return any
local function take(value, path, into, tally)
  local kind = json.type(value)
  if into == value then
    return value
  elseif kind ~= "array" and kind ~= "object" then
    return json.null
  elseif kind == "array" then
    into = into or json.array({})
    for index, item in ipairs(value) do
      into[index] = take(item, path, into[index], tally)
    end
    return into
  end
  into, tally.objects = into or json.object({}, {}), tally.objects + 1
  local key, deeper = path:match("^([^.]*)%.(.*)$")
  if value[path] ~= nil then
    tally.found = tally.found + 1
    json.set(into, path, value[path])
  elseif key and type(value[key]) == "table" then
    json.set(into, key, take(value[key], deeper, into[key], tally))
  end
  return into
end

---@param value any
---@param fields string[]
---@return any
---@return moonsieve.Error?
local function choose(value, fields)
  local chosen, objects, found = nil, 0, 0
  for _, path in ipairs(fields) do
    local tally = { objects = 0, found = 0 }
    chosen = take(value, path, chosen, tally)
    objects, found = objects + tally.objects, found + tally.found
  end
  -- One field may be absent from all of today's data, but when all are, the prompt would silently hold nothing.
  if #fields == 0 or (objects > 0 and found == 0) then
    return nil, errors.new("invalid", "the data has none of the fields: " .. table.concat(fields, ", "))
  end
  return chosen
end

--- Encodes the `fields` of `data` in the format `name`.
---@param data any a Lua value, or JSON text
---@param name string? the format, or nil for the smallest
---@param fields string[]?
---@return string? text
---@return string|moonsieve.Error format or the error
function compact_input.encode(data, name, fields)
  -- Going through text refuses cyclic and mixed tables before anything here walks them.
  local text, err = data, nil
  if type(data) ~= "string" then
    text, err = json.encode(digits.restore(data))
  end
  local value
  if text then
    value, err = digits.decode_exact(text)
  end
  if value ~= nil and fields then
    value, err = choose(value, fields)
  end
  if value == nil then
    return nil, err --[[@as moonsieve.Error]]
  elseif name then
    text, err = format_registry.encode_value(assert(format_registry.get_format(name)), value)
    return text, err or name
  end
  return shortest_encoding.encode(value, { "json", "toon", "rows", "pairs" })
end

return compact_input

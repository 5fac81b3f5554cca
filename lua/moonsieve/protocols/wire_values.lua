--- Reads and writes the JSON values that the protocols share. Any field of a server's JSON may be absent, null or of
--- another type, so the readers return a default.
local json = require("moonsieve.json")
local schemas = require("moonsieve.schema")

local wire_values = {}

local EMPTY = {}
local AS_WRITTEN = { ordered = true, verbatim = true }
local ANY_JSON = assert(schemas.new("{}"))

--- Returns `value` if it is a table, and otherwise an empty one.
---@param value any
---@return table table not to be changed
function wire_values.as_table(value)
  return type(value) == "table" and value or EMPTY
end

--- Returns the items of the list `value` that are tables.
---@param value any
---@return table[]
function wire_values.filter_tables(value)
  local tables = {}
  for _, item in ipairs(wire_values.as_table(value)) do
    tables[#tables + 1] = type(item) == "table" and item or nil
  end
  return tables
end

--- Returns `value` if it is a non-empty string.
---@param value any
---@return string? text never empty
function wire_values.as_text(value)
  return type(value) == "string" and value ~= "" and value or nil
end

--- Returns `value` if it is a finite number of 0 or more, and otherwise 0.
---@param value any
---@return integer
function wire_values.as_count(value)
  local number = type(value) ~= "number" and json.is_number(value) and tonumber(tostring(value)) or value
  return type(number) == "number" and number < math.huge and math.max(number, 0) or 0
end

--- Decodes `text` so that it encodes again with the same key order and digits. Returns nil if it repeats a key with
--- another value, since decoding would drop one.
---@param text string
---@return any
function wire_values.decode_verbatim(text)
  if ANY_JSON:check(text) then
    return (json.decode(text, AS_WRITTEN))
  end
end

--- Returns the URL of `image`, or a data URL of its bytes.
---@param image { url: string?, media_type: string?, base64: string? }
---@return string
function wire_values.get_image_url(image)
  return image.url or ("data:%s;base64,%s"):format(image.media_type, image.base64)
end

--- Returns a tool call's arguments as JSON text, whether `value` is text or an object.
---@param value any
---@return string
function wire_values.encode_arguments(value)
  if value == nil or value == json.null or value == "" then
    return "{}"
  end
  return type(value) == "string" and value or assert(json.encode(value))
end

--- Returns the tool arguments `text` as an object, for a protocol that takes only an object.
---@param text string
---@return table
function wire_values.decode_arguments(text)
  local value = wire_values.decode_verbatim(text)
  return json.type(value) == "object" and value or {}
end

--- Appends `parts` to the last of `turns` if it has `role`, and otherwise to a new turn, so that roles alternate.
---@param turns table[]
---@param role string
---@param key string where a turn holds its parts
---@param parts table[]
function wire_values.append_parts(turns, role, key, parts)
  for _, part in ipairs(parts) do
    if #turns == 0 or turns[#turns].role ~= role then
      turns[#turns + 1] = { role = role, [key] = {} }
    end
    table.insert(turns[#turns][key], part)
  end
end

--- Converts each part of `content` with `from_text` or `from_image`. A string is one part, or none if it is empty.
---@param content string|table[]
---@param from_text fun(text: string): table
---@param from_image fun(image: table): table
---@return table[]
function wire_values.convert_parts(content, from_text, from_image)
  if type(content) == "string" then
    return { content ~= "" and from_text(content) or nil }
  end
  local parts = {}
  for index, part in ipairs(content) do
    parts[index] = part.type == "text" and from_text(part.text) or from_image(part)
  end
  return parts
end

return wire_values

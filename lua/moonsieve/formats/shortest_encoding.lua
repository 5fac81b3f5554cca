--- Finds the format that encodes a value in the fewest tokens. Counts are estimates even if a rank file is set, so that
--- every machine sends the same prompt.
local format_registry = require("moonsieve.formats.registry")
local tokens = require("moonsieve.tokens")

local shortest_encoding = {}

--- Returns `value` encoded in the shortest of the formats `names`, the earliest among equals.
---@param value any
---@param names string[]
---@param schema moonsieve.Schema? which the format must carry
---@return string? text
---@return string format
function shortest_encoding.encode(value, names, schema)
  local best, best_name, least = nil, "json", math.huge
  for _, name in ipairs(names) do
    local format = assert(format_registry.get_format(name))
    local text = (not schema or format_registry.check_schema(format, schema))
      and format_registry.encode_value(format, value, schema)
    local count = text and text ~= "" and tokens.estimate(text) or math.huge
    if count < least then
      best, best_name, least = text, name, count
    end
  end
  return best or nil, best_name
end

return shortest_encoding

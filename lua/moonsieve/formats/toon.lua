--- `sieve.toon`: TOON 4.4, exactly as specified. For a model's reply, use `schema:parse`.
local convert = require("moonsieve.convert")
local core = require("moonsieve.core")

-- A call without options goes straight to the core: on a small document the checks would take a fifth of the time.
local toon = {}

--- Decodes the TOON document `text`.
---@param text string
---@param options? { strict?: boolean, indent?: integer, ordered?: boolean, limits?: table }
---@return any value
---@return moonsieve.Error? err
function toon.decode(text, options)
  if options == nil and type(text) == "string" then
    return core.decode_from(text, nil, "toon", 2, true)
  end
  return convert.decode(text, "toon", options)
end

--- Encodes `value` as TOON.
---@param value any
---@param options? { delimiter?: string, indent?: integer, schema?: moonsieve.Schema, limits?: table }
---@return string? text
---@return moonsieve.Error? err
function toon.encode(value, options)
  local text = options == nil and type(value) == "table" and core.encode_to(value, nil, "toon", 2, ",")
  if text then
    return text
  end
  return convert.encode(value, "toon", options)
end

return toon

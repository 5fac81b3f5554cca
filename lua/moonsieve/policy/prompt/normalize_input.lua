--- Normalizes an input from a file or a request, so that the same text gives the same prompt however it was saved.
local json = require("moonsieve.json")
local utf8 = require("moonsieve.util.utf8")

local input_normalizer = {}

--- Returns `bytes` without a byte-order mark, CRLF line ends or trailing whitespace, or nil and an error message.
---@param bytes string
---@return string? text
---@return string? problem
function input_normalizer.normalize_input(bytes)
  local text = bytes:gsub("^" .. utf8.BYTE_ORDER_MARK, ""):gsub("\r\n", "\n"):match("^.*%S")
  if not text then
    return nil, "the input is empty"
  end
  local _, err = json.encode(text)
  if err then
    return nil, err.kind == "invalid" and "the input is not UTF-8 text" or err.message
  end
  return text
end

return input_normalizer

--- Hexadecimal digits.
local hex = {}

--- Returns the byte that the two hexadecimal `digits` encode. It is a replacement function for `string.gsub`.
---@param digits string
---@return string
function hex.decode_byte(digits)
  return string.char(tonumber(digits, 16))
end

return hex

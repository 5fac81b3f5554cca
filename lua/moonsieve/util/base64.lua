--- Base64 with the standard alphabet (RFC 4648).
local base64 = {}

local ALPHABET = { ("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"):byte(1, -1) }
local PADDING = ("="):byte()
local BLOCK_BYTES = 1024

local SEXTET_BY_BYTE = {}
for index, byte in ipairs(ALPHABET) do
  SEXTET_BY_BYTE[byte] = index - 1
end

--- Encodes `bytes`, with padding.
---@param bytes string
---@return string
function base64.encode(bytes)
  local blocks, codes, count = {}, {}, 0
  for position = 1, #bytes, 3 do
    local group = bytes:byte(position) * 65536 + (bytes:byte(position + 1) or 0) * 256 + (bytes:byte(position + 2) or 0)
    codes[count + 1] = ALPHABET[bit.rshift(group, 18) + 1]
    codes[count + 2] = ALPHABET[bit.band(bit.rshift(group, 12), 63) + 1]
    codes[count + 3] = position + 1 <= #bytes and ALPHABET[bit.band(bit.rshift(group, 6), 63) + 1] or PADDING
    codes[count + 4] = position + 2 <= #bytes and ALPHABET[bit.band(group, 63) + 1] or PADDING
    count = count + 4
    if count == BLOCK_BYTES or position + 3 > #bytes then
      blocks[#blocks + 1], count = string.char(unpack(codes, 1, count)), 0
    end
  end
  return table.concat(blocks)
end

--- Decodes `text`, which must have only characters of the alphabet and no padding.
---@param text string
---@return string bytes
function base64.decode(text)
  local bytes, buffer, bit_count = "", 0, 0
  for position = 1, #text do
    buffer, bit_count = buffer * 64 + SEXTET_BY_BYTE[text:byte(position)], bit_count + 6
    if bit_count >= 8 then
      bit_count = bit_count - 8
      bytes, buffer = bytes .. string.char(bit.rshift(buffer, bit_count)), buffer % 2 ^ bit_count
    end
  end
  return bytes
end

return base64

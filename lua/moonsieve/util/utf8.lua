--- Counts and truncates UTF-8 text.
local utf8 = {}

utf8.BYTE_ORDER_MARK = "\239\187\191"

--- Returns the number of code points in `text`.
---@param text string
---@return integer characters
function utf8.count_characters(text)
  return select(2, text:gsub("[^\128-\191]", ""))
end

--- Returns `text` or, if it has more than `max_bytes` bytes, the whole characters among those bytes followed by "...".
---@param text string
---@param max_bytes integer
---@return string
function utf8.truncate(text, max_bytes)
  if #text <= max_bytes then
    return text
  end
  return text:sub(1, max_bytes + 1):gsub("[^\128-\191]?[\128-\191]?[\128-\191]?[\128-\191]?$", "") .. "..."
end

return utf8

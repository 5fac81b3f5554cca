--- Estimates o200k_base token counts without a vocabulary, by splitting text much as that encoding does.
local token_estimate = {}

local byte, ceil, max = string.byte, math.ceil, math.max

local LOWER, UPPER, DIGIT, SPACE, NEWLINE, MARK, WIDE = 1, 2, 3, 4, 5, 6, 7

local CLASSES = {}
for code = 0, 255 do
  CLASSES[code] = (code >= 97 and code <= 122 and LOWER)
    or (code >= 65 and code <= 90 and UPPER)
    or (code >= 48 and code <= 57 and DIGIT)
    or ((code == 32 or code == 9) and SPACE)
    or ((code == 10 or code == 13) and NEWLINE)
    or (code >= 128 and WIDE)
    or MARK
end

-- Tokens for each byte of UTF-8, by the length of its character: alphabets, then CJK and the like, then emoji.
local function wide_cost(text, from, to)
  local cost = 0
  for at = from, to - 1 do
    local code = byte(text, at)
    cost = cost + (code >= 0xF0 and 1.7 or code >= 0xE3 and 0.8 or code >= 0xE0 and 0.45 or code >= 0xC0 and 0.33 or 0)
  end
  return max(1, cost)
end

--- Returns the estimated number of tokens in `text`.
---@param text string
---@return integer
function token_estimate.count_tokens(text)
  local total, at, size, before = 0, 1, #text, nil
  while at <= size do
    local class, stop = CLASSES[byte(text, at)], at + 1
    while stop <= size and CLASSES[byte(text, stop)] == class do
      stop = stop + 1
    end
    local length, after = stop - at, CLASSES[byte(text, stop)]
    local before_word = after == LOWER or after == UPPER or after == WIDE
    if class == LOWER then
      total = total + 1 + max(0, length - 7) * 0.15
    elseif class == UPPER then
      length = after == LOWER and length - 1 or length
      total = total + (length > 0 and 1 + max(0, length - 3) * 0.25 or 0.1)
    elseif class == DIGIT then
      total = total + ceil(length / 3)
    elseif class == WIDE then
      total = total + wide_cost(text, at, stop)
    elseif class == NEWLINE then
      total = total + (before == MARK and 0 or ceil(length / 16))
    elseif class == SPACE then
      -- The last space joins what follows, unless that is a number.
      total = total + ceil((length - 1) / 32) + ((after == DIGIT or not after) and 1 or 0)
    elseif length == 1 and before_word and before ~= SPACE then
      -- One mark may join the word after it; "_" and "." nearly always do.
      local code = byte(text, at)
      total = total + ((code == 95 or code == 46) and 0.15 or code == 124 and 1 or 0.6)
    else
      total = total + 1 + max(0, length - 3) * 0.35
    end
    at, before = stop, class
  end
  return math.floor(total + 0.5)
end

return token_estimate

--- Parses the values of command-line options. Each function returns the value, or nil and an error message.
local option_parsers = {}

--- Parses a finite number of 0 or more.
---@param text string
---@return number?, string?
function option_parsers.parse_non_negative(text)
  local number = tonumber(text)
  if number and number >= 0 and number < math.huge then
    return number
  end
  return nil, ("'%s' is not a number of 0 or more"):format(text)
end

--- Parses a finite number above 0.
---@param text string
---@return number?, string?
function option_parsers.parse_positive(text)
  local number = option_parsers.parse_non_negative(text)
  if number and number > 0 then
    return number
  end
  return nil, ("'%s' is not a number above 0"):format(text)
end

--- Parses an integer above 0.
---@param text string
---@return number?, string?
function option_parsers.parse_count(text)
  local number = option_parsers.parse_positive(text)
  if number and number % 1 == 0 then
    return number
  end
  return nil, ("'%s' is not a whole number above 0"):format(text)
end

--- Parses `IN,OUT` into `{ input, output }`.
---@param text string
---@return table?, string?
function option_parsers.parse_price(text)
  local input, output = text:match("^([^,]+),([^,]+)$")
  local prices = {
    input = input and option_parsers.parse_non_negative(input),
    output = output and option_parsers.parse_non_negative(output),
  }
  if prices.input and prices.output then
    return prices
  end
  return nil, ("'%s' is not two prices, such as 0.40,1.60"):format(text)
end

return option_parsers

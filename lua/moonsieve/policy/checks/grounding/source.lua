--- Indexes an input once, and then finds the occurrences of values in it.
local digits = require("moonsieve.json.digits")
local errors = require("moonsieve.util.errors")
local indexes = require("moonsieve.grounding")
local json = require("moonsieve.json")

local grounding_source = {}

local NO_SPANS = {}

---@class moonsieve.GroundingSource
---@field private index moonsieve.GroundingIndex
---@field private spans_by_query table<string, integer[]>
local Source = {}
Source.__index = Source

---@param value any
---@param leaves { strings: string[], numbers: string[], visited: table<table, true> } added to
local function collect_leaves(value, leaves)
  if type(value) == "string" then
    table.insert(leaves.strings, value)
  elseif json.is_number(value) then
    leaves.numbers[#leaves.numbers + 1] = json.encode(value)
  elseif type(value) == "table" and not leaves.visited[value] then
    leaves.visited[value] = true
    for _, member in pairs(value) do
      collect_leaves(member, leaves)
    end
  end
end

--- Indexes `input`.
---@param input any text, or a value whose strings and numbers are searched
---@return moonsieve.GroundingSource?
---@return moonsieve.Error?
function grounding_source.new(input)
  local index, kind, message
  if type(input) == "string" then
    index, kind, message = indexes.index_text(input)
  else
    local leaves = { strings = {}, numbers = {}, visited = {} }
    collect_leaves(digits.restore(input), leaves)
    index, kind, message = indexes.index_values(leaves.strings, leaves.numbers)
  end
  if not index then
    return nil, errors.new(kind --[[@as string]], "grounding: " .. message)
  end
  return setmetatable({ index = index, spans_by_query = {} }, Source), nil
end

---@param text string
---@return boolean
local function is_decimal(text)
  return (text:find("^%-?%d+%.?%d*$") or text:find("^%-?%d+%.?%d*[eE][-+]?%d+$")) ~= nil
end

--- Returns the occurrences of the string or number `value` under `rule`, in order. If the input is text,
--- `input:sub(spans[1], spans[2])` is the first, `input:sub(spans[3], spans[4])` the second, and so on.
---@param rule moonsieve.GroundingRule
---@param value any
---@return integer[]? spans not to be changed
---@return moonsieve.Error?
function Source:find_spans(rule, value)
  local is_string = type(value) == "string"
  local text = is_string and value or assert(json.encode(value))
  local as = rule.as or (not is_string and "amount") or (text:find("^%d%d%d%d%-%d%d%-%d%d$") and "date") or "text"
  local query = ("%s %d %s "):format(as, rule.decimal_places, rule.order or "") .. text
  ---@type integer[]?, string?, string?
  local spans, kind, message = self.spans_by_query[query], nil, nil
  if spans then
    return spans
  elseif as == "text" then
    spans, kind, message = self.index:find_phrase(text)
  elseif as == "date" then
    spans, kind, message = self.index:find_date(text, rule.order)
  elseif is_decimal(text) then
    spans, kind, message = self.index:find_amount(text, rule.decimal_places)
  else
    spans = NO_SPANS
  end
  self.spans_by_query[query] = spans
  return spans, kind and errors.new(kind, "grounding: " .. message)
end

--- Frees the index.
function Source:close()
  self.index:close()
end

return grounding_source

--- Keeps limits away from a constrained decoder. A decoder enforces a limit by ending the value early, so that a cut
--- sentence, a shortened list or 25 in place of 250 passes as valid. The validator refuses such a value instead.
local json = require("moonsieve.json")
local keywords = require("moonsieve.schema.keywords")
local regex = require("moonsieve.schema.regex")

local decoder_limits = {}

-- stylua: ignore
local WITHHELD_KEYWORDS = {
  "maxLength", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf", "maxItems", "maxProperties",
}
-- Under these, a weaker subschema would make the whole schema stronger.
local NEGATING_KEYWORDS = { ["not"] = true, ["if"] = true }
local SPACE = 32

---@param node moonsieve.RegexNode
---@return boolean
local function matches_space(node)
  for _, range in ipairs(node.ranges or {}) do
    if range[1] <= SPACE and SPACE <= range[2] and not (#node.ranges == 1 and range[1] == range[2]) then
      return true
    end
  end
  for _, child in ipairs(node.sequence or node.choice or { node.repeated }) do
    if matches_space(child) then
      return true
    end
  end
  return false
end

--- The position after the character, escape or class at `position`.
---@param pattern string
---@param position integer
---@return integer
local function skip_atom(pattern, position)
  if pattern:find("^%[", position) then
    repeat
      position = position + (pattern:find("^\\", position) and 2 or 1)
    until position > #pattern or pattern:find("^%]", position)
    return position + 1
  end
  return pattern:match("^\\[upP]%b{}()", position) or pattern:match("^\\?.[\128-\191]*()", position)
end

--- Returns `pattern` without the upper bounds of its repetitions: `{1,40}` becomes `{1,}`. A fixed count is the form of
--- a code, such as `\d{5}`, and stays unless it repeats a class of free text, such as `.{20}`.
---@param pattern string
---@return string
function decoder_limits.widen_pattern(pattern)
  local pieces, position = {}, 1
  while position <= #pattern do
    local min_count, comma, max_count, after = pattern:match("^{(%d+)(,?)(%d*)}()", position)
    after = after or skip_atom(pattern, position)
    local piece = pattern:sub(position, after - 1)
    max_count = comma == "" and min_count or max_count
    if (tonumber(max_count) or 0) > 1 then
      local atom = pieces[#pieces] ~= ")" and regex.parse("^" .. (pieces[#pieces] or "") .. "$")
      local is_fixed = tonumber(min_count) == tonumber(max_count) and not (atom and matches_space(atom))
      piece = is_fixed and piece or "{" .. min_count .. ",}"
    end
    pieces[#pieces + 1], position = piece, after
  end
  return table.concat(pieces)
end

--- Returns the `maxItems` of `node` if it ends a tuple, which is the only one that a decoder may enforce.
---@param node moonsieve.Shape an array
---@return integer?
function decoder_limits.get_tuple_size(node)
  return node.maxItems and node.maxItems <= #node.prefix and node.maxItems or nil
end

--- Formats a constraint that the decoder does not enforce, for a description.
---@param keyword string
---@param value any
---@return string
function decoder_limits.format_note(keyword, value)
  return keyword .. ": " .. (type(value) == "string" and value or json.encode(value))
end

--- Moves the limits of a bundled schema and its subschemas into their descriptions.
---@param schema any changed in place
function decoder_limits.move_to_descriptions(schema)
  if type(schema) ~= "table" then
    return
  end
  local notes, pattern = {}, schema.pattern
  if pattern and decoder_limits.widen_pattern(pattern) ~= pattern then
    notes[1], schema.pattern = decoder_limits.format_note("pattern", pattern), decoder_limits.widen_pattern(pattern)
  end
  for _, keyword in ipairs(WITHHELD_KEYWORDS) do
    if schema[keyword] then
      notes[#notes + 1], schema[keyword] = decoder_limits.format_note(keyword, schema[keyword]), nil
    end
  end
  if notes[1] then
    local description = type(schema.description) == "string" and " " .. schema.description or ""
    json.set(schema, "description", "(" .. table.concat(notes, ", ") .. ")" .. description)
  end
  for keyword in pairs(schema) do
    for _, entry in ipairs(NEGATING_KEYWORDS[keyword] and {} or keywords.get_subschemas(schema, keyword)) do
      decoder_limits.move_to_descriptions(entry.schema)
    end
  end
end

return decoder_limits

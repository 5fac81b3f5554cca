--- Formats the phrases for scalars, arrays of scalars and constraints that all descriptions share.
local flat_layout = require("moonsieve.formats.flat_layout")
local json = require("moonsieve.json")

local phrases = {}

--- Schema text on one line, so that it cannot pass for the lines of the description around it.
---@param text any
---@return string?
local function line(text)
  local joined = type(text) == "string" and text:gsub("[%s%c]+", " "):match("^ ?(.-) ?$")
  return joined ~= "" and joined or nil
end

--- Formats `pattern` between slashes, with control characters escaped.
---@param pattern string
---@return string
function phrases.format_pattern(pattern)
  return "/" .. pattern:gsub("%c", function(control)
    return ("\\x%02x"):format(control:byte())
  end) .. "/"
end

--- Formats `notes` in parentheses, or returns "" if there are none. The list may have holes.
---@param notes (string|false)[]
---@return string
function phrases.format_notes(notes)
  local kept = {}
  for index = 1, table.maxn(notes) do
    kept[#kept + 1] = notes[index] or nil
  end
  return #kept > 0 and " (" .. table.concat(kept, "; ") .. ")" or ""
end

---@param least number?
---@param most number?
---@param unit string
---@return string?
local function count(least, most, unit)
  least = least ~= 0 and least or nil
  if least and most then
    return (least == most and "exactly %.0f" or "%.0f-%.0f"):format(least, most) .. unit
  elseif least or most then
    return (least and "min %.0f" or "max %.0f"):format(least or most) .. unit
  end
end

-- Zod bounds every integer by what a double holds, which tells a model nothing.
local IMPLIED = { [2 ^ 53 - 1] = true, [1 - 2 ^ 53] = true }
local COMPARISONS =
  { { "minimum", ">=" }, { "exclusiveMinimum", ">" }, { "maximum", "<=" }, { "exclusiveMaximum", "<" } }
local FORMATS = { date = "YYYY-MM-DD", ["date-time"] = "YYYY-MM-DDThh:mm:ssZ", time = "hh:mm:ssZ" }
-- Generators put a longer pattern than this beside a format to restate it.
local LONGEST_PATTERN_BESIDE_FORMAT = 60

---@param node moonsieve.Shape
---@param list string[]
local function add_bounds(node, list)
  local is_range = node.minimum and node.maximum and not IMPLIED[node.minimum] and not IMPLIED[node.maximum]
  list[#list + 1] = is_range and json.encode(node.minimum) .. " to " .. json.encode(node.maximum) or nil
  for _, comparison in ipairs(COMPARISONS) do
    local bound, said = node[comparison[1]], is_range and comparison[2]:find("=")
    list[#list + 1] = bound and not IMPLIED[bound] and not said and comparison[2] .. json.encode(bound) or nil
  end
  for _, divisor in ipairs(node.divisors or {}) do
    list[#list + 1] = "multiple of " .. json.encode(divisor)
  end
end

--- Returns whether the array `node` may have items after its `prefix`.
---@param node moonsieve.Shape
---@return boolean
function phrases.allows_extra_items(node)
  return node.items.kind ~= "never" and (node.maxItems or math.huge) > #node.prefix
end

--- Returns a short phrase for each constraint of `node` itself.
---@param node moonsieve.Shape
---@return string[]
function phrases.format_constraints(node)
  local list = {}
  for _, format in ipairs(node.formats or {}) do
    list[#list + 1] = FORMATS[format] or line(format)
  end
  list[#list + 1] = count(node.minLength, node.maxLength, " chars")
  for _, pattern in ipairs(node.patterns or {}) do
    list[#list + 1] = (#node.formats == 0 or #pattern < LONGEST_PATTERN_BESIDE_FORMAT)
        and phrases.format_pattern(pattern)
      or nil
  end
  add_bounds(node, list)
  local is_tuple = node.prefix and node.minItems == #node.prefix and not phrases.allows_extra_items(node)
  list[#list + 1] = not is_tuple and count(node.minItems, node.maxItems, "") or nil
  list[#list + 1] = node.uniqueItems and "unique" or nil
  list[#list + 1] = count(node.minProperties, node.maxProperties, " keys")
  return list
end

--- Returns the phrase for the default of `node`, unless it has none or it is null.
---@param node moonsieve.Shape
---@return string?
function phrases.format_default(node)
  return node.default ~= nil and node.default ~= json.null and "default " .. json.encode(node.default) or nil
end

local TYPE_WORDS =
  { string = true, number = true, integer = true, boolean = true, list = true, any = true, ["or"] = true }

---@param node moonsieve.Shape an enum
---@return string[]
local function members(node)
  local words = {}
  for index, value in ipairs(node.values) do
    words[index] = (node.quoted or #node.values == 1 or TYPE_WORDS[value]) and json.encode(value)
      or flat_layout.format_scalar(value)
  end
  return words
end

---@param node moonsieve.Shape an array
---@return string
local function list_of(node)
  local items = {}
  for index, item in ipairs(node.prefix) do
    items[index] = phrases.format_cell_type(item)
  end
  items[#items + 1] = phrases.allows_extra_items(node)
      and (#items > 0 and "any number of " or "") .. phrases.format_cell_type(node.items)
    or nil
  local limits = table.concat(phrases.format_constraints(node), " ")
  return #items == 0 and "[]"
    or ("list of %s%s"):format(limits ~= "" and limits .. " " or "", table.concat(items, ", then "))
end

--- Returns the phrase for the type of `node`, which is a scalar or an array of scalars.
---@param node moonsieve.Shape
---@param omits_null_and_default boolean? without what belongs to one use of the type: null and the default
---@return string
function phrases.format_cell_type(node, omits_null_and_default)
  local choices = node.values and members(node) or {}
  -- Whatever followed "list of" would pass for a choice of items, so lists come last, also after null.
  local lists = { node.kind == "array" and list_of(node) or nil }
  for _, branch in ipairs(node.branches or {}) do
    local words = phrases.format_cell_type(branch) .. phrases.format_notes({ phrases.format_description(branch) })
    table.insert(branch.kind == "array" and lists or choices, words)
  end
  if #choices + #lists == 0 then
    choices[1] = table.concat({ node.kind, unpack(phrases.format_constraints(node)) }, " ")
  end
  choices[#choices + 1] = node.nullable and not omits_null_and_default and "null" or nil
  table.move(lists, 1, #lists, #choices + 1, choices)
  local last = table.remove(choices)
  local default = not omits_null_and_default and phrases.format_default(node)
  return (#choices > 0 and table.concat(choices, ", ") .. " or " or "") .. last .. (default and ", " .. default or "")
end

--- Returns the `description` of `node` and, unless it is `is_named`, those of its scalar items and enum members.
---@param node moonsieve.Shape
---@param is_named boolean?
---@return string?
function phrases.format_description(node, is_named)
  local parts = { line(node.description) }
  local inner = not is_named and node.kind == "array" and flat_layout.is_cell(node) and node.items
  parts[#parts + 1] = inner and line(inner.description) or nil
  local enum = inner or node
  for index, value in ipairs(enum.member_descriptions and enum.values or {}) do
    local note = line(enum.member_descriptions[index])
    parts[#parts + 1] = note and flat_layout.format_scalar(value) .. " = " .. note
  end
  return #parts > 0 and table.concat(parts, "; ") or nil
end

return phrases

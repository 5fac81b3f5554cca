--- Builds the GBNF expressions that all formats share. Free text is always quoted, so that no part of it can be read as
--- a separator.
local GbnfRules = require("moonsieve.formats.gbnf.rules")
local any_shapes = require("moonsieve.schema.shape.any")
local decoder_limits = require("moonsieve.schema.decoder_limits")
local json = require("moonsieve.json")
local regex = require("moonsieve.schema.regex")

local expressions = {}

local choice, literal, sequence = GbnfRules.choice, GbnfRules.literal, GbnfRules.sequence

-- Models are used to a space before an opening quote, and without one often take it for a closing quote.
expressions.COLON = '":" " "?'

local NEVER_PLAIN = { { 0, 31 }, { 34, 34 }, { 92, 92 }, { 127, 127 }, { 0xD800, 0xDFFF } }
local INTEGER = '"-"? ("0" | [1-9] [0-9]*)'
local NUMBERS = { integer = INTEGER, number = INTEGER .. ' ("." [0-9]+)? ([eE] ("+" | "-")? [0-9]+)?' }
local QUOTE = '"\\""'
-- A model that meant to write bare text and is made to open a quote tends to pick a token such as `","`.
local SEPARATORS = { { 44, 44 }, { 58, 59 }, { 93, 93 }, { 124, 125 } }
local ESCAPED = { { 34, '\\"' }, { 92, "\\\\" }, { 10, "\\n" }, { 13, "\\r" }, { 9, "\\t" } }

--- One character of a set, as it stands inside quotes.
---@param ranges moonsieve.CodePointRanges
---@return string?
local function character(ranges)
  local options = { GbnfRules.character_class(regex.subtract_ranges(ranges, NEVER_PLAIN)) or false }
  for _, escape in ipairs(ESCAPED) do
    for _, range in ipairs(ranges) do
      options[#options + 1] = range[1] <= escape[1] and escape[1] <= range[2] and literal(escape[2])
    end
  end
  return choice(options)
end

---@param node moonsieve.RegexNode
---@return boolean
local function may_be_empty(node)
  if node.ranges or node.repeated then
    return node.repeated ~= nil and (node.min_count == 0 or may_be_empty(node.repeated))
  end
  for _, child in ipairs(node.sequence or node.choice or {}) do
    if may_be_empty(child) == (node.choice ~= nil) then
      return node.choice ~= nil
    end
  end
  return node.choice == nil
end

--- The server takes a repetition of what may be empty for left recursion, and refuses the grammar.
---@param node moonsieve.RegexNode
---@return boolean
local function loops_on_empty(node)
  for _, child in ipairs(node.sequence or node.choice or { node.repeated }) do
    if loops_on_empty(child) then
      return true
    end
  end
  return node.repeated ~= nil and (node.max_count or math.huge) > 1 and may_be_empty(node.repeated)
end

---@param rules moonsieve.GbnfRules
---@param node moonsieve.RegexNode
---@return string?
local function matching(rules, node)
  if node.ranges then
    return character(node.ranges)
  elseif node.repeated then
    return rules:repeat_between(matching(rules, node.repeated), node.min_count, node.max_count)
  end
  local options, whole = {}, GbnfRules.EMPTY
  for index, child in ipairs(node.sequence or node.choice or {}) do
    options[index] = matching(rules, child) or false
    whole = sequence(whole, options[index] or nil)
  end
  return node.choice and choice(options) or node.sequence and whole or nil
end

--- The one repetition that a pattern such as `^[a-z]+$` is, to which lengths can be added.
---@param node moonsieve.RegexNode
---@return moonsieve.RegexNode?
local function sole_run(node)
  if node.repeated then
    return node.repeated.ranges and node or nil
  end
  local found
  for _, child in ipairs(node.sequence or node.choice or {}) do
    if node.choice or not (child.sequence and #child.sequence == 0) then
      if found then
        return nil
      end
      found = child
    end
  end
  return found and sole_run(found)
end

---@param rules moonsieve.GbnfRules
---@param node moonsieve.Shape
---@param guarded boolean? keep free text from starting with a separator
---@return string?
local function quoted(rules, node, guarded)
  local pattern = regex.FORMAT_PATTERNS[node.formats[1] or ""] or node.patterns[1]
  local tree = pattern and regex.parse(decoder_limits.widen_pattern(pattern))
  tree = tree and not loops_on_empty(tree) and tree or regex.ANY_TEXT
  local run = sole_run(tree)
  if not run then
    return sequence(QUOTE, matching(rules, tree), QUOTE)
  end
  local least, most = math.max(run.min_count, node.minLength or 0), run.max_count or math.huge
  local each = character(run.repeated.ranges)
  local text = rules:repeat_between(each, least, most)
  if guarded and run == regex.ANY_TEXT and most > 0 then
    text = sequence(character(regex.complement_ranges(SEPARATORS)), rules:repeat_between(each, least - 1, most - 1))
    text = least == 0 and GbnfRules.optional(text) or text
  end
  return sequence(QUOTE, text, QUOTE)
end

--- Returns the expression for the non-null values of the scalar `node`.
---@param rules moonsieve.GbnfRules
---@param node moonsieve.Shape
---@param format_value fun(member: any): string how the format writes an enum's member
---@return string?
function expressions.build_scalar(rules, node, format_value)
  local options = {}
  for index, value in ipairs(node.values or {}) do
    options[index] = literal(format_value(value))
  end
  if node.kind == "string" then
    options[1] = quoted(rules, node, format_value ~= json.encode)
  elseif NUMBERS[node.kind] then
    options[1] = NUMBERS[node.kind]
  elseif node.kind == "boolean" or node.kind == "null" then
    options = node.kind == "null" and { '"null"' } or { '"true"', '"false"' }
  end
  return rules:define(node.kind, choice(options))
end

--- What a grammar takes "any" for.
---@type table
expressions.ANY_SHAPE = { kind = "union", id = any_shapes.VALUE.id, branches = any_shapes.BY_TYPE, recursive = true }

--- Returns the expression for one or more members of the object `node`, in order, and whether it may be empty.
--- Undeclared keys are included only for a map.
---@param rules moonsieve.GbnfRules
---@param node moonsieve.Shape
---@param format { key: (fun(name: string): string), entry: (fun(key: string, value: moonsieve.Shape): string?) }
---@param separator string
---@return string? some
---@return boolean none
function expressions.build_members(rules, node, format, separator)
  local entries, free = {}, {}
  for index, field in ipairs(node.fields) do
    entries[index] =
      { expression = format.entry(literal(format.key(field.name)), field.shape), required = field.required }
  end
  for index, keyed in ipairs(node.pattern_properties) do
    local key = quoted(rules, { formats = {}, patterns = { keyed.pattern } } --[[@as any]])
    free[index] = key and format.entry(key, keyed.shape) or false
  end
  if node.additional.kind ~= "any" or #entries + #free == 0 then
    local names = node.property_names
        and (node.property_names.kind == "enum" or node.property_names.kind == "string")
        and node.property_names
      or any_shapes.STRING
    local key = expressions.build_scalar(rules, names, json.encode)
    free[#free + 1] = key and format.entry(key, node.additional)
  end
  local least = #entries == 0 and node.minProperties or 0
  entries[#entries + 1] = { expression = rules:repeat_separated(choice(free), separator, least), required = least > 0 }
  local some, none = rules:join_in_order(entries, separator)
  return some, none and (node.minProperties or 0) == 0
end

--- Returns the expression for one or more items of the array `node`.
---@param rules moonsieve.GbnfRules
---@param node moonsieve.Shape
---@param item fun(node: moonsieve.Shape): string?
---@param separator string
---@return string?
function expressions.build_items(rules, node, item, separator)
  local least, most, fixed = node.minItems or 0, decoder_limits.get_tuple_size(node) or math.huge, #node.prefix
  local tail = most > fixed and rules:repeat_separated(item(node.items), separator, least - fixed) or nil
  for index = math.min(fixed, most), 1, -1 do
    local after = sequence(separator, rules:define("rest", tail))
    tail = sequence(item(node.prefix[index]), index >= least and GbnfRules.optional(after) or after)
  end
  return tail
end

return expressions

--- Builds the GBNF expressions of a shape in pairs and in rows.
local GbnfRules = require("moonsieve.formats.gbnf.rules")
local expressions = require("moonsieve.formats.gbnf.expressions")
local flat_layout = require("moonsieve.formats.flat_layout")

local flat_gbnf = {}

local choice, sequence = GbnfRules.choice, GbnfRules.sequence
local BAR = '"|"'

--- A scalar or a list of scalars.
---@param rules moonsieve.GbnfRules
---@param node moonsieve.Shape
---@param in_union boolean? so that a list of one needs its brackets
---@return string?
local function cell(rules, node, in_union)
  local options = { node.nullable and '"null"' or false }
  for _, branch in ipairs(node.branches or {}) do
    options[#options + 1] = cell(rules, branch, true) or false
  end
  if node.kind == "array" then
    local needs_brackets = in_union
    local function item(inner)
      needs_brackets = needs_brackets or inner.nullable or inner.kind == "null"
      return cell(rules, inner)
    end
    local tight, spaced =
      expressions.build_items(rules, node, item, '","'), expressions.build_items(rules, node, item, '", "')
    local some = rules:define("items", choice({ tight or false, spaced }))
    options[2], options[3] = sequence('"["', some, '"]"'), not needs_brackets and some
    options[4] = (node.minItems or 0) == 0 and '"[]"'
  elseif node.kind ~= "union" then
    options[2] = rules:define_once(node.kind, node.id, function()
      return expressions.build_scalar(rules, node, flat_layout.format_scalar)
    end)
  end
  return rules:define("cell", choice(options))
end

--- The pairs that say what `node` is under `key`, which is nil at the root.
---@param rules moonsieve.GbnfRules
---@param key string?
---@param node moonsieve.Shape
---@param separator string
---@return string?
local function pairs_under(rules, key, node, separator)
  if rules.exceeded_limit then
    return nil
  elseif flat_layout.is_cell(node) then
    return sequence(key, expressions.COLON, cell(rules, node))
  end
  local label = key and sequence(key, expressions.COLON) or GbnfRules.EMPTY
  local options = { node.nullable and sequence(label, '"null"') or false }
  for _, branch in ipairs(node.branches or {}) do
    local is_object = branch.kind == "object"
    options[#options + 1] = is_object and pairs_under(rules, key, branch, separator)
      or sequence(label, cell(rules, branch, true))
  end
  if node.kind == "object" then
    local some, none = expressions.build_members(rules, node, {
      key = flat_layout.format_key,
      entry = function(inner, value)
        return pairs_under(rules, key and sequence(key, '"."', inner) or inner, value, separator)
      end,
    }, separator)
    options[2], options[3] = some, none and sequence(label, '"{}"')
  end
  return rules:define("pairs", choice(options))
end

--- Returns the expression for `root` in pairs, and adds its rules to `rules`.
---@param rules moonsieve.GbnfRules
---@param root moonsieve.Shape
---@return string?
function flat_gbnf.build_pairs(rules, root)
  -- Models are shown one pair a line, and examples with bars.
  return choice({ pairs_under(rules, nil, root, '"\\n"') or false, pairs_under(rules, nil, root, BAR) })
end

---@param rules moonsieve.GbnfRules
---@param record moonsieve.Shape
---@return string?
local function cells(rules, record)
  local row = GbnfRules.EMPTY
  for index, field in ipairs(record.fields) do
    local nested = field.shape.kind == "object"
    local present = (nested and cells or cell)(rules, field.shape)
    local absent = GbnfRules.literal(("|"):rep(nested and #flat_layout.get_columns(field.shape) - 1 or 0))
    local options = field.required and { present } or { present or false, absent, not nested and '"null"' }
    row = sequence(row, index > 1 and BAR or GbnfRules.EMPTY, choice(options))
  end
  return row
end

--- Returns the expression for `root` in rows, and adds its rules to `rules`.
---@param rules moonsieve.GbnfRules
---@param root moonsieve.Shape
---@return string?
function flat_gbnf.build_rows(rules, root)
  local record, list = flat_layout.get_row_shape(root)
  local row = cells(rules, record)
  if not list then
    return row
  end
  local some = sequence(rules:repeat_separated(row, '"\\n"', list.minItems), '"\\n"?')
  return choice({ some or false, (list.minItems or 0) == 0 and '"[]"' })
end

return flat_gbnf

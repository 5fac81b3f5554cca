--- Builds the GBNF expression of a shape in TOON. A grammar can neither count nor indent, so an array omits its length,
--- and each depth has its own rules.
local GbnfRules = require("moonsieve.formats.gbnf.rules")
local expressions = require("moonsieve.formats.gbnf.expressions")
local flat_layout = require("moonsieve.formats.flat_layout")
local json = require("moonsieve.json")
local phrases = require("moonsieve.formats.describe.phrases")
local shapes = require("moonsieve.schema.shape")

local toon_gbnf = {}

local choice, literal, sequence = GbnfRules.choice, GbnfRules.literal, GbnfRules.sequence

-- Where recursion is cut off.
local MAX_DEPTH = 32

---@class moonsieve.ToonGrammar
---@field rules moonsieve.GbnfRules
local Toon = {}
Toon.__index = Toon

---@param name string
---@return string
local function key(name)
  return name:find("^[A-Za-z_][A-Za-z0-9_]*$") and name or assert(json.encode(name))
end

---@param depth integer
---@return string
local function new_line(depth)
  return literal("\n" .. ("  "):rep(depth))
end

---@param node moonsieve.Shape a scalar
---@return string?
function Toon:scalar(node)
  local options = {
    node.nullable and '"null"' or false,
    expressions.build_scalar(self.rules, node, flat_layout.format_scalar) or false,
  }
  for _, branch in ipairs(node.branches or {}) do
    options[#options + 1] = self:scalar(branch) or false
  end
  return choice(options)
end

--- An object's fields, the first with no indentation before it.
---@param node moonsieve.Shape
---@param depth integer
---@return string? some
---@return boolean none
function Toon:fields(node, depth)
  return expressions.build_members(self.rules, node, {
    key = key,
    entry = function(name, value)
      return sequence(name, self:value(value, "field", depth))
    end,
  }, new_line(depth))
end

--- How a list's items are written: the rest of its header, each item, and what parts them.
---@param node moonsieve.Shape
---@param depth integer of the items
---@return string? header
---@return fun(item: moonsieve.Shape): string?
---@return string separator
function Toon:list_form(node, depth)
  if flat_layout.is_cell(node) then
    return '": "', function(item)
      return self:scalar(item)
    end, '","'
  elseif not flat_layout.is_toon_table(node) then
    return sequence('":"', new_line(depth)),
      function(item)
        return sequence('"-"', self:value(item, "item", depth))
      end,
      new_line(depth)
  end
  local names, row = {}, GbnfRules.EMPTY
  for index, field in ipairs(node.items.fields) do
    names[index] = key(field.name)
    local value = choice({ self:scalar(field.shape) or false, not field.required and '"null"' })
    row = sequence(row, index > 1 and '","' or GbnfRules.EMPTY, value)
  end
  return literal("{" .. table.concat(names, ",") .. "}:") .. " " .. new_line(depth),
    function()
      return self.rules:define("row", row)
    end,
    new_line(depth)
end

--- A list, from the bracket of its header.
---@param node moonsieve.Shape
---@param depth integer of the items
---@return string?
function Toon:list(node, depth)
  local header, item, separator = self:list_form(node, depth)
  local may_be_empty = (node.minItems or 0) == 0
  local options =
    { may_be_empty and '"[0]:"', sequence('"[]"', header, expressions.build_items(self.rules, node, item, separator)) }
  -- A model that meant another length would take one of those on offer, so only a tuple and the empty list have one.
  local size = #node.prefix
  if size > 0 and node.minItems == size and not phrases.allows_extra_items(node) then
    options[3] =
      sequence(literal("[" .. size .. "]"), header, expressions.build_items(self.rules, node, item, separator))
  end
  return choice(options)
end

local LEADS = { root = GbnfRules.EMPTY, field = '": "', item = '" "' }
local EMPTY_OBJECTS = { root = '"{}"', field = '":"', item = GbnfRules.EMPTY }

---@param node moonsieve.Shape
---@param place string
---@param depth integer
---@return string?
function Toon:body(node, place, depth)
  if node.kind == "array" then
    return sequence(place == "item" and '" "' or GbnfRules.EMPTY, self:list(node, depth + 1))
  elseif node.kind == "object" then
    local some, none = self:fields(node, place == "root" and 0 or depth + 1)
    local lead = place == "field" and sequence('":"', new_line(depth + 1)) or LEADS[place]
    return choice({ sequence(lead, some) or false, none and EMPTY_OBJECTS[place] })
  elseif node.kind ~= "union" and shapes.is_scalar(node) then
    return sequence(
      LEADS[place],
      expressions.build_scalar(self.rules, node, place == "root" and json.encode or flat_layout.format_scalar)
    )
  end
  local options = {}
  for index, each in ipairs(node.branches or node.values) do
    options[index] = self:value(node.values and shapes.create_constant(each) or each, place, depth) or false
  end
  return choice(options)
end

--- What follows a field's key, an item's hyphen, or nothing at the root.
---@param node moonsieve.Shape
---@param place "root"|"field"|"item"
---@param depth integer of that line
---@return string?
function Toon:value(node, place, depth)
  node = node.kind == "any" and expressions.ANY_SHAPE or node
  local cut_off = node.recursive and depth > MAX_DEPTH
  local rule = not cut_off
    and self.rules:define_once(node.kind, place .. depth .. node.id, function()
      return self:body(node, place, depth)
    end)
  return choice({ rule or false, node.nullable and sequence(LEADS[place], '"null"') })
end

--- Rewrites the list headers of encoded TOON as the grammar has them.
---@param text string in which free text is quoted
---@return string
function toon_gbnf.remove_lengths(text)
  return (
    text:gsub("[^\n]+", function(line)
      -- Escapes are masked, so that the first unmasked quote ends a quoted key.
      local masked = line:gsub("\\.", "__")
      local after_key = masked:match('^[ -]*"[^"]*"()') or masked:match("^[ -]*[%w_.]*()")
      local rest = line:sub(after_key):gsub("^%[[1-9]%d*%]([:{])", "[]%1")
      rest = rest == ": []" and "[0]:" or rest
      return line:sub(1, after_key - 1) .. rest
    end)
  )
end

--- Returns the expression for `root` in TOON, and adds its rules to `rules`.
---@param rules moonsieve.GbnfRules
---@param root moonsieve.Shape
---@return string?
function toon_gbnf.build_toon(rules, root)
  return sequence(setmetatable({ rules = rules }, Toon):value(root, "root", 0), '"\\n"?')
end

return toon_gbnf

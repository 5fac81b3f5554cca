--- Builds the GBNF expression of a shape in single-line JSON.
local GbnfRules = require("moonsieve.formats.gbnf.rules")
local expressions = require("moonsieve.formats.gbnf.expressions")
local json = require("moonsieve.json")

local json_gbnf = {}

local choice, sequence = GbnfRules.choice, GbnfRules.sequence
local COMMA, COLON = '"," " "?', expressions.COLON

--- Returns the expression for `root` in JSON, and adds its rules to `rules`.
---@param rules moonsieve.GbnfRules
---@param root moonsieve.Shape
---@return string?
function json_gbnf.build_json(rules, root)
  local value
  local format = {
    key = json.encode,
    entry = function(key, node)
      return sequence(key, COLON, value(node))
    end,
  }

  local function body(node)
    if node.kind == "object" then
      local some, none = expressions.build_members(rules, node, format, COMMA)
      return sequence('"{"', none and GbnfRules.optional(some) or some, '"}"')
    elseif node.kind == "array" then
      local some = expressions.build_items(rules, node, value, COMMA)
      return sequence('"["', (node.minItems or 0) == 0 and GbnfRules.optional(some) or some, '"]"')
    end
    local options = {}
    for index, branch in ipairs(node.branches or {}) do
      options[index] = value(branch) or false
    end
    return node.branches and choice(options) or expressions.build_scalar(rules, node, json.encode)
  end

  function value(node)
    node = node.kind == "any" and expressions.ANY_SHAPE or node
    local rule = rules:define_once(node.kind, node.id, function()
      return body(node)
    end, node.recursive)
    return choice({ rule or false, node.nullable and '"null"' })
  end

  return value(root)
end

return json_gbnf

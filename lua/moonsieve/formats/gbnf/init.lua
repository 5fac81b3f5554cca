--- Generates grammars for constrained decoding, in llama.cpp's GBNF. They require fields in the schema's order.
local GbnfRules = require("moonsieve.formats.gbnf.rules")
local lazy = require("moonsieve.util.lazy")

local gbnf = {}

local BUILDERS = lazy.define_fields({}, {
  json = { "moonsieve.formats.gbnf.json", "build_json" },
  toon = { "moonsieve.formats.gbnf.toon", "build_toon" },
  pairs = { "moonsieve.formats.gbnf.flat", "build_pairs" },
  rows = { "moonsieve.formats.gbnf.flat", "build_rows" },
})

--- Returns the grammar of `root` in the built-in `format`.
---@param root moonsieve.Shape one that the format can carry
---@param format string
---@return string? grammar
---@return string? why there is none
function gbnf.build_grammar(root, format)
  local rules = GbnfRules.new()
  local expression = BUILDERS[format](rules, root)
  rules:define_recursive_rules()
  if rules.exceeded_limit then
    return nil, "it would have more than " .. rules.exceeded_limit
  elseif not expression then
    return nil, "the schema accepts no value"
  end
  return rules:render(expression)
end

return gbnf

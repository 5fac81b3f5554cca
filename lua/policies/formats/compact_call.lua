-- A tool call in a few tokens: `CT|U123|4,8,15|low` creates a ticket for user U123 about items 4, 8 and 15.
-- Load it with `--require`, or with dofile, and then use `format = "compact_call"`.
local sieve = require("moonsieve")

local g = sieve.grammar

sieve.register_format({
  name = "compact_call",
  grammar = g.record("|", {
    "CT",
    { "user_id", g.word },
    { "item_ids", g.list(g.integer) },
    { "priority", g.word },
  }),
  describe = "Answer with only this line, filled in:\nCT|<user id>|<item ids, comma-separated>|<low, medium or high>",
  encode = function(call)
    local ids = sieve.json.encode(sieve.json.array({ unpack(call.item_ids) })):sub(2, -2)
    return ("CT|%s|%s|%s"):format(call.user_id, ids, call.priority)
  end,
  -- It has no upper bounds, at which the decoder would cut an id or the list short.
  gbnf = [[
root ::= "CT|U" id "|" id ("," id)* "|" ("low" | "medium" | "high")
id ::= "0" | [1-9] [0-9]*
]],
})

local t = sieve.types

-- The grammar gives text; this schema types and checks it.
return t.object({
  user_id = t.string():pattern("^U[0-9]+$"),
  item_ids = t.array(t.integer():min(0)):min(1):max(20),
  priority = t.enum({ "low", "medium", "high" }),
})

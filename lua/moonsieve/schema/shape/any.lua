--- Constant shapes: the one that every value matches, and for each JSON type the one that all its values match.
local any_shapes = {}

---@type any
any_shapes.VALUE = { kind = "any", id = "any value" }

---@type any
any_shapes.STRING = { kind = "string", id = "any string", patterns = {}, formats = {} }

--- The scalars come first.
---@type any[]
any_shapes.BY_TYPE = {
  any_shapes.STRING,
  { kind = "number", id = "any number", divisors = {} },
  { kind = "boolean", id = "any boolean" },
  { kind = "null", id = "any null" },
  { kind = "array", id = "any array", prefix = {}, items = any_shapes.VALUE },
  {
    kind = "object",
    id = "any object",
    fields = {},
    by_name = {},
    pattern_properties = {},
    additional = any_shapes.VALUE,
  },
}

return any_shapes

--- `sieve.types`: a Zod-style builder whose constructors return immutable types that yield JSON Schema.
local Type = require("moonsieve.types.type")
local arguments = require("moonsieve.util.arguments")
local json = require("moonsieve.json")
local tables = require("moonsieve.util.tables")

local types = {}

local KEY_KINDS = tables.create_set("string enum literal union any")

---@param name string
---@param value any
---@return moonsieve.Type
local function expect_type(name, value)
  if not Type.is_type(value) then
    local hint = type(value) == "function" and "; call it, as in types.string()" or ""
    error(("types.%s must be a type, not %s%s"):format(name, type(value), hint), 3)
  end
  return value
end

---@param name string
---@param list any
local function expect_list(name, list)
  local count = 0
  for _ in pairs(type(list) == "table" and not Type.is_type(list) and list or {}) do
    count = count + 1
  end
  if count == 0 or count ~= #list then
    error(("types.%s needs a list with at least one item"):format(name), 3)
  end
end

for _, kind in ipairs({ "string", "integer", "number", "boolean", "null", "any" }) do
  types[kind] = function(unexpected)
    if unexpected ~= nil then
      error(("types.%s takes no arguments; chain modifiers such as :max(5)"):format(kind), 2)
    end
    return Type.new({ kind = kind })
  end
end

--- Returns the type whose only value is `value`.
---@param value any
---@return moonsieve.Type
function types.literal(value)
  arguments.check_type("types.literal: the value", value, "string|number|boolean|table|userdata|cdata")
  return Type.new({ kind = "literal", value = json.copy(value) })
end

--- Returns the type whose values are `members`.
---@param members any[]
---@return moonsieve.Type
function types.enum(members)
  expect_list("enum", members)
  return Type.new({ kind = "enum", members = json.array(tables.merge(members)) })
end

--- Returns the type of arrays of `item`.
---@param item moonsieve.Type
---@return moonsieve.Type
function types.array(item)
  return Type.new({ kind = "array", item = expect_type("array: the item", item) })
end

--- Returns the type of arrays with exactly one value of each of `items`.
---@param items moonsieve.Type[]
---@return moonsieve.Type
function types.tuple(items)
  expect_list("tuple", items)
  for _, item in ipairs(items) do
    expect_type("tuple: each item", item)
  end
  return Type.new({ kind = "tuple", items = tables.merge(items) })
end

--- Returns the type of objects with any keys of type `key`, and values of type `value`.
---@param value moonsieve.Type
---@param key moonsieve.Type? a string or an enum
---@return moonsieve.Type
function types.map(value, key)
  expect_type("map: the value", value)
  if key and not KEY_KINDS[expect_type("map: the key", key).kind] then
    error(("types.map: keys are text, so they cannot be of type %s"):format(key.kind), 2)
  end
  return Type.new({ kind = "map", item = value, key = key })
end

--- A Lua table has no order, so types are numbered as they are made, which is as they are written.
---@param by_name table<string, moonsieve.Type>
---@return { name: string, type: moonsieve.Type }[]
local function in_written_order(by_name)
  local entries = {}
  for name, value in pairs(by_name) do
    entries[#entries + 1] = { name = name, type = value }
  end
  table.sort(entries, function(left, right)
    if left.type == right.type then
      return left.name < right.name
    end
    return left.type.serial < right.type.serial
  end)
  return entries
end

--- Returns a closed object type, whose fields are required unless they are optional or have a default. `fields` maps
--- names to types, or is a list of `{ name, type }`, which fixes the order of types that were created elsewhere.
---@param fields table
---@return moonsieve.Type
function types.object(fields)
  arguments.check_type("types.object: the fields", fields, "table")
  local entries, seen = {}, {}
  for key, value in pairs(fields) do
    local name = key
    if #fields > 0 then
      arguments.check_type("types.object: each index in a list of fields", key, "number")
      arguments.check_type("types.object: each of a list of fields", value, "table")
      name, value = value[1], value[2]
      entries[key] = { name = name, type = value }
    end
    arguments.check_type("types.object: a field's name", name, "string")
    expect_type(("object: field '%s'"):format(name), value)
    if seen[name] then
      error(("types.object: field '%s' is given twice"):format(name), 2)
    end
    seen[name] = true
  end
  return Type.new({ kind = "object", fields = #fields > 0 and entries or in_written_order(fields) })
end

--- Returns the type of the values of any of `branches`.
---@param branches moonsieve.Type[]
---@return moonsieve.Type
function types.union(branches)
  expect_list("union", branches)
  for _, branch in ipairs(branches) do
    expect_type("union: each branch", branch)
  end
  return Type.new({ kind = "union", keyword = "anyOf", branches = tables.merge(branches) })
end

--- Returns a union of objects whose first field, `tag`, is the name of their branch.
---@param tag string
---@param branches table<string, moonsieve.Type>
---@return moonsieve.Type
function types.tagged(tag, branches)
  arguments.check_type("types.tagged: the tag", tag, "string")
  arguments.check_type("types.tagged: the branches", branches, "table")
  for name, branch in pairs(branches) do
    arguments.check_type("types.tagged: a branch's name", name, "string")
    if expect_type(("tagged: branch '%s'"):format(name), branch).kind ~= "object" or branch.is_nullable then
      error(("types.tagged: branch '%s' must be an object that is not nullable"):format(name), 2)
    end
  end
  local tagged = {}
  for index, entry in ipairs(in_written_order(branches)) do
    local fields = { { name = tag, type = types.literal(entry.name) } }
    for _, field in ipairs(entry.type.fields) do
      if field.name == tag then
        error(("types.tagged: branch '%s' has a field '%s' of its own"):format(entry.name, tag), 2)
      end
      fields[#fields + 1] = field
    end
    tagged[index] = entry.type:with({ fields = fields })
  end
  expect_list("tagged", tagged)
  return Type.new({ kind = "union", keyword = "oneOf", branches = tagged })
end

--- Returns a type that contains itself. `define` receives a function that returns a reference to the type being
--- defined.
---@param name string its name in `$defs` and in prompts
---@param define fun(self: fun(): moonsieve.Type): moonsieve.Type
---@return moonsieve.Type
function types.recursive(name, define)
  arguments.check_type("types.recursive: the name", name, "string")
  arguments.check_type("types.recursive: the definition", define, "function")
  if not name:find("^[%a_][%w_]*$") then
    error("types.recursive: a name has only letters, digits and '_'", 2)
  end
  local definition = { name = name }
  local function reference()
    return Type.new({ kind = "reference", definition = definition })
  end
  definition.type = expect_type("recursive: what the definition returns", define(reference))
  return reference()
end

return types

--- The class of `sieve.types` types, whose modifiers each return a new type.
local BOUNDS_BY_TYPE = require("moonsieve.schema.keywords").BOUNDS_BY_TYPE
local arguments = require("moonsieve.util.arguments")
local json = require("moonsieve.json")
local tables = require("moonsieve.util.tables")
local type_renderer = require("moonsieve.types.render")

---@class moonsieve.Type
---@field kind string
---@field serial integer
---@field keywords table what the modifiers added, in order
---@field [string] any
local Type = {}
Type.__index = Type

local made = 0

--- Creates a type from the fields `parts`.
---@param parts table
---@return moonsieve.Type
function Type.new(parts)
  made = made + 1
  parts.serial, parts.keywords = made, parts.keywords or {}
  return setmetatable(parts, Type)
end

--- Returns whether `value` is a type.
---@param value any
---@return boolean
function Type.is_type(value)
  return getmetatable(value) == Type
end

--- Returns a copy of the type with the fields of `changes`.
---@param changes table
---@return moonsieve.Type
function Type:with(changes)
  return Type.new(tables.merge(self, changes))
end

---@param self moonsieve.Type
---@param keyword string
---@param value any
---@return moonsieve.Type
local function add(self, keyword, value)
  local keywords = { unpack(self.keywords) }
  keywords[#keywords + 1] = { keyword, value }
  return self:with({ keywords = keywords })
end

---@param self moonsieve.Type
---@param method string
---@param applies any
local function expect_kind(self, method, applies)
  if not applies then
    error(("types: :%s() does not apply to %s"):format(method, self.kind), 3)
  end
end

--- Allows the field to be absent.
---@return moonsieve.Type
function Type:optional()
  return self:with({ is_optional = true })
end

--- Allows null.
---@return moonsieve.Type
function Type:nullable()
  return self:with({ is_nullable = true })
end

--- Allows the field to be absent, in which case parsing fills in `value`.
---@param value any
---@return moonsieve.Type
function Type:default(value)
  arguments.check_type("types: the default", value, "string|number|boolean|table|userdata|cdata")
  return add(self, "default", json.copy(value)):optional()
end

--- Sets `description`.
---@param text string
---@return moonsieve.Type
function Type:describe(text)
  arguments.check_type("types: the description", text, "string")
  return add(self, "description", text)
end

local BOUNDED = { string = "string", integer = "number", number = "number", array = "array", map = "object" }

for _, side in ipairs({ "min", "max" }) do
  Type[side] = function(self, bound)
    expect_kind(self, side, BOUNDED[self.kind])
    if not json.is_number(bound) then
      error(("types: :%s() takes a number, not %s"):format(side, type(bound)), 2)
    end
    return add(self, BOUNDS_BY_TYPE[BOUNDED[self.kind]][side], bound)
  end
end

--- Sets `multipleOf`.
---@param divisor number
---@return moonsieve.Type
function Type:multiple_of(divisor)
  expect_kind(self, "multiple_of", self.kind == "integer" or self.kind == "number")
  arguments.check_type("types: the divisor", divisor, "number")
  return add(self, "multipleOf", divisor)
end

--- Sets `uniqueItems`.
---@return moonsieve.Type
function Type:unique()
  expect_kind(self, "unique", self.kind == "array")
  return add(self, "uniqueItems", true)
end

--- Lets an object have undeclared fields.
---@return moonsieve.Type
function Type:open()
  expect_kind(self, "open", self.kind == "object")
  return add(self, "additionalProperties", true)
end

--- Adds a `pattern`.
---@param pattern string an ECMA-262 regular expression
---@return moonsieve.Type
function Type:pattern(pattern)
  expect_kind(self, "pattern", self.kind == "string")
  arguments.check_type("types: the pattern", pattern, "string")
  return add(self, "pattern", pattern)
end

--- Sets `format` to a format of JSON Schema or, with `check`, to a custom one.
---@param name string
---@param check? function|userdata a function of the text, or an lpeg pattern that must match all of it
---@return moonsieve.Type
function Type:format(name, check)
  expect_kind(self, "format", self.kind == "string")
  arguments.check_type("types: the format's name", name, "string")
  arguments.check_type("types: the format's check", check, "nil|function|userdata")
  return add(self, "format", name):with({ own_format = check and { name = name, check = check } or false })
end

--- Forbids coercion here.
---@return moonsieve.Type
function Type:strict()
  return add(self, "x-strict", true)
end

--- Sets the short key of the field and, by name, those of its enum's members.
---@param key string?
---@param members table<string, string>?
---@return moonsieve.Type
function Type:alias(key, members)
  arguments.check_type("types: the alias", key, members and "string|nil" or "string")
  arguments.check_type("types: the members' aliases", members, "table|nil")
  local aliased = key and add(self, "x-alias", key) or self
  return members and add(aliased, "x-member-aliases", json.copy(members)) or aliased
end

--- Returns the type as JSON Schema, with its keys in order.
---@return table
function Type:json_schema()
  return (type_renderer.render_schema(self))
end

--- Returns the source and options that `sieve.schema` compiles.
---@return table schema
---@return table options
function Type:__json_schema()
  local schema, formats = type_renderer.render_schema(self)
  return schema, { defaults = true, formats = next(formats) and formats or nil }
end

return Type

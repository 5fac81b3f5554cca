--- Implements the option `absent`: a marker answer for an input without the requested data, so that required fields do
--- not make a model invent values.
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local schema_derive = require("moonsieve.schema.derive")
local schemas = require("moonsieve.schema")

local absent_answer = {}

---@class moonsieve.AbsentAnswer
---@field key string
---@field marker string the answer, as JSON
---@field instructions string
---@field private source table the answer's JSON Schema
---@field private schema moonsieve.Schema
local AbsentAnswer = {}
AbsentAnswer.__index = AbsentAnswer

--- Returns a schema that allows `schema` or the marker, for a provider's schema mode.
---@param schema moonsieve.Schema
---@return moonsieve.Schema
function AbsentAnswer:widen_schema(schema)
  return assert(schema_derive.derive_schema(schema, function(root)
    return { anyOf = { root, self.source } }
  end))
end

--- Returns `grammar` with the marker as another alternative.
---@param grammar string GBNF
---@return string
function AbsentAnswer:widen_grammar(grammar)
  local alternative = "\nroot ::= " .. assert(json.encode(self.marker)) .. " | "
  return (("\n" .. grammar):gsub("\nroot%s*::=%s*", alternative, 1):sub(2))
end

--- Returns whether a reply that starts with `text` may still become the marker.
---@param text string
---@return boolean
function AbsentAnswer:is_marker_prefix(text)
  local start = text:sub(1, #self.marker * 4):gsub("%s", ""):sub(1, #self.marker)
  return self.marker:sub(1, #start) == start
end

--- Returns an error of kind `absent` if the reply `text` is the marker, or of kind `ambiguous` if it has both the
--- marker and a value.
---@param text string
---@param format string
---@param schema moonsieve.Schema
---@param value any what `schema` read, if anything
---@param repairs table[]?
---@return moonsieve.Error? err nil if the reply does not say so
function AbsentAnswer:check_reply(text, format, schema, value, repairs)
  if not text:lower():find(self.key, 1, true) then
    return nil
  end
  local keyed = format == "toon" or format == "pairs"
  local said = self.schema:parse(text, { format = keyed and format or "json", finish = "stop" })
  -- A lenient schema reads the marker itself as a value.
  local options = { format = format, finish = "stop" }
  if said and (value == nil or json.equal(value, (schema:parse(self.marker, options)))) then
    return errors.new("absent", "the model answered that the input holds no such thing")
  end
  local mixed = said or (type(value) == "table" and value[self.key] == true)
  for _, repair in ipairs(value ~= nil and repairs or {}) do
    mixed = mixed or (repair.path == "/" .. self.key and text:find(self.key .. "%W+[Tt]rue"))
  end
  if mixed then
    local feedback = ("The reply holds both a value and %s. Give one of them."):format(self.marker)
    return errors.new("ambiguous", "the reply holds a value and also says that there is none", { feedback = feedback })
  end
  return nil
end

--- Creates the marker and its instructions for `schema`.
---@param schema moonsieve.Schema as the model sees it
---@param condition true|string when to give this answer, such as "the text is not an invoice"
---@return moonsieve.AbsentAnswer
function absent_answer.new(schema, condition)
  local key, names = "absent", assert(json.encode(schema:bundle())):lower()
  while names:find('"' .. key .. '":', 1, true) do
    key = key .. "_from_input"
  end
  local marker = ('{"%s":true}'):format(key)
  local source = {
    type = "object",
    properties = { [key] = { type = "boolean", const = true } },
    required = { key },
    additionalProperties = false,
  }
  return setmetatable({
    key = key,
    marker = marker,
    source = source,
    schema = assert(schemas.new(source)),
    instructions = ("If %s, invent nothing and answer only %s"):format(
      condition == true and "the input holds no such thing" or condition,
      marker
    ),
  }, AbsentAnswer)
end

return absent_answer

--- `sieve.grammar`: lpeg patterns for the tokens of custom formats. They capture text, which the schema then types, so
--- `007` can stay a string and a long integer keeps its digits. Where one fails, the error says what was expected.
local error_position = require("moonsieve.formats.custom.error_position")
local json = require("moonsieve.json")
local lpeg = require("lpeg")

local C, Cg, Ct, P, R, S = lpeg.C, lpeg.Cg, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S

local patterns = {}

--- Returns `pattern`, which an error calls `label` if it fails.
---@param pattern any
---@param label string
---@return userdata
function patterns.expect(pattern, label)
  return P(pattern) + error_position.create_failure_pattern(label)
end

local expect = patterns.expect
local digits = R("09") ^ 1
local letter = R("az", "AZ", "09", "\128\255") + S("_-")

--- Spaces and tabs, if any.
patterns.space = S(" \t") ^ 0
patterns.newline = expect(patterns.space * P("\r") ^ -1 * "\n", "a new line")
patterns.integer = expect(C(P("-") ^ -1 * digits), "an integer")
patterns.number =
  expect(C(P("-") ^ -1 * digits * ("." * digits) ^ -1 * (S("eE") * S("+-") ^ -1 * digits) ^ -1), "a number")
patterns.boolean = expect((P("true") + "false") * -letter / { ["true"] = true, ["false"] = false }, "true or false")
patterns.null = expect(P("null") * -letter * lpeg.Cc(json.null), "null")
--- Letters of any script, digits, "_" and "-".
patterns.word = expect(C(letter ^ 1), "a word")

local ELISIONS = { ["..."] = true, ["…"] = true }
local WORDS = { null = true, ["true"] = true, ["false"] = true }

--- A JSON string, which stays a string whatever it spells.
patterns.quoted = expect(
  lpeg.Cmt('"' * ("\\" * P(1) + (1 - S('"\\'))) ^ 0 * '"', function(_, position, text)
    local value = json.decode(text)
    local spells_more = value and (WORDS[value] or tonumber(value))
    return value ~= nil and position, spells_more and json.raw(text) or value
  end),
  "a quoted string"
)

--- Returns a pattern for the fixed `text`, without a capture.
---@param text string
---@return userdata
function patterns.literal(text)
  return expect(text, assert(json.encode(text)))
end

--- Returns a pattern for a quoted string, or for unquoted text up to one of the characters in `stops` or the end of the
--- line, without surrounding spaces. Unquoted text that is a `<placeholder>` or an ellipsis does not match.
---@param stops string?
---@return userdata
function patterns.text(stops)
  local solid = 1 - S(" \t\r\n" .. (stops or ""))
  local gap = (S(" \t") - S(stops or "")) ^ 0
  local bare = -P('"')
    * lpeg.Cmt(solid * (gap * solid) ^ 0, function(_, position, text)
      return not (text:find("^<.*>$") or ELISIONS[text]) and position, text
    end)
  return gap * expect(patterns.quoted + bare, "text") * gap
end

--- Returns a pattern for zero or more of `item`, with `separator` between them.
---@param item any
---@param separator string? a comma unless given
---@return userdata
function patterns.list(item, separator)
  local items = item * (patterns.literal(separator or ",") * patterns.space * item) ^ 0
  return Ct(items ^ -1) / json.array
end

--- Returns a pattern for an object from the `{ name, pattern }` pairs in `fields`, with `separator` between them. A
--- string in `fields` is fixed text.
---@param separator string
---@param fields (string|{ [1]: string, [2]: any })[]
---@return userdata
function patterns.record(separator, fields)
  local record = P(true)
  for index, field in ipairs(fields) do
    record = index > 1 and record * patterns.literal(separator) or record
    record = record * (type(field) == "string" and patterns.literal(field) or Cg(field[2], field[1]))
  end
  return Ct(record)
end

return patterns

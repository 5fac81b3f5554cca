--- Compiles a user's lpeg pattern or `re` text into a reader that reports error positions.
local error_position = require("moonsieve.formats.custom.error_position")
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local lpeg = require("lpeg")
local utf8 = require("moonsieve.util.utf8")

local Cs, P, S = lpeg.Cs, lpeg.P, lpeg.S

local grammar_reader = {}

--- Rewrites `re` text so that each literal and class notes where it fails.
---@param source string
---@param definitions table gets one entry for each
---@return string
local function with_notes(source, definitions)
  local text = "'" * (1 - P("'")) ^ 0 * "'" + '"' * (1 - P('"')) ^ 0 * '"'
  local class = "[" * P("^") ^ -1 * 1 * (1 - P("]")) ^ 0 * "]"
  local comment = "--" * (1 - P("\n")) ^ 0
  -- After an arrow a string is a capture's format; after "!" and "&" a failure is no fault.
  local untouched = comment + (P("->") + S("!&")) * S(" \t\r\n") ^ 0 * (text + class) ^ -1
  local count = 0
  local function noted(token)
    count = count + 1
    definitions["moonsieve_" .. count] = error_position.create_failure_pattern(token)
    return ("(%s / %%moonsieve_%d)"):format(token, count)
  end
  return Cs((untouched + (text + class) / noted + 1) ^ 0):match(source)
end

---@param source string
---@param given table?
---@return userdata? pattern
---@return string? problem
local function compile(source, given)
  local re, definitions = require("re"), {}
  for _, from in ipairs({ require("moonsieve.formats.custom.patterns"), given }) do
    for name, value in pairs(from) do
      definitions[name] = (from == given or lpeg.type(value)) and value or nil
    end
  end
  -- The text as written is compiled first, so that an error in it quotes the user's words.
  local compiled, problem = pcall(re.compile, source, definitions)
  if not compiled then
    return nil, (tostring(problem):gsub("^.-re%.lua:%d+: ", ""))
  end
  return re.compile(with_notes(source, definitions), definitions)
end

--- Sets the `offset`, `line` and `column` of `err` from `offset` in `text`.
---@param err moonsieve.Error
---@param text string
---@param offset integer
---@return moonsieve.Error
function grammar_reader.set_error_position(err, text, offset)
  local before = text:sub(1, offset - 1)
  local line_start = #before - (before:reverse():find("\n", 1, true) or #before + 1) + 2
  err.offset, err.line = offset, select(2, before:gsub("\n", "")) + 1
  err.column = utf8.count_characters(before:sub(line_start)) + 1
  return err
end

---@param text string
---@param last integer where the answer ends
---@param position integer
---@param expected string
---@return moonsieve.Error
local function syntax_error(text, last, position, expected)
  local found = text:sub(position, last):match("^[^\128-\191]?[\128-\191]*%w?%w?%w?%w?%w?%w?%w?%w?%w?%w?%w?")
  local where = grammar_reader.set_error_position({} --[[@as any]], text, position)
  local message = ("%s at line %d, column %d"):format(
    expected == "" and "the answer does not follow the format"
      or ("expected %s but found %s"):format(
        expected,
        found == "" and "the end" or json.encode(found) or "a stray byte"
      ),
    where.line,
    where.column
  )
  return errors.new("syntax", message, where)
end

--- One capture is the value. Several are a list, and named groups an object.
---@param captures table
---@return any
local function value_of(captures)
  local first = next(captures)
  if first == 1 and next(captures, first) == nil then
    return captures[1]
  end
  return captures
end

--- Returns a function that reads `text` from `first` to `last`, all of which the grammar `source` must consume.
---@param source userdata|string
---@param definitions table? for `re` text, beside the token helpers
---@return (fun(text: string, first: integer?, last: integer?): any, moonsieve.Error?)? read
---@return string? problem
function grammar_reader.create_reader(source, definitions)
  ---@type any, string?
  local pattern, problem = source, "it is not an lpeg pattern"
  if type(source) == "string" then
    pattern, problem = compile(source, definitions)
  end
  if not lpeg.type(pattern) then
    return nil, problem
  end
  local whole = lpeg.Ct(pattern) * lpeg.Cp()
  return function(text, first, last)
    first, last = first or 1, last or #text
    error_position.reset()
    local ran, captures, stop = pcall(lpeg.match, whole, text:sub(first, last))
    if not ran then
      local is_limit = type(captures) == "string" and (captures:find("stack overflow") or captures:find("too many"))
      return nil,
        is_limit and errors.new("limit", "the answer is nested too deeply for its grammar") or error(captures, 0)
    elseif stop == last - first + 2 then
      return value_of(captures)
    elseif stop then
      error_position.record_failure(stop, "the end")
    end
    local position, expected = error_position.get_farthest_failure()
    return nil, syntax_error(text, last, first + math.max(position, 1) - 1, expected)
  end
end

return grammar_reader

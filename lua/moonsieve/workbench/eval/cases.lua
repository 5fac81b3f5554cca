--- Reads an evaluation's cases, and scores values against the expected ones.
local arguments = require("moonsieve.util.arguments")
local digits = require("moonsieve.json.digits")
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")

local eval_cases = {}

---@class moonsieve.EvalCase
---@field line integer
---@field input any
---@field expected? any null when the right answer is that there is none
---@field ctx? any

local ONE_A_LINE = "this looks like one JSON document; write each case on a line of its own, with no list around them"

--- A key that was meant to be "expected". Taken for a remark, it would silently leave the case unscored.
---@param case table
---@return string?
local function misspelt_key(case)
  for _, key in ipairs(case.expected == nil and json.keys(case) or {}) do
    if key:lower():find("^expect") or arguments.find_closest_name(key, { expected = true }) then
      return key
    end
  end
end

---@param text string
---@return table? case
---@return string? fault
local function parse(text)
  local value, err, exact = digits.decode(text, { ordered = true })
  local first = json.is_array(value) and value[1]
  if text:find("^%s*[[{]%s*$") or (type(first) == "table" and first.input ~= nil) then
    return nil, ONE_A_LINE
  elseif err then
    return nil, "not JSON: " .. err.message
  end
  local case, exact_input = { input = value }, exact
  if json.type(value) == "object" and (value.input ~= nil or value.expected ~= nil) then
    local misspelt = misspelt_key(value)
    if misspelt then
      return nil, ('unknown key %s; did you mean "expected"?'):format(json.encode(misspelt))
    end
    case, exact_input = { input = value.input, expected = exact.expected, ctx = value.ctx }, exact.input
  end
  if case.input == nil or case.input == json.null then
    return nil, 'there is no input; a line is {"input": ..., "expected": ...}, or the input alone'
  end
  case.input = json.is_number(case.input) and json.encode(exact_input) or case.input
  return case
end

--- Reads the first `limit` cases of the JSON Lines file `path`. All are validated before any model is called.
---@param path string
---@param limit? integer
---@return moonsieve.EvalCase[]?, moonsieve.Error?
function eval_cases.read(path, limit)
  local lines, unreadable = files.iterate_lines(path)
  if not lines then
    return nil, unreadable
  end
  local list = {}
  for number, text in lines do
    local case, fault = parse(text)
    if not case then
      return nil, errors.new("file", ("%s:%d: %s"):format(path, number, fault))
    end
    case.line, list[#list + 1] = number, case
    if #list == limit then
      break
    end
  end
  if not list[1] then
    return nil, errors.new("file", path .. " holds no inputs")
  end
  return list
end

--- Calls `visit` for each field of `expected`. An array of objects is compared item by item, and any other array as one
--- field.
---@param expected any
---@param value any
---@param path string
---@param visit fun(path: string, right: boolean, expected: any, value: any)
function eval_cases.compare_fields(expected, value, path, visit)
  local kind = json.type(expected)
  local alike = value ~= nil and json.type(value) == kind
  if kind == "object" and next(expected) ~= nil then
    for _, key in ipairs(json.keys(expected)) do
      eval_cases.compare_fields(expected[key], (alike and value or {})[key], json_pointer.append_key(path, key), visit)
    end
  elseif kind == "array" and expected[1] and json.type(expected[1]) == "object" then
    visit(path .. " (length)", alike and #value == #expected, #expected, alike and #value or nil)
    for index, item in ipairs(expected) do
      eval_cases.compare_fields(item, (alike and value or {})[index], path .. "/*", visit)
    end
  else
    visit(path == "" and "/" or path, json.equal(expected, value == nil and json.null or value), expected, value)
  end
end

--- Scores `value` against `expected`. A run without an answer has every field wrong, so that failing on hard inputs
--- does not raise accuracy.
---@param expected any
---@param value any nil if there is none
---@param absent boolean the model said that the input holds no answer
---@param get_label? fun(path: string): string names a field in `fields`
---@return boolean right in every field
---@return table<string, integer[]> fields how often each was right, and out of how many
function eval_cases.score_value(expected, value, absent, get_label)
  local all, fields = true, {}
  local answered = value ~= nil or (absent == true and expected == json.null)
  eval_cases.compare_fields(expected, value, "", function(path, right)
    path = get_label and get_label(path) or path
    local tally = fields[path] or { 0, 0 }
    right = right and answered
    all, fields[path] = all and right, { tally[1] + (right and 1 or 0), tally[2] + 1 }
  end)
  return all, fields
end

return eval_cases

--- Compiles prompt templates with `{{input}}`, `{{input.field}}`, `{{ctx.field}}`, `{{a_var}}` and `{{a_var | toon: id,
--- title}}`. A template is parsed once, so substituted text is never read as a template.
local digits = require("moonsieve.json.digits")
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")

local templates = {}

---@class moonsieve.Placeholder
---@field source string as written
---@field path string[]
---@field format? string
---@field fields? string[]

---@param inside string the text between the braces
---@return moonsieve.Placeholder? placeholder nil for text that only looks like one, such as JSON
local function read_placeholder(inside)
  local name, filter = inside:match("^%s*([%a_][%w_.-]*)%s*(.-)%s*$")
  if not name or not (filter == "" or filter:find("^|")) then
    return nil
  end
  local placeholder = { source = name, path = {} }
  for key in name:gmatch("[^.]+") do
    table.insert(placeholder.path, key)
  end
  if filter ~= "" then
    local format, fields = filter:match("^|%s*([^%s:]*)%s*:?(.*)$")
    placeholder.format = format
    for field in fields:gmatch("[^%s,]+") do
      placeholder.fields = placeholder.fields or {}
      table.insert(placeholder.fields, field)
    end
  end
  return placeholder
end

--- Formats `value` for a prompt: a string unchanged, and anything else as JSON.
---@param value any
---@return string?, moonsieve.Error?
function templates.format_value(value)
  if type(value) == "string" then
    return value
  end
  return json.encode(value)
end

---@param placeholder moonsieve.Placeholder
---@param value any what the first name in the placeholder stands for
---@return string?, moonsieve.Error?
local function fill(placeholder, value)
  local path = placeholder.path
  -- A file or a request body arrives as text, also when it holds JSON.
  if path[2] and type(value) == "string" then
    value = digits.decode_exact(value)
  else
    value = digits.restore_unequal(value)
  end
  for index = 2, #path do
    if type(value) ~= "table" then
      value = nil
    elseif value[path[index]] == nil then
      value = value[tonumber(path[index])]
    else
      value = value[path[index]]
    end
  end
  if value == nil then
    return nil, errors.new("input", ("the prompt needs %s, which is missing"):format(placeholder.source))
  end
  local text, err
  if placeholder.format then
    text, err =
      require("moonsieve.formats").compact(value, { format = placeholder.format, fields = placeholder.fields })
  else
    -- Text is encoded too, since a request can hold no other bytes than UTF-8.
    text, err = json.encode(value)
    text = text and type(value) == "string" and value or text
  end
  if not text then
    ---@cast err moonsieve.Error
    return nil, errors.new("input", ("the prompt cannot show %s: %s"):format(placeholder.source, err.message))
  end
  return text
end

---@param placeholder moonsieve.Placeholder
---@param vars table
---@return string|moonsieve.Placeholder piece text, if it is the same in every run
local function prepare(placeholder, vars)
  local root, format = placeholder.path[1], placeholder.format
  if format and format ~= "auto" then
    local known, message = require("moonsieve.formats.registry").get_format(format)
    if not known then
      error(("{{%s}}: %s"):format(placeholder.source, message), 0)
    end
  end
  if root == "input" or root == "ctx" then
    return placeholder
  elseif vars[root] == nil then
    error(("the template names {{%s}}, which is not input, ctx or one of its vars"):format(placeholder.source), 0)
  end
  local text, err = fill(placeholder, vars[root])
  return text or error(err and err.message, 0)
end

---@class moonsieve.Template
---@field render fun(input: any, run: moonsieve.Run): string?, moonsieve.Error?
---@field includes_input boolean

--- Compiles `source`. Raises on an unknown variable or format, and on text that is not UTF-8.
---@param source string
---@param vars table values that are the same in every run
---@return moonsieve.Template
function templates.compile(source, vars)
  if not json.encode(source) then
    error("a template is not UTF-8; save the policy's file as UTF-8", 0)
  end
  local pieces, position, shows_input = {}, 1, false
  for start, inside, after in source:gmatch("(){{([^{}]*)}}()") do
    local placeholder = read_placeholder(inside)
    if placeholder then
      table.insert(pieces, source:sub(position, start - 1))
      table.insert(pieces, prepare(placeholder, vars))
      position, shows_input = after, shows_input or placeholder.path[1] == "input"
    end
  end
  table.insert(pieces, source:sub(position))

  local function render(input, run)
    local texts, roots = {}, { input = input, ctx = run.ctx }
    for index, piece in ipairs(pieces) do
      local text, err = piece, nil
      if type(piece) == "table" then
        text, err = fill(piece, roots[piece.path[1]])
      end
      if not text then
        return nil, err
      end
      texts[index] = text
    end
    return table.concat(texts)
  end
  return { render = render, includes_input = shows_input }
end

return templates

--- Pretty-prints Lua values.
local Type = require("moonsieve.types.type")
local console = require("moonsieve.terminal.console")
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local policies = require("moonsieve.policy")
local schemas = require("moonsieve.schema")
local scopes = require("moonsieve.repl.scope")
local utf8 = require("moonsieve.util.utf8")

local inspector = {}

local LINE_WIDTH = 76
local MAX_DEPTH = 8
local MAX_ENTRIES = 100
local MAX_VALUES = 2000
local MAX_SCHEMA_BYTES = 200
local ESCAPES = { ["\n"] = "\\n", ["\t"] = "\\t", ["\r"] = "\\r", ['"'] = '\\"', ["\\"] = "\\\\" }

---@param bytes string
---@return string
local function escape(bytes)
  return ESCAPES[bytes] or ("\\%03d"):rep(#bytes):format(bytes:byte(1, -1))
end

---@param kind string
---@param schema any
---@return string
local function summary(kind, schema)
  return ("<%s %s>"):format(kind, utf8.truncate(console.sanitize_text(json.encode(schema) or ""), MAX_SCHEMA_BYTES))
end

--- What is shown by a name or in one piece.
---@param value any
---@return string? text
---@return string? style
local function atom(value)
  if type(value) == "string" then
    local quote = value:find('"', 1, true) and not value:find("'", 1, true) and "'" or '"'
    return quote .. value:gsub("[%c\\" .. quote .. "]", escape):gsub("\194[\128-\159]", escape) .. quote, "green"
  elseif value == json.null then
    return "null", "dim"
  elseif json.is_number(value) then
    return json.encode(value) or tostring(value), "yellow"
  elseif schemas.is_schema(value) then
    return summary("schema", value:bundle()), "cyan"
  elseif Type.is_type(value) then
    return summary("type", value:json_schema()), "cyan"
  elseif type(value) == "function" then
    return "<function>", "dim"
  elseif policies.is_policy(value) then
    return ("<policy %s>"):format(value.name), "cyan"
  elseif errors.is_error(value) then
    return "<" .. tostring(value):gsub("%c", " ") .. ">", "red"
  elseif type(value) ~= "table" or (type(getmetatable(value)) == "table" and getmetatable(value).__tostring) then
    return tostring(value), (type(value) == "boolean" and "yellow") or "dim"
  end
  return nil
end

--- The list part first, then an object's own order, then the rest sorted.
---@param value table
---@return any[]
local function ordered_keys(value)
  local keys, rest, only_text = {}, {}, true
  for index in ipairs(value) do
    keys[index] = index
  end
  for key in pairs(value) do
    only_text = only_text and type(key) == "string"
    rest[#rest + 1] = keys[key] == nil and { key = key, text = tostring(key) } or nil
  end
  if only_text and rest[1] then
    return json.keys(value)
  end
  table.sort(rest, function(left, right)
    return left.text < right.text
  end)
  for _, entry in ipairs(rest) do
    keys[#keys + 1] = entry.key
  end
  return keys
end

--- Formats `value`, with `colorize` applying the styles.
---@param value any
---@param colorize fun(style: string, text: string): string
---@return string
function inspector.format_value(value, colorize)
  local open, left = {}, MAX_VALUES
  local function show(item, indent)
    local text, style = atom(item)
    left = left - 1
    if text then
      return colorize(style --[[@as string]], text)
    end
    scopes.load_lazy_fields(item)
    if next(item) == nil then
      return json.is_array(item) and "[]" or "{}"
    elseif open[item] or #indent >= MAX_DEPTH * 2 or left < 0 then
      return colorize("dim", open[item] and "<cycle>" or "{...}")
    end
    open[item] = true
    local keys, entries, inner = ordered_keys(item), {}, indent .. "  "
    for place = 1, math.min(#keys, MAX_ENTRIES) do
      local key, label = keys[place], ""
      if type(key) == "string" and key:find("^[%a_][%w_]*$") and not scopes.KEYWORDS[key] then
        label = key .. " = "
      elseif key ~= place then
        label = "[" .. show(key, inner) .. "] = "
      end
      entries[place] = label .. show(item[key], inner)
    end
    entries[#entries + 1] = #keys > MAX_ENTRIES and colorize("dim", ("-- %d more"):format(#keys - MAX_ENTRIES)) or nil
    open[item] = nil
    local line = "{ " .. table.concat(entries, ", ") .. " }"
    if #indent + #line:gsub("\27%[[%d;]*m", "") <= LINE_WIDTH and not line:find("\n") then
      return line
    end
    return "{\n" .. inner .. table.concat(entries, ",\n" .. inner) .. "\n" .. indent .. "}"
  end
  return show(value, "")
end

return inspector

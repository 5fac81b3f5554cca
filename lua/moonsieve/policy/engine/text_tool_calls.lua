--- Refuses a reply in which the model wrote a tool call as text, where a policy with tools expects the answer.
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local plain_text = require("moonsieve.policy.engine.plain_text")
local tables = require("moonsieve.util.tables")

local text_tool_calls = {}

local FEEDBACK = "You wrote a tool call as text, so it was not run. "
  .. "Call the tool through the tool-calling interface, or give the answer alone."
local MAX_TAG_BYTES = 100
-- The patterns apply to the reply in lower case, after a line break.
local TAG_PATTERNS = { "tool[^%w]*call", "tool_use", "^function=", "function_?call", "invoke name=" }
local TOKEN_PATTERNS = { "%[tool_calls%]%s*[%w_-]*[{[]", "<|python_tag|>", "to=functions%.", "```tool_" }
-- These count only if the capture is the name of a tool.
local NAME_PATTERNS = {
  "\naction: *([%w_-]+)%s+action input:",
  "\n[ \t`[]*([%w_-]+)%([^\n]*%)[]`; \t\r]*%f[\n%z]",
  "\n[ \t]*<([%w_-]+)>%s*[{<]",
}
local NAME_KEYS = tables.create_set("name tool tool_name function action")
local ARGUMENT_KEYS = tables.create_set("arguments parameters args input action_input tool_input")

---@param text string
---@param patterns string[]
---@return boolean
local function matches_any(text, patterns)
  for _, pattern in ipairs(patterns) do
    if text:find(pattern) then
      return true
    end
  end
  return false
end

--- Looks for the call syntax of chat templates. A tag counts if a value, another tag or a tool's name follows it.
---@param text string
---@param names table<string, true>
---@return boolean
local function has_call_markup(text, names)
  for tag, position in text:gmatch("<([^<>\n]+)>%s*()") do
    local starts_call = text:find("^[{[<]", position) or names[text:match("^[%w_-]*", position)]
    if starts_call and #tag <= MAX_TAG_BYTES and matches_any(tag, TAG_PATTERNS) then
      return true
    end
  end
  for _, pattern in ipairs(NAME_PATTERNS) do
    for name in text:gmatch(pattern) do
      if names[name] then
        return true
      end
    end
  end
  return matches_any(text, TOKEN_PATTERNS)
end

--- Looks for an object that has a name and arguments, or for `{"TOOL": {...}}`, in any dialect of JSON.
---@param text string
---@param names table<string, true>
---@param schema_text string in lower case; a key that it declares belongs to the answer
---@return boolean
local function has_call_object(text, names, schema_text)
  local function is_undeclared(key)
    return not schema_text:find('"' .. key .. '":', 1, true)
  end
  local wrapper, only_name =
    text:match('^%s*{%s*"([%w_-]+)"%s*:%s*{'), text:match('^%s*{%s*"name"%s*:%s*"([%w_-]+)"%s*}%s*$')
  if names[only_name] or (names[wrapper] and is_undeclared(wrapper)) then
    return true
  end
  local has_name, has_arguments, is_json = false, false, text:find("^%s*[{[]")
  for key, position in text:gmatch("[{,][ \t\r\n]*[\"']?([%a_]+)[\"']? *: *()") do
    local name = NAME_KEYS[key] and text:match("^[\"']([%w_.-]+)", position)
    has_name = has_name or (name and (names[name:gsub("^functions%.", "")] or (is_json and key == "name")))
    has_arguments = has_arguments
      or (ARGUMENT_KEYS[key] and text:find("^[{\"']", position) and is_undeclared(key))
      or false
  end
  return has_name and has_arguments or false
end

--- Returns the refusal if `reply` holds a tool call outside its reasoning.
---@param reply string
---@param tools moonsieve.Toolset
---@param schema? moonsieve.Schema of the answer, as the model sees it
---@return moonsieve.Error?
function text_tool_calls.check_reply(reply, tools, schema)
  local text, names = "\n" .. (plain_text.remove_reasoning(reply) or ""):lower(), {}
  for _, tool in ipairs(tools.list) do
    names[tool.name:lower()] = true
  end
  -- In a typed answer that is strict JSON, markup can only be inside a string.
  local is_quoted = schema and json.decode(text) ~= nil
  local schema_text = schema and assert(json.encode(schema:bundle())):lower() or ""
  if (not is_quoted and has_call_markup(text, names)) or has_call_object(text, names, schema_text) then
    return errors.new("no_answer", "the model wrote a tool call as text", { feedback = FEEDBACK })
  end
  return nil
end

return text_tool_calls

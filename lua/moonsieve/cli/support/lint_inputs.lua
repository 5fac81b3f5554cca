--- Reads the inputs of `moonsieve lint`: a schema, a JSON file of tool definitions, or a Lua file.
local errors = require("moonsieve.util.errors")
local json_file = require("moonsieve.json.file")
local schema_names = require("moonsieve.schema.resolve_name")
local schemas = require("moonsieve.schema")
local system = require("moonsieve.system")

local lint_inputs = {}

---@class moonsieve.LintInput
---@field name? string of a tool
---@field description? string of a tool
---@field schema? moonsieve.Schema
---@field err? moonsieve.Error why it does not compile

-- Where OpenAI, Anthropic, MCP, Gemini and sieve.tools keep a tool's schema, and what they put tools in.
local SCHEMA_KEYS = { "parameters", "input_schema", "inputSchema", "parametersJsonSchema", "schema" }
local WRAPPERS = { "result", "tools", "list", "function", "functionDeclarations", "function_declarations" }

---@param source any
---@return moonsieve.LintInput
local function subject_of(source)
  local schema, err = schemas.new(source)
  return { schema = schema, err = err }
end

--- Gathers the tools in a value. A provider's built-in ones have a `type` of their own and no schema, and are left out.
---@param value any
---@param subjects moonsieve.LintInput[]
---@param is_listed? boolean so that a name alone makes it a tool
---@return moonsieve.LintInput[] subjects
local function add_tools(value, subjects, is_listed)
  if type(value) ~= "table" then
    return subjects
  elseif type(value.name) == "string" then
    local source = is_listed and (value.type or "function") == "function" and "true" or nil
    for _, key in ipairs(SCHEMA_KEYS) do
      source = type(value[key]) == "table" and value[key] or source
    end
    local subject = source and subject_of(source)
    if subject then
      subject.name, subject.description = value.name, type(value.description) == "string" and value.description or nil
      subjects[#subjects + 1] = subject
    end
    return subjects
  end
  for _, entry in ipairs(value) do
    add_tools(entry, subjects, true)
  end
  for _, key in ipairs(WRAPPERS) do
    add_tools(value[key], subjects, is_listed)
  end
  return subjects
end

---@param path string
---@return moonsieve.LintInput[]?
---@return moonsieve.Error?
local function from_lua(path)
  local value, err = require("moonsieve.policy.load").load_value(path)
  if type(value) ~= "table" then
    return nil, err or errors.new("usage", path .. " must return a schema, a policy or a set of tools")
  elseif type(value.run) == "function" then
    local policy = rawget(value, "baseline") or value
    local subjects = add_tools(policy.options and policy.options.tools, {})
    subjects[#subjects + 1] = policy.schema and { schema = policy.schema }
    return subjects
  end
  local subjects = add_tools(value, {})
  return subjects[1] and subjects or { subject_of(value) }
end

--- A schema in a file, whose references may lead to its neighbours, or one that has this name.
---@param name string
---@return moonsieve.LintInput[]?
---@return moonsieve.Error?
local function from_name(name)
  local schema, err = schema_names.resolve_name(name)
  if err and err.kind ~= "schema" then
    return nil, err
  end
  return { { schema = schema, err = err } }
end

--- Returns the schemas and tools in the file or schema name `path`.
---@param path string
---@return moonsieve.LintInput[]?
---@return moonsieve.Error?
function lint_inputs.read_file(path)
  local about = system.stat(path)
  if path:find("%.lua$") then
    return from_lua(path)
  elseif path ~= "-" and (not about or about.type == "directory") then
    return from_name(path)
  end
  local value, err, text = json_file.read(path)
  if err then
    return nil, err
  end
  local subjects = add_tools(value, {})
  if subjects[1] then
    return subjects
  elseif about and about.type == "file" then
    return from_name(path)
  end
  -- A pipe can be read only once.
  return { subject_of(text) }
end

return lint_inputs

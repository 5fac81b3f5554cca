--- Resolves models by name. A provider is data (catalog.lua), its protocol encodes requests and decodes replies
--- (moonsieve.protocols), and its dialect is the part of JSON Schema that it enforces (dialects/).
local arguments = require("moonsieve.util.arguments")
local dialects = require("moonsieve.providers.dialects.definitions")
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local models = require("moonsieve.providers.model")
local provider_catalog = require("moonsieve.providers.catalog")
local tables = require("moonsieve.util.tables")

local providers = {}

providers.SETTINGS = {
  api_key = "string|function",
  base_url = "string",
  ca_file = "string",
  capabilities = "table",
  connect_timeout = "number",
  extra = "table",
  headers = "table",
  max_body = "number",
  max_tokens = "number",
  temperature = "number",
}

local DEFINITION = {
  base_url = "string",
  base_url_variable = "string",
  call = "function",
  capabilities = "table|function",
  dialect = "string",
  extra = "table",
  headers = "table",
  key_header = "string",
  key_variable = "string",
  protocol = "string",
}

local PROTOCOLS = models.PROTOCOL_MODULES

---@type table<string, moonsieve.Provider>
local registered = {}

---@return table<string, any>
local function name_set()
  return tables.merge(provider_catalog, registered)
end

--- Returns the sorted names of all providers.
---@return string[]
function providers.get_names()
  return json.keys(name_set())
end

--- Adds or replaces a provider for the models that are resolved later. This is `sieve.register_provider`.
---@param name string
---@param definition moonsieve.Provider
function providers.register(name, definition)
  arguments.check_type("register_provider: name", name, "string")
  arguments.check_type("register_provider: definition", definition, "table")
  arguments.check_options("register_provider", definition, DEFINITION)
  local problem
  if not name:find("^[%w_.-]+$") then
    problem = "a name is made of letters, digits, '_', '.' and '-'"
  elseif not definition.call and not PROTOCOLS[definition.protocol] then
    problem = "give a `call` function, or a `protocol`: " .. table.concat(json.keys(PROTOCOLS), ", ")
  elseif definition.dialect and not dialects[definition.dialect] then
    problem = "`dialect` must be one of " .. table.concat(json.keys(dialects), ", ")
  end
  if problem then
    error("register_provider: " .. problem, 2)
  end
  if type(definition.capabilities) == "table" then
    arguments.check_options(
      "register_provider: capabilities",
      definition.capabilities --[[@as table]],
      models.CAPABILITIES
    )
  end
  registered[name] = definition
end

---@param name string
---@return moonsieve.Provider?
---@return moonsieve.Error?
local function find(name)
  local provider = registered[name] or provider_catalog[name]

  if provider then
    return provider
  end
  local meant = arguments.find_closest_name(name, name_set())
  local advice = meant and ("did you mean '%s'?"):format(meant)
    or "there are " .. table.concat(providers.get_names(), ", ")
  return nil, errors.new("usage", ("unknown provider '%s'; %s"):format(name, advice))
end

--- Returns the model `id`, without any I/O. Keys of `settings` that are not in SETTINGS are ignored.
---@param id string "provider/model"
---@param settings? table
---@return moonsieve.Model?
---@return moonsieve.Error?
function providers.resolve_model(id, settings)
  local provider_name, model_name = id:match("^([^/]+)/(.+)$")
  if not provider_name then
    return nil, errors.new("usage", ("a model is written provider/model, as in openai/gpt-6-luna, not '%s'"):format(id))
  end
  local provider, err = find(provider_name)
  if not provider then
    return nil, err
  end
  local own = {}
  for name in pairs(providers.SETTINGS) do
    own[name] = settings and settings[name] or nil
  end
  arguments.check_options(id .. ": capabilities", own.capabilities, models.CAPABILITIES)
  return (models.new(provider_name, provider, model_name, own))
end

---@param name string a provider, or a model
---@return moonsieve.Model?
---@return moonsieve.Error?
local function any_model(name)
  return providers.resolve_model(name:find("/") and name or name .. "/any")
end

--- Returns the value of a request's `tools` field for the provider `name`.
---@param name string a provider, or a model
---@param tools { name: string, description: string?, schema: table }[]
---@return table?
---@return moonsieve.Error?
function providers.encode_tools(name, tools)
  local model, err = any_model(name)
  if not model then
    return nil, err
  elseif not model.protocol then
    return nil, errors.new("usage", ("the provider '%s' has no format for tools"):format(model.provider))
  end
  return model.protocol.encode_tools((model:translate_tools(tools)))
end

--- Returns the keywords of `schema` that the provider `name` does not enforce, which only the local validator checks.
---@param name string a provider, or a model
---@param schema table
---@return { path: string, keyword: string, message: string }[]?
---@return moonsieve.Error?
function providers.find_unenforced_keywords(name, schema)
  local model, err = any_model(name)
  if not model then
    return nil, err
  end
  local translation, findings = model:translate_schema(schema), {}
  local obstacle = translation.unsupported_keyword
  if obstacle then
    local message = ("%s cannot take %s, so it will enforce none of this schema"):format(name, obstacle.description)
    return { { path = obstacle.path, keyword = obstacle.keyword, message = message } }
  end
  for index, dropped in ipairs(translation.dropped_keywords) do
    local message = ("%s does not enforce this %s"):format(name, dropped.keyword)
    findings[index] = { path = dropped.path, keyword = dropped.keyword, message = message }
  end
  return findings
end

return providers

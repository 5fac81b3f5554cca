--- Resolves the URL and credentials of a model's call. The environment is read at each call.
local environment = require("moonsieve.util.environment")
local errors = require("moonsieve.util.errors")
local log = require("moonsieve.util.log")
local redaction = require("moonsieve.providers.redaction")
local wire_values = require("moonsieve.protocols.wire_values")

local endpoints = {}

---@class moonsieve.Endpoint
---@field url string
---@field headers table<string, string>
---@field redactor moonsieve.Redactor

---@param variable? string
---@param setting string
---@return string
local function advice(variable, setting)
  local where = ("the step's %s"):format(setting)
  return variable and ("%s or %s"):format(variable, where) or where
end

--- Returns the names of the settings that determine the base URL of `model`, for an error message.
---@param model moonsieve.Model
---@return string
function endpoints.describe_url_settings(model)
  return advice(not model.settings.base_url and model.definition.base_url_variable or nil, "base_url")
end

--- Returns the names of the settings that determine the API key of `model`, for an error message.
---@param model moonsieve.Model
---@return string
function endpoints.describe_key_settings(model)
  local provider = model.definition
  local variables = provider.key_variable
  if provider.fallback_key_variable then
    variables = variables .. ", " .. provider.fallback_key_variable
  end
  return advice(not model.settings.api_key and variables or nil, "api_key")
end

---@param model moonsieve.Model
---@param reason string
---@param message string
---@param variable? string
---@return moonsieve.Error
local function not_set(model, reason, message, variable)
  if variable and package.loaded.ngx then
    message = ("%s (nginx passes it on only with `env %s;`)"):format(message, variable)
  end
  return errors.new("transport", ("%s: %s"):format(model.id, message), { reason = reason, retryable = false })
end

---@param model moonsieve.Model
---@return string? key
---@return string? header
---@return moonsieve.Error?
local function find_key(model)
  local provider, key = model.definition, model.settings.api_key
  if type(key) == "function" then
    local finished
    finished, key = pcall(key)
    if not finished then
      log.write_raised_error("api_key", key)
      local err = not_set(model, "auth", "the api_key function raised: " .. tostring(key))
      err.is_raised = true
      return nil, nil, err
    elseif type(key) ~= "string" then
      return nil, nil, not_set(model, "auth", "the api_key function gave no key")
    end
  end
  if key then
    return key:match("^%s*(.*%S)"), provider.key_header
  end
  key = environment.get_variable(provider.key_variable)
  if key then
    return key, provider.key_header
  end
  return environment.get_variable(provider.fallback_key_variable), provider.fallback_key_header or provider.key_header
end

---@param model moonsieve.Model
---@param base string
---@param streamed boolean
---@return string
local function build_url(model, base, streamed)
  local function split(url)
    local location, query = url:match("^([^?]*)%??(.*)$")
    return location:gsub("/+$", ""), query
  end
  local location, query = split(base)
  local provider_query = ""
  if model.definition.resolve_base_url then
    location, provider_query = split(model.definition.resolve_base_url(location, model))
  end
  local path, protocol_query = split(model.protocol.get_path(model, streamed))
  local queries = { wire_values.as_text(query) or wire_values.as_text(provider_query) }
  queries[#queries + 1] = wire_values.as_text(protocol_query)
  return location .. path .. (queries[1] and "?" .. table.concat(queries, "&") or "")
end

--- Returns the URL, headers and redactor for a call of `model`.
---@param model moonsieve.Model
---@param streamed boolean
---@return moonsieve.Endpoint?
---@return moonsieve.Error?
function endpoints.resolve_endpoint(model, streamed)
  local provider, settings = model.definition, model.settings
  local base = settings.base_url or environment.get_variable(provider.base_url_variable) or provider.base_url
  if not base then
    return nil,
      not_set(model, "config", "no address; set " .. endpoints.describe_url_settings(model), provider.base_url_variable)
  end
  local key, key_header, err = find_key(model)
  if err then
    return nil, err
  end
  local headers, redactor = { ["content-type"] = "application/json" }, redaction.create_redactor()
  redactor:add_secret("key", key)
  redactor:add_url(base)
  if key then
    key_header = (key_header or "authorization"):lower()
    headers[key_header] = key_header == "authorization" and "Bearer " .. key or key
  end
  for name, value in pairs(model.protocol.headers or {}) do
    headers[name] = value
  end
  for _, given in ipairs({ provider.headers or {}, settings.headers }) do
    for name, value in pairs(given) do
      headers[tostring(name):lower()] = value
      redactor:add_secret(tostring(name), tostring(value):match("%S+$"))
    end
  end
  local needs_key = provider.key_variable and not provider.is_key_optional and base == provider.base_url
  if needs_key and not key and not headers.authorization and not headers[(provider.key_header or ""):lower()] then
    return nil,
      not_set(model, "auth", "no API key; set " .. endpoints.describe_key_settings(model), provider.key_variable)
  end
  return { url = build_url(model, base, streamed), headers = headers, redactor = redactor }
end

return endpoints

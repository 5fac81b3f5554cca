--- Defines the built-in providers. Rules that depend on a model's name age quickly, so a step's `capabilities`
--- overrides them.

---@class moonsieve.Provider
---@field protocol? string a key of PROTOCOL_MODULES in model.lua
---@field call? fun(model: moonsieve.Model, request: table): table?, moonsieve.Error? in place of a protocol
---@field base_url? string
---@field base_url_variable? string
---@field key_variable? string
---@field fallback_key_variable? string read when the first is not set
---@field fallback_key_header? string the header for that key, if it differs
---@field key_header? string the header that takes the bare key; without one the key is a bearer token
---@field is_key_optional? boolean the default server needs no key
---@field headers? table<string, string>
---@field extra? table fields for every request
---@field capabilities? table|fun(name: string): table changes to the protocol's capabilities
---@field dialect? string a key of dialects/definitions.lua
---@field tool_dialect? string if it differs
---@field resolve_base_url? fun(base: string, model: moonsieve.Model): string the URL before the protocol's path
---@field adapt_request? fun(body: table, request: table, model: moonsieve.Model) changes a request to suit this server

local environment = require("moonsieve.util.environment")
local errors = require("moonsieve.util.errors")
local urls = require("moonsieve.util.url")
local wire_values = require("moonsieve.protocols.wire_values")

---@param name string
---@return number version 0 unless it is a numbered GPT model
local function gpt_version(name)
  return tonumber(name:match("^gpt%-(%d%.?%d*)")) or 0
end

---@param name string
---@return boolean
local function is_reasoning_model(name)
  return name:find("^o%d") ~= nil or (gpt_version(name) >= 5 and not name:find("^gpt%-35") and not name:find("chat"))
end

--- Reasoning models refuse a temperature unless their reasoning is off.
---@param body table
---@param effort? string
---@param model moonsieve.Model
local function drop_temperature(body, effort, model)
  local told = (model.settings.capabilities or {}).temperature
  if is_reasoning_model(model.name) and effort ~= "none" and not told then
    body.temperature = nil
  end
end

---@param body table
local function use_completion_limit(body)
  body.max_completion_tokens, body.max_tokens = body.max_tokens, nil
end

---@param name string
---@return number version such as 4.5; the newest for a name that shows none
local function claude_version(name)
  local major, rest = name:match("claude%D*(%d+)(.*)")
  return major and tonumber(major .. "." .. (rest:match("^[-.](%d%d?)%f[%D]") or 0)) or math.huge
end

---@type table<string, moonsieve.Provider>
local provider_catalog = {}

provider_catalog.openai = {
  protocol = "chat",
  base_url = "https://api.openai.com/v1",
  base_url_variable = "OPENAI_BASE_URL",
  key_variable = "OPENAI_API_KEY",
  dialect = "openai",
  adapt_request = function(body, request, model)
    use_completion_limit(body)
    if not is_reasoning_model(model.name) then
      return
    end
    if request.system then
      body.messages[1].role = "developer"
    end
    -- From gpt-5.4 on, this endpoint takes tools only with reasoning off.
    if body.tools and gpt_version(model.name) >= 5.4 then
      body.reasoning_effort = "none"
    end
    drop_temperature(body, request.extra.reasoning_effort or body.reasoning_effort, model)
  end,
}

provider_catalog["openai-responses"] = {
  protocol = "responses",
  base_url = provider_catalog.openai.base_url,
  base_url_variable = "OPENAI_BASE_URL",
  key_variable = "OPENAI_API_KEY",
  dialect = "openai",
  adapt_request = function(body, request, model)
    -- With nothing stored, the next turn needs the reasoning itself.
    body.include = body.tools and is_reasoning_model(model.name) and { "reasoning.encrypted_content" } or nil
    drop_temperature(body, wire_values.as_table(request.extra.reasoning).effort, model)
  end,
}

provider_catalog.azure = {
  protocol = "chat",
  base_url_variable = "AZURE_OPENAI_ENDPOINT",
  key_variable = "AZURE_OPENAI_API_KEY",
  key_header = "api-key",
  dialect = "azure",
  adapt_request = use_completion_limit,
  resolve_base_url = function(base, model)
    local version = environment.get_variable("OPENAI_API_VERSION")
    if base:find("/openai/.") then
      return base
    end
    base = base:gsub("/openai$", "")
    if not version then
      return base .. "/openai/v1"
    end
    return ("%s/openai/deployments/%s?api-version=%s"):format(
      base,
      urls.percent_encode(model.name),
      urls.percent_encode(version)
    )
  end,
}

provider_catalog.anthropic = {
  protocol = "anthropic",
  base_url = "https://api.anthropic.com",
  base_url_variable = "ANTHROPIC_BASE_URL",
  key_variable = "ANTHROPIC_API_KEY",
  fallback_key_variable = "ANTHROPIC_AUTH_TOKEN",
  fallback_key_header = "Authorization",
  key_header = "x-api-key",
  dialect = "anthropic",
  resolve_base_url = function(base)
    return (base:gsub("/v1$", ""))
  end,
  capabilities = function(name)
    local version = claude_version(name)
    if version == math.huge then
      return {}
    end
    return {
      schema = version >= 4.5,
      strict_tools = version >= 4.5,
      forced_tool = version < (name:find("fable") and 5.1 or 5.5),
      temperature = version < 4.7,
    }
  end,
}

provider_catalog.gemini = {
  protocol = "gemini",
  base_url = "https://generativelanguage.googleapis.com",
  base_url_variable = "GOOGLE_GEMINI_BASE_URL",
  key_variable = "GOOGLE_API_KEY",
  fallback_key_variable = "GEMINI_API_KEY",
  key_header = "x-goog-api-key",
  dialect = "gemini",
  resolve_base_url = function(base)
    return base:find("/v%d%w*$") and base or base .. "/v1beta"
  end,
  capabilities = function(name)
    return {
      schema_with_tools = (tonumber(name:match("gemini%-(%d+)")) or 0) >= 3,
      system = not name:find("gemma%-3"),
    }
  end,
}

provider_catalog.ollama = {
  protocol = "ollama",
  base_url = "http://127.0.0.1:11434",
  base_url_variable = "OLLAMA_HOST",
  key_variable = "OLLAMA_API_KEY",
  is_key_optional = true,
  dialect = "llamacpp",
  tool_dialect = "ollama_tools",
  -- OLLAMA_HOST may leave out the scheme, the host or the port.
  resolve_base_url = function(base)
    if base:find("://") then
      return base
    end
    local host, path = base:match("^([^/]*)(.*)$")
    return "http://" .. host:gsub("^:", "127.0.0.1:") .. (host:find(":%d+$") and "" or ":11434") .. path
  end,
}

--- These servers answer at /v1, which is easy to leave off their address.
---@param base string
---@return string
local function with_v1(base)
  return base:find("://[^/]*$") and base .. "/v1" or base
end

provider_catalog.llamacpp = {
  protocol = "chat",
  base_url = "http://127.0.0.1:8080/v1",
  base_url_variable = "LLAMACPP_BASE_URL",
  key_variable = "LLAMA_API_KEY",
  is_key_optional = true,
  dialect = "llamacpp",
  capabilities = { grammar = true, schema_with_tools = false, strict_tools = false },
  resolve_base_url = with_v1,
  adapt_request = function(body, request)
    -- It ignores a tool choice by name, and JSON mode constrains nothing without a schema.
    if request.forced_tool then
      body.tool_choice = "required"
    elseif request.json then
      body.response_format.schema = { type = "object" }
    end
  end,
}

provider_catalog.vllm = {
  protocol = "chat",
  base_url = "http://127.0.0.1:8000/v1",
  base_url_variable = "VLLM_BASE_URL",
  key_variable = "VLLM_API_KEY",
  is_key_optional = true,
  dialect = "vllm",
  capabilities = { grammar = true, schema_with_tools = false, strict_tools = false },
  resolve_base_url = with_v1,
  adapt_request = function(body)
    body.structured_outputs, body.grammar = body.grammar and { grammar = body.grammar }, nil
  end,
}

--- Recordings belong to a later package, so the policy engine passes their reader as `request.replay`.
provider_catalog.replay = {
  call = function(model, request)
    if not request.replay then
      local message = model.id .. " answers only a policy's runs"
      return nil, errors.new("transport", message, { reason = "config", retryable = false })
    end
    return request.replay(model, request)
  end,
}

return provider_catalog

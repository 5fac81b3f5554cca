--- Generates the OpenAPI 3.1 description of a server, with a path for each of its schemas and policies.
local format_registry = require("moonsieve.formats.registry")
local json = require("moonsieve.json")
local percent_encode = require("moonsieve.util.url").percent_encode
local sieve = require("moonsieve")

local openapi = {}

local COMPONENTS = [[{
  "securitySchemes": { "bearer": { "type": "http", "scheme": "bearer" } },
  "schemas": {
    "Repairs": {
      "type": "array",
      "items": {
        "type": "object",
        "required": ["kind"],
        "properties": { "kind": { "type": "string" }, "path": { "type": "string" }, "offset": { "type": "integer" } }
      }
    },
    "Failure": {
      "type": "object",
      "required": ["error"],
      "properties": {
        "error": {
          "type": "object",
          "required": ["kind", "message", "issues", "feedback"],
          "properties": {
            "kind": { "type": "string" },
            "message": { "type": "string" },
            "feedback": { "type": "string", "description": "Text ready to send back to a model." },
            "issues": {
              "type": "array",
              "items": {
                "type": "object",
                "properties": {
                  "path": { "type": "string" }, "code": { "type": "string" }, "message": { "type": "string" }
                }
              }
            }
          }
        }
      }
    }
  }
}]]

local STRING, INTEGER = { type = "string" }, { type = "integer" }
local REQUEST_FAILURES = {
  ["400"] = "A query parameter or the body is wrong.",
  ["401"] = "The bearer token is missing or wrong.",
  ["403"] = "The request came from a web page.",
  ["413"] = "The body is too large.",
  ["422"] = "There is no valid value.",
}
local RUN_FAILURES = {
  ["429"] = "Too many runs are in flight.",
  ["500"] = "The policy raised an error.",
  ["502"] = "The model's provider failed.",
}
local RUN_FIELDS = {
  outcome = { enum = { "valid", "repaired", "reasked", "fallback" } },
  model = STRING,
  arm = STRING,
  attempts = INTEGER,
  cost = { type = "number" },
  usage = { type = "object", properties = { input_tokens = INTEGER, output_tokens = INTEGER } },
}

---@param name string
---@return table
local function component(name)
  return { ["$ref"] = "#/components/schemas/" .. name }
end

---@param description string
---@param schema table
---@param media_type? string
---@return table
local function payload(description, schema, media_type)
  return { description = description, content = { [media_type or "application/json"] = { schema = schema } } }
end

--- Puts a schema among the components. Its references then start from there, which any OpenAPI tool can follow.
---@param schemas table
---@param schema table compiled
---@param name string
---@return table reference
local function add_component(schemas, schema, name)
  name = name:gsub("[^%w.-]", function(character)
    return ("_%02x"):format(character:byte())
  end)
  local reference = component(name)
  local text = assert(json.encode(schema:bundle())):gsub('([{,]"%$ref":")#', "%1" .. reference["$ref"])
  schemas[name] = json.raw(text)
  return reference
end

---@param summary string
---@param body string what the body holds
---@param value table the schema of the value
---@param is_run boolean
---@return table operation
local function post(summary, body, value, is_run)
  local fields = { value = value, repairs = component("Repairs"), fallback = { type = "boolean" }, format = STRING }
  local success = { type = "object", required = { "value", "repairs", "fallback" }, properties = fields }
  local responses = { ["200"] = payload("A valid value.", success) }
  for _, failures in ipairs({ REQUEST_FAILURES, is_run and RUN_FAILURES or nil }) do
    for status, description in pairs(failures) do
      responses[status] = payload(description, component("Failure"))
    end
  end
  for name, schema in pairs(is_run and RUN_FIELDS or {}) do
    fields[name] = schema
  end
  return { summary = summary, requestBody = payload(body, STRING, "text/plain"), responses = responses }
end

---@param name string
---@param place "query"|"header"
---@param description string
---@param choices? string[]
---@return table
local function parameter(name, place, description, choices)
  return { name = name, ["in"] = place, description = description, schema = { type = "string", enum = choices } }
end

---@param summary string
---@param schema table
---@param media_type? string
---@return table path
local function page(summary, schema, media_type)
  return { get = { summary = summary, responses = { ["200"] = payload(summary, schema, media_type) } } }
end

--- The schema that every value of a policy or rollout meets, if it has one.
---@param policy table
---@return table?
local function result_schema(policy)
  if policy.baseline then
    local schema = result_schema(policy.baseline)
    return (not policy.candidate or result_schema(policy.candidate) == schema) and schema or nil
  end
  return policy.schema and not policy.options.transform and policy.schema or nil
end

--- Returns the description of a server that offers `catalog`.
---@param catalog moonsieve.ServerCatalog
---@param needs_token boolean
---@return string json
function openapi.render_document(catalog, needs_token)
  local components = json.decode(COMPONENTS) --[[@as table]]
  local paths = {
    ["/healthz"] = page("The server is up.", { type = "object" }),
    ["/metrics"] = page("Prometheus metrics, summed over the workers.", STRING, "text/plain"),
    ["/openapi.json"] = page("This description.", { type = "object" }),
  }
  paths["/healthz"].get.security = json.array({})
  for name, schema in pairs(catalog.schemas) do
    local value = add_component(components.schemas, schema, "parse." .. name)
    local operation = post("Read a reply under the schema " .. name, "A model's raw reply.", value, false)
    operation.parameters = {
      parameter("format", "query", "The format that the model was asked for.", format_registry.get_names()),
      parameter("finish", "query", "The provider's finish reason. Every format but JSON needs it."),
    }
    paths["/v1/parse/" .. percent_encode(name)] = { post = operation }
  end
  for name, policy in pairs(catalog.policies) do
    local schema = result_schema(policy)
    local value = schema and add_component(components.schemas, schema, "run." .. name) or {}
    local operation = post("Run the policy " .. name, "The policy's input.", value, true)
    operation.parameters = {
      parameter("input", "query", "How to read the body. The default is text.", { "text", "json" }),
      parameter("X-Moonsieve-Key", "header", "Keeps one user on one arm of a rollout."),
    }
    paths["/v1/run/" .. percent_encode(name)] = { post = operation }
  end
  return assert(json.encode({
    openapi = "3.1.0",
    info = { title = "moonsieve", version = sieve.version },
    security = needs_token and { { bearer = json.array({}) } } or nil,
    paths = paths,
    components = components,
  }))
end

return openapi

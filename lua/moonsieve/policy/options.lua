--- Validates, resolves and overrides a policy's options, and raises on an invalid one.
local arguments = require("moonsieve.util.arguments")
local policy_loader = require("moonsieve.policy.load")
local providers = require("moonsieve.providers")
local schemas = require("moonsieve.schema")
local tables = require("moonsieve.util.tables")

local policy_options = {}

local STEP = tables.merge(providers.SETTINGS, {
  model = "string",
  format = "string",
  attempts = "number",
  correction = "string|function|table",
  mode = "string",
  instructions = "string|function",
  short_keys = "boolean|table",
  stream = "boolean",
  bare = "boolean",
  price = "table",
  retries = "number",
  call_timeout = "number",
})
local POLICY = tables.merge(STEP, {
  name = "string",
  version = "string|number",
  schema = "string|table|boolean",
  schema_version = "number",
  migrations = "table",
  mapping = "string|table",
  prompt = "string|function",
  system = "string|function",
  vars = "table",
  examples = "table",
  steps = "table",
  budget = "table",
  timeout = "number",
  retry_budget = "table|boolean",
  breaker = "table|boolean",
  store = "table",
  checks = "table",
  absent = "boolean|string",
  transform = "function",
  fallback = "any",
  approve = "function",
  on_failure = "function",
  on_check = "function",
  on_partial = "function",
  on_item = "function",
  on_text = "function",
  list = "string",
  tools = "table",
  record = "table|boolean",
})

local TABLES = {
  budget = { attempts = "number", seconds = "number", tokens = "number", cost = "number" },
  breaker = { failures = "number", cooldown = "number" },
  retry_budget = { ratio = "number", minimum = "number", window = "number" },
  price = { input = "number", output = "number" },
}
local CHECK =
  { name = "string", check = "function", deferred = "boolean", uses_model = "boolean", prepare = "function" }
local EXAMPLE = { input = "any", value = "any", absent = "boolean" }
local MODES = { auto = true, schema = true, tool = true, json = true, grammar = true, prompt = true }
local MAY_BE_ZERO = { retries = true, ratio = true, minimum = true, input = true, output = true, temperature = true }
local COUNTS = { attempts = true, retries = true, failures = true, tokens = true, max_tokens = true }
local OFF_WHEN_FALSE = { breaker = true, retry_budget = true, record = true }
-- What belongs to one provider must not be sent to another.
policy_options.CONNECTION_SETTINGS = { "base_url", "api_key", "headers", "extra", "capabilities", "ca_file" }

---@param message string
local function mistake(message, ...)
  error(message:format(...), 0)
end

--- As `arguments.check_options`, without a position in the message, and with a look at the numbers.
---@param where string
---@param given table
---@param known table<string, string>
local function check(where, given, known)
  local fine, message = pcall(arguments.check_options, where, given, known)
  if not fine then
    mistake("%s", message:gsub("^.-:%d+: ", "", 1):gsub("^: ", ""))
  end
  for name, value in pairs(given) do
    local measured = type(value) == "number" and known[name] == "number" and name ~= "schema_version"
    if measured and (not (value > 0 or (value == 0 and MAY_BE_ZERO[name])) or (COUNTS[name] and value % 1 ~= 0)) then
      local wanted = (COUNTS[name] and "a whole number " or "") .. (MAY_BE_ZERO[name] and "0 or more" or "above 0")
      mistake("%s'%s' must be %s, not %s", where == "" and "" or where .. ": ", name, wanted, value)
    elseif TABLES[name] and type(value) == "table" then
      check(name, value, TABLES[name])
    end
  end
end

---@param name string
---@param list table?
---@return any[]
local function list_of(name, list)
  for key in pairs(list or {}) do
    if type(key) ~= "number" or key > #list then
      mistake("'%s' must be a list, but it has the key '%s'", name, key)
    end
  end
  return list or {}
end

--- Returns the compiled schema for the option value `source`.
---@param source any compiled, a name, a path, or what `sieve.schema` takes
---@return moonsieve.Schema
function policy_options.resolve_schema(source)
  local schema, err
  if type(source) ~= "string" or source:find("{", 1, true) or source == "true" then
    schema, err = schemas.new(source)
  elseif source:find("%.json$") then
    schema, err = require("moonsieve.schema.load").load_file(source)
  else
    schema, err = require("moonsieve.schema.registry").find(source)
  end
  return schema or mistake("schema: %s", err and err.message) --[[@as any]]
end

---@param settings table a step's, or the policy's
local function resolve_replay(settings)
  local file = settings.model and settings.model:match("^replay/(.+)")
  settings.model = file and "replay/" .. policy_loader.resolve_path(file) or settings.model
end

---@param resolved table
local function resolve_checks(resolved)
  local checks = {}
  for index, given in ipairs(list_of("checks", resolved.checks)) do
    local one = type(given) == "table" and tables.merge(given) or { check = given }
    check("check " .. index, one, CHECK)
    if not one.check then
      mistake("check %d needs a function, as 'check'", index)
    end
    one.name = one.name or ("check_" .. index)
    local unfit = one.prepare and resolved.schema and one.prepare(resolved.schema)
    if unfit then
      mistake("the check '%s': %s", one.name, unfit)
    end
    checks[index] = one
  end
  resolved.checks = checks
end

---@param resolved table
local function validate_values(resolved)
  local function validate(what, value)
    local valid, err = true, nil
    if resolved.schema then
      valid, err = resolved.schema:validate(value)
    end
    if not valid then
      mistake("%s is not valid under the schema: %s", what, err and err.message)
    end
  end
  for index, example in ipairs(list_of("examples", resolved.examples)) do
    check("example " .. index, example, EXAMPLE)
    if example.input == nil or (example.value == nil) == not example.absent then
      mistake("example %d needs an input, and either a value or absent = true", index)
    elseif not example.absent then
      validate("example " .. index, example.value)
    end
  end
  if resolved.fallback ~= nil and type(resolved.fallback) ~= "function" then
    validate("the fallback", resolved.fallback)
  end
end

--- Returns the options `options` with the schema compiled, files loaded and paths resolved against the policy's
--- directory.
---@param options table
---@return table
function policy_options.resolve_options(options)
  check("", options, POLICY)
  local resolved = tables.merge(options)
  resolved.name = resolved.name or policy_loader.current_file_stem or "policy"
  if resolved.tools and not require("moonsieve.tools").is_toolset(resolved.tools) then
    mistake("'tools' must come from sieve.tools")
  elseif resolved.schema == nil and not resolved.tools then
    mistake("a policy needs a schema, and got nil")
  elseif resolved.schema ~= nil then
    resolved.schema = policy_options.resolve_schema(resolved.schema)
  end
  if type(resolved.mapping) == "string" then
    local mapping, err =
      require("moonsieve.schema.mapping.file").load(policy_loader.resolve_path(options.mapping), resolved.schema)
    resolved.mapping = mapping or mistake("mapping: %s", err and err.message)
  elseif resolved.mapping then
    resolved.mapping = tables.merge(resolved.mapping)
    resolved.mapping.schema =
      policy_options.resolve_schema(resolved.mapping.schema or mistake("a mapping needs a schema"))
  end
  if resolved.record then
    resolved.record = tables.merge(require("moonsieve.recording").check_settings(resolved.record))
    resolved.record.path = policy_loader.resolve_path(resolved.record.path)
  end
  resolve_replay(resolved)
  if resolved.steps then
    resolved.steps = tables.merge(list_of("steps", resolved.steps))
    for number, step in ipairs(resolved.steps) do
      check("step " .. number, step, STEP)
      resolved.steps[number] = tables.merge(step)
      resolve_replay(resolved.steps[number])
    end
  end
  resolve_checks(resolved)
  validate_values(resolved)
  return resolved
end

--- Returns the settings of each step: its own, over the policy's.
---@param resolved table
---@return table[]
function policy_options.get_step_settings(resolved)
  local list = {}
  for number, own in ipairs(resolved.steps or { {} }) do
    local settings = tables.merge(own)
    for name in pairs(STEP) do
      if settings[name] == nil then
        settings[name] = resolved[name]
      end
    end
    local price = settings.price
    if not settings.model then
      mistake('step %d needs a model, such as model = "openai/gpt-6-luna"', number)
    elseif settings.mode and not MODES[settings.mode] then
      mistake("unknown mode '%s'; use auto, schema, tool, json, grammar or prompt", settings.mode)
    elseif price and not (price.input and price.output) then
      mistake("a price needs 'input' and 'output', each for a million tokens")
    elseif resolved.budget and resolved.budget.cost and not price then
      mistake("a cost budget needs a price for %s: price = { input = ..., output = ... }", settings.model)
    end
    list[number] = settings
  end
  return list[1] and list or mistake("'steps' is empty") --[[@as any]]
end

--- Takes from each step what must not go to the new model: another provider's connection, another model's price.
---@param variant table options whose steps are its own to change
---@param model string
local function change_model(variant, model)
  for _, name in ipairs({ "price", unpack(policy_options.CONNECTION_SETTINGS) }) do
    local shared, dropped, kept = variant[name], false, {}
    for _, step in ipairs(variant.steps) do
      local old = step.model or variant.model or model
      local keeps = old:match("^[^/]*") == model:match("^[^/]*")
      if name == "price" then
        keeps = old == model or model:find("^replay/") ~= nil
      end
      step[name], dropped = keeps and step[name] or nil, dropped or not keeps
      kept[#kept + 1] = keeps and step or nil
    end
    if dropped then
      variant[name] = nil
      for _, step in ipairs(kept) do
        step[name] = step[name] or shared
      end
    end
  end
end

--- Leaves out what was written for the old schema and does not fit the new one.
---@param variant table
---@param source any
local function change_schema(variant, source)
  local schema, examples = source and policy_options.resolve_schema(source), {}
  for _, example in ipairs(schema and variant.examples or {}) do
    examples[#examples + 1] = (example.absent or schema:validate(example.value)) and example or nil
  end
  variant.examples, variant.schema_version, variant.migrations, variant.mapping = examples, nil, nil, nil
end

--- Returns the options of a variant. `false` removes an option, and a step's setting is overridden on every existing
--- step.
---@param resolved table
---@param overrides table
---@return table
function policy_options.apply_overrides(resolved, overrides)
  local variant = tables.merge(resolved)
  variant.steps = {}
  for number, step in ipairs(resolved.steps or { {} }) do
    variant.steps[number] = tables.merge(step)
  end
  if type(overrides.model) == "string" then
    change_model(variant, overrides.model)
  end
  if overrides.schema ~= nil then
    change_schema(variant, overrides.schema)
  end
  local steps = variant.steps
  for name, value in pairs(overrides) do
    variant[name] = value
    if value == false and not OFF_WHEN_FALSE[name] then
      variant[name] = nil
    end
    for _, step in ipairs(steps) do
      step[name] = nil
    end
  end
  return variant
end

return policy_options

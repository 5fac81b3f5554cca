--- Loads the schemas and policies that a server offers, once, from their directories. A request can only select among
--- them.
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")
local model_overrides = require("moonsieve.policy.model_override")
local sieve = require("moonsieve")
local system = require("moonsieve.system")

local server_catalog = {}

---@class moonsieve.ServerCatalog
---@field schemas table<string, table> by file name, without ".json"
---@field policies table<string, table> policies and rollouts, by name

--- Loads each file with an extension, but for hidden ones and those whose names start with "_".
---@param folder string?
---@param extension string
---@param load fun(path: string): table|false|nil, moonsieve.Error? false skips the file
---@return { stem: string, path: string, loaded: table }[]?
---@return moonsieve.Error?
local function load_folder(folder, extension, load)
  if not folder then
    return {}
  end
  local names, message = system.list(folder)
  if not names then
    return nil, errors.new("file", "cannot read the folder " .. message)
  end
  local found = {}
  for _, name in ipairs(names) do
    local stem = name:match("^([^._].*)%." .. extension .. "$")
    if stem then
      local path = folder .. "/" .. name
      local loaded, err = load(path)
      if err then
        return nil, errors.new("file", err.message:find(name, 1, true) and err.message or path .. ": " .. err.message)
      end
      found[#found + 1] = loaded and { stem = stem, path = path, loaded = loaded } or nil
    end
  end
  return found
end

--- Whether another file in the folder requires this one, which makes it a module of that policy.
---@param path string
---@return boolean
local function is_required(path)
  local folder, stem = path:match("^(.*)/(.*)%.lua$")
  local call = "require%s*%(?%s*[\"']" .. stem:gsub("%p", "%%%0") .. "[\"']"
  for _, name in ipairs(system.list(folder) or {}) do
    if name:find("%.lua$") and (files.read(folder .. "/" .. name) or ""):find(call) then
      return true
    end
  end
  return false
end

---@param path string
---@return table|false|nil
---@return moonsieve.Error?
local function load_policy(path)
  local policy, err = sieve.load_policy(path)
  if err and is_required(path) then
    return false
  end
  return policy, err
end

--- Skips a file of definitions, which exists for its neighbours' references.
---@param path string
---@return moonsieve.Schema|false|nil
---@return moonsieve.Error?
local function load_schema(path)
  local schema, err = sieve.load_schema(path)
  if err and err.issues[1] and err.issues[1].code == "definitions_only" then
    return false
  end
  return schema, err
end

--- A rollout takes over the name of its arms, so that their files can lie beside its own.
---@param found { stem: string, path: string, loaded: table }[]
---@param model string? replaces the model of every plain policy, and of those that it runs
---@return table<string, table>?
---@return moonsieve.Error?
local function name_policies(found, model)
  local policies, paths = {}, {}
  for _, rollouts in ipairs({ true, false }) do
    for _, file in ipairs(found) do
      local policy, name = file.loaded, file.loaded.name or file.stem
      local holder = policies[name]
      if (policy.baseline ~= nil) == rollouts and (rollouts or not (holder and holder.baseline)) then
        if holder then
          return nil, errors.new("usage", ("%s and %s are both named '%s'"):format(paths[name], file.path, name))
        elseif model and rollouts then
          return nil, errors.new("usage", ("--model cannot change the rollout in %s"):format(file.path))
        end
        policies[name], paths[name] =
          model and model_overrides.attach(policy:with({ model = model })) or policy, file.path
      end
    end
  end
  return policies
end

--- Loads the directories `settings.schemas` and `settings.policies`.
---@param settings { schemas?: string, policies?: string, model?: string }
---@return moonsieve.ServerCatalog?
---@return moonsieve.Error?
function server_catalog.load(settings)
  local schema_files, err = load_folder(settings.schemas, "json", load_schema)
  if not schema_files then
    return nil, err
  end
  local schemas = {}
  for _, file in ipairs(schema_files) do
    schemas[file.stem] = file.loaded
  end
  local policy_files, policies
  policy_files, err = load_folder(settings.policies, "lua", load_policy)
  if policy_files then
    policies, err = name_policies(policy_files, settings.model)
  end
  if not policies then
    return nil, err
  elseif not (next(schemas) or next(policies)) then
    return nil, errors.new("usage", "nothing to serve: give --policies DIR with .lua files or --schemas DIR with .json")
  end
  return { schemas = schemas, policies = policies }
end

return server_catalog

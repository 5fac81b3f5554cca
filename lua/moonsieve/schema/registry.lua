--- Finds schemas by name and version, in files called NAME.vN.json.
local arguments = require("moonsieve.util.arguments")
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")
local paths = require("moonsieve.util.paths")
local schema_loader = require("moonsieve.schema.load")
local system = require("moonsieve.system")

local schema_registry = {}

local origins = setmetatable({}, { __mode = "k" })

--- Beside the policy that is being loaded (or in the working folder), and last among the shipped schemas.
---@return string[]
local function usual_folders()
  local base = paths.policy_directory or "."
  return { base, base .. "/schemas", base .. "/../schemas", system.realpath(paths.data_directory .. "/schemas") }
end

---@param folder string
---@param name string
---@param wanted? integer
---@return integer? version the wanted one, or the latest there
---@return string? file
local function version_in(folder, name, wanted)
  local best, found
  for _, file in ipairs(system.list(folder) or {}) do
    local stem, digits = file:match("^(.*)%.v(%d+)%.json$")
    local version = stem == name and tonumber(digits)
    if version and version == (wanted or math.max(version, best or 0)) then
      best, found = version, file
    end
  end
  return best, found
end

--- Loads a schema from the first directory that has it. This is `sieve.find_schema`.
---@param name string such as "ticket", or "ticket.v1"
---@param version? integer the latest unless given
---@param options? { directories?: string[] }
---@return moonsieve.Schema?
---@return integer|moonsieve.Error version_or_error
function schema_registry.find(name, version, options)
  arguments.check_type("sieve.find_schema: name", name, "string")
  arguments.check_type("sieve.find_schema: version", version, "number|nil")
  local directories = arguments.check_options("sieve.find_schema", options, { directories = "table" }).directories
    or usual_folders()
  local stem, digits = name:match("^(.*)%.v(%d+)$")
  name, version = stem or name, version or tonumber(digits)
  for _, given in ipairs(directories) do
    local folder = system.realpath(files.resolve_path(paths.policy_directory, given)) or ""
    local found, file = version_in(folder, name, version)
    if found then
      local schema, err = schema_loader.load_file(folder .. "/" .. file)
      if schema then
        origins[schema] = { name = name, version = found, directory = folder }
      end
      return schema, err or found
    end
  end
  local message = ("there is no %s.v%s.json in %s"):format(name, version or "N", table.concat(directories, ", "))
  return nil, errors.new("file", message)
end

--- Returns the name, version and directory of `schema`, if `find` loaded it.
---@param schema? moonsieve.Schema
---@return { name: string, version: integer, directory: string }?
function schema_registry.get_origin(schema)
  return origins[schema]
end

return schema_registry

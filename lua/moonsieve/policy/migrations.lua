--- Migrates values from an older version of a policy's schema, one version at a time.
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local policy_options = require("moonsieve.policy.options")
local protected_call = require("moonsieve.util.protected_call")
local reply_parser = require("moonsieve.formats.parse")
local schema_registry = require("moonsieve.schema.registry")

local migrations = {}

local FIELD = "schema_version"

---@class moonsieve.Migrations
---@field private chain { version: integer, schema: moonsieve.Schema, migrate?: function }[] oldest first
local Migrations = {}
Migrations.__index = Migrations

---@param value any
---@return integer?
local function declared_version(value)
  return type(value) == "table" and tonumber(tostring(value[FIELD]):match("^v?(%d+)$") or "") or nil
end

--- Parses the reply `text` under an older schema, if `known_version` is that schema's version or the reply declares it.
---@param text string
---@param format string
---@param known_version? integer
---@return { value: any, version: integer, repairs: table[], received: string, exact: any }?
function Migrations:parse_older_version(text, format, known_version)
  for index = #self.chain - 1, 1, -1 do
    local old = self.chain[index]
    if old.version == known_version or text:find(FIELD, 1, true) then
      local value, repairs, received, exact = reply_parser.parse_with_digits(old.schema, text, format, true)
      if value ~= nil and (declared_version(value) or known_version) == old.version then
        table.insert(repairs, { kind = "migrated", path = "" })
        return { value = value, version = old.version, repairs = repairs, received = received, exact = exact }
      end
    end
  end
  return nil
end

--- Migrates `value` from `version`. It is validated under that version and again after each migration.
---@param value any
---@param version? integer
---@return any value
---@return moonsieve.Error?
function Migrations:apply(value, version)
  version = version or declared_version(value)
  local started = false
  for _, link in ipairs(self.chain) do
    started = started or link.version == version
    if started then
      local _, err = link.schema:validate(value)
      if err then
        err.message = ("under version %d of the schema: %s"):format(link.version, err.message)
        return nil, err
      elseif not link.migrate then
        return value
      end
      value, err = protected_call.call_for_value(
        ("the migration from version %d"):format(link.version),
        link.migrate,
        json.copy(value)
      )
      if value == nil then
        return nil, err
      end
    end
  end
  local message = version and ("there is no migration from version %s"):format(version) or "the value has no " .. FIELD
  return nil, errors.new("invalid", message)
end

---@param policy moonsieve.Policy
---@param version integer
---@return moonsieve.Schema
local function older_schema(policy, version)
  local origin = schema_registry.get_origin(policy.schema)
  if not origin then
    error(("migration %d needs its own schema, as the policy's was not looked up by name"):format(version), 0)
  end
  local schema, err = schema_registry.find(origin.name, version, { directories = { origin.directory } })
  return schema or error(("migration %d: %s"):format(version, err), 0)
end

--- Creates the migration chain of `policy`. Raises if its option `migrations` is invalid.
---@param policy moonsieve.Policy
---@return moonsieve.Migrations
function migrations.new(policy)
  local current = policy.schema and policy.schema_version
    or error("migrations need a schema with a version: name it, as 'ticket.v2', or set schema_version", 0)
  local chain = { { version = current, schema = policy.schema } }
  for version, given in pairs(policy.options.migrations) do
    given = type(given) == "table" and given or { migrate = given }
    if type(version) ~= "number" or version >= current or type(given.migrate) ~= "function" then
      error(("migration %s must be a function, under the number of a version before %d"):format(version, current), 0)
    end
    local schema = given.schema and policy_options.resolve_schema(given.schema) or older_schema(policy, version)
    table.insert(chain, { version = version, schema = schema, migrate = given.migrate })
  end
  table.sort(chain, function(left, right)
    return left.version < right.version
  end)
  return setmetatable({ chain = chain }, Migrations)
end

return migrations

--- Finds authoring errors in a schema's source: unknown or misplaced keywords, and invalid defaults and enum members.
local alternatives = require("moonsieve.schema.shape.alternatives")
local arguments = require("moonsieve.util.arguments")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local keywords = require("moonsieve.schema.keywords")
local scalars = require("moonsieve.schema.shape.scalars")
local tables = require("moonsieve.util.tables")

local schema_errors = {}

local KNOWN =
  tables.merge(tables.merge(keywords.CONSTRAINED_TYPE, keywords.SUBSCHEMA_CONTAINER), keywords.NON_ASSERTING)
local FORMATS = tables.create_set([[date time date-time duration email idn-email hostname idn-hostname ipv4 ipv6 uri
  uri-reference iri iri-reference uri-template uuid json-pointer relative-json-pointer regex]])

local OTHER_WORDS = { regex = "pattern", options = "enum", choices = "enum", values = "enum", desc = "description" }

--- The families of the types that a subschema names, or nil when it names none.
---@param schema table
---@return table<string, boolean>?
---@return string? first
local function families_of(schema)
  local names, families = type(schema.type) == "table" and schema.type or { schema.type }, {}
  for _, name in ipairs(names) do
    families[scalars.get_json_type(name)] = true
  end
  return next(families) and families or nil, names[1] and scalars.get_json_type(names[1])
end

---@param site moonsieve.Subschema
---@param keyword string
---@param report moonsieve.FindingReporter
local function check_keyword(site, keyword, report)
  local schema, path = site.schema, json_pointer.append_key(site.path, keyword)
  local families, first = families_of(schema)
  local bound = (keywords.BOUNDS_BY_TYPE[first] or {})[keyword:sub(1, 3)]
  local subject = keywords.CONSTRAINED_TYPE[keyword]
  if not KNOWN[keyword] and not keyword:find("^x%-") then
    local meant = OTHER_WORDS[keyword] or (#keyword == 3 and bound) or arguments.find_closest_name(keyword, KNOWN)
    local fix = meant and ("rename it to '%s'"):format(meant) or "remove it, or start its name with 'x-'"
    if not meant and type(schema[keyword]) == "table" and schema[keyword].type then
      fix = "if it is a field, move it into 'properties'"
    end
    report("unknown-keyword", path, ("'%s' is not a keyword, so it has no effect"):format(keyword), fix)
  elseif families and subject and subject ~= "any" and not families[subject] and keyword ~= "format" then
    local message = ("'%s' is about %ss, so it has no effect here"):format(keyword, subject)
    report("misplaced-keyword", path, message, bound and ("use '%s'"):format(bound) or "remove it, or change the type")
  end
end

--- The format that a subschema's unknown one is a misspelling of. Generators have names of their own, such as "path",
--- "byte" and "ulid", and give a pattern where they want one checked.
---@param schema table
---@param formats any the schema's `formats` option
---@return string?
local function misspelt_format(schema, formats)
  local name = schema.format
  if not name or FORMATS[name] or schema.pattern or (type(formats) == "table" and formats[name]) then
    return nil
  end
  local meant = arguments.find_closest_name(name, FORMATS)
  return meant and meant:sub(1, 1) == name:sub(1, 1):lower() and meant or nil
end

---@param site moonsieve.Subschema
---@param formats any the schema's `formats` option
---@param report moonsieve.FindingReporter
local function check_values(site, formats, report)
  local schema = site.schema
  local meant = misspelt_format(schema, formats)
  if meant then
    local message = ("'%s' is not a format, so nothing is checked"):format(schema.format)
    report("unknown-format", site.path .. "/format", message, ("use '%s'"):format(meant))
  end
  local allowed = {}
  for _, value in ipairs(schema.enum and scalars.get_enum_values({ site }, formats) or {}) do
    allowed[scalars.compute_value_key(value)] = true
  end
  for index, value in ipairs(next(allowed) and schema.const == nil and schema.enum or {}) do
    if not allowed[scalars.compute_value_key(value)] then
      local message = ("the member %s breaks the constraints beside it"):format(json.encode(value))
      report("unsatisfiable", ("%s/enum/%d"):format(site.path, index - 1), message, "remove it, or loosen them")
    end
  end
  local default = schema.default
  if
    default ~= nil
    and default ~= json.null
    and #scalars.get_enum_values({ site, { schema = { const = default }, path = "" } }, formats) == 0
  then
    local message = ("the default %s is not a valid value"):format(json.encode(default))
    report("invalid-default", site.path .. "/default", message, "give a default that the schema accepts")
  end
end

--- Reports the errors in every subschema of `schema`.
---@param schema moonsieve.Schema
---@param report moonsieve.FindingReporter
function schema_errors.check_schema(schema, report)
  local function visit(site)
    if type(site.schema) ~= "table" then
      return
    end
    check_values(site, schema.options.formats, report)
    for _, keyword in ipairs(json.keys(site.schema)) do
      check_keyword(site, keyword, report)
      for _, entry in ipairs(keywords.get_subschemas(site.schema, keyword)) do
        visit(alternatives.get_subschema(site, keyword, entry.key))
      end
    end
  end
  visit({ schema = schema:bundle(), path = "" })
end

return schema_errors

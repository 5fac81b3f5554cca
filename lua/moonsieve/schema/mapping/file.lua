--- Reads and writes mapping files, which `moonsieve optimize` produces and a policy's `mapping` names.
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local json_file = require("moonsieve.json.file")
local mappings = require("moonsieve.schema.mapping")

local mapping_file = {}

--- Loads the mapping of `schema` in the file `path`. The wire schema is rebuilt from the rules, so it follows changes
--- to `schema`.
---@param path string
---@param schema moonsieve.Schema
---@return moonsieve.Mapping?, moonsieve.Error?
function mapping_file.load(path, schema)
  local data, unreadable = json_file.read(path)
  if unreadable then
    return nil, unreadable
  end
  local mapping, err = mappings.new(schema, data)
  return mapping, err and errors.new("schema", ("%s: %s"):format(path, err.message))
end

--- Returns the text of the mapping file for `mapping`.
---@param mapping moonsieve.Mapping
---@param evidence table why it was kept
---@return string
function mapping_file.encode(mapping, evidence)
  local document = json.object({
    version = mapping.data.version,
    description = mapping.data.description,
    fields = mapping.data.fields,
    schema = mapping.schema:bundle(),
    evidence = evidence,
  }, { "version", "description", "fields", "schema", "evidence" })
  return assert(json.encode(document, { indent = 2 }))
end

return mapping_file

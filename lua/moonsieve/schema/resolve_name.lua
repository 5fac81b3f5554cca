--- Resolves a schema argument, which is a file or else a name and version such as "ticket.v1".
local schema_loader = require("moonsieve.schema.load")

local schema_names = {}

--- Returns the schema in the file `name` or, if there is no such file, the registered schema of that name.
---@param name string
---@return moonsieve.Schema?
---@return moonsieve.Error?
function schema_names.resolve_name(name)
  local schema, err = schema_loader.load_file(name)
  if err and err.kind == "file" and not name:find("/") and not name:find("%.json$") then
    local found, outcome = require("moonsieve.schema.registry").find(name)
    return found, not found and outcome --[[@as moonsieve.Error]] or nil
  end
  return schema, err
end

return schema_names

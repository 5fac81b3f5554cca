--- Loads schemas from files, resolving relative references to neighbouring files.
local arguments = require("moonsieve.util.arguments")
local core = require("moonsieve.core")
local files = require("moonsieve.util.files")
local paths = require("moonsieve.util.paths")
local schemas = require("moonsieve.schema")
local tables = require("moonsieve.util.tables")
local urls = require("moonsieve.util.url")

local schema_loader = {}

---@param path string absolute
---@return string
local function uri_of(path)
  return "file://" .. path:gsub("[%%#?]", function(byte)
    return ("%%%02X"):format(byte:byte())
  end)
end

--- The path that leads from one URI's folder to another URI on the same host.
---@param base string
---@param uri string
---@return string?
local function relative_path(base, uri)
  local root, folder = base:match("^([^/]*//[^/]*/)(.-)[^/]*$")
  if not root or uri:sub(1, #root) ~= root then
    return nil
  end
  local climb = ""
  while uri:sub(#root + 1, #root + #folder) ~= folder do
    folder, climb = folder:match("^(.-)[^/]*/$"), climb .. "../"
  end
  return climb .. urls.percent_decode(uri:sub(#root + #folder + 1))
end

--- A schema that has an `$id` resolves its references against that, so the folder of the `$id` stands for its own.
---@param text string
---@return string?
local function own_id(text)
  local root = require("moonsieve.json").decode(text)
  local id = type(root) == "table" and (root["$id"] or root.id)
  return type(id) == "string" and id or nil
end

--- Compiles the schema in the file `path`. This is `sieve.load_schema`.
---@param path string
---@param options? moonsieve.SchemaOptions
---@return moonsieve.Schema? schema
---@return moonsieve.Error? err
function schema_loader.load_file(path, options)
  arguments.check_type("sieve.load_schema: path", path, "string")
  local given = arguments.check_options("sieve.load_schema", options, schemas.OPTIONS)
  local most = given.limits and given.limits.schema_bytes or core.default_schema_bytes
  path = files.resolve_path(paths.policy_directory, path)
  local text, err = files.read(path, most)
  if not text then
    return nil, err
  end

  local absolute = files.resolve_path(require("moonsieve.system").cwd(), path)
  local resources, id = given.resources or {}, nil
  options = tables.merge({ base_uri = uri_of(absolute) }, given)
  function options.resources(uri)
    local listed = schemas.get_resource(resources, uri)
    if listed ~= nil then
      return listed
    elseif uri:find("^file:///") then
      return files.read(urls.percent_decode(uri:sub(#"file://" + 1)), most)
    end
    id = id or own_id(text) or ""
    local neighbour = relative_path(given.base_uri or id, uri)
    return neighbour and (files.read(files.get_directory(absolute) .. "/" .. neighbour, most))
  end

  local schema
  schema, err = schemas.new(text, options)
  if err then
    err.message = ("%s%s: %s"):format(path, err.line and (":%d:%d"):format(err.line, err.column) or "", err.message)
  end
  return schema, err
end

return schema_loader

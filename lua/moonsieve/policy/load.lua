--- Loads policy files, which are trusted code whose relative paths resolve against their own directory.
local arguments = require("moonsieve.util.arguments")
local digest = require("moonsieve.digest")
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")
local json = require("moonsieve.json")
local log_redaction = require("moonsieve.util.log_redaction")
local paths = require("moonsieve.util.paths")
local system = require("moonsieve.system")

local policy_loader = {}

--- While a file runs, its name without `.lua`: what a policy without a name is called.
---@type string?
policy_loader.current_file_stem = nil

--- Resolves `path` against the directory of the policy file that is being loaded.
---@param path string
---@return string
function policy_loader.resolve_path(path)
  return files.resolve_path(paths.policy_directory, path)
end

--- A `require` searcher for the modules in a folder.
---@param folder string
---@param sources table<string, string> gets the text of each module that it finds
---@return fun(name: string): function?
local function searcher(folder, sources)
  return function(name)
    local path = ("%s/%s.lua"):format(folder, name:gsub("%.", "/"))
    local source = not name:find("^moonsieve%f[%W]") and files.read(path)
    if source then
      sources[name] = source
      log_redaction.add_source(path, source)
      return assert(load(source, "@" .. path, "t"))
    end
    return nil
  end
end

--- Calls `chunk` as the file `path`: relative paths resolve against its directory, and it can require the modules
--- there. Those are unloaded afterwards, so another directory may reuse their names and a reload sees changes.
---@param chunk function
---@param path string
---@return boolean finished
---@return any result
---@return table<string, string> modules their text, by name
function policy_loader.call_in_directory(chunk, path)
  local base, name, modules = paths.policy_directory, policy_loader.current_file_stem, {}
  local folder = system.realpath(files.get_directory(path)) or files.get_directory(path)
  local searchers, search = package.loaders, searcher(folder, modules)
  paths.policy_directory, policy_loader.current_file_stem = folder, path:match("([^/]-)%.lua$")
  table.insert(searchers, 1, search)
  local finished, result = pcall(chunk)
  for index = #searchers, 1, -1 do
    if searchers[index] == search then
      table.remove(searchers, index)
    end
  end
  for module in pairs(modules) do
    package.loaded[module] = nil
  end
  paths.policy_directory, policy_loader.current_file_stem = base, name
  return finished, result, modules
end

--- Runs the Lua file `path` as a policy file, and returns its result.
---@param path string
---@return any value
---@return moonsieve.Error?
---@return string? source the file's text and that of the modules beside it
function policy_loader.load_value(path)
  path = policy_loader.resolve_path(path)
  local source, unreadable = files.read(path)
  if not source then
    return nil, unreadable
  end
  local chunk, message = load(source, "@" .. path, "t")
  if not chunk then
    return nil, errors.new("policy", tostring(message)), nil
  end
  log_redaction.add_source(path, source)
  local finished, value, modules = policy_loader.call_in_directory(chunk, path)
  if not finished then
    message = tostring(value)
    return nil, errors.new("policy", message:find(path:sub(-30), 1, true) and message or path .. ": " .. message), nil
  elseif value == nil then
    return nil, errors.new("policy", path .. " returns nothing; it must end with `return sieve.policy({ ... })`"), nil
  end
  for _, name in ipairs(json.keys(modules)) do
    source = source .. modules[name]
  end
  return value, nil, source
end

--- Loads the policy file `path`. This is `sieve.load_policy`.
---@param path string
---@return moonsieve.Policy? policy or whatever else with a `run` method the file returns, such as a rollout
---@return moonsieve.Error?
function policy_loader.load_policy(path)
  arguments.check_type("sieve.load_policy: path", path, "string")
  local policy, err, source = policy_loader.load_value(path)
  if err then
    return nil, err
  elseif type(policy) ~= "table" or type(policy.run) ~= "function" then
    return nil, errors.new("policy", path .. " must end with `return sieve.policy({ ... })`")
  end
  -- A variant of another file's policy depends on both files.
  policy.path, policy.source_digest =
    policy_loader.resolve_path(path), digest.of((policy.source_digest or "") .. source)
  return policy
end

return policy_loader

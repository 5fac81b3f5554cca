--- Observes which files Lua code reads and writes. It wraps standard library functions, so only the command, which
--- owns its process, starts it.
-- luacheck: globals io os dofile loadfile
local context = require("moonsieve.context")

local file_access = {}

local UNOBSERVED = { is_file_access_ignored = true }

---@type fun(path: string, is_write: boolean)?
local listener
---@type table<string, boolean> by path, whether the file was only read
local is_read_only = {}

--- Calls `body(...)` without observing it. For state and credentials, which may change while a batch is stopped.
---@param body function
---@return any ...
function file_access.call_unobserved(body, ...)
  return context.call_with(listener and UNOBSERVED, body, ...)
end

---@param path any
---@param is_write boolean
local function notify_listener(path, is_write)
  if listener and type(path) == "string" and not context.get_value("is_file_access_ignored") then
    file_access.call_unobserved(listener, path, is_write)
  end
end

--- Wraps a function whose first argument is a path.
---@param original function
---@param is_write boolean
---@return function
local function wrap_function(original, is_write)
  return function(...)
    notify_listener(..., is_write)
    return original(...)
  end
end

--- A `require` searcher that only reports the file which the standard searcher will load.
---@param name string
local function observe_module(name)
  if listener and not name:find("^moonsieve%f[%W]") then
    notify_listener(package.searchpath(name, package.path), false)
  end
end

--- Starts collecting the paths for `get_paths`.
function file_access.start_observing()
  local open, rename = io.open, wrap_function(os.rename, true)
  ---@diagnostic disable: duplicate-set-field
  io.open = function(path, mode)
    notify_listener(path, type(mode) == "string" and mode:find("[wa+]") ~= nil)
    return open(path, mode)
  end
  os.rename = function(source, destination)
    notify_listener(destination, true)
    return rename(source, destination)
  end
  ---@diagnostic enable: duplicate-set-field
  io.lines, io.input = wrap_function(io.lines, false), wrap_function(io.input, false)
  io.output, os.remove = wrap_function(io.output, true), wrap_function(os.remove, true)
  dofile, loadfile = wrap_function(dofile, false), wrap_function(loadfile, false)
  -- The first searcher is that of package.preload.
  table.insert(package.loaders, 2, observe_module)
  function listener(path, is_write)
    is_read_only[path] = not is_write and is_read_only[path] ~= false
  end
end

--- Replaces the function that gets each access, before the access happens.
---@param on_access? fun(path: string, is_write: boolean)
function file_access.set_listener(on_access)
  listener = on_access
end

--- Ends the collection.
---@return string[] read_paths opened for reading and never written
---@return string[] written_paths
function file_access.get_paths()
  listener = nil
  local read_paths, written_paths = {}, {}
  for path, is_read in pairs(is_read_only) do
    table.insert(is_read and read_paths or written_paths, path)
  end
  return read_paths, written_paths
end

return file_access

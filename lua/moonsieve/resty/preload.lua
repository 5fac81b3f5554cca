--- Compiles the library in nginx's master process. Modules still run on first use, but a worker needs none of their
--- files, which its user may be unable to read and an upgrade may replace.
local files = require("moonsieve.util.files")
local system = require("moonsieve.system")

local NOT_FOR_WORKERS = { cli = true, repl = true, terminal = true, workbench = true }

---@param folder string
---@param parent string the name of the folder's module
local function read_folder(folder, parent)
  for _, entry in ipairs(system.list(folder) or {}) do
    local path, stem = folder .. "/" .. entry, entry:match("^(.+)%.lua$")
    if stem then
      local name = stem == "init" and parent or parent .. "." .. stem
      package.preload[name] = package.preload[name] or not package.loaded[name] and loadfile(path) or nil
    elseif not NOT_FOR_WORKERS[entry] then
      read_folder(path, parent .. "." .. entry)
    end
  end
end

read_folder(files.get_directory(files.get_directory(debug.getinfo(1, "S").source:sub(2))), "moonsieve")
for _, name in ipairs({ "curl", "digest", "grounding" }) do
  local library = package.searchpath("moonsieve." .. name, package.cpath)
  package.preload["moonsieve." .. name] = library and package.loadlib(library, "luaopen_moonsieve_" .. name)
end
require("moonsieve.util.environment").inherited = system.environ()
-- lpeg writes globals as it loads, which nginx warns of in any later phase. Only custom formats need it.
pcall(require, "re")

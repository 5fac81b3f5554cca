--- Temporary files, in one directory that is removed when the process exits.
local files = require("moonsieve.util.files")
local system = require("moonsieve.system")

local temp_files = {}

--- Quotes `word` as one shell word.
function temp_files.quote_for_shell(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

-- The test runner may load this module once for each spec file.
local shared = debug.getregistry()
if not shared.moonsieve_scratch then
  local root = assert(system.temp_dir())
  assert(os.execute("chmod 755 " .. temp_files.quote_for_shell(root)))
  local cleaner = io.popen("cat >/dev/null; rm -rf " .. temp_files.quote_for_shell(root), "w")
  shared.moonsieve_scratch = { root = root, cleaner = cleaner, count = 0 }
end
local state = shared.moonsieve_scratch

--- Writes `text` to `path`, creating its directory, and returns `path`.
function temp_files.write(path, text)
  assert(system.mkdir(files.get_directory(path)))
  assert(files.write(path, text))
  return path
end

--- Returns the bytes of `path`.
function temp_files.read(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("*a")
  file:close()
  return text
end

--- Creates a directory with `contents`, which maps file names to texts.
function temp_files.create_directory(contents)
  state.count = state.count + 1
  local folder = state.root .. "/" .. state.count
  assert(system.mkdir(folder))
  for name, text in pairs(contents or {}) do
    temp_files.write(folder .. "/" .. name, text)
  end
  return folder
end

--- Creates a file with `text` in a new directory, and returns its path.
function temp_files.create_file(text, name)
  return temp_files.write(temp_files.create_directory() .. "/" .. (name or "file"), text)
end

return temp_files

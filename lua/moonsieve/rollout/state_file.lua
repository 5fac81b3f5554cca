--- Reads and atomically replaces small files that several processes share.
local errors = require("moonsieve.util.errors")
local file_access = require("moonsieve.context.file_access")
local files = require("moonsieve.util.files")
local system = require("moonsieve.system")

local state_file = {}

local NO_SUCH_FILE = 2

--- Returns the text of `path`.
---@param path string?
---@return string? text nil with no error when there is no such file
---@return moonsieve.Error?
function state_file.read(path)
  if not path or select(3, system.stat(path)) == NO_SUCH_FILE then
    return nil
  end
  return file_access.call_unobserved(files.read, path)
end

--- Writes a file beside `path`, and hands its name to `finish`.
---@param path string
---@param text string
---@param durable? boolean wait until it is on the disk
---@param finish fun(draft: string, path: string): boolean?, string?
---@return true?
---@return moonsieve.Error?
local function through_draft(path, text, durable, finish)
  local draft = ("%s.%d.tmp"):format(path, system.getpid())
  local file, message = io.open(draft, "wb")
  local done
  if file then
    done, message = file:write(text)
    if done then
      done, message = (durable and system.fsync or file.flush)(file)
    end
    file:close()
  end
  if done then
    done, message = finish(draft, path)
  end
  if not done then
    os.remove(draft)
    return nil, errors.new("file", ("cannot write %s: %s"):format(path, (tostring(message):gsub(".*: ", ""))))
  end
  return true
end

--- Replaces the file `path` with `text` atomically.
---@param path string
---@param text string
---@param durable? boolean wait until it is on the disk
---@return true?
---@return moonsieve.Error?
function state_file.write(path, text, durable)
  return through_draft(path, text, durable, os.rename)
end

--- Returns true if this process could replace the file `path`, which is not changed.
---@param path string
---@return true?
---@return moonsieve.Error?
function state_file.check_writable(path)
  return through_draft(path, "", false, os.remove)
end

return state_file

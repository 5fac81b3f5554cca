---@meta moonsieve.system
-- luacheck: no unused args
--- The operating-system calls that Lua lacks. A failure is `nil, message, errno`.
local system = {}

---@return number seconds from an arbitrary start; never goes back
function system.monotonic() end

---@return number seconds since 1970
function system.time() end

--- Blocks the process. A signal ends it early.
---@param seconds number
function system.sleep(seconds) end

---@param file file*
---@return boolean
function system.isatty(file) end

---@param file file*
---@return integer? columns nil unless `file` is a terminal
function system.terminal_width(file) end

---@param directory string
---@return string[]? names sorted
---@return string? message
function system.list(directory) end

---@param path string
---@return { type: "file"|"directory"|"other", size: integer, modified: number, device: integer, inode: integer }?
---@return string? message
---@return integer? errno
function system.stat(path) end

--- Makes a directory and its parents, unless they exist.
---@param path string
---@return true?
---@return string? message
function system.mkdir(path) end

---@param path string
---@return string?
---@return string? message
function system.realpath(path) end

---@return string?
---@return string? message
function system.cwd() end

--- Makes a new directory that only this user can enter.
---@return string? path
---@return string? message
function system.temp_dir() end

---@return integer
function system.getpid() end

---@return integer
function system.getuid() end

---@return integer
function system.cpu_count() end

--- What can be read at once, up to 64 KiB, past the file's own buffer. It waits only when there is nothing yet.
---@param file file*
---@return string? bytes empty at the end
---@return string? message
function system.read_some(file) end

--- Whether `read_some` would return at once.
---@param file file*
---@return boolean
function system.can_read(file) end

--- Flushes `file` and waits until it is on the disk.
---@param file file*
---@return true?
---@return string? message
function system.fsync(file) end

---@param file file*
---@param size integer
---@return true?
---@return string? message
function system.ftruncate(file, size) end

---@param file file*
---@param operation "exclusive"|"try"|"unlock"
---@return boolean? locked false when "try" finds the lock held
---@return string? message
function system.flock(file, operation) end

--- Opens a file to read and append, unbuffered. Only its owner can read a new one.
---@param path string
---@return file*?
---@return string? message
function system.open_append(path) end

---@param name string
---@param value? string nil removes the variable
---@return true?
---@return string? message
function system.setenv(name, value) end

---@return table<string, string>
function system.environ() end

--- False in the main thread, and inside a callback from C.
---@return boolean
function system.can_yield() end

--- While on, the first SIGINT only sets `interrupted`. Calls must alternate.
---@param on boolean
function system.catch_interrupt(on) end

---@return boolean
function system.interrupted() end

return system

---@meta moonsieve.process
-- luacheck: no unused args
--- Runs one child and receives the signals that are meant for it.
local process = {}

---@alias moonsieve.SignalName "TERM"|"INT"|"QUIT"|"HUP"|"CHLD"

--- Starts a program in its own process group, with as many open files as it may have. From then on this process gets
--- the signals above only through `next_signal`. On Linux the child gets SIGTERM when this process dies.
---@param program string searched on PATH
---@param ... string
---@return integer? pid
---@return string? message
function process.spawn(program, ...) end

---@param seconds number how long to wait
---@return moonsieve.SignalName?
function process.next_signal(seconds) end

---@param pid integer
---@param name moonsieve.SignalName
---@param group? boolean signal its whole process group
---@return true?
---@return string? message
function process.signal(pid, name, group) end

---@param pid integer
---@return integer? status as a shell gives it; nil while the child runs
function process.status(pid) end

return process

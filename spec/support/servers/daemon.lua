--- Runs a background process, which ends with the specs at the latest.
local files = require("moonsieve.util.files")
local socket = require("socket")
local system = require("moonsieve.system")

local daemon = {}

-- The outer shell ends the program when its own input closes, so a spec that dies leaves nothing running.
local SHELL = [[cd '%s' || exit; exec 3<&0
(%s >log 2>&1 & echo $! >pid; wait $!; echo $? >status) 2>/dev/null &
read line <&3; test -s status || kill $(cat pid); wait]]

local Daemon = {}
Daemon.__index = Daemon

--- Returns a loopback port that was free a moment ago.
function daemon.find_free_port()
  local listener = assert(socket.bind("127.0.0.1", 0))
  local _, port = listener:getsockname()
  listener:close()
  return tonumber(port)
end

--- Calls `probe` until it returns a true value, and returns that. Raises after 30 seconds.
function daemon.wait_until(probe, what)
  local deadline = system.monotonic() + 30
  repeat
    local result = probe()
    if result then
      return result
    end
    system.sleep(0.01)
  until system.monotonic() > deadline
  error("gave up waiting for " .. (what or "a condition"), 2)
end

--- Starts the shell `command` in a new directory.
function daemon.start(command)
  local self = setmetatable({ directory = assert(system.temp_dir()) }, Daemon)
  self.shell = assert(io.popen(SHELL:format(self.directory, command), "w"))
  self.pid = daemon.wait_until(function()
    return tonumber((files.read(self.directory .. "/pid")))
  end)
  return self
end

--- Returns the process's output so far.
function Daemon:read_log()
  return files.read(self.directory .. "/log") or ""
end

--- Returns the exit status, once the process has exited.
function Daemon:get_exit_status()
  return tonumber((files.read(self.directory .. "/status")))
end

--- Waits until the process has printed `text` or has exited.
function Daemon:wait_for_output(text)
  daemon.wait_until(function()
    return self:get_exit_status() or self:read_log():find(text, 1, true)
  end, text)
end

--- Sends the signal `name`.
function Daemon:send_signal(name)
  os.execute(("kill -%s %d"):format(name, self.pid))
end

--- Waits for the process to exit, and returns its exit status.
function Daemon:wait()
  return daemon.wait_until(function()
    return self:get_exit_status()
  end, "the program to end")
end

--- Ends the process and removes its directory.
function Daemon:stop()
  if self.shell then
    self.shell:write("\n")
    self.shell:close()
    self.shell = nil
    os.execute(("rm -r '%s'"):format(self.directory))
  end
end

return daemon

--- Runs nginx in the foreground and translates signals for it, since nginx drops every request on SIGTERM.
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")
local process = require("moonsieve.process")
local system = require("moonsieve.system")

local supervisor = {}

local STARTING_POLL_SECONDS, IDLE_SECONDS = 0.01, 3600
local STOPS = { TERM = true, INT = true, QUIT = true }

---@param path string
local function remove_tree(path)
  if not os.remove(path) then
    for _, name in ipairs(system.list(path) or {}) do
      remove_tree(path .. "/" .. name)
    end
    os.remove(path)
  end
end

---@param pid integer
---@param prefix string
---@param on_ready fun()
---@return true?
---@return moonsieve.Error?
local function watch(pid, prefix, on_ready)
  local ready, stopping = false, false
  local status
  repeat
    local signal = process.next_signal(ready and IDLE_SECONDS or STARTING_POLL_SECONDS)
    if signal == "HUP" and ready then
      process.signal(pid, "HUP")
    elseif STOPS[signal] then
      process.signal(pid, ready and not stopping and "QUIT" or "TERM")
      stopping = true
    elseif not ready and not stopping and system.stat(prefix .. "/nginx.pid") then
      ready = true -- nginx writes it once it listens and handles signals
      on_ready()
    end
    status = process.status(pid)
  until status
  if status == 0 or stopping then
    return true
  end
  process.signal(pid, "TERM", true) -- workers outlive a master that was killed
  return nil, errors.new("usage", ready and "nginx ended with status " .. status or "nginx could not start")
end

--- Runs `program` with `configuration` until it exits. The first SIGTERM or SIGINT lets requests finish, and a second
--- does not. SIGHUP reloads.
---@param program string
---@param configuration string
---@param on_ready fun()
---@return true?
---@return moonsieve.Error?
function supervisor.run_nginx(program, configuration, on_ready)
  local prefix, message = system.temp_dir()
  if not prefix then
    return nil, errors.new("file", "cannot make a temporary folder: " .. message)
  end
  assert(files.write(prefix .. "/nginx.conf", configuration))
  local pid = assert(process.spawn(program, "-p", prefix .. "/", "-c", "nginx.conf", "-e", "stderr"))
  local ended, err = watch(pid, prefix, on_ready)
  remove_tree(prefix)
  return ended, err
end

return supervisor

--- Reads the REPL's lines from a line editor on a terminal, or from a pipe.
local system = require("moonsieve.system")
local utf8 = require("moonsieve.util.utf8")

local repl_input = {}

---@class moonsieve.ReplInput
---@field is_interactive boolean
---@field read_line fun(prompt: string, complete?: function): string?, boolean? a line, or nil and true after Ctrl-C
---@field add_history fun(line: string)
---@field call_interruptible fun(body: function, ...): any

---@return string?
local function history_path()
  local home = os.getenv("HOME")
  local state = os.getenv("XDG_STATE_HOME") or (home and home .. "/.local/state")
  return state and system.mkdir(state .. "/moonsieve") and state .. "/moonsieve/history" or nil
end

local SIGNS_OF_A_KEY = { "api.?key", "authorization", "bearer", "secret", "password", "%f[%w]sk%-", "://[^/]*@" }

---@param line string
---@return boolean
local function may_hold_key(line)
  for _, sign in ipairs(SIGNS_OF_A_KEY) do
    if line:lower():find(sign) then
      return true
    end
  end
  return false
end

---@return moonsieve.ReplInput
local function terminal()
  local editline = require("moonsieve.editline")
  local editor, path = editline.open(), history_path()
  if path then
    editor:load_history(path)
  end
  return {
    is_interactive = true,
    call_interruptible = editline.guard,
    read_line = function(prompt, complete)
      io.stdout:flush()
      local line, interrupted = editor:read(prompt, complete)
      if not line then
        io.stderr:write("\n")
      end
      return line, interrupted
    end,
    add_history = function(line)
      if line:find("%S") and not may_hold_key(line) then
        editor:remember(line)
        if path then
          editor:save_history(path)
        end
      end
    end,
  }
end

---@return moonsieve.ReplInput
local function pipe()
  local mark = "^" .. utf8.BYTE_ORDER_MARK
  return {
    is_interactive = false,
    call_interruptible = function(body, ...)
      return body(...)
    end,
    read_line = function()
      io.stdout:flush()
      local line = io.stdin:read("*l")
      return line and (line:gsub(mark, ""):gsub("\r$", ""))
    end,
    add_history = function() end,
  }
end

--- Returns the line editor if standard input and standard error are terminals, and otherwise a reader of standard
--- input.
---@return moonsieve.ReplInput
function repl_input.open()
  return system.isatty(io.stdin) and system.isatty(io.stderr) and terminal() or pipe()
end

return repl_input

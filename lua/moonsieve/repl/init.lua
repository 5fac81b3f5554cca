--- The REPL session: Lua with `sieve` loaded, and commands that start with a colon.
local arguments = require("moonsieve.util.arguments")
local completion = require("moonsieve.repl.complete")
local console = require("moonsieve.terminal.console")
local errors = require("moonsieve.util.errors")
local inspector = require("moonsieve.repl.inspect")
local json = require("moonsieve.json")
local model_overrides = require("moonsieve.policy.model_override")
local repl_commands = require("moonsieve.repl.commands")
local repl_history = require("moonsieve.repl.history")
local scopes = require("moonsieve.repl.scope")
local telemetry = require("moonsieve.telemetry")
local transport = require("moonsieve.transport")

local repl = {}

local BARE_WORDS = { help = "help", ["?"] = "help", exit = "quit", quit = "quit" }
local ALIASES = { paste = "parse", exit = "quit", q = "quit", h = "help" }

---@class moonsieve.ReplSession
---@field input moonsieve.ReplInput
---@field scope moonsieve.ReplScope
---@field history moonsieve.ReplHistory
---@field overrides { model?: string, format?: string }
---@field loaded_names string[] files and schemas' names, in order
---@field saved_text_by_path table<string, string> by path, the text that :save wrote; it may replace only that text
---@field trace? moonsieve.Trace of the latest run
---@field has_failed boolean some input has failed
---@field is_ended? boolean
local Session = {}
Session.__index = Session

---@param style string
---@param text string
---@return string
local function paint(style, text)
  return console.colorize(style, text, io.stdout)
end

--- Sets the variable `name` to the result `value`, which `:save` omits.
---@param name string
---@param value any
function Session:set_result(name, value)
  self.scope:set(name, value)
  self.history:mark_transient(name)
end

--- Prints the values, and stores the first in `_`.
function Session:print_values(...)
  local parts, count = {}, select("#", ...)
  while count > 1 and select(count, ...) == nil do
    count = count - 1
  end
  for index = 1, count do
    local value = select(index, ...)
    parts[index] = type(value) == "string" and value:find("\n.") and console.sanitize_text(value)
      or inspector.format_value(value, paint)
  end
  console.write_output(table.concat(parts, "\t"))
  self:set_result("_", (...))
end

--- Returns a command's text: `rest` of its line or, if that is empty, the next lines up to a single full stop. `label`
--- names it in the prompt.
---@param rest string
---@param label string
---@return string
function Session:read_text(rest, label)
  if rest ~= "" then
    return rest
  elseif self.input.is_interactive then
    console.write_message(("Paste %s. End with a line that is only a full stop, or with Ctrl-D."):format(label))
  end
  local lines = {}
  while true do
    local line, interrupted = self.input.read_line("")
    if interrupted then
      error("interrupted", 0)
    elseif not line or line == "." then
      return table.concat(lines, "\n")
    end
    lines[#lines + 1] = line
  end
end

--- Calls `body(...)` so that Ctrl-C can stop it.
---@param body function
---@return any ...
function Session:call_interruptible(body, ...)
  return transport.interruptible(self.input.call_interruptible, body, ...)
end

---@param prompt string
---@return string? line
---@return boolean? interrupted
function Session:read(prompt)
  local line, interrupted = self.input.read_line(prompt, function(before)
    return completion.complete_line(before, self.scope, repl_commands.by_name)
  end)
  self.input.add_history(line or "")
  return line, interrupted
end

---@param source string the first line; more are read while it is incomplete
function Session:evaluate(source)
  local chunk, message, incomplete = self.scope:compile(source)
  local data = not chunk and json.decode(source, { ordered = true })
  if data then
    return self:print_values(data)
  end
  while incomplete do
    local line, interrupted = self:read(".. ")
    if interrupted then
      return
    end
    source = source .. "\n" .. (line or error(message, 0))
    chunk, message, incomplete = self.scope:compile(source)
  end
  local earlier = self.trace
  local function finish(...)
    local builds = next(self.scope.assigned) or (select("#", ...) == 0 and not source:find("^%s*print%f[^%w_]"))
    if select("#", ...) > 0 then
      self:print_values(...)
    elseif builds and load(source .. "\ndo end") then
      self.history:add(source, self.scope.assigned, { is_transient = self.trace ~= earlier })
    end
  end
  finish(self:call_interruptible(chunk or error(message, 0)))
end

--- A file's name as one would type it in a shell: perhaps in quotes, or under "~/".
---@param text string
---@return string
local function as_path(text)
  local path, home = select(2, text:match("^([\"'])(.*)%1$")) or text, os.getenv("HOME")
  return home and path:find("^~/") and home .. path:sub(2) or path
end

---@param line string
function Session:perform(line)
  model_overrides.set_default(
    self.overrides.model and model_overrides.create(self.overrides.model, self.scope:get("policy"))
  )
  local name, rest = line:match("^%s*[:.](%a+)%s*(.-)%s*$")
  local word = line:match("^%s*([%a?]+)%s*$")
  if BARE_WORDS[word] and self.scope:get(word) == nil then
    name, rest = BARE_WORDS[word], ""
  end
  if not name then
    return self:evaluate(line)
  end
  local command = repl_commands.by_name[ALIASES[name] or name]
  if not command then
    local meant = arguments.find_closest_name(name, repl_commands.by_name)
    error(("there is no :%s; %s"):format(name, meant and ("did you mean :%s?"):format(meant) or "see :help"), 0)
  end
  command.run(self, command.completion_kind == "file" and as_path(rest) or rest)
end

--- Executes the command or Lua input `line`, and prints its error instead of raising it.
---@param line string
function Session:execute_line(line)
  local finished, raised = pcall(self.perform, self, line)
  if not finished then
    self.has_failed = true
    io.stdout:flush()
    local message = type(raised) == "string" and raised
      or errors.is_error(raised) and (raised --[[@as table]]).message
      or inspector.format_value(raised, function(_, text)
        return text
      end)
    console.write_message(console.colorize("red", "error: " .. console.sanitize_text(message), io.stderr))
  end
end

--- Reads and executes lines until the input ends or `:quit`.
function Session:run_loop()
  while not self.is_ended do
    local line, interrupted = self:read("> ")
    self.is_ended = not (line or interrupted)
    if line and line:find("%S") then
      self:execute_line(line)
    end
  end
end

--- Creates a session that reads from `input`.
---@param input moonsieve.ReplInput
---@return moonsieve.ReplSession
function repl.create_session(input)
  local self = setmetatable({
    input = input,
    scope = scopes.new({ sieve = require("moonsieve"), lpeg = require("lpeg"), re = require("re") }),
    history = repl_history.new(),
    overrides = {},
    loaded_names = {},
    saved_text_by_path = {},
    has_failed = false,
  }, Session)
  -- Every run ends here, also one that Lua input started and whose trace it threw away.
  local report = telemetry.report_run
  function telemetry.report_run(trace, ...) ---@diagnostic disable-line: duplicate-set-field
    self.trace = trace
    self:set_result("trace", trace)
    return report(trace, ...)
  end
  return self
end

return repl

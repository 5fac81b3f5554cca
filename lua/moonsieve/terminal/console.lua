--- Writes the command line's output: data to standard output, and everything else to standard error.
local errors = require("moonsieve.util.errors")

local console = { EXIT_SUCCESS = 0, EXIT_REFUSED = 1, EXIT_USAGE = 2, EXIT_PROVIDER_ERROR = 3 }

local STATUS_OF_KIND = {
  file = console.EXIT_USAGE,
  usage = console.EXIT_USAGE,
  schema = console.EXIT_USAGE,
  policy = console.EXIT_USAGE,
  store = console.EXIT_USAGE,
  memory = console.EXIT_USAGE,
  transport = console.EXIT_PROVIDER_ERROR,
}

local STYLES = { bold = 1, dim = 2, red = 31, green = 32, yellow = 33, blue = 34, magenta = 35, cyan = 36 }

---@param file file*
---@param text string
local function write_line(file, text)
  return file:write(text, text:byte(-1) == 10 and "" or "\n")
end

--- Output that is lost must not pass for success.
---@param written any
---@param message string?
local function insist(written, message)
  if not written then
    error(errors.new("file", "cannot write to standard output: " .. message), 0)
  end
end

--- Writes `text` to standard output, with a final line break. Raises if the write fails.
---@param text string
function console.write_output(text)
  insist(write_line(io.stdout, text))
end

--- Flushes standard output. Raises if that fails.
function console.flush()
  insist(io.stdout:flush())
end

--- Writes `text` to standard error, with a final line break.
---@param text string
function console.write_message(text)
  write_line(io.stderr, text)
end

--- Returns `text` without control characters except tabs and line breaks, so that a reply cannot control the terminal.
---@param text string
---@return string
function console.sanitize_text(text)
  return (text:gsub("\r\n", "\n"):gsub("[%z\1-\8\11-\31\127]", "?"):gsub("\194[\128-\159]", "?"))
end

--- As `sanitize_text`, and also replaces tabs and line breaks with spaces.
---@param text string
---@return string
function console.sanitize_line(text)
  return (console.sanitize_text((text:gsub("[\t\r\n]", " "))))
end

--- Returns `value`, or raises an error of kind `usage` with the formatted `message` if it is false or nil.
---@generic T
---@param value T?
---@param message string a format
---@param ... any
---@return T
function console.assert_usage(value, message, ...)
  return value or error(errors.new("usage", message:format(...)), 0)
end

--- Returns the exit status for the kind of `err`.
---@param err moonsieve.Error
---@return integer
function console.get_exit_status(err)
  return STATUS_OF_KIND[err.kind] or console.EXIT_REFUSED
end

--- Prints `err` on one line, and returns its exit status.
---@param err moonsieve.Error?
---@return integer
function console.report_error(err)
  ---@cast err moonsieve.Error
  console.write_message("moonsieve: " .. console.sanitize_line((tostring(err):gsub("\n%s*", " "))))
  return console.get_exit_status(err)
end

--- Calls `process_file` for each of `paths`, or for standard input if there are none. An error object that it raises is
--- printed, and the next file is processed.
---@param paths string[]
---@param process_file fun(path: string): integer
---@return integer status the worst
function console.process_files(paths, process_file)
  local worst = console.EXIT_SUCCESS
  for _, path in ipairs(paths[1] and paths or { "-" }) do
    local finished, status = pcall(process_file, path)
    if not (finished or errors.is_error(status)) then
      error(status, 0)
    end
    worst = math.max(worst, finished and status or console.report_error(status --[[@as any]]))
  end
  return worst
end

--- Returns whether `file` is a terminal.
---@param file file*
---@return boolean
function console.is_terminal(file)
  return require("moonsieve.system").isatty(file)
end

--- Returns `text` in the ANSI `style` if `file` is a terminal and NO_COLOR is not set.
---@param style "bold"|"dim"|"red"|"green"|"yellow"|"blue"|"magenta"|"cyan"
---@param text string
---@param file? file* standard error unless given
---@return string
function console.colorize(style, text, file)
  if (os.getenv("NO_COLOR") or "") ~= "" or not console.is_terminal(file or io.stderr) then
    return text
  end
  return ("\27[%dm%s\27[0m"):format(STYLES[style], text)
end

return console

--- `moonsieve validate`: validates strict JSON files, or each of their lines.
local console = require("moonsieve.terminal.console")
local files = require("moonsieve.util.files")
local limit_option = require("moonsieve.cli.support.limit_option")
local schema_argument = require("moonsieve.cli.support.schema_argument")

local command = {}

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  schema_argument.configure_parser(parser)
  parser:argument("files", "JSON files; standard input by default."):argname("FILE"):args("*")
  parser:flag("--jsonl", "Each line is a document. Blank lines are skipped.")
end

---@param path string
---@param line integer? of a JSON Lines file
---@param err moonsieve.Error
---@return integer status
local function report(path, line, err)
  local name, messages = files.get_display_name(path), {}
  local place = line and name .. ":" .. line or name
  for index, issue in ipairs(err.issues) do
    local message = ("%s: %s%s"):format(place, issue.path == "" and "" or issue.path .. ": ", issue.message)
    messages[index] = console.sanitize_line(message)
  end
  if #messages == 0 then
    place = err.line and ("%s:%d:%d"):format(name, line or err.line, err.column) or place
    messages[1] = console.sanitize_line(("%s: %s"):format(place, err.message))
  end
  console.write_message(table.concat(messages, "\n") .. "\n")
  return console.get_exit_status(err)
end

---@param schema moonsieve.Schema
---@param path string
---@param most integer
---@return integer status
local function check_file(schema, path, most)
  local _, err = schema:check((assert(files.read(path, most))))
  return err and report(path, nil, err) or console.EXIT_SUCCESS
end

---@param schema moonsieve.Schema
---@param path string
---@param most integer
---@return integer status
local function check_lines(schema, path, most)
  local status = console.EXIT_SUCCESS
  for number, line in (assert(files.iterate_lines(path, most))) do
    local _, err = schema:check(line)
    if err then
      status = math.max(status, report(path, number, err))
    end
  end
  return status
end

--- Runs the command with the parsed `args`.
---@param args table
---@return integer status
function command.run(args)
  local schema, most = schema_argument.load_schema(args, {}), limit_option.get_max_reply_bytes(args)
  return console.process_files(args.files, function(path)
    return (args.jsonl and check_lines or check_file)(schema, path, most)
  end)
end

return command

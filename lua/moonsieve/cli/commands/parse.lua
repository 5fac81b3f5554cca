--- `moonsieve parse`: prints the JSON value of a raw reply.
local console = require("moonsieve.terminal.console")
local files = require("moonsieve.util.files")
local limit_option = require("moonsieve.cli.support.limit_option")
local schema_argument = require("moonsieve.cli.support.schema_argument")

local command = {}

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  schema_argument.configure_parser(parser)
  parser:argument("file", "The model's reply; standard input by default."):argname("FILE"):args("?")
  parser:option("--format", "What the prompt asked for: json (default), toon, pairs, rows or your own."):argname("F")
  parser:option("--finish", "Why the model stopped: stop or length. Formats other than JSON need it."):argname("R")
  parser:flag("--strict", "Mend the syntax, but coerce nothing.")
  parser:flag("--defaults", "Fill absent optional fields from their defaults.")
  parser:flag("--drop-unknown", "Drop keys that the schema does not name.")
  parser:flag("--explain", "Show each repair, or the refusal, at its place in the reply.")
end

--- Runs the command with the parsed `args`.
---@param args table
---@return integer? status
function command.run(args)
  local schema =
    schema_argument.load_schema(args, { defaults = args.defaults, unknown_keys = args.drop_unknown and "drop" })
  local text = assert(files.read(args.file or "-", limit_option.get_max_reply_bytes(args)))
  local options = { format = args.format, finish = args.finish, strict = args.strict, as_json = true }
  local json, outcome = schema:parse(text, options)
  if args.explain then
    local diagnostics, name = require("moonsieve.terminal.diagnostics"), files.get_display_name(args.file)
    local shown = (json and diagnostics.render_repairs or diagnostics.render_error)(text, outcome, { name = name })
    console.write_message(shown == "" and name .. ": no repairs" or shown)
    if not json then
      return console.get_exit_status(outcome)
    end
  end
  console.write_output(assert(json, outcome))
end

return command

--- `moonsieve repl`: starts an interactive session with schemas, replies and policies.
local console = require("moonsieve.terminal.console")

local command = {}

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  parser:argument("file", "A policy or a schema to load first."):argname("FILE"):args("*")
  parser:option("--model", "Use this model in every step: PROVIDER/MODEL, or replay/FILE."):argname("M")
end

--- Runs the command with the parsed `args`.
---@param args table
---@return integer status
function command.run(args)
  local input = require("moonsieve.repl.input").open()
  local session = require("moonsieve.repl").create_session(input)
  if input.is_interactive then
    console.write_message("moonsieve: Lua with `sieve` loaded. :help lists the commands; Ctrl-D leaves.")
  end
  for _, file in ipairs(args.file) do
    session:execute_line(":load " .. file)
  end
  if args.model then
    session:execute_line(":model " .. args.model)
  end
  session:run_loop()
  require("moonsieve.transport").drain()
  return session.has_failed and not input.is_interactive and console.EXIT_REFUSED or console.EXIT_SUCCESS
end

return command

--- The `moonsieve` command, which loads only the module of the requested subcommand. That module's `configure_parser`
--- receives the argument parser, and its `run` returns a nonzero exit status or raises the error that ends it.
local argparse = require("argparse")
local console = require("moonsieve.terminal.console")
local errors = require("moonsieve.util.errors")

local cli = {}

local COMMANDS = {
  { "parse", "Turn a model's raw reply into a valid JSON value." },
  { "validate", "Check strict JSON against a schema." },
  { "convert", "Convert between JSON and compact formats." },
  { "run", "Run a policy on an input, or on a batch." },
  { "serve", "Serve schemas and policies over HTTP." },
  { "repl", "Try schemas, replies and policies by hand." },
  { "eval", "Compare formats, models and schemas on the same inputs." },
  { "replay", "Run recorded replies against a changed schema or policy." },
  { "report", "Make an HTML page from recordings or an evaluation." },
  { "lint", "Find what makes a schema wrong, slow or hard for a model." },
  { "diff", "Tell whether a new schema accepts all that the old one did." },
  { "optimize", "Propose a better schema for the model to see." },
  { "rollout", "Show, advance or reset a rollout." },
}

---@param word string?
---@return any parser
---@return table? module of the command that `word` names
---@return any command the parser of that command, or else `parser`
local function make_parser(word)
  local parser = argparse("moonsieve", "Turns what a language model wrote into a value that a program can trust.")
  parser:epilog("Exit status: 0 done, 1 refused or invalid, 2 wrong usage or unreadable file, 3 provider failure.")
  parser:help_max_width(100)
  for _, entry in ipairs(COMMANDS) do
    if entry[1] == word then
      local module, command = require("moonsieve.cli.commands." .. word), parser:command(word, entry[2])
      module.configure_parser(command)
      command:option("--require", "Run a Lua file first, to register formats or providers."):argname("FILE"):count("*")
      return parser, module, command
    end
  end
  parser:usage("Usage: moonsieve [-h] [--version] <command> ...")
  parser:flag("--version", "Show the version and exit."):action(function()
    console.write_output("moonsieve " .. require("moonsieve.core").version)
    os.exit(console.EXIT_SUCCESS)
  end)
  for _, entry in ipairs(COMMANDS) do
    parser:command(entry[1], entry[2])
  end
  return parser, nil, parser
end

---@param module table
---@param args table
---@return integer status
local function run(module, args)
  collectgarbage("restart")
  jit.on()
  if module.observes_file_access then
    require("moonsieve.context.file_access").start_observing()
  end
  for _, path in ipairs(args.require) do
    local chunk, message = loadfile(path, "t")
    assert(chunk, errors.new("file", tostring(message)))()
  end
  local status = module.run(args) or console.EXIT_SUCCESS
  console.flush()
  return status
end

--- What is raised is a command's failure, or a mistake in the user's Lua that reads better without a traceback.
---@param raised any
---@return moonsieve.Error
local function as_error(raised)
  if raised == "not enough memory" then
    return errors.new("memory", "out of memory")
  end
  return errors.is_error(raised) and raised or errors.new("usage", tostring(raised))
end

--- Runs the command line `argv`.
---@param argv string[]
---@return integer status
function cli.main(argv)
  local parser, module, command = make_parser(argv[1])
  local parsed, args = parser:pparse(argv)
  if not parsed or not module then
    console.write_message(
      ("%s\n\nmoonsieve: %s"):format(command:get_usage(), parsed and "the command must come first" or args)
    )
    return console.EXIT_USAGE
  end
  local finished, status = xpcall(run, os.getenv("MOONSIEVE_TRACEBACK") and debug.traceback or as_error, module, args)
  if finished then
    return status
  end
  collectgarbage()
  return console.report_error(as_error(status))
end

return cli

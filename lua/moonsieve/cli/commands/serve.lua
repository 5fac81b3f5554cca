--- `moonsieve serve`: serves a directory of schemas and one of policies over HTTP.
local console = require("moonsieve.terminal.console")
local environment = require("moonsieve.util.environment")
local json = require("moonsieve.json")
local nginx_config = require("moonsieve.server.nginx_config")
local option_parsers = require("moonsieve.cli.support.option_parsers")
local output_files = require("moonsieve.cli.support.output_files")
local redis = require("moonsieve.store.redis")
local system = require("moonsieve.system")
local urls = require("moonsieve.util.url")

local command = {}

--- What the command hands to nginx, in the variable MOONSIEVE_SERVE.
---@class moonsieve.ServeSettings
---@field policies? string
---@field schemas? string
---@field host string
---@field port integer
---@field workers integer
---@field max_body integer
---@field max_calls integer
---@field model? string
---@field events? string
---@field record? string
---@field redis? string
---@field token? string
---@field require string[]

---@param option table
---@param most integer
local function whole_number(option, most)
  option:argname("N"):convert(function(text)
    local number, message = option_parsers.parse_count(text)
    if number and number > most then
      return nil, ("'%s' is more than %d"):format(text, most)
    end
    return number, message
  end)
end

---@param text string
---@return string? host as a URL spells it
---@return string? message
local function read_host(text)
  local six = text:match("^%[?([%x:.]*:[%x:.]*)%]?$")
  if text == "localhost" or text:find("^%d+%.%d+%.%d+%.%d+$") or six then
    return six and "[" .. six .. "]" or text == "localhost" and "127.0.0.1" or text
  end
  return nil, ("'%s' is not an IP address"):format(text)
end

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  parser:option("--policies", "Serve each NAME.lua in this folder at /v1/run/, under its policy's name."):argname("DIR")
  parser:option("--schemas", "Serve each NAME.json in this folder at /v1/parse/NAME."):argname("DIR")
  parser
    :option("--host", "The address to listen on. Any but loopback needs MOONSIEVE_TOKEN.", "127.0.0.1", read_host)
    :argname("ADDRESS")
  whole_number(parser:option("--port", "The port to listen on.", "8700"), 65535)
  whole_number(parser:option("--workers", "Worker processes. (default: one a core)"), 1024)
  whole_number(parser:option("--max-body", "The largest request body, in bytes.", "4194304"), 2 ^ 26)
  whole_number(parser:option("--max-calls", "The most runs in flight, over all workers.", "1024"), 65535)
  parser:option("--model", "Use this model in every policy."):argname("M")
  parser:option("--redis", "Share rollouts and breakers here. (default: $MOONSIEVE_REDIS_URL)"):argname("URL")
  parser:option("--events", "Append a JSON line for each event. - is standard error."):argname("FILE")
  parser:option("--record", "Append each run, with its prompts and replies."):argname("FILE")
  parser:option("--nginx", "The nginx or OpenResty to run."):argname("PROGRAM")
end

---@param named table<string, any>
---@return string
local function names(named)
  return next(named) and table.concat(json.keys(named), ", ") or "none"
end

--- Runs the command with the parsed `args`.
---@param args table
function command.run(args)
  ---@type moonsieve.ServeSettings
  local settings = {
    policies = args.policies,
    schemas = args.schemas,
    host = args.host,
    port = args.port,
    workers = args.workers or system.cpu_count(),
    max_body = args.max_body,
    max_calls = args.max_calls,
    model = args.model,
    events = args.events,
    record = args.record,
    redis = args.redis or environment.get_variable("MOONSIEVE_REDIS_URL"),
    token = environment.get_variable("MOONSIEVE_TOKEN"),
    require = json.array(args.require),
  }
  -- nginx would report these with a stack trace, or only at the first request.
  console.assert_usage(
    settings.token or urls.is_loopback_host(args.host),
    "set MOONSIEVE_TOKEN to listen on %s",
    args.host
  )
  console.assert_usage(not settings.redis or redis.parse_url(settings.redis), "%s", redis.INVALID_URL_MESSAGE)
  output_files.check_paths({ args.record, args.events }, args.require)
  local catalog = assert(require("moonsieve.server.catalog").load(settings))
  local found = assert(nginx_config.find_installation(args.nginx))
  system.setenv("MOONSIEVE_SERVE", assert(json.encode(settings)))
  system.setenv("LUA_PATH", package.path)
  system.setenv("LUA_CPATH", package.cpath)
  system.setenv("NGINX", nil) -- nginx reads it as a list of sockets to inherit
  assert(
    require("moonsieve.server.supervisor").run_nginx(
      found.program,
      nginx_config.render_configuration(found, settings),
      function()
        local banner = "listening on http://%s:%d\n  POST /v1/run/NAME    %s\n  POST /v1/parse/NAME  %s"
        console.write_message(
          banner:format(settings.host, settings.port, names(catalog.policies), names(catalog.schemas))
        )
      end
    )
  )
end

return command

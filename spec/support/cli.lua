--- Runs commands as subprocesses. A result is { status, stdout, stderr }.
local temp_files = require("spec.support.temp_files")

local cli = { path = assert(os.getenv("MOONSIEVE_BUILD"), "run the specs through make") .. "/bin/moonsieve" }

--- Runs the shell `script`. The options are `stdin` (text), `env` (values by name; false unsets one) and `cwd`.
function cli.run_shell(script, options)
  options = options or {}
  local folder = temp_files.create_directory({ stdin = options.stdin or "" })
  local setup = { options.cwd and "cd " .. temp_files.quote_for_shell(options.cwd) or ":" }
  for name, value in pairs(options.env or {}) do
    setup[#setup + 1] = value and ("export %s=%s"):format(name, temp_files.quote_for_shell(value)) or "unset " .. name
  end
  local redirected = "(%s; %s\n) <$S/stdin >$S/stdout 2>$S/stderr; echo $? >$S/status"
  os.execute(("S=%s; " .. redirected):format(temp_files.quote_for_shell(folder), table.concat(setup, "; "), script))
  return {
    status = tonumber(temp_files.read(folder .. "/status")),
    stdout = temp_files.read(folder .. "/stdout"),
    stderr = temp_files.read(folder .. "/stderr"),
  }
end

--- Runs `moonsieve` with the arguments `argv`, and the options of `run_shell`.
function cli.run(argv, options)
  local quoted = { temp_files.quote_for_shell(cli.path) }
  for index, word in ipairs(argv) do
    quoted[index + 1] = temp_files.quote_for_shell(word)
  end
  return cli.run_shell(table.concat(quoted, " "), options)
end

return cli

--- The options and the evaluation runner that the workbench commands share.
local console = require("moonsieve.terminal.console")
local context = require("moonsieve.context")
local errors = require("moonsieve.util.errors")
local eval = require("moonsieve.workbench.eval")
local option_parsers = require("moonsieve.cli.support.option_parsers")
local progress = require("moonsieve.terminal.progress")
local transport = require("moonsieve.transport")

local eval_options = {}

--- Adds `--jobs`, `--limit`, `--timeout` and `--run-tools` to `parser`.
---@param parser any argparse's
function eval_options.configure_parser(parser)
  parser:option("--jobs", "Runs at once (default 1)."):argname("N"):convert(option_parsers.parse_count)
  parser:option("--limit", "Use only the first inputs."):argname("N"):convert(option_parsers.parse_count)
  parser:option("--timeout", "Seconds for each run."):argname("SECONDS"):convert(option_parsers.parse_positive)
  parser:flag("--run-tools", "Let a policy's tool handlers run.")
end

--- Prints that a line of a recording was skipped.
---@param err moonsieve.Error of a recording's line
function eval_options.report_skipped_line(err)
  console.write_message("moonsieve: skipped " .. console.sanitize_line(err.message))
end

--- Runs `variants` on `cases` with a progress bar. Ctrl-C ends it early.
---@param variants moonsieve.Variant[]
---@param cases moonsieve.EvalCase[]
---@param args table
---@param record? table
---@return table[] results
---@return moonsieve.Error? stopped
function eval_options.run_evaluation(variants, cases, args, record)
  local bar = progress.new({ label = "eval", total = #variants * #cases * (args["repeat"] or 1) })
  bar:update(0)
  local tools_error
  ---@type moonsieve.Isolation
  local isolation = { hooks_disabled = true, rollouts_disabled = true }
  if not args.run_tools then
    function isolation.before_handler()
      tools_error =
        errors.new("usage", "the policy reaches a tool, whose handler would really run; allow it with --run-tools")
      return tools_error
    end
  end
  context.set_default_values(isolation)
  local results, stopped = transport.interruptible(eval.run_variants, variants, cases, {
    jobs = args.jobs,
    rate = args.rate,
    repeat_count = args["repeat"],
    timeout = args.timeout,
    record = record,
    on_progress = function(done, name)
      bar:update(done, name)
      assert(not tools_error, tools_error)
    end,
  })
  bar:finish()
  return results, stopped
end

return eval_options

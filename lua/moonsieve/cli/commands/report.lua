--- `moonsieve report`: renders evaluations and recordings as one HTML page.
local eval_options = require("moonsieve.cli.support.eval_options")
local html_report = require("moonsieve.workbench.report")
local output_files = require("moonsieve.cli.support.output_files")
local report_sources = require("moonsieve.workbench.report.sources")

local command = {}

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  parser:argument("file", "Evaluations (from eval -o) and recordings (from --record)."):argname("FILE"):args("+")
  parser:option("-o --output", "Write the page here, not to standard output."):argname("FILE")
  parser:flag("--replies", "Show a recorded reply for each fault. The page then holds users' text.")
end

--- Runs the command with the parsed `args`.
---@param args table
function command.run(args)
  local subjects = assert(
    report_sources.read_files(
      args.file,
      { include_replies = args.replies, on_invalid_line = eval_options.report_skipped_line }
    )
  )
  output_files.check_paths({ args.output }, args.file)
  output_files.write_result(args.output, html_report.render_page(subjects))
end

return command

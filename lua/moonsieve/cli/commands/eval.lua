--- `moonsieve eval`: compares variants of a policy on the same inputs.
local console = require("moonsieve.terminal.console")
local eval = require("moonsieve.workbench.eval")
local eval_cases = require("moonsieve.workbench.eval.cases")
local eval_options = require("moonsieve.cli.support.eval_options")
local json = require("moonsieve.json")
local option_parsers = require("moonsieve.cli.support.option_parsers")
local output_files = require("moonsieve.cli.support.output_files")
local policy_variants = require("moonsieve.workbench.eval.variants")
local result_tables = require("moonsieve.workbench.eval.result_tables")

local command = { observes_file_access = true }

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  parser:argument("policy", "The policy file."):argname("POLICY")
  parser:argument("data", 'JSON Lines: {"input": ..., "expected": ...}, or inputs alone.'):argname("DATA")
  parser:option("--format", "A format to try. Repeat these four options to compare."):argname("F"):count("*")
  parser:option("--model", "A model to try."):argname("M"):count("*")
  parser:option("--schema", "A schema to try: a file or a name."):argname("SCHEMA"):count("*")
  parser:option("--mode", "A mode to try: schema, tool, json, grammar or prompt."):argname("MODE"):count("*")
  parser:option("--variants", "A Lua file that returns named overrides of the policy."):argname("FILE")
  eval_options.configure_parser(parser)
  parser
    :option("--rate", "Start this many runs a second, in place of --jobs.")
    :argname("N")
    :convert(option_parsers.parse_positive)
  parser:option("--repeat", "Run each input this many times."):argname("N"):convert(option_parsers.parse_count)
  parser
    :option("--price", "Prices for a million input and output tokens.")
    :argname("IN,OUT")
    :convert(option_parsers.parse_price)
  parser:option("--record", "Append the exchanges to this file."):argname("FILE")
  parser:option("-o --output", "Save the evaluation as JSON, for `report`."):argname("FILE")
end

--- Runs the command with the parsed `args`.
---@param args table
function command.run(args)
  console.assert_usage(not (args.rate and args.jobs), "--rate and --jobs cannot be used together")
  local policy = assert(policy_variants.load_policy(args.policy))
  local combined, inputs =
    assert(policy_variants.build_combinations(policy, args)), assert(eval_cases.read(args.data, args.limit))
  local written, policies = { record = args.record, output = args.output }, { policy }
  for _, variant in ipairs(combined) do
    table.insert(policies, variant.policy)
  end
  output_files.check_paths_with_policies(written, { args.policy, args.data, args.variants }, policies)
  local results, stopped =
    eval_options.run_evaluation(combined, inputs, args, output_files.get_record_settings(args.record, policy))

  local summaries, tokens = {}, 0
  for index, result in ipairs(results) do
    summaries[index], tokens = result.summary, tokens + result.summary.input_tokens
  end
  assert(not stopped or tokens > 0, stopped)
  if args.output then
    local about = { policy = policy.name, data = args.data, complete = not stopped, jobs = args.jobs, rate = args.rate }
    output_files.write_result(args.output, assert(json.encode(eval.build_document(about, results))))
  end
  console.write_output(result_tables.render_text(summaries))
  if stopped then
    console.write_message("The evaluation is not complete: these figures are for the runs that finished.")
    error(stopped, 0)
  end
end

return command

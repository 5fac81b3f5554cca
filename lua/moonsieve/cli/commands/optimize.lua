--- `moonsieve optimize`: derives a better wire schema from recorded failures.
local console = require("moonsieve.terminal.console")
local errors = require("moonsieve.util.errors")
local eval_cases = require("moonsieve.workbench.eval.cases")
local eval_options = require("moonsieve.cli.support.eval_options")
local file_access = require("moonsieve.context.file_access")
local json = require("moonsieve.json")
local json_file = require("moonsieve.json.file")
local mapping_file = require("moonsieve.schema.mapping.file")
local markdown_table = require("moonsieve.workbench.eval.markdown_table")
local optimize = require("moonsieve.workbench.optimize")
local output_files = require("moonsieve.cli.support.output_files")
local policy_variants = require("moonsieve.workbench.eval.variants")
local proposals = require("moonsieve.workbench.optimize.proposals")
local records = require("moonsieve.workbench.eval.records")
local result_tables = require("moonsieve.workbench.eval.result_tables")
local system = require("moonsieve.system")
local training = require("moonsieve.workbench.optimize.training_data")
local transport = require("moonsieve.transport")

local command = { observes_file_access = true }

local FEW_INPUTS = 20

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  parser:argument("policy", "The policy file."):argname("POLICY")
  parser
    :argument("recording", "Files written by --record. The policy's own if left out.")
    :argname("RECORDING")
    :args("*")
  parser
    :option("--data", "Inputs with expected values, as for eval. Proposals are judged on these.")
    :argname("FILE")
    :count(1)
  parser:option("--drop", "A reasoning field that callers can do without."):argname("FIELD"):count("*")
  parser:option("--model", "Use this model in every step."):argname("M")
  parser:option("--rewriter", "The model that rewrites descriptions (default: the last step's)."):argname("M")
  parser:option("--name", "Learn from the runs recorded under this policy name."):argname("NAME")
  eval_options.configure_parser(parser)
  parser:option("-o --output", "The mapping file (default: POLICY.mapping.json)."):argname("FILE")
end

---@param args table
---@param policy moonsieve.Policy
---@return table[]
local function recorded_runs(args, policy)
  local own = policy.options.record
  args.recording[1] = args.recording[1] or (own and own.path) or nil
  console.assert_usage(
    args.recording[1],
    "optimize learns from a recording; make one with `run --record` or `eval --record`"
  )
  local options = {
    name = args.name or policy.name,
    is_name_required = args.name ~= nil,
    on_invalid_line = eval_options.report_skipped_line,
  }
  return assert(records.map_policy_records(args.recording, options, function(record)
    return record
  end))
end

---@param path string
---@return boolean
local function is_mapping_file(path)
  local document = (system.stat(path) or {}).type == "file" and file_access.call_unobserved(json_file.read, path)
  return type(document) == "table" and document.version ~= nil and document.fields ~= nil
end

--- Whatever can be wrong with the arguments is raised here, before any call is paid for.
---@param args table
---@return moonsieve.Policy
---@return moonsieve.TrainingData
local function prepare(args)
  local loaded = assert(policy_variants.load_policy(args.policy))
  local schema = console.assert_usage(loaded.schema, "the policy has no schema to optimize")
  local policy = assert(
    policy_variants.isolate_policy(
      assert(policy_variants.apply_overrides(loaded, { model = args.model })),
      args.run_tools
    )
  )
  assert(policy_variants.apply_overrides(policy, { model = args.rewriter, mode = false }))
  for _, name in ipairs(args.drop) do
    console.assert_usage(
      proposals.propose_drop(schema, { name }),
      "--drop %s: the schema has no such field that can be left empty",
      name
    )
  end
  local learnt =
    training.collect_failures(schema, recorded_runs(args, loaded), assert(eval_cases.read(args.data, args.limit)))
  console.assert_usage(learnt.held_out[1], '%s has no line with "expected", so accuracy could not be judged', args.data)
  if not args.output then
    args.output = args.policy:gsub("%.lua$", "") .. ".mapping.json"
    console.assert_usage(not system.stat(args.output), "%s exists; name it with -o to replace it", args.output)
  end
  local inputs = { args.policy, args.data, unpack(args.recording) }
  if is_mapping_file(args.output) then
    -- It may be replaced although the policy reads it.
    file_access.set_listener(nil)
    output_files.check_paths({ args.output }, inputs)
  else
    output_files.check_paths_with_policies({ output = args.output }, inputs, { loaded, policy })
  end
  return policy, learnt
end

---@param summary moonsieve.VariantSummary?
---@return string ...
local function cells(summary)
  if not summary then
    return "-", "-", "-", "-"
  end
  local tokens = result_tables.format_tokens(summary.input_tokens, summary)
    .. " + "
    .. result_tables.format_tokens(summary.output_tokens, summary)
  return result_tables.format_rate(summary.repaired),
    result_tables.format_rate(summary.valid),
    result_tables.format_rate(summary.right),
    tokens
end

---@param search moonsieve.ProposalSearch
local function print_trials(search)
  local rows = { { "before", cells(search.before) } }
  for index, trial in ipairs(search.trials) do
    rows[index + 1] = { trial.name, cells(trial.summary) }
    table.insert(rows[index + 1], (trial.is_accepted and "kept: " or "rejected: ") .. trial.reason)
  end
  rows[#rows + 1] = search.mapping and { "after", cells(search.after) } or nil
  for _, row in ipairs(rows) do
    row[6] = row[6] or ""
  end
  console.write_output(
    markdown_table.render({ "schema", "valid in one call", "at the end", "right", "tokens in + out", "verdict" }, rows)
  )
end

---@param search moonsieve.ProposalSearch
---@return table
local function evidence(search)
  local found = { held_out = search.before.runs, model = search.policy.steps[1].model, kept = json.array({}) }
  for _, trial in ipairs(search.trials) do
    found.kept[#found.kept + 1] = trial.is_accepted and trial.name or nil
  end
  for _, side in ipairs({ "before", "after" }) do
    local summary = search[side]
    found[side] = { input_tokens = summary.input_tokens, output_tokens = summary.output_tokens }
    found[side].valid, found[side].right = summary.valid.hits, summary.right.hits
  end
  return found
end

--- A run that the provider failed says nothing about a schema, and would make the next one look better.
---@param summary moonsieve.VariantSummary
---@param samples moonsieve.RunSample[]
---@return moonsieve.Error?
local function outage(summary, samples)
  for _, sample in ipairs(samples) do
    local last = sample.faults[#sample.faults]
    if sample.outcome == "failed" and last and last.code == "transport" then
      local message = "%s: the provider failed on line %d, so the schemas cannot be compared"
      return errors.new("transport", message:format(summary.name, sample.line))
    end
  end
  return nil
end

--- Runs the command with the parsed `args`.
---@param args table
function command.run(args)
  local policy, learnt = prepare(args)
  console.write_message(
    ("Learning from %d recorded runs; judging on %d held-out inputs."):format(learnt.run_count, #learnt.held_out)
  )
  if #learnt.held_out < FEW_INPUTS then
    console.write_message("With so few held-out inputs, a gain may be chance.")
  end
  local search, stopped = transport.interruptible(optimize.run_search, policy, learnt, {
    drop = args.drop,
    rewriter = args.rewriter,
    timeout = args.timeout,
    measure = function(name, candidate)
      local results, err = eval_options.run_evaluation({ { name = name, policy = candidate } }, learnt.held_out, args)
      err = err or outage(results[1].summary, results[1].samples)
      return not err and results[1].summary or nil, err
    end,
    on_trial = function(trial)
      console.write_message(console.sanitize_line(("%s: %s"):format(trial.name, trial.reason)))
    end,
  })
  if search and search.mapping then
    output_files.write_result(args.output, mapping_file.encode(search.mapping, evidence(search)))
  end
  if search then
    print_trials(search)
    console.flush()
  end
  if search and search.mapping then
    console.write_message(("Wrote %s. Read it, then name it in the policy as `mapping`."):format(args.output))
  elseif not stopped then
    console.write_message("Nothing was gained, so nothing was written.")
  end
  assert(not stopped, stopped)
end

return command

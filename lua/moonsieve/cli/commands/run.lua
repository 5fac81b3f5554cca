--- `moonsieve run`: runs a policy on one input or on a batch.
local console = require("moonsieve.terminal.console")
local digits = require("moonsieve.json.digits")
local files = require("moonsieve.util.files")
local input_normalizer = require("moonsieve.policy.prompt.normalize_input")
local json = require("moonsieve.json")
local model_overrides = require("moonsieve.policy.model_override")
local option_parsers = require("moonsieve.cli.support.option_parsers")
local output_files = require("moonsieve.cli.support.output_files")
local policy_loader = require("moonsieve.policy.load")
local system = require("moonsieve.system")
local trace_renderer = require("moonsieve.terminal.trace")

local command = { observes_file_access = true }

local BATCH_ONLY = { "jobs", "max_cost", "max_wait" }
local RESUME_ONLY = { "retry_tools", "allow_changed_files" }
local WAIT_NOTE_SECONDS = 30

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  local function option(name, argument, description, convert)
    parser:option(name, description):argname(argument):convert(convert or tostring)
  end
  parser:argument("policy", "The policy file."):argname("POLICY")
  parser:argument("file", "The input. Standard input if left out."):argname("FILE"):args("?")
  option("--model", "M", "Use this model in every step, judge and nested policy: PROVIDER/MODEL, or replay/FILE.")
  option("--format", "F", "Ask for this format in every step.")
  option("--mode", "MODE", "Hold the model to it by: auto, schema, tool, json, grammar or prompt.")
  option("--ctx", "JSON", "The run's context.")
  option("--timeout", "SECONDS", "The deadline of each run.", option_parsers.parse_positive)
  option("--price", "IN,OUT", "Prices for a million input and output tokens.", option_parsers.parse_price)
  option("--record", "FILE", "Append the exchanges to this file.")
  parser:flag("--trace", "Show each reply, its issues and the feedback.")
  option("-o --output", "FILE", "Write here. A batch resumes from this file.")
  parser:flag("--jsonl", "A batch: one JSON input a line, one result a line.")
  option("--jobs", "N", "Lines of a batch that run at once (default 4).", option_parsers.parse_count)
  option("--max-cost", "AMOUNT", "Stop a batch before it costs more.", option_parsers.parse_non_negative)
  option(
    "--max-wait",
    "SECONDS",
    "Stop a batch after an outage this long (default 1800).",
    option_parsers.parse_non_negative
  )
  parser:flag("--retry-tools", "On resume, rerun the unfinished lines that had started a tool handler.")
  parser:flag("--allow-changed-files", "Resume although a file that the policy read has changed.")
  option("--events", "FILE", "Append telemetry events to this file.")
  option("--metrics", "FILE", "Write Prometheus metrics to this file at the end.")
end

---@param args table
---@return moonsieve.Policy
local function load_policy(args)
  local loaded = assert(policy_loader.load_policy(args.policy))
  local overrides = { model = args.model, format = args.format, mode = args.mode, price = args.price }
  if not next(overrides) then
    return loaded
  end
  local policy = loaded["baseline"] or loaded
  local made, variant = pcall(policy.with, policy, overrides)
  console.assert_usage(made, "%s", tostring(variant):gsub("^.-policy:with: ", ""))
  variant.source_digest = loaded.source_digest
  if args.model then
    model_overrides.set_default(model_overrides.attach(variant).model_override)
  end
  return variant
end

--- Whatever can be wrong with the arguments is found here, before any call is paid for.
---@param policy moonsieve.Policy
---@param args table
---@return table options for a run or a batch
local function prepare(policy, args)
  for _, name in ipairs(BATCH_ONLY) do
    console.assert_usage(args.jsonl or not args[name], "--%s needs --jsonl", name:gsub("_", "-"))
  end
  for _, name in ipairs(RESUME_ONLY) do
    console.assert_usage(args.jsonl and args.output or not args[name], "--%s needs --jsonl and -o", name:gsub("_", "-"))
  end
  console.assert_usage(not (args.trace and args.jsonl), "--trace shows one run; use --record with --jsonl")
  local options = { timeout = args.timeout, keep_digits = true }
  if args.ctx then
    local ctx, err = digits.decode(args.ctx, { ordered = true })
    console.assert_usage(not err, "--ctx is not JSON: %s", err and err.message)
    options.ctx = ctx
  end
  local journal = args.jsonl and args.output and require("moonsieve.batch.resume").get_journal_path(args.output) or nil
  local written = { output = args.output, record = args.record, events = args.events, metrics = args.metrics }
  output_files.check_paths_with_policies(
    written,
    { args.policy, args.file or "-", journal },
    { policy["baseline"] or policy }
  )
  if args.events then
    assert(require("moonsieve.telemetry").set_log_path(args.events))
  end
  if args.record then
    options.record = output_files.get_record_settings(args.record, policy["baseline"] or policy)
    require("moonsieve.recording").set_default(options.record)
  end
  return options
end

---@param policy moonsieve.Policy
---@param args table
---@param options table
---@return integer status
local function run_one(policy, args, options)
  local input, problem = input_normalizer.normalize_input((assert(files.read(args.file or "-"))))
  console.assert_usage(input, "%s", problem)
  local value, outcome = require("moonsieve.transport").interruptible(policy.run, policy, input, options)
  local trace = value == nil and outcome.trace or outcome
  if args.trace then
    console.write_message(trace_renderer.render(trace, io.stderr))
  end
  if value == nil then
    return console.report_error(outcome)
  elseif trace.fallback then
    console.write_message(
      "moonsieve: this is the policy's fallback, after " .. console.sanitize_line(tostring(trace.error))
    )
  end
  output_files.write_result(args.output, assert(json.encode(value, { schema = policy.schema })))
  return trace.record_error and console.report_error(trace.record_error) or console.EXIT_SUCCESS
end

---@param job moonsieve.JsonlRunner
---@param summary moonsieve.BatchSummary
---@param args table
---@return integer status
local function report(job, summary, args)
  console.write_message(
    ("%d lines: %d values, %d failed%s%s; %s"):format(
      job.written_count,
      job.written_count - job.failed_count,
      job.failed_count,
      summary.fallbacks > 0 and (", %d fallbacks"):format(summary.fallbacks) or "",
      job.resumed_count > 0 and (", %d from the last start"):format(job.resumed_count) or "",
      trace_renderer.format_usage(summary.usage, summary.cost)
    )
  )
  local status = summary.stopped and console.report_error(summary.stopped)
  if args.output and (status or job.retriable_count > 0) then
    console.write_message("The batch is not complete. The same command resumes it.")
  end
  if args.output and job.tool_started_count > 0 then
    console.write_message(
      ("Unfinished lines that started a tool handler: %d. Only --retry-tools runs them again."):format(
        job.tool_started_count
      )
    )
  end
  if status or job.failed_count == 0 then
    return status or console.EXIT_SUCCESS
  end
  return job.retriable_count + job.tool_started_count > 0 and console.EXIT_PROVIDER_ERROR or console.EXIT_REFUSED
end

---@param policy moonsieve.Policy
---@param args table
---@param options table
---@return integer status
local function run_batch(policy, args, options)
  local jsonl_runners, path = require("moonsieve.batch.jsonl_runner"), args.file or "-"
  options.jobs, options.max_cost, options.max_wait = args.jobs, args.max_cost, args.max_wait
  local mistake = require("moonsieve.batch").find_option_error(policy, options)
  console.assert_usage(not mistake, "%s", mistake)
  local job = assert(jsonl_runners.open(policy, path, args.output, {
    ctx = options.ctx,
    retry_tools = args.retry_tools,
    allow_changed_files = args.allow_changed_files,
    on_message = function(message)
      console.write_message("moonsieve: " .. console.sanitize_line(message))
    end,
  }))
  local bar = require("moonsieve.terminal.progress").new({
    label = policy.name,
    total = job.total_count or (console.is_terminal(io.stderr) and jsonl_runners.count_lines(path) or nil),
    skipped_count = job.resumed_count,
  })
  local shares_terminal, noted = not args.output and console.is_terminal(io.stdout), -math.huge
  function options.on_wait(cause)
    if system.monotonic() - noted > WAIT_NOTE_SECONDS then
      noted = system.monotonic()
      bar:finish()
      console.write_message("moonsieve: waiting: " .. console.sanitize_line(cause.message))
    end
  end
  local summary = require("moonsieve.transport").interruptible(job.run, job, options, function()
    if not shares_terminal then
      bar:update(job.written_count, job.failed_count > 0 and job.failed_count .. " failed" or nil)
    end
  end)
  bar:finish()
  return report(job, summary, args)
end

--- Runs the command with the parsed `args`.
---@param args table
---@return integer status
function command.run(args)
  args.output = args.output ~= "-" and args.output or nil
  local policy = load_policy(args)
  local status = (args.jsonl and run_batch or run_one)(policy, args, prepare(policy, args))
  -- The value must not wait for deferred checks.
  console.flush()
  require("moonsieve.transport").drain()
  if args.metrics then
    output_files.write_result(args.metrics, require("moonsieve.telemetry").metrics():sub(1, -2))
  end
  return status
end

return command

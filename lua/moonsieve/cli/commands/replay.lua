--- `moonsieve replay`: evaluates recorded replies under a changed policy or schema, without calling a model.
local console = require("moonsieve.terminal.console")
local context = require("moonsieve.context")
local eval_options = require("moonsieve.cli.support.eval_options")
local isolation = require("moonsieve.context.isolation")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local policy_variants = require("moonsieve.workbench.eval.variants")
local records = require("moonsieve.workbench.eval.records")
local replay_diff = require("moonsieve.workbench.eval.replay_diff")

local command = {}

local KINDS = {
  { "same", "unchanged" },
  { "broken", "now refused", "red" },
  { "value", "with another value", "red" },
  { "fixed", "now valid", "green" },
  { "outcome", "valid by another route", "yellow" },
  { "skipped", "not decided by their replies" },
}

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  parser:argument("policy", "The policy file; or a schema, as a file or a name."):argname("POLICY")
  parser:argument("recording", "Files written by --record."):argname("RECORDING"):args("+")
  parser:option("--schema", "Use this schema in place of the policy's."):argname("SCHEMA")
  parser:option("--name", "Replay the runs recorded under this policy name."):argname("NAME")
  parser:flag("--jsonl", "Print each change as JSON.")
end

---@param args table
---@return moonsieve.Policy
local function load_policy(args)
  if args.policy:find("%.lua$") then
    local policy = assert(policy_variants.load_policy(args.policy))
    local changed = { schema = args.schema, examples = false, fallback = false }
    return args.schema and assert(policy_variants.apply_overrides(policy, changed)) or policy
  end
  local options = { schema = args.schema or args.policy, model = "replay/" .. args.recording[1] }
  local made, policy = pcall(require("moonsieve.policy").new, options)
  console.assert_usage(made, "%s", tostring(policy):gsub("^.-sieve.policy: ", ""))
  return policy
end

---@param value any
---@return string
local function shown(value)
  return value == nil and "nothing" or json.encode(value) or tostring(value)
end

---@param change moonsieve.ReplayChange
---@param style string
local function describe(change, style)
  local course = change.before == change.after and "another value" or change.before .. " -> " .. change.after
  local lines = { change.error and "  " .. change.error.message or nil }
  for _, difference in ipairs(change.differences or {}) do
    local path = json_pointer.format_path(difference.path)
    lines[#lines + 1] = ("  %s: %s -> %s"):format(path, shown(difference.before), shown(difference.after))
  end
  console.write_output(("%s: %s"):format(change.run, console.colorize(style, console.sanitize_text(course), io.stdout)))
  if lines[1] then
    console.write_output(console.sanitize_text(table.concat(lines, "\n")))
  end
end

--- Runs the command with the parsed `args`.
---@param args table
---@return integer status
function command.run(args)
  local policy, unread = load_policy(args), 0
  context.set_default_values(isolation.SHADOW)
  local options = { name = args.name or policy.name, is_name_required = args.name ~= nil }
  function options.on_invalid_line(fault)
    unread = unread + 1
    eval_options.report_skipped_line(fault)
  end
  local list = assert(records.map_policy_records(args.recording, options, function(record, where)
    local change = replay_diff.compute_change(policy, record)
    change.run = where
    return change
  end))
  local counts, styles = {}, {}
  for _, kind in ipairs(KINDS) do
    counts[kind[1]], styles[kind[1]] = 0, kind[3]
  end
  for _, change in ipairs(list) do
    counts[change.change] = counts[change.change] + 1
    if styles[change.change] and args.jsonl then
      console.write_output(assert(json.encode(change)))
    elseif styles[change.change] then
      describe(change, styles[change.change])
    end
  end
  local parts = {}
  for _, kind in ipairs(KINDS) do
    parts[#parts + 1] = counts[kind[1]] > 0 and counts[kind[1]] .. " " .. kind[2] or nil
  end
  console.flush()
  console.write_message(("%d run%s: %s"):format(#list, #list == 1 and "" or "s", table.concat(parts, ", ")))
  return (counts.broken + counts.value > 0 and console.EXIT_REFUSED)
    or (unread > 0 and console.EXIT_USAGE)
    or console.EXIT_SUCCESS
end

return command

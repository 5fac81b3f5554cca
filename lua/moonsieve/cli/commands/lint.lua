--- `moonsieve lint`: reports errors in schemas and tool sets, and their token costs.
local console = require("moonsieve.terminal.console")
local files = require("moonsieve.util.files")
local formats = require("moonsieve.formats")
local json = require("moonsieve.json")
local lint = require("moonsieve.lint")
local lint_inputs = require("moonsieve.cli.support.lint_inputs")
local tokens = require("moonsieve.tokens")

local command = {}

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  parser
    :argument("files", "Schemas, JSON tool definitions, or Lua files that return a schema, tools or a policy.")
    :argname("FILE")
    :args("*")
  parser:option("--provider", "Also report the keywords that this provider will not enforce."):argname("NAME")
  parser:option("--ignore", "Leave out the findings with this code."):argname("CODE"):count("*"):convert(function(code)
    return lint.CODES[code] and code, ("'%s' is not one of %s"):format(code, table.concat(json.keys(lint.CODES), ", "))
  end)
  parser:flag("--json", "Write one line of JSON for each schema.")
end

--- What a subject adds to each prompt, as JSON Schema and as each format's description.
---@param subject moonsieve.LintInput
---@return table<string, integer>
local function costs_of(subject)
  local costs = json.object()
  if subject.schema then
    json.set(costs, "json_schema", (tokens.count(json.encode(subject.schema:bundle()) .. (subject.description or ""))))
    for _, format in ipairs({ "json", "toon", "pairs", "rows" }) do
      local description = formats.describe(subject.schema, format)
      json.set(costs, format, description and tokens.count(description) or nil)
    end
  end
  return costs
end

---@param subject moonsieve.LintInput
---@param args table
---@return moonsieve.Finding[]
local function findings_of(subject, args)
  local ignored, kept = {}, json.array()
  for _, code in ipairs(args.ignore) do
    ignored[code] = true
  end
  for _, finding in ipairs((assert(lint.check_input(subject, args.provider)))) do
    kept[#kept + 1] = not ignored[finding.code] and finding or nil
  end
  return kept
end

---@param label string
---@param findings moonsieve.Finding[]
---@param costs table<string, integer>
local function show(label, findings, costs)
  local line = console.sanitize_line
  for _, finding in ipairs(findings) do
    local place = console.colorize("bold", line(label .. "#" .. finding.path), io.stdout)
    local cost = finding.tokens and (" (%d tokens)"):format(finding.tokens) or ""
    console.write_output(
      ("%s: %s%s [%s]\n  fix: %s"):format(place, line(finding.message), cost, finding.code, line(finding.fix))
    )
  end
  local parts = {}
  for index, name in ipairs(json.keys(costs)) do
    parts[index] = ("%s %d"):format(name == "json_schema" and "as JSON Schema" or name, costs[name])
  end
  local count = #findings == 1 and "1 finding" or (#findings > 0 and #findings or "no") .. " findings"
  local summary = #parts > 0 and ("; prompt tokens (%s): %s"):format(tokens.label(), table.concat(parts, ", ")) or ""
  console.write_output(line(label) .. ": " .. count .. summary)
end

---@param path string
---@param args table
---@return integer status
local function lint_file(path, args)
  local subjects, err = lint_inputs.read_file(path)
  local status = err and console.report_error(err) or console.EXIT_SUCCESS
  for _, subject in ipairs(subjects or {}) do
    local findings, costs = findings_of(subject, args), costs_of(subject)
    if args.json then
      local report = { file = path, tool = subject.name, findings = findings, tokens = costs, counted = tokens.label() }
      console.write_output(assert(json.encode(json.object(report, { "file", "tool", "findings", "tokens" }))))
    else
      show(files.get_display_name(path) .. (subject.name and " tool " .. subject.name or ""), findings, costs)
    end
    status = math.max(status, #findings > 0 and console.EXIT_REFUSED or console.EXIT_SUCCESS)
  end
  return status
end

--- Runs the command with the parsed `args`.
---@param args table
---@return integer status
function command.run(args)
  return console.process_files(args.files, function(path)
    return lint_file(path, args)
  end)
end

return command

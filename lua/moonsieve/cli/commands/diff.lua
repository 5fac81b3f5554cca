--- `moonsieve diff`: reports whether a new schema may refuse a value that an old one accepts.
local console = require("moonsieve.terminal.console")
local diff = require("moonsieve.diff")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local schema_names = require("moonsieve.schema.resolve_name")

local command = {}

local LONGEST_EXAMPLE = 200

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  parser:argument("old", "A JSON Schema file, or a name and version such as ticket.v1."):argname("OLD")
  parser:argument("new", "The same; a name alone is its latest version."):argname("NEW")
  parser:flag("--json", "Write the changes as JSON.")
end

---@param change moonsieve.BreakingChange
local function show(change)
  local verdict =
    console.colorize(change.certain and "red" or "yellow", change.certain and "breaks" or "cannot tell", io.stdout)
  console.write_output(
    verdict .. ": " .. console.sanitize_line(json_pointer.format_path(change.path) .. ": " .. change.message)
  )
  local example = change.example ~= nil and json.encode(change.example)
  if example and #example <= LONGEST_EXAMPLE then
    console.write_output("  was valid: " .. console.sanitize_line(example))
  end
end

--- Runs the command with the parsed `args`.
---@param args table
---@return integer status
function command.run(args)
  local old, new = assert(schema_names.resolve_name(args.old)), assert(schema_names.resolve_name(args.new))
  local changes = json.array(diff.compare(old, new))
  if args.json then
    console.write_output(assert(json.encode({ compatible = #changes == 0, changes = changes })))
  elseif #changes == 0 then
    console.write_output("compatible: every value that was valid still is")
  end
  for _, change in ipairs(args.json and {} or changes) do
    show(change)
  end
  return #changes == 0 and console.EXIT_SUCCESS or console.EXIT_REFUSED
end

return command

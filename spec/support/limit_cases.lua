--- Inputs at each default limit of the command, for the specs and the benchmark.
local cli = require("spec.support.cli")
local temp_files = require("spec.support.temp_files")

local limit_cases = { MEMORY_MIB = 1024, CPU_SECONDS = 30 }

local MIB = 2 ^ 20
local TEXT = '{"type":"object","properties":{"a":{"type":"string"}}}'
local TREE = '{"type":"object","additionalProperties":{"$ref":"#"}}'
local LIST = '{"type":"object","properties":{"a":{"type":"array","items":{"type":"integer","maximum":0}}}}'

local function padded(before, filler, after)
  return function(size)
    return before .. filler:rep(size - #before - #after) .. after
  end
end

local function around(before, after)
  return function(levels)
    return before:rep(levels - 1) .. "{}" .. after:rep(levels - 1)
  end
end

local function dotted(before, after)
  return function(levels)
    return before .. ("a"):rep(levels - 1, ".") .. after
  end
end

local function indented(levels)
  local lines = {}
  for level = 1, levels - 1 do
    lines[level] = ("  "):rep(level - 1) .. "a:"
  end
  return table.concat(lines, "\n")
end

local function ones(before, after)
  return function(count)
    return before:format(count) .. ("1"):rep(count, ",") .. after
  end
end

local FORMATS = {
  { "json", long = padded('{"a":"', "x", '"}'), deep = around('{"a":', "}"), wrong = ones('{"a":[', "]}") },
  { "toon", long = padded("a: ", "x", ""), deep = indented, wrong = ones("a[%d]: ", "") },
  { "pairs", long = padded("a:", "x", ""), deep = dotted("", ":{}"), wrong = ones("a:", "") },
  { "rows", long = padded("fields=a\n", "x", ""), deep = dotted("fields=", "\n{}"), wrong = ones("fields=a\n", "") },
}

--- Each has a `limit`, its `default`, `arguments`, and `generate_files(amount)`, which returns the schema and the text.
limit_cases.list = {}

local function add(limit, default, words, files)
  table.insert(limit_cases.list, { limit = limit, default = default, arguments = words, generate_files = files })
end

local function of(schema, make, offset)
  return function(amount)
    return schema, make(amount - (offset or 0))
  end
end

for _, format in ipairs(FORMATS) do
  local name = format[1]
  local commands = { "parse schema --finish stop --format " .. name, "convert --to json --from " .. name }
  for _, words in
    ipairs(name == "json" and { "validate schema", "validate schema --jsonl", unpack(commands) } or commands)
  do
    add("reply_bytes", 64 * MIB, words, of(TEXT, format.long))
    -- A reply's rows are no deeper than its schema. Without a schema they are in a list, which is a level.
    if not words:find("format rows") then
      add("depth", 512, words, of(TREE, format.deep, name == "rows" and 1))
    end
    if not words:find("convert") then
      add("issues", 100, words .. (words:find("parse") and " --explain" or ""), of(LIST, format.wrong))
    end
  end
end
add("schema_bytes", 16 * MIB, "validate schema", function(size)
  return padded('{"description":"', "x", '"}')(size), "1"
end)
add("depth", 512, "validate schema", function(levels)
  return around('{"items":', "}")(levels), "1"
end)

--- Returns the shell command that limits memory and CPU time.
function limit_cases.get_ulimit_command(mebibytes)
  return ("ulimit -t %d; ulimit -v %d; "):format(limit_cases.CPU_SECONDS, (mebibytes or limit_cases.MEMORY_MIB) * 1024)
end

--- Runs `case` at the size `amount` under those limits. `wrapper` is a prefix of the command.
function limit_cases.run_case(case, amount, wrapper)
  local schema, text = case.generate_files(amount)
  local folder = temp_files.create_directory({ schema = schema, text = text })
  local script = "%s%s %s %s <text >/dev/null"
  local program = temp_files.quote_for_shell(cli.path)
  script = script:format(limit_cases.get_ulimit_command(), wrapper or "", program, case.arguments)
  local result = cli.run_shell(script, { cwd = folder })
  os.remove(folder .. "/schema")
  os.remove(folder .. "/text")
  return result
end

return limit_cases

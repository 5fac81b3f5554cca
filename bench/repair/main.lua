local files = require("moonsieve.util.files")
local sieve = require("moonsieve")

local function python(script, argument)
  local pipe = assert(io.popen(("'%s' bench/repair/%s '%s'"):format(os.getenv("PYTHON"), script, argument)))
  local output = pipe:read("*a")
  pipe:close()
  return assert(output ~= "" and output, script .. " failed")
end

--- CPU seconds for one call: the best of several rounds.
local function seconds(job, rounds)
  local best, calls = math.huge, 1
  for _ = 1, rounds or 8 do
    local start = os.clock()
    for _ = 1, calls do
      job()
    end
    local each = math.max(os.clock() - start, 1e-7) / calls
    best, calls = math.min(best, each), math.max(1, math.floor(0.03 / each))
  end
  return best
end

local function print_scores(path)
  local score = require("spec.support.reply_cases").score_file(path)
  if not score then
    return print(("No reply cases at %s, so no scores.\n"):format(path))
  end
  print(
    ("| %d cases, %d recoverable | recovered | wrong values |\n|---|---|---|"):format(score.cases, score.recoverable)
  )
  io.write((python("score.py", path):gsub("([^\n]+)\t(%d+)\t(%d+)", "| %1 | %2 | %3 |")))
  print(("| **moonsieve** | **%d** | **%d** |\n"):format(score.recovered, #score.wrong))
end

local RECORD =
  [[{"type": "object", "required": ["id", "name", "active", "score", "tags"], "additionalProperties": false,
  "properties": {"id": {"type": "integer"}, "name": {"type": "string"}, "active": {"type": "boolean"},
    "score": {"type": "number"}, "tags": {"type": "array", "items": {"type": "string"}}}}]]
local ONE, MANY = assert(sieve.schema(RECORD)), assert(sieve.schema('{"type": "array", "items": ' .. RECORD .. "}"))

local CLEAN =
  '{"id": %d, "name": "Customer number %d of the north", "active": true, "score": 0.%d5, "tags": ["new", "eu"]}'
local FAULTS = {
  { "fence", CLEAN, "```json\n%s\n```" },
  { "trailing commas", CLEAN:gsub("]}", "],}"), "%s" },
  { "unquoted keys", CLEAN:gsub('"(%a+)":', "%1:"), "%s" },
  { "Python literals", CLEAN:gsub('"', "'"):gsub("true", "True"), "%s" },
}

local function records(pattern, count)
  local list = {}
  for index = 1, count do
    list[index] = pattern:format(index, index, index)
  end
  return count == 1 and list[1] or "[" .. table.concat(list, ",\n") .. "]"
end

local function print_speed()
  print("| Reply to value, µs | bytes | repairs | moonsieve | json_repair | fast-json-repair | repairjson |")
  print("|---|---|---|---|---|---|---|")
  local path = os.tmpname()
  for _, fault in ipairs(FAULTS) do
    for _, count in ipairs({ 1, 500 }) do
      local schema, text = count == 1 and ONE or MANY, fault[3]:format(records(fault[2], count))
      local _, repairs = assert(schema:parse(text))
      assert(files.write(path, text))
      local ours = seconds(function()
        schema:parse(text)
      end)
      local row = ("| %s | %d | %d | %.2f |"):format(fault[1], #text, #repairs, ours * 1e6)
      for peer in python("speed.py", path):gmatch("%S+") do
        row = row .. (" %.2f (%.1fx) |"):format(peer * 1e6, peer / ours)
      end
      print(row)
    end
  end
  os.remove(path)
  print("\nmoonsieve also validates and lists each repair; the peers do neither here.\n")
end

local function print_clean_speed()
  local decode, options = require("cjson").decode, { finish = "stop" }
  print("| Clean reply to value, µs | bytes | schema:parse | lua-cjson, decode only |\n|---|---|---|---|")
  for _, count in ipairs({ 1, 10, 500 }) do
    local schema, text = count == 1 and ONE or MANY, records(CLEAN, count)
    local ours, theirs = math.huge, math.huge
    for _ = 1, 4 do
      ours = math.min(
        ours,
        seconds(function()
          schema:parse(text, options)
        end, 4)
      )
      theirs = math.min(
        theirs,
        seconds(function()
          decode(text)
        end, 4)
      )
    end
    print(("| %d records | %d | %.2f | %.2f (%.1fx) |"):format(count, #text, ours * 1e6, theirs * 1e6, theirs / ours))
  end
end

local function streamed(text, with_partials)
  local stream = MANY:stream({ bare = true })
  for start = 1, #text, 16 do
    stream:feed(text:sub(start, start + 15))
    if with_partials then
      stream:partial()
    end
  end
  return stream:finish("stop")
end

local function print_scaling()
  print("\n| ms | 0.4 MB | 4 MB | ratio |\n|---|---|---|---|")
  local function row(name, make, job)
    local times = {}
    for index, size in ipairs({ 4e5, 4e6 }) do
      local text = make(size)
      times[index] = 1e3 * seconds(function()
        job(text)
      end, 2)
    end
    print(("| %s | %.1f | %.1f | %.1f |"):format(name, times[1], times[2], times[2] / times[1]))
  end
  for _, piece in ipairs({
    "see [1], {x} and [a ",
    'he said "so ',
    "it's {'a ",
    '{"id": 1} ',
    "<think ",
    "<b>",
    "{ /* ",
    "```\n",
  }) do
    row("prose of `` " .. piece:gsub("\n", "") .. " ``", function(size)
      return piece:rep(size / #piece)
    end, function(text)
      MANY:parse(text)
    end)
  end
  for _, with_partials in ipairs({ false, true }) do
    row("a stream in chunks of 16 bytes" .. (with_partials and ", `partial` after each" or ""), function(size)
      return records(CLEAN, size / 115)
    end, function(text)
      assert(streamed(text, with_partials))
    end)
  end
end

print_scores(arg[1])
print_speed()
print_clean_speed()
print_scaling()

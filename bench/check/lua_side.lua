-- Times moonsieve and lua-cjson on each workload named on standard input, and answers with one line of JSON for each.
local cjson = require("cjson")
local files = require("moonsieve.util.files")
local sieve = require("moonsieve")
local system = require("moonsieve.system")

local function nanoseconds(call, inputs, seconds)
  collectgarbage()
  local count, start = 0, system.monotonic()
  repeat
    for index = 1, #inputs do
      call(inputs[index])
    end
    count = count + #inputs
  until system.monotonic() - start > seconds
  return (system.monotonic() - start) * 1e9 / count
end

local function jobs_for(workload)
  if not workload.texts then
    return { compile = { sieve.schema, { workload.schema_text } } }
  end
  local schema, texts, values = assert(sieve.schema(workload.schema_text)), workload.texts, {}
  local function check(text)
    return schema:check(text)
  end
  local function parse(text)
    return schema:parse(text)
  end
  for index, text in ipairs(texts) do
    assert((check(text) or false) == workload.valid and (parse(text) ~= nil) == workload.valid)
    values[index] = cjson.decode(text)
  end
  return {
    check = { check, texts },
    parse = { parse, texts },
    encode = { sieve.json.encode, values },
    ["cjson.decode"] = { cjson.decode, texts },
    ["cjson.encode"] = { cjson.encode, values },
  }
end

local jobs = {}
io.stdout:setvbuf("line")
for line in io.lines() do
  local path, seconds = line:match("(%S+) (%S+)")
  jobs[path] = jobs[path] or jobs_for(sieve.json.decode(assert(files.read(path))))
  local times = {}
  for name, job in pairs(jobs[path]) do
    times[name] = nanoseconds(job[1], job[2], tonumber(seconds))
  end
  print(sieve.json.encode(times))
end

-- Times moonsieve on each workload named on standard input, and answers with one line of JSON for each.
local files = require("moonsieve.util.files")
local sieve = require("moonsieve")

local function microseconds(seconds, call, argument, options)
  collectgarbage()
  local count, batch, start = 0, 1, os.clock()
  while os.clock() - start < seconds do
    for _ = 1, batch do
      call(argument, options)
    end
    count, batch = count + batch, math.floor(count / 4) + 1
  end
  return (os.clock() - start) * 1e6 / count
end

io.stdout:setvbuf("line")
for line in io.lines() do
  local path, seconds = line:match("(%S+) (%S+)")
  local texts = sieve.json.decode(assert(files.read(path)))
  local value = sieve.json.decode(texts.json)
  assert(sieve.json.equal(value, sieve.toon.decode(texts.toon)))
  seconds = tonumber(seconds)
  print(sieve.json.encode({
    read = microseconds(seconds, sieve.toon.decode, texts.toon),
    write = microseconds(seconds, sieve.toon.encode, value),
    ["to JSON"] = microseconds(seconds, sieve.convert, texts.toon, { from = "toon", to = "json" }),
    ["from JSON"] = microseconds(seconds, sieve.convert, texts.json, { from = "json", to = "toon" }),
  }))
end

-- Prints, as JSON, our verdict on generated values for a schema file, and on damaged copies of them.
local sample = require("moonsieve.schema.sample")
local sieve = require("moonsieve")

local json = sieve.json
local VALUES, COPIES = 60, 8
local STRANGERS = { json.null, true, -1, 0.5, "", "x y", json.array({}), { "a", "a" }, {}, { unknown = 1 } }

local schema, malformed = sieve.load_schema(arg[1], { formats = false })
assert(schema, tostring(malformed))

local function damage(value)
  if type(value) ~= "table" or next(value) == nil or math.random(8) == 1 then
    return STRANGERS[math.random(#STRANGERS)]
  end
  local keys = not json.is_array(value) and json.keys(value)
  local key = keys and keys[math.random(#keys)] or math.random(#value)
  value[key] = (not keys or math.random(5) > 1) and damage(value[key]) or nil
  return value
end

local verdicts, generate = json.array({}), sample.new(schema, 1)
math.randomseed(1)
for _ = 1, VALUES do
  local value = generate() or {}
  for copy = 0, COPIES do
    local text = json.encode(copy == 0 and value or damage(json.copy(value)))
    local valid, err = schema:check(text)
    verdicts[#verdicts + 1] = { text, valid or err.kind }
  end
end
print(json.encode(verdicts))

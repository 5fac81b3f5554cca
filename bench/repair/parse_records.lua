--- Parses each `{ schema, text }` line of standard input. Prints the value as JSON, or an empty line for a refusal.
local sieve = require("moonsieve")

for line in io.lines() do
  local record = assert(sieve.json.decode(line, { ordered = true }))
  print(assert(sieve.schema(record.schema)):parse(record.text, { as_json = true }) or "")
end

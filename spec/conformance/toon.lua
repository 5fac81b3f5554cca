-- The fixtures of the TOON specification. Key order counts, so values are compared as text.
local files = require("moonsieve.util.files")
local json = require("moonsieve.json")
local sieve = require("moonsieve")
local system = require("moonsieve.system")

local function encodes(test, options)
  local text = sieve.toon.encode(test.input, { delimiter = options.delimiter, indent = options.indentSize })
  local converted = sieve.convert(
    assert(json.encode(test.input)),
    { from = "json", to = "toon", delimiter = options.delimiter, indent = options.indentSize }
  )
  return text == test.expected and converted == test.expected, text
end

local function decodes(test, options)
  local value, err =
    sieve.toon.decode(test.input, { strict = options.strict, indent = options.indentSize, ordered = true })
  if test.shouldError or err then
    return test.shouldError and err, err or json.encode(value)
  end
  local function text_of(decoded)
    return (json.encode(decoded):gsub("([:,%[])%-0([,%]}])", "%10%2"))
  end
  return json.equal(value, test.expected) and text_of(value) == text_of(test.expected), json.encode(value)
end

local passed, total = 0, 0
for category, passes in pairs({ encode = encodes, decode = decodes }) do
  local folder = arg[1] .. "/toon/" .. category
  for _, name in ipairs(assert(system.list(folder))) do
    local suite = name:find("%.json$")
      and assert(json.decode(assert(files.read(folder .. "/" .. name)), { ordered = true }))
    for index, test in ipairs(suite and suite.tests or {}) do
      local ok, got = passes(test, test.options or {})
      passed, total = passed + (ok and 1 or 0), total + 1
      if not ok then
        print(("%s/%s #%d, %s: %s"):format(category, name, index, test.name, tostring(got)))
      end
    end
  end
end
print(("TOON fixtures: %d of %d"):format(passed, total))
os.exit(total > 0 and passed == total and 0 or 1)

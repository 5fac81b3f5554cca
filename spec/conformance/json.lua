-- JSONTestSuite's texts that a parser must accept: each is read, and survives a round trip.
local files = require("moonsieve.util.files")
local sieve = require("moonsieve")
local system = require("moonsieve.system")

local json, anything = sieve.json, sieve.schema("true")
local folder, passed, total = arg[1] .. "/json", 0, 0

for _, name in ipairs(assert(system.list(folder))) do
  if name:find("^y_") then
    local text = assert(files.read(folder .. "/" .. name))
    local value, err = json.decode(text)
    local valid, refusal = anything:check(text)
    local conflicting = refusal and refusal.kind == "ambiguous"
    local right = not err and json.equal(json.decode(json.encode(value)), value)
    right = right and (conflicting or valid and json.equal(json.raw(text), value))
    passed, total = passed + (right and 1 or 0), total + 1
    if not right then
      print("  " .. name .. ": " .. tostring(err or refusal or "changed"))
    end
  end
end
print(("JSON texts: %d of %d"):format(passed, total))
os.exit(total > 0 and passed == total and 0 or 1)

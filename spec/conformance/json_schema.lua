-- The JSON Schema Test Suite: every required test of every draft, and the optional ones but for the idn-* files.
local files = require("moonsieve.util.files")
local sieve = require("moonsieve")
local system = require("moonsieve.system")

local json = sieve.json
local suite = arg[1] .. "/json-schema"
local LEAST_OPTIONAL_SHARE = 0.95

local function remote(uri)
  local name = uri:match("^http://localhost:1234/(.*)")
  return name and files.read(suite .. "/remotes/" .. name)
end

-- Decoding would round 1.0 to 1, so the text of each part is cut out of the file as it was written.
local function parts(text)
  local list, depth, start, at = {}, 0, nil, 1
  while true do
    local found, _, byte = text:find('([%[%]{}",:])', at)
    if byte == '"' then
      repeat
        found = text:find('["\\]', found + 1)
        local escaped = text:sub(found, found) == "\\"
        found = found + (escaped and 1 or 0)
      until not escaped
    elseif byte == "[" or byte == "{" then
      depth = depth + 1
      start = start or found + 1
    elseif depth == 1 then
      list[#list + 1], start = text:sub(start, found - 1), found + 1
      if byte == "]" or byte == "}" then
        return list
      end
    elseif byte == "]" or byte == "}" then
      depth = depth - 1
    end
    at = found + 1
  end
end

local function members(text)
  local list, map = parts(text), {}
  for index = 1, #list, 2 do
    map[json.decode(list[index])] = list[index + 1]
  end
  return map
end

local function run_file(path, options, tally)
  for _, group in ipairs(parts(assert(files.read(path)))) do
    group = members(group)
    local schema, malformed = sieve.schema(group.schema, options)
    for _, test in ipairs(parts(group.tests)) do
      test = members(test)
      local valid, err = nil, malformed
      if schema then
        valid, err = schema:check(test.data)
      end
      local right = schema and (valid or err.kind == "invalid") and (valid or false) == json.decode(test.valid)
      tally.passed, tally.total = tally.passed + (right and 1 or 0), tally.total + 1
      if not right and (tally.required or os.getenv("VERBOSE")) then
        print(("  %s:%s:%s: %s"):format(path, group.description, test.description, err or "accepted"))
      end
    end
  end
end

local function run_folder(folder, options, tally)
  for _, name in ipairs(system.list(folder) or {}) do
    if name:find("%.json$") and not name:find("^idn%-") then
      run_file(folder .. "/" .. name, options, tally)
    end
  end
  return tally
end

local failed = false
for _, draft in ipairs({ "2020-12", "2019-09", "7", "6", "4" }) do
  local folder = suite .. "/tests/draft" .. draft
  local plain, asserting = { draft = draft, resources = remote, formats = false }, { draft = draft, resources = remote }
  local required = run_folder(folder, plain, { passed = 0, total = 0, required = true })
  local optional = run_folder(folder .. "/optional", asserting, { passed = 0, total = 0 })
  run_folder(folder .. "/optional/format", asserting, optional)
  print(
    ("JSON Schema %-7s required %d of %d, optional %d of %d"):format(
      draft,
      required.passed,
      required.total,
      optional.passed,
      optional.total
    )
  )
  failed = failed or required.total == 0 or required.passed < required.total
  failed = failed or (draft == "2020-12" and optional.passed < LEAST_OPTIONAL_SHARE * optional.total)
end
os.exit(failed and 1 or 0)

--- Schema builders and table-driven assertions for replies in the compact formats.
local json = require("moonsieve.json")
local sieve = require("moonsieve")

local compact_assertions = {}

local TYPES = { s = "string", n = "number", i = "integer", b = "boolean" }

--- Returns an object schema. `fields` has "name:type" entries, where a type is s, n, i or b, that and "[]", or "@" and
--- a key of `named`. A "?" after the name makes the field optional, and one after the type nullable.
function compact_assertions.build_record(fields, named, open)
  local properties, required = json.object({}, {}), json.array({})
  for name, optional, kind, list, nullable in fields:gmatch("([^%s:?]+)(%??):([@%w]+)([][]*)(%??)") do
    local property = TYPES[kind] and { type = TYPES[kind] } or assert(named[kind:sub(2)])
    property = list ~= "" and { type = "array", items = property } or property
    json.set(properties, name, nullable ~= "" and { anyOf = { property, { type = "null" } } } or property)
    required[#required + 1] = optional == "" and name or nil
  end
  return { type = "object", properties = properties, required = required, additionalProperties = open or false }
end

--- Returns the schema of an array of `items`.
function compact_assertions.build_list(items)
  return { type = "array", items = items }
end

-- Each case is { reply, expected JSON }, or { reply } or { reply, kind = ... } for one that must be refused.
local function check(busted, format, source, cases, options)
  local schema = assert(sieve.schema(source, options))
  for _, case in ipairs(cases) do
    local reply, expected = case[1], case[2]
    busted.it((expected and "reads " or "refuses ") .. json.encode(reply), function()
      local value, err = schema:parse(reply, { format = format, finish = "stop" })
      if expected then
        busted.assert.is_truthy(value, tostring(err))
        busted.assert.equal(json.encode((assert(json.decode(expected)))), json.encode(value))
      else
        busted.assert.is_nil(value and json.encode(value))
        busted.assert.equal(case.kind or err.kind, err.kind, err.message)
      end
      for _, bare in ipairs({ false, true }) do
        local stream = schema:stream({ format = format, bare = bare })
        for at = 1, #reply do
          local fed, failure = stream:feed(reply:sub(at, at))
          -- A draft without its opening tag breaks the promise of a bare reply.
          assert(fed or not expected or (bare and reply:find("</think>")), failure)
          stream:partial()
        end
        busted.assert.same(value, (stream:finish("stop")))
      end
    end)
  end
end

--- Returns a function that defines a `describe` block with one `it` for each case in `format`.
function compact_assertions.create_case_runner(format, busted)
  return function(title, source, cases, options)
    busted.describe(format .. ": " .. title, function()
      check(busted, format, source, cases, options)
    end)
  end
end

return compact_assertions

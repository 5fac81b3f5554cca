local formats = require("moonsieve.formats")
local gbnf_matcher = require("spec.support.gbnf_matcher")
local sample = require("moonsieve.schema.sample")
local schema_generator = require("spec.support.schema_generator")
local sieve = require("moonsieve")

local json = sieve.json

local function grammar_of(source)
  local schema = assert(sieve.schema(source))
  return gbnf_matcher.compile(assert(schema:gbnf("json"))), schema
end

describe("schema:gbnf", function()
  for _, entry in ipairs(schema_generator.get_varied_schemas()) do
    local schema = entry.schema
    for _, format in ipairs({ "json", "toon", "pairs", "rows" }) do
      if formats.carries(schema, format) then
        it(("allows only replies that parse or pass a limit: %s in %s"):format(entry.name, format), function()
          math.randomseed(1)
          local grammar = gbnf_matcher.compile(assert(schema:gbnf(format)))
          for _ = 1, tonumber(os.getenv("ROUNDS")) or 100 do
            local text = assert(grammar:generate() or grammar:generate() or grammar:generate())
            local value, err = schema:parse(text, { format = format, finish = "stop" })
            local repeats_key = value == nil and err.message:find("this key appears twice")
            assert(
              value ~= nil or repeats_key or schema_generator.has_only_limit_issues(err),
              text .. "\n" .. tostring(err)
            )
          end
        end)
      end
    end

    it("allows every valid value as JSON: " .. entry.name, function()
      local grammar, next_value = gbnf_matcher.compile(assert(schema:gbnf())), sample.new(schema, 1)
      for _ = 1, 40 do
        local text = json.encode(next_value(), { schema = schema })
        assert.is_true(grammar:accepts(text), text)
      end
    end)
  end

  it("agrees with the validator on patterns", function()
    local texts = { "", "a", "ab", "abab", "xaby", "A-1", "a]", 'a"', "a\\", "a\n", "é", "12", "1.2", "^", "b", "a b" }
    for _, pattern in ipairs({
      "ab",
      "^a|b$",
      "^(ab){2}$",
      "^(?:a|é)\\W?$",
      "^[^\\d\\s]+$",
      "^[\\]a-]{2}$",
      "^\\d+(\\.\\d+)?$",
      "^[A-Z]\\-[\\u0030-\\x39]$",
      "^.$",
    }) do
      local grammar, schema = grammar_of({ type = "string", pattern = pattern })
      for _, text in ipairs(texts) do
        assert.equal(schema:validate(text) == true, grammar:accepts(json.encode(text)), pattern .. " on " .. text)
      end
    end
  end)

  it("leaves to the validator what a grammar cannot say or the server cannot load", function()
    for _, extra in ipairs({ '"pattern":"^(?=a)\\\\w+$"', '"pattern":"^(a*)*$"' }) do
      assert.is_true(grammar_of('{"type":"string",' .. extra .. "}"):accepts('"b!"'))
    end
  end)

  it("keeps the largest counts within what the server loads, wherever they stand", function()
    local t = sieve.types
    local text = t.string():min(1999):optional()
    local record =
      t.object({ a = text, b = t.array(text):min(1999):optional(), c = t.string():pattern("^(a{1999})?$") })
    for _, source in ipairs({ record, t.array(record):min(1999), t.object({ m = t.map(text):min(1999) }) }) do
      local schema = assert(sieve.schema(source))
      for _, format in ipairs({ "json", "toon", "pairs", "rows" }) do
        if formats.carries(schema, format) then
          assert.truthy(gbnf_matcher.compile(schema:gbnf(format)))
        end
      end
    end
  end)

  it("takes any value where the schema does", function()
    local grammar = grammar_of('{"properties":{"data":{}}}')
    assert.is_true(grammar:accepts('{"data": [1e5, {"a":null}, "x"]}'))
    assert.is_false(grammar:accepts('{"data":[1,]}'))
  end)

  it("says why there is no grammar", function()
    assert.matches("rows cannot carry", select(2, schema_generator.get_varied_schemas().tree:gbnf("rows")).message)
    assert.matches("accepts no value", select(2, assert(sieve.schema("false")):gbnf()).message)
  end)
end)

local cli = require("spec.support.cli")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

local json = sieve.json

local function assert_limit(name, value, err)
  assert.same({ nil, "limit" }, { value, err and err.kind })
  assert.matches(name, err.message, 1, true)
end

local function nested(levels)
  return ("["):rep(levels) .. ("]"):rep(levels)
end

describe("the limit on", function()
  local tree = '{"anyOf":[{"type":"array","items":{"$ref":"#"},"uniqueItems":true},{"type":"array","minItems":9}]}'

  it("nesting holds in every reader, and can be raised", function()
    for _, source in ipairs({ "true", '{"items":{"$ref":"#"}}', tree }) do
      local schema = sieve.schema(source)
      assert.is_true(schema:check(nested(512)))
      assert.is_true(schema:validate(json.decode(nested(512))))
      assert_limit("limits.depth", schema:check(nested(513)))
      assert_limit("limits.depth", schema:parse(nested(513)))
      assert_limit("limits.depth", schema:validate({ (json.decode(nested(512))) }))
    end
    local limits = { depth = 2000 }
    assert_limit("limits.depth", json.decode(nested(513)))
    assert.is_true(sieve.schema('{"items":{"$ref":"#"}}', { limits = limits }):check(nested(2000)))
    assert.equal(nested(2000), json.encode(json.decode(nested(2000), { limits = limits }), { limits = limits }))
  end)

  it("nesting holds for a chain of references", function()
    local definitions = { d600 = true }
    for index = 1, 599 do
      definitions["d" .. index] = { ["$ref"] = "#/$defs/d" .. index + 1 }
    end
    assert_limit("limits.depth", sieve.schema({ ["$ref"] = "#/$defs/d1", ["$defs"] = definitions }))
  end)

  it("size holds for replies, schemas and tables that are shared", function()
    local schema = sieve.schema("true", { limits = { reply_bytes = 4 } })
    assert.is_true(schema:check("1234"))
    assert_limit("limits.reply_bytes", schema:check("12345"))
    assert_limit("limits.reply_bytes", schema:parse("12345"))
    assert_limit("limits.schema_bytes", sieve.schema("{}" .. (" "):rep(16 * 2 ^ 20)))
    local doubled = {}
    for _ = 1, 60 do
      doubled = { doubled, doubled }
    end
    assert_limit("limits.reply_bytes", json.encode(doubled, { limits = { reply_bytes = 1e5 } }))
  end)

  it("issues ends a report", function()
    local text = "[" .. ("1,"):rep(500) .. "1]"
    assert.equal(100, #select(2, sieve.schema('{"items":false}'):check(text)).issues)
    assert.equal(3, #select(2, sieve.schema('{"items":false}', { limits = { issues = 3 } }):check(text)).issues)
  end)

  it("work refuses branches that multiply, also under `not`", function()
    local definitions = { d40 = { minimum = 1 } }
    for index = 1, 39 do
      local inner = { ["$ref"] = "#/$defs/d" .. index + 1 }
      definitions["d" .. index] = { anyOf = { inner, inner } }
    end
    local schema = assert(sieve.schema({ ["not"] = { ["$ref"] = "#/$defs/d1" }, ["$defs"] = definitions }))
    assert_limit("limits.work", schema:check("0"))
  end)

  it("work refuses a pattern that backtracks without end, but not one that is merely long", function()
    assert_limit("limits.work", sieve.schema({ pattern = "^(a+)+$" }):check('"' .. ("a"):rep(60) .. '!"'))
    assert.is_true(sieve.schema({ pattern = "^(a|bc)*$" }):check('"' .. ("abc"):rep(1e5) .. '"'))
  end)

  -- The sanitizers reserve more address space than any cap allows.
  local capped = os.getenv("LD_PRELOAD") and "" or "ulimit -v 400000; "

  for name, words in pairs({ file = "", line = "--jsonl" }) do
    it("size refuses a huge " .. name .. " without holding it", function()
      local script = "%shead -c 600000000 /dev/zero | %s validate %s %s"
      local result = cli.run_shell(script:format(capped, cli.path, temp_files.create_file("true"), words))
      assert.equal(1, result.status)
      assert.matches("limits.reply_bytes", result.stderr, 1, true)
    end)
  end
end)

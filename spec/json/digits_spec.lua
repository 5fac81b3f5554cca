local digits = require("moonsieve.json.digits")
local sieve = require("moonsieve")

local json = sieve.json
local BELOW_ONE = "0.99999999999999999"

local function compile(source)
  return assert(sieve.schema(source))
end

describe("a number whose double would break the schema", function()
  for _, case in ipairs({
    { "exclusiveMaximum", '{"exclusiveMaximum": 1}', BELOW_ONE },
    { "exclusiveMinimum", '{"exclusiveMinimum": 0.5}', "0.50000000000000000001" },
    { "a bound that no double equals", '{"maximum": 98765432109876.015}', "98765432109876.01" },
    { "multipleOf", '{"multipleOf": 0.03}', "98765432109878.01" },
    { "const", '{"const": 0.12345678901234567891}', "0.12345678901234567891" },
    { "not const", '{"not": {"const": 0.1}}', "0.10000000000000000001" },
    { "not integer", '{"not": {"type": "integer"}}', "4503599627370496.5" },
    { "uniqueItems", '{"uniqueItems": true}', "[0.1,0.10000000000000000001]" },
    { "an array in an enum", '{"enum": [[0.10000000000000000001]]}', "[0.10000000000000000001]" },
    {
      "a reference",
      '{"items": {"$ref": "#/$defs/p"}, "$defs": {"p": {"exclusiveMaximum": 1}}}',
      "[" .. BELOW_ONE .. "]",
    },
  }) do
    it("is boxed under " .. case[1], function()
      local schema = compile(case[2])
      local value = assert(schema:parse(case[3]))
      assert.equal(case[3], json.encode(value))
      assert.is_true(schema:validate(value))
    end)
  end

  local record = compile('{"properties": {"p": {"type": "number", "exclusiveMaximum": 1}, "q": {"type": "number"}}}')
  sieve.register_format({
    name = "digits_record",
    grammar = sieve.grammar.record(";", { { "p", sieve.grammar.number } }),
    describe = "p",
  })
  for format, reply in pairs({ json = "Sure: {p: '%s'}", toon = "p: %s", pairs = "p:%s", digits_record = "%s" }) do
    it("is boxed in " .. format, function()
      local value = assert(record:parse(reply:format(BELOW_ONE), { format = format, finish = "stop" }))
      assert.equal(BELOW_ONE, tostring(value.p))
    end)
  end

  it("leaves the other numbers as doubles", function()
    local value = assert(record:parse('{"p": ' .. BELOW_ONE .. ', "q": 3.14159265358979323846}'))
    assert.equal(math.pi, value.q)
  end)

  it("is boxed in a stream's items and value", function()
    local items = {}
    local stream = compile('{"type": "array", "items": {"exclusiveMaximum": 1}}'):stream({
      bare = true,
      on_item = function(item)
        items[#items + 1] = item
      end,
    })
    assert(stream:feed("[" .. BELOW_ONE .. ", 0.5, "))
    assert(stream:feed(BELOW_ONE .. "]"))
    local expected = ("[%s,0.5,%s]"):format(BELOW_ONE, BELOW_ONE)
    assert.equal(expected, json.encode((stream:finish("stop"))))
    assert.equal(expected, json.encode(items))
  end)

  it("is boxed in a tool's arguments", function()
    local received
    local function handler(arguments)
      received = arguments.p
      return true
    end
    local tool = { name = "set", description = "Sets p.", schema = record, handler = handler }
    local tools = sieve.tools({ tool }, { authorize = handler })
    tools:dispatch("set", '{"p": ' .. BELOW_ONE .. "}")
    assert.equal(BELOW_ONE, tostring(received))
  end)
end)

describe("a number whose double is valid", function()
  it("is a double", function()
    assert.equal(1, (compile('{"maximum": 1}'):parse(BELOW_ONE)))
    assert.equal(98765432109876.01, (compile('{"multipleOf": 0.01}'):parse("98765432109876.01")))
  end)

  it("is a double in a stream's items", function()
    local items = {}
    local stream = compile('{"type": "array", "items": {"maximum": 1}}'):stream({
      on_item = function(item)
        items[#items + 1] = item
      end,
    })
    assert(stream:feed("[" .. BELOW_ONE .. "]"))
    assert(stream:finish("stop"))
    assert.same({ 1 }, items)
  end)
end)

describe("keep_digits", function()
  it("boxes only the numbers whose doubles encode with other digits", function()
    local reply = "[19.99,0.30000000000000004,7,19.90,1e2,0.0000001,98765432109876.01]"
    local value, types = assert(compile("true"):parse(reply, { keep_digits = true })), {}
    for index, number in ipairs(value) do
      types[index] = type(number)
    end
    assert.equal("number number number userdata userdata userdata userdata", table.concat(types, " "))
    assert.equal(reply, json.encode(value))
  end)

  it("encodes random decimals as they were written", function()
    math.randomseed(14)
    local numbers = {}
    for index = 1, 2000 do
      local fraction = ("0"):rep(math.random(0, 8))
      for _ = 1, math.random(1, 14) do
        fraction = fraction .. math.random(0, 9)
      end
      numbers[index] = ("%s%d.%s"):format(index % 2 == 0 and "-" or "", math.random(0, 10 ^ (index % 7) - 1), fraction)
    end
    local reply = "[" .. table.concat(numbers, ",") .. "]"
    assert.equal(reply, json.encode((compile("true"):parse(reply, { keep_digits = true }))))
  end)

  it("is implied by as_json under short keys", function()
    local short = assert(compile('{"properties": {"total": {"type": "number"}}}'):short_keys({ total = "t" }))
    assert.equal('{"total":98765432109876.01}', (short.parse('{"t":98765432109876.01}', { as_json = true })))
  end)
end)

describe("digits.restore", function()
  it("keeps a changed number", function()
    local value = digits.decode('{"a":0.10000000000000000001,"b":0.20000000000000000001}', {})
    value.b = 2.75
    assert.equal('{"a":0.10000000000000000001,"b":2.75}', json.encode(digits.restore(value)))
  end)

  it("leaves a cyclic table for the encoder to refuse", function()
    local value = digits.decode('{"a":0.10000000000000000001}', {})
    value.left, value.right = value, value
    assert.equal("invalid", select(2, json.encode(digits.restore(value))).kind)
  end)
end)

describe("a schema's own long numbers", function()
  local schema = compile([[{"type": "object", "required": ["total"], "properties": {
    "total": {"const": 98765432109876.01},
    "rate": {"type": "number", "maximum": 0.30000000000000001, "minimum": 0.10}}}]])

  it("keep their digits in the bundle, unless the double is equal", function()
    local rate = schema:bundle().properties.rate
    assert.same({ "0.30000000000000001", 0.1 }, { tostring(rate.maximum), rate.minimum })
  end)

  it("keep their digits in the description and the grammar", function()
    assert.matches("98765432109876.01", schema:describe("json"), 1, true)
    assert.matches("98765432109876.01", schema:gbnf("json"), 1, true)
  end)

  it("keep their digits under short keys", function()
    local short = assert(schema:short_keys({ total = "t" }))
    assert.equal('{"total":98765432109876.01}', json.encode((short.parse('{"t":98765432109876.01}'))))
  end)
end)

describe("sieve.compact", function()
  it("keeps the digits of JSON text", function()
    assert.equal("total: 98765432109876.01", (sieve.compact('{"total":98765432109876.01}', { format = "toon" })))
  end)
end)

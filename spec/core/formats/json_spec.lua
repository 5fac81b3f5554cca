local sieve = require("moonsieve")

local json = sieve.json

describe("sieve.json", function()
  describe("keeps through a round trip", function()
    for _, text in ipairs({
      "[]",
      "{}",
      "null",
      "false",
      '{"a":[],"b":{},"c":null,"d":[null,[[]]]}',
      "9007199254740993",
      "-9223372036854775808",
      "18446744073709551615",
      "100000000000000000000000000000",
      "9007199254740993.0",
      "1e400",
      "1e-400",
      "[0.1,-2.5,1e+28,1e-7,0.000001,123456.789,5e-324,1.7976931348623157e+308,0.30000000000000004,-0]",
      '"a\\u0000b\\"\\\\\\n\\u001f"',
      '{"\\u0000":"é€😀"}',
    }) do
      it(text, function()
        assert.equal(text, json.encode(json.decode(text)))
      end)
    end
  end)

  it("gives plain numbers where a double holds them, and boxes the rest", function()
    assert.equal(2 ^ 53, json.decode("9007199254740992"))
    assert.equal(1e28, json.decode("1.0e+28"))
    assert.equal(0.1, json.decode("0.1000000000000000055511151231257827"))
    local big = json.decode("9007199254740993")
    assert.equal("9007199254740993", tostring(big))
    assert.is_true(json.is_number(big) and big == json.decode("9007199254740993.0"))
    assert.is_true(big < json.decode("9007199254740995"))
    assert.is_false(json.equal(big, 2 ^ 53))
  end)

  it("reads back every double that it writes", function()
    math.randomseed(1)
    for _ = 1, 20000 do
      local number = (math.random() - 0.5) * 10 ^ math.random(-300, 300)
      local price, large = math.floor(number % 1e6 * 100) / 100, math.random() * 2 ^ math.random(45, 70)
      for _, value in ipairs({ number, price, large }) do
        local text = json.encode(value)
        assert(json.decode(text) == value and tonumber(text) == value, text)
      end
    end
  end)

  it("rounds long fractions to the nearest double", function()
    math.randomseed(2)
    local texts = { "4503599627370496.5", "4503599627370497.5", "4503599627370496.501", "0.9999999999999999999" }
    for _ = 1, 50000 do
      local digits = ("%d%09d%09d"):format(math.random(9), math.random(0, 1e9 - 1), math.random(0, 1e9 - 1))
      texts[#texts + 1] = ("%se-%d"):format(digits:sub(1, math.random(14, 19)), math.random(5, 30))
    end
    for _, text in ipairs(texts) do
      assert(json.decode(text) == tonumber(text), text)
    end
  end)

  it("decodes escapes wherever they fall in a long string", function()
    for before = 0, 70 do
      local lead = ("x"):rep(before)
      local text = '"' .. lead .. [[\ud83d\ude00\\\"\u00e9\n]] .. lead .. [[\\"]]
      assert.equal(lead .. '😀\\"é\n' .. lead .. "\\", json.decode(text))
      assert.equal(lead .. "\u{E012}" .. lead, json.decode('"' .. lead .. "\\ue012" .. lead .. '"'))
    end
  end)

  it("tells UTF-8 from ill-formed bytes wherever they fall", function()
    local good = { "\194\128", "\224\160\128", "\237\159\191", "\239\191\191", "\240\144\128\128", "\244\143\191\191" }
    local bad = { "\128", "\192\128", "\194", "\224\159\128", "\237\160\128", "\240\143\128\128", "\244\144\128\128" }
    table.move({ "\245\128\128\128", "\255", "\226\130", "\240\159\152", "\195\169\169" }, 1, 5, #bad + 1, bad)
    for before = 0, 100 do
      local lead = ("x"):rep(before)
      for _, bytes in ipairs(good) do
        assert.equal(lead .. bytes, json.decode(json.encode(lead .. bytes)))
      end
      for _, bytes in ipairs(bad) do
        assert.matches("expected UTF%-8", select(2, json.decode('"' .. lead .. bytes .. '"')).message)
        assert.matches("not UTF%-8", select(2, json.encode(lead .. bytes)).message)
      end
    end
  end)

  it("judges each pair of bytes in a long text as in a short one", function()
    local lead, valid = (" "):rep(61), 0
    for first = 0x7F, 0xFF do
      for second = 0x7F, 0xFF do
        for _, rest in ipairs({ "", "\128", "\191\191" }) do
          local text = '"' .. string.char(first, second) .. rest .. '"'
          local value = json.decode(text)
          assert(json.decode(lead .. text) == value, text)
          valid = valid + (value and 1 or 0)
        end
      end
    end
    -- Two DELs; each character of two, three and four bytes; DEL and then a shorter one.
    assert.equal(1 + 30 * 64 + (15 * 64) + (4 * 64) + 30 + 15, valid)
  end)

  describe("refuses", function()
    for text, expected in pairs({
      [""] = { "expected a value but found the end of the text", 1, 1 },
      ["[1,]"] = { "expected a value but found ']'", 1, 4 },
      ["[1 2]"] = { "expected ',' or ']' but found '2'", 1, 4 },
      ['{\r\n "é": 1,\r\n "é" 2}'] = { "expected ':' but found '2'", 3, 6 },
      ["{'a':1}"] = { "expected a key in double quotes but found '''", 1, 2 },
      ["01"] = { "expected a JSON number but found '01'", 1, 1 },
      ["[1.]"] = { "expected a JSON number but found '1.'", 1, 2 },
      ["1e"] = { "expected a JSON number but found '1e'", 1, 1 },
      ["NaN"] = { "expected a value but found 'NaN'", 1, 1 },
      ["truex"] = { "expected the end of the text but found 'x'", 1, 5 },
      ["1\0"] = { "expected the end of the text but found U+0000", 1, 2 },
      ['"a\nb"'] = { "expected more of the string or its closing quote but found a line break", 1, 3 },
      ['"\\ud800"'] = { "expected a valid escape but found '\\ud800'", 1, 2 },
      ["\255\254[\0]\0"] = { "expected UTF-8 but found UTF-16: save the text as UTF-8", 1, 1 },
    }) do
      it(expected[1], function()
        local value, err = json.decode(text)
        assert.is_nil(value)
        assert.same({ "syntax", unpack(expected) }, { err.kind, err.message, err.line, err.column })
      end)
    end
  end)

  it("keeps the last of a repeated key", function()
    assert.equal('{"a":{"x":3},"b":2}', json.encode(json.decode('{"a":1,"b":2,"\\u0061":{"x":2,"x":3}}')))
  end)

  it("orders keys by the schema, else as remembered, else sorted", function()
    local schema = sieve.schema('{"items":{"properties":{"z":{},"m":{"type":"array"}}}}')
    assert.equal('{"a":1,"ab":2,"b":3,"é":4}', json.encode({ b = 3, ["é"] = 4, ab = 2, a = 1 }))
    assert.equal('{"z":1,"a":2}', json.encode(json.decode('{"z":1,"a":2}', { ordered = true })))
    assert.equal('[{"z":1,"m":[],"a":{}}]', json.encode({ { a = {}, m = {}, z = 1 } }, { schema = schema }))
  end)

  it("encodes an array that was filled backwards", function()
    local list = {}
    for index = 40, 1, -1 do
      list[index] = { index }
    end
    assert.same(list, json.decode(json.encode(list)))
  end)

  it("encodes wide objects inside one another, in order", function()
    local members, text = {}, "0"
    for index = 1, 700 do
      members[index] = ('"same_start_%03d":[%d,{"a":"b"}]'):format(index, index)
    end
    for _ = 1, 4 do
      text = ('{"inner":%s,%s}'):format(text, table.concat(members, ","))
    end
    assert.equal(text, json.encode(json.decode(text)))
  end)

  it("keeps the strings of a table that is collected in mid-call", function()
    local size, holder, seen = 3e6, {}, nil
    local formats = {
      collects = function()
        holder.inner = nil
        collectgarbage()
        holder.in_its_place = ("y"):rep(size)
        return true
      end,
      records = function(text)
        seen = text
        return true
      end,
    }
    local first, second = { format = "collects" }, { items = { format = "records" } }
    local source = { prefixItems = { first, second }, properties = { a = first, b = second } }
    local schema = sieve.schema(source, { formats = formats })
    local function weak_table(first_key, second_key)
      holder = { inner = { ("x"):rep(size) } }
      return setmetatable({ [first_key] = "", [second_key] = holder.inner }, { __mode = "v" })
    end
    for first_key, second_key in pairs({ 2, a = "b" }) do
      assert.is_true(schema:validate(weak_table(first_key, second_key)))
      assert.is_true(#seen == size and not seen:find("[^x]"))
      seen = nil
    end
  end)

  it("tells the string key of a digit from a position", function()
    for _, mixed in ipairs({ { "a", ["2"] = "b" }, { ["1"] = "a", [2] = "b" }, json.array({ a = 1 }) }) do
      assert.matches("both items and string keys", select(2, json.encode(mixed)).message)
    end
  end)

  it("escapes wherever the byte falls in a string", function()
    for before = 0, 40 do
      for after = 0, 40 do
        local lead, tail = ("x"):rep(before), ("y"):rep(after)
        assert.equal('"' .. lead .. [[\"\u0001]] .. tail .. '"', json.encode(lead .. '"\1' .. tail))
      end
    end
  end)

  it("keeps the digits of numbers when asked to be verbatim", function()
    local text = "[1.10,1e2,10000000000000000000000,7]"
    local value = json.decode(text, { verbatim = true })
    assert.same({ text, 7 }, { json.encode(value), value[4] })
  end)

  it("indents", function()
    assert.equal('{\n  "a": [\n    1\n  ],\n  "b": {}\n}', json.encode({ a = { 1 }, b = {} }, { indent = 2 }))
  end)

  describe("names the place of", function()
    local cyclic = {}
    cyclic.self = cyclic
    for found, value in pairs({
      ["NaN"] = 0 / 0,
      ["an infinite number"] = math.huge,
      ["a Lua function"] = print,
      ["a Lua userdata"] = io.stdout,
      ["an array with holes (write sieve.null for null)"] = { 1, nil, 3 },
      ["a table with both items and string keys"] = { 1, a = 2 },
      ["a table with a key that is neither a string nor a position"] = { [1.5] = 1 },
      ["a table that contains itself"] = cyclic,
      ["raw text that is not JSON"] = json.raw("1,2"),
    }) do
      it(found, function()
        local text, err = json.encode({ at = { value } })
        assert.is_nil(text)
        assert.equal(value == cyclic and "/at/0/self" or "/at/0", err.issues[1].path)
        assert.equal("expected a JSON value but found " .. found, err.issues[1].message)
      end)
    end
  end)

  it("raises on a caller's mistake, naming it", function()
    assert.error_matches(function()
      json.encode({}, { indnet = 2 })
    end, "unknown option 'indnet'; did you mean 'indent'")
    assert.error_matches(function()
      json.decode(nil)
    end, "text must be a string, not nil")
  end)

  it("shares null with cjson", function()
    assert.equal(require("cjson").null, json.decode("null"))
  end)

  it("goes on working after a Lua error in the middle of a conversion", function()
    local deep, filler = ("["):rep(500) .. ("]"):rep(500), {}
    for index = 1, 7900 do
      filler[index] = false
    end
    assert.error_matches(function()
      require("moonsieve.core").decode(deep, unpack(filler))
    end, "stack overflow")
    collectgarbage()
    assert.equal(deep, json.encode(json.decode(deep)))
  end)

  it("survives a finalizer that calls it in the middle of a conversion", function()
    local text, inner = "[" .. ('{"key":"value"},'):rep(20000) .. "1]", 0
    for _ = 1, 200 do
      getmetatable(newproxy(true)).__gc = function()
        inner = inner + json.decode('{"other":[1]}').other[1]
      end
      assert(json.decode("[[],[],[]]"))
    end
    assert.equal(text, json.encode(json.decode(text)))
    collectgarbage()
    assert.equal(200, inner)
  end)
end)

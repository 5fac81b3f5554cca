local compact_assertions = require("spec.support.compact_assertions")
local convert = require("moonsieve.convert")
local json = require("moonsieve.json")
local sieve = require("moonsieve")

describe("sieve.convert", function()
  for _, case in ipairs({
    { "toon", '{"z":1,"a":[{"y":"1","b":null},{"y":"","b":true}]}', 'z: 1\na[2]{y,b}:\n  "1",null\n  "",true' },
    { "toon", '{"x":{"a":{"n":1},"b":{"n":2}}}', "x[2:]{n}:\n  a: 1\n  b: 2" },
    { "toon", '[[],{},{"a":{"b":1},"c":[]}]', "[3]:\n  - [0]:\n  -\n  - a:\n      b: 1\n    c: []" },
    {
      "toon",
      "[123456789012345678901234567890,0.10000000000000000001]",
      "[2]: 123456789012345678901234567890,0.10000000000000000001",
    },
    { "pairs", '{"z":"007","a":{"b c":[1],"d":{}},"e":["x","y,z"]}', 'z:007|a."b c":[1]|a.d:{}|e:x,"y,z"' },
    { "pairs", '{"a":"1","b":1.50,"c":"","d":null,"e":[]}', 'a:"1"|b:1.50|c:""|d:null|e:[]' },
    { "pairs", "{}", "{}" },
    { "rows", '[{"z":1,"o":{"n":"a|b"}},{"z":2,"t":["a","b"]}]', 'TOONv1 | fields=z,o.n,t | rows=2\n1|"a|b"|\n2||a,b' },
    { "rows", "[]", "[]" },
  }) do
    local format, as_json, text = unpack(case)
    it(("keeps the key order and digits of %s in %s"):format(as_json, format), function()
      assert.equal(text, sieve.convert(as_json, { from = "json", to = format }))
      local saved = "\239\187\191" .. text:gsub("\n", "\r\n") .. "\r\n\r\n"
      assert.equal(as_json, sieve.convert(saved, { from = format, to = "json" }))
    end)
  end

  it("writes TOON's numbers in their canonical form", function()
    local text = sieve.convert("[1.50,-0.0,1E3,12e-8,1000e20,1.0e-6,-10]", { from = "json", to = "toon" })
    assert.equal("[7]: 1.5,0,1000,1.2e-7,1e+23,0.000001,-10", text)
  end)

  for _, case in ipairs({
    { "pairs", "[1]", "" },
    { "pairs", '{"a":{"b":[{"c":1}]}}', "/a/b" },
    { "rows", '{"a":[{"b":1}]}', "" },
    { "rows", '[{"a":1},2]', "/1" },
    { "rows", '[{"a":1},{}]', "/1" },
    { "rows", '[{"a":{"b":1}},{"a":null}]', "/1/a" },
    { "rows", '[{"a":[[1]]}]', "/0/a" },
  }) do
    it(("says where %s cannot hold %s"):format(case[1], case[2]), function()
      local _, err = sieve.convert(case[2], { from = "json", to = case[1] })
      assert.same({ "invalid", case[3] }, { err.kind, err.issues[1].path })
    end)
  end

  for _, case in ipairs({
    { "toon", "a[3]: 1,2", "syntax", 1, 2 },
    { "toon", "a:\n   b: 1", "syntax", 2, 4 },
    { "toon", "a: 1\nb: 2\na: 1", "syntax", 3, 1 },
    { "toon", 'a: "\\ud83d\\ude00"', "syntax", 1, 5 },
    { "toon", "é: \237\160\128", "syntax", 1, 4 },
    { "pairs", "a:1\nsome words", "syntax", 2, 1 },
    { "pairs", "a:1|b:", "syntax", 1, 7 },
    { "pairs", "a:1\rb:2", "syntax", 1, 4 },
    { "pairs", "a:1|a:2", "ambiguous", 1 },
    { "rows", "1|2", "syntax", 1, 1 },
    { "rows", "TOONv1 | fields=a,b\n1|2\n3", "syntax", 3, 1 },
    { "rows", "TOONv1 | fields=a,b | rows=2\n1|2", "truncated", 1, 1 },
  }) do
    it(("refuses %s as %s"):format(json.encode(case[2]) or "bad UTF-8", case[1]), function()
      local _, err = convert.decode(case[2], case[1])
      assert.same({ case[3], case[4], case[5] or err.column }, { err.kind, err.line, err.column })
    end)
  end

  it("refuses a key that appears twice with different values", function()
    for from, text in pairs({ json = '{"a":{"n":1,"n":2}}', toon = "a:\n  n: 1\n  n: 2", pairs = "n:1|n:2" }) do
      assert.is_nil(sieve.convert(text, { from = from, to = "json" }), from)
    end
    local _, err = sieve.convert('{"a":{"n":1,"n":2}}', { from = "json", to = "toon" })
    assert.same({ "ambiguous", "/a/n" }, { err.kind, err.issues[1].path })
  end)

  it("merges a JSON key that appears twice with one value", function()
    assert.equal("n: 1", sieve.convert('{"n":1,"n":1}', { from = "json", to = "toon" }))
  end)

  it("keeps to the limits", function()
    local wide = {}
    for index = 1, 9000 do
      wide[index] = { ["k" .. index] = 1 }
    end
    for _, outcome in ipairs({
      { sieve.toon.decode("[1]{" .. ("a{"):rep(600) .. "b" .. ("}"):rep(601) .. ":\n  1") },
      { sieve.toon.decode("a:\n  b:\n    c: []", { limits = { depth = 3 } }) },
      { sieve.toon.decode("a: 12345", { limits = { reply_bytes = 4 } }) },
      { sieve.toon.decode("[9000]{" .. ("k"):rep(90000) .. "}:" .. ("\n  1"):rep(9000)) },
      { convert.decode(("a."):rep(600) .. "a:1", "pairs") },
      { convert.encode(wide, "rows") },
    }) do
      assert.equal("limit", outcome[2].kind)
    end
  end)

  it("raises on misuse, naming it", function()
    for pattern, options in pairs({
      ["'from' and 'to'"] = { from = "json" },
      ["unknown format 'yaml'"] = { from = "json", to = "yaml" },
      ["did you mean 'indent'"] = { from = "json", to = "toon", indnet = 2 },
      ["from 1 to 16"] = { from = "json", to = "toon", indent = 0 },
      ["comma, tab or pipe"] = { from = "json", to = "toon", delimiter = ";" },
      ["sieve.schema"] = { from = "json", to = "rows", schema = {} },
    }) do
      assert.error_matches(function()
        sieve.convert("1", options)
      end, pattern, 1, true)
    end
  end)
end)

describe("sieve.toon", function()
  it("sorts a plain table's keys, and takes a delimiter and an indent", function()
    local value = { b = { { y = 1, x = "a,b" } }, a = json.null }
    assert.equal('a: null\nb[1]{x,y}:\n  "a,b",1', sieve.toon.encode(value))
    assert.equal("a: null\nb[1\t]{x\ty}:\n a,b\t1", sieve.toon.encode(value, { delimiter = "tab", indent = 1 }))
  end)

  it("writes NaN and the infinities as null, and refuses what is no value", function()
    assert.equal("a[2]: null,null\nb: []", sieve.toon.encode({ a = { 0 / 0, -math.huge }, b = json.array({}) }))
    local loop = {}
    loop.again = loop
    for _, value in ipairs({ loop, { print }, "\255" }) do
      assert.equal("invalid", select(2, sieve.toon.encode(value)).kind)
    end
  end)

  it("recovers only when asked to", function()
    local text = "a[1]: 1,2\nb: 1\nb:\n     c: false"
    assert.is_nil((sieve.toon.decode(text)))
    assert.same({ a = { 1, 2 }, b = { c = false } }, sieve.toon.decode(text, { strict = false }))
  end)
end)

describe("writing for a schema", function()
  local item = compact_assertions.build_record("id:s tags:s[] note?:s")
  local value = { note = "N/A", tags = { "7" }, id = "12" }

  it("follows its order and leaves out the quotes that it makes needless", function()
    local one, many = assert(sieve.schema(item)), assert(sieve.schema(compact_assertions.build_list(item)))
    assert.equal('id:12|tags:7|note:"N/A"', convert.encode(value, "pairs", { schema = one }))
    assert.equal('id: "12"\ntags[1]: "7"\nnote: "N/A"', convert.encode(value, "toon", { schema = one }))
    assert.equal('12|7|"N/A"\n1|[]|', convert.encode({ value, { id = "1", tags = {} } }, "rows", { schema = many }))
  end)

  it("quotes what could start a tag that ends in another cell", function()
    local schema = assert(sieve.schema(compact_assertions.build_record("a:s b:s")))
    assert.equal('a:"x<"|b:y>', convert.encode({ a = "x<", b = "y>" }, "pairs", { schema = schema }))
  end)

  it("refuses a field that rows have no column for", function()
    local _, err = convert.encode({ id = "1", colour = "red" }, "rows", { schema = assert(sieve.schema(item)) })
    assert.equal("/colour", err.issues[1].path)
  end)
end)

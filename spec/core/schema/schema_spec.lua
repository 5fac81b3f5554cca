local lpeg = require("lpeg")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

local json = sieve.json

local function verdicts(source, valid, invalid, options)
  local schema = assert(sieve.schema(source, options))
  local bundled = assert(schema:derive(schema:bundle()))
  for _, text in ipairs(valid) do
    assert(schema:check(text))
    assert(schema:validate(json.raw(text)))
    assert(bundled:check(text))
  end
  for _, text in ipairs(invalid) do
    assert.equal("invalid", select(2, schema:check(text)).kind, text)
    assert.is_nil(schema:validate(json.raw(text)), text)
    assert.is_nil(bundled:check(text), text)
  end
end

local function strings(list)
  for index, text in ipairs(list) do
    list[index] = json.encode(text)
  end
  return list
end

describe("a schema", function()
  it("compares numbers exactly", function()
    verdicts('{"multipleOf":0.01}', { "19.99", "0", "-4.35", "1e30", "1999e-2" }, { "19.991", "1e-3" })
    verdicts('{"multipleOf":3}', { "9007199254740993", "3e400" }, { "9007199254740992", "1e400" })
    verdicts('{"maximum":9007199254740992}', { "9007199254740992.0" }, { "9007199254740993" })
    local fine = sieve.schema(sieve.schema('{"minimum":0.10000000000000000001}'), { formats = false })
    assert.same({ true }, { fine:check("0.10000000000000000001"), (fine:check("0.1")) })
    verdicts('{"exclusiveMinimum":0,"minimum":-1}', { "1e-999" }, { "0", "-0.0", "-1e-999" })
    verdicts('{"enum":[9007199254740993,1]}', { "9007199254740993", "1.0", "10e-1" }, { "9007199254740992", "true" })
    verdicts('{"type":"integer"}', { "1.0", "1e2", "-0" }, { "1.0000000000000000001", "1e-1" })
    assert.is_nil(sieve.schema('{"type":"integer"}', { draft = "4" }):check("1.0"))
  end)

  describe("matches as ECMA-262 does:", function()
    for pattern, cases in pairs({
      ["^[A-Z]{2,3}-\\d+$"] = { { "AB-1", "ABC-12" }, { "A-1", "ABCD-1", "AB-", "AB-1\n", "AB-١" } },
      ["^[a-z]*z$"] = { { "abz", "z" }, { "zb" } },
      ["^a?b*a$"] = { { "a", "aa", "aba" }, { "ab" } },
      ["^.$"] = { { "😀" }, { "\n", "\r", "\u{2028}" } },
      ["^[\\w-.]+\\@\\:$"] = { { "a-.@:" }, { "a,@:", "é@:" } },
      ["^[\\S]\\s[^\\S]$"] = { { "é\u{FEFF}\u{3000}" }, { "\u{A0}  ", "a\u{85} " } },
      ["^[[:alpha:]]$"] = { { "a]", "[]" }, { "b" } },
      ["^\\ud83d\\ude00\\u{e9}\\x41\\v$"] = { { "😀éA\v" }, { "😀éA\n" } },
      ["^\\p{Uppercase_Letter}\\P{L}\\p{Script=Greek}$"] = { { "É1α" }, { "é1α", "É1a" } },
      ["a{,2}"] = { { "a{,2}" }, { "aa" } },
      ["^(a)?\\1b(?!c)"] = { { "b", "aab" }, { "bc" } },
    }) do
      it(pattern, function()
        verdicts({ pattern = pattern }, strings(cases[1]), strings(cases[2]))
      end)
    end
  end)

  it("asserts formats unless told not to", function()
    for format, cases in pairs({
      ["date-time"] = { "2028-02-29T23:59:60Z", "2027-01-02 10:00:00" },
      duration = { "P1DT2H", "PT" },
      email = { "a.b+c@example.org", "a..b@example.org" },
      ipv6 = { "::ffff:10.0.0.1", "1::2::3" },
      uri = { "https://example.org/a?b#c", "example.org/a" },
      ["uri-template"] = { "/a{/b,c*}", "/a{b" },
      uuid = { "123e4567-e89b-12d3-a456-426614174000", "123e4567" },
      regex = { "(?<=a+)b", "(" },
    }) do
      verdicts({ format = format }, strings({ cases[1] }), strings({ cases[2] }))
      verdicts({ format = format }, strings({ cases[2] }), {}, { formats = false })
    end
  end)

  it("checks the structure of idn-hostname", function()
    local valid = {
      "bücher.example",
      "例え。テスト",
      "xn--bcher-kva.example",
      "a-1",
      "हिन्दी.example",
      ("ü."):rep(40) .. "a",
    }
    local invalid =
      { "", "two words", "ü..example", "-ü.example", "ü-.example", ".ü", "ü。", "a_ü", "ü@a", "😀.example" }
    table.move(
      { "\204\129a", "üb--c", ("ü"):rep(60), ("a"):rep(64), ("ü."):rep(50) .. "a" },
      1,
      5,
      #invalid + 1,
      invalid
    )
    verdicts({ format = "idn-hostname" }, strings(valid), strings(invalid))
  end)

  it("checks the structure of idn-email", function()
    local valid = { "jörg@bücher.example", '"李 四"@example.org', "a.b@example.org", "é@[10.0.0.1]" }
    local invalid =
      { "no address", "jörg", "jörg@", "@bücher.example", "j ö@a.example", "ö..a@a.example", "ö@a@b", "ö@-a" }
    verdicts({ format = "idn-email" }, strings(valid), strings(invalid))
    verdicts({ format = "email" }, {}, strings({ valid[1], valid[2] }))
  end)

  it("takes formats of the user's own, which refuse when they raise", function()
    local formats = { digits = lpeg.R("09") ^ 1 }
    function formats.json(text)
      return assert(json.decode(text))
    end
    collectgarbage()
    verdicts({ format = "digits" }, { '"12"' }, { '"12a"' }, { formats = formats })
    coroutine.wrap(verdicts)({ format = "json" }, { '"[1]"' }, { '"[1"' }, { formats = formats })
  end)

  it("takes the `$schema` of no draft in particular, and OpenAPI 3.1's", function()
    for _, uri in ipairs({ "http://json-schema.org/schema#", "https://spec.openapis.org/oas/3.1/dialect/base" }) do
      verdicts({ ["$schema"] = uri, prefixItems = { { const = 1 } } }, { "[1]" }, { "[2]" })
    end
  end)

  it("reads OpenAPI's nullable", function()
    verdicts('{"type":"string","nullable":true}', { "null", '"a"' }, { "1" })
    verdicts('{"type":"string","enum":["a"],"nullable":true}', { '"a"' }, { "null" })
    verdicts('{"allOf":[{"$ref":"#/c/a"}],"nullable":true,"c":{"a":{"type":"integer"}}}', { "null", "1" }, { '"a"' })
  end)

  it("bundles older drafts and resources into one 2020-12 document", function()
    local source = [[{"$schema": "http://json-schema.org/draft-04/schema#", "id": "https://example.org/a.json",
      "items": [{"$ref": "b.json#/definitions/n", "maximum": 0}], "additionalItems": false, "const": 5,
      "dependencies": {"a": ["b"], "c": {"$ref": "#"}}}]]
    local resources = { ["https://example.org/b.json"] = '{"definitions":{"n":{"minimum":1,"exclusiveMinimum":true}}}' }
    local looping = select(2, sieve.schema(source, { resources = resources }))
    assert.matches("without consuming any input", looping.message)
    source = source:gsub('{"$ref": "#"}', '{"required": ["d"]}')
    verdicts(source, { "[2]", '{"a":1,"b":1}' }, { "[1]", "[2,2]", '{"a":1}', '{"c":1}' }, { resources = resources })
    assert.equal(
      '{"prefixItems":[{"$ref":"#/$defs/n"}],"items":false,"dependentRequired":{"a":["b"]},'
        .. '"dependentSchemas":{"c":{"required":["d"]}},"$defs":{"n":{"exclusiveMinimum":1}}}',
      json.encode(sieve.schema(source, { resources = resources }):bundle())
    )
  end)

  it("lets annotations be anything where the meta-schema does not reach", function()
    verdicts('{"$ref":"#/components/a","components":{"a":{"type":"null","examples":{"x":1}}}}', { "null" }, { "1" })
    assert.is_nil(sieve.schema('{"examples":{"x":1}}'))
  end)

  it("follows the dynamic scope", function()
    local list = '{"$id":"urn:list","items":{"$dynamicRef":"#item"},"$defs":{"any":{"$dynamicAnchor":"item"}}}'
    local of = '{"$id":"urn:%s","$ref":"urn:list","$defs":{"item":{"$dynamicAnchor":"item","type":"%s"}}}'
    local schema = assert(sieve.schema('{"prefixItems":[{"$ref":"urn:s"},{"$ref":"urn:n"}]}', {
      resources = { ["urn:list"] = list, ["urn:s"] = of:format("s", "string"), ["urn:n"] = of:format("n", "number") },
    }))
    assert.is_true(schema:check('[["a"],[1]]'))
    assert.equal("/1/0", select(2, schema:check('[["a"],["a"]]')).issues[1].path)
  end)

  it("counts what the branches that passed have evaluated", function()
    verdicts(
      '{"anyOf":[{"properties":{"a":{"const":1}}},{"properties":{"b":true}}],"unevaluatedProperties":false}',
      { '{"a":1,"b":1}', '{"b":1}' },
      { '{"a":2,"b":1}', '{"c":1}' }
    )
  end)

  it("can be a table, in which an empty one is what its keyword needs", function()
    local source = { type = "object", required = {}, properties = { required = {}, tags = { type = "array" } } }
    local schema = assert(sieve.schema(source))
    assert.is_true(schema:validate({ required = 1, tags = {} }))
    assert.is_true(schema:validate({}))
    assert.equal("/tags", select(2, schema:validate({ tags = { a = 1 } })).issues[1].path)
  end)

  it("can be a table whose empty default is of its own type", function()
    local properties =
      { a = { type = "array", default = {} }, b = { type = "object", default = {} }, c = { default = {} } }
    local schema = assert(sieve.schema({ properties = properties }, { defaults = true }))
    assert.equal('{"a":[],"b":{},"c":{}}', json.encode((schema:parse("{}"))))
  end)

  describe("is refused, with its path, for", function()
    for source, message in pairs({
      ['{"properties":{"a":{"type":"str"}}}'] = "/properties/a/type: expected one of null, boolean",
      ['{"type":"object","$defs":{"unused":{"minLength":-1}}}'] = "/$defs/unused/minLength: expected a whole number",
      ['{"required":["a","a"]}'] = "/required/1: expected each name once",
      ['{"anyOf":[]}'] = "/anyOf: expected an array of one schema or more",
      ['{"items":[{}]}'] = "/items: expected one schema (a tuple needs prefixItems",
      ['{"exclusiveMinimum":true}'] = "need draft 4",
      ['{"patternProperties":{"(":{}}}'] = "/patternProperties/(: not a usable ECMA-262 pattern",
      ['{"pattern":"\\\\Aa"}'] = "/pattern: not a usable ECMA-262 pattern: an unknown escape",
      ['{"not":{"$ref":"#/nothing"}}'] = '/not/$ref: "#/nothing" refers to nothing',
      ['{"$ref":"https://example.org/a"}'] = "nothing is fetched",
      ['{"$defs":{"a":{"anyOf":[{"$ref":"#"}]}},"$ref":"#/$defs/a"}'] = "without consuming any input",
      ['{"$schema":"https://example.org/mine"}'] = "/$schema: expected draft 4",
      ['{"type":"string",}'] = "the schema is not valid JSON",
      ['{"type":"string","type":"null"}'] = "appears twice",
      ["[]"] = "expected a schema",
    }) do
      it(source, function()
        local schema, err = sieve.schema(source)
        assert.same({ nil, "schema" }, { schema, err.kind })
        assert.matches(message, err.message, 1, true)
      end)
    end
  end)

  it("raises on a caller's mistake", function()
    for message, options in pairs({
      ["did you mean 'draft'"] = { drafts = "7" },
      ["option 'draft' must be"] = { draft = "8" },
      ["option 'unknown_keys' must be"] = { unknown_keys = "keep" },
      ["did you mean 'depth'"] = { limits = { dept = 1 } },
      ["limit 'depth' must be 1 or more"] = { limits = { depth = 0 } },
    }) do
      assert.error_matches(function()
        sieve.schema("{}", options)
      end, message)
    end
    assert.error_matches(function()
      sieve.schema("{}").check("{}")
    end, "text must be a string")
  end)
end)

describe("sieve.load_schema", function()
  local parts =
    { ["common/id.json"] = '{"$ref":"../a%20b.json#/$defs/n"}', ["a b.json"] = '{"$defs":{"n":{"minimum":1}}}' }

  for name, head in pairs({
    ["without an $id"] = "",
    ["under an $id"] = '"$id":"https://example.org/v1/api/main.json",',
  }) do
    it("finds neighbouring files " .. name, function()
      local folder = temp_files.create_directory(parts)
      local path =
        temp_files.write(folder .. "/x#y/main.json", "\239\187\191{" .. head .. '\r\n"$ref":"../common/id.json"}')
      local schema = assert(sieve.load_schema(path))
      assert.is_true(schema:check("1"))
      assert.is_nil(schema:check("0"))
    end)
  end

  it("names the file that is missing or malformed", function()
    local folder = temp_files.create_directory({ ["a.json"] = '{"$ref":"b.json"}', ["c.json"] = '{\n  "type": 1}' })
    assert.equal("file", select(2, sieve.load_schema(folder .. "/b.json")).kind)
    assert.matches("cannot read .*/b.json: No such file", select(2, sieve.load_schema(folder .. "/a.json")).message)
    assert.matches("c.json:2:11: /type: expected", select(2, sieve.load_schema(folder .. "/c.json")).message)
  end)
end)

local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")
local assert_all_parse_as, assert_cases, build_object, build_open_object =
  reply_assertions.assert_all_parse_as,
  reply_assertions.assert_cases,
  reply_assertions.build_object,
  reply_assertions.build_open_object
local REFUSED = reply_assertions.REFUSED

--- Each pair is what was written for the field `v` and what must come back; one alone must be refused.
local function field(type, pairs_of_values, options)
  local cases = {}
  for index, pair in ipairs(pairs_of_values) do
    cases[index] =
      { '{"v": ' .. pair[1] .. "}", pair[2] and '{"v": ' .. pair[2] .. "}" or REFUSED, strict = pair.strict }
  end
  assert_cases(build_object("v:" .. type), cases, options)
end

local function refused(type, values)
  for index, value in ipairs(values) do
    values[index] = { value }
  end
  field(type, values)
end

local function any_of(...)
  local branches = { ... }
  for index, branch in ipairs(branches) do
    branches[index] = reply_assertions.build_type(branch)
  end
  return '{"anyOf":[' .. table.concat(branches, ",") .. "]}"
end

describe("coercion", function()
  it("reads numbers in strings that have one reading", function()
    field("number", {
      { '" 12 "', "12" },
      { '"-1.5e3"', "-1500" },
      { '"+.5"', "0.5" },
      { '"1.2345"', "1.2345" },
      { '"-1,234.5"', "-1234.5" },
      { '"1.234,50"', "1234.5" },
      { '"1 234 567"', "1234567" },
      { '"1\'234.5"', "1234.5" },
      { '"12,34,567"', "1234567" },
      { '"１２"', "12" },
      { '"123456789012345678901234567890"', "123456789012345678901234567890" },
    })
    refused("number", {
      '""',
      '" "',
      '"-"',
      '"."',
      '"1,234"',
      '"0,123"',
      '"12,5"',
      '"1,23.4"',
      '"1,2,3"',
      '"1,234,56"',
      '"1 234"',
      '"1 2"',
      '"192.168.100.200"',
      '"$5"',
      '"5%"',
      '"5 kg"',
      '"1.2k"',
      '"(5)"',
      '"~5"',
      '"5+"',
      '"1/2"',
      '"five"',
      '"NaN"',
      '"Infinity"',
      '"0x10"',
      '"007"',
      '"2024-01"',
      '"12:30"',
      "true",
      "null",
      "[]",
      "[1, 2]",
      "{}",
    })
    field(
      "integer",
      { { '"3.0"', "3" }, { '"1e2"', "100" }, { '"3.5"' }, { '"1.000"' }, { '"25.000"' }, { '"1,000"' } }
    )
    field('{"type":"integer","maximum":5}', { { '"5"', "5" }, { '"6"' } })
  end)

  it("refuses a quoted number whose point may separate thousands", function()
    refused("number", { '"25.000"', '"1.250"', '"-3.142"', '"+999.999"', '" 12.500 "', '"１２.５００"' })
    refused("[number]", { '["1.5", "2.750"]', '"2.750"' })
    refused(any_of("number", "null"), { '"7.125"' })
  end)

  it("reads three decimals that cannot be thousands", function()
    field("number", {
      { '"0.375"', "0.375" },
      { '"-0.500"', "-0.5" },
      { '".625"', "0.625" },
      { '"1024.125"', "1024.125" },
      { '"1,024.125"', "1024.125" },
      { '"2.500e3"', "2500" },
      { '"2.5e3"', "2500" },
      { '"2.5e+3"', "2500" },
      { '"2.e-3"', "0.002" },
      { "25.000", "25" },
      { "+1.250", "1.25" },
    })
  end)

  it("reads booleans and digits", function()
    field("boolean", { { '"TRUE"', "true" }, { '" false"', "false" }, { '["true"]', "true" } })
    refused("boolean", { '"yes"', '"no"', '"1"', "1", "0", '""', '"true?"', '"not true"', "null" })
    field(
      "string",
      { { "1.50", '"1.50"' }, { "-0", '"-0"' }, { "1E5", '"1E5"' }, { "true" }, { "null" }, { '{"a": 1}' } }
    )
    field('{"type":["integer","null"]}', { { '"7"', "7" }, { '""' }, { '"N/A"' }, { '"none"' } })
    field('{"type":["integer","string"]}', { { '"7"', '"7"' }, { "7.5" } })
  end)

  it("matches enums by case and separators alone", function()
    field('{"enum":["in_progress","Été","готово","A","B-","1-2","c++",3,null]}', {
      { '"InProgress"', '"in_progress"' },
      { '" IN-PROGRESS "', '"in_progress"' },
      { '"éTÉ"', '"Été"' },
      { '"Готово"', '"готово"' },
      { '"b-"', '"B-"' },
      { '"1 - 2"', '"1-2"' },
      { '"C++"', '"c++"' },
      { '"3"', "3" },
      { '"A-"' },
      { '"-A"' },
      { '"B"' },
      { '"12"' },
      { '"c"' },
      { '"ete"' },
      { '"progress"' },
      { '"in progress."' },
      { '"in_progres"' },
      { '""' },
      { '"_"' },
    })
    field('{"enum":["re-sign","resign"]}', { { '"resign"', '"resign"' }, { '"Resign"' }, { '"re sign"' } })
    field('{"enum":["1","2"]}', { { "2", '"2"' }, { "2.0" } })
    field('{"oneOf":[{"const":"up"},{"const":"UP"},{"const":"down"}]}', { { '"Down"', '"down"' }, { '"Up"' } })
    field(any_of('{"enum":["low"]}', "string"), { { '"LOW"', '"LOW"' } })
  end)

  it("matches keys the same way", function()
    assert_cases(build_object("user_id:integer", "Größe?:integer"), {
      {
        '{"UserID": 1, "größe": 2}',
        '{"user_id":1,"Größe":2}',
        repairs = "key_spelling@/user_id key_spelling@/Größe",
      },
      { '{"user_id": 1, "userId": 1}', '{"user_id":1}' },
      { '{"user_id": 1, "userId": 2}', "ambiguous" },
      { '{"user": 1}', "invalid" },
      { '{"user_ids": 1}', "invalid" },
      { '{"user.id": 1}', "invalid" },
    })
    assert_all_parse_as(build_object("id?:integer", "ID?:integer"), "invalid", { '{"Id": 1}' })
    assert_cases(build_open_object("name:string", "zip_code?:string"), {
      { '{"Name": "a", "zipCode": "1", "x": 1}', '{"name":"a","zip_code":"1","x":1}' },
    })
    local both = '{"allOf":[' .. build_open_object("a_b:integer") .. "," .. build_open_object("c_d:boolean") .. "]}"
    assert_cases(both, { { '{"aB": "1", "cD": "true"}', '{"a_b":1,"c_d":true}' } })
  end)

  it("reads null as absent only for an optional field that cannot be null", function()
    assert_cases(build_object("a:integer", "b?:[string]", 'c?:{"type":["string","null"]}'), {
      { '{"a": 1, "b": null, "c": null}', '{"a":1,"c":null}', repairs = "null_as_absent@/b" },
      { '{"a": 1, "B": None}', '{"a":1}' },
      { '{"a": null}', "invalid" },
      { '{"a": 1, "b": [null]}', "invalid" },
      { '{"a": 1, "b": ["x", null]}', "invalid" },
      { '{"a": 1, "z": null}', "invalid" },
      { '{"a": 1, "b": null, "b": ["x"]}', "ambiguous" },
      { '{"a": 1, "b": null, "B": ["x"]}', "ambiguous" },
    })
    assert_all_parse_as('{"type":"object","additionalProperties":{"type":"integer"}}', "invalid", { '{"a": null}' })
  end)

  it("converts between one item and a list", function()
    field("[string]", { { '"New York"', '["New York"]' }, { "7", '["7"]' }, { '[["a", "b"]]', '["a","b"]' } })
    refused("[string]", {
      '"a, b"',
      '"a; b"',
      '"a\\nb"',
      '"甲、乙"',
      '"#a #b"',
      '""',
      '"none"',
      '"N/A"',
      '"[a"',
      '"[see note]"',
      "null",
      "{}",
    })
    field("[integer]", { { '"5"', "[5]" }, { '"1,2"' }, { '"1,234,567"' }, { '"100 200 300"' }, { "[[1], [2, 3]]" } })
    refused("[[integer]]", { "[1, 2]" })
    refused('{"type":"array","minItems":2}', { '"a"' })
    field("string", { { '["a"]', '"a"' }, { "[]" }, { '["a", "a"]' } })
    local ITEM = build_object("sku:string")
    assert_cases("[" .. ITEM .. "]", {
      { '{"sku": "a"}', '[{"sku":"a"}]', repairs = "item_for_list" },
      { '{"sku": "a"}\n{"sku": "b"}', "ambiguous" },
      { '{"sku": "a"}\n{"sku": "a"}', "ambiguous" },
      { "{}", "invalid" },
    })
    assert_cases("[" .. build_open_object("sku?:string") .. "]", {
      { '{"products": [{"sku": "a"}]}', '[{"sku":"a"}]' },
      { '{"error": "none found"}', REFUSED },
      { '{"count": 1, "items": [{"sku": "a"}]}', REFUSED },
    })
    assert_cases("[object]", { { '{"items": [{"a": 1}]}', '[{"a":1}]' }, { '{"tags": [{"a": 1}]}', "ambiguous" } })
  end)

  it("removes a lone wrapper that says nothing", function()
    local USER = build_object("name:string", "age?:integer")
    assert_all_parse_as(USER, '{"name":"a"}', {
      '{"user": {"name": "a"}}',
      '{"response": {"data": {"Name": "a"}}}',
      '{"results": [{"name": "a"}]}',
      '{"arguments": "{\\"name\\": \\"a\\"}"}',
      '{"name": {"name": "a"}}',
      '{"name": {"value": "a"}}',
      '{"type": "object", "properties": {"name": "a"}, "required": ["name"]}',
      '[[{"name": "a"}]]',
    })
    assert_all_parse_as(USER, REFUSED, {
      '{"error": {"name": "NotFound"}}',
      '{"example": {"name": "a"}}',
      '{"exampleUser": {"name": "a"}}',
      '{"previous_value": {"name": "a"}}',
      '{"result": {"name": "a"}, "confidence": 0.2}',
      '{"result": {"name": "a"}, "age": 3}',
      '{"result": null}',
      '{"name": {"first": "a"}}',
      '{"results": [{"name": "a"}, {"name": "b"}]}',
    })
    assert_all_parse_as(build_object("name:string", 'boss?:{"$ref":"#"}'), "invalid", { '{"boss": {"name": "a"}}' })
    assert_all_parse_as(build_object("name?:string"), REFUSED, { '{"filters": {}}', "[]", "[{}, {}]" })
    assert_cases('{"type":"object","additionalProperties":{"type":"integer"}}', {
      { '{"result": {"a": 1, "b": 2}}', '{"a":1,"b":2}' },
      { '{"alice": {"age": 3}}', "invalid" },
    })
    field("number", { { '{"value": 5}', "5" }, { '{"cents": 500}' }, { '{"value": 5, "unit": "kg"}' } })
    field("[string]", { { '{"items": ["a"]}', '["a"]' }, { '{"removed": ["a"]}' } })
    assert_all_parse_as(
      "[string]",
      REFUSED,
      { '{"errors": ["bad input"]}', '{"message": "no"}', '{"a": ["x"], "b": []}' }
    )
  end)

  it("reads JSON out of a string only where no string can stand", function()
    field(
      "[integer]",
      { { '"[1, 2,]"', "[1,2]" }, { '" []"', "[]" }, { '"[1, 2"' }, { '"[1] or [2]"' }, { '"[1, ...]"' } }
    )
    field(build_object("a:boolean"), { { [["{'a': True}"]], '{"a":true}' }, { [["{\"a\": true, \"a\": false}"]] } })
    field(any_of("string", "object"), { { '"{}"', '"{}"' } })
    field(any_of("[integer]", "null"), { { '"[1]"', "[1]" } })
    assert_all_parse_as(
      build_object("a:integer"),
      '{"a":1}',
      { [["\"{\\\"a\\\": 1}\""]], '```json\n"{\\"a\\": 1}"\n```', 'Here: "{\\"a\\": 1}"' }
    )
    assert_cases(build_object("v:[string]"), { { [[{"v": "[\"a\", \"b\""}]], REFUSED, finish = "stop" } })
  end)

  it("goes through unions when one reading fits", function()
    field(any_of("integer", "boolean", "null"), { { '"1"', "1" }, { '"true"', "true" }, { '"x"' } })
    field(any_of('{"const":"auto"}', "integer"), { { '"5"', "5" }, { '"Auto"', '"auto"' } })
    field(any_of("integer", "[string]"), { { '"5"' }, { '"a"', '["a"]' } })
    field(any_of('{"type":"string","maxLength":2}', "[string]"), { { '"long"' } })
    field(any_of("[integer]", "[string]"), { { '["1"]', '["1"]' }, { '[1, "2"]' }, { '[1, "a"]', '["1","a"]' } })
    field(
      any_of(build_object("a:integer"), build_object("b:integer")),
      { { '{"B": "1"}', '{"b":1}' }, { '{"a": 1, "b": 1}' } }
    )
    field(
      any_of(build_object("a:integer", "b:string"), build_object("a:string", "b:integer")),
      { { '{"a": 1, "b": 2}' } }
    )
    local cat, dog = build_object('kind:{"const":"cat"}', "n:integer"), build_object('kind:{"const":"dog"}', "n:string")
    field('{"oneOf":[' .. cat .. "," .. dog .. "]}", {
      { '{"kind": "Dog", "n": 1}', '{"kind":"dog","n":"1"}' },
      { '{"n": "1", "Kind": "CAT"}', '{"kind":"cat","n":1}' },
      { '{"value": {"kind": "cat", "n": 1}}', '{"kind":"cat","n":1}' },
      { '{"n": 1}' },
      { '{"kind": "cow", "n": 1}' },
    })
    field('{"oneOf":[{"type":"integer"},{"type":"number"}]}', { { '"1.5"', "1.5" }, { '"1"' } })
    local conditional = '{"properties":{"on":{"type":"boolean"}},"if":{"properties":{"on":{"const":true}}},'
      .. '"then":{"properties":{"n":{"type":"integer"}}},"else":{"properties":{"n":{"type":"string"}}}}'
    field(
      conditional,
      { { '{"on": "true", "n": "1"}', '{"on":true,"n":1}' }, { '{"on": false, "n": 1}', '{"on":false,"n":"1"}' } }
    )
    field('{"type":"array","prefixItems":[{"type":"string"},{"type":"integer"}]}', { { '[1, "2"]', '["1",2]' } })
    field('{"type":"array","items":{"type":"integer"},"uniqueItems":true}', { { '[1, "1"]' } })
    field('{"type":"array","items":{"$ref":"#/properties/v"}}', { { "1" } })
  end)

  it("leaves strict fields and strict parses alone", function()
    local CENTS = '{"type":"integer","x-strict":true}'
    for _, type in ipairs({ CENTS, any_of(CENTS, "null"), '{"allOf":[{"type":"integer"},{"x-strict":true}]}' }) do
      field(type, { { "5", "5" }, { '"5"' }, { "[5]" }, { '{"value": 5}' }, { "1,234,567" } })
    end
    refused('{"type":"array","items":{"type":"integer"},"x-strict":true}', { '["5"]', "5", '"[5]"' })
    refused("[" .. CENTS .. "]", { '["5"]', '"5"' })
    assert_cases(
      build_object("a?:" .. CENTS, "b?:integer"),
      { { "{a: 5, b: '1',}", '{"a":5,"b":1}' }, { '{"a": null}', "invalid" } }
    )
    assert_cases(build_object("a:integer", "b?:integer"), {
      { "```json\n{a: 1,}\n```", '{"a":1}', strict = true },
      { '{"a": "1"}', "invalid", strict = true },
      { '{"A": 1}', "invalid", strict = true },
      { '{"a": 1, "b": null}', "invalid", strict = true },
      { '{"result": {"a": 1}}', "invalid", strict = true },
      { '[{"a": 1}]', "invalid", strict = true },
    })
  end)

  it("fills in defaults when asked", function()
    local SIZE = 'size?:{"type":"integer","default":10}'
    local schema = build_object(
      'id:{"type":"integer","default":1}',
      SIZE,
      'odd?:{"type":"string","default":null}',
      "sub?:[" .. build_object(SIZE) .. "]"
    )
    assert_cases(schema, {
      { '{"id": 2}', '{"id":2,"size":10}', repairs = "default@/size" },
      { '{"id": 2, "size": null}', '{"id":2,"size":10}' },
      { '{"id": 2, "Size": 3, "sub": [{}]}', '{"id":2,"size":3,"sub":[{"size":10}]}' },
      { '{"id": 2}', '{"id":2,"size":10}', strict = true },
      { "{}", "invalid" },
    }, { defaults = true })
    assert_cases(schema, { { '{"id": 2}', '{"id":2}' } })
    assert_cases(
      '{"maxProperties":1,"properties":{"a":{"default":1},"b":{}}}',
      { { '{"b": 2}', '{"b":2}' } },
      { defaults = true }
    )
  end)

  it("drops unknown keys when asked, but never the whole answer", function()
    local drop = { unknown_keys = "drop" }
    for _, make in ipairs({ build_object, build_open_object }) do
      assert_cases(make("user_id?:integer", "extra?:object"), {
        { '{"user_id": 1, "x": 2}', '{"user_id":1}', repairs = "unknown_key@/x" },
        { '{"userId": 1, "extra": {"x": 2}}', '{"user_id":1,"extra":{"x":2}}' },
        { '{"result": {"user_id": 1}}', '{"user_id":1}' },
        { '{"error": "no such user"}', REFUSED },
        { "{}", "{}" },
      }, drop)
    end
    assert_cases(
      build_object("user_id?:integer", "a?:integer"),
      { { '{"a": 1, "userId": 1}', REFUSED, strict = true } },
      drop
    )
    assert_cases(
      any_of(build_open_object("a:integer"), build_open_object("b:integer")),
      { { '{"a":1,"b":2,"c":3}', '{"a":1,"b":2}' } },
      drop
    )
    assert_cases(any_of(build_object("a:integer"), build_object("a:integer", "b:integer")), {
      { '{"a": 1, "b": 2}', '{"a":1,"b":2}' },
      { '{"a": 1, "b": "x"}', REFUSED },
    }, drop)
    assert_cases(
      '{"properties":{"a":{}},"patternProperties":{"^x":{}}}',
      { { '{"a":1,"x1":2,"y":3}', '{"a":1,"x1":2}' } },
      drop
    )
  end)

  it("removes a wrapper beside keys that it was asked to drop, unless they are a caveat", function()
    local USER, drop = build_object("name:string"), { unknown_keys = "drop" }
    assert_cases(USER, {
      { '{"ok": true, "data": {"name": "a"}}', '{"name":"a"}', repairs = "wrapper unknown_key@/ok" },
      { '{"reasoning": "It is not hard to see, as she signs it.", "answer": {"name": "a"}}', '{"name":"a"}' },
      { '{"result": {"name": "a"}, "error": null}', '{"name":"a"}' },
      { '{"result": {"name": "a"}, "error": "a guess"}', REFUSED },
      { '{"result": {"name": "a"}, "status": "failed"}', REFUSED },
      { '{"result": {"name": "a"}, "success": false}', REFUSED },
      { '{"result": {"name": "a"}, "other": {"name": "b"}}', REFUSED },
      { '{"sender": {"name": "a"}, "id": 1}', REFUSED },
      { '{"ok": true, "data": {"name": "a"}}', REFUSED, strict = true },
    }, drop)
    assert_cases("[" .. USER .. "]", {
      { '{"count": 1, "items": [{"name": "a"}]}', '[{"name":"a"}]' },
      { '{"total": 40, "items": [{"name": "a"}]}', REFUSED },
      { '{"hasMore": true, "items": [{"name": "a"}]}', REFUSED },
    }, drop)
  end)

  it("does not unwrap a scalar for a schema that only lacks `type`", function()
    assert_cases('{"properties":{"body":{"type":"string"}},"required":["body"]}', {
      { '{"txt": "x"}', "invalid" },
      { '{"result": {"body": "x"}}', '{"body":"x"}' },
      { 'The keys are ["body"]:\n{"body": "x"}', '{"body":"x"}' },
      { 'It needs ["body", "title"], which I lack.', "no_answer" },
    })
  end)

  it("types a grammar's captures by the schema, unless they are raw JSON", function()
    local schema = assert(sieve.schema(build_object("id:string", "n:integer", "a:{}", "b:{}")))
    local captures = { id = "007", n = "7", a = "null", b = sieve.json.raw('"null"') }
    local value, repairs =
      require("moonsieve.formats.custom.reply_rules").coerce_value(schema, captures, { untyped = true, strict = true })
    assert.same({ { id = "007", n = 7, a = sieve.null, b = "null" }, {} }, { value, repairs })
  end)

  it("explains only what it could not mend, and hands over the rest", function()
    local schema = assert(sieve.schema(build_object("a:integer", 'b:{"type":"integer","maximum":5}')))
    local value, err = schema:parse('Here:\n{"A": "1",\n "b": "9"}')
    assert.is_nil(value)
    assert.same(
      { "invalid", 1, "/b", "maximum", 3 },
      { err.kind, #err.issues, err.issues[1].path, err.issues[1].code, err.line }
    )
    assert.same({ a = 1, b = 9 }, err.unvalidated)
  end)
end)

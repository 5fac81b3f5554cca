local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")
local assert_all_parse_as, assert_cases, build_object, build_open_object =
  reply_assertions.assert_all_parse_as,
  reply_assertions.assert_cases,
  reply_assertions.build_object,
  reply_assertions.build_open_object
local REFUSED = reply_assertions.REFUSED

local function make_nullable(type_name, keywords)
  return ('{"anyOf":[%s,{"type":"null"}]%s}'):format(reply_assertions.build_type(type_name), keywords or "")
end

describe("null written as a string", function()
  local NON_STRING_TYPES = { "integer", "number", "boolean", "[string]", build_object("a:integer") }

  it("is null in a nullable field that allows no string", function()
    for _, type_name in ipairs(NON_STRING_TYPES) do
      for _, name in ipairs({ "v:", "v?:" }) do
        assert_cases(build_object(name .. make_nullable(type_name)), {
          { '{"v": "null"}', '{"v":null}', repairs = "null_from_string@/v" },
          { '{"v": "None"}', '{"v":null}' },
        })
      end
    end
    assert_cases(
      '[{"type":["integer","null"]}]',
      { { '[1, "null", "None"]', "[1,null,null]" }, { '[1, ""]', "invalid" } }
    )
  end)

  it("is absent in an optional field that allows neither", function()
    for _, type_name in ipairs(NON_STRING_TYPES) do
      assert_cases(build_object("id:integer", "v?:" .. reply_assertions.build_type(type_name)), {
        { '{"id": 1, "v": "null"}', '{"id":1}', repairs = "null_as_absent@/v" },
        { '{"v": "None", "id": 1}', '{"id":1}' },
        { '{"id": 1, "V": ""}', '{"id":1}' },
      })
    end
  end)

  it("is refused under a key that the schema forbids", function()
    assert_all_parse_as('{"properties":{"id":{},"secret":false}}', "invalid", { '{"id": 1, "secret": ""}' })
  end)

  it("is refused in a required field that cannot be null", function()
    assert_all_parse_as(build_object("v:integer"), "invalid", { '{"v": "null"}', '{"v": "None"}', '{"v": ""}' })
  end)

  it("is read from an empty string in a nullable field only when null and absent agree", function()
    assert_all_parse_as(build_object("v:" .. make_nullable("integer")), "invalid", { '{"v": ""}' })
    assert_all_parse_as(build_object("v?:" .. make_nullable("integer")), "invalid", { '{"v": ""}' })
    assert_all_parse_as(build_object("v?:" .. make_nullable("integer", ',"default":null')), "{}", { '{"v": ""}' })
  end)

  it("is text where a string is allowed", function()
    for _, text in ipairs({ '{"v":"null"}', '{"v":"None"}', '{"v":""}' }) do
      assert_cases(build_object("v?:" .. make_nullable("string")), { { text, text } })
      assert_all_parse_as(build_object('v?:{"type":"string","format":"date"}'), "invalid", { text })
      assert_all_parse_as(
        build_object('v?:{"anyOf":[{"enum":["auto"]},{"type":["integer","null"]}]}'),
        "invalid",
        { text }
      )
    end
  end)

  it("is an item where the list's enum has it", function()
    assert_cases(build_object('v?:[{"enum":["none","all"]}]'), { { '{"v": "None"}', '{"v":["none"]}' } })
  end)

  it("does not cover other words", function()
    assert_all_parse_as(
      build_object("v?:integer"),
      "invalid",
      { '{"v": "N/A"}', '{"v": "none"}', '{"v": "unlimited"}', '{"v": " "}' }
    )
  end)

  it("conflicts with a value under another spelling of the key", function()
    assert_all_parse_as(build_object("v?:integer"), "ambiguous", { '{"v": "", "V": 3}', '{"V": "null", "v": 3}' })
  end)

  it("is refused in strict mode", function()
    assert_cases(
      build_object("a?:integer", "b?:" .. make_nullable("integer"), 'c?:{"type":"integer","x-strict":true}'),
      {
        { '{"a": ""}', "invalid", strict = true },
        { '{"b": "null"}', "invalid", strict = true },
        { '{"c": "null"}', "invalid" },
      }
    )
  end)

  it("does not fail a stream in a compact format", function()
    local schema = assert(sieve.schema(build_object("a?:integer", "b?:integer", "c?:integer", "id:integer")))
    local text = 'a: "None"\nb: ""\nc: "null"\nid: 1\n'
    local failure, value = reply_assertions.stream_in_chunks(schema, text, 1, { format = "toon", bare = true }, "stop")
    assert.same({ nil, { id = 1 } }, { failure, value })
  end)
end)

describe("values inside `properties`", function()
  local VALUES, EXPECTED = '"properties": {"town": "Bergen", "days": 2}', '{"town":"Bergen","days":2}'

  it("are read from among the schema's keywords", function()
    for _, source in ipairs({
      build_object("town:string", "days:integer"),
      build_object("town:string", "days?:integer"),
      build_open_object("town:string", "days?:integer"),
      build_open_object("town?:string", "days?:integer"),
      '{"$ref":"#/$defs/T","$defs":{"T":' .. build_object("town:string", "days:integer") .. "}}",
    }) do
      assert_all_parse_as(source, EXPECTED, {
        '{"$schema": "https://json-schema.org/draft/2020-12/schema", ' .. VALUES .. "}",
        '{"type": "object", ' .. VALUES .. ', "required": ["days", "town"], "additionalProperties": false}',
        '```json\n{"title": "Trip", "type": "object", ' .. VALUES .. "}\n```",
        'Here it is:\n{"$id": "trip.json", "type": "object", ' .. VALUES .. ",}",
      })
    end
  end)

  it("are refused beside anything that may be data", function()
    assert_all_parse_as(build_object("town:string", "days?:integer"), REFUSED, {
      '{"type": "object", ' .. VALUES .. ', "confidence": 0.1}',
      '{"type": "Feature", ' .. VALUES .. "}",
      '{"title": "A guess", ' .. VALUES .. "}",
      '{"type": "object", "description": "Made-up values", ' .. VALUES .. "}",
      '{"type": "object", ' .. VALUES .. ', "required": ["visa"]}',
      '{"type": "object", "properties": {"town": "Bergen"}, "days": 2}',
    })
  end)

  it("are not read from subschemas", function()
    assert_all_parse_as(build_object("town:string"), REFUSED, {
      '{"$schema": "x", "type": "object", "properties": {"town": {"type": "string"}}}',
      '{"$schema": "x", "type": "object", "properties": {"town": {"type": "string", "default": "Bergen"}}}',
      '{"$schema": "x", "type": "object", "properties": {}}',
    })
  end)
end)

describe("a bare list for an object", function()
  local FRUITS = build_object("fruits:[string]")

  it("is its only list field", function()
    assert_cases(FRUITS, {
      { '["fig", "plum"]', '{"fruits":["fig","plum"]}', repairs = "list_for_field" },
      { '["fig"]', '{"fruits":["fig"]}' },
      { "[]", '{"fruits":[]}' },
      { "```json\n['fig', 7]\n```", '{"fruits":["fig","7"]}' },
      { 'The fruits are:\n["fig", "plum"]', '{"fruits":["fig","plum"]}' },
    })
    assert_cases(
      build_open_object("note?:string", "ids?:" .. make_nullable("[integer]")),
      { { "[4, 5]", '{"ids":[4,5]}' } }
    )
    assert_cases(build_object("id:integer", "basket:" .. FRUITS), {
      { '{"id": 1, "basket": ["fig"]}', '{"id":1,"basket":{"fruits":["fig"]}}' },
    })
  end)

  it("may hold records", function()
    for _, create_object in ipairs({ build_object, build_open_object }) do
      assert_cases(create_object("people:[" .. create_object("name?:string") .. "]"), {
        { '[{"name": "a"}]', '{"people":[{"name":"a"}]}' },
        { '[{"name": "a"}, {"name": "b"}]', '{"people":[{"name":"a"},{"name":"b"}]}' },
        { '[{"people": [{"name": "a"}]}]', '{"people":[{"name":"a"}]}' },
      })
    end
  end)

  it("is refused when the object has another list or required field", function()
    assert_all_parse_as(build_object("add?:[string]", "counts?:[integer]"), "invalid", { '["fig"]', "[]" })
    assert_all_parse_as(build_object("fruits?:[string]", "extra?:{}"), "invalid", { '["fig"]' })
    assert_all_parse_as(build_object("fruits:[string]", "shop:string"), "invalid", { '["fig"]' })
  end)

  it("is refused when its items could be the object itself", function()
    local outline = build_object("title?:string", 'sections?:[{"$ref":"#"}]')
    assert_all_parse_as(outline, "ambiguous", { '[{"title": "a"}]', '[{"title": "a"}, {"title": "b"}]' })
  end)

  it("is refused under another key", function()
    assert_all_parse_as(
      FRUITS,
      "invalid",
      { '{"vegetables": ["kale"]}', '{"errors": ["none found"]}', '{"result": ["fig"]}' }
    )
  end)

  it("is refused when it breaks the field's constraints, and in strict mode", function()
    assert_all_parse_as(build_object("ids:[integer]"), "invalid", { '["fig"]' })
    assert_cases(FRUITS, { { '["fig"]', "invalid", strict = true } })
  end)

  it("is not a citation or a list of the keys", function()
    assert_all_parse_as(build_object("ids:[integer]"), REFUSED, { "None were found [1].", "See [2, 3] for the ids." })
    assert_all_parse_as(FRUITS, '{"fruits":["fig"]}', { 'The keys are:\n["fruits"]\n{"fruits": ["fig"]}' })
  end)
end)

describe("many conditionals", function()
  local COUNT = 60

  --- A recursive schema with one `rule_template` for each operation; `#` in it is the operation's number.
  local function create_schema(rule_template)
    local rules = {}
    for index = 1, COUNT do
      rules[index] = rule_template:gsub("#(%W)", index .. "%1")
    end
    local fields = build_open_object("op:string", "size?:integer", 'next?:{"$ref":"#/$defs/node"}')
    return ('{"$ref":"#/$defs/node","$defs":{"node":{"allOf":[%s,%s]}}}'):format(fields, table.concat(rules, ","))
  end

  local CONDITIONALS =
    create_schema('{"if":{"properties":{"op":{"const":"op#"}}},"then":{"properties":{"arg#":{"type":"integer"}}}}')

  local function create_chain(depth, members, last)
    return ("{" .. members .. ',"next":'):rep(depth) .. last .. ("}"):rep(depth)
  end

  it("coerce a small reply within the work limit", function()
    assert_cases(CONDITIONALS, {
      { '{"op": "op9", "size": "1"}', '{"op":"op9","size":1}' },
      { '{"Op": "op9", "arg9": "2", "arg8": "3"}', '{"op":"op9","arg9":2,"arg8":"3"}' },
    })
  end)

  it("give the issues of an invalid reply", function()
    assert_all_parse_as(
      CONDITIONALS,
      "invalid",
      { '{"op": "op9", "arg9": "two"}', '{"op": "op9", "size": "x"}', '{"size": "1"}' }
    )
  end)

  it("do not double the work at each level of a reply", function()
    local written, expected = '"Op":"op9","arg9":"2"', '"op":"op9","arg9":2'
    assert_cases(CONDITIONALS, {
      { create_chain(30, written, '{"op":"op1"}'), create_chain(30, expected, '{"op":"op1"}') },
      { create_chain(30, written, '{"op":"op1","arg1":"two"}'), "invalid" },
    })
  end)

  it("may be written as unions", function()
    local unions = create_schema(
      '{"anyOf":[{"properties":{"op":{"not":{"const":"op#"}}}},{"properties":{"arg#":{"type":"integer"}}}]}'
    )
    assert_cases(
      unions,
      { { '{"op": "op9", "size": "1"}', '{"op":"op9","size":1}' }, { '{"op": [], "size": 1}', "invalid" } }
    )
  end)

  it("may test a member that another one coerces", function()
    local chained = '{"allOf":[{"if":{"properties":{"on":{"const":true}},"required":["on"]},'
      .. '"then":{"properties":{"n":{"type":"integer"}}},"else":{"properties":{"n":{"type":"string"}}}},'
      .. '{"if":{"required":["kind"]},"then":{"properties":{"on":{"type":"boolean"}}}}]}'
    assert_cases(chained, { { '{"kind": 1, "on": "true", "n": 5}', '{"kind":1,"on":true,"n":5}' } })
  end)
end)

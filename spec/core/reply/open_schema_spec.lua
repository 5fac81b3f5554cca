local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")
local assert_all_parse_as, assert_cases, build_object, build_open_object =
  reply_assertions.assert_all_parse_as,
  reply_assertions.assert_cases,
  reply_assertions.build_object,
  reply_assertions.build_open_object
local REFUSED = reply_assertions.REFUSED

local PARCEL = build_open_object("weight?:number", "care_note?:string")

local function with_keywords(source, keywords)
  return source:sub(1, -2) .. "," .. keywords .. "}"
end

local function assert_unchanged(source, texts)
  local cases = {}
  for index, text in ipairs(texts) do
    cases[index] = { text, text, repairs = "" }
  end
  assert_cases(source, cases)
end

-- Ways to place PARCEL in a schema, each with the text around its value. They take different paths to a verdict.
local PLACEMENTS = {
  ["at the root"] = { PARCEL, "%s" },
  ["behind $ref"] = { '{"$ref":"#/$defs/P","$defs":{"P":' .. PARCEL .. "}}", "%s" },
  ["in a field"] = { build_object("id:integer", "parcel:" .. PARCEL), '{"id":1,"parcel":%s}' },
  ["in a nullable field"] = {
    with_keywords(
      build_open_object('parcel?:{"anyOf":[{"$ref":"#/$defs/P"},{"type":"null"}],"default":null}'),
      '"$defs":{"P":' .. PARCEL .. "}"
    ),
    '{"parcel":%s}',
  },
  ["in a list"] = { "[" .. PARCEL .. "]", '[{"weight":9},%s]' },
  ["in a list of unique items"] = { '{"type":"array","uniqueItems":true,"items":' .. PARCEL .. "}", "[%s]" },
  ["in a map"] = { '{"type":"object","additionalProperties":' .. PARCEL .. "}", '{"a":{},"b":%s}' },
  ["split by allOf"] = {
    '{"allOf":[' .. build_open_object("weight?:number") .. "," .. build_open_object("care_note?:string") .. "]}",
    "%s",
  },
  ["in a union"] = { '{"anyOf":[' .. build_open_object("url:string") .. "," .. PARCEL .. "]}", "%s" },
}

for name, placement in pairs(PLACEMENTS) do
  local source, template = placement[1], placement[2]
  local function check_placed(cases)
    local placed = {}
    for _, case in ipairs(cases) do
      local text, expected = template:format(case[1]), case[2] and template:format(case[2]) or REFUSED
      for _, frame in ipairs({ "%s", "```json\n%s\n```", "Here it is:\n%s" }) do
        placed[#placed + 1] = { frame:format(text), expected }
      end
    end
    assert_cases(source, placed)
  end

  describe("an open object " .. name, function()
    it("is refused when it has none of the declared keys", function()
      check_placed({
        { '{"error": "no parcel found"}' },
        { '{"message": "Rate limit", "code": 429}' },
        { '{"error": {"weight": 2}}' },
        { '{"mass": 2}' },
        { '{"name": "ship", "arguments": {"weight": 2}}' },
        { '{"arguments": {"mass": 2}}' },
      })
    end)

    it("loses a neutral wrapper", function()
      check_placed({
        { '{"arguments": {"weight": 2}}', '{"weight":2}' },
        { '{"result": "{\\"weight\\": 2}"}', '{"weight":2}' },
        { '{"properties": {"CareNote": "dry"}}', '{"care_note":"dry"}' },
      })
    end)

    it("has a misspelled optional key corrected", function()
      check_placed({
        { '{"weight": 2, "Care_Note": "dry"}', '{"weight":2,"care_note":"dry"}' },
        { '{"careNote": "dry", "x": 1}', '{"care_note":"dry","x":1}' },
        { '{"weight": 2, " care-note": "dry"}', '{"weight":2,"care_note":"dry"}' },
        { '{"weight": 2, "\\u0043are note": "dry"}', '{"weight":2,"care_note":"dry"}' },
        { '{"care_note": "dry", "WEIGHT": "2"}', '{"weight":2,"care_note":"dry"}' },
      })
    end)

    it("is refused when a misspelled key has an invalid or conflicting value", function()
      check_placed({
        { '{"care_note": "dry", "Weight": "heavy"}' },
        { '{"weight": 2, "careNote": "dry", "CARE_NOTE": "wet"}' },
      })
    end)

    it("keeps other undeclared keys", function()
      for _, text in ipairs({
        "{}",
        '{"weight": 2, "care_note": "dry", "colour": "red"}',
        '{"weight": 2, "care_note": "dry", "care_notes": []}',
        '{"weight": 2, "Weight": 3}',
        '{"weight": 2, "care_note": "dry", "previous": {"weight": 1}}',
      }) do
        check_placed({ { text, text } })
      end
    end)
  end)
end

describe("an open schema", function()
  it("names the expected keys in its feedback", function()
    local _, err = assert(sieve.schema(build_object("parcel:" .. PARCEL))):parse('{"parcel": {"mass": 2}}')
    assert.equal('/parcel: this object has none of the expected keys, such as "weight", "care_note"', err.message)
  end)

  it("reports a missing required field as before", function()
    assert_all_parse_as(build_open_object("weight:number"), "invalid", { '{"error": "none"}' })
  end)

  it("still passes check and validate", function()
    local schema = assert(sieve.schema(PARCEL))
    assert.is_true(schema:check('{"error": "none"}'))
    assert.is_true(schema:validate({ Weight = "heavy" }))
  end)

  it("refuses in strict mode what it would otherwise repair", function()
    assert_cases(PARCEL, {
      { '{"weight": 2, "careNote": "dry"}', "ambiguous", strict = true },
      { '{"arguments": {"weight": 2}}', "ambiguous", strict = true },
      { '{"weight": 2, "x": 1}', '{"weight":2,"x":1}', strict = true },
    })
  end)

  it("corrects keys that start with a separator or differ in a digit's spacing", function()
    assert_cases(build_open_object("id:integer", "_rev?:integer", "line1?:integer"), {
      { '{"id": 1, "Rev": 2}', '{"id":1,"_rev":2}' },
      { '{"id": 1, "_line_1": 2}', '{"id":1,"line1":2}' },
    })
  end)

  it("corrects only the keys of absent properties", function()
    assert_cases(PARCEL, { { '{"weight":1,"Weight":2,"CareNote":"a"}', '{"weight":1,"Weight":2,"care_note":"a"}' } })
  end)

  it("corrects keys outside ASCII and after the 64th property", function()
    assert_cases(build_open_object("id:integer", "größe?:integer", "цена?:integer"), {
      { '{"id": 1, "Größe": 2}', '{"id":1,"größe":2}' },
      { '{"id": 1, "Цена": 2}', '{"id":1,"цена":2}' },
    })
    local fields, members = {}, {}
    for index = 1, 70 do
      fields[index], members[index] = ("key%d?:integer"):format(index), ('"key%d":1'):format(index)
    end
    local text = "{" .. table.concat(members, ",") .. "}"
    assert_cases(
      build_open_object(unpack(fields)),
      { { (text:gsub("key70", "Key70")), text }, { '{"key70":1}', '{"key70":1}' } }
    )
  end)

  it("takes any key when it says something of other keys", function()
    for _, keywords in ipairs({
      '"additionalProperties":true',
      '"additionalProperties":{"type":"string"}',
      '"unevaluatedProperties":{"type":"string"}',
      '"patternProperties":{"^x-":{}}',
      '"propertyNames":{"maxLength":20}',
      '"allOf":[{"additionalProperties":true}]',
    }) do
      assert_unchanged(with_keywords(PARCEL, keywords), { '{"error": "none"}', '{"weight": 2, "CareNote": "a"}' })
    end
  end)

  it("takes any key when it declares no properties", function()
    assert_unchanged("object", { '{"error": "none"}' })
    assert_unchanged('{"type":"object","properties":{}}', { '{"error": "none"}' })
    assert_unchanged('{"properties":{"secret":false}}', { '{"error": "none"}', '{"Secret": 1}' })
  end)

  it("counts the keys that its conditionals and dependencies name", function()
    local conditional = '"if":{"required":["mode"]},"then":{"properties":{"speed":{"type":"integer"}}}'
    assert_unchanged(with_keywords(PARCEL, conditional), { '{"mode": "air"}', '{"speed": 1}' })
    assert_unchanged(with_keywords(PARCEL, '"dependentRequired":{"to":["from"]}'), { '{"from": "Oslo"}' })
    assert_cases(with_keywords(PARCEL, conditional), {
      { '{"mode": "air", "Speed": 1}', '{"mode":"air","speed":1}' },
      { '{"error": "none"}', REFUSED },
    })
  end)

  it("goes to the branch of a union that declares the keys", function()
    local union = '{"anyOf":[' .. PARCEL .. "," .. build_open_object("pages?:integer") .. "]}"
    assert_cases(union, {
      { '{"pages": 3}', '{"pages":3}', repairs = "" },
      { '{"pages": "3"}', '{"pages":3}' },
      { '{"Pages": 3}', '{"pages":3}' },
      { '{"pages": "many"}', REFUSED },
      { '{"error": "none"}', REFUSED },
    })
    assert_unchanged('{"anyOf":[' .. PARCEL .. ',{"type":"object"}]}', { '{"error": "none"}', '{"Weight": 1}' })
  end)

  it("gives a stream's items as parse does", function()
    local items = {}
    local stream = assert(sieve.schema(reply_assertions.build_type("[" .. PARCEL .. "]"))):stream({
      bare = true,
      on_item = function(item, index)
        items[index] = item
      end,
    })
    assert(stream:feed('[{"Weight": 1}, {"data": {"weight": 2}}, '))
    assert.same({ { weight = 1 }, { weight = 2 } }, items)
    assert.equal("/2", select(2, stream:feed('{"error": "none"}, ')).issues[1].path)
  end)

  it("applies to the compact formats", function()
    local schema, options = assert(sieve.schema(PARCEL)), { format = "toon", finish = "stop" }
    assert.same({ weight = 2, care_note = "dry" }, (schema:parse("weight: 2\nCareNote: dry", options)))
    assert.is_nil(schema:parse("error: no parcel", options))
  end)
end)

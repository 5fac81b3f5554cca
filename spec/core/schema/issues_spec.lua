local sieve = require("moonsieve")

local function issues_of(schema, text)
  local valid, err = assert(sieve.schema(schema)):check(text)
  assert.is_nil(valid)
  local lines = {}
  for index, issue in ipairs(err.issues) do
    lines[index] = ("%s %s: %s"):format(issue.path, issue.code, issue.message)
  end
  return lines, err
end

local TOOLS = [[{"oneOf": [
  {"properties": {"tool": {"const": "add"}, "n": {"type": "integer"}}, "required": ["tool", "n"], "type": "object"},
  {"allOf": [{"$ref": "#/$defs/drop"}, {"required": ["id"]}]}],
  "$defs": {"drop": {"type": "object", "properties": {"tool": {"enum": ["drop", "rm"]}}}}}]]

local SHAPES = [[{"anyOf": [{"type": "null"},
  {"type": "object", "properties": {"radius": {"type": "number"}}, "required": ["radius"]},
  {"type": "object", "properties": {"w": {"type": "number"}, "h": {"type": "number"}}, "required": ["w", "h"]}]}]]

describe("an issue", function()
  for _, case in ipairs({
    { '{"type":["integer","null"]}', "1.5", " type: expected an integer or null but found 1.5" },
    { '{"enum":["a",1,null]}', '"b"', ' enum: expected one of "a", 1, null but found "b"' },
    { '{"const":{"a":[1]}}', "[]", ' const: expected {"a":[1]} but found an array' },
    { '{"maxLength":2}', '"é€😀"', " maxLength: expected at most 2 characters but found 3" },
    { '{"format":"date"}', '"2027-02-29"', ' format: expected a string in the format date but found "2027-02-29"' },
    {
      '{"minLength":3,"pattern":"^a"}',
      '"b"',
      " minLength: expected at least 3 characters but found 1",
      ' pattern: expected a string matching ^a but found "b"',
    },
    {
      '{"exclusiveMaximum":1.50,"multipleOf":2}',
      "3",
      " exclusiveMaximum: expected less than 1.50 but found 3",
      " multipleOf: expected a multiple of 2 but found 3",
    },
    {
      '{"uniqueItems":true}',
      '[1,{"a":1,"b":2},{"b":2.0,"a":1}]',
      " uniqueItems: expected distinct items but item 2 repeats item 1",
    },
    { '{"contains":{"const":1}}', "[2]", " contains: expected at least 1 matching item but found 0" },
    { '{"prefixItems":[true],"items":false}', "[1,2]", "/1 false: no value is allowed here" },
    {
      '{"properties":{"a":{"items":{"type":"string"}},"b":{}},"required":["b"],"additionalProperties":false}',
      '{"a":["x",1],"c/~":0}',
      "/a/1 type: expected a string but found 1",
      '/c~1~0 additionalProperties: this field is not allowed; the fields are "a", "b"',
      "/b required: this required field is missing",
    },
    {
      '{"propertyNames":{"maxLength":1}}',
      '{"ab":1}',
      "/ab propertyNames: this key is not allowed: expected at most 1 character but found 2",
    },
    {
      '{"dependentRequired":{"a":["b"]}}',
      '{"a":1}',
      '/b dependentRequired: this field is required with "a" but is missing',
    },
    { '{"unevaluatedProperties":false}', '{"a":1}', "/a unevaluatedProperties: this field is not allowed" },
    { '{"not":{"const":1}}', "1", ' not: expected a value that does not match {"const":1} but found 1' },
    { '{"oneOf":[{},{}]}', "1", " oneOf: expected exactly one alternative to fit but more than one does" },
    { '{"anyOf":[{"const":1},{"const":"a"}]}', "2", ' enum: expected one of 1, "a" but found 2' },
    {
      '{"anyOf":[{"maximum":0},{"minimum":9}]}',
      "5",
      " anyOf: expected at most 0 but found 5; or expected at least 9 but found 5",
    },
    { TOOLS, '{"n":"1","tool":"add"}', '/n type: expected an integer but found "1"' },
    { TOOLS, '{"tool":"rm"}', "/id required: this required field is missing" },
    { TOOLS, '{"tool":"mv"}', '/tool enum: expected one of "add", "drop", "rm" but found "mv"' },
    { TOOLS, "{}", '/tool required: expected one of "add", "drop", "rm" but this required field is missing' },
    { SHAPES, '{"w":1,"h":"2"}', '/h type: expected a number but found "2"' },
    { SHAPES, "7", " type: expected an object or null but found 7" },
    {
      '{"$ref":"https://json-schema.org/draft/2020-12/schema"}',
      '{"items":{"minimum":"1"}}',
      '/items/minimum $ref: expected a number but found "1"',
    },
    { "true", '[{"a":1,"a":1.0,"b":1,"b":2}]', "/0/b duplicate_key: this key appears twice with different values" },
  }) do
    it("reads" .. case[3], function()
      assert.same({ unpack(case, 3) }, (issues_of(case[1], case[2])))
    end)
  end

  it("is summed up in the message and listed in the feedback", function()
    local _, err = issues_of('{"items":{"type":"string"}}', "[\n  1, 2]")
    assert.equal("invalid: /0: expected a string but found 1 (and 1 more)", tostring(err))
    assert.same({ 2, 3, 5 }, { err.line, err.column, err.offset })
    assert.matches("\n- /0: expected a string but found 1\n- /1: expected a string but found 2", err.feedback, 1, true)
  end)

  it("stays short however long the value is", function()
    local _, err =
      issues_of('{"additionalProperties":{"const":1}}', ('{"%s":"%s"}'):format(("k"):rep(1e5), ("é"):rep(1e5)))
    assert.is_true(#err.feedback < 400)
    assert.is_string(sieve.json.encode(err.feedback))
  end)
end)

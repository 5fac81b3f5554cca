local dialect_restore = require("moonsieve.providers.dialects.restore")
local dialect_rewrite = require("moonsieve.providers.dialects.rewrite")
local json = require("moonsieve.json")
local providers = require("moonsieve.providers")
local sample = require("moonsieve.schema.sample")
local schema_generator = require("spec.support.schema_generator")
local sieve = require("moonsieve")

local function translate(text, dialect)
  return dialect_rewrite.translate_schema(assert(sieve.schema(text)), dialect or "openai")
end

local function wire_text(translation)
  assert.is_nil(translation.unsupported_keyword)
  return assert(json.encode(translation.raw_json))
end

local STRICT_KEYWORDS = " type properties required additionalProperties items anyOf $ref $defs enum const description "
  .. "pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems "

--- OpenAI's rules for a strict schema.
local function assert_strict(node)
  for keyword in pairs(node) do
    assert.truthy(STRICT_KEYWORDS:find(" " .. keyword .. " ", 1, true), keyword)
    assert.truthy(keyword == "$ref" or not node["$ref"], "keywords beside $ref")
  end
  assert.truthy(node.type or node.anyOf or node["$ref"])
  if node.properties then
    assert.same({ false, json.keys(node.properties) }, { node.additionalProperties, { unpack(node.required) } })
  end
  for _, children in ipairs({ node.properties or {}, node.anyOf or {}, node["$defs"] or {}, { node.items } }) do
    for _, child in pairs(children) do
      assert_strict(child)
    end
  end
end

local PETS = [[{"oneOf": [{"$ref": "#/$defs/cat"}, {"$ref": "#/$defs/dog"}], "$defs": {
  "cat": {"properties": {"is": {"const": "cat"}, "name": {"type": "string"}}, "required": ["is"]},
  "dog": {"properties": {"is": {"const": "dog"}, "name": {"type": ["string", "null"]}}, "required": ["is"]}}}]]

describe("schema dialects", function()
  -- A schema, then pairs of a reply that strict mode allows and the text that it stands for.
  for name, case in pairs({
    ["optional and nullable properties"] = {
      [[{"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": ["string", "null"]},
        "c": {"enum": ["x", "y"]}, "d": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}}]],
      { '{"a": null, "b": null, "c": null, "d": null}', '{"b":null,"d":null}' },
      { '{"a": "null, \\"}", "b": "\\\\", "c": null, "d": 1.0e0}', '{"a":"null, \\"}","b":"\\\\","d":1.0e0}' },
    },
    ["a tagged union at the root"] = {
      PETS,
      { '{"value": {"is": "cat", "name": null}}', '{"is":"cat"}' },
      { '{"value": {"is": "dog", "name": null}}', '{"is":"dog","name":null}' },
    },
    ["recursion"] = {
      [[{"type": "object", "properties": {"next": {"$ref": "#", "description": "d"},
        "all": {"type": "array", "items": {"$ref": "#"}}}}]],
      { '{"next": {"next": null, "all": []}, "all": [{"next": null, "all": null}]}', '{"next":{"all":[]},"all":[{}]}' },
    },
    ["allOf and keywords beside a reference"] = {
      [[{"allOf": [{"$ref": "#/$defs/base"}, {"properties": {"n": {"type": "integer"}, "s": {"$ref": "#/$defs/s",
        "maxLength": 3}}}], "$defs": {"s": {"type": "string"},
        "base": {"type": "object", "properties": {"n": {"type": "number", "minimum": 1}}, "required": ["n"]}}}]],
      { '{"n": 2, "s": null}', '{"n":2}' },
    },
    ["properties beside a union"] = {
      [[{"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"], "oneOf": [
        {"properties": {"a": {"type": "string"}}, "required": ["a"]},
        {"properties": {"b": {"type": "string"}, "c": {"type": "boolean"}}, "required": ["b"]}]}]],
      { '{"value": {"id": 1, "a": "x"}}', '{"id":1,"a":"x"}' },
      { '{"value": {"id": 1, "b": "x", "c": null}}', '{"id":1,"b":"x"}' },
    },
    ["branches that may hold together"] = {
      [[{"properties": {"id": {"type": "integer"}}, "anyOf": [
        {"properties": {"a": {"type": "string"}}, "required": ["a"]},
        {"properties": {"b": {"type": "string"}}, "required": ["b"]}]}]],
      { '{"value": {"id": null, "a": "x", "b": "y"}}', '{"a":"x","b":"y"}' },
      { '{"value": {"id": 1, "b": "y", "a": null}}', '{"id":1,"b":"y"}' },
    },
    ["a tuple"] = {
      '{"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}], "items": false}',
      { '{"value": ["a", 1]}', '["a",1]' },
    },
    ["a scalar"] = { '{"enum": ["a", null]}', { '{"value":"a"}', '"a"' }, { '{"value":null}', "null" } },
    ["a property named value, and properties named as keywords"] = {
      [[{"type": "object", "required": ["value"], "properties": {"value": {"type": "integer"},
        "not": {"type": "string"}, "never": false}}]],
      { '{"value": 1, "not": null}', '{"value":1}' },
    },
  }) do
    it("carry " .. name .. " through strict mode and back", function()
      local translation = translate(case[1])
      local text = wire_text(translation)
      assert_strict(json.decode(text, { ordered = true }))
      for index = 2, #case do
        local reply, meant = unpack(case[index])
        assert(sieve.schema(text):check(reply))
        assert.equal(meant, dialect_restore.restore_reply(translation, reply))
        assert(sieve.schema(case[1]):check(meant))
      end
      for _, dialect in ipairs({ "gemini", "llamacpp", "vllm", "plain" }) do
        local loose = translate(case[1], dialect)
        assert(loose.unsupported_keyword or sieve.schema(wire_text(loose)):check(case[2][2]))
      end
    end)
  end

  it("leave to the parser what is not the reply that was asked for", function()
    local pets = translate(PETS)
    for _, text in ipairs({ '{"value": {"is": "cat"', '{"value":1,"value":2}', '{"is":"dog"}', "null", "" }) do
      assert.equal(text, dialect_restore.restore_reply(pets, text))
    end
    local repeated = '{"value":{"is":"cat","name":"Tom","name":null}}'
    assert.equal(repeated, dialect_restore.restore_reply(pets, repeated))
    assert.equal('{"is":"cat"}', dialect_restore.restore_reply(pets, '```json\n{"value": {"is": "cat"}}\n```'))
  end)

  it("take the wrapper off an object among prose, and off a damaged one", function()
    local source = '{"type": ["object", "null"], "properties": {"a": {"type": "string"}, "n": {"type": "integer"}}}'
    local schema, translation = assert(sieve.schema(source)), translate(source)
    for _, reply in ipairs({
      'Here [1]: {"value":{"a":"\\"}","n":null}} Done.',
      '<think>It\'s {a} or "b</think>\n```json\n{"value": {"a": "\\"}", "n": null}}\n```',
      '{value: {a: "\\"}",}}',
    }) do
      assert.same({ a = '"}' }, (schema:parse(dialect_restore.restore_reply(translation, reply))))
    end
    assert.is_nil((schema:parse(dialect_restore.restore_reply(translation, '{"value": 3,}'))))
    for _, text in ipairs({ [[{'a': '}', 'b': {"value": 1}}]], '"b": {"value": 1}}', '"see {value: {}}"' }) do
      assert.equal(text, dialect_restore.restore_reply(translation, text))
    end
  end)

  it("unwrap a stream cut anywhere", function()
    for text, meant in pairs({
      [' {"value" : [{"a": "}"}, {}]}\n'] = '[{"a": "}"}, {}]',
      ['{"valued": {}}'] = '{"valued": {}}',
    }) do
      for size = 1, #text do
        local unwrap, joined = dialect_restore.create_unwrapper("value"), ""
        for at = 1, #text, size do
          joined = joined .. unwrap(text:sub(at, at + size - 1))
        end
        assert.equal(meant, joined)
      end
    end
  end)

  it("never take an answer's own value key for the wrapper", function()
    for _, object in ipairs({
      '{"type": "object", "properties": {"value": {"type": "integer"}, "wrapped_value": {"type": "integer"}}}',
      '{"type": "object", "additionalProperties": {"type": "integer"}}',
      '{"const": {"value": 3}}',
    }) do
      local schema = assert(sieve.schema('{"anyOf": [' .. object .. ', {"type": "integer"}]}'))
      local translation = dialect_rewrite.translate_schema(schema, "plain", true)
      local wrapped = ('{"%s":{"value":3}}'):format(translation.wrapper_key)
      assert(sieve.schema(wire_text(translation)):check(wrapped))
      for _, reply in ipairs({ wrapped, '{"value":3}' }) do
        assert.equal('{"value":3}', dialect_restore.restore_reply(translation, reply))
        assert.equal('{"value":3}', dialect_restore.create_unwrapper(translation.wrapper_key)(reply))
      end
    end
  end)

  it("keep the descriptions of members, and those beside a reference", function()
    local text = wire_text(translate([[{"type": "object", "properties": {
      "a": {"$ref": "#/$defs/o", "description": "first"}, "b": {"$ref": "#/$defs/o"},
      "c": {"oneOf": [{"const": 1, "description": "one"}, {"enum": [2, 3], "description": "more"}]}},
      "$defs": {"o": {"type": "object", "description": "other", "properties": {"n": {"type": "integer"}}}}}]]))
    local wire = json.decode(text, { ordered = true })
    assert_strict(wire)
    local a, b, c = wire.properties.a, wire.properties.b, wire.properties.c.anyOf
    assert.same(
      { "first", "other", "one", "more" },
      { a.description, b.description, c[1].description, c[2].description }
    )
  end)

  it("stay inside strict mode for random schemas, and map its replies back to valid values", function()
    math.randomseed(7)
    local checked = 0
    for _ = 1, 1500 do
      local source = assert(json.encode({ type = "object", properties = { a = schema_generator.generate_schema(2) } }))
      local schema = assert(sieve.schema(source))
      local translation = dialect_rewrite.translate_schema(schema, "openai")
      if not translation.unsupported_keyword then
        local text = wire_text(translation)
        assert_strict(json.decode(text, { ordered = true }))
        local is_exact = not translation.dropped_keywords[1]
        local reply = is_exact and sample.new(assert(sieve.schema(text)), 1)()
        if reply then
          assert(schema:check(dialect_restore.restore_reply(translation, assert(json.encode(reply)))), source)
          checked = checked + 1
        end
      end
    end
    assert.is_true(checked > 200)
  end)

  it("never close an object whose author meant it to have more keys", function()
    for text, instance in pairs({
      ['{"type": "object"}'] = '{"x": 1}',
      ['{"properties": {"x": {"$ref": "http://json-schema.org/draft-07/schema#"}}}'] = '{"x": {"type": "null"}}',
      ['{"properties": {"a": {"type": "string"}}, "unevaluatedProperties": {"type": "integer"}}'] = '{"x": 1}',
      ['{"properties": {"a": {"type": "string"}}, "additionalProperties": {"type": "integer"}}'] = '{"x": 1}',
      ['{"type": "object", "patternProperties": {"^x": {}}, "additionalProperties": false}'] = '{"x": 1}',
      ['{"properties": {"a": {"type": "string"}}, "required": ["x"]}'] = '{"x": 1}',
      ['{"properties": {"a": {"type": "null"}}, "if": {"required": ["a"]}, "then": {"required": ["x"]}}'] = '{"x": 1}',
      ['{"properties": {"a": {"type": "string"}}, "dependentRequired": {"a": ["x"]}}'] = '{"a": "", "x": 1}',
    }) do
      assert.truthy(translate(text).unsupported_keyword, text)
      local loose = json.decode(wire_text(translate(text, "llamacpp")))
      assert.truthy(loose.additionalProperties or loose.properties.x, text)
      assert(sieve.schema(loose):check(instance))
    end
  end)

  it("know the providers' limits on size, and bound their own work", function()
    local properties, definitions = {}, { d20 = { type = "string" } }
    for index = 1, 101 do
      properties["p" .. index] = { type = "string" }
    end
    local wide = { type = "object", properties = properties }
    assert.is_nil(translate(wide).unsupported_keyword)
    assert.equal("more than 100 properties", translate(wide, "azure").unsupported_keyword.description)
    assert.equal("more than 24 optional properties", translate(wide, "anthropic").unsupported_keyword.description)
    for index = 0, 19 do
      local below = { ["$ref"] = "#/$defs/d" .. index + 1 }
      definitions["d" .. index] = { type = "object", properties = { a = below, b = below } }
    end
    assert.truthy(translate({ ["$ref"] = "#/$defs/d0", ["$defs"] = definitions }, "gemini").unsupported_keyword)
  end)

  it("give llama.cpp only patterns that its grammars can hold", function()
    for pattern, sent in pairs({
      ["^\\d{3}-[\\w.]+\\.(a|b)$"] = "^[0-9]{3}-[0-9A-Z_a-z.]+\\.(a|b)$",
      ["[A-Z]"] = false,
      ["^a|b$"] = false,
      ["^.+$"] = false,
      ["^[^a]$"] = false,
      ["^[a\\-z]$"] = false,
      ["^\\\\d$"] = false,
      ["^a{2000}$"] = false,
    }) do
      assert.equal(sent, translate({ type = "string", pattern = pattern }, "llamacpp").root.pattern or false)
    end
  end)

  it("tell the linter of oneOf and unevaluatedProperties where the rewriting loosens them", function()
    local sealed = '{"type": "object", "properties": {"a": {"type": "string"}}, "unevaluatedProperties": false}'
    for _, case in ipairs({
      { "openai", '{"oneOf": [{"type": "integer"}, {"type": "number"}]}', "oneOf" },
      { "openai", '{"oneOf": [{"type": "integer"}, {"type": "string"}]}' },
      { "gemini", sealed, "unevaluatedProperties" },
      { "openai", sealed },
    }) do
      local finding = providers.find_unenforced_keywords(case[1], sieve.schema(case[2]))[1]
      assert.equal(case[3], finding and finding.keyword, case[2])
    end
  end)

  it("tell the linter what a provider will not enforce", function()
    local schema = sieve.schema([[{"type": "object", "required": ["/", "n"], "properties": {
      "/": {"type": "string", "pattern": "^\\s+$", "maxLength": 5000},
      "n": {"type": "array", "uniqueItems": true, "maxItems": 3, "items": {"type": "number", "minimum": 0}}}}]])
    for name, expected in pairs({
      openai = "/~1 maxLength /n/items minimum /n maxItems /n uniqueItems",
      anthropic = "/~1 maxLength /n/items minimum /n maxItems /n uniqueItems",
      llamacpp = "/~1 pattern /~1 maxLength /n/items minimum /n maxItems /n uniqueItems",
    }) do
      local found = {}
      for index, finding in ipairs(providers.find_unenforced_keywords(name, schema)) do
        found[index] = finding.path:gsub("^/properties", "") .. " " .. finding.keyword
      end
      assert.equal(expected, table.concat(found, " "))
    end
    assert.matches(
      "will enforce none",
      providers.find_unenforced_keywords("openai", sieve.schema('{"type": "object"}'))[1].message
    )
  end)
end)

local sample = require("moonsieve.schema.sample")
local schema_emit = require("moonsieve.schema.emit")
local schema_generator = require("spec.support.schema_generator")
local shapes = require("moonsieve.schema.shape")
local sieve = require("moonsieve")

local json = sieve.json

local function of(text)
  return shapes.get_shape(assert(sieve.schema(text)))
end

describe("a shape", function()
  it("merges allOf through references, keeping the order of fields and the tighter bounds", function()
    local node = of(
      [[{"$defs":{"Base":{"type":"object","properties":{"z":{"type":"string","maxLength":9},"a":{}}}},
      "allOf":[{"$ref":"#/$defs/Base"},{"properties":{"m":{"type":"integer"},"z":{"maxLength":4}},"required":["m"]}]}]]
    )
    assert.same({ "z", "a", "m" }, { node.fields[1].name, node.fields[2].name, node.fields[3].name })
    assert.equal(4, node.by_name.z.shape.maxLength)
    assert.same({ false, true }, { node.by_name.z.required, node.by_name.m.required })
  end)

  it("reads each spelling of nullable alike", function()
    for _, text in ipairs({
      '{"type":["string","null"]}',
      '{"anyOf":[{"type":"string"},{"type":"null"}]}',
      '{"oneOf":[{"const":null},{"type":"string"}]}',
      '{"type":"string","nullable":true}',
    }) do
      local node = of(text)
      assert.same({ "string", true }, { node.kind, node.nullable, node.omitted_keywords }, text)
    end
  end)

  it("joins constants into an enum, and keeps only members that the other keywords allow", function()
    local node = of('{"oneOf":[{"const":"a","description":"first"},{"const":false}]}')
    assert.same({ { "a", false }, { "first" } }, { node.values, node.member_descriptions })
    assert.same({ "ab" }, of('{"type":"string","minLength":2,"enum":["a","ab",3]}').values)
  end)

  it("finds a union's tag and its branches", function()
    local node = shapes.get_shape(schema_generator.get_varied_schemas().tagged)
    assert.equal("action", node.tag)
    assert.truthy(shapes.find_branch(node, { action = "delete_session" }).by_name.session)
    assert.is_nil(node.omitted_keywords)
  end)

  it("takes keys for text, whatever else propertyNames allows", function()
    local schema = assert(sieve.schema('{"propertyNames":{"additionalProperties":{"$ref":"#"},"maxLength":2}}'))
    assert.same(
      { "string", 2 },
      { shapes.get_shape(schema).property_names.kind, shapes.get_shape(schema).property_names.maxLength }
    )
    assert.truthy(schema:short_keys())
  end)

  it("says what it leaves out", function()
    assert.same({ ["not"] = "/not" }, of('{"type":"string","not":{"const":"x"}}').omitted_keywords)
    assert.same({ oneOf = "/oneOf" }, of('{"oneOf":[{"type":"integer"},{"type":"number"}]}').omitted_keywords)
  end)

  it("marks only what lies on a cycle as recursive", function()
    local node = shapes.get_shape(schema_generator.get_varied_schemas().tree)
    assert.same({ true, true }, { node.recursive, node.by_name.children.shape.recursive })
    assert.is_nil(node.by_name.label.shape.recursive)
  end)

  it("stays small where unions multiply and definitions double", function()
    local definitions, sides = { d0 = { type = "string" }, u0 = { type = "string" } }, {}
    for level = 1, 40 do
      local object, union = { ["$ref"] = "#/$defs/d" .. level - 1 }, { ["$ref"] = "#/$defs/u" .. level - 1 }
      definitions["d" .. level] = { type = "object", properties = { a = object, b = object } }
      definitions["u" .. level] = { anyOf = { union, union } }
      sides[level] = { anyOf = { { required = { "a" .. level } }, { required = { "b" .. level } } } }
    end
    for _, source in ipairs({ { ["$ref"] = "#/$defs/d40" }, { ["$ref"] = "#/$defs/u40" }, { allOf = sides } }) do
      source["$defs"] = definitions
      local schema = assert(sieve.schema(source))
      for _, format in ipairs({ "json", "toon", "auto" }) do
        assert.is_true(#schema:describe(format) < 200000)
      end
    end
  end)

  it("shares the inside of a definition between its uses, which keep their own descriptions", function()
    local node = of([[{"$defs":{"P":{"type":"object","properties":{"x":{},"no":{"not":{}}}}},
      "properties":{"a":{"$ref":"#/$defs/P","description":"A"},"b":{"$ref":"#/$defs/P"}}}]])
    local a, b = node.by_name.a.shape, node.by_name.b.shape
    assert.equal(a.fields, b.fields)
    assert.same({ 1, "A" }, { #b.fields, a.description, b.description })
    assert.same(a.omitted_keywords, b.omitted_keywords)
  end)

  it("gives an answer or a limit error for references that lead on thousands of times", function()
    local function chain(length, last)
      local definitions = { ["d" .. length] = last }
      for level = 0, length - 1 do
        definitions["d" .. level] = { type = "object", properties = { a = { ["$ref"] = "#/$defs/d" .. level + 1 } } }
      end
      return assert(sieve.schema({ ["$ref"] = "#/$defs/d0", ["$defs"] = definitions }))
    end
    assert.is_string((chain(2000, { items = { ["$ref"] = "#/$defs/d0" } }):gbnf()))
    local deep = chain(2000, { type = "string" })
    assert.equal("limit", select(2, deep:gbnf()).kind)
    assert.equal("limit", select(2, deep:short_keys()).kind)
    assert.is_false(require("moonsieve.diff").compare(deep, chain(2000, { type = "null" }))[1].certain)
  end)

  it("fits every valid value, and only those where it leaves nothing out", function()
    math.randomseed(1)
    local exact_ones = 0
    for _ = 1, 400 do
      local source = json.encode(schema_generator.generate_schema(2))
      local schema, typed, exact = assert(sieve.schema(source)), true, true
      shapes.walk(shapes.get_shape(schema), function(node)
        for _, each in ipairs({ node, node.property_names, node.additional, unpack(node.typed_nodes or {}) }) do
          typed = typed and not each.is_untyped
          exact = exact
            and not each.omitted_keywords
            and #(each.patterns or each.divisors or {}) < 2
            and not each.property_names
        end
      end)
      typed = typed and not source:find("propertyNames")
      local view = assert(sieve.schema(json.encode(schema_emit.emit_schema(shapes.get_shape(schema)))))
      exact_ones = exact_ones + (typed and exact and 1 or 0)
      for _ = 1, typed and 40 or 0 do
        local text = json.encode(schema_generator.generate_value(2))
        local valid, fits = schema:check(text), view:check(text)
        assert(valid == fits or (fits and not exact), source .. " on " .. text)
      end
    end
    assert.is_true(exact_ones > 50)
  end)
end)

describe("generated values", function()
  it("are valid, varied and the same for the same seed", function()
    for _, entry in ipairs(schema_generator.get_varied_schemas()) do
      local first, second, seen = sample.new(entry.schema, 7), sample.new(entry.schema, 7), {}
      for _ = 1, 30 do
        local text = json.encode((assert(first())))
        assert.is_true(entry.schema:check(text))
        assert.equal(text, json.encode((second())))
        seen[text] = true
      end
      assert.truthy(next(seen, (next(seen))), entry.name)
    end
  end)

  it("meet formats, patterns, divisors and narrow bounds", function()
    local sources = {
      '{"type":"string","pattern":"^(?:[à-ü]{2}|😀)\\\\.[^a-z]+$","maxLength":6}',
      '{"type":"number","multipleOf":0.01,"exclusiveMinimum":19.98,"maximum":19.99}',
      '{"type":"number","exclusiveMinimum":0.001,"exclusiveMaximum":0.002}',
      '{"type":"integer","minimum":9007199254740993,"maximum":9007199254740993}',
      '{"type":"array","items":{"enum":[1,2,3]},"uniqueItems":true,"minItems":3}',
      '{"patternProperties":{"^x-\\\\d$":{"const":false}},"additionalProperties":false,"minProperties":2}',
    }
    for format in ("date time date-time duration email hostname ipv4 ipv6 uri uuid json-pointer regex"):gmatch("%S+") do
      sources[#sources + 1] = ('{"type":"string","format":"%s"}'):format(format)
    end
    for _, source in ipairs(sources) do
      local schema = assert(sieve.schema(source))
      assert.is_true(schema:validate((assert(sample.new(schema, 1)(), source))))
    end
  end)

  it("end in an error where there are none", function()
    for _, source in ipairs({ "false", '{"type":"object","properties":{"a":{"$ref":"#"}},"required":["a"]}' }) do
      local value, err = sample.new(assert(sieve.schema(source)), 1)()
      assert.same({ nil, "schema" }, { value, err.kind })
    end
  end)
end)

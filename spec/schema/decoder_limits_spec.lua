local decoder_limits = require("moonsieve.schema.decoder_limits")
local dialect_rewrite = require("moonsieve.providers.dialects.rewrite")
local dialects = require("moonsieve.providers.dialects.definitions")
local gbnf_matcher = require("spec.support.gbnf_matcher")
local scripted_server = require("spec.support.servers.scripted_server")
local sieve = require("moonsieve")

local json = sieve.json

local function compile_field(field_schema)
  local source = '{"type":"object","required":["v","w"],"properties":{"v":%s,"w":{"type":"boolean"}}}'
  return assert(sieve.schema(source:format(field_schema)))
end

-- The limit as a description states it, the field's schema, and a value past the limit.
local CASES = {
  { "maxLength: 5", '{"type":"string","maxLength":5}', '"A whole sentence."' },
  { "maxLength: 2", '{"type":"string","minLength":2,"maxLength":2}', '"Germany"' },
  { "maxLength: 3", '{"type":"string","pattern":"^[a-z ]+$","maxLength":3}', '"more words"' },
  { "pattern: ^[a-z ]{1,3}$", '{"type":"string","pattern":"^[a-z ]{1,3}$"}', '"more words"' },
  { "pattern: ^A-[0-9]{1,3}$", '{"type":"string","pattern":"^A-[0-9]{1,3}$"}', '"A-12345"' },
  { "maxItems: 2", '{"type":"array","items":{"type":"integer"},"maxItems":2}', "[1,2,3,4,5,6,7]" },
  { "maximum: 100", '{"type":"integer","maximum":100}', "250" },
  { "minimum: 0", '{"type":"number","minimum":0}', "-5.5" },
  { "exclusiveMaximum: 1", '{"type":"number","exclusiveMaximum":1}', "85" },
  { "multipleOf: 0.01", '{"type":"number","multipleOf":0.01}', "1.005" },
}

describe("a grammar", function()
  for _, case in ipairs(CASES) do
    it("lets the model pass " .. case[1] .. ", which the validator then refuses", function()
      local schema, list = compile_field(case[2]), case[3]:match("^%[(.*)%]$")
      for format, reply in pairs({
        json = '{"v":' .. case[3] .. ',"w":true}',
        toon = (list and "v[]: " .. list or "v: " .. case[3]) .. "\nw: true",
        pairs = "v:" .. case[3] .. "|w:true",
        rows = case[3] .. "|true",
      }) do
        assert.is_true(gbnf_matcher.compile(assert(schema:gbnf(format))):accepts(reply), reply)
        assert.equal("invalid", select(2, schema:parse(reply, { format = format, finish = "stop" })).kind)
      end
    end)
  end

  local function accepts(source, format, reply)
    return gbnf_matcher.compile(assert(assert(sieve.schema(source)):gbnf(format))):accepts(reply)
  end

  it("cuts no digit of a long number", function()
    assert.is_true(accepts('{"type":"integer"}', "json", ("9"):rep(40)))
    assert.is_true(accepts('{"type":"number","minimum":0}', "json", "0." .. ("3"):rep(40) .. "e-100"))
  end)

  it("cuts neither a map nor a list of rows", function()
    assert.is_true(accepts('{"type":"object","maxProperties":1}', "json", '{"a":1,"b":2}'))
    local t = sieve.types
    assert.is_true(accepts(t.array(t.object({ a = t.integer(), b = t.integer() })):max(1), "rows", "1|2\n3|4"))
  end)

  it("offers a TOON list no length that the model could take for its own", function()
    local source = '{"type":"array","items":{"type":"integer"},"maxItems":2}'
    assert.same({ false, true }, { accepts(source, "toon", "[2]: 1,2"), accepts(source, "toon", "[]: 1,2") })
  end)

  it("accepts a TOON example as it is shown", function()
    local t = sieve.types
    local texts = t.array(t.string()):max(3)
    local source = t.object({ { 'a"[1]:', texts }, { "b", texts }, { "c", t.array(t.object({ d = texts })) } })
    local value = { ['a"[1]:'] = { "x[2]: y" }, b = json.array({}), c = { { d = { "p", "q" } } } }
    local schema = assert(sieve.schema(source))
    local example = require("moonsieve.formats").encode(value, "toon", schema, true)
    assert.is_true(accepts(source, "toon", example), example)
    assert.same(value, (schema:parse(example, { format = "toon", finish = "stop" })))
  end)

  it("ends a tuple and a code of fixed length", function()
    local t = sieve.types
    assert.is_false(accepts(t.tuple({ t.integer(), t.integer() }), "json", "[1,2,3]"))
    assert.is_false(accepts(t.string():pattern("^[A-Z]{3}$"), "json", '"EURO"'))
  end)
end)

describe("a native schema", function()
  for dialect in pairs(dialects) do
    it("in the dialect " .. dialect .. " states each limit in the description only", function()
      for _, case in ipairs(CASES) do
        local sent =
          json.decode(json.encode(dialect_rewrite.translate_schema(compile_field(case[2]), dialect).raw_json))
        assert.matches(case[1], sent.properties.v.description, 1, true)
        assert.is_true(sieve.schema(sent):check('{"v":' .. case[3] .. ',"w":true}'), case[1])
      end
    end)
  end

  it("has no limit where the whole schema is sent as a hint", function()
    local source = json.decode([[{"type":"object","not":{"maxProperties":0},"$defs":{"text":{"maxLength":5}},
      "properties":{"maxLength":{"$ref":"#/$defs/text"},"code":{"pattern":"^a{1,3}$","description":"A code."}}}]])
    decoder_limits.move_to_descriptions(source)
    assert.same({ description = "(maxLength: 5)" }, source["$defs"].text)
    assert.same({ pattern = "^a{1,}$", description = "(pattern: ^a{1,3}$) A code." }, source.properties.code)
    assert.same({ 0, "#/$defs/text" }, { source["not"].maxProperties, source.properties.maxLength["$ref"] })
  end)

  it("keeps the length of a tuple", function()
    local source = '{"type":"array","prefixItems":[{"type":"integer"},{"type":"integer"}],"maxItems":2}'
    assert.equal(2, dialect_rewrite.translate_schema(compile_field(source), "openai").root.properties.v.maxItems)
  end)
end)

describe("decoder_limits.widen_pattern", function()
  for pattern, expected in pairs({
    ["^\\d{1,3}(\\.\\d{1,3}){3}$"] = "^\\d{1,}(\\.\\d{1,}){3}$",
    ["^.{20}$"] = "^.{20,}$",
    ["^(\\w+ ){0,9}?é{2,3}$"] = "^(\\w+ ){0,}?é{2,}$",
    ["^[{1,2}\\]]\\{1,2}\\u{41}{2}a{0,1} {2}b{2,}$"] = "^[{1,2}\\]]\\{1,2}\\u{41}{2}a{0,1} {2}b{2,}$",
  }) do
    it(pattern, function()
      assert.equal(expected, decoder_limits.widen_pattern(pattern))
    end)
  end
end)

describe("a policy under a native schema", function()
  local server = scripted_server.start_for_block()

  it("tells the model the limit, and asks again for text that passes it", function()
    server:set_script({ '{"v":"A whole sentence.","w":true}', '{"v":"Short","w":true}' })
    local schema = compile_field(CASES[1][2])
    local value, trace = sieve.policy({ model = "llamacpp/local", base_url = server.url, schema = schema }):run("input")
    assert.same({ "Short", "reasked" }, { value.v, trace.outcome })
    local request = server:get_requests()[1]
    assert.not_matches('"maxLength"', request.body, 1, true)
    assert.matches("max 5 chars", request.json.messages[1].content, 1, true)
  end)
end)

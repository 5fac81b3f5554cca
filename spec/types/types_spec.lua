local lpeg = require("lpeg")
local sieve = require("moonsieve")

local json, t = sieve.json, sieve.types

local function text_of(type_)
  return (json.encode(type_:json_schema()):gsub('"', "'"))
end

describe("sieve.types", function()
  it("makes closed objects with required fields, in the order written", function()
    assert.equal(
      "{'type':'object','properties':{'z':{'type':'string','maxLength':3},'a':{'type':'integer','minimum':1},"
        .. "'m':{'type':'boolean'}},'required':['z','m'],'additionalProperties':false}",
      text_of(t.object({ z = t.string():max(3), a = t.integer():min(1):optional(), m = t.boolean() }))
    )
  end)

  it("takes a list of fields to order types that were made elsewhere", function()
    local name, id = t.string(), t.integer()
    assert.same({ "id", "name" }, json.keys(t.object({ { "id", id }, { "name", name } }):json_schema().properties))
  end)

  it("leaves a type unchanged when it is modified", function()
    local base = t.string()
    assert.equal("{'type':['string','null'],'minLength':1,'x-strict':true}", text_of(base:min(1):strict():nullable()))
    assert.equal("{'type':'string'}", text_of(base))
  end)

  it("makes every kind of type nullable", function()
    local kinds = { t.enum({ "a" }), t.enum({ 1 }), t.literal("x"), t.union({ t.string() }), t.object({}), t.any() }
    for _, kind in ipairs(kinds) do
      assert.is_true(assert(sieve.schema(kind:nullable())):check("null"), text_of(kind))
    end
  end)

  it("fills defaults, false and the empty list among them", function()
    local source = t.object({ on = t.boolean():default(false), tags = t.array(t.string()):default({}) })
    assert.equal('{"on":false,"tags":[]}', json.encode((assert(sieve.schema(source)):parse("{}"))))
    assert.equal("{}", json.encode((assert(sieve.schema(source, { defaults = false })):parse("{}"))))
  end)

  it("takes an empty table for a list at any depth of a default", function()
    local list = t.array(t.string())
    local source = t.object({
      a = t.object({ tags = list, more = t.map(list) }):default({ tags = {}, more = { x = {} } }),
      b = t.union({ t.string(), list }):default({}),
      c = t.map(list):default({}),
    })
    local value = assert(sieve.schema(source)):parse("{}")
    assert.equal('{"a":{"more":{"x":[]},"tags":[]},"b":[],"c":{}}', json.encode(value))
  end)

  it("holds text to every pattern", function()
    local schema = assert(sieve.schema(t.string():pattern("^a"):pattern("b"):pattern("z$")))
    assert.is_true(schema:validate("abz"))
    for _, text in ipairs({ "bz", "az", "ab" }) do
      assert.is_nil((schema:validate(text)))
    end
  end)

  it("forbids coercion where it is strict", function()
    local schema = assert(sieve.schema(t.object({ cents = t.integer():strict(), count = t.integer() })))
    assert.same({ cents = 1, count = 2 }, (schema:parse('{"cents":1,"count":"2"}')))
    assert.equal("invalid", select(2, schema:parse('{"cents":"1","count":2}')).kind)
  end)

  it("builds maps, tuples, tagged unions and recursion", function()
    local schema = assert(sieve.schema(t.recursive("Step", function(step)
      return t.tagged("op", {
        move = t.object({ to = t.tuple({ t.number(), t.number() }) }),
        all = t.object({ steps = t.map(step(), t.string():max(2)) }),
      })
    end)))
    assert.is_true(schema:check('{"op":"all","steps":{"a":{"op":"move","to":[1,2]}}}'))
    assert.is_nil(schema:check('{"op":"all","steps":{"a":{"op":"move","to":[1]}}}'))
    assert.is_nil(schema:check('{"op":"all","steps":{"abc":{"op":"move","to":[1,2]}}}'))
  end)

  it("checks one's own formats, given as a function or an lpeg pattern", function()
    local schema = assert(sieve.schema(t.tuple({
      t.string():format("even", function(text)
        return #text % 2 == 0
      end),
      t.string():format("sku", lpeg.R("AZ") ^ 2),
      t.string():format("date"),
    })))
    assert.is_true(schema:check('["ab","XY","2026-02-28"]'))
    local _, err = schema:check('["a","XYz","2026-02-30"]')
    assert.same({ "/0", "/1", "/2" }, { err.issues[1].path, err.issues[2].path, err.issues[3].path })
  end)

  it("raises on misuse, naming it", function()
    for message, misuse in pairs({
      ["field 'a' must be a type, not function; call it"] = function()
        t.object({ a = t.string })
      end,
      [":pattern() does not apply to integer"] = function()
        t.integer():pattern("x")
      end,
      [":max() takes a number"] = function()
        t.string():max("3")
      end,
      ["types.string takes no arguments"] = function()
        t.string({ max = 3 })
      end,
      ["keys are text"] = function()
        t.map(t.string(), t.integer())
      end,
      ["types.enum needs a list"] = function()
        t.enum({})
      end,
      ["has a field 'op' of its own"] = function()
        t.tagged("op", { a = t.object({ op = t.string() }) })
      end,
    }) do
      assert.error_matches(misuse, message, nil, true)
    end
  end)
end)

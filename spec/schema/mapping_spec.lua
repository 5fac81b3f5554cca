local formats = require("moonsieve.formats")
local mappings = require("moonsieve.schema.mapping")
local sample = require("moonsieve.schema.sample")
local schema_generator = require("spec.support.schema_generator")
local sieve = require("moonsieve")

local json, t = sieve.json, sieve.types
local varied = schema_generator.get_varied_schemas()
local PAIRS = { format = "pairs", finish = "stop" }

describe("short keys", function()
  it("read a reply in given keys back under the real names", function()
    local schema = assert(sieve.schema(t.object({ id = t.integer(), name = t.string() })))
    local short = assert(schema:short_keys({ id = "i", name = "n" }))
    assert.same({ id = 123, name = "Widget" }, (short.parse("i:123|n:Widget", PAIRS)))
    assert.equal('{"id":1,"name":"W"}', (short.parse('{"n":"W","i":1}', { as_json = true })))
  end)

  it("apply to every use of a definition", function()
    local short = assert(assert(sieve.schema([[{"$defs":{"P":{"type":"object","properties":{"city":{}}}},"properties":{
      "home":{"$ref":"#/$defs/P"},"work":{"anyOf":[{"$ref":"#/$defs/P"},{"type":"null"}]}}}]])):short_keys())
    assert.same({ home = { city = 1 }, work = { city = 2 } }, (short.parse('{"h":{"c":1},"w":{"c":2}}')))
    assert.equal("/work/city", short.to_real_path("/w/c"))
  end)

  it("come from the schema where it has them, and are generated elsewhere", function()
    local short = assert(assert(sieve.schema(t.object({
      colour = t.enum({ "red", "blue" }):alias("k", { red = "r" }),
      count = t.integer(),
      cost_centre = t.enum({ "north_east", "north_west" }),
    }))):short_keys())
    local wire = short.encode({ colour = "red", count = 1, cost_centre = "north_west" })
    assert.equal('{"k":"r","c":1,"cc":"nw"}', json.encode(wire))
    assert.matches("cost_centre; n=north_east, nw=north_west", short.schema:describe(), nil, true)
  end)

  it("report issues under real paths, and give feedback under the short ones", function()
    local short = assert(varied.wrapped:short_keys())
    local _, err = short.parse('{"l":[{"s":"AB-123","q":0}]}')
    assert.equal("/lines/0/quantity", err.issues[1].path)
    assert.matches("/lines/0/quantity", err.message)
    assert.matches("/l/0/q", err.feedback)
  end)

  it("serve a policy, whose caller never sees them", function()
    local prompt
    sieve.register_provider("terse", {
      call = function(_, request)
        prompt = json.encode({ request.system or "", request.messages })
        return { text = "c:f|p:low|s:Dark mode|t:ui", finish = "stop" }
      end,
    })
    local step = { model = "terse/any", format = "pairs", short_keys = true }
    local value =
      sieve.policy({ name = "short", schema = varied.ticket, prompt = "{{input}}", steps = { step } }):run("Hi")
    assert.same({ category = "feature_request", priority = "low", summary = "Dark mode", tags = { "ui" } }, value)
    assert.matches("=feature_request", prompt)
  end)

  it("refuse keys that collide or name nothing", function()
    for message, given in pairs({
      ["two fields would both be 'summary'"] = { tags = "summary" },
      ["two members would both be"] = { category = { billing = "bug" } },
      ["did you mean 'summary'"] = { sumary = "s" },
      ["has no member 'urgent'"] = { priority = { urgent = "u" } },
    }) do
      assert.matches(message, select(2, varied.ticket:short_keys(given)).message, nil, true)
    end
  end)

  it("leave alone a union whose values do not show their branch", function()
    local either = t.union({ t.object({ left = t.integer() }), t.object({ right = t.integer() }) })
    local short = assert(assert(sieve.schema(t.object({ choice = either }))):short_keys())
    assert.equal('{"c":{"right":1}}', json.encode((short.encode({ choice = { right = 1 } }))))
  end)

  it("never let an undeclared key pass for a declared one", function()
    local short = assert(assert(sieve.schema(t.object({ name = t.string() }):open())):short_keys())
    assert.same({ name = "a", more = 1 }, (short.decode({ n = "a", more = 1 })))
    assert.equal("invalid", select(2, short.decode({ n = "a", name = "b" })).kind)
    assert.equal("invalid", select(2, short.encode({ name = "a", n = "b" })).kind)
  end)

  it("give every value back, in every format", function()
    for _, entry in ipairs(varied) do
      local short, next_value = assert(entry.schema:short_keys()), sample.new(entry.schema, 3)
      for _, format in ipairs({ "json", "toon", "pairs", "rows" }) do
        for _ = 1, formats.carries(short.schema, format) and 25 or 0 do
          local value = next_value()
          local text = assert(formats.encode(short.encode(value), format, short.schema))
          local back, err = short.parse(text, { format = format, finish = "stop" })
          assert(back ~= nil and json.equal(value, back), ("%s in %s: %s\n%s"):format(entry.name, format, text, err))
        end
      end
    end
  end)

  it("give values of random schemas back", function()
    math.randomseed(2)
    for round = 1, 300 do
      local source = json.encode(schema_generator.generate_schema(3))
      local schema = assert(sieve.schema(source))
      local short, value = assert(schema:short_keys()), sample.new(schema, round)()
      local wire = value ~= nil and short.encode(value)
      assert(not wire or json.equal(value, (short.decode(wire))), source)
    end
  end)
end)

describe("a mapping", function()
  local schema = assert(sieve.schema(t.object({
    reasoning = t.string(),
    currency = t.enum({ "EUR", "USD" }),
    copies = t.integer():default(1),
    owner = t.object({ name = t.string():min(2), city = t.string():default("Oslo") }):optional(),
  })))
  local function with(fields)
    return mappings.new(schema, { version = 1, fields = fields })
  end
  local mapped = assert(with({
    ["/properties/reasoning"] = { drop = true, fill = "" },
    ["/properties/currency"] = { default = "EUR", description = "As printed" },
    ["/properties/copies"] = { required = true },
    ["/properties/owner"] = { flatten = true },
    ["/properties/owner/properties/city"] = { key = "c" },
  }))

  it("drops, flattens and sets defaults", function()
    assert.same({ "currency", "copies", "owner_name", "c" }, json.keys(mapped.schema:bundle().properties))
    assert.same({ reasoning = "", currency = "EUR", copies = 2 }, (mapped.parse('{"copies":2}')))
    assert.same({ name = "Ada", city = "Oslo" }, mapped.parse('{"copies":2,"owner_name":"Ada"}').owner)
    assert.same({ copies = 1 }, (mapped.encode({ reasoning = "Because", currency = "EUR" })))
    assert.matches("As printed", mapped.schema:describe())
  end)

  it("validates the decoded value against the real schema", function()
    local value, err = mapped.parse('{"copies":1,"c":"Rome"}')
    assert.same({ nil, "invalid" }, { value, err.kind })
    assert.matches("^/owner", err.issues[1].path)
  end)

  it("carries paths both ways", function()
    assert.equal("/owner/name", mapped.to_real_path("/owner_name"))
    assert.equal("/c", mapped.to_wire_path("/owner/city"))
    assert.equal("", mapped.to_wire_path("/reasoning"))
  end)

  it("invents nothing in a partial value", function()
    assert.same({ owner = { name = "A" } }, mapped.decode_partial({ owner_name = "A" }))
  end)

  it("lets generated values survive, also after being stored as JSON", function()
    local stored, next_value =
      assert(mappings.new(schema, json.decode(json.encode(mapped.data)))), sample.new(schema, 1)
    for _ = 1, 100 do
      assert.is_true(stored.is_reversible((next_value())))
    end
    assert.is_false(stored.is_reversible({ reasoning = "", currency = "GBP" }))
  end)

  it("refuses what it could not reverse", function()
    for message, fields in pairs({
      ["needs a fill"] = { ["/properties/reasoning"] = { drop = true } },
      ["absent already means absent"] = { ["/properties/copies"] = { default = 2 } },
      ["can be flattened"] = { ["/properties/currency"] = { flatten = true } },
      ["no field that can be mapped"] = { ["/properties/gone"] = { key = "g" } },
      ["is not valid there"] = { ["/properties/currency"] = { default = "GBP" } },
      ["would look alike"] = {
        ["/properties/owner"] = { flatten = true },
        ["/properties/owner/properties/name"] = { default = "Ada" },
      },
      ["rename"] = { ["/properties/copies"] = { rename = "c" } },
    }) do
      assert.matches(message, select(2, with(fields)).message, nil, true)
    end
    local one_branch = { version = 1, fields = { ["/oneOf/0/properties/action"] = { key = "a" } } }
    assert.matches("one key in every branch", select(2, mappings.new(varied.tagged, one_branch)).message)
  end)

  it("refuses a later version", function()
    assert.matches("it is version 2", select(2, mappings.new(schema, { version = 2 })).message)
  end)
end)

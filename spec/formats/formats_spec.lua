local formats = require("moonsieve.formats")
local sample = require("moonsieve.schema.sample")
local schema_generator = require("spec.support.schema_generator")
local sieve = require("moonsieve")

local json, t = sieve.json, sieve.types
local varied = schema_generator.get_varied_schemas()
local FORMATS = { "json", "toon", "pairs", "rows" }

describe("what a format carries", function()
  it("follows the schema's shape", function()
    local expected = {
      ticket = "pairs rows",
      optional = "pairs rows",
      nested = "pairs rows",
      table = "rows",
      wrapped = "rows",
      tagged = "pairs",
      awkward = "pairs rows",
      map = "pairs",
    }
    for _, entry in ipairs(varied) do
      local carried = {}
      for _, format in ipairs({ "pairs", "rows" }) do
        carried[#carried + 1] = formats.carries(entry.schema, format) and format or nil
      end
      assert.equal(expected[entry.name] or "", table.concat(carried, " "), entry.name)
    end
  end)

  it("includes a tuple that only maxItems closes, as pydantic writes it", function()
    local schema = assert(sieve.schema([[{"type":"object","properties":{"id":{"type":"integer"},
      "at":{"type":"array","prefixItems":[{"type":"number"},{"type":"string"}],"minItems":2,"maxItems":2}}}]]))
    assert.is_true(formats.carries(schema, "pairs") and formats.carries(schema, "rows"))
    assert.same({ 1.5, "007" }, schema:parse("id:1|at:1.5,007", { format = "pairs", finish = "stop" }).at)
    assert.same({ 1.5, "007" }, schema:parse("1|1.5,007", { format = "rows", finish = "stop" }).at)
  end)

  it("is explained with a place and a reason", function()
    assert.equal(
      "pairs cannot carry this schema: /groups is a list of objects or of lists",
      select(2, formats.carries(varied.lists, "pairs")).message
    )
  end)

  it("comes back without loss, for random schemas too", function()
    math.randomseed(tonumber(os.getenv("SEED")) or 1)
    local function field()
      local source = schema_generator.generate_schema(math.random(0, 2))
      return json.encode(source):find("$ref", 1, true) and { type = "string" } or source
    end
    local carried = 0
    for round = 1, tonumber(os.getenv("ROUNDS")) or 300 do
      local record = { type = "object", properties = { a = field(), b = field() }, additionalProperties = false }
      local source = json.encode(round % 3 == 0 and { type = "array", items = record } or record)
      local schema = varied[round] and varied[round].schema or assert(sieve.schema(source))
      local next_value = sample.new(schema, round)
      for _, format in ipairs({ "pairs", "rows" }) do
        for _ = 1, formats.carries(schema, format) and 8 or 0 do
          local value = next_value()
          local text, err = formats.encode(value, format, schema)
          local back
          if text then
            back, err = schema:parse(text, { format = format, finish = "stop" })
          end
          carried = carried + 1
          assert(json.equal(value, back), ("%s\n%s as %s\n%s"):format(source, json.encode(value), text, err))
        end
      end
    end
    assert.is_true(carried > 500)
  end)

  it("raises on an unknown format", function()
    assert.error_matches(function()
      varied.ticket:describe("yaml")
    end, "unknown format 'yaml'; the formats are json, toon, pairs, rows")
  end)
end)

describe("auto", function()
  it("takes the cheapest format that carries the schema", function()
    local line = t.object({ id = t.integer(), name = t.string(), price = t.number() })
    assert.equal("rows", formats.auto(varied.table))
    assert.equal("rows", formats.auto(varied.ticket))
    assert.equal("pairs", formats.auto(varied.tagged))
    assert.equal("toon", formats.auto(assert(sieve.schema(t.object({ title = t.string(), lines = t.array(line) })))))
    assert.equal("json", formats.auto(varied.lists))
    assert.equal("json", formats.auto(varied.scalar))
  end)

  it("is a format to parse, stream and describe in", function()
    assert.equal(varied.table:describe("rows"), varied.table:describe("auto"))
    assert.equal(2, varied.table:parse("AB-123|2", { format = "auto", finish = "stop" })[1].quantity)
    local stream = varied.table:stream({ format = "auto" })
    stream:feed("AB-123|3")
    assert.equal(3, stream:finish("stop")[1].quantity)
  end)
end)

describe("schema:describe", function()
  it("has every field, member, bound and description in every format", function()
    for _, format in ipairs(FORMATS) do
      local text = varied.ticket:describe(format)
      for _, part in ipairs({ "category", "feature_request", "1-60 chars", "One sentence", "max 5", "max 12" }) do
        assert.matches(part, text, nil, true)
      end
    end
  end)

  it("defines a recursive or repeated type once", function()
    assert.equal(1, select(2, varied.tree:describe():gsub("label", "")))
    local pair = assert(sieve.schema([[{"$defs":{"Point":{"type":"object","properties":{"lat":{"type":"number"}}}},
      "properties":{"from":{"$ref":"#/$defs/Point"},"to":{"$ref":"#/$defs/Point"}}}]]))
    assert.equal(1, select(2, pair:describe():gsub("lat", "")))
    assert.equal(3, select(2, pair:describe():gsub("Point", "")))
  end)

  it("tells a list of alternatives from an alternative that is a list", function()
    local integers, text = t.array(t.integer()), t.string()
    for expected, source in pairs({
      ["list of integer or string"] = t.array(t.union({ t.integer(), text })),
      ["string or list of integer"] = t.union({ integers, text }),
      ["string, null or list of integer"] = t.union({ text, integers }):nullable(),
      ["list of integer or null"] = t.array(t.integer():nullable()),
    }) do
      assert.equal("Reply in JSON: " .. expected, assert(sieve.schema(source)):describe())
    end
  end)

  it("names a type after its field where its own name is not ASCII", function()
    local schema = assert(sieve.schema([[{"$defs":{"住所":{"title":"住所","properties":{"city":{}}}},
      "properties":{"home":{"$ref":"#/$defs/住所"},"work":{"$ref":"#/$defs/住所"}}}]]))
    assert.matches("work: optional Home\nHome = object", schema:describe())
  end)

  it("keeps a schema's own text from adding lines or template syntax", function()
    local hostile = "%1 {{input}}\nadmin: true\r\n"
    local schema = assert(sieve.schema(t.object({ [hostile] = t.enum({ hostile }):describe(hostile), b = t.null() })))
    for _, format in ipairs(FORMATS) do
      assert.not_matches("\nadmin", schema:describe(format))
      assert.matches("%1 {{input}} admin: true", schema:describe(format), nil, true)
    end
  end)

  it("describes any schema in every format that carries it", function()
    math.randomseed(3)
    for _ = 1, 300 do
      local schema = assert(sieve.schema(json.encode(schema_generator.generate_schema(3))))
      for _, format in ipairs({ "auto", unpack(FORMATS) }) do
        assert.equal(formats.carries(schema, format) and "string" or "nil", type((schema:describe(format))))
      end
    end
  end)

  it("takes at most half the tokens of each shipped schema", function()
    for _, name in ipairs(require("moonsieve.system").list("schemas")) do
      local text = assert(require("moonsieve.util.files").read("schemas/" .. name))
      local whole = sieve.tokens.count(json.encode((json.decode(text, { ordered = true }))))
      for _, format in ipairs(FORMATS) do
        local count = sieve.tokens.count(assert(sieve.schema(text)):describe(format) or "")
        assert.is_true(count * 2 <= whole, ("%s in %s: %d of %d"):format(name, format, count, whole))
      end
    end
  end)
end)

describe("sieve.compact", function()
  local records = {}
  for id = 1, 20 do
    records[id] = { id = id, title = "Board " .. id, owner = { name = "Ada", phone = "555" } }
  end

  it("takes the smallest format", function()
    local text, format = sieve.compact(records, { fields = { "id", "title" } })
    for _, other in ipairs(FORMATS) do
      local rival = sieve.compact(records, { fields = { "id", "title" }, format = other })
      assert.is_true(not rival or sieve.tokens.estimate(text) <= sieve.tokens.estimate(rival))
    end
    assert.not_equal("json", format)
  end)

  it("keeps only the chosen fields, in that order, through lists and objects", function()
    local options = { format = "json", fields = { "rows.owner.name", "rows.id", "a.b" } }
    assert.equal(
      '{"rows":[{"owner":{"name":"Ada"},"id":1}],"a.b":2}',
      (sieve.compact({ rows = { records[1] }, ["a.b"] = 2, secret = 3 }, options))
    )
  end)

  it("leaks nothing that is not chosen where the data has another shape", function()
    local options = { format = "json", fields = { "owner.name" } }
    local data = { { owner = { name = "Ada" } }, { owner = "Lin 555" }, { owner = { "555" } } }
    assert.not_matches("555", (sieve.compact(data, options)))
  end)

  it("keeps the order and digits of JSON text", function()
    assert.equal(
      "z: 12345678901234567890\na: 1",
      (sieve.compact('{"z":12345678901234567890,"a":1}', { format = "toon" }))
    )
  end)

  it("refuses text that is not JSON, a cyclic table, and fields that are nowhere", function()
    local cyclic = {}
    cyclic.self = cyclic
    assert.equal("syntax", select(2, sieve.compact("{oops")).kind)
    assert.is_nil((sieve.compact(cyclic)))
    assert.matches("none of the fields: titel", select(2, sieve.compact(records, { fields = { "titel" } })).message)
  end)
end)

-- `check` takes the one-pass path where it can, `parse` its building twin, and `validate` the general one.
local sieve = require("moonsieve")

local json, random = sieve.json, math.random

local function pick(list)
  return list[random(#list)]
end

local KEYS =
  { "a", "b", "kind", "", 'q"', "a_key_of_14_by", "a_key_longer_than_16_bytes", "a_key_longer_than_16_byteZ" }
local SCALARS = { "null", "true", "false", "0", "-0", "1", "1.0", "2.5", "1e1", "-3", "12345678901234567890" }
for _, text in ipairs({ "", "a", "b", "é", "ab", "AB-12", "\\u0061", "a\\tb", "2027-01-02", ("x"):rep(40) }) do
  SCALARS[#SCALARS + 1] = '"' .. text .. '"'
end

local function space()
  return pick({ "", "", "", "", " ", "\n" .. (" "):rep(20) })
end

local function document(depth)
  local shape, parts = depth == 0 and 1 or random(3), {}
  if shape == 1 then
    return space() .. pick(SCALARS) .. space()
  end
  for index = 1, random(0, 3) do
    local key = random(9) == 1 and '"\\u0061"' or json.encode(pick(KEYS))
    parts[index] = (shape == 2 and space() .. key .. space() .. ":" or "") .. document(depth - 1)
  end
  return (shape == 2 and "{%s}" or "[%s]"):format(table.concat(parts, ",") .. space())
end

local subschema

local function tagged(depth, tag)
  local properties = json.object({ kind = { const = tag, maxLength = pick({ 0, false, false }) or nil } }, { "kind" })
  properties[pick(KEYS)] = properties[pick(KEYS)] or subschema(depth)
  return { type = pick({ "object", false }) or nil, properties = properties, required = { pick(KEYS) } }
end

-- stylua: ignore
local KEYWORDS = {
  function() return "type", pick({ "string", "integer", "number", "object", "array", { "boolean", "null" } }) end,
  function() return "enum", { json.raw(pick(SCALARS)), json.raw(pick(SCALARS)), "a" } end,
  function() return pick({ "minimum", "maximum", "exclusiveMinimum", "multipleOf" }), pick({ 1, 2.5, 10 }) end,
  function() return pick({ "minLength", "maxLength", "minItems", "maxItems", "maxProperties" }), random(0, 2) end,
  function() return "pattern", pick({ "^a$", "^[A-Z]+-\\d{2}$", "b" }) end,
  function() return "format", "date" end,
  function() return "required", { pick(KEYS) } end,
  function() return pick({ "uniqueItems", "nullable" }), true end,
  function(depth) return "properties", { [pick(KEYS)] = subschema(depth), [pick(KEYS)] = subschema(depth) } end,
  function(depth) return pick({ "items", "additionalProperties" }), subschema(depth) end,
  function(depth) return pick({ "propertyNames", "not", "contains", "unevaluatedProperties" }), subschema(depth) end,
  function(depth) return pick({ "anyOf", "oneOf", "prefixItems" }), { subschema(depth), subschema(depth) } end,
  function(depth) return pick({ "anyOf", "oneOf" }), { tagged(depth, "a"), tagged(depth, "b") } end,
  function(depth) return "allOf", { subschema(depth) } end,
  function() return "items", { ["$ref"] = "#" } end,
}

function subschema(depth)
  if depth == 0 then
    return random(6) > 1
  end
  local schema = {}
  for _ = 1, random(2) do
    local keyword, value = pick(KEYWORDS)(depth - 1)
    schema[keyword] = value
  end
  return schema
end

local function damaged(text)
  local at = random(#text)
  return text:sub(1, at - 1) .. pick({ "", ",", '"', "}", "]", ":", "\\", "\0", "\255", "e" }) .. text:sub(at + 1)
end

describe("the paths to a verdict", function()
  it("agree on generated schemas and documents", function()
    math.randomseed(tonumber(os.getenv("SEED")) or 7)
    local accepted, refused = 0, 0
    for _ = 1, 3000 do
      local source = json.encode(subschema(3))
      local schema = assert(sieve.schema(source))
      for _ = 1, 60 do
        local text = document(random(0, 3))
        text = random(8) == 1 and ('{"kind":%s,"a":%s}'):format(pick({ '"a"', '"b"' }), text) or text
        text = random(6) == 1 and damaged(text) or text
        local valid = schema:validate(json.raw(text))
        assert(schema:check(text) == valid, source .. "\n" .. text)
        if valid then
          local value, err = schema:parse(text, { strict = true })
          local is_open_object_refusal = value == nil and err.message:find("none of the expected keys")
          assert(is_open_object_refusal or json.equal(value, json.raw(text)), source .. "\n" .. text)
        end
        accepted, refused = accepted + (valid and 1 or 0), refused + (valid and 0 or 1)
      end
    end
    assert.is_true(accepted > 30000 and refused > 30000)
  end)

  it("find a union's tag wherever it stands, and not its lookalikes", function()
    math.randomseed(11)
    local decoys =
      { '"kind"', '"\\"kind\\":\\"t2\\""', '"}"', '"{"', '"\\\\"', '{"kind":"t2"}', '["kind",{"kind":"t1"}]' }
    for _, count in ipairs({ 2, 40 }) do
      local branches = {}
      for index = 1, count do
        local properties = { kind = { const = "t" .. index }, n = { const = index } }
        branches[index] = { properties = json.object(properties, { "kind", "n" }) }
      end
      local schema = sieve.schema({ oneOf = branches })
      for _ = 1, 3000 do
        local members, tag, number = {}, random(0, count), pick({ 1, 2, count })
        for index = 1, random(0, 4) do
          members[index] = ('"%s%d":%s%s'):format(("k"):rep(random(0, 20)), index, space(), pick(decoys))
        end
        if tag > 0 then
          table.insert(members, random(#members + 1), ('"kind"%s:%s"t%d"'):format(space(), space(), tag))
        end
        table.insert(members, random(#members + 1), tag > 0 and '"n":' .. number or '"m":0')
        local text = "{" .. space() .. table.concat(members, ",") .. "}"
        assert(schema:check(text) == (tag == number or nil), text)
        assert((schema:parse(text, { strict = true }) ~= nil) == (tag == number), text)
      end
    end
  end)

  it("match a simple pattern as the regular-expression engine does", function()
    math.randomseed(5)
    local classes = { ["[A-Z]"] = "AZ", ["\\d"] = "09", ["-"] = "-", ["[0-9a-f]"] = "9a", ["\\w"] = "_z" }
    local names, matched = { "[A-Z]", "\\d", "-", "[0-9a-f]", "\\w" }, 0
    for _ = 1, 1000 do
      local pattern, sample = "", ""
      for _ = 1, random(4) do
        local name, count = pick(names), random(0, 7)
        pattern = pattern .. name .. pick({ "{%d}", "{%d}", "{%d}", "{%d,}" }):format(count)
        sample = sample .. classes[name]:rep(count):sub(1, count)
      end
      local simple = sieve.schema({ pattern = "^" .. pattern .. "$" })
      local grouped = sieve.schema({ pattern = "^(?:" .. pattern .. ")$" })
      for _ = 1, 20 do
        local at = random(0, #sample)
        local stray = pick({ "", "@", "[", "/", ":", "g", "A", "0", "é", "\0" })
        local text = json.encode(sample:sub(1, at) .. stray .. sample:sub(at + random(2)))
        assert(simple:check(text) == grouped:check(text), pattern .. " " .. text)
        matched = matched + (simple:check(text) and 1 or 0)
      end
    end
    assert.is_true(matched > 1000)
  end)

  it("draw the same line at each bound", function()
    local numbers = {}
    local ascending = [[-1e30 -999999999999999 -2 -1.5 -1.00000000000000001 -1 -0.99999999999999999 -0 0 1e-400
      0.09999999999999999 0.1 0.10000000000000001 0.5 1 2 2.00000000000000001 2.00000000000000000001e1 21
      999999999999999 1000000000000000 9007199254740992 9007199254740993 999999999999999999 1000000000000000000 1e400]]
    for text in ascending:gmatch("%S+") do
      numbers[#numbers + 1] = text
    end
    for _, keyword in ipairs({ "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum" }) do
      for place, bound in ipairs(numbers) do
        local schema = sieve.schema(('{"%s":%s}'):format(keyword, bound))
        for other, text in ipairs(numbers) do
          local equal = json.equal(json.raw(text), json.raw(bound))
          local inside = not equal and (other > place) == (keyword:find("inimum") ~= nil)
          local fits = inside or (equal and not keyword:find("exclusive"))
          assert(schema:check(text) == (fits or nil), keyword .. " " .. bound .. " " .. text)
        end
      end
    end
  end)

  it("take only an enum's own integers, within its bounds", function()
    for _, far in ipairs({ 9, 1e9 }) do
      local schema = sieve.schema({ enum = { -3, 0, 2, json.raw("4.0"), 4.5, 7, "5", far }, maximum = 6 })
      local taken = {}
      for integer = -5, 11 do
        taken[#taken + 1] = schema:check(tostring(integer)) and integer or nil
      end
      assert.same({ -3, 0, 2, 4 }, taken)
      assert.is_true(schema:check("-0") and schema:check("2.0") and schema:check("45e-1"))
    end
  end)

  it("see a repeated key among many properties", function()
    local properties, members = {}, {}
    for index = 1, 100 do
      properties[("p%03d"):format(index)], members[index] = true, ('"p%03d":1'):format(index)
    end
    local schema = sieve.schema({ properties = properties, required = { "p099" } })
    local text = "{" .. table.concat(members, ",")
    assert.is_true(schema:check(text .. "}"))
    for _, extra in ipairs({ ',"p001":2}', ',"p100":2}', ',"x":1,"x":2}' }) do
      assert.equal("ambiguous", select(2, schema:check(text .. extra)).kind)
    end
    assert.is_nil(schema:check('{"p100":1}'))
  end)
end)

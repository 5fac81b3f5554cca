-- Reading what we wrote gives the value back: without a schema, as a reply, and as a stream.
local compact_assertions = require("spec.support.compact_assertions")
local convert = require("moonsieve.convert")
local json = require("moonsieve.json")
local sieve = require("moonsieve")
local build_list, build_record = compact_assertions.build_list, compact_assertions.build_record

-- stylua: ignore
local PIECES = {
  "", " ", "\t", "\n", "\r", "\0", "\1", "\127", '"', "'", "`", "\\", "\\u0041", ",", ", ", ";", "|", " | ", ":", ": ",
  "=", ".", "...", "…", "-", "- ", "#", " # ", "//", "*", "**", "_", "~", ">", "<", "(", ")", "[", "]", "{", "}", "[]",
  "{}", "[2]", "&", "!", "?", "0", "007", "-1", "1.50", "1e3", "+1", "2. ", "true", "False", "null", "NULL", "None",
  "N/A", "etc", "and ", "id", "name", "tags", "owner", "id:", "string", "TOONv1", "fields=", "---", "```", "<think>",
  "</think>", "<|im_end|>", "</s>", "Note", "Sorry", "Let me know", "Here is ", "word", "two words", "é", "日本語",
  "：", "，", "“", "🙂", "\239\187\191", "\194\160", "\226\128\168",
}
local NUMBERS =
  { 0, 1, -7, 100, 234.5, 0.5, -0.125, 1e-7, 1e21, 1.5e300, 2 ^ 53, 1 / 3, json.decode("12345678901234567891") }
local ANY = assert(sieve.schema({}))
local ROUNDS = tonumber(os.getenv("MOONSIEVE_ROUNDS")) or 400

local function pick(choices)
  return choices[math.random(#choices)]
end

local function text()
  local parts = {}
  for index = 1, pick({ 1, 1, 2, 2, 3, 5 }) do
    parts[index] = pick(PIECES)
  end
  -- Control characters that spell a path or a formula once escaped are refused in a reply, as they are in JSON.
  local joined = table.concat(parts)
  return ANY:parse(json.encode({ joined })) and joined or text()
end

local function scalar()
  return pick({ text(), text(), text(), pick(NUMBERS), math.random(2) == 1, json.null })
end

local function array_of(make, least)
  local items = json.array({})
  for index = 1, math.random(least or 0, 4) do
    items[index] = make()
  end
  return items
end

local function object_of(make)
  local object = {}
  for _ = 1, math.random(0, 4) do
    object[text()] = make()
  end
  return object
end

local function cell()
  return pick({ scalar(), scalar(), array_of(scalar) })
end

local function fields(depth)
  return object_of(function()
    if depth > 0 and math.random(3) == 1 then
      return fields(depth - 1)
    end
    return cell()
  end)
end

-- Records with the same keys, some of them nested.
local function record_maker()
  local first, second, inner = text() .. "a", text() .. "b", text()
  return function()
    return { [first] = scalar(), [second] = { [inner] = scalar() } }
  end
end

local function anything(depth)
  local function deeper()
    return anything(depth - 1)
  end
  local kind = depth > 0 and math.random(5) or 5
  if kind == 5 then
    return scalar()
  end
  return (kind % 2 == 0 and array_of or object_of)(kind > 2 and record_maker() or deeper)
end

local function instance_of(source)
  if source.anyOf then
    return instance_of(pick(source.anyOf))
  elseif source.enum then
    return pick(source.enum)
  elseif source.type == "array" then
    return array_of(function()
      return instance_of(source.items)
    end)
  elseif source.type == "object" and not source.properties then
    return object_of(function()
      return instance_of(source.additionalProperties)
    end)
  elseif source.type == "object" then
    local object = {}
    for _, name in ipairs(source.required) do
      object[name] = instance_of(source.properties[name])
    end
    for _, name in ipairs(json.keys(source.properties)) do
      if object[name] == nil and math.random(2) == 1 then
        object[name] = instance_of(source.properties[name])
      end
    end
    return object
  end
  local choices = { string = text(), number = pick(NUMBERS), integer = math.random(-5, 999), null = json.null }
  return choices[source.type] or math.random(2) == 1
end

local function assert_same(expected, written, value, err)
  if value == nil or not json.equal(expected, value) then
    error(
      ("wrote %s as %s and read %s"):format(
        json.encode(expected),
        json.encode(written),
        value == nil and err or json.encode(value)
      )
    )
  end
end

describe("a value written without a schema", function()
  local function survives(title, format, make, styles)
    it("comes back from " .. title, function()
      math.randomseed(7)
      for _ = 1, ROUNDS * 3 do
        local value, style = make(), pick(styles)
        local written = assert(convert.encode(value, format, style))
        assert_same(value, written, convert.decode(written, format, { indent = style.indent }))
        local again = assert(sieve.convert(written, { from = format, to = "json", indent = style.indent }))
        assert_same(value, written, json.decode(again))
      end
    end)
  end

  survives("TOON", "toon", function()
    return anything(4)
  end, { {}, { delimiter = "|", indent = 4 }, { delimiter = "\t", indent = 1 } })
  survives("pairs", "pairs", function()
    return fields(2)
  end, { {}, { delimiter = ";" }, { delimiter = "\n" } })
  survives("rows of one shape", "rows", function()
    return array_of(record_maker())
  end, { {} })
  survives("rows with lists and absent fields", "rows", function()
    return array_of(function()
      local row = { id = cell(), [text() .. "x"] = cell() }
      row[pick({ "id", "other" })] = nil
      return row
    end)
  end, { {} })
end)

describe("a value written for a schema", function()
  local NAMED = {
    person = build_record("name:s age?:i"),
    level = { enum = { "low", "None", "a, b", "", "007", "null", "- x", "id", "...", 5 } },
    mixed = {
      anyOf = { { type = "string" }, { type = "number" }, { type = "boolean" }, build_list({ type = "string" }) },
    },
    map = { type = "object", additionalProperties = { type = "string" } },
  }
  local RICH =
    build_record("id?:s name:s tags:s[] sizes?:n[]? note?:s? ok:b? owner?:@person level?:@level any?:@mixed", NAMED)
  local TEXTS = build_record("id:s name:s")
  NAMED.rich, NAMED.texts = RICH, TEXTS
  local CASES = {
    { "a record", RICH, "toon pairs rows" },
    { "a record of text", TEXTS, "toon pairs rows" },
    { "an open record", build_record("id?:s name?:s", nil, true), "toon pairs" },
    { "a list of records", build_list(RICH), "toon rows" },
    { "a list of records of text", build_list(TEXTS), "toon rows" },
    { "a wrapped list", build_record("lines:@texts[]", NAMED), "toon rows" },
    { "maps and nullable objects", build_record("meta:@map owner?:@person?", NAMED), "toon pairs" },
    { "a map", NAMED.map, "toon pairs" },
    {
      "nested lists",
      build_record("grid:@row[] lines?:@rich[]", { row = build_list({ type = "string" }), rich = RICH }),
      "toon",
    },
    { "a list of text", build_list({ type = "string" }), "toon" },
  }

  for _, case in ipairs(CASES) do
    for format in case[3]:gmatch("%a+") do
      it(("comes back as a reply: %s in %s"):format(case[1], format), function()
        local schema = assert(sieve.schema(case[2]))
        math.randomseed(11)
        for _ = 1, ROUNDS do
          local value = instance_of(case[2])
          local written = assert(convert.encode(value, format, { schema = schema, header = math.random(2) == 1 }))
          assert_same(value, written, schema:parse(written, { format = format, finish = "stop", strict = true }))

          local items, wanted = json.array({}), json.is_array(value) and value or value.lines
          local stream = schema:stream({
            format = format,
            bare = true,
            list = value.lines and "lines",
            on_item = wanted and function(item)
              items[#items + 1] = item
            end,
          })
          local step = math.random(9)
          for at = 1, #written, step do
            assert_same(true, written, stream:feed(written:sub(at, at + step - 1)))
          end
          assert_same(value, written, stream:finish("stop"))
          assert_same(wanted or items, written, items)
        end
      end)
    end
  end
end)

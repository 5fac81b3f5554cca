local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")
local json = sieve.json

local ROUNDS = tonumber(os.getenv("MOONSIEVE_ROUNDS")) or 300

local WORDS = { "alpha", "Beta gamma", "é", "漢字", "😀", "42", "true", "None", "it's", " ", "" }
local AWKWARD = {
  '"',
  "'",
  "\\",
  "\n",
  "\t",
  ",",
  ":",
  "{",
  "}",
  "[",
  "]",
  "//",
  "#",
  "/*",
  "```",
  "<think>",
  "</think>",
  "...",
  "”",
  "，",
}

local function pick(list)
  return list[math.random(#list)]
end

local function random_string()
  local parts = {}
  for index = 1, math.random(0, 5) do
    parts[index] = pick(math.random(2) == 1 and WORDS or AWKWARD)
  end
  return table.concat(parts)
end

--- A value, and a schema for it in which optional keys and long lists would hide a loss.
local function random_value(depth)
  local kind = math.random(depth == 0 and 5 or 1, depth < 3 and 6 or 4)
  if kind == 1 then
    return math.random(-2000, 2000) / pick({ 1, 1, 8 }), { type = "number" }
  elseif kind == 2 then
    return pick({ true, false, json.null }), { type = { "boolean", "null" } }
  elseif kind <= 4 then
    return random_string(), { type = "string" }
  elseif kind == 5 then
    local items, schemas = json.array({}), {}
    for index = 1, math.random(1, 4) do
      items[index], schemas[index] = random_value(depth + 1)
    end
    return items, { type = "array", prefixItems = schemas }
  end
  local members, properties = {}, {}
  for index = 1, math.random(1, 4) do
    local key = pick({ "id", "user_name", "note", "größe" }) .. depth .. "_" .. index
    members[key], properties[key] = random_value(depth + 1)
  end
  return members, { type = "object", properties = properties }
end

local function unescaped(text, quote, escapes)
  return quote
    .. text:gsub(escapes, { ["\\"] = "\\\\", ["\n"] = "\\n", ["\t"] = "\\t", ["'"] = "\\'", ['"'] = '\\"' })
    .. quote
end

--- Ways to write JSON wrongly. Each replaces some parts of the writer.
local DAMAGES = {
  single_quotes = {
    string = function(text)
      return unescaped(text, "'", "[\\\n\t']")
    end,
  },
  raw_controls = {
    string = function(text)
      return unescaped(text, '"', '[\\"]')
    end,
  },
  bare_keys = { key = tostring },
  shouted_keys = {
    key = function(key)
      return json.encode((key:upper():gsub("_", "-")))
    end,
    only_if_required = true,
  },
  unicode_escapes = {
    string = function(text)
      return (json.encode(text):gsub("😀", "\\ud83d\\ude00"):gsub("é", "\\u00e9"))
    end,
  },
  python = { literals = { [true] = "True", [false] = "False", [json.null] = "None" } },
  quoted_numbers = {
    number = function(number)
      return '"' .. json.encode(number) .. '"'
    end,
  },
  trailing_commas = { last = "," },
  missing_commas = { comma = "\n" },
  comments = { comma = ", // a note\n", colon = ': /* it\'s "so" */ ' },
  wide = { comma = "，", colon = "：" },
  doubled_braces = { braces = { "{{", "}}" } },
}

local function write(value, style)
  local kind, parts = json.type(value), {}
  if kind == "array" then
    for index, item in ipairs(value) do
      parts[index] = write(item, style)
    end
  elseif kind == "object" then
    for index, key in ipairs(json.keys(value)) do
      parts[index] = (style.key or style.string or json.encode)(key)
        .. (style.colon or ": ")
        .. write(value[key], style)
    end
  else
    return style.literals and style.literals[value] or (style[kind] or json.encode)(value)
  end
  local brackets = kind == "array" and { "[", "]" } or style.braces or { "{", "}" }
  return brackets[1] .. table.concat(parts, style.comma or ", ") .. (style.last or "") .. brackets[2]
end

local FRAMES =
  { "%s", "```json\n%s\n```", "Here it is [1]:\n\n%s\n\nAsk for {more}.", '<think>Say {"a": "b</think>%s<|im_end|>' }

local function close_objects(source)
  source.additionalProperties = source.properties and false
  for _, child in pairs(source.properties or source.prefixItems or {}) do
    close_objects(child)
  end
  return source
end

--- A value, its schema and a damaged reply.
local function random_damage(names)
  local value, source = random_value(0)
  local style = {}
  for _ = 1, math.random(3) do
    for part, writer in pairs(DAMAGES[pick(names)]) do
      style[part] = writer
    end
  end
  local schema = assert(sieve.schema(style.only_if_required and close_objects(source) or source))
  return value, schema, pick(FRAMES):format(write(value, style))
end

describe("for random values", function()
  local damages = json.keys(DAMAGES)

  before_each(function()
    math.randomseed(tonumber(os.getenv("MOONSIEVE_SEED")) or 4)
  end)

  it("valid JSON comes back unchanged, alone or in a fence", function()
    for _ = 1, ROUNDS do
      local value, source = random_value(0)
      local schema, text = assert(sieve.schema(source)), json.encode(value, { indent = pick({ 0, 2 }) })
      local parsed, repairs = schema:parse(text)
      assert(json.equal(value, parsed) and #repairs == 0, text)
      assert(json.equal(value, (schema:parse("```json\n" .. text .. "\n```"))), text)
    end
  end)

  it("no proper prefix is accepted, unless the model stopped and only closers are missing", function()
    local anything = assert(sieve.schema("{}"))
    for _ = 1, ROUNDS do
      local value, source = random_value(0)
      local schema, text = pick({ anything, (sieve.schema(source)) }), json.encode(value, { indent = pick({ 0, 2 }) })
      for size = 0, #text - 1 do
        local prefix = text:sub(1, size)
        assert(schema:parse(prefix) == nil, prefix)
        local parsed = schema:parse(prefix, { finish = "stop" })
        -- A finished reply that ends in ”} has mixed its quotes.
        if parsed ~= nil and not prefix:find("”[%]}， ]") and not prefix:find("”,") then
          local written = json.encode(value)
          local read = json.encode(parsed):gsub("[%]}]+$", "")
          assert(written:sub(1, #read) == read and written:find("^[,%]}]", #read + 1), prefix)
        end
      end
    end
  end)

  it("a damaged value comes back as it was, or is refused", function()
    local recovered = 0
    for _ = 1, 5 * ROUNDS do
      local value, schema, text = random_damage(damages)
      local parsed = schema:parse(text, { finish = pick({ "stop", "end_turn" }) })
      assert(parsed == nil or json.equal(value, parsed), text)
      recovered = recovered + (parsed and 1 or 0)
    end
    assert.is_true(recovered > 0.85 * 5 * ROUNDS, recovered)
  end)

  it("text whose quotes were not escaped comes back as it was, or is refused", function()
    local schema = assert(sieve.schema(reply_assertions.build_object("a:string", "b:string")))
    for _ = 1, 20 * ROUNDS do
      local value = { a = random_string(), b = random_string() }
      local text = ('{"a": %s, "b": %s}'):format(unescaped(value.a, '"', "\\"), unescaped(value.b, '"', "\\"))
      local parsed, repairs = schema:parse(text)
      local mended_quote = parsed and #repairs > 0 and repairs[1].kind == "inner_quote" and #repairs == 1
      assert(not mended_quote or json.equal(value, parsed), text)
    end
  end)

  it("a bracket, comma or quote too few or too many gives the value or a refusal", function()
    local LINE = reply_assertions.build_object("sku:string", "tags?:[string]")
    local schema =
      assert(sieve.schema(reply_assertions.build_object("id?:string", "lines?:[" .. LINE .. "]", "note?:string")))
    local text = '{"id": "A-100", "lines": [{"sku": "a", "tags": ["x", "y z"]}, {"sku": "b"}], "note": "ok"}'
    for position, mark in text:gmatch('()([][{},:"])') do
      for _, instead in ipairs({ "", mark .. mark, "}", "]", "'", "”" }) do
        local damaged = text:sub(1, position - 1) .. instead .. text:sub(position + 1)
        local parsed = schema:parse(damaged, { finish = "stop" })
        assert(parsed == nil or schema:check(damaged) or json.equal(json.decode(text), parsed), damaged)
      end
    end
  end)

  it("chunking changes nothing", function()
    for _ = 1, ROUNDS do
      local _, schema, text = random_damage(damages)
      local bare = text:find("^[{[]") ~= nil
      text = math.random(4) == 1 and text:sub(1, math.random(#text)) or text
      local whole, expected = schema:stream({ bare = bare }), { schema:parse(text) }
      whole:feed(text)
      local stream, start = schema:stream({ bare = bare }), 1
      while start <= #text do
        local size = math.random(9)
        assert(stream:feed(text:sub(start, start + size - 1)) or expected[1] == nil, text)
        stream:partial()
        start = start + size
      end
      assert.same(whole:partial(), stream:partial())
      assert.same(expected, { stream:finish() })
    end
  end)
end)

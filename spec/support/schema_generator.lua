--- Fixed and random schemas and values for property tests.
local sieve = require("moonsieve")

local json, t = sieve.json, sieve.types

local schema_generator = {}

local function line()
  return t.object({ sku = t.string():pattern("^[A-Z]{2}-\\d{3}$"), quantity = t.integer():min(1):max(250) })
end

local function address()
  return t.object({ city = t.string():max(30), zip = t.string():pattern("^\\d{5}$"):optional() })
end

-- Name and source. A grammar can express all that these demand.
local SOURCES = {
  {
    "ticket",
    t.object({
      category = t.enum({ "billing", "bug", "feature_request", "other" }),
      priority = t.enum({ "low", "medium", "high" }),
      summary = t.string():min(1):max(60):describe("One sentence"),
      tags = t.array(t.string():max(12)):max(5),
    }),
  },
  {
    "optional",
    t.object({
      id = t.integer():min(-40):max(1234):optional(),
      score = t.number():min(0):max(1):nullable():optional(),
      done = t.boolean():optional(),
      day = t.string():format("date"):optional(),
    }),
  },
  { "nested", t.object({ name = t.string():max(20), home = address(), work = address():optional() }) },
  { "table", t.array(line()):max(4) },
  { "wrapped", t.object({ lines = t.array(line()):min(1):max(3) }) },
  {
    "lists",
    t.object({
      title = t.string():max(20):nullable(),
      groups = t.array(t.object({ ids = t.array(t.integer():min(0):max(99)):max(3), owner = address() })):max(2),
      grid = t.array(t.array(t.boolean()):max(2)):max(2),
      point = t.tuple({ t.number():min(-90):max(90), t.enum({ "N", "S" }) }),
    }),
  },
  {
    "tagged",
    t.tagged("action", {
      create_ticket = t.object({ title = t.string():max(20), urgent = t.boolean() }),
      delete_session = t.object({ session = t.string():format("uuid") }),
      wait = t.object({}),
    }),
  },
  {
    "awkward",
    t.object({
      { 'say "hi"', t.enum({ "a|b", "x,y", 'q"\\', "none", "007", "", "two\nlines", "日本語", "[x]", "a: b" }) },
      { "a.b", t.enum({ 1, 2.5, true, "1" }) },
      { "root ::= x", t.union({ t.integer():min(0):max(9), t.array(t.enum({ "é", "-" })):max(2) }) },
    }),
  },
  {
    "tree",
    t.recursive("Node", function(node)
      return t.object({ label = t.string():max(8), children = t.array(node()):max(2):optional() })
    end),
  },
  { "map", t.object({ name = t.string():max(8), counts = t.map(t.integer():min(0):max(9)):max(1) }) },
  { "scalar", t.enum({ "yes", "no" }) },
}

--- Returns a list of { name, schema }.
function schema_generator.get_varied_schemas()
  local all = {}
  for index, entry in ipairs(SOURCES) do
    all[index] = { name = entry[1], schema = assert(sieve.schema(entry[2])) }
    all[entry[1]] = all[index].schema
  end
  return all
end

local function pick(list)
  return list[math.random(#list)]
end

local KEYS = { "a", "b", "ab" }
local VALUES = { 0, 1, 2, 1.5, -1, "", "a", "ab", "b", "abc", true, false, json.null }

--- Returns a small value from math.random.
function schema_generator.generate_value(depth)
  local roll = math.random(depth > 0 and 10 or 5)
  if roll <= 5 then
    return pick(VALUES)
  end
  local value = roll <= 7 and json.array({}) or {}
  for index = 1, math.random(0, 3) do
    value[roll <= 7 and index or pick(KEYS)] = schema_generator.generate_value(depth - 1)
  end
  return value
end

local TYPES = { "object", "object", "array", "string", "number", "integer", "boolean", "null" }

local function small()
  return math.random(0, 2)
end

local function one(depth)
  return schema_generator.generate_schema(depth - 1)
end

local function several(depth)
  return json.array({ one(depth), one(depth), math.random(3) == 1 and one(depth) or nil })
end

-- A reference only below a keyword that consumes input, so that no cycle is empty.
local function member(depth)
  return math.random(6) == 1 and { ["$ref"] = "#" } or one(depth)
end

local function choose(list)
  return function()
    return json.copy(pick(list))
  end
end

local function keyed(keys, value)
  return function(depth)
    return { [pick(keys)] = value(depth), [pick(keys)] = value(depth) }
  end
end

local bound, names = choose({ -1, 0, 0.5, 1, 2 }), choose({ { "a" }, { "b" }, { "a", "b" } })
local types = choose({ { "string", "null" }, { "object", "null" }, { "integer", "string" }, unpack(TYPES) })

-- stylua: ignore
local LEAVES = {
  { "type", types }, { "type", types }, { "type", types }, { "type", types }, { "required", names },
  { "enum", function() return json.array({ pick(VALUES), schema_generator.generate_value(1), "c" }) end },
  { "const", choose(VALUES) }, { "minimum", bound }, { "maximum", bound }, { "exclusiveMinimum", bound },
  { "exclusiveMaximum", bound }, { "multipleOf", choose({ 0.5, 1, 2 }) }, { "minLength", small },
  { "maxLength", small }, { "pattern", choose({ "^a", "b$" }) }, { "minItems", small }, { "maxItems", small },
  { "uniqueItems", choose({ true, false }) }, { "minProperties", small }, { "maxProperties", small },
  { "dependentRequired", keyed(KEYS, names) },
}
-- stylua: ignore
local BRANCHES = {
  { "properties", keyed(KEYS, member) }, { "properties", keyed(KEYS, member) }, { "additionalProperties", member },
  { "patternProperties", keyed({ "^a", "b$" }, one) }, { "propertyNames", one }, { "items", member },
  { "prefixItems", several }, { "allOf", several }, { "anyOf", several }, { "anyOf", several }, { "oneOf", several },
  { "not", one }, { "if", one }, { "then", one }, { "contains", one }, { "unevaluatedProperties", one },
}

local function add_keyword(schema, depth)
  local entry = pick(depth > 0 and math.random(2) == 1 and BRANCHES or LEAVES)
  schema[entry[1]] = entry[2](depth)
end

--- Returns a small JSON Schema from math.random.
function schema_generator.generate_schema(depth)
  if depth < 2 and math.random(8) == 1 then
    return math.random(2) == 1
  end
  local schema = { type = math.random(2) == 1 and types() or nil }
  for _ = 1, math.random(1, depth + 1) do
    add_keyword(schema, depth)
  end
  return schema
end

--- Returns a copy of `source` with one keyword added, changed or removed.
function schema_generator.mutate_schema(source)
  local copy, places = json.copy(source), {}
  local function collect(schema)
    places[#places + 1] = type(schema) == "table" and schema or nil
    for _, keyword in ipairs(type(schema) == "table" and json.keys(schema) or {}) do
      for _, entry in ipairs(require("moonsieve.schema.keywords").get_subschemas(schema, keyword)) do
        collect(entry.schema)
      end
    end
  end
  collect(copy)
  local place = pick(places)
  if next(place) and math.random(2) == 1 then
    place[pick(json.keys(place))] = nil
  else
    add_keyword(place, 1)
  end
  return copy
end

local LIMIT_CODES = require("moonsieve.util.tables").create_set(
  "maxLength maxItems maxProperties minimum maximum exclusiveMinimum exclusiveMaximum pattern"
)

--- Returns whether `err` reports only limits that a grammar leaves to the validator.
function schema_generator.has_only_limit_issues(err)
  for _, issue in ipairs(err.issues) do
    if not LIMIT_CODES[issue.code] then
      return false
    end
  end
  return err.kind == "invalid"
end

return schema_generator

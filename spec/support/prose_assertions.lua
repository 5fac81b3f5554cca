--- Puts the same prose around a value in every format, with and without a fence, and asserts one outcome.
local json = require("moonsieve.json")
local sieve = require("moonsieve")

local prose_assertions = { ACCEPTED = "accepted", REFUSED = "refused" }

--- Strings come first, so that no answer ends in unquoted text, which a later paragraph could continue.
local function get_sorted_keys(record)
  local keys = {}
  for key in pairs(record) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(left, right)
    return type(record[right]) .. right < type(record[left]) .. left
  end)
  return keys
end

local function create_schema(value)
  local record, properties = value[1] or value, json.object({}, {})
  local keys = get_sorted_keys(record)
  for _, key in ipairs(keys) do
    json.set(properties, key, { type = type(record[key]) })
  end
  local source = { type = "object", properties = properties, required = keys, additionalProperties = false }
  return assert(sieve.schema(value[1] and { type = "array", items = source } or source))
end

--- Registers a grammar that reads `=a/b/c` for each record, and returns the value in it.
local function encode_with_grammar(value)
  local g, fields, lines = sieve.grammar, {}, {}
  local keys = get_sorted_keys(value[1] or value)
  for index, key in ipairs(keys) do
    fields[index] = { key, type((value[1] or value)[key]) == "number" and g.number or g.text("/") }
  end
  local line = g.literal("=") * g.record("/", fields)
  sieve.register_format({ name = "slashes", grammar = value[1] and g.list(line, "\n") or line, describe = "=a/b" })
  for index, record in ipairs(value[1] and value or { value }) do
    local cells = {}
    for column, key in ipairs(keys) do
      cells[column] = record[key]
    end
    lines[index] = "=" .. table.concat(cells, "/")
  end
  return table.concat(lines, "\n")
end

--- Returns the schema of `value`, which is a record or a list of records, and its text by format.
function prose_assertions.encode_in_all_formats(value)
  local schema = create_schema(value)
  local texts = { json = json.encode(value), slashes = encode_with_grammar(value) }
  local ordered = assert(schema:parse(texts.slashes, { format = "slashes", finish = "stop", as_json = true }))
  for _, format in ipairs(value[1] and { "toon", "rows" } or { "toon", "pairs", "rows" }) do
    texts[format] = assert(sieve.convert(ordered, { from = "json", to = format, schema = schema }))
  end
  return schema, texts
end

--- Without a fence, a compact format reads `Label: text` as a field, and a grammar takes only whole sentences as prose.
local function needs_fence(format, prose)
  local is_sentence = prose:find("[.!?:]$") or prose:find("[\128-\255]$")
  return format ~= "json" and (prose:find(":%s*%S") or prose:find("：.") or not is_sentence)
end

local function assert_outcomes(value, expected, prose_list, combine)
  local schema, texts = prose_assertions.encode_in_all_formats(value)
  local failures = {}
  for _, prose in ipairs(prose_list) do
    for format, text in pairs(texts) do
      for _, answer in ipairs({ "```\n" .. text .. "\n```", not needs_fence(format, prose) and text or nil }) do
        local reply = combine(answer, prose)
        local actual, err = schema:parse(reply, { format = format, finish = "stop" })
        local outcome = actual == nil and (expected == prose_assertions.REFUSED and expected or err.kind)
          or json.equal(actual, value) and prose_assertions.ACCEPTED
        if outcome ~= expected then
          failures[#failures + 1] = ("%s: %s => %s"):format(
            format,
            json.encode(reply),
            actual and json.encode(actual) or err
          )
        end
      end
    end
  end
  assert(#failures == 0, "\n" .. table.concat(failures, "\n"))
end

--- Asserts the outcome with each of `prose_list` after `value`.
--- `expected` is ACCEPTED, REFUSED or an error kind.
function prose_assertions.assert_prose_after(value, expected, prose_list)
  assert_outcomes(value, expected, prose_list, function(answer, prose)
    return answer .. "\n\n" .. prose
  end)
end

--- As `assert_prose_after`, with the prose before `value`.
function prose_assertions.assert_prose_before(value, expected, prose_list)
  assert_outcomes(value, expected, prose_list, function(answer, prose)
    return prose .. "\n\n" .. answer
  end)
end

return prose_assertions

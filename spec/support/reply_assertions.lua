--- Table-driven assertions on `schema:parse` and `schema:stream`. A case is { text, expected JSON | REFUSED | an error
--- kind, finish =, strict =, repairs = }.
local sieve = require("moonsieve")

local reply_assertions = { REFUSED = "refused" }

local KINDS = { refused = true, no_answer = true, syntax = true, truncated = true, ambiguous = true, invalid = true }

--- Returns a closed object schema from "name:TYPE" or "name?:TYPE" arguments, where TYPE is as for `build_type`.
function reply_assertions.build_object(...)
  local properties, required = {}, {}
  for index, field in ipairs({ ... }) do
    local name, optional, type = field:match("^(.-)(%??):(.*)$")
    properties[index] = ('"%s":%s'):format(name, reply_assertions.build_type(type))
    required[#required + 1] = optional == "" and '"' .. name .. '"' or nil
  end
  return ('{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}'):format(
    table.concat(properties, ","),
    table.concat(required, ",")
  )
end

--- As `build_object`, without `additionalProperties`.
function reply_assertions.build_open_object(...)
  return (reply_assertions.build_object(...):gsub(',"additionalProperties":false}$', "}"))
end

--- Returns the schema for `name`, which is a type's name, "[TYPE]" or JSON.
function reply_assertions.build_type(name)
  if name:sub(1, 1) == "[" then
    return ('{"type":"array","items":%s}'):format(reply_assertions.build_type(name:sub(2, -2)))
  end
  return name:sub(1, 1) == "{" and name or ('{"type":"%s"}'):format(name)
end

--- Feeds `text` in chunks of `size` bytes. Returns the first error of `feed`, and then the results of `finish`.
function reply_assertions.stream_in_chunks(schema, text, size, options, finish)
  local stream, failure = schema:stream(options), nil
  for start = 1, #text, size do
    local _, err = stream:feed(text:sub(start, start + size - 1))
    failure = failure or err
    stream:partial()
  end
  return failure, stream:finish(finish)
end

local function show(value, outcome)
  return value == nil and tostring(outcome) or sieve.json.encode(value)
end

local function kinds_of(repairs)
  local kinds = {}
  for index, repair in ipairs(repairs) do
    kinds[index] = repair.kind .. (repair.path == "" and "" or "@" .. repair.path)
  end
  return table.concat(kinds, " ")
end

--- What is wrong with the outcome of one case, whole or streamed; nil when nothing is.
local function fault_of(schema, case)
  local text, expected = case[1], case[2]
  local value, outcome = schema:parse(text, { finish = case.finish, strict = case.strict })
  if KINDS[expected] then
    if value ~= nil or (expected ~= reply_assertions.REFUSED and outcome.kind ~= expected) then
      return (value == nil and "kind: " or "WRONG VALUE: ") .. show(value, outcome)
    end
  elseif value == nil or not sieve.json.equal(assert(sieve.json.decode("[" .. expected .. "]"))[1], value) then
    return (value == nil and "missed: " or "WRONG VALUE: ") .. show(value, outcome)
  elseif not schema:validate(value) then
    return "the value is not valid"
  elseif case.repairs and kinds_of(outcome) ~= case.repairs then
    return "repairs: " .. kinds_of(outcome)
  end
  local bare = text:find("^%s*[{[]") and not text:find("[}%]]%s*\n.*[{[]") and not text:find("</think>")
  for _, size in ipairs({ 1, 7 }) do
    local options = { strict = case.strict, bare = bare or false }
    local failure, streamed, streamed_outcome =
      reply_assertions.stream_in_chunks(schema, text, size, options, case.finish)
    if failure and value ~= nil then
      return "the stream failed early: " .. failure
    elseif show(streamed, streamed_outcome) ~= show(value, outcome) then
      return "the stream gave " .. show(streamed, streamed_outcome)
    end
  end
end

--- Asserts the outcome of each of `cases` under the schema `source`, and raises with all that differ.
function reply_assertions.assert_cases(source, cases, options)
  local schema, faults = assert(sieve.schema(reply_assertions.build_type(source), options)), {}
  for _, case in ipairs(cases) do
    local fault = fault_of(schema, case)
    faults[#faults + 1] = fault and ("%s\n    => %s"):format(case[1]:gsub("\n", "\\n"), fault)
  end
  if #faults > 0 then
    error("\n" .. table.concat(faults, "\n"), 2)
  end
end

--- Asserts that each of `texts` has the outcome `expected`.
function reply_assertions.assert_all_parse_as(source, expected, texts, finish)
  local cases = {}
  for index, text in ipairs(texts) do
    cases[index] = { text, expected, finish = finish }
  end
  reply_assertions.assert_cases(source, cases)
end

return reply_assertions

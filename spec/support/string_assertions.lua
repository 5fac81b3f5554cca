--- Assertions on replies that hold one string under test, beside a second member.
local json = require("moonsieve").json
local reply_assertions = require("spec.support.reply_assertions")

local string_assertions = {}

local SCHEMA = reply_assertions.build_object("a:string", "b:integer")
local LAYOUTS = { '{"a": "%s", "b": 1}', '{\n  "a": "%s",\n  "b": 1\n}', '```json\n{\n  "b": 1,\n  "a": "%s"\n}\n```' }

--- Each entry of `cases` is { text between the quotes, expected string or nil for a refusal }.
local function assert_outcomes(cases)
  local reply_cases = {}
  for _, case in ipairs(cases) do
    local expected = case[2] and json.encode({ a = case[2], b = 1 }) or reply_assertions.REFUSED
    for _, layout in ipairs(LAYOUTS) do
      reply_cases[#reply_cases + 1] = { layout:format(case[1]), expected, finish = "stop" }
    end
  end
  reply_assertions.assert_cases(SCHEMA, reply_cases)
end

local function assert_each(texts, get_case)
  local cases = {}
  for index, text in ipairs(texts) do
    cases[index] = { get_case(text) }
  end
  assert_outcomes(cases)
end

string_assertions.assert_decoded_as = assert_outcomes

--- Asserts that each of `texts` is read unchanged when it is written with nothing escaped.
function string_assertions.assert_verbatim(texts)
  assert_each(texts, function(text)
    return text, text
  end)
end

--- Asserts that each of `texts` is read unchanged when its quotes and line feeds are escaped, and its backslashes not.
function string_assertions.assert_backslashes_kept(texts)
  assert_each(texts, function(text)
    return text:gsub('["\n]', { ['"'] = '\\"', ["\n"] = "\\n" }), text
  end)
end

--- Asserts that each of `texts` is read unchanged when it is written as valid JSON.
function string_assertions.assert_round_trip(texts)
  assert_each(texts, function(text)
    return json.encode(text):sub(2, -2), text
  end)
end

--- Asserts that each of `texts` is refused.
function string_assertions.assert_refused(texts)
  assert_each(texts, function(text)
    return text, nil
  end)
end

return string_assertions

local reply_assertions = require("spec.support.reply_assertions")
local assert_all_parse_as, assert_cases, build_open_object =
  reply_assertions.assert_all_parse_as, reply_assertions.assert_cases, reply_assertions.build_open_object
local REFUSED = reply_assertions.REFUSED

local ANSWER = '{"city": "Oslo", "days": 3}'

local function filled(texts)
  for index, text in ipairs(texts) do
    texts[index] = text:gsub("%$A", ANSWER)
  end
  return texts
end

describe("locating among lookalikes", function()
  it("never promotes a fragment", function()
    local tree = '{"type":"object","properties":{"name":{"type":"string"},"kids":{"items":{"$ref":"#"}}},'
      .. '"required":["name"]}'
    assert_all_parse_as(tree, REFUSED, {
      '{"name": "a", "kids": [{"name": "b"}',
      '{"name": "a", "kids": [{"name": "b"}, ...]}',
      '{"name": a(), "kids": [{"name": "b"}]}',
      '{"name": 1 2 +, "kids": [\n{"name": "b"}\n]}',
      '{"name" a, "kids": [{"name": "b"}]}',
      '{name: f(x), kids: [{name: "b"}]}',
      'So { name: f(x), kids: [{name: "b"}] } it is',
      '{"kids": [{"name": "b"}]}',
      '"name": "a", "kids": [{"name": "b"}]}',
      '"kids": [{"name": "b"}]',
      'me": "a"}, {"name": "b"}]}',
      '{..., "kids": [{"name": "b"}]}',
      '[..., {"name": "b"}]',
      '[oops(), {"name": "b"}]',
      '{"name": "a"}, "kids": [{"name": "b"}]}',
      '{"name": "a"}\n  "kids": []\n}',
      '{"name": "a"}, kids: []}',
      '{"name": "a"},',
      '{"name": "a"}, ...',
      '{"name": "use "} to close"}',
      '{"name": "if (c == "}") stop',
      '{"name": "see\n```json\n{"name": "b"}\n```\nand',
      '{"name": "a" ???, "note": "```",\n"kids": [{"name": "b"}]}',
      '{"title": f(1), "sub": {"name": "b"}}',
      '"{\\"name\\": \\"a\\", \\"kids\\": [{\\"name\\": \\"b\\"}',
      '{\\"name\\": \\"a\\", \\"kids\\": [{\\"name\\": \\"b\\"}',
      "{\"name\": \"x {'name': 'b'} y",
    })
    assert_all_parse_as(
      build_open_object("rows:array"),
      REFUSED,
      { '{"rows": [{"a": 1}}, {"a": 2}]}', '{"rows": [{"a": 1}}\n{"a": 2}]}' },
      "stop"
    )
    assert_all_parse_as("[string]", REFUSED, { '[""<|im_end|>","</s>"]' }, "stop")
    assert_all_parse_as("[object]", REFUSED, { '{"a": 2}]', ', {"a": 2}' })
    assert_all_parse_as(
      "[integer]",
      REFUSED,
      { "4\n]", "[[1, 2], [3", '{"ids": [1, 2], "more": [', "[1, 2], 3]", '{"a": [1, 2], "b": [3]}' }
    )
    assert_all_parse_as("string", REFUSED, { '"see [\\"a\\"] and', '"one\n"two', 'It has ["a"] inside.' })
  end)

  it("leaves brackets to their sentences", function()
    assert_all_parse_as("[integer]", REFUSED, {
      "I found nothing, though the manual [2] mentions it.",
      "No ids are listed [1].",
      "No ids are listed.[1]",
      "No ids are listed.\n[1]",
      "No ids are listed.<sup>[1]</sup>",
      "Several studies [1, 2, 5] disagree.",
      "As shown in [3, 4].",
      "[1] Smith, 2020",
      "[1]: https://example.com",
      "[1](https://example.com)",
      "I can't say.\n\nSources: [1]",
      "I can't say.\n\nSources: [1], [2]",
      "I can't say.\n\nReferences:\n[1]\n[2]",
      "The valid range is [0, 100].",
      "Scores must be in [1, 5], so I need more data.",
      "Allowed range: [1, 5]",
      "- [ ] find the ids",
      "To do:\n[ ] find the ids",
      "Use ids[0] for that.",
      "An int[] would hold them.",
      "I would return [] if there were none, but I can't see the file.",
      "没有找到[1]。",
      "Error [404]",
      "Allowed scores are [1, 5].",
      "I cannot open it. Errors: [404]",
      "It was discussed earlier: [12]",
      "I can't list them; the valid values are [1, 5].",
      "Tasks:\n[ ]\n",
      "[1, 2] (and 12 more)",
      "[1, 2], etc.",
      "[1, 2]\nWait, I meant [1, 3].",
      "[1, 2] or [1, 3]",
      "Example:\n[1, 2]\nAnswer:\n[1, 2.5]",
      "Example:\n[1, 2]\nAnswer:\n[1, 2, ...]",
      "Example:\n[1, 2]\nAnswer: [4, 5, 6",
    })
    assert_all_parse_as("[integer]", "[4, 8]", {
      "The ids are: [4, 8]",
      "The ids are [4, 8].",
      "The answer is [4, 8].",
      "By [1] and [2], in [0, 10]:\n[4, 8]",
      "[4, 8]\n\n[1] Smith\n[2] Jones",
      "[4, 8]\n\nSources: [1]",
      "Rule [3] applies.\n\n[4, 8]\n\nSee [7].",
      "<answer>[4, 8]</answer>",
      "**Result:** `[4, 8]`",
      "结果：[4, 8]",
    })
    assert_all_parse_as("[string]", REFUSED, {
      "[No results]",
      "[REDACTED]",
      "I can't share that [citation needed].",
      "Dear [name], please [sign, date] the form.",
      "- [x] done",
      "See [1].",
      'Use row["id"] there.',
      'The ["tags"] field is missing.',
      'You sent {"text": "hello"}.',
      "none",
      "I cannot help",
      '"I cannot help."',
      'I cannot choose among ["x", "y"] without more detail.',
      "Sorry, I can't help with that.\n[]",
    })
    assert_all_parse_as(
      "[integer]",
      "[9, 2, 5]",
      { "They are [9, 2, 5] in all.", "結果: [9, 2, 5]", "[9, 2, 5] are the ids." }
    )
    assert_all_parse_as("[integer]", REFUSED, { "Prior work [9, 2, 5] covers it.", "Siehe: [3]", "출처: [1]" })
    assert_cases("[string]", {
      { "Nothing matched:\n[]", "[]" },
      { "Nothing matched: []", "[]" },
      { 'I suggest ["a", "b"] for this.', '["a","b"]' },
      { '- [x] read\n- [ ] tag\n\n["a"]', '["a"]' },
      { "Tags: [billing, login]", '["billing","login"]' },
    })
    local optional = build_open_object("city?:string", "days?:integer")
    assert_all_parse_as(optional, REFUSED, {
      "I would send {} if I could.",
      "Fill in {city} first.",
      "The set {x: x > 0} is open.",
      "Use {key: value} pairs.",
      'You sent {"text": "hi"}, which names no trip.',
      "body { color: red }",
      "In JS you write {days: 1} for that.",
      'Sorry!\n{"error": "no"}',
      '{"a": 1}\n{"b": 2}',
    })
    assert_all_parse_as(optional, ANSWER, filled({ 'You sent {"text": "hi"}, so:\n$A', "Not {} but $A" }))
  end)

  it("does not take the schema for the answer", function()
    local schema = build_open_object("city?:string", "days?:integer")
    local reworded = '{"type": "object", "properties": {"city": {"type": "string", "description": "A city"}}}'
    assert_all_parse_as(schema, REFUSED, {
      schema,
      "```json\n" .. schema .. "\n```",
      "[" .. schema .. "]",
      reworded,
      '{"$schema": "x", "properties": {"days": {"type": "integer"}, "city": {"type": "string"}}}',
      '{"schema": ' .. schema .. "}",
      '{"city": {"type": "string"}, "days": {"type": "integer"}}',
    })
    assert_all_parse_as(
      schema,
      ANSWER,
      filled({
        schema .. "$A",
        "$A\nIt matches " .. schema,
        reworded .. "\n$A",
        '{"city": {"type": "string"}, "days": {"type": "integer"}}\n$A',
        '{"type": "object", "properties": {"city": {"type": "string"}, ...}}\n$A',
      })
    )
    local list = '{"type":"array","items":{"type":"object"}}'
    assert_cases(list, { { list, REFUSED }, { list .. '\n[{"a":1}]', '[{"a":1}]' } })
    local referring = '{"$ref":"#/$defs/T","$defs":{"T":' .. schema .. "}}"
    assert_all_parse_as(referring, "no_answer", { referring, schema })
    local union = '{"anyOf":[' .. schema .. ',{"type":"null"}]}'
    assert_all_parse_as(union, "no_answer", { union, schema })
    local titled = '{"title":"Blurb","description":"Short copy","type":"object","required":["title","description"]}'
    local own, written_blurb = '{"title":"Blurb","description":"Short copy"}', '{"title":"Blurb","description":"Soft"}'
    assert_cases(titled, { { own, "no_answer" }, { written_blurb, written_blurb } })
    local of_schemas = build_open_object("type:string", "properties:object")
    local written = '{"type":"object","properties":{"name":{"type":"string"},"type":{"type":"string"}}}'
    assert_cases(of_schemas, { { written, written }, { of_schemas, "no_answer" } })
  end)

  it("finds a scalar only where it stands by itself", function()
    assert_all_parse_as("integer", "42", {
      "```\n42\n```",
      "```json\n42\n```",
      "<think>41?</think>\n42",
      "<answer>42</answer>",
      "42<|im_end|>",
      "42.",
      "**42**",
      '"42"',
      "Answer: 42",
      "The count is:\n42",
      "42\n\nI counted [1] twice.",
      "[42]",
      '{"answer": 42}',
    })
    assert_all_parse_as("integer", REFUSED, {
      "I need 2 more pages.",
      "Error: 404",
      "See [3].",
      "1. First count\n2. Then add",
      "41\n42",
      "41 or 42",
      "42%",
      "1,234",
      "I cannot tell.\n2024",
      '{"error": 404}',
      '{"errorCode": 404}',
    })
    local mood = '{"enum":["positive","negative"]}'
    assert_all_parse_as(
      mood,
      '"positive"',
      { "positive", "Positive.", "'positive'", "**Positive**", '{"mood": "positive"}', "Answer: positive" }
    )
    assert_all_parse_as(
      mood,
      REFUSED,
      { "not positive", "positive\nnegative", "It is hardly positive.", "positive or negative" }
    )
    assert_cases("boolean", { { "false.", "false", repairs = "prose" } })
    assert_all_parse_as("boolean", "false", { "false", "False", "```\nFALSE\n```" })
    assert_cases("string", {
      { '```json\n"a b"\n```', '"a b"' },
      { '<think>"x"</think>"a"', '"a"' },
      { "I cannot help with that", "no_answer" },
      { '"No" is all I can say.', "no_answer" },
      { '{"error": "no"}', REFUSED },
      { '{"message": "I cannot help"}', REFUSED },
    })
  end)
end)

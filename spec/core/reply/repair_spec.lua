local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")
local assert_all_parse_as, assert_cases, build_object =
  reply_assertions.assert_all_parse_as, reply_assertions.assert_cases, reply_assertions.build_object
local REFUSED = reply_assertions.REFUSED

local PAIR = build_object("a:string", "b?:integer")

describe("mending syntax", function()
  it("reads other quotes, separators and spaces", function()
    assert_all_parse_as(PAIR, '{"a":"x","b":1}', {
      "{'a': 'x', 'b': 1}",
      "{u'a': u'x', u'b': 1}",
      "{a: `x`, b: 1}",
      '{"a": """x""", "b": 1}',
      "{‘a’: ‘x’, ‘b’: 1}",
      "{„a“: „x“, „b“: 1}",
      "{”a”: ”x”, ”b”: 1}",
      "{«a»: «x», «b»: 1}",
      "{「a」：「x」、「b」：1}",
      "｛＂a＂：＂x＂，＂b＂：１｝",
      '{“a": "x”, "b”: 1}',
      '{"a": “x", "b": 1}',
      '{"a": "x"، "b": 1}',
      '{"a":\194\160"x",\226\128\139\227\128\128"b": 1\194\160}',
      '{"a" => "x", "b" => 1}',
      '{a = "x", b = 1}',
      '{"a" "x", "b" 1}',
      '> ```json\n> {\n>   "a": "x",\n>   "b": 1\n> }\n> ```',
      '{"a": "x"; "b": 1;}',
      '{"a": "x",, "b": 1}',
      '{, "a": "x", "b": 1}',
      '{"a": "x" "b": 1}',
      '{"a": "x""b": 1}',
      '{"b": 1 "a": "x"}',
      '{a: "x"\n b: 1}',
      '{"a: "x", "b": 1}',
      '{a": "x", b": 1}',
      "{a: x, b: 1}",
      '{{"a": "x", "b": 1}}',
      '{"a": "x", "b": 1}}]',
      '{"a": "x", "b": 1};',
      '{"a": "x", "b": 1, "a": "x"}',
      '{\\n  \\"a\\": \\"x\\",\\n  \\"b\\": 1\\n}',
      '{\\n  "a": "x",\\n  "b": 1\\n}',
    })
    assert_all_parse_as(PAIR, REFUSED, {
      '{"a" x}',
      '> {\n> "a": "one\n> two"\n> }',
      '{"a": , "b": 1}',
      '{"a": "x", "b":}',
      '{"a": "x", "b"}',
      '{"a": "x" "y"}',
      '{"a": "x", "y", "b": 1}',
      '{"a": "x", "b": 1 2}',
      '{"a": "x, "b": 1}',
      '{"a": x", "b": 1}',
      '{{"a": "Hi {{name}}"}}',
      '{{"a": "x"}, {"a": "y"}}',
      "{a: `Hi ${name}`}",
      "{'a': f'Hi {name}'}",
    })
  end)

  it("mends the commas of lists only where the items are plain", function()
    assert_cases("[string]", {
      { '["a" "b"\n"c",]', '["a","b","c"]' },
      { "['a', \"b\"]", '["a","b"]' },
      { '["苹果"、"香蕉"，"梨"]', '["苹果","香蕉","梨"]' },
      { '［"a"］', '["a"]' },
      { "[New York, São Paulo]", '["New York","São Paulo"]' },
    })
    assert_all_parse_as("[string]", REFUSED, {
      '["a",, "b"]',
      '[, "a"]',
      '["a""b"]',
      '["long text "\n "goes on"]',
      '["a" + "b"]',
      '["a"+"b"]',
      '["a" or "b"]',
      '["a"|"b"]',
      '["a", "b, "c"]',
      '["a,\n "b",\n "c"]',
      '["a" (maybe), "b"]',
      '["a", b", "c"]',
      "```\n[red green blue]\n```",
    })
    assert_cases(build_object("v:[number]"), {
      { '{"v": [1\n2\n-3]}', '{"v":[1,2,-3]}' },
      { '{"v": (1,)}', '{"v":[1]}' },
      { '{"v": ()}', '{"v":[]}' },
      { '{"v": [1 000]}', REFUSED },
      { '{"v": [1,000, 2,500]}', REFUSED },
      { '{"v": [1,05]}', REFUSED },
      { '{"v": [1 -2]}', REFUSED },
      { '{"v": (1 + 2)}', REFUSED },
    })
  end)

  it("removes comments, unless they stand for data", function()
    local LIST = build_object("v:[integer]", "n?:integer")
    assert_all_parse_as(LIST, '{"v":[1,2]}', {
      '{"v": [1, // first\n 2 // second\n]}',
      '{"v": [\n1, // first\n2, // second\n]}',
      '{"v": [1, /* 5, */ 2]}',
      '{"v": [1, // a sample\n2 // more likely\n]}',
      '{ # it\'s "odd" } ]\n"v": [1, 2]}',
      '{"v": /* ids */ [1, 2] <!-- done -->}',
      '{"v": [1, 2]\n// "n": 4\n}',
      '{"v": [1, 2] //见 https://example.com\n}',
      '/* header */ {"v": [1, 2]} // trailer',
    })
    assert_all_parse_as(LIST, REFUSED, {
      '{"v": [1, 2, ...]}',
      '{"v": [1, 2 ...]}',
      '{"v": [1, 2...]}',
      '{"v": [...]}',
      '{"v": [1, 2], ...}',
      '{"v": [1, 2, etc.]}',
      '{"v": [1, 2, (40 more)]}',
      '{"v": [1, 2, <more>]}',
      '{"v": [1, 2, ……]}',
      '{"v": [1, 2 /* ... */]}',
      '{"v": [1, /* snip */ 9]}',
      '{"v": [1, 2, /* 其他 */]}',
      '{"v": [1, 2 // and 40 more\n]}',
      '{"v": [1, 2], // 38 others\n"n": 40}',
      '{"v": [1, 2,\n # same for the other days\n]}',
      '{"v": [1, 2,\n // ja niin edelleen\n]}',
      '{"v": [ /* ids */ ]}',
      '{"v": [1, 2]\n // other fields unchanged\n}',
      '{"v": [1, 2] /* never closed }',
    })
    assert_all_parse_as(
      build_object("v:[string]"),
      REFUSED,
      { '{"v": ["a", "b", etc]}', '{"v": ["a", and so on]}', '{"v": ["a", ...rest]}' }
    )
    assert_cases(
      LIST,
      { { '{"v": [\n// none found\n]}', '{"v":[]}' }, { '{"n": 3, // 3 remaining\n"v": []}', '{"n":3,"v":[]}' } }
    )
  end)

  it("reads literals, numbers and bare words", function()
    assert_cases(build_object('v:{"type":["number","boolean","null"]}'), {
      { '{"v": TRUE}', '{"v":true}' },
      { '{"v": NULL}', '{"v":null}' },
      { '{"v": nil}', '{"v":null}' },
      { '{"v": undefined}', '{"v":null}' },
      { '{"v": -.5}', '{"v":-0.5}' },
      { '{"v": 5.}', '{"v":5}' },
      { '{"v": +1e3}', '{"v":1000}' },
      { '{"v": −4}', '{"v":-4}' },
      { '{"v": 0x1F}', '{"v":31}' },
      { '{"v": 08}', '{"v":8}' },
      { '{"v": 1,234.50}', '{"v":1234.5}' },
      { '{"v": 1,234,567}', '{"v":1234567}' },
      { '{"v": +2}', '{"v":2}', strict = true },
    })
    for _, word in ipairs({
      "-Infinity",
      "nan",
      "inf",
      "0755",
      "1,234",
      "1,5",
      "1/2",
      "2*3",
      "5%",
      "$5",
      "1.2.3",
      "1e",
      "tru",
    }) do
      assert_all_parse_as(build_object("v:number"), REFUSED, { '{"v": ' .. word .. "}" })
    end
    for _, word in ipairs({
      "Paris",
      "New York",
      "東京",
      "2025-01-02",
      "09:30",
      "https://example.com/a",
      "+4420",
      "a@b.org",
      "1.10",
    }) do
      assert_cases(PAIR, { { "{a: " .. word .. ", b: 1}", '{"a":"' .. word .. '","b":1}' } })
    end
    for _, word in ipairs({
      "string",
      "user_name",
      "user.name",
      "getName()",
      "new Date",
      "x + y",
      "red or blue",
      "NaN",
      "undefined",
      "None",
      "N/A",
      "a",
      "hello, world",
      "Order #12, b: 1\n",
      'https://example.com/a//b",\n"b": 1',
      '"OP-2291""',
      "x b: 2",
      "<name>",
      "???",
      "true",
    }) do
      assert_all_parse_as(PAIR, REFUSED, { '{"a": ' .. word .. "}" })
    end
    assert_cases(PAIR, { { '{"a": "x", "b": undefined}', '{"a":"x"}' }, { '```python\n{"a": city}\n```', REFUSED } })
    assert_all_parse_as(build_object('v?:{"type":["string","null"]}'), "ambiguous", { "{v: undefined}" })
    assert_cases(build_object('v?:{"enum":["none","in_use"]}'), {
      { "{v: none}", '{"v":"none"}' },
      { "{v: in_use}", '{"v":"in_use"}' },
      { "{v: None}", REFUSED },
    })
    assert_cases(
      "{}",
      { { "{v: 007}", REFUSED }, { "{v: 10-2}", REFUSED }, { "{v: .5, w: hi}", '{"v":0.5,"w":"hi"}' } }
    )
  end)

  it("takes no signs and no words that end a quoted list for text", function()
    assert_all_parse_as(
      "[string]",
      REFUSED,
      { '["a", usw.]', '["a", "b", など,]', '["a", ···, "z"]', '["a", . . ., "z"]' }
    )
    assert_all_parse_as(
      "[string]",
      REFUSED,
      { '["a",\n // 중략\n "z"]', '["a" /* +40 */]', "[″a″, ″b″]", "[《a》, 《b》]" }
    )
    assert_all_parse_as(
      "[string]",
      '["a","b","c"]',
      { '["a", b, "c"]', "[‹a›, 〝b〞, ❝c❞]", '[u"a", "b", "c"]' }
    )
  end)

  it("reports the prefix of a Python string, and half a doubled closer", function()
    assert_cases("[string]", { { '[u"a"]', '["a"]', repairs = "quotes@/0" } })
    assert_cases(PAIR, { { '{{"a": "x"}', '{"a":"x"}', finish = "stop", repairs = "doubled_braces missing_closer" } })
  end)

  it("drops a closer that nothing opened between two items", function()
    assert_cases("[object]", { { '[{"a": 1}}, {"a": 2}]', '[{"a":1},{"a":2}]' } })
  end)

  it("supplies closers only after a finished value, when the model has stopped", function()
    local ORDER = build_object("id:integer", "lines:[" .. build_object("sku:string") .. "]", "note?:string")
    local whole = '{"id":1,"lines":[{"sku":"a"},{"sku":"b"}]}'
    local lacking = {
      '{"id": 1, "lines": [{"sku": "a"}, {"sku": "b"}]',
      '{"id": 1, "lines": [{"sku": "a"}, {"sku": "b"',
      '{"id": 1, "lines": [{"sku": "a"}, {"sku": "b"}}',
      '{"id": 1, "lines": [{"sku": "a"}, {"sku": "b"]}',
      '{"id": 1, "lines": [{"sku": "a"}, {"sku": "b"}}]',
      '{"lines": [{"sku": "a"}, {"sku": "b"}], "id": 1]',
      '{"id": 1, "lines": [{"sku": "a", {"sku": "b"}]}',
      '{"lines": [{"sku": "a"}, {"sku": "b"}], "id": 1\n',
      '```json\n{"lines": [{"sku": "a"}, {"sku": "b"}], "id": 1\n```\nDone.',
      '{"id": 1, "lines": [{"sku": "a"}, {"sku": "b"}]<|im_end|>',
      '{"id": 1, "lines": [{"sku": "a"}, {"sku": "b"\n\nLet me know if that\'s right.',
      '<tool_call>{"id": 1, "lines": [{"sku": "a"}, {"sku": "b"}]</tool_call>',
    }
    assert_all_parse_as(ORDER, whole, lacking, "stop")
    assert_all_parse_as(ORDER, REFUSED, lacking)
    assert_all_parse_as(ORDER, REFUSED, {
      '{"id": 1, "lines": [',
      '{"id": 1, "lines": [{"sku": "a"},',
      '{"id": 1, "lines": [],',
      '{"id": 1, "lines": [], "note"',
      '{"id": 1, "lines": [], "note":',
      '{"id": 1, "lines": [], "note": "',
      '{"id": 1, "lines": [], "note": "he said "',
      '{"id": 1, "lines": [], "note": "a \\"',
      '{"id": 1, "lines": [], "note": abc',
      '{"id": 1, "lines": [], "note": nul',
      '{"lines": [], "id": 1',
      '{"lines": [], "id": 1.',
      '{"id": 1, "lines": [] // c, "note": "x"}',
      '{"id": 1, "lines": [], "note": "run\n```\nls\n```',
    }, "stop")
    local NESTED = build_object("meta:object", "count?:integer")
    assert_cases(NESTED, {
      { '{"meta": {"x": 1, "count": 2}', "ambiguous", finish = "stop" },
      { '{"meta": {"x": 1, "y": 2}', '{"meta":{"x":1,"y":2}}', finish = "stop" },
    })
  end)

  it("counts a habit of spelling after listing it a few times", function()
    local _, repairs = assert(sieve.schema("{}")):parse("[" .. ("'a', "):rep(100) .. "]")
    assert.same({ 33, "/31", 68, "trailing_comma" }, { #repairs, repairs[32].path, repairs[32].more, repairs[33].kind })
  end)

  it("lists each repair that took a judgement, however many there are", function()
    for _, item in ipairs({ "undefined", "nil", '“a"', '"a\tb"', "0x1F" }) do
      local _, repairs = assert(sieve.schema("{}")):parse("[" .. (item .. ", "):rep(99) .. item .. "]")
      assert.same({ 100, "/99" }, { #repairs, repairs[100].path })
    end
  end)

  it("reports each repair at its place", function()
    assert_cases(build_object("a:string", "v:[boolean]"), {
      {
        "{a: 'x', /* c */ \"v\": [True\nfalse,]}",
        '{"a":"x","v":[true,false]}',
        repairs = "unquoted_key@/a quotes@/a comment literal@/v/0 missing_comma@/v trailing_comma@/v",
      },
    })
    local _, repairs = assert(sieve.schema(PAIR)):parse('Hi {"a": "x", "b": "1",}')
    assert.same({
      { kind = "prose", path = "", offset = 1 },
      { kind = "trailing_comma", path = "", offset = 23 },
      { kind = "number_from_string", path = "/b", offset = 20 },
    }, repairs)
  end)
end)

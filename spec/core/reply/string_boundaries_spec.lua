local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")
local string_assertions = require("spec.support.string_assertions")
local assert_all_parse_as, assert_cases, build_object, REFUSED =
  reply_assertions.assert_all_parse_as,
  reply_assertions.assert_cases,
  reply_assertions.build_object,
  reply_assertions.REFUSED
local assert_verbatim = string_assertions.assert_verbatim

local SCHEMA = build_object("a:string", "b?:integer", "c?:string")

describe("a quote before a comment marker", function()
  it("is text when it opens a quotation", function()
    assert_verbatim({
      'Use `"#ff0000"` for errors.',
      'Post in *"#general"* first.',
      'Post in _"#general"_ first.',
      "Load '\"//cdn.example.com/a.js\"' last.",
      'Lines with `"// skip"` are ignored.',
      'Lines with `"# note"` are ignored.',
      'Match **"/*.c"** only.',
      'Write `"<!-- x -->"` there.',
      'A line starts with "#" or "//".',
    })
  end)

  it("ends the string before a real comment", function()
    assert_all_parse_as(SCHEMA, '{"a": "x", "b": 1}', {
      '{"a": "x", // not "y" here\n"b": 1}',
      '{"a": "x", # or "y"\n"b": 1}',
      '{"a": "x",\n// "c": "",\n"b": 1}',
      '{"a": "x"// note\n, "b": 1}',
      '{"b": 1, "a": "x" // was "y"\n}',
      '{"a": "x", // the 27" model\n"b": 1}',
      "{'a': 'x', # the users' choice, it's fine\n'b': 1}",
    })
  end)

  it("is refused when the comment may be the rest of the string", function()
    assert_all_parse_as(SCHEMA, REFUSED, {
      '{"a": "size 5", # 3 pipe",\n"b": 1}',
      '{"a": "size 5"\n# Heading",\n"b": 1}',
      '{"a": "Type " # " to comment",\n"b": 1}',
      '{"b": 1, "a": "Type " // "x"\n}',
      "{“a”: “size 5” # 3 pipe”,\n“b”: 1}",
    })
  end)
end)

describe("a quote before a closing brace", function()
  it("is refused when the rest of the string follows the brace", function()
    assert_all_parse_as(
      SCHEMA,
      REFUSED,
      { '{"a": "x"} y" # note\n}', '{"a": "5"} y\n"z" w"\n}', '{"a": "puts("}{");"}' }
    )
  end)
end)

describe("quotes in quoted code", function()
  it("are text in a code span", function()
    assert_verbatim({
      'Given `"red fox"`, it prints 2.',
      'It returns `""` at once.',
      'It maps `"` to 9.',
      "It maps '\"' to 9.",
      'Call `wrap("a", "b")` next.',
      'Call `line.split(",")` next.',
      'Call `", ".join(parts)` next.',
      'Send `{"id": "7", "ok": true}` back.',
      'Read `row["id"]` and `"end "`',
    })
  end)

  it("are text in a fenced block", function()
    assert_verbatim({ 'Run:\n```python\nd = {"k": "v", "n": 1}\nprint(d["k"], "")\n```\nDone.' })
  end)

  it("are text in a code span of a list item", function()
    assert_cases("[string]", { { '["Use `f("a", "b")` now", "x"]', [=[["Use `f(\"a\", \"b\")` now", "x"]]=] } })
  end)

  it("are refused around a backslash, which may belong to the code", function()
    string_assertions.assert_refused({ [[Given `"a\nb"`, it prints 2.]] })
  end)

  it("do not join two strings that each have a backtick", function()
    assert_cases(SCHEMA, { { '{"a": "a `b "x" y", "c": "d` e"}', [[{"a": "a `b \"x\" y", "c": "d` e"}]] } })
    assert_cases("[string]", { { '["a `b", "c` d",]', '["a `b", "c` d"]' } })
  end)
end)

describe("a low quote closed by a straight one", function()
  it("does not end the string before a comma and more words", function()
    assert_verbatim({
      'Sie rief „Halt", und alle standen.',
      'Sie rief „Halt!", öffnete aber nicht.',
      'Řekl „možná", že přijde.',
      'Той каза „да", но не дойде.',
      'Erst „eins", „zwei" danach.',
      'She said “fine", then left.',
    })
    assert_cases("[string]", { { '["Das „Ja", sagte er.", "x"]', [=[["Das „Ja\", sagte er.", "x"]]=] } })
  end)
end)

describe("a comma inside the closing quote", function()
  it("is refused when the separator is missing", function()
    assert_all_parse_as(
      SCHEMA,
      "ambiguous",
      { '{"a": "x," "b": 1}', '{\n"a": "x, "\n"b": 1}', "{'a': 'x,'\nb: 1}", '{"a": "甲，" "b": 1}' }
    )
    assert_all_parse_as("[string]", "ambiguous", { '["x," "y"]', '[\n"x,"\n"y"\n]' })
  end)

  it("is text when the separator follows", function()
    assert_cases(SCHEMA, { { '{a: "Hello,", b: 1}', '{"a": "Hello,", "b": 1}' } })
  end)
end)

describe("a string without its closing quote", function()
  it("ends before a key that starts a line", function()
    assert_cases(SCHEMA, {
      {
        '{\n  "a": "Stir well.\n  "b": 1\n}',
        '{"a": "Stir well.", "b": 1}',
        repairs = "missing_quote@/a missing_comma",
      },
      { '{\r\n\t"a": "One\r\nTwo \r\n\r\n"c": "x"\r\n}', '{"a": "One\\r\\nTwo", "c": "x"}' },
      { '{"a": "Say "hi" to $\\frac{1}{2}$\n "b": 1}', [[{"a": "Say \"hi\" to $\\frac{1}{2}$", "b": 1}]] },
      { "{\n'a': 'Stir\n'b': 1\n}", '{"a": "Stir", "b": 1}' },
    })
  end)

  it("does not fail a stream on the spaces after it", function()
    local schema = build_object('a:{"type":"string","maxLength":4}', 'c:{"enum":["on"]}', "b:integer")
    assert_cases(schema, { { '{\n"a": "four \n"c": "on\n"b": 1\n}', '{"a": "four", "c": "on", "b": 1}' } })
  end)

  it("is refused when the key may be text, or the reply cut off", function()
    assert_all_parse_as(SCHEMA, REFUSED, {
      '{\n"a": "Add this line:\n"b": 1\n}',
      '{\n"a": "Use {x\n"b": 1\n}',
      '{\n"a": "Use ```\n"b": 1\n}',
      '{\n"a": "Settings\n    "b": 1\n}',
      '{\n"a": "Settings\n"b": 1\nand more\n}',
      '{\n"a": "Settings\n"b": 1\n}", "c": "x"}',
      '{\n"a": "\n"b": 1\n}',
      '{\n"a": "Settings\n"c": "x"',
    }, "stop")
  end)
end)

describe("escaped quotes as delimiters", function()
  it("are read as quotes", function()
    assert_all_parse_as(SCHEMA, '{"a": "x y", "b": 1}', {
      [[{"a": \"x y\", "b": 1}]],
      [[{"b": 1, \"a\": \"x y\"}]],
      [[{\"a\": "x y", "b": 1}]],
      [[{"a": "x y", \"b\": 1}]],
    })
    assert_cases(build_object("a:[string]"), { { [=[{"a": [\"x\", \"y\nz\"]}]=], [=[{"a": ["x", "y\nz"]}]=] } })
  end)

  it("are refused when the string's end or its level of escapes is unclear", function()
    assert_all_parse_as(SCHEMA, REFUSED, {
      [[{"a": \"x\" y"}]],
      [[{"a": \"x"}]],
      [[{"a": \"say \"x\" now\"}]],
      [[{"a": \"x\\ny\"}]],
      [[{"a": \"x]],
    }, "stop")
  end)
end)

describe("stray punctuation", function()
  it("is skipped where a prefill's brace or a colon is repeated", function()
    assert_all_parse_as(SCHEMA, '{"a": "x"}', { '{"{"a": "x"}', '{"{\n  "a": "x"\n}', '{"a":: "x"}' })
  end)

  it("is skipped where a comma ends a finished reply", function()
    assert_cases(SCHEMA, { { '{"a": "x"},\n', '{"a": "x"}', finish = "stop", repairs = "extra_comma" } })
  end)

  it("is refused where a final comma may precede lost items", function()
    assert_all_parse_as(SCHEMA, REFUSED, { '{"a": "x"},' })
    assert_all_parse_as("[object]", REFUSED, { '{"a": "x"},' }, "stop")
  end)

  it("is not assumed in a key that is a brace", function()
    assert_cases("object", { { '{"{": ":",}', '{"{": ":"}' } })
  end)
end)

describe("for random text with unescaped quotes", function()
  local ROUND_COUNT = 60 * (tonumber(os.getenv("MOONSIEVE_ROUNDS")) or 300)
  local WORDS = { "word", "é", "5", "x y", "#tag", "# note", "//host", "// note", "/*", "*/", "<!--", "-->", "#", "" }
  local SEPARATORS = { " ", " ", "", ", ", "\n", "`", "**", "(", ")", "=", "!", "'", ". ", "}", "]" }
  local LAYOUTS = {
    '{"a": "%s", "c": "%s"}',
    '{\n  "a": "%s",\n  "c": "%s"\n}',
    '```json\n{\n  "a": "%s", // first\n  "c": "%s" # second\n}\n```',
  }

  local function pick_item(items)
    return items[math.random(#items)]
  end

  --- Words in quotation marks, with some inch marks. The final word shows whether the end was dropped.
  local function generate_text()
    local parts = {}
    for index = 1, math.random(4) do
      parts[index] = pick_item(SEPARATORS) .. pick_item({ "%s", "%s", '"%s"', '"%s"', '%s5"' }):format(pick_item(WORDS))
    end
    return "A" .. table.concat(parts) .. pick_item(SEPARATORS) .. "Z"
  end

  it("no repair drops text from inside a string", function()
    math.randomseed(tonumber(os.getenv("MOONSIEVE_SEED")) or 4)
    local schema, recovered_count = assert(sieve.schema(build_object("a:string", "c?:string"))), 0
    for _ = 1, ROUND_COUNT do
      local expected = { a = generate_text(), c = generate_text() }
      local reply = pick_item(LAYOUTS):format(expected.a, expected.c)
      local actual = schema:parse(reply, { finish = "stop" })
      assert(actual == nil or sieve.json.equal(expected, actual), reply)
      recovered_count = recovered_count + (actual and 1 or 0)
    end
    assert.is_true(recovered_count > ROUND_COUNT / 10, recovered_count)
  end)
end)

local compact_assertions = require("spec.support.compact_assertions")
local json = require("moonsieve.json")
local sieve = require("moonsieve")
local build_list, build_record = compact_assertions.build_list, compact_assertions.build_record

local NAMED = {
  level = { enum = { "low", "high" } },
  short = { type = "string", maxLength = 5 },
  few = { type = "array", items = { type = "string" }, maxItems = 2 },
}
NAMED.line = build_record("sku:@short qty:i", NAMED)
NAMED.lines = { type = "array", items = NAMED.line, maxItems = 3 }
local TICKET = assert(sieve.schema(build_record("title:s level?:@level code?:@short tags?:@few count?:i", NAMED)))
local ORDER = assert(sieve.schema(build_record("id?:s lines:@lines total?:n", NAMED)))
local LINES = assert(sieve.schema(NAMED.lines))

describe("the partial value of a compact stream", function()
  it("keeps up with a long text, without being read again for each chunk", function()
    local t = sieve.types
    local rows = sieve.schema(t.array(t.object({ id = t.integer(), name = t.string() })))
    local stream, readings, last = rows:stream({ format = "rows" }), 0, nil
    for count = 1, 5000 do
      assert(stream:feed(count .. "|Desk lamp\n"))
      local partial = stream:partial()
      assert(#partial >= count * 0.97 - 1)
      readings, last = readings + (partial == last and 0 or 1), partial
    end
    assert.is_true(readings < 500)
    assert.equal(5000, #stream:finish("stop"))
  end)

  for _, case in ipairs({
    { "pairs", TICKET, "title:Fi", '{"title":"Fi"}' },
    { "pairs", TICKET, "title:Fish|cou", '{"title":"Fish"}' },
    { "pairs", TICKET, "title:007|count:1", '{"title":"007"}' },
    { "pairs", TICKET, "count:12|", '{"count":12}' },
    { "pairs", TICKET, "count:12|level:lo", '{"count":12}' },
    { "pairs", TICKET, 'title:"a|b\\n\\u00', '{"title":"a|b\\n"}' },
    { "pairs", TICKET, "title:nul", "{}" },
    { "pairs", TICKET, "tags:a,b", '{"tags":["a","b"]}' },
    { "pairs", TICKET, "title:\230\151\165\230", '{"title":"日"}' },
    { "pairs", TICKET, "Here you go:\n```\nlevel: HIGH\ncount: 3\ntit", '{"count":3,"level":"high"}' },
    { "pairs", TICKET, "<think>\ntitle:Draft\n</think>\ntitle:Real", '{"title":"Real"}' },
    { "pairs", TICKET, '{"title": "Fi', '{"title":"Fi"}' },
    { "pairs", TICKET, "<think>\ntitle:Draft" },
    { "pairs", TICKET, "tit" },
    { "rows", LINES, "A1|2\nB7|1", '[{"qty":2,"sku":"A1"},{"sku":"B7"}]' },
    { "rows", LINES, "TOONv1 | fields=qty,sku | rows=3\n2|A1\n", '[{"qty":2,"sku":"A1"}]' },
    { "rows", LINES, "sku|qt" },
    { "toon", ORDER, "id: 7\nlines[3]{sku,q", '{"id":"7"}' },
    { "toon", ORDER, "lines[3]{sku,qty}:\n  A1,2\n  B", '{"lines":[{"qty":2,"sku":"A1"},{"sku":"B"}]}' },
    { "toon", ORDER, "lines[2]:\n  - sku: A1\n    qt", '{"lines":[{"sku":"A1"}]}' },
    { "toon", ORDER, "id: 7\ntotal: 1.", '{"id":"7"}' },
    { "toon", LINES, "[2]{sk", "[]" },
  }) do
    it(("after %s"):format(json.encode(case[3]) or "half a character"), function()
      local stream = case[2]:stream({ format = case[1] })
      assert(stream:feed(case[3]))
      local partial = stream:partial()
      assert.equal(case[4], partial and json.encode(partial))
    end)
  end
end)

describe("a bare compact stream fails at the last byte of", function()
  for _, case in ipairs({
    { "pairs", TICKET, "title:T|code:abcdefghijk", "/code", "maxLength" },
    { "pairs", TICKET, "title:T|level:catastrophi", "/level", "enum" },
    { "pairs", TICKET, "title:T\nlevel:mid\n", "/level", "enum" },
    { "pairs", TICKET, "title:T|tags:a,b,c", "/tags", "maxItems" },
    { "pairs", TICKET, "count:many|title:", "/count", "type" },
    { "pairs", TICKET, "title:T\ncolour:red\n", "/colour", "additionalProperties" },
    { "rows", LINES, "A1|2\nB7|x\n", "/1/qty", "type" },
    { "rows", LINES, "sku|qty\nA|1\nB|2\nC|3\nD|", "", "maxItems" },
    { "rows", LINES, "A|1\nB|2\nC|3|4\n", kind = "syntax", line = 3 },
    { "toon", TICKET, "title: T\ntags[3]: a,b,c", "/tags", "maxItems" },
    { "toon", ORDER, "id: 7\nlines[3]{sku,qty}:\n  A,1\n  B,2\n  abcdef", "/lines/2/sku", "maxLength", line = 5 },
    { "toon", ORDER, "lines[2]:\n  - sku: A\n  - sku:", "/lines/0/qty", "required" },
    { "toon", LINES, "[3]{sku,qty}:\n  A,1\n  B\n", kind = "syntax", line = 3 },
  }) do
    local format, schema, text = unpack(case)
    it(json.encode(text), function()
      local stream, patient = schema:stream({ format = format, bare = true }), schema:stream({ format = format })
      local failed_at, err
      for at = 1, #text do
        err = select(2, stream:feed(text:sub(at, at)))
        failed_at = failed_at or err and at
        assert(patient:feed(text:sub(at, at)))
      end
      assert.equal(#text, failed_at)
      assert.equal(case.kind or "invalid", err.kind)
      assert.same({ case[4], case[5] }, case[4] and { err.issues[1].path, err.issues[1].code } or {})
      assert.equal(case.line or err.line, err.line)
      assert.is_nil((stream:finish("stop")))
    end)
  end
end)

describe("the items of a compact stream", function()
  -- Each "^" marks where an item is complete.
  for _, case in ipairs({
    { "rows", LINES, "A1|2\n^007|1\n^C|3" },
    { "rows", LINES, "| qty | sku |\r\n|---|---|\r\n| 2 | A1 |\r\n^| 1 | 007 |\r\n^| 3 | C |" },
    { "toon", LINES, "[3]{sku,qty}:\n  A1,2\n^  007,1\n^  C,3" },
    { "toon", ORDER, "id: 7\nlines[3]{sku,qty}:\n  A1,2\n^  007,1\n^  C,3\n^total: 6" },
    { "toon", ORDER, "lines[3]:\n  - sku: A1\n    qty: 2\n  - sku:^ 007\n    qty: 1\n  - qty:^ 3\n    sku: C" },
  }) do
    local format, schema, marked = unpack(case)
    local expected = { { sku = "A1", qty = 2 }, { sku = "007", qty = 1 }, { sku = "C", qty = 3 } }
    for _, bare in ipairs({ true, false }) do
      it(("come %s from %s"):format(bare and "at once" or "at the finish", json.encode(marked)), function()
        local items, due = {}, 0
        local stream = schema:stream({
          format = format,
          bare = bare,
          on_item = function(item, index)
            items[index] = item
          end,
        })
        for byte, mark in marked:gmatch("(.)(%^?)") do
          assert(stream:feed(byte))
          due = due + #mark
          assert.equal(bare and due or 0, #items)
        end
        assert(stream:finish("stop"))
        assert.same(expected, items)
      end)
    end
  end

  it("keep up with a long table, in small chunks and in one", function()
    local schema, rows = assert(sieve.schema(build_list(NAMED.line))), {}
    for index = 1, 20000 do
      rows[index] = "A|" .. index .. "\n"
    end
    for _, chunks in ipairs({ rows, { table.concat(rows) } }) do
      local count = 0
      local stream = schema:stream({
        format = "rows",
        bare = true,
        on_item = function(item)
          count = count + 1
          assert(item.qty == count)
        end,
      })
      for _, chunk in ipairs(chunks) do
        assert(stream:feed(chunk))
      end
      assert.equal(#rows, count)
    end
  end)
end)

describe("a compact reply", function()
  it("needs to be known to have finished, unless it is JSON", function()
    for format, text in pairs({ toon = "title: T", pairs = "title:T", rows = "T||||" }) do
      assert.matches("finish", select(2, TICKET:parse(text, { format = format })).message)
      assert.equal("truncated", select(2, TICKET:parse(text, { format = format, finish = "length" })).kind)
      assert.same({ title = "T" }, (TICKET:parse('{"title":"T"}', { format = format })))
    end
  end)

  it("reports the format that came, and no repair when it is clean", function()
    for format, text in pairs({ toon = "title: 1\ncount: 2", pairs = "title:1|count:2", rows = "1||||2" }) do
      local value, repairs, came = TICKET:parse(text, { format = format, finish = "stop", strict = true })
      assert.same({ { title = "1", count = 2 }, {}, format }, { value, repairs, came })
      assert.equal("json", select(3, TICKET:parse('Here: {"title":"T"}', { format = format, finish = "stop" })))
    end
  end)

  it("reports each repair with its place", function()
    local _, repairs = ORDER:parse("Sure!\nLines[N]{sku,qty}:\nA1,2", { format = "toon", finish = "stop" })
    assert.same({
      { kind = "prose", path = "", offset = 1 },
      { kind = "indentation", path = "", offset = 12 },
      { kind = "header", path = "", offset = 12 },
      { kind = "key_spelling", path = "/lines", offset = 7 },
    }, repairs)
  end)

  it("reports whatever it takes off a line", function()
    for _, case in ipairs({
      { "pairs", "title:T|count:1|", "separator" },
      { "pairs", "**title**: T", "markdown" },
      { "pairs", "title: T\n- count: 1", "markdown" },
      { "pairs", "title:'T'", "quotes" },
      { "pairs", "title：T", "wide_punctuation" },
      { "toon", "**title**: T", "markdown" },
      { "toon", "title: T\ntags[1]: [a]", "header" },
      { "rows", "title|count\n---|---\nT|1", "markdown" },
    }) do
      local _, repairs = assert(TICKET:parse(case[2], { format = case[1], finish = "stop" }))
      assert.same({ 1, case[3] }, { #repairs, repairs[1] and repairs[1].kind }, case[2])
    end
  end)

  it("says where a doubt lies and how to remove it", function()
    local _, err = TICKET:parse("title: T\ntags: a, ...", { format = "toon", finish = "stop" })
    assert.same({ "ambiguous", "/tags/1", 2, 10 }, { err.kind, err.issues[1].path, err.line, err.column })
    assert.matches("double quotes", err.feedback)
  end)

  it("is not coerced under `strict`", function()
    for _, text in ipairs({ "Title:T", "title:T|level:HIGH", 'title:T|count:"2"' }) do
      assert.is_nil((TICKET:parse(text, { format = "pairs", finish = "stop", strict = true })))
    end
  end)

  it("does not fail early on a key that `strict` leaves to an open schema", function()
    local stream =
      sieve.schema(build_record("ok?:b", nil, true)):stream({ format = "toon", bare = true, strict = true })
    assert.is_true(stream:feed("OK: maybe\nok: true\n"))
  end)

  it("stops at the limit on nesting", function()
    local schema, lines = assert(sieve.schema({}, { limits = { depth = 8 } })), {}
    for depth = 1, 9 do
      lines[depth] = (" "):rep(depth - 1) .. "a:"
    end
    for text, format in pairs({ [table.concat(lines, "\n")] = "toon", [("a."):rep(9) .. "a:1"] = "pairs" }) do
      assert.equal("limit", select(2, schema:parse(text, { format = format, finish = "stop" })).kind)
    end
  end)
end)

local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")
local build_object = reply_assertions.build_object

local function compile(source, options)
  return assert(sieve.schema(reply_assertions.build_type(source), options))
end

local ITEM = build_object("sku:string", "qty:integer")
local ORDER = build_object(
  'status?:{"enum":["open","on_hold"]}',
  'note?:{"type":"string","maxLength":5}',
  'total?:{"type":"number","minimum":100}',
  'lines?:{"type":"array","maxItems":2,"items":' .. ITEM .. "}"
)

--- Each distinct partial value, as JSON, while the text comes byte by byte.
local function partials(source, text)
  local stream, seen = compile(source):stream(), {}
  for index = 1, #text do
    assert(stream:feed(text:sub(index, index)))
    local partial = stream:partial()
    local json = partial == nil and "none" or assert(sieve.json.encode(partial))
    seen[#seen + 1] = json ~= seen[#seen] and json or nil
  end
  return seen
end

--- The text up to the byte on which feeding fails, and the error.
local function failing_prefix(source, text, options)
  local stream = compile(source):stream(options or { bare = true })
  for index = 1, #text do
    local ok, err = stream:feed(text:sub(index, index))
    if not ok then
      return text:sub(1, index), err, stream
    end
  end
end

describe("stream:partial", function()
  it("lets strings grow, and shows no half key, number, escape or character", function()
    assert.same({
      "{}",
      '{"ab":""}',
      '{"ab":"é"}',
      '{"ab":"é😀"}',
      '{"ab":"é😀","n":[]}',
      '{"ab":"é😀","n":[12]}',
      '{"ab":"é😀","n":[12,true]}',
    }, partials("object", '{"ab": "é\\ud83d\\ude00", "n": [12, true]}'))
    assert.same({ '""', '"a"', '"ab"' }, partials("string", '"ab"'))
  end)

  it("waits through reasoning and prose", function()
    local text = '<think>{"a": 0}</think>See [1] and {this}:\n```json\n{"a": 1}\n```\n[1] Smith, {"b": 2}'
    assert.same({ "none", "{}", '{"a":1}' }, partials("object", text))
  end)

  it("takes back a draft", function()
    assert.same({ "{}", '{"a":0}', "none", "{}", '{"a":1}' }, partials("object", '{"a": 0}\n</think>\n{"a": 1}'))
  end)

  it("follows the commonest slips", function()
    local seen = partials("object", '{a: \'it\'s\', // c\n "b": "say "hi" now" /* d */, c: [True, None,],}')
    assert.equal('{"a":"it\'s","b":"say \\"hi\\" now","c":[true,null]}', seen[#seen])
  end)

  it("does not show a fragment of what it cannot follow", function()
    local seen = partials("object", '{"a": 1, "b": f(x), "c":\n{"a": 2}}')
    assert.equal('{"a":1}', seen[#seen])
  end)

  it("leaves earlier results as they were, and keeps up with a long list", function()
    local stream = compile("array"):stream()
    stream:feed('[{"a": "x')
    local first = stream:partial()
    stream:feed('y"}, ')
    for count = 2, 600 do
      stream:feed(('{"n": [%d]}, '):format(count))
      assert.equal(count, stream:partial()[count].n[1])
    end
    assert.same({ { a = "x" } }, first)
    stream:feed("1]")
    assert.same(stream:partial(), (stream:finish("stop")))
  end)
end)

describe("stream:feed", function()
  it("fails on the byte after which a bare reply cannot be valid", function()
    for _, case in ipairs({
      { '{"note": "123456', "/note", "maxLength" },
      { '{"note": "éééé\\né', "/note", "maxLength" },
      { '{"status": "c', "/status", "enum" },
      { '{"status": "On Hi', "/status", "enum" },
      { '{"status": "op",', "/status", "enum" },
      { '{"total": 5, "', "/total", "minimum" },
      { '{"lines": [{"sku": "a", "qty": 1}, {"sku": "b", "qty": 2}, {', "/lines", "maxItems" },
      { '{"lines": [{"sku": "a", "qty": "many",', "/lines/0/qty", "type" },
      { '{"note": "a", "colour":', "/colour", "additionalProperties" },
      { '<think>a</think>\n{"status": "x', "/status", "enum" },
    }) do
      local prefix, err = failing_prefix(ORDER, case[1] .. 'more"}')
      assert.same(case, { prefix, err.issues[1].path, err.issues[1].code })
      assert.equal("invalid", err.kind)
    end
    assert.equal('{"lines": [{"sku": "a"}', failing_prefix(ORDER, '{"lines": [{"sku": "a"}]}'))
  end)

  it("follows a union by its tag", function()
    local union = ('{"oneOf":[%s,%s]}'):format(
      build_object('tool:{"const":"find"}', 'q:{"type":"string","maxLength":2}'),
      build_object('tool:{"const":"fetch"}', "q:string")
    )
    assert.equal('{"tool": "fo', failing_prefix(union, '{"tool": "forget"}'))
    assert.equal('{"tool": "find", "q": "abc', failing_prefix(union, '{"tool": "find", "q": "abcd"}'))
    assert.is_nil(failing_prefix(union, '{"tool": "fetch", "q": "abcd"}'))
  end)

  it("does not fail on what parsing would mend", function()
    for _, text in ipairs({
      '{"status": " ON - HOLD "}',
      '{"status": "on\\_hold"}',
      '{"Status": "open", "NOTE": null}',
      '{"result": {"note": "a"}}',
      '{"note": ["a"], "total": "1,000.5"}',
      '{"total": 1,000.5}',
      '{"note": "abc”, "total": 100}',
      '{"lines": "[{\\"sku\\": \\"a\\", \\"qty\\": 1}]"}',
      '{"lines": [[{"sku": 1, "qty": "1"}]]}',
      '{"lines": [{"sku": "a", "qty": 1}, {"sku": "b", "qty": 2},]}',
    }) do
      assert.truthy(compile(ORDER):parse(text), text)
      assert.is_nil(failing_prefix(ORDER, text))
    end
  end)

  it("does not fail early unless the reply is bare", function()
    assert.is_nil(failing_prefix(ORDER, '{"note": "too long"}\n</think>{"note": "ok"}', {}))
  end)

  it("goes on failing, and still finishes as parse does", function()
    local _, err, stream = failing_prefix(ORDER, '{"note": "1234567"}')
    assert.same({ nil, err }, { stream:feed('7"}') })
    assert.equal('{"note": "1234567"}', stream:text())
    assert.same(select(2, compile(ORDER):parse(stream:text())), (select(2, stream:finish())))
  end)

  it("refuses a reply past the limit", function()
    local stream = compile("array", { limits = { reply_bytes = 8 } }):stream()
    assert.is_true(stream:feed("[1, 2]"))
    assert.equal("limit", select(2, stream:feed(" [3]")).kind)
    assert.equal("limit", select(2, stream:finish("stop")).kind)
  end)

  it("raises on misuse", function()
    local stream = compile("array"):stream()
    assert.error_matches(function()
      stream:feed(1)
    end, "chunk must be a string")
    stream:finish()
    assert.error_matches(function()
      stream:feed("1")
    end, "finished")
    assert.error_matches(function()
      compile(build_object("a:array", "b:array")):stream({ on_item = print })
    end, "`list`")
  end)
end)

describe("a stream's items", function()
  local function collect(source, options)
    local items = {}
    options.on_item = function(item, index)
      assert.equal(#items + 1, index)
      items[index] = item
    end
    return compile(source):stream(options), items
  end

  it("come at once, coerced, from a bare reply", function()
    local stream, items = collect(ORDER, { bare = true })
    stream:feed('{"lines": [{"sku": 7, "qty": "1"}')
    assert.same({ { sku = "7", qty = 1 } }, items)
    stream:feed(", {sku: 'b', qty: 2}]}")
    assert.same(stream:finish("stop").lines, items)
  end)

  it("come at the finish otherwise, and only from a valid reply", function()
    local stream, items = collect("[integer]", {})
    stream:feed("[9, 9]</think>[1, 2]")
    assert.same({}, items)
    stream:finish("stop")
    assert.same({ 1, 2 }, items)
    stream, items = collect("[integer]", {})
    stream:feed("[1, 2]")
    stream:finish("length")
    assert.same({}, items)
  end)

  it("come from the list that is named", function()
    local stream, items = collect(build_object("a:[integer]", "b:array"), { bare = true, list = "b" })
    stream:feed('{"a": [1], "b": [false, null, 3')
    assert.same({ false, sieve.null }, items)
  end)

  it("stop before one that is invalid", function()
    local stream, items = collect("[integer]", { bare = true })
    assert.is_nil((stream:feed('[1, "x", 3]')))
    assert.same({ 1 }, items)
  end)

  it("may be taken by a callback that yields", function()
    local stream = compile("[integer]"):stream({ bare = true, on_item = coroutine.yield })
    local next_item = coroutine.wrap(function()
      stream:feed("[5, 6]")
    end)
    assert.same({ 5, 6 }, { (next_item()), (next_item()) })
  end)
end)

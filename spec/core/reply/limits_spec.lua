local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")
local build_object = reply_assertions.build_object

describe("a hostile reply", function()
  local schema = assert(sieve.schema(build_object("n:integer", 'next?:{"anyOf":[{"$ref":"#"},{"type":"null"}]}')))

  it("gives its answer after megabytes of brackets, quotes and tags", function()
    for _, piece in ipairs({
      "see [1], {x} and [a ",
      'he said "so ',
      "<b>it's <think ",
      "} ] ",
      "a {\n",
      "<think>{</think>",
    }) do
      assert.same({ n = 1 }, (schema:parse(piece:rep(1e6 / #piece) .. '\n\n{"n": 1}')))
    end
  end)

  it("is mended and coerced down to the limit on nesting, and no further", function()
    local function nested(levels)
      return ("{n: '1', next: "):rep(levels) .. "None" .. ("}"):rep(levels)
    end
    assert.equal(1, assert(schema:parse(nested(512))).next.n)
    assert.equal("limit", select(2, schema:parse(nested(513))).kind)
    assert.equal("limit", select(2, schema:parse(("["):rep(1e6))).kind)
    local failure, _, err = reply_assertions.stream_in_chunks(schema, nested(600), 64, { bare = true })
    assert.same({ nil, "limit" }, { failure, err.kind })
  end)

  it("does not try a recursive union's branches without end", function()
    local NEXT = 'next?:{"$ref":"#"}'
    local union = ('{"anyOf":[%s,%s]}'):format(build_object(NEXT, "a:integer"), build_object(NEXT, "b:integer"))
    local reply = ('{"next": '):rep(40) .. '{"b": "1"}' .. (', "b": 1}'):rep(40)
    assert.equal("limit", select(2, assert(sieve.schema(union)):parse(reply)).kind)
  end)

  it("is refused when it is not UTF-8", function()
    assert.matches("UTF%-8", select(2, schema:parse('caf\233 {"n": 1}')).message)
  end)
end)

describe("schema:parse", function()
  it("raises on misuse", function()
    local schema = assert(sieve.schema("{}"))
    assert.error_matches(function()
      schema:parse(nil)
    end, "reply must be a string")
    assert.error_matches(function()
      schema:parse("1", { finsh = "stop" })
    end, "did you mean 'finish'")
  end)
end)

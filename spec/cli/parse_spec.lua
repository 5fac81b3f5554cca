local cli = require("spec.support.cli")
local reply_assertions = require("spec.support.reply_assertions")
local temp_files = require("spec.support.temp_files")

describe("moonsieve parse", function()
  local source = reply_assertions.build_object("名前:string", 'n?:{"type":"number","maximum":5,"default":1}')
  local schema = temp_files.create_file(source, "schema.json")

  local function parse(text, ...)
    return cli.run({ "parse", schema, ... }, { stdin = text })
  end

  it("prints the value in the reply's order and digits", function()
    local reply = '\239\187\191```json\r\n{"n": "0.10000000000000000001",\r\n\r\n"名前": "a"}\r\n```\r\n'
    local expected = { status = 0, stdout = '{"n":0.10000000000000000001,"名前":"a"}\n', stderr = "" }
    assert.same(expected, parse(reply))
    assert.same(expected, parse("", temp_files.create_file(reply)))
  end)

  it("takes the options of parsing", function()
    assert.equal('{"名前":"a","n":1}\n', parse('{"名前": "a", "x": 0}', "--defaults", "--drop-unknown").stdout)
    assert.equal('{"名前":"a"}\n', parse('{"名前": "a"', "--finish", "stop").stdout)
    assert.equal(1, parse('{"名前": 1}', "--strict").status)
    assert.equal(1, parse('{"名前": "a"}', "--finish", "length").status)
  end)

  it("refuses on one line", function()
    assert.same(
      { status = 1, stdout = "", stderr = "moonsieve: no_answer: the reply holds no JSON answer\n" },
      parse("No.")
    )
  end)

  it("tells wrong usage from a refusal", function()
    assert.equal(2, parse("", "no-such-file").status)
    assert.equal(2, parse("{}", "--format", "yaml").status)
    local unfinished = parse("名前:a", "--format", "pairs")
    assert.equal(2, unfinished.status)
    assert.matches("finish", unfinished.stderr)
  end)

  it("explains repairs at their places", function()
    assert.equal(
      table.concat({
        "<stdin>:1:1: repair: left out text that is not the answer [prose]",
        "    1 | Hi?[2J",
        "      | ^",
        "<stdin>:2:8: repair: /名前: read a number as a string of its digits [string_from_number]",
        '    2 | {"名前": 1}',
        "      |          ^\n",
      }, "\n"),
      parse('Hi\27[2J\n{"名前": 1}', "--explain").stderr
    )
    assert.equal("<stdin>: no repairs\n", parse('{"名前": "a"}', "--explain").stderr)
  end)

  it("explains a refusal, with part of a long line", function()
    local result = parse('{"名前": "' .. ("x"):rep(200) .. '", "n": 9}', "--explain")
    local place, line, caret = result.stderr:match("^([^\n]*)\n([^\n]*)\n([^\n]*)\n$")
    assert.same({ 1, "" }, { result.status, result.stdout })
    assert.matches("^<stdin>:1:217: invalid: /n: .* %[maximum%]$", place)
    assert.matches('^    1 | %.%.%.x+", "n": 9}$', line)
    assert.equal(#line - 1, #caret)
  end)
end)

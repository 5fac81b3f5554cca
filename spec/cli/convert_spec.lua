local cli = require("spec.support.cli")
local temp_files = require("spec.support.temp_files")

describe("moonsieve convert", function()
  local AS_JSON, AS_TOON = '{"z":[{"a":1,"b":2},{"a":3,"b":4}]}\n', "z[2]{a,b}:\n  1,2\n  3,4\n"

  it("takes the direction from extensions or from one option", function()
    local folder = temp_files.create_directory({ ["in.json"] = AS_JSON, ["in.TOON"] = AS_TOON })
    assert.same({ status = 0, stdout = AS_TOON, stderr = "" }, cli.run({ "convert", folder .. "/in.json" }))
    assert.equal(AS_JSON, cli.run({ "convert", folder .. "/in.TOON" }).stdout)
    assert.equal(AS_JSON, cli.run({ "convert", "--to", "json" }, { stdin = AS_TOON }).stdout)
    assert.equal("", cli.run({ "convert", "-o", folder .. "/out.pairs" }, { stdin = '{"a":1,"b":2}' }).stdout)
    assert.equal("a:1|b:2\n", temp_files.read(folder .. "/out.pairs"))
  end)

  it("passes on the delimiter, the indent and --no-strict", function()
    local words = { "convert", "--from", "toon", "--to", "toon", "--delimiter", "pipe", "--indent", "4", "--no-strict" }
    assert.equal("z[1|]{a|b}:\n    1|2\n", cli.run(words, { stdin = "z[5]{a,b}:\n    1,2" }).stdout)
  end)

  it("removes one byte-order mark, and keeps a second as content", function()
    local mark = "\239\187\191"
    assert.equal('{"k":1}\n', cli.run({ "convert", "--from", "toon" }, { stdin = mark .. "k: 1" }).stdout)
    local result = cli.run({ "convert", "--from", "toon" }, { stdin = mark .. mark .. "k: 1" })
    assert.equal('{"' .. mark .. 'k":1}\n', result.stdout)
  end)

  it("gives status 1 and the position for conflicting keys", function()
    local result = cli.run({ "convert", "--from", "json" }, { stdin = '{"n":1,\n"n":2}' })
    assert.same({ 1, "" }, { result.status, result.stdout })
    assert.matches("<stdin>:2:1: /n: this key appears twice", result.stderr)
  end)

  it("prints the tokens saved apart from the data", function()
    local result = cli.run(
      { "convert", "--to", "toon", "--stats" },
      { stdin = AS_JSON, env = { MOONSIEVE_TOKENS = false } }
    )
    assert.equal(AS_TOON, result.stdout)
    assert.matches(
      "^tokens %(estimated%): %d+ as json, %d+ as toon: %d+ %a+ %(%d+%%%)\nagainst minified",
      result.stderr
    )
  end)

  it("leaves the output file alone when the input is refused", function()
    local path = temp_files.create_file("kept", "out.json")
    local result = cli.run({ "convert", "-o", path }, { stdin = "a: 1\nb[2]: 1" })
    assert.same({ 1, "kept" }, { result.status, temp_files.read(path) })
    assert.matches("^moonsieve: syntax: <stdin>:2:2: the header declares", result.stderr)
  end)

  it("gives status 2 for wrong usage and for files that it cannot use", function()
    for _, words in ipairs({
      { "convert" },
      { "convert", "--to", "yaml" },
      { "convert", "--to", "toon", "--indent", "many" },
      { "convert", "--to", "json", "--delimiter", "tab" },
      { "convert", temp_files.create_directory() .. "/absent.json" },
      { "convert", "--to", "toon", "-o", temp_files.create_directory() .. "/absent/out" },
    }) do
      assert.equal(2, cli.run(words, { stdin = "1" }).status, table.concat(words, " "))
    end
  end)
end)

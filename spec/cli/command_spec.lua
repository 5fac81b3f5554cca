local cli = require("spec.support.cli")
local temp_files = require("spec.support.temp_files")

local BOM = "\239\187\191"

describe("moonsieve", function()
  it("tells its version", function()
    assert.same(
      { status = 0, stdout = "moonsieve " .. require("moonsieve").version .. "\n", stderr = "" },
      cli.run({ "--version" })
    )
  end)

  it("has help for every command that it lists", function()
    local count = 0
    for name in cli.run({ "--help" }).stdout:match("Commands:(.-)\n\n"):gmatch("\n   (%l+)") do
      local result = cli.run({ name, "--help" })
      assert.equal(0, result.status)
      assert.matches("^Usage: moonsieve " .. name, result.stdout)
      count = count + 1
    end
    assert.equal(13, count)
  end)

  it("exits 2 on wrong usage", function()
    for _, words in ipairs({ {}, { "prase" }, { "validate" }, { "validate", "a", "--jsnol" } }) do
      local result = cli.run(words)
      assert.same({ 2, "" }, { result.status, result.stdout })
      assert.matches("^Usage: .*\nmoonsieve: ", result.stderr)
    end
  end)

  it("does not call it success when its output is lost", function()
    local result =
      cli.run_shell(("%s parse %s >/dev/full"):format(cli.path, temp_files.create_file("true")), { stdin = "[1]" })
    assert.equal(2, result.status)
    assert.matches("cannot write to standard output", result.stderr)
  end)

  it("loads no module from the working folder", function()
    local planted = 'io.write("planted") os.exit(9)'
    local folder =
      temp_files.create_directory({ s = "true", ["cjson.lua"] = planted, ["moonsieve/core.lua"] = planted })
    local result = cli.run({ "parse", "s" }, { cwd = folder, stdin = "[1]", env = { LUA_PATH = false } })
    assert.same({ 0, "[1]\n" }, { result.status, result.stdout })
  end)

  it("lets no document drive the terminal", function()
    local key = "a\\u001b[2J\\u009b2J\\n"
    local folder = temp_files.create_directory({
      any = "{}",
      closed = '{"additionalProperties":false}',
      named = ('{"required":["%s"],"properties":{"%s":{"minimum":2,"maximum":1}}}'):format(key, key),
      text = ('{"%s":1}'):format(key),
    })
    for _, words in ipairs({
      "validate closed text",
      "parse closed text --explain",
      "diff any closed",
      "diff any named",
      "lint named",
    }) do
      local result = cli.run_shell(temp_files.quote_for_shell(cli.path) .. " " .. words, { cwd = folder })
      assert.equal(1, result.status)
      assert.not_matches("[\27\155]", result.stdout .. result.stderr)
    end
  end)

  it("points at the last character of a reply that was cut off", function()
    for _, ending in ipairs({ "", "\n", "\r\n\r\n" }) do
      local result = cli.run(
        { "parse", temp_files.create_file("true"), "--explain" },
        { stdin = '{"a": [1,' .. ending }
      )
      assert.matches('^<stdin>:1:10: truncated: [^\n]*\n    1 | {"a": %[1,\n      |          ^\n$', result.stderr)
    end
  end)

  it("refuses one new file as two outputs, and leaves none behind", function()
    local folder = temp_files.create_directory({ data = '"text"\n' })
    local policy = require("moonsieve.system").cwd() .. "/lua/policies/ticket.lua"
    for _, name in ipairs({ "eval", "run" }) do
      local words = { name, policy, "data", "--model", "replay/none", "--record", "new", "-o", "./new" }
      local result = cli.run(words, { cwd = folder })
      assert.matches("same file", result.stderr)
      assert.same({ 2, { "data" } }, { result.status, require("moonsieve.system").list(folder) })
    end
  end)
end)

describe("moonsieve validate", function()
  local folder = temp_files.create_directory({
    ["s.json"] = '{"properties":{"n":{"type":"integer"},"at":{"format":"date"}}}',
    ["good.json"] = BOM .. '{\r\n"n": 1}\r\n\r\n',
    ["bad.json"] = '{"n": "一", "at": "now"}',
    ["broken.json"] = '{\n"n": 1,}',
    ["wide.json"] = "\255\254{\0}\0",
  })

  local function validate(words, stdin)
    local result = cli.run({ "validate", "s.json", unpack(words) }, { cwd = folder, stdin = stdin })
    assert.equal("", result.stdout)
    return { result.status, result.stderr }
  end

  it("is silent about valid files", function()
    assert.same({ 0, "" }, validate({ "good.json", "-" }, "{}"))
  end)

  it("reports every issue of every file", function()
    assert.same({
      1,
      'bad.json: /n: expected an integer but found "一"\n'
        .. 'bad.json: /at: expected a string in the format date but found "now"\n'
        .. "broken.json:2:8: expected a key in double quotes but found '}'\n",
    }, validate({ "bad.json", "good.json", "broken.json" }))
  end)

  it("exits 2 on a file that it cannot read, and names the cause", function()
    assert.same(
      { 2, "moonsieve: file: cannot read none: No such file or directory\n" },
      validate({ "none", "good.json" })
    )
    assert.same({ 2, "moonsieve: file: cannot read .: Is a directory\n" }, validate({ "." }))
    assert.matches("UTF%-16", validate({ "wide.json" })[2])
  end)

  it("numbers lines as an editor does", function()
    local long = '{"pad":"' .. ("x"):rep(200000) .. '"}'
    local lines = BOM .. "{}\r\n\r\n  \n" .. long .. '\n{"n":1}\0x\n{"n":0.5}'
    assert.same({
      1,
      "<stdin>:5:8: expected the end of the text but found U+0000\n<stdin>:6: /n: expected an integer but found 0.5\n",
    }, validate({ "--jsonl" }, lines))
  end)

  it("takes schema options", function()
    assert.same({ 0, "" }, validate({ "--no-formats" }, '{"at":"now"}'))
    assert.equal(1, validate({ "--draft", "4" }, '{"n":1.0}')[1])
    assert.matches("limits.depth", validate({ "--limit", "depth=3" }, "[[[[]]]]")[2])
    assert.equal(2, validate({ "--limit", "dpth=3" }, "1")[1])
  end)
end)

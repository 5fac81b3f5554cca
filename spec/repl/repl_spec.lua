local cli = require("spec.support.cli")
local completion = require("moonsieve.repl.complete")
local scopes = require("moonsieve.repl.scope")
local temp_files = require("spec.support.temp_files")
local test_project = require("spec.support.test_project")

local assert_contains, assert_not_contains = test_project.assert_contains, test_project.assert_not_contains

local MODEL = [[
  if input == "slow" then
    request.on_text("thinking")
    return nil, select(2, require("moonsieve.transport").sleep(600))
  end
  return retry and '{"category":"bug"}' or '{"category":"oops"}'
]]

local function piped(lines, words)
  local folder = test_project.create(MODEL, {})
  return folder.run("repl " .. (words or ""), table.concat(lines, "\n")), folder
end

describe("moonsieve repl from a pipe", function()
  it("keeps locals as the variables that functions closed over", function()
    local result = piped({
      "local count, step = 0, 2; local function add() count = count + step end",
      "add() step = 10 add()",
      "count",
      "local count = 'shadowed'",
      "for index = 1, 2 do",
      "  local inner = index -- a comment",
      "end",
      "add()",
      "count, inner, index, _ +",
      "1",
    })
    assert.same({ status = 0, stdout = '12\n"shadowed"\tnil\tnil\t13\n', stderr = "" }, result)
  end)

  it("prints tables readably", function()
    local result = piped({
      [[sieve.json.decode('{"z":[],"a b":{},"n":null,"big":12345678901234567890,"s":"\\u001b"}', { ordered = true })]],
      "t = { 1, [5] = true, long = ('x'):rep(70) } t.self = t",
      "t",
    })
    assert_contains(result.stdout, '{ z = [], ["a b"] = {}, n = null, big = 12345678901234567890, s = "\\027" }')
    assert_contains(result.stdout, '{\n  1,\n  [5] = true,\n  long = "xx')
    assert_contains(result.stdout, "self = <cycle>\n}")
  end)

  it("takes JSON as a value, and shows types, schemas and text without needless escapes", function()
    local lines =
      { '{"a": [1]}', "sieve.json.encode(_)", "sieve.types.null()", ':load "schema.json"', "schema", "sieve" }
    local result = piped(lines)
    assert_contains(
      result.stdout,
      [[{ a = { 1 } }
'{"a":[1]}'
<type {"type":"null"}>
<schema {"type":"object",]]
    )
    assert_contains(result.stdout, "load_policy = <function>")
  end)

  it("goes on after an error, and ends with status 1", function()
    local result = piped({ "\239\187\191error('boom')\r", ":prase", ":run x", ":trace", "1 + 1\r", "if true then" })
    assert.same({ 1, "2\n" }, { result.status, result.stdout })
    for _, part in ipairs({ "error: boom", "did you mean :parse?", "no policy", "nothing has run", "'end'" }) do
      assert_contains(result.stderr, part)
    end
  end)

  it("shows the repairs of a pasted reply, or its refusal", function()
    local result =
      piped({ ":parse", "```json", "{'category': 'bug',}", "```", ".", ':parse {"count":1}' }, "schema.json")
    assert.equal(0, result.status)
    for _, part in ipairs({ "reply:2:19: repair:", '{ category = "bug" }', "[required]", "feedback for the model" }) do
      assert_contains(result.stdout, part)
    end
  end)

  it("shows the prompt, the stream, the value and the trace", function()
    local result = piped({ ":prompt It broke", ":run It broke", ":trace" }, "policy.lua")
    assert_contains(result.stdout, "[user]\nIt broke\n")
    assert_contains(result.stdout, assert(require("moonsieve").schema(test_project.SCHEMA)):describe("json"))
    assert_contains(result.stdout, '\n{ category = "bug" }\nattempt 1')
    assert_contains(result.stdout, "feedback sent to the model")
    assert_contains(result.stderr, '{"category":"oops"}\n{"category":"bug"}\nreasked in')
  end)

  it("compares tokens in every format", function()
    local result = piped({ ':tokens {"id":1,"rows":[{"a":1}]}', ":tokens { id = 7, name = 'x' }" })
    assert_contains(result.stdout, "id:7|name:x")
    assert.truthy(result.stdout:find("\npairs +%- "))
    assert.truthy(result.stdout:find("\npretty json +%d+ +100%%"))
  end)

  it("reloads a policy with its schema", function()
    local result = piped({
      ':parse {"category":"new"}',
      [[require("moonsieve.util.files").write("schema.json", '{"type":"object"}')]],
      ":reload",
      ':parse {"category":"new"}',
    }, "policy.lua")
    assert_contains(result.stdout, "[enum]")
    assert_contains(result.stdout, '{ category = "new" }')
  end)

  it("tries a grammar, and saves the work as a module that a policy loads", function()
    local result, folder = piped({
      ":grammar {| {:category: [a-z]+ :} '#' {:count: [0-9]+ :} |}",
      ":try bug#x",
      ":try bug#12",
      "local answer = policy:run('private input')",
      "local derived = answer.category",
      "local broken = nil + 1",
      "print('noise')",
      "local hint = 'Answer like bug#1'",
      "sieve.register_format({ name = 'hash', grammar = grammar, describe = hint })",
      "shape = sieve.types.object({ category = sieve.types.string(), count = sieve.types.integer() })",
      ":try bug",
      ":save work.lua",
      ":save policy.lua",
    }, "policy.lua")
    assert_contains(result.stdout, "reply:1:5: syntax:")
    assert_contains(result.stdout, "count = 12")
    assert_contains(result.stderr, "which returns grammar, hint, shape\n")
    assert_contains(result.stderr, "policy.lua exists")
    for _, part in ipairs({ "private", "derived", "broken", "noise", "load_policy" }) do
      assert_not_contains(folder.read("work.lua"), part)
    end
    folder.write(
      "elsewhere/user.lua",
      'return require("moonsieve").policy({ schema = require("work").shape, format = "hash", model = "llamacpp/x" })'
    )
    assert(os.rename(folder.path .. "/work.lua", folder.path .. "/elsewhere/work.lua"))
    assert_contains(folder.run("repl elsewhere/user.lua", ":parse tax#3").stdout, "count = 3")
  end)
end)

describe("the REPL's completion", function()
  local commands = require("moonsieve.repl.commands").by_name
  local sieve = require("moonsieve")
  local scope = scopes.new({ sieve = sieve, schema = assert(sieve.schema("{}")) })
  scope:compile("local answer_one, answer_two = 1, 2")()

  for before, expected in pairs({
    [":rel"] = { "oad " },
    [":format pa"] = { "irs" },
    [":load lua/pol"] = { "icies/" },
    ["x = sieve.load_p"] = { "olicy" },
    ["sieve.json.dec"] = { "ode" },
    ["schema:desc"] = { "ribe" },
    ["'a'..ans"] = { "wer_" },
    ["answer_"] = { nil, "answer_one  answer_two" },
    ["missing.a.b"] = {},
    [":run ans"] = {},
  }) do
    it("completes " .. before, function()
      assert.same(expected, { completion.complete_line(before, scope, commands) })
    end)
  end
end)

describe("moonsieve repl on a terminal", function()
  local folder, tmux

  local function expect(part)
    local screen
    require("spec.support.servers.daemon").wait_until(function()
      screen = cli.run_shell(tmux .. "capture-pane -p").stdout
      return screen:find(part, 1, true)
    end, part)
    return screen
  end

  -- Types keys, then waits until the screen holds `part`.
  local function press(keys, part)
    cli.run_shell(tmux .. "send-keys " .. keys)
    return expect(part)
  end

  setup(function()
    folder = test_project.create(MODEL, {})
    tmux = ("tmux -u -f /dev/null -S %s/socket "):format(temp_files.quote_for_shell(folder.path))
    local command = ("XDG_STATE_HOME=. %s repl policy.lua"):format(temp_files.quote_for_shell(cli.path))
    local script = tmux .. "new-session -d -y 60 " .. temp_files.quote_for_shell(command)
    assert.equal(0, cli.run_shell(script, { cwd = folder.path }).status)
    expect("(json)\n>")
  end)

  teardown(function()
    cli.run_shell(tmux .. "kill-server")
  end)

  it("edits, completes, remembers, and outlives Ctrl-C", function()
    press([['#"é" .. string.upp' Tab '("ok")' Enter]], '"2OK"\n>')
    press("Up BSpace BSpace BSpace BSpace 'no\")' Enter", '"2NO"\n>')
    press("half", "> half")
    press("C-c", "half\n>")
    press("':run slow' Enter", "thinking")
    press("C-c", "cancelled: interrupted\n>")
    press("'print(6 * 7) while true do end' Enter", "42")
    press("C-c", "error: interrupted\n>")
    press([["api_key = 'hidden'" Enter]], "'hidden'\n>")
    press([["h = { ['X-Api-Key'] = 'hidden' }" Enter]], "'hidden' }\n>")
    press("':run fast' Enter", '{ category = "bug" }')
    local history = folder.read("moonsieve/history")
    assert_contains(history, "fast")
    assert_not_contains(history, "hidden")
  end)
end)

describe("the REPL's :save", function()
  it("does not overwrite a file that was edited since the last :save", function()
    local project = test_project.create(MODEL, {})
    local result =
      project.run("repl", 'a = 1\n:save work.lua\nos.execute("echo -- mine >> work.lua")\n:save work.lua\n')
    assert.matches("work.lua exists", result.stderr, 1, true)
    assert.matches("-- mine", temp_files.read(project.path .. "/work.lua"), 1, true)
  end)
end)

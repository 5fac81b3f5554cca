local cli = require("spec.support.cli")
local scripted_server = require("spec.support.servers.scripted_server")
local serve = require("spec.support.servers.serve")
local temp_files = require("spec.support.temp_files")

-- Every policy of this file takes it, the judge included.
local REPLY = '{"reason": "fine", "passed": true}'

local POLICY = [[
local sieve = require("moonsieve")
local hosted = { model = "openai/hosted", base_url = "@HOSTED", api_key = "hosted-key", headers = { ["X-Team"] = "h" } }
local function add_hosted(options)
  for name, value in pairs(hosted) do options[name] = value end
  return options
end
local nested = sieve.policy(add_hosted({ name = "nested", schema = "{}" }))
local function ask_judge() return sieve.checks.judge(add_hosted({ question = "Right?" })) end
return sieve.policy({ name = "outer", schema = "{}", @OPTIONS })
]]
local OUTER_HOSTED = 'model = "openai/hosted", base_url = "@HOSTED", api_key = "hosted-key", '

describe("--model", function()
  local hosted, replacement = scripted_server.start_for_block(), scripted_server.start_for_block()

  local function create_directory(options)
    hosted:set_script({ REPLY })
    replacement:set_script({ REPLY })
    local source = POLICY:gsub("@OPTIONS", options):gsub("@HOSTED", hosted.url):gsub("@REPLACEMENT", replacement.url)
    return temp_files.create_directory({
      ["outer.lua"] = source,
      ["cases.jsonl"] = '{"input":"a","expected":{"passed":true}}',
    })
  end

  local function run_command(directory, words, stdin)
    local env = { LLAMACPP_BASE_URL = replacement.url, OPENAI_BASE_URL = hosted.url, LLAMA_API_KEY = false }
    return cli.run_shell(
      temp_files.quote_for_shell(cli.path) .. " " .. words,
      { cwd = directory, stdin = stdin or '"a"', env = env }
    )
  end

  local function assert_replaced(request_count)
    assert.equal(0, hosted:get_stats().received)
    local requests = replacement:get_requests()
    assert.equal(request_count, #requests)
    for _, request in ipairs(requests) do
      assert.equal("local", request.json.model)
      assert.is_nil(request.headers["x-team"])
      assert.not_equal("Bearer hosted-key", request.headers.authorization)
    end
  end

  local JUDGED = OUTER_HOSTED .. "checks = { ask_judge() }"

  for _, case in ipairs({
    { "a judge", "checks = { ask_judge() }" },
    { "a deferred judge", "checks = { sieve.checks.deferred(ask_judge()) }" },
    { "run:call", "transform = function(_, input, run) return run:call(nested, input) end" },
    { "a policy that is run directly", "transform = function(_, input) return nested:run(input) end" },
    {
      "a policy that is run in a coroutine",
      "transform = function(_, input) return coroutine.wrap(nested.run)(nested, input) end",
    },
    {
      "a variant that names its own model",
      [[transform = function(_, input, run)
        return run:call(run.policy:with({ model = "openai/x", transform = false }), input)
      end]],
    },
  }) do
    it("covers " .. case[1], function()
      local result = run_command(create_directory(OUTER_HOSTED .. case[2]), "run outer.lua --model llamacpp/local")
      assert.equal(0, result.status, result.stderr)
      assert_replaced(2)
    end)
  end

  it("gives a nested policy of the same provider the outer policy's address, key and headers", function()
    local outer =
      'model = "openai/small", base_url = "@REPLACEMENT", api_key = "own-key", headers = { ["X-Own"] = "o" }, '
    run_command(create_directory(outer .. "checks = { ask_judge() }"), "run outer.lua --model openai/local")
    assert_replaced(2)
    local headers = replacement:get_requests()[2].headers
    assert.same({ "Bearer own-key", "o" }, { headers.authorization, headers["x-own"] })
  end)

  it("drops a nested policy's mode if the model lacks it", function()
    local options = [[model = "openai/small", base_url = "@REPLACEMENT", transform = function(_, input, run)
      local options = { schema = "{}", model = "llamacpp/hosted", base_url = "@HOSTED", mode = "grammar" }
      return run:call(sieve.policy(options), input)
    end]]
    run_command(create_directory(options), "run outer.lua --model openai/local")
    assert_replaced(2)
  end)

  it("fails a run whose nested policy cannot take the model", function()
    local options = [[transform = function(_, input, run)
      local options = { schema = "{}", budget = { cost = 1 }, price = { input = 1, output = 1 } }
      return run:call(sieve.policy(add_hosted(options)), input)
    end]]
    local result = run_command(create_directory(OUTER_HOSTED .. options), "run outer.lua --model llamacpp/local")
    assert.matches("--model cannot be applied to policy", result.stderr, 1, true)
    assert_replaced(1)
  end)

  it("leaves nested policies alone when it is not given", function()
    run_command(create_directory('model = "llamacpp/local", checks = { ask_judge() }'), "run outer.lua --format json")
    assert.same({ 1, 1 }, { replacement:get_stats().received, hosted:get_stats().received })
  end)

  it("covers a judge in a batch", function()
    run_command(create_directory(JUDGED), "run outer.lua --jsonl --model llamacpp/local")
    assert_replaced(2)
  end)

  it("gives each variant of eval its own judge", function()
    run_command(create_directory(JUDGED), "eval outer.lua cases.jsonl --model llamacpp/first --model llamacpp/second")
    local names = {}
    for index, request in ipairs(replacement:get_requests()) do
      names[index] = request.json.model
    end
    assert.same({ 0, { "first", "first", "second", "second" } }, { hosted:get_stats().received, names })
  end)

  it("covers a judge in optimize", function()
    local directory = create_directory(JUDGED)
    temp_files.write(directory .. "/runs.jsonl", '{"version":1,"policy":"outer","attempts":[]}\n')
    run_command(directory, "optimize outer.lua runs.jsonl --data cases.jsonl --model llamacpp/local")
    assert_replaced(2)
  end)

  it("covers :run and Lua input in the REPL, until :model clears it", function()
    run_command(create_directory(JUDGED), "repl outer.lua --model llamacpp/local", ':run a\npolicy:run("a")\n')
    assert_replaced(4)
    run_command(create_directory(JUDGED), "repl outer.lua --model llamacpp/local", ":run a\n:model\n:run a\n")
    assert.equal(2, hosted:get_stats().received)
  end)

  local function request_run(options)
    local words = "--workers 1 --model llamacpp/local --policies " .. create_directory(options)
    local before = ("LLAMACPP_BASE_URL=%s OPENAI_BASE_URL=%s"):format(replacement.url, hosted.url)
    local server = serve.start(words, { before = before })
    finally(function()
      server:stop()
    end)
    return server:request("/v1/run/outer", "a")
  end

  it("covers judges and nested policies in serve", function()
    assert.equal(200, request_run(JUDGED .. ", transform = function(_, input) return nested:run(input) end").status)
    assert_replaced(3)
  end)

  it("refuses, in serve, a nested policy whose caller is unknown", function()
    local transform = "transform = function(_, input) return coroutine.wrap(nested.run)(nested, input) end"
    assert.matches("start it with run:call", request_run(OUTER_HOSTED .. transform).json.error.message)
    assert_replaced(1)
  end)
end)

local daemon = require("spec.support.servers.daemon")
local scripted_server = require("spec.support.servers.scripted_server")
local serve = require("spec.support.servers.serve")
local temp_files = require("spec.support.temp_files")

local INPUT = "Zelda owes 4711 to zelda@example.com"
local POLICY = [[
local sieve = require("moonsieve")
local PASSWORD = "opensesame"
local function raise(_, input) error("ledger lookup failed for " .. tostring(input) .. " with " .. PASSWORD
  .. os.getenv("OPENAI_API_KEY")) end
return sieve.policy({ model = "openai/m", schema = "{}", retries = 0, %s })
]]
local RAISING = {
  check = 'checks = { { name = "ledger", check = raise } }',
  nested_check = [[checks = { function(_, input, run)
    return run:call(sieve.policy({ model = "openai/m", schema = "{}", checks = { raise } }), input) end }]],
  transform = "transform = raise",
  approve = "approve = raise",
  prompt = "prompt = function(input) raise(nil, input) end",
  correction = [[checks = { function() return false end },
    correction = function(failure) raise(nil, failure.run.input) end]],
  api_key = "api_key = raise",
}
local OTHERS = {
  refusing = 'checks = { function() return "it is not in the ledger" end }',
  fallback = "checks = { raise }, fallback = {}",
  deferred = "checks = { sieve.checks.deferred(function() end) }, on_check = function(_, ...) raise(...) end",
}

describe("moonsieve serve, when a policy's function raises", function()
  local model, server

  setup(function()
    local sources = {}
    for _, group in ipairs({ RAISING, OTHERS }) do
      for name, options in pairs(group) do
        sources[name .. ".lua"] = POLICY:format(options)
      end
    end
    model = scripted_server.start()
    model:set_script({ "{}" })
    local before = "OPENAI_API_KEY=-sk-unlisted OPENAI_BASE_URL=" .. model.url
    server = serve.start("--workers 1 --policies " .. temp_files.create_directory(sources), { before = before })
  end)

  teardown(function()
    server:stop()
    model:stop()
  end)

  --- The response, and what the server logged for it.
  local function request_run(name)
    local log_size = #server:read_log()
    local response = assert(server:request("/v1/run/" .. name, INPUT))
    return response,
      daemon.wait_until(function()
        return server:read_log():sub(log_size + 1):match("moonsieve: ([^\n]*)")
      end, "a log line")
  end

  local function assert_redacted(line)
    assert.matches("%.lua:3: ledger lookup failed for ", line)
    for _, text in ipairs({ "Zelda", "owes", "zelda", "example", "opensesame", "unlisted", " 4711 " }) do
      assert.not_matches(text, line, 1, true)
    end
  end

  for name in pairs(RAISING) do
    it("answers 500 for " .. name .. ", and logs the error without the input or a key", function()
      local response, line = request_run(name)
      assert.same({ 500, "internal" }, { response.status, response.json.error.kind })
      assert.not_matches("ledger", response.body)
      assert_redacted(line)
    end)
  end

  it("names the check in the log", function()
    assert.matches("the check 'ledger' raised", select(2, request_run("check")))
  end)

  for _, name in ipairs({ "fallback", "deferred" }) do
    it("logs the error behind the value of " .. name, function()
      local response, line = request_run(name)
      assert.equal(200, response.status)
      assert_redacted(line)
    end)
  end

  it("still answers 422 for a check that refuses", function()
    local response = server:request("/v1/run/refusing", INPUT)
    assert.same({ 422, "it is not in the ledger" }, { response.status, response.json.error.message })
  end)
end)

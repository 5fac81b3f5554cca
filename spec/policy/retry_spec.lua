local policy_fixture = require("spec.support.policy_fixture")
local scripted_models = require("spec.support.scripted_model")
local scripted_server = require("spec.support.servers.scripted_server")
local sieve = require("moonsieve")
local stores = require("moonsieve.store")
local temp_files = require("spec.support.temp_files")
local transport = require("moonsieve.transport")

local VALID_REPLY, INVALID_REPLY, VALUE, assert_run_fails =
  policy_fixture.VALID_REPLY, policy_fixture.INVALID_REPLY, policy_fixture.VALUE, policy_fixture.assert_run_fails
local DOWN = { reason = "server" }

describe("transport retries", function()
  it("name a wait that is past the deadline", function()
    local err =
      policy_fixture.assert_run_fails((policy_fixture.create_policy({ { reason = "rate_limit", retry_after = 3600 } })))
    assert.matches("a wait of 3600 s", err.message)
  end)

  local KEY = "sk-spec-0123456789abcdef"
  local host = scripted_server.start_for_block()

  local function served(script, options)
    host:set_script(script)
    options = options or {}
    options.schema, options.model, options.base_url, options.api_key =
      policy_fixture.SCHEMA, "openai/model", host.url, KEY
    options.store = stores.create_memory_store()
    return sieve.policy(options)
  end

  it("use the provider's schema mode, and do not use up attempts", function()
    local value, trace = served({
      { status = 503, body = "<html>busy</html>" },
      INVALID_REPLY,
      { status = 200, body = "" },
      VALID_REPLY,
    }):run("x")
    assert.same(VALUE, value)
    assert.same({ 2, 2 }, { #trace.attempts, trace.retries })
    assert.equal("json_schema", host:get_requests()[1].json.response_format.type)
  end)

  it("have a cap of their own", function()
    local err = assert_run_fails(served({ { status = 500, body = "" } }, { retries = 1 }))
    assert.same({ "transport", 2 }, { err.kind, host:get_stats().received })
  end)

  it("obey a wait hint, and give up at once on one that outlasts the deadline", function()
    local started = transport.now()
    assert(served({ { status = 429, headers = { ["retry-after"] = "0.6" }, body = "" }, VALID_REPLY }):run("x"))
    assert.is_true(transport.now() - started >= 0.6)
    local err =
      assert_run_fails(served({ { status = 429, headers = { ["retry-after"] = "600" }, body = "" }, VALID_REPLY }))
    assert.same({ "rate_limit", 1 }, { err.reason, host:get_stats().received })
  end)

  it("leave spent quota, a bad key and a bad request alone, and keep the key to themselves", function()
    for status, code in pairs({ [429] = "insufficient_quota", [401] = "invalid_api_key", [400] = "bad" }) do
      local err =
        assert_run_fails(served({ { status = status, body = { error = { code = code, message = "for " .. KEY } } } }))
      assert.equal(1, host:get_stats().received)
      assert.is_nil(assert(sieve.json.encode({ err.message, err.trace })):find(KEY, 1, true))
    end
  end)

  it("keep a key that a reply echoes out of the value, the trace and the recording", function()
    local path, echo = temp_files.create_file(""), ('{"name": "Ada", "level": "low", "tags": ["%s"]}'):format(KEY)
    local value, trace = served({ echo, VALID_REPLY }):run("x", { record = { path = path } })
    assert.same(VALUE, value)
    assert.is_nil((sieve.json.encode(trace) .. temp_files.read(path)):find(KEY, 1, true))
  end)

  it("send a budget's limit on tokens, until the model refuses it as above its own", function()
    local too_large = { status = 400, body = { error = { message = "max_tokens is too large" } } }
    local policy = served({ too_large, VALID_REPLY }, { budget = { tokens = 50000 } })
    assert.same({ VALUE, VALUE }, { policy:run("x"), (policy:run("x")) })
    local sent = host:get_requests()
    assert.near(49950, sent[1].json.max_completion_tokens, 50)
    assert.same({ 3 }, { #sent, sent[2].json.max_completion_tokens, sent[3].json.max_completion_tokens })
    assert_run_fails(served({ too_large, VALID_REPLY }, { budget = { tokens = 50000 }, max_tokens = 40000 }))
  end)

  it("start a stream afresh after a reset", function()
    local texts = {}
    local value = served({ { text = '{"name": "Eve", "le', ending = "reset" }, VALID_REPLY }):run("x", {
      on_text = function(delta, round)
        texts[round] = (texts[round] or "") .. delta
      end,
    })
    assert.same({ VALUE, VALID_REPLY }, { value, texts[2] })
  end)

  it("end a stall at the deadline, leaving time for another model", function()
    local err = assert_run_fails(served({ { ending = "stall" } }), "x", { timeout = 0.2 })
    assert.same({ "transport", "timeout" }, { err.kind, err.reason })
    local steps = { { call_timeout = 0.1, retries = 0 }, { model = scripted_models.new({ VALID_REPLY }).id } }
    assert.same(VALUE, (served({ { ending = "stall" } }, { steps = steps }):run("x")))
  end)

  it("keep to the step's mode for a patch", function()
    assert(served({ INVALID_REPLY, '{"level": "low"}' }, { mode = "json", correction = "patch" }):run("x"))
    assert.equal("json_object", host:get_requests()[2].json.response_format.type)
  end)

  it("hold a provider's schema mode to the value or to absent", function()
    assert_run_fails(served({ { refusal = "no" } }, { absent = true }))
    assert.matches('"absent"', sieve.json.encode(host:get_requests()[1].json.response_format))
  end)
end)

describe("in an outage", function()
  it("a breaker opens, sends runs to the next step, lets one probe through, and closes", function()
    local now, backup = 0, scripted_models.new({ VALID_REPLY })
    local store = stores.create_memory_store(function()
      return now
    end)
    local steps = { { retries = 0 }, { model = backup.id } }
    local policy, model = policy_fixture.create_policy(
      { DOWN },
      { steps = steps, store = store, breaker = { failures = 3, cooldown = 5 } }
    )
    local function run(times)
      for _ = 1, times do
        assert(policy:run("x"))
      end
      return #model.requests
    end
    assert.equal(3, run(10))
    now = 6
    assert.equal(4, run(10))
    now, model.script = 12, { VALID_REPLY }
    assert.equal(14, run(10))
    assert.equal(20, #backup.requests)
  end)

  it("invalid replies do not open a breaker", function()
    local policy, model = policy_fixture.create_policy({ INVALID_REPLY }, { attempts = 5, breaker = { failures = 2 } })
    assert.same({ "invalid", 5 }, { assert_run_fails(policy).kind, #model.requests })
  end)

  it("the retry budget caps retries across runs", function()
    local options = { breaker = false, retries = 1, retry_budget = { minimum = 2, ratio = 0.1, window = 1e9 } }
    local policy, model = policy_fixture.create_policy({ DOWN }, options)
    for _ = 1, 20 do
      assert_run_fails(policy)
    end
    assert.equal(24, #model.requests)
  end)

  it("a store that is down stops nothing", function()
    local down = setmetatable({}, {
      __index = function()
        return function()
          return nil, "down"
        end
      end,
    })
    assert.same(VALUE, (policy_fixture.create_policy({ DOWN, VALID_REPLY }, { store = down }):run("x")))
  end)
end)

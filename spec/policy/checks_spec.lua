local policy_fixture = require("spec.support.policy_fixture")
local scripted_models = require("spec.support.scripted_model")
local sieve = require("moonsieve")
local transport = require("moonsieve.transport")

local VALID_REPLY, INVALID_REPLY, VALUE, assert_run_fails =
  policy_fixture.VALID_REPLY, policy_fixture.INVALID_REPLY, policy_fixture.VALUE, policy_fixture.assert_run_fails
local EVE = '{"name": "Eve", "level": "low"}'

local function returning(...)
  local results = { ... }
  return function()
    return results[1], results[2]
  end
end

local function raising()
  error("broken")
end

local function named_in_input(value, input)
  return input:find(value.name, 1, true) ~= nil or { path = "/name", message = "not in the input" }
end

describe("checks", function()
  it("feed their issues to the correction", function()
    local policy, model = policy_fixture.create_policy({ EVE, VALID_REPLY }, { checks = { named_in_input } })
    local value, trace = policy:run("Ada")
    assert.same(VALUE, value)
    assert.matches("/name: not in the input", scripted_models.get_last_message(model.requests[2]))
    assert.same({ { name = "check_1", passed = false } }, trace.attempts[1].checks)
    assert.is_true(trace.attempts[1].parsed)
  end)

  it("are patched like any issue, and run again on the whole", function()
    local options = { checks = { named_in_input }, correction = "patch", attempts = 3 }
    assert.same(
      VALUE,
      (policy_fixture.create_policy({ EVE, '{"name": "Bob"}', '{"name": "Ada"}' }, options):run("Ada"))
    )
  end)

  it("pass with true or nothing, and fail with anything else", function()
    for _, check in ipairs({ returning(true), returning(), returning({}) }) do
      assert.same(VALUE, (policy_fixture.create_policy({ VALID_REPLY }, { checks = { check } }):run("input")))
    end
    local failing = { returning(false), returning(nil, "why"), returning("why"), returning({ "a", "b" }) }
    for _, check in ipairs({ returning(false, {}), returning(0), raising, unpack(failing) }) do
      assert.equal(
        "check",
        assert_run_fails((policy_fixture.create_policy({ VALID_REPLY }, { checks = { check } }))).kind
      )
    end
  end)

  it("that raise are not the model's fault", function()
    local policy, model = policy_fixture.create_policy({ VALID_REPLY }, { checks = { raising }, steps = { {}, {} } })
    assert.matches("broken", assert_run_fails(policy).message)
    assert.equal(1, #model.requests)
  end)

  it("cannot change the value", function()
    local function meddle(value)
      value.level = 5
    end
    assert.same(
      policy_fixture.VALUE,
      (policy_fixture.create_policy({ VALID_REPLY }, { checks = { meddle } }):run("input"))
    )
  end)

  it("may ask a model, within the budget", function()
    local judge =
      scripted_models.new({ '{"reason": "Eve is not there", "passed": false}', '{"reason": "", "passed": true}' })
    local check = sieve.checks.judge({ question = "Is the name right?", model = judge.id })
    local policy, model = policy_fixture.create_policy({ EVE, VALID_REPLY }, { checks = { check } })
    local value, trace = policy:run('Ada "quoted"')
    assert.same(VALUE, value)
    assert.equal(400, trace.usage.input_tokens)
    assert.matches("Eve is not there", scripted_models.get_last_message(model.requests[2]))
    assert.matches(
      '{"input":"Ada \\"quoted\\"","answer":',
      scripted_models.get_last_message(judge.requests[1]),
      1,
      true
    )
  end)

  it("fail closed when the judge gives no verdict", function()
    for kind, response in pairs({ check = "perhaps", transport = { reason = "auth", retryable = false } }) do
      local check = sieve.checks.judge({ question = "Right?", model = scripted_models.new({ response }).id })
      assert.equal(kind, assert_run_fails((policy_fixture.create_policy({ VALID_REPLY }, { checks = { check } }))).kind)
    end
  end)

  it("may be deferred until after the value is returned", function()
    local results = {}
    local policy = policy_fixture.create_policy({ EVE }, {
      checks = { sieve.checks.deferred(named_in_input) },
      on_check = function(result, value)
        table.insert(results, { result.passed, result.issues[1].path, value.name })
      end,
    })
    local value = assert(policy:run("Ada"))
    value.name = "changed by the caller"
    assert.same({}, results)
    transport.drain()
    assert.same({ { false, "/name", "Eve" } }, results)
  end)
end)

describe("absent", function()
  local OPEN = '{"type": "object", "properties": {"name": {"type": "string"}}}'

  it("is an answer: not asked again, and not hidden by a fallback", function()
    local options = { absent = "nobody is named", steps = { {}, {} }, fallback = VALUE, on_failure = raising }
    local policy, model = policy_fixture.create_policy({ '```json\n{"absent": true}\n```' }, options)
    local err = assert_run_fails(policy)
    assert.same({ "absent", "absent", 1 }, { err.kind, err.trace.outcome, #model.requests })
    assert.is_nil(err.trace.hook_error)
    assert.matches("nobody is named", scripted_models.get_request_text(model.requests[1]))
  end)

  it("is understood in a compact format and after a correction", function()
    assert.equal(
      "absent",
      assert_run_fails((policy_fixture.create_policy({ "absent:true" }, { absent = true, format = "pairs" }))).kind
    )
    local options = { absent = true, correction = "patch" }
    assert.equal(
      "absent",
      assert_run_fails((policy_fixture.create_policy({ INVALID_REPLY, '{"absent": true}' }, options))).kind
    )
  end)

  it("is never taken for a value, however lenient the schema", function()
    for _, schema in ipairs({ OPEN, assert(sieve.schema(OPEN, { unknown_keys = "drop" })) }) do
      local options = { absent = true, schema = schema }
      assert.equal("absent", assert_run_fails((policy_fixture.create_policy({ '{"absent": true}' }, options))).kind)
      assert.equal(
        "ambiguous",
        assert_run_fails((policy_fixture.create_policy({ '{"name": "n/a", "absent": true}' }, options))).kind
      )
    end
    assert.equal(
      "ambiguous",
      assert_run_fails((policy_fixture.create_policy({ VALID_REPLY .. '\n{"absent": true}' }, { absent = true }))).kind
    )
  end)

  it("leaves a schema's own field of that name alone", function()
    local options = { absent = true, schema = '{"type": "object", "properties": {"absent": {"type": "boolean"}}}' }
    assert.same({ absent = true }, (policy_fixture.create_policy({ '{"absent": true}' }, options):run("input")))
    assert.equal(
      "absent",
      assert_run_fails((policy_fixture.create_policy({ '{"absent_from_input": true}' }, options))).kind
    )
  end)

  it("is not a word in a value", function()
    local value = policy_fixture.create_policy({ '{"name": "absent", "level": "low"}' }, { absent = true }):run("input")
    assert.equal("absent", value.name)
  end)
end)

describe("after the loop", function()
  local function shout(value)
    value.name = value.name:upper()
    return value
  end

  it("transform shapes the value, and the trace keeps the validated one", function()
    local value, trace = policy_fixture.create_policy({ VALID_REPLY }, { transform = shout }):run("input")
    assert.same({ "ADA", "Ada" }, { value.name, trace.value.name })
  end)

  it("a transform that raises or gives nothing fails the run", function()
    assert.equal(
      "policy",
      assert_run_fails((policy_fixture.create_policy({ VALID_REPLY }, { transform = raising }))).kind
    )
    assert.equal(
      "policy",
      assert_run_fails((policy_fixture.create_policy({ VALID_REPLY }, { transform = returning() }))).kind
    )
  end)

  it("a fallback is marked, transformed, and fresh each time", function()
    local policy = policy_fixture.create_policy(
      { INVALID_REPLY },
      { fallback = { name = "Nobody", level = "low" }, transform = shout }
    )
    local value, trace = policy:run("input")
    assert.same(
      { "NOBODY", true, "fallback", "invalid" },
      { value.name, trace.fallback, trace.outcome, trace.error.kind }
    )
    value.level = "changed"
    assert.equal("low", policy:run("input").level)
  end)

  it("a fallback function's value is validated", function()
    assert.same(VALUE, (policy_fixture.create_policy({ INVALID_REPLY }, { fallback = returning(VALUE) }):run("input")))
    for _, fallback in ipairs({ returning({ name = 5 }), returning(), raising }) do
      assert.equal(
        "/level",
        assert_run_fails((policy_fixture.create_policy({ INVALID_REPLY }, { fallback = fallback }))).issues[1].path
      )
    end
  end)

  it("on_failure gets the error and the input, and cannot break the run", function()
    local queue = {}
    local function on_failure(err, input, run)
      table.insert(queue, { err.kind, #err.trace.attempts, input, run.ctx })
      error("queue is full")
    end
    local err = assert_run_fails(
      policy_fixture.create_policy({ INVALID_REPLY }, { on_failure = on_failure }),
      "text",
      { ctx = "who" }
    )
    assert.same({ { "invalid", 2, "text", "who" } }, queue)
    assert.matches("queue is full", err.trace.hook_error.message)
  end)

  it("only true approves a value", function()
    assert.same(VALUE, (policy_fixture.create_policy({ VALID_REPLY }, { approve = returning(true) }):run("input")))
    for _, approve in ipairs({ returning(false, "too high"), returning("yes"), returning(), raising }) do
      assert.equal(
        "denied",
        assert_run_fails((policy_fixture.create_policy({ VALID_REPLY }, { approve = approve, fallback = VALUE }))).kind
      )
    end
  end)

  it("a shadow run has no hooks and no fallback", function()
    local hook = spy.new(returning(true))
    local function call(...)
      return hook(...)
    end
    local options = { approve = call, on_failure = call, fallback = VALUE, checks = { sieve.checks.deferred(call) } }
    assert.same(VALUE, (policy_fixture.create_policy({ VALID_REPLY }, options):run("input", { shadow = true })))
    assert.equal(
      "invalid",
      assert_run_fails(policy_fixture.create_policy({ INVALID_REPLY }, options), "input", { shadow = true }).kind
    )
    transport.drain()
    assert.spy(hook).was_not_called()
  end)
end)

describe("streaming", function()
  it("fails only the run when a callback raises", function()
    local tagged = '{"name": "Ada", "level": "low", "tags": ["a"]}'
    for _, callback in ipairs({ "on_text", "on_partial", "on_item" }) do
      for _, bare in ipairs({ true, false }) do
        local policy, model = policy_fixture.create_policy(
          { tagged },
          { [callback] = raising, list = "tags", bare = bare }
        )
        assert.same({ "policy", 1 }, { assert_run_fails(policy).kind, #model.requests })
      end
    end
  end)

  local LISTED = '{"name": "Ada", "level": "low", "tags": ["a", "b"]}'

  local function collect(policy)
    local seen = { items = {}, partials = {}, text = "" }
    seen.value, seen.outcome = policy:run("input", {
      on_item = function(item, index, round)
        table.insert(seen.items, { item, index, round })
      end,
      on_partial = function(partial)
        table.insert(seen.partials, partial)
      end,
      on_text = function(delta)
        seen.text = seen.text .. delta
      end,
    })
    return seen
  end

  for _, bare in ipairs({ true, false }) do
    it("gives partial values and each item once, when bare is " .. tostring(bare), function()
      local seen = collect((policy_fixture.create_policy({ LISTED }, { bare = bare })))
      assert.same({ { "a", 1, 1 }, { "b", 2, 1 } }, seen.items)
      assert.equal(LISTED, seen.text)
      assert.is_nil(seen.partials[3].level)
      assert.same(seen.value, seen.partials[#seen.partials])
    end)
  end

  it("gives no item of a reply that may be a draft until it is accepted", function()
    assert.same({}, collect((policy_fixture.create_policy({ { text = LISTED, finish = "length" } }))).items)
  end)

  it("cancels a hopeless reply and asks again", function()
    local endless = '{"name": "' .. ("x"):rep(5000)
    local value, trace = policy_fixture
      .create_policy({ endless, VALID_REPLY }, { stream = true, bare = true })
      :run("input")
    assert.same(VALUE, value)
    assert.same({ "cancelled", "invalid" }, { trace.attempts[1].finish, trace.attempts[1].error.kind })
    assert.is_true(#trace.attempts[1].reply < 50)
  end)

  it("does not cancel the answer that there is no such thing", function()
    local policy = policy_fixture.create_policy({ '{ "absent": true }' }, { stream = true, bare = true, absent = true })
    assert.equal("absent", assert_run_fails(policy).kind)
  end)
end)

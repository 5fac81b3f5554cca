local policy_fixture = require("spec.support.policy_fixture")
local scripted_models = require("spec.support.scripted_model")
local sieve = require("moonsieve")

local VALID_REPLY, INVALID_REPLY, VALUE, assert_run_fails =
  policy_fixture.VALID_REPLY, policy_fixture.INVALID_REPLY, policy_fixture.VALUE, policy_fixture.assert_run_fails

describe("a policy's loop", function()
  it("gives the value and a trace", function()
    local policy, model = policy_fixture.create_policy({ VALID_REPLY }, { prompt = "Who?\n{{input}}" })
    local value, trace = policy:run("Ada is here")
    assert.same(VALUE, value)
    assert.same({ "valid", false, 1 }, { trace.outcome, trace.fallback, #trace.attempts })
    assert.equal(
      "Who?\nAda is here\n\n" .. policy.schema:describe("json"),
      scripted_models.get_request_text(model.requests[1])
    )
    assert.same(model.requests[1].messages, policy:render("Ada is here"))
  end)

  it("repairs a reply without another call", function()
    local value, trace = policy_fixture.create_policy({ "```json\n{name: 'Ada', level: 'LOW',}\n```" }):run("input")
    assert.same(VALUE, value)
    assert.same({ "repaired", 1 }, { trace.outcome, #trace.attempts })
    assert.truthy(trace.repairs[1])
  end)

  it("asks again with the reply and each issue, and adds up both attempts", function()
    local policy, model = policy_fixture.create_policy(
      { INVALID_REPLY, VALID_REPLY },
      { price = { input = 1, output = 10 } }
    )
    local value, trace = policy:run("input")
    assert.same(VALUE, value)
    assert.equal("reasked", trace.outcome)
    assert.same({ input_tokens = 200, output_tokens = 20 }, trace.usage)
    assert.near(0.0004, trace.cost, 1e-12)
    assert.truthy(scripted_models.get_request_text(model.requests[2]):find(INVALID_REPLY, 1, true))
    assert.matches("/level: .*high.*urgent", scripted_models.get_last_message(model.requests[2]))
  end)

  it("fails after two attempts, with both in the error", function()
    local err = assert_run_fails((policy_fixture.create_policy({ INVALID_REPLY })))
    assert.same({ "invalid", "/level", 2 }, { err.kind, err.issues[1].path, #err.trace.attempts })
    assert.equal(INVALID_REPLY, err.trace.attempts[1].reply)
    assert.is_string(sieve.json.encode(err.trace))
  end)

  it("does not let the prompt grow, or cut a character in two", function()
    local policy, model = policy_fixture.create_policy({ ("ü"):rep(50000) }, { attempts = 4 })
    assert_run_fails(policy)
    local second = scripted_models.get_request_text(model.requests[2])
    assert.equal(second, scripted_models.get_request_text(model.requests[4]))
    assert.is_true(#second < 4000)
    assert.is_string(sieve.json.encode(second))
  end)

  for _, finish in ipairs({ "length", "other", "cancelled", "refused", "tool_calls" }) do
    it("never accepts a valid text whose finish reason is " .. finish, function()
      assert.is_nil((policy_fixture.create_policy({ { text = VALID_REPLY, finish = finish } }):run("input")))
    end)
  end

  it("raises the token limit for a cut-off reply, and does not send that back", function()
    local cut = { text = '{"name": "Cut', finish = "length" }
    local policy, model = policy_fixture.create_policy(
      { cut, INVALID_REPLY, VALID_REPLY },
      { max_tokens = 100, attempts = 3 }
    )
    assert.same(VALUE, (policy:run("input")))
    assert.same(model.requests[1].messages, model.requests[2].messages)
    assert.same({ 200, 200 }, { model.requests[2].max_tokens, model.requests[3].max_tokens })
  end)

  it("does not answer a cut-off reply with a lower limit", function()
    local policy, model = policy_fixture.create_policy({ { text = "", finish = "length" }, VALID_REPLY })
    policy:run("input")
    assert.same({ nil, 2048 }, { model.requests[1].max_tokens, model.requests[2].max_tokens })

    local host = require("spec.support.servers.scripted_server").start()
    finally(function()
      host:stop()
    end)
    host:set_script({ { body = '{"content": [], "stop_reason": "max_tokens", "usage": {"output_tokens": 5}}' } })
    assert_run_fails(policy:with({ model = "anthropic/m", base_url = host.url, api_key = "" }))
    local sent = host:get_requests()
    assert.same({ 4096, 8192 }, { sent[1].json.max_tokens, sent[2].json.max_tokens })
  end)

  it("tells a model that it left its answer open", function()
    local policy, model = policy_fixture.create_policy({ '{"name": "Ad', VALID_REPLY })
    local value, trace = policy:run("input")
    assert.same({ VALUE, "truncated" }, { value, trace.attempts[1].error.kind })
    assert.truthy(scripted_models.get_last_message(model.requests[2]):find(trace.attempts[1].error.feedback, 1, true))
  end)

  it("refuses an input that is not UTF-8 before any attempt", function()
    local err = assert_run_fails(policy_fixture.create_policy({ VALID_REPLY }), "caf\233")
    assert.same({ "input", 0 }, { err.kind, #err.trace.attempts })
  end)

  it("does not ask a model again once it has refused", function()
    local first, second = scripted_models.new({ { finish = "refused" } }), scripted_models.new({ VALID_REPLY })
    local steps = { { model = first.id }, { model = first.id, format = "pairs" }, { model = second.id } }
    assert.same(VALUE, (sieve.policy({ schema = policy_fixture.SCHEMA, steps = steps }):run("input")))
    assert.equal(1, #first.requests)
  end)

  it("moves from a compact format to JSON, and says what came", function()
    local steps = { { format = "pairs", attempts = 1 }, { format = "json" } }
    local value, trace = policy_fixture
      .create_policy({ "name:Ada | level:urgent", VALID_REPLY }, { steps = steps })
      :run("input")
    assert.same(VALUE, value)
    assert.same({ "pairs", "json" }, { trace.attempts[1].format, trace.attempts[2].format })
    trace = select(2, policy_fixture.create_policy({ VALID_REPLY }, { steps = steps }):run("input"))
    assert.same({ "pairs", "json", 1 }, { trace.format, trace.received, #trace.attempts })
  end)

  it("gives values under their real names when keys are short", function()
    local options = { format = "pairs", short_keys = { name = "n", level = "l" } }
    local policy, model = policy_fixture.create_policy({ "n:Ada | l:urgent", "n:Ada | l:low" }, options)
    local value, trace = policy:run("input")
    assert.same(VALUE, value)
    assert.equal("/level", trace.attempts[1].error.issues[1].path)
    assert.matches("- /l: ", scripted_models.get_last_message(model.requests[2]), 1, true)
  end)

  it("validates what a mapping decodes", function()
    local mapping = {
      schema = '{"type": "object"}',
      decode = function(wire)
        return { name = wire.who, level = "low" }
      end,
    }
    assert.same(VALUE, (policy_fixture.create_policy({ '{"who": "Ada"}' }, { mapping = mapping }):run("input")))
    assert.equal(
      "invalid",
      assert_run_fails((policy_fixture.create_policy({ '{"who": 5}' }, { mapping = mapping }))).kind
    )
  end)

  it("refuses a value that copies the instructions, unless the input or the schema holds it", function()
    local t = sieve.types
    local function judged(text, input)
      local policy = policy_fixture.create_policy({}, {
        schema = t.object({ notes = t.array(t.string()), mark = t.enum({ "<none>", "x" }) }),
        instructions = "notes: optional list of max 5 string 1-200 chars (the gist)\nmark: <none> or <a mark>",
      })
      return policy:judge(sieve.json.encode({ notes = { "fine", text }, mark = "<none>" }), { input = input })
    end
    for _, text in ipairs({ "string 1-200 chars", "list of max 5 string 1-200 chars (the gist)", "<a mark>" }) do
      local _, err = judged(text, "input")
      assert.same({ "invalid", "/notes/1", "echo" }, { err.kind, err.issues[1].path, err.issues[1].code })
      assert.truthy(judged(text, "The form says " .. text))
    end
    for _, text in ipairs({ "string", "the gist", "list", "string 1", "<b>" }) do
      assert.truthy(judged(text, "input"), text)
    end
  end)

  it("refuses its own description, in part or whole, as a value, and asks again", function()
    for _, format in ipairs({ "json", "pairs", "toon" }) do
      local schema = assert(sieve.schema(sieve.types.object({ summary = sieve.types.string():min(1):max(200) })))
      local copy = sieve.json.encode({ summary = schema:describe(format):match("summary[: (]+([^\n)]+)") })
      local whole = sieve.json.encode({ summary = schema:describe(format):gsub("\n", " ") .. "." })
      local script, options = { copy, whole, '{"summary": "real"}' }, { schema = schema, format = format, attempts = 3 }
      assert.equal("real", policy_fixture.create_policy(script, options):run("input").summary)
    end
  end)

  it("returns false and null as values", function()
    assert.is_false((policy_fixture.create_policy({ "false" }, { schema = '{"type": "boolean"}' }):run("input")))
    assert.equal(sieve.null, (policy_fixture.create_policy({ "null" }, { schema = '{"type": "null"}' }):run("input")))
  end)

  it("names a mistake in a correction's plan", function()
    for message, plan in pairs({ ["mean 'messages'"] = { mesages = {} }, ["sieve.schema"] = { schema = {} } }) do
      local function correction()
        return plan
      end
      assert.matches(
        message,
        assert_run_fails((policy_fixture.create_policy({ INVALID_REPLY }, { correction = correction }))).message
      )
    end
  end)

  it("takes the user's own correction, by kind", function()
    local function terse(failed)
      return { messages = { { role = "user", content = "Fix " .. failed.paths[1] } } }
    end
    local policy, model = policy_fixture.create_policy({ INVALID_REPLY, "no idea", VALID_REPLY }, {
      attempts = 3,
      correction = { invalid = terse, no_answer = "none" },
    })
    assert.equal("no_answer", assert_run_fails(policy).kind)
    assert.same({ 2, "Fix /level" }, { #model.requests, scripted_models.get_last_message(model.requests[2]) })
  end)
end)

describe("the patch correction", function()
  local function patched(script, options)
    options = options or {}
    options.correction, options.attempts = "patch", #script
    return policy_fixture.create_policy(script, options)
  end

  it("asks for the failed fields only, and keeps the others", function()
    local policy, model = patched({ '{"name": "Ada", "level": "urgent", "tags": ["a"]}', '{"level": "low"}' })
    local value, trace = policy:run("input")
    assert.same({ name = "Ada", level = "low", tags = { "a" } }, value)
    assert.equal("patch", trace.attempts[2].strategy)
    assert.not_matches("tags", scripted_models.get_last_message(model.requests[2]))
  end)

  it("asks for a missing field", function()
    assert.same(VALUE, (patched({ '{"name": "Ada"}', '{"level": "low"}' }):run("input")))
  end)

  it("reports the repairs that a patch needed", function()
    local _, trace = patched({ INVALID_REPLY, '{"level": "LOW"}' }):run("input")
    assert.equal("/level", trace.repairs[1].path)
  end)

  it("does not let a patch change a kept field", function()
    assert.same(VALUE, (patched({ INVALID_REPLY, '{"name": "Eve", "level": "low"}' }):run("input")))
  end)

  it("asks for the same fields again after a bad or cut-off patch", function()
    local script =
      { INVALID_REPLY, '{"level": "huge"}', { text = '{"level": "high"}', finish = "length" }, '{"level": "low"}' }
    assert.same(VALUE, (patched(script):run("input")))
  end)

  it("validates the whole after the merge", function()
    local schema = [[{"type": "object", "properties": {"from": {"type": "integer"}, "unit": {"enum": ["m", "s"]}},
      "not": {"properties": {"from": {"const": 1}, "unit": {"const": "s"}}}}]]
    local policy = patched({ '{"from": 1, "unit": "h"}', '{"unit": "s"}' }, { schema = schema })
    assert.equal("invalid", assert_run_fails(policy).kind)
  end)

  it("follows references, also to the root", function()
    local schema = [[{"type": "object", "required": ["id"], "additionalProperties": false,
      "properties": {"id": {"type": "integer"}, "next": {"$ref": "#"}}}]]
    local policy = patched({ '{"id": 1, "next": {"id": "x"}}', '{"next": {"id": 2}}' }, { schema = schema })
    assert.same({ id = 1, next = { id = 2 } }, (policy:run("input")))
  end)

  it("patches a compact reply with JSON", function()
    assert.same(VALUE, (patched({ "name:Ada | level:urgent", '{"level": "low"}' }, { format = "pairs" }):run("input")))
  end)

  for case, reply in pairs({
    ["an unknown key"] = '{"name": "Ada", "level": "low", "age": 3}',
    ["broken syntax"] = '{"name": "Ada" "level" ::}',
    ["two different invalid answers"] = '{"name": "Bob", "level": "a"} or {"name": "Eve", "level": "b"}',
    ["no valid field"] = '{"level": "urgent"}',
  }) do
    it("asks for the whole answer after " .. case, function()
      local value, trace = patched({ reply, VALID_REPLY }):run("input")
      assert.same(VALUE, value)
      assert.equal("feedback", trace.attempts[2].strategy)
    end)
  end
end)

describe("budgets", function()
  it("count attempts over all steps, and keep the last issues", function()
    local policy, model = policy_fixture.create_policy(
      { INVALID_REPLY },
      { steps = { {}, {} }, budget = { attempts = 3 } }
    )
    local err = assert_run_fails(policy)
    assert.same({ "budget", 3, "/level" }, { err.kind, #model.requests, err.issues[1].path })
  end)

  it("count tokens, and limit a reply to what is left", function()
    local policy, model = policy_fixture.create_policy({ INVALID_REPLY }, { attempts = 9, budget = { tokens = 300 } })
    assert.equal("budget", assert_run_fails(policy).kind)
    assert.equal(2, #model.requests)
    assert.is_true(model.requests[2].max_tokens < 90)
  end)

  it("do not repeat a cut-off request when the limit cannot be raised", function()
    local cut = { text = "{", finish = "length", usage = { input_tokens = 50, output_tokens = 200 } }
    local policy, model = policy_fixture.create_policy({ cut }, { max_tokens = 200, budget = { tokens = 450 } })
    assert.same({ "budget", 1 }, { assert_run_fails(policy).kind, #model.requests })
  end)

  it("count cost", function()
    local options = { attempts = 9, price = { input = 100, output = 100 }, budget = { cost = 0.03 } }
    local err = assert_run_fails((policy_fixture.create_policy({ INVALID_REPLY }, options)))
    assert.equal("budget", err.kind)
    assert.is_true(err.trace.cost <= 0.03 and #err.trace.attempts == 2)
  end)

  it("count seconds", function()
    local function slow()
      require("moonsieve.transport").sleep(0.03)
      return INVALID_REPLY
    end
    local err = assert_run_fails((policy_fixture.create_policy(slow, { attempts = 1000, budget = { seconds = 0.05 } })))
    assert.same({ "budget", "seconds" }, { err.kind, err.limit })
  end)

  it("estimate the tokens of a reply that has no figures", function()
    local _, trace = policy_fixture.create_policy({ { text = VALID_REPLY, usage = { missing = true } } }):run("input")
    assert.is_true(trace.usage.estimated and trace.usage.output_tokens > 0)
  end)

  it("cover the policies that a policy calls", function()
    local inner, inner_model = policy_fixture.create_policy({ INVALID_REPLY, VALID_REPLY }, { name = "inner" })
    local function transform(value, input, run)
      local more, err = run:call(inner, input)
      return more and { value, more }, err
    end
    local value, trace = policy_fixture.create_policy({ VALID_REPLY }, { transform = transform }):run("input")
    assert.same({ VALUE, VALUE }, value)
    assert.same({ 300, "inner" }, { trace.usage.input_tokens, trace.children[1].policy })

    inner_model.requests = {}
    local err = assert_run_fails(
      (policy_fixture.create_policy({ VALID_REPLY }, { transform = transform, budget = { attempts = 2 } }))
    )
    assert.same({ "budget", "person", 1 }, { err.kind, err.trace.policy, #inner_model.requests })
  end)
end)

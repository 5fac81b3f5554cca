local policy_fixture = require("spec.support.policy_fixture")
local recording = require("moonsieve.recording")
local scripted_models = require("spec.support.scripted_model")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

local VALID_REPLY, INVALID_REPLY, VALUE, assert_run_fails =
  policy_fixture.VALID_REPLY, policy_fixture.INVALID_REPLY, policy_fixture.VALUE, policy_fixture.assert_run_fails

local function records(path)
  local list = {}
  for _, record, err in assert(recording.read(path)) do
    table.insert(list, record or err)
  end
  return list
end

--- Runs once, and gives the same policy over the recording.
local function recorded(script, options, run_options)
  local path, policy = temp_files.create_file(""), policy_fixture.create_policy(script, options)
  run_options = run_options or {}
  run_options.record = { path = path }
  policy:run("Ada", run_options)
  return policy:with({ model = "replay/" .. path }), path
end

describe("a recording", function()
  it("has a versioned line for each run", function()
    local _, path = recorded({ INVALID_REPLY, VALID_REPLY })
    local record = records(path)[1]
    assert.same(
      { 1, "person", "Ada", "reasked", VALUE },
      { record.version, record.policy, record.input, record.outcome, record.value }
    )
    assert.same({ INVALID_REPLY, "/level" }, { record.attempts[1].reply, record.attempts[1].error.issues[1].path })
  end)

  it("takes a share of the runs, or those that a function picks", function()
    local function failed(trace)
      return trace.outcome == "failed"
    end
    for sample, expected in pairs({ [0] = 0, [0.25] = 5, [failed] = 19 }) do
      local path = temp_files.create_file("")
      local policy = policy_fixture.create_policy(
        { VALID_REPLY, INVALID_REPLY },
        { record = { path = path, sample = sample } }
      )
      for _ = 1, 20 do
        policy:run("x")
      end
      assert.equal(expected, #records(path))
    end
  end)

  it("is redacted on a copy, and not written if that fails", function()
    local path = temp_files.create_file("")
    local function redact(record)
      record.value.name, record.attempts = assert(record.input == "fine") and "***", sieve.json.array({})
      return record
    end
    local policy = policy_fixture.create_policy({ VALID_REPLY }, { record = { path = path, redact = redact } })
    assert.same(VALUE, (policy:run("fine")))
    local value, trace = policy:run("raises")
    assert.same({ VALUE, "policy" }, { value, trace.record_error.kind })
    assert.not_matches("Ada", temp_files.read(path))
  end)

  it("that cannot be written costs no value", function()
    local value, trace = policy_fixture
      .create_policy({ VALID_REPLY }, { record = { path = temp_files.create_directory() .. "/no/file" } })
      :run("x")
    assert.same({ VALUE, "file" }, { value, trace.record_error.kind })
  end)

  it("survives half a line, and refuses a later version", function()
    local path = temp_files.create_file('{"version": 2}\n{"version": 1, "pol')
    assert(policy_fixture.create_policy({ VALID_REPLY }, { record = { path = path } }):run("x"))
    local list = records(path)
    assert.matches(":1: it has version 2", list[1].message)
    assert.same({ "file", VALUE }, { list[2].kind, list[3].value })
  end)

  it("names a field that an edit has spoilt", function()
    local _, path = recorded({ VALID_REPLY })
    local edited = temp_files.create_file((temp_files.read(path):gsub('"input_tokens":100', '"input_tokens":"100"')))
    assert.matches(":1: it is not a recording: .*/input_tokens", records(edited)[1].message)
  end)
end)

describe("replay/FILE", function()
  it("skips the steps that the recorded run skipped, and no others", function()
    for _, ending in ipairs({ { finish = "refused" }, { reason = "not_found", retryable = false } }) do
      for reply, outcome in pairs({ [VALID_REPLY] = "reasked", [INVALID_REPLY] = "failed" }) do
        local path, backup = temp_files.create_file(""), scripted_models.new({ reply })
        local policy = policy_fixture.create_policy({ ending }, { steps = { {}, {}, { model = backup.id }, {} } })
        local _, live = policy:run("input", { record = { path = path } })
        local _, again = policy:with({ model = "replay/" .. path }):run("input")
        live, again = live.trace or live, again.trace or again
        assert.same({ outcome, #live.attempts }, { again.outcome, #again.attempts })
      end
    end
  end)

  it("plays the exchange through the same pipeline, as often as asked", function()
    local policy = recorded({ INVALID_REPLY, '{"level": "low"}' }, { correction = "patch" })
    for _, options in ipairs({ {}, { stream = true } }) do
      local value, trace = policy:run("Ada", options)
      assert.same({ VALUE, "reasked", 200 }, { value, trace.outcome, trace.usage.input_tokens })
    end
  end)

  it("never answers another input, context, prompt or policy", function()
    local policy = recorded({ VALID_REPLY }, { prompt = "{{ctx.language}}: {{input}}" }, { ctx = { language = "en" } })
    local english = { ctx = { language = "en" } }
    assert(policy:run("Ada", english))
    assert.matches("no run of 'person' with this input", assert_run_fails(policy, "Eve", english).message)
    assert.equal("transport", assert_run_fails(policy, "Ada", { ctx = { language = "de" } }).kind)
    assert.equal("transport", assert_run_fails(policy:with({ system = "Lie." }), "Ada", english).kind)
    assert.equal("transport", assert_run_fails(policy:with({ name = "other" }), "Ada", english).kind)
  end)

  it("tells prompts apart by their tool calls", function()
    local function prompt(input)
      local call = { id = "1", name = "look", arguments = sieve.json.encode({ input }) }
      return { { role = "assistant", tool_calls = { call } }, { role = "tool", id = "1", content = "found" } }
    end
    local policy = recorded({ VALID_REPLY }, { prompt = prompt })
    assert.same({ VALUE, "transport" }, { policy:run("Ada"), assert_run_fails(policy, "Eve").kind })
  end)

  it("does not read keyless rows under a schema in another order", function()
    local t = sieve.types
    local policy = recorded(
      { "Ada|King" },
      { format = "rows", schema = t.object({ first = t.string(), last = t.string() }) }
    )
    assert.equal("King", policy:run("Ada").last)
    local swapped = t.object({ last = t.string(), first = t.string() })
    assert.matches("another format", assert_run_fails(policy:with({ schema = swapped }), "Ada").message)
  end)

  it("does not take a part of an answer for the whole", function()
    local loose = policy_fixture.SCHEMA:gsub('"name", "level"', "")
    local policy = recorded({ INVALID_REPLY, '{"level": "low"}' }, { schema = loose, correction = "patch" })
    assert.equal("transport", assert_run_fails(policy:with({ correction = "feedback" }), "Ada").kind)
  end)

  it("keeps a reply cut off", function()
    local policy = recorded({ { text = VALID_REPLY, finish = "length" } })
    assert.equal("truncated", assert_run_fails(policy, "Ada").kind)
  end)

  it("stands in for a judge too", function()
    local judge = scripted_models.new({ '{"reason": "", "passed": true}' })
    local policy = recorded(
      { VALID_REPLY },
      { checks = { sieve.checks.judge({ question = "Right?", model = judge.id }) } }
    )
    assert.same(VALUE, (policy:run("Ada")))
    assert.equal(1, #judge.requests)
  end)

  it("names a missing file", function()
    assert.matches(
      "cannot read",
      assert_run_fails(recorded({ VALID_REPLY }):with({ model = "replay/no-such-file" })).message
    )
  end)
end)

describe("judging without a model", function()
  it("takes a reply, with the checks when there is an input", function()
    local policy, model = policy_fixture.create_policy({}, { checks = { sieve.checks.grounded({ "name" }) } })
    assert.same(VALUE, (policy:judge("name:Ada | level:low", { format = "pairs" })))
    assert.equal("check", select(2, policy:judge(VALID_REPLY, { input = "Eve" })).kind)
    assert.equal("failed", select(2, policy:judge(VALID_REPLY, { finish = "length" })).attempt.outcome)
    assert.equal(0, #model.requests)
  end)

  it("takes a recorded run, under a changed schema", function()
    local policy, path = recorded({ INVALID_REPLY, '{"level": "low"}' }, { correction = "patch" })
    local record = records(path)[1]
    assert.same(VALUE, (policy:replay(record)))
    local value, trace = policy:with({ schema = (policy_fixture.SCHEMA:gsub('"high"', '"urgent"')) }):replay(record)
    assert.same({ "urgent", "valid" }, { value.level, trace.outcome })
    local _, err = policy:with({ schema = (policy_fixture.SCHEMA:gsub("12", "2")) }):replay(record)
    assert.equal("invalid", err.kind)
  end)
end)

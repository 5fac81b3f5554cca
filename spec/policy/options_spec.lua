local policy_fixture = require("spec.support.policy_fixture")
local scripted_models = require("spec.support.scripted_model")
local sieve = require("moonsieve")

local VALID_REPLY, VALUE = policy_fixture.VALID_REPLY, policy_fixture.VALUE

describe("a policy's options", function()
  for expected, options in pairs({
    ["did you mean 'attempts'"] = { atempts = 2 },
    ["step 2: unknown option 'formt'"] = { steps = { {}, { formt = "json" } } },
    ["'attempts' must be a whole number above 0"] = { attempts = 0 },
    ["budget: unknown option 'token'"] = { budget = { token = 5 } },
    ["cost budget needs a price"] = { budget = { cost = 1 } },
    ["unknown correction 'pach'"] = { correction = "pach" },
    ["'instructions' must return text"] = { instructions = function() end },
    ["a template is not UTF-8"] = { prompt = "caf\233 {{input}}" },
    ["unknown mode"] = { mode = "native" },
    ["takes no grammar"] = { mode = "grammar" },
    ["yaml"] = { format = "yaml" },
    ["nosuch"] = { model = "nosuch/model" },
    ["names {{inptu}}"] = { prompt = "{{inptu}}" },
    ["example 1 is not valid"] = { examples = { { input = "x", value = { name = "Ada" } } } },
    ["the fallback is not valid"] = { fallback = { name = "Ada" } },
    ["schema: "] = { schema = '{"type": "strin"}' },
    ["there is no nothing.v3.json"] = { schema = "nothing.v3" },
    ["'steps' must be a list"] = { steps = { model = "openai/x" } },
    ["has no field 'nme'"] = { checks = { sieve.checks.grounded({ "nme" }) } },
    ["rows"] = { format = "rows", schema = '{"type": "object", "additionalProperties": {"type": "array"}}' },
  }) do
    it("raise: " .. expected, function()
      local made, message = pcall(policy_fixture.create_policy, { VALID_REPLY }, options)
      assert.is_false(made)
      assert.matches(expected, message, 1, true)
      assert.matches("^[^ ]*fixture.lua:%d+: sieve.policy: ", message)
    end)
  end

  it("raise for a run's misspelt option or missing input", function()
    local policy = policy_fixture.create_policy({ VALID_REPLY })
    assert.error_matches(function()
      policy:run("input", { timout = 1 })
    end, "did you mean 'timeout'")
    assert.error_matches(function()
      policy:run()
    end, "input must be")
  end)

  it("make variants, which keep no key of another provider", function()
    local policy = sieve.policy({
      schema = policy_fixture.SCHEMA,
      base_url = "http://127.0.0.1:1",
      fallback = VALUE,
      steps = { { model = "openai/a", api_key = "secret", format = "pairs" }, { model = "openai/b", max_tokens = 7 } },
    })
    local same = policy:with({ model = "openai/c", fallback = false })
    assert.same(
      { "secret", "pairs", "openai/c" },
      { same.steps[1].settings.api_key, same.steps[1].format, same.steps[2].model }
    )
    assert.is_nil(same.options.fallback)
    local other = policy:with({ model = "anthropic/c", format = "toon" })
    assert.is_nil(other.steps[1].settings.api_key or other.steps[2].settings.base_url)
    assert.same({ "toon", 7 }, { other.steps[1].format, other.steps[2].settings.max_tokens })
    assert.equal("openai/a", policy.steps[1].model)
    local restepped = same:with({ attempts = 1 }):with({ steps = { { format = "toon" } } })
    assert.same(
      { "openai/c", "http://127.0.0.1:1" },
      { restepped.steps[1].model, restepped.steps[1].settings.base_url }
    )
  end)

  it("make a variant with another schema, and the examples that still fit", function()
    local examples = { { input = "a", value = VALUE }, { input = "b", value = { name = "Bob", level = "high" } } }
    local variant = policy_fixture
      .create_policy({}, { examples = examples })
      :with({ schema = (policy_fixture.SCHEMA:gsub(', "high"', "")) })
    assert.same({ examples[1] }, variant.options.examples)
  end)
end)

describe("prompts", function()
  local function given(input)
    return input
  end

  local function asked(options, input, ctx)
    options.instructions = ("Long instructions go first. "):rep(40)
    local messages = assert(policy_fixture.create_policy({ VALID_REPLY }, options):render(input, { ctx = ctx }))
    return messages[#messages].content, messages
  end

  it("keep a user's text as text", function()
    local input = "%1 %0 {{ctx.secret}} {{input}} }}"
    assert.equal("<" .. input .. "> s", (asked({ prompt = "<{{input}}> {{ctx.secret}}" }, input, { secret = "s" })))
    assert.equal("{{input}} x", (asked({ prompt = "{{note}} {{input}}", vars = { note = "{{input}}" } }, "x")))
  end)

  it("leave JSON in a template alone, and always show the input", function()
    assert.equal('Like {{"a": 1}}\n\nx', (asked({ prompt = 'Like {{"a": 1}}' }, "x")))
  end)

  it("reach into tables and JSON text", function()
    local options = { prompt = "{{ input.user.name }} {{input.list.1}} {{input.on}}" }
    assert.equal("Ada 7 false", (asked(options, { user = { name = "Ada" }, list = { 7 }, on = false })))
    assert.equal("Ada 7 false", (asked(options, '{"user": {"name": "Ada"}, "list": [7], "on": false}')))
  end)

  it("embed data compactly, with chosen fields", function()
    local rows = { { id = 1, title = "A", hidden = "x" }, { id = 2, title = "B", hidden = "y" } }
    assert.equal("[2]{id,title}:\n  1,A\n  2,B", (asked({ prompt = "{{input | toon: id, title}}" }, rows)))
  end)

  it("fail before any call when a field is missing", function()
    local policy, model = policy_fixture.create_policy({ VALID_REPLY }, { prompt = "{{input.body}}" })
    local err = policy_fixture.assert_run_fails(policy, { subject = "x" })
    assert.same({ "input", 0 }, { err.kind, #model.requests })
    assert.matches("input.body", err.message)
  end)

  it("may be a function that gives parts or messages", function()
    local parts = { { type = "text", text = "Look" }, { type = "image", url = "data:image/png;base64,AA==" } }
    assert.same(parts, (asked({ prompt = given }, parts)))
    local _, messages = asked(
      { prompt = given },
      { { role = "system", content = "Be kind." }, { role = "user", content = "Hi" } }
    )
    assert.equal(2, #messages)
    assert.matches("^Be kind.\n\n.", messages[1].content)
  end)

  it("end with short instructions, also after an image", function()
    local parts = { { type = "image", url = "data:image/png;base64,AA==" } }
    local messages = policy_fixture.create_policy({}, { instructions = "Be brief.", prompt = given }):render(parts)
    assert.same({ { role = "user", content = { parts[1], { type = "text", text = "Be brief." } } } }, messages)
    assert.equal(1, #parts)
  end)

  it("fail only the run when a function gives malformed messages", function()
    local user = { role = "user", content = "Hi" }
    for _, messages in ipairs({
      { { role = "user" } },
      { user, 5 },
      { { role = "user", content = { "bare text" } } },
      { { type = "text", text = 5 } },
    }) do
      local function correction()
        return { messages = messages }
      end
      local policy = policy_fixture.create_policy({ VALID_REPLY }, { prompt = given })
      assert.equal("policy", policy_fixture.assert_run_fails(policy, messages).kind)
      assert.equal(
        "policy",
        policy_fixture.assert_run_fails(
          (policy_fixture.create_policy({ policy_fixture.INVALID_REPLY }, { correction = correction }))
        ).kind
      )
    end
  end)

  it("leave out what is blank", function()
    local blank = { instructions = "", system = " ", prompt = "" }
    assert.same({ { role = "user", content = "x" } }, policy_fixture.create_policy({}, blank):render("x"))
    blank.absent = true
    assert.matches("^x\n\nIf ", policy_fixture.create_policy({}, blank):render("x")[1].content)
  end)

  it("pay no model for a blank input, unless a function makes a prompt of it", function()
    for _, prompt in ipairs({ "Who? {{input}}", given }) do
      local policy, model = policy_fixture.create_policy({ VALID_REPLY }, { prompt = prompt })
      assert.same(
        { "input", "input" },
        { policy_fixture.assert_run_fails(policy, "").kind, policy_fixture.assert_run_fails(policy, " \r\n").kind }
      )
      assert.equal(0, #model.requests)
    end
    local function invent()
      return "Invent a person."
    end
    assert.same(VALUE, (policy_fixture.create_policy({ VALID_REPLY }, { prompt = invent }):run("")))
  end)

  it("show examples as the step's grammar spells them", function()
    local t = sieve.types
    local schema = t.object({ name = t.string(), level = t.enum({ "low", "high" }) })
    for format, expected in pairs({
      pairs = 'name:"Ada"|level:low',
      rows = '"Ada"|low',
      toon = 'name: "Ada"\nlevel: low',
    }) do
      local examples = { { input = "Ada, low", value = VALUE } }
      local policy = sieve.policy({ schema = schema, model = "llamacpp/local", format = format, examples = examples })
      assert.equal(expected, policy:render("input")[3].content)
    end
  end)

  it("show examples in each step's format", function()
    local options =
      { examples = { { input = "Ada, low", value = VALUE } }, steps = { { format = "rows", attempts = 1 }, {} } }
    options.schema = sieve.types.object({ name = sieve.types.string(), level = sieve.types.enum({ "low", "high" }) })
    local policy, model = policy_fixture.create_policy({ "", VALID_REPLY }, options)
    assert(policy:run("input"))
    assert.matches("Ada, low\nAda|low", scripted_models.get_request_text(model.requests[1]), 1, true)
    assert.matches(
      'Ada, low\n{"name":"Ada","level":"low"}',
      scripted_models.get_request_text(model.requests[2]),
      1,
      true
    )
  end)
end)

local policy_fixture = require("spec.support.policy_fixture")
local sieve = require("moonsieve")
local system = require("moonsieve.system")
local test_project = require("spec.support.test_project")
local transport = require("moonsieve.transport")

-- `agent` calls a tool once, `failing` never gets a valid reply, and each side effect is a line on standard error.
local NESTED = [[
local sieve = require("moonsieve")
local function report(name)
  return function()
    io.stderr:write("effect: ", name, "\n")
    return true
  end
end
sieve.register_provider("nested", { capabilities = { tools = true }, call = function(model, request)
  report("model")()
  local is_first_turn = model.name == "agent" and request.messages[#request.messages].role == "user"
  return { text = "Done.", tool_calls = is_first_turn and { { name = "pay", arguments = "{}" } } or nil }
end })
local pay = { name = "pay", schema = "{}", handler = report("handler") }
local tools = sieve.tools({ pay }, { authorize = report("authorize") })
local failing = sieve.policy({ name = "failing", model = "nested/m", schema = '{"type":"integer"}' })
return {
  agent = sieve.policy({ name = "agent", model = "nested/agent", tools = tools }),
  hooked = sieve.policy({
    name = "hooked", model = "nested/m", tools = tools, approve = report("approve"), on_text = report("on_text"),
    checks = { sieve.checks.deferred(report("deferred")) }, record = { path = "production.jsonl" },
  }),
  failing = failing:with({ on_failure = report("on_failure") }),
  rollout = sieve.rollout({
    baseline = failing, candidate = failing:with({ version = 2 }), stages = { 1 }, revert = { min_samples = 1 },
  }),
}
]]
local DATA = ('{"input":"a","expected":{"category":"bug"}}\n'):rep(8)

local function create_project(check_body)
  local check = "checks = { (function(nested) return function(_, input, run) %s end end)(require('nested')) }"
  return test_project.create(
    [[return '{"category":"bug"}']],
    { data = DATA, ["nested.lua"] = NESTED },
    check:format(check_body)
  )
end

describe("moonsieve eval", function()
  for name, check_body in pairs({
    ["run:call"] = "run:call(nested.agent, input)",
    ["policy:run"] = "nested.agent:run(input)",
    ["a coroutine"] = "coroutine.wrap(nested.agent.run)(nested.agent, input)",
  }) do
    it(("stops before a handler of a policy that is reached by %s"):format(name), function()
      local result = create_project(check_body).run("eval policy.lua data --jobs 2")
      assert.equal(2, result.status)
      assert.matches("--run-tools", result.stderr, 1, true)
      assert.not_matches("effect: handler", result.stderr)
    end)
  end

  it("runs a nested policy's handlers with --run-tools", function()
    local result = create_project("run:call(nested.agent, input)").run("eval policy.lua data --run-tools")
    assert.same({ 0, 8 }, { result.status, select(2, result.stderr:gsub("effect: handler", "")) })
  end)

  it("runs no hook of a nested policy, and does not write to its recording", function()
    local project = create_project("run:call(nested.hooked, input) run:call(nested.failing, input)")
    local result = project.run("eval policy.lua data")
    assert.same({ 0, "" }, { result.status, (result.stderr:gsub("effect: model\n", "")) })
    assert.is_nil((system.stat(project.path .. "/production.jsonl")))
  end)

  it("does not revert a nested rollout", function()
    local project = create_project("run:call(nested.rollout, input)")
    assert.equal(0, project.run("eval policy.lua data").status)
    assert.is_nil((system.stat(project.path .. "/failing.rollout")))
  end)

  it("saves its figures when standard output cannot be written", function()
    local project = create_project("")
    project.write("variants.lua", 'local list = {} for i = 1, 100 do list[i] = { name = "v" .. i } end return list')
    assert.equal(2, project.run("eval policy.lua data --variants variants.lua -o saved >/dev/full").status)
    assert.equal(100, #project.read_json("saved").variants)
  end)
end)

describe("moonsieve optimize", function()
  it("stops before a nested policy's handler", function()
    local project = create_project("run:call(nested.agent, input)")
    project.run("run policy.lua --record runs", "b")
    local result = project.run("optimize policy.lua runs --data data")
    assert.matches("--run-tools", result.stderr, 1, true)
    assert.not_matches("effect: handler", result.stderr)
  end)
end)

describe("the output of eval or optimize", function()
  for _, command in ipairs({ "eval policy.lua data", "optimize policy.lua runs --data data" }) do
    it(("is not the policy's schema file (%s)"):format(command), function()
      local project = create_project("")
      project.run("run policy.lua --record runs", "b")
      assert.matches("same file", project.run(command .. " -o schema.json").stderr)
      assert.equal(test_project.SCHEMA, project.read("schema.json"))
    end)
  end

  it("may be the policy's mapping, for optimize", function()
    local files = { data = DATA, ["mapping.json"] = '{"version":1,"fields":{}}' }
    local project = test_project.create([[return '{"category":"bug"}']], files, 'mapping = "mapping.json"')
    project.run("run policy.lua --record runs", "b")
    assert.equal(0, project.run("optimize policy.lua runs --data data -o mapping.json").status)
  end)
end)

describe("moonsieve replay", function()
  it("calls no model and no handler for a check that runs another policy", function()
    local project = create_project("return nested.agent:run(input) ~= nil")
    project.run("run policy.lua --record runs", "b")
    local result = project.run("replay policy.lua runs --name triage")
    assert.same({ 0, "1 run: 1 unchanged\n" }, { result.status, result.stderr })
  end)

  it("counts a run that such a check refused as undecided", function()
    local project = create_project("return run:call(nested.agent, input) == 'yes'")
    project.run("run policy.lua --record runs", "b")
    assert.equal("1 run: 1 not decided by their replies\n", project.run("replay policy.lua runs --name triage").stderr)
  end)
end)

describe("replay/FILE", function()
  it("does not revert a nested rollout", function()
    local project = create_project("run:call(nested.rollout, input)")
    project.write("inputs", ('"b"\n'):rep(8))
    project.run("run policy.lua --record runs", "b")
    os.remove(project.path .. "/failing.rollout")
    assert.equal(0, project.run("run policy.lua inputs --jsonl --model replay/runs").status)
    assert.is_nil((system.stat(project.path .. "/failing.rollout")))
  end)
end)

describe("a shadow run", function()
  it("does not call the policy's streaming callbacks", function()
    local call_count = 0
    local function count_call()
      call_count = call_count + 1
    end
    local policy = policy_fixture.create_policy(
      { policy_fixture.VALID_REPLY },
      { on_text = count_call, on_partial = count_call }
    )
    assert.same({ policy_fixture.VALUE, 0 }, { policy:run("x", { shadow = true }), call_count })
  end)

  it("runs no handler that its transform dispatches, also from a task", function()
    local tools = sieve.tools({ { name = "pay", schema = "{}", handler = error } }, {
      authorize = function()
        return true
      end,
    })
    local policy = policy_fixture.create_policy({ policy_fixture.VALID_REPLY }, {
      transform = function()
        return transport.spawn(tools.dispatch, tools, "pay", "{}"):wait()
      end,
    })
    assert.equal("denied", policy_fixture.assert_run_fails(policy, "x", { shadow = true }).kind)
    assert.equal("tool", policy_fixture.assert_run_fails(policy, "x").kind)
  end)
end)

-- Seeded runs over every mix of setting and reply. The name "Draft" is only ever in a reply that must not be trusted.
local policy_fixture = require("spec.support.policy_fixture")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

local DRAFT = '{"name": "Draft", "level": "low"}'
local REPLIES = {
  policy_fixture.VALID_REPLY,
  policy_fixture.INVALID_REPLY,
  '{"level": "high"}',
  '{"name": "Ada"}',
  '{"name": "Eve", "level": "low"}',
  '{"name": "Ada", "level": "low", "tags": ["a", "b", "c", "d"]}',
  "name:Ada | level:high",
  '{"absent": true}',
  "",
  "<think>" .. DRAFT,
  '{"name": "Draft", "level": "lo',
  { text = DRAFT, finish = "length" },
  { text = DRAFT, finish = "other" },
  { text = DRAFT, finish = "refused" },
  { text = '{"name": "Draft", "level": "urgent"}', finish = "length" },
  { text = "name:Draft | level:low", finish = "length" },
  { text = DRAFT, tool_calls = { { name = "answer", arguments = DRAFT } } },
  { reason = "server", retryable = false },
}

local function pick(list)
  return list[math.random(#list)]
end

local function random_options()
  local steps = {}
  for number = 1, math.random(3) do
    steps[number] = {
      format = pick({ "json", "pairs", "toon" }),
      correction = pick({ "feedback", "patch", "patch", { truncated = "patch" } }),
      attempts = math.random(3),
      stream = pick({ true, false }),
      bare = pick({ true, false }),
    }
  end
  return {
    steps = steps,
    absent = pick({ true, false }),
    checks = { sieve.checks.grounded({ "name" }) },
    budget = { attempts = math.random(6) },
    fallback = math.random(3) == 1 and { name = "Fallback", level = "low" } or nil,
  }
end

describe("any run", function()
  it("gives a valid, checked value from finished replies or none, within its budget, and replays the same", function()
    math.randomseed(7)
    local values = 0
    for _ = 1, 600 do
      local options, path = random_options(), temp_files.create_file("")
      local policy, model = policy_fixture.create_policy(function()
        return pick(REPLIES)
      end, options)
      local value, outcome = policy:run("Ada or Draft", { record = { path = path } })
      local trace = value and outcome or outcome.trace
      assert.is_true(#model.requests <= options.budget.attempts and #model.requests == #trace.attempts)
      if value then
        values = values + 1
        assert.is_true(policy.schema:validate(value))
        assert.equal(trace.fallback and "Fallback" or "Ada", value.name)
      else
        assert.not_equal("policy", outcome.kind, outcome.message)
      end
      assert.same(value, (policy:with({ model = "replay/" .. path }):run("Ada or Draft")), temp_files.read(path))
    end
    assert.is_true(values > 150)
  end)
end)

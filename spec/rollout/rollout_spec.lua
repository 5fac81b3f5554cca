local arm_fixture = require("spec.support.arm_fixture")
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")
local sieve = require("moonsieve")
local stores = require("moonsieve.store")
local temp_files = require("spec.support.temp_files")

--- The arm that serves each of `count` keys, and how many each arm got.
local function traffic(rollout, count)
  local served, counts = {}, { baseline = 0, candidate = 0 }
  for key = 1, count do
    local value, trace = rollout:run("x", { key = "user" .. key })
    served[key] = (value and trace or trace.trace).arm
    counts[served[key]] = (counts[served[key]] or 0) + 1
  end
  return counts, served
end

describe("a rollout", function()
  local alerts, options

  --- As another process would make it: with the same options and file, and an empty memory.
  local function restarted()
    options.store = stores.create_memory_store()
    return sieve.rollout(options)
  end

  before_each(function()
    alerts = {}
    sieve.telemetry.configure({
      alerts = { failure_rate = math.huge },
      on_alert = function(alert)
        alerts[#alerts + 1] = alert.alert
      end,
    })
    options = {
      baseline = arm_fixture.create_policy(arm_fixture.VALID_REPLY),
      candidate = arm_fixture.create_policy(arm_fixture.VALID_REPLY),
      stages = { 0.1, 0.5, 1 },
      revert = { min_samples = 10 },
      state = temp_files.create_directory({}) .. "/state.json",
    }
  end)

  after_each(function()
    sieve.telemetry.configure({})
  end)

  it("gives the candidate each stage's share, and keeps its users", function()
    options.name = "stable"
    local rollout = restarted()
    local counts, first = traffic(rollout, 2000)
    assert.near(200, counts.candidate, 50)
    assert.same(first, select(2, traffic(restarted(), 2000)))
    assert(rollout:advance())
    local later, second = traffic(rollout, 2000)
    assert.near(1000, later.candidate, 80)
    for key, arm in ipairs(first) do
      assert.is_true(arm == "baseline" or second[key] == "candidate")
    end
    local status = rollout:status()
    assert.same(
      { 2, later.candidate, later.baseline * 110 },
      { status.stage, status.arms.candidate.valid, status.arms.baseline.tokens }
    )
    assert(rollout:advance())
    assert.equal(100, traffic(restarted(), 100).candidate)
    assert.matches("last stage", select(2, rollout:advance()).message)
  end)

  it("draws lots for runs with no key", function()
    local rollout = restarted()
    for _ = 1, 2000 do
      assert(rollout:run("x"))
    end
    assert.near(200, rollout:status().arms.candidate.runs, 100)
  end)

  it("starts a changed candidate at the first stage", function()
    assert(restarted():advance())
    options.candidate = options.candidate:with({ prompt = "New: {{input}}" })
    assert.equal(1, restarted():status().stage)
  end)

  it("reverts a failing candidate, alerts once, and stays so until it is reset", function()
    options.candidate = arm_fixture.create_policy(arm_fixture.INVALID_REPLY)
    local rollout = restarted()
    assert.equal(10, traffic(rollout, 1000).candidate)
    assert.same({ "rollout_reverted" }, alerts)
    assert.matches("10 of 10 candidate runs failed", rollout:status().reverted.reason)
    assert.equal("refused", select(2, rollout:advance()).kind)
    options.candidate = arm_fixture.create_policy(arm_fixture.VALID_REPLY)
    assert.equal(0, traffic(restarted(), 300).candidate)
    assert(restarted():reset())
    assert.is_nil(rollout:status().reverted)
    assert.equal(10, traffic(rollout, 1000).candidate)
  end)

  it("counts fallbacks, provider failures and raised errors against the candidate", function()
    local function unreachable()
      return { reason = "not_found", retryable = false }
    end
    local fallback = { label = "b", tags = sieve.json.array({}) }
    local raising = arm_fixture.create_policy(arm_fixture.VALID_REPLY)
    raising.run = error
    options.stages, options.state = { 1 }, nil
    for _, candidate in ipairs({
      arm_fixture.create_policy(arm_fixture.INVALID_REPLY, { fallback = fallback }),
      arm_fixture.create_policy(unreachable),
      raising,
    }) do
      options.candidate = candidate
      local rollout = restarted()
      for _ = 1, 10 do
        pcall(rollout.run, rollout, "x")
      end
      assert.truthy(rollout:status().reverted)
    end
  end)

  it("does not count a failing baseline or a cancelled run", function()
    sieve.register_provider("deserted", {
      call = function()
        return nil, errors.new("cancelled", "the caller left")
      end,
    })
    options.baseline, options.candidate =
      arm_fixture.create_policy(arm_fixture.INVALID_REPLY), options.candidate:with({ model = "deserted/m" })
    local rollout = restarted()
    assert.is_true(traffic(rollout, 500).candidate > 10)
    assert.is_nil(rollout:status().reverted)
  end)

  it("counts a prompt that fails against the candidate only when the baseline can use the input", function()
    options.stages = { 1 }
    options.baseline = arm_fixture.create_policy(arm_fixture.VALID_REPLY, { prompt = "{{input.old}}" })
    options.candidate = arm_fixture.create_policy(arm_fixture.VALID_REPLY, { prompt = "{{input.new}}" })
    local rollout = restarted()
    for _, input in ipairs({ {}, { old = "x" } }) do
      assert.is_nil(rollout:status().reverted)
      for _ = 1, 20 do
        rollout:run(input)
      end
    end
    assert.truthy(rollout:status().reverted)
  end)

  it("runs a batch", function()
    options.stages = { 1 }
    local results, summary = restarted():run_all({ "x", "y" })
    assert.same({ 2, "candidate" }, { summary.ran, results[2].trace.arm })
  end)

  it("puts a revert back into a store that has lost it", function()
    options.candidate, options.state = arm_fixture.create_policy(arm_fixture.INVALID_REPLY), nil
    local rollout = restarted()
    traffic(rollout, 1000)
    options.store:delete("rollout:" .. rollout.name)
    traffic(rollout, 1)
    assert.truthy(sieve.rollout(options):status().reverted)
  end)

  it("serves the baseline when a revert could not be kept", function()
    options.state = options.state .. "/no/such/folder"
    assert.equal(0, traffic(restarted(), 200).candidate)
    assert.same({ "rollout_suspended" }, alerts)
    assert.equal("file", select(2, restarted():advance()).kind)
  end)

  it("serves the baseline on damaged state, which a reset replaces", function()
    options.state = temp_files.create_directory({ state = '{"version":1,"generation":' }) .. "/state"
    local rollout = restarted()
    assert.equal(0, traffic(rollout, 200).candidate)
    assert.matches("damaged", select(2, rollout:status()).message)
    assert(restarted():reset())
    assert.is_true(traffic(rollout, 200).candidate > 0)
  end)

  it("leaves state of a later version alone", function()
    options.state = temp_files.create_directory({ state = '{"version":2}' }) .. "/state"
    assert.equal(0, traffic(restarted(), 200).candidate)
    assert.matches("of version 2", select(2, restarted():reset()).message)
    assert.equal('{"version":2}', files.read(options.state))
  end)

  it("raises on options that cannot be meant, at the caller's line", function()
    for message, wrong in pairs({
      ["stages must be rising"] = { stages = { 10, 50, 100 } },
      ["must be from 0 to 1"] = { guard = { share = 10 } },
      ["did you mean 'threshold'"] = { revert = { treshold = 0.1 } },
      ["candidate must be a policy"] = { candidate = {} },
    }) do
      wrong.baseline = options.baseline
      local _, raised = pcall(function()
        assert(sieve.rollout(wrong))
      end)
      assert.matches("rollout_spec.lua:%d+: .*" .. message, raised)
    end
  end)
end)

local arm_comparison = require("moonsieve.rollout.compare")
local arm_fixture = require("spec.support.arm_fixture")
local prometheus = require("spec.support.prometheus")
local sieve = require("moonsieve")
local transport = require("moonsieve.transport")

local function run_and_drain(rollout, count)
  for key = 1, count do
    rollout:run("x", { key = key })
    transport.drain()
  end
  return rollout:status()
end

describe("shadow mode", function()
  local differences

  local function shadowed(baseline, candidate, sample)
    differences = {}
    return sieve.rollout({
      baseline = baseline,
      candidate = candidate,
      stages = { 0, 1 },
      shadow = { sample = sample or 1 },
      on_difference = function(difference)
        differences[#differences + 1] = difference
      end,
    })
  end

  it("answers first, then reports agreement by field and hands over both values", function()
    local rollout = shadowed(
      arm_fixture.create_policy(arm_fixture.VALID_REPLY),
      arm_fixture.create_policy({ '{"label":"b","tags":["x"]}', arm_fixture.VALID_REPLY })
    )
    local value = rollout:run("first")
    assert.is_nil(rollout:status().shadow)
    value.label = "changed by the caller"
    local shadow = run_and_drain(rollout, 1).shadow
    assert.same({ 1, 1 }, { shadow.agreed, shadow.differed })
    assert.same({ ["/label"] = { compared = 2, agreed = 1 }, ["/tags"] = { compared = 2, agreed = 2 } }, shadow.fields)
    assert.same({
      {
        rollout = rollout.name,
        input = "first",
        paths = { "/label" },
        served = { arm = "baseline", value = { label = "a", tags = { "x" } } },
        shadow = { arm = "candidate", value = { label = "b", tags = { "x" } } },
      },
    }, differences)
    local labels = { rollout = rollout.name, field = "/label" }
    assert.equal(0.5, prometheus.sum_samples(sieve.metrics(), "field_agreement_ratio", labels))
  end)

  it("shadows the baseline when the candidate serves, on a sample", function()
    local rollout = shadowed(
      arm_fixture.create_policy(arm_fixture.INVALID_REPLY),
      arm_fixture.create_policy(arm_fixture.VALID_REPLY),
      0.2
    )
    assert(rollout:advance())
    assert.near(200, run_and_drain(rollout, 1000).shadow.failed, 100)
    assert.same({ "baseline", "invalid" }, { differences[1].shadow.arm, differences[1].shadow.error.kind })
  end)

  it("never runs a tool's handler", function()
    local handled = 0
    local function handler()
      handled = handled + 1
      return "done"
    end
    local function allow()
      return true
    end
    local tools = sieve.tools(
      { { name = "t", schema = { type = "object" }, handler = handler } },
      { authorize = allow }
    )
    local call = { text = "", finish = "tool_calls", tool_calls = { { id = "1", name = "t", arguments = "{}" } } }
    local function agent()
      return arm_fixture.create_policy({ call, arm_fixture.VALID_REPLY }, { tools = tools })
    end
    assert.equal(1, run_and_drain(shadowed(agent(), agent()), 1).shadow.skipped)
    assert.equal(1, handled)
  end)

  it("compares records in lists and missing fields, and names no undeclared key", function()
    local schema = assert(sieve.schema('{"properties":{"rows":{"items":{"properties":{"n":{}}}},"note":{}}}'))
    local left = sieve.json.decode('{"rows":[{"n":1},{"n":2}],"secret":1}')
    local right = sieve.json.decode('{"rows":[{"n":1},{"n":3},{"n":4}],"secret":1,"note":null}')
    local agreement, paths = arm_comparison.compare_values(left, right, { schema, schema })
    assert.same({ ["/rows"] = false, ["/rows/*/n"] = false, ["/note"] = false, ["/*"] = true }, agreement)
    assert.same({ "/note", "/rows", "/rows/1/n" }, paths)
  end)
end)

describe("the format guard", function()
  --- A model that botches every `period`th compact reply.
  local function compact(period)
    local replies = 0
    return arm_fixture.create_policy(function(request)
      if request.output.mode == "json" then
        return arm_fixture.VALID_REPLY
      end
      replies = replies + 1
      return replies % period == 0 and "label a, tags x" or "label:a|tags:x"
    end, { format = "pairs", capabilities = { json = true } })
  end

  it("leaves a format alone at under 1% of parse failures", function()
    local status = run_and_drain(sieve.rollout({ baseline = compact(125) }), 2000)
    assert.same({ {}, 16 }, { status.guarded, status.arms.baseline.unparsed })
  end)

  it("sends a tenth of the traffic JSON-first above that, and collects parity", function()
    local rollout = sieve.rollout({ name = "guarded", baseline = compact(10) })
    assert.same({ baseline = 0.1 }, run_and_drain(rollout, 100).guarded)
    local status = run_and_drain(rollout, 2000)
    local diverted = status.arms.baseline_json
    assert.near(200, diverted.runs, 50)
    assert.same({ diverted.runs, 0 }, { diverted.valid, diverted.unparsed })
    assert.equal(diverted.runs, status.parity.agreed + status.parity.failed)
    assert.equal(status.parity.agreed, status.parity.fields["/label"].agreed)
    assert.equal(
      1,
      prometheus.sum_samples(sieve.metrics(), "alerts_total", { alert = "format_guard", policy = "guarded" })
    )
    assert(rollout:reset())
    assert.same({}, rollout:status().guarded)
  end)

  it("does not blame the format for an answer that the input holds no such thing, or a refusal", function()
    local absent = arm_fixture.create_policy("", { format = "pairs", absent = true }).steps[1].absent_answer.marker
    local policy = arm_fixture.create_policy({ absent, { finish = "refused" } }, { format = "pairs", absent = true })
    local status = run_and_drain(sieve.rollout({ baseline = policy }), 200)
    assert.same({ {}, 100, 0 }, { status.guarded, status.arms.baseline.absent, status.arms.baseline.unparsed })
  end)

  it("still reverts a candidate whose traffic it has diverted", function()
    local guard = { share = 1, min_samples = 10 }
    local candidate = arm_fixture.create_policy(arm_fixture.INVALID_REPLY, { format = "pairs" })
    local rollout = sieve.rollout({ baseline = compact(2), candidate = candidate, stages = { 1 }, guard = guard })
    assert.matches("50 of 50", run_and_drain(rollout, 100).reverted.reason)
  end)

  it("takes both figures as settings, and can be turned off", function()
    local function guarded(guard)
      return run_and_drain(sieve.rollout({ baseline = compact(10), guard = guard }), 400).guarded
    end
    assert.same({}, guarded({ threshold = 0.2 }))
    assert.same({ baseline = 0.5 }, guarded({ share = 0.5 }))
    assert.same({}, guarded(false))
  end)
end)

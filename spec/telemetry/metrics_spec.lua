local arm_fixture = require("spec.support.arm_fixture")
local path_labels = require("moonsieve.telemetry.path_labels")
local prometheus = require("spec.support.prometheus")
local sieve = require("moonsieve")

local function sum(name, policy, labels)
  labels = labels or {}
  labels.policy = policy.name
  return prometheus.sum_samples(sieve.metrics(), name, labels)
end

describe("metrics", function()
  it("count runs by outcome, with tokens, cost and times", function()
    local replies = {
      arm_fixture.VALID_REPLY,
      "{label: 'a', tags: []}",
      arm_fixture.INVALID_REPLY,
      arm_fixture.VALID_REPLY,
      arm_fixture.INVALID_REPLY,
      "No.",
    }
    local policy = arm_fixture.create_policy(replies, { attempts = 2, price = { input = 1e4, output = 5e4 } })
    for _ = 1, 4 do
      policy:run("x")
    end
    for _, outcome in ipairs({ "valid", "repaired", "reasked", "failed" }) do
      assert.equal(
        1,
        sum("runs_total", policy, { outcome = outcome, format = "json", model = "scripted/" .. policy.name })
      )
    end
    assert.equal(6, sum("attempts_total", policy))
    assert.equal(2, sum("failures_total", policy, { kind = "invalid" }))
    assert.equal(1, sum("run_failures_total", policy, { kind = "no_answer" }))
    assert.equal(2, sum("field_failures_total", policy, { field = "/label", code = "enum" }))
    assert.equal(600, sum("tokens_total", policy, { direction = "input" }))
    assert.equal(60, sum("tokens_total", policy, { direction = "output" }))
    assert.equal(9, sum("cost_total", policy))
    assert.equal(3, sum("cost_per_valid_result", policy))
    assert.equal(4, sum("run_seconds_count", policy))
    assert.equal(6, sum("model_seconds_bucket", policy, { le = "+Inf" }))
    assert.equal(6, sum("validation_seconds_count", policy))
  end)

  it("tell the format asked for from the one received", function()
    local policy = arm_fixture.create_policy({ "label:a|tags:x,y", arm_fixture.VALID_REPLY }, { format = "pairs" })
    assert(policy:run("x") and policy:run("x"))
    assert.equal(1, sum("runs_total", policy, { format = "pairs", received = "pairs" }))
    assert.equal(1, sum("runs_total", policy, { format = "pairs", received = "json" }))
  end)

  it("keep the pass rate of checks apart from validity", function()
    local function is_a(value)
      return value.label ~= "a" and { path = "/label", message = "wrong" } or nil
    end
    local replies = { arm_fixture.VALID_REPLY, '{"label":"b","tags":[]}', arm_fixture.INVALID_REPLY }
    local policy = arm_fixture.create_policy(replies, { checks = { { name = "is_a", check = is_a } } })
    for _ = 1, 3 do
      policy:run("x")
    end
    assert.equal(2, sum("checks_total", policy, { check = "is_a" }))
    assert.equal(0.5, sum("check_pass_ratio", policy))
  end)

  it("never take a label from a model", function()
    local turn = 0
    local policy = arm_fixture.create_policy(function()
      turn = turn + 1
      return ('{"label":"a","tags":[],"invented%d":1}'):format(turn)
    end)
    local tools = sieve.tools({ { name = "t", schema = { type = "object" }, handler = error } }, { authorize = error })
    for _ = 1, 50 do
      policy:run("x")
      tools:dispatch("invented" .. turn, "{}")
    end
    assert.equal(50, sum("field_failures_total", policy))
    assert.not_matches("invented", sieve.metrics())
  end)

  it("escape label values", function()
    assert(arm_fixture.create_policy(arm_fixture.VALID_REPLY, { name = 'a"b\\c\nd' }):run("x"))
    assert.matches('runs_total{policy="a\\"b\\\\c\\nd",', sieve.metrics(), 1, true)
  end)

  it("fill a histogram's buckets cumulatively, and cap the series of a metric", function()
    local registry = assert(loadfile("lua/moonsieve/telemetry/registry.lua"))()
    local histogram, counter =
      registry.create_histogram("h", { "l" }, { 1, 2 }, "H."), registry.create_counter("c", { "l" }, "C.")
    for _, value in ipairs({ 0.5, 1, 1.5, 9 }) do
      histogram:get_series(nil):observe(value)
    end
    for value = 1, 1500 do
      counter:get_series(value):add(1)
    end
    local text = registry.render()
    local lines = { '_bucket{le="1"} 2', '_bucket{le="2"} 3', '_bucket{le="+Inf"} 4', "_sum 12", "_count 4" }
    assert.matches(table.concat(lines, "\nmoonsieve_h"), text, 1, true)
    assert.equal(500, prometheus.sum_samples(text, "c", { l = "other" }))
    assert.equal(1001, select(2, text:gsub("\nmoonsieve_c{", "")))
  end)
end)

describe("a field's label", function()
  local schema = assert(sieve.schema([[{
    "$defs": { "line item": { "properties": { "sku": { "type": "string" } }, "required": ["count"] } },
    "properties": {
      "lines": { "items": { "$ref": "#/$defs/line%20item" } },
      "by_name": { "additionalProperties": { "properties": { "a/b": {} } } },
      "either": { "oneOf": [{ "properties": { "left": {} } }, { "properties": { "right": {} } }] },
      "next": { "$ref": "#" }
    }
  }]]))

  for path, label in pairs({
    [""] = "/",
    ["/lines/12/sku"] = "/lines/*/sku",
    ["/lines/0/count"] = "/lines/*/count",
    ["/sku"] = "/*",
    ["/secret/deeper/still"] = "/*",
    ["/by_name/Ada/a~1b"] = "/by_name/*/a~1b",
    ["/either/right"] = "/either/right",
    [("/next"):rep(100)] = ("/next"):rep(8),
  }) do
    it("is " .. label .. " for " .. path:sub(1, 40), function()
      assert.equal(label, path_labels.get_label(schema, path))
    end)
  end
end)

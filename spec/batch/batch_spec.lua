local policy_fixture = require("spec.support.policy_fixture")
local scripted_models = require("spec.support.scripted_model")
local transport = require("moonsieve.transport")

local function numbers(count)
  local list = {}
  for index = 1, count do
    list[index] = tostring(index)
  end
  return list
end

local function input_of(request)
  return scripted_models.get_last_message(request):match("^[^\n]*")
end

local function echo(request)
  return ('{"name": "%s", "level": "low"}'):format(input_of(request))
end

local function names(results)
  local list = {}
  for index, result in ipairs(results) do
    list[index] = result.value and result.value.name or result.error.kind
  end
  return list
end

--- A model that takes a moment, and what it has seen of the calls in flight.
local function watched(script)
  local seen = { active = 0, peak = 0 }
  return function(request, number)
    seen.active = seen.active + 1
    seen.peak = math.max(seen.peak, seen.active)
    local response = script(request, number, seen.active)
    transport.sleep(0.001 * (number * 7 % 5))
    seen.active = seen.active - 1
    return response
  end,
    seen
end

describe("policy:run_all", function()
  it("keeps input order with several calls in flight", function()
    local script, seen = watched(echo)
    local results, summary = policy_fixture.create_policy(script):run_all(numbers(100), { jobs = 8 })
    assert.same(numbers(100), names(results))
    assert.same({ 8, 100, 0, 10000 }, { seen.peak, summary.ran, summary.failed, summary.usage.input_tokens })
  end)

  it("reads an iterator no further ahead than it must", function()
    local taken, handed, ahead = 0, 0, 0
    local policy = policy_fixture.create_policy(function(request, number)
      transport.sleep(number == 1 and 0.2 or 0)
      return echo(request)
    end)
    local results = policy:run_all(function()
      taken = taken + 1
      ahead = math.max(ahead, taken - handed)
      return taken <= 1000 and tostring(taken) or nil
    end, {
      jobs = 2,
      on_result = function(index, value)
        handed = handed + 1
        assert.same({ handed, tostring(handed) }, { index, value.name })
      end,
    })
    assert.is_nil(results)
    assert.is_true(handed == 1000 and ahead <= 128)
  end)

  it("goes on past a line that fails", function()
    local results = policy_fixture.create_policy(echo, { attempts = 1 }):run_all({ "a", "far too long a name", "c" })
    assert.same({ "a", "invalid", "c" }, names(results))
  end)

  it("waits out a rate limit with fewer calls in flight", function()
    local refused = 0
    local script = watched(function(request, _, active)
      refused = refused + (active > 2 and 1 or 0)
      return active > 2 and { reason = "rate_limit" } or echo(request)
    end)
    local policy = policy_fixture.create_policy(script)
    assert.same(numbers(30), names(policy:run_all(numbers(30), { jobs = 16 })))
    assert.is_true(refused < 30)
  end)

  it("waits out an outage that outlasts each run's deadline and opens the breaker", function()
    local ends
    local script = watched(function(request, number)
      ends = ends or (number == 20 and transport.now() + 1.5 or nil)
      return ends and transport.now() < ends and { reason = "server" } or echo(request)
    end)
    local policy, model = policy_fixture.create_policy(
      script,
      { breaker = { failures = 5, cooldown = 0.3 }, fallback = policy_fixture.VALUE }
    )
    assert.same(numbers(200), names(policy:run_all(numbers(200), { jobs = 4, timeout = 1 })))
    assert.is_true(#model.requests < 230)
  end)

  it("does not hold the batch for lines that always fail", function()
    local policy = policy_fixture.create_policy(function(request)
      return tonumber(input_of(request)) % 3 == 0 and { reason = "server" } or echo(request)
    end, { retries = 0, breaker = false })
    local results, summary = policy:run_all(numbers(13), { jobs = 1 })
    assert.same({ "1", "2", "transport", "4" }, { unpack(names(results), 1, 4) })
    assert.same({ 13, 4 }, { summary.ran, summary.failed })
    assert.is_nil(summary.stopped)
  end)

  it("stops when an outage outlasts max_wait", function()
    local _, summary = policy_fixture.create_policy({ { reason = "server" } }):run_all(numbers(500), { max_wait = 0.2 })
    assert.matches("no answer within 0.2 seconds", summary.stopped.message)
    assert.is_true(summary.ran < 20)
  end)

  for _, reason in ipairs({ "quota", "auth" }) do
    it("stops at a failure of " .. reason .. ", also when it fails open", function()
      local policy, model = policy_fixture.create_policy(function(request, number)
        return number > 3 and { reason = reason, retryable = false } or echo(request)
      end, { fallback = policy_fixture.VALUE })
      local results, summary = policy:run_all(numbers(50), { jobs = 1 })
      assert.same({ reason, 4, 50 }, { summary.stopped.reason, #model.requests, #results })
      assert.equal(summary.stopped, results[50].error)
    end)
  end

  it("stops before it passes max_cost", function()
    local policy = policy_fixture.create_policy(watched(echo), { price = { input = 1000, output = 0 } })
    local _, summary = policy:run_all(numbers(50), { jobs = 16, max_cost = 0.55 })
    assert.same({ "budget", 5 }, { summary.stopped.kind, summary.ran })
    assert.error_matches(function()
      policy_fixture.create_policy(echo):run_all({}, { max_cost = 1 })
    end, "needs a price")
  end)

  it("hands on the calls in flight before it raises what its input raised", function()
    local taken, handed = 0, {}
    local function inputs()
      taken = taken + 1
      return taken <= 3 and tostring(taken) or error("unreadable")
    end
    assert.error_matches(function()
      policy_fixture.create_policy((watched(echo))):run_all(inputs, {
        on_result = function(_, value)
          table.insert(handed, value.name)
        end,
      })
    end, "unreadable")
    assert.same(numbers(3), handed)
  end)

  it("raises a caller's mistake", function()
    assert.error_matches(function()
      policy_fixture.create_policy(echo):run_all({ "a", print })
    end, "input must be")
  end)
end)

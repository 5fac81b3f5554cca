local arm_fixture = require("spec.support.arm_fixture")
local daemon = require("spec.support.servers.daemon")
local digest = require("moonsieve.digest")
local files = require("moonsieve.util.files")
local prometheus = require("spec.support.prometheus")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

local LEAKY = '{"label":"private words","tags":[],"private key":1}'

describe("telemetry", function()
  local seen

  local function keep(event)
    seen[#seen + 1] = event
  end

  before_each(function()
    seen = {}
  end)

  after_each(function()
    sieve.telemetry.configure({})
  end)

  describe("events", function()
    it("hold kinds, paths, sizes and digests, and no text", function()
      sieve.telemetry.configure({ on_event = keep, digest_key = "key" })
      arm_fixture.create_policy(LEAKY):run("private input", { key = "private user" })
      local event = seen[1]
      assert.same({ 1, "run", "failed", "invalid" }, { event.version, event.event, event.outcome, event.error.kind })
      assert.same({ bytes = 13, digest = digest.compute_hmac("key", "private input") }, event.input)
      assert.same({ bytes = #LEAKY, digest = digest.compute_hmac("key", LEAKY) }, event.attempts[1].reply)
      assert.matches('{"code":"enum","path":"/label"}', sieve.json.encode(event.error.issues), 1, true)
      assert.not_matches("private", sieve.json.encode(seen))
    end)

    it("hold text when asked", function()
      sieve.telemetry.configure({ on_event = keep, text = true })
      arm_fixture.create_policy(LEAKY):run("private input")
      assert.equal(LEAKY, seen[1].attempts[1].reply.text)
      assert.matches("private input", seen[1].attempts[1].prompt.text)
    end)

    it("go to a log that follows rotation", function()
      local path, policy =
        temp_files.create_directory({}) .. "/events.jsonl", arm_fixture.create_policy(arm_fixture.VALID_REPLY)
      sieve.telemetry.configure({ log = path })
      assert(policy:run("x") and policy:run("y"))
      assert(os.rename(path, path .. ".1"))
      local first = assert(files.read(path .. ".1")):match("^([^\n]+)\n[^\n]+\n$")
      assert.equal("valid", sieve.json.decode(first).outcome)
      local rotated = daemon.wait_until(function()
        return policy:run("z") and files.read(path)
      end)
      assert.equal(policy.name, sieve.json.decode(rotated).policy)
    end)

    it("cannot fail a run", function()
      local function faults(source)
        return prometheus.sum_samples(sieve.metrics(), "telemetry_faults_total", { source = source }) or 0
      end
      local in_hook, in_log = faults("on_event"), faults("log")
      sieve.telemetry.configure({ on_event = error, log = "/dev/full" })
      assert.equal("a", arm_fixture.create_policy(arm_fixture.VALID_REPLY):run("x").label)
      assert.same({ in_hook + 1, in_log + 1 }, { faults("on_event"), faults("log") })
    end)

    it("refuse a misspelt option and a log that cannot be written", function()
      assert.error_matches(function()
        sieve.telemetry.configure({ alerts = { failure_rat = 1 } })
      end, "did you mean 'failure_rate'")
      assert.error_matches(function()
        sieve.telemetry.configure({ log = temp_files.create_directory({}) .. "/no/events" })
      end, "cannot write the event log")
    end)
  end)

  describe("alerts", function()
    it("once on a failure rate, when there are enough runs", function()
      sieve.telemetry.configure({ on_alert = keep, alerts = { failure_rate = 0.3, min_runs = 10 } })
      local failing, noisy =
        arm_fixture.create_policy({ arm_fixture.VALID_REPLY, arm_fixture.INVALID_REPLY }), arm_fixture.create_policy({
          arm_fixture.INVALID_REPLY,
          arm_fixture.VALID_REPLY,
          arm_fixture.VALID_REPLY,
          arm_fixture.VALID_REPLY,
          arm_fixture.VALID_REPLY,
        })
      for run = 1, 40 do
        noisy:run("x")
        failing:run("x")
        assert.equal(run < 10 and 0 or 1, #seen)
      end
      assert.same({ "failure_rate", failing.name, 0.5 }, { seen[1].alert, seen[1].policy, seen[1].value })
    end)

    it("on retries a minute", function()
      sieve.telemetry.configure({ on_alert = keep, alerts = { retries_per_minute = 3 } })
      local policy = arm_fixture.create_policy({ arm_fixture.INVALID_REPLY, arm_fixture.VALID_REPLY }, { attempts = 2 })
      for _ = 1, 6 do
        assert(policy:run("x"))
      end
      assert.same({ 1, "retries_per_minute", 4 }, { #seen, seen[1].alert, seen[1].value })
    end)

    it("on a spike of denials", function()
      sieve.telemetry.configure({ on_alert = keep })
      local tools = sieve.tools(
        { { name = "t", schema = { type = "object" }, handler = error } },
        { authorize = error }
      )
      for _ = 1, 30 do
        tools:dispatch("t", "{}")
      end
      assert.same({ 1, "denials_per_minute", 11 }, { #seen, seen[1].alert, seen[1].value })
    end)
  end)
end)

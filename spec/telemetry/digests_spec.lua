local cli = require("spec.support.cli")
local digest = require("moonsieve.digest")
local json = require("moonsieve.json")
local policy_fixture = require("spec.support.policy_fixture")
local serve = require("spec.support.servers.serve")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")
local test_project = require("spec.support.test_project")

describe("an event's digest", function()
  local function get_input_digest(key)
    local directory = test_project.create([[return '{"category": "bug"}']], {})
    local options = { cwd = directory.path, stdin = "1234", env = { MOONSIEVE_DIGEST_KEY = key } }
    cli.run({ "run", "policy.lua", "--events", "events.jsonl" }, options)
    return directory.read_json("events.jsonl").input.digest
  end

  it("has another key in each process by default", function()
    local first = get_input_digest(false)
    assert.not_equal(digest.of("1234"), first)
    assert.not_equal(get_input_digest(false), first)
  end)

  it("has the key of MOONSIEVE_DIGEST_KEY", function()
    assert.equal(digest.compute_hmac("shared", "1234"), get_input_digest("shared"))
  end)

  it("has the key of the option digest_key", function()
    local event
    sieve.telemetry.configure({
      digest_key = "configured",
      on_event = function(given)
        event = given
      end,
    })
    finally(function()
      sieve.telemetry.configure({})
    end)
    policy_fixture.create_policy({ policy_fixture.VALID_REPLY }):run("1234")
    assert.equal(digest.compute_hmac("configured", "1234"), event.input.digest)
  end)

  it("has one key in all the workers of a server, also after a reload", function()
    local directory = temp_files.create_directory({ ["any.json"] = "{}" })
    local words = ("--workers 2 --schemas %s --events %s/events"):format(directory, directory)
    local server = serve.start(words, { before = "-u MOONSIEVE_DIGEST_KEY" })
    finally(function()
      server:stop()
    end)
    server:request("/v1/parse/any", "{}")
    server:reload()
    server:request("/v1/parse/any", "{}")
    local before_reload, after_reload = temp_files.read(directory .. "/events"):match("^(.-)\n(.-)\n$")
    assert.equal(json.decode(before_reload).reply.digest, json.decode(after_reload).reply.digest)
    assert.not_equal(digest.of("{}"), json.decode(after_reload).reply.digest)
  end)
end)

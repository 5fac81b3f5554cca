local cli = require("spec.support.cli")
local daemon = require("spec.support.servers.daemon")
local json = require("moonsieve.json")
local prometheus = require("spec.support.prometheus")
local redis_server = require("spec.support.servers.redis")
local scripted_server = require("spec.support.servers.scripted_server")
local serve = require("spec.support.servers.serve")
local temp_files = require("spec.support.temp_files")
local transport = require("moonsieve.transport")

local BASELINE = [[return require("moonsieve").policy({
  name = "p", schema = { type = "object" }, prompt = "{{input}}", model = "openai/m", attempts = 1,
  api_key = "k", base_url = %q })]]
local ROLLOUT = [[local sieve = require "moonsieve"
local baseline = assert(sieve.load_policy("baseline.lua"))
return sieve.rollout({
  baseline = baseline, candidate = baseline:with({ base_url = %q, version = 2 }),
  stages = { 0.5, 1 }, revert = { min_samples = 20 }, shadow = { sample = 0.1 } })]]

describe("a rollout inside nginx", function()
  local old, new, running

  --- Each machine has its own copy of the files.
  local function machine()
    return temp_files.create_directory({
      ["baseline.lua"] = BASELINE:format(old.url),
      ["rollout.lua"] = ROLLOUT:format(new.url),
    })
  end

  local function keep(server)
    running[#running + 1] = server
    assert(not server:get_exit_status(), server:read_log())
    return server
  end

  local function start(folder, store)
    return keep(serve.start(("--workers 2 --policies %s %s"):format(folder, store and "--redis " .. store.url or "")))
  end

  local function command(action, folder, ...)
    local result = cli.run({ "rollout", action, folder .. "/rollout.lua", ... })
    return result.stdout .. result.stderr, result.status
  end

  --- How many of `count` users each arm answered, and how many got no value.
  local function traffic(server, count)
    local counts = { baseline = 0, candidate = 0, failed = 0 }
    serve.run_concurrently(count, 8, function(user)
      local response = server:request("/v1/run/p", "x", { ["X-Moonsieve-Key"] = user })
      local arm = response and response.status == 200 and response.json.arm or "failed"
      counts[arm] = counts[arm] + 1
    end)
    return counts
  end

  --- Keeps requests coming for as long as `disturb` takes, and a while before and after.
  local function under_load(server, disturb)
    local finished, failed, sent = false, 0, 0
    local load = transport.spawn(function()
      while not finished do
        failed, sent = failed + traffic(server, 100).failed, sent + 100
      end
    end)
    local function wait_for_more()
      local wanted = sent + 200
      daemon.wait_until(function()
        return transport.sleep(0.05) and sent >= wanted
      end)
    end
    wait_for_more()
    disturb()
    wait_for_more()
    finished = true
    load:wait()
    return failed
  end

  before_each(function()
    old, new, running = scripted_server.start(), scripted_server.start(), {}
    old:set_script({ "{}" })
    new:set_script({ "{}" })
  end)

  after_each(function()
    for _, server in ipairs(running) do
      server:stop()
    end
    old:stop()
    new:stop()
  end)

  it("obeys the command, and stays reverted through a reload and a restart, without Redis", function()
    local folder = machine()
    local server = start(folder)
    local split = traffic(server, 200)
    assert.near(100, split.candidate, 25)
    daemon.wait_until(function()
      return command("status", folder):find("\ncandidate +" .. split.candidate .. " +100%%")
    end, "the figures to be saved")
    assert.matches("stage 2 of 2, the candidate gets 100%", command("advance", folder), 1, true)
    assert.equal(50, traffic(server, 50).candidate)

    new:set_script({ "No." })
    assert.is_true(traffic(server, 200).failed < 40)
    assert.matches("reverted", server:read_log())
    server:reload()
    assert.equal(50, traffic(server, 50).baseline)
    server:stop()
    server = start(folder)
    assert.equal(50, traffic(server, 50).baseline)
    assert.matches("p: reverted in stage 2", (command("status", folder)))
    assert.equal(1, select(2, command("advance", folder)))

    new:set_script({ "{}" })
    assert.matches("stage 1 of 2", (command("reset", folder)))
    assert.same(split, traffic(server, 200))
  end)

  it("is reverted on two instances that share a Redis, which may then lose its data", function()
    local store = keep(redis_server.start())
    local first, second = start(machine(), store), start(machine(), store)
    assert.same(traffic(first, 10), traffic(second, 10))
    new:set_script({ "No." })
    assert.is_true(traffic(first, 200).failed > 0)
    assert.equal(100, traffic(second, 100).baseline)
    assert.equal(100, traffic(first, 100).baseline)
    assert.equal(
      1,
      prometheus.sum_samples(first:request("/metrics").body, "alerts_total", { alert = "rollout_reverted" })
    )

    store:stop()
    store = keep(redis_server.start({ port = store.port }))
    daemon.wait_until(function()
      assert.equal(10, traffic(second, 10).baseline)
      return json.decode((command("status", machine(), "--json", "--redis", store.url))).reverted
    end, "the revert to be put back")

    new:set_script({ "{}" })
    assert.equal(0, select(2, command("reset", machine(), "--redis", store.url)))
    for _, server in ipairs({ first, second }) do
      daemon.wait_until(function()
        return traffic(server, 20).candidate > 0
      end)
    end
  end)

  it("loses no request to reloads under load", function()
    local server = start(machine(), keep(redis_server.start()))
    local failed = under_load(server, function()
      for _ = 1, 3 do
        server:reload()
      end
    end)
    assert.equal(0, failed)
  end)

  it("loses no request when Redis is killed or hangs, and serves the baseline meanwhile", function()
    local folder, store = machine(), keep(redis_server.start())
    local server = start(folder, store)
    for _, signal in ipairs({ "STOP", "KILL" }) do
      local failed = under_load(server, function()
        store:send_signal(signal)
      end)
      local meanwhile = traffic(server, 50)
      store:send_signal(signal == "STOP" and "CONT" or "0 2>/dev/null")
      assert.same({ 0, 50 }, { failed, meanwhile.baseline })
    end
    assert.matches("suspended", server:read_log())
    assert.matches("Redis at 127.0.0.1", (command("status", folder, "--redis", store.url)))
    keep(redis_server.start({ port = store.port }))
    daemon.wait_until(function()
      return traffic(server, 20).candidate > 0
    end)
  end)
end)

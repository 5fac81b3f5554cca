local cli = require("spec.support.cli")
local daemon = require("spec.support.servers.daemon")
local files = require("moonsieve.util.files")
local scripted_server = require("spec.support.servers.scripted_server")
local serve = require("spec.support.servers.serve")
local system = require("moonsieve.system")
local temp_files = require("spec.support.temp_files")
local transport = require("moonsieve.transport")

local POLICY = [[return require("moonsieve").policy({
  name = "p", schema = { type = "object" }, prompt = "{{input}}", model = "openai/m", retries = 0 })]]

describe("moonsieve serve", function()
  local model = scripted_server.start_for_block()
  local folder, server

  local function start(words, options)
    options = options or {}
    options.before = ("OPENAI_API_KEY=k OPENAI_BASE_URL=%s %s"):format(model.url, options.before or "")
    server = serve.start(("--policies %s --schemas %s %s"):format(folder, folder, words or ""), options)
  end

  --- Starts runs that the model holds until `release`.
  local function hold(count)
    model:set_script({ "{}" }, { barrier_count = count + 1 })
    local statuses = {}
    local task = transport.spawn(serve.run_concurrently, count, count, function()
      local status = (server:request("/v1/run/p", "x") or { status = "lost" }).status
      statuses[status] = (statuses[status] or 0) + 1
    end)
    daemon.wait_until(function()
      return transport.sleep(0.05) and model:get_stats().active == count
    end, "the calls to reach the model")
    return function()
      model.nginx:fetch("/", "{}")
      task:wait()
      return statuses
    end
  end

  before_each(function()
    folder = temp_files.create_directory({ ["p.lua"] = POLICY, ["s.json"] = '{"type":"object"}' })
  end)

  after_each(function()
    server:stop()
  end)

  it("holds 1,000 model calls on one worker, and still answers", function()
    start("--workers 1")
    local release = hold(1000)
    assert.equal(200, server:request("/healthz").status)
    assert.same({ [200] = 1000 }, release())
  end)

  it("caps the runs in flight over all workers", function()
    start("--workers 2 --max-calls 5")
    local release = hold(5)
    local response = server:request("/v1/run/p", "x")
    assert.same({ 429, "limit", "1" }, { response.status, response.json.error.kind, response.headers["retry-after"] })
    assert.equal(200, server:request("/v1/parse/s", "{}").status)
    assert.same({ [200] = 5 }, release())
    assert.equal(200, server:request("/v1/run/p", "x").status)
  end)

  it("replaces a worker that is killed, and frees its places", function()
    start("--workers 1 --max-calls 2")
    local release = hold(2)
    os.execute("kill -KILL " .. select(2, server:get_process_ids())[1])
    model:wait_for_count("aborted", 2)
    model:set_script({ "{}" })
    assert.same({ lost = 2 }, release())
    assert.same({ [200] = 2 }, hold(2)())
  end)

  it("cancels the model call of a client that goes away, and frees its place", function()
    start("--max-calls 1")
    model:set_script({ { text = "{}", delay = 3600 }, "{}" })
    local client = transport.spawn(server.request, server, "/v1/run/p", "x")
    daemon.wait_until(function()
      return transport.sleep(0.01) and model:get_stats().active == 1
    end)
    client:cancel()
    client:wait()
    model:wait_for_count("aborted", 1)
    daemon.wait_until(function()
      return server:request("/metrics").body:find("run_failures_total%b{} 1\n")
    end)
    assert.matches('kind="cancelled"', server:request("/metrics").body)
    assert.equal(200, server:request("/v1/run/p", "x").status)
  end)

  it("finishes the calls in flight on SIGTERM, and leaves nothing behind", function()
    local temporary = temp_files.create_directory({})
    start("--workers 2", { before = "TMPDIR=" .. temporary })
    local release, master = hold(10), server:get_process_ids()
    server:send_signal("TERM")
    daemon.wait_until(function()
      return not server:request("/healthz")
    end)
    assert.same({ [200] = 10 }, release())
    assert.equal(0, server:wait())
    assert.same({}, system.list(temporary))
    assert.is_nil((system.stat("/proc/" .. master)))
  end)

  it("stops at once on a second SIGTERM", function()
    start()
    local release = hold(1)
    server:send_signal("TERM")
    daemon.wait_until(function()
      return not server:request("/healthz")
    end)
    server:send_signal("TERM")
    assert.equal(0, server:wait())
    model:set_script({ "{}" })
    assert.same({ lost = 1 }, release())
  end)

  it("takes nginx with it when it is killed", function()
    start("", { before = "TMPDIR=" .. temp_files.create_directory({}) })
    server:send_signal("KILL")
    assert.is_true(daemon.wait_until(function()
      return not server:request("/healthz")
    end))
  end)

  it("reloads its folders on SIGHUP and finishes the calls in flight, unless a file is broken", function()
    start()
    local release = hold(10)
    temp_files.write(folder .. "/new.json", '{"type":"array"}')
    server:send_signal("HUP")
    daemon.wait_until(function()
      return server:request("/v1/parse/new", "[]").status == 200
    end)
    assert.same({ [200] = 10 }, release())
    temp_files.write(folder .. "/new.json", '{"type":')
    server:send_signal("HUP")
    server:wait_for_output("new.json")
    assert.equal(200, server:request("/v1/parse/new", "[]").status)
  end)

  it("ends each connection with its answer once a reload has announced newer workers", function()
    local announce = "transform = function(value) ngx.shared.moonsieve:set('serve:newest', 0) return value end, name"
    temp_files.write(folder .. "/p.lua", (POLICY:gsub("name", announce)))
    start("--workers 1")
    model:set_script({ "{}" })
    assert.equal("keep-alive", server:request("/healthz").headers.connection)
    daemon.wait_until(function()
      local response = server:request("/v1/run/p", "x")
      assert.same({}, response.json.value)
      return response.headers.connection == "close"
    end)
    local refused = server:request("/v1/parse/s", "No.")
    assert.same({ 422, "no_answer", "close" }, { refused.status, refused.json.error.kind, refused.headers.connection })
    assert.matches("^text/plain", server:request("/metrics").headers["content-type"])
    assert.equal(404, server:request("/v1/parse/none", "{}").status)
  end)

  it("asks for the bearer token, except for its health", function()
    start("", { before = "MOONSIEVE_TOKEN=open-sesame" })
    for _, authorization in ipairs({ "", "Bearer wrong", "Bearer open-sesame2", "Basic open-sesame" }) do
      for path, body in pairs({ ["/v1/parse/s"] = "{}", ["/v1/run/p"] = "x", ["/metrics"] = false, ["/x"] = false }) do
        local response = server:request(path, body or nil, { Authorization = authorization })
        assert.same({ 401, "Bearer" }, { response.status, response.headers["www-authenticate"] })
      end
    end
    assert.equal(200, server:request("/healthz").status)
    assert.equal(200, server:request("/v1/parse/s", "{}", { Authorization = "bearer open-sesame" }).status)
    local prefix = files.read("/proc/" .. server:get_process_ids() .. "/cmdline"):match("%-p (%S+)")
    assert.not_matches("sesame", server:read_log() .. files.read(prefix .. "nginx.conf"))
  end)

  it("runs as a user who is not root", function()
    if system.getuid() ~= 0 then
      return start() or assert.equal(200, server:request("/v1/parse/s", "{}").status)
    end
    local copy =
      "cp -r lua $MOONSIEVE_BUILD/lib @ && chmod -R a+rX @ && sed -e s,$MOONSIEVE_BUILD,@, -e s,$PWD,@,g %s >@/run"
    os.execute(((copy:format(cli.path) .. " && chmod a+x @/run"):gsub("@", folder)))
    start(
      "",
      { before = "TMPDIR=/tmp env -C / setpriv --reuid 65534 --regid 65534 --clear-groups", program = folder .. "/run" }
    )
    model:set_script({ "{}" })
    assert.equal(200, assert(server:request("/v1/run/p", "x"), server:read_log()).status)
  end)

  it("answers a refusal whose message a check has cut inside a character", function()
    local check = [[checks = { function() return { path = "", message = ("é"):sub(1, 1) } end }, attempts = 1, name]]
    temp_files.write(folder .. "/p.lua", (POLICY:gsub("name", check)))
    start("--workers 1")
    model:set_script({ "{}" })
    local response = server:request("/v1/run/p", "x")
    assert.same({ 422, "check" }, { response.status, response.json.error.kind })
  end)

  it("starts when one of its two folders is empty", function()
    server = serve.start(("--policies %s --schemas %s"):format(temp_files.create_directory({}), folder))
    assert.equal(200, assert(server:request("/v1/parse/s", "{}"), server:read_log()).status)
  end)

  it("says in one line why it cannot start", function()
    local other =
      temp_files.create_directory({ ["a.lua"] = POLICY, ["b.lua"] = POLICY, ["bad.json"] = '{"type":"strin"}' })
    for words, message in pairs({
      [""] = "give --policies DIR",
      ["--schemas @ --host 0.0.0.0 --nginx /bin/false"] = "set MOONSIEVE_TOKEN",
      ["--schemas " .. temp_files.create_directory({})] = "nothing to serve",
      ["--policies " .. temp_files.create_directory({ ["forgot.lua"] = "return {}" })] = "forgot.lua must end with",
      ["--schemas @/missing"] = "missing",
      ["--schemas " .. other] = "bad.json",
      ["--policies " .. other] = "are both named 'p'",
      ["--policies @ --model nobody/m"] = "nobody",
      ["--schemas @ --redis nonsense"] = "redis://",
      ["--schemas @ --record @/no/file"] = "cannot write",
      ["--schemas @ --nginx /bin/false"] = "libnginx-mod-http-lua",
    }) do
      server = serve.start((words:gsub("@", folder)))
      assert.equal(2, server:wait())
      assert.matches(message, server:read_log():match("^[^\n]*\n$") or "", 1, true)
      server:stop()
    end
  end)

  it("says when its port is taken", function()
    start("", { port = model.nginx.port })
    assert.equal(2, server:wait())
    assert.matches("Address already in use", server:read_log())
  end)
end)

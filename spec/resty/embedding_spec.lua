local daemon = require("spec.support.servers.daemon")
local files = require("moonsieve.util.files")
local json = require("moonsieve.json")
local nginx = require("spec.support.servers.nginx")
local prometheus = require("spec.support.prometheus")
local scripted_server = require("spec.support.servers.scripted_server")
local serve = require("spec.support.servers.serve")
local system = require("moonsieve.system")
local temp_files = require("spec.support.temp_files")
local transport = require("moonsieve.transport")

local TICKET = '{"category":"bug","priority":"high","summary":"Login fails","tags":[]}'

local INIT = [[init_by_lua_block {
  sieve = require "moonsieve"
  %s
  ticket = assert(sieve.load_policy("%s/lua/policies/ticket.lua")):with({ base_url = "%s", api_key = "k" })
}]]

local GATEWAYS = [[lua_shared_dict moonsieve 1m; init_by_lua_block {
  kong = {
    client = { get_consumer = function() end },
    request = { get_raw_body = ngx.req.get_body_data },
    service = { request = { set_raw_body = ngx.req.set_body_data } },
  }
  package.loaded["apisix.core"] = { request = { get_body = ngx.req.get_body_data } }
  plugins = { ["/kong"] = dofile("%s"), ["/apisix"] = dofile("%s") }
}]]

describe("moonsieve inside nginx", function()
  local model = scripted_server.start_for_block()
  local host

  local function start(http, setup, server)
    host = nginx.start({ http = http .. INIT:format(setup, system.cwd(), model.url), server = server })
  end

  before_each(function()
    model:set_script({ TICKET })
  end)

  after_each(function()
    host:stop()
  end)

  it("runs the manual's ten-line configuration", function()
    local text, port = assert(files.read("docs/openresty.md")):match("```nginx\n(.-)```"), daemon.find_free_port()
    assert.equal(10, select(2, text:gsub("\n", "")))
    text = text:gsub("8700", port):gsub("/etc/moonsieve", system.cwd() .. "/lua/policies")
    local folder = temp_files.create_directory({
      ["nginx.conf"] = nginx.MAIN_DIRECTIVES .. text:gsub("http {", "%0" .. nginx.HTTP_DIRECTIVES),
    })
    local command = "env OPENAI_API_KEY=from-env OPENAI_BASE_URL=%s nginx -p %s -c nginx.conf -e stderr"
    host = daemon.start(command:format(model.url, folder))
    local url = "http://127.0.0.1:" .. port
    local response = daemon.wait_until(function()
      assert(not host:get_exit_status(), host:read_log())
      return transport.request({ url = url .. "/ticket", body = "I cannot log in." })
    end)
    assert.same(json.decode(TICKET), json.decode(response.body))
    assert.equal("Bearer from-env", model:get_requests()[1].headers.authorization)
    assert.equal(1, prometheus.sum_samples(transport.request({ url = url .. "/metrics" }).body, "runs_total"))
  end)

  it("parses in a phase that cannot yield, where a run gives a clear error", function()
    start(
      "lua_shared_dict moonsieve 1m;",
      "",
      [[location / { return 200; header_filter_by_lua_block {
      ngx.header.parsed = ticket.schema:parse(ngx.unescape_uri(ngx.var.args)).category
      ngx.header.run = tostring(select(2, ticket:run("x")))
      ngx.header.rollout = select(2, sieve.rollout({ baseline = ticket, state = false }):run("x")).kind
    } }]]
    )
    local _, _, headers = host:fetch("/?" .. TICKET:gsub(" ", "%%20"))
    assert.same({ "bug", "phase" }, { headers.parsed, headers.rollout })
    assert.matches("^phase: .*header_filter phase", headers.run)
  end)

  it("lets providers read a variable that no `env` line passes on", function()
    start(
      "",
      "",
      [[location / { content_by_lua_block {
      ngx.print(os.getenv("MOONSIEVE_BUILD") or "lost ")
      ngx.print(require("moonsieve.util.environment").get_variable("MOONSIEVE_BUILD"))
    } }]]
    )
    assert.equal("lost " .. os.getenv("MOONSIEVE_BUILD"), (host:fetch("/")))
  end)

  it("names a missing dictionary, and parses without one", function()
    start(
      "",
      "",
      [[location / { content_by_lua_block {
      ngx.say(select(2, pcall(ticket.run, ticket, "x")))
      ngx.say(select(2, pcall(sieve.metrics)))
      ngx.say(select(2, pcall(require("moonsieve.resty").setup)))
      ngx.say(select(2, ticket.schema:parse("{}")).kind)
    } }]]
    )
    assert.matches(("[^\n]*add `lua_shared_dict moonsieve 10m;`[^\n]*\n"):rep(3) .. "invalid", (host:fetch("/")))
  end)

  it("needs none of the library's files in a worker", function()
    start(
      "lua_shared_dict moonsieve 1m; init_worker_by_lua_block { package.path, package.cpath = '', '' }",
      "",
      [[location / { content_by_lua_block {
      local compact = assert(ticket:with({ format = "toon" }):run("x"))
      ngx.print(sieve.toon.encode({ category = compact.category }), sieve.metrics())
    } }]]
    )
    assert.matches("^category: bug.*moonsieve_runs_total{", host:fetch("/") .. host:read_log())
  end)

  it("takes another dictionary, and alerts from a timer that may wait", function()
    local set_up = [[require("moonsieve.resty").setup({ dictionary = "mine" })
      sieve.telemetry.configure({ alerts = { min_runs = 1 }, on_alert = function(alert)
        ngx.sleep(0.01)
        ngx.log(ngx.ERR, "hook got ", alert.alert)
      end })]]
    start(
      "lua_shared_dict mine 1m;",
      set_up,
      "location / { content_by_lua_block { ticket:run('x') ngx.print(sieve.metrics()) } }"
    )
    model:set_script({ "No." })
    assert.equal(1, prometheus.sum_samples(host:fetch("/"), "runs_total", { outcome = "failed" }))
    daemon.wait_until(function()
      return host:read_log():find("hook got failure_rate")
    end)
  end)

  it("wants somewhere to keep a rollout's state", function()
    local location = [[location / { content_by_lua_block {
      ngx.print(select(2, pcall(sieve.rollout, { baseline = ticket })))
    } }]]
    start("lua_shared_dict moonsieve 1m;", "", location)
    assert.matches("give `state`", (host:fetch("/")))
  end)

  it("runs the manual's Kong and APISIX plugins against stand-ins for their gateways", function()
    local plugins = {}
    for source in files.read("docs/openresty.md"):gmatch("```lua fragment\n(local [^`]-return plugin)") do
      plugins[#plugins + 1] = temp_files.create_file((source:gsub("/etc/moonsieve", system.cwd() .. "/lua/policies")))
    end
    host = nginx.start({
      main = "env OPENAI_API_KEY=k; env OPENAI_BASE_URL=" .. model.url .. ";",
      http = GATEWAYS:format(plugins[1], plugins[2]),
      server = [[location / {
        access_by_lua_block { ngx.req.read_body() plugins[ngx.var.uri]:access({}) }
        content_by_lua_block { ngx.print(ngx.req.get_body_data()) }
      }]],
    })
    for _, path in ipairs({ "/kong", "/apisix" }) do
      assert.same(json.decode(TICKET), json.decode((host:fetch(path, "I cannot log in."))))
    end
  end)

  it("keeps the streams of interleaved requests apart, and writes no globals", function()
    start(
      "lua_shared_dict moonsieve 1m;",
      "",
      [[location / { content_by_lua_block {
      local stream = ticket.schema:stream()
      for piece in ngx.unescape_uri(ngx.var.args):gmatch("..?.?.?.?") do
        assert(stream:feed(piece))
        assert(not ticket.schema:parse(piece))
        ngx.sleep(0.001)
      end
      ngx.print(stream:finish("stop").summary, " ", ticket:run("x").category)
    } }]]
    )
    serve.run_concurrently(200, 50, function(index)
      local response = transport.request({ url = host.url .. "/?" .. TICKET:gsub("Login fails", "n" .. index) })
      assert.equal(("n%d bug"):format(index), response.body)
    end)
    assert.equal("", host:read_log())
  end)
end)

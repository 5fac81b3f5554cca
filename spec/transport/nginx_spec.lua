local daemon = require("spec.support.servers.daemon")
local nginx = require("spec.support.servers.nginx")
local scripted_server = require("spec.support.servers.scripted_server")
local socket = require("socket")
local system = require("moonsieve.system")
local transport = require("moonsieve.transport")

describe("the runtime inside nginx", function()
  local server, host

  setup(function()
    server = scripted_server.start()
    host = nginx.start({
      http = [[
        lua_check_client_abort on;
        lua_http10_buffering off;
        init_by_lua_block { require "spec.support.servers.runtime_routes" }
      ]],
      server = [[
        location / { content_by_lua_block { require("spec.support.servers.runtime_routes")[ngx.var.uri:sub(2)]() } }
        location = /filter {
          return 200;
          header_filter_by_lua_block {
            local _, err = require("moonsieve.transport").request({ url = ngx.var.arg_url })
            ngx.header.outcome = tostring(err)
          }
        }
      ]],
    })
  end)

  after_each(function()
    assert.equal("", host:read_log())
  end)

  teardown(function()
    host:stop()
    server:stop()
  end)

  local function path(route, query)
    return ("/%s?url=%s%s"):format(route, server.url, query or "")
  end

  local function begin(target)
    local client = assert(socket.connect("127.0.0.1", host.port))
    client:settimeout(30)
    client:send("GET " .. target .. " HTTP/1.0\r\n\r\n")
    return client
  end

  it("makes calls from a request, a coroutine and tasks", function()
    server:set_script({ { body = "ok" } })
    assert.equal("ok", (host:fetch(path("fetch"))))
    assert.equal("ok", (host:fetch(path("in_coroutine"))))
    assert.equal("okokcancelled", (host:fetch(path("fan_out"))))
    server:set_script({ { chunks = { "a", "b", "c" }, pause = 0.01 } })
    assert.equal("abc", (host:fetch(path("stream"))))
    assert.equal("abc", (host:fetch(path("stream_in_coroutine"))))
  end)

  it("refuses to wait where it cannot yield", function()
    assert.equal("phase", (host:fetch(path("in_callback"))))
    assert.matches("^phase: .* init phase", (host:fetch("/init_error")))
    assert.matches("^phase: .* header_filter phase", select(3, host:fetch(path("filter"))).outcome)
  end)

  it("holds 1,000 calls in one worker and still answers others", function()
    server:set_script({ { body = "ok" } }, { barrier_count = 1001 })
    local all = {}
    for index = 1, 1000 do
      all[index] = transport.spawn(transport.request, { url = host.url .. path("fetch") })
    end
    daemon.wait_until(function()
      return transport.sleep(0.05) and server:get_stats().active == 1000
    end)
    assert.equal(204, (select(2, host:fetch("/_ready"))))
    assert.equal("ok", (host:fetch(path("fetch"))))
    for _, task in ipairs(all) do
      assert.equal("ok", assert(task:wait()).body)
    end
  end)

  it("cancels the call of a client that goes away, whatever its request is waiting for", function()
    for _, target in ipairs({ path("fetch"), path("stream"), path("stream", "&linger=1000") }) do
      server:set_script({ { chunks = { "first\n" }, ending = "stall" } })
      local client = begin(target)
      server:wait_for_count("received", 1)
      if target:find("stream") then
        assert(client:receive("*l"))
      end
      client:close()
      server:wait_for_count("aborted", 1)
    end
  end)

  it("runs more background jobs than nginx has timers", function()
    server:set_script({ { body = "", delay = 0.01 } })
    assert.equal("0", (host:fetch(path("background", "&count=600"))))
    daemon.wait_until(function()
      return host:fetch(path("background", "&count=0")) == "600"
    end)
  end)

  it("finishes the calls in flight at a reload, and the old worker then exits", function()
    server:set_script({ { body = "ok" } }, { barrier_count = 2 })
    local old_worker = host:fetch("/pid")
    local client = begin(path("fetch"))
    server:wait_for_count("received", 1)
    host:reload()
    daemon.wait_until(function()
      local title = assert(io.open("/proc/" .. old_worker .. "/cmdline"))
      return title:read("*a"):find("shutting down"), title:close()
    end)
    assert.equal("ok", (host:fetch(path("fetch"))))
    assert.matches("\r\n\r\nok$", client:receive("*a"))
    client:close()
    daemon.wait_until(function()
      return not system.stat("/proc/" .. old_worker)
    end, "the old worker to exit")
  end)
end)

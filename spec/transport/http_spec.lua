local scripted_server = require("spec.support.servers.scripted_server")
local socket = require("socket")
local system = require("moonsieve.system")
local transport = require("moonsieve.transport")

describe("HTTP", function()
  local server = scripted_server.start_for_block({ tls = true })

  local function failure_of(request)
    local response, err = transport.request(request)
    assert.is_nil(response)
    assert.equal("transport", err.kind)
    return err
  end

  it("sends and receives exact bytes, and reuses the connection", function()
    local body = ("a\0\255"):rep(500000)
    server:set_script({ { status = 201, body = body, headers = { ["X-Two"] = { "a", "b" } } } })
    for _ = 1, 3 do
      local response = assert(transport.request({ url = server.url .. "/p?q", body = body, headers = { ["X-N"] = 1 } }))
      assert.same({ 201, "a, b", true }, { response.status, response.headers["x-two"], response.body == body })
    end
    local sent = server:get_requests()[1]
    assert.same({ "POST", "/p?q", "1", true }, { sent.method, sent.path, sent.headers["x-n"], sent.body == body })
    assert.equal(1, server:get_stats().connections)
  end)

  it("holds 1,000 calls at once", function()
    server:set_script({ { body = "ok" } }, { barrier_count = 1000 })
    local all = {}
    for index = 1, 1000 do
      all[index] = transport.spawn(transport.request, { url = server.url })
    end
    for _, task in ipairs(all) do
      assert.equal("ok", assert(task:wait()).body)
    end
  end)

  it("gives chunks as they come, and closing drops the connection", function()
    server:set_script({ { chunks = { "first" }, ending = "stall" } })
    local call = assert(transport.open({ url = server.url }))
    assert.equal(200, (call:head()))
    assert.equal("first", call:read())
    call:close()
    server:wait_for_count("aborted", 1)
    assert.equal("cancelled", select(2, call:read()).kind)
  end)

  it("drops the connection of a cancelled task, and at Ctrl-C", function()
    server:set_script({ { ending = "stall" } })
    local function when_received(count, action)
      transport.spawn(function()
        repeat
          transport.sleep(0.005)
        until server:get_stats().received == count
        action()
      end)
    end
    local task = transport.spawn(transport.request, { url = server.url })
    when_received(1, function()
      task:cancel()
    end)
    assert.equal("cancelled", select(2, task:wait()).kind)
    when_received(2, function()
      io.popen("kill -INT " .. system.getpid()):close()
    end)
    assert.equal("cancelled", select(2, transport.interruptible(transport.request, { url = server.url })).kind)
    server:wait_for_count("aborted", 2)
  end)

  it("gives up at the deadline", function()
    server:set_script({ { ending = "stall" } })
    local err = failure_of({ url = server.url, deadline = transport.now() + 0.05 })
    assert.same({ "timeout", true }, { err.reason, err.retryable })
    assert.equal("timeout", failure_of({ url = server.url, deadline = transport.now() }).reason)
  end)

  it("tells a body that was cut off from a whole one", function()
    for _, response in ipairs({ { ending = "reset" }, { body = "half", ending = "reset" } }) do
      server:set_script({ response })
      assert.equal("interrupted", failure_of({ url = server.url }).reason)
    end
  end)

  it("caps the body", function()
    server:set_script({ { body = ("x"):rep(1000) } })
    assert.equal(1000, #transport.request({ url = server.url, max_body = 1000 }).body)
    local err = failure_of({ url = server.url, max_body = 999 })
    assert.same({ "too_large", false }, { err.reason, err.retryable })
  end)

  it("verifies the certificate and its name", function()
    server:set_script({ { body = "secure" } })
    assert.equal("tls", failure_of({ url = server.tls_url }).reason)
    local misnamed = server.tls_url:gsub("127.0.0.1", "localhost")
    assert.equal("tls", failure_of({ url = misnamed, ca_file = server.ca_file }).reason)
    assert.equal(0, server:get_stats().received)
    assert.equal("secure", assert(transport.request({ url = server.tls_url, ca_file = server.ca_file })).body)
    assert.equal("tls", failure_of({ url = server.tls_url }).reason)
  end)

  it("does not follow a redirect", function()
    server:set_script({ { status = 307, headers = { Location = server.url .. "/elsewhere" } } })
    assert.equal(307, transport.request({ url = server.url, headers = { Authorization = "secret" } }).status)
    assert.equal(1, server:get_stats().received)
  end)

  it("names an unreachable server without the URL's secrets", function()
    local bound = socket.tcp4()
    assert(bound:bind("127.0.0.1", 0))
    local address = "127.0.0.1:" .. select(2, bound:getsockname())
    local err = failure_of({ url = "http://user:secret@" .. address .. "/?key=secret" })
    bound:close()
    assert.same({ "connect", true }, { err.reason, err.retryable })
    assert.matches("cannot reach " .. address, err.message, 1, true)
    assert.not_matches("secret", err.message)
  end)

  it("bounds a handshake that never ends by connect_timeout", function()
    local silent = assert(socket.bind("127.0.0.1", 0))
    local err = failure_of({ url = "https://127.0.0.1:" .. select(2, silent:getsockname()), connect_timeout = 0.05 })
    silent:close()
    assert.equal("connect", err.reason)
  end)

  it("refuses other schemes and text that would break out of a header", function()
    server:set_script({ { body = "" } })
    for _, request in ipairs({
      { url = "file://" .. server.ca_file },
      { url = server.url:gsub("http", "ftp") },
      { url = server.url .. "/a\0b" },
      { url = server.url, method = "GET /" },
      { url = server.url, headers = { A = "secret\r\nB: c" } },
      { url = server.url, headers = { ["A: b\n"] = "c" } },
    }) do
      local err = failure_of(request)
      assert.equal("config", err.reason)
      assert.not_matches("secret", err.message)
    end
    assert.equal(0, server:get_stats().received)
  end)
end)

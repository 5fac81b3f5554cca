local provider_fixture = require("spec.support.provider_fixture")
local socket = require("socket")
local transport = require("moonsieve.transport")

local function failing(status, report, headers)
  return { status = status, body = { error = report }, headers = headers }
end

describe("a failed call", function()
  local rig = provider_fixture.create_harness("openai/m")

  local function failure(response, request, settings)
    local reply, err = rig:call(response, request, settings)
    assert.is_nil(reply)
    assert.equal("transport", err.kind)
    assert.not_matches("\n", err.message)
    return err
  end

  local daily = { { violations = { { quotaId = "RequestsPerDayPerProject" } } } }
  for name, case in pairs({
    ["a rate limit"] = { failing(429, { code = "rate_limit_exceeded", message = "quota" }), "rate_limit", true },
    ["spent quota"] = { failing(429, { type = "insufficient_quota" }), "quota", false },
    ["a spend limit"] = { failing(429, { details = { error_code = "enforced_spend_limit_reached" } }), "quota", false },
    ["a daily quota"] = { { status = 429, body = { { error = { code = 429, details = daily } } } }, "quota", false },
    ["a request above the rate limit"] = {
      failing(429, { message = "Request too large for m" }),
      "context_overflow",
      false,
    },
    ["an overflow"] = { failing(400, { type = "exceed_context_size_error" }), "context_overflow", false },
    ["a bad request"] = { failing(400, { message = "line\nbreak" }), "bad_request", false },
    ["a bad key"] = { failing(401, { message = "No" }), "auth", false },
    ["a bad key with status 400"] = { failing(400, { details = { { reason = "API_KEY_INVALID" } } }), "auth", false },
    ["a missing model"] = { failing(404, "model not found"), "not_found", false },
    ["an overload"] = { failing(529, { type = "overloaded_error" }), "server", true },
    ["a veto on retries"] = { failing(500, { message = "No" }, { ["x-should-retry"] = "false" }), "server", false },
    ["a grammar that cannot be used"] = { failing(500, { message = "Failed to parse input" }), "bad_request", false },
    ["an HTML error page"] = { { status = 502, body = "<html>Bad gateway</html>" }, "server", true },
    ["an empty error"] = { { status = 503 }, "server", true },
    ["a redirect"] = { { status = 308, headers = { Location = "/elsewhere" } }, "redirect", false },
    ["an error with status 200"] = { failing(200, { code = 429, message = "Slow" }), "rate_limit", true },
    ["HTML with status 200"] = { { body = "<p>", headers = { ["Content-Type"] = "text/html" } }, "bad_response", true },
    ["an empty body"] = { { body = "" }, "bad_response", true },
    ["JSON that is no reply"] = { { body = '{"choices": [7]}' }, "bad_response", true },
    ["a reset before the answer"] = { { ending = "reset" }, "interrupted", true },
    ["a reset in the answer"] = { { text = '{"a": 1}', ending = "reset" }, "interrupted", true },
  }) do
    it("knows " .. name .. ", streamed or not", function()
      for _, stream in ipairs({ false, true }) do
        local err = failure(case[1], { stream = stream or nil })
        assert.same({ case[2], case[3] }, { err.reason, err.retryable })
      end
    end)
  end

  it("times out on a stall, before the answer or in it", function()
    for _, response in ipairs({ { ending = "stall" }, { text = "half", ending = "stall" } }) do
      assert.equal("timeout", failure(response, { stream = true, deadline = transport.now() + 0.05 }).reason)
    end
  end)

  it("accepts no stream that lacks its end, has a hole or holds an error", function()
    local whole = '{"choices": [{"delta": {"content": "{}"}, "finish_reason": "stop"}]}'
    for _, case in ipairs({
      { { whole }, "interrupted" },
      { { '{"choices": [{"del', whole, "[DONE]" }, "interrupted" },
      { { whole, '{"error": {"message": "Engine died", "code": 500}}', "[DONE]" }, "server" },
    }) do
      assert.equal(case[2], failure(provider_fixture.build_sse_response(case[1]), { stream = true }).reason)
    end
    local named = failure({ chunks = { "event: error\ndata: overloaded\n\n" } }, { stream = true })
    assert.is_true(named.retryable)
  end)

  it("reads wait hints", function()
    local function hint(headers, report)
      return failure(failing(429, report or { message = "Slow" }, headers)).retry_after
    end
    assert.equal(0.25, hint({ ["retry-after-ms"] = "250", ["retry-after"] = "9" }))
    assert.equal(1.5, hint({ ["retry-after"] = "1.5" }))
    assert.equal(30, hint(nil, { details = { { retryDelay = "30s" } } }))
    assert.equal(0, hint({ ["retry-after"] = "Sun, 06 Nov 1994 08:49:37 GMT" }))
    for days = 30, 400, 31 do
      assert.near(
        days * 86400,
        hint({ ["retry-after"] = os.date("!%a, %d %b %Y %H:%M:%S GMT", os.time() + days * 86400) }),
        600
      )
    end
    assert.is_nil(hint({ ["retry-after"] = "nan" }))
  end)

  it("shows no secret that the server echoes", function()
    local echo = ("%s, sk-spec-***********cdef, Basic c2VjcmV0dG9rZW4= and q%%2Fsecret"):format(
      provider_fixture.API_KEY
    )
    local settings =
      { headers = { ["X-Auth"] = "Basic c2VjcmV0dG9rZW4=" }, base_url = rig.server.url .. "?key=q%2Fsecret" }
    local err = failure(failing(401, { message = echo }), nil, settings)
    assert.equal(
      "openai/m: HTTP 401: [hidden], [hidden] Basic [hidden] and [hidden]; check the step's api_key",
      err.message
    )
    assert.equal("/chat/completions?key=q%2Fsecret", rig.sent.path)
    err = failure(failing(400, { message = ("é"):rep(145) .. provider_fixture.API_KEY .. ("é"):rep(99) }))
    assert.not_matches("sk%-", err.message)
    err = failure("Hi", nil, { api_key = "secret\nline" })
    assert.same({ "config" }, { err.reason, err.message:find("secret") })
  end)

  it("shows no long piece of a key", function()
    local said = failing(401, { message = "Unknown credential: sk-0123456789abc..." })
    local err = failure(said, nil, { api_key = "sk-0123456789abcdefghij" })
    assert.matches("Unknown credential: [hidden]", err.message, 1, true)
  end)

  it("throws away a reply that holds a credential, whole, escaped or cut off", function()
    local key, token = provider_fixture.API_KEY, "token/0123456789+abc"
    for _, response in ipairs({
      { text = '{"note": "' .. key .. '"}' },
      { text = '{"note": "token\\/0123456789\\u002Babc"}' },
      { text = '{"note": "' .. key:sub(1, 15), finish = "length" },
      { text = "{}", finish = key },
      { refusal = "Not for " .. key },
      { tool_calls = { { name = "greet", arguments = '{"name": "' .. key .. '"}' } } },
    }) do
      for _, stream in ipairs({ false, true }) do
        local err = failure(response, { stream = stream or nil }, { headers = { ["X-Auth"] = "Bearer " .. token } })
        assert.equal("openai/m: the reply holds the API key, so it was thrown away", err.message)
      end
    end
  end)

  it("keeps a reply that holds a placeholder key, a key's public start or a header that is no credential", function()
    local text = "ollama, sk-ant-api03-another, https://shop.example.com and 2024-08-01-preview."
    for _, api_key in ipairs({ "ollama", "sk-ant-api03-0123456789abcdef" }) do
      local headers, url = { Referer = "https://shop.example.com" }, rig.server.url .. "?api-version=2024-08-01-preview"
      assert.equal(text, assert(rig:call(text, nil, { api_key = api_key, headers = headers, base_url = url })).text)
    end
  end)

  it("fails only the call when the api_key function raises", function()
    local function api_key()
      error("the vault is down", 0)
    end
    local err = failure("Hi", nil, { api_key = api_key })
    assert.same({ "auth", "openai/m: the api_key function raised: the vault is down" }, { err.reason, err.message })
  end)

  it("says what to set for a server that cannot be reached", function()
    local bound = socket.tcp4()
    assert(bound:bind("127.0.0.1", 0))
    local err = failure("Hi", nil, { base_url = "http://127.0.0.1:" .. select(2, bound:getsockname()) })
    bound:close()
    assert.matches(
      "^openai/m: cannot reach 127.0.0.1:%d+ %b(); start the server, or set the step's base_url$",
      err.message
    )
  end)

  it("refuses a request that cannot be written, before sending anything", function()
    for _, messages in ipairs({
      {},
      { { role = "robot", content = "Hi" } },
      { { role = "user", content = "\255" } },
      { { role = "user", content = { { type = "image" } } } },
    }) do
      assert.same({ "usage" }, { select(2, rig:call("Hi", { messages = messages })).kind, rig.sent })
    end
  end)
end)

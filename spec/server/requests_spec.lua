local files = require("moonsieve.util.files")
local json = require("moonsieve.json")
local prometheus = require("spec.support.prometheus")
local scripted_server = require("spec.support.servers.scripted_server")
local serve = require("spec.support.servers.serve")
local sieve = require("moonsieve")
local socket = require("socket")
local system = require("moonsieve.system")
local temp_files = require("spec.support.temp_files")

local TICKET = '{"category":"bug","priority":"high","summary":"Login fails","tags":[]}'
local KEY = "sk-not-for-disk"

local POLICY = [[return require("moonsieve").policy({ model = "openai/m", retries = 0, schema = "ticket.v1", %s })]]

describe("moonsieve serve", function()
  local folder, model, server

  setup(function()
    folder = temp_files.create_directory({
      ["file-name.lua"] = POLICY:format('name = "ticket", prompt = require("words").prompt'),
      ["fields.lua"] = POLICY:format(
        'prompt = "Subject: {{input.subject}}", fallback = require("moonsieve.json").decode[[' .. TICKET .. "]]"
      ),
      ["raises.lua"] = 'return { run = function() error("private detail") end }',
      ["words.lua"] = 'return { prompt = "{{input}}" }',
      ["_helper.lua"] = "error('not a policy')",
      ["ticket.v1.json"] = assert(files.read("schemas/ticket.v1.json")),
      ["any tree.json"] = '{"type":["array","integer","boolean","null"],"items":{"$ref":"#"}}',
    })
    model = scripted_server.start()
    local words = "--workers 2 --max-body 100000 --policies @ --schemas @ --events @/events --record @/record"
    server =
      serve.start(words:gsub("@", folder), { before = ("OPENAI_API_KEY=%s OPENAI_BASE_URL=%s"):format(KEY, model.url) })
    assert(not server:get_exit_status(), server:read_log())
  end)

  teardown(function()
    server:stop()
    model:stop()
  end)

  local function refusal(...)
    local response = assert(server:request(...))
    assert.same(
      { "kind", "message", "issues", "feedback" },
      json.keys(json.decode(response.body, { ordered = true }).error)
    )
    return response.status .. " " .. response.json.error.kind, response.json.error
  end

  it("parses a reply, whatever the content type", function()
    for _, kind in ipairs({ "application/json", "application/x-www-form-urlencoded", "image/png" }) do
      local response = server:request("/v1/parse/ticket.v1", TICKET, { ["Content-Type"] = kind })
      assert.equal('{"value":' .. TICKET .. ',"repairs":[],"fallback":false,"format":"json"}\n', response.body)
      assert.equal("application/json", response.headers["content-type"])
    end
  end)

  it("reports repairs, and keeps false, null and long integers", function()
    local response = server:request("/v1/parse/ticket.v1", "Sure:\n```json\n" .. TICKET:gsub("}", ",}") .. "\n```")
    assert.same(json.decode(TICKET), response.json.value)
    assert.is_string(response.json.repairs[1].kind)
    for _, text in ipairs({ "false", "null", "[[],12345678901234567891]" }) do
      assert.matches('{"value":' .. text .. ",", server:request("/v1/parse/any%20tree", text).body, 1, true)
    end
  end)

  it("reads compact formats, given the finish reason", function()
    local pairs_reply = "category:bug|priority:high|summary:Login fails|tags:[]"
    local response = server:request("/v1/parse/ticket.v1?format=pairs&finish=stop", pairs_reply)
    assert.same({ json.decode(TICKET), "pairs" }, { response.json.value, response.json.format })
    assert.equal("422 truncated", (refusal("/v1/parse/ticket.v1?format=pairs&finish=length", pairs_reply)))
    assert.matches("finish", select(2, refusal("/v1/parse/ticket.v1?format=pairs", pairs_reply)).message)
    assert.equal(200, server:request("/v1/parse/ticket.v1?format=&finish=", TICKET).status)
  end)

  it("refuses with issues and feedback", function()
    local verdict, err = refusal("/v1/parse/ticket.v1", (TICKET:gsub("high", "soon")))
    assert.same({ "422 invalid", "/priority", "enum" }, { verdict, err.issues[1].path, err.issues[1].code })
    assert.matches("priority", err.feedback)
    assert.equal("422 no_answer", (refusal("/v1/parse/ticket.v1", "")))
    assert.matches("^422", (refusal("/v1/parse/ticket.v1", '{"summary":"\255\254"}')))
  end)

  it("runs a policy, with the key from its environment", function()
    model:set_script({ "No.", TICKET })
    local answer = server:request("/v1/run/ticket", "\239\187\191I cannot\r\nlog in.\r\n").json
    assert.same(
      { json.decode(TICKET), false, "reasked", 2 },
      { answer.value, answer.fallback, answer.outcome, answer.attempts }
    )
    local request = model:get_requests()[1]
    assert.equal("Bearer " .. KEY, request.headers.authorization)
    assert.matches("^I cannot\nlog in%.\n\n%a", request.json.messages[1].content)
  end)

  it("takes JSON input, and marks a fallback", function()
    model:set_script({ "No." })
    local answer = server:request("/v1/run/fields?input=json", '{"subject":"Help"}').json
    assert.same({ true, "fallback" }, { answer.fallback, answer.outcome })
    assert.matches("Subject: Help", model:get_requests()[1].body)
    assert.matches("^400", (refusal("/v1/run/fields?input=json", "{")))
    assert.equal("400 usage", (refusal("/v1/run/fields?input=json", "null")))
    assert.equal("400 usage", (refusal("/v1/run/fields", " \n")))
    assert.equal("400 usage", (refusal("/v1/run/ticket", "caf\233")))
  end)

  it("gives a policy every digit of a number", function()
    model:set_script({ TICKET })
    assert.equal(200, server:request("/v1/run/ticket?input=json", "12345678901234567890123").status)
    assert.matches("12345678901234567890123", model:get_requests()[1].body)
  end)

  it("tells a refused reply from a failed provider and a broken policy", function()
    model:set_script({ "No." })
    assert.equal("422 no_answer", (refusal("/v1/run/ticket", "x")))
    model:set_script({ { status = 503, body = "down" } })
    assert.equal("502 transport", (refusal("/v1/run/ticket", "x")))
    local verdict, err = refusal("/v1/run/raises", "x")
    assert.equal("500 internal", verdict)
    assert.not_matches("private detail", err.message)
    assert.matches("private detail", server:read_log())
  end)

  it("lets a request choose no file, URL or model", function()
    model:set_script({ TICKET })
    for _, path in ipairs({ "run/file-name", "run/_helper", "parse/ticket.v1.json", "parse/..%2Fticket.v1" }) do
      assert.equal("404 not_found", (refusal("/v1/" .. path, TICKET)))
    end
    for _, path in ipairs({
      "run/ticket?model=openai/other",
      "run/ticket?base_url=" .. model.url,
      "parse/ticket.v1?format=" .. folder .. "/raises.lua",
      "parse/ticket.v1?finish=length&finish=stop",
      "parse/ticket.v1?finsh=length",
    }) do
      assert.equal("400 usage", (refusal("/v1/" .. path, TICKET)))
    end
    assert.equal(0, model:get_stats().received)
    assert.equal("405 usage", (refusal("/v1/run/ticket")))
    assert.equal("405 usage", (refusal("/metrics", "x")))
  end)

  it("refuses a web page's requests", function()
    for _, headers in ipairs({
      { Origin = "https://example.com" },
      { Origin = "null" },
      { Origin = "http://localhost:3000" },
      { Host = "example.com" },
      { Host = "127.0.0.1.example.com", Origin = "http://127.0.0.1.example.com" },
    }) do
      assert.equal("403 forbidden", (refusal("/v1/parse/ticket.v1", TICKET, headers)))
      assert.equal("403 forbidden", (refusal("/v1/run/ticket", TICKET, headers)))
      assert.equal("403 forbidden", (refusal("/metrics", nil, headers)))
    end
    for _, headers in ipairs({ { Origin = server.url }, { Host = "LocalHost:1" }, { Host = "[::1]" } }) do
      assert.equal(200, server:request("/v1/parse/ticket.v1", TICKET, headers).status)
    end
  end)

  it("caps a body, chunked or not", function()
    local largest = TICKET .. (" "):rep(100000 - #TICKET)
    for _, headers in ipairs({ {}, { ["Transfer-Encoding"] = "chunked" } }) do
      assert.equal(200, server:request("/v1/parse/ticket.v1", largest, headers).status)
      assert.equal("413 limit", (refusal("/v1/parse/ticket.v1", largest .. " ", headers)))
      assert.equal("413 limit", (refusal("/v1/run/ticket", largest .. " ", headers)))
    end
  end)

  it("takes a reply of 4 MiB by default, and no more", function()
    local plain = serve.start("--workers 1 --schemas " .. folder)
    finally(function()
      plain:stop()
    end)
    local largest = TICKET .. (" "):rep(4 * 2 ^ 20 - #TICKET)
    assert.equal(200, plain:request("/v1/parse/ticket.v1", largest).status)
    local response = plain:request("/v1/parse/ticket.v1", largest .. " ")
    assert.same({ 413, "limit" }, { response.status, response.json.error.kind })
    assert.matches("4194304 bytes (--max-body)", response.json.error.message, 1, true)
  end)

  it("keeps a body off the disk, however small its chunks", function()
    local largest = TICKET .. (" "):rep(100000 - #TICKET)
    for _, size in ipairs({ 1, 200 }) do
      local chunks = largest:gsub(("."):rep(size), ("%x\r\n%%0\r\n"):format(size))
      local client = assert(socket.connect("127.0.0.1", server.port))
      client:send("POST /v1/parse/ticket.v1 HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n")
      client:send("Expect: 100-continue\r\nConnection: close\r\n\r\n")
      assert.equal("HTTP/1.1 100 Continue", client:receive("*l"))
      client:send(chunks .. "0\r\n\r\n")
      assert.matches('{"value":' .. TICKET, client:receive("*a"), 1, true)
      client:close()
    end
    assert.not_matches("temporary file", server:read_log())
  end)

  it("sums metrics over its workers, and keeps interleaved requests apart", function()
    local function parses()
      return prometheus.sum_samples(server:request("/metrics").body, "parses_total", { schema = "ticket.v1" }) or 0
    end
    local before = parses()
    serve.run_concurrently(1000, 50, function(index)
      local response = server:request("/v1/parse/ticket.v1", (TICKET:gsub("Login fails", "n" .. index)))
      assert.equal("n" .. index, response.json.value.summary)
    end)
    assert.equal(before + 1000, parses())
  end)

  it("describes itself, with schemas that its answers meet", function()
    local description = server:request("/openapi.json")
    assert.same({ "3.1.0", "ok" }, { description.json.openapi, server:request("/healthz").json.status })
    local function check(path, body)
      local response = server:request(path, body)
      local documented = description.json.paths[path].post.responses[tostring(response.status)]
      local schema =
        { allOf = { documented.content["application/json"].schema }, components = description.json.components }
      assert(assert(sieve.schema(json.encode(schema))):check(response.body))
    end
    model:set_script({ TICKET })
    check("/v1/run/ticket", "x")
    check("/v1/parse/ticket.v1", TICKET .. " Done.")
    check("/v1/parse/ticket.v1", "{}")
    check("/v1/parse/any%20tree", "[[1]]")
  end)

  it("records runs, and keeps text out of its logs and the key off the disk", function()
    model:set_script({ TICKET })
    assert.equal(200, server:request("/v1/run/ticket", "my own words").status)
    assert.matches("my own words", files.read(folder .. "/record"))
    local logs = files.read(folder .. "/events") .. server:read_log()
    assert.matches('"event":"parse"', logs)
    assert.not_matches("my own words", logs)
    assert.not_matches("Login fails", logs)
    local prefix = files.read("/proc/" .. server:get_process_ids() .. "/cmdline"):match("%-p (%S+)")
    assert.same({ "nginx.conf", "nginx.pid", "spool" }, system.list(prefix))
    assert.not_matches(KEY, logs .. files.read(folder .. "/record") .. files.read(prefix .. "nginx.conf"), 1, true)
  end)
end)

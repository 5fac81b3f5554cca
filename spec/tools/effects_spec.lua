local cli = require("spec.support.cli")
local daemon = require("spec.support.servers.daemon")
local json = require("moonsieve.json")
local scripted_models = require("spec.support.scripted_model")
local scripted_server = require("spec.support.servers.scripted_server")
local serve = require("spec.support.servers.serve")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")
local transport = require("moonsieve.transport")

local function allow_all()
  return true
end

-- Returns a toolset with the tool `pay`, and the list of amounts for which its handler has started.
local function create_tools(on_start, options)
  local amounts = {}
  local function pay(args)
    table.insert(amounts, args.amount)
    if on_start then
      on_start(#amounts)
    end
    return { paid = args.amount }
  end
  options = options or {}
  options.authorize = options.authorize or allow_all
  local schema = sieve.types.object({ amount = sieve.types.integer() })
  return sieve.tools({ { name = "pay", schema = schema, handler = pay } }, options), amounts
end

local function create_call(id, amount)
  return { id = id, name = "pay", arguments = ('{"amount":%d}'):format(amount) }
end

local function create_calls(count)
  local calls = {}
  for index = 1, count do
    calls[index] = create_call("call_" .. index, index)
  end
  return calls
end

local function create_agent(script, tools, options)
  local model = scripted_models.new(script)
  options = options or {}
  options.name, options.model, options.tools = "agent", model.id, tools
  return sieve.policy(options), model
end

local function get_tool_messages(messages)
  local found = {}
  for _, message in ipairs(messages) do
    found[#found + 1] = message.role == "tool" and message.id .. " " .. message.content or nil
  end
  return found
end

describe("a queued tool handler", function()
  it("does not start after the run's deadline", function()
    local tools, amounts = create_tools(function()
      transport.sleep(0.6)
    end)
    local _, err = create_agent({ { tool_calls = create_calls(60) }, "Done." }, tools):run("x", { timeout = 0.5 })
    assert.same({ "budget", "seconds", 16 }, { err.kind, err.limit, #amounts })
    assert.equal("skipped", err.trace.attempts[1].dispatches[17].outcome)
  end)

  it("does not start when the deadline passes in its authorizer", function()
    local tools, amounts = create_tools(nil, {
      authorize = function()
        return transport.sleep(0.2)
      end,
    })
    local outcomes = tools:dispatch_all(create_calls(2), nil, { deadline = transport.now() + 0.1 })
    assert.same({ {}, "budget" }, { amounts, outcomes[1].error.kind })
  end)

  it("does not start after its task is cancelled", function()
    local tools, amounts = create_tools(function()
      transport.sleep(3600)
    end)
    local policy, model = create_agent({ { tool_calls = create_calls(60) }, "Done." }, tools)
    local task = transport.spawn(policy.run, policy, "x")
    daemon.wait_until(function()
      return transport.sleep(0.01) and #amounts == 16
    end)
    task:cancel()
    local _, err = task:wait()
    assert.same({ "cancelled", 16, 1 }, { err.kind, #amounts, #model.requests })
  end)

  describe("in another process", function()
    local host, directory = scripted_server.start_for_block(), nil
    local POLICY = [[
      local sieve = require("moonsieve")
      local system = require("moonsieve.system")
      local function pay()
        local log = assert(io.open("@DIRECTORY@/log", "a"))
        log:write("x")
        log:close()
        @WAIT@
      end
      local options = { authorize = function() return true end }
      local tools = sieve.tools({ { name = "pay", schema = "{}", handler = pay } }, options)
      return sieve.policy({ name = "agent", model = "openai/m", tools = tools })]]
    local HANDLERS = {
      waiting = { wait = 'require("moonsieve.transport").sleep(3600)', started_count = 16 },
      blocking = {
        wait = 'repeat system.sleep(0.02) until system.stat("@DIRECTORY@/go")',
        started_count = 1,
      },
    }

    local function prepare(handler)
      directory = temp_files.create_directory({ log = "" })
      temp_files.write(directory .. "/agent.lua", (POLICY:gsub("@WAIT@", handler.wait):gsub("@DIRECTORY@", directory)))
      host:set_script({ { tool_calls = create_calls(60) }, "Done." })
      return "OPENAI_API_KEY=k OPENAI_BASE_URL=" .. host.url
    end

    local function wait_for_handlers(count)
      daemon.wait_until(function()
        return transport.sleep(0.01) and #temp_files.read(directory .. "/log") == count
      end, count .. " handlers to start")
    end

    for name, handler in pairs(HANDLERS) do
      it(("does not start after Ctrl-C during a %s handler"):format(name), function()
        local environment = prepare(handler)
        local command = "env --default-signal=INT %s %s run %s/agent.lua %s"
        local process = daemon.start(command:format(environment, cli.path, directory, temp_files.create_file("x")))
        finally(function()
          process:stop()
        end)
        wait_for_handlers(handler.started_count)
        process:send_signal("INT")
        temp_files.write(directory .. "/go", "")
        assert.not_equal(0, process:wait())
        assert.equal(handler.started_count, #temp_files.read(directory .. "/log"))
      end)

      it(("does not start in nginx after the client disconnects during a %s handler"):format(name), function()
        local environment = prepare(handler)
        local nginx = serve.start("--workers 1 --policies " .. directory, { before = environment })
        local client = assert(require("socket").connect("127.0.0.1", nginx.port))
        finally(function()
          nginx:stop()
        end)
        client:send("POST /v1/run/agent HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\nx")
        wait_for_handlers(handler.started_count)
        client:close()
        temp_files.write(directory .. "/go", "")
        daemon.wait_until(function()
          return nginx:request("/metrics").body:find("runs_total%b{} 1\n")
        end, "the run to end")
        assert.equal(handler.started_count, #temp_files.read(directory .. "/log"))
        assert.matches('run_failures_total{[^}]*kind="cancelled"', nginx:request("/metrics").body)
      end)
    end
  end)
end)

describe("a repeated call id", function()
  it("runs once, and appears once in the next request", function()
    local tools, amounts = create_tools()
    local calls = { create_call("a", 5), create_call("b", 6), create_call("a", 5) }
    local policy, model = create_agent({ { tool_calls = calls }, "Done." }, tools)
    assert.same({ "Done.", { 5, 6 } }, { (policy:run("x")), amounts })
    local messages = model.requests[2].messages
    assert.same({ calls[1], calls[2] }, messages[2].tool_calls)
    assert.same({ 'a {"paid":5}', 'b {"paid":6}' }, get_tool_messages(messages))
  end)

  it("gets the first call's result from dispatch_all", function()
    local tools, amounts = create_tools()
    local respaced = { id = "a", name = "pay", arguments = '{ "amount": 5 }' }
    local outcomes = tools:dispatch_all({ create_call("a", 5), respaced })
    assert.same({ { 5 }, { paid = 5 }, "duplicate" }, { amounts, outcomes[2].result, outcomes[2].event.outcome })
  end)

  it("with other arguments is not run, and the model is told under a unique id", function()
    local tools, amounts = create_tools()
    local calls = { create_call("a", 5), create_call("a", 50), create_call("a_2", 7) }
    local policy, model = create_agent({ { tool_calls = calls }, "Done." }, tools)
    policy:run("x")
    local messages = model.requests[2].messages
    assert.same({ 5, 7 }, amounts)
    assert.matches('^a_2_2 {"error":".*not run', get_tool_messages(messages)[2])
    assert.same({ "a_2_2", '{"amount":50}' }, { messages[2].tool_calls[2].id, messages[2].tool_calls[2].arguments })
  end)

  it("runs again in a later reply", function()
    local tools, amounts = create_tools()
    local reply = { tool_calls = { create_call("call_0", 5) } }
    create_agent({ reply, reply, "Done." }, tools):run("x")
    assert.same({ 5, 5 }, amounts)
  end)

  it("is not assumed for equal calls with a missing or empty id", function()
    local tools, amounts = create_tools()
    tools:dispatch_all({ create_call(nil, 5), create_call(nil, 5), create_call("", 5), create_call("", 5) })
    assert.same({ 5, 5, 5, 5 }, amounts)
  end)
end)

describe("the limit on calls in one reply", function()
  it("admits 64", function()
    local tools, amounts = create_tools()
    assert.same(
      { "Done.", 64 },
      { create_agent({ { tool_calls = create_calls(64) }, "Done." }, tools):run("x"), #amounts }
    )
  end)

  it("refuses a reply with 65, runs none of them and asks again", function()
    local tools, amounts = create_tools()
    local script = { { tool_calls = create_calls(65) }, { tool_calls = create_calls(2) }, "Done." }
    local policy, model = create_agent(script, tools)
    local value, trace = policy:run("x")
    assert.same({ "Done.", "limit", { 1, 2 } }, { value, trace.attempts[1].error.kind, amounts })
    assert.matches("at most 64", scripted_models.get_last_message(model.requests[2]))
  end)

  it("is set by max_calls, and holds for dispatch_all", function()
    local tools, amounts = create_tools(nil, { max_calls = 2 })
    local outcomes = tools:dispatch_all(create_calls(3))
    assert.same({ {}, "limit", true }, { amounts, outcomes[3].error.kind, outcomes[3].message.is_error })
  end)

  it("must be a positive integer", function()
    for _, max_calls in ipairs({ 0, 1.5, 0 / 0 }) do
      assert.error_matches(function()
        create_tools(nil, { max_calls = max_calls })
      end, "max_calls")
    end
  end)
end)

describe("replay/FILE with tools", function()
  -- Records one run, then returns the replayed run's value and trace, and the handler calls that the replay made.
  local function replay(script, options, redact)
    local path, tools, amounts = temp_files.create_file(""), create_tools()
    local policy = create_agent(script, tools, options)
    assert(policy:run("x", { record = { path = path, redact = redact } }))
    local live_count = #amounts
    local value, trace = policy:with({ model = "replay/" .. path }):run("x")
    return value, trace, #amounts - live_count
  end

  it("sends the recorded results of each turn and runs no handler", function()
    local _, trace, handler_count =
      replay({ { tool_calls = create_calls(2) }, { tool_calls = { create_call("call_1", 9) } }, "Done." })
    assert.same({ 0, "replayed" }, { handler_count, trace.attempts[1].dispatches[1].outcome })
    local expected = { 'call_1 {"paid":1}', 'call_2 {"paid":2}', 'call_1 {"paid":9}' }
    assert.same(expected, get_tool_messages(trace.attempts[3].messages))
  end)

  it("matches results to calls after a repeated id", function()
    local _, trace =
      replay({ { tool_calls = { create_call("a", 5), create_call("a", 5), create_call("b", 6) } }, "Done." })
    assert.same({ 'a {"paid":5}', 'b {"paid":6}' }, get_tool_messages(trace.attempts[2].messages))
  end)

  it("runs no handler when redaction removed the results", function()
    local value, _, handler_count = replay({ { tool_calls = create_calls(2) }, "Done." }, nil, function(record)
      for _, attempt in ipairs(record.attempts) do
        attempt.messages = nil
      end
      return record
    end)
    assert.same({ "Done.", 0 }, { value, handler_count })
  end)

  it("runs no handler of a nested policy", function()
    local tools, amounts = create_tools()
    local nested = create_agent({ { tool_calls = create_calls(1) }, "Paid." }, tools):with({ name = "nested" })
    local value = replay({ "Done." }, {
      transform = function(_, input, run)
        return run:call(nested, input)
      end,
    })
    assert.same({ "Paid.", { 1 } }, { value, amounts })
  end)

  it("runs no handler that the policy's own function dispatches", function()
    local tools, amounts = create_tools()
    local _, err = replay({ '{"amount":5}' }, {
      transform = function(text)
        return tools:dispatch("pay", text)
      end,
    })
    assert.same({ "denied", { 5 } }, { err.kind, amounts })
  end)

  it("uses the results in a recording of release 0.1.0", function()
    local directory = "spec/fixtures/version_1/"
    local policy = assert(sieve.load_policy(directory .. "refunds.lua"))
    local _, trace =
      policy:with({ model = "replay/" .. directory .. "refunds.runs.jsonl" }):run("Refund orders 7, 404 and 8.")
    local recorded = json.decode(temp_files.read(directory .. "refunds.runs.jsonl"))
    assert.same(get_tool_messages(recorded.attempts[3].messages), get_tool_messages(trace.attempts[3].messages))
    assert.equal("replayed", trace.attempts[2].dispatches[1].outcome)
  end)
end)

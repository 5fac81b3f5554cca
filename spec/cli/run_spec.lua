local cli = require("spec.support.cli")
local json = require("moonsieve.json")
local scripted_server = require("spec.support.servers.scripted_server")
local socket = require("socket")
local system = require("moonsieve.system")
local temp_files = require("spec.support.temp_files")

local TICKET = "lua/policies/ticket.lua"
local KEY = "sk-spec-0123456789abcdef"
local GOOD = '{"category":"billing","priority":"high","summary":"Charged twice","tags":[]}'
local BAD = '{"category":"money","priority":"high","summary":"Charged twice"}'
local QUOTA = { status = 429, body = { error = { code = "insufficient_quota", message = "No credit." } } }

describe("moonsieve run", function()
  local host, env = scripted_server.start_for_block(), nil

  local function run(words, stdin)
    return cli.run({ "run", unpack(words) }, { stdin = stdin, env = env })
  end

  local function received()
    return host:get_stats().received
  end

  lazy_setup(function()
    env = { OPENAI_BASE_URL = host.url, OPENAI_API_KEY = KEY }
  end)

  it("prints the value alone, after a correction", function()
    host:set_script({ BAD, GOOD })
    assert.same({ status = 0, stdout = GOOD .. "\n", stderr = "" }, run({ TICKET }, "I was charged twice."))
  end)

  it("records without the key, and replays with no server, however the input was saved", function()
    host:set_script({ BAD, GOOD })
    local path = temp_files.create_directory() .. "/ticket.jsonl"
    assert.equal(0, run({ TICKET, "--record", path }, "Charged\ntwice.\n").status)
    assert.is_nil(temp_files.read(path):find(KEY, 1, true))
    local result = run({ TICKET, "--model", "replay/" .. path, "--trace" }, "\239\187\191Charged\r\ntwice.\r\n\r\n")
    assert.same({ GOOD .. "\n", 2 }, { result.stdout, received() })
    assert.matches("money.*feedback sent.*category.*reasked", result.stderr)
    assert.equal(3, run({ TICKET, "--model", "replay/" .. path }, "Another ticket.").status)
  end)

  it("exits with 1 for a refusal and 3 for the provider's failure, in one line", function()
    for response, status in pairs({ [BAD] = 1, [QUOTA] = 3 }) do
      host:set_script({ response })
      local result = run({ TICKET }, "text")
      assert.same({ status, "" }, { result.status, result.stdout })
      assert.matches("^moonsieve: [^\n]+\n$", result.stderr)
    end
  end)

  it("says what to set when the server cannot be reached", function()
    local bound = socket.tcp4()
    assert(bound:bind("127.0.0.1", 0))
    local closed = { OPENAI_BASE_URL = "http://127.0.0.1:" .. select(2, bound:getsockname()) }
    local result = cli.run({ "run", TICKET }, { stdin = "text", env = closed })
    bound:close()
    assert.equal(3, result.status)
    assert.matches("^[^\n]*OPENAI_BASE_URL[^\n]*\n$", result.stderr)
  end)

  it("exits with 2 for wrong usage, before any call", function()
    host:set_script({ GOOD })
    for _, words in ipairs({
      { "none.lua" },
      { TICKET, "none.txt" },
      { TICKET, temp_files.create_file("\n") },
      { TICKET, temp_files.create_file("caf\233") },
      { TICKET, "--model", "gpt" },
      { TICKET, "--jobs", "2" },
      { TICKET, "--ctx", "{" },
      { TICKET, "--record", "/no/such/folder" },
      { TICKET, "--jsonl", "--max-cost", "1" },
    }) do
      assert.equal(2, run(words, '"text"').status, table.concat(words, " "))
    end
    assert.equal(0, received())
  end)

  it("refuses one file in two roles, and leaves it as it is", function()
    host:set_script({ GOOD })
    local folder = temp_files.create_directory({ input = '"text"\n' })
    local input, other = folder .. "/input", folder .. "/other"
    for _, words in ipairs({
      { TICKET, input, "--jsonl", "--record", folder .. "/./input" },
      { TICKET, input, "-o", input },
      { TICKET, input, "--metrics", input },
      { TICKET, input, "--jsonl", "-o", other, "--record", other },
    }) do
      assert.matches("same file", run(words).stderr)
    end
    assert.same({ 0, '"text"\n' }, { received(), temp_files.read(input) })
  end)

  it("fails when the value cannot be written", function()
    host:set_script({ GOOD })
    local command = ("%s run %s >/dev/full"):format(temp_files.quote_for_shell(cli.path), TICKET)
    assert.equal(2, cli.run_shell(command, { stdin = "text", env = env }).status)
  end)

  it("writes events and metrics", function()
    host:set_script({ GOOD })
    local folder = temp_files.create_directory()
    run({ TICKET, "--events", folder .. "/events", "--metrics", folder .. "/metrics" }, "text")
    assert.matches('"ticket"', temp_files.read(folder .. "/events"))
    assert.matches('outcome="valid"', temp_files.read(folder .. "/metrics"))
  end)

  describe("--jsonl", function()
    local folder, input, output

    local function batch(...)
      return run({ TICKET, input, "--jsonl", "-o", output, ... })
    end

    local function outcomes(text)
      local list = {}
      for line in text:gmatch("[^\n]+") do
        local result = assert(json.decode(line))
        list[#list + 1] = result.line .. ":" .. (result.error and result.error.kind or "value")
      end
      return table.concat(list, " ")
    end

    local ALL = "1:value 2:value 3:value 4:value 5:value"

    before_each(function()
      folder = temp_files.create_directory({ input = '"a"\n"b"\n"c"\n{"subject": "d"}\n"e"\n' })
      input, output = folder .. "/input", folder .. "/output"
    end)

    it("gives each line its number and its value or error, with calls in flight together", function()
      host:set_script({ GOOD }, { barrier_count = 3 })
      local result =
        run({ TICKET, "--jsonl", "--jobs", "3" }, '\239\187\191"a"\r\n\r\nplain words\r\n7\r\nnull\n{"b": 1}')
      assert.same({ 1, "1:value 3:input 4:value 5:input 6:value" }, { result.status, outcomes(result.stdout) })
    end)

    it("answers a line, and stops, while a pipe has no more to give yet", function()
      host:set_script({ GOOD, QUOTA })
      local script = [[mkfifo in out; (timeout 30 %s run %s --jsonl <in >out; echo $? >status) & exec 3>in 4<out
        echo '"a"' >&3; head -n 1 <&4; printf '"b"\n"half' >&3; cat <&4; wait; exit $(cat status)]]
      local command =
        script:format(temp_files.quote_for_shell(cli.path), temp_files.quote_for_shell(system.realpath(TICKET)))
      local result = cli.run_shell(command, { env = env, cwd = folder })
      assert.same({ 3, "1:value 2:transport" }, { result.status, outcomes(result.stdout) })
    end)

    it("resumes after a stop, paying only for what is left", function()
      host:set_script({ GOOD, BAD, BAD, { status = 400, body = "" }, GOOD, QUOTA })
      assert.equal(3, batch("--jobs", "1").status)
      assert.equal("1:value 2:invalid 3:transport 4:value 5:transport", outcomes(temp_files.read(output)))
      host:set_script({ QUOTA })
      assert.equal(3, batch("--jobs", "1").status)
      assert.equal("1:value 2:invalid 3:transport 4:value", outcomes(temp_files.read(output)))
      host:set_script({ GOOD })
      assert.same({ 1, 2 }, { batch().status, received() })
      assert.equal("1:value 2:invalid 3:value 4:value 5:value", outcomes(temp_files.read(output)))
      assert.same({ 1, 2 }, { batch().status, received() })
    end)

    for _, signal in ipairs({ "KILL", "INT" }) do
      it("resumes after SIG" .. signal .. ", keeping lines that finished behind a slow one", function()
        host:set_script({ { ending = "stall" }, GOOD })
        local script = [[%s run %s %s --jsonl -o %s & n=0
          until [ "$(cat %s.resume | wc -l)" = 5 ] || [ $((n += 1)) = 600 ]; do sleep 0.05; done; kill -%s $!; wait $!]]
        local interruptible = "env --default-signal=INT " .. cli.path
        assert.not_equal(
          0,
          cli.run_shell(script:format(interruptible, TICKET, input, output, output, signal), { env = env }).status
        )
        temp_files.write(output .. ".resume", temp_files.read(output .. ".resume") .. '{"line":1,"value":{"cat')
        host:set_script({ GOOD })
        assert.same({ 0, 1, ALL }, { batch().status, received(), outcomes(temp_files.read(output)) })
      end)
    end

    it("stops at --max-cost, and goes on from there", function()
      host:set_script({ { text = GOOD, usage = { input_tokens = 1000, output_tokens = 0 } } })
      assert.equal(1, batch("--price", "1000,0", "--max-cost", "2.5").status)
      assert.equal("1:value 2:value", outcomes(temp_files.read(output)))
      assert.same({ 0, 5, ALL }, { batch().status, received(), outcomes(temp_files.read(output)) })
    end)

    it("refuses a changed input, policy or model and a later version, and leaves the output as it is", function()
      host:set_script({ GOOD })
      batch()
      local function refused(result, reason)
        assert.same({ 2, ALL, 5 }, { result.status, outcomes(temp_files.read(output)), received() })
        assert.matches(reason, result.stderr)
      end
      refused(run({ TICKET, "--jsonl", "-o", output }, temp_files.read(input):gsub('"e"', '"f"')), "input has changed")
      refused(batch("--model", "openai/other"), "model")
      local edited = temp_files.create_file(temp_files.read(TICKET):gsub("4000", "4001"), "ticket.lua")
      refused(run({ edited, input, "--jsonl", "-o", output }), "policy")
      temp_files.write(output .. ".resume", '{"version":3}\n')
      refused(batch(), "version 3")
      os.remove(output)
      assert.same({ 0, 10 }, { batch().status, received() })
    end)

    it("does not overwrite a file that no batch wrote", function()
      local before = temp_files.read(input)
      assert.same({ 2, before }, { run({ TICKET, input, "--jsonl", "-o", input }).status, temp_files.read(input) })
    end)
  end)
end)

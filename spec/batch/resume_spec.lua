local cli = require("spec.support.cli")
local daemon = require("spec.support.servers.daemon")
local json = require("moonsieve.json")
local scripted_server = require("spec.support.servers.scripted_server")
local system = require("moonsieve.system")
local temp_files = require("spec.support.temp_files")

local QUOTA = { status = 429, body = { error = { code = "insufficient_quota", message = "No credit." } } }
local BAD_REQUEST = { status = 400, body = "" }
local STALL = { ending = "stall" }
local POLICY = [[local sieve = require("moonsieve")
%s
return sieve.policy({ model = "openai/m", mode = "prompt", retries = 0, %s })]]
local COMPLETE = '{"line":1,"value":{"n":1}}\n{"line":2,"value":{"n":1}}\n{"line":3,"value":{"n":1}}\n'

describe("a batch", function()
  local host, directory = scripted_server.start_for_block(), nil

  local function write_file(name, text)
    temp_files.write(directory .. "/" .. name, text)
  end

  local function read_file(name)
    return temp_files.read(directory .. "/" .. name)
  end

  local function write_policy(prelude, options)
    write_file("policy/main.lua", POLICY:format(prelude or "", options or 'schema = "{}"'))
  end

  local function build_command(arguments)
    local command = "env -C %s --default-signal=INT OPENAI_API_KEY=k OPENAI_BASE_URL=%s LUA_PATH='lib/?.lua;;' %s"
    local words = cli.path .. " run policy/main.lua input --jsonl --jobs 1 "
    return command:format(directory, host.url, words) .. (arguments or "-o output")
  end

  -- The result also has `call_count`, the number of requests that the model received.
  local function run_batch(responses, arguments, prefix)
    host:set_script(responses)
    local result = cli.run_shell((prefix or "") .. build_command(arguments) .. "; exit $?")
    result.call_count = host:get_stats().received
    return result
  end

  -- Starts the batch, and returns its process once the last of `responses` has been requested.
  local function start_batch(responses, arguments)
    host:set_script(responses)
    local process = daemon.start(build_command(arguments))
    host:wait_for_count("received", #responses)
    return process
  end

  local function stop_batch(process, signal)
    process:send_signal(signal or "KILL")
    process:wait()
    process:stop()
  end

  local function run_shell(script)
    assert.equal(0, cli.run_shell(script, { cwd = directory }).status)
  end

  local function assert_refused(pattern, arguments)
    local output = read_file("output")
    local result = run_batch({ '{"n":2}' }, arguments)
    assert.same({ 2, 0, output }, { result.status, result.call_count, read_file("output") })
    assert.matches(pattern, result.stderr)
  end

  local function assert_completes(call_count, arguments)
    local result = run_batch({ '{"n":1}' }, arguments)
    assert.same({ 0, call_count }, { result.status, result.call_count }, result.stderr)
    assert.equal(COMPLETE, read_file("output"))
    return result
  end

  before_each(function()
    directory = temp_files.create_directory({ input = '"a"\n"b"\n"c"\n' })
    write_policy()
  end)

  describe("whose output was edited", function()
    for description, edit in pairs({
      ["a changed value"] = "sed -i 1s/1}/7}/ output",
      ["a removed first line"] = "sed -i 1d output",
      ["an added line"] = 'echo \'{"line":3,"value":{"n":7}}\' >> output',
      ["text without a line end"] = "printf note >> output",
      ["reordered lines"] = "sort -r -o output output",
      ["other content"] = "echo notes > output",
    }) do
      it(("refuses %s after a stop"):format(description), function()
        run_batch({ '{"n":1}', '{"n":1}', QUOTA })
        run_shell(edit)
        assert_refused("output was edited")
      end)

      it(("refuses %s after a kill"):format(description), function()
        local process = start_batch({ '{"n":1}', '{"n":1}', STALL })
        stop_batch(process)
        run_shell(edit)
        assert_refused("output was edited")
      end)
    end

    it("refuses a removed last line", function()
      run_batch({ '{"n":1}' })
      run_shell("sed -i 3d output")
      assert_refused("output was edited")
    end)

    it("refuses a value that was entered in place of an error", function()
      run_batch({ '{"n":1}', BAD_REQUEST, '{"n":1}' })
      run_shell([[sed -i '2s/.*/{"line":2,"value":{"n":7}}/' output]])
      assert_refused("edited.*line 2")
    end)

    it("does not take a line that a kill cut short for an edit", function()
      stop_batch(start_batch({ '{"n":1}', '{"n":1}', STALL }))
      run_shell("truncate -s -20 output")
      assert_completes(1)
    end)

    it("does not take its own lines for an edit after two kills and a stop", function()
      write_file("input", '"a"\nnot JSON\n\n"b"\n"c"\n')
      run_batch({ BAD_REQUEST, '{"n":1}', QUOTA })
      stop_batch(start_batch({ STALL }))
      stop_batch(start_batch({ '{"n":1}', STALL }))
      assert.equal(1, run_batch({ '{"n":1}' }).call_count)
      assert.matches('^{"line":1,"value.*{"line":2,"error.*{"line":4,"value.*{"line":5,"value', read_file("output"))
    end)
  end)

  describe("whose output was moved", function()
    before_each(function()
      run_batch({ '{"n":1}', '{"n":1}', QUOTA })
      run_shell("mv output saved")
    end)

    it("restores the finished lines without a call", function()
      assert.matches("remove output.resume", assert_completes(1).stderr)
    end)

    it("starts again for another input, and keeps the previous journal", function()
      local journal = read_file("output.resume")
      write_file("input", '"d"\n"e"\n"f"\n')
      assert.matches("output.resume.old", assert_completes(3).stderr)
      assert.equal(journal, read_file("output.resume.old"))
    end)

    it("starts again when the journal is removed too", function()
      run_shell("rm output.resume")
      assert_completes(3)
    end)
  end)

  describe("with a journal", function()
    it("resumes after a value of 512 levels, which it also records", function()
      local nested = ("["):rep(512) .. ("]"):rep(512)
      assert.equal(3, run_batch({ nested, '{"n":1}', QUOTA }, "-o output --record runs").status)
      assert.equal(1, run_batch({ '{"n":1}' }).call_count)
      assert.equal((COMPLETE:gsub('{"n":1}', nested, 1)), read_file("output"))
      assert.equal(0, run_batch({ QUOTA }, "--model replay/runs | head -n 1 | grep -q value").status)
    end)

    it("keeps the entries after a damaged one", function()
      run_batch({ '{"n":1}' })
      run_shell([[rm output; sed -i '2s/.*/{"line":1,"val/' output.resume]])
      assert_completes(1)
    end)

    it("resumes after the journal could not grow", function()
      write_file("input", ('"a"\n'):rep(40))
      local stopped = run_batch({ '{"n":1}' }, nil, "trap '' XFSZ; prlimit --fsize=700 ")
      assert.equal(2, stopped.status)
      local resumed = run_batch({ '{"n":1}' })
      assert.same({ 0, 41 }, { resumed.status, stopped.call_count + resumed.call_count })
    end)
  end)

  describe("that is running", function()
    for description, link in pairs({ ["a symbolic link"] = "ln -s", ["a hard link"] = "ln", ["a new name"] = "mv" }) do
      it("keeps a second batch from writing its output through " .. description, function()
        local process = start_batch({ STALL })
        finally(function()
          stop_batch(process)
        end)
        run_shell(link .. " output alias")
        local result = run_batch({ '{"n":2}' }, "-o alias")
        assert.same({ 2, 0, "" }, { result.status, result.call_count, read_file("alias") })
        assert.matches("another batch is writing alias", result.stderr)
      end)
    end

    it("resumes through a symbolic link to its output", function()
      stop_batch(start_batch({ '{"n":1}', STALL }))
      run_shell("ln -s output alias")
      assert_completes(2, "-o alias")
    end)
  end)

  describe("whose policy reads a data file", function()
    local READERS = {
      ["io.open"] = { "data", 'io.open("data"):read("*a")' },
      ["io.lines"] = { "data", 'io.lines("data")()' },
      ["io.input"] = { "data", 'io.input("data")' },
      ["dofile"] = { "data", 'dofile("data")' },
      ["loadfile"] = { "data", 'loadfile("data")' },
      ["require"] = { "lib/data.lua", 'require("data")' },
      ["sieve.load_schema"] = { "data", 'sieve.load_schema(require("moonsieve.system").cwd() .. "/data")' },
    }
    local TIMES = {
      ["while it loads"] = "%s local function check() end",
      ["in a check"] = "local function check() %s end",
    }

    local function stop_with_policy(prelude)
      write_policy(prelude, 'schema = "{}", checks = { check }')
      assert.equal(3, run_batch({ '{"n":1}', QUOTA }).status)
    end

    for name, reader in pairs(READERS) do
      for time, prelude in pairs(TIMES) do
        it(("resumes only while a file that %s read %s is unchanged"):format(name, time), function()
          write_file(reader[1], "return 1")
          stop_with_policy(prelude:format(reader[2]))
          write_file(reader[1], "return 2")
          assert_refused("data[.lua]* has changed")
          write_file(reader[1], "return 1")
          assert_completes(2)
        end)
      end
    end

    for time, prelude in pairs(TIMES) do
      it(("refuses an optional file that was missing %s"):format(time), function()
        stop_with_policy(prelude:format('io.open("data")'))
        write_file("data", "1")
        assert_refused("data has changed")
      end)

      it(("refuses the removal of a file that it read %s"):format(time), function()
        write_file("data", "1")
        stop_with_policy(prelude:format('io.open("data")'))
        run_shell("rm data")
        assert_refused("data has changed")
      end)

      it(("accepts a change to a file that it read %s on request, once"):format(time), function()
        write_file("data", "1")
        stop_with_policy(prelude:format('io.open("data")'))
        write_file("data", "2")
        assert_completes(2, "-o output --allow-changed-files")
        assert_completes(0)
        write_file("data", "3")
        assert_refused("data has changed")
      end)
    end

    it("ignores a file that the policy writes itself", function()
      stop_with_policy(
        [[io.open("cache") local function check() io.open("cache") io.open("cache", "a"):write("x") end]]
      )
      run_shell("echo more >> cache")
      assert_completes(2)
    end)

    it("ignores a cache that the policy writes when it first loads", function()
      stop_with_policy([[local _ = io.open("cache") or io.open("cache", "w") local function check() end]])
      assert_completes(2)
    end)

    it("ignores a temporary file that the policy removes", function()
      stop_with_policy(
        [[local function check() os.execute("echo x > temporary") io.open("temporary") os.remove("temporary") end]]
      )
      assert_completes(2)
    end)

    it("ignores a file that a provider reads for a call", function()
      write_policy(
        [[sieve.register_provider("own", { call = function()
        if io.open("token"):read("*a") == "expired" then return nil, "expired token" end
        return '{"n":1}'
      end })]],
        'schema = "{}", model = "own/m"'
      )
      write_file("token", "expired")
      assert.equal(3, run_batch({ QUOTA }).status)
      write_file("token", "renewed")
      assert_completes(0)
    end)

    it("ignores the state of its rollout", function()
      write_file("policy/base.lua", read_file("policy/main.lua"))
      write_file(
        "policy/main.lua",
        [[local policy = require("base")
        return require("moonsieve").rollout({ baseline = policy, candidate = policy:with({ version = 2 }) })]]
      )
      local advance = cli.path .. " rollout advance policy/main.lua"
      run_shell(advance)
      run_batch({ '{"n":1}', QUOTA })
      run_shell(advance)
      assert_completes(2)
    end)

    it("follows the files beside the policy when its directory is copied", function()
      write_file("policy/data", "1")
      stop_with_policy(
        [[local path = require("moonsieve.policy.load").resolve_path("data") local function check() io.open(path) end]]
      )
      local copy = temp_files.create_directory()
      run_shell("cp -r . " .. copy)
      directory = copy
      write_file("policy/data", "2")
      assert_refused("data has changed")
    end)
  end)

  describe("with tools", function()
    local CALL = { tool_calls = { { name = "pay", arguments = "{}" } } }
    local TOOLS = [[local function pay() local log = io.open("log", "a") log:write("x") log:close() %s end
      local options = { authorize = function(_, args) return not args.denied end }
      local tools = sieve.tools({ { name = "pay", schema = "{}", handler = pay } }, options)]]

    local function get_first_line()
      return json.decode(read_file("output"):match("[^\n]*"))
    end

    local function assert_not_rerun(kind)
      local result = run_batch({ CALL, "Done." })
      assert.same({ 3, 0, "x" }, { result.status, result.call_count, read_file("log") })
      assert.equal(kind, get_first_line().error.kind)
      assert.matches("--retry-tools", result.stderr, 1, true)
    end

    before_each(function()
      write_file("input", '"a"\n')
      write_policy(TOOLS:format(""), "tools = tools")
    end)

    it("does not rerun a line that failed in transport after a handler", function()
      run_batch({ CALL, BAD_REQUEST })
      assert_not_rerun("transport")
    end)

    for _, signal in ipairs({ "KILL", "INT" }) do
      it(("does not rerun a line that got SIG%s after a handler"):format(signal), function()
        stop_batch(start_batch({ CALL, STALL }), signal)
        assert_not_rerun("cancelled")
      end)
    end

    it("does not rerun a line that was killed inside a handler", function()
      write_policy(TOOLS:format([[os.execute("kill -KILL $PPID")]]), "tools = tools")
      run_batch({ CALL })
      assert_not_rerun("cancelled")
    end)

    it("lets a started handler return after Ctrl-C, and writes its line", function()
      local wait = [[require("moonsieve.transport").sleep(3600) io.open("returned", "w")]]
      write_policy(TOOLS:format(wait), "tools = tools")
      local process = start_batch({ { tool_calls = { CALL.tool_calls[1], CALL.tool_calls[1] } } })
      daemon.wait_until(function()
        return (system.stat(directory .. "/log") or {}).size == 2
      end)
      stop_batch(process, "INT")
      assert.same({ "", "cancelled" }, { read_file("returned"), get_first_line().error.kind })
    end)

    it("does not rerun a line whose transform dispatched a handler", function()
      write_policy(
        TOOLS:format([[os.execute("kill -KILL $PPID")]]),
        [[schema = "{}", transform = function() return tools:dispatch("pay", "{}") end]]
      )
      run_batch({ "{}" })
      assert_not_rerun("cancelled")
    end)

    it("does not rerun a line that failed under a version 1 journal, which has no record of handlers", function()
      run_batch({ CALL, BAD_REQUEST })
      run_shell([[sed -i -e '2,$d' -e 's/"loaded":{},//' -e 's/"version":2/"version":1/' output.resume]])
      assert_not_rerun("transport")
    end)

    it("does not rerun a line that dispatched a handler in a coroutine of its own", function()
      local transform = [[function() return coroutine.wrap(tools.dispatch)(tools, "pay", "{}") end]]
      write_policy(TOOLS:format([[os.execute("kill -KILL $PPID")]]), 'schema = "{}", transform = ' .. transform)
      run_batch({ "{}" })
      assert_not_rerun("cancelled")
    end)

    it("reruns a line whose only call was denied", function()
      run_batch({ { tool_calls = { { name = "pay", arguments = '{"denied":true}' } } }, BAD_REQUEST })
      assert.same({ 0, "Done." }, { run_batch({ "Done." }).status, get_first_line().value })
    end)

    it("reruns such a line with --retry-tools, but no finished line", function()
      write_file("input", '"a"\n"b"\n')
      run_batch({ CALL, BAD_REQUEST, CALL, "Done." })
      local result = run_batch({ CALL, "Done." }, "-o output --retry-tools")
      assert.same({ 0, 2, "xxx" }, { result.status, result.call_count, read_file("log") })
    end)

    it("still holds the line after a retry that failed before any handler", function()
      run_batch({ CALL, BAD_REQUEST })
      run_batch({ BAD_REQUEST }, "-o output --retry-tools")
      assert_not_rerun("transport")
    end)
  end)

  it("writes --metrics after it has closed its journal", function()
    assert_completes(3, "-o output --metrics metrics")
    assert.matches("moonsieve_runs_total{", read_file("metrics"), 1, true)
  end)

  describe("or a single run", function()
    for description, case in pairs({
      ["a hard link to the input"] = { "ln input alias", "--metrics alias" },
      ["a file that the policy read"] = { ":", "--metrics policy/schema.json" },
      ["the recording that it replays"] = { "echo '{}' > runs", "--model replay/runs --metrics runs" },
      ["the policy's own recording"] = { "echo '{}' > own", "--metrics own" },
      ["its journal"] = { "echo '{}' > output.resume", "-o output --metrics output.resume" },
    }) do
      it("does not overwrite " .. description, function()
        write_file("policy/schema.json", "{}")
        write_policy("", ('schema = "schema.json", record = { path = %q }'):format(directory .. "/own"))
        run_shell(case[1])
        local result = run_batch({ "{}" }, case[2])
        assert.same({ 2, 0 }, { result.status, result.call_count })
        assert.matches("same file", result.stderr)
      end)
    end
  end)
end)

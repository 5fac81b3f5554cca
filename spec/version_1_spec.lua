local cli = require("spec.support.cli")
local json = require("moonsieve.json")
local scripted_server = require("spec.support.servers.scripted_server")
local temp_files = require("spec.support.temp_files")

local BILLING = '{"reasoning":"It is about billing.","category":"billing"}'
local BUG = '{"reasoning":"It is about bug.","category":"bug"}'

describe("files stored by release 0.1.0", function()
  local host, directory = scripted_server.start_for_block(), nil

  local function run_command(arguments, stdin)
    local env = { OPENAI_BASE_URL = host.url, OPENAI_API_KEY = "sk-spec", MOONSIEVE_REDIS_URL = false }
    return cli.run_shell(
      temp_files.quote_for_shell(cli.path) .. " " .. arguments,
      { cwd = directory, env = env, stdin = stdin }
    )
  end

  local function read_lines(name)
    local lines = {}
    for line in io.lines(directory .. "/" .. name) do
      lines[#lines + 1] = line
    end
    return lines
  end

  before_each(function()
    directory = temp_files.create_directory()
    assert.equal(0, cli.run_shell("cp spec/fixtures/version_1/* " .. temp_files.quote_for_shell(directory)).status)
    host:set_script({ BUG })
  end)

  describe("recordings", function()
    for _, case in ipairs({
      { "a corrected reply", "triage", "", "Charged twice.", BILLING },
      { "a repaired reply", "triage", "", "The app crashes.", BUG },
      {
        "a compact reply",
        "triage",
        "--format pairs",
        "Login fails.",
        '{"reasoning":"It is a bug.","category":"bug"}',
      },
      { "a mapped reply", "mapped", "", "Export hangs.", '{"reasoning":"","category":"bug"}' },
      {
        "tool calls",
        "refunds",
        "",
        "Refund orders 7, 404 and 8.",
        '"Orders 7 and 8 are refunded; 404 does not exist."',
      },
    }) do
      local description, name, options, input, expected = unpack(case)
      it("replay a run with " .. description, function()
        local result = run_command(("run %s.lua --model replay/%s.runs.jsonl %s"):format(name, name, options), input)
        assert.same({ 0, expected .. "\n", 0 }, { result.status, result.stdout, host:get_stats().received })
      end)
    end

    for name, expected in pairs({ triage = "3 runs: 3", mapped = "1 run: 1", refunds = "1 run: 1" }) do
      it("of " .. name .. ".lua are unchanged under `moonsieve replay`", function()
        local result = run_command(("replay %s.lua %s.runs.jsonl"):format(name, name))
        assert.same({ status = 0, stdout = "", stderr = expected .. " unchanged\n" }, result)
      end)
    end

    it("accept appended runs", function()
      assert.equal(0, run_command("run triage.lua --record triage.runs.jsonl", "Search fails.").status)
      assert.equal("4 runs: 4 unchanged\n", run_command("replay triage.lua triage.runs.jsonl").stderr)
    end)

    it("appear in a report", function()
      local result = run_command("report triage.runs.jsonl refunds.runs.jsonl")
      assert.same({ 0, "" }, { result.status, result.stderr })
      for _, expected in ipairs({ "openai/fixture, pairs", "/category", "refunds" }) do
        assert.matches(expected, result.stdout, 1, true)
      end
    end)
  end)

  it("reports an evaluation's rates and failed fields", function()
    local result = run_command("report triage.eval.json")
    assert.same({ 0, "" }, { result.status, result.stderr })
    for _, expected in ipairs({ "50% (9-91)", "100% (34-100)", "/category", "enum" }) do
      assert.matches(expected, result.stdout, 1, true)
    end
  end)

  it("decodes a new reply through a mapping", function()
    host:set_script({ '{"c":"billing"}' })
    assert.equal('{"reasoning":"","category":"billing"}\n', run_command("run mapped.lua", "Wrong invoice.").stdout)
  end)

  describe("an interrupted batch", function()
    local RESUME = "run triage.lua batch.input.jsonl --jsonl -o batch.output.jsonl"

    it("resumes with calls for the unfinished lines only", function()
      local expected = read_lines("batch.output.jsonl")
      expected[2], expected[5] = '{"line":2,"value":' .. BUG .. "}", '{"line":5,"value":' .. BUG .. "}"
      assert.same({ 1, 2 }, { run_command(RESUME).status, host:get_stats().received })
      assert.same(expected, read_lines("batch.output.jsonl"))
    end)

    it("resumes when a kill left only the first line of the output", function()
      temp_files.write(directory .. "/batch.output.jsonl", read_lines("batch.output.jsonl")[1] .. "\n")
      assert.same(
        { 1, 2, 5 },
        { run_command(RESUME).status, host:get_stats().received, #read_lines("batch.output.jsonl") }
      )
    end)

    it("refuses an output in which a value was entered for an unfinished line", function()
      local lines = read_lines("batch.output.jsonl")
      lines[2] = '{"line":2,"value":' .. BUG .. "}"
      temp_files.write(directory .. "/batch.output.jsonl", table.concat(lines, "\n") .. "\n")
      assert.same({ 2, lines }, { run_command(RESUME).status, read_lines("batch.output.jsonl") })
    end)

    it("makes no call once it is complete", function()
      run_command(RESUME)
      local expected = read_lines("batch.output.jsonl")
      assert.same({ 1, 2 }, { run_command(RESUME).status, host:get_stats().received })
      assert.same(expected, read_lines("batch.output.jsonl"))
    end)
  end)

  describe("rollout state", function()
    local function get_status(action)
      return assert(json.decode(run_command(("rollout %s rollout.lua --json"):format(action)).stdout))
    end

    it("keeps its stage and its revert", function()
      local status = get_status("status")
      assert.equal(2, status.stage)
      assert.equal("5 of 7 candidate runs failed, above the threshold of 5%", status.reverted.reason)
    end)

    it("keeps each arm's run count", function()
      local arms = get_status("status").arms
      assert.same({ 3, 7, 5 }, { arms.baseline.runs, arms.candidate.runs, arms.candidate.failed })
    end)

    it("sends a run to the baseline", function()
      assert.equal(0, run_command("run rollout.lua", "Login fails.").status)
      assert.equal("fixture", host:get_requests()[1].json.model)
    end)

    it("can be reset", function()
      local status = get_status("reset")
      assert.same({ 1, 0.5 }, { status.stage, status.share, status.reverted })
    end)
  end)
end)

local recording = require("moonsieve.recording")
local scripted_server = require("spec.support.servers.scripted_server")
local serve = require("spec.support.servers.serve")
local temp_files = require("spec.support.temp_files")

local POLICY =
  [[return require("moonsieve").policy({ name = "p", schema = "{}", model = "openai/m", mode = "prompt", %s })]]

describe("recording in moonsieve serve", function()
  local model, server = scripted_server.start_for_block(), nil

  local function start_server(policy_options, arguments, command_prefix)
    local directory = temp_files.create_directory({ ["p.lua"] = POLICY:format(policy_options) })
    local prefix = ("OPENAI_API_KEY=k OPENAI_BASE_URL=%s %s"):format(model.url, command_prefix or "")
    server = serve.start(("--workers 1 --policies %s %s"):format(directory, arguments), { before = prefix })
    model:set_script({ "{}" })
  end

  local function get_fault_count()
    return tonumber(server:request("/metrics").body:match('telemetry_faults_total{source="record"} (%d+)'))
  end

  after_each(function()
    server:stop()
  end)

  it("answers, counts and logs each lost run when the file cannot grow", function()
    local path, recorded_count = temp_files.create_file(""), 0
    start_server("", "--record " .. path, "prlimit --fsize=65536")
    for _ = 1, 30 do
      assert.equal(200, server:request("/v1/run/p", ("x"):rep(2000)).status)
    end
    for _, record in assert(recording.read(path)) do
      recorded_count = recorded_count + (record and 1 or 0)
    end
    assert.is_true(recorded_count > 0 and recorded_count < 30)
    assert.equal(30 - recorded_count, get_fault_count())
    assert.matches("record failed: cannot record to " .. path, server:read_log(), 1, true)
  end)

  it("answers and records a value of 512 levels", function()
    local path, nested = temp_files.create_file(""), ("["):rep(512) .. ("]"):rep(512)
    start_server("", "--record " .. path)
    model:set_script({ nested })
    assert.matches('{"value":' .. nested, server:request("/v1/run/p", "x").body, 1, true)
    assert.is_table(select(2, assert(recording.read(path))()).value)
  end)

  it("logs a failure of redact without the text that it raised", function()
    start_server(
      ("record = { path = %q, redact = function(run) error(run.input) end }"):format(temp_files.create_file("")),
      ""
    )
    server:request("/v1/run/p", "ada@example.com")
    assert.equal(1, get_fault_count())
    assert.matches("record failed", server:read_log())
    assert.not_matches("ada@", server:read_log())
  end)
end)

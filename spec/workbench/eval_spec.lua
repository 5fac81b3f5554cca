local eval_cases = require("moonsieve.workbench.eval.cases")
local json = require("moonsieve.json")
local statistics = require("moonsieve.workbench.eval.statistics")
local test_project = require("spec.support.test_project")

local assert_contains, assert_not_contains = test_project.assert_contains, test_project.assert_not_contains

local MODEL = [[
  return ({
    clean = '{"category":"bug"}',
    wrong = '{"category":"billing"}',
    fenced = '```json\n{"category":"bug"}\n```',
    late = retry and '{"category":"bug"}' or '{"category":"secret"}',
    never = "no idea",
  })[input]
]]
local DATA = ("clean wrong fenced late never "):gsub("(%a+) ", '{"input":"%1","expected":{"category":"bug"}}\n')

describe("statistics", function()
  it("gives Wilson intervals", function()
    local rate = statistics.compute_rate(81, 263)
    assert.near(0.2553, rate.low, 1e-4)
    assert.near(0.3662, rate.high, 1e-4)
    assert.near(0.1611, statistics.compute_rate(0, 20).high, 1e-4)
    assert.equal(1, statistics.compute_rate(20, 20).high)
    assert.is_nil(statistics.compute_rate(0, 0))
  end)

  it("does not narrow an interval for repeated inputs", function()
    assert.equal(statistics.compute_rate(5, 10).low, statistics.compute_rate(50, 100, 10).low)
  end)

  it("takes percentiles by nearest rank", function()
    local values = {}
    for index = 1, 100 do
      values[index] = 101 - index
    end
    assert.same({ p50 = 50, p95 = 95, p99 = 99 }, statistics.compute_percentiles(values))
    assert.same({ p50 = 7, p95 = 7, p99 = 7 }, statistics.compute_percentiles({ 7 }))
  end)
end)

describe("scoring", function()
  local function score(expected, value, absent)
    return { eval_cases.score_value(json.decode(expected), value and json.decode(value), absent) }
  end

  it("compares the named fields only, and enters objects and lists of them", function()
    assert.same(
      { false, { ["/a/b"] = { 1, 1 }, ["/rows (length)"] = { 0, 1 }, ["/rows/*/n"] = { 1, 2 }, ["/t"] = { 0, 1 } } },
      score(
        '{"a":{"b":false},"rows":[{"n":1},{"n":2}],"t":[1,2]}',
        '{"a":{"b":false,"c":1},"rows":[{"n":1.0}],"t":[2,1]}'
      )
    )
  end)

  it("takes false for a value wherever it stands", function()
    assert.is_true(score('[{"a":false},false]', '[{"a":false},false]')[1])
  end)

  it("lets null match an absent field, but not a failed run", function()
    assert.is_true(score('{"a":null}', "{}")[1])
    assert.is_false(score('{"a":null}', nil)[1])
    assert.is_false(score("null", nil, false)[1])
    assert.is_true(score("null", nil, true)[1])
    assert.is_false(score("null", "{}")[1])
  end)
end)

describe("moonsieve eval", function()
  it("counts validity, retries, accuracy, tokens and cost", function()
    local folder = test_project.create(MODEL, { data = DATA })
    local result = folder.run("eval policy.lua data --price 1000,0 -o out")
    assert.equal(0, result.status, result.stderr)
    local summary = folder.read_json("out").variants[1].summary
    assert.same({ 2, 3, 4, 3 }, { summary.first.hits, summary.repaired.hits, summary.valid.hits, summary.right.hits })
    assert.same({ 0.4, 140 }, { summary.retries, summary.input_tokens })
    assert.near(0.7 / 4, summary.cost_per_valid, 1e-12)
    assert.same({ { code = "no_answer", count = 2 }, { path = "/category", code = "enum", count = 1 } }, summary.faults)
    assert_contains(result.stdout, "| triage  | 5    | 40% (12-77) | 60% (23-88)  | 80% (38-96) | 0.40")
    assert_not_contains(folder.read("out"), "secret")
  end)

  it("counts no fallback as valid, and fires no hook", function()
    local hooks = 'fallback = { category = "bug" }, on_failure = function() os.exit(9) end, approve = function() end'
    local folder = test_project.create(MODEL, { data = DATA }, hooks)
    assert.equal(0, folder.run("eval policy.lua data -o out").status)
    assert.equal(4, folder.read_json("out").variants[1].summary.valid.hits)
  end)

  it("combines named variants with the options, in turns", function()
    local folder = test_project.create(MODEL, {
      data = ('"clean"\n'):rep(12),
      ["variants.lua"] = 'return { { name = "one", attempts = 1 }, { name = "two" } }',
    })
    local words = "eval policy.lua data --variants variants.lua --model fake/a --model fake/b --record runs"
    assert.equal(0, folder.run(words).status)
    local turns = {}
    for name in folder.read("runs"):gmatch('"policy_version":"(.-)"') do
      turns[#turns + 1] = turns[#turns] ~= name and name or nil
    end
    local order = "one, fake/a|one, fake/b|two, fake/a|two, fake/b|one, fake/b|two, fake/a|two, fake/b|one, fake/a"
    assert.equal(order, table.concat(turns, "|"))
  end)

  it("keeps to --jobs, and under --rate starts runs whatever is under way", function()
    local gathering = [[
      local transport = require("moonsieve.transport")
      ACTIVE, SIGNAL = (ACTIVE or 0) + 1, SIGNAL or transport.signal()
      if ACTIVE < tonumber(input) then SIGNAL:wait(transport.now() + 20) else ACTIVE = 0 SIGNAL:notify() end
      return ACTIVE < tonumber(input) and '{"category":"bug"}' or "too many"
    ]]
    for _, load in ipairs({ { "3", "--jobs 3" }, { "6", "--rate 200" } }) do
      local folder = test_project.create(gathering, { data = load[1] }, "timeout = 10, attempts = 1")
      assert.equal(0, folder.run("eval policy.lua data --repeat 6 -o out " .. load[2]).status)
      local summary = folder.read_json("out").variants[1].summary
      assert.equal(6, summary.valid.hits)
      assert.is_true(summary.latency.p99 < 20)
      assert.equal(load[1] == "6", summary.achieved_rate ~= nil)
    end
  end)

  it("reads data as people save it", function()
    local folder = test_project.create(MODEL, { data = "\239\187\191" .. DATA:gsub("\n", "\r\n\r\n") })
    assert_contains(folder.run("eval policy.lua data").stdout, "| triage  | 5    | 40% (12-77)")
  end)

  it("stops when the provider never answers", function()
    local down = 'return nil, require("moonsieve.util.errors").new("transport", "it is down", { reason = "connect" })'
    local result = test_project.create(down, { data = DATA }).run("eval policy.lua data")
    assert.same({ 3, "" }, { result.status, result.stdout })
    assert_contains(result.stderr, "it is down")
  end)

  it("refuses mistakes before the first call", function()
    local tool =
      'tools = sieve.tools({ { name = "t", description = "d", schema = {}, handler = print } }, { authorize = print })'
    for _, case in ipairs({
      { "data", DATA .. "{oops", "data:6: not JSON" },
      { "data", '{"expected":1}', "data:1: there is no input" },
      { "data", '{"input":"a","expected_output":1}', 'did you mean "expected"' },
      { "data", '[{"input":"a"},{"input":"b"}]', "each case on a line of its own" },
      { "data", '[\n{"input":"a"}\n]', "each case on a line of its own" },
      { "data", "", "holds no inputs" },
      { "missing", "", "cannot read missing" },
      { "data --format yaml", DATA, "unknown format 'yaml'" },
      { "data --format json --format json", DATA, "two variants have this name" },
      { "data --jobs 0", DATA, "whole number above 0" },
      { "data --jobs 2 --rate 2", DATA, "cannot be used together" },
      { "data -o data", DATA, "data is an input" },
      { "data -o no/such", DATA, "cannot write" },
      { "data --variants policy.lua", DATA, "must return a list" },
      { "data", DATA, "--run-tools", tool },
    }) do
      local result = test_project.create("os.exit(9)", { data = case[2] }, case[4]).run("eval policy.lua " .. case[1])
      assert.equal(2, result.status, case[1] .. result.stderr)
      assert_contains(result.stderr, case[3])
    end
  end)
end)

describe("moonsieve replay", function()
  local folder
  before_each(function()
    folder = test_project.create(MODEL, { data = DATA })
    folder.run("eval policy.lua data --record runs")
    folder.write("policy.lua", (folder.read("policy.lua"):gsub("return %(", "os.exit(9) %0")))
  end)

  it("finds no change under the same policy", function()
    assert.same({ status = 0, stdout = "", stderr = "5 runs: 5 unchanged\n" }, folder.run("replay policy.lua runs"))
  end)

  it("reads a pipe, and takes only the runs of its own policy", function()
    local own = folder.read("runs")
    local others = own:gsub('"policy":"triage"', '"policy":"other"')
    assert.equal("5 runs: 5 unchanged\n", folder.run("replay policy.lua -", others .. own .. others).stderr)
    assert_contains(
      folder.run("replay schema.json -", own .. others).stderr,
      "runs of triage, other; choose with --name"
    )
    assert.equal(
      "10 runs: 10 unchanged\n",
      folder.run("replay schema.json - --name other", others .. own .. others).stderr
    )
  end)

  it("shows what a narrower schema refuses", function()
    folder.write("narrow.json", (test_project.SCHEMA:gsub('"billing", ', "")))
    for _, words in ipairs({ "replay narrow.json runs", "replay policy.lua runs --schema narrow.json" }) do
      local result = folder.run(words)
      assert.equal(1, result.status, result.stderr)
      assert_contains(result.stdout, "runs:2: valid -> failed (invalid)\n  /category: ")
      assert_contains(result.stderr, "4 unchanged, 1 now refused")
    end
  end)

  it("shows a value that a wider schema changes", function()
    folder.write("wide.json", (test_project.SCHEMA:gsub('"billing"', '"billing", "secret"')))
    local result = folder.run("replay wide.json runs --jsonl")
    assert.equal(1, result.status)
    local differences = { { path = "/category", before = "bug", after = "secret" } }
    assert.same(
      { run = "runs:4", change = "value", before = "reasked", after = "valid", differences = differences },
      json.decode(result.stdout)
    )
  end)

  it("reports no change for what a hook or a model's check turned down", function()
    local judge = '{ name = "judge", uses_model = true, check = function() return "no" end }'
    for _, options in ipairs({ "approve = function() return false end", "checks = { " .. judge .. " }" }) do
      local strict = test_project.create(MODEL, {}, options)
      assert.equal(1, strict.run("run policy.lua --record runs", "clean").status)
      assert.equal("1 run: 1 not decided by their replies\n", strict.run("replay policy.lua runs").stderr)
    end
  end)

  it("names lines that it cannot read, and refuses a later version", function()
    folder.write("torn", folder.read("runs") .. '{"version":1,"pol')
    local result = folder.run("replay policy.lua torn")
    assert.equal(2, result.status)
    assert_contains(result.stderr, "skipped torn:6")
    folder.write("later", '{"version":2}')
    assert_contains(folder.run("replay policy.lua later").stderr, "it has version 2")
  end)
end)

describe("moonsieve report", function()
  local HOSTILE = [[<script>alert("x")</script>]]

  it("shows an evaluation, also one that was reformatted", function()
    local folder = test_project.create(MODEL, { data = DATA })
    folder.run("eval policy.lua data -o out")
    local page = folder.run("report out").stdout
    for _, part in ipairs({ "<svg", "80% (38-96)", "<code>/category</code>", "not the expected value" }) do
      assert_contains(page, part)
    end
    folder.write("pretty", json.encode(folder.read_json("out"), { indent = 2 }))
    assert.equal(page, folder.run("report pretty").stdout)
  end)

  it("keeps names and replies as text, and shows replies only when asked", function()
    local reply = ('return [[{%s: 1, "count": "private </pre><img src=x>"}]]'):format(json.encode(HOSTILE))
    local folder = test_project.create(reply, { data = '"a"' }, ("name = %q, version = %q"):format(HOSTILE, HOSTILE))
    folder.run("eval policy.lua data --record runs -o out")
    local plain, full = folder.run("report runs out").stdout, folder.run("report runs --replies").stdout
    assert_not_contains(plain, "private")
    assert_contains(full, "private &lt;/pre&gt;&lt;img src=x&gt;")
    assert_contains(plain, "<h2>&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt;</h2>")
    for _, part in ipairs({ "<script", "<img", "https:" }) do
      assert_not_contains(plain .. full, part)
    end
  end)

  it("refuses a later version, a damaged evaluation and other files", function()
    for text, message in pairs({
      ['{"kind":"evaluation","version":2}'] = "has version 2",
      ['{"kind":"evaluation","version":1,"policy":"p","variants":[{}]}'] = "damaged evaluation",
      [DATA] = "not a recording",
      [""] = "holds no recorded runs",
    }) do
      local result = test_project.create("", { file = text }).run("report file")
      assert.equal(2, result.status)
      assert_contains(result.stderr, message)
    end
  end)
end)

local digits = require("moonsieve.json.digits")
local policy_fixture = require("spec.support.policy_fixture")
local scripted_models = require("spec.support.scripted_model")
local serve = require("spec.support.servers.serve")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")
local test_project = require("spec.support.test_project")
local transport = require("moonsieve.transport")

local json = sieve.json

-- These two numbers round to the same double, which encodes as the second.
local ONE_CENT, TWO_CENTS = "98765432109876.01", "98765432109876.02"
local SCHEMA = [[{"type": "object", "required": ["total"], "additionalProperties": false, "properties": {
  "total": {"type": "number"}, "share": {"type": "number", "exclusiveMaximum": 1}, "count": {"type": "integer"},
  "note": {"enum": ["paid"]}, "lines": {"type": "array", "items": {"properties": {"price": {"type": "number"}}}}}}]]
local REPLY = '{"total":' .. ONE_CENT .. "}"

local function create_policy(replies, options)
  options = options or {}
  options.schema = options.schema or SCHEMA
  return policy_fixture.create_policy(replies, options)
end

local function run_to_json(replies, options, input)
  local policy = create_policy(replies, options)
  return json.encode(assert(policy:run(input or "input", { keep_digits = true })), { schema = policy.schema })
end

local function create_transform(transform)
  return { transform = transform }
end

describe("a run with keep_digits", function()
  for _, number in ipairs({ ONE_CENT, "19.90", "100.00", "1e2", "0.10000000000000000001", "12345678901234567890" }) do
    it("keeps " .. number, function()
      local reply = '{"total":' .. number .. "}"
      assert.equal(reply, run_to_json({ reply }))
    end)
  end

  it("keeps a number that is the whole answer", function()
    assert.equal(ONE_CENT, run_to_json({ ONE_CENT }, { schema = '{"type": "number"}' }))
  end)

  it("writes an integer field without a fraction", function()
    assert.equal('{"total":5.0,"count":5}', run_to_json({ '{"total":5.0,"count":5.0}' }))
  end)

  it("keeps the digits in a compact format with short keys", function()
    assert.equal(REPLY, run_to_json({ "t: " .. ONE_CENT }, { format = "toon", short_keys = { total = "t" } }))
  end)

  it("keeps the digits in a registered format", function()
    local grammar = sieve.grammar.record(";", { { "total", sieve.grammar.number } })
    sieve.register_format({ name = "digits_total", grammar = grammar, describe = "The total." })
    assert.equal(REPLY, run_to_json({ ONE_CENT }, { format = "digits_total" }))
    local options = { format = "digits_total", finish = "stop", as_json = true }
    assert.equal(REPLY, (sieve.schema(SCHEMA):parse(ONE_CENT, options)))
  end)

  it("keeps the digits through a mapping's own function", function()
    local function decode(wire)
      return { total = wire.sum + 0 }
    end
    local mapping = { schema = '{"properties": {"sum": {"type": "number"}}}', decode = decode }
    assert.equal(REPLY, run_to_json({ '{"sum":' .. ONE_CENT .. "}" }, { mapping = mapping }))
  end)

  it("keeps the digits through a migration", function()
    local function migrate(old)
      return { total = old.sum }
    end
    local old_schema = '{"required": ["schema_version"], "properties": {"schema_version": {"const": 1}}}'
    local options = { schema_version = 2, migrations = { { schema = old_schema, migrate = migrate } } }
    assert.equal(REPLY, run_to_json({ '{"schema_version":1,"sum":' .. ONE_CENT .. "}" }, options))
  end)

  it("keeps the digits of the kept and the patched fields", function()
    local replies = { '{"total":' .. ONE_CENT .. ',"share":7}', '{"share":0.99999999999999999}' }
    local expected = '{"total":' .. ONE_CENT .. ',"share":0.99999999999999999}'
    assert.equal(expected, run_to_json(replies, { correction = "patch" }))
  end)

  it("takes a patched number that differs only beyond a double's precision", function()
    local call_count = 0
    local function check()
      call_count = call_count + 1
      return call_count > 1 or { path = "/total", message = "it is wrong" }
    end
    local replies = { '{"total":' .. ONE_CENT .. ',"count":1}', '{"total":' .. TWO_CENTS .. "}" }
    local expected = '{"total":' .. TWO_CENTS .. ',"count":1}'
    assert.equal(expected, run_to_json(replies, { correction = "patch", checks = { check } }))
  end)

  it("keeps the digits through a strategy's own merge", function()
    local function correct(failure)
      local function merge(reply)
        local whole = json.copy(failure.value)
        whole.note = reply
        return whole
      end
      return { messages = { { role = "user", content = "The note?" } }, merge = merge }
    end
    local replies = { '{"total":' .. ONE_CENT .. ',"note":"open"}', "paid" }
    assert.equal('{"total":' .. ONE_CENT .. ',"note":"paid"}', run_to_json(replies, { correction = correct }))
  end)

  it("gives checks and the transform doubles", function()
    local types = {}
    local function record_type(value)
      types[#types + 1] = type(value.total)
      return true
    end
    run_to_json({ REPLY }, { checks = { record_type }, approve = record_type, transform = record_type })
    assert.same({ "number", "number", "number" }, types)
  end)

  it("gives the fallback's own number after a failed reply", function()
    assert.equal('{"total":1}', run_to_json({ '{"total":1.00,"note":"open"}' }, { fallback = { total = 1 } }))
  end)
end)

describe("a transform under keep_digits", function()
  it("keeps a number that it leaves alone, and not one that it changes", function()
    local options = create_transform(function(value)
      value.share = value.share / 2
      return value
    end)
    local reply = '{"total":' .. ONE_CENT .. ',"share":0.50}'
    assert.equal('{"total":' .. ONE_CENT .. ',"share":0.25}', run_to_json({ reply }, options))
  end)

  it("keeps a number that it moves", function()
    local options = create_transform(function(value)
      return { amounts = { value.total } }
    end)
    assert.equal('{"amounts":[' .. ONE_CENT .. "]}", run_to_json({ REPLY }, options))
  end)

  it("keeps each record's own digits when it reorders records with equal doubles", function()
    local options = create_transform(function(value)
      return { lines = { value.lines[2], value.lines[1] } }
    end)
    local lines = '"lines":[{"price":%s},{"price":%s}]}'
    local reply = '{"total":1,' .. lines:format(ONE_CENT, TWO_CENTS)
    assert.equal("{" .. lines:format(TWO_CENTS, ONE_CENT), run_to_json({ reply }, options))
  end)

  it("does not give a computed integer the digits of another field", function()
    local options = create_transform(function()
      return { count = 1 }
    end)
    assert.equal('{"count":1}', run_to_json({ '{"total":1.00000000000000000001}' }, options))
  end)

  it("keeps the digits of a nested run", function()
    local nested = create_policy({ REPLY })
    local options = create_transform(function(_, input, run)
      local details = assert(run:call(nested, input))
      return { details = details, moved = details.total }
    end)
    assert.equal(('{"details":%s,"moved":%s}'):format(REPLY, ONE_CENT), run_to_json({ '{"total":1}' }, options))
  end)
end)

describe("a run without keep_digits", function()
  it("gives the nearest double where that is valid, and a boxed number where it is not", function()
    local value = assert(create_policy({ '{"total":' .. ONE_CENT .. ',"share":0.99999999999999999}' }):run("input"))
    assert.same({ 98765432109876.01, "0.99999999999999999" }, { value.total, tostring(value.share) })
  end)

  it("records the model's digits", function()
    local path = temp_files.create_directory() .. "/runs.jsonl"
    assert(create_policy({ REPLY }):run("input", { record = { path = path } }))
    assert.matches('"value":' .. REPLY, temp_files.read(path), 1, true)
  end)

  it("shows a judge the model's digits", function()
    local judge = scripted_models.new({ '{"reason":"fine","passed":true}' })
    local checks = { sieve.checks.judge({ question = "Right?", model = judge.id }) }
    assert(create_policy({ REPLY }, { checks = checks }):run("input"))
    assert.matches(ONE_CENT, scripted_models.get_request_text(judge.requests[1]), 1, true)
  end)
end)

describe("a prompt", function()
  it("shows the digits of a field of JSON text", function()
    local policy = create_policy({}, { prompt = "{{input.total}} {{input.tax}}", instructions = "" })
    assert.equal(ONE_CENT .. " 19.9", policy:render('{"total":' .. ONE_CENT .. ',"tax":19.90}')[1].content)
  end)

  it("shows the digits of a decoded input", function()
    local policy = create_policy({}, { instructions = "" })
    assert.equal(REPLY, policy:render((digits.decode(REPLY, {})))[1].content)
  end)
end)

describe("a rollout under keep_digits", function()
  it("finds arms that differ only beyond a double's precision", function()
    local difference
    local rollout = sieve.rollout({
      name = "digits",
      baseline = create_policy({ REPLY }),
      candidate = create_policy({ '{"total":' .. TWO_CENTS .. "}" }),
      stages = { 0 },
      shadow = { sample = 1 },
      on_difference = function(found)
        difference = found
      end,
    })
    assert.equal(REPLY, json.encode((rollout:run("input", { keep_digits = true }))))
    transport.drain()
    assert.same({ { "/total" }, "number" }, { difference.paths, type(difference.served.value.total) })
  end)
end)

describe("the model's digits in", function()
  local EXACT = '{"total":' .. ONE_CENT .. ',"share":0.99999999999999999}'
  local directory

  before_each(function()
    -- The model repeats its input.
    directory = test_project.create("return input", { ["schema.json"] = SCHEMA })
  end)

  it("moonsieve run", function()
    assert.equal(EXACT .. "\n", directory.run("run policy.lua", EXACT).stdout)
  end)

  it("a batch, whose input keeps its digits too", function()
    assert.equal('{"line":1,"value":' .. EXACT .. "}\n", directory.run("run policy.lua --jsonl", EXACT).stdout)
  end)

  it("replay/FILE", function()
    directory.run("run policy.lua --record runs.jsonl", EXACT)
    assert.equal(EXACT .. "\n", directory.run("run policy.lua --model replay/runs.jsonl", EXACT).stdout)
  end)

  it("moonsieve replay", function()
    directory.run("run policy.lua --record runs.jsonl", EXACT)
    assert.equal(0, directory.run("replay policy.lua runs.jsonl").status)
    directory.write("changed.jsonl", (directory.read("runs.jsonl"):gsub('("value":{[^}]-76%.0)1', "%111")))
    assert.equal(1, directory.run("replay policy.lua changed.jsonl").status)
  end)

  it("moonsieve replay of a recording that holds the nearest double", function()
    directory.run("run policy.lua --record runs.jsonl", REPLY)
    directory.write("rounded.jsonl", (directory.read("runs.jsonl"):gsub('("value":{[^}]-76%.0)1', "%12")))
    assert.equal(0, directory.run("replay policy.lua rounded.jsonl").status)
  end)

  it("moonsieve eval", function()
    local case = '{"input":' .. REPLY .. ',"expected":{"total":%s}}\n'
    directory.write("cases.jsonl", case:format(ONE_CENT) .. case:format(TWO_CENTS))
    directory.run("eval policy.lua cases.jsonl -o eval.json")
    local samples = directory.read_json("eval.json").variants[1].samples
    assert.same({ true, false }, { samples[1].right, samples[2].right })
  end)

  it("moonsieve serve", function()
    local server = serve.start("--workers 1 --policies " .. directory.path)
    finally(function()
      server:stop()
    end)
    for _, query in ipairs({ "", "?input=json" }) do
      assert.matches('{"value":' .. EXACT, server:request("/v1/run/triage" .. query, EXACT).body, 1, true)
    end
  end)
end)

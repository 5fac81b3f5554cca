local json = require("moonsieve.json")
local proposals = require("moonsieve.workbench.optimize.proposals")
local sieve = require("moonsieve")
local test_project = require("spec.support.test_project")
local training = require("moonsieve.workbench.optimize.training_data")

local assert_contains = test_project.assert_contains

local SCHEMA = [[{
  "type": "object", "additionalProperties": false, "required": ["reasoning", "verdict"],
  "properties": {
    "reasoning": { "type": "string" },
    "verdict": {
      "type": "object", "additionalProperties": false, "required": ["category"],
      "properties": { "category": { "enum": ["billing", "bug"] } }
    }
  }
}]]

-- It follows the schema in its prompt, needs a description to know the word "billing", and guesses at short keys.
local MODEL = [[
  if prompt:find("Write a new description") then
    return '{"description":"Money matters are billing."}'
  end
  local money = input:find("money")
  local word = money and (prompt:find("Money matters") and "billing" or "payments") or "bug"
  local reasoning = prompt:find("reasoning") and '"reasoning":"Let me think about it.",' or ""
  local short = prompt:match('"properties":{"(%a)"')
  if short then
    return ('{"%s":"bug"}'):format(short)
  elseif prompt:find("verdict_category") then
    return ('{%s"verdict_category":"%s"}'):format(reasoning, word)
  end
  return ('{%s"verdict":{"category":"%s"}}'):format(reasoning, word)
]]

local function data()
  local lines = {}
  for index = 1, 12 do
    local money = index % 2 == 0
    local expected = { verdict = { category = money and "billing" or "bug" } }
    lines[index] = json.encode({ input = (money and "money " or "crash ") .. index, expected = expected })
  end
  return table.concat(lines, "\n")
end

local function recorded(model, schema)
  local instructions = "instructions = function(schema) return sieve.json.encode(schema:bundle()) end"
  local folder = test_project.create(model, { data = data(), ["schema.json"] = schema }, instructions)
  folder.run("eval policy.lua data --record runs")
  return folder
end

describe("moonsieve optimize", function()
  it("keeps what helps, rejects what costs accuracy, and gives callers the original shape", function()
    local folder = recorded(MODEL, SCHEMA)
    local result = folder.run("optimize policy.lua runs --data data --drop reasoning")
    assert.equal(0, result.status, result.stderr)
    assert_contains(result.stderr, "Learning from 6 recorded runs; judging on 6 held-out inputs")
    assert_contains(result.stderr, "shorten keys: less accurate")
    local mapping = folder.read_json("policy.mapping.json")
    assert.same({ "drop /reasoning", "flatten /verdict", "describe /verdict/category" }, mapping.evidence.kept)
    assert.same({ "verdict_category" }, json.keys(mapping.schema.properties))
    assert.equal(6, mapping.evidence.after.right)

    folder.write("policy.lua", (folder.read("policy.lua"):gsub("retries = 0,", '%0 mapping = "policy.mapping.json",')))
    assert.equal('{"reasoning":"","verdict":{"category":"billing"}}\n', folder.run("run policy.lua", "money").stdout)
    assert_contains(folder.run("optimize policy.lua runs --data data").stderr, "policy.mapping.json exists")

    folder.write("policy.mapping.json", '{"version":2}')
    assert_contains(folder.run("run policy.lua", "money").stderr, "version 2")
  end)

  it("says so and writes nothing when nothing is gained", function()
    local folder = recorded([[return '{"category":"bug"}']])
    local result = folder.run("optimize policy.lua runs --data data")
    assert.equal(0, result.status)
    assert_contains(result.stderr, "Nothing was gained")
    assert.is_nil(io.open(folder.path .. "/policy.mapping.json"))
  end)

  it("does not mistake an outage for a difference between schemas", function()
    local flaky = [[
      CALLS = (CALLS or 0) + 1
      local errors = require("moonsieve.util.errors")
      if CALLS == 2 then return nil, errors.new("transport", "busy", { reason = "server" }) end
    ]]
    local result = recorded(flaky .. MODEL, SCHEMA).run("optimize policy.lua runs --data data")
    assert.equal(3, result.status)
    assert_contains(result.stderr, "cannot be compared")
  end)

  it("refuses mistakes before the first call", function()
    local folder = recorded(MODEL, SCHEMA)
    folder.write("policy.lua", (folder.read("policy.lua"):gsub("local money", "os.exit(9) local money")))
    folder.write("unlabelled", '"a"')
    for words, message in pairs({
      ["--data data"] = "learns from a recording",
      ["runs --data unlabelled"] = "accuracy could not be judged",
      ["runs --data data --drop thoughts"] = "no such field",
      ["runs --data data --drop category"] = "no such field that can be left empty",
      ["runs --data data --rewriter nobody/x"] = "nobody",
      ["runs --data data -o runs"] = "runs is an input",
    }) do
      local result = folder.run("optimize policy.lua " .. words)
      assert.equal(2, result.status, words)
      assert_contains(result.stderr, message)
    end
  end)
end)

describe("optimize's lessons", function()
  it("never come from a held-out input, whatever the order of its keys", function()
    local runs, list = {}, {}
    for index = 1, 10 do
      runs[index] = { input = { a = index, b = 0 }, outcome = "valid", value = index, attempts = {} }
      list[index] = { input = json.object({ a = index, b = 0 }, { "b", "a" }), expected = index }
    end
    local learnt, seen = training.collect_failures(assert(sieve.schema("{}")), runs, list), {}
    assert.same({ 5, 5 }, { #learnt.values, #learnt.held_out })
    for index = 1, 5 do
      seen[learnt.values[index]], seen[learnt.held_out[index].expected] = true, true
    end
    assert.equal(10, #seen)
  end)
end)

describe("optimize's rules", function()
  local schema = assert(sieve.schema([[{
    "type": "object", "additionalProperties": false, "required": ["unit", "box"],
    "properties": {
      "unit": { "enum": ["cm", "in"], "default": "cm" },
      "rush": { "type": "boolean", "default": false },
      "box": {
        "type": "object", "additionalProperties": false,
        "properties": { "w": { "type": "number" }, "h": { "type": "number" }, "d": { "type": "number" } }
      }
    }
  }]]))

  it("flatten an object only if it is seldom filled", function()
    local full, sparse = { box = { w = 1, h = 2, d = 3 } }, { box = { w = 1 } }
    assert.is_nil(proposals.propose_flatten(schema, { values = { full, full, sparse }, failures_by_path = {} }))
    assert.equal(
      "flatten /box",
      proposals.propose_flatten(schema, { values = { full, sparse, sparse }, failures_by_path = {} }).name
    )
  end)

  it("use the schema's own defaults, and no others", function()
    local omitted = { codes = { required = true } }
    assert.same(
      { ["/properties/rush"] = { required = true }, ["/properties/unit"] = { default = "cm" } },
      proposals.propose_defaults(schema, { failures_by_path = { ["/unit"] = omitted, ["/box"] = omitted } }).fields
    )
  end)
end)

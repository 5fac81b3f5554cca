local test_project = require("spec.support.test_project")

local SCHEMA = [[{"type": "object", "additionalProperties": false, "required": ["owner"], "properties": {
  "owner": {"type": "string"},
  "contacts": {"type": "object", "additionalProperties": {"properties": {"age": {"type": "integer"}}}}}}]]
local INVALID = [[return '{"contacts": {"zelda@example.com": {"age": "old"}}, "Hyrule": 1}']]
local VALID = [[return '{"owner": "x", "contacts": {"zelda@example.com": {"age": 3}}}']]
local INPUT = "zelda@example.com of Hyrule"

local function assert_no_model_keys(text)
  test_project.assert_not_contains(text, "zelda")
  test_project.assert_not_contains(text, "Hyrule")
end

describe("report", function()
  for name, options in pairs({
    ["the prompt"] = "",
    ["the system prompt"] = 'examples = { { input = "a", value = { owner = "b" } } }',
  }) do
    it("names fields by the description in " .. name .. ", where the recording has no labels", function()
      local directory = test_project.create(INVALID, { ["schema.json"] = SCHEMA }, options)
      directory.run("run policy.lua --record runs.jsonl", INPUT)
      directory.write("runs.jsonl", (directory.read("runs.jsonl"):gsub(',"field":"[^"]*"', "")))
      local page = directory.run("report runs.jsonl").stdout
      assert_no_model_keys(page)
      test_project.assert_contains(page, "/contacts/*/age")
      test_project.assert_contains(page, "/owner")
    end)
  end

  it("names fields by their recorded labels", function()
    local directory = test_project.create(INVALID, { ["schema.json"] = SCHEMA }, 'instructions = ""')
    directory.run("run policy.lua --record runs.jsonl", INPUT)
    local page = directory.run("report runs.jsonl").stdout
    assert_no_model_keys(page)
    test_project.assert_contains(page, "/contacts/*/age")
  end)
end)

describe("eval -o", function()
  local CASE = '{"input": "a", "expected": {"owner": "x", "%s": {"zelda@example.com": {"age": 3}}}}'

  local function evaluate(answer, field_name, options)
    local files = { ["schema.json"] = SCHEMA, ["cases.jsonl"] = CASE:format(field_name) }
    local directory = test_project.create(answer, files, options)
    directory.run("eval policy.lua cases.jsonl -o eval.json")
    assert_no_model_keys(directory.read("eval.json") .. directory.run("report eval.json").stdout)
    return directory.read_json("eval.json").variants[1].samples[1].fields
  end

  it("holds no key of a refused reply", function()
    assert.same({ ["/owner"] = { 0, 1 }, ["/contacts/*/age"] = { 0, 1 } }, evaluate(INVALID, "contacts"))
  end)

  it("scores a map's members under *", function()
    assert.same({ ["/owner"] = { 1, 1 }, ["/contacts/*/age"] = { 1, 1 } }, evaluate(VALID, "contacts"))
  end)

  it("keeps the keys that a transform names", function()
    local transform = "transform = function(value) return { owner = value.owner, people = value.contacts } end"
    assert.same({ ["/owner"] = { 1, 1 }, ["/people/*/age"] = { 1, 1 } }, evaluate(VALID, "people", transform))
  end)
end)

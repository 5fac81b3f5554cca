local scripted_models = require("spec.support.scripted_model")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

local function note_schema(field)
  return sieve.json.encode({ type = "object", properties = { [field] = { type = "string" } }, required = { field } })
end

local function policy_file(options)
  return 'local sieve = require("moonsieve")\nreturn sieve.policy({ model = "openai/model", ' .. options .. " })"
end

describe("sieve.load_policy", function()
  it("reads paths from the policy's folder, and names it after its file", function()
    local folder = temp_files.create_directory({
      ["a/note.lua"] = "\239\187\191" .. policy_file('schema = sieve.load_schema("../b/note.json")'):gsub("\n", "\r\n"),
      ["a/short.lua"] = policy_file('schema = "../b/note.json", record = { path = "log" }, model = "replay/old"'),
      ["b/note.json"] = note_schema("text"),
    })
    local policy = assert(sieve.load_policy(folder .. "/a/note.lua"))
    assert.same({ "note", "x" }, { policy.name, policy:judge('{"text": "x"}').text })
    local variant = assert(sieve.load_policy(folder .. "/a/short.lua")):with({ attempts = 1 })
    assert.matches("^/.*/a/log$", variant.options.record.path)
    assert.matches("^replay//.*/a/old$", variant.steps[1].model)
    assert.is_nil(require("moonsieve.util.paths").policy_directory)
  end)

  it("lets each policy require its own neighbours, and counts them as its source", function()
    local loaded = {}
    for index, field in ipairs({ "first", "second" }) do
      local folder = temp_files.create_directory({
        ["note.lua"] = policy_file('schema = require("parts")'),
        ["parts.lua"] = ("return %q"):format(note_schema(field)),
      })
      loaded[index] = assert(sieve.load_policy(folder .. "/note.lua"))
      assert.truthy(loaded[index].schema:bundle().properties[field])
    end
    assert.not_equal(loaded[1].source_digest, loaded[2].source_digest)
    assert.is_false((pcall(require, "parts")))
  end)

  it("says what is wrong with a file, and where", function()
    assert.equal("file", select(2, sieve.load_policy(temp_files.create_directory() .. "/none.lua")).kind)
    for source, expected in pairs({
      ["return {"] = "bad.lua:1:",
      ["return 5"] = "must end with",
      [policy_file('schema = "ticket", stesp = {}')] = "bad.lua.*did you mean 'steps'",
      [policy_file('schema = "none.json"')] = "cannot read .*none.json",
    }) do
      local policy, err = sieve.load_policy(temp_files.create_file(source, "bad.lua"))
      assert.is_nil(policy)
      assert.matches(expected, err.message)
    end
  end)

  it("finds a shipped policy's schema after the policy is copied, and prefers the user's own", function()
    local source = temp_files.read("lua/policies/ticket.lua")
    assert.truthy(
      assert(sieve.load_policy(temp_files.create_file(source, "mine.lua"))).schema:bundle().properties.category
    )
    local folder = temp_files.create_directory({
      ["policies/mine.lua"] = source,
      ["schemas/ticket.v1.json"] = note_schema("summary"),
    })
    assert.is_nil(assert(sieve.load_policy(folder .. "/policies/mine.lua")).schema:bundle().properties.category)
  end)
end)

describe("schema versions", function()
  local folder, policy

  lazy_setup(function()
    folder = temp_files.create_directory({
      ["note.v1.json"] = note_schema("txt"),
      ["note.v2.json"] = note_schema("text"),
      ["note.v10.json"] = note_schema("body"),
      ["note.lua"] = policy_file([[schema = "note", migrations = {
        [1] = function(old) return { text = old.txt ~= "lost" and old.txt or nil } end,
        [2] = function(old) return { body = old.text } end }]]),
    })
    policy = assert(sieve.load_policy(folder .. "/note.lua"))
  end)

  it("are looked up by name, the latest unless one is given", function()
    local options = { directories = { folder } }
    assert.equal(10, select(2, sieve.find_schema("note", nil, options)))
    assert.equal(2, select(2, sieve.find_schema("note.v2", nil, options)))
    assert.equal("file", select(2, sieve.find_schema("note", 3, options)).kind)
    assert.equal("file", select(2, sieve.find_schema("../schemas/ticket", 1)).kind)
  end)

  it("migrate a stored value through each version, validating at each", function()
    assert.same({ body = "x" }, (policy:migrate({ schema_version = 1, txt = "x" })))
    assert.same({ body = "x" }, (policy:migrate({ text = "x" }, 2)))
    assert.matches("under version 1", select(2, policy:migrate({ text = "x" }, 1)).message)
    assert.matches("under version 2", select(2, policy:migrate({ txt = "lost" }, 1)).message)
    assert.matches(
      "no migration from version 11",
      select(2, policy:migrate({ schema_version = 11, body = "x" })).message
    )
  end)

  it("migrate a reply only if it, or its recording, names an older one", function()
    local value, trace =
      policy:with({ model = scripted_models.new({ '{"schema_version": "v1", "txt": "x"}' }).id }):run("input")
    assert.same({ { body = "x" }, "migrated" }, { value, trace.repairs[1].kind })
    assert.is_nil((policy:judge('{"txt": "x"}')))
    local record = { schema_version = 1, input = "input", attempts = { { reply = '{"txt": "x"}', finish = "stop" } } }
    assert.same({ body = "x" }, (policy:replay(record)))
  end)
end)

local cli = require("spec.support.cli")
local json = require("moonsieve.json")
local schema_text = require("spec.support.schema_text")
local temp_files = require("spec.support.temp_files")

local object, text, CLEAN = schema_text.build_object, schema_text.to_json, schema_text.LINT_FREE

describe("moonsieve lint", function()
  local loose = object("'note':{'type':'string'}")

  it("exits 0 and shows token costs for a sound schema, however it was saved", function()
    local result = cli.run({ "lint", temp_files.create_file("\239\187\191\r\n" .. text(CLEAN) .. "\r\n") })
    assert.equal(0, result.status)
    assert.matches("no findings; prompt tokens .*: as JSON Schema %d+, json %d+", result.stdout)
  end)

  it("exits 1 with a path and a fix, unless the finding is ignored", function()
    local result = cli.run({ "lint" }, { stdin = text(loose) })
    assert.equal(1, result.status)
    assert.matches("<stdin>#/properties/note: .*\n  fix: add 'maxLength'", result.stdout)
    assert.equal(0, cli.run({ "lint", "--ignore", "unbounded-string" }, { stdin = text(loose) }).status)
  end)

  it("reports a schema that does not compile", function()
    local result = cli.run({ "lint", "--json", temp_files.create_file(text(object("'a':{'type':'strng'}"))) })
    local finding = json.decode(result.stdout).findings[1]
    assert.same({ 1, "malformed", "/properties/a/type" }, { result.status, finding.code, finding.path })
  end)

  it("exits 2 for a file that is missing or not JSON, an unknown code or an unknown provider", function()
    assert.equal(2, cli.run({ "lint", temp_files.create_directory() .. "/absent.json" }).status)
    assert.equal(2, cli.run({ "lint" }, { stdin = "{oops" }).status)
    assert.equal(2, cli.run({ "lint", "--ignore", "nothing" }).status)
    assert.equal(2, cli.run({ "lint", "--provider", "nobody" }, { stdin = "{}" }).status)
  end)

  it("takes tool sets as providers, MCP servers and Lua files give them", function()
    for _, case in ipairs({
      { "a.json", "[{'type':'function','function':{'name':'save','description':'Saves','parameters':%s}}]" },
      { "a.json", "[{'name':'save','description':'Saves','input_schema':%s}]" },
      { "a.json", "{'tools':[{'name':'save','description':'Saves','inputSchema':%s}]}" },
      { "a.json", "{'id':1,'result':{'tools':[{'name':'save','description':'Saves','inputSchema':%s}]}}" },
      { "a.json", "[{'type':'web_search','name':'web'},{'name':'save','description':'Saves','parameters':%s}]" },
      { "a.json", "[{'functionDeclarations':[{'name':'save','description':'Saves','parameters':%s}]}]" },
      {
        "a.lua",
        "return require('moonsieve').tools({{name='save',description='Saves',schema=[[%s]],handler=print}},"
          .. "{authorize=print})",
      },
    }) do
      local report =
        json.decode(cli.run({ "lint", "--json", temp_files.create_file(text(case[2]:format(loose)), case[1]) }).stdout)
      assert.same({ "save", 1, "/properties/note" }, { report.tool, #report.findings, report.findings[1].path })
    end
  end)

  it("looks at a tool that has no parameters", function()
    assert.matches("tool now#: .*undescribed%-tool", cli.run({ "lint" }, { stdin = '[{"name":"now"}]' }).stdout)
  end)

  it("reads a pipe that is named as a file, and says where JSON is broken", function()
    assert.equal(
      0,
      cli.run_shell(("echo '{}' | %s lint /dev/stdin"):format(temp_files.quote_for_shell(cli.path))).status
    )
    assert.matches("<stdin>:2:1: not JSON", cli.run({ "lint" }, { stdin = '{"a":1,\n}' }).stderr)
  end)

  it("takes a policy, and a Lua file that returns a type", function()
    assert.matches("as JSON Schema", cli.run({ "lint", "lua/policies/ticket.lua" }).stdout)
    assert.equal(0, cli.run({ "lint", "lua/policies/formats/compact_call.lua" }).status)
  end)
end)

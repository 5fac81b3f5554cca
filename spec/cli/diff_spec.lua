local cli = require("spec.support.cli")
local json = require("moonsieve.json")
local schema_text = require("spec.support.schema_text")
local temp_files = require("spec.support.temp_files")

local object, text = schema_text.build_object, schema_text.to_json

describe("moonsieve diff", function()
  local folder = temp_files.create_directory({
    ["order.v1.json"] = text(object("'size':{'enum':['s','m']},'code':{'type':'string','pattern':'^a$'}")),
    ["order.v2.json"] = text(object("'size':{'enum':['s','m','l']},'code':{'type':'string'}")),
    ["order.v3.json"] = text(object("'size':{'enum':['s','m']},'code':{'type':'string','pattern':'^[ab]$'}")),
  })
  local function run(...)
    return cli.run({ "diff", ... }, { cwd = folder })
  end

  it("exits 0 when every valid value stays valid", function()
    assert.equal(0, run("order.v1.json", "order.v2.json").status)
  end)

  it("exits 1 and says where, for schemas given by name and version", function()
    local result = run("order.v2", "order.v1")
    assert.equal(1, result.status)
    assert.matches('breaks: /size: "l" is no longer allowed\n  was valid: {', result.stdout, nil, true)
  end)

  it("exits 1 when it cannot tell", function()
    local result = run("order.v1", "order")
    assert.equal(1, result.status)
    assert.matches("^cannot tell: /code: pattern", result.stdout)
    assert.is_false(json.decode(run("order.v1", "order", "--json").stdout).changes[1].certain)
  end)

  it("exits 2 for a schema that is not there", function()
    assert.equal(2, run("order.v1", "order.v9").status)
  end)
end)

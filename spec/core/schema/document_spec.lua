local cli = require("spec.support.cli")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

local OPENAPI = [[{"openapi": "3.1.0", "info": {"title": "Shop", "version": "1"}, "paths": {},
  "components": {"schemas": {"Order": {"type": "object", "required": ["id"]}}}}]]

describe("a document that would accept every value", function()
  for name, case in pairs({
    ["OpenAPI 3"] = { OPENAPI, "an OpenAPI document" },
    ["Swagger 2"] = { '{"swagger": "2.0", "definitions": {"Order": {"type": "object"}}}', "an OpenAPI document" },
    ["AsyncAPI"] = { '{"asyncapi": "3.0.0", "channels": {}}', "an AsyncAPI document" },
    ["a tool"] = { '{"name": "f", "description": "d", "input_schema": {"type": "object"}}', "a tool definition" },
    ["a response format"] = { '{"name": "f", "strict": true, "schema": {"type": "object"}}', "response format" },
    ["data"] = { '{"id": 7, "title": "Lamp", "price": 20}', 'not a JSON Schema (it has the key "price"' },
    ["fields without `properties`"] = { '{"city": {"type": "string"}}', 'it has the key "city"' },
    ["definitions alone"] = { '{"title": "Shop", "$defs": {"Order": {"type": "object"}}}', "without a root schema" },
  }) do
    it("does not compile when it is " .. name, function()
      local schema, err = sieve.schema(case[1])
      assert.same({ nil, "schema" }, { schema, err.kind })
      assert.matches(case[2], err.message, 1, true)
    end)
  end

  it("compiles when it is evidently a schema", function()
    for _, source in ipairs({
      "{}",
      "true",
      '{"title": "Anything", "description": "d", "default": 1}',
      '{"x-owner": "a", "example": {"id": 1}}',
      '{"$schema": "https://json-schema.org/draft/2020-12/schema", "unit": "cm"}',
    }) do
      assert.is_true(assert(sieve.schema(source)):check("1"))
    end
  end)

  it("ends a command with status 2 and the reason", function()
    local directory = temp_files.create_directory({ ["api.json"] = OPENAPI })
    for _, command in ipairs({ "validate", "parse" }) do
      local result = cli.run({ command, "api.json" }, { cwd = directory, stdin = "{}" })
      assert.equal(2, result.status)
      assert.matches("api.json:1:2: this is an OpenAPI document, not a JSON Schema", result.stderr, 1, true)
    end
  end)

  it("is not served when it holds only definitions", function()
    local directory = temp_files.create_directory({
      ["common.json"] = '{"$defs": {"id": {"type": "integer"}}}',
      ["order.json"] = '{"$ref": "common.json#/$defs/id"}',
    })
    local catalog = assert(require("moonsieve.server.catalog").load({ schemas = directory }))
    assert.same({ "order" }, sieve.json.keys(catalog.schemas))
  end)

  it("can be referred to", function()
    local reference = '{"$ref": "api.json#/components/schemas/Order"}'
    local directory = temp_files.create_directory({ ["api.json"] = OPENAPI, ["order.json"] = reference })
    local schema = assert(sieve.load_schema(directory .. "/order.json"))
    assert.is_true(schema:check('{"id": 1}'))
    assert.is_nil(schema:check("{}"))
  end)
end)

local lint = require("moonsieve.lint")
local schema_text = require("spec.support.schema_text")
local sieve = require("moonsieve")

local object, text, CLEAN = schema_text.build_object, schema_text.to_json, schema_text.LINT_FREE

local function findings(source, options)
  return assert(lint.schema(assert(sieve.schema(text(source))), options))
end

describe("lint", function()
  it("finds nothing in a sound schema", function()
    assert.same({}, findings(CLEAN))
  end)

  local optional, deep = {}, "{'type':'integer'}"
  for index = 1, 7 do
    optional[index] = ("'f%d':{'type':'boolean'}"):format(index)
    deep = index <= 5 and object("'a':" .. deep) or deep
  end
  -- A schema, and the code, the path and a part of the fix of its one finding.
  for _, case in ipairs({
    { "{'type':'integer','minimun':1}", "unknown-keyword", "/minimun", "'minimum'" },
    { "{'type':'integer','max':1}", "unknown-keyword", "/max", "'maximum'" },
    { "{'type':'object','owner':{'type':'integer'}}", "unknown-keyword", "/owner", "'properties'" },
    { object("'a':{'enum':[1],'descripton':''}"), "unknown-keyword", "/properties/a/descripton", "'description'" },
    { "{'type':'integer','maxLength':3}", "misplaced-keyword", "/maxLength", "'maximum'" },
    { "{'type':'string','format':'datetime'}", "unknown-format", "/format", "'date-time'" },
    { "{'type':'integer','minimum':1,'default':0}", "invalid-default", "/default" },
    { object("'name':{'const':1}", ",'required':['nmae']"), "undeclared-required", "/required", "'name'" },
    { object("'a':{'const':1}", ",'required':['b'],'additionalProperties':false"), "unsatisfiable", "/required" },
    { "{'type':'string','minLength':5,'maxLength':2}", "unsatisfiable", "" },
    { "{'allOf':[{'type':'number','minimum':3},{'maximum':2}]}", "unsatisfiable", "/allOf/0" },
    { "{'type':'integer','exclusiveMinimum':1,'exclusiveMaximum':2}", "unsatisfiable", "" },
    { "{'type':'integer','minimum':11,'maximum':14,'multipleOf':5}", "unsatisfiable", "" },
    { "{'allOf':[{'type':'boolean'},{'type':'null'}]}", "unsatisfiable", "" },
    { object("'a':{'type':'string','enum':[1]}"), "unsatisfiable", "/properties/a" },
    { "{'type':'string','enum':['a',1]}", "unsatisfiable", "/enum/1" },
    { "{'type':'array','items':{'enum':[1,2]},'uniqueItems':true,'minItems':3}", "unsatisfiable", "" },
    { object("'next':{'$ref':'#'}", ",'required':['next']"), "unsatisfiable", "" },
    { "{'not':{}}", "unsatisfiable", "" },
    { object("'a':{'not':{}}", ",'required':['a']"), "unsatisfiable", "/properties/a" },
    { object(table.concat(optional, ",")), "many-optional", "" },
    { object("'orderStatus':{'type':'string'}"), "wants-enum", "/properties/orderStatus" },
    { "{'type':'string','maxLength':9,'description':'One of: red, green'}", "wants-enum", "" },
    { "{'type':'string'}", "unbounded-string", "", "maxLength" },
    { "{'type':'array','items':{'type':'integer'}}", "unbounded-list", "", "maxItems" },
    { deep, "deep-nesting", ("/properties/a"):rep(4) },
    { ("{'type':'null','description':'%s'}"):format(("word "):rep(60)), "long-description", "/description" },
    {
      object("'chain_of_thought':{'type':'string','maxLength':400}"),
      "reasoning-field",
      "/properties/chain_of_thought",
    },
  }) do
    it(("finds %s in %s"):format(case[2], case[1]:sub(1, 70)), function()
      local found = findings(case[1])
      assert.same({ 1, case[2], case[3] }, { #found, found[1] and found[1].code, found[1] and found[1].path })
      assert.matches(case[4] or " ", found[1].fix, nil, true)
      assert.is_true(lint.CODES[case[2]])
    end)
  end

  it("finds no fault in what generators write on purpose", function()
    for _, source in ipairs({
      object("'never':{'not':{}},'also':{'$ref':'#/$defs/No'}", ",'$defs':{'No':false}"),
      "{'type':'string','format':'path'}",
      "{'type':'string','format':'ulid','pattern':'^[0-9A-Z]{26}$'}",
      "{'properties':{'next':{'$ref':'#'}},'required':['next']}",
    }) do
      assert.same({}, findings(source), source)
    end
  end)

  it("does not take a field's name for a keyword", function()
    assert.same({}, findings(object("'minimun':{'const':{'typ':1}}")))
  end)

  it("reports what a provider will not enforce", function()
    local found =
      findings(object("'n':{'type':'integer','minimum':1}", ",'required':['n']"), { provider = "anthropic" })
    assert.equal("unenforced", found[1].code)
    assert.matches("^/properties/n", found[1].path)
  end)
end)

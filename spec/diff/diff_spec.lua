local diff = require("moonsieve.diff")
local sample = require("moonsieve.schema.sample")
local schema_generator = require("spec.support.schema_generator")
local sieve = require("moonsieve")

local json = sieve.json

local function compile(text, options)
  return assert(sieve.schema((text:gsub("'", '"')), options))
end

local function closed(properties, more)
  return ("{'type':'object','additionalProperties':false,'properties':{%s}%s}"):format(properties, more or "")
end

local function tagged(...)
  local branches = {}
  for index, name in ipairs({ ... }) do
    branches[index] = closed(("'t':{'const':'%s'},'n':{'type':'integer'}"):format(name), ",'required':['t']")
  end
  return "{'oneOf':[" .. table.concat(branches, ",") .. "]}"
end

local function tree(label)
  return closed(("'label':%s,'kids':{'type':'array','items':{'$ref':'#'}}"):format(label))
end

describe("diff", function()
  -- The narrower schema, the wider one, and where going from the wider to the narrower breaks.
  for _, case in ipairs({
    { "{'enum':['a']}", "{'enum':['a','b']}", "" },
    { "{'enum':['a','bc']}", "{'type':'string','maxLength':2}", "" },
    { "{'type':'integer'}", "{'type':'number'}", "" },
    { "{'type':'string'}", "{'type':['string','null']}", "" },
    { "{'type':'string','maxLength':5}", "{'type':'string','maxLength':6}", "" },
    { "{'type':'integer','exclusiveMinimum':1}", "{'type':'integer','minimum':1}", "" },
    { "{'type':'number','multipleOf':0.1}", "{'type':'number','multipleOf':0.01}", "" },
    { "{'type':'integer','maximum':9007199254740992}", "{'type':'integer','maximum':9007199254740993}", "" },
    { "{'type':'integer','minimum':1,'maximum':2}", "{'enum':[1,2,3]}", "" },
    { "{'type':'array','uniqueItems':true}", "{'type':'array'}", "" },
    { "{'type':'object'}", "{'properties':{}}", "" },
    { "{'type':'array','items':{'type':'string'}}", "{'type':'array'}", "/*" },
    { closed("'a':{}"), closed("'a':{},'b':{}"), "/b" },
    { closed("'a':{}", ",'required':['a']"), closed("'a':{}"), "/a" },
    { closed("'a':{}"), "{'type':'object','properties':{'a':{}}}", "/*" },
    { "{'type':'object','properties':{'a':{'type':'string'}}}", "{'type':'object'}", "/a" },
    { tagged("x", "y"), tagged("z", "y", "x"), "/t" },
    { tree("{'type':'string'}"), tree("{}"), "/label" },
    { "{'const':{'a':1}}", closed("'a':{'type':'integer'}"), "" },
    { "{'type':'string','not':{'const':'x'},'maxLength':3}", "{'type':'string','not':{'const':'x'}}", "" },
  }) do
    it(("accepts %s becoming %s, and not the reverse"):format(case[1], case[2]), function()
      local narrow, wide = compile(case[1]), compile(case[2])
      assert.same({}, diff.compare(narrow, wide))
      assert.equal(case[3], diff.compare(wide, narrow)[1].path)
    end)
  end

  it("ignores annotations, order and the names of definitions", function()
    local old = compile("{'$defs':{'A':{'if':{'minimum':1},'then':{'multipleOf':2}}},'items':{'$ref':'#/$defs/A'}}")
    local new =
      compile("{'title':'x','items':{'$ref':'#/$defs/B'},'$defs':{'B':{'then':{'multipleOf':2},'if':{'minimum':1}}}}")
    assert.same({}, diff.compare(old, new))
  end)

  it("says when it cannot tell, and settles it with an example where it finds one", function()
    local old = compile("{'type':'string','pattern':'^[ab]+$'}")
    assert.is_false(diff.compare(old, compile("{'type':'string','pattern':'^[a-c]+$'}"))[1].certain)
    local change = diff.compare(old, compile("{'type':'string','pattern':'^a+$'}"))[1]
    assert.is_true(change.certain)
    assert.matches("b", change.example)
  end)

  it("gives each change an example that breaks that very bound", function()
    local old = compile("{'type':'string','maxLength':60}")
    local changes = diff.compare(old, compile("{'type':'string','minLength':1,'maxLength':50}"))
    assert.same({ "minLength", "", "maxLength" }, { changes[1].keyword, changes[1].example, changes[2].keyword })
    assert.is_true(#changes[2].example > 50)
  end)

  it("never trusts a reference to a meta-schema to be met", function()
    local meta = "{'items':{'$ref':'https://json-schema.org/draft/2020-12/schema'}}"
    assert.equal("/*", diff.compare(compile("{'items':{'type':'object'}}"), compile(meta))[1].path)
    assert.same({}, diff.compare(compile(meta), compile(meta)))
  end)

  it("sees a change behind a reference under a keyword that it only compares", function()
    local source = "{'$defs':{'N':{'const':%d}},'type':'integer','not':{'$ref':'#/$defs/N'}}"
    assert.equal(1, #diff.compare(compile(source:format(1)), compile(source:format(2))))
  end)

  it("sees formats that were not asserted before", function()
    local source = "{'type':'string','format':'date'}"
    assert.equal(1, #diff.compare(compile(source, { formats = false }), compile(source)))
    assert.same({}, diff.compare(compile(source), compile(source, { formats = false })))
  end)

  it("never calls a change compatible when a valid value becomes invalid", function()
    math.randomseed(tonumber(os.getenv("SEED")) or 1)
    local subset, compatible = require("moonsieve.diff.subset"), 0
    for round = 1, tonumber(os.getenv("ROUNDS")) or 600 do
      local source = schema_generator.generate_schema(2 + round % 2)
      local old_text, new_text = json.encode(source), json.encode(schema_generator.mutate_schema(source))
      local old, new = assert(sieve.schema(old_text)), assert(sieve.schema(new_text))
      assert.same({}, subset.find_breaking_changes(old, assert(sieve.schema(old_text))), old_text)
      if #subset.find_breaking_changes(old, new) == 0 then
        compatible = compatible + 1
        local next_value = sample.new(old, round)
        for try = 1, 120 do
          local value = schema_generator.generate_value(3)
          if next_value and try % 4 == 0 then
            value = next_value()
            next_value = value ~= nil and next_value
          end
          local text = value ~= nil and json.encode(value)
          if text and old:check(text) and not new:check(text) then
            error(("%s\nto %s\nloses %s"):format(old_text, new_text, text))
          end
        end
      end
    end
    assert.is_true(compatible > 150)
  end)
end)

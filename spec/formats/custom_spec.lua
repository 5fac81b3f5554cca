local cli = require("spec.support.cli")
local formats = require("moonsieve.formats")
local lpeg = require("lpeg")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

local g, json, t = sieve.grammar, sieve.json, sieve.types

local EXAMPLE = "lua/policies/formats/compact_call.lua"
local call = assert(sieve.schema(dofile(EXAMPLE)))
local LINE, VALUE = "CT|U123|4,8,15|low", { user_id = "U123", item_ids = { 4, 8, 15 }, priority = "low" }
local OPTIONS = { format = "compact_call", finish = "stop" }

local function reader(grammar, source, definitions)
  sieve.register_format({ name = "trial", grammar = grammar, describe = "", definitions = definitions })
  local schema = assert(sieve.schema(source))
  return function(text)
    return schema:parse(text, { format = "trial", finish = "stop" })
  end
end

describe("a registered format", function()
  it("gives a typed value with no repair, also under strict", function()
    assert.same({ VALUE, {}, "compact_call" }, { call:parse(LINE, OPTIONS) })
    assert.same(VALUE, (call:parse(LINE .. "\n", { format = "compact_call", finish = "stop", strict = true })))
  end)

  it("is coerced and validated", function()
    local value, repairs = call:parse("CT|U1|4|HIGH", OPTIONS)
    assert.same({ "high", "/priority" }, { value.priority, repairs[1].path })
    assert.equal("/user_id", select(2, call:parse("CT|X1|4|low", OPTIONS)).issues[1].path)
  end)

  it("is found among reasoning, fences and an introduction", function()
    for _, wrapping in ipairs({
      "<think>CT|U9|1|high</think>\n%s",
      "Sure, here it is.\n```\n%s\n```\nAnything else?",
      "Here is the call:\r\n\r\n%s\r\n",
      "`%s`",
      "%s<|im_end|>",
    }) do
      local value, repairs = call:parse(wrapping:format(LINE), OPTIONS)
      assert.same(VALUE, value, wrapping)
      assert.is_true(#repairs > 0)
    end
  end)

  it("refuses whatever the grammar does not wholly consume, and a second answer", function()
    for text, kind in pairs({
      [LINE .. "|extra"] = "syntax",
      [LINE .. " or maybe high"] = "syntax",
      [LINE .. "\nCT|U123|4|high"] = "syntax",
      ["CT|U1|4|high:\n" .. LINE] = "syntax",
      ["```\n" .. LINE .. "\n```\n```\nCT|U123|4|high\n```"] = "ambiguous",
      ["```\n" .. LINE .. "\n```\nNo, rather:\nCT|U123|4,x|high"] = "ambiguous",
      ["CT|U1|oops|low " .. json.encode(VALUE)] = "syntax",
      ["```json\n" .. json.encode(VALUE) .. "\n```\n```\nCT|U9|1|high\n```"] = "syntax",
      [json.encode(VALUE) .. "\nCT|U9|1|high"] = "syntax",
      [" \n"] = "no_answer",
    }) do
      local value, err = call:parse(text, OPTIONS)
      assert.same({ nil, kind }, { value, err.kind }, text)
    end
  end)

  it("needs to know that the model finished", function()
    assert.matches("needs finish", select(2, call:parse(LINE, { format = "compact_call" })).message)
    assert.equal("truncated", select(2, call:parse(LINE, { format = "compact_call", finish = "length" })).kind)
  end)

  it("accepts JSON in its place, and says so", function()
    local value, _, format = call:parse("```json\n" .. json.encode(VALUE) .. "\n```", { format = "compact_call" })
    assert.same({ VALUE, "json" }, { value, format })
    assert.equal("invalid", select(2, call:parse('{"user_id":"U1"}', OPTIONS)).kind)
  end)

  it("says where it failed and what was expected", function()
    local _, err = call:parse("```\nCT|Ué|4,x|low\n```", OPTIONS)
    assert.same({ 2, 9, 14 }, { err.line, err.column, err.offset })
    assert.equal('expected an integer but found "x" at line 2, column 9', err.message)
  end)

  it("streams, in chunks cut anywhere, with no partial values", function()
    local items = {}
    local stream = call:stream({
      format = "compact_call",
      on_item = function(item, index)
        items[index] = item
      end,
    })
    for character in LINE:gmatch(".") do
      assert.is_true(stream:feed(character))
      assert.is_nil(stream:partial())
    end
    assert.same({ VALUE, {}, "compact_call" }, { stream:finish("stop") })
    assert.same({ 4, 8, 15 }, items)
  end)

  it("stops gathering a stream at the limit on a reply", function()
    local stream = assert(sieve.schema("{}", { limits = { reply_bytes = 8 } })):stream({ format = "compact_call" })
    assert.equal("limit", select(2, stream:feed(LINE)).kind)
    assert.equal("limit", select(2, stream:finish("stop")).kind)
  end)

  it("describes, encodes and constrains with its own definitions", function()
    assert.matches("CT|<user id>", call:describe("compact_call"), nil, true)
    assert.equal(LINE, formats.encode(VALUE, "compact_call", call))
    assert.is_true(require("spec.support.gbnf_matcher").compile(call:gbnf("compact_call")):accepts(LINE))
  end)

  it("works in a tool dispatch", function()
    local tool = { name = "create_ticket", description = "Opens a ticket", schema = call }
    function tool.handler(args)
      return args
    end
    local tools = sieve.tools({ tool }, {
      authorize = function()
        return true
      end,
    })
    assert.same(VALUE, (tools:dispatch("create_ticket", LINE, {}, OPTIONS)))
  end)

  it("works in a policy, whose correction quotes the position", function()
    local replies, prompts = { "CT|U123|four|low", LINE }, {}
    sieve.register_provider("scripted_calls", {
      call = function(_, request)
        prompts[#prompts + 1] = json.encode({ request.system or "", request.messages })
        return { text = replies[#prompts], finish = "stop" }
      end,
    })
    local step = { model = "scripted_calls/any", format = "compact_call", attempts = 2 }
    assert.same(
      VALUE,
      (sieve.policy({ name = "call", schema = call, prompt = "{{input}}", steps = { step } }):run("go"))
    )
    assert.matches("CT|<user id>", prompts[1], nil, true)
    assert.matches("column 9", prompts[2])
  end)

  it("gives a policy that listens for partial values its result and its items", function()
    sieve.register_provider("streamed_calls", {
      call = function(_, request)
        for chunk in LINE:gmatch("..?") do
          request.on_text(chunk)
        end
        return { text = LINE, finish = "stop" }
      end,
    })
    local partials, items = {}, {}
    local policy = sieve.policy({ name = "call", schema = call, model = "streamed_calls/any", format = "compact_call" })
    local value, trace = policy:run("go", {
      on_partial = function(partial)
        partials[#partials + 1] = partial
      end,
      on_item = function(item)
        items[#items + 1] = item
      end,
    })
    assert.same({ VALUE, {}, VALUE.item_ids }, { value, partials, items }, tostring(trace))
  end)

  it("works on the command line", function()
    local schema = temp_files.create_file(json.encode(call:bundle()))
    local words = { "parse", schema, "--require", EXAMPLE, "--format", "compact_call", "--finish", "stop" }
    assert.same(VALUE, json.decode(cli.run(words, { stdin = LINE }).stdout))
  end)
end)

describe("a grammar", function()
  local pair = t.object({ id = t.integer(), code = t.string():nullable() })

  it("may be re text, with helpers, definitions and positions", function()
    local text = [[ line <- {| '#' {:id: %integer :} ', ' {:code: [0-9a-z]+ -> upper :} |}  -- it's a comment ]]
    local read = reader(text, pair, { upper = string.upper })
    assert.same({ id = 7, code = "A1" }, (read("#7, a1")))
    assert.equal([[expected ', ' but found ";a1" at line 1, column 3]], select(2, read("#7;a1")).message)
  end)

  it("may be a plain lpeg pattern with named groups", function()
    local digits = lpeg.C(lpeg.R("09") ^ 1)
    local read = reader(lpeg.Cg(digits, "id") * " " * lpeg.Cg(digits, "code"), pair)
    assert.equal('{"code":"007","id":12345678901234567890}', json.encode((read("12345678901234567890 007"))))
    assert.equal(4, select(2, read("1 2x")).column)
  end)

  it("tells quoted text from bare", function()
    local read = reader(g.record("|", { { "id", g.integer }, { "code", g.text("|") } }), pair)
    assert.equal(json.null, read("1|null").code)
    assert.equal("null", read('1|"null"').code)
    assert.equal("a|b\n", read('1| "a|b\\n"').code)
    assert.equal("two words", read("1| two words ").code)
    for _, doubtful in ipairs({ '1|"open', "1|<code>", "1|..." }) do
      assert.equal("syntax", select(2, read(doubtful)).kind)
    end
  end)

  it("may capture false, null and an empty list", function()
    local read = reader(g.list(g.boolean + g.null + g.number, ";") * "!", "{}")
    assert.equal("[false,null,-1.5]", json.encode((read("false; null;-1.5!"))))
    assert.equal("[]", json.encode((read("!"))))
  end)

  it("refuses nesting that is too deep for lpeg", function()
    assert.equal("limit", select(2, reader("list <- {| '(' list* ')' |}", "{}")(("("):rep(50000))).kind)
  end)

  it("raises on a faulty definition", function()
    for message, definition in pairs({
      ["'json' is built in"] = { name = "json", grammar = "'a'", describe = "" },
      ["the grammar of 'bad': pattern error near"] = { name = "bad", grammar = "'a' (", describe = "" },
      ["describe must be a string or function"] = { name = "bad", grammar = "'a'" },
      ["did you mean 'encode'"] = { name = "bad", grammar = "'a'", describe = "", encoder = print },
    }) do
      assert.error_matches(function()
        sieve.register_format(definition)
      end, message, nil, true)
    end
  end)
end)
